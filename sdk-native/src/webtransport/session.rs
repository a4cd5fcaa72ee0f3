//! One side of a session: it takes the handshake's steps, and writes the control and request streams.

use lanewire_core::link::framing::Ending;
use quinn_proto::{Connection, Dir, StreamEvent, StreamId};
use web_transport_proto::http::StatusCode;

use super::End;
use super::handshake::{self, Side};
use super::request::{RequestReader, close_frame};
use super::streams::{PeerStreams, Read, read};

/// A stream, and the bytes that flow control has not yet let onto it.
#[derive(Default)]
struct Writer {
    id: Option<StreamId>,
    waiting: Vec<u8>,
    finish: bool,
}

impl Writer {
    fn flush(&mut self, quic: &mut Connection) {
        let Some(id) = self.id.filter(|_| !self.waiting.is_empty()) else { return };
        let mut stream = quic.send_stream(id);
        // A close must not wait behind the game's data.
        _ = stream.set_priority(1);
        self.waiting.drain(..stream.write(&self.waiting).unwrap_or(0));
        if self.finish && self.waiting.is_empty() {
            _ = stream.finish();
        }
    }
}

pub(crate) struct Session {
    side: Side,
    control: Writer,
    request: Writer,
    streams: PeerStreams,
    reader: RequestReader,
    /// Whether one of HTTP/3's streams may have something new.
    readable: bool,
    has_settings: bool,
    /// Whether the other side's request, or response, was good.
    has_headers: bool,
    accepted: bool,
    ended: bool,
}

impl Session {
    pub(crate) fn new(side: Side) -> Self {
        Self {
            side,
            control: Writer { waiting: handshake::settings(), ..Writer::default() },
            request: Writer::default(),
            streams: PeerStreams::default(),
            reader: RequestReader::default(),
            readable: false,
            has_settings: false,
            has_headers: false,
            accepted: false,
            ended: false,
        }
    }

    pub(crate) fn is_accepted(&self) -> bool {
        self.accepted
    }

    /// Returns whether the event was HTTP/3's, and so is no business of the link's.
    pub(crate) fn claim(&mut self, quic: &mut Connection, event: &StreamEvent) -> bool {
        match *event {
            StreamEvent::Opened { dir: Dir::Uni } => self.streams.accept(quic),
            StreamEvent::Opened { dir: Dir::Bi } => {
                self.request.id = self.request.id.or_else(|| quic.streams().accept(Dir::Bi));
            }
            StreamEvent::Readable { id } if id.dir() == Dir::Bi || self.streams.owns(id) => {}
            _ => return false,
        }
        self.readable = true;
        true
    }

    /// Reads and answers what has come. The session's streams go to `adopt`. An end is returned once.
    pub(crate) fn advance(&mut self, quic: &mut Connection, adopt: impl FnMut(StreamId)) -> Option<End> {
        let end = if self.ended { None } else { self.step(quic, adopt).err() };
        self.ended |= end.is_some();
        self.control.id = self.control.id.or_else(|| quic.streams().open(Dir::Uni));
        self.control.flush(quic);
        self.request.flush(quic);
        end
    }

    /// Sends the close capsule. Returns false if there is no session to close.
    pub(crate) fn close(&mut self, quic: &mut Connection, ending: Ending, text: &str) -> bool {
        let is_open = self.accepted && !self.ended;
        if is_open && !std::mem::replace(&mut self.request.finish, true) {
            self.request.waiting.extend(close_frame(ending, text));
            self.request.flush(quic);
        }
        is_open
    }

    fn step(&mut self, quic: &mut Connection, adopt: impl FnMut(StreamId)) -> Result<(), End> {
        if std::mem::take(&mut self.readable) {
            if let Some(frame) = self.streams.read(quic, adopt)? {
                handshake::check_settings(&self.side, &frame)?;
                self.has_settings = true;
            }
            self.read_request(quic)?;
        }
        match &self.side {
            Side::Client(request) if self.has_settings && self.request.id.is_none() => {
                self.request.id = quic.streams().open(Dir::Bi);
                self.request.waiting = request.to_vec();
            }
            Side::Server(_) if self.has_settings && self.has_headers && !self.accepted => {
                self.request.waiting = handshake::response(StatusCode::OK);
                self.accepted = true;
            }
            _ => {}
        }
        Ok(())
    }

    fn read_request(&mut self, quic: &mut Connection) -> Result<(), End> {
        let Some(id) = self.request.id else { return Ok(()) };
        loop {
            match read(quic, id, usize::MAX) {
                Read::Bytes(bytes) => {
                    let mut input = &bytes[..];
                    while let Some(frame) = self.reader.read(&mut input)? {
                        self.take_headers(&frame)?;
                    }
                }
                Read::Dry => return Ok(()),
                Read::Finished => return Err(self.reader.finish()),
                Read::Reset => return Err(End::Finished),
            }
        }
    }

    fn take_headers(&mut self, frame: &[u8]) -> Result<(), End> {
        match &self.side {
            Side::Client(_) => {
                handshake::check_response(frame)?;
                self.accepted = true;
            }
            Side::Server(origins) => {
                let status = handshake::judge(origins, frame)?;
                if status != StatusCode::OK {
                    self.request.waiting = handshake::response(status);
                    self.request.finish = true;
                    return Err(End::Refusing(handshake::refusal(status)));
                }
            }
        }
        self.has_headers = true;
        Ok(())
    }
}
