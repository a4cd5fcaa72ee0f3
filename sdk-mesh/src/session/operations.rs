//! Applies the name table's operations, and does to links, requests and the game what each implies.

use super::context::Context;
use super::links::{Holder, Link};
use super::member::{Member, Outcome};
use super::table::Effect;
use crate::wire::message::{Change, Entry, Message, Op};
use crate::{Departure, Event, PlayerId, Termination};

/// A peer tells its host of every version that is a multiple of this.
const REPORT_EVERY: u32 = 4;

/// What a player is told when it is out of the session and there is no more to say.
pub(super) const DISMISSAL: Message = Message::TerminateSession { data: Vec::new() };

const REASONS: [(u32, Departure); 4] =
    [(1, Departure::Left), (2, Departure::Lost), (3, Departure::SessionEnded), (4, Departure::Removed)];

impl Member {
    /// Applies an operation of the leader's.
    pub(super) fn follow(&mut self, cx: &mut Context, op: &Op) -> Outcome {
        if op.version > self.table.version() {
            self.apply(cx, op)?;
            if op.version.is_multiple_of(REPORT_EVERY) {
                self.tell_leader(cx, &Message::NameTableVersion { version: op.version });
            }
        }
        Ok(())
    }

    /// As the host, makes a change and sends it to everyone who is linked.
    pub(super) fn issue(&mut self, cx: &mut Context, change: Change) -> Outcome {
        let op = Op { version: self.table.version().wrapping_add(1), change };
        self.apply(cx, &op)?;
        self.links.tell_all(cx, &Message::Op(op));
        self.resync(cx);
        Ok(())
    }

    /// As the host, takes a player out of the table.
    pub(super) fn destroy(&mut self, cx: &mut Context, player: PlayerId, departure: Departure) -> Outcome {
        let reason = REASONS.iter().find(|known| known.1 == departure).map_or(0, |known| known.0);
        self.issue(cx, Change::DestroyPlayer { player, reason })
    }

    pub(super) fn apply(&mut self, cx: &mut Context, op: &Op) -> Outcome {
        if let Change::DestroyPlayer { player, .. } = op.change {
            if player == self.me {
                return Err(Termination::Removed { data: Vec::new() });
            } else if Some(player) == self.leader() {
                return Err(Termination::Protocol);
            }
        }
        for effect in self.table.apply(op).map_err(|_| Termination::Protocol)? {
            match effect {
                Effect::PlayerAdded(player) => self.added(cx, player),
                Effect::Instructed(joiner) => self.instructed(cx, joiner),
                Effect::PlayerRemoved { entry, reason } => self.removed(cx, &entry, reason),
                other => self.report(cx, other),
            }
        }
        self.settle_requests(cx, &op.change);
        Ok(())
    }

    fn added(&mut self, cx: &mut Context, id: PlayerId) {
        // An id can come round again after 4,096 operations.
        for player in self.links.take_leavers(|leaver| leaver.id == id) {
            cx.events.push(Event::PlayerDestroyed { player, reason: Departure::Left });
        }
        self.links.add(id);
    }

    fn removed(&mut self, cx: &mut Context, entry: &Entry, code: u32) {
        let id = PlayerId(entry.dpnid);
        let reason = REASONS.iter().find(|known| known.0 == code).map_or(Departure::Lost, |known| known.1);
        match (self.is_announced(id).then(|| self.player_of(entry)), self.links.link(id)) {
            // The host's word can overtake the player's own last messages.
            (Some(player), Some(Link::Open(conn))) if reason == Departure::Left => {
                self.links.set_holder(conn, Holder::Leaver(Box::new(player)));
                cx.net.close(cx.now, conn);
            }
            (player, _) => {
                // One that has only lost its host would otherwise take our leaving for its turn to host.
                self.links.sever(cx, id, &DISMISSAL);
                cx.events.discard_held(id);
                player
                    .into_iter()
                    .for_each(|player| cx.events.push(Event::PlayerDestroyed { player, reason }));
            }
        }
        self.links.contacts.remove(&id);
        self.questions.retain(|_, question| !question.is_about(id));
        self.forget_as_host(id);
    }
}
