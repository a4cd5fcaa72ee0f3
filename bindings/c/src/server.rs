//! Starting a server, its tick, and its peers.

use std::ffi::c_char;
use std::time::Duration;

use lanewire::{Admission, Listener, PeerId, Server, ServerConfig, Tick};

use crate::endpoint::{self, Endpoint, LW_CLOSE_CLOSED, LW_CLOSE_KICKED, Role, lw_endpoint, lw_peer};
use crate::listener::{listener_of, lw_listener, set_up_listening};
use crate::numbers::{duration, millis};
use crate::pointers::{Growing, Out, growing, initialise, optional_text, read_sized, text, write_sized};
use crate::result::{Failure, Result, c_text, guard, lw_result};
use crate::schema::builder::rate;
use crate::schema::{catalog_of, lw_schema};
use crate::services::{clock_of, lw_clock, lw_io_thread};
use crate::tickets::{lw_tickets, read_tickets};

/// An authoritative server. In each step of the game, `lw_poll` it, change the world, and `lw_server_tick`.
pub type lw_server = lw_endpoint;

/// As `snapshot_bytes`: one packet of the peer's link.
pub const LW_SNAPSHOT_ONE_PACKET: u64 = 0;
/// As `snapshot_bytes`: as much as the link and `bytes_per_second` allow. So is any greater number.
pub const LW_SNAPSHOT_UNLIMITED: u64 = 0xFFFF_FFFF;

/// A server's options. Start from `lw_server_options_init`. The limits are those of docs/limits.md.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct lw_server_options {
    /// Set by `lw_server_options_init`.
    pub size: usize,
    /// More URLs to listen at.
    pub more_urls: *const *const c_char,
    /// How many there are.
    pub more_url_count: usize,
    /// The host for the join URLs, if players do not reach the server where it listens; or null.
    pub advertised_host: *const c_char,
    /// A certificate chain as PEM text, or with `certificate_is_path` its file, which is read again when it changes.
    /// Null for a self-signed one, which rotates every 13 days.
    pub certificate: *const c_char,
    /// Its private key, in the same way.
    pub private_key: *const c_char,
    /// The origins of the web pages that may connect. With none, any may.
    pub allowed_origins: *const *const c_char,
    /// How many there are.
    pub allowed_origin_count: usize,
    /// An I/O thread to share, or 0 to start one.
    pub io_thread: lw_io_thread,
    /// A manual clock for the server and its local clients, or 0 for real time.
    pub clock: lw_clock,
    /// The number of the first tick.
    pub first_tick: u64,
    /// The most that one peer is sent.
    pub bytes_per_second: u64,
    /// The reliable bytes that may be unconfirmed, for each lane of each peer, and for its calls.
    pub queue_bytes: u64,
    /// The memory that all peers' reliable queues may take together.
    pub total_queue_bytes: u64,
    /// If not 0, `certificate` and `private_key` are the paths of files.
    pub certificate_is_path: u32,
    /// If not 0, clients recognise the certificate by a pin in the join URL, and not by its chain.
    pub certificate_is_pinned: u32,
    /// If not 0, the server may listen on ws://, gns:// and enet://, which do not prove who it is.
    pub allow_insecure: u32,
    /// If not 0, each client gives `LW_EVENT_JOIN_REQUEST` and waits for the game's answer.
    pub ask_admission: u32,
    /// How many times a second the game means to tick. Clients are told.
    pub tick_rate: u32,
    /// How many ticks back numbers may be coded against.
    pub history_ticks: u32,
    /// The most peers at once.
    pub max_peers: u32,
    /// The most connections that may be waiting for admission.
    pub max_joining: u32,
    /// The most entities alive at once.
    pub max_entities: u32,
    /// The largest entity.
    pub max_entity_bytes: u32,
    /// The largest reliable message from the server.
    pub max_server_message_bytes: u32,
    /// The largest reliable message from a client.
    pub max_client_message_bytes: u32,
    /// The largest unreliable message.
    pub max_unreliable_bytes: u32,
    /// The most requests to one peer that may wait for a result.
    pub max_requests: u32,
    /// How many calls one peer may make in each `rate_period_ms`, over all RPCs; or 0 for no limit.
    pub rate_calls: u32,
    /// The period of `rate_calls`.
    pub rate_period_ms: u32,
    /// If not 0, a peer that passes that rate is kicked.
    pub rate_kicks: u32,
    /// How long a request waits for its result, unless its RPC says.
    pub request_timeout_ms: u32,
    /// How long a link may go without a packet.
    pub timeout_ms: u32,
    /// How long a client may take from connecting to joining.
    pub join_timeout_ms: u32,
    /// How long a peer's game may go without polling.
    pub stall_timeout_ms: u32,
    /// How long a close keeps trying to deliver reliable data.
    pub linger_ms: u32,
    /// The state that one peer is sent in a tick: a size, `LW_SNAPSHOT_ONE_PACKET` or `LW_SNAPSHOT_UNLIMITED`.
    pub snapshot_bytes: u64,
    /// The state that one peer is sent in a tick until it is synced.
    pub joining_snapshot_bytes: u32,
    /// The fewest snapshots a second that a peer on a bad link is cut to. At `tick_rate` or above, none is cut.
    pub min_snapshot_rate: u32,
    /// The side of a cell of the grid that finds entities near viewpoints.
    pub grid_cell_size: f32,
    /// How far past a viewpoint's radius an entity may stay in view, as a share of the radius.
    pub view_margin: f32,
    /// How many connections one address may start in a second, over all links. Four times as many may come at once.
    pub handshakes_per_second: u64,
    /// The most that one peer's writes to entities may take. Clients are told, and hold the rest back.
    pub write_bytes_per_second: u64,
    /// The most entities in one group.
    pub max_group_size: u64,
    /// The furthest back that the world is rewound for a peer, whatever it claims. `history_ticks` limits it too.
    pub max_rewind_ms: u64,
    /// A file that keeps the self-signed certificates and their keys, so that join URLs outlive a restart; or null.
    /// It is made if it is missing.
    pub stored_certificate: *const c_char,
    /// The join tickets that every client needs one of, local ones too; or null.
    pub tickets: *const lw_tickets,
    /// How long a peer whose link is lost keeps its seat and entities. With 0, it leaves at once.
    pub resume_grace_ms: u64,
    /// The most peers from one address, and the most of its connections that may be waiting. Loopback has no limit.
    pub max_peers_per_address: u64,
    /// The most that one peer may send in a second, and four times that at once. Past it the peer is closed.
    pub inbound_bytes_per_second: u64,
    /// The same for its messages, calls and all other frames.
    pub inbound_messages_per_second: u64,
    /// The same for the memory that its compressed messages and its calls' arguments take once decoded.
    pub inbound_decoded_bytes_per_second: u64,
}

/// Who a peer is.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct lw_peer_info {
    /// Set it to `sizeof(lw_peer_info)`.
    pub size: usize,
    /// Its address and port when it connected, or "" for a local client.
    pub address: *const c_char,
    /// The link that it came by: "quic", "webtransport", "websocket", "gns", "enet" or "memory".
    pub transport: *const c_char,
    /// What it sent with its hello.
    pub join_data: *const u8,
    /// The bytes of `join_data`.
    pub join_data_size: usize,
    /// The player that its ticket was made for, or null if the server needs no tickets.
    pub ticket_player: *const c_char,
    /// All of that ticket's claims as a JSON object, or null.
    pub ticket_claims: *const c_char,
}

growing!(lw_server_options, lw_peer_info);

pub(crate) fn snapshot_budget(bytes: u64) -> Option<usize> {
    match bytes {
        LW_SNAPSHOT_ONE_PACKET => None,
        LW_SNAPSHOT_UNLIMITED.. => Some(usize::MAX),
        _ => Some(bytes as usize),
    }
}

impl lw_server_options {
    fn defaults() -> Self {
        let config = ServerConfig::default();
        Self {
            first_tick: config.first_tick.0,
            bytes_per_second: config.bytes_per_second,
            queue_bytes: config.queue_bytes as u64,
            total_queue_bytes: config.total_queue_bytes as u64,
            tick_rate: config.tick_rate,
            history_ticks: config.history_ticks.into(),
            max_peers: config.max_peers as u32,
            max_joining: config.max_joining as u32,
            max_entities: config.max_entities as u32,
            max_entity_bytes: config.max_entity_bytes as u32,
            max_server_message_bytes: config.max_server_message_bytes as u32,
            max_client_message_bytes: config.max_client_message_bytes as u32,
            max_unreliable_bytes: config.max_unreliable_bytes as u32,
            max_requests: config.max_requests as u32,
            rate_calls: config.call_rate.map_or(0, |rate| rate.calls),
            rate_period_ms: config.call_rate.map_or(0, |rate| millis(rate.period)),
            request_timeout_ms: millis(config.request_timeout),
            timeout_ms: millis(config.timeout),
            join_timeout_ms: millis(config.join_timeout),
            stall_timeout_ms: millis(config.stall_timeout),
            linger_ms: millis(config.linger),
            snapshot_bytes: config.snapshot_bytes.map_or(LW_SNAPSHOT_ONE_PACKET, |bytes| bytes as u64),
            joining_snapshot_bytes: config.joining_snapshot_bytes as u32,
            min_snapshot_rate: config.min_snapshot_rate,
            grid_cell_size: config.grid_cell_size,
            view_margin: config.view_margin,
            handshakes_per_second: config.handshakes_per_second,
            write_bytes_per_second: config.write_bytes_per_second,
            max_group_size: config.max_group_size as u64,
            max_rewind_ms: millis(config.max_rewind).into(),
            resume_grace_ms: millis(config.resume_grace).into(),
            max_peers_per_address: config.max_peers_per_address as u64,
            inbound_bytes_per_second: config.inbound_bytes_per_second,
            inbound_messages_per_second: config.inbound_messages_per_second,
            inbound_decoded_bytes_per_second: config.inbound_decoded_bytes_per_second,
            ..Self::zeroed()
        }
    }

    fn apply(&self, config: &mut ServerConfig) {
        config.admission = if self.ask_admission == 0 { Admission::Open } else { Admission::Ask };
        config.first_tick = Tick(self.first_tick);
        config.bytes_per_second = self.bytes_per_second;
        config.queue_bytes = self.queue_bytes.try_into().unwrap_or(usize::MAX);
        config.total_queue_bytes = self.total_queue_bytes.try_into().unwrap_or(usize::MAX);
        config.tick_rate = self.tick_rate;
        config.history_ticks = self.history_ticks.try_into().unwrap_or(u16::MAX);
        config.max_peers = self.max_peers as usize;
        config.max_joining = self.max_joining as usize;
        config.max_entities = self.max_entities as usize;
        config.max_entity_bytes = self.max_entity_bytes as usize;
        config.max_server_message_bytes = self.max_server_message_bytes as usize;
        config.max_client_message_bytes = self.max_client_message_bytes as usize;
        config.max_unreliable_bytes = self.max_unreliable_bytes as usize;
        config.max_requests = self.max_requests as usize;
        config.call_rate = rate(self.rate_calls, self.rate_period_ms, self.rate_kicks);
        config.request_timeout = duration(self.request_timeout_ms);
        config.timeout = duration(self.timeout_ms);
        config.join_timeout = duration(self.join_timeout_ms);
        config.stall_timeout = duration(self.stall_timeout_ms);
        config.linger = duration(self.linger_ms);
        config.snapshot_bytes = snapshot_budget(self.snapshot_bytes);
        config.joining_snapshot_bytes = self.joining_snapshot_bytes as usize;
        config.min_snapshot_rate = self.min_snapshot_rate;
        config.grid_cell_size = self.grid_cell_size;
        config.view_margin = self.view_margin;
        config.handshakes_per_second = self.handshakes_per_second;
        config.write_bytes_per_second = self.write_bytes_per_second;
        config.max_group_size = self.max_group_size.try_into().unwrap_or(usize::MAX);
        config.max_rewind = Duration::from_millis(self.max_rewind_ms);
        config.resume_grace = Duration::from_millis(self.resume_grace_ms);
        config.max_peers_per_address = self.max_peers_per_address.try_into().unwrap_or(usize::MAX);
        config.inbound_bytes_per_second = self.inbound_bytes_per_second;
        config.inbound_messages_per_second = self.inbound_messages_per_second;
        config.inbound_decoded_bytes_per_second = self.inbound_decoded_bytes_per_second;
    }
}

pub(crate) fn with(server: lw_server, action: impl FnOnce(&mut Server) -> Result) -> lw_result {
    endpoint::with(server, |endpoint| action(endpoint.role.server()?))
}

/// Sets every option to its default. `size` is `sizeof(lw_server_options)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_options_init(options: *mut lw_server_options, size: usize) -> lw_result {
    guard(|| initialise(options, size, lw_server_options::defaults()))
}

/// Starts a server that listens at `url`, such as "quic://0.0.0.0:7777". Port 0 picks a free port. With a null
/// `url` it has only local clients, and no thread. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_listen(
    url: *const c_char,
    schema: lw_schema,
    options: *const lw_server_options,
    server: *mut lw_server,
) -> lw_result {
    guard(|| Out::one(server, "server")?.set(start(optional_text(url, "url")?, None, schema, options)?))
}

/// Starts a server that is the match at `path`, such as "/eu/42", on a listener. The path is free again once the
/// server is destroyed. The listener's options hold in place of their like in `options`, where a certificate, origins
/// or an advertised host are an error unless `more_urls` gives the server a place of its own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_listen_on(
    listener: lw_listener,
    path: *const c_char,
    schema: lw_schema,
    options: *const lw_server_options,
    server: *mut lw_server,
) -> lw_result {
    guard(|| {
        let (server, shared) = (Out::one(server, "server")?, (listener_of(listener)?, text(path, "path")?));
        server.set(start(None, Some(shared), schema, options)?)
    })
}

unsafe fn start(
    url: Option<&str>,
    shared: Option<(Listener, &str)>,
    schema: lw_schema,
    options: *const lw_server_options,
) -> Result<lw_server> {
    let (catalog, defaults) = (catalog_of(schema)?, lw_server_options::defaults());
    let options = if options.is_null() { defaults } else { read_sized(options, defaults)? };
    let mut builder = Server::builder(catalog.schema.clone()).config(|config| options.apply(config));
    set_up_listening!(builder, url, options);
    if let Some((listener, path)) = shared {
        builder = builder.listen_on(&listener, path);
    }
    if !options.tickets.is_null() {
        builder = builder.tickets(read_tickets(options.tickets)?);
    }
    if options.clock != 0 {
        builder = builder.clock(&clock_of(options.clock)?);
    }
    Ok(Endpoint::register(Role::Server(Box::new(builder.start()?)), Some(catalog)))
}

unsafe fn listed_text(
    server: lw_server,
    out: *mut *const c_char,
    pick: impl FnOnce(&Server) -> Option<String>,
) -> lw_result {
    endpoint::with(server, |endpoint| {
        let out = Out::one(out, "text")?;
        endpoint.texts = Vec::from_iter(pick(endpoint.role.server()?).as_deref().map(c_text));
        out.set(endpoint.texts.first().map_or(std::ptr::null(), |text| text.as_ptr()))
    })
}

/// What players join by, for each place that the server listens at, from index 0; null past the last. Its pins change
/// when the certificate does, so ask again before handing it out. Here and in `lw_server_address` and `lw_server_peer`,
/// text is good until the next of those three calls on this server.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_join_url(
    server: lw_server,
    index: usize,
    url: *mut *const c_char,
) -> lw_result {
    listed_text(server, url, |server| server.join_urls().get(index).cloned())
}

/// Each address and port really bound, from index 0; null past the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_address(
    server: lw_server,
    index: usize,
    address: *mut *const c_char,
) -> lw_result {
    listed_text(server, address, |server| server.addresses().get(index).map(ToString::to_string))
}

/// Ends the tick, and sends its state, calls and messages in one hand-off to the I/O thread.
#[unsafe(no_mangle)]
pub extern "C" fn lw_server_tick(server: lw_server) -> lw_result {
    with(server, |server| {
        server.tick();
        Ok(())
    })
}

/// Takes the place of `lw_server_tick` while the game hibernates. Clients still join, leave and exchange messages,
/// and none gives up on the server, but no state is sent and the tick's number stays. Only if a call that names an
/// entity is waiting does it end the tick.
#[unsafe(no_mangle)]
pub extern "C" fn lw_server_idle(server: lw_server) -> lw_result {
    with(server, |server| {
        server.idle();
        Ok(())
    })
}

/// Admits a client that asked to join. `LW_EVENT_JOINED` or `LW_EVENT_JOIN_FAILED` follows. If the client has
/// given up since it asked, this fails with `LW_ERROR_UNKNOWN_PEER`, which needs no handling.
#[unsafe(no_mangle)]
pub extern "C" fn lw_server_accept(server: lw_server, peer: lw_peer) -> lw_result {
    with(server, |server| Ok(server.accept(PeerId::from_bits(peer))?))
}

/// Turns away a client that asked to join, with `LW_CLOSE_REFUSED` and a text, which may be null. It may fail like
/// `lw_server_accept`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_refuse(
    server: lw_server,
    peer: lw_peer,
    text: *const c_char,
) -> lw_result {
    with(server, |server| {
        Ok(server.refuse(PeerId::from_bits(peer), optional_text(text, "text")?.unwrap_or_default())?)
    })
}

/// Ends a peer's session. What was sent to it reliably is delivered first. `code` is `LW_CLOSE_KICKED`,
/// `LW_CLOSE_CLOSED` or one of the game's, with which a client that asked to join can be turned away too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_kick(
    server: lw_server,
    peer: lw_peer,
    code: u32,
    text: *const c_char,
) -> lw_result {
    with(server, |server| {
        let reason = endpoint::reason(code, text, &[LW_CLOSE_KICKED, LW_CLOSE_CLOSED])?;
        Ok(server.kick_with(PeerId::from_bits(peer), reason)?)
    })
}

/// Lists the peers that have joined and are not being closed, oldest first. `count` is how many there are, of
/// which the first `capacity` are written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_peers(
    server: lw_server,
    peers: *mut lw_peer,
    capacity: usize,
    count: *mut usize,
) -> lw_result {
    with(server, |server| {
        Out::one(count, "count")?
            .set(Out::array(peers, capacity, "peers")?.fill(server.peers().map(PeerId::to_bits)))
    })
}

/// Who a peer is, from `LW_EVENT_JOINED` to the end of the tick of `LW_EVENT_LEFT`. The join data is good until
/// the next `lw_server_tick` or `lw_close`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_peer(
    server: lw_server,
    peer: lw_peer,
    info: *mut lw_peer_info,
) -> lw_result {
    endpoint::with(server, |endpoint| {
        let found = endpoint.role.server()?.peer(PeerId::from_bits(peer)).map_err(Failure::from)?;
        let address = found.address.map(|address| address.to_string()).unwrap_or_default();
        endpoint.texts = vec![c_text(&address), c_text(found.transport.name())];
        endpoint.texts.extend(found.ticket.iter().flat_map(|it| [c_text(&it.player), c_text(&it.claims)]));
        let kept = |index: usize| endpoint.texts.get(index).map_or(std::ptr::null(), |text| text.as_ptr());
        let described = lw_peer_info {
            size: 0,
            address: kept(0),
            transport: kept(1),
            join_data: found.join_data.as_ptr(),
            join_data_size: found.join_data.len(),
            ticket_player: kept(2),
            ticket_claims: kept(3),
        };
        write_sized(info, described)
    })
}

/// Whether a peer is between its `LW_EVENT_AWAY` and its `LW_EVENT_BACK`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_is_away(server: lw_server, peer: lw_peer, away: *mut bool) -> lw_result {
    with(server, |server| Out::one(away, "away")?.set(server.is_away(PeerId::from_bits(peer))?))
}

/// The time since the last peer left, or since the start if none has joined. It is 0 while any is here or away.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_server_empty_for(server: lw_server, empty_us: *mut u64) -> lw_result {
    with(server, |server| Out::one(empty_us, "empty_us")?.set(server.empty_for().as_micros() as u64))
}
