//! The server's options and limits.

use std::time::Duration;

use crate::error::Error;
use crate::ids::{EntityId, Tick};
use crate::lanes::ConnectionLimits;
use crate::replication::server::{Allowance, WorldOptions};
use crate::schema::Rate;
use crate::session::handshake::{MAX_HISTORY, MAX_RELIABLE_BYTES, MAX_UNRELIABLE_BYTES, Sizes};

/// Who decides whether a client may join.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Admission {
    /// Every client joins while there is room.
    Open,
    /// The game gets a `JoinRequest` event for each client, and accepts or refuses it.
    Ask,
}

/// A server's options. `docs/limits.md` lists the defaults, and what happens when each limit is passed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ServerConfig {
    /// Who decides whether a client may join.
    pub admission: Admission,
    /// How many times a second the game means to call `tick`. Clients are told.
    pub tick_rate: u32,
    /// The number of the first tick, for a game that carries on from a saved one.
    pub first_tick: Tick,
    /// How many ticks back numbers may be coded against. It should cover the longest round trip.
    pub history_ticks: u16,
    /// The furthest back that the world is rewound for a peer, whatever it claims. `history_ticks` limits it too.
    pub max_rewind: Duration,
    /// The most bytes of state that a peer is sent in a tick. `None` is one packet of the peer's link, and
    /// `Some(usize::MAX)` is all that the link carries.
    pub snapshot_bytes: Option<usize>,
    /// The same until the peer has the world that it joined, if this is more.
    pub joining_snapshot_bytes: usize,
    /// The fewest snapshots a second for a peer whose path is in trouble. At `tick_rate`, none is thinned.
    pub min_snapshot_rate: u32,
    /// How far past a viewpoint's radius an entity may still be seen, as a share of the radius.
    pub view_margin: f32,
    /// The side of the cells by which entities are found. About a quarter of the usual radius is fastest.
    pub grid_cell_size: f32,
    /// The most peers that may be admitted at once.
    pub max_peers: usize,
    /// The most connections that may be waiting for admission.
    pub max_joining: usize,
    /// The most peers from one address, and the most of its connections that may be waiting. Loopback has no limit.
    pub max_peers_per_address: usize,
    /// How many connections one address may start in a second, over all links. Four times as many may come at once.
    pub handshakes_per_second: u64,
    /// The most entities alive at once.
    pub max_entities: usize,
    /// The most that one entity's strings, bytes, collections and structs may take on the wire.
    pub max_entity_bytes: usize,
    /// The most entities in one group.
    pub max_group_size: usize,
    /// The largest reliable message, or arguments of a call, from the server.
    pub max_server_message_bytes: usize,
    /// The largest reliable message, or arguments of a call, from a client.
    pub max_client_message_bytes: usize,
    /// The largest unreliable message, either way.
    pub max_unreliable_bytes: usize,
    /// The reliable bytes that may be unconfirmed, for each lane of each peer, and for its calls.
    pub queue_bytes: usize,
    /// The memory that all peers' reliable queues may take together.
    pub total_queue_bytes: usize,
    /// The most that one peer is sent, however fast its link.
    pub bytes_per_second: u64,
    /// The most that one peer's writes to entities may take. Clients are told, and hold the rest back.
    pub write_bytes_per_second: u64,
    /// The most that one peer may send in a second, and four times that at once. Past it the peer is closed.
    pub inbound_bytes_per_second: u64,
    /// The same for its messages, calls and all other frames.
    pub inbound_messages_per_second: u64,
    /// The same for the memory that its compressed messages and its calls' arguments take once decoded.
    pub inbound_decoded_bytes_per_second: u64,
    /// How often one peer may call, over all RPCs.
    pub call_rate: Option<Rate>,
    /// The most requests to one peer that may wait for a result.
    pub max_requests: usize,
    /// How long a request waits for its result, unless its RPC says.
    pub request_timeout: Duration,
    /// How long a link may go without a packet.
    pub timeout: Duration,
    /// How long a peer whose link is lost keeps its seat and entities. With zero, it leaves at once.
    pub resume_grace: Duration,
    /// How long a client may take from connecting to joining, admission included.
    pub join_timeout: Duration,
    /// How long a peer's game may go without polling while its link is alive.
    pub stall_timeout: Duration,
    /// How long a close keeps trying to deliver reliable data.
    pub linger: Duration,
}

impl Default for ServerConfig {
    fn default() -> Self {
        let client = crate::session::ClientConfig::default();
        Self {
            admission: Admission::Open,
            tick_rate: 60,
            first_tick: Tick(1),
            history_ticks: 32,
            max_rewind: Duration::from_millis(400),
            snapshot_bytes: None,
            joining_snapshot_bytes: 32 << 10,
            min_snapshot_rate: 10,
            view_margin: 0.2,
            grid_cell_size: 32.0,
            max_peers: 128,
            max_joining: 1024,
            max_peers_per_address: 32,
            handshakes_per_second: 256,
            max_entities: client.max_entities,
            max_entity_bytes: 16 << 20,
            max_group_size: 64,
            max_server_message_bytes: 16 << 20,
            max_client_message_bytes: 1 << 20,
            max_unreliable_bytes: 64 << 10,
            queue_bytes: 32 << 20,
            total_queue_bytes: 512 << 20,
            bytes_per_second: client.bytes_per_second,
            write_bytes_per_second: 256 << 10,
            inbound_bytes_per_second: 8 << 20,
            inbound_messages_per_second: 20_000,
            inbound_decoded_bytes_per_second: 16 << 20,
            call_rate: Some(Rate::per_second(1000)),
            max_requests: client.max_requests,
            request_timeout: client.request_timeout,
            timeout: client.timeout,
            resume_grace: Duration::from_secs(30),
            join_timeout: client.join_timeout,
            stall_timeout: client.stall_timeout,
            linger: client.linger,
        }
    }
}

impl ServerConfig {
    pub(super) fn check(&self) -> Result<(), Error> {
        const RELIABLE: &str = "at most 1 GiB";
        let usable = |rate: Rate| rate.calls > 0 && !rate.period.is_zero();
        Error::check_options(&[
            ("tick_rate", (1..=1000).contains(&self.tick_rate), "from 1 to 1000"),
            ("first_tick", (1..1 << 52).contains(&self.first_tick.0), "from 1 to 2^52 - 1"),
            ("history_ticks", (1..=MAX_HISTORY).contains(&self.history_ticks), "from 1 to 256"),
            ("snapshot_bytes", self.snapshot_bytes != Some(0), "above zero"),
            ("min_snapshot_rate", self.min_snapshot_rate > 0, "above zero"),
            ("view_margin", (0.0..=1.0).contains(&self.view_margin), "from 0 to 1"),
            (
                "grid_cell_size",
                self.grid_cell_size > 0.0 && self.grid_cell_size.is_finite(),
                "finite and above zero",
            ),
            ("max_entities", self.max_entities <= 1 << EntityId::SLOT_BITS, "at most 16,777,216"),
            ("max_entity_bytes", self.max_entity_bytes <= MAX_RELIABLE_BYTES / 4, "at most 256 MiB"),
            ("max_server_message_bytes", self.max_server_message_bytes <= MAX_RELIABLE_BYTES, RELIABLE),
            ("max_client_message_bytes", self.max_client_message_bytes <= MAX_RELIABLE_BYTES, RELIABLE),
            ("max_unreliable_bytes", self.max_unreliable_bytes <= MAX_UNRELIABLE_BYTES, "at most 256 KiB"),
            ("bytes_per_second", self.bytes_per_second > 0, "above zero"),
            ("write_bytes_per_second", self.write_bytes_per_second > 0, "above zero"),
            ("handshakes_per_second", self.handshakes_per_second > 0, "above zero"),
            ("max_peers_per_address", self.max_peers_per_address > 0, "above zero"),
            ("inbound_bytes_per_second", self.inbound_bytes_per_second > 0, "above zero"),
            ("inbound_messages_per_second", self.inbound_messages_per_second > 0, "above zero"),
            ("inbound_decoded_bytes_per_second", self.inbound_decoded_bytes_per_second > 0, "above zero"),
            ("call_rate", self.call_rate.is_none_or(usable), "above zero"),
            ("timeout", !self.timeout.is_zero(), "above zero"),
        ])
    }

    pub(super) fn sizes(&self) -> Sizes {
        Sizes {
            from_server: self.max_server_message_bytes,
            from_client: self.max_client_message_bytes,
            unreliable: self.max_unreliable_bytes,
            entity: self.max_entity_bytes,
        }
    }

    pub(super) fn world_options(&self) -> WorldOptions {
        WorldOptions {
            entities: self.max_entities,
            entity_bytes: self.max_entity_bytes,
            group_size: self.max_group_size,
            history: self.history_ticks,
            tick_rate: self.tick_rate,
            grid_cell_size: self.grid_cell_size,
            view_margin: self.view_margin,
        }
    }

    pub(super) fn allowance(&self) -> Allowance {
        Allowance {
            steady: self.snapshot_bytes,
            joining: self.joining_snapshot_bytes,
            least_share: self.min_snapshot_rate as f32 / self.tick_rate as f32,
        }
    }

    pub(super) fn connection_limits(&self, resumable: bool) -> ConnectionLimits {
        ConnectionLimits {
            reliable_in: self.max_client_message_bytes,
            unreliable_in: self.max_unreliable_bytes,
            queue: self.queue_bytes,
            bytes_per_second: self.bytes_per_second,
            resumable,
        }
    }
}
