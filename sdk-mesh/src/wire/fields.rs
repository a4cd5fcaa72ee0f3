//! The layout that messages and enumeration share: fixed fields, some of which point at blobs after them.
//!
//! A reference is an offset and a size. Offsets count from the start of the *body*, which follows the four bytes
//! that say what a packet is, and 0 means that there is no blob.

use std::borrow::Cow;

use bytes::{Buf, BufMut};

use crate::{GroupId, Guid, PlayerId};

/// Reads a body's fields in order.
pub(super) struct Reader<'a> {
    body: &'a [u8],
    rest: &'a [u8],
    /// Bytes of blobs that may still be read. References can overlap, and must not multiply a body.
    budget: usize,
}

impl<'a> Reader<'a> {
    pub(super) fn new(body: &'a [u8]) -> Self {
        Self { body, rest: body, budget: body.len() }
    }

    pub(super) fn word(&mut self) -> Option<u32> {
        self.rest.try_get_u32_le().ok()
    }

    pub(super) fn player(&mut self) -> Option<PlayerId> {
        self.word().map(PlayerId)
    }

    pub(super) fn group(&mut self) -> Option<GroupId> {
        self.word().map(GroupId)
    }

    /// A name table version, and the unused word after it.
    pub(super) fn version(&mut self) -> Option<u32> {
        let version = self.word()?;
        self.word().and(Some(version))
    }

    pub(super) fn guid(&mut self) -> Option<Guid> {
        let (guid, rest) = self.rest.split_first_chunk()?;
        self.rest = rest;
        Some(Guid::from_windows_bytes(*guid))
    }

    /// Everything after the fields that have been read.
    pub(super) fn tail(&self) -> Vec<u8> {
        self.rest.to_vec()
    }

    /// Follows a reference.
    pub(super) fn slice(&mut self) -> Option<&'a [u8]> {
        let (offset, size) = (self.word()? as usize, self.word()? as usize);
        if offset == 0 || size == 0 {
            return Some(&[]);
        }
        self.budget = self.budget.checked_sub(size)?;
        self.body.get(offset..)?.get(..size)
    }

    pub(super) fn blob(&mut self) -> Option<Vec<u8>> {
        self.slice().map(<[u8]>::to_vec)
    }

    /// UTF-16 up to its first NUL, with U+FFFD for what is invalid.
    pub(super) fn text(&mut self) -> Option<String> {
        let (units, _) = self.slice()?.as_chunks();
        let units = units.iter().copied().map(u16::from_le_bytes).take_while(|unit| *unit != 0);
        Some(char::decode_utf16(units).map(|read| read.unwrap_or(char::REPLACEMENT_CHARACTER)).collect())
    }

    /// ASCII up to its first NUL, with `?` for any other byte.
    pub(super) fn url(&mut self) -> Option<String> {
        let bytes = self.slice()?.iter().take_while(|byte| **byte != 0);
        Some(bytes.map(|&byte| if byte.is_ascii() { char::from(byte) } else { '?' }).collect())
    }

    /// Reads `count` items of `size` fixed bytes each, if there is room for so many.
    pub(super) fn list<T>(
        &mut self,
        count: u32,
        size: usize,
        mut item: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        if count as usize > self.rest.len() / size {
            return None;
        }
        (0..count).map(|_| item(self)).collect()
    }
}

/// Writes a body's fields in order, and then its blobs.
#[derive(Default)]
pub(super) struct Writer<'a> {
    body: Vec<u8>,
    /// Where each reference is, and what it is to point at.
    blobs: Vec<(usize, Cow<'a, [u8]>)>,
}

impl<'a> Writer<'a> {
    pub(super) fn words(&mut self, words: &[u32]) -> &mut Self {
        words.iter().for_each(|word| self.body.put_u32_le(*word));
        self
    }

    /// A name table version, and the unused word after it.
    pub(super) fn version(&mut self, version: u32) -> &mut Self {
        self.words(&[version, 0])
    }

    pub(super) fn guid(&mut self, guid: Guid) -> &mut Self {
        self.bytes(&guid.to_windows_bytes())
    }

    /// Bytes in place, with no reference.
    pub(super) fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.body.put_slice(bytes);
        self
    }

    pub(super) fn blob(&mut self, blob: impl Into<Cow<'a, [u8]>>) -> &mut Self {
        self.blobs.push((self.body.len(), blob.into()));
        self.words(&[0, 0])
    }

    pub(super) fn text(&mut self, text: &str) -> &mut Self {
        let nul = (!text.is_empty()).then_some(0);
        self.blob(text.encode_utf16().chain(nul).flat_map(u16::to_le_bytes).collect::<Vec<_>>())
    }

    pub(super) fn url(&mut self, url: &str) -> &mut Self {
        self.blob(url.bytes().chain((!url.is_empty()).then_some(0)).collect::<Vec<_>>())
    }

    /// `head` and the body, with the blobs in the reverse order of their references, as Windows sends messages.
    pub(super) fn finish(mut self, head: &[u8]) -> Vec<u8> {
        self.blobs.reverse();
        self.place_blobs(head)
    }

    /// `head` and the body, with the first reference's blob after the others, as in an answer to a search.
    pub(super) fn finish_with_first_blob_last(mut self, head: &[u8]) -> Vec<u8> {
        self.blobs.rotate_left(1);
        self.place_blobs(head)
    }

    fn place_blobs(self, head: &[u8]) -> Vec<u8> {
        let mut out = [head, &self.body].concat();
        for (at, blob) in self.blobs.iter().filter(|(_, blob)| !blob.is_empty()) {
            let offset = out.len() - head.len();
            let mut reference = &mut out[head.len() + at..];
            reference.put_u32_le(offset as u32);
            reference.put_u32_le(blob.len() as u32);
            out.put_slice(blob);
        }
        out
    }
}
