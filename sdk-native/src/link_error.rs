//! Why a link could not start.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

use lanewire_core::link::UrlError;

/// Why listening or connecting could not start. What goes wrong later arrives as a disconnect.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LinkError {
    /// An option is outside its range, or the schema is too large to send.
    #[error(transparent)]
    Config(#[from] lanewire_core::Error),
    /// The URL or the advertised host is malformed.
    #[error(transparent)]
    Url(#[from] UrlError),
    /// The host or port is one that only a server can listen on, such as `0.0.0.0` or port 0.
    #[error("nobody can connect to {0}; use a real host and port, as in the server's join URL")]
    NotDialable(String),
    /// The URL is `gns://`, and insecure links were not allowed.
    #[error(
        "{0} is encrypted, but without Steam nothing proves who the server is, so anyone on the path can pose \
         as it; use quic://, or accept that with allow_insecure (--allow-insecure) on both ends"
    )]
    Unauthenticated(String),
    /// The URL is `ws://` or `enet://`, and insecure links were not allowed.
    #[error(
        "{0} is not encrypted, so anyone on the path can read and change its traffic; use wss:// or quic://, \
         or accept that with allow_insecure (--allow-insecure) on both ends"
    )]
    Insecure(String),
    /// An allowed origin is malformed.
    #[error("{0:?} is not an origin; write a scheme, a host and perhaps a port, like https://game.example")]
    BadOrigin(String),
    /// A match's path is malformed.
    #[error("{0:?} is not a path for a match; use up to 254 ASCII letters, digits and the marks - . _ ~ /")]
    BadPath(String),
    /// Another match on the listener has the path.
    #[error(
        "another match on this listener has the path {0:?}; drop that server first, or choose another path"
    )]
    PathInUse(String),
    /// The name to listen on has no address.
    #[error("cannot listen on {host}, because the name did not resolve: {cause}")]
    #[non_exhaustive]
    Resolve {
        /// The name.
        host: String,
        /// What the system said.
        cause: io::Error,
    },
    /// The address could not be bound.
    #[error("cannot listen on {address}: {cause}{}", bind_advice(cause))]
    #[non_exhaustive]
    Bind {
        /// The address.
        address: SocketAddr,
        /// What the system said.
        cause: io::Error,
    },
    /// A certificate or key file could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A certificate, key or root is unusable. The text says which and why.
    #[error("{0}")]
    Certificate(String),
    /// A key or an option of [`Tickets`](crate::Tickets) is unusable. The text says which and why.
    #[error("cannot use join tickets: {0}")]
    Tickets(String),
    /// The address of the metrics is unusable, or a server's name there is taken.
    #[error("cannot serve metrics: {0}")]
    Metrics(String),
    /// The system refused a thread or another resource.
    #[error("cannot start network I/O: {0}")]
    System(io::Error),
}

fn bind_advice(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::AddrInUse => "; stop what uses the port, or listen on port 0 to get a free one",
        io::ErrorKind::AddrNotAvailable => {
            "; listen on 0.0.0.0 and make the public address the advertised host"
        }
        io::ErrorKind::PermissionDenied => "; try a port above 1023",
        _ => "",
    }
}
