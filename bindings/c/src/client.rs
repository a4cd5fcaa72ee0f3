//! Starting a client, over the network or to a server in this process, and where its session stands.

use std::ffi::c_char;
use std::sync::Arc;
use std::time::Duration;

use lanewire::sim::{Direction, Faults};
use lanewire::{Client, ClientBuilder, ClientConfig, ClientStatus, Interpolation};

use crate::endpoint::{self, Endpoint, Role, lw_endpoint, lw_map, lw_peer};
use crate::handles::wrong_kind;
use crate::numbers::{choice, duration, millis, number_of};
use crate::pointers::{
    Growing, Out, growing, initialise, optional_text, read_sized, slice, text, write_sized,
};
use crate::result::{Result, c_text, guard, lw_result};
use crate::schema::catalog::Catalog;
use crate::schema::{catalog_of, lw_schema};
use crate::server::lw_server;
use crate::services::{io_thread_of, lw_io_thread};

/// A player's end of a session. In each frame, `lw_poll` it, send input, and `lw_flush`.
pub type lw_client = lw_endpoint;

/// Dialling the server, or waiting to be admitted.
pub const LW_STATUS_CONNECTING: u32 = 0;
/// In the session.
pub const LW_STATUS_CONNECTED: u32 = 1;
/// Delivering its last reliable data.
pub const LW_STATUS_CLOSING: u32 = 2;
/// The session has ended, or never began. The world stays readable.
pub const LW_STATUS_DISCONNECTED: u32 = 3;
/// Still in the session, between `LW_EVENT_AWAY` and `LW_EVENT_BACK`.
pub const LW_STATUS_AWAY: u32 = 4;

/// What a client shows at the tick that it draws, and not as soon as it arrives.
pub type lw_interpolation = u32;

/// Nothing. Its scene has each entity's newest state.
pub const LW_INTERPOLATION_OFF: lw_interpolation = 0;
/// The entities in its scene.
pub const LW_INTERPOLATION_STATE: lw_interpolation = 1;
/// Those, and the events of entities, calls and replies too. Read the scene for those events: the client's other calls
/// stay with the newest state, in which an entity that has just been reported as spawned may be gone.
pub const LW_INTERPOLATION_STATE_AND_EVENTS: lw_interpolation = 2;

/// A client's options. Start from `lw_client_options_init`. The limits are those of docs/limits.md.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct lw_client_options {
    /// Set by `lw_client_options_init`.
    pub size: usize,
    /// What the server's admission step is shown, such as a name.
    pub join_data: *const u8,
    /// The bytes of `join_data`: 16 KiB at most.
    pub join_data_size: usize,
    /// Certificates to trust as roots beside the system's, as PEM text, for a URL with no pin; or null.
    pub root_certificates: *const c_char,
    /// An I/O thread to share, or 0 to start one.
    pub io_thread: lw_io_thread,
    /// The most that the client sends.
    pub bytes_per_second: u64,
    /// The reliable bytes that may be unconfirmed, for each lane and for calls.
    pub queue_bytes: u64,
    /// If not 0, any certificate passes for a URL with no pin, and ws://, gns:// and enet:// may be used.
    pub allow_insecure: u32,
    /// The most entities that the server may make this client hold.
    pub max_entities: u32,
    /// The most requests that may wait for a result.
    pub max_requests: u32,
    /// How long a request waits for its result, unless its RPC says.
    pub request_timeout_ms: u32,
    /// How long the link may go without a packet, while connecting or after.
    pub timeout_ms: u32,
    /// How long the server may take to admit the client.
    pub join_timeout_ms: u32,
    /// How long the server's game may go without ticking.
    pub stall_timeout_ms: u32,
    /// How long a close keeps trying to deliver reliable data.
    pub linger_ms: u32,
    /// If not 0, it keeps the server's time. Interpolation, inputs and prediction turn that on by themselves.
    pub clock: u32,
    /// What it shows at the tick that it draws.
    pub interpolation: lw_interpolation,
    /// For how long a moving entity carries on when its next state is late.
    pub max_extrapolation_ms: u64,
    /// The join ticket, for a server that requires one; or null.
    pub ticket: *const c_char,
    /// The `lw_client_resume_token` of a session to take over, or null to join afresh.
    pub resume_token: *const c_char,
    /// If not 0, as it is by default, the session outlives its link if the server allows that.
    pub resume: u64,
}

/// Where a client's session stands.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct lw_client_info {
    /// Set it to `sizeof(lw_client_info)`.
    pub size: usize,
    /// One of `LW_STATUS_*`.
    pub status: u32,
    /// The server's ticks a second, once connected.
    pub tick_rate: u32,
    /// Not 0 once `LW_EVENT_SYNCED` has come for the map that it is in.
    pub synced: u32,
    /// Once disconnected, why: one of `LW_CLOSE_*`.
    pub close_code: u32,
    /// This client's id, once connected.
    pub peer: lw_peer,
    /// The map that it is in or is loading.
    pub map: lw_map,
    /// Not 0 while the server waits for `lw_client_loaded`.
    pub loading: u64,
}

/// What is wrong with one direction of a local client's link. Zeros are a perfect link.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct lw_faults {
    /// Set it to `sizeof(lw_faults)`.
    pub size: usize,
    /// The chance that a packet is lost. 1 is a partition.
    pub loss: f64,
    /// The chance that later packets pass one.
    pub reordering: f64,
    /// The chance that a packet arrives twice.
    pub duplication: f64,
    /// The delay, one way.
    pub delay_us: u64,
    /// The most that is added to it at random.
    pub jitter_us: u64,
    /// The most that the link carries, or 0 for no limit.
    pub bytes_per_second: u64,
}

growing!(lw_client_options, lw_client_info, lw_faults);

pub(crate) fn interpolation(number: lw_interpolation) -> Result<Interpolation> {
    use Interpolation::*;
    choice(number, &[Off, State, StateAndEvents], "interpolation")
}

impl lw_client_options {
    fn defaults() -> Self {
        let config = ClientConfig::default();
        Self {
            bytes_per_second: config.bytes_per_second,
            queue_bytes: config.queue_bytes as u64,
            max_entities: config.max_entities as u32,
            max_requests: config.max_requests as u32,
            request_timeout_ms: millis(config.request_timeout),
            timeout_ms: millis(config.timeout),
            join_timeout_ms: millis(config.join_timeout),
            stall_timeout_ms: millis(config.stall_timeout),
            linger_ms: millis(config.linger),
            max_extrapolation_ms: millis(config.max_extrapolation).into(),
            resume: config.resume.into(),
            ..Self::zeroed()
        }
    }

    fn apply(&self, config: &mut ClientConfig) {
        config.bytes_per_second = self.bytes_per_second;
        config.queue_bytes = self.queue_bytes.try_into().unwrap_or(usize::MAX);
        config.max_entities = self.max_entities as usize;
        config.max_requests = self.max_requests as usize;
        config.request_timeout = duration(self.request_timeout_ms);
        config.timeout = duration(self.timeout_ms);
        config.join_timeout = duration(self.join_timeout_ms);
        config.stall_timeout = duration(self.stall_timeout_ms);
        config.linger = duration(self.linger_ms);
        config.clock = self.clock != 0;
        config.resume = self.resume != 0;
        config.max_extrapolation = Duration::from_millis(self.max_extrapolation_ms);
    }
}

unsafe fn prepare(
    schema: lw_schema,
    options: *const lw_client_options,
) -> Result<(ClientBuilder, Option<Arc<Catalog>>)> {
    let (catalog, defaults) =
        ((schema != 0).then(|| catalog_of(schema)).transpose()?, lw_client_options::defaults());
    let options = if options.is_null() { defaults } else { read_sized(options, defaults)? };
    let interpolation = interpolation(options.interpolation)?;
    let mut builder = Client::builder(catalog.as_ref().map(|catalog| catalog.schema.clone()))
        .config(|config| options.apply(config))
        .config(|config| config.interpolation = interpolation)
        .join_data(slice(options.join_data, options.join_data_size, "join_data")?);
    if let Some(ticket) = optional_text(options.ticket, "ticket")? {
        builder = builder.ticket(ticket);
    }
    if let Some(token) = optional_text(options.resume_token, "resume_token")? {
        builder = builder.resume_token(token);
    }
    if let Some(roots) = optional_text(options.root_certificates, "root_certificates")? {
        builder = builder.root_certificates(roots);
    }
    if options.allow_insecure != 0 {
        builder = builder.allow_insecure();
    }
    if options.io_thread != 0 {
        builder = builder.io_thread(&io_thread_of(options.io_thread)?);
    }
    Ok((builder, catalog))
}

unsafe fn read_faults(faults: *const lw_faults) -> Result<Faults> {
    let given = if faults.is_null() { lw_faults::zeroed() } else { read_sized(faults, lw_faults::zeroed())? };
    let faults =
        Faults::default().loss(given.loss).reordering(given.reordering).duplication(given.duplication);
    let faults =
        faults.delay(Duration::from_micros(given.delay_us)).jitter(Duration::from_micros(given.jitter_us));
    Ok(if given.bytes_per_second == 0 { faults } else { faults.bytes_per_second(given.bytes_per_second) })
}

/// Sets every option to its default. `size` is `sizeof(lw_client_options)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_client_options_init(options: *mut lw_client_options, size: usize) -> lw_result {
    guard(|| initialise(options, size, lw_client_options::defaults()))
}

/// Starts to connect to a server's join URL, and returns at once. The first event is `LW_EVENT_CONNECTED`, or
/// `LW_EVENT_DISCONNECTED` with the cause. With a `schema` of 0 the client takes the server's. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_client_connect(
    url: *const c_char,
    schema: lw_schema,
    options: *const lw_client_options,
    client: *mut lw_client,
) -> lw_result {
    guard(|| {
        let (client, (builder, catalog)) = (Out::one(client, "client")?, prepare(schema, options)?);
        client.set(Endpoint::register(
            Role::Client(Box::new(builder.connect(text(url, "url")?)?), None),
            catalog,
        ))
    })
}

/// Starts to connect to a server in this process, with no socket: for the host of a listen server, single player
/// and tests. `faults` is for both directions, and may be null. The same `seed` gives the same faults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_client_connect_local(
    server: lw_server,
    schema: lw_schema,
    options: *const lw_client_options,
    faults: *const lw_faults,
    seed: u64,
    client: *mut lw_client,
) -> lw_result {
    guard(|| {
        // Other handles are read first, so that no call holds two at once.
        let (client, (builder, catalog), faults) =
            (Out::one(client, "client")?, prepare(schema, options)?, read_faults(faults)?);
        let (made, control) = endpoint::find(server, |host| {
            Ok(builder.connect_simulated(host.role.server()?, faults, seed)?)
        })?;
        client.set(Endpoint::register(Role::Client(Box::new(made), Some(control)), catalog))
    })
}

/// Replaces the faults of a local client's link. Null is a perfect direction.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_client_set_faults(
    client: lw_client,
    to_server: *const lw_faults,
    to_client: *const lw_faults,
) -> lw_result {
    endpoint::with(client, |endpoint| {
        let Role::Client(_, Some(control)) = &endpoint.role else { return Err(wrong_kind("a local client")) };
        let (up, down) = (read_faults(to_server)?, read_faults(to_client)?);
        control.set_direction(Direction::ToServer, up);
        control.set_direction(Direction::ToClient, down);
        Ok(())
    })
}

/// Where a client's session stands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_client_describe(client: lw_client, info: *mut lw_client_info) -> lw_result {
    use ClientStatus::*;
    endpoint::with(client, |endpoint| {
        let client = endpoint.role.client()?;
        let described = lw_client_info {
            size: 0,
            status: number_of(&[Connecting, Connected, Closing, Disconnected, Away], &client.status()),
            tick_rate: client.tick_rate().unwrap_or(0),
            synced: client.is_synced().into(),
            close_code: client.disconnect_reason().map_or(0, |why| why.code.number()),
            peer: client.peer_id().map_or(0, |peer| peer.to_bits()),
            map: client.map().to_bits(),
            loading: client.is_loading().into(),
        };
        write_sized(info, described)
    })
}

/// Gives up the link and resumes over a new one, without waiting for `timeout_ms`. Call it when the system says that
/// the network has changed. `LW_EVENT_AWAY` follows, unless the client is away already.
#[unsafe(no_mangle)]
pub extern "C" fn lw_client_reconnect(client: lw_client) -> lw_result {
    endpoint::with(client, |endpoint| Ok(endpoint.role.client()?.reconnect()?))
}

/// The secret with which a restarted client takes this session over; keep it out of logs and URLs. It is null before
/// `LW_EVENT_CONNECTED`, and if either side has turned resuming off. The text is good until this is next called.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_client_resume_token(client: lw_client, token: *mut *const c_char) -> lw_result {
    endpoint::with(client, |endpoint| {
        let token = Out::one(token, "token")?;
        let Some(found) = endpoint.role.client()?.resume_token() else { return token.set(std::ptr::null()) };
        endpoint.resume_token = c_text(found);
        token.set(endpoint.resume_token.as_ptr())
    })
}
