//! Moves frames over one connection: reliable streams, unreliable messages, and the budget that they share.
//!
//! Each lane of the schema is a *channel*, and channel 0 carries Lanewire's own calls and big records.

mod active;
mod budget;
mod channel;
mod compression;
mod connection;
mod packer;
mod payload;
mod schedule;
#[cfg(feature = "bridge")]
mod shared;
mod sounding;
mod stats;
mod stream;
mod unreliable;
mod window;

pub(crate) use channel::Channel;
pub(crate) use compression::{Codec, Draft};
pub(crate) use connection::{Connection, ConnectionLimits, NoState, Received, StateSource, Via, Work};
pub(crate) use packer::{FRAME_HEADER, Packer};
pub use payload::Payload;
pub(crate) use stats::Conditions;
pub use stats::{PeerStats, Traffic};
pub(crate) use stream::Outbound;
pub(crate) use window::SeqWindow;
