//! All the connections of one port: it sorts datagrams to them and collects their timers, frames and events.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::time::Duration;

use super::connection::Connection;
use super::entropy::Entropy;
use super::handshake::Connector;
use super::listener::{Listener, Replies};
use super::reports::Reports;
use super::timing::Timing;
use super::{ConnId, Ending, Event, Outgoing, Route, Signing};
use crate::wire::frame::{Frame, Header, SigningTerms};

/// The most inbound connections that are not trusted. Further handshakes wait for a place.
pub(super) const MAX_STRANGERS: usize = 256;

/// One port's share of the protocol. After any call that takes `&mut self`, drain [`poll_event`](Self::poll_event)
/// and [`poll_transmit`](Self::poll_transmit), and then ask [`poll_timeout`](Self::poll_timeout). Transmitting
/// causes no event.
pub(crate) struct Endpoint {
    timing: Timing,
    entropy: Entropy,
    listener: Option<Listener>,
    last_id: u64,
    connections: BTreeMap<ConnId, Entry>,
    by_address: BTreeMap<SocketAddr, ConnId>,
    strangers: BTreeSet<ConnId>,
    /// The connections that may have a frame to send.
    ready: BTreeSet<ConnId>,
    timers: BTreeSet<(Duration, ConnId)>,
    replies: Replies,
    reports: Reports,
}

struct Entry {
    connection: Box<Connection>,
    /// Its place in `timers`.
    deadline: Option<Duration>,
}

impl Endpoint {
    /// A connection ends after `timeout` of silence. Session ids, secrets and cookies are as secret as `seed`.
    pub(crate) fn new(timeout: Duration, seed: [u8; 32]) -> Self {
        Self {
            timing: Timing::new(timeout),
            entropy: Entropy::new(seed),
            listener: None,
            last_id: 0,
            connections: BTreeMap::new(),
            by_address: BTreeMap::new(),
            strangers: BTreeSet::new(),
            ready: BTreeSet::new(),
            timers: BTreeSet::new(),
            replies: Replies::default(),
            reports: Reports::default(),
        }
    }

    pub(crate) fn listen(&mut self, signing: Signing) {
        if self.listener.as_ref().is_none_or(|listener| listener.signing() != signing) {
            self.listener = Some(Listener::new(signing, self.timing));
        }
    }

    /// Also drops the inbound handshakes that are under way.
    pub(crate) fn stop_listening(&mut self) {
        self.listener = None;
    }

    /// Dials `to`, unless it has a connection that has not reported `Closed`.
    pub(crate) fn connect(&mut self, now: Duration, to: SocketAddr, signing: Signing) -> Option<ConnId> {
        if let Some((old, connection)) = self.at(to) {
            if connection.is_live() {
                return None;
            }
            // The partner ignores CONNECT for as long as it believes in the old connection.
            self.update(old, |connection, replies, reports| connection.discard(now, replies, reports));
        }
        if let Some(listener) = &mut self.listener {
            listener.forget(to);
        }
        let (id, connector) = (self.next_id(), Connector::new(signing, &mut self.entropy));
        self.insert(
            id,
            Connection::outbound(now, id, Route { remote: to, local: None }, self.timing, connector),
        );
        Some(id)
    }

    pub(crate) fn handle_datagram(&mut self, now: Duration, from: Route, bytes: &[u8]) {
        let known = self.at(from.remote);
        let signed = known.is_some_and(|(_, connection)| connection.is_signed());
        let is_free = known.is_none_or(|(_, connection)| !connection.is_live());
        let known = known.map(|(id, _)| id);
        let Some(frame) = Frame::decode(bytes, signed) else { return };
        match (&frame, known, &mut self.listener) {
            (Frame::Connect(header), _, Some(listener)) if is_free => {
                // The old connection must go now, or it would acknowledge the new one's first frames.
                if listener.handle_connect(now, from, header, &self.entropy, &mut self.replies)
                    && let Some(old) = known
                {
                    self.update(old, |connection, _, reports| connection.forget(reports));
                }
            }
            (_, Some(id), _) => self.update(id, |connection, replies, reports| {
                connection.handle_frame(now, from, &frame, replies, reports);
            }),
            (Frame::Connected(header), None, _) => self.accept(now, from, header, None),
            (Frame::ConnectedSigned(header, signed), None, _) => self.accept(now, from, header, Some(signed)),
            (Frame::Data(_), None, Some(listener)) => {
                listener.handle_data(now, from.remote, &mut self.replies)
            }
            (Frame::HardDisconnect(header, _), None, Some(listener)) => {
                listener.handle_disconnect(from.remote, header);
            }
            _ => {}
        }
    }

    pub(crate) fn handle_timeout(&mut self, now: Duration) {
        if let Some(listener) = &mut self.listener {
            listener.handle_timeout(now, &mut self.replies);
        }
        let due: Vec<_> = self.timers.iter().take_while(|(at, _)| *at <= now).map(|(_, id)| *id).collect();
        for id in due {
            self.update(id, |connection, _, reports| connection.handle_timeout(now, reports));
        }
    }

    pub(crate) fn poll_timeout(&self) -> Option<Duration> {
        let listener = self.listener.as_ref().and_then(Listener::deadline);
        self.timers.first().map(|(at, _)| *at).into_iter().chain(listener).min()
    }

    /// Replaces the contents of `out` with the next datagram, of at most 1,232 bytes. Frames are built here, so
    /// messages that were queued together are coalesced.
    pub(crate) fn poll_transmit(&mut self, now: Duration, out: &mut Vec<u8>) -> Option<Route> {
        out.clear();
        if let Some((route, frame)) = self.replies.pop() {
            frame.encode(out);
            return Some(route);
        }
        while let Some(&id) = self.ready.first() {
            let mut route = None;
            self.update(id, |connection, _, _| {
                route = connection.transmit(now, out).then(|| connection.route())
            });
            if route.is_some() {
                return route;
            }
            self.ready.remove(&id);
        }
        None
    }

    pub(crate) fn poll_event(&mut self) -> Option<Event> {
        self.reports.events.pop_front()
    }

    /// Queues a message, also during the handshake. It is dropped if the connection is closing or unknown, or if
    /// it is larger than [`MAX_MESSAGE`](super::MAX_MESSAGE).
    pub(crate) fn send(&mut self, now: Duration, conn: ConnId, message: Outgoing) {
        if self.connections.contains_key(&conn) {
            self.update(conn, |connection, _, reports| connection.send(now, message, reports));
        } else {
            self.reports.dropped(&message);
        }
    }

    /// The bytes that are queued or unacknowledged, and a fixed amount for each message. The caller bounds it.
    pub(crate) fn backlog(&self, conn: ConnId) -> usize {
        self.connections.get(&conn).map_or(0, |entry| entry.connection.backlog())
    }

    /// The smoothed round-trip time, once a frame has been acknowledged at the first attempt.
    pub(crate) fn rtt(&self, conn: ConnId) -> Option<Duration> {
        self.connections.get(&conn)?.connection.rtt()
    }

    /// Lifts a stranger's limits from an inbound connection that has identified itself.
    pub(crate) fn trust(&mut self, conn: ConnId) {
        self.strangers.remove(&conn);
        self.update(conn, |connection, _, _| connection.trust());
    }

    /// While paused, a connection turns down new reliable messages but goes on answering. Those that were already
    /// waiting behind a gap, at most a window of frames, may still be reported.
    pub(crate) fn set_paused(&mut self, conn: ConnId, paused: bool) {
        self.update(conn, |connection, _, _| connection.set_paused(paused));
    }

    /// Ends a connection after what is queued, within the timeout. During the handshake it aborts.
    pub(crate) fn close(&mut self, now: Duration, conn: ConnId) {
        self.update(conn, |connection, _, reports| connection.close(now, reports));
    }

    /// Ends a connection now, and drops what is queued.
    pub(crate) fn abort(&mut self, _now: Duration, conn: ConnId) {
        self.update(conn, |connection, _, reports| connection.abort(Ending::Aborted, reports));
    }

    /// Whether no connection remains and nothing waits to be transmitted.
    pub(crate) fn is_idle(&self) -> bool {
        self.connections.is_empty() && self.replies.is_empty()
    }

    /// How many of the application's reliable messages were ever dropped unacknowledged.
    pub(crate) fn undelivered(&self) -> u64 {
        self.reports.undelivered
    }

    fn at(&self, address: SocketAddr) -> Option<(ConnId, &Connection)> {
        let id = *self.by_address.get(&address)?;
        Some((id, &self.connections.get(&id)?.connection))
    }

    fn next_id(&mut self) -> ConnId {
        self.last_id += 1;
        ConnId(self.last_id)
    }

    fn accept(&mut self, now: Duration, from: Route, header: &Header, signed: Option<&SigningTerms>) {
        if self.strangers.len() < MAX_STRANGERS
            && let Some(listener) = &mut self.listener
            && let Some((terms, sent)) =
                listener.handle_confirmation(now, from.remote, header, signed, &self.entropy)
        {
            let id = self.next_id();
            self.strangers.insert(id);
            self.reports.push(Event::Opened { conn: id, address: from.remote });
            self.insert(id, Connection::inbound(now, id, from, self.timing, terms, sent));
        }
    }

    fn insert(&mut self, id: ConnId, connection: Connection) {
        self.by_address.insert(connection.route().remote, id);
        self.connections.insert(id, Entry { connection: Box::new(connection), deadline: None });
        self.update(id, |_, _, _| {});
    }

    /// Changes a connection if it exists, and keeps the indexes true to it.
    fn update(&mut self, id: ConnId, change: impl FnOnce(&mut Connection, &mut Replies, &mut Reports)) {
        let Some(entry) = self.connections.get_mut(&id) else { return };
        change(&mut entry.connection, &mut self.replies, &mut self.reports);
        let deadline = entry.connection.deadline();
        if deadline != entry.deadline {
            if let Some(old) = std::mem::replace(&mut entry.deadline, deadline) {
                self.timers.remove(&(old, id));
            }
            self.timers.extend(deadline.map(|at| (at, id)));
        }
        if entry.connection.is_gone() {
            self.by_address.remove(&entry.connection.route().remote);
            self.connections.remove(&id);
            self.strangers.remove(&id);
            self.ready.remove(&id);
        } else {
            self.ready.insert(id);
        }
    }
}
