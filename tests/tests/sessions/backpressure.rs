//! Queues are bounded, say when they have room again, and a slow peer costs the others nothing (G5, G8).

use lanewire::internal::with_webtransport;
use lanewire::{Client, ClientEvent, CloseCode, Error, ServerEvent, Transport};

use crate::game::*;
use crate::rig::*;

#[test]
fn one_slow_client_of_32_gets_fewer_but_fresh_snapshots_and_holds_nobody_back() {
    let mut rig = Rig::with(31, |config| config.queue_bytes = 64 << 10);
    let ids: Vec<_> = (0..60).map(|_| rig.server.spawn(Flag { team: 0 }).unwrap()).collect();
    let heavy: Vec<_> = (0..8).map(|n| rig.server.spawn(unit(n)).unwrap()).collect();
    let slow = rig.join(clean().delay(ms(500)).bytes_per_second(8000));
    let before = [0, slow].map(|index| rig.stats(index).state.messages_sent);
    rig.play(secs(8), |rig, tick| {
        let now = rig.server.current_tick().0;
        for id in heavy.iter().chain(&ids[..4]).filter(|_| tick > 0) {
            let age = |index: usize| now - rig[index].tick_of(*id).unwrap().0;
            assert!((0..slow).all(|index| age(index) == 1));
            assert!(tick < 120 || age(slow) < 90, "{id} is {} ticks old at {tick}", age(slow));
        }
        heavy.iter().for_each(|id| rig.server.set(*id, "name", format!("{tick:032}")).unwrap());
        ids[..4].iter().for_each(|id| rig.server.set(*id, "team", (tick + 1) % 256).unwrap());
    });
    let sent = |index: usize| rig.stats(index).state.messages_sent;
    assert_eq!(sent(0) - before[0], 480);
    assert!((80..320).contains(&(sent(slow) - before[1])), "{} snapshots", sent(slow) - before[1]);

    let peer = rig[slow].id();
    let refusal = (0..100).find_map(|_| rig.server.send(peer, "reliable", [0; 1000]).err());
    assert!(matches!(refusal, Some(Error::WouldBlock { limit: 65_536, .. })), "{refusal:?}");
    rig.server.broadcast("reliable", [1; 1000]).unwrap();
    let end = rig.end_of(slow);
    assert!(end.code == CloseCode::SLOW_CONSUMER && !end.flushed, "{end:?}");
    assert!((0..slow).all(|index| rig[index].messages() == [[1; 1000]]));
}

#[test]
fn ten_megabytes_arrive_intact_over_every_transport_and_a_full_queue_says_when_it_has_room() {
    let data = noise(10_000_000);
    for transport in TRANSPORTS.into_iter().chain([Transport::WebTransport, Transport::WebSocket]) {
        let mut rig = Rig::start(transport, schema(), |config| {
            (config.max_client_message_bytes, config.queue_bytes) = (data.len(), data.len());
            config.bytes_per_second = 64 << 20;
        });
        let client = Client::builder(schema()).config(|config| config.bytes_per_second = 64 << 20);
        let client = match transport {
            Transport::WebTransport => with_webtransport(client, "https://game.example"),
            _ => client,
        };
        rig.join_as(client, clean());
        assert_eq!(rig.stats(0).transport, transport);
        let (peer, bulk) = (rig[0].id(), schema().lane("bulk").ok());
        rig.server.send(peer, "bulk", &data).unwrap();
        rig[0].send("bulk", &data).unwrap();
        assert!(matches!(rig.server.send(peer, "bulk", "more"), Err(Error::WouldBlock { .. })));
        assert!(matches!(rig[0].send("bulk", "more"), Err(Error::WouldBlock { .. })));
        rig.until(|rig| {
            pick!(rig.events, ServerEvent::Writable { lane, .. } => *lane) == [bulk]
                && pick!(rig[0].events, ClientEvent::Writable { lane, .. } => *lane) == [bulk]
        });
        rig.server.send(peer, "bulk", "more").unwrap();
        rig[0].send("bulk", "more").unwrap();
        rig.until(|rig| rig.messages().len() == 2 && rig[0].messages().len() == 2);
        assert!(rig.messages() == [&data[..], b"more"] && rig[0].messages() == [&data[..], b"more"]);
    }
}

#[test]
fn calls_to_one_peer_block_at_the_limit_and_every_accepted_one_arrives() {
    let mut rig = Rig::with(1, |config| (config.queue_bytes, config.max_entity_bytes) = (8000, 100));
    let peer = rig[0].id();
    let accepted =
        (0..100).take_while(|_| rig.server.call_peer(peer, Tell { data: noise(500) }).is_ok()).count();
    assert!((10..20).contains(&accepted), "{accepted}");
    rig.until(|rig| pick!(rig.events, ServerEvent::Writable { lane, .. } => *lane) == [None]);
    rig.server.call_peer(peer, Tell { data: noise(500) }).unwrap();
    rig.until(|rig| rig[0].calls().len() == accepted + 1);
}

#[test]
fn unreliable_calls_take_no_room_from_reliable_ones() {
    let mut rig = Rig::with(1, |config| (config.queue_bytes, config.max_entity_bytes) = (8000, 100));
    let peer = rig[0].id();
    (0..20).for_each(|_| _ = rig.server.call_peer(peer, Hint { data: noise(500) }).unwrap());
    rig.server.call_peer(peer, Tell { data: noise(500) }).unwrap();
    rig.until(|rig| rig[0].calls().len() == 21);
}

#[test]
fn writable_follows_a_refusal_even_if_the_calls_that_filled_the_queue_are_dropped() {
    let mut rig = Rig::with(1, |config| (config.queue_bytes, config.max_entity_bytes) = (1000, 100));
    let (peer, id) = (rig[0].id(), rig.server.spawn(unit(1)).unwrap());
    rig.server.set_visibility(id, peer, lanewire::Visibility::Hidden).unwrap();
    let refusal = (0..100).find_map(|_| rig.server.call_peer_on(peer, id, Inspect {}).err());
    assert!(matches!(refusal, Some(Error::WouldBlock { .. })));
    rig.until(|rig| pick!(rig.events, ServerEvent::Writable { lane, .. } => *lane) == [None]);
}

#[test]
fn the_cap_on_all_queues_closes_the_peer_that_is_furthest_behind() {
    let mut rig = Rig::with(2, |config| config.total_queue_bytes = 200_000);
    rig[0].link().set(clean().bytes_per_second(10_000));
    rig.play(TICK * 200, |rig, _| rig.server.broadcast("reliable", [7; 2000]).unwrap());
    let end = rig.end_of(0);
    assert!(end.code == CloseCode::SLOW_CONSUMER && end.text.contains("total_queue_bytes"), "{end}");
    assert_eq!((rig[1].messages().len(), rig[1].disconnect_reason()), (200, None));
}
