//! Whom a message goes to, and how.

use std::ops::BitOr;

use crate::{GroupId, PlayerId};

/// Whom a message goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// Every player.
    All,
    /// One player.
    Player(PlayerId),
    /// The members of a group, as this peer knows them at the call.
    Group(GroupId),
}

impl From<PlayerId> for Target {
    fn from(player: PlayerId) -> Self {
        Self::Player(player)
    }
}

impl From<GroupId> for Target {
    fn from(group: GroupId) -> Self {
        Self::Group(group)
    }
}

/// How a message travels. Join flags with `|`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SendFlags(u8);

impl SendFlags {
    /// The message may be lost, but keeps its order. The sender gets it too if it is among the recipients.
    pub const NONE: Self = Self(0);
    /// It is sent again until it arrives, or the recipient is gone.
    pub const GUARANTEED: Self = Self(1);
    /// It is delivered on arrival, ahead of earlier messages that are late.
    pub const NON_SEQUENTIAL: Self = Self(2);
    /// The sender does not get its own message to all or to a group.
    pub const NO_LOOPBACK: Self = Self(4);
    /// An [`Event::Completed`](crate::Event::Completed) says whether every recipient acknowledged it.
    pub const COMPLETION: Self = Self(8);

    /// Whether all of `flags` are set.
    pub const fn contains(self, flags: Self) -> bool {
        self.0 & flags.0 == flags.0
    }
}

impl BitOr for SendFlags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
