//! One connected ENet peer's life as a link's connection: carrying data, keeping alive, and closing.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use lanewire_core::link::framing::{Ending, StreamKind, close_record};
use lanewire_core::link::websocket::{MAX_DATAGRAM, Part};
use lanewire_core::link::{
    CloseCode, ConnId, ConnInfo, DROP_LINGER, Disconnect, LinkStats, Origin, Outgoing, Reason, STREAMS,
    Transport,
};
use rusty_enet::EventNoRef;

use super::path::Path;
use super::peer::Peer;
use super::receiver::Receiver;
use super::wire::{CONTROL_CHANNEL, CREDIT, Control, DATAGRAM_CHANNEL, Report};
use crate::driver::{Exchange, FOREVER, Next, Sender, limits};

/// How long the other side has to acknowledge a disconnect, beyond a few round trips.
const HANG_UP_LINGER: Duration = Duration::from_secs(2);

/// What ENet adds to a piece or a datagram, about.
const HEADER_BYTES: usize = 8;

enum State {
    Open,
    /// This side has closed and waits for the confirmation.
    Closing(Reason, Instant),
    /// The game has been told, and ENet repeats its disconnect until then at most.
    HangingUp(Instant),
    Ended,
}

pub(super) struct Connection {
    pub(super) id: ConnId,
    state: State,
    sender: Sender,
    receiver: Receiver,
    path: Path,
    timeout: Duration,
    next_heartbeat: Instant,
    /// The newest ping that has not been answered.
    asked: Option<[u8; 8]>,
    /// The bytes of data streams: queued in all, given to ENet, and allowed by the other side.
    queued: u64,
    sent: u64,
    limit: u64,
    /// The game's bytes since the figures were last published.
    taken: usize,
    /// Whether this side has confirmed the other's close.
    confirming: bool,
    /// Whether the link is gone, so that nobody will empty the mailbox.
    orphaned: bool,
}

impl Connection {
    /// Reports the connection to the game.
    pub(super) fn open(now: Instant, remote: SocketAddr, timeout: Duration, exchange: &mut Exchange) -> Self {
        let address = Some(SocketAddr::new(remote.ip().to_canonical(), remote.port()));
        let info = ConnInfo { transport: Transport::Enet, address, max_datagram: MAX_DATAGRAM };
        let path = Path::new(now);
        Self {
            id: exchange.open(info, path.window.stats()),
            state: State::Open,
            sender: Sender::default(),
            receiver: Receiver::default(),
            path,
            timeout,
            next_heartbeat: now,
            asked: None,
            queued: 0,
            sent: 0,
            limit: CREDIT,
            taken: 0,
            confirming: false,
            orphaned: false,
        }
    }

    /// Whether the game has been told of the end.
    pub(super) fn is_over(&self) -> bool {
        matches!(self.state, State::HangingUp(_) | State::Ended)
    }

    /// Takes one item from the game.
    pub(super) fn send(&mut self, now: Instant, peer: &mut Peer, item: Outgoing, bytes: &[u8]) {
        self.taken += bytes.len();
        match item {
            _ if !matches!(self.state, State::Open) => {}
            Outgoing::Datagram => self.sender.push_datagram(now, bytes, &self.path.window),
            Outgoing::Stream(stream) if usize::from(stream.0) < STREAMS && !bytes.is_empty() => {
                self.queued += bytes.len() as u64;
                self.sender.push_stream(StreamKind::Data(stream), bytes);
            }
            Outgoing::Stream(_) => {}
            Outgoing::Close { reason, linger } => {
                peer.send_reliable(
                    now,
                    StreamKind::Close.prefix(),
                    close_record(self.queued, &reason).into(),
                );
                self.state = State::Closing(reason, now + linger.min(FOREVER));
            }
        }
    }

    /// The link is gone.
    pub(super) fn abandon(&mut self, now: Instant, peer: &mut Peer) {
        let close = Outgoing::Close { reason: Reason::new(CloseCode::CLOSED, ""), linger: DROP_LINGER };
        self.send(now, peer, close, &[]);
        self.orphaned = true;
    }

    /// Reads, acts on the time, and writes.
    pub(super) fn run(&mut self, now: Instant, peer: &mut Peer, exchange: &Exchange) -> Next {
        let overdue = peer.unacknowledged_since().is_some_and(|at| now >= at + 2 * self.path.patience());
        if self.is_over() || (overdue && now < peer.heard_at + self.path.patience()) {
            // An acknowledgement may be among what has just arrived, so that is read first.
            self.read(now, peer, exchange);
            if self.is_over()
                || peer.unacknowledged_since().is_some_and(|at| now >= at + self.path.patience())
            {
                peer.hurry(now, 2 * self.path.patience());
            }
        }
        self.read(now, peer, exchange);

        let silent_at = peer.heard_at + self.timeout;
        let deadline = match &self.state {
            State::HangingUp(deadline) if now < *deadline => {
                peer.flush();
                return Next::At(Some(now + self.resend_check()));
            }
            State::HangingUp(_) | State::Ended => return Next::Done,
            State::Closing(_, deadline) => silent_at.min(*deadline),
            State::Open => silent_at,
        };
        if deadline <= now {
            self.abort(peer, exchange, Reason::new(CloseCode::TIMEOUT, "the other side stopped answering"));
            return Next::Done;
        }
        self.write(now, peer);
        let sent = peer.flush();
        let stats = LinkStats {
            packets_sent: sent.packets,
            packets_lost: self.path.packets_lost,
            bytes_sent: sent.bytes,
            bytes_received: peer.received.bytes,
            datagrams_dropped: self.sender.datagrams_dropped(),
            backlog: self.sender.backlog(),
            ..self.path.window.stats()
        };
        exchange.publish(self.id, stats, std::mem::take(&mut self.taken));
        // ENet does not say when it next wants to resend.
        let resend = peer.unacknowledged_since().map(|_| now + self.resend_check());
        Next::At(
            [resend, self.probe_at(peer), Some(self.next_heartbeat), Some(deadline)]
                .into_iter()
                .flatten()
                .min(),
        )
    }

    fn resend_check(&self) -> Duration {
        (self.path.window.rtt() / 4).clamp(Duration::from_millis(5), Duration::from_millis(50))
    }

    fn read(&mut self, now: Instant, peer: &mut Peer, exchange: &Exchange) {
        while let Some(event) = peer.next_event() {
            match event {
                EventNoRef::Receive { channel_id, packet, .. } if !self.is_over() => {
                    if let Err(reason) = self.take_packet(now, exchange, channel_id, packet.data()) {
                        self.abort(peer, exchange, reason);
                    }
                }
                EventNoRef::Disconnect { data, .. } => self.ended(exchange, Ending::from_number(data)),
                _ => {}
            }
        }
        if !self.is_over() {
            match self.deliver(exchange) {
                Ok(()) => self.follow_close(now, peer, exchange),
                Err(reason) => self.abort(peer, exchange, reason),
            }
        }
    }

    fn take_packet(
        &mut self,
        now: Instant,
        exchange: &Exchange,
        channel: u8,
        bytes: &[u8],
    ) -> Result<(), Reason> {
        let tracker = &mut self.receiver.tracker;
        match (StreamKind::from_prefix(channel), channel) {
            (Some(StreamKind::Data(stream)), _) => {
                if !self.receiver.hold(stream, bytes) {
                    return Err(violation("stream data passed the limit of the last report"));
                }
                self.deliver(exchange)?;
            }
            (Some(StreamKind::Close), _) => tracker.read(StreamKind::Close, bytes).map_err(violation)?,
            (Some(StreamKind::Confirm), _) => _ = tracker.open(channel).map_err(violation)?,
            (_, DATAGRAM_CHANNEL) if bytes.len() > MAX_DATAGRAM => {
                return Err(violation(format_args!("a datagram was over {MAX_DATAGRAM} bytes")));
            }
            (_, DATAGRAM_CHANNEL) if self.orphaned => {}
            (_, DATAGRAM_CHANNEL) => {
                _ = exchange.deliver(self.id, |mailbox, at| mailbox.push_datagram(at, bytes))
            }
            _ => match Control::read(bytes) {
                Some(Control::Ping(ping)) => self.asked = Some(ping),
                Some(Control::Report(report)) => {
                    self.limit = self.limit.max(report.limit);
                    self.path.report(now, report);
                }
                None => {}
            },
        }
        Ok(())
    }

    fn deliver(&mut self, exchange: &Exchange) -> Result<(), Reason> {
        let receiver = &mut self.receiver;
        let delivered = match self.orphaned || !receiver.holds_any() {
            true => None,
            false => exchange.deliver(self.id, |mailbox, at| receiver.deliver(Some((mailbox, at)))),
        };
        delivered.unwrap_or_else(|| receiver.deliver(None)).map_err(violation)
    }

    /// Takes the steps of the close handshake that the other side's channels call for.
    fn follow_close(&mut self, now: Instant, peer: &mut Peer, exchange: &Exchange) {
        let tracker = &self.receiver.tracker;
        let (origin, reason) = match (&self.state, tracker.closed()) {
            (State::Open, Some(reason)) => (Origin::Remote, reason),
            (State::Closing(reason, _), _) if tracker.confirmed() => (Origin::Local, reason),
            // When both sides close at once, each still waits for its own confirmation.
            (State::Closing(..), Some(_)) if !self.confirming => {
                self.confirming = true;
                return peer.send_reliable(now, StreamKind::Confirm.prefix(), vec![0].into());
            }
            _ => return,
        };
        exchange.close(self.id, Disconnect::clean(origin, reason.clone()));
        peer.disconnect(if tracker.closed().is_some() { Ending::Confirmed } else { Ending::Done }.number());
        self.state = State::HangingUp(now + HANG_UP_LINGER + 4 * self.path.window.base_rtt());
    }

    /// The other side has disconnected, or has acknowledged that this side did.
    fn ended(&mut self, exchange: &Exchange, ending: Ending) {
        let disconnect = match (std::mem::replace(&mut self.state, State::Ended), ending) {
            (State::HangingUp(_) | State::Ended, _) => return,
            (State::Closing(reason, _), Ending::Confirmed) => Disconnect::clean(Origin::Local, reason),
            (State::Closing(reason, _), _) if self.receiver.tracker.confirmed() => {
                Disconnect::clean(Origin::Local, reason)
            }
            (State::Closing(reason, _), _) => Disconnect::abrupt(Origin::Local, reason),
            (State::Open, Ending::Aborted(code)) => {
                // A disconnect has no room for text, but a close record may have brought it.
                let said = self.receiver.tracker.reason().filter(|reason| reason.code() == code);
                Disconnect::abrupt(Origin::Remote, Reason::new(code, said.map_or("", Reason::text)))
            }
            (State::Open, _) => Disconnect::abrupt(Origin::Remote, Reason::new(CloseCode::CLOSED, "")),
        };
        exchange.close(self.id, disconnect);
    }

    /// Ends the connection at once. A side that was closing keeps its own reason.
    fn abort(&mut self, peer: &mut Peer, exchange: &Exchange, cause: Reason) {
        let (origin, reason) = match std::mem::replace(&mut self.state, State::Ended) {
            State::Closing(reason, _) => (Origin::Local, reason),
            _ => (Origin::Link, cause),
        };
        peer.disconnect_now(Ending::Aborted(reason.code()).number());
        exchange.close(self.id, Disconnect::abrupt(origin, reason));
    }

    /// Gives ENet what the window, the other side's limit and ENet's own window have room for.
    fn write(&mut self, now: Instant, peer: &mut Peer) {
        if self.asked.is_some() || self.receiver.owes_credit() {
            let ping = self.asked.take().unwrap_or_default();
            let report = Report { ping, packets: peer.received.packets, limit: self.receiver.grant() };
            peer.send_unsequenced(CONTROL_CHANNEL, Control::Report(report).to_bytes().into());
        }
        while self.path.window.has_room() {
            let room = (self.limit - self.sent).min(peer.reliable_room() as u64) as usize;
            let Some(message) = self.sender.pop(&self.path.window, room) else { break };
            let payload = message.slice(1..);
            self.path.window.note_sent(payload.len() + HEADER_BYTES);
            if let Part::Stream(kind, _) = Part::read(&message) {
                self.sent += payload.len() as u64;
                peer.send_reliable(now, kind.prefix(), payload);
            } else {
                peer.send_unsequenced(DATAGRAM_CHANNEL, payload);
            }
            if self.path.window.wants_ping() {
                self.ping(now, peer);
            }
        }
        let probe = self.probe_at(peer).is_some_and(|at| at <= now);
        if probe || self.next_heartbeat <= now || self.path.window.wants_ping() {
            self.ping(now, peer);
        }
    }

    /// When to ping again, if sending waits for an answer that may have been lost. Silence spaces these out.
    fn probe_at(&self, peer: &Peer) -> Option<Instant> {
        let since = match peer.unacknowledged_since() {
            _ if !self.path.window.has_room() => self.path.pinged_at,
            sent_at => sent_at?.max(self.path.pinged_at),
        };
        Some(since + self.path.patience().max(since.saturating_duration_since(peer.heard_at) / 4))
    }

    fn ping(&mut self, now: Instant, peer: &mut Peer) {
        self.next_heartbeat = now + limits::heartbeat(self.timeout);
        self.path.ping(now, |ping| {
            peer.send_unsequenced(CONTROL_CHANNEL, Control::Ping(ping).to_bytes().into());
            peer.flush().packets
        });
    }
}

fn violation(what: impl std::fmt::Display) -> Reason {
    Reason::new(CloseCode::PROTOCOL, what.to_string())
}
