//! The bytes of DirectPlay 8: frames, the session layer's messages, and the packets that need no connection.

pub(crate) mod coalesce;
pub(crate) mod connectionless;
mod decode;
mod encode;
mod fields;
pub(crate) mod frame;
mod kind;
pub(crate) mod message;
pub(crate) mod url;

#[cfg(test)]
mod tests;
