//! What a client has once it is admitted, and how the server's welcome makes it.

use std::time::Duration;

use super::ClientConfig;
use super::maps::Residence;
use super::resume::{Outage, Pass};
use super::timing::Timing;
use crate::ids::{PeerId, Tick};
use crate::lanes::{Channel, Codec, Connection, ConnectionLimits, Packer, StateSource};
use crate::link::{CloseCode, Outbox, Reason};
use crate::replication::client::{Batch, Overlay, Receiver, Replica};
use crate::rpc::Requests;
use crate::schema::{Binding, Field, Schema, Value};
use crate::session::handshake::{
    MAX_HISTORY, MAX_RELIABLE_BYTES, MAX_TOKEN, MAX_UNRELIABLE_BYTES, Sizes, VERSION, Welcome, shares_zstd,
};
use crate::time::Sampler;
use crate::wire::{Malformed, tag};

#[derive(Debug)]
pub(super) struct Game {
    pub(super) connection: Connection,
    pub(super) codec: Codec,
    pub(super) binding: Binding,
    pub(super) peer: PeerId,
    pub(super) tick_rate: u32,
    pub(super) sizes: Sizes,
    pub(super) replica: Replica,
    pub(super) receiver: Receiver,
    pub(super) batch: Batch,
    pub(super) residence: Residence,
    pub(super) overlay: Overlay,
    pub(super) timing: Timing,
    pub(super) requests: Requests,
    pub(super) synced: bool,
    /// Present if the session can be resumed.
    pub(super) pass: Option<Pass>,
    pub(super) outage: Option<Outage>,
    /// A client that is closing still takes what the server sent, unless that was malformed.
    pub(super) heard: bool,
    /// Scratch space for the body of a call, and for the fields of an edit.
    pub(super) body: Vec<u8>,
    pub(super) staged: Vec<(usize, Value)>,
    #[cfg(feature = "bridge")]
    pub(super) bridge: Option<(crate::bridge::Hub, Box<crate::bridge::Port>)>,
}

/// Checks a welcome, and binds `own` to the schema in it.
pub(super) fn bind(welcome: &Welcome<'_>, own: Option<&Schema>) -> Result<Binding, Reason> {
    if welcome.version != VERSION {
        let text = format!("the server chose protocol {} and the client speaks {VERSION}", welcome.version);
        return Err(Reason::new(CloseCode::VERSION, text));
    }
    let Sizes { from_server, from_client, unreliable, entity } = welcome.sizes;
    let reliable = from_server.max(from_client).max(entity);
    if welcome.tick_rate == 0
        || welcome.history > MAX_HISTORY
        || reliable > MAX_RELIABLE_BYTES
        || unreliable > MAX_UNRELIABLE_BYTES
        || welcome.last_request >= 1 << 52
        || welcome.lease.as_ref().is_some_and(|lease| lease.token.len() > MAX_TOKEN)
    {
        return Err(Malformed("the server's limits are out of range").into());
    }
    let remote = Schema::from_wire(welcome.schema).map_err(|cause| {
        Reason::new(CloseCode::SCHEMA, format!("the server's schema cannot be read: {cause}"))
    })?;
    Binding::new(own.unwrap_or(&remote).clone(), remote)
        .map_err(|conflict| Reason::new(CloseCode::SCHEMA, conflict.to_string()))
}

impl Game {
    pub(super) fn new(
        mut connection: Connection,
        welcome: &Welcome<'_>,
        binding: Binding,
        config: &ClientConfig,
        outbox: &mut Outbox,
    ) -> Self {
        let (sizes, pass) = (welcome.sizes, welcome.lease.as_ref().filter(|_| config.resume).map(Pass::new));
        let limits = ConnectionLimits {
            reliable_in: sizes.from_server.max(sizes.entity),
            unreliable_in: sizes.unreliable,
            queue: config.queue_bytes,
            bytes_per_second: config.bytes_per_second,
            resumable: pass.is_some(),
        };
        connection.compresses = shares_zstd(welcome.capabilities);
        connection.open_channels(binding.remote.lanes(), limits);
        connection.send_control(outbox, tag::READY, &());
        let mut receiver = Receiver::default();
        receiver.tick = Tick(welcome.tick);
        let mut game = Self {
            #[cfg(feature = "bridge")]
            bridge: super::bridge::open(&binding, &mut connection),
            connection,
            codec: Codec::default(),
            peer: PeerId::from_bits(welcome.peer),
            tick_rate: welcome.tick_rate,
            sizes,
            replica: Replica::new(binding.remote.clone(), welcome.history, config.max_entities),
            binding,
            receiver,
            batch: Batch::default(),
            residence: Residence::default(),
            overlay: Overlay::new(welcome.write_bytes_per_second),
            timing: Timing::default(),
            requests: Requests::new(config.request_timeout, config.max_requests).after(welcome.last_request),
            synced: false,
            pass,
            outage: None,
            heard: true,
            body: Vec::new(),
            staged: Vec::new(),
        };
        game.configure_timing(config);
        game
    }

    /// Sends the writes that are due, all that is queued, and then acknowledgements and inputs in one packet.
    pub(super) fn transmit(&mut self, now: Duration, outbox: &mut Outbox) {
        let (clock, budget) =
            ((now, self.connection.rtt(), self.receiver.tick), self.connection.last_budget());
        self.overlay.transmit(clock, budget, &self.replica, self.connection.own());
        let (receiver, sampler) = (&mut self.receiver, &mut self.timing.sampler);
        self.connection
            .transmit(outbox, &mut Answers { receiver, sampler, input: self.binding.remote.input() });
    }
}

/// What a client sends whatever its budget.
struct Answers<'a> {
    receiver: &'a mut Receiver,
    sampler: &'a mut Sampler,
    input: Option<&'a Field>,
}

impl StateSource for Answers<'_> {
    fn has_output(&self) -> bool {
        false
    }

    fn transmit(&mut self, _: usize, _: &mut Packer<'_>, _: &mut Channel) -> usize {
        0
    }

    fn finish(&mut self, packer: &mut Packer<'_>) {
        let acknowledged = self.receiver.acknowledge(packer);
        if let Some(field) = self.input {
            self.sampler.transmit(field, self.receiver.moved, acknowledged, packer);
        }
    }
}
