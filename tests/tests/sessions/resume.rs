//! A client whose link is lost comes back by itself as the same peer, and nothing reliable is lost or repeated.

use lanewire::internal::with_webtransport;
use lanewire::sim::Direction;
use lanewire::{CallError, Client, ClientEvent, ClientStatus, CloseCode, Error, Origin, Server, Transport};
use lanewire_tests::Relay;

use crate::game::*;
use crate::rig::*;

fn numbered(n: u32) -> Vec<u8> {
    [&n.to_le_bytes()[..], &noise(if n % 16 == 3 { 5000 } else { 20 })].concat()
}

/// Sends a numbered message and a call each way.
fn chat(rig: &mut Rig, n: u32) {
    let peer = rig[0].id();
    rig[0].send("reliable", numbered(n)).unwrap();
    rig[0].call(Say { data: numbered(n) }).unwrap();
    rig.server.send(peer, "reliable", numbered(n)).unwrap();
    rig.server.call_peer(peer, Tell { data: numbered(n) }).unwrap();
}

#[track_caller]
fn assert_heard_once_and_in_order(rig: &mut Rig, count: u32) {
    let heard = |rig: &Rig| {
        let said = rig.calls().into_iter().map(|call| call.get::<Say>().unwrap().data).collect();
        let told = rig[0].calls().into_iter().map(|call| call.get::<Tell>().unwrap().data).collect();
        let owned = |messages: Vec<&[u8]>| messages.into_iter().map(Vec::from).collect::<Vec<_>>();
        [owned(rig.messages()), owned(rig[0].messages()), said, told]
    };
    rig.until(|rig| rig.calls().len().min(rig[0].calls().len()) >= count as usize);
    rig.until(|rig| rig.messages().len().min(rig[0].messages().len()) >= count as usize);
    rig.converge();
    let expected: Vec<_> = (0..count).map(numbered).collect();
    assert!(heard(rig).iter().all(|heard| *heard == expected), "seed {}", rig.seed);
}

fn is_back(rig: &mut Rig) -> bool {
    rig[0].status() == ClientStatus::Connected && rig.server.is_away(rig[0].id()) == Ok(false)
}

#[test]
fn after_an_outage_longer_than_the_timeout_the_client_is_the_same_peer_and_has_missed_nothing() {
    for (seed, cut) in [None, Some(Direction::ToClient), Some(Direction::ToServer)].into_iter().enumerate() {
        let mut rig = Rig::with(0, |config| config.timeout = secs(2));
        rig.seed = seed as u64;
        rig.join_as(Client::builder(schema()).config(|config| config.timeout = secs(2)), lossy(0.2));
        let peer = rig[0].id();
        let [mine, doomed] = [1, 2].map(|n| rig.server.spawn_for(peer, unit(n)).unwrap());
        rig.converge();
        let mut count = 0;
        rig.play(secs(8), |rig, tick| {
            match (tick, cut) {
                (30, None) => rig[0].link().partition(),
                (30, Some(cut)) => rig[0].link().set_direction(cut, lossy(0.2).partition()),
                (300, _) => rig.server.despawn(doomed).unwrap(),
                (400, _) => rig[0].link().heal(),
                _ => {}
            }
            rig.server.set(mine, "health", tick).unwrap();
            rig[0].set(mine, "aim", tick as f32).unwrap();
            chat(rig, tick);
            count = tick + 1;
        });
        assert_heard_once_and_in_order(&mut rig, count);
        assert_eq!(rig.comings_and_goings(), ["away", "back"]);
        assert_eq!(pick!(rig[0].events, ClientEvent::Away(why) => why.code), [CloseCode::TIMEOUT]);
        assert_eq!(pick!(rig[0].events, ClientEvent::Back => ()).len(), 1);
        assert_eq!(pick!(rig[0].events, ClientEvent::Spawned { entity, .. } => *entity), [mine, doomed]);
        assert_eq!((rig[0].id(), rig.server.owner(mine)), (peer, Ok(Some(peer))));
        assert_eq!(rig.server.get(mine, "aim"), Ok(count as f32 - 1.0));
    }
}

#[test]
fn a_client_changes_its_link_in_mid_stream_on_every_transport() {
    for transport in TRANSPORTS.into_iter().chain([Transport::WebSocket, Transport::WebTransport]) {
        let mut rig = Rig::start(transport, schema(), |_| {});
        let builder = Client::builder(schema());
        let web = transport == Transport::WebTransport;
        rig.join_as(if web { with_webtransport(builder, "https://game.example") } else { builder }, clean());
        let mut sent = 0;
        for round in 0..3 {
            for n in 0..20 {
                chat(&mut rig, 20 * round + n);
                match n {
                    10 => rig[0].reconnect().unwrap(),
                    _ => rig.step(),
                }
            }
            rig.until(is_back);
            let before = std::mem::replace(&mut sent, rig.stats(0).wire_bytes_sent);
            assert!(sent > before, "{transport}: the counters went from {before} to {sent}");
        }
        assert_heard_once_and_in_order(&mut rig, 60);
        assert_eq!(rig.comings_and_goings(), ["away", "back"].repeat(3), "{transport}");
        assert_eq!(rig.stats(0).transport, transport);
    }
}

#[test]
fn a_client_comes_back_by_itself_when_udp_flows_again() {
    let mut rig = Rig::start(Transport::Quic, schema(), |config| config.timeout = secs(1));
    let relay = Relay::start(rig.server.addresses()[0], clean(), 0);
    let builder = Client::builder(schema()).config(|config| config.timeout = secs(1));
    rig.add(builder.connect(&relay.url(&rig.server.join_url().parse().unwrap())).unwrap());
    rig.until(|rig| rig[0].is_synced());
    relay.set_faults(clean().partition());
    chat(&mut rig, 0);
    rig.until(|rig| rig[0].status() == ClientStatus::Away && rig.comings_and_goings() == ["away"]);
    chat(&mut rig, 1);
    relay.set_faults(clean());
    assert_heard_once_and_in_order(&mut rig, 2);
    // The relay must outlive the close.
    drop(rig);
}

#[test]
fn a_large_message_goes_on_from_where_it_was_cut() {
    let mut rig = Rig::of(0);
    rig.join(clean().delay(ms(20)).bytes_per_second(1 << 20));
    let (peer, big) = (rig[0].id(), noise(3 << 20));
    rig.server.send(peer, "bulk", &big).unwrap();
    rig.play(secs(2), |rig, tick| {
        if tick % 40 == 39 {
            rig[0].reconnect().unwrap();
        }
    });
    rig.until(|rig| !rig[0].messages().is_empty());
    assert!(rig[0].messages() == [&big]);
    assert!(rig.stats(0).wire_bytes_sent < 4 << 20);
}

#[test]
fn a_request_across_an_outage_runs_once_and_ends_once() {
    let mut rig = Rig::of(0);
    rig.join(clean().delay(ms(50)));
    let answered = rig[0].call(Double { n: 1 }).unwrap();
    rig.until(|rig| rig.calls().len() == 1);
    rig[0].link().partition();
    let call = rig.calls().remove(0);
    rig.server.reply(&call, 2).unwrap();
    rig[0].reconnect().unwrap();
    rig.run(secs(2));
    rig[0].link().heal();
    rig.until(is_back);
    rig.run(secs(20));
    assert_eq!(rig.calls().len(), 1);
    assert_eq!(pick!(rig[0].replies(), reply if reply.id() == answered => reply.result()), [Ok(2)]);
}

#[test]
fn a_client_that_lost_its_link_while_the_world_arrived_is_synced_once() {
    for lost_at in 0..12 {
        let mut rig = Rig::of(0);
        (0..50).for_each(|n| _ = rig.server.spawn(unit(n)).unwrap());
        rig.dial(Client::builder(schema()), clean().delay(ms(40)));
        rig.until(|rig| rig.server.peers().count() == 1);
        (0..lost_at).for_each(|_| rig.step());
        rig[0].reconnect().unwrap();
        rig.until(is_back);
        rig.converge();
        rig.run(secs(1));
        assert_eq!(pick!(rig[0].events, ClientEvent::Synced(_) => ()).len(), 1, "{lost_at}");
    }
}

#[test]
fn when_the_grace_has_passed_each_side_hears_once_why_the_link_was_lost() {
    let mut rig = Rig::of(1);
    let peer = rig[0].id();
    let mine = rig.server.spawn_for(peer, unit(1)).unwrap();
    rig[0].link().partition();
    rig.run(secs(39));
    assert!(rig.server.contains(mine) && rig.server.is_away(rig[0].id()) == Ok(true));
    rig[0].call(Double { n: 1 }).unwrap();
    rig.run(secs(2));
    assert_eq!(rig.comings_and_goings(), ["away", "left"]);
    for why in [rig.departures().remove(0), rig.end_of(0)] {
        assert_eq!((why.code, why.origin, why.flushed), (CloseCode::TIMEOUT, Origin::Link, false));
    }
    assert_eq!(rig[0].replies()[0].result::<u32>(), Err(CallError::Disconnected));
    assert!(!rig.server.contains(mine));
}

#[test]
fn a_client_that_slept_through_the_grace_is_told_so() {
    let mut rig = Rig::of(1);
    rig[0].link().partition();
    rig[0].stalled = true;
    rig.run(secs(120));
    rig[0].link().heal();
    rig[0].stalled = false;
    rig.within(secs(1), |rig| rig[0].disconnect_reason().is_some());
    assert_eq!(rig.end_of(0).code, CloseCode::NO_SESSION);
}

#[test]
fn a_peer_that_is_away_can_be_kicked_or_overflow_and_then_cannot_come_back() {
    for code in [CloseCode::KICKED, CloseCode::SLOW_CONSUMER] {
        let mut rig = Rig::with(1, |config| config.total_queue_bytes = 100_000);
        let peer = rig[0].id();
        rig[0].link().partition();
        rig.until(|rig| rig.comings_and_goings() == ["away"]);
        match code {
            CloseCode::KICKED => rig.server.kick(peer, "out").unwrap(),
            _ => rig.server.send(peer, "reliable", noise(200_000)).unwrap(),
        }
        rig.within(ms(100), |rig| !rig.departures().is_empty());
        assert_eq!(
            rig.departures().iter().map(|why| (why.code, why.flushed)).collect::<Vec<_>>(),
            [(code, false)]
        );
        rig[0].link().heal();
        assert_eq!(rig.end_of(0).code, CloseCode::NO_SESSION);
    }
}

#[test]
fn a_client_that_closes_while_away_ends_at_once_and_is_told_that_data_was_lost() {
    let mut rig = Rig::of(1);
    rig[0].link().partition();
    rig[0].reconnect().unwrap();
    rig[0].close("enough");
    rig.step();
    let why = rig[0].disconnect_reason().unwrap();
    assert_eq!((&*why.text, why.origin, why.flushed), ("enough", Origin::Local, false));
}

#[test]
fn either_side_can_turn_resuming_off() {
    for by_server in [true, false] {
        let mut rig = Rig::with(0, |config| config.resume_grace = secs(if by_server { 0 } else { 30 }));
        rig.join_as(Client::builder(schema()).config(|config| config.resume = by_server), clean());
        assert_eq!(rig[0].resume_token(), None);
        assert!(matches!(rig[0].reconnect(), Err(Error::NotAllowed { .. })));
        rig[0].link().partition();
        rig.run(secs(11));
        assert_eq!(rig.comings_and_goings(), ["left"]);
        assert_eq!(rig[0].disconnect_reason().unwrap().code, CloseCode::TIMEOUT);
    }
}

#[test]
fn no_debug_output_shows_a_token() {
    let rig = Rig::of(1);
    let token = rig[0].resume_token().unwrap();
    let builder = Client::builder(schema()).resume_token(token);
    let (server, client): (&Server, &Client) = (&rig.server, &rig[0]);
    let shown = format!("{:?} {:?} {builder:?} {:?} {:?}", **server, **client, rig.events, rig[0].events);
    assert!(token.len() > 32 && !shown.contains(token));
}
