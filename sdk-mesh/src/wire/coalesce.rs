//! The payload of a data frame that carries several small messages (version 1.5 and later).

use super::frame::command::{RELIABLE, SEQUENTIAL, USER_1, USER_2};

/// The most messages in one frame.
pub(crate) const MAX_PARTS: usize = 32;

/// The bits of a command byte that each part has for itself, in the same places.
pub(crate) const PART_FLAGS: u8 = RELIABLE | SEQUENTIAL | USER_1 | USER_2;

const LAST: u8 = 0x01;

/// Bits 8 to 10 of a part's size, shifted down by five.
const SIZE_HIGH: u8 = 0x38;

/// One message of a coalesced frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Part<'a> {
    /// Bits of [`PART_FLAGS`].
    pub(crate) flags: u8,
    /// At most 2,047.
    pub(crate) bytes: &'a [u8],
}

/// Splits a payload, unless its headers never end or promise more than is there.
pub(crate) fn decode(payload: &[u8]) -> Option<Vec<Part<'_>>> {
    let (headers, _) = payload.as_chunks::<2>();
    let count = 1 + headers.iter().take(MAX_PARTS).position(|[_, flags]| flags & LAST != 0)?;
    let mut end = 2 * count;
    let part = |&[low, flags]: &[u8; 2]| {
        let start = end.next_multiple_of(4);
        end = start + (usize::from(low) | usize::from(flags & SIZE_HIGH) << 5);
        Some(Part { flags: flags & PART_FLAGS, bytes: payload.get(start..end)? })
    };
    headers[..count].iter().map(part).collect()
}

/// Appends a payload of 1 to [`MAX_PARTS`] parts to `out`.
pub(crate) fn encode(parts: &[Part<'_>], out: &mut Vec<u8>) {
    let start = out.len();
    for (index, part) in parts.iter().enumerate() {
        let size = part.bytes.len();
        let last = if index + 1 == parts.len() { LAST } else { 0 };
        out.extend_from_slice(&[size as u8, part.flags | (size >> 5) as u8 & SIZE_HIGH | last]);
    }
    for part in parts {
        out.resize(start + (out.len() - start).next_multiple_of(4), 0);
        out.extend_from_slice(part.bytes);
    }
}
