//! Results and versions: numbered errors, and the text of the last one.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use lanewire::schema::{LoadError, SchemaError, ValueError};
use lanewire::{CallError, Error, LinkError};

/// `LW_OK`, or why a call was refused. A refused call changes nothing unless it says otherwise, and
/// `lw_last_error` has the cause in words. Later versions may add numbers.
pub type lw_result = i32;

/// The call succeeded.
pub const LW_OK: lw_result = 0;
/// A pointer is null or misaligned, text is not UTF-8, or a number is not one that the call takes.
pub const LW_ERROR_ARGUMENT: lw_result = 1;
/// The handle is zero, was destroyed, or is of another kind.
pub const LW_ERROR_HANDLE: lw_result = 2;
/// The header or a struct is of a version that this library does not serve.
pub const LW_ERROR_VERSION: lw_result = 3;
/// A bug in Lanewire. The handle can now only be destroyed.
pub const LW_ERROR_PANIC: lw_result = 4;
/// The schema is invalid, or its file cannot be read.
pub const LW_ERROR_SCHEMA: lw_result = 5;
/// Listening or connecting could not start: a bad URL, a port or a path in use, an unusable certificate or key.
pub const LW_ERROR_LINK: lw_result = 6;
/// An option is outside its range.
pub const LW_ERROR_CONFIG: lw_result = 7;
/// The entity has been despawned, or this client cannot see it.
pub const LW_ERROR_STALE_ENTITY: lw_result = 8;
/// The peer has left, or is not at the step that the call needs.
pub const LW_ERROR_UNKNOWN_PEER: lw_result = 9;
/// The client is still connecting, or its session has ended.
pub const LW_ERROR_NOT_CONNECTED: lw_result = 10;
/// The schema has no such item.
pub const LW_ERROR_NOT_IN_SCHEMA: lw_result = 11;
/// The client's schema has the item, and the server's does not.
pub const LW_ERROR_NOT_ON_SERVER: lw_result = 12;
/// The entity is of another type than the call needs.
pub const LW_ERROR_WRONG_TYPE: lw_result = 13;
/// A value does not fit its field.
pub const LW_ERROR_VALUE: lw_result = 14;
/// Only the entity's owner may do this.
pub const LW_ERROR_NOT_OWNER: lw_result = 15;
/// The schema or the state of the world does not let this side do this, or not in this way.
pub const LW_ERROR_NOT_ALLOWED: lw_result = 16;
/// A size or a count is past a limit.
pub const LW_ERROR_OVER_LIMIT: lw_result = 17;
/// The reliable queue is full. `LW_EVENT_WRITABLE` follows when the message would fit.
pub const LW_ERROR_WOULD_BLOCK: lw_result = 18;
/// In an event: the other side's game answered the request with an error.
pub const LW_ERROR_FAILED: lw_result = 19;
/// In an event: the call's entity was despawned, or the peer does not see it.
pub const LW_ERROR_ENTITY_GONE: lw_result = 20;
/// In an event: the caller passed a rate limit.
pub const LW_ERROR_RATE_LIMITED: lw_result = 21;
/// In an event: the other side's schema has no such RPC.
pub const LW_ERROR_UNKNOWN_RPC: lw_result = 22;
/// In an event: no result came in time. The call may still have run.
pub const LW_ERROR_TIMEOUT: lw_result = 23;
/// In an event: the session ended before a result came. The call may still have run.
pub const LW_ERROR_DISCONNECTED: lw_result = 24;
/// This client may not write the entity: its authority is with another peer, or with none.
pub const LW_ERROR_NO_AUTHORITY: lw_result = 25;
/// The map has been removed, or replaced by `lw_server_change_map`.
pub const LW_ERROR_UNKNOWN_MAP: lw_result = 26;
/// In an event: the call was on an entity, and the peer changed map before a result came. It may still have run.
pub const LW_ERROR_MAP_CHANGED: lw_result = 27;
/// Only the host of a peer session may do this.
pub const LW_ERROR_NOT_HOST: lw_result = 28;
/// The peer session has no such group.
pub const LW_ERROR_UNKNOWN_GROUP: lw_result = 29;
/// The question was already answered, or has lapsed.
pub const LW_ERROR_UNKNOWN_REQUEST: lw_result = 30;
/// In an event: a recipient did not acknowledge the message.
pub const LW_ERROR_UNDELIVERED: lw_result = 31;
/// In an event: the group or the player was gone before the host came to the request.
pub const LW_ERROR_GONE: lw_result = 32;

/// The version of this ABI. It grows when something is added, and nothing is ever changed or removed.
pub const LW_ABI_VERSION: u32 = 1;

pub(crate) struct Failure(pub(crate) lw_result, String);

pub(crate) type Result<T = (), E = Failure> = std::result::Result<T, E>;

impl Failure {
    pub(crate) fn new(result: lw_result, text: impl Display) -> Self {
        Self(result, text.to_string())
    }

    pub(crate) fn argument(text: impl Display) -> Self {
        Self::new(LW_ERROR_ARGUMENT, text)
    }

    pub(crate) fn within(self, place: impl Display) -> Self {
        Self(self.0, format!("{place}: {}", self.1))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let result = match error {
            Error::StaleEntity(_) => LW_ERROR_STALE_ENTITY,
            Error::UnknownPeer(_) => LW_ERROR_UNKNOWN_PEER,
            Error::NotConnected => LW_ERROR_NOT_CONNECTED,
            Error::NotInSchema { .. } => LW_ERROR_NOT_IN_SCHEMA,
            Error::NotOnServer { .. } => LW_ERROR_NOT_ON_SERVER,
            Error::WrongType { .. } => LW_ERROR_WRONG_TYPE,
            Error::Value(_) => LW_ERROR_VALUE,
            Error::NotOwner(_) => LW_ERROR_NOT_OWNER,
            Error::NoAuthority(_) => LW_ERROR_NO_AUTHORITY,
            Error::UnknownMap(_) => LW_ERROR_UNKNOWN_MAP,
            Error::OverLimit { .. } => LW_ERROR_OVER_LIMIT,
            Error::WouldBlock { .. } => LW_ERROR_WOULD_BLOCK,
            Error::Config { .. } => LW_ERROR_CONFIG,
            _ => LW_ERROR_NOT_ALLOWED,
        };
        Self::new(result, error)
    }
}

impl From<LinkError> for Failure {
    fn from(error: LinkError) -> Self {
        if let LinkError::Config(error) = error { error.into() } else { Self::new(LW_ERROR_LINK, error) }
    }
}

impl From<lanewire_mesh::Error> for Failure {
    fn from(error: lanewire_mesh::Error) -> Self {
        use lanewire_mesh::Error::*;
        let result = match error {
            NotConnected => LW_ERROR_NOT_CONNECTED,
            NotHost => LW_ERROR_NOT_HOST,
            UnknownPlayer(_) => LW_ERROR_UNKNOWN_PEER,
            UnknownGroup(_) => LW_ERROR_UNKNOWN_GROUP,
            UnknownRequest(_) => LW_ERROR_UNKNOWN_REQUEST,
            TooLarge { .. } | TooLong { .. } | TooMany { .. } => LW_ERROR_OVER_LIMIT,
            Nul { .. } | Empty | Guid(_) => LW_ERROR_ARGUMENT,
            QueueFull { .. } => LW_ERROR_WOULD_BLOCK,
            Timeout(_) => LW_ERROR_CONFIG,
            Address { .. } | Bind { .. } | System(_) => LW_ERROR_LINK,
            _ => LW_ERROR_NOT_ALLOWED,
        };
        Self::new(result, error)
    }
}

impl From<ValueError> for Failure {
    fn from(error: ValueError) -> Self {
        Self::new(LW_ERROR_VALUE, error)
    }
}

impl From<SchemaError> for Failure {
    fn from(error: SchemaError) -> Self {
        Self::new(LW_ERROR_SCHEMA, error)
    }
}

impl From<LoadError> for Failure {
    fn from(error: LoadError) -> Self {
        Self::new(LW_ERROR_SCHEMA, error)
    }
}

pub(crate) fn of_call(error: &CallError) -> lw_result {
    match error {
        CallError::EntityGone => LW_ERROR_ENTITY_GONE,
        CallError::NotOwner => LW_ERROR_NOT_OWNER,
        CallError::RateLimited => LW_ERROR_RATE_LIMITED,
        CallError::UnknownRpc => LW_ERROR_UNKNOWN_RPC,
        CallError::Timeout => LW_ERROR_TIMEOUT,
        CallError::MapChanged => LW_ERROR_MAP_CHANGED,
        CallError::Disconnected => LW_ERROR_DISCONNECTED,
        _ => LW_ERROR_FAILED,
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

pub(crate) fn guard(call: impl FnOnce() -> Result) -> lw_result {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(())) => LW_OK,
        Ok(Err(failure)) => record(failure),
        Err(panic) => {
            let text =
                panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            record(Failure::new(LW_ERROR_PANIC, format!("a bug in Lanewire: {}", text.unwrap_or("a panic"))))
        }
    }
}

pub(crate) fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).expect("every zero has been replaced")
}

#[cold]
fn record(Failure(result, text): Failure) -> lw_result {
    // A thread that is ending has no storage left, and nobody to read the text.
    _ = LAST_ERROR.try_with(|last| last.replace(c_text(&text)));
    result
}

/// The cause of the last call that failed on this thread, as UTF-8. It is never null, and is good until the
/// next call fails on this thread.
#[unsafe(no_mangle)]
pub extern "C" fn lw_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Call this first, with `LW_ABI_VERSION`. It fails with `LW_ERROR_VERSION` if the library that was loaded is
/// older than the header.
#[unsafe(no_mangle)]
pub extern "C" fn lw_check_abi(version: u32) -> lw_result {
    guard(|| match version {
        1..=LW_ABI_VERSION => Ok(()),
        _ => Err(Failure::new(
            LW_ERROR_VERSION,
            format!(
                "the program needs ABI version {version}, and this library has {LW_ABI_VERSION}; update the library"
            ),
        )),
    })
}

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn lw_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
