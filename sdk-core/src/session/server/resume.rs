//! Keeps the seat of a peer whose link is lost, and gives it to the client that comes back with its token.

use std::fmt::{self, Write};
use std::time::Duration;

use super::peer::{Peer, Stage};
use super::{ServerEvent, ServerSession};
use crate::error::Error;
use crate::ids::{MapId, PeerId, Tick};
use crate::link::{CloseCode, Disconnect, Origin, Reason};
use crate::replication::server::WriteGate;
use crate::rpc::RateLimit;
use crate::schema::{LaneId, Rate};
use crate::session::handshake::{Lease, Progress};
use crate::wire::tag;

/// Each one has the world sent again.
const TAKEOVERS: Rate = Rate::new(16, Duration::from_secs(16));

/// What proves that a client is the one that had a seat.
pub(super) struct Key {
    token: String,
    life: u64,
    attempt: u64,
    takeovers: RateLimit,
}

impl Key {
    pub(super) fn new(peer: PeerId, secret: [u8; 16]) -> Self {
        let mut token = format!("{}-", peer.to_bits());
        secret.iter().for_each(|byte| _ = write!(token, "{byte:02x}"));
        Self { token, life: 0, attempt: 0, takeovers: RateLimit::default() }
    }

    pub(super) fn lease(&self, grace: Duration) -> Lease<'_> {
        Lease {
            token: &self.token,
            life: self.life,
            grace_ms: grace.as_millis().try_into().unwrap_or(u64::MAX),
        }
    }

    /// Takes the same time wherever the two differ.
    fn fits(&self, token: &str) -> bool {
        let pairs = self.token.bytes().zip(token.bytes());
        token.len() == self.token.len()
            && pairs.fold(0, |bits, (a, b)| std::hint::black_box(bits | a ^ b)) == 0
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key")
    }
}

/// From `Away` to `Back`.
#[derive(Debug)]
pub(super) struct Absence {
    pub(super) cause: Disconnect,
    pub(super) deadline: Duration,
    /// Whether a client has been answered over a new link, and has yet to say that it is ready.
    pub(super) linked: bool,
    restarted: bool,
}

impl ServerSession {
    /// Sets where the secrets of resume tokens come from. With none, no session can be resumed.
    #[doc(hidden)]
    pub fn draw_secrets_from(&mut self, source: fn() -> Option<[u8; 16]>) {
        self.secrets = source;
    }

    /// Whether a peer is between its `Away` and its `Back`.
    pub fn is_away(&self, peer: PeerId) -> Result<bool, Error> {
        Ok(self.member(peer)?.1.absence.is_some())
    }

    /// Keeps the seat of a peer whose link is lost. Returns false if the peer cannot come back.
    pub(super) fn hold_seat(&mut self, now: Duration, id: PeerId, cause: &Disconnect) -> bool {
        let Some(peer) = self.peers.get_mut(&id).filter(|peer| peer.key.is_some()) else { return false };
        let Some((player, connection)) = peer.playing() else { return false };
        connection.pause();
        let absence = player.absence.get_or_insert_with(|| {
            let cause = Disconnect { flushed: false, ..cause.clone() };
            self.events.push_back(ServerEvent::Away(id, cause.clone()));
            let deadline = now.saturating_add(self.config.resume_grace);
            Box::new(Absence { cause, deadline, linked: false, restarted: false })
        });
        absence.linked = false;
        true
    }

    /// Gives the connection of `newcomer` to the peer that has this token.
    pub(super) fn resume(
        &mut self,
        newcomer: PeerId,
        token: &str,
        progress: Option<Progress>,
    ) -> Result<(), Reason> {
        let id =
            token.split_once('-').and_then(|(id, _)| id.parse().ok()).map_or(PeerId::NONE, PeerId::from_bits);
        let now = self.peers.get(&newcomer).expect("it is being read").connection.heard_at;
        let fits = |peer: &&mut Peer| {
            peer.player().is_some() && peer.key.as_ref().is_some_and(|key| key.fits(token))
        };
        let Some(Peer { key: Some(key), connection, .. }) = self.peers.get_mut(&id).filter(fits) else {
            let text = "the session has ended, or this is not its token; join afresh";
            return Err(Reason::new(CloseCode::NO_SESSION, text));
        };
        let replaced = || Reason::new(CloseCode::REPLACED, "another client has taken the session over");
        let moved = || Reason::new(CloseCode::LINK, "the client has a newer connection");
        let farewell = match &progress {
            Some(progress) if progress.life != key.life => return Err(replaced()),
            Some(progress) if progress.attempt <= key.attempt => return Err(moved()),
            Some(progress) => {
                connection.rewind(&progress.offsets)?;
                key.attempt = progress.attempt;
                moved()
            }
            None if !key.takeovers.allow(now, TAKEOVERS) => {
                let text = "the session has been taken over too often; try again in a second";
                return Err(Reason::new(CloseCode::RATE_LIMITED, text));
            }
            None => {
                (key.life, key.attempt) = (key.life + 1, 0);
                replaced()
            }
        };
        let newcomer = self.peers.remove(&newcomer).expect("it is being read");
        self.unlink(now, id, farewell);
        self.by_connection.insert((newcomer.link, newcomer.connection.id()), id);
        self.relink(id, newcomer, progress.is_none());
        Ok(())
    }

    /// Closes the link that a peer may still have, and starts its grace period anew.
    fn unlink(&mut self, now: Duration, id: PeerId, farewell: Reason) {
        if let Some(peer) = self.peers.get_mut(&id).filter(|peer| peer.is_linked()) {
            self.by_connection.remove(&(peer.link, peer.connection.id()));
            peer.connection.hang_up(&mut self.outboxes[peer.link], farewell.clone());
        }
        self.hold_seat(now, id, &Disconnect::abrupt(Origin::Remote, farewell));
    }

    fn relink(&mut self, id: PeerId, newcomer: Peer, restarted: bool) {
        let Some(peer) = self.peers.get_mut(&id) else { return };
        let Stage::Playing(player) = &mut peer.stage else { return };
        let now = newcomer.connection.heard_at;
        if let Some(absence) = &mut player.absence {
            absence.deadline = now.saturating_add(self.config.resume_grace);
            (absence.linked, absence.restarted) = (true, absence.restarted || restarted);
        }
        (peer.link, peer.info.address, peer.info.transport) =
            (newcomer.link, newcomer.info.address, newcomer.info.transport);
        if restarted {
            // The queues that were full are gone, and no confirmation will say so.
            let lanes = peer.connection.blocked().map(|lane| lane.map(|lane| LaneId(lane as u16)));
            self.events.extend(lanes.map(|lane| ServerEvent::Writable { peer: id, lane }));
            (peer.connection, peer.capabilities) = (newcomer.connection, newcomer.capabilities);
            return self.restart(id);
        }
        peer.connection.relink(now, newcomer.connection.id(), newcomer.connection.info().clone());
        peer.connection.send_control(&mut self.outboxes[peer.link], tag::RESUMED, &peer.connection.offsets());
    }

    /// Forgets all that the former client had or was owed, and welcomes the new one.
    fn restart(&mut self, id: PeerId) {
        #[cfg(feature = "bridge")]
        self.close_bridge(id);
        self.end_requests_to(id);
        self.world.void_writes_of(id);
        self.welcome(id);
        let Some((player, connection)) = self.peers.get_mut(&id).and_then(Peer::playing) else { return };
        connection.pause();
        player.sender.restart();
        player.writes = WriteGate::new(id, self.config.write_bytes_per_second);
        (player.follower, player.synced) = (None, None);
        #[cfg(feature = "bridge")]
        {
            player.bridge = self.bridge.as_ref().map(|hub| hub.connect(id, connection));
        }
        match player.moved {
            Tick(0) => player.sender.enter_map(MapId::FIRST),
            _ => self.send_to_map(id, self.world.maps.of_peer(id)),
        }
    }

    /// A client that came back is ready.
    pub(super) fn back(&mut self, id: PeerId) {
        let Some(Peer { link, connection, stage: Stage::Playing(player), .. }) = self.peers.get_mut(&id)
        else {
            return;
        };
        let Some(absence) = player.absence.take() else { return };
        connection.proceed();
        player.sender.change_path();
        // The control stream is not replayed, and this is the one frame on it that the client cannot do without.
        if let Some(tick) = player.synced {
            connection.send_control(&mut self.outboxes[*link], tag::SYNCED, &tick.0);
        }
        self.events.push_back(ServerEvent::Back { peer: id, restarted: absence.restarted });
    }
}
