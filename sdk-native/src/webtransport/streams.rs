//! Sorts the other side's one-way streams by their headers, and reads those that are HTTP/3's own.

use bytes::Bytes;
use quinn_proto::{Connection, Dir, ReadError, StreamId};
use web_transport_proto::{StreamUni, VarInt};

use super::fault::STREAM_CREATION_ERROR;
use super::records::{MAX_FRAME, Records, SETTINGS, two_integers};
use super::{Fault, SESSION_ID};

pub(super) enum Read {
    Bytes(Bytes),
    Dry,
    Finished,
    Reset,
}

/// Up to `limit` of a stream's next bytes.
pub(super) fn read(quic: &mut Connection, id: StreamId, limit: usize) -> Read {
    let mut stream = quic.recv_stream(id);
    let Ok(mut chunks) = stream.read(true) else { return Read::Reset };
    match chunks.next(limit) {
        Ok(Some(chunk)) => Read::Bytes(chunk.bytes),
        Ok(None) => Read::Finished,
        Err(ReadError::Blocked) => Read::Dry,
        Err(ReadError::Reset(_)) => Read::Reset,
    }
}

/// QUIC's limit on open streams bounds the lists.
#[derive(Default)]
pub(super) struct PeerStreams {
    /// Streams with as much of their header as has come.
    unsorted: Vec<(StreamId, Vec<u8>)>,
    /// The control stream and QPACK's two, which last as long as the connection.
    critical: Vec<(StreamId, StreamUni)>,
    control: Records,
    has_settings: bool,
}

impl PeerStreams {
    pub(super) fn accept(&mut self, quic: &mut Connection) {
        while let Some(id) = quic.streams().accept(Dir::Uni) {
            self.unsorted.push((id, Vec::new()));
        }
    }

    pub(super) fn owns(&self, id: StreamId) -> bool {
        self.critical.iter().any(|it| it.0 == id) || self.unsorted.iter().any(|it| it.0 == id)
    }

    /// Gives the session's streams to `adopt`, read up to the end of their headers. Returns the SETTINGS
    /// frame when it has come.
    pub(super) fn read(
        &mut self,
        quic: &mut Connection,
        mut adopt: impl FnMut(StreamId),
    ) -> Result<Option<Vec<u8>>, Fault> {
        for (id, header) in std::mem::take(&mut self.unsorted) {
            self.sort(quic, id, header, &mut adopt)?;
        }
        let mut settings = None;
        for (id, kind) in self.critical.clone() {
            loop {
                match read(quic, id, usize::MAX) {
                    Read::Bytes(bytes) if kind == StreamUni::CONTROL => {
                        settings = self.read_control(&bytes)?.or(settings);
                    }
                    // With no dynamic table, QPACK's streams have nothing to say.
                    Read::Bytes(_) => {}
                    Read::Dry => break,
                    Read::Finished | Read::Reset => return Err(Fault::ClosedCriticalStream),
                }
            }
        }
        Ok(settings)
    }

    fn sort(
        &mut self,
        quic: &mut Connection,
        id: StreamId,
        mut header: Vec<u8>,
        adopt: &mut impl FnMut(StreamId),
    ) -> Result<(), Fault> {
        loop {
            match read(quic, id, 1) {
                Read::Bytes(byte) => header.extend(byte),
                Read::Dry => break,
                Read::Finished | Read::Reset => return Ok(()),
            }
            let session = two_integers(&header).map(|(_, session)| session);
            match (VarInt::decode(&mut &header[..]).map(StreamUni), session) {
                (Err(_), _) | (Ok(StreamUni::WEBTRANSPORT), None) => {}
                (Ok(StreamUni::WEBTRANSPORT), Some(SESSION_ID)) => {
                    adopt(id);
                    return Ok(());
                }
                (
                    Ok(kind @ (StreamUni::CONTROL | StreamUni::QPACK_ENCODER | StreamUni::QPACK_DECODER)),
                    _,
                ) => {
                    if self.critical.iter().any(|it| it.1 == kind) {
                        return Err(Fault::DuplicateStream(kind.0.into_inner()));
                    }
                    self.critical.push((id, kind));
                    return Ok(());
                }
                _ => {
                    _ = quic.recv_stream(id).stop(STREAM_CREATION_ERROR.into());
                    return Ok(());
                }
            }
        }
        self.unsorted.push((id, header));
        Ok(())
    }

    pub(super) fn read_control(&mut self, mut input: &[u8]) -> Result<Option<Vec<u8>>, Fault> {
        let mut settings = None;
        while let Some(piece) = self.control.next(&mut input) {
            match (piece.kind, self.has_settings) {
                (SETTINGS, false) => {
                    settings = self.control.gather(&piece, MAX_FRAME)?;
                    self.has_settings = piece.is_last;
                }
                (_, false) => return Err(Fault::MissingSettings),
                // A request's frames, a second SETTINGS, and the types that HTTP/3 reserves from HTTP/2.
                (kind @ (0x00..=0x02 | 0x04..=0x06 | 0x08 | 0x09), _) => {
                    return Err(Fault::UnexpectedFrame(kind));
                }
                _ => {}
            }
        }
        Ok(settings)
    }
}
