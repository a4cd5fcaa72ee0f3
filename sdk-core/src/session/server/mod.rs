//! The server's state. Each file beside this one holds one part of what it does.

mod admission;
mod authority;
#[cfg(feature = "bridge")]
mod bridge;
mod calls;
mod config;
mod dispatch;
mod entities;
mod event;
mod idle;
mod inputs;
mod intake;
mod interest;
mod kin;
mod maps;
mod messages;
mod peer;
mod peers;
mod receive;
mod resume;
mod rewind;
mod roster;
mod stats;
mod ticket;
mod transmit;

use std::collections::VecDeque;
use std::time::Duration;

use rustc_hash::FxHashMap;

pub use self::config::{Admission, ServerConfig};
use self::dispatch::CallQueue;
pub use self::event::ServerEvent;
pub use self::peer::PeerInfo;
pub use self::rewind::Rewound;
use self::roster::Roster;
pub use self::ticket::Ticket;
use self::ticket::TicketCheck;
use super::endpoint::{Session, StatsOf};
use super::handshake::MAX_SCHEMA_BYTES;
use crate::error::Error;
use crate::ids::{PeerId, Tick};
use crate::lanes::Codec;
use crate::link::{ConnId, Incoming, Outbox};
use crate::replication::server::{Scratch, World};
use crate::rpc::Requests;
use crate::schema::Schema;
use crate::usage::Tally;

/// All that a game does with a server, apart from driving it: peers, entities, messages and calls.
#[derive(Debug)]
pub struct ServerSession {
    config: ServerConfig,
    world: World,
    schema_bytes: Vec<u8>,
    /// Every connection, whatever its stage.
    peers: Roster,
    by_connection: FxHashMap<(usize, ConnId), PeerId>,
    last_peer: u64,
    /// The peer whose latest bytes are still being decoded.
    reading: Option<PeerId>,
    /// Peers that are forgotten, and whose entities are released, at the next tick, once the game has heard that they left.
    departed: Vec<PeerId>,
    accepting: bool,
    tickets: Option<TicketCheck>,
    secrets: fn() -> Option<[u8; 16]>,
    ticked_at: Duration,
    events: VecDeque<ServerEvent>,
    calls: CallQueue,
    requests: Requests,
    scratch: Scratch,
    codec: Codec,
    tally: Tally,
    outboxes: Vec<Outbox>,
    #[cfg(feature = "bridge")]
    bridge: Option<crate::bridge::Hub>,
}

impl ServerSession {
    #[doc(hidden)]
    pub fn new(schema: Schema, config: ServerConfig) -> Result<Self, Error> {
        config.check()?;
        let schema_bytes = schema.to_wire();
        Error::check_limit("schema bytes", MAX_SCHEMA_BYTES, schema_bytes.len())?;
        Ok(Self {
            #[cfg(feature = "bridge")]
            bridge: crate::bridge::Hub::new(crate::bridge::Side::Server, &schema),
            tally: Tally::new(&schema),
            world: World::new(schema, config.world_options(), config.first_tick),
            requests: Requests::new(config.request_timeout, config.max_requests),
            config,
            schema_bytes,
            peers: Roster::default(),
            by_connection: FxHashMap::default(),
            last_peer: 0,
            reading: None,
            departed: Vec::new(),
            accepting: true,
            tickets: None,
            secrets: || None,
            ticked_at: Duration::ZERO,
            events: VecDeque::new(),
            calls: CallQueue::default(),
            scratch: Scratch::default(),
            codec: Codec::default(),
            outboxes: Vec::new(),
        })
    }

    /// The server's schema.
    pub fn schema(&self) -> &Schema {
        &self.world.schema
    }

    /// The server's options.
    pub fn config(&self) -> &ServerConfig {
        &self.config
    }

    /// The tick being built. What is written now reaches clients with this number.
    pub fn current_tick(&self) -> Tick {
        self.world.tick()
    }
}

#[doc(hidden)]
impl Session for ServerSession {
    type Event = ServerEvent;

    const FLUSHES_WHEN_POLLED: bool = false;
    const CLOSES_ALONE: bool = false;

    fn handle(&mut self, now: Duration, link: usize, conn: ConnId, item: Incoming, bytes: &[u8]) {
        let (at, stream) = match item {
            Incoming::Connected(info) => return self.connected(now, link, conn, info),
            Incoming::Closed(disconnect) => return self.closed(now, link, conn, disconnect),
            Incoming::Datagram { at } => (at, None),
            Incoming::Stream { stream, at } => (at, Some(stream)),
        };
        if let Some(id) = self.by_connection.get(&(link, conn)) {
            self.received(*id, (at, now), stream, bytes);
        }
    }

    fn handle_timeout(&mut self, now: Duration) {
        #[cfg(feature = "bridge")]
        self.end_bridge_pass(now);
        self.expire(now);
    }

    fn poll_event(&mut self) -> Option<ServerEvent> {
        while self.events.is_empty()
            && let Some(peer) = self.reading
        {
            self.decode_next(peer);
        }
        self.events.pop_front()
    }

    fn has_event(&self) -> bool {
        !self.events.is_empty()
    }

    #[cfg(feature = "bridge")]
    fn deadline(&self) -> Option<Duration> {
        self.bridge_deadline()
    }

    fn transmit(&mut self, now: Duration, stats: StatsOf<'_>) {
        self.send_queued(now, stats);
    }

    fn outbox(&mut self, link: usize) -> &mut Outbox {
        if link >= self.outboxes.len() {
            self.outboxes.resize_with(link + 1, Outbox::default);
        }
        &mut self.outboxes[link]
    }
}
