//! The task of one WebSocket server or client: it routes sockets, orders and timers to the connections.
//!
//! Each of those marks a connection as due, and a run visits only the connections that are.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use lanewire_core::link::{CloseCode, ConnId, Disconnect, LinkLimits, Origin, Reason};
use mio::Interest;
use mio::net::{TcpListener, TcpStream};
use rustc_hash::FxHashMap;

use super::connection::Connection;
use super::handshake::{Acceptor, ClientTls, Handshake, Progress};
use crate::driver::limits::{MAX_CONNECTIONS, MAX_HANDSHAKES};
use crate::driver::{
    Dial, Exchange, FOREVER, Newcomer, Newcomers, Next, Orders, ReceiveBuffers, Seat, Step, Task, Timers,
};

/// The most sockets accepted before the connections have a turn.
const TURN_ACCEPTS: usize = 32;

/// The wait after the system could not accept, as when the process is out of files.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// The source of listeners and of a client's attempts. Every other source is the key of an entry.
const DOOR: usize = 0;

enum Role {
    Server {
        listeners: Vec<TcpListener>,
        acceptor: Acceptor,
        accept_at: Option<Instant>,
    },
    /// The first address to take a TCP connection wins, so the server sees one handshake.
    Dialing {
        dial: Box<Dial<ClientTls>>,
        attempts: Vec<(SocketAddr, TcpStream, ClientTls)>,
    },
    /// A client that has reached the server or given up.
    Client,
    /// The link is gone.
    Finishing,
}

enum Entry {
    Opening { handshake: Box<Handshake>, address: SocketAddr, deadline: Instant, place: Option<Newcomer> },
    Open(Box<Connection>),
}

pub(super) struct Endpoint {
    role: Role,
    seat: Seat,
    exchange: Exchange,
    orders: Orders,
    timeout: Duration,
    /// By source, which is also the key of the timer.
    entries: FxHashMap<usize, Entry>,
    free_keys: Vec<usize>,
    keys: FxHashMap<ConnId, usize>,
    newcomers: Newcomers,
    /// The entries to visit, and whether each one's socket has signalled.
    due: FxHashMap<usize, bool>,
    visiting: Vec<(usize, bool)>,
    timers: Timers,
}

impl Endpoint {
    pub(super) fn server(
        seat: &Seat,
        exchange: Exchange,
        limits: &LinkLimits,
        acceptor: Acceptor,
        newcomers: Newcomers,
        listeners: Vec<std::net::TcpListener>,
    ) -> io::Result<Self> {
        let mut listeners: Vec<_> = listeners.into_iter().map(TcpListener::from_std).collect();
        for listener in &mut listeners {
            seat.registry().register(listener, seat.token(DOOR), Interest::READABLE)?;
        }
        let role = Role::Server { listeners, acceptor, accept_at: Some(Instant::now()) };
        Ok(Self { newcomers, ..Self::new(seat, exchange, limits, role) })
    }

    pub(super) fn client(
        seat: &Seat,
        exchange: Exchange,
        limits: &LinkLimits,
        dial: Dial<ClientTls>,
    ) -> Self {
        Self::new(seat, exchange, limits, Role::Dialing { dial: Box::new(dial), attempts: Vec::new() })
    }

    fn new(seat: &Seat, exchange: Exchange, limits: &LinkLimits, role: Role) -> Self {
        Self {
            role,
            seat: seat.clone(),
            exchange,
            orders: Orders::default(),
            timeout: limits.timeout.min(FOREVER),
            entries: FxHashMap::default(),
            free_keys: Vec::new(),
            keys: FxHashMap::default(),
            newcomers: Newcomers::default(),
            due: FxHashMap::default(),
            visiting: Vec::new(),
            timers: Timers::default(),
        }
    }

    fn take_orders(&mut self, now: Instant) {
        self.exchange.take_orders(&mut self.orders);
        while let Some((id, item, bytes)) = self.orders.outbox.pop() {
            if let Some(key) = self.keys.get(&id)
                && let Some(Entry::Open(connection)) = self.entries.get_mut(key)
            {
                connection.send(now, item, bytes);
                self.due.entry(*key).or_default();
            }
        }
        for key in self.orders.resumed.drain(..).filter_map(|id| self.keys.get(&id)) {
            self.due.entry(*key).or_default();
        }
        if self.orders.dropped && !matches!(self.role, Role::Finishing) {
            self.role = Role::Finishing;
            self.entries.retain(|key, entry| {
                let Entry::Open(connection) = entry else { return false };
                connection.abandon(now);
                self.due.entry(*key).or_default();
                true
            });
        }
    }

    fn accept(&mut self, now: Instant) {
        let Role::Server { listeners, acceptor, accept_at } = &mut self.role else { return };
        if accept_at.take_if(|at| *at <= now).is_none() {
            return;
        }
        for listener in listeners {
            for turn in 1..=TURN_ACCEPTS {
                let (mut tcp, address) = match listener.accept() {
                    Ok(accepted) => accepted,
                    Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                    Err(error) => {
                        tracing::debug!(%error, "cannot accept a TCP connection");
                        accept_at.get_or_insert(now + ACCEPT_PAUSE);
                        break;
                    }
                };
                if turn == TURN_ACCEPTS {
                    *accept_at = Some(now);
                }
                let handshakes = self.entries.len() - self.keys.len();
                let connections = self.entries.len().max(self.exchange.connections() + handshakes);
                let key = self.free_keys.last().copied().unwrap_or(self.entries.len() + 1);
                if handshakes < MAX_HANDSHAKES
                    && connections < MAX_CONNECTIONS
                    && let place @ Some(_) = self.newcomers.admit(address.ip())
                    && self.seat.registry().register(&mut tcp, self.seat.token(key), both_ways()).is_ok()
                    && let Ok(handshake) = Handshake::accept(tcp, acceptor).map(Box::new)
                {
                    self.free_keys.pop();
                    self.entries.insert(
                        key,
                        Entry::Opening { handshake, address, deadline: now + self.timeout, place },
                    );
                    self.due.insert(key, true);
                } else {
                    tracing::debug!(%address, "refused a TCP connection for lack of room");
                }
            }
        }
    }

    fn dial(&mut self, now: Instant) {
        const KEY: usize = DOOR + 1;
        let Role::Dialing { dial, attempts } = &mut self.role else { return };
        attempts.retain(|(address, tcp, _)| {
            let failure = tcp.take_error().unwrap_or_else(Some);
            failure.inspect(|cause| dial.unreachable(*address, cause)).is_none()
        });
        let registry = self.seat.registry();
        let outcome = loop {
            if let Some(winner) = attempts.iter().position(|(_, tcp, _)| tcp.peer_addr().is_ok()) {
                let (address, mut tcp, tls) = attempts.swap_remove(winner);
                break registry
                    .reregister(&mut tcp, self.seat.token(KEY), both_ways())
                    .map_err(|error| Reason::new(CloseCode::LINK, error.to_string()))
                    .and_then(|()| Handshake::connect(tcp, dial.url(), tls).map(Box::new))
                    .map(|handshake| Entry::Opening {
                        handshake,
                        address,
                        deadline: dial.deadline(),
                        place: None,
                    })
                    .map_err(|reason| Disconnect::abrupt(Origin::Link, reason));
            }
            match dial.step(now) {
                Step::Wait => return,
                Step::GiveUp(disconnect) => break Err(disconnect),
                Step::Try(address, tls) => {
                    let attempt = TcpStream::connect(address).and_then(|mut tcp| {
                        registry.register(&mut tcp, self.seat.token(DOOR), both_ways()).map(|()| tcp)
                    });
                    match attempt {
                        Ok(tcp) => attempts.push((address, tcp, tls)),
                        Err(cause) => dial.unreachable(address, &cause),
                    }
                }
            }
        };
        self.role = Role::Client;
        match outcome {
            Ok(entry) => {
                self.entries.insert(KEY, entry);
                self.due.insert(KEY, true);
            }
            Err(disconnect) => self.exchange.fail(disconnect),
        }
    }

    fn visit(&mut self, now: Instant, key: usize, signalled: bool) {
        let next = match self.entries.remove(&key) {
            None => return,
            Some(Entry::Open(mut connection)) => {
                connection.pipe().socket.start_turn(signalled);
                self.run_connection(now, key, connection)
            }
            Some(Entry::Opening { mut handshake, address, deadline, place }) => {
                handshake.pipe().socket.start_turn(signalled);
                match handshake.advance() {
                    Ok(Progress::Open(socket)) => {
                        let connection =
                            Connection::open(now, socket, address, self.timeout, &mut self.exchange);
                        self.keys.insert(connection.id, key);
                        self.run_connection(now, key, Box::new(connection))
                    }
                    Ok(Progress::Waiting(mut rest)) if now < deadline => {
                        let more = rest.pipe().socket.was_cut_short();
                        self.entries.insert(
                            key,
                            Entry::Opening { handshake: Box::new(rest), address, deadline, place },
                        );
                        if more { Next::Again } else { Next::At(Some(deadline)) }
                    }
                    Ok(Progress::Waiting(_)) => {
                        let text = format!("{address} did not finish the WebSocket handshake in time");
                        self.failed(address, Reason::new(CloseCode::TIMEOUT, text))
                    }
                    Err(reason) => self.failed(address, reason),
                }
            }
        };
        match next {
            Next::Again => _ = self.due.insert(key, false),
            Next::At(at) => self.timers.set(key, at),
            Next::Done => {
                self.timers.set(key, None);
                self.free_keys.push(key);
            }
        }
    }

    fn run_connection(&mut self, now: Instant, key: usize, mut connection: Box<Connection>) -> Next {
        let next = connection.run(now, &self.exchange);
        match next {
            Next::Done => _ = self.keys.remove(&connection.id),
            _ => _ = self.entries.insert(key, Entry::Open(connection)),
        }
        next
    }

    fn failed(&mut self, address: SocketAddr, reason: Reason) -> Next {
        let cause = Disconnect::abrupt(Origin::Link, reason);
        match self.role {
            Role::Client => self.exchange.fail(cause),
            _ => tracing::debug!(%address, %cause, "a WebSocket handshake failed"),
        }
        Next::Done
    }
}

impl Task for Endpoint {
    fn source_ready(&mut self, source: usize) {
        match (source, &mut self.role) {
            (DOOR, Role::Server { accept_at, .. }) => _ = accept_at.get_or_insert_with(Instant::now),
            (DOOR, _) => {}
            (key, _) => _ = self.due.insert(key, true),
        }
    }

    fn run(&mut self, _: &mut ReceiveBuffers) -> Next {
        let now = Instant::now();
        self.take_orders(now);
        self.accept(now);
        self.dial(now);
        while let Some(key) = self.timers.pop_due(now) {
            self.due.entry(key).or_default();
        }
        self.visiting.extend(self.due.drain());
        while let Some((key, signalled)) = self.visiting.pop() {
            self.visit(now, key, signalled);
        }
        self.exchange.notify();

        let door = match &self.role {
            Role::Client | Role::Finishing if self.entries.is_empty() => return Next::Done,
            _ if !self.due.is_empty() => return Next::Again,
            Role::Server { accept_at, .. } => *accept_at,
            Role::Dialing { dial, .. } => Some(dial.next_timer()),
            Role::Client | Role::Finishing => None,
        };
        Next::At(self.timers.next().into_iter().chain(door).min())
    }
}

fn both_ways() -> Interest {
    Interest::READABLE | Interest::WRITABLE
}
