//! The connections of a shared listener that have not yet said which match they want.
//!
//! An honest client says so within a round trip. So when there is no room the one that has waited longest goes, and
//! connections that stay silent cannot keep a newcomer out.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use lanewire_core::link::{
    CloseCode, ConnId, ConnInfo, Inbox, Incoming, LinkLimits, Mailbox, Reason, StreamId, network_of,
};
use lanewire_core::session::requested_path;

use crate::driver::FOREVER;

const MAX_GUESTS: usize = 1024;

/// Loopback may have more: it may be a proxy.
const MAX_PER_ADDRESS: usize = 128;

/// The most stream bytes that a connection may send without completing its `HELLO`, which is far smaller.
const MAX_BYTES: usize = 64 << 10;

/// The most of an unknown path that a close's text repeats.
const SHOWN_CHARS: usize = 80;

pub(super) struct Lobby {
    patience: Duration,
    /// Ids only grow, so the first has waited longest.
    guests: BTreeMap<ConnId, Guest>,
}

pub(super) struct Guest {
    info: ConnInfo,
    address: Option<IpAddr>,
    deadline: Instant,
    /// What has arrived on each stream. Datagrams are dropped, as the network might have.
    streams: BTreeMap<StreamId, Vec<u8>>,
}

impl Lobby {
    pub(super) fn new(patience: Duration) -> Self {
        Self { patience: patience.min(FOREVER), guests: BTreeMap::new() }
    }

    /// Adds a connection, and names the one that must make room for it.
    pub(super) fn enter(&mut self, now: Instant, conn: ConnId, info: ConnInfo) -> Option<(ConnId, Reason)> {
        let address = limited_address(&info);
        let mut alike = self.guests.iter().filter(|(_, guest)| address.is_some() && guest.address == address);
        let crowded = alike.next().filter(|_| 1 + alike.count() >= MAX_PER_ADDRESS);
        let oldest = || self.guests.first_key_value().filter(|_| self.guests.len() >= MAX_GUESTS);
        let evicted = crowded.or_else(oldest).map(|(conn, _)| *conn);
        self.guests
            .insert(conn, Guest { info, address, deadline: now + self.patience, streams: BTreeMap::new() });
        let text = "too many connections have not yet asked for a match, and this one has waited longest";
        evicted.map(|conn| (conn, Reason::new(CloseCode::SERVER_FULL, text)))
    }

    pub(super) fn guest(&mut self, conn: ConnId) -> Option<&mut Guest> {
        self.guests.get_mut(&conn)
    }

    pub(super) fn leave(&mut self, conn: ConnId) -> Option<Guest> {
        self.guests.remove(&conn)
    }

    /// The connection that has waited longest, and its deadline.
    pub(super) fn oldest(&self) -> Option<(ConnId, Instant)> {
        self.guests.first_key_value().map(|(conn, guest)| (*conn, guest.deadline))
    }
}

impl Guest {
    /// Takes what has arrived, and returns the path once the `HELLO` is whole.
    pub(super) fn hear(&mut self, arrivals: &mut Inbox) -> Result<Option<&str>, Reason> {
        while let Some((_, item, bytes)) = arrivals.pop() {
            if let Incoming::Stream { stream, .. } = item {
                self.streams.entry(stream).or_default().extend_from_slice(bytes);
            }
        }
        match requested_path(self.streams.get(&StreamId(0)).map_or(&[], Vec::as_slice))? {
            None if self.streams.values().map(Vec::len).sum::<usize>() > MAX_BYTES => Err(Reason::new(
                CloseCode::PROTOCOL,
                "the client sent over 64 KiB before it asked for a match",
            )),
            path => Ok(path),
        }
    }

    /// Puts all that the connection has said in the mailbox that its game will read.
    pub(super) fn replay(self, mailbox: &mut Mailbox, at: Duration) {
        mailbox.open(self.info);
        self.streams.iter().for_each(|(stream, bytes)| mailbox.push_stream(at, *stream, bytes));
    }
}

pub(super) fn limited_address(info: &ConnInfo) -> Option<IpAddr> {
    info.address.map(|address| network_of(address.ip())).filter(|ip| !ip.is_loopback())
}

/// The bounds of a mailbox that no game reads. It is emptied after each delivery.
pub(super) fn limits() -> LinkLimits {
    LinkLimits { inbox_bytes: 16 << 10, ..LinkLimits::default() }
}

pub(super) fn too_late() -> Reason {
    Reason::new(CloseCode::TIMEOUT, "the client did not ask for a match within the listener's `join_timeout`")
}

pub(super) fn no_match(path: &str) -> Reason {
    let shown: String = if path.is_empty() { "/" } else { path }.chars().take(SHOWN_CHARS).collect();
    let cut = if shown.len() < path.len() { "..." } else { "" };
    let text = format!("no match has the path {shown:?}{cut}; it may have ended, or not yet started");
    Reason::new(CloseCode::NO_MATCH, text)
}

#[cfg(test)]
mod tests {
    use lanewire_core::link::Transport;

    use super::*;

    /// Enters connections from these addresses in turn, and returns those that had to go.
    fn evicted(addresses: impl IntoIterator<Item = String>) -> Vec<u64> {
        let mut lobby = Lobby::new(Duration::from_secs(1));
        let enter = |(address, id): (String, u64)| {
            let address = Some(address.parse().unwrap());
            let info = ConnInfo { transport: Transport::Quic, address, max_datagram: 1000 };
            let (conn, _) = lobby.enter(Instant::now(), ConnId(id), info)?;
            lobby.leave(conn).map(|_| conn.0)
        };
        addresses.into_iter().zip(0..).filter_map(enter).collect()
    }

    #[test]
    fn a_crowded_address_loses_only_its_own_oldest() {
        let crowd = (0..MAX_PER_ADDRESS + 2).map(|n| format!("[2001:db8::{n:x}]:1"));
        assert_eq!(evicted(["192.0.2.1:1".into()].into_iter().chain(crowd)), [1, 2]);
    }

    #[test]
    fn a_full_lobby_loses_its_oldest_and_loopback_may_fill_it() {
        assert_eq!(evicted((0..MAX_GUESTS + 2).map(|_| "127.0.0.1:1".into())), [0, 1]);
    }

    #[test]
    fn an_unknown_path_is_repeated_short_and_escaped() {
        let reason = no_match(&format!("/a\n\u{1b}[2J\"{}", "x".repeat(5000)));
        let text = reason.text();
        assert!(
            text.contains(r#""/a\n\u{1b}[2J\"xx"#) && text.contains("x\"...;") && text.len() < 200,
            "{text}"
        );
    }
}
