//! The budgets for what one connection makes the server read.

use std::time::Duration;

use super::ServerConfig;
use crate::lanes::Work;
use crate::link::{CloseCode, Reason};

/// A connection may use this many seconds' allowance at once.
const BURST: f64 = 4.0;

/// The most seconds of silence that earn credit, since a client can be silent by choice.
const LONGEST_GAP: f64 = 60.0;

const LIMITS: [&str; 3] =
    ["inbound_bytes_per_second", "inbound_messages_per_second", "inbound_decoded_bytes_per_second"];

/// Each array is in the order of [`LIMITS`].
#[derive(Debug)]
pub(super) struct Intake {
    rates: [f64; 3],
    credit: [f64; 3],
    heard_at: Duration,
}

impl Intake {
    pub(super) fn new(now: Duration, config: &ServerConfig) -> Self {
        let rates = [
            config.inbound_bytes_per_second,
            config.inbound_messages_per_second,
            config.inbound_decoded_bytes_per_second,
        ]
        .map(|rate| rate as f64);
        Self { rates, credit: rates.map(|rate| rate * BURST), heard_at: now }
    }

    /// Counts bytes that the server takes from its link at `now`.
    pub(super) fn take(&mut self, now: Duration, bytes: usize) {
        if now > self.heard_at {
            let gap = (now - std::mem::replace(&mut self.heard_at, now)).as_secs_f64().min(LONGEST_GAP);
            // What an honest client queued during an outage or the server's stall comes at once, so a gap adds to the burst.
            for (credit, rate) in self.credit.iter_mut().zip(self.rates) {
                *credit = (*credit + gap * rate).min(credit.max(rate * (BURST + gap)));
            }
        }
        self.credit[0] -= bytes as f64;
    }

    pub(super) fn charge(&mut self, work: Work) -> Result<(), Reason> {
        self.credit[1] -= work.frames as f64;
        self.credit[2] -= work.decoded as f64;
        let Some(passed) = self.credit.iter().position(|credit| *credit < 0.0) else { return Ok(()) };
        let (name, rate) = (LIMITS[passed], self.rates[passed] as u64);
        Err(Reason::new(
            CloseCode::RATE_LIMITED,
            format!("the client passed the server's `{name}` of {rate}"),
        ))
    }
}
