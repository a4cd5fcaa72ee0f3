//! Reads the other side's half of the request stream: its headers, then capsules inside DATA frames.

use lanewire_core::link::framing::Ending;
use web_transport_proto::{Capsule, Frame, VarInt};

use super::records::{DATA, HEADERS, MAX_FRAME, Records};
use super::{End, Fault};

const CLOSE_SESSION: u64 = 0x2843;

/// A code, and the longest text that WebTransport allows.
const MAX_CLOSE: u64 = 4 + 1024;

#[derive(Default)]
pub(super) struct RequestReader {
    frames: Records,
    capsules: Records,
    has_headers: bool,
}

impl RequestReader {
    /// Reads from `input` until it is used up, or until the HEADERS frame is whole, which it returns.
    pub(super) fn read(&mut self, input: &mut &[u8]) -> Result<Option<Vec<u8>>, End> {
        while let Some(piece) = self.frames.next(input) {
            match (piece.kind, self.has_headers) {
                (HEADERS, false) => {
                    if let Some(frame) = self.frames.gather(&piece, MAX_FRAME)? {
                        self.has_headers = true;
                        return Ok(Some(frame));
                    }
                }
                (DATA, true) => self.read_capsules(piece.bytes)?,
                // HTTP/3's other frames, and those that it reserves from HTTP/2.
                (kind @ (0x00..=0x09 | 0x0d), _) => return Err(Fault::UnexpectedFrame(kind).into()),
                _ => {}
            }
        }
        Ok(None)
    }

    fn read_capsules(&mut self, mut input: &[u8]) -> Result<(), End> {
        while let Some(piece) = self.capsules.next(&mut input) {
            if piece.kind == CLOSE_SESSION
                && let Some(capsule) = self.capsules.gather(&piece, MAX_CLOSE)?
            {
                return Err(match Capsule::decode(&mut &capsule[..]) {
                    Ok(Capsule::CloseWebTransportSession { code, reason }) => {
                        End::Closed(Ending::from_number(code), reason)
                    }
                    _ => Fault::BadMessage.into(),
                });
            }
        }
        Ok(())
    }

    /// What it means that the stream has finished here.
    pub(super) fn finish(&self) -> End {
        match self.frames.is_between_records() && self.capsules.is_between_records() {
            true => End::Finished,
            false => Fault::Truncated.into(),
        }
    }
}

/// A DATA frame with the capsule that closes the session.
pub(super) fn close_frame(ending: Ending, text: &str) -> Vec<u8> {
    let (mut frame, mut capsule) = (Vec::new(), Vec::new());
    Capsule::CloseWebTransportSession { code: ending.number(), reason: text.into() }.encode(&mut capsule);
    Frame::DATA.encode(&mut frame);
    VarInt::from_u32(capsule.len() as u32).encode(&mut frame);
    frame.extend(capsule);
    frame
}
