//! How fast a connection may send: its round-trip time, retry intervals and congestion window.

use std::time::Duration;

use super::timing::{MAX_RETRY, Timing};

/// The protocol allows 64 unacknowledged frames. The last is kept for a keep-alive.
pub(super) const MAX_WINDOW: usize = 63;

/// The window's start and floor. A smaller one would stall a game on a path that loses frames without being full.
pub(super) const MIN_WINDOW: usize = 8;

const ASSUMED_RTT: Duration = Duration::from_millis(100);

/// How long a receiver may hold back an acknowledgement.
pub(super) const ACK_DELAY: Duration = Duration::from_millis(100);

pub(super) struct Pace {
    timing: Timing,
    rtt: Option<Duration>,
    /// Acknowledgements in a row that came after the frame's timer, and so measured nothing.
    late: u32,
    window: usize,
    /// The window grows by a frame for each frame acknowledged up to here, and by one for each window beyond.
    threshold: usize,
    credit: usize,
    /// The last transmission before the window was cut. Losses up to it belong to the same congestion.
    cut_at: u64,
}

impl Pace {
    pub(super) fn new(timing: Timing) -> Self {
        Self { timing, rtt: None, late: 0, window: MIN_WINDOW, threshold: MAX_WINDOW, credit: 0, cut_at: 0 }
    }

    pub(super) fn rtt(&self) -> Option<Duration> {
        self.rtt
    }

    pub(super) fn rtt_or_guess(&self) -> Duration {
        self.rtt.unwrap_or(ASSUMED_RTT)
    }

    pub(super) fn window(&self) -> usize {
        self.window
    }

    pub(super) fn measured(&mut self, sample: Duration) {
        self.rtt = Some(self.rtt.map_or(sample, |rtt| (rtt * 7 + sample) / 8));
        self.late = 0;
    }

    pub(super) fn acknowledged_late(&mut self) {
        self.late = self.late.saturating_add(1);
    }

    /// The wait for an acknowledgement of a frame whose timer has run out `expiries` times.
    pub(super) fn retry_after(&self, expiries: u32) -> Duration {
        let first = (self.rtt_or_guess() * 5 / 2 + ACK_DELAY).min(MAX_RETRY);
        let (factor, most) = match expiries {
            // If the path has slowed, every frame is retried and none is measured until the wait grows.
            0 => (1 << (self.late / 2).min(5), self.timing.timeout() / 4),
            1 => (2, self.timing.max_backoff()),
            _ => (3 << (expiries - 2).min(5), self.timing.max_backoff()),
        };
        (first * factor).min(most).clamp(first, MAX_RETRY)
    }

    /// The frame of the `order`th transmission arrived at the first attempt.
    pub(super) fn arrived(&mut self, order: u64) {
        if order > self.cut_at {
            self.credit += 1;
            if self.window < self.threshold || self.credit >= self.window {
                (self.window, self.credit) = ((self.window + 1).min(MAX_WINDOW), 0);
            }
        }
    }

    /// The `order`th transmission of `total` seems lost.
    pub(super) fn lost(&mut self, order: u64, total: u64) {
        if order > self.cut_at {
            self.window = (self.window / 2).max(MIN_WINDOW);
            (self.threshold, self.credit, self.cut_at) = (self.window, 0, total);
        }
    }
}
