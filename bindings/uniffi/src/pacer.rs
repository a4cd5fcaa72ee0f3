//! Keeps a loop on a fixed tick rate.

use std::sync::{Arc, Mutex, PoisonError};

use crate::error::{ErrorCode, Result};

/// Sleeps from one tick to the next, without drift.
#[derive(uniffi::Object)]
pub struct Pacer(Mutex<lanewire::Pacer>);

#[uniffi::export]
impl Pacer {
    /// A pacer whose first tick is due one period from now.
    #[uniffi::constructor]
    pub fn new(ticks_per_second: u32) -> Result<Arc<Self>> {
        if ticks_per_second == 0 {
            return Err(ErrorCode::Config.because("a pacer needs at least one tick a second"));
        }
        Ok(Arc::new(Self(Mutex::new(lanewire::Pacer::new(ticks_per_second)))))
    }

    /// Sleeps until the next tick is due, and returns how many ticks were skipped after a hitch.
    // On the JVM every object already has a `wait()`.
    pub fn wait_for_tick(&self) -> u64 {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).wait()
    }
}
