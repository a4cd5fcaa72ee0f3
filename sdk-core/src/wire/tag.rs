//! The tag of every frame in the protocol. A receiver skips tags that it does not know.

/// Control stream, client to server.
pub(crate) const HELLO: u8 = 1;
/// Control stream, server to client.
pub(crate) const WELCOME: u8 = 2;
/// Control stream, client to server.
pub(crate) const READY: u8 = 3;
/// Control stream.
pub(crate) const CONFIRM: u8 = 4;
/// Control stream, server to client.
pub(crate) const SYNCED: u8 = 5;
/// Control stream, server to client.
pub(crate) const IDLE: u8 = 6;
/// Control stream, server to client.
pub(crate) const RESUMED: u8 = 7;

/// A lane's stream.
pub(crate) const MESSAGE: u8 = 16;
/// Datagram.
pub(crate) const UNRELIABLE: u8 = 17;
/// Datagram.
pub(crate) const FRAGMENT: u8 = 18;
/// Datagram.
pub(crate) const PING: u8 = 19;
/// Datagram.
pub(crate) const PONG: u8 = 20;
/// A lane's stream.
pub(crate) const COMPRESSED: u8 = 21;

/// Datagram, server to client.
pub(crate) const SNAPSHOT: u8 = 32;
/// Datagram, client to server.
pub(crate) const ACK: u8 = 33;
/// Channel 0's stream, server to client.
pub(crate) const RECORD: u8 = 34;
/// Channel 0, either way of delivery, client to server.
pub(crate) const WRITE: u8 = 35;
/// Channel 0, either way of delivery, server to client.
pub(crate) const WRITTEN: u8 = 36;
/// Datagram, server to client.
pub(crate) const BUNDLE: u8 = 37;
/// Channel 0's stream, server to client.
pub(crate) const BATCH: u8 = 38;
/// Channel 0's stream, server to client.
pub(crate) const MAP: u8 = 39;
/// Channel 0's stream, client to server.
pub(crate) const LOADED: u8 = 40;

/// Channel 0, either way of delivery.
pub(crate) const CALL: u8 = 48;
/// Channel 0's stream.
pub(crate) const REPLY: u8 = 49;

/// Channel 0's stream, client to server.
pub(crate) const FOLLOW: u8 = 64;
/// Datagram, server to client.
pub(crate) const PULSE: u8 = 65;
/// Datagram, client to server.
pub(crate) const INPUTS: u8 = 66;
