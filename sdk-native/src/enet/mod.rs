//! The `enet://` link: rusty_enet, run as a task of the I/O thread.
//!
//! ENet resends, orders and acknowledges. It has no flow control, no close reason, and with its throttle
//! off no congestion control, so this link adds those. `docs/wire-enet.md` specifies what it puts on the wire.

mod connection;
mod endpoint;
#[cfg(any(test, feature = "fuzz"))]
pub(crate) mod fuzz;
mod path;
mod peer;
mod receiver;
mod screen;
mod wire;

use std::net::SocketAddr;
use std::sync::Arc;

use lanewire_core::link::JoinUrl;

use self::endpoint::{Endpoint, Role};
use crate::clock::Clock;
use crate::driver::{Dial, IoThread, Routing, Switchboard, ThreadLink, UdpPort, address};
use crate::link_error::LinkError;
use crate::link_options::{ConnectOptions, ListenOptions};

/// Accepts connections at `url`. Also returns the addresses really bound.
pub(crate) fn listen(
    io: &IoThread,
    routing: Routing<'_>,
    url: &JoinUrl,
    options: &ListenOptions,
) -> Result<(Arc<Switchboard>, Vec<SocketAddr>), LinkError> {
    let (addresses, sockets): (Vec<_>, Vec<_>) =
        address::bind(url.host(), url.port(), address::bind_one)?.into_iter().unzip();
    let board = Switchboard::spawn(io, routing, options.limits, |seat, exchange| {
        let ports =
            sockets.into_iter().enumerate().map(|(source, socket)| UdpPort::new(socket, seat, source));
        let role = Role::Server(options.newcomers.clone());
        Ok(Endpoint::new(seat, exchange, url, options.limits.timeout, role, ports.collect::<Result<_, _>>()?))
    })?;
    Ok((board, addresses))
}

/// Starts one connection to `url`.
pub(crate) fn connect(
    io: &IoThread,
    clock: &Clock,
    url: &JoinUrl,
    options: &ConnectOptions,
) -> Result<ThreadLink, LinkError> {
    let timeout = options.limits.timeout;
    ThreadLink::spawn(io, clock, options.limits, |seat, exchange| {
        let role = Role::Dialing(Box::new(Dial::start(url, timeout, seat, false, || Ok(()))?));
        Ok(Endpoint::new(seat, exchange, url, timeout, role, Vec::new()))
    })
}
