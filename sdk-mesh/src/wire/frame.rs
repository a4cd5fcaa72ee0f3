//! The frames of [MC-DPL8R]: one to a datagram, little-endian.

use bytes::{Buf, BufMut};

/// The protocol version that we speak, 1.6.
pub(crate) const VERSION: u32 = 0x0001_0006;

/// The bits of a frame's first byte.
pub(crate) mod command {
    pub(crate) const DATA: u8 = 0x01;
    pub(crate) const RELIABLE: u8 = 0x02;
    pub(crate) const SEQUENTIAL: u8 = 0x04;
    /// Asks for an answer at once.
    pub(crate) const POLL: u8 = 0x08;
    pub(crate) const NEW_MSG: u8 = 0x10;
    pub(crate) const END_MSG: u8 = 0x20;
    /// A message of the session layer.
    pub(crate) const USER_1: u8 = 0x40;
    /// A voice message.
    pub(crate) const USER_2: u8 = 0x80;
}

/// The low bits of a data frame's second byte. The high ones say which halves of its [`Masks`] follow.
pub(crate) mod control {
    pub(crate) const RETRY: u8 = 0x01;
    /// From version 1.5 the payload is the session id. Before, the bit asks for an acknowledgement.
    pub(crate) const KEEPALIVE: u8 = 0x02;
    pub(crate) const COALESCE: u8 = 0x04;
    pub(crate) const END_STREAM: u8 = 0x08;
}

/// The first byte of a command frame, apart from POLL.
const CFRAME: u8 = 0x80;

const CONNECT: u8 = 1;
const CONNECTED: u8 = 2;
const CONNECTED_SIGNED: u8 = 3;
const HARD_DISCONNECT: u8 = 4;
const SACK: u8 = 6;

/// In a SACK's flags: its retry field means something.
const RETRY_VALID: u8 = 0x01;

/// One datagram of the reliable layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Frame<'a> {
    Connect(Header),
    Connected(Header),
    ConnectedSigned(Header, SigningTerms),
    /// With the signature, on a signed connection.
    HardDisconnect(Header, Option<u64>),
    Sack(Sack),
    Data(Data<'a>),
}

/// What every command frame but a SACK starts with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Header {
    pub(crate) poll: bool,
    pub(crate) msg_id: u8,
    /// The `msg_id` of the frame that this answers.
    pub(crate) rsp_id: u8,
    pub(crate) version: u32,
    pub(crate) session: u32,
    /// The sender's clock, in milliseconds.
    pub(crate) timestamp: u32,
}

/// What CONNECTED_SIGNED adds to the [`Header`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct SigningTerms {
    pub(crate) cookie: u64,
    /// What the connector signs with.
    pub(crate) sender_secret: u64,
    /// What the listener signs with.
    pub(crate) receiver_secret: u64,
    /// 1 for fast signing, 2 for full.
    pub(crate) mode: u32,
    pub(crate) echo_timestamp: u32,
}

/// An acknowledgement that travels alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Sack {
    /// Whether the last data frame to arrive was a retry, if the sender says.
    pub(crate) retry: Option<bool>,
    pub(crate) next_send: u8,
    pub(crate) next_recv: u8,
    pub(crate) timestamp: u32,
    pub(crate) masks: Masks,
    pub(crate) signature: Option<u64>,
}

/// A frame with a sequence number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Data<'a> {
    /// Bits of [`command`], with DATA.
    pub(crate) command: u8,
    /// Bits of [`control`].
    pub(crate) control: u8,
    pub(crate) seq: u8,
    pub(crate) next_recv: u8,
    pub(crate) masks: Masks,
    pub(crate) signature: Option<u64>,
    pub(crate) payload: &'a [u8],
}

/// What a frame says about other frames. A half that is zero is left off the wire.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Masks {
    /// Bit `i`: the frame `next_recv + 1 + i` has arrived.
    pub(crate) sack: u64,
    /// Bit `i`: the frame `seq - 1 - i` (in a SACK, `next_send - 1 - i`) will not be sent again.
    pub(crate) send: u64,
}

impl<'a> Frame<'a> {
    /// Reads a datagram from a connection that is `signed` or not. Handshake frames read the same either way.
    pub(crate) fn decode(mut bytes: &'a [u8], signed: bool) -> Option<Self> {
        let input = &mut bytes;
        let [first, second, third, fourth] = input.try_get_u32().ok()?.to_be_bytes();
        let signature =
            |input: &mut &[u8]| if signed { input.try_get_u64_le().ok().map(Some) } else { Some(None) };
        if first & command::DATA != 0 {
            return Some(Self::Data(Data {
                command: first,
                control: second & 0x0f,
                seq: third,
                next_recv: fourth,
                masks: Masks::decode(second >> 4, input)?,
                signature: signature(input)?,
                payload: bytes,
            }));
        }
        if first & !command::POLL != CFRAME {
            return None;
        }
        if second == SACK {
            let [next_send, next_recv, ..] = input.try_get_u32().ok()?.to_be_bytes();
            return Some(Self::Sack(Sack {
                retry: (third & RETRY_VALID != 0).then_some(fourth != 0),
                next_send,
                next_recv,
                timestamp: input.try_get_u32_le().ok()?,
                masks: Masks::decode(third >> 1, input)?,
                signature: signature(input)?,
            }));
        }
        let header = Header {
            poll: first & command::POLL != 0,
            msg_id: third,
            rsp_id: fourth,
            version: input.try_get_u32_le().ok()?,
            session: input.try_get_u32_le().ok()?,
            timestamp: input.try_get_u32_le().ok()?,
        };
        match second {
            CONNECT => Some(Self::Connect(header)),
            CONNECTED => Some(Self::Connected(header)),
            CONNECTED_SIGNED => Some(Self::ConnectedSigned(header, SigningTerms::decode(input)?)),
            HARD_DISCONNECT => Some(Self::HardDisconnect(header, signature(input)?)),
            _ => None,
        }
    }

    /// Appends the frame to `out`. A data frame's payload comes last, so more of it may be appended.
    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Self::Connect(header) => header.encode(CONNECT, out),
            Self::Connected(header) => header.encode(CONNECTED, out),
            Self::ConnectedSigned(header, terms) => {
                header.encode(CONNECTED_SIGNED, out);
                terms.encode(out);
            }
            Self::HardDisconnect(header, signature) => {
                header.encode(HARD_DISCONNECT, out);
                put_signature(*signature, out);
            }
            Self::Sack(sack) => {
                let flags = u8::from(sack.retry.is_some()) | sack.masks.present() << 1;
                let retry = u8::from(sack.retry == Some(true));
                out.put_slice(&[CFRAME, SACK, flags, retry, sack.next_send, sack.next_recv, 0, 0]);
                out.put_u32_le(sack.timestamp);
                sack.masks.encode(out);
                put_signature(sack.signature, out);
            }
            Self::Data(data) => {
                let control = data.control | data.masks.present() << 4;
                out.put_slice(&[data.command, control, data.seq, data.next_recv]);
                data.masks.encode(out);
                put_signature(data.signature, out);
                out.put_slice(data.payload);
            }
        }
    }
}

fn put_signature(signature: Option<u64>, out: &mut Vec<u8>) {
    if let Some(signature) = signature {
        out.put_u64_le(signature);
    }
}

impl Header {
    fn encode(&self, opcode: u8, out: &mut Vec<u8>) {
        let first = if self.poll { CFRAME | command::POLL } else { CFRAME };
        out.put_slice(&[first, opcode, self.msg_id, self.rsp_id]);
        out.put_u32_le(self.version);
        out.put_u32_le(self.session);
        out.put_u32_le(self.timestamp);
    }
}

impl SigningTerms {
    fn decode(input: &mut &[u8]) -> Option<Self> {
        Some(Self {
            cookie: input.try_get_u64_le().ok()?,
            sender_secret: input.try_get_u64_le().ok()?,
            receiver_secret: input.try_get_u64_le().ok()?,
            mode: input.try_get_u32_le().ok()?,
            echo_timestamp: input.try_get_u32_le().ok()?,
        })
    }

    fn encode(&self, out: &mut Vec<u8>) {
        out.put_u64_le(self.cookie);
        out.put_u64_le(self.sender_secret);
        out.put_u64_le(self.receiver_secret);
        out.put_u32_le(self.mode);
        out.put_u32_le(self.echo_timestamp);
    }
}

impl Masks {
    /// Reads the halves that the low four bits of `present` name.
    fn decode(present: u8, input: &mut &[u8]) -> Option<Self> {
        let mut half =
            |bit: u8| if present & bit == 0 { Some(0) } else { input.try_get_u32_le().ok().map(u64::from) };
        Some(Self { sack: half(1)? | half(2)? << 32, send: half(4)? | half(8)? << 32 })
    }

    fn halves(&self) -> [u32; 4] {
        [self.sack as u32, (self.sack >> 32) as u32, self.send as u32, (self.send >> 32) as u32]
    }

    fn present(&self) -> u8 {
        self.halves().iter().rfold(0, |bits, half| bits << 1 | u8::from(*half != 0))
    }

    fn encode(&self, out: &mut Vec<u8>) {
        for half in self.halves().into_iter().filter(|half| *half != 0) {
            out.put_u32_le(half);
        }
    }
}
