//! The sending half of a connection: it numbers frames and follows each until it is acknowledged.

use std::collections::VecDeque;
use std::time::Duration;

use super::Outgoing;
use super::handshake::Terms;
use super::pace::{MAX_WINDOW, Pace};
use super::queue::{Cargo, Queue};
use super::reports::Reports;
use super::timing::{Alarm, Timing};
use crate::wire::frame::command::{DATA, POLL};
use crate::wire::frame::control::RETRY;
use crate::wire::frame::{Data, Frame, Masks};

/// What is left of a frame's timer once a later frame has arrived.
const OVERTAKEN_WAIT: Duration = Duration::from_millis(10);

/// How long a send mask waits for a data frame to carry it.
const MASK_DELAY: Duration = Duration::from_millis(40);

/// Within a burst, one frame in this many asks for an acknowledgement.
const POLL_EVERY: u8 = 8;

/// Once this many later frames have arrived, the receiver's window holds a frame's number again, and a late copy
/// of it, or of a mask or acknowledgement that names it, would be taken for new.
const LAP: usize = 192;

/// So the last of those frames waits until the old one has been acknowledged for this long, or two round trips.
const MIN_QUARANTINE: Duration = Duration::from_millis(100);

pub(super) struct Sender {
    queue: Queue,
    /// Unacknowledged frames. The first has the number `acknowledged`.
    flight: VecDeque<Sent>,
    acknowledged: u64,
    /// When each recently acknowledged frame leaves its quarantine.
    quarantine: VecDeque<Duration>,
    /// Transmissions so far, retries included.
    transmissions: u64,
    stream: Stream,
    /// When a keep-alive is to be sent.
    keep_alive: Alarm,
    /// When the send mask must go out, in a SACK if need be.
    announce: Alarm,
    pace: Pace,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stream {
    Open,
    /// END_STREAM follows what is queued.
    Ending,
    Ended,
}

/// What a frame of the partner's says about ours.
#[derive(Clone, Copy)]
pub(super) struct Ack {
    pub(super) next_recv: u8,
    pub(super) mask: u64,
    /// Whether it is known to answer a retry. Only a SACK can say so.
    pub(super) answers_retry: bool,
}

struct Sent {
    cargo: Cargo,
    fate: Fate,
    /// The count of its first transmission.
    first_order: u64,
    /// The count and time of its last transmission, and whether that asked for an answer.
    order: u64,
    at: Duration,
    polled: bool,
    expiries: u32,
    retry: Alarm,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Unknown,
    /// It was unreliable and is in the send mask.
    GivenUp,
    /// A SACK mask has named it.
    Arrived,
}

impl Sender {
    pub(super) fn new(timing: Timing) -> Self {
        Self {
            queue: Queue::default(),
            flight: VecDeque::new(),
            acknowledged: 0,
            quarantine: VecDeque::new(),
            transmissions: 0,
            stream: Stream::Open,
            // Windows opens each direction with one.
            keep_alive: Alarm::Due,
            announce: Alarm::Off,
            pace: Pace::new(timing),
        }
    }

    pub(super) fn push(&mut self, now: Duration, message: Outgoing) {
        self.queue.push(now, message);
    }

    pub(super) fn backlog(&self) -> usize {
        self.queue.backlog()
    }

    pub(super) fn pace(&self) -> &Pace {
        &self.pace
    }

    pub(super) fn next_send(&self) -> u8 {
        self.number(self.flight.len())
    }

    pub(super) fn end(&mut self) {
        if self.stream == Stream::Open {
            self.stream = Stream::Ending;
        }
    }

    /// Whether END_STREAM and all before it are acknowledged.
    pub(super) fn is_finished(&self) -> bool {
        self.stream == Stream::Ended && self.flight.is_empty()
    }

    /// Drops every message that is not settled.
    pub(super) fn abandon(&mut self, reports: &mut Reports) {
        for sent in std::mem::take(&mut self.flight) {
            sent.cargo.completes().iter().for_each(|message| reports.dropped(message));
        }
        self.queue.abandon(reports);
    }

    /// Makes the next frame one that any partner must answer.
    pub(super) fn probe(&mut self, reports: &mut Reports) {
        match self.flight.iter().position(|sent| sent.cargo.is_reliable()) {
            Some(index) => {
                self.flight[index].retry = Alarm::Due;
                self.shed_unreliable(index, reports);
            }
            None => self.keep_alive = Alarm::Due,
        }
    }

    /// Whether the partner can ever have expected `next_recv`. If not, the frame is from another connection.
    pub(super) fn is_plausible(&self, next_recv: u8) -> bool {
        self.acknowledged + self.flight.len() as u64 >= u64::from(next_recv)
    }

    pub(super) fn handle_ack(&mut self, now: Duration, ack: Ack, reports: &mut Reports) {
        let Ack { next_recv, mask, answers_retry } = ack;
        let count = usize::from(next_recv.wrapping_sub(self.number(0)));
        if count > self.flight.len() {
            return;
        }
        // If a slow first copy were taken for its retry, every frame sent between the two would seem overtaken,
        // and their needless retries would keep the mistake going.
        let arrival = |sent: &Sent| if answers_retry { sent.order } else { sent.first_order };
        let mut newest: Option<&Sent> = None;
        for (index, sent) in self.flight.iter_mut().enumerate() {
            let has_arrived = index < count || index > count && mask >> (index - count - 1) & 1 != 0;
            if has_arrived && sent.fate != Fate::Arrived {
                (sent.fate, sent.retry) = (Fate::Arrived, Alarm::Off);
                if sent.expiries == 0 {
                    self.pace.arrived(sent.order);
                }
                if newest.is_none_or(|newest| arrival(newest) < arrival(sent)) {
                    newest = Some(sent);
                }
            }
        }
        if let Some(sent @ &Sent { at, polled, expiries, .. }) = newest {
            let order = arrival(sent);
            if expiries > 0 {
                self.pace.acknowledged_late();
            } else if polled {
                self.pace.measured(now.saturating_sub(at));
            }
            for sent in self.flight.iter_mut().filter(|sent| sent.fate == Fate::Unknown && sent.order < order)
            {
                sent.retry.by(now + OVERTAKEN_WAIT);
            }
        }
        let free_at = now + (2 * self.pace.rtt_or_guess()).max(MIN_QUARANTINE);
        for sent in self.flight.drain(..count) {
            for message in sent.cargo.completes() {
                self.queue.release(message);
                reports.delivered(message);
            }
            if self.quarantine.len() == LAP {
                self.quarantine.pop_front();
            }
            self.quarantine.push_back(free_at);
        }
        self.acknowledged += count as u64;
        if self.send_mask(self.flight.len()) == 0 {
            self.announce = Alarm::Off;
        }
    }

    pub(super) fn handle_timeout(&mut self, now: Duration, reports: &mut Reports) {
        self.end_quarantines(now);
        for index in 0..self.flight.len() {
            let sent = &mut self.flight[index];
            if !sent.retry.advance(now) {
                continue;
            }
            self.pace.lost(sent.order, self.transmissions);
            if !sent.cargo.is_reliable() {
                // The mask may be lost too, so it is announced as often as the frame would be retried.
                sent.fate = Fate::GivenUp;
                sent.expiries = sent.expiries.saturating_add(1);
                sent.retry = Alarm::At(now + MASK_DELAY + self.pace.retry_after(sent.expiries));
                self.announce.by(now + MASK_DELAY);
            }
            self.shed_unreliable(index, reports);
        }
        self.announce.advance(now);
    }

    pub(super) fn deadline(&self) -> Option<Duration> {
        let has_more = !self.queue.is_empty() || self.stream == Stream::Ending;
        let lap = self.quarantine.front().copied().filter(|_| has_more && self.is_lapping());
        let retries = self.flight.iter().filter_map(|sent| sent.retry.deadline());
        retries.chain(lap).chain(self.announce.deadline()).min()
    }

    pub(super) fn must_announce(&self) -> bool {
        self.announce.is_due()
    }

    /// The send mask for a SACK. It is empty unless it is news: a partner answers a mask, so if every SACK had
    /// one, two of them could answer each other for ever.
    pub(super) fn announce(&mut self) -> u64 {
        if std::mem::take(&mut self.announce) == Alarm::Off { 0 } else { self.send_mask(self.flight.len()) }
    }

    /// Writes a data frame that also acknowledges `next_recv` and `sack`, and returns whether there was one.
    pub(super) fn transmit(
        &mut self,
        now: Duration,
        terms: &Terms,
        (next_recv, sack): (u8, u64),
        out: &mut Vec<u8>,
    ) -> bool {
        self.end_quarantines(now);
        let (index, retry) = if let Some(index) = self.next_retry() {
            self.flight[index].expiries = self.flight[index].expiries.saturating_add(1);
            (index, RETRY)
        } else if let Some(cargo) = self.next_cargo(now, terms) {
            let (fate, retry, first_order) = (Fate::Unknown, Alarm::Off, self.transmissions + 1);
            self.flight.push_back(Sent {
                cargo,
                fate,
                first_order,
                order: 0,
                at: now,
                polled: false,
                expiries: 0,
                retry,
            });
            self.announce = Alarm::Off;
            (self.flight.len() - 1, 0)
        } else {
            return false;
        };
        let (seq, masks) = (self.number(index), Masks { sack, send: self.send_mask(index) });
        let polled =
            retry != 0 || seq.is_multiple_of(POLL_EVERY) || self.queue.is_empty() || !self.has_room();
        self.transmissions += 1;
        let sent = &mut self.flight[index];
        (sent.order, sent.at, sent.polled) = (self.transmissions, now, polled);
        sent.retry = match sent.fate {
            Fate::Arrived => Alarm::Off,
            Fate::Unknown | Fate::GivenUp => Alarm::At(now + self.pace.retry_after(sent.expiries)),
        };
        let (command, control) = sent.cargo.bits(terms);
        let (command, control) = (command | if polled { DATA | POLL } else { DATA }, control | retry);
        let signature = terms.signature();
        Frame::Data(Data { command, control, seq, next_recv, masks, signature, payload: &[] }).encode(out);
        sent.cargo.write(terms, out);
        true
    }

    /// Retries keep to the congestion window too: those beyond it wait for the older ones to arrive.
    fn next_retry(&self) -> Option<usize> {
        let candidates = self.flight.iter().enumerate().filter(|(_, sent)| match sent.fate {
            Fate::Unknown => sent.cargo.is_reliable(),
            Fate::GivenUp | Fate::Arrived => sent.retry.is_due(),
        });
        candidates.take(self.pace.window()).find(|(_, sent)| sent.retry.is_due()).map(|(index, _)| index)
    }

    fn next_cargo(&mut self, now: Duration, terms: &Terms) -> Option<Cargo> {
        if self.stream == Stream::Ended {
            return None;
        }
        // A keep-alive follows a long silence, so it needs no quarantine.
        if std::mem::take(&mut self.keep_alive).is_due()
            && self.flight.len() <= MAX_WINDOW
            && !self.queue.is_within_message()
        {
            return Some(Cargo::KeepAlive);
        }
        if self.queue.is_empty() && self.stream == Stream::Open || !self.has_room() {
            return None;
        }
        let cargo = self.queue.take(now, terms);
        if cargo.is_none() && self.stream == Stream::Ending {
            self.stream = Stream::Ended;
            return Some(Cargo::EndStream);
        }
        cargo
    }

    fn has_room(&self) -> bool {
        let travelling = self.flight.iter().filter(|sent| sent.fate == Fate::Unknown).count();
        travelling < self.pace.window() && self.flight.len() < MAX_WINDOW && !self.is_lapping()
    }

    fn is_lapping(&self) -> bool {
        self.quarantine.len() + self.flight.len() >= LAP
    }

    fn end_quarantines(&mut self, now: Duration) {
        while self.quarantine.pop_front_if(|until| *until <= now).is_some() {}
    }

    /// Takes the unreliable messages out of a frame, which will not be sent again.
    fn shed_unreliable(&mut self, index: usize, reports: &mut Reports) {
        if let Cargo::Messages(messages) = &mut self.flight[index].cargo {
            for message in messages.extract_if(.., |message| !message.reliable) {
                self.queue.release(&message);
                reports.dropped(&message);
            }
        }
    }

    fn number(&self, index: usize) -> u8 {
        (self.acknowledged + index as u64) as u8
    }

    /// The send mask of the frame at `index` in the flight.
    fn send_mask(&self, index: usize) -> u64 {
        self.flight.range(..index).fold(0, |mask, sent| mask << 1 | u64::from(sent.fate == Fate::GivenUp))
    }
}
