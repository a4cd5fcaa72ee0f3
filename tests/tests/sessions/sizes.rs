//! Messages, entities and worlds of every size arrive whole, or are refused at the call.

use lanewire::{Client, ClientEvent, ServerConfig};

use crate::game::*;
use crate::rig::*;

#[test]
fn every_size_on_every_lane_and_transport_arrives_intact_or_is_refused_by_name() {
    for transport in TRANSPORTS {
        let mut rig = Rig::start(transport, schema(), |config| config.max_server_message_bytes = 2 << 20);
        rig.join(clean());
        let peer = rig[0].id();
        for (lane, up, name, limit) in [
            ("reliable", false, "max_server_message_bytes", 2 << 20),
            ("reliable", true, "max_client_message_bytes", 1 << 20),
            ("unreliable", false, "max_unreliable_bytes", 64 << 10),
            ("unreliable", true, "max_unreliable_bytes", 64 << 10),
            ("sequenced", false, "max_unreliable_bytes", 64 << 10),
            ("sequenced", true, "max_unreliable_bytes", 64 << 10),
        ] {
            for size in [0, 1, limit - 1, limit, limit + 1, 1_000_000] {
                let data = noise(size);
                let sent = if up { rig[0].send(lane, &data) } else { rig.server.send(peer, lane, &data) };
                if size > limit {
                    assert_eq!(limit_of(sent), name);
                    continue;
                }
                sent.unwrap();
                rig.until(|rig| !rig.messages().is_empty() || !rig[0].messages().is_empty());
                let got = if up { rig.messages() } else { rig[0].messages() };
                assert!(got == [&data[..]], "{transport}, {lane}, {size} bytes");
                rig.events.clear();
                rig[0].events.clear();
            }
        }
    }
}

#[test]
fn messages_of_every_size_around_a_datagram_arrive_intact() {
    let mut rig = Rig::of(1);
    for size in (900..1300).chain(1915..1925) {
        rig.server.broadcast("unreliable", noise(size)).unwrap();
        rig.step();
        assert_eq!(rig[0].messages(), [noise(size)]);
        rig[0].events.clear();
    }
}

/// Joins a world of 50,000 at 5% loss. Returns the state sent in the busiest tick, and in a mean second.
fn join_fifty_thousand(config: impl FnOnce(&mut ServerConfig)) -> (u64, f64) {
    let mut rig = Rig::with(0, config);
    let mover = rig.server.spawn(unit(0)).unwrap();
    (1..49_900).for_each(|n| _ = rig.server.spawn(unit(n)).unwrap());
    let flags: Vec<_> = (0..100).map(|_| rig.server.spawn(Flag { team: 1 }).unwrap()).collect();
    rig.join(clean());

    let (started, late) = (rig.clock.now(), rig.dial(Client::builder(schema()), lossy(0.05)));
    let (mut score, mut sent, mut busiest) = (0, 0, 0);
    rig.until(|rig| {
        assert_eq!(rig[0].get(mover, "score"), Ok(score));
        score += 1;
        rig.server.set(mover, "score", score).unwrap();
        let total =
            rig.server.peers().nth(1).map_or(0, |peer| rig.server.stats(peer).unwrap().state.wire_bytes_sent);
        busiest = busiest.max(total - std::mem::replace(&mut sent, total));
        rig[late].is_synced()
    });
    let rate = sent as f64 / ((rig.clock.now() - started).as_secs_f64() + 0.1);
    assert_eq!(rig[late].entities().count(), 50_000);
    let order = pick!(rig[late].events, ClientEvent::Spawned { entity, .. } => *entity);
    assert!(flags.iter().all(|flag| order[..15_000].contains(flag)));

    // Once it has joined, it is held to one packet a tick like anyone else.
    rig.play(secs(2), |rig, tick| {
        let total = rig.stats(late).state.wire_bytes_sent;
        assert!(total - std::mem::replace(&mut sent, total) <= 1100);
        order[20_000..20_500].iter().for_each(|id| rig.server.set(*id, "score", tick).unwrap());
    });
    assert_eq!(pick!(rig[late].events, ClientEvent::Synced(_) => ()).len(), 1);
    (busiest, rate)
}

#[test]
fn a_world_of_fifty_thousand_streams_within_the_joining_budget_with_high_priority_first() {
    let (busiest, _) = join_fifty_thousand(|_| {});
    assert!((30 << 10..=32 << 10).contains(&busiest), "{busiest}");
}

#[test]
fn a_world_of_fifty_thousand_streams_within_bytes_per_second_where_that_is_less() {
    let (_, rate) = join_fifty_thousand(|config| config.bytes_per_second = 200_000);
    assert!((150_000.0..200_000.0).contains(&rate), "{rate}");
}

#[test]
fn a_five_megabyte_entity_is_sent_once_to_a_slow_receiver() {
    let mut rig = Rig::of(0);
    rig.join(lossy(0.05).bytes_per_second(250_000));
    let chest = Chest { build: noise(5_000_000), ..Chest::default() };
    let id = rig.server.spawn(chest.clone()).unwrap();
    rig.until(|rig| rig[0].contains(id));
    rig.run(secs(2));
    assert!(rig[0].read(id) == Ok(chest));
    let stats = rig.stats(0);
    assert!(stats.calls.wire_bytes_sent + stats.state.wire_bytes_sent < 5_001_000, "{stats:?}");
}
