//! The I/O thread, and what every transport on it shares: sockets, timers and the hand-off to the game.
//!
//! A transport implements [`Task`] and talks to its game through an [`Exchange`]. Nothing here knows QUIC.

pub(crate) mod address;
mod dial;
mod exchange;
pub(crate) mod limits;
mod moderation;
mod newcomers;
mod prefetch;
mod sender;
#[cfg(target_os = "linux")]
mod sendmmsg;
mod thread;
mod timers;
mod udp;
mod window;

pub(crate) use dial::{Dial, Step};
pub(crate) use exchange::{Exchange, Orders, Routing, Switchboard, ThreadLink};
pub(crate) use newcomers::Newcomer;
pub use newcomers::Newcomers;
pub(crate) use prefetch::prefetch;
pub(crate) use sender::{Sender, encode};
pub use thread::{IoThread, Next, Seat, Task, portable_io_thread, send_calls};
pub(crate) use timers::Timers;
pub use udp::{ReceiveBuffers, Received, UdpPort};
pub(crate) use window::Window;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// A wait that stands for "never", and that no sum with an `Instant` overflows.
pub(crate) const FOREVER: Duration = Duration::from_secs(365 * 86_400);

/// Ignores poison: a task that panics must still be able to tell its game that its connections ended.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
