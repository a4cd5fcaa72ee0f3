//! The server's end of the engine bridge.

use std::time::Duration;

use super::peer::Peer;
use super::{ServerEvent, ServerSession};
use crate::bridge::{Event, Hub, Outgoing, Stats, Window};
use crate::error::Error;
use crate::ids::PeerId;
use crate::lanes::Codec;

#[doc(hidden)]
impl From<Event> for ServerEvent {
    fn from(event: Event) -> Self {
        Self::Bridge(event)
    }
}

impl ServerSession {
    /// Queues one of the engine's messages for a peer. The next tick or flush ends the update and sends it.
    ///
    /// A full reliable queue refuses it with [`Error::WouldBlock`].
    pub fn bridge_send(&mut self, peer: PeerId, message: Outgoing<'_>) -> Result<(), Error> {
        self.check_bridged(&message)?;
        self.member(peer)?;
        let sent = self.peers.get_mut(&peer).zip(self.bridge.as_mut());
        sent.map_or(Ok(()), |(peer, hub)| send(hub, peer, &mut self.codec, &message))
    }

    /// Queues one for every peer. A peer whose reliable queue is full is closed as a slow consumer.
    pub fn bridge_broadcast(&mut self, message: Outgoing<'_>) -> Result<(), Error> {
        self.check_bridged(&message)?;
        for peer in self.peers.values_mut() {
            if self.bridge.as_mut().is_some_and(|hub| send(hub, peer, &mut self.codec, &message).is_err()) {
                peer.playing().into_iter().for_each(|(player, _)| player.overflow("queue_bytes"));
            }
        }
        Ok(())
    }

    /// Sets the window for a peer's unreliable messages. What a narrower one releases comes at the next poll.
    pub fn set_bridge_window(&mut self, peer: PeerId, window: Window) -> Result<(), Error> {
        self.bridge_stats(peer)?;
        let player = self.peers.get_mut(&peer).and_then(Peer::playing);
        match player.and_then(|(player, _)| player.bridge.as_mut()).zip(self.bridge.as_mut()) {
            Some((port, hub)) => hub.set_window(port, window, &mut self.events),
            None => Ok(()),
        }
    }

    /// What the bridge has received from a peer.
    pub fn bridge_stats(&self, peer: PeerId) -> Result<Stats, Error> {
        Ok(self.member(peer)?.1.bridge.as_ref().ok_or_else(Error::no_bridge)?.stats())
    }

    fn check_bridged(&self, message: &Outgoing<'_>) -> Result<(), Error> {
        let (delivery, len) = self.bridge.as_ref().ok_or_else(Error::no_bridge)?.check(message)?;
        self.config.sizes().check_from_server(delivery, len)
    }

    pub(super) fn end_bridge_pass(&mut self, now: Duration) {
        let Some(hub) = &mut self.bridge else { return };
        for (player, _) in self.peers.values_mut().filter_map(Peer::member_mut) {
            if let Some(port) = player.bridge.as_mut().filter(|_| player.heard) {
                hub.end_pass(port, now, &mut self.events);
            }
        }
        hub.end_update(&mut self.events);
    }

    pub(super) fn bridge_deadline(&self) -> Option<Duration> {
        self.bridge.as_ref()?;
        let heard = self.peers.values().filter_map(Peer::member).filter(|player| player.heard);
        heard.filter_map(|player| player.bridge.as_ref()?.deadline()).min()
    }

    /// Nothing of the peer's may come after its `Left`.
    pub(super) fn close_bridge(&mut self, peer: PeerId) {
        let Some(hub) = &mut self.bridge else { return };
        if let Some((player, _)) = self.peers.get_mut(&peer).and_then(Peer::member_mut)
            && let Some(port) = player.bridge.as_mut().filter(|_| player.heard)
        {
            hub.release(port, &mut self.events);
        }
        hub.end_update(&mut self.events);
    }
}

/// What is sent to a peer that is being closed is dropped, and is no error.
fn send(hub: &mut Hub, peer: &mut Peer, codec: &mut Codec, message: &Outgoing<'_>) -> Result<(), Error> {
    let Some((player, connection)) = peer.playing() else { return Ok(()) };
    player.bridge.as_mut().map_or(Ok(()), |port| hub.send(port, connection, codec, message))
}
