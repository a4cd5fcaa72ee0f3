//! The client's state. Each file beside this one holds one part of what it does.

#[cfg(feature = "bridge")]
mod bridge;
mod config;
mod entities;
mod event;
mod game;
mod inputs;
mod lifecycle;
mod maps;
mod receive;
mod relations;
mod resume;
mod scene;
mod send;
mod stats;
mod timing;

use std::collections::VecDeque;
use std::time::Duration;

pub use self::config::{ClientConfig, Interpolation};
pub use self::event::ClientEvent;
use self::game::Game;
pub use self::scene::Scene;
use crate::error::Error;
use crate::ids::{PeerId, Tick};
use crate::lanes::Connection;
use crate::link::{Disconnect, Outbox};
use crate::schema::Schema;
use crate::session::handshake::MAX_PATH;

/// Where a client's session stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClientStatus {
    /// Dialling the server, or waiting to be admitted.
    Connecting,
    /// In the session.
    Connected,
    /// In the session, between an `Away` and a `Back`.
    Away,
    /// Delivering its last reliable data.
    Closing,
    /// The session has ended, or never began.
    Disconnected,
}

/// The world stays readable after the session, so the last two stages keep it.
#[derive(Debug)]
enum Stage {
    Dialling,
    Greeting { connection: Box<Connection>, deadline: Duration },
    Playing(Box<Game>),
    Closing(Option<Box<Game>>),
    Closed(Option<Box<Game>>, Disconnect),
}

/// All that a game does with a client, apart from driving it: entities, messages and calls.
#[derive(Debug)]
pub struct ClientSession {
    config: ClientConfig,
    own_schema: Option<Schema>,
    /// That of the join URL.
    path: String,
    stage: Stage,
    /// Whether the latest bytes are still being decoded.
    reading: bool,
    polled_at: Duration,
    /// When the server, which has been silent for too long, is given up on.
    give_up_at: Option<Duration>,
    events: VecDeque<ClientEvent>,
    outbox: Outbox,
}

impl ClientSession {
    #[doc(hidden)]
    pub fn new(schema: Option<Schema>, config: ClientConfig) -> Result<Self, Error> {
        config.check()?;
        Ok(Self {
            config,
            own_schema: schema,
            path: String::new(),
            stage: Stage::Dialling,
            reading: false,
            polled_at: Duration::ZERO,
            give_up_at: None,
            events: VecDeque::new(),
            outbox: Outbox::default(),
        })
    }

    /// Names the match to ask for.
    #[doc(hidden)]
    pub fn at_path(self, path: &str) -> Result<Self, Error> {
        Error::check_limit("the URL's path", MAX_PATH, path.len())?;
        Ok(Self { path: path.into(), ..self })
    }

    /// Where the session stands.
    pub fn status(&self) -> ClientStatus {
        match &self.stage {
            Stage::Dialling | Stage::Greeting { .. } => ClientStatus::Connecting,
            Stage::Playing(game) if game.outage.is_some() => ClientStatus::Away,
            Stage::Playing(_) => ClientStatus::Connected,
            Stage::Closing(_) => ClientStatus::Closing,
            Stage::Closed(..) => ClientStatus::Disconnected,
        }
    }

    /// How the session ended, once it has.
    pub fn disconnect_reason(&self) -> Option<&Disconnect> {
        if let Stage::Closed(_, disconnect) = &self.stage { Some(disconnect) } else { None }
    }

    /// The client's own schema. A client without one has the server's, once it has connected.
    pub fn schema(&self) -> Option<&Schema> {
        self.own_schema.as_ref().or(self.game().ok().map(|game| &game.binding.local))
    }

    /// This client's id, once it has connected.
    pub fn peer_id(&self) -> Option<PeerId> {
        self.game().ok().map(|game| game.peer)
    }

    /// The server's ticks a second, once the client has connected.
    pub fn tick_rate(&self) -> Option<u32> {
        self.game().ok().map(|game| game.tick_rate)
    }

    /// The newest tick that the server is known to have reached, or 0 before connecting.
    pub fn server_tick(&self) -> Tick {
        self.game().map_or(Tick(0), |game| game.receiver.tick)
    }

    /// Whether the `Synced` event has come for the map that the client is in.
    pub fn is_synced(&self) -> bool {
        self.game().is_ok_and(|game| game.synced)
    }

    fn game(&self) -> Result<&Game, Error> {
        match &self.stage {
            Stage::Playing(game) | Stage::Closing(Some(game)) | Stage::Closed(Some(game), _) => Ok(game),
            _ => Err(Error::NotConnected),
        }
    }

    fn playing(&mut self) -> Result<&mut Game, Error> {
        if let Stage::Playing(game) = &mut self.stage { Ok(game) } else { Err(Error::NotConnected) }
    }
}
