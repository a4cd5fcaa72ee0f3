//! Runs a server as an [Agones](https://agones.dev) GameServer, through the REST API of its sidecar.
//!
//! ```no_run
//! use lanewire::agones::{Agones, AgonesEvent};
//! use lanewire::{Pacer, Schema, Server};
//!
//! # let (schema, match_is_over) = (Schema::builder("raid").build()?, || true);
//! let mut server = Server::listen("quic://0.0.0.0:7777", schema)?;
//! let mut agones = Agones::builder().start()?;
//! let mut pacer = Pacer::new(60);
//! agones.ready();
//! while !match_is_over() {
//!     while let Some(event) = agones.poll() {
//!         match event {
//!             AgonesEvent::Allocated(allocation) => println!("map: {:?}", allocation.labels.get("map")),
//!             AgonesEvent::Trouble(error) => eprintln!("{error}"),
//!             _ => {}
//!         }
//!     }
//!     while server.poll().is_some() {}
//!     server.tick();
//!     agones.update(&server);
//!     pacer.wait();
//! }
//! // The players are told first, because the pod may end as soon as Agones knows.
//! drop(server);
//! agones.shutdown()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The game only says what it wants. A thread makes the calls, and repeats those that a late or restarted
//! sidecar missed, so only [`Agones::shutdown`] and dropping ever wait for the sidecar.

mod error;
mod game_server;
mod handle;
mod sidecar;
mod worker;
mod write;

pub use self::error::AgonesError;
pub use self::handle::{Agones, AgonesBuilder, AgonesEvent, Allocation};
