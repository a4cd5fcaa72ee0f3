//! The fixed bounds of a session. Together they keep a whole name table within one message.

use crate::Error;
pub(crate) use crate::reliable::MAX_MESSAGE;

pub(crate) const MAX_PLAYERS: usize = 128;
pub(crate) const MAX_GROUPS: usize = 128;

/// Characters of UTF-16 in a name or a password.
pub(crate) const MAX_TEXT: usize = 128;

/// Bytes of a player's or group's data, of join data, and of a reply.
pub(crate) const MAX_DATA: usize = 2048;

/// Bytes of a session's data, which with its name must fit in the one datagram that answers a search.
pub(crate) const MAX_SESSION_DATA: usize = 768;

/// Bytes of an entry's URL.
pub(crate) const MAX_URL: usize = 512;

/// Bytes that may wait to be sent to one player, and bytes from one player that may wait to be polled.
pub(crate) const MAX_QUEUE: usize = 8 << 20;

/// Bytes of events of every kind that may wait to be polled.
pub(crate) const MAX_UNPOLLED: usize = 256 << 20;

/// Bytes of the operations that a peer keeps for a change of host. They must fit in one message.
pub(crate) const MAX_LOG: usize = 900 << 10;

/// Requests and sends that may wait for their completion.
pub(crate) const MAX_PENDING: usize = 4096;

pub(crate) fn check_size(what: &'static str, bytes: &[u8], limit: usize) -> Result<(), Error> {
    if bytes.len() > limit { Err(Error::TooLarge { what, size: bytes.len(), limit }) } else { Ok(()) }
}

pub(crate) fn check_text(what: &'static str, text: &str) -> Result<(), Error> {
    match text.encode_utf16().count() {
        size if size > MAX_TEXT => Err(Error::TooLong { what, size, limit: MAX_TEXT }),
        _ if text.contains('\0') => Err(Error::Nul { what }),
        _ => Ok(()),
    }
}

pub(crate) fn check_info(name: &str, data: &[u8]) -> Result<(), Error> {
    check_text("the name", name)?;
    check_size("the data", data, MAX_DATA)
}
