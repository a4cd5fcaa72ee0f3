//! What happens in a peer session. Ignore kinds and reasons that you do not know.

use std::ffi::c_char;
use std::iter;
use std::time::Duration;

use lanewire_mesh::{Departure, Event, Group, GroupId, Player, Refusal, Termination};

use super::backing::Backing;
use super::lists::{lw_mesh_group_info, lw_mesh_player_info};
use super::{find, lw_mesh, lw_mesh_group, lw_mesh_player, lw_mesh_request};
use crate::numbers::number_of;
use crate::pointers::{Growing, Out, growing};
use crate::result::{
    Failure, LW_ERROR_DISCONNECTED, LW_ERROR_FAILED, LW_ERROR_GONE, LW_ERROR_TIMEOUT, LW_ERROR_UNDELIVERED,
    guard, lw_result,
};

/// This peer is in the session as `player`. `data` is the host's reply to its join. The players follow, oldest first.
pub const LW_MESH_EVENT_CONNECTED: u32 = 1;
/// `player` can be sent to, and `player_info` describes it. This peer's own is reported too.
pub const LW_MESH_EVENT_PLAYER_CREATED: u32 = 2;
/// The name or data of `player` changed, to those in `player_info`.
pub const LW_MESH_EVENT_PLAYER_UPDATED: u32 = 3;
/// `player` has left its groups and is gone. `player_info` is how it last was; `reason` is one of `LW_MESH_DEPARTURE_*`.
pub const LW_MESH_EVENT_PLAYER_DESTROYED: u32 = 4;
/// `player` sent `data`. It comes between that player's creation and its destruction.
pub const LW_MESH_EVENT_DATA: u32 = 5;
/// `group` exists, and `group_info` describes it. Its members follow as `LW_MESH_EVENT_MEMBER_ADDED`.
pub const LW_MESH_EVENT_GROUP_CREATED: u32 = 6;
/// The name or data of `group` changed, to those in `group_info`.
pub const LW_MESH_EVENT_GROUP_UPDATED: u32 = 7;
/// `group` has lost its members and is gone. `group_info` is how it last was.
pub const LW_MESH_EVENT_GROUP_DESTROYED: u32 = 8;
/// `player` is in `group`.
pub const LW_MESH_EVENT_MEMBER_ADDED: u32 = 9;
/// `player` is no longer in `group`.
pub const LW_MESH_EVENT_MEMBER_REMOVED: u32 = 10;
/// `request` has ended: `result` says how, and `text` why it failed. `group` is the new group if it made one.
pub const LW_MESH_EVENT_COMPLETED: u32 = 11;
/// Someone asks to join, with the name, data and address in `player_info` and its join data in `data`. Accept or
/// refuse `request`.
pub const LW_MESH_EVENT_JOIN_REQUEST: u32 = 12;
/// The host says that `player` is at the address in `text`. Accept or refuse `request`. It may come before
/// `LW_MESH_EVENT_CONNECTED`.
pub const LW_MESH_EVENT_ADDRESS_PROPOSED: u32 = 13;
/// `player`, which `player_info` describes, is now the host. It may be this peer.
pub const LW_MESH_EVENT_HOST_MIGRATED: u32 = 14;
/// This peer is out of the session, or did not get in: `reason` is one of `LW_MESH_END_*`, and `text` says it in
/// words. It comes once and last, after every player and group was destroyed and every request completed.
pub const LW_MESH_EVENT_TERMINATED: u32 = 15;

/// The player closed, after its guaranteed messages.
pub const LW_MESH_DEPARTURE_LEFT: u32 = 0;
/// It fell silent, or another player could not reach it.
pub const LW_MESH_DEPARTURE_LOST: u32 = 1;
/// The session ended for this peer.
pub const LW_MESH_DEPARTURE_SESSION_ENDED: u32 = 2;
/// The host removed it.
pub const LW_MESH_DEPARTURE_REMOVED: u32 = 3;

const DEPARTURES: [Departure; 4] =
    [Departure::Left, Departure::Lost, Departure::SessionEnded, Departure::Removed];

/// This peer closed. `flushed` says whether every guaranteed message was acknowledged.
pub const LW_MESH_END_CLOSED: u32 = 0;
/// The host did not let it in. `refusal` and `hresult` say why, and `data` is what the host's game replied.
pub const LW_MESH_END_REFUSED: u32 = 1;
/// Nothing answered at the host's address.
pub const LW_MESH_END_UNREACHABLE: u32 = 2;
/// The host and this peer do not agree on signing.
pub const LW_MESH_END_SIGNING: u32 = 3;
/// The host answered, but the join did not finish in time.
pub const LW_MESH_END_JOIN_TIMED_OUT: u32 = 4;
/// `player` could not connect to this peer, or would not.
pub const LW_MESH_END_NOT_REACHABLE: u32 = 5;
/// The host removed this peer or ended the session, with `data`.
pub const LW_MESH_END_REMOVED: u32 = 6;
/// The host is gone, and no other took this peer on.
pub const LW_MESH_END_HOST_LOST: u32 = 7;
/// The host sent a name table that is inconsistent, or over a limit.
pub const LW_MESH_END_PROTOCOL: u32 = 8;
/// The game left too many events unpolled.
pub const LW_MESH_END_STALLED: u32 = 9;

/// No join was refused.
pub const LW_MESH_REFUSAL_NONE: u32 = 0;
/// The host is closing or changing hosts; try again.
pub const LW_MESH_REFUSAL_BUSY: u32 = 1;
/// Its game said no.
pub const LW_MESH_REFUSAL_APPLICATION: u32 = 2;
/// It runs another application.
pub const LW_MESH_REFUSAL_WRONG_APPLICATION: u32 = 3;
/// It runs another instance of the application.
pub const LW_MESH_REFUSAL_WRONG_INSTANCE: u32 = 4;
/// One side is a peer, and the other a client or a server.
pub const LW_MESH_REFUSAL_WRONG_KIND: u32 = 5;
/// The password is wrong.
pub const LW_MESH_REFUSAL_WRONG_PASSWORD: u32 = 6;
/// The DirectPlay version is not supported.
pub const LW_MESH_REFUSAL_WRONG_VERSION: u32 = 7;
/// The address is a player's, and not the host's.
pub const LW_MESH_REFUSAL_NOT_HOST: u32 = 8;
/// The session is full.
pub const LW_MESH_REFUSAL_FULL: u32 = 9;
/// Only `hresult` says why.
pub const LW_MESH_REFUSAL_OTHER: u32 = 10;

/// Something that happened. Members that its kind does not name are 0, null or "". Its pointers are good until the
/// next `lw_mesh_poll` of that peer, on any thread. Other players chose the names and the data.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct lw_mesh_event {
    /// One of `LW_MESH_EVENT_*`.
    pub kind: u32,
    /// A player.
    pub player: lw_mesh_player,
    /// A group.
    pub group: lw_mesh_group,
    /// The request that has ended, or the question to answer.
    pub request: lw_mesh_request,
    /// `LW_OK`, `LW_ERROR_UNDELIVERED`, `LW_ERROR_GONE`, `LW_ERROR_TIMEOUT` or `LW_ERROR_DISCONNECTED`.
    pub result: lw_result,
    /// Why a player is gone, or why the session ended.
    pub reason: u32,
    /// One of `LW_MESH_REFUSAL_*`.
    pub refusal: u32,
    /// DirectPlay's own number for that refusal.
    pub hresult: u32,
    /// A message, a reply or join data.
    pub data: *const u8,
    /// The bytes of `data`.
    pub data_size: usize,
    /// A cause or an address. It is never null.
    pub text: *const c_char,
    /// The player in full.
    pub player_info: *const lw_mesh_player_info,
    /// The group in full.
    pub group_info: *const lw_mesh_group_info,
    /// Not 0 if a close delivered every guaranteed message.
    pub flushed: usize,
}

growing!(lw_mesh_event);

fn refusal_number(refusal: Refusal) -> u32 {
    match refusal {
        Refusal::Busy => LW_MESH_REFUSAL_BUSY,
        Refusal::Application => LW_MESH_REFUSAL_APPLICATION,
        Refusal::WrongApplication => LW_MESH_REFUSAL_WRONG_APPLICATION,
        Refusal::WrongInstance => LW_MESH_REFUSAL_WRONG_INSTANCE,
        Refusal::WrongKind => LW_MESH_REFUSAL_WRONG_KIND,
        Refusal::WrongPassword => LW_MESH_REFUSAL_WRONG_PASSWORD,
        Refusal::WrongVersion => LW_MESH_REFUSAL_WRONG_VERSION,
        Refusal::NotHost => LW_MESH_REFUSAL_NOT_HOST,
        Refusal::Full => LW_MESH_REFUSAL_FULL,
        _ => LW_MESH_REFUSAL_OTHER,
    }
}

fn failure_number(failure: lanewire_mesh::Failure) -> lw_result {
    match failure {
        lanewire_mesh::Failure::Undelivered => LW_ERROR_UNDELIVERED,
        lanewire_mesh::Failure::Gone => LW_ERROR_GONE,
        lanewire_mesh::Failure::TimedOut => LW_ERROR_TIMEOUT,
        lanewire_mesh::Failure::Ended => LW_ERROR_DISCONNECTED,
        _ => LW_ERROR_FAILED,
    }
}

impl lw_mesh_event {
    fn of(kind: u32) -> Self {
        Self { kind, text: c"".as_ptr(), ..Self::zeroed() }
    }

    fn of_player(kind: u32, player: Player, backing: &mut Backing) -> Self {
        let info = backing.player(player);
        Self { player: info.id, player_info: backing.one(info), ..Self::of(kind) }
    }

    fn of_group(kind: u32, group: Group, backing: &mut Backing) -> Self {
        let info = backing.group(group);
        Self { group: info.id, group_info: backing.one(info), ..Self::of(kind) }
    }

    fn with_data(mut self, data: Vec<u8>, backing: &mut Backing) -> Self {
        (self.data, self.data_size) = backing.array(data);
        self
    }

    fn of_termination(termination: Termination, backing: &mut Backing) -> Self {
        let text = backing.text(&termination);
        let end = |reason| Self { reason, text, ..Self::of(LW_MESH_EVENT_TERMINATED) };
        match termination {
            Termination::Closed { flushed, .. } => {
                Self { flushed: flushed.into(), ..end(LW_MESH_END_CLOSED) }
            }
            Termination::Refused { why, reply, .. } => {
                let refused = end(LW_MESH_END_REFUSED).with_data(reply, backing);
                Self { refusal: refusal_number(why), hresult: why.code(), ..refused }
            }
            Termination::Unreachable => end(LW_MESH_END_UNREACHABLE),
            Termination::Signing => end(LW_MESH_END_SIGNING),
            Termination::JoinTimedOut => end(LW_MESH_END_JOIN_TIMED_OUT),
            Termination::NotReachable(player) => {
                Self { player: player.to_bits(), ..end(LW_MESH_END_NOT_REACHABLE) }
            }
            Termination::Removed { data, .. } => end(LW_MESH_END_REMOVED).with_data(data, backing),
            Termination::HostLost => end(LW_MESH_END_HOST_LOST),
            Termination::Protocol => end(LW_MESH_END_PROTOCOL),
            Termination::Stalled => end(LW_MESH_END_STALLED),
            _ => end(u32::MAX),
        }
    }

    fn convert(event: Event, backing: &mut Backing) -> Option<Self> {
        Some(match event {
            Event::Connected { player, reply, .. } => Self {
                player: player.to_bits(),
                ..Self::of(LW_MESH_EVENT_CONNECTED).with_data(reply, backing)
            },
            Event::PlayerCreated(player) => Self::of_player(LW_MESH_EVENT_PLAYER_CREATED, player, backing),
            Event::PlayerUpdated(player) => Self::of_player(LW_MESH_EVENT_PLAYER_UPDATED, player, backing),
            Event::PlayerDestroyed { player, reason, .. } => Self {
                reason: number_of(&DEPARTURES, &reason),
                ..Self::of_player(LW_MESH_EVENT_PLAYER_DESTROYED, player, backing)
            },
            Event::Data { from, data: bytes, .. } => {
                Self { player: from.to_bits(), ..Self::of(LW_MESH_EVENT_DATA).with_data(bytes, backing) }
            }
            Event::GroupCreated(group) => Self::of_group(LW_MESH_EVENT_GROUP_CREATED, group, backing),
            Event::GroupUpdated(group) => Self::of_group(LW_MESH_EVENT_GROUP_UPDATED, group, backing),
            Event::GroupDestroyed(group) => Self::of_group(LW_MESH_EVENT_GROUP_DESTROYED, group, backing),
            Event::MemberAdded { group, player, .. } => Self {
                group: group.to_bits(),
                player: player.to_bits(),
                ..Self::of(LW_MESH_EVENT_MEMBER_ADDED)
            },
            Event::MemberRemoved { group, player, .. } => Self {
                group: group.to_bits(),
                player: player.to_bits(),
                ..Self::of(LW_MESH_EVENT_MEMBER_REMOVED)
            },
            Event::Completed { request, result, .. } => {
                let done = Self { request: request.to_bits(), ..Self::of(LW_MESH_EVENT_COMPLETED) };
                match result {
                    Ok(group) => Self { group: group.map_or(0, GroupId::to_bits), ..done },
                    Err(failure) => {
                        Self { result: failure_number(failure), text: backing.text(failure), ..done }
                    }
                }
            }
            Event::JoinRequest { request, address, name, data, join_data, .. } => {
                let mut info = lw_mesh_player_info::zeroed();
                (info.size, info.name, info.address) =
                    (size_of_val(&info), backing.text(name), backing.text(address));
                (info.data, info.data_size) = backing.array(data);
                let asked = Self::of(LW_MESH_EVENT_JOIN_REQUEST).with_data(join_data, backing);
                Self { request: request.to_bits(), player_info: backing.one(info), ..asked }
            }
            Event::AddressProposed { request, player, address, .. } => Self {
                request: request.to_bits(),
                player: player.to_bits(),
                text: backing.text(address),
                ..Self::of(LW_MESH_EVENT_ADDRESS_PROPOSED)
            },
            Event::HostMigrated(player) => Self::of_player(LW_MESH_EVENT_HOST_MIGRATED, player, backing),
            Event::Terminated(termination) => Self::of_termination(termination, backing),
            _ => return None,
        })
    }
}

/// Takes up to `capacity` events, in order. `event_size` is `sizeof(lw_mesh_event)`. In every frame, call it until
/// `count` is less than `capacity`. Let one thread poll each peer, since this ends the last call's pointers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_mesh_poll(
    mesh: lw_mesh,
    events: *mut lw_mesh_event,
    event_size: usize,
    capacity: usize,
    count: *mut usize,
) -> lw_result {
    guard(|| {
        find(mesh, |mesh| {
            lw_mesh_event::check_size(event_size)?;
            let (_, count) = (Out::array(events, capacity, "events")?, Out::one(count, "count")?);
            if capacity == 0 {
                return Err(Failure::argument("`capacity` must be above zero"));
            }
            mesh.polled = Backing::default();
            mesh.peer.with(|peer| {
                let polled = iter::from_fn(|| peer.poll());
                let mut taken = 0;
                for event in
                    polled.filter_map(|it| lw_mesh_event::convert(it, &mut mesh.polled)).take(capacity)
                {
                    let place = events.cast::<u8>().add(taken * event_size);
                    place.copy_from_nonoverlapping((&raw const event).cast(), event_size);
                    mesh.ended |= event.kind == LW_MESH_EVENT_TERMINATED;
                    taken += 1;
                }
                count.set(taken)
            })
        })
    })
}

/// Blocks until `lw_mesh_poll` has an event, or the timeout has passed. Other threads' calls go on meanwhile, and
/// `lw_destroy` ends it with `LW_ERROR_HANDLE`. It returns at once, with nothing, after `LW_MESH_EVENT_TERMINATED`
/// was polled. `arrived` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_mesh_wait(mesh: lw_mesh, timeout_us: u64, arrived: *mut bool) -> lw_result {
    // The handle is looked up again for each slice, so that destroying it ends the wait.
    const SLICE: Duration = Duration::from_millis(100);
    guard(|| {
        let (arrived, mut left) = (Out::optional(arrived, "arrived")?, Duration::from_micros(timeout_us));
        loop {
            let slice = left.min(SLICE);
            left -= slice;
            let (peer, ended) = find(mesh, |mesh| Ok((mesh.peer.clone(), mesh.ended)))?;
            let ready = peer.with(|peer| Ok(peer.wait(slice)))?;
            if ready || ended || left.is_zero() {
                return arrived.set(ready);
            }
        }
    })
}
