//! The `x-directplay:` URL by which a host says where a player is.

use std::net::{IpAddr, SocketAddr};

use percent_encoding::percent_decode_str;

const SCHEME: &str = "x-directplay:/";

/// The TCP/IP service provider, without its braces.
const PROVIDER: &str = "EBFE7BA0-628D-11D2-AE0F-006097B01411";

/// An IPv6 scope is left out: it names an interface of this machine only.
pub(crate) fn write(address: SocketAddr) -> String {
    format!("{SCHEME}provider=%7B{PROVIDER}%7D;hostname={};port={}", address.ip(), address.port())
}

/// Reads a URL of the TCP/IP provider with a port and a literal address. A name is never looked up.
pub(crate) fn parse(url: &str) -> Option<SocketAddr> {
    let (scheme, rest) = url.split_at_checked(SCHEME.len())?;
    let pairs = rest.split_once('#').map_or(rest, |(pairs, _user_data)| pairs);
    if !scheme.eq_ignore_ascii_case(SCHEME) || pairs.starts_with('/') {
        return None;
    }
    let value = |key: &str| {
        let mut pairs = pairs.split(';').filter_map(|pair| pair.split_once('='));
        percent_decode_str(pairs.find(|(name, _)| name.eq_ignore_ascii_case(key))?.1).decode_utf8().ok()
    };
    value("provider").filter(|provider| provider.trim_matches(['{', '}']).eq_ignore_ascii_case(PROVIDER))?;
    let ip: IpAddr = value("hostname")?.trim_matches(['[', ']']).parse().ok()?;
    Some(SocketAddr::new(ip, value("port")?.parse().ok()?))
}
