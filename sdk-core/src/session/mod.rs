//! The server and the client. They compose lanes, replication and RPC, and own the state machines.
//!
//! The game calls [`ServerSession`] or [`ClientSession`]. An [`Endpoint`] moves bytes between a session and
//! its links, and is the only thing that is told the time.

mod client;
mod endpoint;
mod handshake;
mod map;
mod message;
#[cfg(feature = "server")]
mod server;

pub use crate::lanes::Payload;
pub use client::{ClientConfig, ClientEvent, ClientSession, ClientStatus, Interpolation, Scene};
pub use endpoint::{Endpoint, Session};
pub use handshake::requested_path;
pub use message::Message;
#[cfg(feature = "server")]
pub use server::{Admission, PeerInfo, Rewound, ServerConfig, ServerEvent, ServerSession, Ticket};
