//! Lanewire's C ABI. `include/lanewire.h` is generated from these files, and their comments are its manual.
//!
//! It converts types and owns no protocol logic. Every function runs inside `result::guard`.

#![expect(non_camel_case_types, reason = "the names are C's")]
#![expect(
    unsafe_op_in_unsafe_fn,
    clippy::missing_safety_doc,
    reason = "all have one contract, the header's: a pointer is null or good for what it is declared as"
)]

pub mod authority;
pub mod bridge;
pub mod calls;
pub mod client;
pub mod columns;
pub mod endpoint;
pub mod entities;
pub mod events;
pub mod handles;
pub mod interest;
pub mod kin;
pub mod listener;
pub mod maps;
pub mod mesh;
pub mod messages;
mod numbers;
mod pointers;
pub mod prediction;
pub mod result;
pub mod scene;
pub mod schema;
pub mod server;
pub mod services;
pub mod smoother;
pub mod stats;
pub mod tickets;
pub mod value;
