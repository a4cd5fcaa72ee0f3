//! `lanewire mesh`: hosts, joins and finds chats in a peer session.

use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Result, ensure};
use lanewire_mesh::{Discovery, Found, Guid, Peer, PeerBuilder};
use serde::Serialize;

use crate::output::{Output, one_line};
use crate::{chat, numbers};

const CHAT_HELP: &str = "Each line of standard input goes to every other player.\n\
    The protocol is not encrypted: anyone on the path can read the chat and the password.";

/// Chat in a session without a server, over DirectPlay 8, which is not encrypted
#[derive(clap::Subcommand)]
pub(crate) enum Mesh {
    Host(Host),
    Join(Join),
    Find(Find),
}

impl Mesh {
    pub(super) fn run(self, output: Output) -> Result<()> {
        match self {
            Self::Host(command) => command.run(output),
            Self::Join(command) => command.run(output),
            Self::Find(command) => command.run(output),
        }
    }
}

#[derive(clap::Args)]
struct Chatter {
    /// The application, such as 61ef80da-691b-4247-9add-1c7bed2bc13e; every player gives the same
    #[arg(long, value_name = "GUID")]
    app: Guid,
    /// Your name in the chat
    #[arg(long)]
    name: String,
    /// Leave after this many seconds in the session [default: at the end of standard input]
    #[arg(long, value_name = "S", value_parser = numbers::seconds)]
    seconds: Option<Duration>,
    /// The session's password
    #[arg(long, value_name = "TEXT")]
    password: Option<String>,
    /// Require signed packets, which those who cannot see the traffic cannot forge
    #[arg(long)]
    signing: bool,
    /// Seconds that a player may be silent before it counts as lost; give every player the same [default: 8]
    #[arg(long, value_name = "S", value_parser = numbers::seconds)]
    timeout: Option<Duration>,
}

impl Chatter {
    fn builder(&self) -> PeerBuilder {
        let mut builder = Peer::builder(self.app).name(&self.name).signing(self.signing);
        if let Some(password) = &self.password {
            builder = builder.password(password);
        }
        if let Some(timeout) = self.timeout {
            builder = builder.timeout(timeout);
        }
        builder
    }
}

/// Start a chat, which goes on under another player when you leave
#[derive(clap::Args)]
#[command(allow_negative_numbers = true, after_help = CHAT_HELP)]
pub(crate) struct Host {
    /// Where to listen, such as 0.0.0.0:2302; port 0 picks a port
    #[arg(long, value_name = "HOST:PORT")]
    listen: String,
    #[command(flatten)]
    chatter: Chatter,
    /// The name that `find` shows [default: your own]
    #[arg(long, value_name = "NAME")]
    session_name: Option<String>,
    /// The most players at once, with the host [default: 128]
    #[arg(long, value_name = "N", value_parser = numbers::count::<1, 128>)]
    max_players: Option<usize>,
    /// Answer `find` on port 6073 too, where DirectPlay games search
    #[arg(long)]
    well_known_port: bool,
}

impl Host {
    fn run(self, output: Output) -> Result<()> {
        let mut builder =
            self.chatter.builder().session_name(self.session_name.as_ref().unwrap_or(&self.chatter.name));
        if let Some(players) = self.max_players {
            builder = builder.max_players(players as u32);
        }
        if self.well_known_port {
            builder = builder.discovery(Discovery::WellKnownPort);
        }
        chat::run(builder.host(&self.listen)?, self.chatter.seconds, output)
    }
}

/// Join a chat
#[derive(clap::Args)]
#[command(allow_negative_numbers = true, after_help = CHAT_HELP)]
pub(crate) struct Join {
    /// Where the host is
    #[arg(value_name = "HOST:PORT")]
    address: String,
    #[command(flatten)]
    chatter: Chatter,
    /// Where to listen for the other players [default: any port, on every address]
    #[arg(long, value_name = "HOST:PORT")]
    listen: Option<String>,
}

impl Join {
    fn run(self, output: Output) -> Result<()> {
        let mut builder = self.chatter.builder();
        if let Some(listen) = self.listen {
            builder = builder.listen(listen);
        }
        chat::run(builder.connect(&self.address)?, self.chatter.seconds, output)
    }
}

/// List the sessions at an address
#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(crate) struct Find {
    /// A machine or a broadcast address, with a host's port or 6073
    #[arg(value_name = "HOST:PORT")]
    address: String,
    /// List only the sessions of this application [default: any]
    #[arg(long, value_name = "GUID")]
    app: Option<Guid>,
    /// How long to gather answers
    #[arg(long, value_name = "S", default_value = "1", value_parser = numbers::seconds)]
    seconds: Duration,
}

impl Find {
    fn run(self, output: Output) -> Result<()> {
        let found = lanewire_mesh::find(&self.address, self.app, self.seconds)?;
        let of_app = self.app.map(|app| format!(" of the application {app}")).unwrap_or_default();
        ensure!(!found.is_empty(), "no session{of_app} answered at {}", self.address);
        found.into_iter().try_for_each(|found| output.report(&Listing::from(found)))
    }
}

#[derive(Serialize)]
struct Listing {
    address: SocketAddr,
    name: String,
    app: String,
    instance: String,
    players: u32,
    max_players: Option<u32>,
    password_required: bool,
    host_migration: bool,
    signed: bool,
    rtt_ms: f64,
}

impl From<Found> for Listing {
    fn from(Found { address, session, rtt, .. }: Found) -> Self {
        Self {
            address,
            name: session.name,
            app: session.application.to_string(),
            instance: session.instance.to_string(),
            players: session.player_count,
            max_players: session.max_players,
            password_required: session.password_required,
            host_migration: session.host_migration,
            signed: session.is_signed,
            rtt_ms: rtt.as_micros() as f64 / 1000.0,
        }
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} \"{}\", players: {}", self.address, one_line(&self.name), self.players)?;
        self.max_players.iter().try_for_each(|most| write!(f, " of {most}"))?;
        if self.password_required {
            f.write_str(", needs a password")?;
        }
        write!(f, ", round trip: {:.1} ms, app: {}", self.rtt_ms, self.app)
    }
}
