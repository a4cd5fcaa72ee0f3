//! The session layer's messages.

use super::examples;
use crate::wire::message::Message;

/// Reads `input` as a message.
pub fn run(input: &[u8]) {
    let Some(message) = Message::decode(input) else { return };
    let bytes = message.encode();
    // Fixed fields and blobs may each be as large as the input, and each text may gain the NUL that it lacked.
    // A list of operations adds their descriptors.
    assert!(bytes.len() <= 4 * input.len(), "{} bytes became {}", input.len(), bytes.len());
    assert_eq!(Message::decode(&bytes), Some(message));
}

/// A message of each kind.
pub fn seeds() -> Vec<Vec<u8>> {
    examples::messages().iter().map(Message::encode).collect()
}
