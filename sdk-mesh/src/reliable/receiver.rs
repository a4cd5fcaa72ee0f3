//! The receiving half of a connection: it puts frames in order and makes messages of them.

use std::collections::VecDeque;
use std::time::Duration;

use super::handshake::Terms;
use super::pace::ACK_DELAY;
use super::reports::Reports;
use super::timing::Alarm;
use super::{ConnId, Ending, Event};
use crate::wire::coalesce::{self, Part};
use crate::wire::frame::Data;
use crate::wire::frame::command::{END_MSG, NEW_MSG, POLL, RELIABLE, SEQUENTIAL, USER_1, USER_2};
use crate::wire::frame::control::{COALESCE, END_STREAM, KEEPALIVE, RETRY};

const WINDOW: usize = 64;

/// How long an acknowledgement waits when the sender is missing something.
const URGENT_ACK_DELAY: Duration = Duration::from_millis(20);

const WHOLE: u8 = NEW_MSG | END_MSG;

pub(super) struct Receiver {
    conn: ConnId,
    next_recv: u8,
    /// What is known of the frames from `next_recv` on.
    window: VecDeque<Option<Arrival>>,
    assembly: Assembly,
    /// The largest message, and the most bytes that wait behind a gap.
    limit: usize,
    intake: Intake,
    ack: Alarm,
    /// Whether the partner asked for a SACK, and no data frame will do.
    wants_sack: bool,
    last_was_retry: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Intake {
    Flowing,
    Paused,
    /// END_STREAM has come in order, or a limit was broken.
    Ended(Ending),
}

enum Arrival {
    /// A send mask says that it will never come.
    GivenUp,
    /// What is still to be delivered of it: command bits and bytes.
    Frame { pieces: Vec<(u8, Vec<u8>)>, ends_stream: bool },
}

/// The state of the large message that is coming in.
enum Assembly {
    Between,
    Within {
        flags: u8,
        bytes: Vec<u8>,
    },
    /// A frame is missing, so fragments are useless until the next message begins.
    Broken,
}

/// The messages or the fragment in a frame, each with the bits of a command byte, unless the frame is malformed.
pub(super) fn unpack<'a>(data: &Data<'a>, terms: &Terms) -> Option<Vec<Part<'a>>> {
    let has = |bit: u8| data.control & bit != 0;
    let modern = terms.version.has_1_5();
    if has(COALESCE) {
        let fits = modern && !has(KEEPALIVE) && data.command & WHOLE == WHOLE;
        let mut parts = coalesce::decode(data.payload).filter(|_| fits)?;
        parts.iter_mut().for_each(|part| part.flags |= WHOLE);
        Some(parts)
    } else if modern && has(KEEPALIVE) {
        // The documents disagree on whether the id is sent from 1.5 or from 1.6.
        let is_ours = data.payload.starts_with(&terms.session.to_le_bytes());
        (is_ours || data.payload.is_empty() && !terms.version.can_sign()).then(Vec::new)
    } else if data.payload.is_empty() && (has(END_STREAM) || !modern) {
        Some(Vec::new())
    } else {
        Some(vec![Part { flags: data.command, bytes: data.payload }])
    }
}

impl Receiver {
    pub(super) fn new(conn: ConnId, limit: usize) -> Self {
        Self {
            conn,
            next_recv: 0,
            window: VecDeque::new(),
            assembly: Assembly::Between,
            limit,
            intake: Intake::Flowing,
            ack: Alarm::Off,
            wants_sack: false,
            last_was_retry: false,
        }
    }

    pub(super) fn set_limit(&mut self, limit: usize) {
        self.limit = limit;
    }

    pub(super) fn set_paused(&mut self, paused: bool) {
        if self.ending().is_none() {
            self.intake = if paused { Intake::Paused } else { Intake::Flowing };
        }
    }

    /// Why no more messages will come, if so.
    pub(super) fn ending(&self) -> Option<Ending> {
        match self.intake {
            Intake::Ended(ending) => Some(ending),
            Intake::Flowing | Intake::Paused => None,
        }
    }

    /// Takes a data frame, and the `parts` that [`unpack`] made of it.
    pub(super) fn handle_data(
        &mut self,
        now: Duration,
        data: &Data<'_>,
        parts: &[Part<'_>],
        terms: &Terms,
        reports: &mut Reports,
    ) {
        self.handle_send_mask(now, data.seq, data.masks.send, reports);
        let offset = usize::from(data.seq.wrapping_sub(self.next_recv));
        let accepted = self.accepts(offset, parts);
        self.last_was_retry = data.control & RETRY != 0;
        self.wants_sack |= !terms.version.has_1_5() && data.control & KEEPALIVE != 0;
        if self.wants_sack || data.command & POLL != 0 {
            self.ack = Alarm::Due;
        }
        self.ack.by(now + if accepted && offset == 0 { ACK_DELAY } else { URGENT_ACK_DELAY });
        if !accepted {
            return;
        }
        let mut pieces = Vec::new();
        for part in parts {
            if offset > 0 && part.flags & (WHOLE | SEQUENTIAL) == WHOLE {
                self.deliver(part.flags, part.bytes.to_vec(), reports);
            } else {
                pieces.push((part.flags, part.bytes.to_vec()));
            }
        }
        *self.slot(offset) = Some(Arrival::Frame { pieces, ends_stream: data.control & END_STREAM != 0 });
        self.advance(reports);
    }

    /// Stops waiting for the frames that `mask` names, counting back from `base`.
    pub(super) fn handle_send_mask(&mut self, now: Duration, base: u8, mask: u64, reports: &mut Reports) {
        if mask == 0 {
            return;
        }
        self.ack.by(now + URGENT_ACK_DELAY);
        for bit in (0..64).filter(|bit| mask >> bit & 1 != 0) {
            let offset = usize::from(base.wrapping_sub(1 + bit).wrapping_sub(self.next_recv));
            if offset < WINDOW && self.ending().is_none() {
                self.slot(offset).get_or_insert(Arrival::GivenUp);
            }
        }
        self.advance(reports);
    }

    pub(super) fn handle_timeout(&mut self, now: Duration) {
        self.ack.advance(now);
    }

    pub(super) fn deadline(&self) -> Option<Duration> {
        self.ack.deadline()
    }

    /// `next_recv` and the SACK mask.
    pub(super) fn state(&self) -> (u8, u64) {
        let mask = self.window.iter().skip(1).rfold(0, |mask, slot| mask << 1 | u64::from(slot.is_some()));
        (self.next_recv, mask)
    }

    pub(super) fn last_was_retry(&self) -> bool {
        self.last_was_retry
    }

    pub(super) fn must_acknowledge(&self) -> bool {
        self.ack.is_due()
    }

    pub(super) fn wants_sack(&self) -> bool {
        self.wants_sack
    }

    /// A frame has gone out with the [`state`](Self::state).
    pub(super) fn acknowledged(&mut self) {
        (self.ack, self.wants_sack) = (Alarm::Off, false);
    }

    /// A frame that is turned down is not acknowledged, so it comes again if it matters.
    fn accepts(&self, offset: usize, parts: &[Part<'_>]) -> bool {
        let is_wanted = match self.intake {
            Intake::Flowing => true,
            Intake::Paused => parts.iter().all(|part| part.flags & RELIABLE == 0),
            Intake::Ended(_) => false,
        };
        let size = parts.iter().map(|part| part.bytes.len()).sum::<usize>();
        is_wanted
            && offset < WINDOW
            && self.window.get(offset).is_none_or(Option::is_none)
            && (offset == 0 || self.held() + size <= self.limit)
    }

    fn held(&self) -> usize {
        let size = |arrival: &Arrival| match arrival {
            Arrival::GivenUp => 0,
            Arrival::Frame { pieces, .. } => pieces.iter().map(|(_, bytes)| bytes.len()).sum(),
        };
        self.window.iter().flatten().map(size).sum()
    }

    fn slot(&mut self, offset: usize) -> &mut Option<Arrival> {
        if self.window.len() <= offset {
            self.window.resize_with(offset + 1, || None);
        }
        &mut self.window[offset]
    }

    /// Delivers what no gap holds back any more.
    fn advance(&mut self, reports: &mut Reports) {
        while let Some(arrival) = self.window.pop_front_if(|slot| slot.is_some()).flatten() {
            self.next_recv = self.next_recv.wrapping_add(1);
            let Arrival::Frame { pieces, ends_stream } = arrival else {
                self.assembly = Assembly::Broken;
                continue;
            };
            if !pieces.into_iter().all(|(flags, bytes)| self.assemble(flags, bytes, reports)) {
                self.end(Ending::Aborted);
            } else if ends_stream {
                self.end(Ending::Graceful);
            }
        }
    }

    /// Takes the next message or fragment in order, and returns whether the message is within the limit.
    fn assemble(&mut self, command: u8, piece: Vec<u8>, reports: &mut Reports) -> bool {
        let (begins, ends) = (command & NEW_MSG != 0, command & END_MSG != 0);
        let (flags, bytes) = match std::mem::replace(&mut self.assembly, Assembly::Between) {
            Assembly::Broken if !begins => {
                self.assembly = if ends { Assembly::Between } else { Assembly::Broken };
                return true;
            }
            Assembly::Within { flags, mut bytes } if !begins => {
                bytes.extend_from_slice(&piece);
                (flags, bytes)
            }
            _ => (command, piece),
        };
        if bytes.len() > self.limit {
            return false;
        }
        if ends {
            self.deliver(flags, bytes, reports);
        } else {
            self.assembly = Assembly::Within { flags, bytes };
        }
        true
    }

    fn deliver(&self, flags: u8, bytes: Vec<u8>, reports: &mut Reports) {
        // Voice has no listener here, and must not pass for the application's data.
        if flags & USER_2 == 0 {
            let (core, reliable) = (flags & USER_1 != 0, flags & RELIABLE != 0);
            reports.push(Event::Message { conn: self.conn, core, reliable, bytes });
        }
    }

    fn end(&mut self, ending: Ending) {
        self.intake = Intake::Ended(ending);
        self.window.clear();
        self.assembly = Assembly::Between;
    }
}
