//! The task of one QUIC server or client: it routes packets, orders and timers to the connections.
//!
//! Each of those marks a connection as due, and a run visits only the connections that are.

use std::collections::VecDeque;
use std::error::Error;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::BytesMut;
use lanewire_core::link::{ConnId, LinkLimits};
use quinn_proto::{ClientConfig, ConnectionHandle, DatagramEvent, Incoming, ServerConfig, Transmit};
use rustc_hash::FxHashMap;

use super::connection::{Change, Connection};
use crate::driver::limits::{CONNECTIONS_BEFORE_REST, MAX_CONNECTIONS};
use crate::driver::{
    Dial, Exchange, FOREVER, Newcomer, Newcomers, Next, Orders, ReceiveBuffers, Received, Seat, Step, Task,
    Timers, UdpPort, address, prefetch,
};
use crate::link_options::ListenOptions;
use crate::webtransport::Side;

/// With this many handshakes under way, a client must prove its address before it costs memory.
const HANDSHAKES_BEFORE_RETRY: usize = 256;

/// quinn tells peers to send no larger packets.
const MAX_PACKET: usize = 1472;

/// Packets are copied into this many buffers in turn, so that quinn has let go of one by its next turn.
const PACKET_BUFFERS: usize = 64;

/// A connection that is stuck keeps one such block from being used again.
const MAX_DATAGRAM_BLOCK: usize = 64 << 10;

enum Role {
    Server,
    Dialing(Box<Dial<ClientConfig>>),
    /// A client that has connected or given up.
    Client,
}

struct Entry {
    connection: Connection,
    id: Option<ConnId>,
    handshaking: bool,
    /// Counts a handshake from a proven address against that address.
    place: Option<Newcomer>,
    due: bool,
}

pub(super) struct Endpoint {
    quic: quinn_proto::Endpoint,
    role: Role,
    /// What to do on a connection that turns out to speak HTTP/3.
    web: Option<Side>,
    seat: Seat,
    exchange: Exchange,
    orders: Orders,
    timeout: Duration,
    ports: Vec<UdpPort>,
    /// By quinn's handle, which is also the key of the timer.
    entries: FxHashMap<usize, Box<Entry>>,
    handles: FxHashMap<ConnId, usize>,
    handshakes: usize,
    newcomers: Newcomers,
    due: Vec<usize>,
    timers: Timers,
    packet_buffers: VecDeque<BytesMut>,
    /// What a tick's datagrams are cut from, side by side.
    datagram_block: BytesMut,
    scratch: Vec<u8>,
}

impl Endpoint {
    pub(super) fn server(
        seat: &Seat,
        exchange: Exchange,
        options: &ListenOptions,
        config: ServerConfig,
        web: Side,
        ports: Vec<UdpPort>,
    ) -> Self {
        let mut endpoint = Self::new(seat, exchange, &options.limits, Role::Server, Some(web));
        endpoint.quic.set_server_config(Some(Arc::new(config)));
        endpoint.ports = ports;
        endpoint.newcomers = options.newcomers.clone();
        endpoint
    }

    pub(super) fn client(
        seat: &Seat,
        exchange: Exchange,
        limits: &LinkLimits,
        dial: Dial<ClientConfig>,
        web: Option<Side>,
    ) -> Self {
        Self::new(seat, exchange, limits, Role::Dialing(Box::new(dial)), web)
    }

    fn new(seat: &Seat, exchange: Exchange, limits: &LinkLimits, role: Role, web: Option<Side>) -> Self {
        Self {
            quic: quinn_proto::Endpoint::new(Arc::default(), None, false, None),
            role,
            web,
            seat: seat.clone(),
            exchange,
            orders: Orders::default(),
            timeout: limits.timeout.min(FOREVER),
            ports: Vec::new(),
            entries: FxHashMap::default(),
            handles: FxHashMap::default(),
            handshakes: 0,
            newcomers: Newcomers::default(),
            due: Vec::new(),
            timers: Timers::default(),
            packet_buffers: VecDeque::new(),
            datagram_block: BytesMut::new(),
            scratch: Vec::new(),
        }
    }

    fn add(
        &mut self,
        now: Instant,
        (ConnectionHandle(handle), quic): (ConnectionHandle, quinn_proto::Connection),
        place: Option<Newcomer>,
    ) {
        let connection = Connection::new(quic, now + self.timeout);
        self.entries
            .insert(handle, Box::new(Entry { connection, id: None, handshaking: true, place, due: true }));
        self.handshakes += 1;
        self.due.push(handle);
    }

    fn take_orders(&mut self, now: Instant) {
        let was_dropped = self.orders.dropped;
        self.exchange.take_orders(&mut self.orders);
        let Self { orders, handles, entries, due, datagram_block, .. } = self;
        while let Some((id, item, bytes)) = orders.outbox.pop() {
            if datagram_block.capacity() < MAX_PACKET {
                datagram_block.reserve((entries.len() * MAX_PACKET).min(MAX_DATAGRAM_BLOCK));
            }
            if let Some(connection) = handles.get(&id).and_then(|handle| mark_due(entries, due, *handle)) {
                connection.send(now, item, bytes, datagram_block);
            }
        }
        for handle in orders.resumed.drain(..).filter_map(|id| handles.get(&id)) {
            mark_due(entries, due, *handle);
        }
        if orders.dropped && !was_dropped {
            self.abandon_all_but(now, None);
        }
    }

    /// Abandons the connections, and ends a client's dialing.
    fn abandon_all_but(&mut self, now: Instant, kept: Option<usize>) {
        if let Role::Dialing(_) = self.role {
            self.role = Role::Client;
        }
        for (handle, entry) in self.entries.iter_mut().filter(|(handle, _)| Some(**handle) != kept) {
            entry.connection.abandon(now);
            if !std::mem::replace(&mut entry.due, true) {
                self.due.push(*handle);
            }
        }
    }

    fn dial(&mut self, now: Instant) {
        while let Role::Dialing(dial) = &mut self.role {
            match dial.step(now) {
                Step::Wait => return,
                Step::GiveUp(disconnect) => {
                    self.exchange.fail(disconnect);
                    self.abandon_all_but(now, None);
                }
                Step::Try(address, config) => {
                    let host = dial.url().host().to_owned();
                    if let (Err(cause), Role::Dialing(dial)) =
                        (self.attempt(now, address, &host, config), &mut self.role)
                    {
                        dial.unreachable(address, &cause);
                    }
                }
            }
        }
    }

    fn attempt(
        &mut self,
        now: Instant,
        to: SocketAddr,
        host: &str,
        config: ClientConfig,
    ) -> Result<(), Box<dyn Error>> {
        if !self.ports.iter().any(|port| port.reaches(to)) {
            let socket = address::bind_to_reach(to, host)?;
            self.ports.push(UdpPort::new(socket, &self.seat, self.ports.len())?);
        }
        let connection = self.quic.connect(now, config, to, host)?;
        self.add(now, connection, None);
        Ok(())
    }

    fn handle_packet(&mut self, now: Instant, packet: Received<'_>) {
        if packet.bytes.len() > MAX_PACKET {
            return;
        }
        let buffers = &mut self.packet_buffers;
        let reused = buffers.front_mut().is_some_and(|buffer| buffer.try_reclaim(MAX_PACKET));
        let oldest = if reused || buffers.len() == PACKET_BUFFERS { buffers.pop_front() } else { None };
        let mut buffer = oldest.filter(|_| reused).unwrap_or_else(|| BytesMut::with_capacity(MAX_PACKET));
        buffer.extend_from_slice(packet.bytes);
        let bytes = buffer.split();
        buffers.push_back(buffer);

        self.scratch.clear();
        let response = match self.quic.handle(now, packet.from, packet.to, None, bytes, &mut self.scratch) {
            Some(DatagramEvent::ConnectionEvent(ConnectionHandle(handle), event)) => {
                if let Some(connection) = mark_due(&mut self.entries, &mut self.due, handle) {
                    prefetch(connection);
                    connection.quic.handle_event(event);
                }
                None
            }
            Some(DatagramEvent::NewConnection(incoming)) => self.admit(now, incoming),
            Some(DatagramEvent::Response(transmit)) => Some(transmit),
            None => None,
        };
        if let Some(transmit) = response {
            queue(&mut self.ports, &transmit, &self.scratch[..transmit.size]);
        }
    }

    /// Starts a handshake, or returns the packet that says why not.
    fn admit(&mut self, now: Instant, incoming: Incoming) -> Option<Transmit> {
        let connections = self.entries.len().max(self.exchange.connections() + self.handshakes);
        if self.orders.dropped || connections >= MAX_CONNECTIONS {
            return Some(self.quic.refuse(incoming, &mut self.scratch));
        }
        let ip = incoming.remote_address().ip();
        if !incoming.remote_address_validated()
            && (self.handshakes >= HANDSHAKES_BEFORE_RETRY || !self.newcomers.admit_unproven(ip))
        {
            let retry = self.quic.retry(incoming, &mut self.scratch);
            return retry.map_err(|error| self.quic.ignore(error.into_incoming())).ok();
        }
        // An address that is not proven may be forged, and must not use up its real owner's share.
        let proven = incoming.remote_address_validated().then_some(ip);
        let place = proven.and_then(|ip| self.newcomers.admit(ip));
        if proven.is_some() && place.is_none() {
            return Some(self.quic.refuse(incoming, &mut self.scratch));
        }
        match self.quic.accept(incoming, now, &mut self.scratch, None) {
            Ok(connection) => {
                self.add(now, connection, place);
                None
            }
            Err(error) => {
                tracing::debug!(cause = %error.cause, "refused a QUIC handshake");
                error.response
            }
        }
    }

    fn visit(&mut self, now: Instant, handle: usize) {
        let Some(entry) = self.entries.get_mut(&handle) else { return };
        let connection = &mut entry.connection;
        connection.process(now, self.web.as_ref(), &mut self.exchange);
        while let Some(event) = connection.quic.poll_endpoint_events() {
            if let Some(reply) = self.quic.handle_event(ConnectionHandle(handle), event) {
                connection.quic.handle_event(reply);
            }
        }
        let emit = |transmit: &Transmit, bytes: &[u8]| queue(&mut self.ports, transmit, bytes);
        entry.due = connection.transmit(now, &self.exchange, &mut self.scratch, emit);
        if entry.handshaking && !connection.is_handshaking() {
            entry.handshaking = false;
            entry.place = None;
            self.handshakes -= 1;
        }
        let (change, address) = (connection.take_change(), connection.quic.remote_address());
        // Once the link is gone nobody gains from the seconds in which QUIC would answer stragglers.
        if connection.quic.is_drained() || (self.orders.dropped && connection.is_over() && !entry.due) {
            entry.id.and_then(|id| self.handles.remove(&id));
            self.entries.remove(&handle);
            self.timers.set(handle, None);
        } else {
            self.timers.set(handle, connection.next_timer());
            self.due.extend(entry.due.then_some(handle));
            if let Some(Change::Opened(id)) = change {
                entry.id = Some(id);
                self.handles.insert(id, handle);
            }
        }
        match (change, &mut self.role) {
            // The losers close before they can finish their handshakes, so the server sees one client.
            (Some(Change::Opened(_)), Role::Dialing(_)) => self.abandon_all_but(now, Some(handle)),
            (Some(Change::Failed(disconnect)), Role::Dialing(dial)) => dial.failed(now, address, disconnect),
            (Some(Change::Failed(cause)), _) => tracing::debug!(%address, %cause, "a QUIC handshake failed"),
            _ => {}
        }
    }

    fn work(&mut self, buffers: &mut ReceiveBuffers) -> Next {
        let now = Instant::now();
        for port in 0..self.ports.len() {
            self.ports[port].receive(buffers).for_each(|packet| self.handle_packet(now, packet));
        }
        self.take_orders(now);
        while let Some(handle) = self.timers.pop_due(now) {
            mark_due(&mut self.entries, &mut self.due, handle);
        }
        let count = self.due.len();
        for index in 0..count {
            if let Some(next) = self.due.get(index + 1).and_then(|handle| self.entries.get(handle)) {
                prefetch(&next.connection);
            }
            self.visit(now, self.due[index]);
        }
        self.due.drain(..count);
        for port in &mut self.ports {
            port.flush();
            if let (Some((address, cause)), Role::Dialing(dial)) = (port.take_refusal(), &mut self.role) {
                dial.unreachable(address, &cause);
            }
        }
        self.dial(now);
        self.exchange.notify();
        let may_rest = self.entries.len() >= CONNECTIONS_BEFORE_REST && !self.exchange.game_waits();
        let next_read = self.ports.iter_mut().filter_map(|port| port.moderate(now, may_rest)).min();

        match &self.role {
            Role::Client if self.entries.is_empty() => Next::Done,
            Role::Server if self.entries.is_empty() && self.orders.dropped => Next::Done,
            _ if !self.due.is_empty() || self.ports.iter().any(UdpPort::is_readable) => Next::Again,
            Role::Dialing(dial) => Next::At(self.timers.next().into_iter().chain([dial.next_timer()]).min()),
            _ => Next::At(self.timers.next().into_iter().chain(next_read).min()),
        }
    }
}

impl Task for Endpoint {
    fn source_ready(&mut self, source: usize) {
        if let Some(port) = self.ports.get_mut(source) {
            port.mark_ready();
        }
    }

    fn run(&mut self, buffers: &mut ReceiveBuffers) -> Next {
        // quinn warns of each of some packets that anyone can forge, so it is heard only when debugging.
        let quiet = tracing::enabled!(tracing::Level::WARN) && !tracing::enabled!(tracing::Level::DEBUG);
        let _quiet = quiet.then(|| tracing::dispatcher::set_default(&tracing::Dispatch::none()));
        self.work(buffers)
    }
}

fn mark_due<'a>(
    entries: &'a mut FxHashMap<usize, Box<Entry>>,
    due: &mut Vec<usize>,
    handle: usize,
) -> Option<&'a mut Connection> {
    let entry = entries.get_mut(&handle)?;
    if !std::mem::replace(&mut entry.due, true) {
        due.push(handle);
    }
    Some(&mut entry.connection)
}

fn queue(ports: &mut [UdpPort], transmit: &Transmit, bytes: &[u8]) {
    if let Some(port) = ports.iter_mut().find(|port| port.reaches(transmit.destination)) {
        port.queue(transmit.destination, transmit.src_ip, bytes);
    }
}
