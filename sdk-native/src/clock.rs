//! The time that an endpoint gives its core and its links: real, or moved by hand.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// A source of time that starts at zero. Clones tell the same time.
#[derive(Clone, Debug)]
pub struct Clock(Source);

#[derive(Clone, Debug)]
enum Source {
    Real { origin: Instant },
    Manual { nanos: Arc<AtomicU64> },
}

impl Clock {
    /// A clock that follows the system's monotonic one.
    pub fn real() -> Self {
        Self(Source::Real { origin: Instant::now() })
    }

    /// A virtual clock, which only [`advance`](Self::advance) moves. Sockets keep real timers under it.
    pub fn manual() -> Self {
        Self(Source::Manual { nanos: Arc::default() })
    }

    /// Whether this is a [`manual`](Self::manual) clock.
    #[doc(hidden)]
    pub fn is_manual(&self) -> bool {
        matches!(self.0, Source::Manual { .. })
    }

    /// The time since the clock was made.
    pub fn now(&self) -> Duration {
        match &self.0 {
            Source::Real { origin } => origin.elapsed(),
            Source::Manual { nanos } => Duration::from_nanos(nanos.load(Ordering::Relaxed)),
        }
    }

    /// What [`now`](Self::now) gave at `instant`, which has only just passed.
    pub(crate) fn at(&self, instant: Instant) -> Duration {
        match &self.0 {
            Source::Real { origin } => instant.saturating_duration_since(*origin),
            Source::Manual { .. } => self.now(),
        }
    }

    /// Lets time pass: a manual clock jumps, and a real one sleeps.
    pub fn advance(&self, by: Duration) {
        match &self.0 {
            Source::Real { .. } => std::thread::sleep(by),
            Source::Manual { nanos } => {
                let by = u64::try_from(by.as_nanos()).unwrap_or(u64::MAX);
                _ = nanos
                    .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |now| Some(now.saturating_add(by)));
            }
        }
    }
}
