//! What one connection has yet to send.
//!
//! quinn does not say how much it holds, and always sends datagrams before streams. So the queues are
//! here, and quinn gets a little of each at a time: the backlog is known, and neither starves the other.

use std::collections::VecDeque;

use bytes::{Bytes, BytesMut};
use lanewire_core::link::framing::{FramingError, StreamKind};
use quinn_proto::{Connection, Dir, FrameStats, WriteError};

use crate::driver::limits::MIN_DATAGRAM_QUEUE;
use crate::webtransport::{DATAGRAM_PREFIX, STREAM_HEADER};

/// The bytes of datagrams, and of streams, that quinn is given ahead of the wire.
const FEED_BYTES: usize = 8 << 10;

/// Buffers are cut from blocks of at least this size, which are used again once quinn lets go of them.
const BLOCK_BYTES: usize = 4 << 10;

/// A stream gives up a buffer that grew past this as soon as it is empty.
const RETAINED_BYTES: usize = 64 << 10;

#[derive(Default)]
pub(super) struct Sender {
    /// What the transport puts before each datagram, and before each stream.
    datagram_prefix: &'static [u8],
    stream_header: &'static [u8],

    datagrams: VecDeque<Bytes>,
    datagram_block: BytesMut,
    datagram_bytes: usize,
    datagrams_dropped: u64,
    /// The sizes of the datagrams that quinn holds.
    fed_datagrams: VecDeque<usize>,

    streams: Vec<Stream>,
    /// The indices of the streams with bytes to feed, which take turns.
    turns: VecDeque<usize>,
    stream_bytes: usize,
    /// The stream bytes that quinn holds unsent. It errs low, since a retransmission looks like progress.
    fed_stream_bytes: usize,

    /// quinn's counts of datagram and stream frames at the last [`note_sent`](Self::note_sent).
    frames: (u64, u64),
}

struct Stream {
    kind: StreamKind,
    id: Option<quinn_proto::StreamId>,
    /// What was offered to quinn and not taken. It comes before `tail`.
    head: Bytes,
    tail: BytesMut,
    oversized: bool,
}

impl Stream {
    fn is_empty(&self) -> bool {
        self.head.is_empty() && self.tail.is_empty()
    }

    /// Gives quinn up to about `budget` bytes, and returns how many it took.
    fn feed(&mut self, quic: &mut Connection, budget: usize) -> Result<usize, FramingError> {
        self.id = self.id.or_else(|| quic.streams().open(Dir::Uni));
        let Some(id) = self.id else { return Ok(0) };
        if self.head.is_empty() {
            self.head = self.tail.split_to(budget.min(self.tail.len())).freeze();
        }
        let mut stream = quic.send_stream(id);
        let written = match stream.write_chunks(std::slice::from_mut(&mut self.head)) {
            Ok(written) => written.bytes,
            Err(WriteError::Blocked) => 0,
            Err(WriteError::Stopped(_) | WriteError::ClosedStream) => {
                return Err(FramingError::StreamCancelled);
            }
        };
        if self.is_empty() && self.kind == StreamKind::Confirm {
            stream.finish().map_err(|_| FramingError::StreamCancelled)?;
        }
        if self.is_empty() && std::mem::take(&mut self.oversized) {
            self.tail = BytesMut::new();
        }
        Ok(written)
    }
}

/// Appends to `buffer`, growing it by whole blocks and at least twofold.
fn append(buffer: &mut BytesMut, bytes: &[u8]) {
    if buffer.capacity() - buffer.len() < bytes.len() {
        buffer.reserve(bytes.len().max(buffer.len()).max(BLOCK_BYTES));
    }
    buffer.extend_from_slice(bytes);
}

impl Sender {
    pub(super) fn for_webtransport() -> Self {
        Self { datagram_prefix: DATAGRAM_PREFIX, stream_header: STREAM_HEADER, ..Self::default() }
    }

    pub(super) fn backlog(&self) -> usize {
        self.datagram_bytes
            + self.fed_datagrams.iter().sum::<usize>()
            + self.stream_bytes
            + self.fed_stream_bytes
    }

    pub(super) fn datagrams_dropped(&self) -> u64 {
        self.datagrams_dropped
    }

    /// Queues a datagram, dropping the oldest once more wait than a few congestion windows can carry.
    ///
    /// One with none ahead of it is cut from `shared`, which is in the cache. The others are not, so that a
    /// connection that is stuck holds on to few of those blocks.
    pub(super) fn push_datagram(&mut self, bytes: &[u8], shared: &mut BytesMut, quic: &Connection) {
        let is_first = self.datagrams.is_empty() && self.fed_datagrams.is_empty();
        let block = if is_first { shared } else { &mut self.datagram_block };
        append(block, self.datagram_prefix);
        append(block, bytes);
        self.datagram_bytes += block.len();
        self.datagrams.push_back(block.split().freeze());
        let is_over = |cost| {
            cost > MIN_DATAGRAM_QUEUE && cost > 4 * quic.congestion_state().window().min(1 << 20) as usize
        };
        while is_over(self.datagram_bytes + self.datagrams.len() * size_of::<Bytes>())
            && let Some(oldest) = self.datagrams.pop_front()
        {
            self.datagram_bytes -= oldest.len();
            self.datagrams_dropped += 1;
        }
    }

    pub(super) fn refuse_datagram(&mut self) {
        self.datagrams_dropped += 1;
    }

    /// Queues bytes on the stream of this kind, which opens if it has not.
    pub(super) fn push_stream(&mut self, kind: StreamKind, bytes: &[u8]) {
        let index = self.streams.iter().position(|stream| stream.kind == kind).unwrap_or_else(|| {
            let tail: BytesMut = self.stream_header.iter().copied().chain([kind.prefix()]).collect();
            self.stream_bytes += tail.len();
            self.streams.push(Stream { kind, id: None, head: Bytes::new(), tail, oversized: false });
            self.turns.push_back(self.streams.len() - 1);
            self.streams.len() - 1
        });
        let stream = &mut self.streams[index];
        if stream.is_empty() && !bytes.is_empty() {
            self.turns.push_back(index);
        }
        append(&mut stream.tail, bytes);
        stream.oversized |= stream.tail.len() > RETAINED_BYTES;
        self.stream_bytes += bytes.len();
    }

    /// Forgets everything that quinn has not been given.
    pub(super) fn clear(&mut self) {
        let Self { datagram_prefix, stream_header, frames, .. } = *self;
        *self = Self { datagram_prefix, stream_header, frames, ..Self::default() };
    }

    /// Tops quinn up, and says whether it took anything.
    pub(super) fn feed(&mut self, quic: &mut Connection) -> Result<bool, FramingError> {
        let waiting = (self.datagrams.len(), self.stream_bytes);
        if self.fed_datagrams.is_empty() {
            let mut fed = 0;
            while fed < FEED_BYTES
                && let Some(datagram) = self.datagrams.pop_front()
            {
                let len = datagram.len();
                self.datagram_bytes -= len;
                fed += len + size_of::<Bytes>();
                match quic.datagrams().send(datagram, false) {
                    Ok(()) => self.fed_datagrams.push_back(len),
                    Err(_) => self.datagrams_dropped += 1,
                }
            }
        }
        let mut blocked = 0;
        while self.fed_stream_bytes < FEED_BYTES
            && blocked < self.turns.len()
            && let Some(index) = self.turns.pop_front()
        {
            let written = self.streams[index].feed(quic, FEED_BYTES)?;
            self.stream_bytes -= written;
            self.fed_stream_bytes += written;
            blocked = if written == 0 { blocked + 1 } else { 0 };
            if !self.streams[index].is_empty() {
                self.turns.push_back(index);
            }
        }
        Ok(waiting != (self.datagrams.len(), self.stream_bytes))
    }

    /// Accounts for `wire_bytes` of packets that quinn has just made. Says whether they carried data.
    pub(super) fn note_sent(&mut self, mut wire_bytes: usize, frames: &FrameStats) -> bool {
        let (datagrams, streams) = std::mem::replace(&mut self.frames, (frames.datagram, frames.stream));
        for _ in datagrams..frames.datagram {
            wire_bytes = wire_bytes.saturating_sub(self.fed_datagrams.pop_front().unwrap_or(0));
        }
        if frames.stream > streams {
            self.fed_stream_bytes = self.fed_stream_bytes.saturating_sub(wire_bytes);
        }
        (datagrams, streams) != self.frames
    }
}
