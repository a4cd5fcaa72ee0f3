//! The intervals that follow from an endpoint's timeout, and the alarm that every timer is made of.

use std::time::Duration;

/// The longest wait before any frame is sent again.
pub(super) const MAX_RETRY: Duration = Duration::from_secs(5);

const FIRST_HANDSHAKE_RETRY: Duration = Duration::from_millis(200);

/// How long a partner may be silent. The other intervals are shares of it, so that the number of attempts that
/// must all be lost to end a live connection is the same for any timeout.
#[derive(Clone, Copy, Debug)]
pub(super) struct Timing {
    timeout: Duration,
}

impl Timing {
    /// The limits keep every share above zero and every sum far from overflow.
    pub(super) fn new(timeout: Duration) -> Self {
        Self { timeout: timeout.clamp(Duration::from_millis(32), Duration::from_secs(365 * 86_400)) }
    }

    pub(super) fn timeout(self) -> Duration {
        self.timeout
    }

    /// How long a handshake may take. It outlasts a dead connection that the listener has to the same address.
    pub(super) fn handshake(self) -> Duration {
        self.timeout * 9 / 8
    }

    /// The wait after a handshake frame that is the sender's `count`th, from 1.
    pub(super) fn handshake_retry(self, count: u32) -> Duration {
        (FIRST_HANDSHAKE_RETRY * (1 << count.saturating_sub(1).min(5))).min(self.probe())
    }

    /// The silence after which a partner is asked for a sign of life.
    pub(super) fn idle(self) -> Duration {
        (self.timeout / 8).min(Duration::from_secs(25))
    }

    /// How often it is asked from then on.
    pub(super) fn probe(self) -> Duration {
        (self.timeout / 32).min(MAX_RETRY)
    }

    /// Where the backoff of a data frame stops, unless the round trip needs longer.
    pub(super) fn max_backoff(self) -> Duration {
        (self.timeout / 16).min(MAX_RETRY)
    }
}

/// The clock that frames carry: milliseconds, wrapping.
pub(super) fn timestamp(now: Duration) -> u32 {
    now.as_millis() as u32
}

/// Something to do, later or at the next chance. Once due it has no deadline, so a caller that cannot transmit
/// is not woken again and again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Alarm {
    #[default]
    Off,
    At(Duration),
    Due,
}

impl Alarm {
    /// Makes it go off at `latest`, unless it does so sooner.
    pub(super) fn by(&mut self, latest: Duration) {
        *self = match *self {
            Self::Off => Self::At(latest),
            Self::At(at) => Self::At(at.min(latest)),
            Self::Due => Self::Due,
        };
    }

    /// Returns whether it went off just now.
    pub(super) fn advance(&mut self, now: Duration) -> bool {
        let rings = self.deadline().is_some_and(|at| at <= now);
        if rings {
            *self = Self::Due;
        }
        rings
    }

    pub(super) fn is_due(self) -> bool {
        self == Self::Due
    }

    pub(super) fn deadline(self) -> Option<Duration> {
        match self {
            Self::At(at) => Some(at),
            Self::Off | Self::Due => None,
        }
    }
}
