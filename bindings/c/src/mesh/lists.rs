//! Reading a peer session, and searching for one. What is read is current, so it may be ahead of the events polled.

use std::any::Any;
use std::ffi::c_char;

use lanewire_mesh::{Error, Found, Group, Player, PlayerId, Session};

use super::backing::Backing;
use super::calls::LIFETIMES;
use super::{find, lw_mesh, lw_mesh_group, lw_mesh_player, optional_guid, with};
use crate::handles::{self, Object, lw_handle};
use crate::numbers::{duration, number_of};
use crate::pointers::{Growing, Out, growing, text, write_sized};
use crate::result::{Failure, LW_ERROR_UNKNOWN_PEER, Result, guard, lw_result};

/// Players, groups or sessions as they were at one moment, for the caller to destroy, also when it is empty. It never
/// changes, any thread may read it, and its pointers are good until it is destroyed.
pub type lw_mesh_list = lw_handle;

/// A player.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct lw_mesh_player_info {
    /// Set it to `sizeof(lw_mesh_player_info)`.
    pub size: usize,
    /// Its name, which it chose. Names need not differ.
    pub name: *const c_char,
    /// Bytes that it chose.
    pub data: *const u8,
    /// The bytes of `data`.
    pub data_size: usize,
    /// Its id.
    pub id: lw_mesh_player,
    /// Not 0 if it is the host.
    pub is_host: u16,
    /// Not 0 if it is this peer's own.
    pub is_local: u16,
    /// The "HOST:PORT" where this peer reaches it, and so where to join once it is the host. It is "" for its own.
    pub address: *const c_char,
}

/// A group.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct lw_mesh_group_info {
    /// Set it to `sizeof(lw_mesh_group_info)`.
    pub size: usize,
    /// Its name.
    pub name: *const c_char,
    /// Bytes that a player chose.
    pub data: *const u8,
    /// The bytes of `data`.
    pub data_size: usize,
    /// Its members.
    pub members: *const lw_mesh_player,
    /// How many it has.
    pub member_count: usize,
    /// Its id.
    pub id: lw_mesh_group,
    /// When it ends: one of `LW_MESH_GROUP_*`.
    pub lifetime: u32,
}

/// A session, as its host describes it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct lw_mesh_session_info {
    /// Set it to `sizeof(lw_mesh_session_info)`.
    pub size: usize,
    /// The game's GUID.
    pub application: *const c_char,
    /// The GUID of this one session of it.
    pub instance: *const c_char,
    /// Its name, which the host chose.
    pub name: *const c_char,
    /// Bytes that the host chose.
    pub data: *const u8,
    /// The bytes of `data`.
    pub data_size: usize,
    /// From a search, the "HOST:PORT" to connect to. Otherwise "".
    pub address: *const c_char,
    /// How many players it has.
    pub player_count: u32,
    /// How many it may have, or 0 if the host set no limit.
    pub max_players: u32,
    /// Not 0 if joining takes a password.
    pub password_required: u32,
    /// Not 0 if it goes on when its host leaves.
    pub host_migration: u32,
    /// Not 0 if its packets are signed.
    pub is_signed: u32,
    /// From a search, the quickest answer. Otherwise 0.
    pub rtt_us: u32,
}

growing!(lw_mesh_player_info, lw_mesh_group_info, lw_mesh_session_info);

impl Backing {
    pub(super) fn player(&mut self, player: Player) -> lw_mesh_player_info {
        let (data, data_size) = self.array(player.data);
        lw_mesh_player_info {
            size: size_of::<lw_mesh_player_info>(),
            name: self.text(player.name),
            data,
            data_size,
            id: player.id.to_bits(),
            is_host: player.is_host.into(),
            is_local: player.is_local.into(),
            address: player.address.map_or(c"".as_ptr(), |address| self.text(address)),
        }
    }

    pub(super) fn group(&mut self, group: Group) -> lw_mesh_group_info {
        let (data, data_size) = self.array(group.data);
        let (members, member_count) = self.array(group.members.into_iter().map(PlayerId::to_bits).collect());
        lw_mesh_group_info {
            size: size_of::<lw_mesh_group_info>(),
            name: self.text(group.name),
            data,
            data_size,
            members,
            member_count,
            id: group.id.to_bits(),
            lifetime: number_of(&LIFETIMES, &group.lifetime),
        }
    }

    fn session(&mut self, session: Session) -> lw_mesh_session_info {
        let (data, data_size) = self.array(session.data);
        lw_mesh_session_info {
            size: size_of::<lw_mesh_session_info>(),
            application: self.text(session.application),
            instance: self.text(session.instance),
            name: self.text(session.name),
            data,
            data_size,
            address: c"".as_ptr(),
            player_count: session.player_count,
            max_players: session.max_players.unwrap_or(0),
            password_required: session.password_required.into(),
            host_migration: session.host_migration.into(),
            is_signed: session.is_signed.into(),
            rtt_us: 0,
        }
    }

    fn found(&mut self, found: Found) -> lw_mesh_session_info {
        lw_mesh_session_info {
            address: self.text(found.address),
            rtt_us: found.rtt.as_micros().try_into().unwrap_or(u32::MAX),
            ..self.session(found.session)
        }
    }
}

pub(crate) struct List {
    /// A `Vec` of one of the three structs.
    entries: Box<dyn Any>,
    _backing: Backing,
}

// SAFETY: the entries' pointers lead only to what it keeps, and to constants.
unsafe impl Send for List {}

/// Checks where the results go before `gather` runs.
unsafe fn make<T, Info: 'static>(
    list: *mut lw_mesh_list,
    count: *mut usize,
    gather: impl FnOnce() -> Result<Vec<T>>,
    convert: fn(&mut Backing, T) -> Info,
) -> Result {
    let (list, count, mut backing) = (Out::one(list, "list")?, Out::one(count, "count")?, Backing::default());
    let entries = Vec::from_iter(gather()?.into_iter().map(|item| convert(&mut backing, item)));
    count.set(entries.len())?;
    list.set(handles::insert(Object::MeshList(List { entries: Box::new(entries), _backing: backing })))
}

unsafe fn read<Info: Growing + 'static>(
    list: lw_mesh_list,
    index: usize,
    info: *mut Info,
    kind: &str,
) -> lw_result {
    guard(|| {
        handles::with(list, |object| {
            let entries =
                if let Object::MeshList(list) = object { list.entries.downcast_ref() } else { None };
            let entries: &Vec<Info> = entries.ok_or_else(|| handles::wrong_kind(kind))?;
            let past =
                || Failure::argument(format!("`index` is {index}, and the list has {}", entries.len()));
            write_sized(info, *entries.get(index).ok_or_else(past)?)
        })
    })
}

/// Lists the players, oldest first. There are none while this peer is not in the session.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_mesh_get_players(
    mesh: lw_mesh,
    list: *mut lw_mesh_list,
    count: *mut usize,
) -> lw_result {
    with(mesh, |peer| make(list, count, || Ok(peer.players()), Backing::player))
}

/// Lists the groups, oldest first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_mesh_get_groups(
    mesh: lw_mesh,
    list: *mut lw_mesh_list,
    count: *mut usize,
) -> lw_result {
    with(mesh, |peer| make(list, count, || Ok(peer.groups()), Backing::group))
}

/// Lists the one session that this peer is in, or none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_mesh_get_session(
    mesh: lw_mesh,
    list: *mut lw_mesh_list,
    count: *mut usize,
) -> lw_result {
    with(mesh, |peer| make(list, count, || Ok(Vec::from_iter(peer.session())), Backing::session))
}

/// Asks "HOST:PORT" for its sessions of one `application`, or with null of any, and lists them. The host may be a
/// broadcast address, and the port a game's or `LW_MESH_DISCOVERY_PORT`. It blocks for all of `duration_ms`, up to an
/// hour, and not even `lw_destroy_all` ends it sooner.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_mesh_find(
    address: *const c_char,
    application: *const c_char,
    duration_ms: u32,
    list: *mut lw_mesh_list,
    count: *mut usize,
) -> lw_result {
    guard(|| {
        let (address, application) = (text(address, "address")?, optional_guid(application, "application")?);
        make(
            list,
            count,
            || Ok(lanewire_mesh::find(address, application, duration(duration_ms))?),
            Backing::found,
        )
    })
}

/// One entry of a list of players.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_mesh_list_player(
    list: lw_mesh_list,
    index: usize,
    info: *mut lw_mesh_player_info,
) -> lw_result {
    read(list, index, info, "a list of players")
}

/// One entry of a list of groups.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_mesh_list_group(
    list: lw_mesh_list,
    index: usize,
    info: *mut lw_mesh_group_info,
) -> lw_result {
    read(list, index, info, "a list of groups")
}

/// One entry of a list of sessions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_mesh_list_session(
    list: lw_mesh_list,
    index: usize,
    info: *mut lw_mesh_session_info,
) -> lw_result {
    read(list, index, info, "a list of sessions")
}

/// This peer's own player, or `LW_ERROR_NOT_CONNECTED` while it is not in the session.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_mesh_get_local_player(mesh: lw_mesh, player: *mut lw_mesh_player) -> lw_result {
    with(mesh, |peer| {
        Out::one(player, "player")?.set(peer.local_player().ok_or(Error::NotConnected)?.id.to_bits())
    })
}

/// The "HOST:PORT" that this peer listens on. It is good for as long as the peer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_mesh_get_address(mesh: lw_mesh, address: *mut *const c_char) -> lw_result {
    guard(|| find(mesh, |mesh| Out::one(address, "address")?.set(mesh.address.as_ptr())))
}

/// The smoothed round trip to another player, or `LW_ERROR_UNKNOWN_PEER` if this peer has no connection to it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_mesh_get_rtt(
    mesh: lw_mesh,
    player: lw_mesh_player,
    rtt_us: *mut u64,
) -> lw_result {
    with(mesh, |peer| {
        let (rtt_us, player) = (Out::one(rtt_us, "rtt_us")?, PlayerId::from_bits(player));
        let unknown =
            || Failure::new(LW_ERROR_UNKNOWN_PEER, format!("this peer has no connection to {player}"));
        rtt_us.set(peer.rtt(player).ok_or_else(unknown)?.as_micros() as u64)
    })
}
