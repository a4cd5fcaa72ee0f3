//! The clock, inputs and prediction.

use lanewire::{EntityId, PeerId};

use crate::client::Client;
use crate::error::Result;
use crate::server::Server;
use crate::value::Value;

/// The server's time as a client estimates it. None of these runs backwards.
#[derive(uniffi::Record)]
pub struct Time {
    /// The server's tick, with its fraction.
    pub tick: f64,
    /// The same in seconds.
    pub seconds: f64,
    /// The tick that the scene shows.
    pub render_tick: f64,
}

/// A peer's input for one tick.
#[derive(uniffi::Record)]
pub struct Input {
    pub value: Value,
    pub number: u64,
    /// The next is late, and this is the last again.
    pub missed: bool,
}

/// What has become of a peer's inputs.
#[derive(uniffi::Record)]
pub struct InputStats {
    pub in_time: u64,
    pub missed: u64,
    pub dropped: u64,
    pub buffered: u64,
}

/// How far the server has confirmed the predicted entity.
#[derive(uniffi::Record)]
pub struct Confirmed {
    pub tick: u64,
    /// The number of the last input that the entity has had.
    pub input: u64,
    /// The numbers of the inputs to step it through, in order.
    pub replay: Vec<u64>,
    /// It has jumped on purpose, so do not smooth this correction.
    pub teleported: bool,
}

#[uniffi::export]
impl Client {
    /// The server's time, from a round trip after the client has started its clock.
    pub fn time(&self) -> Result<Option<Time>> {
        let lift = |lanewire::Time { tick, seconds, render_tick, .. }| Time { tick, seconds, render_tick };
        self.0.with(|client| Ok(client.time().map(lift)))
    }

    /// How many inputs to sample and send now, after polling. It comes to one for each tick.
    pub fn inputs_due(&self) -> Result<u32> {
        self.0.with(|client| Ok(client.inputs_due()))
    }

    /// How much of the time to the next input has passed, from 0 to 1.
    pub fn input_fraction(&self) -> Result<f32> {
        self.0.with(|client| Ok(client.input_fraction()))
    }

    /// Queues one tick's input, and returns its number.
    pub fn send_input(&self, input: Value) -> Result<u64> {
        self.0.with(|client| Ok(client.send_input(input)?))
    }

    /// One of the last 256 inputs, quantized as the server reads it. Predict with this.
    pub fn input(&self, number: u64) -> Result<Value> {
        self.0.with(|client| Ok(client.input(number)?))
    }

    /// Chooses the entity that the game predicts, together with its group, or nothing.
    pub fn predict(&self, entity: Option<u64>) -> Result<()> {
        self.0.with(|client| Ok(client.predict(entity.map(EntityId::from_bits))?))
    }

    /// How far the predicted entity is confirmed, if that is further than at the last call. Then read it, and step it
    /// through the inputs to replay.
    pub fn reconcile(&self) -> Result<Option<Confirmed>> {
        let lift = |lanewire::Confirmed { tick, input, replay, teleported, .. }| Confirmed {
            tick: tick.0,
            input,
            replay: replay.collect(),
            teleported,
        };
        self.0.with(|client| Ok(client.reconcile().map(lift)))
    }
}

#[uniffi::export]
impl Server {
    /// A peer's input for this tick, if it has one. Ask after polling.
    pub fn input(&self, peer: u64) -> Result<Option<Input>> {
        let lift = |lanewire::Input { value, number, missed, .. }| Input { value, number, missed };
        self.0.with(|server| Ok(server.input(PeerId::from_bits(peer))?.map(lift)))
    }

    /// What has become of a peer's inputs.
    pub fn input_stats(&self, peer: u64) -> Result<InputStats> {
        let lanewire::InputStats { in_time, missed, dropped, buffered, .. } =
            self.0.with(|server| Ok(server.input_stats(PeerId::from_bits(peer))?))?;
        Ok(InputStats { in_time, missed, dropped, buffered })
    }

    /// Says that an entity jumps in this tick, so that no client glides or smooths it there.
    pub fn teleport(&self, entity: u64) -> Result<()> {
        self.0.with(|server| Ok(server.teleport(EntityId::from_bits(entity))?))
    }
}
