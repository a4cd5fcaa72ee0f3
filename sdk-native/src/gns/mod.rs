//! The `gns://` link, on Valve's GameNetworkingSockets (GNS).
//!
//! GNS encrypts, retransmits and paces. It has no flow control, no estimate of the path and no reliable close,
//! so this link adds those in messages of its own, which `docs/wire-gns.md` specifies. One thread for the
//! process drives the library, and each endpoint is a task of its I/O thread.

mod connection;
mod counters;
mod endpoint;
#[cfg(any(test, feature = "fuzz"))]
pub(crate) mod fuzz;
mod library;
mod queues;
mod rate;
mod socket;
mod wire;

use std::net::SocketAddr;
use std::sync::Arc;

use lanewire_core::link::JoinUrl;

use self::endpoint::Endpoint;
use self::library::Station;
use self::socket::Listener;
use crate::clock::Clock;
use crate::driver::{Dial, IoThread, Routing, Switchboard, ThreadLink, address};
use crate::link_error::LinkError;
use crate::link_options::{ConnectOptions, ListenOptions};

/// Accepts connections at `url`. Also returns the addresses bound.
pub(crate) fn listen(
    io: &IoThread,
    routing: Routing<'_>,
    url: &JoinUrl,
    options: &ListenOptions,
) -> Result<(Arc<Switchboard>, Vec<SocketAddr>), LinkError> {
    let station = Station::open().map_err(LinkError::System)?;
    let (addresses, listeners) =
        address::bind(url.host(), url.port(), |address| Listener::bind(&station, address))?
            .into_iter()
            .unzip();
    let board = Switchboard::spawn(io, routing, options.limits, |seat, exchange| {
        station.wake(seat);
        Ok(Endpoint::server(station, exchange, options, listeners))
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
    ThreadLink::spawn(io, clock, options.limits, |seat, exchange| {
        let station = Station::open()?;
        station.wake(seat);
        let dial = Dial::start(url, options.limits.timeout, seat, false, || Ok(()))?;
        Ok(Endpoint::client(station, exchange, options.limits, dial))
    })
}
