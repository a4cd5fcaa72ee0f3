//! What a transport must offer the core.
//!
//! A link carries connections. Each has up to [`STREAMS`] reliable, ordered byte streams in each
//! direction, unreliable datagrams of a fixed safe size, a close reason and statistics. The link owns
//! encryption, retransmission, congestion control and keep-alive, and does that work whether or not the
//! game polls.
//!
//! Every `now` and `at` is the time since the origin of the endpoint's clock.

mod batch;
mod close;
mod faults;
pub mod framing;
mod impaired;
mod mailbox;
pub mod memory;
mod queue;
mod redial;
mod url;
pub mod websocket;

use std::fmt;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::task::Waker;
use std::time::Duration;

pub use batch::{Batch, Inbox, Outbox};
pub use close::{CloseCode, Disconnect, MAX_REASON_BYTES, Origin, Reason};
pub use faults::{Direction, Fate, Faults, FaultyPath};
pub use impaired::Impaired;
pub use mailbox::Mailbox;
pub use redial::Redial;
pub use url::{JoinUrl, Pin, Scheme, UrlError};

/// The number of streams in each direction of a connection.
pub const STREAMS: usize = 64;

/// The smallest datagram size that a link may report.
pub const MIN_DATAGRAM: usize = 1000;

/// How long a dropped link keeps trying to deliver, on connections that were not closed first.
pub const DROP_LINGER: Duration = Duration::from_secs(1);

/// A transport, seen from one endpoint. A server's link accepts connections; a client's makes one.
///
/// No method blocks. Each connection yields [`Incoming::Connected`], then data, then exactly one
/// [`Incoming::Closed`]. A client's connection that cannot be made yields `Closed` alone.
pub trait Link {
    /// Appends what has arrived to `inbox`, in order of arrival for each connection.
    fn receive(&mut self, now: Duration, inbox: &mut Inbox);

    /// Takes everything in `outbox` in one hand-off and leaves it empty. Items for a connection that
    /// has closed, or is closing, are dropped.
    fn send(&mut self, now: Duration, outbox: &mut Outbox);

    /// The figures of an open connection. The core reads them for every peer in every tick.
    fn stats(&self, now: Duration, conn: ConnId) -> Option<LinkStats>;

    /// When [`receive`](Self::receive) will next yield something, if the link knows: `now` or earlier
    /// when something is waiting. `waker` is woken if that moment comes closer.
    fn ready_at(&mut self, now: Duration, waker: &Waker) -> Option<Duration>;

    /// Starts a client's link afresh, if it can. Nothing more comes from its former connection, which has closed or
    /// been told to, and the new one may have the same id.
    fn redial(&mut self, _now: Duration) {}
}

impl<L: Link + ?Sized> Link for Box<L> {
    fn receive(&mut self, now: Duration, inbox: &mut Inbox) {
        (**self).receive(now, inbox);
    }

    fn send(&mut self, now: Duration, outbox: &mut Outbox) {
        (**self).send(now, outbox);
    }

    fn stats(&self, now: Duration, conn: ConnId) -> Option<LinkStats> {
        (**self).stats(now, conn)
    }

    fn ready_at(&mut self, now: Duration, waker: &Waker) -> Option<Duration> {
        (**self).ready_at(now, waker)
    }

    fn redial(&mut self, now: Duration) {
        (**self).redial(now);
    }
}

/// What limits count as one address. One machine is commonly given a whole IPv6 /64.
pub fn network_of(ip: IpAddr) -> IpAddr {
    match ip.to_canonical() {
        IpAddr::V6(ip) if !ip.is_loopback() => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into(),
        ip => ip,
    }
}

/// One connection of one link. A link never reuses an id, so a late item cannot reach a successor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConnId(pub u64);

/// One of a connection's streams, below [`STREAMS`]. A stream opens with its first byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StreamId(pub u8);

/// What a link reports. Data items have their bytes beside them in the [`Inbox`].
#[derive(Clone, Debug, PartialEq)]
pub enum Incoming {
    /// The connection is open.
    Connected(ConnInfo),
    /// One whole datagram. Datagrams may be lost, repeated or reordered, but never altered.
    Datagram {
        /// When it arrived.
        at: Duration,
    },
    /// The next bytes of a stream, cut anywhere.
    Stream {
        /// Which stream.
        stream: StreamId,
        /// When they arrived.
        at: Duration,
    },
    /// The connection has ended, and nothing more will come from it.
    Closed(Disconnect),
}

/// What the core asks of a link. Data items have their bytes beside them in the [`Outbox`].
#[derive(Clone, Debug, PartialEq)]
pub enum Outgoing {
    /// One datagram of at most [`ConnInfo::max_datagram`] bytes.
    Datagram,
    /// The next bytes of a stream. The link takes any amount; the core watches [`LinkStats::backlog`].
    Stream(StreamId),
    /// Ends the connection after delivering the stream bytes already handed over.
    ///
    /// The other side receives those bytes and then `Closed` with this reason and [`Origin::Remote`],
    /// whatever the loss. This side receives `Closed` with [`Origin::Local`], at the latest after
    /// `linger`, and [`Disconnect::flushed`] says whether everything arrived. The work goes on if the
    /// link is dropped.
    Close {
        /// What to tell the other side.
        reason: Reason,
        /// How long to keep trying.
        linger: Duration,
    },
}

/// What is known of a connection when it opens.
#[derive(Clone, Debug, PartialEq)]
pub struct ConnInfo {
    /// The transport really in use.
    pub transport: Transport,
    /// The other side's address, where the transport has one.
    pub address: Option<SocketAddr>,
    /// The largest datagram that this side may send, for the connection's whole life. At least
    /// [`MIN_DATAGRAM`].
    pub max_datagram: usize,
}

/// The kind of link that carries a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Transport {
    /// The in-memory link.
    Memory,
    /// QUIC.
    Quic,
    /// WebTransport, which is QUIC from a browser.
    WebTransport,
    /// A WebSocket over TCP.
    WebSocket,
    /// Valve's GameNetworkingSockets.
    Gns,
    /// ENet.
    Enet,
}

impl Transport {
    /// The transport's name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Memory => "memory",
            Self::Quic => "quic",
            Self::WebTransport => "webtransport",
            Self::WebSocket => "websocket",
            Self::Gns => "gns",
            Self::Enet => "enet",
        }
    }
}

impl fmt::Display for Transport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A connection's figures. Counters run from its start.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LinkStats {
    /// The smoothed round trip.
    pub rtt: Duration,
    /// Packets put on the wire.
    pub packets_sent: u64,
    /// Of those, the ones known to be lost.
    pub packets_lost: u64,
    /// Bytes put on the wire, with the link's own framing and without IP and UDP headers.
    pub bytes_sent: u64,
    /// Bytes taken from the wire, counted like `bytes_sent`.
    pub bytes_received: u64,
    /// Datagrams dropped on this side because a queue was full.
    pub datagrams_dropped: u64,
    /// Bytes taken by [`Link::send`] that are not yet on the wire, from the moment that it returns.
    pub backlog: usize,
    /// The bytes a second that the path is thought to carry, or `None` for no known bound.
    pub capacity: Option<u64>,
    /// The link cannot see its round trip and packets, so the core measures those with datagrams.
    pub blind: bool,
}

/// The bounds that every link applies to each connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LinkLimits {
    /// How long to go without a packet, while connecting or after, before closing with
    /// [`CloseCode::TIMEOUT`].
    pub timeout: Duration,
    /// Bytes that may wait for [`Link::receive`], for datagrams and for streams each. Past it the oldest
    /// datagrams are dropped, and streams hold their sender back.
    pub inbox_bytes: usize,
}

impl Default for LinkLimits {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(10), inbox_bytes: 1 << 20 }
    }
}
