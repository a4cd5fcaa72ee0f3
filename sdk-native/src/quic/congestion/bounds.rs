//! The floor under CUBIC's window, and the ceiling over it.

use std::time::{Duration, Instant};

use super::delay::{Delay, Round};
use crate::driver::limits::FLOOR_RATE;
use crate::quic::config::ACK_DELAY;

/// Loss beside a queue this long is not random.
const LOSSY_QUEUE: Duration = Duration::from_millis(15);

/// The longest queue that a full window may keep up.
const MAX_QUEUE: Duration = Duration::from_millis(25);

/// The share of packets lost that means congestion even with no queue, as behind a policer.
const HEAVY_LOSS: f64 = 0.35;

/// The same for a sender whose window has been full for [`SATURATED_ROUNDS`]. It may have filled a queue before
/// the path's own round trip could be seen.
const SATURATED_LOSS: f64 = 0.15;
const SATURATED_ROUNDS: u32 = 10;

/// The weight of one packet in the average of loss.
const LOSS_GAIN: f64 = 1.0 / 128.0;

/// QUIC's packet, which never changes size here.
const PACKET_BYTES: u64 = 1200;

/// Holds a game's rate through random loss. It gives way to loss that comes with a queue, or is very heavy.
#[derive(Clone, Copy, Debug)]
pub(super) struct Floor {
    /// How much of [`FLOOR_RATE`] applies. It changes at most once a round trip.
    share: f64,
    changed: Instant,
    loss: f64,
}

impl Floor {
    pub(super) fn new(now: Instant) -> Self {
        Self { share: 1.0, changed: now, loss: 0.0 }
    }

    pub(super) fn acknowledged(&mut self, now: Instant, sent: Instant, app_limited: bool, delay: &Delay) {
        self.loss *= 1.0 - LOSS_GAIN;
        if !app_limited && sent > self.changed && self.share < 1.0 && !self.is_congested(delay) {
            (self.share, self.changed) = ((self.share + 0.02).min(1.0), now);
        }
    }

    pub(super) fn lost(&mut self, now: Instant, sent: Instant, bytes: u64, delay: &Delay) {
        self.loss = 1.0 - (1.0 - self.loss) * (1.0 - LOSS_GAIN).powf(bytes.div_ceil(PACKET_BYTES) as f64);
        if sent > self.changed && self.is_congested(delay) {
            (self.share, self.changed) = (self.share * 0.7, now);
        }
    }

    fn is_congested(&self, delay: &Delay) -> bool {
        let bearable = if delay.full_rounds() < SATURATED_ROUNDS { HEAVY_LOSS } else { SATURATED_LOSS };
        delay.queue() > LOSSY_QUEUE || self.loss > bearable
    }

    pub(super) fn window(&self, base_rtt: Duration) -> u64 {
        // A packet stays in flight until its delayed acknowledgement, and a lost one for longer.
        (self.share * FLOOR_RATE * (base_rtt + 2 * ACK_DELAY).as_secs_f64()) as u64
    }
}

/// Keeps a sender that fills its window from filling a deep buffer too, where snapshots would wait.
///
/// If the delay is not this sender's doing, the ceiling falls until [`Delay`] can see that, and then climbs.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ceiling {
    window: u64,
    lowered: Instant,
    /// Whether the queue has outlasted one cut.
    falling: bool,
}

impl Ceiling {
    pub(super) fn new(now: Instant) -> Self {
        Self { window: u64::MAX, lowered: now, falling: false }
    }

    /// `window` is what the connection has now, ceiling included.
    pub(super) fn follow(&mut self, now: Instant, round: Round, delay: &Delay, window: u64) {
        match delay.queue() > MAX_QUEUE {
            _ if round.first_sent <= self.lowered => {}
            true if round.window_full => {
                let fit = delay.base().div_duration_f64(delay.base() + delay.queue());
                let factor = if self.falling { 0.5 } else { fit.max(0.5) };
                let window = ((window as f64 * factor) as u64).max(2 * PACKET_BYTES);
                *self = Self { window, lowered: now, falling: true };
            }
            true => {}
            false => {
                self.window = self.window.saturating_add((self.window / 8).max(PACKET_BYTES / 2));
                self.falling = false;
            }
        }
    }

    pub(super) fn window(&self) -> u64 {
        self.window
    }
}
