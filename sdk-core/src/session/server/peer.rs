//! One connection of the server, and the stages that it goes through.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use super::Ticket;
use super::inputs::Follower;
use super::intake::Intake;
use super::resume::{Absence, Key};
use crate::ids::{PeerId, Tick};
use crate::lanes::Connection;
use crate::link::{CloseCode, Outbox, Reason, Transport};
use crate::replication::server::{Sender, WriteGate};
use crate::rpc::RateLimit;

/// Who a peer is, as far as its connection tells.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct PeerInfo {
    /// The peer's id.
    pub id: PeerId,
    /// Its address when it last connected, unless its link has none.
    pub address: Option<SocketAddr>,
    /// The link that it came by.
    pub transport: Transport,
    /// What the client sent with its hello, such as a name.
    pub join_data: Vec<u8>,
    /// What its join ticket says, if the server requires one.
    pub ticket: Option<Ticket>,
}

/// Join data may hold a secret, so only its length is shown.
impl std::fmt::Debug for PeerInfo {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { id, address, transport, join_data, .. } = self;
        write!(f, "PeerInfo({id} at {address:?} by {transport}, {} bytes of join data)", join_data.len())
    }
}

#[derive(Debug)]
pub(super) struct Peer {
    pub(super) info: PeerInfo,
    /// The network that it first came from. Its seat counts there, wherever it resumes from.
    pub(super) home: Option<IpAddr>,
    pub(super) link: usize,
    pub(super) connection: Connection,
    /// Those that both sides have, once the client has said hello.
    pub(super) capabilities: u64,
    pub(super) intake: Intake,
    /// From its admission, if it can resume.
    pub(super) key: Option<Key>,
    pub(super) stage: Stage,
}

#[derive(Debug)]
pub(super) enum Stage {
    Joining {
        step: Step,
        deadline: Duration,
    },
    Playing(Box<Player>),
    /// A peer that had joined is closing or closed. The game knows it until the tick after `Left`.
    Leaving(Box<Player>),
    /// A client that did not join is closing or closed. The flag says whether it had said hello.
    TurnedAway {
        greeted: bool,
    },
}

/// What a joining peer waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    Hello,
    Admission,
    /// Admitted. The client is binding its schema.
    Ready,
}

#[derive(Debug)]
pub(super) struct Player {
    pub(super) sender: Sender,
    pub(super) writes: WriteGate,
    pub(super) absence: Option<Box<Absence>>,
    /// When it last had all of its map.
    pub(super) synced: Option<Tick>,
    /// The highest number of its requests.
    pub(super) last_request: u64,
    /// The tick in which it was last moved to a map, and whether it has yet to load that.
    pub(super) moved: Tick,
    pub(super) loading: bool,
    /// How many moves wait for the end of the tick. It hears only of the last.
    pub(super) queued_moves: usize,
    /// `None` until the client has asked for pulses or sent an input.
    pub(super) follower: Option<Box<Follower>>,
    pub(super) all_calls: RateLimit,
    /// One for each RPC.
    pub(super) each_rpc: Vec<RateLimit>,
    /// The bytes of reliable calls to this peer alone that wait for the end of the tick.
    pub(super) deferred_bytes: usize,
    /// Set when the peer is to be closed, which waits for the calls that were made before.
    pub(super) dismissed: Option<Reason>,
    /// Calls made after the game dismissed the peer are not for it.
    pub(super) last_call: u64,
    /// False once it has been dismissed, unless that is because the whole server closes.
    pub(super) heard: bool,
    #[cfg(feature = "bridge")]
    pub(super) bridge: Option<Box<crate::bridge::Port>>,
}

impl Player {
    /// The first reason stands, unless it promises a delivery that a later one rules out.
    pub(super) fn dismiss(&mut self, reason: Reason) {
        self.heard = false;
        let discards = |reason: &Reason| reason.code().discards_queues();
        if self.dismissed.as_ref().is_none_or(|first| !discards(first) && discards(&reason)) {
            self.dismissed = Some(reason);
        }
    }

    /// Whether it is being closed in a way that drops its queues.
    pub(super) fn has_lost_data(&self) -> bool {
        self.dismissed.as_ref().is_some_and(|reason| reason.code().discards_queues())
    }

    pub(super) fn overflow(&mut self, limit: &str) {
        let text =
            format!("the peer does not take its reliable data as fast as it is sent, and passed `{limit}`");
        self.dismiss(Reason::new(CloseCode::SLOW_CONSUMER, text));
    }
}

impl Peer {
    /// The peer's game state, from `Joined` to the end of the tick of `Left`.
    pub(super) fn member(&self) -> Option<&Player> {
        if let Stage::Playing(player) | Stage::Leaving(player) = &self.stage { Some(player) } else { None }
    }

    pub(super) fn member_mut(&mut self) -> Option<(&mut Player, &mut Connection)> {
        let (Stage::Playing(player) | Stage::Leaving(player)) = &mut self.stage else { return None };
        Some((player, &mut self.connection))
    }

    /// The peer's game state, until it is dismissed.
    pub(super) fn player(&self) -> Option<&Player> {
        match &self.stage {
            Stage::Playing(player) if player.dismissed.is_none() => Some(player),
            _ => None,
        }
    }

    pub(super) fn playing(&mut self) -> Option<(&mut Player, &mut Connection)> {
        match &mut self.stage {
            Stage::Playing(player) if player.dismissed.is_none() => Some((player, &mut self.connection)),
            _ => None,
        }
    }

    /// False while it is away and no client has come back.
    pub(super) fn is_linked(&self) -> bool {
        self.member().and_then(|player| player.absence.as_ref()).is_none_or(|absence| absence.linked)
    }

    /// Whether it counts against the peer limit.
    pub(super) fn has_seat(&self) -> bool {
        self.player().is_some() || self.is_at(Step::Ready)
    }

    pub(super) fn is_at(&self, wanted: Step) -> bool {
        matches!(self.stage, Stage::Joining { step, .. } if step == wanted)
    }

    /// Whether the game has been, or is to be, told of this client.
    pub(super) fn has_greeted(&self) -> bool {
        !matches!(self.stage, Stage::Joining { step: Step::Hello, .. } | Stage::TurnedAway { greeted: false })
    }

    /// Closes a peer that is still joining at once, and one that plays at the next flush.
    pub(super) fn dismiss(&mut self, reason: Reason, outboxes: &mut [Outbox], linger: Duration) {
        match &mut self.stage {
            Stage::Joining { .. } => self.close(reason, outboxes, linger),
            Stage::Playing(player) => player.dismiss(reason),
            Stage::Leaving(player) => player.heard = false,
            Stage::TurnedAway { .. } => {}
        }
    }

    pub(super) fn close(&mut self, reason: Reason, outboxes: &mut [Outbox], linger: Duration) {
        self.connection.close(&mut outboxes[self.link], reason, linger);
        self.retire();
    }

    /// Nothing more is sent to the peer.
    pub(super) fn retire(&mut self) {
        let greeted = self.has_greeted();
        if let Stage::Playing(player) | Stage::Leaving(player) =
            std::mem::replace(&mut self.stage, Stage::TurnedAway { greeted })
        {
            self.stage = Stage::Leaving(player);
        }
    }
}
