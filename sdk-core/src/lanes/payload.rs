//! The bytes of a received message.

use std::ops::Deref;

use bytes::Bytes;

/// Received bytes. They share the buffer that they arrived in, so copy out those that you keep for long.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Payload(pub(crate) Bytes);

impl Deref for Payload {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl AsRef<[u8]> for Payload {
    fn as_ref(&self) -> &[u8] {
        self
    }
}
