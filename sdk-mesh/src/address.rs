//! Addresses: those that a game gives, and those that a host names.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};

use crate::Error;

/// Reads `HOST:PORT`. IPv4 comes first among a name's addresses, because most DirectPlay peers have only that.
pub(crate) fn resolve(address: &str) -> Result<SocketAddr, Error> {
    let best = address.to_socket_addrs().and_then(|found| {
        found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| io::Error::other("the name has no address"))
    });
    best.map(canonical).map_err(|cause| Error::Address { address: address.into(), cause })
}

/// An IPv4 address as itself, even if an IPv6 socket reported it.
pub(crate) fn canonical(address: SocketAddr) -> SocketAddr {
    match address.ip().to_canonical() {
        IpAddr::V4(ip) => (ip, address.port()).into(),
        IpAddr::V6(_) => address,
    }
}

/// What to bind in order to talk to `remote` and its like.
pub(crate) fn any_port_for(remote: SocketAddr) -> SocketAddr {
    if remote.is_ipv4() { (Ipv4Addr::UNSPECIFIED, 0).into() } else { (Ipv6Addr::UNSPECIFIED, 0).into() }
}

/// Where a player is that the host at `host` says is at `named`, unless no single player can be there.
///
/// Loopback is the host's machine and not ours, so a distant host cannot aim a peer at its own services.
pub(crate) fn of_player(named: SocketAddr, host: SocketAddr) -> Option<SocketAddr> {
    let named = canonical(named);
    let ip = if named.ip().is_loopback() && !host.ip().is_loopback() { host.ip() } else { named.ip() };
    let is_one = match ip {
        IpAddr::V4(ip) => !ip.is_broadcast() && ip.octets()[0] != 0,
        IpAddr::V6(ip) => !ip.is_unspecified(),
    };
    (is_one && !ip.is_multicast() && named.port() != 0).then(|| (ip, named.port()).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_cannot_name_many_machines_or_the_peers_own_loopback() {
        let of = |named: &str, host: &str| of_player(named.parse().unwrap(), host.parse().unwrap());
        for named in ["255.255.255.255:9", "224.0.0.1:9", "0.0.0.0:9", "[::]:9", "[ff02::1]:9", "192.0.2.2:0"]
        {
            assert_eq!(of(named, "192.0.2.1:2302"), None, "{named}");
        }
        for named in ["127.0.0.1:9", "[::1]:9", "[::ffff:127.0.0.1]:9"] {
            assert_eq!(of(named, "192.0.2.1:2302"), "192.0.2.1:9".parse().ok(), "{named}");
        }
        assert_eq!(of("127.0.0.2:9", "127.0.0.1:2302"), "127.0.0.2:9".parse().ok());
    }
}
