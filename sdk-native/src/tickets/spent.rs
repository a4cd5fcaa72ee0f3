//! Remembers used tickets until they expire.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

use super::checker::Refusal;

/// A digest of what makes a ticket the same as another.
pub(super) type Identity = [u8; 16];

/// Times are seconds since 1970.
pub(super) struct Spent {
    identities: HashSet<Identity>,
    by_expiry: BinaryHeap<Reverse<(u64, Identity)>>,
    /// The latest expiry that has been forgotten. It keeps those tickets out if the clock is set back.
    forgotten: u64,
    limit: usize,
}

impl Spent {
    pub(super) fn new(limit: usize) -> Self {
        Self { identities: HashSet::new(), by_expiry: BinaryHeap::new(), forgotten: 0, limit }
    }

    /// Uses up a ticket that is good up to and including the second `until`.
    pub(super) fn spend(&mut self, identity: Identity, until: u64, now: u64) -> Result<(), Refusal> {
        while let Some(Reverse((expiry, oldest))) = self.by_expiry.peek().copied()
            && expiry < now
        {
            self.by_expiry.pop();
            self.identities.remove(&oldest);
            self.forgotten = expiry;
        }
        if until <= self.forgotten {
            return Err(Refusal::Expired);
        }
        if self.identities.contains(&identity) {
            return Err(Refusal::Replayed);
        }
        // Forgetting a ticket early would let it in again.
        if self.identities.len() >= self.limit {
            return Err(Refusal::TooMany(self.limit));
        }
        self.identities.insert(identity);
        self.by_expiry.push(Reverse((until, identity)));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_memory_refuses_until_a_ticket_has_expired() {
        let mut spent = Spent::new(2);
        assert_eq!(spent.spend([1; 16], 200, 50), Ok(()));
        assert_eq!(spent.spend([2; 16], 100, 50), Ok(()));
        assert_eq!(spent.spend([3; 16], 200, 100), Err(Refusal::TooMany(2)));
        assert_eq!(spent.spend([2; 16], 100, 100), Err(Refusal::Replayed));
        assert_eq!(spent.spend([3; 16], 200, 101), Ok(()));
        assert_eq!(spent.spend([1; 16], 200, 101), Err(Refusal::Replayed));
        assert_eq!((spent.identities.len(), spent.by_expiry.len()), (2, 2));
    }

    #[test]
    fn a_forgotten_ticket_stays_out_when_the_clock_is_set_back() {
        let mut spent = Spent::new(8);
        assert_eq!(spent.spend([1; 16], 100, 50), Ok(()));
        assert_eq!(spent.spend([2; 16], 9_100, 9_000), Ok(()));
        assert_eq!(spent.spend([1; 16], 100, 60), Err(Refusal::Expired));
        assert_eq!(spent.spend([3; 16], 120, 60), Ok(()));
    }
}
