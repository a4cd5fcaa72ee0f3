//! The server's tick and its flush: the order in which calls, state and messages leave.

use std::time::Duration;

use super::dispatch::Moment;
use super::peer::{Peer, Stage};
use super::{ServerEvent, ServerSession};
use crate::lanes::NoState;
use crate::link::{CloseCode, Disconnect, Link, Origin, Reason};
use crate::session::Endpoint;
use crate::session::endpoint::StatsOf;
use crate::wire::tag;

/// A client speaks only when asked, so a longer gap between ticks is the server's stall and not the client's.
const MAX_TICK_GAP: Duration = Duration::from_secs(1);

impl<L: Link> Endpoint<ServerSession, L> {
    /// Ends the tick, and sends its state with everything else that is queued.
    pub fn tick(&mut self, now: Duration) {
        self.send_with(now, |session, stats| session.end_tick(now, stats));
    }

    /// Ends the tick, closes every session with `reason`, and admits nobody from now on.
    pub fn close(&mut self, now: Duration, reason: &Reason) {
        self.session.dismiss_all(reason);
        self.tick(now);
    }
}

impl ServerSession {
    pub(super) fn forget_departed(&mut self) {
        while let Some(peer) = self.departed.pop() {
            self.peers.remove(&peer);
            self.world.release_peer(peer);
        }
    }

    pub(super) fn end_tick(&mut self, now: Duration, stats: StatsOf<'_>) {
        self.forget_departed();
        self.world.seal(self.calls.named());
        self.scratch.start_tick(&self.world);
        for peer in self.peers.values_mut() {
            if let Stage::Playing(player) = &mut peer.stage {
                player.sender.start_tick(&self.world, &mut self.scratch);
            }
        }
        self.dispatch_calls(Moment::EndOfTick);
        let gap = now.saturating_sub(std::mem::replace(&mut self.ticked_at, now)).min(MAX_TICK_GAP);
        for Peer { link, connection, stage, .. } in self.peers.values_mut() {
            let Stage::Playing(player) = stage else { continue };
            connection.observe(now, stats(*link, connection.id()));
            if player.absence.is_none() {
                connection.unanswered_for += gap;
            }
            let (path, pulse) = (connection.conditions(), player.pulse(self.world.tick()));
            let mut state =
                player.sender.finish_tick(&self.world, &mut self.scratch, connection.own(), path, pulse);
            connection.transmit(&mut self.outboxes[*link], &mut state);
            if player.sender.is_too_far_behind() {
                let text = "the peer has acknowledged none of 65,536 changes to one entity's group or parent";
                player.dismiss(Reason::new(CloseCode::SLOW_CONSUMER, text));
            }
            if player.sender.take_synced() {
                player.synced = Some(self.world.tick());
                if player.absence.is_none() {
                    connection.send_control(&mut self.outboxes[*link], tag::SYNCED, &self.world.tick().0);
                }
            }
        }
        self.scratch.finish_tick(&mut self.tally);
        self.world.advance();
        for (player, _) in self.peers.values_mut().filter_map(Peer::playing) {
            player.sender.void_unseen_writes(&mut self.world);
        }
        self.finish_sending(now);
    }

    pub(super) fn send_queued(&mut self, now: Duration, stats: StatsOf<'_>) {
        self.dispatch_calls(Moment::BetweenTicks);
        for Peer { link, connection, stage, .. } in self.peers.values_mut() {
            if let Stage::Playing(player) = stage {
                connection.observe(now, stats(*link, connection.id()));
                connection.transmit(&mut self.outboxes[*link], &mut NoState(player.sender.reserve()));
            }
        }
        self.finish_sending(now);
    }

    fn finish_sending(&mut self, now: Duration) {
        #[cfg(feature = "bridge")]
        self.bridge.iter_mut().for_each(crate::bridge::Hub::flushed);
        self.requests.start_clocks(now);
        self.enforce_total_queue();
        if !self.calls.is_empty() {
            return;
        }
        let mut gone = Vec::new();
        for peer in self.peers.values_mut() {
            let linked = peer.is_linked();
            let Stage::Playing(player) = &mut peer.stage else { continue };
            player.deferred_bytes = 0;
            if let Some(reason) = player.dismissed.take_if(|_| !linked) {
                gone.push((peer.info.id, Disconnect::abrupt(Origin::Local, reason)));
            } else if let Some(reason) = player.dismissed.take() {
                peer.close(reason, &mut self.outboxes, self.config.linger);
            } else if peer.connection.own().take_writable() {
                // Calls that held room may have been dropped, and then no confirmation is coming.
                self.events.push_back(ServerEvent::Writable { peer: peer.info.id, lane: None });
            }
        }
        gone.into_iter().for_each(|(id, disconnect)| self.part_with(id, disconnect));
    }

    /// Closes the peers that are furthest behind until all queues together are within their limit.
    fn enforce_total_queue(&mut self) {
        let limit = self.config.total_queue_bytes;
        let behind = |peer: &Peer| {
            peer.connection.kept() + peer.member().map_or(0, |player| player.sender.held_memory())
        };
        if self.peers.values().map(behind).sum::<usize>() <= limit {
            return;
        }
        // A close hands the link a copy of all that is queued, so a dismissed peer shares nothing.
        let memory = |peer: &Peer| match peer.player() {
            Some(player) => peer.connection.queue_memory() + player.sender.held_memory(),
            None => behind(peer),
        };
        let queueing =
            |peer: &&mut Peer| matches!(&peer.stage, Stage::Playing(player) if !player.has_lost_data());
        let mut peers: Vec<_> = self.peers.values_mut().filter(queueing).collect();
        peers.sort_by_key(|peer| behind(peer));
        let mut total: usize = peers.iter().map(|peer| memory(peer)).sum();
        while total > limit
            && let Some(peer) = peers.pop()
        {
            total -= memory(peer);
            peer.member_mut().into_iter().for_each(|(player, _)| player.overflow("total_queue_bytes"));
        }
    }
}
