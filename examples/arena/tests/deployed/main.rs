//! The arena as it is deployed: signals, a CA's certificate, and Agones, whose integration only this package
//! turns on.

mod agones;
mod description;
mod fleet;
mod machine;
mod program;
mod sidecar;

use std::thread::sleep;
use std::time::{Duration, Instant};

/// Calls `step` until it returns something.
#[track_caller]
fn eventually<T>(mut step: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(result) = step() {
            return result;
        }
        assert!(start.elapsed() < Duration::from_secs(25), "it never happened");
        sleep(Duration::from_millis(5));
    }
}
