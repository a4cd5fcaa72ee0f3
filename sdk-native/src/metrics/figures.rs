//! One server's figures. Its game's thread writes them and a scrape reads them, and neither waits.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use lanewire_core::CallError;
use lanewire_core::link::CloseCode;

use crate::driver::Newcomers;

/// The upper bounds of the buckets of a tick's time, in seconds.
pub(super) const TICK_BOUNDS: [f64; 11] =
    [0.0001, 0.00025, 0.0005, 0.001, 0.002, 0.004, 0.008, 0.016, 0.033, 0.1, f64::INFINITY];

/// Close codes below this are counted one by one. A peer chooses its code, so the rest share two counters.
const SINGLE_CODES: usize = 30;

pub(super) const CALL_REASONS: [&str; 4] = ["rate_limited", "not_owner", "entity_gone", "other"];

#[derive(Debug, Default)]
pub(super) struct Figure(AtomicU64);

impl Figure {
    pub(super) fn add(&self, amount: u64) {
        self.0.fetch_add(amount, Ordering::Relaxed);
    }

    pub(super) fn set(&self, value: u64) {
        self.0.store(value, Ordering::Relaxed);
    }

    pub(super) fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

#[derive(Debug, Default)]
pub(super) struct Figures {
    /// The first address of each of its listeners, and the handshakes there. Other servers may share them.
    pub(super) listeners: Vec<(SocketAddr, Newcomers)>,
    pub(super) peers: Figure,
    pub(super) away: Figure,
    pub(super) joining: Figure,
    pub(super) entities: Figure,
    pub(super) joins: Figure,
    pub(super) resumes: Figure,
    pub(super) ticks: [Figure; TICK_BOUNDS.len()],
    pub(super) tick_nanos: Figure,
    /// In the order of [`TRAFFIC`](super::recorder::TRAFFIC).
    pub(super) traffic: [Figure; super::recorder::TRAFFIC.len()],
    pub(super) closes: ByCode,
    pub(super) joins_failed: ByCode,
    pub(super) calls_refused: [Figure; CALL_REASONS.len()],
}

impl Figures {
    pub(super) fn count_tick(&self, time: Duration) {
        self.ticks[TICK_BOUNDS.partition_point(|bound| *bound < time.as_secs_f64())].add(1);
        self.tick_nanos.add(time.as_nanos() as u64);
    }

    pub(super) fn count_refused_call(&self, reason: &CallError) {
        let index = match reason {
            CallError::RateLimited => 0,
            CallError::NotOwner => 1,
            CallError::EntityGone => 2,
            _ => 3,
        };
        self.calls_refused[index].add(1);
    }
}

#[derive(Debug, Default)]
pub(super) struct ByCode {
    single: [Figure; SINGLE_CODES],
    game: Figure,
    other: Figure,
}

impl ByCode {
    pub(super) fn count(&self, code: CloseCode) {
        let shared = if code.as_game().is_some() { &self.game } else { &self.other };
        self.single.get(code.number() as usize).unwrap_or(shared).add(1);
    }

    /// Each label and its count.
    pub(super) fn counts(&self) -> Vec<(String, u64)> {
        let name = |number| CloseCode::from_number(number).to_string().replace(' ', "_");
        let single = (0..).map(name).zip(&self.single);
        let shared = [("game".to_owned(), &self.game), ("other".to_owned(), &self.other)];
        single.chain(shared).map(|(name, count)| (name, count.get())).collect()
    }
}
