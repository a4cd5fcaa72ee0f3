//! What the lock guards: each connection's mailbox, and which game it belongs to.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::net::IpAddr;
use std::task::Waker;
use std::time::{Duration, Instant};

use lanewire_core::link::{
    CloseCode, ConnId, ConnInfo, DROP_LINGER, Disconnect, Inbox, LinkLimits, LinkStats, Mailbox, Outgoing,
    Reason,
};
use rustc_hash::FxHashMap;

use super::lobby::{self, Lobby};
use super::{Orders, Routing};
use crate::clock::Clock;
use crate::driver::prefetch;

/// How long a game counts as one that waits, after it last did.
const WAIT_MEMORY: Duration = Duration::from_secs(1);

/// The most open connections of one address over all of a listener's matches. Loopback may have more.
const MAX_PER_ADDRESS: usize = 1024;

/// The desk of the game that gets every connection, where there is no lobby.
pub(super) const SOLE: usize = 0;

pub(super) struct Shared {
    /// A slot stays until its game has taken its `Closed`.
    pub(super) slots: FxHashMap<ConnId, Slot>,
    /// How many of the slots are not closed.
    open: usize,
    /// The same for each address, where there is a lobby.
    open_from: HashMap<IpAddr, usize>,
    desks: Vec<Option<Desk>>,
    paths: HashMap<String, usize>,
    lobby: Option<Lobby>,
    limits: LinkLimits,
    pub(super) orders: Orders,
    pub(super) to_wake: Vec<Waker>,
    /// How many desks have a waker.
    waiting: usize,
    /// When a game last blocked to wait for an arrival, or would have.
    waited_at: Option<Instant>,
    scratch: Inbox,
}

/// One game's place.
struct Desk {
    clock: Clock,
    /// The connections whose mailboxes are not empty.
    ready: Vec<ConnId>,
    waker: Option<Waker>,
    /// How many more connections may be routed here before the game next receives, and how many then.
    room: usize,
    max_joining: usize,
}

pub(super) struct Slot {
    home: Home,
    /// Where it counts in `open_from`.
    address: Option<IpAddr>,
    pub(super) mailbox: Mailbox,
    /// `None` once the connection has closed.
    pub(super) stats: Option<LinkStats>,
    /// Bytes that the game has sent and `stats.backlog` does not yet account for.
    pub(super) handed_over: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Home {
    Desk(usize),
    Lobby,
    /// It was refused, or its game is gone. What still arrives is discarded.
    Nowhere,
}

impl Desk {
    fn new(clock: &Clock, max_joining: usize) -> Self {
        Self { clock: clock.clone(), ready: Vec::new(), waker: None, room: max_joining, max_joining }
    }
}

impl Shared {
    pub(super) fn new(routing: Routing<'_>, limits: LinkLimits) -> Self {
        let (desks, lobby) = match routing {
            Routing::Sole(clock) => (vec![Some(Desk::new(clock, usize::MAX))], None),
            Routing::ByPath(patience) => (Vec::new(), Some(Lobby::new(patience))),
        };
        let (slots, open, open_from, paths, orders, to_wake, waiting, waited_at, scratch) =
            Default::default();
        Self {
            slots,
            open,
            open_from,
            desks,
            paths,
            lobby,
            limits,
            orders,
            to_wake,
            waiting,
            waited_at,
            scratch,
        }
    }

    pub(super) fn routes_by_path(&self) -> bool {
        self.lobby.is_some()
    }

    /// Gives a game a desk, unless another has the path.
    pub(super) fn attach(&mut self, path: &str, clock: &Clock, max_joining: usize) -> Option<usize> {
        if self.paths.contains_key(path) {
            return None;
        }
        let index = self.desks.iter().position(Option::is_none).unwrap_or_else(|| {
            self.desks.push(None);
            self.desks.len() - 1
        });
        self.desks[index] = Some(Desk::new(clock, max_joining));
        self.paths.insert(path.into(), index);
        Some(index)
    }

    /// Frees a desk and its path, and closes the connections that its game has not closed.
    pub(super) fn detach(&mut self, index: usize) {
        let Some(desk) = self.desks[index].take() else { return };
        self.waiting -= usize::from(desk.waker.is_some());
        self.paths.retain(|_, other| *other != index);
        self.slots.retain(|_, slot| slot.home != Home::Desk(index) || slot.stats.is_some());
        let own = self.slots.iter().filter(|(_, slot)| slot.home == Home::Desk(index));
        let text = if self.routes_by_path() { "the match has ended" } else { "" };
        for conn in own.map(|(conn, _)| *conn).collect::<Vec<_>>() {
            self.refuse(conn, Reason::new(CloseCode::CLOSED, text));
        }
    }

    /// Moves what has arrived for a game to its inbox.
    pub(super) fn receive(&mut self, index: usize, inbox: &mut Inbox) {
        let Self { slots, desks, orders, .. } = self;
        let Some(desk) = &mut desks[index] else { return };
        desk.room = desk.max_joining;
        // The I/O thread wrote these, so each is a cache miss. Asked for together, they overlap.
        desk.ready.iter().filter_map(|conn| slots.get(conn)).for_each(prefetch);
        for conn in desk.ready.drain(..) {
            let Some(slot) = slots.get_mut(&conn) else { continue };
            if slot.mailbox.stream_room() == 0 {
                orders.resumed.push(conn);
            }
            slot.mailbox.drain(conn, inbox);
            if slot.stats.is_none() {
                slots.remove(&conn);
            }
        }
    }

    /// Whether something has arrived for a game. If not, `waker` is woken when it does.
    pub(super) fn is_ready(&mut self, now: Instant, index: usize, waker: &Waker) -> bool {
        self.waited_at = Some(now);
        let Some(desk) = &mut self.desks[index] else { return false };
        if desk.ready.is_empty() {
            self.waiting += usize::from(desk.waker.replace(waker.clone()).is_none());
        }
        !desk.ready.is_empty()
    }

    pub(super) fn game_waits(&self, now: Instant) -> bool {
        self.waiting > 0 || self.waited_at.is_some_and(|at| now < at + WAIT_MEMORY)
    }

    /// The ends that a match has not taken are bounded by its desk, and must not take the room of other matches.
    pub(super) fn connections(&self) -> usize {
        if self.routes_by_path() { self.open } else { self.slots.len() }
    }

    /// Adds a connection. One with no `info` never opened, and is only to be closed.
    pub(super) fn open(&mut self, now: Instant, conn: ConnId, info: Option<ConnInfo>, stats: LinkStats) {
        let (home, limits) = match self.desks.get(SOLE) {
            _ if self.routes_by_path() => (Home::Lobby, lobby::limits()),
            Some(Some(_)) => (Home::Desk(SOLE), self.limits),
            _ => (Home::Nowhere, self.limits),
        };
        let address = info.as_ref().filter(|_| self.routes_by_path()).and_then(lobby::limited_address);
        let mailbox = Mailbox::new(&limits);
        self.slots.insert(conn, Slot { home, address, mailbox, stats: Some(stats), handed_over: 0 });
        self.open += 1;
        let alike =
            address.map_or(0, |ip| *self.open_from.entry(ip).and_modify(|count| *count += 1).or_insert(1));
        match (info, &mut self.lobby) {
            _ if alike > MAX_PER_ADDRESS => {
                let text =
                    format!("the listener has its limit of {MAX_PER_ADDRESS} connections from this address");
                self.refuse(conn, Reason::new(CloseCode::SERVER_FULL, text));
            }
            (Some(info), Some(lobby)) => {
                if let Some((evicted, reason)) = lobby.enter(now, conn, info) {
                    self.refuse(evicted, reason);
                }
            }
            (Some(info), None) => _ = self.deliver(now, conn, |mailbox, _| mailbox.open(info)),
            (None, _) => {}
        }
    }

    pub(super) fn deliver<R>(
        &mut self,
        now: Instant,
        conn: ConnId,
        fill: impl FnOnce(&mut Mailbox, Duration) -> R,
    ) -> Option<R> {
        let slot = self.slots.get_mut(&conn)?;
        if let Home::Desk(index) = slot.home {
            let desk = self.desks[index].as_mut()?;
            let was_empty = slot.mailbox.is_empty();
            let result = fill(&mut slot.mailbox, desk.clock.at(now));
            if was_empty && !slot.mailbox.is_empty() {
                desk.ready.push(conn);
                if let Some(waker) = desk.waker.take() {
                    self.waiting -= 1;
                    self.to_wake.push(waker);
                }
            }
            return Some(result);
        }
        let result = fill(&mut slot.mailbox, Duration::ZERO);
        self.take_unrouted(now, conn);
        Some(result)
    }

    pub(super) fn close(&mut self, now: Instant, conn: ConnId, disconnect: Disconnect) {
        let Some(slot) = self.slots.get_mut(&conn).filter(|slot| slot.stats.is_some()) else { return };
        slot.stats = None;
        self.open -= 1;
        if let Some(Entry::Occupied(mut count)) = slot.address.map(|ip| self.open_from.entry(ip)) {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
        if let Home::Desk(_) = slot.home {
            self.deliver(now, conn, |mailbox, _| mailbox.close(disconnect));
        } else {
            self.slots.remove(&conn);
            self.lobby.as_mut().and_then(|lobby| lobby.leave(conn));
        }
    }

    /// Closes the connections that have been in the lobby for too long, and returns when the next will have.
    pub(super) fn expire(&mut self, now: Instant) -> Option<Instant> {
        loop {
            match self.lobby.as_ref()?.oldest()? {
                (_, deadline) if now < deadline => return Some(deadline),
                (conn, _) => self.refuse(conn, lobby::too_late()),
            }
        }
    }

    /// Empties the mailbox of a connection that no game has, and routes it if it has said where to.
    #[cold]
    fn take_unrouted(&mut self, now: Instant, conn: ConnId) {
        let Some(slot) = self.slots.get_mut(&conn) else { return };
        if slot.mailbox.stream_room() == 0 {
            self.orders.resumed.push(conn);
        }
        self.scratch.clear();
        slot.mailbox.drain(conn, &mut self.scratch);
        let Some(guest) = self.lobby.as_mut().and_then(|lobby| lobby.guest(conn)) else { return };
        let routed = match guest.hear(&mut self.scratch) {
            Ok(None) => return,
            Ok(Some(path)) => self.paths.get(path).copied().ok_or_else(|| lobby::no_match(path)),
            Err(reason) => Err(reason),
        };
        if let Err(reason) = routed.and_then(|index| self.seat(now, conn, index)) {
            self.refuse(conn, reason);
        }
    }

    /// Moves a connection from the lobby to a desk.
    fn seat(&mut self, now: Instant, conn: ConnId, index: usize) -> Result<(), Reason> {
        let desk = self.desks[index].as_mut().expect("a path leads to a desk");
        let full = || Reason::new(CloseCode::SERVER_FULL, "the server is at its limit `max_joining`");
        desk.room = desk.room.checked_sub(1).ok_or_else(full)?;
        if let Some(guest) = self.lobby.as_mut().and_then(|lobby| lobby.leave(conn))
            && let Some(slot) = self.slots.get_mut(&conn)
        {
            (slot.home, slot.mailbox) = (Home::Desk(index), Mailbox::new(&self.limits));
            self.deliver(now, conn, |mailbox, at| guest.replay(mailbox, at));
        }
        Ok(())
    }

    /// Has the task close a connection that no game will hear of again. An earlier close keeps its reason.
    fn refuse(&mut self, conn: ConnId, reason: Reason) {
        self.lobby.as_mut().and_then(|lobby| lobby.leave(conn));
        let Some(slot) = self.slots.get_mut(&conn) else { return };
        (slot.home, slot.mailbox) = (Home::Nowhere, Mailbox::new(&lobby::limits()));
        self.orders.outbox.push(conn, Outgoing::Close { reason, linger: DROP_LINGER }, &[]);
        self.orders.resumed.push(conn);
    }
}

#[cfg(test)]
mod tests {
    use lanewire_core::link::{Origin, Transport};

    use super::*;

    #[test]
    fn one_address_holds_only_so_many_connections_over_all_matches() {
        let (mut shared, now) =
            (Shared::new(Routing::ByPath(WAIT_MEMORY), LinkLimits::default()), Instant::now());
        let is_taken = |shared: &mut Shared, id: usize, address: &str| {
            let info =
                ConnInfo { transport: Transport::Quic, address: address.parse().ok(), max_datagram: 1000 };
            shared.open(now, ConnId(id as u64), Some(info), LinkStats::default());
            shared.lobby.as_mut().unwrap().leave(ConnId(id as u64)).is_some()
        };
        assert!((0..MAX_PER_ADDRESS).all(|id| is_taken(&mut shared, id, "192.0.2.1:1")));
        assert!(!is_taken(&mut shared, 5000, "192.0.2.1:2") && is_taken(&mut shared, 5001, "192.0.2.2:1"));
        for id in [0, 5000] {
            shared.close(now, ConnId(id), Disconnect::abrupt(Origin::Link, Reason::new(CloseCode::LINK, "")));
        }
        assert!(is_taken(&mut shared, 5002, "192.0.2.1:3"));
    }
}
