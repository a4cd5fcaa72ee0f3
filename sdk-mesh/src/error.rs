//! Why a call was refused, why a request failed later, and why a session ended.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use crate::{GroupId, PlayerId, RequestId};

/// Why a call was refused. It changed nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("this peer is not in a session: it is still joining, or the session has ended")]
    NotConnected,
    #[error("only the host may do this")]
    NotHost,
    #[error("{0} is not in the session")]
    UnknownPlayer(PlayerId),
    #[error("{0} is not in the session")]
    UnknownGroup(GroupId),
    #[error("{0} was already answered, or has lapsed")]
    UnknownRequest(RequestId),
    #[error("the host cannot remove itself; close the peer, or end the session")]
    KickedSelf,
    #[error("{what} has {size} bytes, and the limit is {limit}")]
    #[non_exhaustive]
    TooLarge { what: &'static str, size: usize, limit: usize },
    #[error("{what} has {size} UTF-16 characters, and the limit is {limit}")]
    #[non_exhaustive]
    TooLong { what: &'static str, size: usize, limit: usize },
    #[error("{what} has a NUL character, which DirectPlay takes for its end")]
    #[non_exhaustive]
    Nul { what: &'static str },
    #[error("DirectPlay cannot carry an empty message")]
    Empty,
    #[error("{limit} bytes already wait for {player}; send again when it has caught up")]
    #[non_exhaustive]
    QueueFull { player: PlayerId, limit: usize },
    #[error("there would be more than {limit} {what}")]
    #[non_exhaustive]
    TooMany { what: &'static str, limit: usize },
    #[error("the timeout is {0:?}, and must be from 100 ms to a day")]
    Timeout(Duration),
    #[error("{0:?} is not a GUID, such as 61ef80da-691b-4247-9add-1c7bed2bc13e")]
    Guid(String),
    #[error("{address:?} is not an address such as 192.168.0.10:2302: {cause}")]
    #[non_exhaustive]
    Address { address: String, cause: io::Error },
    #[error("cannot listen on {address}: {cause}")]
    #[non_exhaustive]
    Bind { address: SocketAddr, cause: io::Error },
    #[error("the system refused a socket, a thread or random numbers: {0}")]
    System(io::Error),
}

/// Why a send or a request did not complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// A recipient did not acknowledge the message: it left, or a message that was not guaranteed was lost.
    #[error("a recipient did not acknowledge the message")]
    Undelivered,
    /// The group or the player was gone before the host came to the request.
    #[error("the group or the player is gone")]
    Gone,
    /// The host did not answer. The protocol has no way for it to say no.
    #[error("the host did not answer in time")]
    TimedOut,
    /// The session ended first.
    #[error("the session ended")]
    Ended,
}

/// Why this peer is no longer in a session, or never got in.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Termination {
    /// This peer closed.
    #[error("this peer left")]
    #[non_exhaustive]
    Closed {
        /// Whether every guaranteed message that was still on its way was acknowledged.
        flushed: bool,
    },
    /// The host did not let this peer in.
    #[error("the host refused the join: {why}")]
    #[non_exhaustive]
    Refused {
        /// The cause.
        why: Refusal,
        /// What the host's application said.
        reply: Vec<u8>,
    },
    /// Nothing answered at the host's address.
    #[error("no host answered; check the address, and that its UDP port is open")]
    Unreachable,
    /// The host signs in a way that this peer does not, or does not sign although this peer requires it.
    #[error("the host and this peer do not agree on signing")]
    Signing,
    /// The host answered, but the join did not finish in time.
    #[error("the join did not finish in time; the host must admit it, and every player must reach this peer")]
    JoinTimedOut,
    /// A player could not connect to this peer, or would not.
    #[error("{0} could not connect to this peer; its UDP port must be open to every player")]
    NotReachable(PlayerId),
    /// The host removed this peer, or ended the session.
    #[error("the host removed this peer, or ended the session")]
    #[non_exhaustive]
    Removed {
        /// What the host's application said.
        data: Vec<u8>,
    },
    /// The host is gone, and no other took this peer on.
    #[error("the host is gone, and no other took this peer on")]
    HostLost,
    /// The host sent a name table that is inconsistent, or over a limit.
    #[error("the host sent a name table that is inconsistent, or over a limit")]
    Protocol,
    /// The game left too many events unpolled.
    #[error("too many events waited; poll more often")]
    Stalled,
}

/// Why a host did not let a peer in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Refusal {
    #[error("it is closing or changing hosts; try again")]
    Busy,
    #[error("its application said no")]
    Application,
    #[error("it runs another application")]
    WrongApplication,
    #[error("it runs another instance of the application")]
    WrongInstance,
    #[error("one side is a peer, and the other a client or a server")]
    WrongKind,
    #[error("the password is wrong")]
    WrongPassword,
    #[error("the DirectPlay version is not supported")]
    WrongVersion,
    #[error("it is a player, and not the host")]
    NotHost,
    #[error("the session is full")]
    Full,
    #[error("result {0:#010x}")]
    Other(u32),
}

impl Refusal {
    /// What a host says when nothing more exact applies.
    pub(crate) const GENERIC: Self = Self::Other(0x8000_4005);

    const NAMED: [Self; 9] = [
        Self::Busy,
        Self::Application,
        Self::WrongApplication,
        Self::WrongInstance,
        Self::WrongKind,
        Self::WrongPassword,
        Self::WrongVersion,
        Self::NotHost,
        Self::Full,
    ];

    /// DirectPlay's `HRESULT`.
    pub const fn code(self) -> u32 {
        match self {
            Self::Busy => 0x8015_8050,
            Self::Application => 0x8015_8260,
            Self::WrongApplication => 0x8015_8300,
            Self::WrongInstance => 0x8015_8380,
            Self::WrongKind => 0x8015_8390,
            Self::WrongPassword => 0x8015_8410,
            Self::WrongVersion => 0x8015_8460,
            Self::NotHost => 0x8015_8530,
            Self::Full => 0x8015_8610,
            Self::Other(code) => code,
        }
    }

    pub(crate) fn from_code(code: u32) -> Self {
        Self::NAMED.into_iter().find(|named| named.code() == code).unwrap_or(Self::Other(code))
    }
}
