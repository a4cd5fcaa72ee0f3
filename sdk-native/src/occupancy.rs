//! How long a server has been without players.

use std::time::Duration;

use lanewire_core::session::ServerEvent;

use crate::Server;

/// Follows the events that the game has polled, so it agrees with the game about who is here.
#[derive(Debug)]
pub(crate) struct Occupancy {
    present: usize,
    /// When the server started, or a peer last left.
    since: Duration,
}

impl Occupancy {
    pub(crate) fn new(now: Duration) -> Self {
        Self { present: 0, since: now }
    }

    pub(crate) fn observe(&mut self, event: &ServerEvent, now: Duration) {
        match event {
            ServerEvent::Joined(_) => self.present += 1,
            ServerEvent::Left(..) => (self.present, self.since) = (self.present.saturating_sub(1), now),
            _ => {}
        }
    }
}

impl Server {
    /// The time since the last peer left, or since the start if none has joined. It is zero while anyone is
    /// between `Joined` and `Left`: a peer that is away counts, and a client that is still joining does not.
    pub fn empty_for(&self) -> Duration {
        match self.occupancy {
            Occupancy { present: 0, since } => self.clock.now().saturating_sub(since),
            _ => Duration::ZERO,
        }
    }
}
