//! The `wss://` and `ws://` link: tungstenite and rustls over TCP, run as a task of the I/O thread.
//!
//! `docs/wire-web.md` specifies what it puts on the wire.

mod connection;
mod endpoint;
mod handshake;
mod pipe;

use std::net::TcpListener;
use std::sync::Arc;

use lanewire_core::link::{JoinUrl, Scheme};

use self::endpoint::Endpoint;
use self::handshake::Acceptor;
use crate::certificate::Credentials;
use crate::clock::Clock;
use crate::driver::{Dial, IoThread, Routing, Switchboard, ThreadLink};
use crate::link_error::LinkError;
use crate::link_options::{ConnectOptions, ListenOptions};
use crate::tls::{Trust, client_tls, server_tls};

const ALPN: &[u8] = b"http/1.1";

/// Accepts connections on `listeners`, over TLS if there are `credentials`.
pub(crate) fn listen(
    io: &IoThread,
    routing: Routing<'_>,
    listeners: Vec<TcpListener>,
    credentials: Option<Arc<Credentials>>,
    options: &ListenOptions,
) -> Result<Arc<Switchboard>, LinkError> {
    let tls = credentials.map(|credentials| {
        let mut config = server_tls(credentials);
        config.alpn_protocols = vec![ALPN.into()];
        Arc::new(config)
    });
    let acceptor = Acceptor { tls, origins: Arc::new(options.origins.clone()) };
    Switchboard::spawn(io, routing, options.limits, |seat, exchange| {
        Endpoint::server(seat, exchange, &options.limits, acceptor, options.newcomers.clone(), listeners)
    })
}

/// Starts one connection to `url`.
pub(crate) fn connect(
    io: &IoThread,
    clock: &Clock,
    url: &JoinUrl,
    options: &ConnectOptions,
) -> Result<ThreadLink, LinkError> {
    let trust = (url.scheme() == Scheme::Wss).then(|| Trust::new(url, options)).transpose()?;
    let blocks = trust.as_ref().is_some_and(Trust::blocks);
    let configure = move || {
        let Some(trust) = trust else { return Ok(None) };
        let mut config = client_tls(trust)?;
        config.alpn_protocols = vec![ALPN.into()];
        Ok(Some(Arc::new(config)))
    };
    ThreadLink::spawn(io, clock, options.limits, |seat, exchange| {
        let dial = Dial::start(url, options.limits.timeout, seat, blocks, configure)?;
        Ok(Endpoint::client(seat, exchange, &options.limits, dial))
    })
}
