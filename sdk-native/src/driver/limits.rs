//! The bounds that the transports share.

use std::time::Duration;

/// The most connections of one listener, counting handshakes and those whose end the game has not taken.
pub(crate) const MAX_CONNECTIONS: usize = 16_384;

/// The most handshakes of one listener, on links that cannot check an address without keeping state.
pub(crate) const MAX_HANDSHAKES: usize = 1024;

/// With fewer connections there is little waking to save, and a socket never rests.
pub(crate) const CONNECTIONS_BEFORE_REST: usize = 32;

/// The smallest limit on waiting datagrams. It holds the largest unreliable message twice.
pub(crate) const MIN_DATAGRAM_QUEUE: usize = 128 << 10;

/// The bytes a second that congestion control's floor allows, whatever is lost at random.
pub(crate) const FLOOR_RATE: f64 = 192_000.0;

/// The time between heartbeats. Browsers are promised a message every second, and this leaves room for a late timer.
pub(crate) fn heartbeat(timeout: Duration) -> Duration {
    (timeout / 8).clamp(Duration::from_millis(10), Duration::from_millis(750))
}
