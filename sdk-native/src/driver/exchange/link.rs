//! The games' side of the hand-off.

use std::sync::{Arc, Mutex};
use std::task::Waker;
use std::time::{Duration, Instant};

use lanewire_core::link::{ConnId, Inbox, Link, LinkLimits, LinkStats, Outbox};

use super::shared::{SOLE, Shared};
use super::{Exchange, Routing};
use crate::clock::Clock;
use crate::driver::{IoThread, Next, ReceiveBuffers, Seat, Task, lock};
use crate::link_error::LinkError;

/// A running task, which finishes once this and all its links are dropped.
pub(crate) struct Switchboard {
    shared: Arc<Mutex<Shared>>,
    seat: Seat,
    _thread: IoThread,
}

impl Switchboard {
    /// Starts the task that `build` makes.
    pub(crate) fn spawn<T: Task + 'static>(
        io: &IoThread,
        routing: Routing<'_>,
        limits: LinkLimits,
        build: impl FnOnce(&Seat, Exchange) -> std::io::Result<T>,
    ) -> Result<Arc<Self>, LinkError> {
        let shared = Arc::new(Mutex::new(Shared::new(routing, limits)));
        let exchange = Exchange { shared: shared.clone(), next_id: 0, waking: Vec::new() };
        let lobby = matches!(routing, Routing::ByPath(_)).then(|| shared.clone());
        let seat = io.spawn(|seat| Ok(Routed { task: build(seat, exchange)?, lobby }));
        Ok(Arc::new(Self { shared, seat: seat.map_err(LinkError::System)?, _thread: io.clone() }))
    }

    /// The link of the one game of [`Routing::Sole`].
    pub(crate) fn into_sole(self: Arc<Self>) -> ThreadLink {
        ThreadLink { shared: self.shared.clone(), desk: SOLE, board: self }
    }

    /// The link of a game that gets the connections that ask for `path`, unless another game does.
    ///
    /// At most `max_joining` new ones wait for it to receive.
    pub(crate) fn attach(
        self: &Arc<Self>,
        path: &str,
        clock: &Clock,
        max_joining: usize,
    ) -> Option<ThreadLink> {
        let desk = lock(&self.shared).attach(path, clock, max_joining)?;
        Some(ThreadLink { shared: self.shared.clone(), desk, board: self.clone() })
    }
}

impl Drop for Switchboard {
    fn drop(&mut self) {
        lock(&self.shared).orders.dropped = true;
        self.seat.wake();
    }
}

/// A transport's task, with the timer and the orders of the lobby if it has one.
struct Routed<T> {
    task: T,
    lobby: Option<Arc<Mutex<Shared>>>,
}

impl<T: Task> Task for Routed<T> {
    fn source_ready(&mut self, source: usize) {
        self.task.source_ready(source);
    }

    fn run(&mut self, buffers: &mut ReceiveBuffers) -> Next {
        let next = self.task.run(buffers);
        let Some(shared) = &self.lobby else { return next };
        let now = Instant::now();
        let mut shared = lock(shared);
        let deadline = shared.expire(now);
        match next {
            Next::At(_) if !shared.orders.outbox.is_empty() || !shared.orders.resumed.is_empty() => {
                Next::Again
            }
            Next::At(at) => Next::At(at.into_iter().chain(deadline).min()),
            next => next,
        }
    }
}

/// One game's [`Link`], whose work is done on the I/O thread.
pub(crate) struct ThreadLink {
    shared: Arc<Mutex<Shared>>,
    desk: usize,
    board: Arc<Switchboard>,
}

impl ThreadLink {
    /// Starts the task that `build` makes, and returns the only link to it.
    pub(crate) fn spawn<T: Task + 'static>(
        io: &IoThread,
        clock: &Clock,
        limits: LinkLimits,
        build: impl FnOnce(&Seat, Exchange) -> std::io::Result<T>,
    ) -> Result<Self, LinkError> {
        Switchboard::spawn(io, Routing::Sole(clock), limits, build).map(Switchboard::into_sole)
    }
}

impl Link for ThreadLink {
    fn receive(&mut self, _now: Duration, inbox: &mut Inbox) {
        let mut shared = lock(&self.shared);
        shared.receive(self.desk, inbox);
        let resumed = !shared.orders.resumed.is_empty();
        drop(shared);
        if resumed {
            self.board.seat.wake();
        }
    }

    fn send(&mut self, _now: Duration, outbox: &mut Outbox) {
        let mut shared = lock(&self.shared);
        // With nothing open the task may have finished, and would never empty the queue.
        if outbox.is_empty() || shared.slots.is_empty() {
            return outbox.clear();
        }
        for (conn, _, bytes) in outbox.iter() {
            if let Some(slot) = shared.slots.get_mut(&conn) {
                slot.handed_over += bytes.len();
            }
        }
        if shared.routes_by_path() {
            // Trading buffers would in time leave every match with one that is large enough for all of them.
            while let Some((conn, item, bytes)) = outbox.pop() {
                shared.orders.outbox.push(conn, item, bytes);
            }
            outbox.clear();
        } else {
            shared.orders.outbox.append(outbox);
        }
        drop(shared);
        self.board.seat.wake();
    }

    fn stats(&self, _now: Duration, conn: ConnId) -> Option<LinkStats> {
        let shared = lock(&self.shared);
        let slot = shared.slots.get(&conn)?;
        slot.stats.map(|stats| LinkStats {
            backlog: stats.backlog + slot.handed_over,
            datagrams_dropped: stats.datagrams_dropped + slot.mailbox.datagrams_dropped(),
            ..stats
        })
    }

    fn ready_at(&mut self, now: Duration, waker: &Waker) -> Option<Duration> {
        let real = Instant::now();
        lock(&self.shared).is_ready(real, self.desk, waker).then_some(now)
    }
}

impl Drop for ThreadLink {
    fn drop(&mut self) {
        lock(&self.shared).detach(self.desk);
        self.board.seat.wake();
    }
}
