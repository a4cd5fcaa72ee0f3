//! Congestion control: CUBIC between a floor and a ceiling.
//!
//! CUBIC reads every loss as congestion, so on a lossy radio link its window falls under what a game sends
//! in one round trip. It also reads nothing else, so it fills a deep buffer and every snapshot waits there.
//! The floor answers the first and the ceiling the second. `docs/performance.md` has the measurements.

mod bounds;
mod delay;

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use quinn_proto::congestion::{BbrConfig, Controller, ControllerFactory, CubicConfig, NewRenoConfig};
use quinn_proto::{Connection, RttEstimator};

use self::bounds::{Ceiling, Floor};
use self::delay::Delay;
use crate::link_options::Congestion;

impl Congestion {
    pub(super) fn factory(self) -> Arc<dyn ControllerFactory + Send + Sync> {
        match self {
            Self::BoundedCubic => Arc::new(BoundedCubicFactory),
            Self::NewReno => Arc::new(NewRenoConfig::default()),
            Self::Cubic => Arc::new(CubicConfig::default()),
            Self::Bbr => Arc::new(BbrConfig::default()),
        }
    }
}

struct BoundedCubicFactory;

impl ControllerFactory for BoundedCubicFactory {
    fn build(self: Arc<Self>, now: Instant, mtu: u16) -> Box<dyn Controller> {
        Box::new(BoundedCubic {
            cubic: Arc::new(CubicConfig::default()).build(now, mtu),
            floor: Floor::new(now),
            ceiling: Ceiling::new(now),
            delay: Delay::default(),
            smoothed_rtt: Duration::ZERO,
            is_measured: false,
            just_acknowledged: 0,
            pass: Pass::default(),
        })
    }
}

/// Leave to send one packet past a full window.
///
/// In a blackout the window fills and QUIC's probes back off to many seconds, so play would not resume
/// until long after the path does. A packet now and then finds the healed path at once.
#[derive(Clone, Default)]
pub(super) struct Pass(Arc<AtomicBool>);

impl Pass {
    /// Grants the connection one packet, until the result is dropped.
    pub(super) fn grant(quic: &Connection) -> Option<impl Drop + use<>> {
        struct Granted(Pass);
        impl Drop for Granted {
            fn drop(&mut self) {
                self.0.0.store(false, Ordering::Relaxed);
            }
        }
        // quinn lends out its controller only to be read or cloned, and a clone shares the flag.
        let pass = quic.congestion_state().clone_box().into_any().downcast::<BoundedCubic>().ok()?.pass;
        pass.0.store(true, Ordering::Relaxed);
        Some(Granted(pass))
    }
}

struct BoundedCubic {
    cubic: Box<dyn Controller>,
    floor: Floor,
    ceiling: Ceiling,
    delay: Delay,
    smoothed_rtt: Duration,
    is_measured: bool,
    /// The bytes in the batch of acknowledgements that is being handled.
    just_acknowledged: u64,
    pass: Pass,
}

impl BoundedCubic {
    fn bounded(&self) -> u64 {
        self.cubic.window().max(self.floor.window(self.delay.base())).min(self.ceiling.window())
    }
}

impl Controller for BoundedCubic {
    fn on_sent(&mut self, now: Instant, bytes: u64, last_packet_number: u64) {
        self.pass.0.store(false, Ordering::Relaxed);
        self.cubic.on_sent(now, bytes, last_packet_number);
    }

    fn on_ack(&mut self, now: Instant, sent: Instant, bytes: u64, app_limited: bool, rtt: &RttEstimator) {
        // A window that the ceiling hides is not being tried, so it must not grow.
        let hidden = self.cubic.window() >= self.ceiling.window();
        self.cubic.on_ack(now, sent, bytes, app_limited || hidden, rtt);
        self.smoothed_rtt = rtt.get();
        self.just_acknowledged += bytes;
        // Only quinn's figure leaves out the time that the other side held its acknowledgement. But it is
        // a guess until the first batch has been handled.
        let sample = if self.is_measured { (now - sent).min(rtt.get()) } else { now - sent };
        self.delay.acknowledged(now, sent, sample, app_limited);
        self.floor.acknowledged(now, sent, app_limited, &self.delay);
    }

    fn on_end_acks(&mut self, now: Instant, in_flight: u64, app_limited: bool, largest_acked: Option<u64>) {
        self.cubic.on_end_acks(now, in_flight, app_limited, largest_acked);
        self.is_measured |= self.just_acknowledged > 0;
        let in_flight = in_flight + std::mem::take(&mut self.just_acknowledged);
        if let Some(round) = self.delay.settle(now, in_flight, self.smoothed_rtt) {
            self.ceiling.follow(now, round, &self.delay, self.bounded());
        }
    }

    fn on_congestion_event(&mut self, now: Instant, sent: Instant, is_persistent: bool, lost_bytes: u64) {
        self.cubic.on_congestion_event(now, sent, is_persistent, lost_bytes);
        self.floor.lost(now, sent, lost_bytes, &self.delay);
    }

    fn on_mtu_update(&mut self, mtu: u16) {
        self.cubic.on_mtu_update(mtu);
    }

    fn window(&self) -> u64 {
        if self.pass.0.load(Ordering::Relaxed) { u64::from(u32::MAX) } else { self.bounded() }
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(Self { cubic: self.cubic.clone_box(), pass: self.pass.clone(), ..*self })
    }

    fn initial_window(&self) -> u64 {
        self.cubic.initial_window()
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}
