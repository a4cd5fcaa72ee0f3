//! The reliable layer's frames, and coalesced payloads.

use super::examples;
use crate::wire::coalesce;
use crate::wire::frame::Frame;

/// Reads `input` as a frame of a plain connection and of a signed one, and as a coalesced payload.
pub fn run(input: &[u8]) {
    for signed in [false, true] {
        let Some(frame) = Frame::decode(input, signed) else { continue };
        let mut bytes = Vec::new();
        frame.encode(&mut bytes);
        assert!(bytes.len() <= input.len(), "{frame:?} grew");
        assert_eq!(Frame::decode(&bytes, signed), Some(frame));
        if let Frame::Data(data) = frame {
            coalesced(data.payload);
        }
    }
    coalesced(input);
}

fn coalesced(payload: &[u8]) {
    let Some(parts) = coalesce::decode(payload) else { return };
    assert!((1..=coalesce::MAX_PARTS).contains(&parts.len()));
    let mut bytes = Vec::new();
    coalesce::encode(&parts, &mut bytes);
    assert!(bytes.len() <= payload.len(), "{parts:?} grew");
    assert_eq!(coalesce::decode(&bytes), Some(parts));
}

/// A frame of each kind.
pub fn seeds() -> Vec<Vec<u8>> {
    examples::frames()
}
