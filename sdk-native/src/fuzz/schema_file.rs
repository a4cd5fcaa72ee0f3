//! Reads any bytes as a schema file.

use crate::{Client, Schema, Server};

/// Runs the target: what loads can be sent to a client, and binds to itself there.
pub fn run(input: &[u8]) {
    let Ok(schema) = Schema::from_toml_bytes(input).map_err(|error| error.to_string()) else { return };
    let mut server = Server::builder(schema.clone()).clock(&crate::sim::Clock::manual()).start().unwrap();
    let mut client = Client::builder(schema).connect_local(&server).unwrap();
    for _ in 0..3 {
        while client.poll().is_some() {}
        client.flush();
        while server.poll().is_some() {}
        server.tick();
    }
    assert!(client.peer_id().is_some(), "a client did not get in: {:?}", client.disconnect_reason());
}

/// Its seeds.
pub fn seeds() -> Vec<Vec<u8>> {
    [include_str!("game.toml"), include_str!("../../tests/schema/game.toml")].map(Into::into).into()
}
