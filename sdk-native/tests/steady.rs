//! A steady tick, on the server and on its clients, allocates nothing.

use std::time::Duration;

use lanewire::bridge::{CommandRange, Event, Outgoing, Provenance};
use lanewire::sim::{Clock, Faults};
use lanewire::{
    Client, ClientEvent, Entity, EntityId, GroupId, LaneId, PeerId, RoomId, Rpc, Schema, Server, ServerEvent,
    TeamId, Vec3, Viewpoint,
};

#[derive(Entity, Default)]
struct Body {
    #[lanewire(range = [-512, 512], step = 0.01)]
    position: Vec3,
    #[lanewire(writer = "owner")]
    aim: f32,
}

#[derive(Entity, Default)]
#[lanewire(interest = "distance")]
struct Drone {
    #[lanewire(range = [-512, 512], step = 0.01, spatial)]
    position: Vec3,
    #[lanewire(to = "team")]
    fuel: u16,
}

#[derive(Entity, Default)]
#[lanewire(interest = "team", update_rate = 10, priority = 4)]
struct Radar {
    sweep: u32,
}

#[derive(Rpc)]
#[lanewire(to = "server", on = Body, returns = bool)]
struct Fire {
    direction: Vec3,
}

#[derive(Rpc)]
#[lanewire(to = "all", on = Body)]
struct Hit {
    damage: u8,
}

const TICK: Duration = Duration::from_micros(16_667);

/// A server in virtual time, and four clients on their way to it.
fn start(schema: &Schema) -> (Clock, Server, Vec<Client>) {
    let clock = Clock::manual();
    let server = Server::builder(schema.clone()).clock(&clock).start().unwrap();
    let faults = Faults::default().delay(Duration::from_millis(40));
    let connect = |seed| Client::builder(schema.clone()).connect_simulated(&server, faults, seed).unwrap().0;
    let clients = (0..4).map(connect).collect();
    (clock, server, clients)
}

struct Game {
    clock: Clock,
    server: Server,
    clients: Vec<(Client, Option<EntityId>)>,
    movers: Vec<EntityId>,
    step: u32,
    /// How many changes, messages, calls and replies the clients have had.
    seen: [u32; 4],
}

impl Game {
    fn new() -> Self {
        let schema = Schema::builder("steady").entity::<Body>().rpc::<Fire>().rpc::<Hit>().build().unwrap();
        let (clock, mut server, clients) = start(&schema);
        let clients = clients.into_iter().map(|client| (client, None)).collect();
        let movers = (0..200).map(|_| server.spawn(Body::default()).unwrap()).collect();
        Self { clock, server, clients, movers, step: 0, seen: [0; 4] }
    }

    fn tick(&mut self) {
        self.step += 1;
        let phase = (self.step % 16) as f32;
        while let Some(event) = self.server.poll() {
            match event {
                ServerEvent::Joined(peer) => _ = self.server.spawn_for(peer, Body::default()).unwrap(),
                ServerEvent::Call(call) => self.server.reply(&call, call.get::<Fire>().is_some()).unwrap(),
                _ => {}
            }
        }
        for mover in &self.movers {
            self.server.edit(*mover, |body: &mut Body| body.position.x = phase * 0.1).unwrap();
        }
        let replaced = &mut self.movers[self.step as usize % 8];
        self.server.call_on(*replaced, Hit { damage: 1 }).unwrap();
        self.server.despawn(*replaced).unwrap();
        *replaced = self.server.spawn(Body::default()).unwrap();
        self.server.broadcast(LaneId::RELIABLE, [1; 50]).unwrap();
        self.server.tick();

        for (client, own) in &mut self.clients {
            while let Some(event) = client.poll() {
                match event {
                    ClientEvent::Spawned { entity, .. } if client.owns(entity) => *own = Some(entity),
                    ClientEvent::Changed { .. } => self.seen[0] += 1,
                    ClientEvent::Message(_) => self.seen[1] += 1,
                    ClientEvent::Call(_) => self.seen[2] += 1,
                    ClientEvent::Reply(_) => self.seen[3] += 1,
                    _ => {}
                }
            }
            if let Some(own) = *own {
                client.set(own, "aim", phase).unwrap();
                client.call_on(own, Fire { direction: Vec3::default() }).unwrap();
                client.send(LaneId::SEQUENCED, [2; 30]).unwrap();
            }
            client.flush();
        }
        self.clock.advance(TICK);
    }
}

#[test]
fn a_steady_tick_of_writes_spawns_calls_and_messages_allocates_nothing() {
    let mut game = Game::new();
    (0..600).for_each(|_| game.tick());
    game.seen = [0; 4];
    let allocations = allocation_counter::measure(|| (0..200).for_each(|_| game.tick()));
    assert!(game.seen.iter().all(|count| *count >= 4 * 200), "{:?}", game.seen);
    assert_eq!(allocations.count_total, 0);
}

#[test]
fn a_steady_tick_of_moving_groups_children_and_reviewed_writes_allocates_nothing() {
    let schema = Schema::builder("steady").entity::<Body>().build().unwrap();
    let (clock, mut server, mut clients) = start(&schema);
    // Each five are a car, its driver and passenger in its group, and two children outside it.
    let bodies: Vec<_> = (0..100).map(|_| server.spawn(Body::default()).unwrap()).collect();
    for (number, car) in (0..).zip(bodies.chunks(5)) {
        car[..3].iter().for_each(|id| server.set_group(*id, GroupId(number)).unwrap());
        car[1..].iter().for_each(|id| server.set_parent(*id, car[0]).unwrap());
    }
    let (mut cars, mut step) = (bodies.iter().step_by(5), 0u32);
    let mut play = |ticks: u32| {
        let [mut changes, mut writes] = [0; 2];
        for _ in 0..ticks {
            step += 1;
            while let Some(event) = server.poll() {
                match event {
                    ServerEvent::Joined(peer) => {
                        cars.by_ref().take(3).for_each(|car| server.set_authority(*car, peer).unwrap());
                    }
                    ServerEvent::Written { entity, .. } => {
                        writes += 1;
                        match step % 32 {
                            0 => server.reject_writes(entity).unwrap(),
                            16 => {
                                let before: f32 = server.previous(entity, "aim").unwrap();
                                server.set(entity, "aim", before + 0.5).unwrap();
                            }
                            _ => {}
                        }
                    }
                    _ => {}
                }
            }
            let phase = (step % 16) as f32;
            bodies.iter().for_each(|id| server.set(*id, "position", [phase * 0.1, 0.0, 0.0]).unwrap());
            server.tick();
            for client in &mut clients {
                while let Some(event) = client.poll() {
                    changes += u32::from(matches!(event, ClientEvent::Changed { .. }));
                }
                for car in bodies.iter().step_by(5) {
                    if client.has_authority(*car) {
                        client.set(*car, "aim", phase).unwrap();
                    }
                }
                client.flush();
            }
            clock.advance(TICK);
        }
        [changes, writes]
    };
    play(320);
    let mut seen = [0; 2];
    let allocations = allocation_counter::measure(|| seen = play(128));
    assert!(seen[0] >= 128 * 4 * 90 && seen[1] >= 128 * 6, "{seen:?}");
    assert_eq!(allocations.count_total, 0);
}

/// Drones circle through the grid's cells and past moving viewpoints, on a budget that is too short.
struct Airspace {
    clock: Clock,
    server: Server,
    clients: Vec<Client>,
    peers: Vec<PeerId>,
    drones: Vec<EntityId>,
    radars: Vec<EntityId>,
    step: u32,
    /// How many spawns, despawns and changes the clients have had.
    seen: [u32; 3],
}

/// The ticks after which all of the airspace's motion repeats.
const LAP: u32 = 120;

impl Airspace {
    fn new() -> Self {
        let schema = Schema::builder("steady").entity::<Drone>().entity::<Radar>().build().unwrap();
        let (clock, mut server, clients) = start(&schema);
        let drones: Vec<_> = (0..200).map(|_| server.spawn(Drone::default()).unwrap()).collect();
        let radars: Vec<_> = (0..20).map(|_| server.spawn(Radar::default()).unwrap()).collect();
        for (number, id) in (0..).zip(drones.iter().chain(&radars)) {
            server.set_team(*id, TeamId(number % 2)).unwrap();
            server.set_room(*id, (number % 5 == 4).then_some(RoomId(0))).unwrap();
        }
        Self { clock, server, clients, peers: Vec::new(), drones, radars, step: 0, seen: [0; 3] }
    }

    fn orbit(&self, number: u32, radius: f32) -> [f32; 3] {
        let angle = ((self.step + 7 * number) % LAP) as f32 / LAP as f32 * std::f32::consts::TAU;
        [radius * angle.cos(), (number % 3) as f32, radius * angle.sin()]
    }

    fn tick(&mut self) {
        self.step += 1;
        while let Some(event) = self.server.poll() {
            if let ServerEvent::Joined(peer) = event {
                self.server.set_snapshot_bytes(peer, usize::MAX).unwrap();
                self.peers.push(peer);
            }
        }
        for (number, drone) in (0..).zip(&self.drones) {
            let position = self.orbit(number, number as f32);
            self.server.set(*drone, "position", position).unwrap();
            self.server.set(*drone, "fuel", self.step % LAP).unwrap();
        }
        self.radars.iter().for_each(|radar| self.server.set(*radar, "sweep", self.step % LAP).unwrap());
        for (number, &peer) in (0..).zip(&self.peers) {
            let ([x, y, z], followed) = (self.orbit(number, 100.0), self.drones[30 * number as usize]);
            let viewpoints = [Viewpoint::at([z, y, x], 60.0), Viewpoint::following(followed, 30.0)];
            self.server.set_viewpoints(peer, viewpoints).unwrap();
            let side = (self.step / (LAP / 2) + number) % 2;
            self.server.set_peer_team(peer, TeamId(side)).unwrap();
            self.server.join_room(peer, RoomId(side)).unwrap();
            self.server.leave_room(peer, RoomId(1 - side)).unwrap();
        }
        self.server.tick();

        for client in &mut self.clients {
            while let Some(event) = client.poll() {
                match event {
                    ClientEvent::Spawned { .. } => self.seen[0] += 1,
                    ClientEvent::Despawned { .. } => self.seen[1] += 1,
                    ClientEvent::Changed { .. } => self.seen[2] += 1,
                    _ => {}
                }
            }
            client.flush();
        }
        self.clock.advance(TICK);
    }

    fn waiting(&self) -> usize {
        self.peers.iter().map(|peer| self.server.stats(*peer).unwrap().pending_entities).sum()
    }
}

#[test]
fn a_steady_tick_of_moving_viewpoints_teams_rooms_and_a_short_budget_allocates_nothing() {
    let mut airspace = Airspace::new();
    // Laps with no budget first, so that no buffer is still creeping up to its largest size.
    (0..2 * LAP).for_each(|_| airspace.tick());
    airspace.peers.iter().for_each(|peer| airspace.server.set_snapshot_bytes(*peer, 150).unwrap());
    (0..3 * LAP).for_each(|_| airspace.tick());
    airspace.seen = [0; 3];
    let allocations = allocation_counter::measure(|| (0..2 * LAP).for_each(|_| airspace.tick()));
    assert!(airspace.seen.iter().all(|count| *count >= 4 * LAP), "{:?}", airspace.seen);
    assert!(airspace.waiting() > 4 * airspace.radars.len(), "the budget is not short");
    assert_eq!(allocations.count_total, 0);
}

#[test]
fn bridged_messages_allocate_nothing_though_they_are_lost_reordered_and_split() {
    let schema = Schema::builder("steady").bridge().build().unwrap();
    let clock = Clock::manual();
    let mut server = Server::builder(schema.clone()).clock(&clock).start().unwrap();
    let (mut client, link) =
        Client::builder(schema).connect_simulated(&server, Faults::default(), 1).unwrap();
    let (mut last, mut waited) = (0, 0);
    let mut play = |ticks: u32, effects: u16| {
        waited = 0;
        for _ in 0..ticks {
            while server.poll().is_some() {}
            let snapshot = Outgoing::unreliable(1, &[1; 2500]).provenance(Provenance::Snapshot);
            server.bridge_broadcast(snapshot).unwrap();
            (0..effects).for_each(|_| server.bridge_broadcast(Outgoing::unreliable(2, &[2; 100])).unwrap());
            server.bridge_broadcast(Outgoing::reliable(3, &[3; 50])).unwrap();
            server.tick();
            while let Some(event) = client.poll() {
                if let ClientEvent::Bridge(Event::Message(message)) = event {
                    waited += u32::from(!message.residence.is_zero());
                }
            }
            if client.is_synced() {
                last += 1;
                let range = CommandRange::new(last, 1, 0);
                client.bridge_send(Outgoing::unreliable(4, &[4; 20]).commands(range)).unwrap();
            }
            client.flush();
            clock.advance(TICK);
        }
        waited
    };
    // A heavier load on a worse link first, so that no buffer is still creeping up to its largest size.
    link.set(Faults::default().loss(0.1).reordering(0.5));
    play(600, 30);
    link.set(Faults::default().loss(0.02).reordering(0.3));
    play(1200, 12);
    link.set(Faults::default().loss(0.02).reordering(0.1));
    play(200, 10);
    let allocations = allocation_counter::measure(|| assert!(play(600, 10) > 1000));
    assert_eq!(allocations.count_total, 0);
}
