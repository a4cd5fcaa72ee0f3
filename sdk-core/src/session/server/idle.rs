//! What a hibernating server does in place of a tick.

use std::time::Duration;

use super::ServerSession;
use super::dispatch::Moment;
use super::peer::{Peer, Stage};
use crate::link::Link;
use crate::session::Endpoint;
use crate::wire::tag;

/// The least time between two signs of life.
const HEARTBEAT: Duration = Duration::from_millis(250);

impl<L: Link> Endpoint<ServerSession, L> {
    /// Does what a tick does for connections and messages, and leaves the world and the tick's number alone.
    pub fn idle(&mut self, now: Duration) {
        self.send_with(now, |session, stats| {
            session.dispatch_calls(Moment::BetweenTicks);
            // A call that names an entity can only leave with its tick, and every close waits behind it.
            if !session.calls.is_empty() {
                return session.end_tick(now, stats);
            }
            session.forget_departed();
            session.beat(now);
            session.send_queued(now, stats);
        });
    }
}

impl ServerSession {
    fn beat(&mut self, now: Duration) {
        if now.saturating_sub(self.ticked_at) < HEARTBEAT {
            return;
        }
        self.ticked_at = now;
        for Peer { link, connection, stage, .. } in self.peers.values() {
            if matches!(stage, Stage::Playing(player) if player.absence.is_none()) {
                connection.send_control(&mut self.outboxes[*link], tag::IDLE, &());
            }
        }
    }
}
