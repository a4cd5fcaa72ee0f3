//! Feeds a server all that a client could send it.

use std::collections::BTreeSet;
use std::time::Duration;

use lanewire_core::session::{Endpoint, requested_path};

use super::script::{self, Heard, Outcome, SCHEMA, Side, Wire, bridged, hear, item, message, order};
use crate::{Dynamic, EntityId, GroupId, PeerId, ServerConfig, ServerEvent, ServerSession, Value};

/// Runs the target.
pub fn run(input: &[u8]) {
    _ = requested_path(input.get(9..).unwrap_or_default());
    play(input);
}

/// Its seeds.
pub fn seeds() -> Vec<Vec<u8>> {
    let [script, _] = script::record();
    vec![script[..script.len() / 4].to_vec(), script]
}

pub(super) fn play(input: &[u8]) -> Outcome {
    script::play(Host::new(), input)
}

pub(super) struct Host {
    endpoint: Endpoint<ServerSession, Wire>,
    chest: EntityId,
    peers: BTreeSet<PeerId>,
}

impl Host {
    pub(super) fn new() -> Self {
        let mut session = ServerSession::new(SCHEMA.clone(), ServerConfig::default()).unwrap();
        session.draw_secrets_from(|| Some([7; 16]));
        let chest = session.spawn(Dynamic::new("Chest").with("build", vec![9u8; 1200])).unwrap();
        let mut endpoint = Endpoint::new(session);
        endpoint.add_link(Wire::default());
        Self { endpoint, chest, peers: BTreeSet::new() }
    }

    fn handle(&mut self, event: ServerEvent) {
        let server = &mut self.endpoint.session;
        match event {
            ServerEvent::Joined(peer) => {
                assert!(self.peers.insert(peer), "{peer} joined twice");
                let hero = Dynamic::new("Hero").with("target", self.chest).with("friend", peer);
                let hero = server.spawn_for(peer, hero).unwrap();
                server.set_group(hero, GroupId(1)).unwrap();
            }
            ServerEvent::Left(peer, _) => assert!(self.peers.remove(&peer), "{peer} left without joining"),
            ServerEvent::Written { peer, entity, fields, .. } => {
                assert_eq!(server.authority(entity), Ok(Some(peer)));
                for field in fields.iter() {
                    assert!(field.index() < 6, "a client wrote a field of the server's");
                    server.get::<Value>(entity, field).unwrap();
                }
            }
            ServerEvent::Call(call) => {
                assert!(self.peers.contains(&call.caller()));
                assert!(call.entity().is_none_or(|hero| server.owner(hero) == Ok(Some(call.caller()))));
                _ = server.rewind_to(call.caller(), call.view_tick()).map(|seen| seen.pose(self.chest));
                _ = server.reply(&call, order(1));
            }
            ServerEvent::Reply(reply) => _ = reply.result::<Value>(),
            _ => {}
        }
    }
}

impl Side for Host {
    fn wire(&mut self) -> &mut Wire {
        &mut self.endpoint.links_mut()[0]
    }

    fn hero(&self, field: &str) -> Option<Value> {
        let server = &self.endpoint.session;
        server.get(server.owned_by(*self.peers.first()?).next()?, field).ok()
    }

    fn step(&mut self, now: Duration, tick: u32, heard: &mut Heard) {
        while let Some(event) = self.endpoint.poll(now) {
            hear(heard, &event);
            self.handle(event);
        }
        let (server, (lane, data)) = (&mut self.endpoint.session, message(tick));
        server.broadcast(lane, data).unwrap();
        server.bridge_broadcast(bridged(tick, false)).unwrap();
        for peer in Vec::from_iter(server.peers()) {
            server.input::<Value>(peer).unwrap();
            for hero in Vec::from_iter(server.owned_by(peer)) {
                server
                    .write(hero, Dynamic::new("Hero").with("health", tick).with("exact", f64::from(tick)))
                    .unwrap();
                _ = server.call_on(hero, Dynamic::new("ask"));
                match tick % 8 {
                    1 => _ = server.push_item(hero, "bag", item(tick)),
                    3 => _ = server.set_item(hero, "prices", "rope", tick),
                    5 => server.remove_item(hero, "prices", "rope").unwrap(),
                    7 => server.set_parent(hero, self.chest).unwrap(),
                    _ => {}
                }
            }
        }
        match tick {
            6 => server.set_group(self.chest, GroupId(1)).unwrap(),
            9 => server.push_item(self.chest, "slots", tick).unwrap(),
            12 => _ = server.change_map("next", Vec::from_iter(server.entities())).unwrap(),
            _ => {}
        }
        self.endpoint.tick(now);
    }
}
