//! Why a connection ended: the code and text that one side gives, and the report that each side gets.

use std::fmt;

/// The longest reason text, in bytes of UTF-8. A longer one is cut at a character boundary.
pub const MAX_REASON_BYTES: usize = 1000;

/// The number that says why a session ended. Numbers below 1000 are Lanewire's; the rest are the game's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CloseCode(u32);

macro_rules! close_codes {
    ($($(#[$doc:meta])* $name:ident = $number:literal, $text:literal;)*) => {
        impl CloseCode {
            $($(#[$doc])* pub const $name: Self = Self($number);)*

            fn text(self) -> Option<&'static str> {
                match self {
                    $(Self::$name => Some($text),)*
                    _ => None,
                }
            }
        }
    };
}

close_codes! {
    /// The client left, or the server shut down.
    CLOSED = 0, "closed";
    /// The server removed the peer.
    KICKED = 1, "kicked";
    /// The server's admission step said no.
    REFUSED = 2, "refused";
    /// The server is at its peer limit.
    SERVER_FULL = 3, "server full";
    /// The two sides share no protocol version.
    VERSION = 4, "version mismatch";
    /// The two schemas conflict.
    SCHEMA = 5, "schema conflict";
    /// One side sent something malformed.
    PROTOCOL = 6, "protocol error";
    /// The peer's reliable queue overflowed.
    SLOW_CONSUMER = 7, "slow consumer";
    /// The peer passed a rate limit that kicks.
    RATE_LIMITED = 8, "rate limited";
    /// Nothing arrived in time.
    TIMEOUT = 9, "timed out";
    /// The link was alive, but the other game stopped polling for too long.
    STALLED = 10, "stalled";
    /// The server's name did not resolve, or there is no way to reach it.
    UNREACHABLE = 11, "unreachable";
    /// The server's certificate was not accepted.
    CERTIFICATE = 12, "certificate rejected";
    /// The transport failed in another way.
    LINK = 13, "link failed";
    /// The server requires a join ticket, and did not accept the client's.
    TICKET = 14, "ticket refused";
    /// The session that the client asked to resume has ended, or its token is wrong.
    NO_SESSION = 15, "no such session";
    /// Another client has taken the session over with its token.
    REPLACED = 16, "replaced";
    /// The listener has no match at the URL's path.
    NO_MATCH = 17, "no such match";
}

impl CloseCode {
    const FIRST_GAME_CODE: u32 = 1000;

    /// A code of the game's own. Its number is `code + 1000`.
    pub const fn game(code: u16) -> Self {
        Self(Self::FIRST_GAME_CODE + code as u32)
    }

    /// The argument of [`game`](Self::game) that gives this code, if it is one of the game's.
    pub fn as_game(self) -> Option<u16> {
        u16::try_from(self.0.checked_sub(Self::FIRST_GAME_CODE)?).ok()
    }

    /// Whether the other side is past helping, so that a close with this code drops what is queued for it.
    pub(crate) fn discards_queues(self) -> bool {
        matches!(self, Self::PROTOCOL | Self::SLOW_CONSUMER | Self::STALLED)
    }

    /// The code with this number on the wire.
    pub const fn from_number(number: u32) -> Self {
        Self(number)
    }

    /// The code's number on the wire.
    pub const fn number(self) -> u32 {
        self.0
    }
}

impl fmt::Display for CloseCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.text(), self.as_game()) {
            (Some(text), _) => f.write_str(text),
            (None, Some(code)) => write!(f, "game code {code}"),
            (None, None) => write!(f, "code {}", self.0),
        }
    }
}

impl fmt::Debug for CloseCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// What one side tells the other when it closes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reason {
    code: CloseCode,
    text: String,
}

impl Reason {
    /// A reason with at most [`MAX_REASON_BYTES`] of `text`.
    pub fn new(code: CloseCode, text: impl Into<String>) -> Self {
        let mut text = text.into();
        text.truncate(text.floor_char_boundary(MAX_REASON_BYTES));
        Self { code, text }
    }

    /// The code.
    pub fn code(&self) -> CloseCode {
        self.code
    }

    /// The text.
    pub fn text(&self) -> &str {
        &self.text
    }
}

/// Who ended a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// This endpoint.
    Local,
    /// The other endpoint.
    Remote,
    /// Neither: the link timed out or failed.
    Link,
}

/// How a session ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Disconnect {
    /// Why, as a number.
    pub code: CloseCode,
    /// Why, in words. With [`Origin::Remote`] the other side chose them.
    pub text: String,
    /// Who ended it.
    pub origin: Origin,
    /// Whether the side that closed got all its reliable data across first.
    pub flushed: bool,
}

impl Disconnect {
    /// A close that `origin` asked for, which delivered all of that side's reliable data.
    #[doc(hidden)]
    pub fn clean(origin: Origin, reason: Reason) -> Self {
        Self { code: reason.code, text: reason.text, origin, flushed: true }
    }

    /// An end that may have cut reliable data short.
    #[doc(hidden)]
    pub fn abrupt(origin: Origin, reason: Reason) -> Self {
        Self { flushed: false, ..Self::clean(origin, reason) }
    }

    /// Whether the link was lost and nobody meant to end the session. A page that is reloaded hangs up with no word.
    pub(crate) fn is_accident(&self) -> bool {
        match self.code {
            _ if self.origin == Origin::Local => false,
            CloseCode::CLOSED => !self.flushed,
            code => matches!(code, CloseCode::TIMEOUT | CloseCode::UNREACHABLE | CloseCode::LINK),
        }
    }
}

/// Control characters in the text are escaped, so that the other side cannot forge a line of a log.
impl fmt::Display for Disconnect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.code)?;
        if !self.text.is_empty() {
            f.write_str(": ")?;
        }
        self.text.chars().try_for_each(|c| match c.is_control() {
            true => write!(f, "{}", c.escape_default()),
            false => write!(f, "{c}"),
        })
    }
}

impl std::error::Error for Disconnect {}
