//! Feeds a client all that a server could send it. The input's first byte chooses the client's options.

use std::collections::BTreeSet;
use std::time::Duration;

use lanewire_core::session::Endpoint;

use super::script::{self, Heard, Outcome, SCHEMA, Side, Wire, bridged, hear, item, message, order};
use crate::{ClientConfig, ClientEvent, ClientSession, Dynamic, EntityId, Interpolation, Value};

/// Runs the target.
pub fn run(input: &[u8]) {
    if let Some((options, script)) = input.split_first() {
        play(*options, script);
    }
}

/// Its seeds.
pub fn seeds() -> Vec<Vec<u8>> {
    let [_, script] = script::record();
    (0..6).map(|options| [&[options][..], &script].concat()).collect()
}

pub(super) fn play(options: u8, input: &[u8]) -> Outcome {
    script::play(Guest::new(options), input)
}

pub(super) struct Guest {
    endpoint: Endpoint<ClientSession, Wire>,
    spawned: BTreeSet<EntityId>,
}

impl Guest {
    pub(super) fn new(options: u8) -> Self {
        let mut config = ClientConfig::default();
        config.max_entities = 10_000;
        config.interpolation = [Interpolation::Off, Interpolation::State, Interpolation::StateAndEvents]
            [usize::from(options / 2 % 3)];
        let schema = options.is_multiple_of(2).then(|| SCHEMA.clone());
        let mut endpoint = Endpoint::new(ClientSession::new(schema, config).unwrap());
        endpoint.add_link(Wire::dialling());
        Self { endpoint, spawned: BTreeSet::new() }
    }

    fn handle(&mut self, event: ClientEvent) {
        let client = &mut self.endpoint.session;
        match event {
            ClientEvent::Spawned { entity, .. } => {
                assert!(self.spawned.insert(entity), "{entity} spawned twice")
            }
            ClientEvent::Despawned { entity, .. } => {
                assert!(self.spawned.remove(&entity), "{entity} never spawned")
            }
            ClientEvent::Changed { entity, fields, .. } => {
                assert!(self.spawned.contains(&entity), "{entity} changed before it spawned");
                fields.iter().for_each(|field| _ = client.get::<Value>(entity, field).unwrap());
            }
            ClientEvent::MapChanged { map, .. } => _ = client.loaded(map),
            ClientEvent::Call(call) => _ = client.reply(&call, order(2)),
            ClientEvent::Reply(reply) => _ = reply.result::<Value>(),
            _ => {}
        }
    }
}

impl Side for Guest {
    fn wire(&mut self) -> &mut Wire {
        &mut self.endpoint.links_mut()[0]
    }

    fn hero(&self, field: &str) -> Option<Value> {
        let client = &self.endpoint.session;
        client.get(client.entities().find(|entity| client.owns(*entity))?, field).ok()
    }

    /// A server may have sent any schema and any world, so every call may be refused.
    fn step(&mut self, now: Duration, tick: u32, heard: &mut Heard) {
        while let Some(event) = self.endpoint.poll(now) {
            hear(heard, &event);
            self.handle(event);
        }
        let (client, (lane, data)) = (&mut self.endpoint.session, message(tick));
        for number in client.reconcile().into_iter().flat_map(|confirmed| confirmed.replay) {
            _ = client.input::<Value>(number);
        }
        if let Ok(scene) = client.scene() {
            scene.entities().for_each(|entity| _ = (scene.pose(entity), scene.get::<Value>(entity, "exact")));
        }
        let own = client.entities().find(|entity| client.owns(*entity));
        if let Some(hero) = own {
            let moved =
                Dynamic::new("Hero").with("place", Value::Vec3([tick as f32; 3])).with("order", order(tick));
            let prices = [(crate::Key::String("axe".into()), Value::Int(-i64::from(tick)))];
            let offer = || Value::List(vec![item(tick); 2]);
            _ = match tick % 4 {
                0 => client.set(hero, "bag", offer()),
                1 => client.set(hero, "prices", Value::Map(prices.into())),
                2 => client.set(hero, "facing", Value::Quat([0.6, 0.0, 0.0, 0.8])),
                _ => client.set(hero, "name", tick.to_string()),
            };
            _ = (client.write(hero, moved), client.predict(hero));
            _ = client.call_on(hero, Dynamic::new("trade").with("offer", offer()).with("with", hero));
        }
        _ = (client.send(lane, data), client.bridge_send(bridged(tick, true)));
        _ = (client.send_input(item(tick)), client.call(Dynamic::new("wave")));
        self.endpoint.flush(now);
        if tick == 17 {
            _ = self.endpoint.reconnect(now);
        }
    }
}
