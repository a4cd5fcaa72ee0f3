//! The server that a game holds: a session, its links and its clock.

use std::net::SocketAddr;
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use lanewire_core::link::{CloseCode, Link, LinkLimits, Reason, memory};
use lanewire_core::schema::Schema;
use lanewire_core::session::{Admission, Endpoint, ServerConfig, ServerEvent, ServerSession};
use ring::rand::SystemRandom;

use crate::clock::Clock;
use crate::link_options::Congestion;
use crate::listener::Address;
#[cfg(feature = "metrics")]
use crate::metrics::{Metrics, Recorder};
use crate::occupancy::Occupancy;
use crate::tickets::{Checker, Tickets};
use crate::wait::Waiter;
use crate::{Certificate, IoThread, LinkError, Listener, ListenerBuilder};

/// An authoritative server.
///
/// In each step of the game, [`poll`](Self::poll) until there are no more events, change the world, and
/// [`tick`](Self::tick). Peers, entities, messages and calls are the methods of [`ServerSession`], which
/// a server dereferences to.
///
/// Dropping it [closes](Self::close) it. The last user of an I/O thread waits for that to finish.
pub struct Server {
    endpoint: Endpoint<ServerSession, Box<dyn Link + Send>>,
    pub(crate) clock: Clock,
    pub(crate) local: memory::Dialer,
    pub(crate) occupancy: Occupancy,
    waiter: Waiter,
    reached_at: Vec<Address>,
    addresses: Vec<SocketAddr>,
    #[cfg(feature = "metrics")]
    recorder: Option<Recorder>,
}

impl Server {
    /// Starts a server with the default options that listens at `url`, such as `quic://0.0.0.0:7777`.
    pub fn listen(url: &str, schema: Schema) -> Result<Self, LinkError> {
        Self::builder(schema).listen(url).start()
    }

    /// Starts to set up a server. One that listens nowhere has only local clients, and no thread.
    pub fn builder(schema: Schema) -> ServerBuilder {
        ServerBuilder {
            schema,
            config: ServerConfig::default(),
            own: Listener::builder(),
            shared: Vec::new(),
            tickets: None,
            #[cfg(feature = "metrics")]
            metrics: None,
            clock: Clock::real(),
        }
    }

    /// What players pass to [`Client::connect`](crate::Client::connect): the first of
    /// [`join_urls`](Self::join_urls), or an empty string if the server listens nowhere.
    pub fn join_url(&self) -> String {
        self.reached_at.iter().flat_map(Address::join_urls).next().unwrap_or_default()
    }

    /// A URL for each place that the server listens at, with the real port and the certificate's pins.
    ///
    /// The pins change when a self-signed certificate rotates, so ask again rather than keep a URL for weeks.
    pub fn join_urls(&self) -> Vec<String> {
        self.reached_at.iter().flat_map(Address::join_urls).collect()
    }

    /// The addresses really bound.
    pub fn addresses(&self) -> &[SocketAddr] {
        &self.addresses
    }

    /// The next event, or `None` once all that had arrived has been handled.
    ///
    /// Acknowledgements and timeouts are handled here too, so poll to `None` in every tick.
    pub fn poll(&mut self) -> Option<ServerEvent> {
        let now = self.clock.now();
        let event = self.endpoint.poll(now)?;
        self.occupancy.observe(&event, now);
        match &event {
            ServerEvent::Joined(peer) => tracing::debug!("{peer} joined"),
            ServerEvent::Away(peer, why) => tracing::debug!("{peer} is away: {why}"),
            ServerEvent::Back { peer, .. } => tracing::debug!("{peer} is back"),
            ServerEvent::Left(peer, why) => tracing::debug!("{peer} left: {why}"),
            ServerEvent::JoinFailed(peer, why) => tracing::debug!("{} did not join: {why}", peer.id),
            _ => {}
        }
        #[cfg(feature = "metrics")]
        if let Some(recorder) = &mut self.recorder {
            recorder.event(&self.endpoint.session, &event);
        }
        Some(event)
    }

    /// Ends the tick, and sends its state, calls and messages in one hand-off to the I/O thread.
    pub fn tick(&mut self) {
        let now = self.clock.now();
        #[cfg(feature = "metrics")]
        if let Some(recorder) = &mut self.recorder {
            recorder.time_tick(|| self.endpoint.tick(now));
            return recorder.sample(&self.endpoint.session, now);
        }
        self.endpoint.tick(now);
    }

    /// Takes the place of [`tick`](Self::tick) while the game hibernates. Clients still join, leave and exchange
    /// messages, and none gives up on the server, but no state is sent and the tick's number stays.
    ///
    /// Only if a call that names an entity is waiting does it end the tick.
    pub fn idle(&mut self) {
        self.endpoint.idle(self.clock.now());
        #[cfg(feature = "metrics")]
        if let Some(recorder) = &mut self.recorder {
            recorder.sample(&self.endpoint.session, self.clock.now());
        }
    }

    /// Sends messages, and calls that name no entity, without waiting for the tick.
    pub fn flush(&mut self) {
        self.endpoint.flush(self.clock.now());
    }

    /// Blocks until something has arrived for [`poll`](Self::poll), and returns false if `timeout` passed
    /// first. What arrived may be only an acknowledgement, which gives no event.
    pub fn wait(&mut self, timeout: Duration) -> bool {
        self.waiter.wait(&mut self.endpoint, &self.clock, timeout)
    }

    /// Ends the tick and every session, with [`CloseCode::CLOSED`] and this text, and admits nobody again.
    ///
    /// Reliable data is delivered first, for up to `linger`. Keep polling to learn from each `Left` event
    /// whether it all arrived.
    pub fn close(&mut self, text: &str) {
        self.close_with(Reason::new(CloseCode::CLOSED, text));
    }

    /// Like [`close`](Self::close), with a code of the game's own.
    pub fn close_with(&mut self, reason: Reason) {
        self.endpoint.close(self.clock.now(), &reason);
    }
}

impl Deref for Server {
    type Target = ServerSession;

    fn deref(&self) -> &ServerSession {
        &self.endpoint.session
    }
}

impl DerefMut for Server {
    fn deref_mut(&mut self) -> &mut ServerSession {
        &mut self.endpoint.session
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // A game that panicked may have left its tick half done, which clients must not see.
        if !std::thread::panicking() {
            self.close("the server shut down");
        }
    }
}

impl std::fmt::Debug for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Server").field("join_urls", &self.join_urls()).finish_non_exhaustive()
    }
}

/// Sets up a [`Server`].
#[derive(Debug)]
#[must_use]
pub struct ServerBuilder {
    schema: Schema,
    config: ServerConfig,
    own: ListenerBuilder,
    shared: Vec<(Listener, String)>,
    tickets: Option<Tickets>,
    #[cfg(feature = "metrics")]
    metrics: Option<(Metrics, String)>,
    clock: Clock,
}

/// Makes a server run another congestion controller, to compare it with the default.
pub fn with_congestion(mut builder: ServerBuilder, congestion: Congestion) -> ServerBuilder {
    builder.own.options.congestion = congestion;
    builder
}

impl ServerBuilder {
    /// Adds a place to listen at. Port 0 picks a free port.
    pub fn listen(mut self, url: impl Into<String>) -> Self {
        self.own = self.own.listen(url);
        self
    }

    /// Makes the server the match at `path`, such as `/eu/42`, on a listener that it shares with others.
    ///
    /// The path is free again once the server is dropped. The listener's certificate, origins, advertised host,
    /// `timeout` and `handshakes_per_second` hold there, and this builder's only where it [listens](Self::listen) itself.
    pub fn listen_on(mut self, listener: &Listener, path: impl Into<String>) -> Self {
        self.shared.push((listener.clone(), path.into()));
        self
    }

    /// Sets who decides whether a client may join.
    pub fn admission(self, admission: Admission) -> Self {
        self.config(|config| config.admission = admission)
    }

    /// Admits only clients that have one of these tickets, local ones too. The others are closed with
    /// [`CloseCode::TICKET`] before they are sent anything, and before any `JoinRequest`.
    pub fn tickets(mut self, tickets: Tickets) -> Self {
        self.tickets = Some(tickets);
        self
    }

    /// Reports to this endpoint, with `name` as the label `match`, until the server is dropped.
    #[cfg(feature = "metrics")]
    pub fn metrics(mut self, metrics: &Metrics, name: impl Into<String>) -> Self {
        self.metrics = Some((metrics.clone(), name.into()));
        self
    }

    /// Changes options and limits.
    pub fn config(mut self, change: impl FnOnce(&mut ServerConfig)) -> Self {
        change(&mut self.config);
        self
    }

    /// Presents this certificate, in place of a new self-signed one.
    pub fn certificate(mut self, certificate: Certificate) -> Self {
        self.own = self.own.certificate(certificate);
        self
    }

    /// Puts this host in the join URLs, where players do not reach the server at the address it listens on.
    pub fn advertised_host(mut self, host: impl Into<String>) -> Self {
        self.own = self.own.advertised_host(host);
        self
    }

    /// Adds an origin, such as `https://game.example`, whose pages may connect. With none, any page may.
    ///
    /// Only browsers state an origin, so this keeps out other sites' pages but no other program.
    pub fn allow_origin(mut self, origin: impl Into<String>) -> Self {
        self.own = self.own.allow_origin(origin);
        self
    }

    /// Allows `ws://`, `gns://` and `enet://` listeners, and a `ws://` fallback beside a `quic://`
    /// listener whose certificate is self-signed. Anyone on the path can read and change that traffic.
    pub fn allow_insecure(mut self) -> Self {
        self.own = self.own.allow_insecure();
        self
    }

    /// Shares an I/O thread, in place of starting one.
    pub fn io_thread(mut self, io: &IoThread) -> Self {
        self.own = self.own.io_thread(io);
        self
    }

    /// Takes the time from this clock, as do the server's local clients.
    pub fn clock(mut self, clock: &Clock) -> Self {
        self.clock = clock.clone();
        self
    }

    /// Starts the server.
    pub fn start(self) -> Result<Server, LinkError> {
        let Self { schema, config, own, shared, clock, .. } = self;
        if !shared.is_empty() {
            own.check_for_match()?;
        }
        let mut endpoint = Endpoint::<_, Box<dyn Link + Send>>::new(ServerSession::new(schema, config)?);
        endpoint
            .session
            .draw_secrets_from(|| Some(ring::rand::generate(&SystemRandom::new()).ok()?.expose()));
        if let Some(mut checker) = self.tickets.as_ref().map(Checker::new).transpose()? {
            let check = move |text: &str| checker.check(text).map_err(|refusal| refusal.to_string());
            endpoint.session.check_tickets_with(Box::new(check));
        }
        let config = endpoint.session.config();
        let listener = memory::Listener::new(LinkLimits { timeout: config.timeout, ..LinkLimits::default() });
        let mut entrances = vec![own.start_sole(config, &clock)?];
        for (listener, path) in shared {
            entrances.push(listener.attach(&path, &clock, config.max_joining)?);
        }
        let local = listener.dialer();
        endpoint.add_link(Box::new(listener));
        let (links, reached_at): (Vec<_>, Vec<_>) = entrances.into_iter().unzip();
        links.into_iter().flatten().for_each(|link| endpoint.add_link(Box::new(link)));
        let addresses = reached_at.iter().flat_map(Address::bound).copied().collect();
        #[cfg(feature = "metrics")]
        let listeners = reached_at.iter().filter_map(Address::handshakes).collect();
        #[cfg(feature = "metrics")]
        let recorder = self.metrics.map(|(to, name)| Recorder::new(to, name, listeners)).transpose()?;
        let occupancy = Occupancy::new(clock.now());
        Ok(Server {
            endpoint,
            clock,
            local,
            occupancy,
            waiter: Waiter::default(),
            reached_at,
            addresses,
            #[cfg(feature = "metrics")]
            recorder,
        })
    }
}
