//! A bad network on the link of a local client, for tests.

use std::time::Duration;

use lanewire::sim;

/// What one direction of a link does to its packets. Chances are from 0 to 1.
#[derive(uniffi::Record)]
pub struct Faults {
    /// A chance of 1 is a partition.
    #[uniffi(default = 0.0)]
    pub loss: f64,
    /// The time one way.
    #[uniffi(default = None)]
    pub delay: Option<Duration>,
    /// The most that is added to the delay at random.
    #[uniffi(default = None)]
    pub jitter: Option<Duration>,
    #[uniffi(default = 0.0)]
    pub reordering: f64,
    #[uniffi(default = 0.0)]
    pub duplication: f64,
    #[uniffi(default = None)]
    pub bytes_per_second: Option<u64>,
}

impl From<Faults> for sim::Faults {
    fn from(given: Faults) -> Self {
        let faults = Self::default()
            .loss(given.loss)
            .delay(given.delay.unwrap_or_default())
            .jitter(given.jitter.unwrap_or_default())
            .reordering(given.reordering)
            .duplication(given.duplication);
        given.bytes_per_second.into_iter().fold(faults, Self::bytes_per_second)
    }
}
