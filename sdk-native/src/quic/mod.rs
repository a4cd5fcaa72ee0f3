//! The `quic://` link: quinn-proto and rustls, run as a task of the I/O thread.
//!
//! `docs/wire-quic.md` specifies what it puts on the wire. A client that asks for HTTP/3 gets the same
//! link inside a [`webtransport`] session.

mod config;
mod congestion;
mod connection;
mod endpoint;
mod failure;
mod receiver;
mod sender;

use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;

use lanewire_core::link::JoinUrl;

use self::endpoint::Endpoint;
use crate::certificate::Credentials;
use crate::clock::Clock;
use crate::driver::{Dial, IoThread, Routing, Switchboard, ThreadLink, UdpPort};
use crate::link_error::LinkError;
use crate::link_options::{ConnectOptions, ListenOptions};
use crate::tls::Trust;
use crate::webtransport::{self, Side};

/// Accepts connections on `sockets`.
pub(crate) fn listen(
    io: &IoThread,
    routing: Routing<'_>,
    sockets: Vec<(SocketAddr, UdpSocket)>,
    credentials: Arc<Credentials>,
    options: &ListenOptions,
) -> Result<Arc<Switchboard>, LinkError> {
    let config = config::server(credentials, &options.limits, options.congestion);
    let web = Side::Server(Arc::new(options.origins.clone()));
    Switchboard::spawn(io, routing, options.limits, |seat, exchange| {
        let ports =
            sockets.into_iter().enumerate().map(|(source, (_, socket))| UdpPort::new(socket, seat, source));
        Ok(Endpoint::server(seat, exchange, options, config, web, ports.collect::<Result<_, _>>()?))
    })
}

/// Starts one connection to `url`.
pub(crate) fn connect(
    io: &IoThread,
    clock: &Clock,
    url: &JoinUrl,
    options: &ConnectOptions,
) -> Result<ThreadLink, LinkError> {
    let trust = Trust::new(url, options)?;
    let request = |origin: &String| {
        webtransport::connect_request(url, origin).ok_or_else(|| LinkError::BadOrigin(origin.clone()))
    };
    let web = options.webtransport_origin.as_ref().map(request).transpose()?.map(Side::Client);
    let alpn = if web.is_some() { webtransport::ALPN } else { config::ALPN };
    ThreadLink::spawn(io, clock, options.limits, |seat, exchange| {
        let (limits, blocks) = (options.limits, trust.blocks());
        let dial =
            Dial::start(url, limits.timeout, seat, blocks, move || config::client(trust, alpn, &limits))?;
        Ok(Endpoint::client(seat, exchange, &options.limits, dial, web))
    })
}
