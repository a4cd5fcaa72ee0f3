//! Hosting and joining a peer session.

use std::ffi::c_char;
use std::time::Duration;

use lanewire_mesh::{Discovery, Peer, PeerBuilder};

use super::{Mesh, guid, lw_mesh, optional_guid};
use crate::numbers::choice;
use crate::pointers::{Growing, Out, growing, initialise, optional_text, read_sized, slice, text};
use crate::result::{Result, guard, lw_result};
use crate::services::{io_thread_of, lw_io_thread};

/// A host answers no search.
pub const LW_MESH_DISCOVERY_OFF: u32 = 0;
/// It answers on the port that players join. This is the default.
pub const LW_MESH_DISCOVERY_GAME_PORT: u32 = 1;
/// It answers there and on `LW_MESH_DISCOVERY_PORT`, which only one host on an address can have.
pub const LW_MESH_DISCOVERY_WELL_KNOWN_PORT: u32 = 2;
/// The port on which Windows' DPNSVR answers searches for every session of its machine.
pub const LW_MESH_DISCOVERY_PORT: u32 = 6073;

const DISCOVERIES: [Discovery; 3] = [Discovery::Off, Discovery::GamePort, Discovery::WellKnownPort];

/// A peer's options. Start from `lw_mesh_options_init`. Any text may be null. Those that describe the session count
/// only for `lw_mesh_host`; a later host takes them over from the first.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct lw_mesh_options {
    /// Set by `lw_mesh_options_init`.
    pub size: usize,
    /// The name of this peer's player.
    pub name: *const c_char,
    /// Bytes that every player can read with this peer's player.
    pub data: *const u8,
    /// The bytes of `data`.
    pub data_size: usize,
    /// Bytes that only the host gets, in `LW_MESH_EVENT_JOIN_REQUEST`.
    pub join_data: *const u8,
    /// The bytes of `join_data`.
    pub join_data_size: usize,
    /// The password that a host requires, or that a joiner gives. It crosses the network in the clear.
    pub password: *const c_char,
    /// The GUID of the one session to join, or to host under. With null any is joined, and a host draws its own.
    pub instance: *const c_char,
    /// The session's name.
    pub session_name: *const c_char,
    /// Bytes that describe the session, which a search returns too.
    pub session_data: *const u8,
    /// The bytes of `session_data`.
    pub session_data_size: usize,
    /// The "HOST:PORT" on which a joiner listens for the other players. With null it is any port, on every address.
    pub listen: *const c_char,
    /// An I/O thread to share, or 0 to start one.
    pub io_thread: lw_io_thread,
    /// How many players the session may have, with the host. 0 is the most: 128.
    pub max_players: u32,
    /// If not 0, as by default, the oldest player takes over when the host leaves.
    pub host_migration: u32,
    /// Where the session's host answers searches: one of `LW_MESH_DISCOVERY_*`.
    pub discovery: u32,
    /// If not 0, fast signing is required. A joiner signs anyway when its host does.
    pub signing: u32,
    /// If not 0, each join waits for the answer to `LW_MESH_EVENT_JOIN_REQUEST` while this peer is the host.
    pub vet_joins: u32,
    /// If not 0, nothing is sent to an address that the host names until `LW_MESH_EVENT_ADDRESS_PROPOSED` is answered.
    pub vet_addresses: u32,
    /// How long a player may be silent before it counts as lost, or 0 for the default of 8 s. Give every peer the same.
    pub timeout_ms: u64,
}

growing!(lw_mesh_options);

impl lw_mesh_options {
    fn defaults() -> Self {
        Self { host_migration: 1, discovery: LW_MESH_DISCOVERY_GAME_PORT, ..Self::zeroed() }
    }
}

unsafe fn prepare(application: *const c_char, options: *const lw_mesh_options) -> Result<PeerBuilder> {
    let defaults = lw_mesh_options::defaults();
    let options = if options.is_null() { defaults } else { read_sized(options, defaults)? };
    let mut builder = Peer::builder(guid(text(application, "application")?, "application")?)
        .name(optional_text(options.name, "name")?.unwrap_or_default())
        .data(slice(options.data, options.data_size, "data")?)
        .join_data(slice(options.join_data, options.join_data_size, "join_data")?)
        .password(optional_text(options.password, "password")?.unwrap_or_default())
        .session_name(optional_text(options.session_name, "session_name")?.unwrap_or_default())
        .session_data(slice(options.session_data, options.session_data_size, "session_data")?)
        .max_players(options.max_players)
        .host_migration(options.host_migration != 0)
        .discovery(choice(options.discovery, &DISCOVERIES, "discovery")?)
        .signing(options.signing != 0)
        .vet_joins(options.vet_joins != 0)
        .vet_addresses(options.vet_addresses != 0);
    if let Some(instance) = optional_guid(options.instance, "instance")? {
        builder = builder.instance(instance);
    }
    if let Some(listen) = optional_text(options.listen, "listen")? {
        builder = builder.listen(listen);
    }
    if options.timeout_ms != 0 {
        builder = builder.timeout(Duration::from_millis(options.timeout_ms));
    }
    if options.io_thread != 0 {
        builder = builder.io_thread(&io_thread_of(options.io_thread)?);
    }
    Ok(builder)
}

/// Sets every option to its default. `size` is `sizeof(lw_mesh_options)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_mesh_options_init(options: *mut lw_mesh_options, size: usize) -> lw_result {
    guard(|| initialise(options, size, lw_mesh_options::defaults()))
}

/// Starts a session on "HOST:PORT", such as "0.0.0.0:2302". Port 0 picks a free one. Only peers of one `application`
/// play together: it is a GUID, such as "61ef80da-691b-4247-9add-1c7bed2bc13e". `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_mesh_host(
    address: *const c_char,
    application: *const c_char,
    options: *const lw_mesh_options,
    mesh: *mut lw_mesh,
) -> lw_result {
    guard(|| {
        let (mesh, address) = (Out::one(mesh, "mesh")?, text(address, "address")?);
        mesh.set(Mesh::register(prepare(application, options)?.host(address)?))
    })
}

/// Starts to join the session at "HOST:PORT". It blocks only to look up a name. `LW_MESH_EVENT_CONNECTED` follows,
/// or `LW_MESH_EVENT_TERMINATED` with the cause. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_mesh_connect(
    address: *const c_char,
    application: *const c_char,
    options: *const lw_mesh_options,
    mesh: *mut lw_mesh,
) -> lw_result {
    guard(|| {
        let (mesh, address) = (Out::one(mesh, "mesh")?, text(address, "address")?);
        mesh.set(Mesh::register(prepare(application, options)?.connect(address)?))
    })
}
