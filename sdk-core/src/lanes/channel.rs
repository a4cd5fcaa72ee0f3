//! One channel of a connection: a reliable stream and a sequence of unreliable messages, each way.

use std::collections::VecDeque;
use std::sync::Arc;

use bytes::Bytes;

use super::stream::{FrameBuffer, SendStream};
use super::unreliable::{COMPRESSED, UnreliableQueue};
use super::{Codec, Draft, Outbound, Packer, SeqWindow, Traffic};
use crate::error::Error;
use crate::link::StreamId;
use crate::schema::Delivery;
use crate::wire::{Malformed, tag};

/// The unreliable bytes that may wait for one flush, unless one message is larger.
const UNRELIABLE_QUEUE: usize = 512 << 10;

#[derive(Debug)]
pub(crate) struct Channel {
    number: u8,
    pub(super) delivery: Delivery,
    /// Whether the lane asks for compression, and both sides agreed to it.
    pub(super) compresses: bool,
    queue_limit: usize,
    /// The unconfirmed big records, as where each ends and its size, and their sum.
    exempt: VecDeque<(u64, usize)>,
    exempt_bytes: usize,
    pub(super) send: SendStream,
    pub(super) unreliable: UnreliableQueue,
    /// The size of the largest message refused since the last `Writable` event.
    pub(super) wanted: Option<usize>,
    pub(super) receive: FrameBuffer,
    /// How much of `receive` the other side has been told of.
    pub(super) reported: u64,
    seen: SeqWindow,
    delivered_unreliable: u64,
    pub(super) traffic: Traffic,
}

impl Channel {
    pub(super) fn new(number: usize, delivery: Delivery, queue_limit: usize) -> Self {
        Self {
            number: number as u8,
            delivery,
            compresses: false,
            queue_limit,
            exempt: VecDeque::new(),
            exempt_bytes: 0,
            send: SendStream::default(),
            unreliable: UnreliableQueue::default(),
            wanted: None,
            receive: FrameBuffer::default(),
            reported: 0,
            seen: SeqWindow::default(),
            delivered_unreliable: 0,
            traffic: Traffic::default(),
        }
    }

    /// The offset of the end of the last reliable frame queued.
    pub(crate) fn written(&self) -> u64 {
        self.send.written()
    }

    pub(crate) fn unconfirmed(&self) -> usize {
        self.send.unconfirmed()
    }

    /// An empty queue takes any message, so that the queue's limit is not also a limit on messages.
    pub(crate) fn has_room(&self, len: usize) -> bool {
        let queued = self.send.unconfirmed().saturating_sub(self.exempt_bytes);
        queued == 0 || queued.saturating_add(len) <= self.queue_limit
    }

    /// Checks for room, and if there is none arranges for [`confirm`](Self::confirm) to say when there is.
    pub(crate) fn require_room(&mut self, len: usize) -> Result<(), Error> {
        self.require_room_after(0, len)
    }

    /// The same, behind `promised` bytes that were accepted and are not yet in the queue.
    pub(crate) fn require_room_after(&mut self, promised: usize, len: usize) -> Result<(), Error> {
        if self.has_room(promised + len) && (promised == 0 || promised + len <= self.queue_limit) {
            return Ok(());
        }
        self.wanted = self.wanted.max(Some(len));
        Err(Error::WouldBlock { limit: self.queue_limit })
    }

    /// Takes the other side's confirmation, and returns whether a refused message would now fit.
    pub(super) fn confirm(&mut self, offset: u64) -> Result<bool, Malformed> {
        self.send.confirm(offset)?;
        while let Some((_, len)) = self.exempt.pop_front_if(|(end, _)| *end <= offset) {
            self.exempt_bytes -= len;
        }
        Ok(self.take_writable())
    }

    /// Whether a refused message would now fit. It says so once.
    pub(crate) fn take_writable(&mut self) -> bool {
        let writable = self.wanted.is_some_and(|len| self.has_room(len));
        if writable {
            self.wanted = None;
        }
        writable
    }

    /// Queues one of the game's messages, compressed if the lane does that and it helps.
    pub(crate) fn push_draft(&mut self, draft: &mut Draft<'_>) {
        let compressed = Codec::PRESENT
            && self.compresses
            && draft.compressed(|payload| match self.delivery {
                Delivery::Reliable => self.send.push(tag::COMPRESSED, &[], payload),
                _ => self.unreliable.push(&[payload.bytes], COMPRESSED, UNRELIABLE_QUEUE),
            });
        match compressed {
            true => self.traffic.count_sent(draft.plain.bytes.len()),
            false => self.push_message(&mut draft.plain),
        }
    }

    /// Queues a message as it is, with the lane's delivery.
    pub(crate) fn push_message(&mut self, payload: &mut Outbound<'_>) {
        self.traffic.count_sent(payload.bytes.len());
        match self.delivery {
            Delivery::Reliable => self.send.push(tag::MESSAGE, &[], payload),
            _ => self.unreliable.push(&[payload.bytes], 0, UNRELIABLE_QUEUE),
        }
    }

    /// Queues one of Lanewire's own frames, whose body is `head` and then `payload`.
    pub(crate) fn push_frame(
        &mut self,
        delivery: Delivery,
        tag: u8,
        head: &[u8],
        payload: &mut Outbound<'_>,
    ) {
        self.traffic.count_sent(head.len() + payload.bytes.len());
        match delivery {
            Delivery::Reliable => self.send.push(tag, head, payload),
            _ => self.unreliable.push(&[&[tag], head, payload.bytes], 0, UNRELIABLE_QUEUE),
        }
    }

    /// Queues a record too big for a datagram. The game did not ask for it, so it does not count against the
    /// queue's limit and crowd out calls. The limit on all queues together bounds it.
    pub(crate) fn push_big_record(&mut self, head: &[u8], body: &Arc<[u8]>) {
        let before = self.written();
        self.push_frame(Delivery::Reliable, tag::RECORD, head, &mut Outbound::shared(body));
        let len = (self.written() - before) as usize;
        self.exempt.push_back((self.written(), len));
        self.exempt_bytes += len;
    }

    /// Unreliable bytes that earlier flushes had no budget for.
    pub(crate) fn unreliable_backlog(&self) -> usize {
        self.unreliable.len()
    }

    pub(super) fn has_output(&self) -> bool {
        self.send.unsent() > 0 || !self.unreliable.is_empty()
    }

    /// Sends about `credit` bytes, and returns how many it did.
    pub(super) fn transmit(&mut self, credit: usize, packer: &mut Packer<'_>) -> usize {
        // Only channel 0 has both sorts, and neither may starve the other.
        let reserved = self.send.unsent().min(credit / 2);
        let mut spent = 0;
        while spent < credit - reserved && !self.unreliable.is_empty() {
            spent += self.unreliable.send_one(self.number, packer);
        }
        let share = credit.saturating_sub(spent).max(reserved);
        if share > 0 && self.send.unsent() > 0 {
            packer.stream(StreamId(self.number + 1), |out| spent += self.send.take(share, out));
        }
        self.traffic.wire_bytes_sent += spent as u64;
        spent
    }

    /// The message in a compressed `body`, which may be `limit` bytes long.
    pub(super) fn decompress(
        &self,
        codec: &mut Codec,
        body: &[u8],
        limit: usize,
    ) -> Result<Bytes, Malformed> {
        match Codec::PRESENT && self.compresses {
            true => codec.decompress(body, limit),
            false => Err(Malformed("compression was not agreed for this lane")),
        }
    }

    /// Whether an unreliable message with this number may still be delivered.
    pub(super) fn wants(&self, seq: u64) -> bool {
        match self.delivery {
            Delivery::Sequenced => seq > self.seen.newest(),
            _ => self.seen.is_new(seq),
        }
    }

    pub(super) fn deliver(&mut self, seq: u64) {
        self.seen.insert(seq);
        self.delivered_unreliable += 1;
    }

    /// The highest number of an unreliable message, and how many have come.
    #[cfg(feature = "bridge")]
    pub(super) fn arrivals(&self) -> (u64, u64) {
        (self.seen.newest(), self.delivered_unreliable)
    }

    pub(crate) fn stats(&self) -> Traffic {
        Traffic {
            queued_bytes: self.send.unconfirmed() + self.unreliable.len(),
            dropped: self.unreliable.dropped,
            lost: self.seen.newest() - self.delivered_unreliable,
            ..self.traffic
        }
    }
}
