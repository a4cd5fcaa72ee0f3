//! Lanewire for Python, Kotlin and Swift: the interface that UniFFI generates their bindings from.
//!
//! Everything in a schema is addressed by name, and peers, entities, maps and calls by the bits of their ids.

#![allow(unreachable_pub, reason = "UniFFI exports these items, and no Rust code links this library")]

mod builder;
mod choices;
mod client;
mod endpoint;
mod error;
mod events;
mod faults;
mod interest;
mod listener;
mod maps;
mod options;
mod pacer;
mod prediction;
mod relations;
mod scene;
mod schema;
mod server;
mod stats;
mod tickets;
mod value;
mod world;

uniffi::setup_scaffolding!("lanewire");
