//! The client that a game holds: a session, its link and its clock.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use lanewire_core::link::memory::FaultControl;
use lanewire_core::link::{CloseCode, Faults, JoinUrl, Link, LinkLimits, Reason, Redial};
use lanewire_core::schema::Schema;
use lanewire_core::session::{ClientConfig, ClientEvent, ClientSession, Endpoint};

use crate::clock::Clock;
use crate::link_options::ConnectOptions;
use crate::links::connect;
use crate::wait::Waiter;
use crate::{Error, IoThread, LinkError, Server};

/// A player's end of a session.
///
/// In each frame, [`poll`](Self::poll) until there are no more events, send input, and
/// [`flush`](Self::flush). Entities, messages and calls are the methods of [`ClientSession`], which a
/// client dereferences to.
///
/// Dropping it [closes](Self::close) it. The last user of an I/O thread waits for that to finish.
pub struct Client {
    endpoint: Endpoint<ClientSession, Box<dyn Link + Send>>,
    clock: Clock,
    waiter: Waiter,
}

impl Client {
    /// Starts to connect to a server's join URL, and returns at once. The first event is `Connected`, or
    /// `Disconnected` with the cause.
    ///
    /// With `None` for a schema, the client takes the server's.
    pub fn connect(url: &str, schema: impl Into<Option<Schema>>) -> Result<Self, LinkError> {
        Self::builder(schema).connect(url)
    }

    /// Starts to set up a client.
    pub fn builder(schema: impl Into<Option<Schema>>) -> ClientBuilder {
        ClientBuilder {
            schema: schema.into(),
            config: ClientConfig::default(),
            options: ConnectOptions::default(),
            io: None,
        }
    }

    /// The next event, or `None` once all that had arrived has been handled.
    ///
    /// If the game has not flushed since the last round of polling, the next round flushes first.
    pub fn poll(&mut self) -> Option<ClientEvent> {
        let event = self.endpoint.poll(self.clock.now())?;
        match &event {
            ClientEvent::Connected(peer) => tracing::debug!("connected as {peer}"),
            ClientEvent::Away(why) => tracing::debug!("away: {why}"),
            ClientEvent::Back => tracing::debug!("back"),
            ClientEvent::Disconnected(why) => tracing::debug!("disconnected: {why}"),
            _ => {}
        }
        Some(event)
    }

    /// Sends messages, calls, writes and acknowledgements now, in one hand-off to the I/O thread.
    pub fn flush(&mut self) {
        self.endpoint.flush(self.clock.now());
    }

    /// Flushes, and blocks until something has arrived for [`poll`](Self::poll). Returns false if `timeout`
    /// passed first. What arrived may give no event.
    pub fn wait(&mut self, timeout: Duration) -> bool {
        self.flush();
        self.waiter.wait(&mut self.endpoint, &self.clock, timeout)
    }

    /// Gives up the link and resumes over a new one, without waiting for `timeout`. Call it when the system says that
    /// the network has changed. `Away` follows, unless the client is away already.
    pub fn reconnect(&mut self) -> Result<(), Error> {
        self.endpoint.reconnect(self.clock.now())
    }

    /// Ends the session, with [`CloseCode::CLOSED`] and this text.
    ///
    /// Reliable data is delivered first, for up to `linger`. Keep polling to learn from the `Disconnected`
    /// event whether it all arrived.
    pub fn close(&mut self, text: &str) {
        self.close_with(Reason::new(CloseCode::CLOSED, text));
    }

    /// Like [`close`](Self::close), with a code of the game's own.
    pub fn close_with(&mut self, reason: Reason) {
        self.endpoint.close(self.clock.now(), reason);
    }
}

impl Deref for Client {
    type Target = ClientSession;

    fn deref(&self) -> &ClientSession {
        &self.endpoint.session
    }
}

impl DerefMut for Client {
    fn deref_mut(&mut self) -> &mut ClientSession {
        &mut self.endpoint.session
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.close("");
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("status", &self.status()).finish_non_exhaustive()
    }
}

/// Sets up a [`Client`].
#[derive(Debug)]
#[must_use]
pub struct ClientBuilder {
    schema: Option<Schema>,
    config: ClientConfig,
    options: ConnectOptions,
    io: Option<IoThread>,
}

/// Makes a client reach a `quic://` URL over WebTransport, as a page of this origin would.
pub fn with_webtransport(mut builder: ClientBuilder, origin: &str) -> ClientBuilder {
    builder.options.webtransport_origin = Some(origin.into());
    builder
}

impl ClientBuilder {
    /// Sets what the server's admission step is shown, such as a name.
    pub fn join_data(self, data: impl Into<Vec<u8>>) -> Self {
        self.config(|config| config.join_data = data.into())
    }

    /// Sets the join ticket, for a server that requires one.
    pub fn ticket(self, ticket: impl Into<String>) -> Self {
        self.config(|config| config.ticket = ticket.into())
    }

    /// Takes over the session that had this [token](ClientSession::resume_token), in place of joining afresh.
    pub fn resume_token(self, token: impl Into<String>) -> Self {
        self.config(|config| config.resume_token = token.into())
    }

    /// Changes options and limits.
    pub fn config(mut self, change: impl FnOnce(&mut ClientConfig)) -> Self {
        change(&mut self.config);
        self
    }

    /// Trusts the certificates in this PEM text as roots, beside the system's, for a URL with no pin.
    pub fn root_certificates(mut self, pem: impl Into<Vec<u8>>) -> Self {
        self.options.roots_pem.push(pem.into());
        self
    }

    /// Allows `ws://`, `gns://` and `enet://` URLs, and accepts any certificate for a URL with no pin. Anyone
    /// on the path can then pose as the server.
    pub fn allow_insecure(mut self) -> Self {
        self.options.allow_insecure = true;
        self
    }

    /// Shares an I/O thread, in place of starting one.
    pub fn io_thread(mut self, io: &IoThread) -> Self {
        self.io = Some(io.clone());
        self
    }

    /// Starts to connect to a server's join URL, and returns at once.
    pub fn connect(self, url: &str) -> Result<Client, LinkError> {
        let (clock, options) = (Clock::real(), ConnectOptions { limits: self.limits(), ..self.options });
        let session =
            ClientSession::new(self.schema, self.config)?.at_path(url.parse::<JoinUrl>()?.path())?;
        let (io, url, dial_clock) = (self.io.map_or_else(IoThread::new, Ok)?, url.to_owned(), clock.clone());
        let dial = move || connect(&io, &dial_clock, &url, &options);
        let link = dial()?;
        let again = move || dial().map_err(|error| Reason::new(CloseCode::LINK, error.to_string()));
        Ok(assemble(session, Box::new(Redial::new(link, again)), clock))
    }

    /// Starts to connect to a server in this process, with no socket: for the host of a listen server, or
    /// single player. The client may then move to another thread.
    pub fn connect_local(self, server: &Server) -> Result<Client, LinkError> {
        Ok(self.connect_simulated(server, Faults::default(), 0)?.0)
    }

    /// Like [`connect_local`](Self::connect_local), through a link with seeded faults, which the returned
    /// control changes while it runs. See [`sim`](crate::sim).
    pub fn connect_simulated(
        self,
        server: &Server,
        faults: Faults,
        seed: u64,
    ) -> Result<(Client, FaultControl), LinkError> {
        let limits = self.limits();
        let session = ClientSession::new(self.schema, self.config)?;
        let (link, control) = server.local.connect(server.clock.now(), limits, faults, seed);
        Ok((assemble(session, Box::new(link), server.clock.clone()), control))
    }

    fn limits(&self) -> LinkLimits {
        LinkLimits { timeout: self.config.timeout, ..self.options.limits }
    }
}

fn assemble(session: ClientSession, link: Box<dyn Link + Send>, clock: Clock) -> Client {
    let mut endpoint = Endpoint::new(session);
    endpoint.add_link(link);
    Client { endpoint, clock, waiter: Waiter::default() }
}
