//! The reliable layer in virtual time: against itself on the core's faulty network, and against scripted frames.

mod closing;
mod floods;
mod handshake;
mod lossy;
mod pair;
mod receiving;
mod script;
mod sending;
mod signing;

use std::time::Duration;

use super::Outgoing;

const TIMEOUT: Duration = Duration::from_secs(8);

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn reliable(bytes: &[u8]) -> Outgoing {
    Outgoing { bytes: bytes.to_vec().into(), core: false, reliable: true, sequential: true, receipt: None }
}

fn unreliable(bytes: &[u8]) -> Outgoing {
    Outgoing { reliable: false, ..reliable(bytes) }
}

fn tracked(receipt: u64, message: Outgoing) -> Outgoing {
    Outgoing { receipt: Some(receipt), ..message }
}
