//! One open WebSocket's life as a link's connection: carrying data, keeping alive, and closing.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use bytes::{Buf, Bytes};
use lanewire_core::link::framing::{Ending, FramingError, StreamKind, StreamTracker, close_record};
use lanewire_core::link::websocket::{self, MAX_DATAGRAM, MAX_PAYLOAD, Part};
use lanewire_core::link::{
    CloseCode, ConnId, ConnInfo, DROP_LINGER, Disconnect, LinkStats, Origin, Outgoing, Reason, STREAMS,
    StreamId, Transport,
};
use tungstenite::error::ProtocolError;
use tungstenite::protocol::CloseFrame;
use tungstenite::{Error, Message, WebSocket};

use super::pipe::Pipe;
use crate::driver::{Exchange, FOREVER, Next, Sender, Window, encode, limits};

/// The most that is written before the other connections have a turn.
const TURN_BYTES: usize = 32 << 10;

/// How long the other side has to hang up too, beyond a few round trips.
const HANG_UP_LINGER: Duration = Duration::from_secs(2);

enum State {
    Open,
    /// This side has closed and waits for the confirmation.
    Closing {
        reason: Reason,
        deadline: Instant,
    },
    /// The game has been told. The socket is read to its end, because closing one with unread data resets
    /// it, and that can destroy the last words.
    HangingUp {
        deadline: Instant,
    },
}

pub(super) struct Connection {
    pub(super) id: ConnId,
    socket: WebSocket<Pipe>,
    state: State,
    sender: Sender,
    window: Window,
    tracker: StreamTracker,
    /// Stream bytes that the mailbox had no room for. Nothing more is read until they are in.
    held: Option<(StreamId, Bytes)>,
    timeout: Duration,
    heard_at: Instant,
    next_heartbeat: Instant,
    /// The bytes queued on data streams, which the close record counts.
    data_bytes: u64,
    /// The game's bytes since the figures were last published.
    taken: usize,
    /// The bytes of messages that the system has not yet taken in full.
    unflushed: usize,
    messages_sent: u64,
    /// Whether this side has confirmed the other's close.
    confirming: bool,
    /// Whether the link is gone, so that nobody will empty the mailbox.
    orphaned: bool,
}

impl Connection {
    /// Reports the connection to the game.
    pub(super) fn open(
        now: Instant,
        socket: WebSocket<Pipe>,
        address: SocketAddr,
        timeout: Duration,
        exchange: &mut Exchange,
    ) -> Self {
        let address = Some(SocketAddr::new(address.ip().to_canonical(), address.port()));
        let info = ConnInfo { transport: Transport::WebSocket, address, max_datagram: MAX_DATAGRAM };
        let window = Window::new();
        Self {
            id: exchange.open(info, window.stats()),
            socket,
            state: State::Open,
            sender: Sender::default(),
            window,
            tracker: StreamTracker::default(),
            held: None,
            timeout,
            heard_at: now,
            next_heartbeat: now,
            data_bytes: 0,
            taken: 0,
            unflushed: 0,
            messages_sent: 0,
            confirming: false,
            orphaned: false,
        }
    }

    pub(super) fn pipe(&mut self) -> &mut Pipe {
        self.socket.get_mut()
    }

    /// Takes one item from the game.
    pub(super) fn send(&mut self, now: Instant, item: Outgoing, bytes: &[u8]) {
        self.taken += bytes.len();
        let State::Open = self.state else { return };
        match item {
            Outgoing::Datagram => self.sender.push_datagram(now, bytes, &self.window),
            Outgoing::Stream(stream) if usize::from(stream.0) >= STREAMS || bytes.is_empty() => {}
            Outgoing::Stream(stream) => {
                self.data_bytes += bytes.len() as u64;
                self.sender.push_stream(StreamKind::Data(stream), bytes);
            }
            Outgoing::Close { reason, linger } => {
                self.sender.push_stream(StreamKind::Close, &close_record(self.data_bytes, &reason));
                self.state = State::Closing { reason, deadline: now + linger.min(FOREVER) };
            }
        }
    }

    /// The link is gone.
    pub(super) fn abandon(&mut self, now: Instant) {
        self.orphaned = true;
        let reason = Reason::new(CloseCode::CLOSED, "");
        self.send(now, Outgoing::Close { reason, linger: DROP_LINGER }, &[]);
    }

    /// Reads, acts on the time, and writes.
    pub(super) fn run(&mut self, now: Instant, exchange: &Exchange) -> Next {
        let received = self.pipe().socket.bytes_received;
        if let Err(reason) = self.read(now, exchange) {
            self.abort(now, exchange, reason);
        }
        // A side that is not reading cannot judge the other's silence.
        if self.held.is_some() || self.pipe().socket.bytes_received > received {
            self.heard_at = now;
        }
        let silent_at = self.heard_at + self.timeout;
        let (reason, deadline) = match &self.state {
            State::HangingUp { deadline } => return self.drain(now, *deadline),
            State::Closing { reason, deadline } if *deadline < silent_at => (Some(reason), *deadline),
            _ => (None, silent_at),
        };
        if deadline <= now {
            let silence = || Reason::new(CloseCode::TIMEOUT, "the other side stopped answering");
            let answering = reason.is_some();
            self.abort(now, exchange, reason.cloned().unwrap_or_else(silence));
            // A side that is only slow can still be told why.
            return if answering { Next::Again } else { Next::Done };
        }
        let more = self.write(now);
        exchange.publish(self.id, self.stats(), std::mem::take(&mut self.taken));
        match more || self.pipe().socket.was_cut_short() {
            true => Next::Again,
            false => Next::At(Some(deadline.min(self.next_heartbeat))),
        }
    }

    fn read(&mut self, now: Instant, exchange: &Exchange) -> Result<(), Reason> {
        while !matches!(self.state, State::HangingUp { .. }) {
            if let Some((stream, bytes)) = self.held.take() {
                self.deliver(exchange, stream, bytes).map_err(violation)?;
                if self.held.is_some() {
                    break;
                }
            } else {
                match self.socket.read() {
                    Ok(Message::Binary(message)) => self.take_message(exchange, &message)?,
                    Ok(Message::Pong(payload)) => self.window.pong(now, &payload),
                    Ok(Message::Close(frame)) => self.ended(now, exchange, frame.as_ref()),
                    Ok(Message::Text(_)) => return Err(violation("a WebSocket message was text")),
                    Ok(Message::Ping(_) | Message::Frame(_)) => {}
                    Err(Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => break,
                    Err(Error::Io(_) | Error::Protocol(ProtocolError::ResetWithoutClosingHandshake)) => {
                        return Err(Reason::new(CloseCode::LINK, "the connection was lost"));
                    }
                    Err(error) => return Err(violation(error)),
                }
            }
            self.follow_close(now, exchange);
        }
        Ok(())
    }

    fn take_message(&mut self, exchange: &Exchange, message: &Bytes) -> Result<(), Reason> {
        match Part::read(message) {
            Part::Datagram(bytes) if bytes.len() > MAX_DATAGRAM => {
                return Err(violation(format_args!("a datagram was over {MAX_DATAGRAM} bytes")));
            }
            Part::Datagram(bytes) if !self.orphaned => {
                exchange.deliver(self.id, |mailbox, at| mailbox.push_datagram(at, bytes));
            }
            Part::Stream(StreamKind::Data(stream), [_, ..]) => self.held = Some((stream, message.slice(1..))),
            Part::Stream(StreamKind::Confirm, _) if !self.tracker.confirmed() => {
                self.tracker.open(StreamKind::Confirm.prefix()).map_err(violation)?;
            }
            Part::Stream(kind, bytes) => self.tracker.read(kind, bytes).map_err(violation)?,
            Part::Datagram(_) | Part::Nothing => {}
        }
        Ok(())
    }

    /// Gives the game as much as fits, and holds the rest.
    fn deliver(
        &mut self,
        exchange: &Exchange,
        stream: StreamId,
        mut bytes: Bytes,
    ) -> Result<(), FramingError> {
        let fitted = exchange.deliver(self.id, |mailbox, at| {
            let len = mailbox.stream_room().min(bytes.len());
            if len > 0 {
                mailbox.push_stream(at, stream, &bytes[..len]);
            }
            len
        });
        let len = fitted.filter(|_| !self.orphaned).unwrap_or(bytes.len());
        self.tracker.read(StreamKind::Data(stream), &bytes[..len])?;
        bytes.advance(len);
        self.held = (!bytes.is_empty()).then_some((stream, bytes));
        Ok(())
    }

    /// Takes the steps of the close handshake that the other side's streams call for.
    fn follow_close(&mut self, now: Instant, exchange: &Exchange) {
        if let Some(reason) = self.tracker.closed().filter(|_| !self.confirming).cloned() {
            self.confirming = true;
            self.queue(encode(Part::Stream(StreamKind::Confirm, &[])));
            // When both sides close at once, each still waits for its own confirmation.
            if let State::Open = self.state {
                exchange.close(self.id, Disconnect::clean(Origin::Remote, reason));
                self.hang_up(now, Ending::Confirmed, "");
            }
        }
        if let State::Closing { reason, .. } = &self.state
            && self.tracker.confirmed()
        {
            exchange.close(self.id, Disconnect::clean(Origin::Local, reason.clone()));
            self.hang_up(now, if self.confirming { Ending::Confirmed } else { Ending::Done }, "");
        }
    }

    /// The other side has sent a close frame.
    fn ended(&mut self, now: Instant, exchange: &Exchange, frame: Option<&CloseFrame>) {
        let ending = frame.and_then(|frame| websocket::ending(frame.code.into(), &frame.reason));
        let disconnect = match (ending, &self.state) {
            (Some((Ending::Confirmed, _)), State::Closing { reason, .. }) => {
                Disconnect::clean(Origin::Local, reason.clone())
            }
            (_, State::Closing { reason, .. }) => Disconnect::abrupt(Origin::Local, reason.clone()),
            (Some((Ending::Aborted(code), text)), _) => {
                Disconnect::abrupt(Origin::Remote, Reason::new(code, text))
            }
            // A browser does this for a page that is closed or left.
            _ => Disconnect::abrupt(Origin::Remote, Reason::new(CloseCode::CLOSED, "")),
        };
        exchange.close(self.id, disconnect);
        self.hang_up(now, Ending::Done, "");
    }

    /// Ends the connection at once. A side that was closing keeps its own reason.
    fn abort(&mut self, now: Instant, exchange: &Exchange, reason: Reason) {
        let disconnect = match &self.state {
            State::Closing { reason, .. } => Disconnect::abrupt(Origin::Local, reason.clone()),
            _ => Disconnect::abrupt(Origin::Link, reason.clone()),
        };
        exchange.close(self.id, disconnect);
        self.hang_up(now, Ending::Aborted(reason.code()), reason.text());
    }

    fn hang_up(&mut self, now: Instant, ending: Ending, text: &str) {
        let (code, reason) = websocket::close_frame(ending, text);
        _ = self.socket.close(Some(CloseFrame { code: code.into(), reason: reason.into() }));
        self.sender = Sender::default();
        self.state = State::HangingUp { deadline: now + HANG_UP_LINGER + 4 * self.window.base_rtt() };
    }

    fn drain(&mut self, now: Instant, deadline: Instant) -> Next {
        let flushed = self.flush() && self.pipe().finish().is_ok();
        let socket = &mut self.pipe().socket;
        let open =
            io::copy(socket, &mut io::sink()).is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
        match () {
            () if deadline <= now || (flushed && !open) => Next::Done,
            () if socket.was_cut_short() => Next::Again,
            () => Next::At(Some(deadline)),
        }
    }

    /// Writes what the window and the system have room for. Returns whether it stopped with more to write.
    fn write(&mut self, now: Instant) -> bool {
        let heartbeat = self.next_heartbeat <= now;
        if heartbeat {
            self.next_heartbeat = now + limits::heartbeat(self.timeout);
        }
        if !self.flush() {
            return false;
        }
        if heartbeat {
            // A page sees no pings, so it needs a message to know that the server lives.
            self.queue(encode(Part::Nothing));
            self.ping(now);
        }
        while self.unflushed < TURN_BYTES {
            if self.window.wants_ping() {
                self.ping(now);
            }
            let next = self.window.has_room().then(|| self.sender.pop(&self.window, MAX_PAYLOAD));
            let Some(message) = next.flatten() else { break };
            self.window.note_sent(message.len());
            self.unflushed += message.len();
            self.queue(message);
        }
        let more = self.unflushed >= TURN_BYTES;
        self.flush() && more
    }

    fn ping(&mut self, now: Instant) {
        if let Some(payload) = self.window.ping(now) {
            _ = self.socket.write(Message::Ping(Bytes::copy_from_slice(&payload)));
        }
    }

    /// tungstenite keeps a message that would block, and refuses one only once the connection is over.
    fn queue(&mut self, message: Bytes) {
        self.messages_sent += 1;
        _ = self.socket.write(Message::Binary(message));
    }

    /// Returns false if the system has no room, in which case the socket will signal when it has.
    fn flush(&mut self) -> bool {
        let blocked =
            matches!(self.socket.flush(), Err(Error::Io(error)) if error.kind() == ErrorKind::WouldBlock);
        if !blocked {
            self.unflushed = 0;
        }
        !blocked
    }

    fn stats(&self) -> LinkStats {
        let socket = &self.socket.get_ref().socket;
        LinkStats {
            rtt: self.window.rtt(),
            // TCP hides its packets, and loses no message.
            packets_sent: self.messages_sent,
            packets_lost: 0,
            bytes_sent: socket.bytes_sent,
            bytes_received: socket.bytes_received,
            datagrams_dropped: self.sender.datagrams_dropped(),
            backlog: self.sender.backlog() + self.unflushed,
            capacity: Some(self.window.capacity()),
            blind: false,
        }
    }
}

fn violation(what: impl std::fmt::Display) -> Reason {
    Reason::new(CloseCode::PROTOCOL, what.to_string())
}
