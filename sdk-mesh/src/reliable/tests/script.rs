//! One endpoint whose partner is the test, so that a mistake cannot cancel out between a sender and a receiver.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use super::{TIMEOUT, ms};
use crate::reliable::{ConnId, Endpoint, Event, Outgoing, Route, Signing};
use crate::wire::frame::command::{DATA, END_MSG, NEW_MSG, RELIABLE, SEQUENTIAL};
use crate::wire::frame::{Data, Frame, Header, Masks, Sack, VERSION};

pub(super) const SESSION: u32 = 0x1122_3344;

pub(super) const PARTNER: Route = stranger(0);

/// The command byte of a whole, reliable, sequential message.
pub(super) const PLAIN: u8 = DATA | RELIABLE | SEQUENTIAL | NEW_MSG | END_MSG;

pub(super) const fn stranger(number: u16) -> Route {
    Route { remote: SocketAddr::new(IpAddr::V4(Ipv4Addr::new(192, 0, 2, 9)), 2302 + number), local: None }
}

/// The header of a partner's CONNECT.
pub(super) fn asking() -> Header {
    Header { poll: true, version: VERSION, session: SESSION, ..Header::default() }
}

/// The header of its confirmation.
pub(super) fn confirming() -> Header {
    Header { poll: false, msg_id: 1, ..asking() }
}

pub(super) fn data(seq: u8, payload: &[u8]) -> Data<'_> {
    Data { command: PLAIN, seq, payload, ..Data::default() }
}

pub(super) struct Script {
    pub(super) now: Duration,
    pub(super) endpoint: Endpoint,
    pub(super) conn: ConnId,
    /// How to read what the endpoint sends.
    pub(super) is_signed: bool,
}

impl Script {
    pub(super) fn new() -> Self {
        Self { now: ms(0), endpoint: Endpoint::new(TIMEOUT, [7; 32]), conn: ConnId(0), is_signed: false }
    }

    pub(super) fn listening(signing: Signing) -> Self {
        let mut script = Self { is_signed: signing == Signing::Required, ..Self::new() };
        script.endpoint.listen(signing);
        script
    }

    /// An endpoint that has dialed the partner, and its CONNECT.
    pub(super) fn dialing(signing: Signing) -> (Self, Header) {
        let mut script = Self::new();
        script.conn = script.endpoint.connect(ms(0), PARTNER.remote, signing).unwrap();
        let [Frame::Connect(header)] = script.sent()[..] else { panic!("no CONNECT") };
        (script, header)
    }

    /// A listener that the partner has connected to. Its keep-alive, frame 0, was acknowledged after 40 ms.
    pub(super) fn open() -> Self {
        Self::open_at(VERSION)
    }

    pub(super) fn open_at(version: u32) -> Self {
        let mut script = Self::listening(Signing::Optional);
        script.feed(Frame::Connect(Header { version, ..asking() }));
        script.feed(Frame::Connected(Header { version, ..confirming() }));
        script.expect_opened();
        script.wait(ms(40));
        script.ack(1, 0);
        script
    }

    #[track_caller]
    pub(super) fn expect_opened(&mut self) {
        let [Event::Opened { conn, .. }] = self.events()[..] else { panic!("no connection") };
        self.conn = conn;
    }

    pub(super) fn feed_from(&mut self, from: Route, frame: Frame<'_>) {
        let mut bytes = Vec::new();
        frame.encode(&mut bytes);
        self.endpoint.handle_datagram(self.now, from, &bytes);
    }

    pub(super) fn feed(&mut self, frame: Frame<'_>) {
        self.feed_from(PARTNER, frame);
    }

    pub(super) fn feed_bytes(&mut self, bytes: &[u8]) {
        self.endpoint.handle_datagram(self.now, PARTNER, bytes);
    }

    /// Feeds a data frame, and returns the messages that it lets through.
    pub(super) fn deliver(&mut self, data: Data<'_>) -> Vec<Vec<u8>> {
        self.feed(Frame::Data(data));
        self.messages()
    }

    pub(super) fn ack(&mut self, next_recv: u8, sack: u64) {
        self.feed(Frame::Sack(Sack { next_recv, masks: Masks { sack, send: 0 }, ..Sack::default() }));
    }

    pub(super) fn send(&mut self, message: Outgoing) {
        self.endpoint.send(self.now, self.conn, message);
    }

    pub(super) fn events(&mut self) -> Vec<Event> {
        std::iter::from_fn(|| self.endpoint.poll_event()).collect()
    }

    #[track_caller]
    pub(super) fn messages(&mut self) -> Vec<Vec<u8>> {
        let bytes =
            |event| if let Event::Message { bytes, .. } = event { bytes } else { panic!("{event:?}") };
        self.events().into_iter().map(bytes).collect()
    }

    /// What the endpoint sends now. The bytes are leaked, so that frames can be kept and compared.
    pub(super) fn sent(&mut self) -> Vec<Frame<'static>> {
        let next = || {
            let mut bytes = Vec::new();
            self.endpoint.poll_transmit(self.now, &mut bytes)?;
            Some(Frame::decode(bytes.leak(), self.is_signed).unwrap())
        };
        std::iter::from_fn(next).collect()
    }

    #[track_caller]
    pub(super) fn sent_data(&mut self) -> Vec<Data<'static>> {
        let data = |frame| if let Frame::Data(data) = frame { data } else { panic!("{frame:?}") };
        self.sent().into_iter().map(data).collect()
    }

    /// What it sends from now until `time` has passed, each with the milliseconds from now.
    pub(super) fn wait(&mut self, time: Duration) -> Vec<(u128, Frame<'static>)> {
        let (start, mut frames) = (self.now, Vec::new());
        loop {
            self.endpoint.handle_timeout(self.now);
            let at = (self.now - start).as_millis();
            frames.extend(self.sent().into_iter().map(|frame| (at, frame)));
            if self.now == start + time {
                return frames;
            }
            let next = self.endpoint.poll_timeout().unwrap_or(Duration::MAX);
            assert!(next > self.now, "a timer that has rung is still set");
            self.now = next.min(start + time);
        }
    }
}
