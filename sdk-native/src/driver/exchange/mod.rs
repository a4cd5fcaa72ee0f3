//! The hand-off between the threads of games and the task that runs their transport.
//!
//! The task holds the [`Exchange`], and each game a [`ThreadLink`] from the [`Switchboard`]. One lock guards what
//! they share, and nobody encrypts or makes a system call while holding it.

mod link;
mod lobby;
mod shared;

use std::sync::{Arc, Mutex};
use std::task::Waker;
use std::time::{Duration, Instant};

use lanewire_core::link::{
    CloseCode, ConnId, ConnInfo, Disconnect, LinkStats, Mailbox, Origin, Outbox, Reason,
};

pub(crate) use self::link::{Switchboard, ThreadLink};
use self::shared::Shared;
use super::lock;
use crate::clock::Clock;

/// Which game gets a connection.
#[derive(Clone, Copy)]
pub(crate) enum Routing<'a> {
    /// There is one game, with this clock, and it gets each as it opens.
    Sole(&'a Clock),
    /// The game whose path the connection asks for, which it must do within this time.
    ByPath(Duration),
}

/// What the games have asked of the task.
#[derive(Default)]
pub(crate) struct Orders {
    pub(crate) outbox: Outbox,
    /// Connections whose mailboxes were full and now have room.
    pub(crate) resumed: Vec<ConnId>,
    /// Whether the switchboard and its links are gone, so that the task should close everything and finish.
    pub(crate) dropped: bool,
}

/// The task's side.
pub(crate) struct Exchange {
    shared: Arc<Mutex<Shared>>,
    next_id: u64,
    waking: Vec<Waker>,
}

impl Exchange {
    /// Adds the games' new orders to `orders`.
    pub(crate) fn take_orders(&self, orders: &mut Orders) {
        let mut shared = lock(&self.shared);
        orders.outbox.append(&mut shared.orders.outbox);
        orders.resumed.append(&mut shared.orders.resumed);
        orders.dropped = shared.orders.dropped;
    }

    /// Reports a new connection.
    pub(crate) fn open(&mut self, info: ConnInfo, stats: LinkStats) -> ConnId {
        let (conn, now) = (self.new_id(), Instant::now());
        lock(&self.shared).open(now, conn, Some(info), stats);
        conn
    }

    /// Reports a connection that could not be made.
    pub(crate) fn fail(&mut self, disconnect: Disconnect) {
        let (conn, now) = (self.new_id(), Instant::now());
        let mut shared = lock(&self.shared);
        shared.open(now, conn, None, LinkStats::default());
        shared.close(now, conn, disconnect);
    }

    /// Lets `fill` add to an open connection's mailbox, and gives it the time to stamp arrivals with.
    ///
    /// If it leaves no room for streams, the connection is in [`Orders::resumed`] once there is.
    pub(crate) fn deliver<R>(
        &self,
        conn: ConnId,
        fill: impl FnOnce(&mut Mailbox, Duration) -> R,
    ) -> Option<R> {
        let now = Instant::now();
        lock(&self.shared).deliver(now, conn, fill)
    }

    /// Updates an open connection's figures, which now account for `taken` more of the game's bytes.
    pub(crate) fn publish(&self, conn: ConnId, stats: LinkStats, taken: usize) {
        if let Some(slot) = lock(&self.shared).slots.get_mut(&conn) {
            slot.stats = slot.stats.and(Some(stats));
            slot.handed_over = slot.handed_over.saturating_sub(taken);
        }
    }

    /// Reports the end of a connection, unless it has been reported.
    pub(crate) fn close(&self, conn: ConnId, disconnect: Disconnect) {
        let now = Instant::now();
        lock(&self.shared).close(now, conn, disconnect);
    }

    /// The connections that count against the task's limit.
    pub(crate) fn connections(&self) -> usize {
        lock(&self.shared).connections()
    }

    /// Whether a game has lately waited for arrivals, and so takes each at once and not at its next tick.
    pub(crate) fn game_waits(&self) -> bool {
        let now = Instant::now();
        lock(&self.shared).game_waits(now)
    }

    /// Wakes the games that wait and for which something has arrived.
    pub(crate) fn notify(&mut self) {
        self.waking.append(&mut lock(&self.shared).to_wake);
        self.waking.drain(..).for_each(Waker::wake);
    }

    fn new_id(&mut self) -> ConnId {
        self.next_id += 1;
        ConnId(self.next_id - 1)
    }
}

/// However the task ends, each connection gets its `Closed`.
impl Drop for Exchange {
    fn drop(&mut self) {
        let disconnect =
            Disconnect::abrupt(Origin::Link, Reason::new(CloseCode::LINK, "network I/O stopped"));
        let conns: Vec<_> = lock(&self.shared).slots.keys().copied().collect();
        conns.into_iter().for_each(|conn| self.close(conn, disconnect.clone()));
        self.notify();
    }
}
