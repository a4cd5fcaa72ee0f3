//! Heals every link, and checks that all comes to rest: views equal, nothing owed, no more state (G1).

use std::time::Duration;

use lanewire::sim::Faults;
use lanewire::{ClientStatus, Disconnect, Origin, Value};

use crate::coverage::{reached, reached_if};
use crate::mirror::relations;
use crate::run::{Run, Seat};
use crate::values::{brief, same};

const STEP: Duration = Duration::from_millis(100);

/// Longer than every retry timer, so that silence for this long is the end.
const QUIET: Duration = Duration::from_secs(2);

/// Enough for the tightest budget to carry the largest backlog.
const DEADLINE: Duration = Duration::from_secs(600);

impl Run {
    pub(crate) fn settle(&mut self) {
        self.reset_links(|_| Some(Faults::default()));
        let start = self.clock.now();
        let (mut traffic, mut quiet_since) = (0, start);
        while self.clock.now() - quiet_since < QUIET {
            for callee in (0..self.seats.len()).map(Some).chain([None]) {
                while self.answer(callee).is_some() {}
            }
            (0..self.seats.len()).for_each(|seat| self.load(seat));
            self.step(STEP);
            let (now, before) = (self.clock.now(), std::mem::replace(&mut traffic, self.traffic()));
            if let Some(unrest) = self.unrest().or((before != traffic).then_some("state traffic goes on")) {
                assert!(now - start < DEADLINE, "G1: long after the links healed, {unrest}");
                quiet_since = now;
            }
        }
        assert!(self.requests.open.is_empty(), "G6: requests {:?} never ended", self.requests.open);
        for seat in &mut self.seats {
            reached_if(!seat.to_client.unreliable.is_empty(), "an unreliable message was lost");
            check_deliveries(seat);
            if !seat.ending.has_begun() {
                seat.mirror
                    .ids()
                    .into_iter()
                    .for_each(|id| seat.mirror.compare(&seat.client, &self.world, id));
                check_view(seat);
            }
        }
    }

    /// The bytes of records, calls and clients' writes so far, in the sessions that go on.
    fn traffic(&self) -> u64 {
        let servers = self.server.peers().map(|peer| self.server.stats(peer).unwrap());
        let clients = self.seats.iter().filter_map(|seat| seat.client.stats().ok());
        let bytes = servers.chain(clients).map(|stats| {
            stats.state.payload_bytes_sent + stats.state.messages_sent + stats.calls.wire_bytes_sent
        });
        bytes.sum()
    }

    fn unrest(&self) -> Option<&'static str> {
        let now = self.clock.now();
        self.seats.iter().find_map(|seat| {
            if self.stalled_until > now || seat.stalled_until > now {
                return Some("a game is stalled");
            }
            if seat.ending.has_begun() {
                let heard = seat.ending.on_client.is_some() && seat.on_server().is_none();
                return (!heard).then_some("a session has not ended");
            }
            let Some(peer) = seat.peer else { return Some("a client has not joined") };
            if self.server.is_away(peer) == Ok(true) || seat.client.status() == ClientStatus::Away {
                return Some("a client is away");
            }
            if self.server.is_loading(peer) == Ok(true) {
                return Some("a client is loading");
            }
            let busy =
                [self.server.stats(peer), seat.client.stats()].map(Result::unwrap).iter().any(|stats| {
                    let mut queues = stats.lanes.iter().chain([&stats.state, &stats.calls]);
                    stats.pending_entities > 0 || queues.any(|queue| queue.queued_bytes > 0)
                });
            busy.then_some("a queue is not empty")
        })
    }
}

/// All that was reliable has arrived, unless its sender was told otherwise.
fn check_deliveries(seat: &Seat) {
    let ending = &seat.ending;
    let flushed = |heard: &Option<Disconnect>| {
        heard.as_ref().is_some_and(|why| why.origin == Origin::Local && why.flushed)
    };
    // A side that has closed reads nothing more, whatever its link has taken.
    let (to_client, to_server) =
        (flushed(&ending.on_server) && !ending.left, flushed(&ending.on_client) && !ending.kicked);
    reached_if(to_client || to_server, "a close delivered everything");
    if to_client || !ending.has_begun() {
        assert!(seat.to_client.reliable.is_empty(), "G5: a message never reached {:?}", seat.peer);
        let lost = !seat.calls.to_client.reliable.is_empty();
        assert!(!lost, "G5: a call never reached {:?}", seat.peer);
    }
    if to_server || !ending.has_begun() {
        assert!(seat.to_server.reliable.is_empty(), "G5: a message of {:?} never arrived", seat.peer);
        assert!(seat.calls.to_server.reliable.is_empty(), "G5: a call of {:?} never arrived", seat.peer);
    }
}

fn check_view(seat: &Seat) {
    let (peer, view) = (seat.peer.unwrap(), seat.mirror.views.values().next_back().unwrap());
    assert!(seat.mirror.synced && seat.client.is_synced(), "G1: {peer} never synced");
    assert_eq!(seat.mirror.ids(), view.keys().copied().collect(), "G1: the entities of {peer}");
    for (&id, entity) in view {
        assert_eq!(relations(&seat.client, id), entity.relations(), "G1: the relations of {id}");
        for (field, def) in entity.kind.def.fields.iter().enumerate() {
            let mut value: Value = seat.client.get(id, entity.kind.ids[field]).unwrap();
            if let Some(write) = seat.mirror.writes.get(&(id, field)) {
                assert_eq!(
                    entity.landed[field], write.serial,
                    "G1: a write to `{}` of {id} never landed",
                    def.name
                );
                assert!(
                    entity.overruled[field] <= write.seen,
                    "G1: {peer} never heard that {id} was overruled"
                );
                // The writer goes on reading its exact value.
                value = write.cell.rounded.clone();
                reached("a client's last write stood");
            }
            let expected = &entity.cell_for(peer, field).rounded;
            assert!(
                same(&value, expected),
                "G1: {peer} ends with `{}` of {id} as\n{}\nand the model with\n{}",
                def.name,
                brief(&value),
                brief(expected),
            );
        }
    }
}
