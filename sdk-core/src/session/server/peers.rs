//! The server's peers: who is here, and how their sessions end.

use std::time::Duration;

use super::peer::{Peer, Player, Stage};
use super::{PeerInfo, ServerEvent, ServerSession};
use crate::error::Error;
use crate::ids::PeerId;
use crate::lanes::Connection;
use crate::link::{CloseCode, ConnId, Disconnect, Reason};
use crate::rpc::CallError;
use crate::session::handshake::as_the_game_sees_it;

impl ServerSession {
    /// The peers that have joined and not been closed, oldest first. Those that are away are among them.
    pub fn peers(&self) -> impl Iterator<Item = PeerId> {
        self.peers.values().filter(|peer| peer.player().is_some()).map(|peer| peer.info.id)
    }

    /// A peer's address, link and join data.
    pub fn peer(&self, peer: PeerId) -> Result<&PeerInfo, Error> {
        Ok(&self.member(peer)?.0.info)
    }

    /// Ends a peer's session with [`CloseCode::KICKED`] and this text. See [`kick_with`](Self::kick_with).
    pub fn kick(&mut self, peer: PeerId, text: impl Into<String>) -> Result<(), Error> {
        self.kick_with(peer, Reason::new(CloseCode::KICKED, text))
    }

    /// Ends the session of a peer, or turns away a client that asked to join.
    ///
    /// The reliable messages and calls already sent to it are delivered first, for up to `linger`. Then
    /// `Left` or `JoinFailed` says whether they all arrived. What it sends from now on is ignored.
    pub fn kick_with(&mut self, peer: PeerId, reason: Reason) -> Result<(), Error> {
        let open = |peer: &Peer| peer.member().is_some() || matches!(peer.stage, Stage::Joining { .. });
        if !self.peers.get(&peer).is_some_and(open) {
            return Err(Error::UnknownPeer(peer));
        }
        let made = self.calls.made();
        if let Some((player, _)) = self.peers.get_mut(&peer).and_then(Peer::playing) {
            player.last_call = made;
        }
        self.dismiss(peer, reason);
        Ok(())
    }

    pub(super) fn member(&self, id: PeerId) -> Result<(&Peer, &Player), Error> {
        self.peers.get(&id).and_then(|peer| Some((peer, peer.member()?))).ok_or(Error::UnknownPeer(id))
    }

    /// `None` for a peer that is being closed. The game may not know that yet, so what it sends to such a
    /// peer is dropped and is no error.
    pub(super) fn playing(&mut self, id: PeerId) -> Result<Option<(&mut Player, &mut Connection)>, Error> {
        let peer = self.peers.get_mut(&id).filter(|peer| peer.member().is_some());
        Ok(peer.ok_or(Error::UnknownPeer(id))?.playing())
    }

    pub(super) fn dismiss(&mut self, id: PeerId, reason: Reason) {
        if let Some(peer) = self.peers.get_mut(&id) {
            peer.dismiss(reason, &mut self.outboxes, self.config.linger);
        }
    }

    pub(super) fn dismiss_all(&mut self, reason: &Reason) {
        self.accepting = false;
        for peer in self.peers.values_mut() {
            if let Some((player, _)) = peer.playing() {
                // It stays heard, so that what it sent before it learns of the close is still delivered.
                player.dismissed = Some(reason.clone());
            } else if peer.member().is_none() {
                peer.dismiss(reason.clone(), &mut self.outboxes, self.config.linger);
            }
        }
    }

    /// The link's last word on a connection.
    pub(super) fn closed(&mut self, now: Duration, link: usize, conn: ConnId, disconnect: Disconnect) {
        let Some(id) = self.by_connection.remove(&(link, conn)) else { return };
        if !(disconnect.is_accident() && self.hold_seat(now, id, &disconnect)) {
            self.part_with(id, as_the_game_sees_it(disconnect));
        }
    }

    /// Ends the session of a peer that has no link any more.
    pub(super) fn part_with(&mut self, id: PeerId, mut disconnect: Disconnect) {
        #[cfg(feature = "bridge")]
        self.close_bridge(id);
        let Some(peer) = self.peers.get_mut(&id) else { return };
        peer.retire();
        self.departed.push(id);
        if let Some((player, _)) = peer.member_mut() {
            disconnect.flushed &= player.absence.take().is_none();
            self.end_requests_to(id);
            self.events.push_back(ServerEvent::Left(id, disconnect));
        } else if peer.has_greeted() {
            self.events.push_back(ServerEvent::JoinFailed(peer.info.clone(), disconnect));
        }
    }

    pub(super) fn end_requests_to(&mut self, id: PeerId) {
        self.requests.take_all(id, &mut |request| {
            let reply = request.end(&self.world.schema, self.world.tick(), Err(CallError::Disconnected));
            self.events.push_back(ServerEvent::Reply(reply));
        });
    }

    pub(super) fn expire(&mut self, now: Duration) {
        self.requests.take_expired(now, &mut |request| {
            let reply = request.end(&self.world.schema, self.world.tick(), Err(CallError::Timeout));
            self.events.push_back(ServerEvent::Reply(reply));
        });
        let mut gone = Vec::new();
        for peer in self.peers.values_mut() {
            let overdue =
                peer.player().and_then(|player| player.absence.as_ref()).filter(|it| now >= it.deadline);
            if let Some(absence) = overdue.filter(|absence| !absence.linked) {
                gone.push((peer.info.id, absence.cause.clone()));
                continue;
            }
            let (code, text) = match peer.stage {
                _ if overdue.is_some() => {
                    (CloseCode::NO_SESSION, "the client was not back within `resume_grace`")
                }
                Stage::Joining { deadline, .. } if now >= deadline => {
                    (CloseCode::TIMEOUT, "the client was not admitted within the server's `join_timeout`")
                }
                Stage::Playing(_) if peer.connection.unanswered_for > self.config.stall_timeout => {
                    (CloseCode::STALLED, "the client's game did not poll within the server's `stall_timeout`")
                }
                _ => continue,
            };
            peer.dismiss(Reason::new(code, text), &mut self.outboxes, self.config.linger);
        }
        gone.into_iter().for_each(|(id, cause)| self.part_with(id, cause));
    }
}
