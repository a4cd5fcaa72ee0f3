//! What one WebSocket or ENet connection has yet to send, and which message goes next.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use bytes::{Buf, Bytes, BytesMut};
use lanewire_core::link::framing::StreamKind;
use lanewire_core::link::websocket::{MAX_DATAGRAM, MAX_PAYLOAD, Part};

use super::limits::MIN_DATAGRAM_QUEUE;
use super::window::Window;

/// A new datagram replaces those that have waited this long, beyond two of the path's round trips.
const STALE: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(crate) struct Sender {
    /// Whole messages, with when each was queued.
    datagrams: VecDeque<(Instant, Bytes)>,
    datagram_bytes: usize,
    datagrams_dropped: u64,
    /// The bytes of datagrams that have passed waiting streams since those last had a turn.
    passed: usize,
    /// The streams with something to send, which take turns.
    streams: VecDeque<(StreamKind, BytesMut)>,
    stream_bytes: usize,
}

pub(crate) fn encode(part: Part<'_>) -> Bytes {
    let mut message = Vec::new();
    part.write(&mut message);
    message.into()
}

impl Sender {
    pub(crate) fn backlog(&self) -> usize {
        self.datagram_bytes + self.stream_bytes
    }

    pub(crate) fn datagrams_dropped(&self) -> u64 {
        self.datagrams_dropped
    }

    /// Queues a datagram, dropping the oldest while they are stale or too many.
    pub(crate) fn push_datagram(&mut self, now: Instant, bytes: &[u8], window: &Window) {
        if bytes.len() > MAX_DATAGRAM {
            self.datagrams_dropped += 1;
            return;
        }
        let message = encode(Part::Datagram(bytes));
        self.datagram_bytes += message.len();
        self.datagrams.push_back((now, message));
        let (limit, life) = (window.size().max(MIN_DATAGRAM_QUEUE), STALE + 2 * window.base_rtt());
        while self.datagram_bytes + self.datagrams.len() * size_of::<(Instant, Bytes)>() > limit
            || self.datagrams.front().is_some_and(|(at, _)| now - *at > life)
        {
            self.pop_datagram();
            self.datagrams_dropped += 1;
        }
    }

    pub(crate) fn push_stream(&mut self, kind: StreamKind, bytes: &[u8]) {
        match self.streams.iter_mut().find(|(other, _)| *other == kind) {
            Some((_, waiting)) => waiting.extend_from_slice(bytes),
            None => self.streams.push_back((kind, bytes.into())),
        }
        self.stream_bytes += bytes.len();
    }

    /// The next message, with `stream_room` bytes of a stream at most. Datagrams go first, but leave streams
    /// half of a full link.
    pub(crate) fn pop(&mut self, window: &Window, stream_room: usize) -> Option<Bytes> {
        let turn = window.stride().min(MAX_PAYLOAD);
        let streams_wait = stream_room > 0 && !self.streams.is_empty();
        if (self.passed < turn || !streams_wait)
            && let Some(message) = self.pop_datagram()
        {
            self.passed = if streams_wait { self.passed + message.len() } else { 0 };
            return Some(message);
        }
        let (kind, mut waiting) = self.streams.pop_front_if(|_| streams_wait)?;
        let len = waiting.len().min(turn).min(stream_room);
        let message = encode(Part::Stream(kind, &waiting[..len]));
        waiting.advance(len);
        self.stream_bytes -= len;
        self.passed = self.passed.saturating_sub(message.len());
        if !waiting.is_empty() {
            self.streams.push_back((kind, waiting));
        }
        Some(message)
    }

    fn pop_datagram(&mut self) -> Option<Bytes> {
        let (_, message) = self.datagrams.pop_front()?;
        self.datagram_bytes -= message.len();
        Some(message)
    }
}
