//! One seed's game: its plan, its server and clients, and the loop that steps them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use lanewire::sim::{Clock, FaultControl, Faults};
use lanewire::{Client, ClientEvent, ClientStatus, EntityId, PeerId, Server, ServerEvent, Tick, Value};

use crate::actions::{ACTIONS, Actor};
use crate::budgets::{BUDGETS, Meter};
use crate::calls::{Calls, SeatCalls};
use crate::coverage::{reached, reached_if};
use crate::maps::Presence;
use crate::messages::Messages;
use crate::mirror::Mirror;
use crate::network::{Ending, GRACE, TIMEOUT};
use crate::requests::Requests;
use crate::schema::SCHEMA;
use crate::values::Generator;
use crate::world::World;
use crate::writes::Write;

/// Each round ends at rest, because a later write or despawn would cover up state that was lost.
const ROUNDS: usize = 4;

/// What one seed holds fixed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    steps_per_round: usize,
    pub(crate) step: Duration,
    actions_per_step: usize,
    first_tick: Tick,
    history_ticks: u16,
    pub(crate) bytes_per_second: u64,
    pub(crate) snapshot_bytes: Option<usize>,
    pub(crate) joining_bytes: usize,
    min_snapshot_rate: u32,
    grid_cell_size: f32,
    pub(crate) view_margin: f32,
    pub(crate) request_timeout: Duration,
    pub(crate) entities: usize,
    pub(crate) clients: usize,
    pub(crate) big: f64,
    pub(crate) max_group_size: usize,
    write_bytes_per_second: u64,
}

impl Plan {
    fn new(rng: &mut fastrand::Rng) -> Option<Self> {
        Some(Self {
            steps_per_round: rng.usize(30..120),
            step: Duration::from_millis(rng.choice([8, 16, 16, 33, 50])?),
            actions_per_step: rng.choice([2, 4, 8, 12])?,
            first_tick: Tick(rng.choice([1, 1, (1 << 16) - 100, (1 << 32) - 100])?),
            history_ticks: rng.choice([1, 2, 4, 8, 32, 32])?,
            bytes_per_second: rng.choice([3_000, 15_000, 4 << 20, 4 << 20, 4 << 20])?,
            snapshot_bytes: rng.choice(BUDGETS)?,
            joining_bytes: rng.choice([300, 32 << 10])?,
            min_snapshot_rate: rng.choice([10, 60])?,
            grid_cell_size: rng.choice([0.5, 8.0, 32.0, 32.0, 1000.0])?,
            view_margin: rng.choice([0.0, 0.2, 0.2, 1.0])?,
            request_timeout: Duration::from_secs(rng.choice([1, 3600])?),
            entities: rng.choice([2, 4, 8, 8, 30])?,
            clients: rng.usize(2..=4),
            big: rng.choice([0.0, 0.0, 0.01, 0.06])?,
            max_group_size: rng.choice([3, 64])?,
            write_bytes_per_second: rng.choice([8_000, 256 << 10])?,
        })
    }
}

/// One client, with all that the model knows of it.
pub(crate) struct Seat {
    pub(crate) client: Client,
    pub(crate) link: FaultControl,
    /// Set from the server's `Joined`.
    pub(crate) peer: Option<PeerId>,
    pub(crate) stalled_until: Duration,
    /// When its latest partition ends, or ended.
    pub(crate) heals_at: Duration,
    /// When a spike in its delay ends, and the faults that then return.
    pub(crate) spike: Option<(Duration, Faults)>,
    pub(crate) ending: Ending,
    pub(crate) meter: Meter,
    pub(crate) mirror: Mirror,
    pub(crate) to_client: Messages,
    pub(crate) to_server: Messages,
    pub(crate) calls: SeatCalls,
}

impl Seat {
    /// Its id, from the server's `Joined` to the server's `Left`.
    pub(crate) fn on_server(&self) -> Option<PeerId> {
        self.peer.filter(|_| self.ending.on_server.is_none())
    }
}

pub(crate) struct Run {
    pub(crate) plan: Plan,
    pub(crate) rng: fastrand::Rng,
    pub(crate) clock: Clock,
    pub(crate) server: Server,
    pub(crate) stalled_until: Duration,
    pub(crate) seats: Vec<Seat>,
    pub(crate) world: World,
    pub(crate) calls: Calls,
    pub(crate) requests: Requests,
    /// Every write that each peer has made to each field.
    pub(crate) writes: BTreeMap<(PeerId, EntityId, usize), Vec<Write>>,
    pub(crate) focus: EntityId,
    pub(crate) last_written: Option<(EntityId, usize)>,
    last_serial: u64,
    turn: usize,
}

impl Run {
    pub(crate) fn new(seed: u64) -> Self {
        let (mut rng, clock) = (fastrand::Rng::with_seed(seed), Clock::manual());
        let plan = Plan::new(&mut rng).unwrap();
        let builder = Server::builder(SCHEMA.clone()).clock(&clock).config(|config| {
            config.first_tick = plan.first_tick;
            config.history_ticks = plan.history_ticks;
            config.bytes_per_second = plan.bytes_per_second;
            config.snapshot_bytes = plan.snapshot_bytes;
            config.joining_snapshot_bytes = plan.joining_bytes;
            config.min_snapshot_rate = plan.min_snapshot_rate;
            config.grid_cell_size = plan.grid_cell_size;
            config.view_margin = plan.view_margin;
            config.request_timeout = plan.request_timeout;
            (config.timeout, config.resume_grace) = (TIMEOUT, GRACE);
            config.max_group_size = plan.max_group_size;
            config.write_bytes_per_second = plan.write_bytes_per_second;
        });
        Self {
            plan,
            rng,
            clock,
            server: builder.start().unwrap(),
            stalled_until: Duration::ZERO,
            seats: Vec::new(),
            world: World::new(plan.first_tick, plan.view_margin),
            calls: Calls::default(),
            requests: Requests::default(),
            writes: BTreeMap::new(),
            focus: EntityId::NONE,
            last_written: None,
            last_serial: 0,
            turn: 0,
        }
    }

    /// A number that no other write, message or call has.
    pub(crate) fn serial(&mut self) -> u64 {
        self.last_serial += 1;
        self.last_serial
    }

    pub(crate) fn generator(&mut self) -> Generator<'_> {
        Generator { rng: &mut self.rng, entities: &self.world.spawned, big: self.plan.big }
    }

    /// The peers that the server's game can address.
    pub(crate) fn present(&self) -> Vec<PeerId> {
        self.seats.iter().filter(|seat| !seat.ending.kicked).filter_map(Seat::on_server).collect()
    }

    pub(crate) fn pick_peer(&mut self) -> Option<PeerId> {
        let present = self.present();
        self.rng.choice(present)
    }

    /// The seat of a client whose game is running and connected.
    pub(crate) fn pick_player(&mut self) -> Option<usize> {
        let now = self.clock.now();
        let joined =
            |seat: &Seat| matches!(seat.client.status(), ClientStatus::Connected | ClientStatus::Away);
        let playing = |seat: &Seat| seat.stalled_until <= now && joined(seat);
        let seats: Vec<_> = (0..self.seats.len()).filter(|seat| playing(&self.seats[*seat])).collect();
        self.rng.choice(seats)
    }

    pub(crate) fn seat_of(&self, peer: PeerId) -> usize {
        self.seats.iter().position(|seat| seat.peer == Some(peer)).expect("the peer has joined")
    }

    pub(crate) fn play(&mut self) {
        let scale = |(weight, ..): &(u32, _, _)| weight * self.rng.choice([0, 1, 2, 2, 2, 6]).unwrap();
        let weights: Vec<u32> = ACTIONS.iter().map(scale).collect();
        let deck: Vec<_> = (0..ACTIONS.len()).flat_map(|row| vec![row; weights[row] as usize]).collect();
        for _ in 0..self.plan.entities / 2 {
            self.spawn();
        }
        for _ in 0..ROUNDS {
            self.reset_links(Self::faults);
            for _ in 0..self.plan.clients.div_ceil(2) {
                self.join();
            }
            self.play_round(&deck);
            self.settle();
        }
    }

    /// `deck` has each row of `ACTIONS` as many times as its weight.
    fn play_round(&mut self, deck: &[usize]) {
        for _ in 0..self.plan.steps_per_round {
            for _ in 0..self.rng.usize(..=self.plan.actions_per_step) {
                let (_, actor, action) = ACTIONS[*self.rng.choice(deck).unwrap()];
                if actor == Actor::Others || self.stalled_until <= self.clock.now() {
                    action(self);
                }
            }
            self.step(self.plan.step);
        }
    }

    /// Ends the tick, lets time pass, and polls every game that is not stalled.
    pub(crate) fn step(&mut self, time: Duration) {
        if self.stalled_until <= self.clock.now() {
            self.tick();
        }
        self.clock.advance(time);
        self.turn += 1;
        self.end_outages();
        let now = self.clock.now();
        for seat in 0..self.seats.len() {
            if self.seats[seat].stalled_until <= now && self.seats[seat].ending.on_client.is_none() {
                self.poll_client(seat);
            }
        }
        if self.stalled_until <= now {
            self.poll_server();
        }
    }

    pub(crate) fn flush(&mut self) -> Option<()> {
        self.server.flush();
        self.dispatch_between_ticks();
        reached("the server flushed between ticks");
        Some(())
    }

    fn tick(&mut self) {
        assert_eq!(self.server.current_tick(), self.world.tick);
        self.world.release_departed();
        self.world.move_eyes();
        self.look_at_the_doubtful();
        self.server.tick();
        let mut blinded = Vec::new();
        for seat in &self.seats {
            let Some(peer) = seat.on_server() else { continue };
            let wrong =
                self.world.fix_sight(peer, |id| self.server.is_visible(id, peer).unwrap(), &mut blinded);
            // The server stops following what a peer sees once it has closed that peer.
            assert!(
                wrong.is_empty() || seat.ending.kicked,
                "G4: the server is wrong for {peer} on {wrong:?}"
            );
            assert_eq!(self.server.peer_team(peer), Ok(self.world.watchers[&peer].team));
        }
        let called = self.world.kept_for_calls(self.calls.iter().flat_map(|queued| queued.named()));
        self.dispatch_all();
        for seat in &mut self.seats {
            let Some(peer) = seat.on_server() else { continue };
            // A reliable call brings what it names, and through their parents and groups what other calls do.
            let named = std::mem::take(&mut seat.calls.named);
            let view = self.world.view(peer, if named.is_empty() { &named } else { &called });
            seat.mirror.add_view(peer, &self.world, view);
            let watcher = self.world.watchers.get_mut(&peer).unwrap();
            if watcher.presence == Presence::Loading {
                watcher.forget_sight();
            }
        }
        self.world.advance();
        reached_if(!blinded.is_empty(), "a holder lost sight of its entity");
        blinded.into_iter().for_each(|id| self.world.void_writes(id));
        self.check_server();
        self.check_budgets();
    }

    /// Compares which entities the server has with the model, and one of them in full.
    fn check_server(&mut self) {
        let ids: BTreeSet<_> = self.server.entities().collect();
        assert!(ids.iter().eq(self.world.entities.keys()), "the server has {ids:?}, unlike the model");
        if let Some((id, entity)) = self.world.living().nth(self.turn % ids.len().max(1)) {
            assert_eq!(self.server.owner(id), Ok(entity.owner));
            assert_eq!(self.server.authority(id), Ok(entity.authority));
            assert_eq!(
                (self.server.parent(id), self.server.group(id)),
                (Ok(entity.parent), Ok(entity.group))
            );
            assert_eq!(self.server.map(id), Ok(self.world.map_of(id)));
            let children: BTreeSet<_> = self.server.children(id).unwrap().collect();
            assert_eq!(children, self.world.those(|child| child.parent == Some(id)));
            assert_eq!(self.server.team(id), Ok(self.world.team_of(entity)));
            assert_eq!(self.server.room(id), Ok(entity.room));
            for (field, cell) in entity.kind.ids.iter().zip(&entity.cells) {
                let value: Value = self.server.get(id, *field).unwrap();
                assert!(value == cell.exact, "the server does not read back {field:?} of {id}");
            }
        }
        assert!(self.server.peers().collect::<BTreeSet<_>>() == self.present().into_iter().collect());
        let waiting =
            self.pick_peer().is_some_and(|peer| self.server.stats(peer).unwrap().pending_entities > 0);
        reached_if(waiting, "entities waited for the budget");
    }

    fn poll_server(&mut self) {
        while let Some(event) = self.server.poll() {
            match event {
                ServerEvent::Joined(peer) => self.joined(peer),
                ServerEvent::JoinFailed(info, why) => self.ended_on_server(info.join_data[0].into(), why),
                ServerEvent::Left(peer, why) => {
                    self.world.departed.push(peer);
                    self.ended_on_server(self.seat_of(peer), why);
                }
                ServerEvent::Message(message) => {
                    let seat = self.seat_of(message.from);
                    self.seats[seat].to_server.arrived(&message);
                }
                ServerEvent::Call(call) => self.called_on_server(call),
                ServerEvent::CallRefused { peer, rpc, reason, .. } => self.refused(peer, rpc, reason),
                ServerEvent::Reply(reply) => self.request_ended(None, &reply),
                ServerEvent::Written { peer, entity, fields, tick, .. } => {
                    self.written(peer, entity, fields, tick)
                }
                ServerEvent::Loaded(peer, map) => self.loaded_on_server(peer, map),
                ServerEvent::Away(..) => {}
                ServerEvent::Back { restarted: false, .. } => reached("a client resumed"),
                other => panic!("nothing should cause {other:?}"),
            }
        }
    }

    fn poll_client(&mut self, index: usize) {
        while let Some(event) = self.seats[index].client.poll() {
            let seat = &mut self.seats[index];
            assert!(seat.ending.on_client.is_none(), "{event:?} came after Disconnected");
            seat.mirror.handle(&seat.client, &self.world, &event);
            match event {
                ClientEvent::Disconnected(why) => self.ended_on_client(index, why),
                ClientEvent::Message(message) => seat.to_client.arrived(&message),
                ClientEvent::Call(call) => self.called_on_client(index, call),
                ClientEvent::Reply(reply) => self.request_ended(Some(index), &reply),
                ClientEvent::MapChanged { .. } => {
                    self.requests.check_none_on_entities(index);
                    if self.rng.bool() {
                        self.load(index);
                    }
                }
                _ => {}
            }
        }
        let seat = &mut self.seats[index];
        seat.mirror.check(&seat.client, &self.world, self.turn);
        seat.mirror.check_bytes(seat.peer.unwrap_or(PeerId::NONE), &self.world, &seat.link.take_tap());
        // A game that does not flush leaves that to its next round of polling.
        if self.rng.bool() {
            seat.client.flush();
        }
    }
}
