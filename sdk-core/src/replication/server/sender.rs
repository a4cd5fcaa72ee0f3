//! One peer's share of replication: its view and budget, and the state that its calls need.

use std::collections::VecDeque;

use super::choose::SenderTick;
use super::circles::Circle;
use super::entity::Entity;
use super::flight::Flight;
use super::holds::Holds;
use super::pace::Pace;
use super::scratch::Scratch;
use super::sight::{Presence, Sight};
use super::streamed::Cause;
use super::view::View;
use super::world::World;
use crate::ids::{EntityId, MapId, PeerId, Tick};
use crate::lanes::{Channel, Conditions, Traffic};
use crate::time::Pulse;
use crate::wire::Malformed;

/// A big record waits until the ordered stream holds less than this, so that they do not all queue at once.
pub(super) const STREAM_ROOM: usize = 256 << 10;

/// How much state a peer may be sent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Allowance {
    /// The bytes of one snapshot, or `None` for one packet.
    pub(crate) steady: Option<usize>,
    pub(crate) joining: usize,
    /// The least share of ticks that send a snapshot.
    pub(crate) least_share: f32,
}

#[derive(Debug)]
pub(crate) struct Sender {
    pub(super) view: View,
    pub(super) flight: Flight,
    pub(super) holds: Holds,
    /// The slots of big records that wait for room on the stream, with their bytes.
    pub(super) parked: VecDeque<(u32, usize)>,
    /// The slots whose bundles wait for the next tick.
    pub(super) deferred: Vec<u32>,
    pub(crate) allowance: Allowance,
    pace: Pace,
    /// The bytes allowed for the last snapshot, and by how many snapshots so far have passed theirs.
    budget: usize,
    pub(super) debt: usize,
    /// About what the gap and the kind before a record have taken lately.
    pub(super) prefix_bits: usize,
    /// The bytes of the last snapshot.
    pub(super) last_bytes: usize,
    pub(super) traffic: Traffic,
}

impl Sender {
    pub(crate) fn new(peer: PeerId, allowance: Allowance) -> Self {
        Self {
            view: View::new(Sight::new(peer)),
            flight: Flight::default(),
            holds: Holds::default(),
            parked: VecDeque::new(),
            deferred: Vec::new(),
            allowance,
            pace: Pace::new(allowance.least_share),
            budget: 0,
            debt: 0,
            prefix_bits: 4,
            last_bytes: 0,
            traffic: Traffic::default(),
        }
    }

    pub(crate) fn sight(&mut self) -> &mut Sight {
        &mut self.view.sight
    }

    /// Whether the rules let the peer see an entity now.
    pub(crate) fn may_see(&self, world: &World, entity: &Entity) -> bool {
        matches!(self.view.sight.presence, Presence::In(_))
            && world.lineage(entity).all(|entity| self.view.sight.admits(entity, self.sees(entity)))
    }

    /// The game has moved the peer. Its view lasts until it is [told](Self::leave_map), in turn with its calls.
    pub(crate) fn prepare_to_leave_map(&mut self) {
        if let Presence::In(map) = self.view.sight.presence {
            self.view.sight.presence = Presence::Leaving(map);
        }
    }

    /// Forgets all that the peer had or was owed.
    pub(crate) fn leave_map(&mut self) {
        let mut sight = std::mem::replace(&mut self.view.sight, Sight::new(PeerId::NONE));
        sight.presence = Presence::Loading;
        (self.view, self.holds) = (View::new(sight), Holds::default());
        self.parked.clear();
        self.deferred.clear();
        self.flight.abandon();
    }

    /// Starts afresh for a client that has nothing, with the same rules for what it sees.
    pub(crate) fn restart(&mut self) {
        self.leave_map();
        (self.flight, self.debt) = (Flight::default(), 0);
        self.change_path();
    }

    /// The peer has come back over a new link.
    pub(crate) fn change_path(&mut self) {
        self.pace = Pace::new(self.allowance.least_share);
        self.flight.probe_promptly();
    }

    pub(crate) fn enter_map(&mut self, map: MapId) {
        self.view.sight.presence = Presence::In(map);
    }

    /// A client forgets its writes to an entity that it loses sight of. None that is still on its way may count
    /// later, since the client would not be told of it.
    pub(crate) fn void_unseen_writes(&mut self, world: &mut World) {
        for id in self.view.blinded.drain(..) {
            if world.get(id).is_ok_and(|entity| entity.is_written_by(self.view.sight.peer)) {
                world.void_writes(id);
            }
        }
    }

    /// Whether the peer sees an entity in the tick that has [started](Self::start_tick).
    pub(crate) fn sees(&self, entity: &Entity) -> bool {
        self.view.has(entity.id.slot())
    }

    pub(crate) fn pending(&self) -> usize {
        self.view.pending() + self.parked.len() + self.deferred.len()
    }

    /// The share of ticks in which the peer may be sent a snapshot.
    pub(crate) fn share_of_ticks(&self) -> f32 {
        self.pace.share()
    }

    pub(crate) fn stats(&self) -> Traffic {
        Traffic { queued_bytes: self.flight.bytes(), ..self.traffic }
    }

    /// The budget that a flush between ticks must leave for the next tick's state.
    pub(crate) fn reserve(&self) -> usize {
        if self.view.pending() == 0 { 2 * self.last_bytes } else { self.budget.saturating_mul(2) }
    }

    /// The memory that the peer's unconfirmed calls and unacknowledged ties take here.
    pub(crate) fn held_memory(&self) -> usize {
        self.holds.memory() + self.view.ties.memory()
    }

    /// Whether an entity has left so many groups or parents unacknowledged that the peer must be closed.
    pub(crate) fn is_too_far_behind(&self) -> bool {
        self.view.ties.is_overgrown()
    }

    pub(crate) fn take_synced(&mut self) -> bool {
        self.view.take_synced()
    }

    pub(crate) fn handle_ack(&mut self, body: &[u8]) -> Result<(), Malformed> {
        self.traffic.wire_bytes_received += body.len() as u64 + 2;
        self.flight.handle_ack(body, &mut self.view)
    }

    /// The peer has processed the ordered stream up to `offset`.
    pub(crate) fn handle_confirm(&mut self, offset: u64) {
        self.holds.confirm(offset, &mut self.view);
    }

    /// The first step of a tick. The tick's calls come next, and then [`finish_tick`](Self::finish_tick).
    pub(crate) fn start_tick(&mut self, world: &World, scratch: &mut Scratch) {
        self.view.update(world, &mut scratch.touched, &mut |slot, entry| self.holds.restart(slot, entry));
        self.view.bury(world, &world.dying, &mut |slot, entry| self.holds.restart(slot, entry));
    }

    /// Puts a visible entity's state on the ordered stream, unless the peer will have it by then anyway.
    pub(crate) fn precede_call(
        &mut self,
        world: &World,
        scratch: &mut Scratch,
        id: EntityId,
        own: &mut Channel,
    ) {
        self.stream(world, scratch, id.slot(), Cause::Call, own);
    }

    /// The last change that the peer is sent of an entity or its group, unless it does not see the entity.
    fn last_change(&self, world: &World, id: EntityId) -> Option<Tick> {
        let entity = world.get(id).ok().filter(|entity| self.sees(entity))?;
        let group = entity.relations.group.map(Circle::Group);
        let members = group.into_iter().flat_map(|group| world.circles.members(group)).chain([id.slot()]);
        let news = |slot| Some(self.view.entries.get(slot)?.last_news(world, &world.slots[slot as usize]));
        let left = group.and_then(|group| self.view.ties.last_left(group));
        members.filter(|slot| self.view.has(*slot)).filter_map(news).chain(left).max()
    }

    /// Keeps an entity on the client until it has run the call that was just queued.
    pub(crate) fn follow_call(&mut self, id: EntityId, own: &Channel) {
        self.holds.call(id.slot(), own.written());
    }

    /// Returns the source of this tick's records. `pulse` comes with the entity that the peer predicts.
    pub(crate) fn finish_tick<'a>(
        &'a mut self,
        world: &'a World,
        scratch: &'a mut Scratch,
        own: &mut Channel,
        path: Conditions,
        pulse: Option<(Pulse, EntityId)>,
    ) -> SenderTick<'a> {
        self.view.bury(world, &world.called, &mut |slot, entry| self.holds.restart(slot, entry));
        // A datagram could overtake the calls, and would have to wait a round trip for them.
        for slot in world.called.iter().map(|id| id.slot()) {
            if self.view.entries.get(slot).is_some_and(|entry| entry.blocked) {
                self.stream(world, scratch, slot, Cause::Call, own);
            }
        }
        let mut queued = own.unconfirmed();
        while queued < STREAM_ROOM
            && let Some((slot, bytes)) = self.parked.pop_front()
        {
            self.view.fresh.push(slot);
            queued += bytes;
        }
        self.view.fresh.append(&mut self.deferred);
        let allowed = self.open_budget(&path);
        // A tick that is skipped has no pulse, so that the client's delay follows the rate of snapshots.
        let pulse = pulse.filter(|_| allowed > 0 && !self.flight.is_stalled(path.now, path.rtt));
        let pulse =
            pulse.map(|(pulse, predicted)| Pulse { changed: self.last_change(world, predicted), ..pulse });
        let allowed = pulse.map_or(allowed, |_| allowed.saturating_sub(Pulse::USUAL_BYTES).max(1));
        SenderTick::new(self, world, scratch, path, allowed, pulse)
    }

    /// The bytes of state that this tick may send.
    fn open_budget(&mut self, path: &Conditions) -> usize {
        self.pace.observe_rtt(path);
        self.budget = self.allowance.steady.unwrap_or(path.max_datagram);
        // A join fills the path on purpose, so it is no reason to slow down.
        if self.view.is_joining() {
            self.budget = self.budget.max(self.allowance.joining);
        } else if !self.pace.is_due(path, self.traffic.wire_bytes_sent) {
            return 0;
        }
        let repaid = self.debt.min(self.budget);
        (self.debt, self.last_bytes) = (self.debt - repaid, 0);
        self.budget - repaid
    }
}
