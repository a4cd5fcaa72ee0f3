//! Turns a URL into a link that listens or connects.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use lanewire_core::link::{JoinUrl, Link, Scheme, UrlError};

use crate::certificate::Keeper;
use crate::clock::Clock;
use crate::driver::{IoThread, Routing, Switchboard, address};
use crate::link_error::LinkError;
use crate::link_options::{ConnectOptions, ListenOptions};
use crate::quic;
use crate::websocket;

/// A link that accepts connections.
pub struct Listening {
    /// The link.
    pub link: Box<dyn Link + Send>,
    /// The WebSocket link beside a `quic://` link, if the join URL names one.
    pub fallback: Option<Box<dyn Link + Send>>,
    /// What clients connect to.
    pub join_url: JoinUrl,
    /// The addresses really bound.
    pub addresses: Vec<SocketAddr>,
}

/// The tasks that listen at one URL.
pub(crate) struct Opened {
    pub(crate) board: Arc<Switchboard>,
    pub(crate) fallback: Option<Arc<Switchboard>>,
    /// The join URL without its pins.
    pub(crate) url: JoinUrl,
    pub(crate) addresses: Vec<SocketAddr>,
}

/// Starts to listen for one game, with no eye on the certificate's files once they are read.
pub fn listen(
    io: &IoThread,
    clock: &Clock,
    url: &str,
    options: &ListenOptions,
) -> Result<Listening, LinkError> {
    let mut keeper = None;
    let Opened { board, fallback, url, addresses } =
        open(io, Routing::Sole(clock), url, options, &mut keeper)?;
    let link = |board: Arc<Switchboard>| Box::new(board.into_sole()) as _;
    let join_url = with_pins(url, keeper.as_ref());
    Ok(Listening { link: link(board), fallback: fallback.map(link), join_url, addresses })
}

/// Starts to listen, and starts the `keeper` if this is the first link to need a certificate.
///
/// It blocks only to read certificate files and to look up a host name.
pub(crate) fn open(
    io: &IoThread,
    routing: Routing<'_>,
    url: &str,
    options: &ListenOptions,
    keeper: &mut Option<Keeper>,
) -> Result<Opened, LinkError> {
    let url = parse(url, options.allow_insecure)?.with_fallback(None).with_pins([]);
    match url.scheme() {
        Scheme::Quic | Scheme::Wss | Scheme::Ws => listen_for_web(io, routing, url, options, keeper),
        #[cfg(feature = "enet")]
        Scheme::Enet => alone(crate::enet::listen(io, routing, &url, options)?, url, options),
        #[cfg(feature = "gns")]
        Scheme::Gns => alone(crate::gns::listen(io, routing, &url, options)?, url, options),
        scheme => Err(UrlError::LinkNotBuilt(scheme.name()).into()),
    }
}

/// Gives `url` the pins of this moment, if its link has a certificate.
pub(crate) fn with_pins(url: JoinUrl, keeper: Option<&Keeper>) -> JoinUrl {
    match (url.scheme(), keeper) {
        (Scheme::Quic | Scheme::Wss, Some(keeper)) => url.with_pins(keeper.credentials.pins()),
        _ => url,
    }
}

/// Listens on QUIC, on WebSocket, or on both.
fn listen_for_web(
    io: &IoThread,
    routing: Routing<'_>,
    url: JoinUrl,
    options: &ListenOptions,
    keeper: &mut Option<Keeper>,
) -> Result<Opened, LinkError> {
    let web_scheme = match url.scheme() {
        Scheme::Quic if !options.certificate.is_pinned() => Some(Scheme::Wss),
        Scheme::Quic => options.allow_insecure.then_some(Scheme::Ws),
        scheme => Some(scheme),
    };
    let (host, port) = (url.host(), url.port());
    let (addresses, (udp, tcp)): (Vec<_>, (Vec<_>, Vec<_>)) = match (url.scheme(), web_scheme) {
        (Scheme::Quic, Some(_)) => address::bind(host, port, address::bind_both)?.into_iter().unzip(),
        (Scheme::Quic, None) => {
            let (addresses, udp) = address::bind(host, port, address::bind_one)?.into_iter().unzip();
            (addresses, (udp, Vec::new()))
        }
        _ => {
            let (addresses, tcp) = address::bind(host, port, address::bind_tcp)?.into_iter().unzip();
            (addresses, (Vec::new(), tcp))
        }
    };
    let url = advertised(url, addresses[0], options)?;
    let mut credentials = || -> Result<_, LinkError> {
        let started = keeper.take().map_or_else(|| Keeper::start(&options.certificate, url.host()), Ok)?;
        Ok(keeper.insert(started).credentials.clone())
    };
    let tls = (web_scheme == Some(Scheme::Wss)).then(&mut credentials).transpose()?;
    let web = || websocket::listen(io, routing, tcp, tls, options);
    if url.scheme() != Scheme::Quic {
        return Ok(Opened { board: web()?, fallback: None, url, addresses });
    }
    let sockets = addresses.iter().copied().zip(udp).collect();
    let board = quic::listen(io, routing, sockets, credentials()?, options)?;
    let web_url = web_scheme.map(|scheme| url.clone().with_scheme(scheme));
    let fallback = web_url.is_some().then(web).transpose()?;
    Ok(Opened { board, fallback, url: url.with_fallback(web_url), addresses })
}

/// A link that has no certificate and no fallback, and has bound `addresses`.
#[cfg(any(feature = "enet", feature = "gns"))]
fn alone(
    (board, addresses): (Arc<Switchboard>, Vec<SocketAddr>),
    url: JoinUrl,
    options: &ListenOptions,
) -> Result<Opened, LinkError> {
    Ok(Opened { board, fallback: None, url: advertised(url, addresses[0], options)?, addresses })
}

/// Where clients reach a listener that `url` made bind `bound`.
fn advertised(url: JoinUrl, bound: SocketAddr, options: &ListenOptions) -> Result<JoinUrl, LinkError> {
    let host = match &options.advertised_host {
        Some(host) => host.clone(),
        None if bound.ip().is_unspecified() => address::of_this_machine(bound.ip()),
        None => url.host().into(),
    };
    dialable(url.with_host(&host)?.with_port(bound.port()))
}

/// Starts to connect, and never blocks. The link then yields `Connected`, or `Closed` with the cause.
pub fn connect(
    io: &IoThread,
    clock: &Clock,
    url: &str,
    options: &ConnectOptions,
) -> Result<Box<dyn Link + Send>, LinkError> {
    let url = dialable(parse(url, options.allow_insecure)?)?;
    Ok(match url.scheme() {
        Scheme::Quic => Box::new(quic::connect(io, clock, &url, options)?),
        Scheme::Wss | Scheme::Ws => Box::new(websocket::connect(io, clock, &url, options)?),
        #[cfg(feature = "enet")]
        Scheme::Enet => Box::new(crate::enet::connect(io, clock, &url, options)?),
        #[cfg(feature = "gns")]
        Scheme::Gns => Box::new(crate::gns::connect(io, clock, &url, options)?),
        scheme => return Err(UrlError::LinkNotBuilt(scheme.name()).into()),
    })
}

fn parse(url: &str, allow_insecure: bool) -> Result<JoinUrl, LinkError> {
    permit(url.parse()?, NOT_BUILT, allow_insecure)
}

const NOT_BUILT: &[Scheme] = &[
    #[cfg(not(feature = "gns"))]
    Scheme::Gns,
    #[cfg(not(feature = "enet"))]
    Scheme::Enet,
];

fn permit(url: JoinUrl, not_built: &[Scheme], allow_insecure: bool) -> Result<JoinUrl, LinkError> {
    match url.scheme() {
        scheme if not_built.contains(&scheme) => Err(UrlError::LinkNotBuilt(scheme.name()).into()),
        Scheme::Gns if !allow_insecure => Err(LinkError::Unauthenticated(url.web_address())),
        Scheme::Ws | Scheme::Enet if !allow_insecure => Err(LinkError::Insecure(url.web_address())),
        _ => Ok(url),
    }
}

fn dialable(url: JoinUrl) -> Result<JoinUrl, LinkError> {
    if url.port() == 0 || url.host().parse().is_ok_and(|ip: IpAddr| ip.to_canonical().is_unspecified()) {
        return Err(LinkError::NotDialable(url.with_pins([]).to_string()));
    }
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_that_was_not_built_names_its_feature_before_anything_else() {
        for name in ["gns", "enet"] {
            let url = format!("{name}://localhost:1").parse().unwrap();
            let error = permit(url, &[Scheme::Gns, Scheme::Enet], false).unwrap_err().to_string();
            assert!(error.contains("feature") && error.contains(&format!("`{name}`")), "{error}");
        }
    }
}
