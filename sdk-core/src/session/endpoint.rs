//! Moves bytes between a session and its links.

use std::task::Waker;
use std::time::Duration;

use crate::link::{ConnId, Inbox, Incoming, Link, LinkStats, Outbox};

/// The figures of a connection, by the number of its link.
pub(super) type StatsOf<'a> = &'a dyn Fn(usize, ConnId) -> Option<LinkStats>;

/// What an [`Endpoint`] needs of a server or a client. Links are numbered in the order they were added.
pub trait Session {
    /// What the game polls.
    type Event;

    /// Whether a round of polling starts with a flush, so that a game that only polls still sends.
    const FLUSHES_WHEN_POLLED: bool;

    /// Whether the link's close waits for the next round when this one has given events. A game that takes
    /// them in a batch can then still answer them.
    const CLOSES_ALONE: bool;

    /// Takes one item from a link. Events must be drained before the next.
    fn handle(&mut self, now: Duration, link: usize, conn: ConnId, item: Incoming, bytes: &[u8]);

    /// Ends what has waited too long. All that had arrived by `now` has been handled.
    fn handle_timeout(&mut self, now: Duration);

    /// The next event. Received bytes are decoded only as far as that event, so the game sees the world
    /// as the event left it, and events never pile up.
    fn poll_event(&mut self) -> Option<Self::Event>;

    /// Whether an event is ready, apart from those in bytes that are still to be decoded.
    fn has_event(&self) -> bool;

    /// When [`handle_timeout`](Self::handle_timeout) will next give an event that must not be late.
    fn deadline(&self) -> Option<Duration> {
        None
    }

    /// Whether the first link is to [connect again](Link::redial) now. It says so once.
    fn take_redial(&mut self, _now: Duration) -> bool {
        false
    }

    /// Writes what is queued to the outboxes.
    fn transmit(&mut self, now: Duration, stats: StatsOf<'_>);

    /// What waits to be handed to one link.
    fn outbox(&mut self, link: usize) -> &mut Outbox;
}

/// Where a round of polling stands. A round takes from each link once, so no flood keeps it from ending.
#[derive(Clone, Copy, Debug)]
enum Round {
    Over,
    Receiving { started: Duration, links_taken: usize },
    Ending,
}

/// A session with its links.
#[derive(Debug)]
pub struct Endpoint<S, L> {
    /// What the game calls.
    pub session: S,
    links: Vec<L>,
    inbox: Inbox,
    round: Round,
    flushed: bool,
    /// Whether an event has been given since `poll` last gave none.
    gave_event: bool,
}

impl<S: Session, L: Link> Endpoint<S, L> {
    /// An endpoint with no link yet.
    pub fn new(session: S) -> Self {
        Self {
            session,
            links: Vec::new(),
            inbox: Inbox::default(),
            round: Round::Over,
            flushed: true,
            gave_event: false,
        }
    }

    /// Adds a link. A client has exactly one.
    pub fn add_link(&mut self, link: L) {
        self.links.push(link);
    }

    /// The links, in the order that they were added.
    pub fn links_mut(&mut self) -> &mut [L] {
        &mut self.links
    }

    /// The next event, or `None` once all that had arrived has been handled.
    pub fn poll(&mut self, now: Duration) -> Option<S::Event> {
        loop {
            if let Some(event) = self.session.poll_event() {
                self.gave_event = true;
                return Some(event);
            }
            let closing = || matches!(self.inbox.iter().next(), Some((_, Incoming::Closed(_), _)));
            if S::CLOSES_ALONE && self.gave_event && closing() {
                self.gave_event = false;
                return None;
            }
            match self.round {
                Round::Over => {
                    if S::FLUSHES_WHEN_POLLED && !self.flushed {
                        self.flush(now);
                    }
                    self.flushed = false;
                    self.round = Round::Receiving { started: now, links_taken: 0 };
                }
                Round::Receiving { started, links_taken } => {
                    if let Some((conn, item, bytes)) = self.inbox.pop() {
                        self.session.handle(now, links_taken - 1, conn, item, bytes);
                    } else if let Some(link) = self.links.get_mut(links_taken) {
                        link.receive(now, &mut self.inbox);
                        self.round = Round::Receiving { started, links_taken: links_taken + 1 };
                    } else {
                        // Not `now`: the game may have stalled in a handler, with answers waiting since.
                        self.session.handle_timeout(started);
                        self.round = Round::Ending;
                    }
                }
                Round::Ending => {
                    self.hand_off(now);
                    if self.session.take_redial(now) {
                        self.links[0].redial(now);
                    }
                    (self.round, self.gave_event) = (Round::Over, false);
                    return None;
                }
            }
        }
    }

    /// Sends what is queued, in one hand-off to each link.
    pub fn flush(&mut self, now: Duration) {
        self.send_with(now, |session, stats| session.transmit(now, stats));
    }

    pub(super) fn send_with(&mut self, now: Duration, write: impl FnOnce(&mut S, StatsOf<'_>)) {
        write(&mut self.session, &|link, conn| self.links.get(link)?.stats(now, conn));
        self.hand_off(now);
        self.flushed = true;
    }

    fn hand_off(&mut self, now: Duration) {
        for (number, link) in self.links.iter_mut().enumerate() {
            let outbox = self.session.outbox(number);
            if !outbox.is_empty() {
                link.send(now, outbox);
            }
        }
    }

    /// When [`poll`](Self::poll) may next have something, if that is known. `waker` is woken if that
    /// moment comes closer.
    pub fn ready_at(&mut self, now: Duration, waker: &Waker) -> Option<Duration> {
        if self.session.has_event() || !matches!(self.round, Round::Over) {
            return Some(now);
        }
        self.links
            .iter_mut()
            .filter_map(|link| link.ready_at(now, waker))
            .chain(self.session.deadline())
            .min()
    }
}
