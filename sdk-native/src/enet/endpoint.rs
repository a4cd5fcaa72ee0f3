//! The task of one ENet server or client: it routes packets, orders and timers to the peers.
//!
//! Each of those marks a peer as due, and a run visits only the peers that are.

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::time::{Duration, Instant};

use lanewire_core::link::framing::Ending;
use lanewire_core::link::{CloseCode, ConnId, Disconnect, JoinUrl, Origin, Reason};
use rustc_hash::FxHashMap;
use rusty_enet::EventNoRef;

use super::connection::Connection;
use super::peer::{Coder, Peer};
use super::wire::{PROTOCOL, asks_to_connect};
use crate::driver::limits::{CONNECTIONS_BEFORE_REST, MAX_CONNECTIONS, MAX_HANDSHAKES};
use crate::driver::{
    Dial, Exchange, FOREVER, Newcomer, Newcomers, Next, Orders, ReceiveBuffers, Received, Seat, Step, Task,
    Timers, UdpPort, address,
};

/// How often a packet of the handshake is repeated.
const HANDSHAKE_RESEND: Duration = Duration::from_millis(250);

pub(super) enum Role {
    Server(Newcomers),
    Dialing(Box<Dial<()>>),
    /// A client that has connected or given up, or any endpoint whose link is gone.
    Finishing,
}

enum Stage {
    Opening { deadline: Instant, _place: Option<Newcomer> },
    Open(Box<Connection>),
}

struct Entry {
    peer: Peer,
    stage: Stage,
    remote: SocketAddr,
    /// The port and the address of this machine that the other side talks to.
    port: usize,
    local: Option<IpAddr>,
    due: bool,
}

pub(super) struct Endpoint {
    role: Role,
    seat: Seat,
    exchange: Exchange,
    orders: Orders,
    timeout: Duration,
    coder: Coder,
    ports: Vec<UdpPort>,
    /// By key, which is also that of the timer.
    entries: FxHashMap<usize, Box<Entry>>,
    free_keys: Vec<usize>,
    /// Strangers choose these keys, so the hash is a keyed one.
    by_address: HashMap<SocketAddr, usize>,
    by_id: FxHashMap<ConnId, usize>,
    due: Vec<usize>,
    timers: Timers,
}

impl Endpoint {
    pub(super) fn new(
        seat: &Seat,
        exchange: Exchange,
        url: &JoinUrl,
        timeout: Duration,
        role: Role,
        ports: Vec<UdpPort>,
    ) -> Self {
        let (seat, timeout, coder) = (seat.clone(), timeout.min(FOREVER), Coder::new(url.range_coder()));
        let (orders, entries, free_keys, by_address, by_id, due, timers) = Default::default();
        Self {
            role,
            seat,
            exchange,
            orders,
            timeout,
            coder,
            ports,
            entries,
            free_keys,
            by_address,
            by_id,
            due,
            timers,
        }
    }

    fn add(&mut self, entry: Entry) {
        let key = self.free_keys.pop().unwrap_or(self.entries.len());
        self.by_address.insert(entry.remote, key);
        self.entries.insert(key, Box::new(entry));
        mark_due(&mut self.entries, &mut self.due, key);
    }

    fn remove(&mut self, key: usize) {
        let Some(entry) = self.entries.remove(&key) else { return };
        self.by_address.remove(&entry.remote);
        if let Stage::Open(connection) = entry.stage {
            self.by_id.remove(&connection.id);
        }
        self.timers.set(key, None);
        self.free_keys.push(key);
    }

    /// Drops the handshakes, and starts no more.
    fn finish(&mut self) {
        self.role = Role::Finishing;
        let opening = self.entries.iter().filter(|(_, entry)| matches!(entry.stage, Stage::Opening { .. }));
        opening.map(|(key, _)| *key).collect::<Vec<_>>().into_iter().for_each(|key| self.remove(key));
    }

    fn take_orders(&mut self, now: Instant) {
        let was_dropped = self.orders.dropped;
        self.exchange.take_orders(&mut self.orders);
        let Self { orders, by_id, entries, due, .. } = self;
        while let Some((id, item, bytes)) = orders.outbox.pop() {
            if let Some(Entry { peer, stage: Stage::Open(connection), .. }) =
                by_id.get(&id).and_then(|key| mark_due(entries, due, *key))
            {
                connection.send(now, peer, item, bytes);
            }
        }
        for key in orders.resumed.drain(..).filter_map(|id| by_id.get(&id)) {
            mark_due(entries, due, *key);
        }
        if orders.dropped && !was_dropped {
            for key in by_id.values() {
                if let Some(Entry { peer, stage: Stage::Open(connection), .. }) = mark_due(entries, due, *key)
                {
                    connection.abandon(now, peer);
                }
            }
            self.finish();
        }
    }

    fn dial(&mut self, now: Instant) {
        while let Role::Dialing(dial) = &mut self.role {
            match dial.step(now) {
                Step::Wait => return,
                Step::GiveUp(disconnect) => {
                    self.exchange.fail(disconnect);
                    self.finish();
                }
                Step::Try(remote, ()) => match port_to(&mut self.ports, &self.seat, remote, dial.url()) {
                    Ok(port) => {
                        let stage = Stage::Opening { deadline: dial.deadline(), _place: None };
                        let peer = Peer::dialing(now, &self.coder);
                        self.add(Entry { peer, stage, remote, port, local: None, due: false });
                    }
                    Err(cause) => dial.unreachable(remote, &cause),
                },
            }
        }
    }

    fn handle_packet(&mut self, now: Instant, port: usize, packet: &Received<'_>) {
        let asks = asks_to_connect(packet.bytes);
        if let Some(&key) = self.by_address.get(&packet.from)
            && let Some(entry) = mark_due(&mut self.entries, &mut self.due, key)
        {
            match &entry.stage {
                Stage::Open(connection) if asks && connection.is_over() => self.remove(key),
                // It is a late repeat, or from a successor that must wait for this connection to time out.
                Stage::Open(_) if asks => return,
                _ => return entry.peer.feed(now, packet.bytes),
            }
        }
        let handshakes = self.entries.len() - self.by_id.len();
        if asks
            && let Role::Server(newcomers) = &self.role
            && handshakes < MAX_HANDSHAKES
            && self.entries.len().max(self.exchange.connections() + handshakes) < MAX_CONNECTIONS
            && let place @ Some(_) = newcomers.admit_forgeable(packet.from.ip())
        {
            let mut peer = Peer::new(now, &self.coder);
            peer.feed(now, packet.bytes);
            let stage = Stage::Opening { deadline: now + self.timeout, _place: place };
            self.add(Entry { peer, stage, remote: packet.from, port, local: packet.to, due: false });
        }
    }

    fn visit(&mut self, now: Instant, key: usize) {
        let Some(entry) = self.entries.get_mut(&key) else { return };
        entry.due = false;
        let is_dialing = matches!(self.role, Role::Dialing(_));
        let mut next = Next::Done;
        if let Stage::Opening { deadline, .. } = entry.stage {
            match shake_hands(now, &mut entry.peer, is_dialing) {
                Ok(true) => {
                    let connection = Connection::open(now, entry.remote, self.timeout, &mut self.exchange);
                    self.by_id.insert(connection.id, key);
                    entry.stage = Stage::Open(Box::new(connection));
                }
                Ok(false) if now < deadline => next = Next::At(Some(deadline.min(now + HANDSHAKE_RESEND))),
                Ok(false) => {}
                Err(reason) => match (&mut self.role, Disconnect::abrupt(Origin::Link, reason)) {
                    (Role::Dialing(dial), cause) => dial.failed(now, entry.remote, cause),
                    (_, cause) => {
                        tracing::debug!(address = %entry.remote, %cause, "an ENet handshake failed")
                    }
                },
            }
        }
        let mut won = false;
        if let Stage::Open(connection) = &mut entry.stage {
            (next, won) = (connection.run(now, &mut entry.peer, &self.exchange), is_dialing);
        }
        for packet in entry.peer.transmit() {
            self.ports[entry.port].queue(entry.remote, entry.local, &packet);
        }
        match next {
            Next::Again => self.timers.set(key, Some(now)),
            Next::At(at) => self.timers.set(key, at),
            Next::Done => self.remove(key),
        }
        // The other addresses get no last packet of the handshake, so the server sees one connection.
        if won {
            self.finish();
        }
    }

    fn flush(&mut self) {
        for port in 0..self.ports.len() {
            self.ports[port].flush();
            if let Some((to, cause)) = self.ports[port].take_refusal()
                && let Role::Dialing(dial) = &mut self.role
                && let Some(&key) = self.by_address.get(&to)
            {
                dial.unreachable(to, &cause);
                self.remove(key);
            }
        }
    }
}

impl Task for Endpoint {
    fn source_ready(&mut self, source: usize) {
        self.ports.get_mut(source).into_iter().for_each(UdpPort::mark_ready);
    }

    fn run(&mut self, buffers: &mut ReceiveBuffers) -> Next {
        let now = Instant::now();
        self.take_orders(now);
        let may_rest = self.entries.len() >= CONNECTIONS_BEFORE_REST && !self.exchange.game_waits();
        let mut wake_at = None;
        for port in 0..self.ports.len() {
            for packet in self.ports[port].receive(buffers) {
                self.handle_packet(now, port, &packet);
            }
            wake_at = wake_at.into_iter().chain(self.ports[port].moderate(now, may_rest)).min();
        }
        while let Some(key) = self.timers.pop_due(now) {
            mark_due(&mut self.entries, &mut self.due, key);
        }
        while let Some(key) = self.due.pop() {
            self.visit(now, key);
        }
        self.flush();
        self.dial(now);
        self.exchange.notify();

        let dial_at = match &self.role {
            Role::Finishing if self.entries.is_empty() => return Next::Done,
            _ if !self.due.is_empty() || self.ports.iter().any(UdpPort::is_readable) => return Next::Again,
            Role::Dialing(dial) => Some(dial.next_timer()),
            Role::Server(_) | Role::Finishing => None,
        };
        Next::At([self.timers.next(), dial_at, wake_at].into_iter().flatten().min())
    }
}

fn mark_due<'a>(
    entries: &'a mut FxHashMap<usize, Box<Entry>>,
    due: &mut Vec<usize>,
    key: usize,
) -> Option<&'a mut Entry> {
    let entry = entries.get_mut(&key)?;
    due.extend((!std::mem::replace(&mut entry.due, true)).then_some(key));
    Some(entry)
}

/// A client's port for the family of `remote`, which is bound on first use.
fn port_to(ports: &mut Vec<UdpPort>, seat: &Seat, remote: SocketAddr, url: &JoinUrl) -> io::Result<usize> {
    if let Some(port) = ports.iter().position(|port| port.reaches(remote)) {
        return Ok(port);
    }
    ports.push(UdpPort::new(address::bind_to_reach(remote, url.host())?, seat, ports.len())?);
    Ok(ports.len() - 1)
}

/// Takes ENet's handshake a step further, and returns whether it is complete.
fn shake_hands(now: Instant, peer: &mut Peer, is_client: bool) -> Result<bool, Reason> {
    // A server repeats itself sooner only when asked again, since the address may be forged.
    if is_client || peer.heard_at == now {
        peer.hurry(now, HANDSHAKE_RESEND);
    }
    match peer.next_event() {
        Some(EventNoRef::Connect { data, .. }) if (is_client || data == PROTOCOL) && peer.settle() => {
            Ok(true)
        }
        Some(EventNoRef::Connect { .. }) => {
            peer.disconnect_now(Ending::Aborted(CloseCode::VERSION).number());
            Err(Reason::new(CloseCode::VERSION, "the other side speaks ENet, but not this protocol"))
        }
        None if peer.is_in_use() => Ok(false),
        _ => Err(Reason::new(CloseCode::UNREACHABLE, "the other side broke off ENet's handshake")),
    }
}
