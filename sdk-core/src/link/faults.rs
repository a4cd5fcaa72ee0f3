//! A seeded model of one direction of a bad network: it decides each packet's fate and holds it in flight.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

/// How long a packet may wait at a bandwidth limit before the bottleneck drops it, unless told otherwise.
const BOTTLENECK_BUFFER: Duration = Duration::from_millis(50);

/// A reordered or repeated packet is late by up to this or the delay, whichever is longer. It spans a few
/// ticks, so that packets sent a tick apart change places even on a link with no delay.
const MIN_LATENESS: Duration = Duration::from_millis(50);

/// The longest delay or jitter, which keeps sums of times far from overflow.
const MAX_DELAY: Duration = Duration::from_secs(86_400);

/// The most packets in flight on one path. More are lost.
const MAX_IN_FLIGHT: usize = 1 << 16;

/// What is wrong with a simulated network. The default is a perfect one with no delay.
///
/// A chance is clamped to `0.0..=1.0`, and NaN counts as 0.
///
/// ```
/// # use {lanewire_core::link::Faults, std::time::Duration};
/// let bad_wifi = Faults::default().loss(0.05).delay(Duration::from_millis(40)).reordering(0.01);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct Faults {
    loss: f64,
    delay: Duration,
    jitter: Duration,
    reordering: f64,
    duplication: f64,
    bandwidth: Option<u64>,
    partitioned: bool,
}

impl Faults {
    /// Loses each packet with this chance. A chance of 1 is a partition.
    pub fn loss(self, chance: f64) -> Self {
        Self { loss: clamp_chance(chance), ..self }
    }

    /// Delays each packet by this much, one way, up to a day.
    pub fn delay(self, one_way: Duration) -> Self {
        Self { delay: one_way.min(MAX_DELAY), ..self }
    }

    /// Adds a random delay of up to this much. Packets keep their order.
    pub fn jitter(self, up_to: Duration) -> Self {
        Self { jitter: up_to.min(MAX_DELAY), ..self }
    }

    /// Holds each packet back with this chance, by up to 50 ms or the delay, so that later ones pass it.
    pub fn reordering(self, chance: f64) -> Self {
        Self { reordering: clamp_chance(chance), ..self }
    }

    /// Delivers a second, late copy of each packet with this chance.
    pub fn duplication(self, chance: f64) -> Self {
        Self { duplication: clamp_chance(chance), ..self }
    }

    /// Carries at most this many bytes a second, and at least one.
    pub fn bytes_per_second(self, bytes_per_second: u64) -> Self {
        Self { bandwidth: Some(bytes_per_second.max(1)), ..self }
    }

    /// Lets nothing through.
    pub fn partition(self) -> Self {
        Self { partitioned: true, ..self }
    }

    /// Ends a [`partition`](Self::partition), and keeps the other faults.
    pub fn heal(self) -> Self {
        Self { partitioned: false, ..self }
    }

    pub(super) fn is_cut(&self) -> bool {
        self.partitioned || self.loss >= 1.0
    }

    pub(super) fn mean_delay(&self) -> Duration {
        self.delay + self.jitter / 2
    }

    pub(super) fn capacity(&self) -> Option<u64> {
        self.bandwidth
    }
}

fn clamp_chance(chance: f64) -> f64 {
    if chance.is_nan() { 0.0 } else { chance.clamp(0.0, 1.0) }
}

/// Which way packets travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Direction {
    /// From the client to the server.
    ToServer,
    /// From the server to the client.
    ToClient,
}

/// What became of a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It will arrive, once or twice.
    InFlight,
    /// It will not.
    Lost,
}

/// One direction of a network with [`Faults`]. Each packet is some bytes and a label of the caller's.
///
/// A packet's fate is fixed when it is sent. The same seed and calls give the same arrivals.
#[derive(Debug)]
pub struct FaultyPath<T> {
    faults: Faults,
    rng: fastrand::Rng,
    /// Arrival time, then order of sending, then the index in `slots`.
    arrivals: BinaryHeap<Reverse<(Duration, u64, usize)>>,
    slots: Vec<(T, Vec<u8>)>,
    free_slots: Vec<usize>,
    sent: u64,
    buffer: Duration,
    free_at: Duration,
    last_in_order: Duration,
}

impl<T: Copy> FaultyPath<T> {
    /// An empty path.
    pub fn new(faults: Faults, seed: u64) -> Self {
        Self {
            faults,
            rng: fastrand::Rng::with_seed(seed),
            arrivals: BinaryHeap::new(),
            slots: Vec::new(),
            free_slots: Vec::new(),
            sent: 0,
            buffer: BOTTLENECK_BUFFER,
            free_at: Duration::ZERO,
            last_in_order: Duration::ZERO,
        }
    }

    /// The faults in force.
    pub fn faults(&self) -> Faults {
        self.faults
    }

    /// Changes the faults for later packets. With a shorter delay they overtake those in flight.
    pub fn set_faults(&mut self, faults: Faults) {
        if faults.bandwidth != self.faults.bandwidth {
            self.free_at = Duration::ZERO;
        }
        if faults.bandwidth != self.faults.bandwidth || faults.delay < self.faults.delay {
            self.last_in_order = Duration::ZERO;
        }
        self.faults = faults;
    }

    /// Lets packets wait this long at a bandwidth limit, in place of 50 ms, before it drops them.
    pub fn set_buffer(&mut self, buffer: Duration) {
        self.buffer = buffer.min(MAX_DELAY);
    }

    /// When the bandwidth limit will have passed everything sent so far.
    pub fn free_at(&self) -> Duration {
        self.free_at
    }

    /// Sends a packet.
    pub fn send(&mut self, now: Duration, label: T, bytes: &[u8]) -> Fate {
        let faults = self.faults;
        if faults.is_cut() || self.free_at > now + self.buffer || self.arrivals.len() >= MAX_IN_FLIGHT {
            return Fate::Lost;
        }
        let nanos = faults.bandwidth.map_or(0, |rate| (bytes.len() as u64 * 1_000_000_000).div_ceil(rate));
        self.free_at = self.free_at.max(now) + Duration::from_nanos(nanos);
        if self.rng.f64() < faults.loss {
            return Fate::Lost;
        }
        let on_time = self.last_in_order.max(self.free_at + faults.delay + self.up_to(faults.jitter));
        self.last_in_order = on_time;
        let lateness = faults.delay.max(MIN_LATENESS);
        let held = if self.rng.f64() < faults.reordering { self.up_to(lateness) } else { Duration::ZERO };
        self.schedule(on_time + held, label, bytes);
        if self.rng.f64() < faults.duplication {
            let at = on_time + self.up_to(lateness);
            self.schedule(at, label, bytes);
        }
        Fate::InFlight
    }

    /// When the next packet arrives.
    pub fn next_arrival(&self) -> Option<Duration> {
        self.arrivals.peek().map(|Reverse((at, ..))| *at)
    }

    /// Takes the next packet that has arrived by `now`.
    pub fn receive(&mut self, now: Duration) -> Option<(T, &[u8])> {
        self.next_arrival().filter(|at| *at <= now)?;
        let Reverse((_, _, slot)) = self.arrivals.pop()?;
        self.free_slots.push(slot);
        let (label, bytes) = &self.slots[slot];
        Some((*label, bytes))
    }

    fn up_to(&mut self, most: Duration) -> Duration {
        Duration::from_nanos(self.rng.u64(0..=most.as_nanos() as u64))
    }

    fn schedule(&mut self, at: Duration, label: T, bytes: &[u8]) {
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.slots.push((label, Vec::new()));
            self.slots.len() - 1
        });
        self.slots[slot].0 = label;
        bytes.clone_into(&mut self.slots[slot].1);
        self.sent += 1;
        self.arrivals.push(Reverse((at, self.sent, slot)));
    }
}
