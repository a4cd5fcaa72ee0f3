//! The sockets and the certificate that one server has to itself, or that many matches share.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use lanewire_core::Error;
use lanewire_core::link::JoinUrl;
use lanewire_core::session::ServerConfig;

use crate::certificate::Keeper;
use crate::clock::Clock;
use crate::driver::{Newcomers, Routing, Switchboard, ThreadLink};
use crate::link_options::ListenOptions;
use crate::links;
use crate::origins::Origins;
use crate::{Certificate, IoThread, LinkError};

const MAX_PATH_BYTES: usize = 255;

/// Ports that many matches share. Each match is a [`Server`](crate::Server) with a path of its own, which
/// [`ServerBuilder::listen_on`](crate::ServerBuilder::listen_on) starts and dropping ends.
///
/// Nobody polls a listener. Clones are the same one, and it stops when the last clone and the last match are dropped.
#[derive(Clone)]
pub struct Listener {
    boards: Arc<[Arc<Switchboard>]>,
    site: Arc<Site>,
}

impl Listener {
    /// Starts a listener with the default options at `url`, such as `quic://0.0.0.0:7777`.
    pub fn listen(url: &str) -> Result<Self, LinkError> {
        Self::builder().listen(url).start()
    }

    /// Starts to set up a listener.
    pub fn builder() -> ListenerBuilder {
        let ServerConfig { timeout, join_timeout, handshakes_per_second, .. } = ServerConfig::default();
        let (urls, origins, options, io) = Default::default();
        ListenerBuilder { urls, origins, options, io, timeout, join_timeout, handshakes_per_second }
    }

    /// The addresses really bound.
    pub fn addresses(&self) -> &[SocketAddr] {
        &self.site.addresses
    }

    /// Makes the links of a match.
    pub(crate) fn attach(
        &self,
        path: &str,
        clock: &Clock,
        max_joining: usize,
    ) -> Result<Entrance, LinkError> {
        let bare = path.strip_prefix('/').unwrap_or(path);
        // Browsers and proxies leave these as they are.
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte);
        if bare.len() >= MAX_PATH_BYTES || !bare.bytes().all(is_plain) {
            return Err(LinkError::BadPath(path.into()));
        }
        let shown = format!("/{bare}");
        let path = if bare.is_empty() { "" } else { &shown };
        let urls = self.site.urls.iter().map(|url| url.clone().with_path(path)).collect::<Result<_, _>>()?;
        let links =
            self.boards.iter().map(|board| board.attach(path, clock, max_joining)).collect::<Option<_>>();
        Ok((links.ok_or(LinkError::PathInUse(shown))?, Address { site: self.site.clone(), urls }))
    }
}

impl std::fmt::Debug for Listener {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Listener").field("addresses", &self.addresses()).finish_non_exhaustive()
    }
}

/// Where a listener is, and what it presents there.
struct Site {
    urls: Vec<JoinUrl>,
    addresses: Vec<SocketAddr>,
    keeper: Option<Keeper>,
    #[cfg(feature = "metrics")]
    newcomers: Newcomers,
}

/// A server's links on one listener, and how clients reach them.
pub(crate) type Entrance = (Vec<ThreadLink>, Address);

/// Where one server is on a listener.
pub(crate) struct Address {
    site: Arc<Site>,
    urls: Vec<JoinUrl>,
}

impl Address {
    /// The URLs with the pins of this moment.
    pub(crate) fn join_urls(&self) -> impl Iterator<Item = String> {
        self.urls.iter().map(|url| links::with_pins(url.clone(), self.site.keeper.as_ref()).to_string())
    }

    pub(crate) fn bound(&self) -> &[SocketAddr] {
        &self.site.addresses
    }

    /// The count of the listener's handshakes, with the address that it goes by.
    #[cfg(feature = "metrics")]
    pub(crate) fn handshakes(&self) -> Option<(SocketAddr, Newcomers)> {
        Some((*self.bound().first()?, self.site.newcomers.clone()))
    }
}

/// Sets up a [`Listener`]. Its options hold for all its matches, in place of their own.
#[derive(Debug)]
#[must_use]
pub struct ListenerBuilder {
    urls: Vec<String>,
    origins: Vec<String>,
    pub(crate) options: ListenOptions,
    io: Option<IoThread>,
    timeout: Duration,
    join_timeout: Duration,
    handshakes_per_second: u64,
}

impl ListenerBuilder {
    /// Adds a place to listen at, with no path. Port 0 picks a free port.
    pub fn listen(mut self, url: impl Into<String>) -> Self {
        self.urls.push(url.into());
        self
    }

    /// As [`ServerBuilder::certificate`](crate::ServerBuilder::certificate).
    pub fn certificate(mut self, certificate: Certificate) -> Self {
        self.options.certificate = certificate;
        self
    }

    /// As [`ServerBuilder::advertised_host`](crate::ServerBuilder::advertised_host).
    pub fn advertised_host(mut self, host: impl Into<String>) -> Self {
        self.options.advertised_host = Some(host.into());
        self
    }

    /// As [`ServerBuilder::allow_origin`](crate::ServerBuilder::allow_origin).
    pub fn allow_origin(mut self, origin: impl Into<String>) -> Self {
        self.origins.push(origin.into());
        self
    }

    /// As [`ServerBuilder::allow_insecure`](crate::ServerBuilder::allow_insecure).
    pub fn allow_insecure(mut self) -> Self {
        self.options.allow_insecure = true;
        self
    }

    /// Shares an I/O thread, in place of starting one.
    pub fn io_thread(mut self, io: &IoThread) -> Self {
        self.io = Some(io.clone());
        self
    }

    /// Sets how long a connection may go without a packet. The default is that of [`ServerConfig::timeout`].
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sets how long a client may take to ask for its match, which it does when it first polls after connecting.
    /// The default is that of [`ServerConfig::join_timeout`], which starts to run only then.
    pub fn join_timeout(self, join_timeout: Duration) -> Self {
        Self { join_timeout, ..self }
    }

    /// Sets [`ServerConfig::handshakes_per_second`], which counts over all matches.
    pub fn handshakes_per_second(self, handshakes_per_second: u64) -> Self {
        Self { handshakes_per_second, ..self }
    }

    /// Starts the listener.
    pub fn start(self) -> Result<Listener, LinkError> {
        let has_path = |url: &String| url.parse().is_ok_and(|url: JoinUrl| !url.path().is_empty());
        Error::check_options(&[
            ("listen", !self.urls.is_empty(), "given at least one URL"),
            (
                "listen",
                !self.urls.iter().any(has_path),
                "given URLs with no path, since each match has its own",
            ),
            ("timeout", !self.timeout.is_zero(), "above zero"),
            ("join_timeout", !self.join_timeout.is_zero(), "above zero"),
            ("handshakes_per_second", self.handshakes_per_second > 0, "above zero"),
        ])?;
        let routing = Routing::ByPath(self.join_timeout);
        let (boards, site) = self.open(routing)?;
        Ok(Listener { boards: boards.into(), site })
    }

    /// Starts a listener whose one server gets every connection, whatever its path.
    pub(crate) fn start_sole(self, config: &ServerConfig, clock: &Clock) -> Result<Entrance, LinkError> {
        let builder = self.timeout(config.timeout).handshakes_per_second(config.handshakes_per_second);
        let (boards, site) = builder.open(Routing::Sole(clock))?;
        let links = boards.into_iter().map(Switchboard::into_sole).collect();
        Ok((links, Address { urls: site.urls.clone(), site }))
    }

    /// Refuses the options that a match would seem to have, and that only its listener can apply.
    pub(crate) fn check_for_match(&self) -> Result<(), LinkError> {
        const RULE: &str = "set on the listener, and not on a match that listens on it";
        let listens = !self.urls.is_empty();
        Error::check_options(&[
            ("allow_origin", listens || self.origins.is_empty(), RULE),
            ("certificate", listens || self.options.certificate.is_default(), RULE),
            ("advertised_host", listens || self.options.advertised_host.is_none(), RULE),
        ])?;
        Ok(())
    }

    fn open(self, routing: Routing<'_>) -> Result<(Vec<Arc<Switchboard>>, Arc<Site>), LinkError> {
        let Self { urls, origins, mut options, mut io, .. } = self;
        options.origins = Origins::only(origins)?;
        options.limits.timeout = self.timeout;
        options.newcomers = Newcomers::new(self.handshakes_per_second);
        let mut site = Site {
            urls: Vec::new(),
            addresses: Vec::new(),
            keeper: None,
            #[cfg(feature = "metrics")]
            newcomers: options.newcomers.clone(),
        };
        let mut boards = Vec::new();
        for url in urls {
            let thread = io.take().map_or_else(IoThread::new, Ok)?;
            let opened = links::open(io.insert(thread), routing, &url, &options, &mut site.keeper)?;
            tracing::info!("listening at {}", links::with_pins(opened.url.clone(), site.keeper.as_ref()));
            boards.extend([opened.board].into_iter().chain(opened.fallback));
            site.urls.push(opened.url);
            site.addresses.extend(opened.addresses);
        }
        Ok((boards, Arc::new(site)))
    }
}
