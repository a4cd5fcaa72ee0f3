//! What pings and reports tell of the path: how much it loses, and how much may be on it.
//!
//! The [`Window`] keeps the path's queue short. A path with a small buffer drops packets before it shows a
//! queue, so loss lowers a ceiling on the window, down to a floor that keeps a game flowing through random loss.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::wire::Report;
use crate::driver::Window;
use crate::driver::limits::FLOOR_RATE;

/// The floor in bytes, for a round trip too short for [`FLOOR_RATE`].
const MIN_CEILING: usize = 16 << 10;

/// A window leaves in one burst, which the other side's socket must hold.
const MAX_CEILING: usize = 512 << 10;

const MAX_MARKS: usize = 64;

pub(super) struct Path {
    pub(super) window: Window,
    ceiling: usize,
    cut_at: Instant,
    /// Unanswered pings, each with the count of the UDP packets up to the one that carried it.
    marks: VecDeque<([u8; 8], u64)>,
    pub(super) pinged_at: Instant,
    pub(super) packets_lost: u64,
}

impl Path {
    pub(super) fn new(now: Instant) -> Self {
        let (window, marks) = (Window::new(), VecDeque::new());
        Self { window, ceiling: MAX_CEILING, cut_at: now, marks, pinged_at: now, packets_lost: 0 }
    }

    /// The time after which an answer is overdue.
    pub(super) fn patience(&self) -> Duration {
        2 * self.window.rtt() + Duration::from_millis(20)
    }

    /// `send` puts the ping on the wire, and returns the count of UDP packets sent.
    pub(super) fn ping(&mut self, now: Instant, send: impl FnOnce([u8; 8]) -> u64) {
        let ping = self.window.ping_over_loss(now);
        if self.marks.len() == MAX_MARKS {
            self.marks.pop_front();
        }
        self.marks.push_back((ping, send(ping)));
        self.pinged_at = now;
    }

    pub(super) fn report(&mut self, now: Instant, report: Report) {
        let Some(index) = self.marks.iter().position(|(ping, _)| *ping == report.ping) else { return };
        let lost = self.marks[index].1.saturating_sub(report.packets);
        self.marks.drain(..=index);
        self.window.pong(now, &report.ping);
        if lost <= self.packets_lost {
            self.ceiling += self.ceiling / 64;
        } else if now >= self.cut_at + self.window.rtt() {
            (self.ceiling, self.cut_at) = (self.ceiling.min(self.window.size()) * 7 / 10, now);
        }
        self.packets_lost = self.packets_lost.max(lost);
        let floor = (FLOOR_RATE * self.window.base_rtt().as_secs_f64()) as usize;
        self.ceiling = self.ceiling.max(floor).clamp(MIN_CEILING, MAX_CEILING);
        self.window.cap(self.ceiling);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Fills the window for 200 round trips of 50 ms, on a path that drops what `arrives` does not keep of
    /// each flight's 1,000-byte packets. Returns the packets sent and lost in the last 100.
    fn saturate(arrives: impl Fn(u64) -> u64) -> (u64, u64) {
        let mut now = Instant::now();
        let (mut path, mut sent, mut packets, mut halfway) = (Path::new(now), 0, 0, (0, 0));
        for round in 1..=200 {
            let flight = path.window.size() as u64 / 1000;
            path.window.note_sent(flight as usize * 1000);
            (sent, packets) = (sent + flight, packets + arrives(flight));
            path.ping(now, |_| sent);
            now += Duration::from_millis(50);
            path.report(now, Report { ping: path.marks[0].0, packets, limit: 0 });
            if round == 100 {
                halfway = (sent, path.packets_lost);
            }
        }
        (sent - halfway.0, path.packets_lost - halfway.1)
    }

    #[test]
    fn a_bottleneck_with_no_buffer_is_mostly_filled_and_little_is_lost() {
        let (sent, lost) = saturate(|flight| flight.min(100));
        assert!(sent > 7000 && (1..sent / 50).contains(&lost), "{lost} of {sent}");
    }

    #[test]
    fn random_loss_leaves_the_floor() {
        let (sent, lost) = saturate(|flight| flight * 9 / 10);
        assert!(sent * 1000 >= 5 * FLOOR_RATE as u64 && lost >= sent / 10, "{lost} of {sent}");
    }
}
