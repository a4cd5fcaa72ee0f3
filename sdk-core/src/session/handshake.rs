//! The messages that open a session, and the limits on messages that the server announces in them.

use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::lanes::Codec;
use crate::link::{CloseCode, Disconnect, Reason};
use crate::schema::Delivery;
use crate::wire::{Frame, MAX_FRAME_HEADER, Malformed, Reader, tag, take_message};

pub(super) const MAGIC: [u8; 4] = *b"LNWR";

/// The one version of the protocol that this build speaks.
pub(super) const VERSION: u32 = 1;

/// The capability of sending and taking messages compressed with zstd.
const ZSTD: u64 = 1;

/// The capability of resuming a session, which each side has only if its options allow.
pub(super) const RESUME: u64 = 2;

/// The optional features that this build has.
pub(super) const CAPABILITIES: u64 = RESUME | if Codec::PRESENT { ZSTD } else { 0 };

/// Whether this build and a side with these capabilities both have zstd.
pub(super) fn shares_zstd(capabilities: u64) -> bool {
    capabilities & CAPABILITIES & ZSTD != 0
}

/// The most join data that a client may send.
pub(super) const MAX_JOIN_DATA: usize = 16 << 10;

/// The longest join ticket, path and resume token.
pub(super) const MAX_TICKET: usize = 8 << 10;
pub(super) const MAX_PATH: usize = 1024;
pub(super) const MAX_TOKEN: usize = 256;

/// The largest `HELLO`.
pub(super) const MAX_HELLO: usize = MAX_JOIN_DATA + MAX_TICKET + CONTROL_ALLOWANCE;

/// The largest schema that a client takes.
pub(super) const MAX_SCHEMA_BYTES: usize = 4 << 20;

/// Upper bounds on what a server may announce, which bound a client's memory.
pub(super) const MAX_HISTORY: u16 = 256;
pub(super) const MAX_RELIABLE_BYTES: usize = 1 << 30;
pub(super) const MAX_UNRELIABLE_BYTES: usize = 256 << 10;

/// Room in a control frame for its small fields, and for those of later versions.
pub(super) const CONTROL_ALLOWANCE: usize = 4096;

/// The start of a `HELLO`, which no version may change.
#[derive(Serialize, Deserialize)]
pub(super) struct Greeting {
    pub(super) magic: [u8; 4],
    pub(super) oldest_version: u32,
    pub(super) newest_version: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Hello<'a> {
    pub(super) greeting: Greeting,
    /// A bit for each optional feature.
    pub(super) capabilities: u64,
    pub(super) join_data: &'a [u8],
    /// That of the join URL, which names the match.
    pub(super) path: &'a str,
    /// Each is empty if the client has none.
    pub(super) ticket: &'a str,
    pub(super) token: &'a str,
    /// With a token and none of this, the client takes the session over.
    pub(super) progress: Option<Progress>,
}

/// How far a client that resumes had got.
#[derive(Serialize, Deserialize)]
pub(super) struct Progress {
    pub(super) life: u64,
    /// Counts its tries, so that one which was delayed cannot displace a later one.
    pub(super) attempt: u64,
    pub(super) offsets: Vec<u64>,
}

impl<'a> Hello<'a> {
    pub(super) fn read(body: &'a [u8]) -> Result<Self, Reason> {
        let Greeting { magic, oldest_version, newest_version } = take_message(body)?;
        if magic != MAGIC {
            return Err(NOT_A_CLIENT.into());
        }
        if !(oldest_version..=newest_version).contains(&VERSION) {
            let text = format!(
                "the client speaks protocol {oldest_version} to {newest_version} and the server {VERSION}; \
                 update the older one"
            );
            return Err(Reason::new(CloseCode::VERSION, text));
        }
        let hello: Self = take_message(body)?;
        if hello.join_data.len() > MAX_JOIN_DATA
            || hello.ticket.len() > MAX_TICKET
            || hello.path.len() > MAX_PATH
        {
            return Err(Malformed("the join data, the ticket or the path is over its size limit").into());
        }
        Ok(hello)
    }
}

const NOT_A_CLIENT: Malformed = Malformed("this is not a Lanewire client");

/// The path that a client asks for, given the start of its stream 0, or `None` until its `HELLO` is whole.
pub fn requested_path(stream: &[u8]) -> Result<Option<&str>, Reason> {
    match Frame::read(&mut Reader::new(stream)) {
        _ if stream.first().is_some_and(|first| *first != tag::HELLO) => Err(NOT_A_CLIENT.into()),
        Ok(frame) if frame.body.len() <= MAX_HELLO => Ok(Some(Hello::read(frame.body)?.path)),
        _ if stream.len() > MAX_HELLO + MAX_FRAME_HEADER => Err(OVERSIZE.into()),
        Ok(_) => Err(OVERSIZE.into()),
        Err(_) => Ok(None),
    }
}

const OVERSIZE: Malformed = Malformed("the hello is over its size limit");

#[derive(Serialize, Deserialize)]
pub(super) struct Welcome<'a> {
    pub(super) version: u32,
    /// Those of the client's that the server has too.
    pub(super) capabilities: u64,
    pub(super) peer: u64,
    pub(super) tick: u64,
    pub(super) tick_rate: u32,
    pub(super) history: u16,
    pub(super) sizes: Sizes,
    pub(super) write_bytes_per_second: u64,
    pub(super) schema: &'a [u8],
    /// Present if both sides can resume.
    #[serde(borrow)]
    pub(super) lease: Option<Lease<'a>>,
    /// The highest number that the peer's earlier clients gave a request.
    pub(super) last_request: u64,
}

/// What a client needs to resume.
#[derive(Serialize, Deserialize)]
pub(super) struct Lease<'a> {
    pub(super) token: &'a str,
    /// How often the session has been taken over.
    pub(super) life: u64,
    pub(super) grace_ms: u64,
}

/// The largest payloads, in bytes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Sizes {
    pub(super) from_server: usize,
    pub(super) from_client: usize,
    pub(super) unreliable: usize,
    pub(super) entity: usize,
}

impl Sizes {
    pub(super) fn check_from_server(&self, delivery: Delivery, len: usize) -> Result<(), Error> {
        self.check(("max_server_message_bytes", self.from_server), delivery, len)
    }

    pub(super) fn check_from_client(&self, delivery: Delivery, len: usize) -> Result<(), Error> {
        self.check(("max_client_message_bytes", self.from_client), delivery, len)
    }

    fn check(&self, reliable: (&'static str, usize), delivery: Delivery, len: usize) -> Result<(), Error> {
        let (name, limit) = match delivery {
            Delivery::Reliable => reliable,
            _ => ("max_unreliable_bytes", self.unreliable),
        };
        Error::check_limit(name, limit, len)
    }
}

#[doc(hidden)]
impl From<Malformed> for Reason {
    fn from(malformed: Malformed) -> Self {
        Self::new(CloseCode::PROTOCOL, malformed.0)
    }
}

/// The link delivered all that it was given, which is not all that the game sent if queues were discarded.
pub(super) fn as_the_game_sees_it(mut disconnect: Disconnect) -> Disconnect {
    disconnect.flushed &= !disconnect.code.discards_queues();
    disconnect
}
