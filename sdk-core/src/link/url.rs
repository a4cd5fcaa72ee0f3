//! The URL that says where to listen or how to join: `quic://host:port[/path][?pin=HEX&fallback=URL]`.
//!
//! The `url` crate would add its tables of international names to what every browser downloads.

use std::fmt;
use std::net::Ipv6Addr;
use std::str::FromStr;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::quoted::Quoted;

/// The link that a URL names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scheme {
    /// `quic://`, which a browser dials as WebTransport.
    Quic,
    /// `wss://`, a WebSocket over TLS.
    Wss,
    /// `ws://`, a WebSocket with no encryption.
    Ws,
    /// `gns://`, Valve's GameNetworkingSockets.
    Gns,
    /// `enet://`, ENet.
    Enet,
}

impl Scheme {
    /// The scheme as a URL has it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Quic => "quic",
            Self::Wss => "wss",
            Self::Ws => "ws",
            Self::Gns => "gns",
            Self::Enet => "enet",
        }
    }
}

/// The SHA-256 hash of a certificate in DER form. It is written as 64 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Pin(pub [u8; 32]);

impl FromStr for Pin {
    type Err = UrlError;

    fn from_str(text: &str) -> Result<Self, UrlError> {
        let bad = || UrlError::BadPin(text.into());
        let (pairs, []) = text.as_bytes().as_chunks::<2>() else { return Err(bad()) };
        let pairs: &[[u8; 2]; 32] = pairs.try_into().map_err(|_| bad())?;
        let digit = |byte: u8| char::from(byte).to_digit(16).ok_or_else(bad);
        let mut hash = [0; 32];
        for (byte, [high, low]) in hash.iter_mut().zip(pairs) {
            *byte = (digit(*high)? << 4 | digit(*low)?) as u8;
        }
        Ok(Self(hash))
    }
}

impl fmt::Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl fmt::Debug for Pin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// What is wrong with a URL.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum UrlError {
    /// There is no `scheme://`.
    #[error("the URL has no scheme; write it like quic://host:7777")]
    MissingScheme,
    /// The scheme is none of Lanewire's.
    #[error("unknown scheme {}; use quic://, wss://, ws://, gns:// or enet://", Quoted(.0))]
    UnknownScheme(String),
    /// The scheme names a link that this build lacks.
    #[error(
        "this build of Lanewire has no {0}:// link; build it with the cargo feature `{0}`, or use quic://"
    )]
    LinkNotBuilt(&'static str),
    /// The host is empty or malformed.
    #[error("{} is not a host name or an IP address", Quoted(.0))]
    BadHost(String),
    /// An IPv6 address has no brackets.
    #[error("an IPv6 address needs brackets, as in quic://[::1]:7777")]
    UnbracketedIpv6,
    /// There is no port.
    #[error("the URL has no port; write it like quic://host:7777")]
    MissingPort,
    /// The port is not a number in range.
    #[error("the port {} is not a number from 0 to 65535", Quoted(.0))]
    BadPort(String),
    /// The path has a space, a control character or something that is not ASCII.
    #[error("the path {} may hold only printable ASCII; percent-encode the rest", Quoted(.0))]
    BadPath(String),
    /// A pin is malformed.
    #[error("the pin {} is not 64 hexadecimal digits; was the URL cut short?", Quoted(.0))]
    BadPin(String),
    /// The fallback is not a WebSocket's URL.
    #[error("the fallback {} is not a wss:// or ws:// URL; was the URL cut short?", Quoted(.0))]
    BadFallback(String),
    /// The compression is not one that ENet has.
    #[error("unknown compression {}; write compress=range for ENet's range coder, or leave it out", Quoted(.0))]
    BadCompression(String),
}

/// Where a server is and how to recognise it. Print it to hand it out, and parse it to read it back.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct JoinUrl {
    scheme: Scheme,
    host: String,
    port: u16,
    path: String,
    pins: Vec<Pin>,
    fallback: Option<Box<JoinUrl>>,
    range_coder: bool,
}

impl JoinUrl {
    /// The link.
    pub fn scheme(&self) -> Scheme {
        self.scheme
    }

    /// A name in lower case, or an IP address without brackets.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// The port.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The path with its leading slash, or nothing.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The certificates of which the server must present one. With none, it must chain to a trusted root.
    pub fn pins(&self) -> &[Pin] {
        &self.pins
    }

    /// The WebSocket to try where UDP is blocked.
    pub fn fallback(&self) -> Option<&Self> {
        self.fallback.as_deref()
    }

    /// Whether an `enet://` URL asks for ENet's range coder, with `compress=range`.
    pub fn range_coder(&self) -> bool {
        self.range_coder
    }

    /// What a browser dials: `https://` for WebTransport, or the WebSocket's URL. It has no parameters.
    pub fn web_address(&self) -> String {
        self.address(if self.scheme == Scheme::Quic { "https" } else { self.scheme.name() })
    }

    fn address(&self, scheme: &str) -> String {
        let (open, close) = if self.host.contains(':') { ("[", "]") } else { ("", "") };
        format!("{scheme}://{open}{}{close}:{}{}", self.host, self.port, self.path)
    }

    /// The same URL with another scheme.
    #[must_use]
    pub fn with_scheme(self, scheme: Scheme) -> Self {
        Self { scheme, ..self }
    }

    /// The same URL with this fallback, which keeps no parameters of its own: this URL's pins serve both.
    #[must_use]
    pub fn with_fallback(self, fallback: Option<Self>) -> Self {
        let fallback = fallback.map(|url| Box::new(Self { pins: Vec::new(), fallback: None, ..url }));
        Self { fallback, ..self }
    }

    /// The same URL with another host. An IPv6 address may come with or without brackets.
    pub fn with_host(self, host: &str) -> Result<Self, UrlError> {
        let is_name_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
        let bare = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(host);
        match bare.parse::<Ipv6Addr>().is_ok() || (!host.is_empty() && host.bytes().all(is_name_byte)) {
            true => Ok(Self { host: bare.to_ascii_lowercase(), ..self }),
            false => Err(UrlError::BadHost(host.into())),
        }
    }

    /// The same URL with another port.
    #[must_use]
    pub fn with_port(self, port: u16) -> Self {
        Self { port, ..self }
    }

    /// The same URL with another path, on its fallback too. The path is empty or starts with a slash.
    pub fn with_path(mut self, path: &str) -> Result<Self, UrlError> {
        let is_path_byte = |byte: u8| byte.is_ascii_graphic() && !b"?#".contains(&byte);
        if !(path.is_empty() || path.starts_with('/')) || !path.bytes().all(is_path_byte) {
            return Err(UrlError::BadPath(path.into()));
        }
        self.path = if path == "/" { "" } else { path }.into();
        self.fallback.iter_mut().for_each(|fallback| fallback.path.clone_from(&self.path));
        Ok(self)
    }

    /// The same URL with these pins in place of its own.
    #[must_use]
    pub fn with_pins(self, pins: impl IntoIterator<Item = Pin>) -> Self {
        Self { pins: pins.into_iter().collect(), ..self }
    }
}

impl FromStr for JoinUrl {
    type Err = UrlError;

    fn from_str(text: &str) -> Result<Self, UrlError> {
        // A search for a string is much code for a browser to load.
        let text = text.trim_ascii();
        let end =
            text.as_bytes().windows(3).position(|three| three == b"://").ok_or(UrlError::MissingScheme)?;
        let (scheme, rest) = (&text[..end], &text[end + 3..]);
        let scheme = match scheme.to_ascii_lowercase().as_str() {
            "quic" => Scheme::Quic,
            "wss" => Scheme::Wss,
            "ws" => Scheme::Ws,
            "gns" => Scheme::Gns,
            "enet" => Scheme::Enet,
            _ => return Err(UrlError::UnknownScheme(scheme.into())),
        };
        let rest = rest.split_once('#').map_or(rest, |(before, _)| before);
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (host, port) = split_authority(authority)?;
        if !path.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(UrlError::BadPath(path.into()));
        }
        let (mut pins, mut fallback, mut range_coder) = (Vec::new(), None, false);
        for pair in query.split('&') {
            match pair.split_once('=').unwrap_or((pair, "")) {
                ("pin", value) => pins.push(value.parse()?),
                ("fallback", value) => fallback = Some(parse_fallback(value)?),
                ("compress", "range") if scheme == Scheme::Enet => range_coder = true,
                ("compress", value) if scheme == Scheme::Enet => {
                    return Err(UrlError::BadCompression(value.into()));
                }
                _ => {}
            }
        }
        let path = if path == "/" { "" } else { path };
        Self { scheme, host: String::new(), port, path: path.into(), pins, fallback: None, range_coder }
            .with_fallback(fallback)
            .with_host(host)
    }
}

/// The value is percent-encoded where it must be, and may be where it need not.
fn parse_fallback(value: &str) -> Result<JoinUrl, UrlError> {
    let text = percent_encoding::percent_decode_str(value).decode_utf8_lossy();
    let address = text.split_once('?').map_or(&*text, |(address, _)| address);
    let url = address.parse().ok().filter(|url: &JoinUrl| matches!(url.scheme, Scheme::Wss | Scheme::Ws));
    url.ok_or_else(|| UrlError::BadFallback(value.into()))
}

fn split_authority(authority: &str) -> Result<(&str, u16), UrlError> {
    if !authority.starts_with('[') && authority.matches(':').count() > 1 {
        return Err(UrlError::UnbracketedIpv6);
    }
    let (host, port) = authority.rsplit_once(':').ok_or(UrlError::MissingPort)?;
    if port.is_empty() || port.ends_with(']') {
        return Err(UrlError::MissingPort);
    }
    let number = port.parse().ok().filter(|_| !port.starts_with('+'));
    Ok((host, number.ok_or_else(|| UrlError::BadPort(port.into()))?))
}

impl fmt::Display for JoinUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const RESERVED: &AsciiSet = &CONTROLS.add(b'%').add(b'&').add(b'+').add(b'[').add(b']');
        f.write_str(&self.address(self.scheme.name()))?;
        let mut separator = '?';
        for pin in &self.pins {
            write!(f, "{}pin={pin}", std::mem::replace(&mut separator, '&'))?;
        }
        if self.range_coder {
            write!(f, "{}compress=range", std::mem::replace(&mut separator, '&'))?;
        }
        self.fallback.iter().try_for_each(|url| {
            write!(f, "{separator}fallback={}", utf8_percent_encode(&url.web_address(), RESERVED))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_reads_back_without_what_is_unknown() {
        let (a, b) = ("0A".repeat(32), "ff".repeat(32));
        let url: JoinUrl = format!(" QUIC://[::1]:7777/m/1?x=1&pin={a}&y&pin={b}#z\n").parse().unwrap();
        assert_eq!((url.host(), url.port(), url.path()), ("::1", 7777, "/m/1"));
        assert_eq!(url.pins(), [Pin([10; 32]), Pin([255; 32])]);
        assert_eq!(url.to_string(), format!("quic://[::1]:7777/m/1?pin={}&pin={b}", a.to_lowercase()));
    }

    #[test]
    fn a_fallback_reads_back_however_much_of_it_is_encoded() {
        let fallback: JoinUrl = "wss://[::1]:443/a%20b&c".parse().unwrap();
        let url = "quic://host:1".parse::<JoinUrl>().unwrap().with_fallback(Some(fallback.clone()));
        assert_eq!(url.to_string(), "quic://host:1?fallback=wss://%5B::1%5D:443/a%2520b%26c");
        assert_eq!(url.to_string().parse(), Ok(url));
        let encoded: JoinUrl =
            "quic://host:1?fallback=wss%3A%2F%2F%5B%3A%3A1%5D%3A443%2Fa%2520b%26c".parse().unwrap();
        assert_eq!(encoded.fallback(), Some(&fallback));
    }

    #[test]
    fn each_mistake_has_its_own_error() {
        let not_hex = "é".repeat(32);
        for (text, error) in [
            ("host:1", UrlError::MissingScheme),
            ("http://host:1", UrlError::UnknownScheme("http".into())),
            ("enet://host:1?compress=zip", UrlError::BadCompression("zip".into())),
            ("quic://host:1?fallback=gns://host:2", UrlError::BadFallback("gns://host:2".into())),
            ("quic://host", UrlError::MissingPort),
            ("quic://host:", UrlError::MissingPort),
            ("quic://[::1]", UrlError::MissingPort),
            ("quic://host:65536", UrlError::BadPort("65536".into())),
            ("quic://host:+1", UrlError::BadPort("+1".into())),
            ("quic://::1:7777", UrlError::UnbracketedIpv6),
            ("quic://:1", UrlError::BadHost(String::new())),
            ("quic://[host]:1", UrlError::BadHost("[host]".into())),
            ("quic://me@host:1", UrlError::BadHost("me@host".into())),
            ("quic://host:1/a b", UrlError::BadPath("/a b".into())),
            ("quic://host:1?fallback=quic://host:2", UrlError::BadFallback("quic://host:2".into())),
            ("quic://host:1?pin", UrlError::BadPin(String::new())),
            ("quic://host:1?pin=abcd", UrlError::BadPin("abcd".into())),
            (&format!("quic://host:1?pin={not_hex}"), UrlError::BadPin(not_hex.clone())),
        ] {
            assert_eq!(text.parse::<JoinUrl>(), Err(error), "{text}");
        }
    }
}
