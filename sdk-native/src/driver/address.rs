//! From a URL's host to addresses and bound sockets, and from this machine to a host to advertise.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, ToSocketAddrs, UdpSocket};

use socket2::{Domain, Protocol, Socket, Type};

use crate::link_error::LinkError;

/// Room for a burst to or from every peer. The system may grant less.
const SOCKET_BUFFER_BYTES: usize = 4 << 20;

/// TCP connections that may wait to be accepted.
const TCP_BACKLOG: i32 = 1024;

/// How often to pick a port again because the other protocol or address family has it in use.
const PORT_PICKS: usize = 16;

/// The addresses of a host that needs no lookup. `localhost` is both families, whatever the hosts file says.
pub(crate) fn without_lookup(host: &str) -> Option<Vec<IpAddr>> {
    match host {
        "localhost" => Some(vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]),
        _ => host.parse().ok().map(|ip: IpAddr| vec![ip.to_canonical()]),
    }
}

/// The host's addresses, at least one, with the families taking turns. It may block.
pub(crate) fn resolve(host: &str) -> io::Result<Vec<IpAddr>> {
    if let Some(ips) = without_lookup(host) {
        return Ok(ips);
    }
    let ips = alternate_families((host, 0).to_socket_addrs()?.map(|address| address.ip()).collect());
    if ips.is_empty() { Err(io::Error::other("the name has no address")) } else { Ok(ips) }
}

fn alternate_families(mut ips: Vec<IpAddr>) -> Vec<IpAddr> {
    for next in 1..ips.len() {
        let other = ips[next..].iter().position(|ip| ip.is_ipv4() != ips[next - 1].is_ipv4());
        ips[next..=next + other.unwrap_or(0)].rotate_right(1);
    }
    ips
}

/// Binds, with `bind_one`, for each family that the host has and this machine supports, all on one port.
/// The result is never empty.
pub(crate) fn bind<S>(
    host: &str,
    port: u16,
    bind_one: impl Fn(SocketAddr) -> io::Result<(SocketAddr, S)> + Copy,
) -> Result<Vec<(SocketAddr, S)>, LinkError> {
    let mut ips = resolve(host).map_err(|cause| LinkError::Resolve { host: host.into(), cause })?;
    ips.dedup_by_key(|ip| ip.is_ipv4());
    ips.truncate(2);
    let mut picks = if port == 0 { PORT_PICKS } else { 1 };
    loop {
        picks -= 1;
        match bind_each(&ips, port, bind_one) {
            Err(LinkError::Bind { cause, .. }) if picks > 0 && cause.kind() == io::ErrorKind::AddrInUse => {}
            result => return result,
        }
    }
}

fn bind_each<S>(
    ips: &[IpAddr],
    mut port: u16,
    bind: impl Fn(SocketAddr) -> io::Result<(SocketAddr, S)>,
) -> Result<Vec<(SocketAddr, S)>, LinkError> {
    let mut sockets = Vec::new();
    let mut absent = None;
    for address in ips {
        let address = SocketAddr::new(*address, port);
        match bind(address) {
            Ok((bound, socket)) => {
                port = bound.port();
                sockets.push((bound, socket));
            }
            // Carrying on would leave some clients talking to whoever holds the port.
            Err(cause) if cause.kind() == io::ErrorKind::AddrInUse => {
                return Err(LinkError::Bind { address, cause });
            }
            Err(cause) => absent = absent.or(Some(LinkError::Bind { address, cause })),
        }
    }
    absent.filter(|_| sockets.is_empty()).map_or(Ok(sockets), Err)
}

/// Binds one UDP socket. `[::]` takes IPv4 too.
pub fn bind_one(address: SocketAddr) -> io::Result<(SocketAddr, UdpSocket)> {
    let socket = Socket::new(Domain::for_address(address), Type::DGRAM, Some(Protocol::UDP))?;
    if address.is_ipv6() && address.ip().is_unspecified() {
        // A system without dual-stack sockets still serves IPv6.
        _ = socket.set_only_v6(false);
    }
    _ = socket.set_recv_buffer_size(SOCKET_BUFFER_BYTES);
    _ = socket.set_send_buffer_size(SOCKET_BUFFER_BYTES);
    socket.bind(&address.into())?;
    let socket = UdpSocket::from(socket);
    Ok((socket.local_addr()?, socket))
}

/// Binds a client's UDP socket for `to`, which is an address of `host`.
pub(crate) fn bind_to_reach(to: SocketAddr, host: &str) -> io::Result<UdpSocket> {
    // A socket for a server on this machine need not be open to the network, or alarm a firewall.
    let local: IpAddr = match (to, without_lookup(host).is_some() && to.ip().is_loopback()) {
        (SocketAddr::V4(_), true) => Ipv4Addr::LOCALHOST.into(),
        (SocketAddr::V6(_), true) => Ipv6Addr::LOCALHOST.into(),
        (SocketAddr::V4(_), false) => Ipv4Addr::UNSPECIFIED.into(),
        (SocketAddr::V6(_), false) => Ipv6Addr::UNSPECIFIED.into(),
    };
    Ok(bind_one(SocketAddr::new(local, 0))?.1)
}

/// Binds one TCP listener, which does not block. `[::]` takes IPv4 too.
pub(crate) fn bind_tcp(address: SocketAddr) -> io::Result<(SocketAddr, TcpListener)> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, Some(Protocol::TCP))?;
    if address.is_ipv6() && address.ip().is_unspecified() {
        _ = socket.set_only_v6(false);
    }
    // A restart need not wait for old connections to expire. On Windows the option would share the port.
    socket.set_reuse_address(cfg!(unix))?;
    socket.set_nonblocking(true)?;
    socket
        .bind(&address.into())
        .and_then(|()| socket.listen(TCP_BACKLOG))
        .map_err(|cause| io::Error::new(cause.kind(), format!("{cause} for TCP")))?;
    let listener = TcpListener::from(socket);
    Ok((listener.local_addr()?, listener))
}

/// Binds one port number for both UDP and TCP.
pub(crate) fn bind_both(address: SocketAddr) -> io::Result<(SocketAddr, (UdpSocket, TcpListener))> {
    let (address, udp) = bind_one(address)?;
    Ok((address, (udp, bind_tcp(address)?.1)))
}

/// A host at which others are likely to reach a socket bound to `wildcard`, from the list of interfaces.
pub(crate) fn of_this_machine(wildcard: IpAddr) -> String {
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default();
    let usable = interfaces.iter().filter(|it| it.is_oper_up() && !it.is_loopback() && !it.is_link_local());
    // Tunnels come last, and IPv4 first because every client has it.
    let best = usable
        .filter(|it| it.ip().is_ipv4() || wildcard.is_ipv6())
        .min_by_key(|it| (it.is_p2p(), it.ip().is_ipv6(), it.index));
    best.map_or_else(|| "localhost".into(), |it| it.ip().to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn localhost_binds_where_ipv6_is_absent_but_not_where_its_port_is_taken() {
        let ips = resolve("localhost").unwrap();
        let ipv6_fails = |kind: io::ErrorKind| {
            bind_each(&ips, 7, |address| if address.is_ipv6() { Err(kind.into()) } else { Ok((address, ())) })
        };
        assert_eq!(
            ipv6_fails(io::ErrorKind::AddrNotAvailable).unwrap(),
            [((Ipv4Addr::LOCALHOST, 7).into(), ())]
        );
        assert!(matches!(ipv6_fails(io::ErrorKind::AddrInUse), Err(LinkError::Bind { .. })));
    }

    #[test]
    fn families_take_turns_and_keep_their_order() {
        let ips = |text: &str| text.split(' ').map(|ip| ip.parse().unwrap()).collect::<Vec<IpAddr>>();
        assert_eq!(alternate_families(ips("::1 ::2 ::3 127.0.0.1")), ips("::1 127.0.0.1 ::2 ::3"));
    }
}
