//! What a client tells its game.

use crate::ids::{EntityId, GroupId, MapId, PeerId, Tick};
use crate::link::Disconnect;
use crate::rpc::{Call, Reply};
use crate::schema::{EntityTypeId, FieldSet, LaneId};
use crate::session::Message;

/// What a client tells its game. While an event is being handled, the world is as that event's packet left
/// it: an entity that has just spawned, changed or been called on is there to read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ClientEvent {
    /// The server has admitted this client, which has this id.
    Connected(PeerId),
    /// Everything that the client could see when it joined, or when it loaded its map, has arrived. The tick is
    /// when the server learned so.
    Synced(Tick),
    /// The link is lost, and the client is dialling again. The world stands still, and reliable messages and calls wait.
    /// `Back` or `Disconnected` follows.
    Away(Disconnect),
    /// The session goes on where it stopped, over a new link.
    Back,
    /// The session has ended, or could not begin. This is the last event, and the world stays readable.
    Disconnected(Disconnect),
    /// The server has moved the client to a map, or has admitted it to one that is not the first. Every entity has
    /// been despawned, and none comes until the game calls [`loaded`](super::ClientSession::loaded).
    #[non_exhaustive]
    MapChanged {
        /// The map.
        map: MapId,
        /// What the server's game calls it.
        name: String,
        /// The server's tick.
        tick: Tick,
    },
    /// An entity has been spawned, or has come into view. A parent is reported before its children.
    #[non_exhaustive]
    Spawned {
        /// The entity.
        entity: EntityId,
        /// Its type.
        entity_type: EntityTypeId,
        /// The server's tick.
        tick: Tick,
    },
    /// Some of an entity's fields have new values.
    #[non_exhaustive]
    Changed {
        /// The entity.
        entity: EntityId,
        /// The fields.
        fields: FieldSet,
        /// The server's tick.
        tick: Tick,
    },
    /// An entity has a new owner.
    #[non_exhaustive]
    OwnerChanged {
        /// The entity.
        entity: EntityId,
        /// The owner, or `None` for the server.
        owner: Option<PeerId>,
        /// The server's tick.
        tick: Tick,
    },
    /// Another peer may write an entity's client-written fields.
    #[non_exhaustive]
    AuthorityChanged {
        /// The entity.
        entity: EntityId,
        /// The peer, or `None` if only the server may.
        authority: Option<PeerId>,
        /// The server's tick.
        tick: Tick,
    },
    /// An entity has a new parent, which has been spawned.
    #[non_exhaustive]
    ParentChanged {
        /// The entity.
        entity: EntityId,
        /// The parent, or `None` if it was detached.
        parent: Option<EntityId>,
        /// The server's tick.
        tick: Tick,
    },
    /// An entity has joined or left a group.
    #[non_exhaustive]
    GroupChanged {
        /// The entity.
        entity: EntityId,
        /// The group that it is in now.
        group: Option<GroupId>,
        /// The server's tick.
        tick: Tick,
    },
    /// An entity has been despawned, or has gone out of view. It can no longer be read. Its children have been
    /// reported as despawned or moved.
    #[non_exhaustive]
    Despawned {
        /// The entity.
        entity: EntityId,
        /// Its type.
        entity_type: EntityTypeId,
        /// The server's tick.
        tick: Tick,
    },
    /// The server sent a message.
    Message(Message),
    /// The engine bridge has something for the engine.
    #[cfg(feature = "bridge")]
    Bridge(crate::bridge::Event),
    /// The server made a call.
    Call(Call),
    /// One of this client's requests has ended.
    Reply(Reply),
    /// A send that was refused with [`Error::WouldBlock`](crate::Error::WouldBlock) would now fit.
    #[non_exhaustive]
    Writable {
        /// The lane, or `None` for calls.
        lane: Option<LaneId>,
    },
}
