//! One connection's control stream and channels: what comes in as frames, and what one flush sends.

mod relink;

use std::time::Duration;

use bytes::Bytes;

use super::active::Active;
use super::budget::Budget;
use super::packer::Packet;
use super::schedule::{FlowId, Flows, Scheduler};
#[cfg(feature = "bridge")]
use super::shared::SharedSequence;
use super::sounding::Sounding;
use super::stats::Loss;
use super::stream::FrameBuffer;
use super::unreliable::{COMPRESSED, Reassembly};
use super::{Channel, Codec, Conditions, Packer, PeerStats, Traffic};
use crate::link::{ConnId, ConnInfo, LinkStats, Outbox, Outgoing, Reason, StreamId};
use crate::schema::{Delivery, LaneDef};
use crate::wire::{Malformed, Reader, TRUNCATED, put_message, tag, take_message, varint_len};

const CONTROL: StreamId = StreamId(0);

/// The weight of state, and of calls, among the lanes of priority 0.
const OWN_WEIGHT: u8 = 4;

/// What a frame may hold beyond the payload that the limits speak of: its own fields, or a record's.
const FRAME_ALLOWANCE: usize = 64 << 10;

/// With more than this waiting in the link, nothing is sent outside the budget. That bounds what a peer
/// that never reads can make this side queue.
const MAX_BACKLOG: usize = 1 << 20;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ConnectionLimits {
    /// The largest reliable and unreliable messages that this side takes.
    pub(crate) reliable_in: usize,
    pub(crate) unreliable_in: usize,
    /// The unconfirmed bytes allowed on each channel.
    pub(crate) queue: usize,
    pub(crate) bytes_per_second: u64,
    /// Whether the session can be resumed, so that reliable bytes must be kept until they are confirmed.
    pub(crate) resumable: bool,
}

/// What has been done with a connection's bytes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Work {
    pub(crate) frames: usize,
    /// The memory that decompressing and decoding have filled.
    pub(crate) decoded: usize,
}

/// How one of Lanewire's own frames came.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Via {
    Control,
    Datagram,
    /// Channel 0.
    Channel(Delivery),
}

#[derive(Debug)]
pub(crate) enum Received {
    Frame {
        via: Via,
        tag: u8,
        body: Bytes,
    },
    /// One of the game's messages, on a lane of the server's schema.
    Message {
        lane: usize,
        data: Bytes,
    },
    /// The other side has processed a channel's stream up to `offset`.
    Confirmed {
        lane: Option<usize>,
        offset: u64,
        writable: bool,
    },
}

/// Replication, as a flush sees it.
pub(crate) trait StateSource {
    /// The budget that flows of state's priority and below must leave, for state that comes later.
    fn reserve(&self) -> usize {
        0
    }

    fn has_output(&self) -> bool;

    /// Sends about `credit` bytes of records, and returns how many. Big ones go to `own`.
    fn transmit(&mut self, credit: usize, packer: &mut Packer<'_>, own: &mut Channel) -> usize;

    /// Adds the small frames that go whatever the budget: acknowledgements and probes.
    fn finish(&mut self, packer: &mut Packer<'_>);
}

/// For a flush between ticks, with the bytes to [reserve](StateSource::reserve).
pub(crate) struct NoState(pub(crate) usize);

impl StateSource for NoState {
    fn reserve(&self) -> usize {
        self.0
    }

    fn has_output(&self) -> bool {
        false
    }

    fn transmit(&mut self, _: usize, _: &mut Packer<'_>, _: &mut Channel) -> usize {
        0
    }

    fn finish(&mut self, _: &mut Packer<'_>) {}
}

#[derive(Clone, Copy, Debug, Default)]
enum Reading {
    #[default]
    Control,
    Datagram,
    Channel(usize),
}

#[derive(Debug)]
pub(crate) struct Connection {
    id: ConnId,
    info: ConnInfo,
    limits: ConnectionLimits,
    control: FrameBuffer,
    control_limit: usize,
    /// Whether both sides have zstd. The handshake sets it before it opens the channels.
    pub(crate) compresses: bool,
    /// Empty until the handshake has told both sides the lanes.
    channels: Vec<Channel>,
    /// The channels that a flush must look at. Most of a game's lanes are idle in most ticks.
    active: Active,
    /// What all channels have sent.
    channel_bytes: u64,
    datagram: FrameBuffer,
    reading: Reading,
    partial: Reassembly,
    scheduler: Scheduler,
    budget: Budget,
    last_budget: usize,
    packet: Packet,
    /// When the latest bytes arrived.
    pub(crate) heard_at: Duration,
    /// How long the server has ticked since then, without its own stalls.
    pub(crate) unanswered_for: Duration,
    flushed_at: Duration,
    link: LinkStats,
    /// The counters of the links that carried the session before this one.
    former: LinkStats,
    /// Whether the link is gone, or its successor is not yet ready. What is sent then waits.
    paused: bool,
    /// Since it was last taken.
    pub(crate) work: Work,
    loss: Loss,
    sounding: Sounding,
    #[cfg(feature = "bridge")]
    shared: Option<SharedSequence>,
    /// The number of the unreliable message that was read last.
    #[cfg(feature = "bridge")]
    pub(crate) last_unreliable: u64,
}

impl Connection {
    pub(crate) fn new(now: Duration, id: ConnId, info: ConnInfo, control_limit: usize) -> Self {
        Self {
            id,
            info,
            limits: ConnectionLimits::default(),
            control: FrameBuffer::default(),
            control_limit,
            compresses: false,
            channels: Vec::new(),
            active: Active::default(),
            channel_bytes: 0,
            datagram: FrameBuffer::default(),
            reading: Reading::default(),
            partial: Reassembly::default(),
            scheduler: Scheduler::default(),
            budget: Budget::new(0),
            last_budget: usize::MAX,
            packet: Packet::default(),
            heard_at: now,
            unanswered_for: Duration::ZERO,
            flushed_at: now,
            link: LinkStats::default(),
            former: LinkStats::default(),
            paused: false,
            work: Work::default(),
            loss: Loss::default(),
            sounding: Sounding::default(),
            #[cfg(feature = "bridge")]
            shared: None,
            #[cfg(feature = "bridge")]
            last_unreliable: 0,
        }
    }

    pub(crate) fn open_channels(&mut self, lanes: &[LaneDef], limits: ConnectionLimits) {
        self.limits = limits;
        self.budget = Budget::new(limits.bytes_per_second);
        self.scheduler.add(FlowId::State, 0, OWN_WEIGHT);
        self.scheduler.add(FlowId::Channel(0), 0, OWN_WEIGHT);
        self.channels.push(Channel::new(0, Delivery::Reliable, limits.queue));
        self.active.insert(0);
        for lane in lanes {
            let number = self.channels.len();
            self.scheduler.add(FlowId::Channel(number), lane.priority, lane.weight);
            let mut channel = Channel::new(number, lane.delivery, limits.queue);
            channel.compresses = lane.compress && self.compresses;
            self.channels.push(channel);
        }
        self.channels.iter_mut().for_each(|channel| channel.send.retains = limits.resumable);
    }

    pub(crate) fn id(&self) -> ConnId {
        self.id
    }

    pub(crate) fn rtt(&self) -> Duration {
        self.link.rtt
    }

    /// As of the last [`observe`](Self::observe).
    pub(crate) fn conditions(&self) -> Conditions {
        Conditions {
            now: self.flushed_at,
            rtt: self.link.rtt,
            rtt_known: !self.link.blind || !self.link.rtt.is_zero(),
            loss: self.loss.ratio,
            backlog: self.link.backlog,
            max_datagram: self.info.max_datagram,
            channel_bytes: self.channel_bytes,
            background_bytes: self.budget.background_bytes(),
        }
    }

    /// What the last flush was allowed to send.
    pub(crate) fn last_budget(&self) -> usize {
        self.last_budget
    }

    /// Channel 0.
    pub(crate) fn own(&mut self) -> &mut Channel {
        &mut self.channels[0]
    }

    pub(crate) fn lane(&mut self, lane: usize) -> &mut Channel {
        self.active.insert(lane + 1);
        &mut self.channels[lane + 1]
    }

    /// Reliable bytes that are held here.
    pub(crate) fn kept(&self) -> usize {
        self.active.iter().map(|number| self.channels[number].send.kept()).sum()
    }

    /// The memory behind [`kept`](Self::kept), which is less when payloads are shared.
    pub(crate) fn queue_memory(&self) -> usize {
        self.channels.iter().map(|channel| channel.send.memory()).sum()
    }

    /// Takes bytes from a stream, or a datagram. Call [`next`](Self::next) until it has no more.
    pub(crate) fn receive(&mut self, at: Duration, stream: Option<StreamId>, bytes: &[u8]) {
        self.heard_at = self.heard_at.max(at);
        self.unanswered_for = Duration::ZERO;
        self.sounding.datagrams_received += u64::from(stream.is_none());
        let (reading, buffer) = match stream {
            None => (Reading::Datagram, &mut self.datagram),
            Some(CONTROL) => (Reading::Control, &mut self.control),
            Some(StreamId(stream)) => {
                let number = usize::from(stream) - 1;
                let Some(channel) = self.channels.get_mut(number) else { return };
                channel.traffic.wire_bytes_received += bytes.len() as u64;
                (Reading::Channel(number), &mut channel.receive)
            }
        };
        buffer.extend(bytes);
        self.reading = reading;
    }

    /// The next whole thing in the bytes last received.
    pub(crate) fn next(&mut self, codec: &mut Codec) -> Result<Option<Received>, Malformed> {
        if let Reading::Channel(number) = self.reading {
            self.active.insert(number);
        }
        loop {
            let frame = match self.reading {
                Reading::Control => self.control.next(self.control_limit)?,
                Reading::Datagram => match self.datagram.next(usize::MAX)? {
                    None if !self.datagram.is_empty() => return Err(TRUNCATED),
                    frame => frame,
                },
                Reading::Channel(0) => {
                    self.channels[0].receive.next(self.limits.reliable_in + FRAME_ALLOWANCE)?
                }
                Reading::Channel(number) => self.channels[number].receive.next(self.limits.reliable_in)?,
            };
            let Some((tag, body)) = frame else { return Ok(None) };
            self.work.frames += 1;
            let received = match (self.reading, tag) {
                (Reading::Control, tag::CONFIRM) => self.confirmed(&body)?,
                (Reading::Control, _) => Some(Received::Frame { via: Via::Control, tag, body }),
                (Reading::Datagram, tag::UNRELIABLE | tag::FRAGMENT) => self.unreliable(tag, &body, codec)?,
                (Reading::Datagram, tag::PING) => self.sounding.ping(self.heard_at, &body).map(|()| None)?,
                (Reading::Datagram, tag::PONG) => self.sounding.pong(self.heard_at, &body).map(|()| None)?,
                (Reading::Datagram, _) => Some(Received::Frame { via: Via::Datagram, tag, body }),
                (Reading::Channel(0), _) => Some(self.own_frame(Delivery::Reliable, tag, body)),
                (Reading::Channel(number), tag::MESSAGE) => {
                    Some(self.message(number, Delivery::Reliable, body)?)
                }
                (Reading::Channel(number), tag::COMPRESSED) => {
                    let data = self.channels[number].decompress(codec, &body, self.limits.reliable_in)?;
                    self.work.decoded += data.len();
                    Some(self.message(number, Delivery::Reliable, data)?)
                }
                (Reading::Channel(_), _) => None,
            };
            if received.is_some() {
                return Ok(received);
            }
        }
    }

    fn own_frame(&mut self, delivery: Delivery, tag: u8, body: Bytes) -> Received {
        self.own().traffic.count_received(body.len());
        Received::Frame { via: Via::Channel(delivery), tag, body }
    }

    fn message(&mut self, number: usize, came: Delivery, data: Bytes) -> Result<Received, Malformed> {
        let channel = &mut self.channels[number];
        if (channel.delivery == Delivery::Reliable) != (came == Delivery::Reliable) {
            return Err(Malformed("a message does not have its lane's delivery"));
        }
        channel.traffic.count_received(data.len());
        Ok(Received::Message { lane: number - 1, data })
    }

    fn confirmed(&mut self, body: &[u8]) -> Result<Option<Received>, Malformed> {
        let (number, offset): (u8, u64) = take_message(body)?;
        let Some(channel) = self.channels.get_mut(usize::from(number)) else { return Ok(None) };
        let writable = channel.confirm(offset)?;
        Ok(Some(Received::Confirmed { lane: usize::from(number).checked_sub(1), offset, writable }))
    }

    fn unreliable(
        &mut self,
        tag: u8,
        body: &Bytes,
        codec: &mut Codec,
    ) -> Result<Option<Received>, Malformed> {
        let mut reader = Reader::new(body);
        let (flagged, seq) = (reader.byte()?, reader.varint()?);
        let number = flagged & !COMPRESSED;
        let Some(channel) = self.channels.get_mut(usize::from(number)) else { return Ok(None) };
        channel.traffic.wire_bytes_received += (body.len() + 1 + varint_len(body.len() as u64)) as u64;
        if !channel.wants(seq) {
            return Ok(None);
        }
        let mut data = if tag == tag::FRAGMENT {
            let (len, index) = (reader.size()?, reader.size()?);
            if len > self.limits.unreliable_in + if number == 0 { FRAME_ALLOWANCE } else { 0 } {
                return Err(Malformed("an unreliable message is over the size limit"));
            }
            let Some(whole) = self.partial.add((flagged, seq), len, index, reader.rest())? else {
                return Ok(None);
            };
            whole
        } else {
            body.slice(body.len() - reader.rest().len()..)
        };
        if flagged != number {
            data = channel.decompress(codec, &data, self.limits.unreliable_in)?;
            self.work.decoded += data.len();
        }
        channel.deliver(seq);
        #[cfg(feature = "bridge")]
        {
            self.last_unreliable = seq;
        }
        Ok(Some(match number {
            0 => self.own_frame(Delivery::Unreliable, *data.first().ok_or(TRUNCATED)?, data.slice(1..)),
            _ => self.message(number.into(), Delivery::Unreliable, data)?,
        }))
    }

    pub(crate) fn send_control(&self, outbox: &mut Outbox, tag: u8, message: &impl serde::Serialize) {
        outbox.push_with(self.id, Outgoing::Stream(CONTROL), |out| put_message(out, tag, message));
    }

    /// Takes the link's figures, ahead of a flush.
    pub(crate) fn observe(&mut self, now: Duration, link: Option<LinkStats>) {
        self.flushed_at = now;
        if let Some(mut link) = link {
            if link.blind {
                self.sounding.complete(&mut link);
            }
            self.loss.observe(now, &link);
            self.link = link;
        }
    }

    /// Hands the link as much as the budget allows.
    pub(crate) fn transmit(&mut self, outbox: &mut Outbox, state: &mut dyn StateSource) {
        let now = self.flushed_at;
        self.active.iter().for_each(|number| self.channels[number].unreliable.expire(now));
        if self.paused || self.link.backlog > MAX_BACKLOG {
            return;
        }
        for number in self.active.iter() {
            let consumed = self.channels[number].receive.consumed;
            if std::mem::replace(&mut self.channels[number].reported, consumed) != consumed {
                self.send_control(outbox, tag::CONFIRM, &(number as u8, consumed));
            }
        }
        let packer = Packer::new(outbox, &mut self.packet, self.id, self.info.max_datagram);
        let grant = self.budget.open(now, &self.link);
        let mut flush = Flush {
            #[cfg(feature = "bridge")]
            shared: self.shared.as_mut().map(|shared| shared.begin_flush(&self.channels, grant.bytes)),
            packer,
            channels: &mut self.channels,
            active: self.active,
            channel_bytes: &mut self.channel_bytes,
            state,
        };
        self.last_budget = grant.bytes - grant.foreground;
        let spent = self.scheduler.run(grant, flush.state.reserve(), &mut flush);
        self.budget.spend(spent);
        flush.state.finish(&mut flush.packer);
        self.sounding.transmit(now, self.link.blind, &mut flush.packer);
        flush.packer.finish();
        self.active
            .retain(|number| self.channels[number].has_output() || self.channels[number].send.kept() > 0);
    }

    /// Hands the link everything that is queued, unless the reason is one that discards it, and closes.
    pub(crate) fn close(&mut self, outbox: &mut Outbox, reason: Reason, linger: Duration) {
        let mut packer = Packer::new(outbox, &mut self.packet, self.id, self.info.max_datagram);
        #[cfg(feature = "bridge")]
        if let Some(shared) = self.shared.as_mut().filter(|_| !reason.code().discards_queues()) {
            shared.drain(&mut self.channels, &mut packer);
        }
        for channel in &mut self.channels {
            if !reason.code().discards_queues() {
                channel.transmit(usize::MAX, &mut packer);
            }
            channel.send.discard();
        }
        packer.finish();
        outbox.push(self.id, Outgoing::Close { reason, linger }, &[]);
    }

    /// The lanes' figures are in the order of the server's schema.
    pub(crate) fn stats(&self, state: Traffic) -> PeerStats {
        let mut channels = (0..self.channels.len()).map(|number| {
            #[cfg(feature = "bridge")]
            if let Some(shared) = self.shared.as_ref().filter(|shared| shared.covers(number)) {
                return Traffic {
                    lost: shared.lost(&self.channels, number),
                    ..self.channels[number].stats()
                };
            }
            self.channels[number].stats()
        });
        let counted = self.counters();
        PeerStats {
            transport: self.info.transport,
            rtt: self.link.rtt,
            loss: self.loss.ratio,
            packets_sent: counted.packets_sent,
            packets_lost: counted.packets_lost,
            wire_bytes_sent: counted.bytes_sent,
            wire_bytes_received: counted.bytes_received,
            datagrams_dropped: counted.datagrams_dropped,
            silent_for: self.flushed_at.saturating_sub(self.heard_at),
            pending_entities: 0,
            snapshot_rate: 0.0,
            state,
            calls: channels.next().unwrap_or_default(),
            lanes: channels.collect(),
        }
    }
}

#[cfg(feature = "bridge")]
impl Connection {
    /// From now on, numbers the messages of two unreliable lanes from one sequence.
    pub(crate) fn share_sequence(&mut self, lanes: [usize; 2]) {
        self.shared = Some(SharedSequence::new(lanes.map(|lane| lane + 1)));
    }

    /// Follows the queueing of a message, so that those two lanes can keep the order between them.
    pub(crate) fn note_order(&mut self, lane: usize) {
        if let Some(shared) = self.shared.as_mut().filter(|shared| shared.covers(lane + 1)) {
            shared.note_order(&mut self.channels[lane + 1]);
        }
    }
}

struct Flush<'a> {
    packer: Packer<'a>,
    channels: &'a mut [Channel],
    active: Active,
    channel_bytes: &'a mut u64,
    state: &'a mut dyn StateSource,
    #[cfg(feature = "bridge")]
    shared: Option<&'a mut SharedSequence>,
}

impl Flows for Flush<'_> {
    fn has_output(&self, flow: FlowId) -> bool {
        match flow {
            FlowId::State => self.state.has_output(),
            FlowId::Channel(number) => self.active.contains(number) && self.channels[number].has_output(),
        }
    }

    fn transmit(&mut self, flow: FlowId, credit: usize) -> usize {
        #[cfg(feature = "bridge")]
        if let (FlowId::Channel(number), Some(shared)) = (flow, &mut self.shared)
            && shared.covers(number)
        {
            let spent = shared.transmit(self.channels, number, credit, &mut self.packer);
            *self.channel_bytes += spent as u64;
            return spent;
        }
        match flow {
            FlowId::State => self.state.transmit(credit, &mut self.packer, &mut self.channels[0]),
            FlowId::Channel(number) => {
                let spent = self.channels[number].transmit(credit, &mut self.packer);
                *self.channel_bytes += spent as u64;
                spent
            }
        }
    }
}
