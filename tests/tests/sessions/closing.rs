//! A close delivers reliable data first, within a deadline, and gives the other side its reason (G9).

use lanewire::{Client, ClientEvent, CloseCode, Error, Origin, Reason, ServerEvent};

use crate::game::*;
use crate::rig::*;

#[test]
fn a_hundred_messages_and_then_the_reason_cross_a_lossy_link_in_either_direction() {
    let sent: Vec<_> = (200..300).map(noise).collect();
    for (transport, from_server) in TRANSPORTS.into_iter().flat_map(|t| [(t, true), (t, false)]) {
        let long = secs(50);
        let mut rig =
            Rig::start(transport, schema(), |config| (config.linger, config.timeout) = (long, long));
        let builder =
            Client::builder(schema()).config(|config| (config.linger, config.timeout) = (long, long));
        rig.join_as(builder, clean().loss(0.2).delay(ms(2)));
        let (peer, reason) = (rig[0].id(), Reason::new(CloseCode::game(7), "good game"));
        if from_server {
            sent.iter().for_each(|data| rig.server.send(peer, "reliable", data).unwrap());
            rig.server.kick_with(peer, reason).unwrap();
        } else {
            sent.iter().for_each(|data| rig[0].send("reliable", data).unwrap());
            rig[0].close_with(reason);
        }
        rig.until(|rig| !rig.departures().is_empty());
        let (client, server) = (rig.end_of(0), rig.departures().remove(0));
        let (got, told) = if from_server { (rig[0].messages(), client) } else { (rig.messages(), server) };
        assert!(got == sent, "{transport}: {} messages", got.len());
        assert_eq!((told.code, &*told.text, told.origin), (CloseCode::game(7), "good game", Origin::Remote));
        assert!(matches!(rig.events.last(), Some(ServerEvent::Left(..))) && rig.departures().len() == 1);
        assert!(matches!(rig[0].events.last(), Some(ClientEvent::Disconnected(_))));
    }
}

#[test]
fn a_linger_that_cannot_deliver_ends_at_its_deadline_and_says_so() {
    let mut rig = Rig::with(1, |config| config.linger = secs(2));
    rig[0].link().partition();
    rig.server.broadcast("reliable", "lost").unwrap();
    rig.server.close("bye");
    rig.within(ms(2100), |rig| !rig.departures().is_empty());
    let end = &rig.departures()[0];
    assert_eq!((end.origin, end.flushed), (Origin::Local, false));
}

#[test]
fn a_kick_follows_the_calls_made_before_it_and_spares_the_others() {
    let mut rig = Rig::of(2);
    let (peer, id) = (rig[0].id(), rig.server.spawn(unit(1)).unwrap());
    rig.server.call_on(id, Explode { n: 1 }).unwrap();
    rig.server.kick(peer, "cheating").unwrap();
    rig.server.flush();
    rig.server.call_on(id, Explode { n: 2 }).unwrap();
    rig.server.send(peer, "reliable", "too late").unwrap();
    let end = rig.end_of(0);
    rig.until(|rig| !rig.departures().is_empty());
    assert_eq!(rig.server.send(peer, "reliable", "x"), Err(Error::UnknownPeer(peer)));
    assert!(rig[0].messages().is_empty());
    assert_eq!((end.code, &*end.text, rig[0].calls().len()), (CloseCode::KICKED, "cheating", 1));
    assert_eq!(rig[0].send("reliable", "x"), Err(Error::NotConnected));
    assert_eq!(rig[0].read(id), Ok(unit(1)));
    assert_eq!(rig.server.peers().collect::<Vec<_>>(), [rig[1].id()]);
}

#[test]
fn a_dead_link_times_out_on_both_sides_and_an_idle_one_does_not() {
    let mut rig = Rig::of(2);
    rig[0].link().partition();
    rig.run(secs(8));
    assert_eq!(rig.departures(), []);
    rig.run(secs(30));
    assert_eq!((rig.end_of(0).code, rig.departures()[0].code), (CloseCode::TIMEOUT, CloseCode::TIMEOUT));
    assert_eq!(rig[1].disconnect_reason(), None);
}

#[test]
fn a_client_that_sends_and_closes_as_soon_as_it_connects_is_still_heard() {
    for seed in 0..100 {
        let mut rig = Rig::of(0);
        rig.seed = seed;
        rig.dial(Client::builder(schema()), lossy(0.2).reordering(0.3));
        rig.until(|rig| rig[0].peer_id().is_some());
        rig[0].send("reliable", "hello").unwrap();
        rig[0].call(Say { data: vec![1] }).unwrap();
        rig[0].close("bye");
        rig.until(|rig| !rig.departures().is_empty());
        assert_eq!((rig.messages(), rig.calls().len()), (vec![&b"hello"[..]], 1), "seed {seed}");
    }
}

#[test]
fn closes_that_cross_still_deliver_what_each_side_sent_before() {
    for transport in TRANSPORTS {
        let mut rig = Rig::start(transport, schema(), |_| {});
        rig.join(clean().delay(ms(30)));
        rig.server.broadcast("reliable", "results").unwrap();
        rig[0].send("reliable", "save").unwrap();
        rig[0].call(Say { data: vec![1] }).unwrap();
        rig.server.close("the match is over");
        rig[0].close("bye");
        rig.until(|rig| !rig.departures().is_empty() && rig[0].disconnect_reason().is_some());
        assert_eq!(rig[0].messages(), [b"results"], "{transport}");
        assert_eq!((rig.messages(), rig.calls().len()), (vec![&b"save"[..]], 1), "{transport}");
    }
}

#[test]
fn a_peer_that_is_being_closed_fails_none_of_the_games_calls_before_it_has_left() {
    let mut rig = Rig::of(1);
    let peer = rig[0].id();
    rig[0].call(Double { n: 1 }).unwrap();
    (0..10).for_each(|_| _ = rig[0].call(Vote {}).unwrap());
    rig.until(|rig| rig.server.peers().count() == 0);
    let owned = rig.server.spawn_for(peer, unit(1)).unwrap();
    let (request, asked) = (rig.calls().remove(0), rig.server.call_peer(peer, Ask { n: 1 }).unwrap());
    rig.server.reply(&request, 2).unwrap();
    rig.server.stats(peer).unwrap();
    rig.server.kick(peer, "again").unwrap();
    rig.until(|rig| !rig.departures().is_empty() && !rig.replies().is_empty());
    rig.server.reply(&request, 2).unwrap();
    assert_eq!(rig.departures()[0].code, CloseCode::RATE_LIMITED);
    assert_eq!(rig.replies().iter().map(|reply| reply.id()).collect::<Vec<_>>(), [asked]);
    assert!(!rig.server.contains(owned));
}

#[test]
fn events_taken_in_a_batch_can_be_answered_though_a_close_came_right_behind_them() {
    let mut rig = Rig::of(1);
    let peer = rig[0].id();
    rig[0].stalled = true;
    rig.server.call_peer(peer, Ask { n: 1 }).unwrap();
    rig.server.kick(peer, "bye").unwrap();
    rig.run(secs(1));
    let batch: Vec<_> = std::iter::from_fn(|| rig[0].client.poll()).collect();
    let [ClientEvent::Call(call)] = &batch[..] else { panic!("{batch:?}") };
    rig[0].reply(call, 2).unwrap();
    assert!(matches!(rig[0].client.poll(), Some(ClientEvent::Disconnected(_))));
}
