//! The one error that every call can end with.

use lanewire::schema::{LoadError, SchemaError};
use lanewire::{Error, LinkError};

pub(crate) type Result<T, E = LanewireError> = std::result::Result<T, E>;

/// What sort of thing went wrong.
#[derive(Clone, Copy, Debug, uniffi::Enum)]
pub enum ErrorCode {
    /// The entity has been despawned, or this client cannot see it.
    StaleEntity,
    /// The peer has left, or is not at the step that the call needs.
    UnknownPeer,
    /// The client is still connecting, or its session has ended.
    NotConnected,
    /// The schema has no such item.
    NotInSchema,
    /// The client's schema has the item, and the server's does not.
    NotOnServer,
    /// The entity is of another type than the call needs.
    WrongType,
    /// A value does not fit its field.
    Value,
    /// Only the entity's owner may do this.
    NotOwner,
    /// The schema or the state of the world does not let this side do this.
    NotAllowed,
    /// A size or a count is past a limit.
    OverLimit,
    /// The reliable queue is full. A `Writable` event follows when there is room.
    WouldBlock,
    /// An option is outside its range.
    Config,
    /// A schema cannot be read, or breaks a rule.
    Schema,
    /// A URL, a certificate or a socket cannot be used.
    Link,
    /// The server or client has been shut down.
    ShutDown,
    /// A bug in Lanewire. The server or client can only be shut down.
    Panic,
    /// Only the peer that has the entity's authority may write it.
    NoAuthority,
    /// The map has been removed or replaced.
    UnknownMap,
    /// The other side's game answered a request with an error.
    Failed,
    /// The entity of a call was gone when it arrived.
    EntityGone,
    /// The caller has passed a rate.
    RateLimited,
    /// The other side does not have the RPC.
    UnknownRpc,
    /// No answer came in time. The call may still have run.
    Timeout,
    /// The session ended first. The call may still have run.
    Disconnected,
    /// The call was on an entity, and the peer was moved to another map. The call may still have run.
    MapChanged,
}

/// Why a call was refused. A refused call changes nothing.
#[derive(Debug, thiserror::Error, uniffi::Error)]
pub enum LanewireError {
    /// `text` names the cause.
    #[error("{text}")]
    Failed { code: ErrorCode, text: String },
}

impl ErrorCode {
    pub(crate) fn because(self, cause: impl ToString) -> LanewireError {
        LanewireError::Failed { code: self, text: cause.to_string() }
    }
}

impl From<Error> for LanewireError {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::StaleEntity(_) => ErrorCode::StaleEntity,
            Error::UnknownPeer(_) => ErrorCode::UnknownPeer,
            Error::NotConnected => ErrorCode::NotConnected,
            Error::NotInSchema { .. } => ErrorCode::NotInSchema,
            Error::NotOnServer { .. } => ErrorCode::NotOnServer,
            Error::WrongType { .. } => ErrorCode::WrongType,
            Error::Value(_) => ErrorCode::Value,
            Error::NotOwner(_) => ErrorCode::NotOwner,
            Error::NoAuthority(_) => ErrorCode::NoAuthority,
            Error::UnknownMap(_) => ErrorCode::UnknownMap,
            Error::NotAllowed { .. } => ErrorCode::NotAllowed,
            Error::OverLimit { .. } => ErrorCode::OverLimit,
            Error::WouldBlock { .. } => ErrorCode::WouldBlock,
            Error::Config { .. } => ErrorCode::Config,
            _ => ErrorCode::Panic,
        };
        code.because(error)
    }
}

impl From<LinkError> for LanewireError {
    fn from(error: LinkError) -> Self {
        match error {
            LinkError::Config(error) => error.into(),
            other => ErrorCode::Link.because(other),
        }
    }
}

impl From<SchemaError> for LanewireError {
    fn from(error: SchemaError) -> Self {
        ErrorCode::Schema.because(error)
    }
}

impl From<LoadError> for LanewireError {
    fn from(error: LoadError) -> Self {
        ErrorCode::Schema.because(error)
    }
}
