//! The server's peers in order of id. A tree would add 2 KB to a browser's download.

use std::ops::RangeInclusive;

use super::peer::Peer;
use crate::ids::PeerId;

#[derive(Debug, Default)]
pub(super) struct Roster {
    /// Apart from the peers, so that a search touches little memory.
    ids: Vec<PeerId>,
    peers: Vec<Peer>,
}

impl Roster {
    fn place(&self, id: &PeerId) -> Option<usize> {
        self.ids.binary_search(id).ok()
    }

    pub(super) fn get(&self, id: &PeerId) -> Option<&Peer> {
        self.peers.get(self.place(id)?)
    }

    pub(super) fn get_mut(&mut self, id: &PeerId) -> Option<&mut Peer> {
        self.place(id).and_then(|place| self.peers.get_mut(place))
    }

    /// Adds a peer whose id is the highest yet.
    pub(super) fn push(&mut self, peer: Peer) {
        debug_assert!(self.ids.last() < Some(&peer.info.id));
        self.ids.push(peer.info.id);
        self.peers.push(peer);
    }

    pub(super) fn remove(&mut self, id: &PeerId) -> Option<Peer> {
        let place = self.place(id)?;
        self.ids.remove(place);
        Some(self.peers.remove(place))
    }

    pub(super) fn values(&self) -> std::slice::Iter<'_, Peer> {
        self.peers.iter()
    }

    pub(super) fn values_mut(&mut self) -> std::slice::IterMut<'_, Peer> {
        self.peers.iter_mut()
    }

    pub(super) fn range_mut(
        &mut self,
        ids: RangeInclusive<PeerId>,
    ) -> impl Iterator<Item = (&PeerId, &mut Peer)> {
        let first = self.ids.partition_point(|id| id < ids.start());
        self.ids[first..].iter().take_while(move |id| *id <= ids.end()).zip(&mut self.peers[first..])
    }
}
