//! What a game may know of a session, its players and its groups.

use std::net::SocketAddr;

use crate::{GroupId, Guid, PlayerId};

/// A session, as its host describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Session {
    /// The game.
    pub application: Guid,
    /// This one session of it.
    pub instance: Guid,
    /// Its name, which the host chose.
    pub name: String,
    /// Bytes that the host chose.
    pub data: Vec<u8>,
    /// How many players it has.
    pub player_count: u32,
    /// How many it may have, where the host set a limit.
    pub max_players: Option<u32>,
    /// Whether joining takes a password.
    pub password_required: bool,
    /// Whether it goes on when its host leaves.
    pub host_migration: bool,
    /// Whether its packets are signed.
    pub is_signed: bool,
}

/// A player.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Player {
    /// Its id.
    pub id: PlayerId,
    /// Its name, which it chose. Names need not differ.
    pub name: String,
    /// Bytes that it chose.
    pub data: Vec<u8>,
    /// Where this peer reaches it, and so where to join once it is the host. This peer's own player has none.
    pub address: Option<SocketAddr>,
    /// Whether it is the host.
    pub is_host: bool,
    /// Whether it is this peer's own.
    pub is_local: bool,
}

/// A set of players that can be sent to as one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Group {
    /// Its id.
    pub id: GroupId,
    /// Its name.
    pub name: String,
    /// Bytes that a player chose.
    pub data: Vec<u8>,
    /// Its members, by id.
    pub members: Vec<PlayerId>,
    /// When it ends.
    pub lifetime: GroupLifetime,
}

/// When a group ends, unless a player destroys it first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum GroupLifetime {
    /// With the session.
    #[default]
    Session,
    /// When its last member leaves it. DirectPlay calls this auto-destruct.
    UntilEmpty,
}
