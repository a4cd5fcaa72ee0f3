//! Damaged and random frames never panic or hang a session, and cost other peers nothing (G8, G10).

use std::task::Waker;
use std::time::Duration;

use fastrand::Rng;
use lanewire::{ClientConfig, ClientEvent, ClientSession, CloseCode, EntityId, GroupId, Schema};
use lanewire::{Interpolation, ServerConfig, ServerEvent, ServerSession};
use lanewire_core::link::memory::{Connection, Listener};
use lanewire_core::link::{
    ConnId, Inbox, Incoming, Link, LinkLimits, LinkStats, MIN_DATAGRAM, Outbox, Outgoing,
};
use lanewire_core::session::Endpoint;

use crate::game::*;
use crate::rig::{TICK, clean};
use crate::view;

pub(crate) type Damage = Box<dyn FnMut(&mut Vec<u8>)>;

/// A client's link that alters what it sends and what it receives.
pub(crate) struct Damaged {
    pub(crate) link: Connection,
    pub(crate) sent: Damage,
    pub(crate) received: Damage,
}

impl Link for Damaged {
    fn receive(&mut self, now: Duration, inbox: &mut Inbox) {
        let mut arrived = Inbox::default();
        self.link.receive(now, &mut arrived);
        while let Some((conn, item, bytes)) = arrived.pop() {
            let mut bytes = bytes.to_vec();
            if matches!(item, Incoming::Datagram { .. } | Incoming::Stream { .. }) {
                (self.received)(&mut bytes);
            }
            inbox.push(conn, item, &bytes);
        }
    }

    fn send(&mut self, now: Duration, outbox: &mut Outbox) {
        let mut altered = Outbox::default();
        while let Some((conn, item, bytes)) = outbox.pop() {
            let (room, mut bytes) = (bytes.len().max(MIN_DATAGRAM), bytes.to_vec());
            if !matches!(item, Outgoing::Close { .. }) {
                (self.sent)(&mut bytes);
                bytes.truncate(room);
            }
            altered.push(conn, item, &bytes);
        }
        self.link.send(now, &mut altered);
    }

    fn stats(&self, now: Duration, conn: ConnId) -> Option<LinkStats> {
        self.link.stats(now, conn)
    }

    fn ready_at(&mut self, now: Duration, waker: &Waker) -> Option<Duration> {
        self.link.ready_at(now, waker)
    }
}

fn intact() -> Damage {
    Box::new(|_| {})
}

/// Numbers at the edges are what reach overflows, and random bytes rarely spell one.
fn awkward_bytes(rng: &mut Rng) -> Vec<u8> {
    match rng.u8(..5) {
        0 => [&[0xff; 9][..], &[1]].concat(),
        1 => vec![0xff, 0xff, 0xff, 0xff, 0x0f],
        2 => vec![0; rng.usize(..10)],
        3 => vec![rng.u8(..8)],
        _ => (0..rng.u8(..12)).map(|_| rng.u8(..)).collect(),
    }
}

/// Spares the first `spared` items, and then damages one in `odds`. Most damage keeps the framing whole,
/// so that it reaches the decoders behind it.
fn random_damage(seed: u64, mut spared: u32, odds: u32) -> Damage {
    const TAGS: [u8; 25] =
        [1, 2, 3, 4, 5, 7, 16, 17, 18, 21, 32, 33, 34, 35, 36, 37, 38, 39, 40, 48, 49, 64, 65, 66, 200];
    let mut rng = Rng::with_seed(seed);
    Box::new(move |bytes| {
        if spared > 0 || bytes.is_empty() || rng.u32(..odds) != 0 {
            return spared = spared.saturating_sub(1);
        }
        let at = rng.usize(..bytes.len());
        let short_frame = bytes.get(1).map(|len| usize::from(*len)).filter(|len| (1..110).contains(len));
        match (rng.u8(..8), short_frame.filter(|len| len + 2 <= bytes.len())) {
            (0..=2, Some(len)) => {
                let (at, with) =
                    (2 + rng.usize(..len.min(1 << rng.clone().u8(1..7))), awkward_bytes(&mut rng));
                bytes[1] = (len - 1 + with.len()) as u8;
                bytes.splice(at..=at, with);
            }
            (3, _) => {
                let body: Vec<_> = (0..rng.u8(..6)).flat_map(|_| awkward_bytes(&mut rng)).collect();
                bytes.extend([TAGS[rng.usize(..TAGS.len())], body.len() as u8].into_iter().chain(body));
            }
            (4, _) => bytes[at..].iter_mut().zip(awkward_bytes(&mut rng)).for_each(|(byte, new)| *byte = new),
            _ => bytes[at] ^= 1 << rng.u8(..8),
        }
    })
}

/// A match with a bystander at index 0 and a client on a damaged link at index 1.
struct Match {
    server: Endpoint<ServerSession, Listener>,
    clients: [Endpoint<ClientSession, Damaged>; 2],
    chest: EntityId,
    now: Duration,
}

impl Match {
    fn new(own: Option<Schema>, sent: Damage, received: Damage) -> Self {
        let (schema, listener) = (schema(), Listener::new(LinkLimits::default()));
        let mut drawing = ClientConfig::default();
        drawing.interpolation = Interpolation::StateAndEvents;
        let clients = [
            (Some(schema.clone()), ClientConfig::default(), intact(), intact()),
            (own, drawing, sent, received),
        ];
        let clients = clients.map(|(schema, config, sent, received)| {
            let mut client = Endpoint::new(ClientSession::new(schema, config).unwrap());
            let link = listener.dialer().connect(Duration::ZERO, LinkLimits::default(), clean(), 0).0;
            client.add_link(Damaged { link, sent, received });
            client
        });
        let mut server = Endpoint::new(ServerSession::new(schema, ServerConfig::default()).unwrap());
        server.add_link(listener);
        let chest = server.session.spawn(Chest { build: noise(1500), ..Chest::default() }).unwrap();
        Self { server, clients, chest, now: Duration::ZERO }
    }

    /// Damage may bring any refusal, so the results of calls that involve the damaged client are ignored.
    fn step(&mut self) {
        while let Some(event) = self.server.poll(self.now) {
            match event {
                ServerEvent::Joined(peer) => _ = self.server.session.spawn_for(peer, unit(1)),
                ServerEvent::Call(call) => {
                    _ = self
                        .server
                        .session
                        .rewind_to(call.caller(), call.view_tick())
                        .map(|seen| seen.pose(self.chest));
                    _ = self.server.session.reply(&call, 1);
                }
                _ => {}
            }
        }
        let damaged = self.server.session.peers().nth(1);
        if let Some(peer) = damaged {
            self.server.session.input::<Keys>(peer).unwrap();
            let seen = self.server.session.rewind(peer).unwrap();
            self.server.session.entities_of::<Unit>().take(1).for_each(|unit| _ = seen.get::<f32>(unit, "x"));
        }
        self.server.tick(self.now);
        for client in &mut self.clients {
            while let Some(event) = client.poll(self.now) {
                match event {
                    ClientEvent::Call(call) => _ = client.session.reply(&call, 1),
                    ClientEvent::Reply(reply) => _ = reply.result::<lanewire::Value>(),
                    ClientEvent::MapChanged { map, .. } => _ = client.session.loaded(map),
                    ClientEvent::Spawned { entity, .. } | ClientEvent::Changed { entity, .. } => {
                        view::row(&client.session, entity);
                    }
                    _ => {}
                }
            }
        }
        let damaged = &mut self.clients[1].session;
        for number in damaged.reconcile().into_iter().flat_map(|confirmed| confirmed.replay) {
            _ = damaged.input::<Keys>(number);
        }
        if let Ok(scene) = damaged.scene() {
            scene.entities().for_each(|entity| _ = (scene.pose(entity), scene.read::<Unit>(entity)));
        }
        self.now += TICK;
    }

    /// Puts every sort of frame on the wire, in both directions.
    fn act(&mut self, n: u32) {
        let (server, client) = (&mut self.server.session, &mut self.clients[1].session);
        let lane = ["reliable", "unreliable", "sequenced"][n as usize % 3];
        let data = noise(if n.is_multiple_of(7) { 1500 } else { 5 });
        server.broadcast(lane, &data).unwrap();
        server.push_item(self.chest, "slots", n).unwrap();
        server.set_item(self.chest, "prices", n % 5, n).unwrap();
        server.remove_item(self.chest, "prices", (n + 2) % 5).unwrap();
        for id in server.entities_of::<Unit>().collect::<Vec<_>>() {
            server
                .edit(id, |unit: &mut Unit| (unit.x, unit.health, unit.target) = (n as f32, n, id))
                .unwrap();
            let called = match n % 4 {
                0 => server.call_on(id, Explode { n }),
                _ => server.call_on(id, Spark {}),
            };
            called.unwrap();
            _ = (
                client.set(id, "aim", n),
                client.set(id, "emote", n.to_string()),
                client.call_on(id, Fire {}),
            );
        }
        let marker = server.entities_of::<Marker>().next();
        match marker {
            Some(id) => server.despawn(id).unwrap(),
            None => {
                let (marker, unit) = (server.spawn(Marker).unwrap(), server.entities_of::<Unit>().next());
                server.set_parent(marker, unit).unwrap();
                unit.into_iter().chain([marker]).for_each(|id| server.set_group(id, GroupId(n % 3)).unwrap());
            }
        }
        if n == 12 {
            server.change_map("next", server.entities().collect::<Vec<_>>()).unwrap();
        }
        let damaged = server.peers().nth(1);
        if let Some(peer) = damaged {
            _ = server.call_peer(peer, Ask { n });
            let lent = server.entities_of::<Unit>().next();
            lent.into_iter()
                .for_each(|id| _ = server.set_authority(id, (!n.is_multiple_of(8)).then_some(peer)));
        }
        _ = (client.send(lane, &data), client.call(Double { n }), client.call(Wave { n }));
        let predicted = client.entities().nth(n as usize / 4 % 3);
        _ = (
            client.predict(predicted),
            client.send_input(Keys { stick: n as f32 / 16.0, typed: (n / 2).to_string() }),
        );
    }

    /// Returns how the damaged client's session ended, if it did.
    fn play(mut self, ticks: u32) -> Option<lanewire::Disconnect> {
        for n in 0..ticks + 6 {
            if n < ticks && self.clients[1].session.disconnect_reason().is_none() {
                self.act(n);
            }
            self.step();
        }
        let [bystander, damaged] = self.clients.each_ref().map(|client| &client.session);
        assert_eq!(bystander.disconnect_reason(), None);
        assert_eq!(
            view::of_client(bystander),
            view::of_server(&self.server.session, bystander.peer_id().unwrap())
        );
        damaged.disconnect_reason().cloned()
    }
}

/// Plays a match for each seed, and checks its memory, and that the damage ended some and not all.
fn survive(seeds: u64, ticks: u32, allowed: &[CloseCode], make: fn(u64) -> Match) {
    let mut ended = 0;
    for seed in 0..seeds {
        let mut end = None;
        let memory = allocation_counter::measure(|| {
            end =
                std::panic::catch_unwind(|| make(seed).play(ticks)).unwrap_or_else(|_| panic!("seed {seed}"));
        });
        assert!(memory.bytes_max < 16 << 20, "seed {seed} held {} bytes", memory.bytes_max);
        assert!(end.as_ref().is_none_or(|end| allowed.contains(&end.code)), "seed {seed}: {end:?}");
        ended += u64::from(end.is_some());
    }
    assert!(0 < ended && ended < seeds, "{ended} of {seeds} ended");
}

#[test]
fn a_server_survives_damaged_frames() {
    // A damaged call may become a burst of one that kicks, and a damaged hello may name other versions.
    let allowed = [CloseCode::PROTOCOL, CloseCode::RATE_LIMITED, CloseCode::VERSION];
    survive(600, 24, &allowed, |seed| {
        Match::new(Some(schema()), random_damage(seed, seed as u32 % 20, 2 + seed as u32 % 11), intact())
    });
}

#[test]
fn a_client_survives_damaged_frames() {
    survive(600, 24, &[CloseCode::PROTOCOL], |seed| {
        Match::new(Some(schema()), intact(), random_damage(seed, 2 + seed as u32 % 20, 2 + seed as u32 % 11))
    });
}

#[test]
fn a_client_survives_a_damaged_welcome_with_or_without_a_schema_of_its_own() {
    survive(1000, 6, &[CloseCode::PROTOCOL, CloseCode::SCHEMA, CloseCode::VERSION], |seed| {
        let (mut first, mut damage) = (true, random_damage(seed, 0, 1));
        let welcome_only = move |bytes: &mut Vec<u8>| {
            if std::mem::take(&mut first) {
                damage(bytes);
            }
        };
        Match::new(seed.is_multiple_of(3).then(schema), intact(), Box::new(welcome_only))
    });
}

/// Replaces whatever starts with a frame of `tag`.
fn replacing(tag: u8, with: &'static [u8]) -> Damage {
    Box::new(move |bytes| {
        if bytes.first() == Some(&tag) {
            *bytes = with.to_vec();
        }
    })
}

/// Plays a match in which nothing happens but a change of map.
fn change_map(sent: Damage, received: Damage) -> Match {
    let mut game = Match::new(Some(schema()), sent, received);
    (0..6).for_each(|_| game.step());
    game.server.session.change_map("next", [game.chest]).unwrap();
    (0..6).for_each(|_| game.step());
    game
}

const SNAPSHOT: u8 = 32;
const ACK: u8 = 33;
const RECORD: u8 = 34;
const WRITE: u8 = 35;
const BUNDLE: u8 = 37;
const BATCH: u8 = 38;
const MAP: u8 = 39;
const LOADED: u8 = 40;
const FOLLOW: u8 = 64;
const PULSE: u8 = 65;
const INPUTS: u8 = 66;

#[test]
fn a_malformed_bundle_batch_or_change_of_map_closes_the_client_with_its_cause() {
    let cases: [(u8, &[u8], &str); 7] = [
        (SNAPSHOT, &[BUNDLE, 4, 100, 100, 100, 1], "ends too early"),
        (SNAPSHOT, &[BUNDLE, 5, 100, 100, 1, 0b1110_0011, 0], "cannot be applied"),
        (SNAPSHOT, &[BUNDLE, 8, 100, 100, 1, 0xff, 0xff, 0xff, 0xff, 0xff], "max_entities"),
        (MAP, &[BATCH, 5, 0xff, 0xff, 0xff, 0xff, 0x0f], "max_entities"),
        (MAP, &[BATCH, 1, 2, RECORD, 3, 9, 0, 0b111, BATCH, 1, 2], "within another"),
        (MAP, &[MAP, 1, 0xff], "does not decode"),
        (MAP, &[MAP, 4, 9, 2, 1, 0xff], "does not decode"),
    ];
    for (tag, frames, cause) in cases {
        let end = change_map(intact(), replacing(tag, frames))
            .play(0)
            .unwrap_or_else(|| panic!("{frames:?} passed"));
        assert!(end.code == CloseCode::PROTOCOL && end.text.contains(cause), "{frames:?}: {end}");
    }
}

#[test]
fn a_malformed_write_or_word_of_loading_closes_that_peer_alone() {
    let cases: [(&[u8], &str); 4] = [
        (&[LOADED, 1, 0xff], "does not decode"),
        (&[WRITE, 1, 1], "ends too early"),
        (&[WRITE, 9, 1, 1, 0xff, 0xff, 0xff, 0xff, 0x0f, 1, 0], "32 bits"),
        (&[WRITE, 3, 1, 1, 1], "32 bits"),
    ];
    for (frames, cause) in cases {
        let end = change_map(replacing(LOADED, frames), intact())
            .play(0)
            .unwrap_or_else(|| panic!("{frames:?} passed"));
        assert!(end.code == CloseCode::PROTOCOL && end.text.contains(cause), "{frames:?}: {end}");
    }
}

#[test]
fn malformed_inputs_or_a_malformed_pulse_or_request_for_pulses_end_that_session_alone() {
    let cases = [
        (replacing(LOADED, &[FOLLOW, 1, 0xff]), intact(), "ends too early"),
        (replacing(ACK, &[INPUTS, 2, 0, 1]), intact(), "ends too early"),
        (replacing(ACK, &[INPUTS, 3, 99, 1, 1]), intact(), "ends too early"),
        (replacing(ACK, &[INPUTS, 3, 0, 1, 0]), intact(), "inputs are out of range"),
        (replacing(ACK, &[INPUTS, 3, 0, 1, 2]), intact(), "inputs are out of range"),
        (replacing(ACK, &[INPUTS, 3, 0, 99, 13]), intact(), "inputs are out of range"),
        (intact(), replacing(PULSE, &[PULSE, 7, 1, 1, 1, 1, 1, 1, 1]), "ends too early"),
    ];
    for (index, (sent, received, cause)) in cases.into_iter().enumerate() {
        let end = change_map(sent, received).play(0).unwrap_or_else(|| panic!("case {index} passed"));
        assert!(end.code == CloseCode::PROTOCOL && end.text.contains(cause), "case {index}: {end}");
    }
}

#[test]
fn a_client_survives_pulses_whose_numbers_are_the_largest_that_there_are() {
    for largest in (0..8).flat_map(|place| [1u8 << place, 1 << place | 1, !(1 << place)]) {
        let number =
            |place: u8| if largest >> place & 1 == 1 { [&[0xff; 9][..], &[1]].concat() } else { vec![2] };
        let body = Vec::from_iter((0..8).flat_map(number));
        let append = move |bytes: &mut Vec<u8>| {
            if matches!(bytes.first(), Some(&(SNAPSHOT | PULSE))) {
                bytes.extend([PULSE, body.len() as u8].iter().chain(&body));
            }
        };
        let end = Match::new(Some(schema()), intact(), Box::new(append)).play(8);
        assert!(end.as_ref().is_none_or(|end| end.code == CloseCode::PROTOCOL), "{largest:08b}: {end:?}");
    }
}

#[test]
fn a_word_of_loading_that_names_another_move_is_ignored() {
    let game = change_map(replacing(LOADED, &[LOADED, 1, 99]), intact());
    let loading = game
        .clients
        .each_ref()
        .map(|client| game.server.session.is_loading(client.session.peer_id().unwrap()));
    assert_eq!(loading, [Ok(false), Ok(true)]);
    assert_eq!(game.play(0), None);
}

#[test]
fn a_client_of_other_versions_is_told_both_and_one_whose_range_fits_gets_in() {
    let speaking = |oldest: u8, newest: u8| {
        let rewrite = move |bytes: &mut Vec<u8>| {
            if bytes.get(2..6) == Some(b"LNWR") {
                (bytes[6], bytes[7]) = (oldest, newest);
            }
        };
        Match::new(Some(schema()), Box::new(rewrite), intact()).play(4)
    };
    let end = speaking(7, 9).unwrap();
    assert!(end.code == CloseCode::VERSION && end.text.contains("7 to 9 and the server 1"), "{end}");
    assert_eq!(speaking(1, 9), None);
}
