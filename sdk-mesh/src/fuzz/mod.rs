//! The bodies of the fuzz targets. Each module's `run` panics on a finding, and its `seeds` are well-formed inputs.
//!
//! libFuzzer runs them from `fuzz/`, and the tests below on every `cargo test`.

pub mod connectionless;
pub(crate) mod examples;
pub mod frames;
pub mod messages;
mod network;
pub mod session;

#[cfg(test)]
mod tests {
    use lanewire_fuzz_kit::quick;

    use super::*;

    #[test]
    fn damaged_frames_are_refused_or_survive_a_round_trip() {
        quick(frames::run, &frames::seeds(), 20_000);
    }

    #[test]
    fn damaged_messages_are_refused_or_survive_a_round_trip() {
        quick(messages::run, &messages::seeds(), 20_000);
    }

    #[test]
    fn damaged_searches_and_urls_are_refused_or_survive_a_round_trip() {
        quick(connectionless::run, &connectionless::seeds(), 10_000);
    }

    #[test]
    fn peers_keep_their_promises_whatever_they_are_sent() {
        quick(session::run, &session::seeds(), 500);
    }
}
