//! What a peer tells its game.

use std::net::SocketAddr;

use crate::{Failure, Group, GroupId, Player, PlayerId, RequestId, Termination};

/// Something that happened in the session.
///
/// A player's data comes between its `PlayerCreated` and its `PlayerDestroyed`. `Terminated` comes once and last,
/// after every player and group was destroyed and every request completed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// This peer is in the session, as its host or connected to every player. The players follow, oldest first.
    #[non_exhaustive]
    Connected {
        /// This peer's own player.
        player: PlayerId,
        /// What the host's application said when it admitted this peer.
        reply: Vec<u8>,
    },
    /// A player can be sent to. This peer's own is reported too.
    PlayerCreated(Player),
    /// A player's name or data changed.
    PlayerUpdated(Player),
    /// A player is gone. It left its groups first.
    #[non_exhaustive]
    PlayerDestroyed {
        /// The player as it last was.
        player: Player,
        /// Why.
        reason: Departure,
    },
    /// A message arrived.
    #[non_exhaustive]
    Data {
        /// Who sent it.
        from: PlayerId,
        /// The message.
        data: Vec<u8>,
    },
    /// A group exists. Its members follow as `MemberAdded`.
    GroupCreated(Group),
    /// A group's name or data changed.
    GroupUpdated(Group),
    /// A group is gone. Its members were removed first.
    GroupDestroyed(Group),
    /// A player is in a group.
    #[non_exhaustive]
    MemberAdded {
        /// The group.
        group: GroupId,
        /// The player.
        player: PlayerId,
    },
    /// A player is no longer in a group.
    #[non_exhaustive]
    MemberRemoved {
        /// The group.
        group: GroupId,
        /// The player.
        player: PlayerId,
    },
    /// A request, or a send that asked for this, has ended.
    #[non_exhaustive]
    Completed {
        /// What the call returned.
        request: RequestId,
        /// How it ended, with the new group if it made one.
        result: Result<Option<GroupId>, Failure>,
    },
    /// Someone asks to join. Answer with [`Peer::accept`](crate::Peer::accept) or
    /// [`Peer::refuse`](crate::Peer::refuse). See [`PeerBuilder::vet_joins`](crate::PeerBuilder::vet_joins).
    #[non_exhaustive]
    JoinRequest {
        /// What to answer.
        request: RequestId,
        /// Where the request came from.
        address: SocketAddr,
        /// The name that the player would have.
        name: String,
        /// The data that it would have.
        data: Vec<u8>,
        /// What it sent for the host alone.
        join_data: Vec<u8>,
    },
    /// The host named an address to send to. Answer with [`Peer::accept`](crate::Peer::accept) or
    /// [`Peer::refuse`](crate::Peer::refuse). See [`PeerBuilder::vet_addresses`](crate::PeerBuilder::vet_addresses).
    #[non_exhaustive]
    AddressProposed {
        /// What to answer.
        request: RequestId,
        /// Who is said to be there.
        player: PlayerId,
        /// The address.
        address: SocketAddr,
    },
    /// The session has a new host, which may be this peer.
    HostMigrated(Player),
    /// This peer is out of the session, or did not get in.
    Terminated(Termination),
}

/// Why a player is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Departure {
    /// It closed, after its guaranteed messages.
    Left,
    /// It fell silent, or another player could not reach it.
    Lost,
    /// The session ended for this peer.
    SessionEnded,
    /// The host removed it.
    Removed,
}
