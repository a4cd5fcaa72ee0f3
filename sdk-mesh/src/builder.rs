//! The options of a peer, and the two ways to start one.

use std::net::SocketAddr;
use std::time::Duration;

use lanewire::IoThread;

use crate::session::Settings;
use crate::{Error, Guid, Peer, address};

/// Options for a [`Peer`]. Those that describe the session count only for [`host`](Self::host); a later host
/// takes them over from the first.
#[derive(Clone, Debug)]
#[must_use]
pub struct PeerBuilder {
    pub(crate) settings: Settings,
    listen: Option<String>,
    io: Option<IoThread>,
}

/// Where a host answers [`find`](crate::find).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Discovery {
    /// Nowhere.
    Off,
    /// On the port that players join.
    #[default]
    GamePort,
    /// There, and on [`DISCOVERY_PORT`](crate::DISCOVERY_PORT) in place of Windows' DPNSVR. Only one host on an
    /// address can have that port.
    WellKnownPort,
}

impl PeerBuilder {
    pub(crate) fn new(application: Guid) -> Self {
        Self { settings: Settings::new(application), listen: None, io: None }
    }

    /// The name of this peer's player.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.settings.name = name.into();
        self
    }

    /// Bytes that every player can read with this peer's player.
    pub fn data(mut self, data: impl Into<Vec<u8>>) -> Self {
        self.settings.data = data.into();
        self
    }

    /// Bytes that only the host gets, in [`Event::JoinRequest`](crate::Event::JoinRequest).
    pub fn join_data(mut self, data: impl Into<Vec<u8>>) -> Self {
        self.settings.join_data = data.into();
        self
    }

    /// The password that a host requires, or that a joiner gives. It crosses the network in the clear.
    pub fn password(mut self, password: impl Into<String>) -> Self {
        self.settings.password = password.into();
        self
    }

    /// The one session to join, or the GUID to host under. By default any is joined, and a host draws its own.
    pub fn instance(mut self, instance: Guid) -> Self {
        self.settings.instance = instance;
        self
    }

    /// The session's name.
    pub fn session_name(mut self, name: impl Into<String>) -> Self {
        self.settings.session_name = name.into();
        self
    }

    /// Bytes that describe the session, which a search returns too.
    pub fn session_data(mut self, data: impl Into<Vec<u8>>) -> Self {
        self.settings.session_data = data.into();
        self
    }

    /// How many players the session may have, with the host. The default, 0, is the most: 128.
    pub fn max_players(mut self, players: u32) -> Self {
        self.settings.max_players = players;
        self
    }

    /// Whether the oldest player takes over when the host leaves. It does by default.
    pub fn host_migration(mut self, on: bool) -> Self {
        self.settings.host_migration = on;
        self
    }

    /// Where the session's host answers searches.
    pub fn discovery(mut self, discovery: Discovery) -> Self {
        self.settings.discovery = discovery;
        self
    }

    /// Whether to require fast signing, which stops forgery by those who cannot see the traffic. A joiner signs
    /// anyway when its host does.
    pub fn signing(mut self, required: bool) -> Self {
        self.settings.signing = required;
        self
    }

    /// Whether each join waits for the game's answer to [`Event::JoinRequest`](crate::Event::JoinRequest)
    /// while this peer is the host.
    pub fn vet_joins(mut self, on: bool) -> Self {
        self.settings.vet_joins = on;
        self
    }

    /// Whether each address that the host names waits for the game's answer to
    /// [`Event::AddressProposed`](crate::Event::AddressProposed) before anything is sent to it.
    pub fn vet_addresses(mut self, on: bool) -> Self {
        self.settings.vet_addresses = on;
        self
    }

    /// How long a player may be silent before it counts as lost: 8 s by default. Give every peer the same.
    /// A join or a request may take four times as long.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.settings.timeout = timeout;
        self
    }

    /// The `HOST:PORT` on which a joiner listens for the other players. By default it is any port, on every
    /// address of the machine.
    pub fn listen(mut self, address: impl Into<String>) -> Self {
        self.listen = Some(address.into());
        self
    }

    /// Runs on this thread, in place of one of the peer's own.
    pub fn io_thread(mut self, io: &IoThread) -> Self {
        self.io = Some(io.clone());
        self
    }

    /// Starts a session on `HOST:PORT`, such as `0.0.0.0:2302`. Port 0 picks a free one.
    pub fn host(self, address: &str) -> Result<Peer, Error> {
        Peer::start(self.settings, address::resolve(address)?, None, self.io)
    }

    /// Starts to join the session at `HOST:PORT`. [`Event::Connected`](crate::Event::Connected) or
    /// [`Event::Terminated`](crate::Event::Terminated) follows. It blocks only to look up a name.
    pub fn connect(self, address: &str) -> Result<Peer, Error> {
        let host = address::resolve(address)?;
        let local: SocketAddr = match &self.listen {
            Some(listen) => address::resolve(listen)?,
            None => address::any_port_for(host),
        };
        Peer::start(self.settings, local, Some(host), self.io)
    }
}
