//! Who sees what, and what goes first. Teams and rooms are numbers of the game's choosing, 0 included.

use lanewire::{EntityId, PeerId, RoomId, TeamId};

use crate::choices::{Interest, Visibility};
use crate::error::Result;
use crate::server::Server;
use crate::value::size;

/// A place that a peer sees from. Entities whose interest is distance are seen within its radius.
#[derive(uniffi::Enum)]
pub enum Viewpoint {
    /// A fixed place. A position of two components is (x, y, 0).
    At { x: f32, y: f32, z: f32, radius: f32 },
    /// An entity's position. It stays where one that despawns last was.
    Following { entity: u64, radius: f32 },
}

impl From<Viewpoint> for lanewire::Viewpoint {
    fn from(viewpoint: Viewpoint) -> Self {
        match viewpoint {
            Viewpoint::At { x, y, z, radius } => Self::at([x, y, z], radius),
            Viewpoint::Following { entity, radius } => Self::following(EntityId::from_bits(entity), radius),
        }
    }
}

#[uniffi::export]
impl Server {
    /// Sets who sees one entity, in place of its type's interest.
    pub fn set_interest(&self, entity: u64, interest: Interest) -> Result<()> {
        self.0.with(|server| Ok(server.set_interest(EntityId::from_bits(entity), interest.into())?))
    }

    /// Shows or hides an entity for one peer.
    pub fn set_visibility(&self, entity: u64, peer: u64, visibility: Visibility) -> Result<()> {
        let (entity, peer) = (EntityId::from_bits(entity), PeerId::from_bits(peer));
        self.0.with(|server| Ok(server.set_visibility(entity, peer, visibility.into())?))
    }

    /// Whether a peer may see an entity now. The peer may not have heard yet.
    pub fn is_visible(&self, entity: u64, peer: u64) -> Result<bool> {
        self.0.with(|server| Ok(server.is_visible(EntityId::from_bits(entity), PeerId::from_bits(peer))?))
    }

    /// Puts a peer in a team, or in none.
    pub fn set_peer_team(&self, peer: u64, team: Option<u32>) -> Result<()> {
        self.0.with(|server| Ok(server.set_peer_team(PeerId::from_bits(peer), team.map(TeamId))?))
    }

    /// A peer's team.
    pub fn peer_team(&self, peer: u64) -> Result<Option<u32>> {
        self.0.with(|server| Ok(server.peer_team(PeerId::from_bits(peer))?.map(|team| team.0)))
    }

    /// Gives an entity a team of its own. With none, as at first, it has its owner's.
    pub fn set_team(&self, entity: u64, team: Option<u32>) -> Result<()> {
        self.0.with(|server| Ok(server.set_team(EntityId::from_bits(entity), team.map(TeamId))?))
    }

    /// An entity's team: its own, or else its owner's.
    pub fn team(&self, entity: u64) -> Result<Option<u32>> {
        self.0.with(|server| Ok(server.team(EntityId::from_bits(entity))?.map(|team| team.0)))
    }

    /// Puts an entity in a room, or in none. Only peers in that room then see it, its owner included.
    pub fn set_room(&self, entity: u64, room: Option<u32>) -> Result<()> {
        self.0.with(|server| Ok(server.set_room(EntityId::from_bits(entity), room.map(RoomId))?))
    }

    /// An entity's room.
    pub fn room(&self, entity: u64) -> Result<Option<u32>> {
        self.0.with(|server| Ok(server.room(EntityId::from_bits(entity))?.map(|room| room.0)))
    }

    /// Adds a peer to a room. It may be in many.
    pub fn join_room(&self, peer: u64, room: u32) -> Result<()> {
        self.0.with(|server| Ok(server.join_room(PeerId::from_bits(peer), RoomId(room))?))
    }

    /// Takes a peer out of a room, if it is there.
    pub fn leave_room(&self, peer: u64, room: u32) -> Result<()> {
        self.0.with(|server| Ok(server.leave_room(PeerId::from_bits(peer), RoomId(room))?))
    }

    /// Replaces a peer's viewpoints, of which it may have 64. They also raise the priority of near entities.
    pub fn set_viewpoints(&self, peer: u64, viewpoints: Vec<Viewpoint>) -> Result<()> {
        let viewpoints = viewpoints.into_iter().map(Into::into);
        self.0.with(|server| Ok(server.set_viewpoints(PeerId::from_bits(peer), viewpoints)?))
    }

    /// Sets one entity's weight, from 0.001 to 1000, in place of its type's.
    pub fn set_priority(&self, entity: u64, priority: f32) -> Result<()> {
        self.0.with(|server| Ok(server.set_priority(EntityId::from_bits(entity), priority)?))
    }

    /// Sets the state that one peer is sent in a tick. With none, one packet.
    pub fn set_snapshot_bytes(&self, peer: u64, limit: Option<u64>) -> Result<()> {
        self.0.with(|server| Ok(server.set_snapshot_bytes(PeerId::from_bits(peer), limit.map(size))?))
    }
}
