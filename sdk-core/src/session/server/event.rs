//! What a server tells its game.

use super::PeerInfo;
use crate::ids::{EntityId, MapId, PeerId, Tick};
use crate::link::Disconnect;
use crate::rpc::{Call, CallError, Reply};
use crate::schema::{FieldSet, LaneId, RpcId};
use crate::session::Message;

/// What a server tells its game. Each event belongs to the server's current tick.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ServerEvent {
    /// A client asks to join, under [`Admission::Ask`](super::Admission::Ask). Accept or refuse it, now or
    /// within `join_timeout`. It ends in `Joined` or `JoinFailed`.
    JoinRequest(PeerInfo),
    /// A peer has joined. It ends in `Left`.
    Joined(PeerId),
    /// A client that had said hello did not get in: it was refused, gave up, or has a conflicting schema.
    JoinFailed(PeerInfo, Disconnect),
    /// A peer's link is lost. It keeps its seat and entities, and reliable messages and calls wait for it, for up to
    /// `resume_grace`. `Back` or `Left` follows.
    Away(PeerId, Disconnect),
    /// A peer that was away is here again.
    #[non_exhaustive]
    Back {
        /// The peer.
        peer: PeerId,
        /// Whether a new client has taken the seat. It is sent the world, but not the messages and calls that its
        /// predecessor had or missed.
        restarted: bool,
    },
    /// A peer's session has ended. Its entities stay readable until the next tick.
    Left(PeerId, Disconnect),
    /// A peer sent a message.
    Message(Message),
    /// The engine bridge has something for the engine.
    #[cfg(feature = "bridge")]
    Bridge(crate::bridge::Event),
    /// A peer made a call, and passed the ownership and rate checks.
    Call(Call),
    /// One of the server's requests has ended.
    Reply(Reply),
    /// A peer's call was dropped. If it was a request, the peer has been told.
    #[non_exhaustive]
    CallRefused {
        /// Who called.
        peer: PeerId,
        /// What it called.
        rpc: RpcId,
        /// Why it was dropped.
        reason: CallError,
    },
    /// A peer has loaded the map that it was moved to or joined, and is now sent its entities.
    Loaded(PeerId, MapId),
    /// A peer's writes changed an entity. Nobody else sees them before the tick ends, so the game can still
    /// [correct](super::ServerSession::previous) or [reject](super::ServerSession::reject_writes) them.
    #[non_exhaustive]
    Written {
        /// The peer that has the entity's authority.
        peer: PeerId,
        /// The entity.
        entity: EntityId,
        /// The fields that changed.
        fields: FieldSet,
        /// The newest tick that the client knew of when it sent them, by its own word.
        tick: Tick,
    },
    /// A send that was refused with [`Error::WouldBlock`](crate::Error::WouldBlock) would now fit.
    #[non_exhaustive]
    Writable {
        /// The peer whose queue was full.
        peer: PeerId,
        /// The lane, or `None` for calls.
        lane: Option<LaneId>,
    },
}
