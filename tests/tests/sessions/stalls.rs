//! A game that stops polling keeps its session up to a stated limit, and wakes to the newest state (G7).

use lanewire::{Client, ClientEvent, CloseCode, Transport};

use crate::game::*;
use crate::rig::*;

#[test]
fn a_game_that_blocks_for_three_timeouts_keeps_its_session_and_causes_no_storm() {
    for (transport, timeout) in TRANSPORTS.map(|it| (it, secs(if it == Transport::Memory { 10 } else { 2 })))
    {
        let mut rig = Rig::start(transport, schema(), |config| config.timeout = timeout);
        let ids: Vec<_> = (0..100).map(|n| rig.server.spawn(unit(n)).unwrap()).collect();
        rig.join_as(Client::builder(schema()).config(|config| config.timeout = timeout), clean());
        rig[0].stalled = true;
        let sent = [(); 3].map(|()| {
            let before = rig.stats(0).state.wire_bytes_sent;
            rig.play(timeout, |rig, tick| {
                ids.iter().for_each(|id| rig.server.set(*id, "score", tick).unwrap())
            });
            rig.stats(0).state.wire_bytes_sent - before
        });
        assert!(sent[2] <= sent[0] && sent.iter().sum::<u64>() < 1 << 20, "{transport}: {sent:?}");
        assert!(rig.stats(0).silent_for > timeout * 2);
        rig[0].stalled = false;
        rig.within(if rig.clock.is_manual() { secs(1) } else { secs(60) }, |rig| rig.agrees(0));
        assert!(rig.departures().is_empty());
    }
}

#[test]
fn a_server_that_blocks_for_thirty_seconds_keeps_its_clients_and_their_calls() {
    let mut rig = Rig::of(1);
    rig.server_stalled = true;
    rig.play(secs(30), |rig, _| _ = rig[0].call(Say { data: vec![] }).unwrap());
    assert!(rig[0].stats().unwrap().silent_for > secs(29));
    rig.server_stalled = false;
    rig.until(|rig| rig.calls().len() == 1800);
    assert!(rig.departures().is_empty());
}

/// A suspended process runs no link either, so nothing crosses while the clock jumps.
fn suspend_for_two_minutes(rig: &mut Rig) {
    rig[0].link().partition();
    rig.clock.advance(secs(120));
    rig.step();
    rig[0].link().heal();
}

#[test]
fn play_continues_after_a_suspension_under_long_timeouts() {
    let long = secs(3600);
    let mut rig = Rig::with(0, |config| (config.timeout, config.stall_timeout) = (long, long));
    let builder =
        Client::builder(schema()).config(|config| (config.timeout, config.stall_timeout) = (long, long));
    rig.join_as(builder, clean());
    suspend_for_two_minutes(&mut rig);
    rig.server.spawn(unit(1)).unwrap();
    rig.within(secs(1), |rig| rig.agrees(0));
    assert!(rig.departures().is_empty());
}

#[test]
fn a_suspension_under_default_timeouts_gives_each_side_one_timeout_and_a_resume() {
    let mut rig = Rig::of(1);
    rig.events.clear();
    rig[0].events.clear();
    suspend_for_two_minutes(&mut rig);
    rig.run(secs(30));
    assert!(
        matches!(&rig[0].events[..], [ClientEvent::Away(why), ClientEvent::Back] if why.code == CloseCode::TIMEOUT)
    );
    assert_eq!((rig.events.len(), rig.comings_and_goings()), (2, vec!["away", "back"]));
}

#[test]
fn a_stall_past_the_limit_ends_the_session_and_names_the_limit() {
    let mut rig = Rig::with(2, |config| config.stall_timeout = secs(5));
    rig[0].stalled = true;
    rig.run(secs(15));
    rig[0].stalled = false;
    let end = rig.end_of(0);
    assert!(end.code == CloseCode::STALLED && end.text.contains("stall_timeout"), "{end}");
    assert_eq!(rig.server.peers().collect::<Vec<_>>(), [rig[1].id()]);
}

#[test]
fn a_server_does_not_blame_its_clients_for_its_own_stall() {
    let mut rig = Rig::with(1, |config| config.stall_timeout = secs(5));
    rig.server_stalled = true;
    rig.run(secs(8));
    rig.server_stalled = false;
    rig.run(secs(8));
    assert_eq!(rig.departures(), []);
}
