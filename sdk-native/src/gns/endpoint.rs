//! The task of one GNS server or client: it routes the library's events, orders and timers to the connections.
//!
//! Each of those marks a connection as due, and a run visits only the connections that are.

use std::net::SocketAddr;
use std::time::Instant;

use lanewire_core::link::{Batch, CloseCode, ConnId, Disconnect, LinkLimits, Origin, Reason};
use rustc_hash::{FxHashMap, FxHashSet};

use super::connection::{Connection, push_control, window};
use super::library::{Event, Station};
use super::socket::{self, Listener, Socket};
use super::wire::{Control, Farewell, Route, failure};
use crate::driver::limits::MAX_HANDSHAKES;
use crate::driver::{
    Dial, Exchange, FOREVER, Newcomer, Newcomers, Next, Orders, ReceiveBuffers, Step, Task, Timers,
};
use crate::link_options::ListenOptions;

/// The most connections of one listener, with handshakes. GNS has room for 8,191 in the process, and keeps a
/// closed one for 5 s.
const MAX_CONNECTIONS: usize = 4096;

enum Role {
    Server(Newcomers),
    /// The first address whose server says hello wins. The client says nothing to the others, so the game there
    /// sees one connection.
    Dialing(Box<Dial<()>>),
    /// A client that has reached the server or given up.
    Client,
    /// The link is gone.
    Finishing,
}

enum Entry {
    /// It waits for the other side's first message. A client's deadline is its dial's.
    Opening {
        socket: Socket,
        address: SocketAddr,
        deadline: Option<Instant>,
        _place: Option<Newcomer>,
    },
    Open(Box<Connection>),
}

/// Connections are dropped before their listeners, and those before the library.
pub(super) struct Endpoint {
    role: Role,
    exchange: Exchange,
    orders: Orders,
    limits: LinkLimits,
    /// The index is the key of the timer.
    entries: Vec<Option<(ConnId, Entry)>>,
    free_keys: Vec<usize>,
    /// By GNS's id, and by the game's.
    by_socket: FxHashMap<ConnId, usize>,
    by_conn: FxHashMap<ConnId, usize>,
    due: FxHashSet<usize>,
    timers: Timers,
    events: Batch<Event>,
    outgoing: Batch<Route>,
    _listeners: Vec<Listener>,
    station: Station,
}

impl Endpoint {
    pub(super) fn server(
        station: Station,
        exchange: Exchange,
        options: &ListenOptions,
        listeners: Vec<Listener>,
    ) -> Self {
        Self::new(station, exchange, options.limits, Role::Server(options.newcomers.clone()), listeners)
    }

    pub(super) fn client(station: Station, exchange: Exchange, limits: LinkLimits, dial: Dial<()>) -> Self {
        Self::new(station, exchange, limits, Role::Dialing(Box::new(dial)), Vec::new())
    }

    fn new(
        station: Station,
        exchange: Exchange,
        limits: LinkLimits,
        role: Role,
        listeners: Vec<Listener>,
    ) -> Self {
        Self {
            role,
            exchange,
            orders: Orders::default(),
            limits,
            entries: Vec::new(),
            free_keys: Vec::new(),
            by_socket: FxHashMap::default(),
            by_conn: FxHashMap::default(),
            due: FxHashSet::default(),
            timers: Timers::default(),
            events: Batch::default(),
            outgoing: Batch::default(),
            _listeners: listeners,
            station,
        }
    }

    fn take_orders(&mut self, now: Instant) {
        self.exchange.take_orders(&mut self.orders);
        while let Some((id, item, bytes)) = self.orders.outbox.pop() {
            if let Some(&key) = self.by_conn.get(&id)
                && let Some((_, Entry::Open(connection))) = &mut self.entries[key]
            {
                connection.send(now, item, bytes);
                self.due.insert(key);
            }
        }
        self.due.extend(self.orders.resumed.drain(..).filter_map(|id| self.by_conn.get(&id)));
        if self.orders.dropped && !matches!(self.role, Role::Finishing) {
            self.role = Role::Finishing;
            self.drop_handshakes();
            for (key, entry) in self.entries.iter_mut().enumerate() {
                if let Some((_, Entry::Open(connection))) = entry {
                    connection.abandon(now);
                    self.due.insert(key);
                }
            }
        }
    }

    fn take_events(&mut self, now: Instant) {
        let mut events = std::mem::take(&mut self.events);
        self.station.take(&mut events);
        while let Some((id, event, bytes)) = events.pop() {
            if let Event::Incoming(address) = event {
                self.accept(now, Socket::incoming(id), address);
                continue;
            }
            let Some(&key) = self.by_socket.get(&id) else { continue };
            if let Some((_, Entry::Opening { address, .. })) = self.entries[key] {
                match self.check_greeting(&event, bytes) {
                    Ok(false) => continue,
                    Ok(true) => self.open(now, key),
                    Err(cause) => self.fail(now, key, address, cause),
                }
            }
            let Some((_, Entry::Open(connection))) = &mut self.entries[key] else { continue };
            match event {
                Event::Message(route) => connection.receive(now, &self.exchange, route, bytes),
                Event::Ended { by_peer, reason } => {
                    connection.ended(&self.exchange, by_peer, reason, &String::from_utf8_lossy(bytes));
                }
                Event::Incoming(_) => {}
            }
            self.due.insert(key);
        }
        self.events = events;
    }

    fn accept(&mut self, now: Instant, mut socket: Socket, address: SocketAddr) {
        let handshakes = self.by_socket.len() - self.by_conn.len();
        let connections = self.by_socket.len().max(self.exchange.connections() + handshakes);
        if let Role::Server(newcomers) = &self.role
            && handshakes < MAX_HANDSHAKES
            && connections < MAX_CONNECTIONS
            && let _place @ Some(_) = newcomers.admit(address.ip())
            && socket.accept()
        {
            push_control(&mut self.outgoing, socket.id(), Control::Hello(window(&self.limits)));
            let deadline = Some(now + self.limits.timeout.min(FOREVER));
            self.insert(socket.id(), Entry::Opening { socket, address, deadline, _place });
        } else {
            tracing::debug!(%address, "refused a GNS connection for lack of room");
            socket.farewell = Farewell::Aborted(turned_away());
        }
    }

    fn dial(&mut self, now: Instant) {
        while let Role::Dialing(dial) = &mut self.role {
            match dial.step(now) {
                Step::Wait => return,
                Step::Try(address, ()) => match Socket::connect(&self.station, address) {
                    Some(socket) => {
                        self.insert(
                            socket.id(),
                            Entry::Opening { socket, address, deadline: None, _place: None },
                        );
                    }
                    None => dial.unreachable(address, &"GameNetworkingSockets could not open a socket"),
                },
                Step::GiveUp(disconnect) => {
                    self.role = Role::Client;
                    self.drop_handshakes();
                    self.exchange.fail(disconnect);
                }
            }
        }
    }

    /// Whether this event opens a connection. A client's hello may be overtaken, so a server takes any message.
    fn check_greeting(&self, event: &Event, bytes: &[u8]) -> Result<bool, Reason> {
        match *event {
            Event::Incoming(_) => Ok(false),
            Event::Message(_) if matches!(self.role, Role::Server(_)) => Ok(true),
            Event::Message(route) => match Control::read(bytes) {
                Some(Control::Hello(_)) if route.lane == Route::CONTROL_LANE => Ok(true),
                _ => Err(Reason::new(
                    CloseCode::VERSION,
                    "the server speaks GameNetworkingSockets, but not this protocol; check the URL's port",
                )),
            },
            Event::Ended { by_peer, reason } => {
                let text = String::from_utf8_lossy(bytes);
                match Farewell::decode(reason, &text) {
                    Farewell::Aborted(reason) if by_peer => Err(reason),
                    _ => Err(failure(reason, &text)),
                }
            }
        }
    }

    fn open(&mut self, now: Instant, key: usize) {
        let Some((id, Entry::Opening { socket, address, .. })) = self.entries[key].take() else { return };
        let connection = Connection::open(now, socket, address, &self.limits, &mut self.exchange);
        self.by_conn.insert(connection.id, key);
        self.entries[key] = Some((id, Entry::Open(Box::new(connection))));
        if let Role::Dialing(_) = self.role {
            self.role = Role::Client;
            self.drop_handshakes();
            push_control(&mut self.outgoing, id, Control::Hello(window(&self.limits)));
        }
    }

    fn fail(&mut self, now: Instant, key: usize, address: SocketAddr, reason: Reason) {
        self.remove(key);
        let cause = Disconnect::abrupt(Origin::Link, reason);
        match &mut self.role {
            Role::Dialing(dial) => dial.failed(now, address, cause),
            _ => tracing::debug!(%address, %cause, "a GNS handshake failed"),
        }
    }

    fn drop_handshakes(&mut self) {
        for key in 0..self.entries.len() {
            if let Some((_, Entry::Opening { socket, .. })) = &mut self.entries[key] {
                socket.farewell = Farewell::Aborted(turned_away());
                self.remove(key);
            }
        }
    }

    fn insert(&mut self, id: ConnId, entry: Entry) {
        let key = self.free_keys.pop().unwrap_or_else(|| {
            self.entries.push(None);
            self.entries.len() - 1
        });
        self.entries[key] = Some((id, entry));
        self.by_socket.insert(id, key);
        self.due.insert(key);
    }

    fn remove(&mut self, key: usize) {
        let Some((id, entry)) = self.entries[key].take() else { return };
        if let Entry::Open(connection) = entry {
            self.by_conn.remove(&connection.id);
        }
        self.by_socket.remove(&id);
        self.timers.set(key, None);
        self.free_keys.push(key);
    }

    fn visit(&mut self, now: Instant, key: usize) {
        let next = match &mut self.entries[key] {
            None => return,
            Some((_, Entry::Open(connection))) => connection.run(now, &self.exchange, &mut self.outgoing),
            Some((_, Entry::Opening { deadline: Some(deadline), .. })) if *deadline <= now => Next::Done,
            Some((_, Entry::Opening { deadline, .. })) => Next::At(*deadline),
        };
        match next {
            Next::Again => self.timers.set(key, Some(now)),
            Next::At(at) => self.timers.set(key, at),
            Next::Done => self.remove(key),
        }
    }
}

impl Task for Endpoint {
    fn source_ready(&mut self, _: usize) {}

    fn run(&mut self, _: &mut ReceiveBuffers) -> Next {
        let now = Instant::now();
        self.take_orders(now);
        self.take_events(now);
        self.dial(now);
        let mut due = std::mem::take(&mut self.due);
        due.extend(std::iter::from_fn(|| self.timers.pop_due(now)));
        due.drain().for_each(|key| self.visit(now, key));
        self.due = due;
        socket::send(&mut self.outgoing);
        self.exchange.notify();

        let dial = match &self.role {
            Role::Client | Role::Finishing if self.by_socket.is_empty() => return Next::Done,
            Role::Dialing(dial) => Some(dial.next_timer()),
            _ => None,
        };
        Next::At(self.timers.next().into_iter().chain(dial).min())
    }
}

fn turned_away() -> Reason {
    Reason::new(CloseCode::UNREACHABLE, "the server is overloaded or shutting down; try again later")
}
