//! Multiplayer networking for games: sessions, replicated state, RPCs and messages, over QUIC,
//! WebTransport and WebSocket.
//!
//! Describe the world once as a [`Schema`]. A [`Server`] owns it, and each [`Client`] holds a copy of what it
//! may see. Both are polled on the game's thread, and neither needs an async runtime.
//!
//! ```
//! use std::time::Duration;
//!
//! use lanewire::{Client, Entity, Schema, Server};
//!
//! #[derive(Entity)]
//! struct Boss {
//!     health: u16,
//! }
//!
//! let schema = Schema::builder("raid").entity::<Boss>().build()?;
//! let mut server = Server::listen("quic://127.0.0.1:0", schema.clone())?;
//! let mut client = Client::connect(&server.join_url(), schema)?;
//!
//! let boss = server.spawn(Boss { health: 500 })?;
//! server.edit(boss, |boss: &mut Boss| boss.health -= 1)?;
//! while !client.is_synced() && client.disconnect_reason().is_none() {
//!     while server.poll().is_some() {}
//!     server.tick();
//!     client.wait(Duration::from_millis(16));
//!     while client.poll().is_some() {}
//! }
//! assert_eq!(client.read::<Boss>(boss)?.health, 499);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Whatever the network loses, repeats or reorders:
//!
//! - an entity on a client is one that the server held, whole, at some tick, and never goes back in time;
//! - once the link heals, every client equals the server's view for it, and state traffic stops;
//! - what a peer may not see is never sent to it, and what it may not write or call is refused;
//! - a reliable message or call arrives once and in order, or the session ends and says why;
//! - a reliable call runs after the state of the entities that it names, and a request ends exactly once.
//!
//! What a game does is in [`ServerSession`] and [`ClientSession`]. [`sim`] tests it under faults.

#[cfg(feature = "agones")]
pub mod agones;
pub mod bridge;
mod certificate;
mod client;
mod clock;
mod driver;
#[cfg(feature = "enet")]
mod enet;
#[cfg(any(test, feature = "fuzz"))]
mod fuzz;
#[cfg(feature = "gns")]
mod gns;
mod link_error;
mod link_options;
mod links;
mod listener;
#[cfg(feature = "metrics")]
mod metrics;
mod occupancy;
mod origins;
mod pacer;
mod quic;
pub mod schema;
mod server;
pub mod sim;
mod tickets;
mod tls;
mod wait;
mod websocket;
mod webtransport;

// These links' decoders need neither library, so they are fuzzed without the minutes that those take to build.
#[cfg(all(any(test, feature = "fuzz"), not(feature = "enet")))]
#[expect(dead_code, reason = "the link itself is not built")]
mod enet {
    pub(crate) mod fuzz;
    mod screen;
    mod wire;
}
#[cfg(all(any(test, feature = "fuzz"), not(feature = "gns")))]
#[expect(dead_code, reason = "the link itself is not built")]
mod gns {
    pub(crate) mod fuzz;
    mod wire;
}

pub use certificate::Certificate;
pub use client::{Client, ClientBuilder};
pub use driver::IoThread;
pub use lanewire_core::link::{CloseCode, Disconnect, Origin, Reason, Transport, UrlError};
pub use lanewire_core::schema::typed::{Data, Dynamic, Entity, Rpc};
pub use lanewire_core::schema::{
    EntityTypeId, FieldId, FieldSet, Key, LaneId, Quat, RpcId, Schema, Value, Vec2, Vec3,
};
pub use lanewire_core::session::{
    Admission, ClientConfig, ClientEvent, ClientSession, ClientStatus, Interpolation, Message, Payload,
    PeerInfo, Rewound, Scene, ServerConfig, ServerEvent, ServerSession, Ticket,
};
pub use lanewire_core::{
    Call, CallError, CallId, Confirmed, EntityId, Error, GroupId, Input, InputStats, MapId, PeerId,
    PeerStats, Pose, Reply, RoomId, Smoother, TeamId, Tick, Time, Traffic, Usage, Viewpoint, Visibility,
};
pub use lanewire_derive::{Data, Entity, Rpc};
pub use link_error::LinkError;
pub use listener::{Listener, ListenerBuilder};
#[cfg(feature = "metrics")]
pub use metrics::Metrics;
pub use pacer::Pacer;
pub use server::{Server, ServerBuilder};
pub use tickets::Tickets;

/// What the derives' output needs. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use lanewire_core::schema::typed::{
        Defaults, FieldReader, FieldWriter, Record, open_struct, open_variant, to_struct, to_variant,
    };
}

/// What the workspace's tests need below the public API. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::certificate::with_calendar;
    pub use crate::client::with_webtransport;
    pub use crate::clock::Clock;
    pub use crate::driver::address::bind_one;
    pub use crate::driver::{
        Newcomers, Next, ReceiveBuffers, Received, Seat, Task, UdpPort, lock, portable_io_thread, send_calls,
    };
    pub use crate::link_options::{Congestion, ConnectOptions, ListenOptions};
    pub use crate::links::{Listening, connect, listen};
    pub use crate::origins::Origins;
    pub use crate::server::with_congestion;
    pub use crate::tickets::TicketSigner;

    #[cfg(any(test, feature = "fuzz"))]
    pub mod fuzz {
        pub use crate::fuzz::{client, credentials, links, schema_file, server};
    }
}

/// Compiles the manual's Rust, and runs what needs no network.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($name:ident $file:literal)*) => {$(
            #[doc = include_str!(concat!("../../", $file))]
            struct $name;
        )*};
    }

    pages! {
        Readme "README.md"
        Bridge "docs/bridge.md"
        ChoosingALink "docs/choosing-a-link.md"
        Deployment "docs/deployment.md"
        Guide "docs/guide.md"
        LargeWorlds "docs/large-worlds.md"
        Links "docs/links.md"
        Matches "docs/matches.md"
        Prediction "docs/prediction.md"
        Resume "docs/resume.md"
        Schemas "docs/schema.md"
        Tickets "docs/tickets.md"
        Worlds "docs/worlds.md"
    }
    #[cfg(feature = "agones")]
    pages! { Agones "docs/agones.md" }
    #[cfg(feature = "metrics")]
    pages! { Metrics "docs/metrics.md" }
}
