//! Who sees what, and what goes first: interest, teams, rooms, viewpoints, priorities and budgets.

use lanewire::{EntityId, PeerId, RoomId, TeamId, Viewpoint, Visibility};

use crate::endpoint::{LW_NO_GROUP, lw_entity, lw_group, lw_peer};
use crate::numbers::choice;
use crate::pointers::{Growing, Out, growing, slice};
use crate::result::{Failure, Result, lw_result};
use crate::schema::definitions::INTERESTS;
use crate::server::{self, lw_server, snapshot_budget};

/// The entity's interest decides.
pub const LW_VISIBILITY_BY_INTEREST: u32 = 0;
/// The peer sees the entity, whatever its interest.
pub const LW_VISIBILITY_SHOWN: u32 = 1;
/// The peer does not see it, whatever its interest.
pub const LW_VISIBILITY_HIDDEN: u32 = 2;

/// A place that a peer sees from. A position of two components is (x, y, 0).
#[derive(Clone, Copy)]
#[repr(C)]
pub struct lw_viewpoint {
    /// The entity whose position it follows, or 0 for a fixed place. It stays where one that despawns last was.
    pub following: lw_entity,
    /// The fixed place.
    pub x: f32,
    /// Likewise.
    pub y: f32,
    /// Likewise.
    pub z: f32,
    /// An entity with `LW_INTEREST_DISTANCE` is seen within this, and never beyond `1 + view_margin` times it.
    pub radius: f32,
}

growing!(lw_viewpoint);

pub(crate) fn group(number: lw_group, name: &str) -> Result<Option<u32>> {
    let narrow = (number != LW_NO_GROUP).then(|| number.try_into()).transpose();
    narrow.map_err(|_| {
        Failure::argument(format!("`{name}` is {number}, which is neither 32 bits nor LW_NO_GROUP"))
    })
}

/// Sets who sees one entity, in place of its type's interest: one of `LW_INTEREST_*`.
#[unsafe(no_mangle)]
pub extern "C" fn lw_server_set_interest(server: lw_server, entity: lw_entity, interest: u32) -> lw_result {
    server::with(server, |server| {
        Ok(server.set_interest(EntityId::from_bits(entity), choice(interest, &INTERESTS, "interest")?)?)
    })
}

/// Shows or hides an entity for one peer: one of `LW_VISIBILITY_*`. To that peer it spawns or despawns.
#[unsafe(no_mangle)]
pub extern "C" fn lw_server_set_visibility(
    server: lw_server,
    entity: lw_entity,
    peer: lw_peer,
    visibility: u32,
) -> lw_result {
    server::with(server, |server| {
        let visibility = choice(
            visibility,
            &[Visibility::ByInterest, Visibility::Shown, Visibility::Hidden],
            "visibility",
        )?;
        Ok(server.set_visibility(EntityId::from_bits(entity), PeerId::from_bits(peer), visibility)?)
    })
}

/// Whether a peer may see an entity now. The peer may not have heard yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_is_visible(
    server: lw_server,
    entity: lw_entity,
    peer: lw_peer,
    visible: *mut bool,
) -> lw_result {
    server::with(server, |server| {
        Out::one(visible, "visible")?
            .set(server.is_visible(EntityId::from_bits(entity), PeerId::from_bits(peer))?)
    })
}

/// Puts a peer in a team, or in none. It sees that team's `LW_INTEREST_TEAM` entities and `LW_AUDIENCE_TEAM` fields.
#[unsafe(no_mangle)]
pub extern "C" fn lw_server_set_peer_team(server: lw_server, peer: lw_peer, team: lw_group) -> lw_result {
    server::with(server, |server| {
        Ok(server.set_peer_team(PeerId::from_bits(peer), group(team, "team")?.map(TeamId))?)
    })
}

/// A peer's team.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_peer_team(
    server: lw_server,
    peer: lw_peer,
    team: *mut lw_group,
) -> lw_result {
    server::with(server, |server| {
        let found = server.peer_team(PeerId::from_bits(peer))?;
        Out::one(team, "team")?.set(found.map_or(LW_NO_GROUP, |team| team.0.into()))
    })
}

/// Gives an entity a team of its own. With `LW_NO_GROUP`, as at first, it has its owner's.
#[unsafe(no_mangle)]
pub extern "C" fn lw_server_set_team(server: lw_server, entity: lw_entity, team: lw_group) -> lw_result {
    server::with(server, |server| {
        Ok(server.set_team(EntityId::from_bits(entity), group(team, "team")?.map(TeamId))?)
    })
}

/// An entity's team: its own, or else its owner's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_team(
    server: lw_server,
    entity: lw_entity,
    team: *mut lw_group,
) -> lw_result {
    server::with(server, |server| {
        let found = server.team(EntityId::from_bits(entity))?;
        Out::one(team, "team")?.set(found.map_or(LW_NO_GROUP, |team| team.0.into()))
    })
}

/// Puts an entity in a room, or in none. Only peers in that room then see it, its owner included, and those by its
/// interest.
#[unsafe(no_mangle)]
pub extern "C" fn lw_server_set_room(server: lw_server, entity: lw_entity, room: lw_group) -> lw_result {
    server::with(server, |server| {
        Ok(server.set_room(EntityId::from_bits(entity), group(room, "room")?.map(RoomId))?)
    })
}

/// An entity's room.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_room(
    server: lw_server,
    entity: lw_entity,
    room: *mut lw_group,
) -> lw_result {
    server::with(server, |server| {
        let found = server.room(EntityId::from_bits(entity))?;
        Out::one(room, "room")?.set(found.map_or(LW_NO_GROUP, |room| room.0.into()))
    })
}

/// Adds a peer to a room. It may be in many.
#[unsafe(no_mangle)]
pub extern "C" fn lw_server_join_room(server: lw_server, peer: lw_peer, room: u32) -> lw_result {
    server::with(server, |server| Ok(server.join_room(PeerId::from_bits(peer), RoomId(room))?))
}

/// Takes a peer out of a room, if it is there.
#[unsafe(no_mangle)]
pub extern "C" fn lw_server_leave_room(server: lw_server, peer: lw_peer, room: u32) -> lw_result {
    server::with(server, |server| Ok(server.leave_room(PeerId::from_bits(peer), RoomId(room))?))
}

/// Replaces a peer's viewpoints, of which it may have 64. They also raise the priority of any entity near them.
/// `viewpoint_size` is `sizeof(lw_viewpoint)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_set_viewpoints(
    server: lw_server,
    peer: lw_peer,
    viewpoints: *const lw_viewpoint,
    count: usize,
    viewpoint_size: usize,
) -> lw_result {
    server::with(server, |server| {
        lw_viewpoint::check_size(viewpoint_size)?;
        let viewpoints = slice(viewpoints, count, "viewpoints")?.iter().map(|it| match it.following {
            0 => Viewpoint::at([it.x, it.y, it.z], it.radius),
            entity => Viewpoint::following(EntityId::from_bits(entity), it.radius),
        });
        Ok(server.set_viewpoints(PeerId::from_bits(peer), viewpoints)?)
    })
}

/// Sets one entity's weight, from 0.001 to 1000, in place of its type's. When a peer's budget is short, what goes first
/// is the greatest weight times the time waited.
#[unsafe(no_mangle)]
pub extern "C" fn lw_server_set_priority(server: lw_server, entity: lw_entity, priority: f32) -> lw_result {
    server::with(server, |server| Ok(server.set_priority(EntityId::from_bits(entity), priority)?))
}

/// Sets the option `snapshot_bytes` for one peer.
#[unsafe(no_mangle)]
pub extern "C" fn lw_server_set_snapshot_bytes(server: lw_server, peer: lw_peer, bytes: u64) -> lw_result {
    server::with(server, |server| {
        Ok(server.set_snapshot_bytes(PeerId::from_bits(peer), snapshot_budget(bytes))?)
    })
}
