//! Prints a session's events, as a chat for people or as the JSON that `docs/cli.md` describes.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::net::{SocketAddr, UdpSocket};

use anyhow::Result;
use lanewire_mesh::{Departure, Event, Player, PlayerId, Termination};
use serde::Serialize;

use crate::output::{Output, one_line};

pub(super) struct Transcript {
    output: Output,
    own_address: SocketAddr,
    /// As of the last event. The peer's own list may already lack the sender of a message.
    names: HashMap<PlayerId, String>,
}

impl Transcript {
    pub(super) fn new(own_address: SocketAddr, output: Output) -> Self {
        Self { output, own_address, names: HashMap::new() }
    }

    pub(super) fn record(&mut self, event: &Event) -> Result<()> {
        self.learn(event);
        let entry = match event {
            Event::PlayerCreated(player) => Entry::PlayerCreated(self.who(player)),
            Event::PlayerDestroyed { player, reason, .. } => {
                Entry::PlayerDestroyed { player: self.who(player), reason: departure(*reason) }
            }
            Event::Data { from, data: bytes, .. } => Entry::Data {
                id: from.to_bits(),
                name: self.names.get(from).map_or("", String::as_str),
                text: String::from_utf8_lossy(bytes),
            },
            Event::HostMigrated(player) => Entry::HostMigrated(self.who(player)),
            Event::Terminated(why) => Entry::Terminated { reason: termination(why), text: why.to_string() },
            _ => return Ok(()),
        };
        match self.output {
            Output::Text if !is_news(event) => Ok(()),
            output => output.report(&entry),
        }
    }

    fn learn(&mut self, event: &Event) {
        match event {
            Event::PlayerCreated(player) | Event::PlayerUpdated(player) => {
                self.names.insert(player.id, player.name.clone());
                if let Some(other) = player.address.filter(|_| self.own_address.ip().is_unspecified()) {
                    self.own_address = as_seen_from(other, self.own_address).unwrap_or(self.own_address);
                }
            }
            Event::PlayerDestroyed { player, .. } => _ = self.names.remove(&player.id),
            _ => {}
        }
    }

    fn who<'a>(&self, player: &'a Player) -> Who<'a> {
        let Player { id, name, is_host, is_local, .. } = player;
        let address = if *is_local { Some(self.own_address) } else { player.address };
        Who { id: id.to_bits(), name, is_host: *is_host, is_local: *is_local, address }
    }
}

/// Nobody can join `0.0.0.0`, so this asks the system which address it sends to `other` from. It sends nothing.
fn as_seen_from(other: SocketAddr, own: SocketAddr) -> Option<SocketAddr> {
    let socket = UdpSocket::bind((own.ip(), 0)).ok()?;
    socket.connect(other).ok()?;
    Some((socket.local_addr().ok()?.ip().to_canonical(), own.port()).into())
}

/// A reader need not be told that everyone is gone when it leaves, and finds a failure on standard error.
fn is_news(event: &Event) -> bool {
    match event {
        Event::PlayerDestroyed { player, reason, .. } => {
            !player.is_local && *reason != Departure::SessionEnded
        }
        Event::Terminated(why) => matches!(why, Termination::Closed { .. }),
        _ => true,
    }
}

fn departure(reason: Departure) -> &'static str {
    match reason {
        Departure::Left => "left",
        Departure::Lost => "lost",
        Departure::Removed => "removed",
        Departure::SessionEnded => "session_ended",
        _ => "other",
    }
}

fn termination(why: &Termination) -> &'static str {
    match why {
        Termination::Closed { .. } => "closed",
        Termination::Refused { .. } => "refused",
        Termination::Unreachable => "unreachable",
        Termination::Signing => "signing",
        Termination::JoinTimedOut => "join_timed_out",
        Termination::NotReachable(_) => "not_reachable",
        Termination::Removed { .. } => "removed",
        Termination::HostLost => "host_lost",
        Termination::Protocol => "protocol",
        Termination::Stalled => "stalled",
        _ => "other",
    }
}

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Entry<'a> {
    PlayerCreated(Who<'a>),
    PlayerDestroyed {
        #[serde(flatten)]
        player: Who<'a>,
        reason: &'static str,
    },
    Data {
        id: u32,
        name: &'a str,
        text: Cow<'a, str>,
    },
    HostMigrated(Who<'a>),
    Terminated {
        reason: &'static str,
        text: String,
    },
}

impl fmt::Display for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PlayerCreated(host) if host.is_host => write!(f, "* {host} is the host{}", host.at()),
            Self::PlayerCreated(player) => write!(f, "* {player} is here"),
            Self::PlayerDestroyed { player, reason } => write!(f, "* {player} is gone ({reason})"),
            Self::Data { name, text, .. } => write!(f, "<{}> {}", one_line(name), one_line(text)),
            Self::HostMigrated(host) => write!(f, "* {host} is now the host{}", host.at()),
            Self::Terminated { .. } => f.write_str("* you left"),
        }
    }
}

#[derive(Serialize)]
struct Who<'a> {
    id: u32,
    name: &'a str,
    is_host: bool,
    is_local: bool,
    address: Option<SocketAddr>,
}

impl Who<'_> {
    fn at(&self) -> String {
        self.address.map(|address| format!(", at {address}")).unwrap_or_default()
    }
}

impl fmt::Display for Who<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", one_line(self.name), if self.is_local { " (you)" } else { "" })
    }
}
