//! Why a call on a server or a client was refused. A refused call changes nothing.

use crate::ids::{EntityId, MapId, PeerId};
use crate::schema::ValueError;

/// Why a call on a server or a client was refused. A refused call changes nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The entity has been despawned, or this client cannot see it.
    #[error("{0} does not exist here: it was despawned, or is not visible")]
    StaleEntity(EntityId),
    /// The peer has left, or is not at the step that the call needs.
    #[error("{0} is not in the session: it has left, or has not yet joined")]
    UnknownPeer(PeerId),
    /// The map has been removed, or is another server's.
    #[error("{0} does not exist: it was removed, or replaced by `change_map`")]
    UnknownMap(MapId),
    /// The client is still connecting, or its session has ended.
    #[error("the client is not connected")]
    NotConnected,
    /// The schema has no such item.
    #[error("the schema has no {item}")]
    #[non_exhaustive]
    NotInSchema {
        /// What was looked for.
        item: String,
    },
    /// The client's schema has the item, and the server's does not.
    #[error("the server's schema has no {item}; the server may be older than this client")]
    #[non_exhaustive]
    NotOnServer {
        /// What was looked for.
        item: String,
    },
    /// The entity is of another type than the call needs.
    #[error("{entity} is a `{found}`, not a `{expected}`")]
    #[non_exhaustive]
    WrongType {
        /// The entity.
        entity: EntityId,
        /// The type that the call needs.
        expected: String,
        /// The entity's type.
        found: String,
    },
    /// A value does not fit its field.
    #[error(transparent)]
    Value(#[from] ValueError),
    /// Only the entity's owner may do this.
    #[error("this client does not own {0}")]
    NotOwner(EntityId),
    /// Only the peer that has the entity's authority may write it.
    #[error("this client may not write {0}: its authority is with another peer, or with none")]
    NoAuthority(EntityId),
    /// The schema or the state of the world does not let this side do this, or not in this way.
    #[error("`{item}` {rule}")]
    #[non_exhaustive]
    NotAllowed {
        /// The RPC, field, entity or map.
        item: String,
        /// What stands in the way.
        rule: &'static str,
    },
    /// A size or a count is past a limit.
    #[error("{size}{} is over the limit `{name}` of {limit}", if name.ends_with("_bytes") { " bytes" } else { "" })]
    #[non_exhaustive]
    OverLimit {
        /// The limit's name in the configuration.
        name: &'static str,
        /// The limit.
        limit: usize,
        /// What the call would have needed.
        size: usize,
    },
    /// The reliable queue is full. A `Writable` event follows when the message would fit.
    #[error(
        "the reliable queue is full at {limit} bytes, as `queue_bytes` sets; wait for a `Writable` event"
    )]
    #[non_exhaustive]
    WouldBlock {
        /// The limit.
        limit: usize,
    },
    /// A configuration value is outside its range.
    #[error("the option `{name}` must be {rule}")]
    #[non_exhaustive]
    Config {
        /// The option's name.
        name: &'static str,
        /// What it may be.
        rule: &'static str,
    },
}

impl Error {
    pub(crate) fn check_limit(name: &'static str, limit: usize, size: usize) -> Result<(), Self> {
        if size > limit { Err(Self::OverLimit { name, limit, size }) } else { Ok(()) }
    }

    /// Each option comes with whether it is valid, and the rule.
    #[doc(hidden)]
    pub fn check_options(options: &[(&'static str, bool, &'static str)]) -> Result<(), Self> {
        let invalid = options.iter().find(|(_, valid, _)| !valid);
        invalid.map_or(Ok(()), |(name, _, rule)| Err(Self::Config { name, rule }))
    }

    pub(crate) fn check_type(entity: EntityId, expected: &str, found: &str) -> Result<(), Self> {
        if expected == found {
            return Ok(());
        }
        Err(Self::WrongType { entity, expected: expected.to_owned(), found: found.to_owned() })
    }

    pub(crate) fn not_on_server(sort: &str, name: &str) -> Self {
        Self::NotOnServer { item: format!("{sort} `{name}`") }
    }

    #[cfg(feature = "bridge")]
    pub(crate) fn no_bridge() -> Self {
        Self::NotInSchema { item: "bridge; opt in with `bridge = true`, or the builder's call".into() }
    }

    #[cfg(feature = "bridge")]
    pub(crate) fn bridge_lane(name: &str) -> Self {
        Self::not_allowed(name, "is a lane of the bridge, and takes only the bridge's messages")
    }

    pub(crate) fn not_allowed(item: &str, rule: &'static str) -> Self {
        Self::NotAllowed { item: item.to_owned(), rule }
    }
}
