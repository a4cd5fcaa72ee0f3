//! Acting in a peer session: messages, groups, answers and leaving. A `request` that a call gives may be null.

use std::ffi::c_char;

use lanewire_mesh::{GroupId, GroupLifetime, Peer, PlayerId, RequestId, SendFlags, Target};

use super::{lw_mesh, lw_mesh_group, lw_mesh_player, lw_mesh_request, with};
use crate::numbers::choice;
use crate::pointers::{Out, slice, text};
use crate::result::{Failure, Result, lw_result};

/// To every player. The id beside it is 0.
pub const LW_MESH_TO_ALL: u32 = 0;
/// To one player.
pub const LW_MESH_TO_PLAYER: u32 = 1;
/// To the members of a group, as this peer knows them at the call.
pub const LW_MESH_TO_GROUP: u32 = 2;

/// A flag: the message is sent again until it arrives, or the recipient is gone.
pub const LW_MESH_SEND_GUARANTEED: u32 = 1;
/// A flag: it is delivered on arrival, ahead of earlier messages that are late.
pub const LW_MESH_SEND_NON_SEQUENTIAL: u32 = 2;
/// A flag: the sender does not get its own message to all or to a group.
pub const LW_MESH_SEND_NO_LOOPBACK: u32 = 4;
/// A flag: `LW_MESH_EVENT_COMPLETED` says whether every recipient acknowledged it.
pub const LW_MESH_SEND_COMPLETION: u32 = 8;

const FLAGS: [(u32, SendFlags); 4] = [
    (LW_MESH_SEND_GUARANTEED, SendFlags::GUARANTEED),
    (LW_MESH_SEND_NON_SEQUENTIAL, SendFlags::NON_SEQUENTIAL),
    (LW_MESH_SEND_NO_LOOPBACK, SendFlags::NO_LOOPBACK),
    (LW_MESH_SEND_COMPLETION, SendFlags::COMPLETION),
];

/// A group ends with the session, unless a player destroys it first.
pub const LW_MESH_GROUP_FOR_SESSION: u32 = 0;
/// It also ends when its last member leaves it. DirectPlay calls this auto-destruct.
pub const LW_MESH_GROUP_UNTIL_EMPTY: u32 = 1;

pub(super) const LIFETIMES: [GroupLifetime; 2] = [GroupLifetime::Session, GroupLifetime::UntilEmpty];

fn target(to: u32, id: u32) -> Result<Target> {
    match to {
        LW_MESH_TO_ALL if id == 0 => Ok(Target::All),
        LW_MESH_TO_ALL => Err(Failure::argument("`id` must be 0 with LW_MESH_TO_ALL")),
        LW_MESH_TO_PLAYER => Ok(PlayerId::from_bits(id).into()),
        LW_MESH_TO_GROUP => Ok(GroupId::from_bits(id).into()),
        _ => Err(Failure::argument(format!("{to} is no value of `to`"))),
    }
}

fn send_flags(bits: u32) -> Result<SendFlags> {
    let set = FLAGS.into_iter().filter(|(bit, _)| bits & bit != 0);
    match set.fold((bits, SendFlags::NONE), |(rest, flags), (bit, flag)| (rest & !bit, flags | flag)) {
        (0, flags) => Ok(flags),
        (unknown, _) => Err(Failure::argument(format!("`flags` has the unknown bits {unknown:#x}"))),
    }
}

unsafe fn ask(
    mesh: lw_mesh,
    request: *mut lw_mesh_request,
    action: impl FnOnce(&Peer) -> Result<RequestId>,
) -> lw_result {
    with(mesh, |peer| Out::optional(request, "request")?.set(action(peer)?.to_bits()))
}

/// Sends a copy of a message of 1 byte to 1 MiB. `to` is one of `LW_MESH_TO_*`, and `id` the player or the group.
/// `flags` joins any of `LW_MESH_SEND_*`; with none the message may be lost, but keeps its order.
///
/// If a recipient's queue is full, a guaranteed message is refused whole with `LW_ERROR_WOULD_BLOCK`, and no event
/// says when to try again. Another message passes that recipient by.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_mesh_send(
    mesh: lw_mesh,
    to: u32,
    id: u32,
    data: *const u8,
    size: usize,
    flags: u32,
    request: *mut lw_mesh_request,
) -> lw_result {
    ask(mesh, request, |peer| {
        Ok(peer.send(target(to, id)?, slice(data, size, "data")?, send_flags(flags)?)?)
    })
}

/// Asks to change the name and data of this peer's player.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_mesh_set_info(
    mesh: lw_mesh,
    name: *const c_char,
    data: *const u8,
    size: usize,
    request: *mut lw_mesh_request,
) -> lw_result {
    ask(mesh, request, |peer| Ok(peer.set_info(text(name, "name")?, slice(data, size, "data")?)?))
}

/// Asks for a new, empty group, whose id comes in `LW_MESH_EVENT_COMPLETED`. `lifetime` is one of `LW_MESH_GROUP_*`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_mesh_create_group(
    mesh: lw_mesh,
    name: *const c_char,
    data: *const u8,
    size: usize,
    lifetime: u32,
    request: *mut lw_mesh_request,
) -> lw_result {
    ask(mesh, request, |peer| {
        let lifetime = choice(lifetime, &LIFETIMES, "lifetime")?;
        Ok(peer.create_group(text(name, "name")?, slice(data, size, "data")?, lifetime)?)
    })
}

/// Asks to change a group's name and data.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_mesh_set_group_info(
    mesh: lw_mesh,
    group: lw_mesh_group,
    name: *const c_char,
    data: *const u8,
    size: usize,
    request: *mut lw_mesh_request,
) -> lw_result {
    ask(mesh, request, |peer| {
        Ok(peer.set_group_info(GroupId::from_bits(group), text(name, "name")?, slice(data, size, "data")?)?)
    })
}

/// Asks to put a player in a group.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_mesh_add_member(
    mesh: lw_mesh,
    group: lw_mesh_group,
    player: lw_mesh_player,
    request: *mut lw_mesh_request,
) -> lw_result {
    ask(mesh, request, |peer| Ok(peer.add_member(GroupId::from_bits(group), PlayerId::from_bits(player))?))
}

/// Asks to take a player out of a group.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_mesh_remove_member(
    mesh: lw_mesh,
    group: lw_mesh_group,
    player: lw_mesh_player,
    request: *mut lw_mesh_request,
) -> lw_result {
    ask(mesh, request, |peer| Ok(peer.remove_member(GroupId::from_bits(group), PlayerId::from_bits(player))?))
}

/// Asks to destroy a group.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_mesh_destroy_group(
    mesh: lw_mesh,
    group: lw_mesh_group,
    request: *mut lw_mesh_request,
) -> lw_result {
    ask(mesh, request, |peer| Ok(peer.destroy_group(GroupId::from_bits(group))?))
}

/// Says yes to `LW_MESH_EVENT_JOIN_REQUEST`, with a reply for the joiner, or to `LW_MESH_EVENT_ADDRESS_PROPOSED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_mesh_accept(
    mesh: lw_mesh,
    request: lw_mesh_request,
    reply: *const u8,
    size: usize,
) -> lw_result {
    with(mesh, |peer| Ok(peer.accept(RequestId::from_bits(request), slice(reply, size, "reply")?)?))
}

/// Says no to either, in the same way.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_mesh_refuse(
    mesh: lw_mesh,
    request: lw_mesh_request,
    reply: *const u8,
    size: usize,
) -> lw_result {
    with(mesh, |peer| Ok(peer.refuse(RequestId::from_bits(request), slice(reply, size, "reply")?)?))
}

/// As the host, removes a player, which gets `data` with `LW_MESH_END_REMOVED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_mesh_kick(
    mesh: lw_mesh,
    player: lw_mesh_player,
    data: *const u8,
    size: usize,
) -> lw_result {
    with(mesh, |peer| Ok(peer.kick(PlayerId::from_bits(player), slice(data, size, "data")?)?))
}

/// As the host, removes every player in that way and closes, so that none takes over.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_mesh_end_session(mesh: lw_mesh, data: *const u8, size: usize) -> lw_result {
    with(mesh, |peer| Ok(peer.end_session(slice(data, size, "data")?)?))
}

/// Leaves the session after delivering the guaranteed messages already sent. `LW_MESH_EVENT_TERMINATED` follows
/// within `timeout_ms`.
#[unsafe(no_mangle)]
pub extern "C" fn lw_mesh_close(mesh: lw_mesh) -> lw_result {
    with(mesh, |peer| {
        peer.close();
        Ok(())
    })
}
