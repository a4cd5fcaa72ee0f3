//! One QUIC connection's life as a link's connection, bare or under WebTransport: opening and carrying data.

mod closing;

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use bytes::BytesMut;
use lanewire_core::link::framing::{Ending, FramingError, StreamKind, close_record};
use lanewire_core::link::{
    CloseCode, ConnId, ConnInfo, DROP_LINGER, Disconnect, LinkStats, MIN_DATAGRAM, Outgoing, Reason, STREAMS,
    Transport,
};
use quinn_proto::crypto::rustls::HandshakeData;
use quinn_proto::{ConnectionStats, Event, StreamEvent, Transmit};

use super::config::MAX_DATAGRAM;
use super::congestion::Pass;
use super::failure::Loss;
use super::receiver::Receiver;
use super::sender::Sender;
use crate::driver::{Exchange, FOREVER};
use crate::webtransport::{self, Session, Side};

/// The most packets that a connection makes before the others have a turn.
const TURN_PACKETS: usize = 64;

/// How long data may stand still before one packet is let past the window, unless the round trip is longer.
const PASS_AFTER: Duration = Duration::from_millis(250);

/// A shorter round trip would overstate the capacity, since acknowledgements are delayed.
const MIN_CAPACITY_RTT: Duration = Duration::from_millis(10);

enum State {
    Handshaking {
        deadline: Instant,
    },
    Open(ConnId),
    /// This side has closed and waits for the confirmation.
    Closing {
        id: ConnId,
        reason: Reason,
        deadline: Instant,
    },
    /// The other side has closed and the game has been told. The confirmation is on its way.
    Confirming {
        deadline: Instant,
    },
    /// The game has been told, and WebTransport's capsule or refusal is on its way. A browser loses that if
    /// QUIC closes on its heels, so the other side is left to close first.
    HangingUp {
        deadline: Instant,
        /// Whether the other side's game may yet learn from it how the connection ended.
        is_news: bool,
    },
    /// QUIC is closed, and only drains.
    Over,
}

/// A change that the endpoint must act on.
pub(super) enum Change {
    Opened(ConnId),
    /// It ended without ever opening.
    Failed(Disconnect),
}

pub(super) struct Connection {
    pub(super) quic: quinn_proto::Connection,
    state: State,
    web: Option<Box<Session>>,
    /// When a cancelled stream becomes an error, unless the session's close has come to explain it.
    cancel_deadline: Option<Instant>,
    sender: Sender,
    receiver: Receiver,
    max_datagram: usize,
    /// The bytes queued on data streams, which the close record counts.
    data_bytes: u64,
    /// The game's bytes since the figures were last published.
    taken: usize,
    /// Whether this side has confirmed the other's close.
    confirming: bool,
    /// Whether the link is gone, so that nobody will empty the mailbox.
    orphaned: bool,
    /// Since when data or a close has waited with no data leaving.
    stuck_since: Option<Instant>,
    change: Option<Change>,
}

impl Connection {
    /// A connection that must finish its handshake by `deadline`.
    pub(super) fn new(quic: quinn_proto::Connection, deadline: Instant) -> Self {
        Self {
            quic,
            state: State::Handshaking { deadline },
            web: None,
            cancel_deadline: None,
            sender: Sender::default(),
            receiver: Receiver::default(),
            max_datagram: 0,
            data_bytes: 0,
            taken: 0,
            confirming: false,
            orphaned: false,
            stuck_since: None,
            change: None,
        }
    }

    pub(super) fn is_handshaking(&self) -> bool {
        matches!(self.state, State::Handshaking { .. })
    }

    pub(super) fn is_over(&self) -> bool {
        matches!(self.state, State::Over)
    }

    pub(super) fn take_change(&mut self) -> Option<Change> {
        self.change.take()
    }

    /// Takes one item from the game. `shared` is the endpoint's block for datagrams.
    pub(super) fn send(&mut self, now: Instant, item: Outgoing, bytes: &[u8], shared: &mut BytesMut) {
        self.taken += bytes.len();
        let State::Open(id) = self.state else { return };
        match item {
            Outgoing::Datagram if bytes.len() > self.max_datagram => self.sender.refuse_datagram(),
            Outgoing::Datagram => self.sender.push_datagram(bytes, shared, &self.quic),
            Outgoing::Stream(stream) if usize::from(stream.0) >= STREAMS || bytes.is_empty() => {}
            Outgoing::Stream(stream) => {
                self.data_bytes += bytes.len() as u64;
                self.sender.push_stream(StreamKind::Data(stream), bytes);
            }
            Outgoing::Close { reason, linger } => {
                self.sender.push_stream(StreamKind::Close, &close_record(self.data_bytes, &reason));
                self.state = State::Closing { id, reason, deadline: now + linger.min(FOREVER) };
            }
        }
    }

    /// Nobody wants the connection any more: its link is gone, or another attempt has won the race.
    pub(super) fn abandon(&mut self, now: Instant) {
        self.orphaned = true;
        if self.is_handshaking() {
            self.hang_up(now, Ending::Aborted(CloseCode::CLOSED), "");
        }
        self.send(
            now,
            Outgoing::Close { reason: Reason::new(CloseCode::CLOSED, ""), linger: DROP_LINGER },
            &[],
            &mut BytesMut::new(),
        );
    }

    /// Acts on what has arrived and on the time.
    pub(super) fn process(&mut self, now: Instant, side: Option<&Side>, exchange: &mut Exchange) {
        if self.quic.poll_timeout().is_some_and(|at| at <= now) {
            self.quic.handle_timeout(now);
        }
        let mut lost = None;
        while let Some(event) = self.quic.poll() {
            if let (Event::Stream(event), Some(web)) = (&event, &mut self.web)
                && web.claim(&mut self.quic, event)
            {
                continue;
            }
            match event {
                Event::HandshakeDataReady => self.choose_transport(side),
                Event::Connected if self.is_handshaking() && self.web.is_none() => self.open(now, exchange),
                Event::ConnectionLost { reason } if self.web.is_some() => {
                    lost = Some(Loss::of_http3(&reason))
                }
                Event::ConnectionLost { reason } => lost = Some(Loss::of_quic(&reason)),
                Event::DatagramReceived => self.receiver.datagram_readable(),
                Event::Stream(StreamEvent::Opened { .. }) => self.receiver.accept_streams(&mut self.quic),
                Event::Stream(StreamEvent::Readable { id }) => self.receiver.stream_readable(id),
                // No stream but the confirmation's has been finished, so that has been acknowledged.
                Event::Stream(StreamEvent::Finished { .. })
                    if matches!(self.state, State::Confirming { .. }) =>
                {
                    self.confirmation_arrived(now);
                }
                Event::Stream(StreamEvent::Stopped { .. }) => {
                    self.violated(now, exchange, FramingError::StreamCancelled)
                }
                _ => {}
            }
        }
        let end = self.web.as_mut().and_then(|web| web.advance(&mut self.quic, |id| self.receiver.adopt(id)));
        if self.is_handshaking() && self.web.as_ref().is_some_and(|web| web.is_accepted()) {
            self.open(now, exchange);
        }
        if let Err(error) = self.read(exchange) {
            self.violated(now, exchange, error);
        }
        self.follow_close(now, exchange);
        if let Some(end) = end {
            self.session_ended(now, exchange, end);
        }
        if let Some(loss) = lost {
            self.report_loss(exchange, loss);
            self.enter(State::Over);
        }
        if self.deadline().is_some_and(|at| at <= now) {
            self.expire(now, exchange);
        }
    }

    /// Makes packets in `buffer` and gives them to `emit`. Returns whether it stopped with more to make.
    pub(super) fn transmit(
        &mut self,
        now: Instant,
        exchange: &Exchange,
        buffer: &mut Vec<u8>,
        mut emit: impl FnMut(&Transmit, &[u8]),
    ) -> bool {
        let mut pass = None;
        if self.pass_at().is_some_and(|at| at <= now) {
            pass = Pass::grant(&self.quic);
            self.stuck_since = None;
            if self.is_ending() {
                // The answer shows what was lost, long before a probe that has backed off would.
                self.quic.ping();
            }
        }
        let mut packets = 0;
        self.feed(now, exchange);
        let stats = loop {
            let mut wire_bytes = 0;
            while packets < TURN_PACKETS {
                buffer.clear();
                let Some(transmit) = self.quic.poll_transmit(now, 1, buffer) else { break };
                emit(&transmit, &buffer[..transmit.size]);
                wire_bytes += transmit.size;
                packets += 1;
            }
            drop(pass.take());
            let stats = self.quic.stats();
            if self.sender.note_sent(wire_bytes, &stats.frame_tx) {
                self.stuck_since = None;
            }
            if packets == TURN_PACKETS || !self.feed(now, exchange) {
                break stats;
            }
        };
        let stats = self.link_stats(&stats);
        self.stuck_since = (stats.backlog > 0 || self.is_ending()).then(|| self.stuck_since.unwrap_or(now));
        if let State::Open(id) | State::Closing { id, .. } = self.state {
            exchange.publish(id, stats, std::mem::take(&mut self.taken));
        }
        packets == TURN_PACKETS
    }

    /// When [`process`](Self::process) and [`transmit`](Self::transmit) must next be called.
    pub(super) fn next_timer(&mut self) -> Option<Instant> {
        [self.quic.poll_timeout(), self.deadline(), self.pass_at()].into_iter().flatten().min()
    }

    fn deadline(&self) -> Option<Instant> {
        match self.state {
            State::Handshaking { deadline }
            | State::Closing { deadline, .. }
            | State::Confirming { deadline } => Some(deadline.min(self.cancel_deadline.unwrap_or(deadline))),
            State::HangingUp { deadline, .. } => Some(deadline),
            State::Open(_) => self.cancel_deadline,
            State::Over => None,
        }
    }

    fn is_ending(&self) -> bool {
        matches!(self.state, State::Closing { .. } | State::Confirming { .. } | State::HangingUp { .. })
    }

    fn pass_at(&self) -> Option<Instant> {
        self.stuck_since.map(|since| since + PASS_AFTER.max(self.quic.rtt()))
    }

    /// The ALPN is known before any stream arrives, and in time for a server's settings to go with its handshake.
    fn choose_transport(&mut self, side: Option<&Side>) {
        let data = self.quic.crypto_session().handshake_data();
        let alpn = data.and_then(|data| data.downcast::<HandshakeData>().ok()?.protocol);
        if let Some(side) = side.filter(|_| alpn.as_deref() == Some(webtransport::ALPN)) {
            self.web = Some(Box::new(Session::new(side.clone())));
            (self.sender, self.receiver) = (Sender::for_webtransport(), Receiver::for_webtransport());
        }
    }

    fn open(&mut self, now: Instant, exchange: &mut Exchange) {
        let (transport, prefix, limit) = match self.web {
            Some(_) => {
                (Transport::WebTransport, webtransport::DATAGRAM_PREFIX.len(), webtransport::MAX_DATAGRAM)
            }
            None => (Transport::Quic, 0, MAX_DATAGRAM),
        };
        self.max_datagram = self.quic.datagrams().max_size().unwrap_or(0).saturating_sub(prefix).min(limit);
        if self.max_datagram < MIN_DATAGRAM {
            let text = format!("QUIC datagrams of {MIN_DATAGRAM} bytes are required");
            return self.abort(now, exchange, Reason::new(CloseCode::PROTOCOL, text));
        }
        let remote = self.quic.remote_address();
        let address = Some(SocketAddr::new(remote.ip().to_canonical(), remote.port()));
        let info = ConnInfo { transport, address, max_datagram: self.max_datagram };
        let id = exchange.open(info, self.link_stats(&self.quic.stats()));
        self.state = State::Open(id);
        self.change = Some(Change::Opened(id));
    }

    fn read(&mut self, exchange: &Exchange) -> Result<(), FramingError> {
        let Self { receiver, quic, .. } = self;
        match self.state {
            _ if !receiver.has_work() => Ok(()),
            State::Handshaking { .. } | State::Over => Ok(()),
            State::Open(id) | State::Closing { id, .. } if !self.orphaned => {
                exchange.deliver(id, |mailbox, at| receiver.read(quic, Some(mailbox), at)).unwrap_or(Ok(()))
            }
            _ => receiver.read(quic, None, Duration::ZERO),
        }
    }

    /// Tops quinn up. Returns whether it may have something new to send.
    fn feed(&mut self, now: Instant, exchange: &Exchange) -> bool {
        self.sender.feed(&mut self.quic).unwrap_or_else(|error| {
            self.violated(now, exchange, error);
            true
        })
    }

    fn link_stats(&self, stats: &ConnectionStats) -> LinkStats {
        LinkStats {
            rtt: stats.path.rtt,
            packets_sent: stats.path.sent_packets,
            packets_lost: stats.path.lost_packets,
            bytes_sent: stats.udp_tx.bytes,
            bytes_received: stats.udp_rx.bytes,
            datagrams_dropped: self.sender.datagrams_dropped(),
            backlog: self.sender.backlog(),
            blind: false,
            capacity: Some(
                (stats.path.cwnd as f64 / stats.path.rtt.max(MIN_CAPACITY_RTT).as_secs_f64()) as u64,
            ),
        }
    }
}
