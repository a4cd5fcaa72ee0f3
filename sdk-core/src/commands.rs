//! Takes a peer's numbered commands once each and in order, from messages that repeat earlier ones as backups.
//!
//! It sees only the numbers, so the commands can be in any encoding.

/// The commands in one message: consecutive numbers, oldest first, the backups before the new ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CommandRange {
    /// The number of the newest. Numbers start at 1.
    pub last: u64,
    /// How many are sent for the first time.
    pub new: u8,
    /// How many before those are repeated, in case a message was lost.
    pub backup: u8,
}

impl CommandRange {
    /// `new` commands that end with number `last`, behind `backup` earlier ones.
    pub const fn new(last: u64, new: u8, backup: u8) -> Self {
        Self { last, new, backup }
    }

    /// Whether every command in it has a number from 1 to 2^63 - 1.
    pub fn is_valid(self) -> bool {
        (self.len().into()..1 << 63).contains(&self.last)
    }

    fn len(self) -> u32 {
        u32::from(self.new) + u32::from(self.backup)
    }
}

/// Where a message's new commands lie, against the highest accepted before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RangeClass {
    /// It has no new command.
    Empty,
    /// None had been accepted.
    First,
    /// They start at the next number.
    Contiguous,
    /// They start later than that.
    Gap,
    /// All had been accepted.
    Stale,
    /// Some had been.
    Overlap,
}

/// What to do with a message's commands: pass over `skip` of them, and run the next `run`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Commands {
    /// Where the new ones lie.
    pub class: RangeClass,
    /// How many at the start of the message are not to be run.
    pub skip: u32,
    /// How many are to be run: all the rest.
    pub run: u32,
    /// The number of the first to be run, or 0 if there is none.
    pub first: u64,
    /// The size of the gap before the new ones. The peer chose it, so cap any work that it drives.
    pub dropped: u64,
    /// How many of those to be run are backups.
    pub recovered: u32,
}

impl Commands {
    /// The part of the gap that no backup filled. It lies just before `first`.
    pub fn lost(&self) -> u64 {
        self.dropped.saturating_sub(self.recovered.into())
    }
}

/// Remembers the highest command accepted from one peer.
#[derive(Clone, Copy, Debug, Default)]
pub struct CommandGate {
    accepted: u64,
}

impl CommandGate {
    /// The highest command accepted, or 0 before the first.
    pub fn accepted(&self) -> u64 {
        self.accepted
    }

    /// Accepts the commands above the highest so far. A range that is not valid counts as empty.
    pub fn accept(&mut self, range: CommandRange) -> Commands {
        let CommandRange { last, new, .. } = range;
        let (ahead, new) = (last.saturating_sub(self.accepted), u64::from(new));
        let class = match ahead {
            _ if new == 0 || !range.is_valid() => RangeClass::Empty,
            _ if self.accepted == 0 => RangeClass::First,
            0 => RangeClass::Stale,
            _ if ahead < new => RangeClass::Overlap,
            _ if ahead == new => RangeClass::Contiguous,
            _ => RangeClass::Gap,
        };
        let run = if class == RangeClass::Empty { 0 } else { ahead.min(range.len().into()) };
        if run > 0 {
            self.accepted = last;
        }
        Commands {
            class,
            skip: range.len() - run as u32,
            run: run as u32,
            first: if run > 0 { last - run + 1 } else { 0 },
            dropped: if class == RangeClass::Gap { ahead - new } else { 0 },
            recovered: run.saturating_sub(new) as u32,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::RangeClass::*;
    use super::*;

    /// The class, the numbers to run, the dropped and the lost, and then the highest accepted.
    fn after(accepted: u64, last: u64, new: u8, backup: u8) -> (RangeClass, Vec<u64>, [u64; 2], u64) {
        let mut gate = CommandGate { accepted };
        let found = gate.accept(CommandRange { last, new, backup });
        assert_eq!(found.skip + found.run, u32::from(new) + u32::from(backup));
        let run = (found.first..).take(found.run as usize).collect();
        (found.class, run, [found.dropped, found.lost()], gate.accepted())
    }

    #[test]
    fn a_message_without_new_commands_changes_nothing() {
        assert_eq!(after(10, 12, 0, 2), (Empty, vec![], [0, 0], 10));
        assert_eq!(after(0, 12, 0, 2), (Empty, vec![], [0, 0], 0));
    }

    #[test]
    fn the_first_message_drops_nothing_wherever_it_starts() {
        assert_eq!(after(0, 41, 2, 0), (First, vec![40, 41], [0, 0], 41));
        assert_eq!(after(0, 3, 1, 2), (First, vec![1, 2, 3], [0, 0], 3));
    }

    #[test]
    fn stale_commands_are_not_run() {
        assert_eq!(after(10, 10, 3, 2), (Stale, vec![], [0, 0], 10));
        assert_eq!(after(10, 7, 1, 0), (Stale, vec![], [0, 0], 10));
    }

    #[test]
    fn an_overlap_runs_only_what_is_above_the_highest() {
        assert_eq!(after(10, 12, 3, 2), (Overlap, vec![11, 12], [0, 0], 12));
    }

    #[test]
    fn contiguous_commands_run_without_their_backups() {
        assert_eq!(after(10, 12, 2, 2), (Contiguous, vec![11, 12], [0, 0], 12));
    }

    #[test]
    fn a_gap_is_counted_and_filled_as_far_as_the_backups_reach() {
        assert_eq!(after(10, 15, 2, 0), (Gap, vec![14, 15], [3, 3], 15));
        assert_eq!(after(10, 15, 2, 2), (Gap, vec![12, 13, 14, 15], [3, 1], 15));
        assert_eq!(after(10, 15, 2, 7), (Gap, vec![11, 12, 13, 14, 15], [3, 0], 15));
    }

    #[test]
    fn numbers_out_of_range_are_not_accepted() {
        assert_eq!(after(0, 2, 1, 2), (Empty, vec![], [0, 0], 0));
        assert_eq!(after(10, u64::MAX, 1, 0), (Empty, vec![], [0, 0], 10));
    }
}
