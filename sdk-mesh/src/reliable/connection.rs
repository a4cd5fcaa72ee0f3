//! The life of one connection, from its handshake to its last frame.

use std::time::Duration;

use super::handshake::{Connector, Terms, Verdict, Version, header};
use super::listener::Replies;
use super::receiver::{Receiver, unpack};
use super::reports::Reports;
use super::sender::{Ack, Sender};
use super::timing::{Alarm, Timing, timestamp};
use super::{ConnId, Ending, Event, MAX_MESSAGE, MAX_STRANGER_MESSAGE, Outgoing, Route};
use crate::wire::frame::{Frame, Header, Masks, Sack, SigningTerms};

const HARD_DISCONNECTS: u32 = 3;

/// How many SACKs end a graceful close. Nothing acknowledges the last acknowledgement, so it is repeated.
const LAST_SACKS: u32 = 4;

pub(super) struct Connection {
    id: ConnId,
    route: Route,
    timing: Timing,
    phase: Phase,
    /// Until the handshake is done, only the session id means anything.
    terms: Terms,
    origin: Origin,
    sender: Sender,
    receiver: Receiver,
    /// When the last valid frame came.
    heard: Duration,
    probe_at: Duration,
}

enum Origin {
    Outbound(Connector),
    /// With the number of command frames that its handshake took.
    Inbound(u32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Connecting {
        deadline: Duration,
    },
    Open,
    /// We end our stream, and the partner's goes on.
    Closing {
        deadline: Duration,
    },
    /// The partner's stream has ended, and ours follows. From here on `Closed` has been reported.
    Draining {
        deadline: Duration,
    },
    /// Both streams have ended, but the partner may not know.
    Lingering {
        sent: u32,
        next: Alarm,
    },
    Aborting {
        sent: u32,
        next: Alarm,
    },
    Gone,
}

impl Connection {
    pub(super) fn outbound(
        now: Duration,
        id: ConnId,
        route: Route,
        timing: Timing,
        connector: Connector,
    ) -> Self {
        let terms = Terms { session: connector.session(), version: Version::OURS, secrets: None };
        Self {
            phase: Phase::Connecting { deadline: now + timing.handshake() },
            origin: Origin::Outbound(connector),
            receiver: Receiver::new(id, MAX_MESSAGE),
            ..Self::inbound(now, id, route, timing, terms, 0)
        }
    }

    /// A connection whose handshake is done, after `sent` command frames of ours.
    pub(super) fn inbound(
        now: Duration,
        id: ConnId,
        route: Route,
        timing: Timing,
        terms: Terms,
        sent: u32,
    ) -> Self {
        Self {
            id,
            route,
            timing,
            phase: Phase::Open,
            terms,
            origin: Origin::Inbound(sent),
            sender: Sender::new(timing),
            receiver: Receiver::new(id, MAX_STRANGER_MESSAGE),
            heard: now,
            probe_at: now + timing.idle(),
        }
    }

    pub(super) fn route(&self) -> Route {
        self.route
    }

    pub(super) fn is_signed(&self) -> bool {
        self.terms.secrets.is_some()
    }

    /// Whether `Closed` is still to be reported.
    pub(super) fn is_live(&self) -> bool {
        matches!(self.phase, Phase::Connecting { .. } | Phase::Open | Phase::Closing { .. })
    }

    pub(super) fn is_gone(&self) -> bool {
        self.phase == Phase::Gone
    }

    pub(super) fn backlog(&self) -> usize {
        self.sender.backlog()
    }

    pub(super) fn rtt(&self) -> Option<Duration> {
        self.sender.pace().rtt()
    }

    pub(super) fn trust(&mut self) {
        self.receiver.set_limit(MAX_MESSAGE);
    }

    pub(super) fn set_paused(&mut self, paused: bool) {
        self.receiver.set_paused(paused);
    }

    pub(super) fn send(&mut self, now: Duration, message: Outgoing, reports: &mut Reports) {
        if matches!(self.phase, Phase::Connecting { .. } | Phase::Open) && message.bytes.len() <= MAX_MESSAGE
        {
            self.sender.push(now, message);
        } else {
            reports.dropped(&message);
        }
    }

    pub(super) fn close(&mut self, now: Duration, reports: &mut Reports) {
        match self.phase {
            Phase::Connecting { .. } => self.abort(Ending::Aborted, reports),
            Phase::Open => {
                self.sender.end();
                self.phase = Phase::Closing { deadline: now + self.timing.timeout() };
            }
            _ => {}
        }
    }

    /// Ends the connection hard, and tells the partner if it may have one.
    pub(super) fn abort(&mut self, ending: Ending, reports: &mut Reports) {
        let next = match self.phase {
            Phase::Connecting { .. } => Phase::Gone,
            Phase::Open | Phase::Closing { .. } | Phase::Draining { .. } => {
                Phase::Aborting { sent: 0, next: Alarm::Due }
            }
            Phase::Lingering { .. } | Phase::Aborting { .. } | Phase::Gone => return,
        };
        self.stop(ending, next, reports);
    }

    /// Ends it at once. Unless the partner has ended its side, it is told in `replies`.
    pub(super) fn discard(&mut self, now: Duration, replies: &mut Replies, reports: &mut Reports) {
        if !matches!(self.phase, Phase::Lingering { .. }) {
            (0..HARD_DISCONNECTS).for_each(|sent| replies.push(self.route, self.hard_disconnect(now, sent)));
        }
        self.forget(reports);
    }

    /// Ends it at once, without a word.
    pub(super) fn forget(&mut self, reports: &mut Reports) {
        self.stop(Ending::Aborted, Phase::Gone, reports);
    }

    fn stop(&mut self, ending: Ending, next: Phase, reports: &mut Reports) {
        if self.is_live() {
            reports.push(Event::Closed { conn: self.id, ending });
        }
        self.sender.abandon(reports);
        self.phase = next;
    }

    pub(super) fn handle_frame(
        &mut self,
        now: Duration,
        from: Route,
        frame: &Frame<'_>,
        replies: &mut Replies,
        reports: &mut Reports,
    ) {
        match (frame, self.phase) {
            (Frame::HardDisconnect(..) | Frame::Sack(_) | Frame::Data(_), Phase::Connecting { .. }) => {}
            (Frame::HardDisconnect(header, signature), phase) => {
                if header.session == self.terms.session && self.terms.verifies(*signature) {
                    match phase {
                        Phase::Aborting { .. } => self.forget(reports),
                        _ => self.discard(now, replies, reports),
                    }
                }
            }
            (Frame::Connect(_), _) | (_, Phase::Aborting { .. } | Phase::Gone) => {}
            (Frame::Connected(header), _) => self.handle_answer(now, from, header, None, reports),
            (Frame::ConnectedSigned(header, offer), _) => {
                self.handle_answer(now, from, header, Some(offer), reports);
            }
            (Frame::Sack(sack), _) => {
                let answers_retry = sack.retry == Some(true);
                let ack = Ack { next_recv: sack.next_recv, mask: sack.masks.sack, answers_retry };
                if self.hear(now, sack.signature, ack, reports) {
                    self.receiver.handle_send_mask(now, sack.next_send, sack.masks.send, reports);
                    self.follow_streams(now, reports);
                }
            }
            (Frame::Data(data), _) => {
                let ack = Ack { next_recv: data.next_recv, mask: data.masks.sack, answers_retry: false };
                if let Some(parts) = unpack(data, &self.terms)
                    && self.hear(now, data.signature, ack, reports)
                {
                    self.receiver.handle_data(now, data, &parts, &self.terms, reports);
                    self.follow_streams(now, reports);
                }
            }
        }
    }

    fn handle_answer(
        &mut self,
        now: Duration,
        from: Route,
        header: &Header,
        offer: Option<&SigningTerms>,
        reports: &mut Reports,
    ) {
        let Origin::Outbound(connector) = &mut self.origin else { return };
        match connector.handle(header, offer) {
            Some(Verdict::Agreed(terms)) => {
                (self.phase, self.terms, self.route) = (Phase::Open, terms, from);
                (self.heard, self.probe_at) = (now, now + self.timing.idle());
                reports.push(Event::Opened { conn: self.id, address: from.remote });
            }
            Some(Verdict::Refused) => self.abort(Ending::Signing, reports),
            None => {}
        }
    }

    /// Takes what SACKs and data frames have in common, and returns whether the frame is this connection's.
    fn hear(&mut self, now: Duration, signature: Option<u64>, ack: Ack, reports: &mut Reports) -> bool {
        if !self.terms.verifies(signature) || !self.sender.is_plausible(ack.next_recv) {
            return false;
        }
        (self.heard, self.probe_at) = (now, now + self.timing.idle());
        if let Origin::Outbound(connector) = &mut self.origin {
            connector.confirmed();
        }
        self.sender.handle_ack(now, ack, reports);
        true
    }

    /// Moves on if a stream has ended.
    fn follow_streams(&mut self, now: Duration, reports: &mut Reports) {
        match self.receiver.ending() {
            None => return,
            Some(Ending::Graceful) => self.close(now, reports),
            Some(ending) => self.abort(ending, reports),
        }
        if let Phase::Closing { deadline } = self.phase {
            reports.push(Event::Closed { conn: self.id, ending: Ending::Graceful });
            self.phase = Phase::Draining { deadline };
        }
        if matches!(self.phase, Phase::Draining { .. }) && self.sender.is_finished() {
            self.phase = Phase::Lingering { sent: 0, next: Alarm::Due };
        }
    }

    /// When the connection is lost, unless something comes.
    fn expiry(&self) -> Option<Duration> {
        let silence = self.heard + self.timing.timeout();
        match self.phase {
            Phase::Connecting { deadline } => Some(deadline),
            Phase::Open => Some(silence),
            Phase::Closing { deadline } | Phase::Draining { deadline } => Some(deadline.min(silence)),
            Phase::Lingering { .. } | Phase::Aborting { .. } | Phase::Gone => None,
        }
    }

    pub(super) fn handle_timeout(&mut self, now: Duration, reports: &mut Reports) {
        if self.expiry().is_some_and(|expiry| expiry <= now) {
            self.abort(Ending::TimedOut, reports);
        }
        if let Origin::Outbound(connector) = &mut self.origin {
            connector.handle_timeout(now);
        }
        match &mut self.phase {
            Phase::Connecting { .. } | Phase::Gone => {}
            Phase::Open | Phase::Closing { .. } | Phase::Draining { .. } => {
                self.sender.handle_timeout(now, reports);
                self.receiver.handle_timeout(now);
                if self.probe_at <= now {
                    self.probe_at = now + self.timing.probe();
                    self.sender.probe(reports);
                }
            }
            Phase::Lingering { sent: LAST_SACKS, next }
            | Phase::Aborting { sent: HARD_DISCONNECTS, next } => {
                if next.advance(now) {
                    self.phase = Phase::Gone;
                }
            }
            Phase::Lingering { next, .. } | Phase::Aborting { next, .. } => _ = next.advance(now),
        }
    }

    pub(super) fn deadline(&self) -> Option<Duration> {
        let handshake = match &self.origin {
            Origin::Outbound(connector) => connector.deadline(),
            Origin::Inbound(_) => None,
        };
        let streams = match self.phase {
            Phase::Connecting { .. } => [None; 3],
            Phase::Open | Phase::Closing { .. } | Phase::Draining { .. } => {
                [self.sender.deadline(), self.receiver.deadline(), Some(self.probe_at)]
            }
            Phase::Lingering { next, .. } | Phase::Aborting { next, .. } => return next.deadline(),
            Phase::Gone => return None,
        };
        streams.into_iter().chain([handshake, self.expiry()]).flatten().min()
    }

    /// Writes the next frame, and returns whether there was one.
    pub(super) fn transmit(&mut self, now: Duration, out: &mut Vec<u8>) -> bool {
        let frame = match self.phase {
            Phase::Connecting { .. } => self.handshake(now),
            Phase::Open | Phase::Closing { .. } | Phase::Draining { .. } => match self.handshake(now) {
                None if !self.receiver.wants_sack()
                    && self.sender.transmit(now, &self.terms, self.receiver.state(), out) =>
                {
                    self.receiver.acknowledged();
                    return true;
                }
                None if self.receiver.must_acknowledge() || self.sender.must_announce() => {
                    Some(self.sack(now))
                }
                frame => frame,
            },
            Phase::Lingering { sent, next: Alarm::Due } => {
                // Together they outlast the partner's first retry.
                let wait = (self.sender.pace().retry_after(0) / 3).min(self.timing.probe());
                self.phase = Phase::Lingering { sent: sent + 1, next: Alarm::At(now + wait) };
                Some(self.sack(now))
            }
            Phase::Lingering { .. } => self.receiver.must_acknowledge().then(|| self.sack(now)),
            Phase::Aborting { sent, next: Alarm::Due } => {
                let wait = self.sender.pace().rtt_or_guess() / 2;
                let wait = wait.clamp(Duration::from_millis(10), Duration::from_millis(500));
                self.phase = Phase::Aborting { sent: sent + 1, next: Alarm::At(now + wait) };
                Some(self.hard_disconnect(now, sent))
            }
            Phase::Aborting { .. } | Phase::Gone => None,
        };
        frame.inspect(|frame| frame.encode(out)).is_some()
    }

    fn handshake(&mut self, now: Duration) -> Option<Frame<'static>> {
        match &mut self.origin {
            Origin::Outbound(connector) => connector.transmit(now, self.timing),
            Origin::Inbound(_) => None,
        }
    }

    fn sack(&mut self, now: Duration) -> Frame<'static> {
        let (next_recv, sack) = self.receiver.state();
        self.receiver.acknowledged();
        Frame::Sack(Sack {
            retry: Some(self.receiver.last_was_retry()),
            next_send: self.sender.next_send(),
            next_recv,
            timestamp: timestamp(now),
            masks: Masks { sack, send: self.sender.announce() },
            signature: self.terms.signature(),
        })
    }

    /// The HARD_DISCONNECT that has `sent` others before it.
    fn hard_disconnect(&self, now: Duration, sent: u32) -> Frame<'static> {
        let before = match &self.origin {
            Origin::Outbound(connector) => connector.sent(),
            Origin::Inbound(sent) => *sent,
        };
        Frame::HardDisconnect(
            header(now, self.terms.session, before.wrapping_add(sent)),
            self.terms.signature(),
        )
    }
}
