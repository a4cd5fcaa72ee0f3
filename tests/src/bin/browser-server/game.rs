//! The server's side of the match: it admits, answers and echoes, and reports what happens.

use std::collections::HashMap;

use anyhow::{Context, Result};
use lanewire::{CloseCode, Error, PeerId, Reason, Server, ServerEvent};
use serde_json::json;

use crate::schema::{Dig, Double, NOTES, Player};
use crate::{report, report_end};

pub(crate) struct Game {
    server: Server,
    names: HashMap<PeerId, String>,
}

impl Game {
    pub(crate) fn new(server: Server) -> Self {
        Self { server, names: HashMap::new() }
    }

    pub(crate) fn tick(&mut self) -> Result<()> {
        while let Some(event) = self.server.poll() {
            match self.handle(event) {
                // A client may leave before it is answered.
                Ok(()) | Err(Error::UnknownPeer(_)) => {}
                Err(error) => return Err(error.into()),
            }
        }
        self.server.tick();
        Ok(())
    }

    fn handle(&mut self, event: ServerEvent) -> Result<(), Error> {
        let Self { server, names } = self;
        match event {
            ServerEvent::JoinRequest(peer) => {
                let name = String::from_utf8_lossy(&peer.join_data).into_owned();
                report(json!({ "event": "request", "name": name, "transport": peer.transport.to_string() }));
                match names.entry(peer.id).or_insert(name).starts_with("banned") {
                    true => server.refuse(peer.id, "not on the list \u{2014} d\u{e9}sol\u{e9}")?,
                    false => server.accept(peer.id)?,
                }
            }
            ServerEvent::Joined(peer) => {
                server.spawn_for(peer, Player { name: names[&peer].clone(), ..Player::default() })?;
            }
            ServerEvent::JoinFailed(peer, why) => {
                report_end("joinFailed", &String::from_utf8_lossy(&peer.join_data), &why);
            }
            ServerEvent::Away(peer, why) => report_end("away", &names[&peer], &why),
            ServerEvent::Back { peer, restarted, .. } => {
                report(json!({ "event": "back", "name": names[&peer], "restarted": restarted }));
            }
            ServerEvent::Left(peer, why) => report_end("left", &names[&peer], &why),
            ServerEvent::Message(message) if message.lane == server.schema().lane(NOTES)? => {
                let text = String::from_utf8_lossy(&message.data);
                report(json!({ "event": "note", "name": names[&message.from], "text": text }));
            }
            ServerEvent::Message(message) => server.send(message.from, message.lane, &message.data)?,
            ServerEvent::Call(call) => {
                if let (Some(Dig { depth }), Some(digger)) = (call.get(), call.entity()) {
                    server.edit(digger, |player: &mut Player| player.coins += u32::from(depth) * 10)?;
                    let coins = server.read::<Player>(digger)?.coins;
                    server.reply(&call, coins)?;
                }
            }
            ServerEvent::Reply(reply) => {
                let result = reply.result::<i32>().map_or_else(|error| json!(error.to_string()), Into::into);
                report(json!({ "event": "reply", "result": result }));
            }
            _ => {}
        }
        Ok(())
    }

    fn peer(&self, name: &str) -> Result<PeerId> {
        let found = self.server.peers().find(|peer| self.names[peer] == name);
        found.with_context(|| format!("no peer is named {name:?}"))
    }

    pub(crate) fn kick(&mut self, name: &str, text: &str) -> Result<()> {
        let peer = self.peer(name)?;
        Ok(self.server.kick(peer, text)?)
    }

    pub(crate) fn farewell(&mut self, name: &str, count: u32, code: u16, text: &str) -> Result<()> {
        let peer = self.peer(name)?;
        // The padding spreads the messages over enough packets for some to be lost.
        (0..count).try_for_each(|number| self.server.send(peer, NOTES, format!("{number:<500}")))?;
        Ok(self.server.kick_with(peer, Reason::new(CloseCode::game(code), text))?)
    }

    pub(crate) fn double(&mut self, name: &str, number: i32) -> Result<()> {
        let peer = self.peer(name)?;
        self.server.call_peer(peer, Double { number })?;
        Ok(())
    }
}
