//! Lent authority, and clients' writes: what they cost, and how the server reviews them.

use std::collections::BTreeSet;

use lanewire::sim::Direction;
use lanewire::{ClientEvent, Dynamic, EntityId, Error, Schema, ServerEvent, Transport};

use crate::game::*;
use crate::rig::*;

const OWNER: usize = 0;
const HOLDER: usize = 1;
const WATCHER: usize = 2;

fn lent_unit() -> (Rig, EntityId) {
    let mut rig = Rig::of(3);
    let (owner, holder) = (rig[OWNER].id(), rig[HOLDER].id());
    let id = rig.server.spawn_for(owner, Unit { secret: "key".into(), ..unit(1) }).unwrap();
    rig.server.set_authority(id, holder).unwrap();
    rig.converge();
    (rig, id)
}

fn aim(player: &Player, id: EntityId) -> f32 {
    player.get(id, "aim").unwrap()
}

#[test]
fn a_holder_writes_in_the_owners_place_and_gains_neither_its_secrets_nor_its_calls() {
    let (mut rig, id) = lent_unit();
    assert_eq!(rig[OWNER].set(id, "aim", 1.0), Err(Error::NoAuthority(id)));
    assert_eq!(rig[HOLDER].call_on(id, Fire {}), Err(Error::NotOwner(id)));
    rig[HOLDER].set(id, "aim", 2.0).unwrap();
    rig[OWNER].call_on(id, Fire {}).unwrap();
    rig.server.call_on(id, Hurt {}).unwrap();
    rig.run(secs(1));
    assert_eq!([OWNER, HOLDER, WATCHER].map(|index| aim(&rig[index], id)), [2.0; 3]);
    assert_eq!([OWNER, HOLDER].map(|index| rig[index].get::<String>(id, "secret").unwrap()), ["key", ""]);
    assert_eq!((rig.calls().len(), rig[OWNER].calls().len(), rig[HOLDER].calls().len()), (1, 1, 0));
}

#[test]
fn each_handover_voids_the_writes_on_their_way_even_if_the_authority_comes_straight_back() {
    for back in [false, true] {
        let (mut rig, id) = lent_unit();
        let (holder, next) = (rig[HOLDER].id(), rig[WATCHER].id());
        rig[HOLDER].link().set_direction(Direction::ToServer, clean().delay(ms(200)));
        rig[HOLDER].set(id, "aim", 9.0).unwrap();
        rig.step();
        rig.server.set_authority(id, next).unwrap();
        rig.server.set_authority(id, if back { holder } else { next }).unwrap();
        rig.run(secs(2));
        assert_eq!((rig.server.get(id, "aim"), aim(&rig[HOLDER], id)), (Ok(0.0f32), 0.0));
        assert_eq!(rig[HOLDER].mirror[&id].fields["aim"], 0.0f32.into());
        let told = pick!(rig[HOLDER].events, ClientEvent::AuthorityChanged { authority, .. } => *authority);
        assert_eq!(told, if back { vec![] } else { vec![Some(next)] });
        rig[if back { HOLDER } else { WATCHER }].set(id, "aim", 5.0).unwrap();
        rig.until(|rig| aim(&rig[OWNER], id) == 5.0);
    }
}

#[test]
fn the_last_write_before_a_release_is_never_lost() {
    let (mut rig, id) = lent_unit();
    let holder = rig[HOLDER].id();
    rig[HOLDER].link().set(lossy(0.3));
    for round in 1..=100u8 {
        rig.server.set_authority(id, holder).unwrap();
        rig.until(|rig| rig[HOLDER].has_authority(id));
        rig.play(TICK * 3, |rig, n| rig[HOLDER].set(id, "aim", 200 + n).unwrap());
        rig[HOLDER].set(id, "aim", round).unwrap();
        // A flush may put the write in a packet of its own.
        if round % 3 == 0 {
            rig[HOLDER].flush();
        }
        match round % 2 {
            0 => rig[HOLDER].call_on(id, Poke { n: 0 }).unwrap(),
            _ => rig[HOLDER].call(Mention { about: id }).unwrap(),
        };
        rig.until(|rig| rig.calls().len() == usize::from(round));
        rig.server.set_authority(id, None).unwrap();
        assert_eq!(rig.server.get(id, "aim"), Ok(f32::from(round)));
        rig.until(|rig| !rig[HOLDER].has_authority(id));
    }
    rig.converge();
}

#[test]
fn writes_before_calls_leave_other_entities_their_turns() {
    let mut rig = Rig::with(1, |config| config.write_bytes_per_second = 200);
    let peer = rig[0].id();
    let [busy, other] = [(); 2].map(|()| rig.server.spawn_for(peer, unit(1)).unwrap());
    rig.converge();
    rig.play(secs(6), |rig, n| {
        rig[0].set(busy, "aim", n).unwrap();
        rig[0].call_on(busy, Poke { n }).unwrap();
        if n == 120 {
            rig[0].set(other, "aim", 7.0).unwrap();
        }
    });
    assert_eq!(rig.server.get(other, "aim"), Ok(7.0f32));
}

#[test]
fn a_write_goes_before_a_burst_of_calls_once() {
    let cost = |aim: Option<f32>| {
        let (mut rig, id) = lent_unit();
        aim.into_iter().for_each(|aim| rig[HOLDER].set(id, "aim", aim).unwrap());
        for n in 0..20 {
            rig[HOLDER].call_on(id, Poke { n }).unwrap();
        }
        rig.until(|rig| rig.calls().len() == 20);
        rig[HOLDER].stats().unwrap().calls.messages_sent
    };
    assert_eq!(cost(Some(1.0)), cost(None) + 1);
}

#[test]
fn a_writer_is_sent_no_record_of_its_own_writes_and_still_hears_of_the_servers() {
    let (mut rig, id) = lent_unit();
    rig.run(ms(200));
    let records = |rig: &Rig| [HOLDER, WATCHER].map(|index| rig[index].type_usage("Unit").unwrap().count);
    let before = records(&rig);
    rig.play(TICK * 100, |rig, n| rig[HOLDER].set(id, "aim", n + 1).unwrap());
    rig.converge();
    assert_eq!(records(&rig), [before[0], before[1] + 100]);
    rig.server.set(id, "health", 2).unwrap();
    rig.converge();
    assert_eq!(rig[HOLDER].field_usage("Unit", "aim").unwrap().count, 0);
}

#[test]
fn a_small_change_to_a_large_number_is_written_as_a_difference() {
    let text = "name = 'w'\n[entity.Body]\nat = { type = 'vec3', range = [-8000, 8000], step = 0.0078125, writer = 'owner' }";
    let cost = |place: fn(u32) -> f32| {
        let mut rig = Rig::start(Transport::Memory, Schema::from_toml(text).unwrap(), |_| {});
        rig.join(lossy(0.05));
        let peer = rig[0].id();
        let ids = [(); 20].map(|()| rig.server.spawn_for(peer, Dynamic::new("Body")).unwrap());
        rig.converge();
        rig.play(TICK * 100, |rig, n| {
            ids.iter().for_each(|id| rig[0].set(*id, "at", [place(n); 3]).unwrap())
        });
        rig.converge();
        rig[0].stats().unwrap().calls.payload_bytes_sent as f32 / 2000.0
    };
    let (creeping, leaping) =
        (cost(|n| 7000.0 + n as f32 / 128.0), cost(|n| (n * n * 977 % 16000) as f32 - 8000.0));
    // The position alone has 63 bits.
    assert!(creeping < 6.0 && leaping > creeping + 4.0, "{creeping} and {leaping} bytes a write");
}

#[test]
fn writes_are_held_to_their_rate_and_every_entity_gets_its_turn() {
    const RATE: u64 = 3000;
    let mut rig = Rig::with(1, |config| config.write_bytes_per_second = RATE);
    let peer = rig[0].id();
    let ids: Vec<_> = (0..300).map(|_| rig.server.spawn_for(peer, unit(1)).unwrap()).collect();
    rig.converge();
    for _ in 0..3 {
        let before = rig[0].stats().unwrap().calls.payload_bytes_sent;
        rig.events.clear();
        rig.play(secs(1), |rig, n| {
            let aim = (rig.server.current_tick().0 + u64::from(n % 2)) as f32;
            ids.iter().for_each(|id| rig[0].set(*id, "aim", aim).unwrap());
        });
        let sent = rig[0].stats().unwrap().calls.payload_bytes_sent - before;
        assert!((RATE / 2..RATE * 3 / 2).contains(&sent), "{sent} bytes in a second");
        let written = BTreeSet::from_iter(pick!(rig.events, ServerEvent::Written { entity, .. } => *entity));
        assert_eq!(written.len(), ids.len());
    }
    rig.converge();
}

/// The holder adds 1 to `aim` in every frame, and the server has `review` deal with any value over 20. Returns the
/// highest that a watcher saw, and the holder's value after each change that it was told of.
fn push_against_a_limit(review: fn(&mut Rig, EntityId)) -> (f32, Vec<f32>) {
    let (mut rig, id) = lent_unit();
    rig[HOLDER].link().set(lossy(0.1));
    let (mut highest, mut corrections) = (0.0f32, Vec::new());
    for frame in 0..300 {
        if frame < 240 {
            rig[HOLDER].edit(id, |unit: &mut Unit| unit.aim += 1.0).unwrap();
        }
        while let Some(event) = rig.server.poll() {
            if matches!(event, ServerEvent::Written { .. })
                && rig.server.get::<f32>(id, "aim").unwrap() > 20.0
            {
                assert!(rig.server.previous::<f32>(id, "aim").unwrap() <= 20.0);
                review(&mut rig, id);
            }
        }
        rig.step_watching(HOLDER, |client, event| {
            corrections.extend(
                matches!(event, ClientEvent::Changed { .. }).then(|| client.get::<f32>(id, "aim").unwrap()),
            );
        });
        highest = highest.max(aim(&rig[WATCHER], id));
    }
    assert!(rig.agrees(HOLDER) && corrections.len() > 10, "{corrections:?}");
    (highest, corrections)
}

#[test]
fn a_clamp_reaches_a_writer_that_writes_every_frame_and_others_see_only_the_clamped_value() {
    let (highest, corrections) = push_against_a_limit(|rig, id| rig.server.set(id, "aim", 20.0).unwrap());
    assert!(highest == 20.0 && corrections.iter().all(|aim| *aim == 20.0), "{highest}, {corrections:?}");
}

#[test]
fn a_rejection_reaches_a_writer_that_writes_every_frame_and_others_never_see_the_write() {
    let (highest, corrections) = push_against_a_limit(|rig, id| rig.server.reject_writes(id).unwrap());
    assert!((15.0..=20.0).contains(&highest), "{highest}");
    assert!(corrections.iter().all(|aim| (15.0..=20.0).contains(aim)), "{corrections:?}");
}

#[test]
fn a_write_is_stamped_with_the_newest_tick_that_its_client_knew() {
    let (mut rig, id) = lent_unit();
    rig[HOLDER].link().set(clean().delay(ms(100)));
    rig.play(secs(1), |rig, n| rig.server.set(id, "score", n).unwrap());
    let known = rig[HOLDER].server_tick();
    rig[HOLDER].set(id, "aim", 1.0).unwrap();
    rig[HOLDER].flush();
    rig.until(|rig| rig.server.get(id, "aim") == Ok(1.0f32));
    let written = pick!(rig.events, ServerEvent::Written { peer, tick, .. } => (*peer, *tick));
    assert_eq!(written, [(rig[HOLDER].id(), known)]);
    assert!(rig.server.current_tick().0 - known.0 >= 12, "a round trip is 12 ticks");
}

#[test]
fn when_a_holder_leaves_the_server_has_the_authority_and_the_owner_keeps_the_entity() {
    let (mut rig, id) = lent_unit();
    let owner = rig[OWNER].id();
    rig[HOLDER].close("");
    rig.until(|rig| rig[OWNER].authority(id) == Ok(None));
    assert_eq!((rig.server.authority(id), rig.server.owner(id)), (Ok(None), Ok(Some(owner))));
    assert_eq!(rig[OWNER].set(id, "aim", 1.0), Err(Error::NoAuthority(id)));
}

#[test]
fn when_an_owner_leaves_a_lent_entity_despawns_or_stays_with_its_holder_as_its_type_says() {
    let (mut rig, id) = lent_unit();
    let (owner, holder) = (rig[OWNER].id(), rig[HOLDER].id());
    let flag = rig.server.spawn_for(owner, Flag { team: 1 }).unwrap();
    rig.server.set_authority(flag, holder).unwrap();
    rig[OWNER].close("");
    rig.until(|rig| !rig[HOLDER].contains(id));
    rig.converge();
    assert_eq!((rig[HOLDER].owner(flag), rig[HOLDER].has_authority(flag)), (Ok(None), true));
}
