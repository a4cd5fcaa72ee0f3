//! The HTTP/3 layer that turns a QUIC connection into one WebTransport session.
//!
//! The link above it is that of [`quic`](crate::quic). `docs/wire-web.md` is the specification.

mod fault;
#[cfg(any(test, feature = "fuzz"))]
pub(crate) mod fuzz;
mod handshake;
mod records;
mod request;
mod session;
mod streams;

use bytes::Bytes;
use lanewire_core::link::Reason;
use lanewire_core::link::framing::Ending;
use web_transport_proto::VarInt;

pub(crate) use fault::{Fault, NO_ERROR};
pub(crate) use handshake::{Side, connect_request};
pub(crate) use session::Session;

pub(crate) const ALPN: &[u8] = b"h3";

/// The most that Firefox says it carries when a session opens.
pub(crate) const MAX_DATAGRAM: usize = 1024;

/// Only a connection's first request is answered, so the session's id is always that of stream 0.
const SESSION_ID: u64 = 0;

/// WebTransport's stream type, 0x54, and the session's id.
pub(crate) const STREAM_HEADER: &[u8] = &[0x40, 0x54, 0];

/// A quarter of the session's id.
pub(crate) const DATAGRAM_PREFIX: &[u8] = &[0];

/// What follows the prefix, if the datagram is the session's.
pub(crate) fn datagram_payload(mut datagram: Bytes) -> Option<Bytes> {
    (VarInt::decode(&mut datagram).ok()?.into_inner() == SESSION_ID / 4).then_some(datagram)
}

/// How a session ended, or why it never began.
pub(crate) enum End {
    /// The other side closed it with a capsule.
    Closed(Ending, String),
    /// The other side ended the request stream with no capsule, which is also how a browser answers one.
    Finished,
    /// This side has refused the request, and the response is on its way.
    Refusing(Reason),
    /// The server refused the request.
    Refused(Reason),
    Broken(Fault),
}

impl From<Fault> for End {
    fn from(fault: Fault) -> Self {
        Self::Broken(fault)
    }
}
