//! One staged order of packets for each edge of replication, where the random games find it by chance.

use std::collections::BTreeMap;

use lanewire::sim::Direction::{ToClient, ToServer};
use lanewire::sim::Faults;
use lanewire::{Dynamic, EntityId, Error};

use crate::heap;
use crate::pair::Seen::{Called, Despawned, Spawned};
use crate::pair::{Pair, STEP};

#[test]
fn an_entity_that_was_never_acknowledged_is_still_removed_after_a_loss() {
    let mut pair = Pair::new();
    pair.cut(ToServer);
    let id = pair.spawn();
    pair.until(|pair| pair.client.contains(id));
    pair.cut(ToClient);
    pair.server.despawn(id).unwrap();
    pair.steps(5);
    pair.rest();
    assert_eq!(pair.seen, [Spawned(id), Despawned(id)]);
}

#[test]
fn a_record_that_its_removal_overtook_does_not_bring_the_entity_back() {
    let mut pair = Pair::new();
    let id = pair.spawn();
    pair.step_late(ToClient);
    pair.server.despawn(id).unwrap();
    pair.steps(20);
    assert_eq!(pair.seen, []);
}

#[test]
fn a_slots_next_occupant_despawns_one_whose_removal_was_lost() {
    let mut pair = Pair::new();
    let old = pair.held();
    pair.cut(ToClient);
    pair.server.despawn(old).unwrap();
    pair.steps(1);
    let new = pair.spawn();
    pair.rest();
    assert_eq!(pair.seen, [Despawned(old), Spawned(new)]);
}

#[test]
fn a_former_owner_loses_private_fields_despite_a_late_acknowledgement() {
    let mut pair = Pair::new();
    let id = pair.held();
    pair.server.set(id, "secret", 99).unwrap();
    pair.step_late(ToServer);
    assert_eq!(pair.get::<u32>(id, "secret"), 99);
    pair.cut(ToClient);
    pair.server.set_owner(id, None).unwrap();
    pair.steps(20);
    pair.rest();
    assert_eq!((pair.client.owner(id), pair.get::<u32>(id, "secret")), (Ok(None), 7));
}

#[test]
fn a_client_follows_differences_from_a_version_that_full_records_have_since_replaced() {
    let mut pair = Pair::new();
    let id = pair.spawn();
    pair.step_late(ToServer);
    pair.cut(ToServer);
    for count in 1..20 {
        pair.server.set(id, "count", count).unwrap();
        pair.steps(1);
        assert_eq!(pair.get::<u32>(id, "count"), count);
    }
}

#[test]
fn a_record_that_the_stream_overtook_never_becomes_a_baseline() {
    let mut pair = Pair::with(|config| config.history_ticks = 128);
    let id = pair.held();
    pair.cut(ToServer);
    pair.server.set(id, "count", 100).unwrap();
    pair.step_late(ToClient);
    // This tick's datagram is lost, and its record on the stream only waits.
    pair.cut(ToClient);
    pair.server.set(id, "count", 101).unwrap();
    pair.server.call_on(id, Dynamic::new("shake")).unwrap();
    pair.steps(1);
    pair.link.set_direction(ToClient, Faults::default());
    pair.steps(7);
    assert_eq!(pair.seen, [Called(id, Some(101))]);
    pair.steps(8);
    pair.rest();
    assert_eq!(pair.get::<u32>(id, "count"), 101);
}

#[test]
fn a_snapshot_that_was_not_applied_whole_is_sent_again() {
    let mut pair = Pair::new();
    let (first, second) = (pair.held(), pair.held());
    pair.cut(ToServer);
    pair.server.set(first, "count", 1).unwrap();
    pair.server.set(second, "count", 2).unwrap();
    pair.step_late(ToClient);
    // Once the first is gone, the client cannot tell where its late record ends and the second's starts.
    pair.server.despawn(first).unwrap();
    pair.steps(15);
    assert_eq!(pair.get::<u32>(second, "count"), 0);
    pair.rest();
    assert_eq!(pair.get::<u32>(second, "count"), 2);
}

#[test]
fn probes_restart_a_peer_that_was_silent_for_too_long_to_be_sent_records() {
    let mut pair = Pair::new();
    let id = pair.held();
    pair.link.partition();
    let mut play = |counts: std::ops::RangeInclusive<u32>| {
        for count in counts {
            pair.server.set(id, "count", count).unwrap();
            pair.steps(1);
        }
        pair.sent()
    };
    assert_eq!(play(1..=100), play(101..=150));
    pair.rest();
    assert_eq!(pair.get::<u32>(id, "count"), 150);
}

#[test]
fn a_record_larger_than_the_budget_goes_at_once_and_the_next_waits_out_the_debt() {
    let mut pair = Pair::with(|config| config.bytes_per_second = 300);
    let id = pair.held();
    let [first, second] = [1u8, 2].map(|byte| {
        pair.server.set(id, "blob", vec![byte; 600]).unwrap();
        STEP * pair.until(|pair| pair.get::<Vec<u8>>(id, "blob") == [byte; 600])
    });
    assert!(first <= 2 * STEP, "{first:?}");
    assert!((1700..2300).contains(&second.as_millis()), "{second:?}");
}

/// Spawns an entity with a blob of `size`, and changes it in every tick of the `ticks` or more that it takes.
fn assert_sent_once(size: usize, bytes_per_second: u64, ticks: u32) {
    let mut pair = Pair::new();
    pair.link.set(Faults::default().bytes_per_second(bytes_per_second).delay(2 * STEP));
    let blob: Vec<u8> = (0..251).collect::<Vec<u8>>().repeat(size / 251 + 1);
    let id = pair.server.spawn(Dynamic::new("Crate").with("blob", blob.clone())).unwrap();
    let mut count = 0;
    while !pair.client.contains(id) {
        assert!(count < 3 * ticks, "the entity has not arrived");
        count += 1;
        pair.server.set(id, "count", count).unwrap();
        pair.steps(1);
    }
    pair.rest();
    assert!(count >= ticks, "the link was not slow");
    assert_eq!(pair.get::<u32>(id, "count"), count);
    assert!(pair.get::<Vec<u8>>(id, "blob") == blob);
    assert!((size..size + size / 50).contains(&(pair.sent() as usize)), "{} bytes", pair.sent());
}

#[test]
fn a_5_mb_entity_is_sent_once_to_a_slow_receiver_while_it_keeps_changing() {
    assert_sent_once(5_000_000, 500_000, 400);
}

#[test]
fn a_big_entity_is_sent_once_even_when_the_stream_has_room_for_copies() {
    assert_sent_once(30_000, 50_000, 25);
}

#[test]
fn a_list_that_shrinks_and_grows_back_resends_only_the_regrown_elements() {
    let mut pair = Pair::new();
    let (id, list) = (pair.held(), (1_000_000..1_000_200).collect::<Vec<u32>>());
    pair.server.set(id, "list", list.clone()).unwrap();
    pair.rest();
    let before = pair.sent();
    pair.cut(ToServer);
    pair.server.set(id, "list", list[..197].to_vec()).unwrap();
    pair.until(|pair| pair.client.item_count(id, "list") == Ok(197));
    pair.server.set(id, "list", list.clone()).unwrap();
    pair.rest();
    assert_eq!(pair.get::<Vec<u32>>(id, "list"), list);
    assert!(pair.sent() - before < 100, "{} bytes", pair.sent() - before);
}

#[test]
fn a_maps_tombstones_stay_bounded_and_a_peer_behind_them_converges() {
    let mut pair = Pair::new();
    // The values are long, so that sending the map whole is never just the cheaper choice.
    let (id, mut map) =
        (pair.held(), (0..500).map(|key| (key, format!("{key:>60}"))).collect::<BTreeMap<u32, String>>());
    pair.server.set(id, "map", map.clone()).unwrap();
    pair.rest();
    pair.link.partition();
    // A big record holds the slot's later ones back, so the removal is forgotten before any carries it.
    pair.server.set(id, "blob", vec![1u8; 5000]).unwrap();
    pair.steps(1);
    pair.server.remove_item(id, "map", 0).unwrap();
    map.remove(&0);
    let mut churn = |rounds: std::ops::Range<u32>| {
        for round in rounds {
            for key in (1 + round) * 500..(2 + round) * 500 {
                pair.server.set_item(id, "map", key, "").unwrap();
                pair.server.remove_item(id, "map", key).unwrap();
            }
            pair.steps(1);
        }
        heap::live()
    };
    let (warm, end) = (churn(0..70), churn(70..170));
    assert!(end - warm < 100_000, "50,000 more removed keys took {} bytes", end - warm);
    pair.rest();
    assert_eq!(pair.get::<BTreeMap<u32, String>>(id, "map"), map);
}

#[test]
fn a_reference_resolves_when_its_target_arrives_and_never_to_the_slots_next_occupant() {
    let mut pair = Pair::new();
    let (holder, target) = (pair.held(), pair.spawn());
    pair.cut(ToClient);
    pair.steps(1);
    pair.link.heal();
    pair.server.set(holder, "next", target).unwrap();
    pair.steps(1);
    assert_eq!(pair.get::<EntityId>(holder, "next"), target);
    assert!(!pair.client.contains(target));
    pair.until(|pair| pair.client.contains(target));

    pair.server.despawn(target).unwrap();
    pair.steps(1);
    let successor = pair.spawn();
    pair.until(|pair| pair.client.contains(successor));
    assert_eq!(pair.client.get::<u32>(pair.get(holder, "next"), "count"), Err(Error::StaleEntity(target)));
}

#[test]
fn an_owner_reads_its_write_over_the_servers_records_and_repeats_it_until_it_lands() {
    let mut pair = Pair::new();
    let id = pair.held();
    pair.cut(ToServer);
    pair.client.set(id, "aim", 500).unwrap();
    pair.server.set(id, "count", 3).unwrap();
    pair.steps(10);
    assert_eq!((pair.get(id, "count"), pair.get(id, "aim")), (3u32, 500u32));
    pair.link.heal();
    pair.until(|pair| pair.server.get(id, "aim") == Ok(500u32));
    pair.server.set(id, "aim", 4).unwrap();
    pair.rest();
    assert_eq!(pair.get::<u32>(id, "aim"), 4);
}

#[test]
fn a_write_that_crosses_the_servers_to_the_same_field_is_void() {
    let mut pair = Pair::new();
    let id = pair.held();
    pair.client.set(id, "aim", 500).unwrap();
    pair.step_late(ToServer);
    pair.server.set(id, "aim", 3).unwrap();
    pair.steps(20);
    assert_eq!((pair.server.get(id, "aim"), pair.get(id, "aim")), (Ok(3u32), 3u32));
}

#[test]
fn a_write_from_an_earlier_ownership_is_refused_though_the_owner_is_the_same() {
    let mut pair = Pair::new();
    let (id, peer) = (pair.held(), pair.peer());
    pair.client.set(id, "aim", 500).unwrap();
    pair.step_late(ToServer);
    pair.server.set_owner(id, None).unwrap();
    pair.server.set_owner(id, peer).unwrap();
    pair.steps(20);
    assert_eq!((pair.server.get(id, "aim"), pair.get(id, "aim")), (Ok(0u32), 0u32));
}

#[test]
fn a_late_call_runs_with_its_entitys_last_state_before_the_removal_and_the_successor() {
    let mut pair = Pair::new();
    let id = pair.held();
    pair.server.call_on(id, Dynamic::new("shake")).unwrap();
    pair.server.set(id, "count", 8).unwrap();
    pair.server.despawn(id).unwrap();
    pair.step_late(ToClient);
    let successor = pair.spawn();
    pair.rest();
    assert_eq!(pair.seen, [Called(id, Some(8)), Despawned(id), Spawned(successor)]);
}

#[test]
fn confirming_a_big_record_does_not_pass_for_the_removal_of_the_same_tick() {
    let mut pair = Pair::new();
    let id = pair.held();
    pair.server.set(id, "blob", vec![1u8; 5000]).unwrap();
    pair.server.call_on(id, Dynamic::new("shake")).unwrap();
    pair.server.despawn(id).unwrap();
    pair.rest();
    assert_eq!(pair.seen, [Called(id, Some(0)), Despawned(id)]);
}

#[test]
fn a_new_parent_comes_with_the_lost_cut_that_keeps_it_from_closing_a_cycle() {
    let mut pair = Pair::new();
    let [top, middle, bottom] = [(); 3].map(|()| pair.spawn());
    pair.server.set_parent(middle, top).unwrap();
    pair.server.set_parent(bottom, middle).unwrap();
    pair.rest();
    pair.server.set_parent(middle, None).unwrap();
    pair.step_late(ToClient);
    pair.server.set_parent(top, bottom).unwrap();
    pair.steps(1);
    assert_eq!(
        [top, bottom, middle].map(|id| pair.client.parent(id).unwrap()),
        [Some(bottom), Some(middle), None]
    );
}
