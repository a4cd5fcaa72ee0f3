//! The two ends of a reliable stream of frames.

use std::collections::VecDeque;
use std::sync::Arc;

use bytes::{Buf, Bytes, BytesMut};

use crate::wire::{MAX_FRAME_HEADER, Malformed, Reader, varint_bytes};

/// From this size a payload is kept once for all its recipients, and a buffer is not kept for reuse.
const LARGE: usize = 4096;

/// The buffer that an idle stream may keep.
pub(super) const RETAINED: usize = 128 << 10;

/// Bytes on their way into the queues of one or more peers.
pub(crate) struct Outbound<'a> {
    pub(crate) bytes: &'a [u8],
    pub(super) shared: Option<Arc<[u8]>>,
}

impl<'a> Outbound<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, shared: None }
    }

    pub(crate) fn shared(bytes: &'a Arc<[u8]>) -> Self {
        Self { bytes, shared: Some(bytes.clone()) }
    }
}

#[derive(Debug)]
struct Segment {
    /// The offset of its end.
    end: u64,
    /// A large payload. With none, the segment is the next bytes of the ring.
    shared: Option<Arc<[u8]>>,
}

/// Offsets count bytes from the start of the stream.
#[derive(Debug, Default)]
pub(crate) struct SendStream {
    /// Whether bytes are kept until they are confirmed, so that they can be [sent again](Self::rewind).
    pub(super) retains: bool,
    ring: VecDeque<u8>,
    /// How much of the ring has been sent.
    ring_sent: usize,
    segments: VecDeque<Segment>,
    /// Where the ring and the segments begin.
    released: u64,
    written: u64,
    sent: u64,
    confirmed: u64,
}

impl SendStream {
    pub(crate) fn written(&self) -> u64 {
        self.written
    }

    pub(crate) fn unsent(&self) -> usize {
        (self.written - self.sent) as usize
    }

    /// Bytes that the other side's game has not yet been given.
    pub(crate) fn unconfirmed(&self) -> usize {
        (self.written - self.confirmed) as usize
    }

    /// Bytes that are held here, sent or not.
    pub(super) fn kept(&self) -> usize {
        (self.written - self.released) as usize
    }

    /// The memory in use, with a shared payload divided among those who hold it.
    pub(crate) fn memory(&self) -> usize {
        let shared = self.segments.iter().filter_map(|segment| segment.shared.as_ref());
        self.ring.len() + shared.map(|bytes| bytes.len() / Arc::strong_count(bytes)).sum::<usize>()
    }

    /// Queues a frame whose body is `head` and then `payload`.
    pub(crate) fn push(&mut self, tag: u8, head: &[u8], payload: &mut Outbound<'_>) {
        let before = self.ring.len();
        self.ring.push_back(tag);
        self.ring.extend(varint_bytes((head.len() + payload.bytes.len()) as u64));
        self.ring.extend(head);
        let large = payload.bytes.len() >= LARGE;
        if !large {
            self.ring.extend(payload.bytes);
        }
        self.written += (self.ring.len() - before) as u64;
        match self.segments.back_mut() {
            Some(Segment { end, shared: None }) => *end = self.written,
            _ => self.segments.push_back(Segment { end: self.written, shared: None }),
        }
        if large {
            let shared = payload.shared.get_or_insert_with(|| payload.bytes.into());
            self.written += payload.bytes.len() as u64;
            self.segments.push_back(Segment { end: self.written, shared: Some(shared.clone()) });
        }
    }

    /// Copies up to `limit` unsent bytes to `out`, and returns how many.
    pub(crate) fn take(&mut self, limit: usize, out: &mut Vec<u8>) -> usize {
        let taken = limit.min(self.unsent());
        let (stop, mut next) =
            (self.sent + taken as u64, self.segments.partition_point(|it| it.end <= self.sent));
        while self.sent < stop {
            let Segment { end, shared } = &self.segments[next];
            let step = (stop.min(*end) - self.sent) as usize;
            if let Some(bytes) = shared {
                out.extend_from_slice(&bytes[bytes.len() - (end - self.sent) as usize..][..step]);
            } else {
                copy_from(&self.ring, self.ring_sent, step, out);
                self.ring_sent += step;
            }
            (self.sent, next) = (self.sent + step as u64, next + 1);
        }
        if !self.retains {
            self.release(self.sent);
        }
        taken
    }

    /// Forgets the bytes before `offset`, which have been sent.
    fn release(&mut self, offset: u64) {
        while self.released < offset
            && let Some(Segment { end, shared }) = self.segments.front()
        {
            let step = (offset.min(*end) - self.released) as usize;
            if shared.is_none() {
                self.ring.drain(..step);
                self.ring_sent -= step;
            }
            self.released += step as u64;
            if self.released == *end {
                self.segments.pop_front();
            }
        }
        if self.ring.is_empty() {
            self.ring.shrink_to(RETAINED);
        }
    }

    /// Whether the other side can have received exactly `offset` bytes, and all after them are still here.
    pub(super) fn can_rewind(&self, offset: u64) -> bool {
        (self.released..=self.sent).contains(&offset)
    }

    /// Goes on from an offset for which [`can_rewind`](Self::can_rewind) holds.
    pub(super) fn rewind(&mut self, offset: u64) {
        self.release(offset);
        (self.sent, self.ring_sent) = (offset, 0);
    }

    /// Drops all that is held. Confirmations of what has been sent stay valid.
    pub(crate) fn discard(&mut self) {
        let Self { sent, confirmed, .. } = *self;
        *self = Self { released: sent, written: sent, sent, confirmed, ..Self::default() };
    }

    pub(crate) fn confirm(&mut self, offset: u64) -> Result<(), Malformed> {
        if offset > self.sent {
            return Err(Malformed("a confirmation covers bytes that were never sent"));
        }
        self.confirmed = self.confirmed.max(offset);
        self.release(offset);
        Ok(())
    }
}

fn copy_from(ring: &VecDeque<u8>, start: usize, len: usize, out: &mut Vec<u8>) {
    let ((first, second), end) = (ring.as_slices(), start + len);
    out.extend_from_slice(&first[start.min(first.len())..end.min(first.len())]);
    out.extend_from_slice(&second[start.saturating_sub(first.len())..end.saturating_sub(first.len())]);
}

/// Moves the first `len` bytes of `ring` to the end of `out`.
pub(super) fn move_front(ring: &mut VecDeque<u8>, len: usize, out: &mut Vec<u8>) {
    copy_from(ring, 0, len, out);
    ring.drain(..len);
}

/// Collects bytes and cuts them into frames. It also holds one datagram while that is being read.
#[derive(Debug, Default)]
pub(crate) struct FrameBuffer {
    bytes: BytesMut,
    /// The offset of the end of the last frame taken.
    pub(crate) consumed: u64,
}

impl FrameBuffer {
    pub(crate) fn extend(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The offset of the end of all that has arrived.
    pub(super) fn received(&self) -> u64 {
        self.consumed + self.bytes.len() as u64
    }

    /// Takes the next frame's tag and body, if all of it is here.
    pub(crate) fn next(&mut self, limit: usize) -> Result<Option<(u8, Bytes)>, Malformed> {
        let mut reader = Reader::new(&self.bytes);
        let (tag, len) = match reader.byte().and_then(|tag| Ok((tag, reader.size()?))) {
            Ok(header) => header,
            Err(_) if self.bytes.len() < MAX_FRAME_HEADER => return Ok(None),
            Err(malformed) => return Err(malformed),
        };
        if len > limit {
            return Err(Malformed("a frame is over the size limit"));
        }
        if reader.rest().len() < len {
            return Ok(None);
        }
        let header = self.bytes.len() - reader.rest().len();
        self.bytes.advance(header);
        self.consumed += (header + len) as u64;
        let body = self.bytes.split_to(len).freeze();
        if len > RETAINED {
            self.bytes = BytesMut::from(&self.bytes[..]);
        }
        Ok(Some((tag, body)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_that_is_rewound_to_any_offset_goes_on_with_the_same_bytes() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut stream, mut plain) =
            (SendStream { retains: true, ..SendStream::default() }, SendStream::default());
        let (mut wire, mut expected, mut arrived) = (Vec::new(), Vec::new(), 0);
        for _ in 0..3000 {
            match rng.u8(..4) {
                0 => {
                    let len = if rng.bool() { rng.usize(..50) } else { rng.usize(LARGE - 2..LARGE + 2) };
                    let payload: Vec<u8> = std::iter::repeat_with(|| rng.u8(..)).take(len).collect();
                    stream.push(1, &[2], &mut Outbound::new(&payload));
                    plain.push(1, &[2], &mut Outbound::new(&payload));
                }
                1 => _ = stream.take(rng.usize(..3 * LARGE), &mut wire),
                2 => {
                    arrived = rng.usize(arrived..=wire.len());
                    stream.confirm(rng.u64(..=arrived as u64)).unwrap();
                }
                _ => {
                    arrived = rng.usize(arrived..=wire.len());
                    assert!(stream.can_rewind(arrived as u64) && !stream.can_rewind(wire.len() as u64 + 1));
                    stream.rewind(arrived as u64);
                    wire.truncate(arrived);
                }
            }
        }
        stream.take(usize::MAX, &mut wire);
        plain.take(usize::MAX, &mut expected);
        assert!(wire == expected && plain.memory() == 0);
        stream.confirm(wire.len() as u64).unwrap();
        assert_eq!((stream.kept(), stream.memory()), (0, 0));
    }
}
