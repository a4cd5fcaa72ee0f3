//! When to send the sidecar a value.
//!
//! The sidecar answers a write at once and stores it later, so a restart can lose one that it accepted.

use std::time::{Duration, Instant};

/// Far longer than a write takes to show, because a `Ready` sent twice could undo an allocation in between.
const PATIENCE: Duration = Duration::from_secs(30);

/// One value of the GameServer that the game sets.
#[derive(Debug, Default)]
pub(super) struct Write<T> {
    accepted: Option<T>,
    /// Since when the GameServer has shown something else.
    missing_since: Option<Instant>,
}

impl<T: PartialEq> Write<T> {
    /// Calls `send` unless the sidecar has taken `value`, and has it or may still be storing it.
    pub(super) fn ensure<E>(
        &mut self,
        value: T,
        is_shown: bool,
        now: Instant,
        send: impl FnOnce(&T) -> Result<(), E>,
    ) -> Result<(), E> {
        self.missing_since = (!is_shown).then(|| self.missing_since.unwrap_or(now));
        let is_lost = self.missing_since.is_some_and(|since| now - since >= PATIENCE);
        if is_lost || self.accepted.as_ref() != Some(&value) {
            self.forget();
            send(&value)?;
            self.accepted = Some(value);
        }
        Ok(())
    }

    /// For when the sidecar may have restarted.
    pub(super) fn forget(&mut self) {
        (self.accepted, self.missing_since) = (None, None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_sent_again_only_when_it_changes_or_has_long_been_missing() {
        let (mut write, start, mut sent) = (Write::default(), Instant::now(), Vec::new());
        let steps =
            [(0, 1, false), (1, 1, false), (30, 1, false), (31, 1, false), (32, 1, true), (99, 1, false)];
        // The GameServer still shows 1 when the game wants it back, but 2 is on its way.
        for (second, value, is_shown) in steps.into_iter().chain([(100, 2, false), (101, 1, true)]) {
            let send = |_: &u8| {
                sent.push(second);
                Ok::<_, ()>(())
            };
            write.ensure(value, is_shown, start + Duration::from_secs(second), send).unwrap();
        }
        assert_eq!(sent, [0, 31, 100, 101]);
    }
}
