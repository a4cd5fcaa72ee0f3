//! The reliable layer of [MC-DPL8R]: connections that carry messages over one UDP port.
//!
//! It has no socket and no clock. [`Endpoint`] is driven by `handle_*` and read by `poll_*`.

mod connection;
mod endpoint;
mod entropy;
mod handshake;
mod listener;
mod pace;
mod queue;
mod receiver;
mod reports;
mod sender;
#[cfg(test)]
mod tests;
mod timing;

use std::net::{IpAddr, SocketAddr};

use bytes::Bytes;

pub(crate) use endpoint::Endpoint;

/// The largest message in either direction. A partner that sends a larger one is disconnected.
pub(crate) const MAX_MESSAGE: usize = 1 << 20;

/// The same, for a connection that came in and is not yet [trusted](Endpoint::trust). It holds a window of frames.
const MAX_STRANGER_MESSAGE: usize = 128 << 10;

/// One connection. An endpoint never reuses an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ConnId(u64);

/// The two ends of a datagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Route {
    /// The other side.
    pub(crate) remote: SocketAddr,
    /// Which of this machine's addresses the other side uses, and so the one to answer from.
    pub(crate) local: Option<IpAddr>,
}

/// Whether connections are signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Signing {
    /// A listener does not sign. A connector signs if the listener asks for fast signing.
    Optional,
    /// Fast signing or no connection.
    Required,
}

/// A message to send.
#[derive(Clone, Debug)]
pub(crate) struct Outgoing {
    pub(crate) bytes: Bytes,
    /// Whether it is the session layer's (USER_1) and not the application's.
    pub(crate) core: bool,
    pub(crate) reliable: bool,
    pub(crate) sequential: bool,
    /// Asks for exactly one [`Event::Settled`] with this number.
    pub(crate) receipt: Option<u64>,
}

/// What an endpoint reports. Each connection yields `Opened`, messages, and exactly one `Closed`. An outbound
/// one that cannot be made yields `Closed` alone, and an inbound one nothing.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Event {
    Opened {
        conn: ConnId,
        address: SocketAddr,
    },
    Message {
        conn: ConnId,
        core: bool,
        reliable: bool,
        bytes: Vec<u8>,
    },
    /// The partner acknowledged all of a message, or is not known to have it and never will be.
    Settled {
        receipt: u64,
        delivered: bool,
    },
    /// No more messages will come. What is queued may still be sent, and `Settled` may follow.
    Closed {
        conn: ConnId,
        ending: Ending,
    },
}

/// Why no more messages come from a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    /// The partner's END_STREAM arrived, after all its reliable messages.
    Graceful,
    /// Either side disconnected hard, or the partner broke a limit.
    Aborted,
    /// Nothing came in time: an answer to the handshake, any frame, or the end of a graceful close.
    TimedOut,
    /// The listener wants full signing, or does not sign although that is required.
    Signing,
}
