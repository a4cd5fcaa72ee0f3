//! Host enumeration, from the side that asks.

use std::io::ErrorKind;
use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use crate::wire::connectionless::Connectionless;
use crate::{Error, Guid, Session, address};

/// A search asks this many times, so that it outlasts some loss.
const QUERIES: u32 = 5;

/// The most hosts that one search reports.
const MAX_FOUND: usize = 1024;

const LONGEST_SEARCH: Duration = Duration::from_secs(3600);

/// A session whose host answered a search.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Found {
    /// Where to [connect](crate::PeerBuilder::connect).
    pub address: SocketAddr,
    /// What the host says of it.
    pub session: Session,
    /// The quickest answer.
    pub rtt: Duration,
}

/// Asks `HOST:PORT` for its sessions of one application, or of any, and blocks for `duration` to gather the
/// answers. The host may be a broadcast address, and the port a game's or [`DISCOVERY_PORT`](crate::DISCOVERY_PORT).
pub fn find(address: &str, application: Option<Guid>, duration: Duration) -> Result<Vec<Found>, Error> {
    let to = address::resolve(address)?;
    let socket = UdpSocket::bind(address::any_port_for(to)).map_err(Error::System)?;
    if to.is_ipv4() {
        socket.set_broadcast(true).map_err(Error::System)?;
    }
    let first_token = u16::from_le_bytes(crate::task::random()?);
    let (mut asked_at, mut found) = (Vec::<Instant>::new(), Vec::<Found>::new());
    let mut buffer = vec![0; 1 << 16];
    for query in 0..QUERIES {
        let token = first_token.wrapping_add(query as u16);
        let bytes = Connectionless::Query { token, application, data: Vec::new() }.encode();
        socket.send_to(&bytes, to).map_err(|cause| Error::Address { address: address.into(), cause })?;
        asked_at.push(Instant::now());
        let until = asked_at[0] + duration.min(LONGEST_SEARCH) / QUERIES * (query + 1);
        while let Some((len, address)) = receive(&socket, &mut buffer, until)? {
            let Some(Connectionless::Response { token, description, .. }) =
                Connectionless::decode(&buffer[..len])
            else {
                continue;
            };
            let wanted = application.is_none_or(|wanted| wanted == description.application);
            if let Some(asked) = asked_at.get(usize::from(token.wrapping_sub(first_token))).filter(|_| wanted)
            {
                note(&mut found, Found { address, session: (&description).into(), rtt: asked.elapsed() });
            }
        }
    }
    Ok(found)
}

fn receive(
    socket: &UdpSocket,
    buffer: &mut [u8],
    until: Instant,
) -> Result<Option<(usize, SocketAddr)>, Error> {
    use ErrorKind::{ConnectionRefused, ConnectionReset, Interrupted, TimedOut, WouldBlock};
    while let Some(left) = until.checked_duration_since(Instant::now()).filter(|left| !left.is_zero()) {
        socket.set_read_timeout(Some(left)).map_err(Error::System)?;
        match socket.recv_from(buffer) {
            Ok(received) => return Ok(Some(received)),
            // Windows reports here that a query found nobody.
            Err(error) => match error.kind() {
                ConnectionRefused | ConnectionReset | Interrupted | TimedOut | WouldBlock => {}
                _ => return Err(Error::System(error)),
            },
        }
    }
    Ok(None)
}

fn note(found: &mut Vec<Found>, answer: Found) {
    match found.iter().position(|known| known.address == answer.address) {
        Some(at) => found[at] = Found { rtt: found[at].rtt.min(answer.rtt), ..answer },
        None if found.len() < MAX_FOUND => found.push(answer),
        None => {}
    }
}
