//! Game sessions without a server: every player connects to every other, and the session outlives its host.
//!
//! The protocol is DirectPlay 8's (MC-DPL8R, MC-DPL8CS and MC-DPLHP). **It is not encrypted or authenticated**,
//! peers send to addresses that the host names unless the game [vets them](PeerBuilder::vet_addresses), and this
//! crate has not been run against Windows' own DirectPlay.
//!
//! ```
//! use std::time::Duration;
//!
//! use lanewire_mesh::{Event, Guid, Peer, SendFlags, Target};
//!
//! const GAME: Guid = Guid::from_u128(0x5d1c_7a0e_3b52_4c8f_9e41_6a2b_90d7_f3c5);
//!
//! let host = Peer::builder(GAME).name("Ada").host("127.0.0.1:0")?;
//! let guest = Peer::builder(GAME).name("Bo").connect(&host.local_address().to_string())?;
//!
//! # let mut heard = Vec::new();
//! while guest.wait(Duration::from_secs(60)) {
//!     match guest.poll() {
//!         Some(Event::Connected { .. }) => _ = guest.send(Target::All, b"hello", SendFlags::GUARANTEED)?,
//!         Some(Event::Data { from, data: bytes, .. }) => {
//!             println!("{from} sent {bytes:?}");
//! #           heard = bytes;
//!             guest.close();
//!         }
//!         _ => {}
//!     }
//! }
//! # assert_eq!(heard, b"hello");
//! # Ok::<(), lanewire_mesh::Error>(())
//! ```

#![forbid(unsafe_code)]

mod address;
mod builder;
mod delivery;
mod error;
mod event;
mod find;
#[cfg(any(test, feature = "fuzz"))]
mod fuzz;
mod ids;
mod limits;
mod peer;
mod reliable;
mod roster;
mod session;
mod task;
mod wire;

pub use builder::{Discovery, PeerBuilder};
pub use delivery::{SendFlags, Target};
pub use error::{Error, Failure, Refusal, Termination};
pub use event::{Departure, Event};
pub use find::{Found, find};
pub use ids::{GroupId, Guid, PlayerId, RequestId};
pub use lanewire::IoThread;
pub use peer::Peer;
pub use roster::{Group, GroupLifetime, Player, Session};

/// The port on which Windows' DPNSVR answers searches for every session of its machine.
pub const DISCOVERY_PORT: u16 = 6073;

/// Compiles the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../docs/mesh.md")]
struct Manual;

/// What `fuzz/` needs below the public API. It may change in any release.
#[cfg(any(test, feature = "fuzz"))]
#[doc(hidden)]
pub mod internal {
    pub mod fuzz {
        pub use crate::fuzz::{connectionless, frames, messages, session};
    }
}
