//! A restarted client that kept its token takes over its seat and entities, with fresh streams.

use lanewire::{
    Admission, CallError, Client, ClientBuilder, ClientEvent, CloseCode, Error, LaneId, ServerEvent,
    Transport, Value, Visibility,
};

use crate::game::*;
use crate::rig::*;

fn heir(rig: &Rig) -> ClientBuilder {
    Client::builder(schema()).resume_token(rig[0].resume_token().unwrap())
}

fn kill(rig: &mut Rig, index: usize) {
    rig[index].link().partition();
    rig[index].stalled = true;
}

#[track_caller]
fn wait_for_view(rig: &mut Rig, index: usize) {
    rig.until(|rig| rig[index].is_synced() && rig.agrees(index));
}

#[test]
fn a_killed_client_rejoins_a_full_server_at_once_with_its_identity_and_each_request_ends_once() {
    let mut rig = Rig::with(1, |config| config.max_peers = 1);
    let peer = rig[0].id();
    let mine = rig.server.spawn_for(peer, Unit { secret: "ace".into(), ..unit(1) }).unwrap();
    let hidden = rig.server.spawn(unit(2)).unwrap();
    rig.server.set_visibility(hidden, peer, Visibility::Hidden).unwrap();
    rig.converge();
    rig.play(ms(300), |rig, tick| rig[0].set(mine, "aim", tick as f32).unwrap());
    rig[0].call(Double { n: 1 }).unwrap();
    let unanswered = rig.server.call_peer(peer, Ask { n: 1 }).unwrap();
    rig.until(|rig| rig.calls().len() == 1);
    kill(&mut rig, 0);
    rig.server.send(peer, "reliable", "missed").unwrap();

    rig.dial(heir(&rig), clean());
    rig.within(secs(1), |rig| rig[1].is_synced());
    assert_eq!(rig.comings_and_goings(), ["away", "restarted"]);
    assert_eq!((rig[1].id(), rig[1].owner(mine)), (peer, Ok(Some(peer))));
    assert!(rig[1].get(mine, "secret") == Ok("ace".to_owned()) && !rig[1].contains(hidden));

    // The answer to the dead client's request must not end the new client's.
    let own = rig[1].call(Double { n: 5 }).unwrap();
    rig[1].set(mine, "aim", -7.0).unwrap();
    rig.until(|rig| rig.calls().len() == 2);
    for (call, result) in rig.calls().iter().zip([2, 10]) {
        rig.server.reply(call, result).unwrap();
    }
    rig.server.send(peer, "reliable", "welcome back").unwrap();
    rig.run(secs(45));
    assert_eq!(outcomes(rig[1].replies()), [(own, Ok(Value::Uint(10)))]);
    assert_eq!(outcomes(rig.replies()), [(unanswered, Err(CallError::Disconnected))]);
    assert_eq!(rig[1].messages(), [b"welcome back"]);
    assert!(rig.server.get(mine, "aim") == Ok(-7.0_f32) && rig.agrees(1) && rig.departures().is_empty());
}

#[test]
fn a_client_that_still_runs_is_told_that_it_was_replaced_on_every_transport() {
    for transport in TRANSPORTS.into_iter().chain([Transport::WebSocket]) {
        let mut rig = Rig::start(transport, schema(), |config| config.max_peers = 1);
        rig.join(clean());
        let peer = rig[0].id();
        rig.server.spawn_for(peer, unit(1)).unwrap();
        rig.dial(heir(&rig), clean());
        assert_eq!(rig.end_of(0).code, CloseCode::REPLACED, "{transport}");
        wait_for_view(&mut rig, 1);
        assert_eq!((rig[1].id(), rig[1].resume_token()), (rig[0].id(), rig[0].resume_token()));
    }
}

#[test]
fn a_client_that_was_replaced_while_cut_off_cannot_take_the_seat_back() {
    let mut rig = Rig::of(1);
    rig[0].link().partition();
    rig.join_as(heir(&rig), clean());
    rig.run(secs(12));
    rig[0].link().heal();
    assert_eq!(rig.end_of(0).code, CloseCode::REPLACED);
    assert_eq!(rig.comings_and_goings(), ["away", "restarted"]);
    assert_eq!(rig[1].disconnect_reason(), None);
}

#[test]
fn a_peer_id_without_its_token_resumes_nothing_and_costs_the_peer_nothing() {
    let mut rig = Rig::of(2);
    let [token, thiefs] = [0, 1].map(|index| rig[index].resume_token().unwrap().to_owned());
    let (id, secret) = (rig[0].id().to_bits(), thiefs.split_once('-').unwrap().1);
    let wrong = [
        format!("{id}"),
        format!("{id}-"),
        format!("{id}-{secret}"),
        format!("{id}-{}", "0".repeat(32)),
        token[..token.len() - 1].to_owned(),
        format!("{token}0"),
    ];
    for token in wrong {
        let thief = rig.dial(Client::builder(schema()).resume_token(&token), clean());
        assert_eq!((rig.end_of(thief).code, rig[thief].peer_id()), (CloseCode::NO_SESSION, None), "{token}");
    }
    assert!(rig.comings_and_goings().is_empty() && rig[0].disconnect_reason().is_none());
}

#[test]
fn a_token_is_refused_once_its_session_has_ended() {
    for killed in [true, false] {
        let mut rig = Rig::of(1);
        match killed {
            true => kill(&mut rig, 0),
            false => rig[0].close("bye"),
        }
        rig.until(|rig| !rig.departures().is_empty());
        rig.dial(heir(&rig), clean());
        assert_eq!(rig.end_of(1).code, CloseCode::NO_SESSION);
    }
}

#[test]
fn the_new_client_is_not_admitted_again_and_loads_the_map_that_the_peer_is_in() {
    let mut rig = Rig::with(0, |config| config.admission = Admission::Ask);
    rig.dial(Client::builder(schema()).join_data("ada"), clean());
    rig.until(|rig| !rig.events.is_empty());
    let peer = pick!(rig.events, ServerEvent::JoinRequest(info) => info.id)[0];
    rig.server.accept(peer).unwrap();
    rig.converge();
    let cave = rig.server.create_map("cave").unwrap();
    rig.server.move_peer(peer, cave).unwrap();
    let mine = rig.server.spawn_for(peer, unit(1)).unwrap();
    rig.run(ms(200));
    kill(&mut rig, 0);

    rig.dial(heir(&rig), clean());
    rig.until(|rig| pick!(rig[1].events, ClientEvent::MapChanged { name, .. } => name) == ["cave"]);
    rig[1].loaded(cave).unwrap();
    wait_for_view(&mut rig, 1);
    assert!(rig[1].contains(mine) && rig.server.peer(peer).unwrap().join_data == b"ada");
}

#[test]
fn takeovers_and_lost_links_at_any_moment_end_with_the_last_client_in_step() {
    for seed in 0..20 {
        let (mut rig, mut rng) = (Rig::of(0), fastrand::Rng::with_seed(seed));
        rig.seed = seed;
        let mut last = rig.join(lossy(0.2));
        let peer = rig[0].id();
        let mut units: Vec<_> = (0..8).map(|n| rig.server.spawn_for(peer, unit(n)).unwrap()).collect();
        rig.play(secs(3), |rig, tick| {
            let place = rng.usize(..units.len());
            rig.server.set(units[place], "health", tick).unwrap();
            match rng.u8(..40) {
                0 => {
                    kill(rig, last);
                    last = rig.dial(heir(rig), lossy(0.2));
                }
                1 => _ = rig[last].reconnect(),
                2..8 => _ = rig.server.call_on(units[place], Explode { n: tick }).unwrap(),
                8..12 => {
                    rig.server.despawn(units[place]).unwrap();
                    units[place] = rig.server.spawn_for(peer, unit(tick)).unwrap();
                }
                _ => _ = rig[last].set(units[place], "aim", tick as f32),
            }
        });
        wait_for_view(&mut rig, last);
        rig[last].set(units[0], "aim", -1.0).unwrap();
        rig.until(|rig| rig.server.get(units[0], "aim") == Ok(-1.0_f32));
        assert!(rig[last].at_call.iter().all(Option::is_some), "seed {seed}");
        assert_eq!(rig.server.peers().collect::<Vec<_>>(), [peer]);
    }
}

#[test]
fn a_request_made_in_the_tick_of_a_takeover_goes_to_the_new_client_and_keeps_the_count_right() {
    let mut rig = Rig::with(1, |config| config.max_requests = 2);
    let peer = rig[0].id();
    kill(&mut rig, 0);
    rig.server_stalled = true;
    rig.dial(heir(&rig), clean());
    rig.run(ms(500));
    rig.server.call_peer(peer, Ask { n: 1 }).unwrap();
    rig.server_stalled = false;
    wait_for_view(&mut rig, 1);
    rig.server.call_peer(peer, Ask { n: 2 }).unwrap();
    assert!(matches!(rig.server.call_peer(peer, Ask { n: 3 }), Err(Error::OverLimit { .. })));
    rig.until(|rig| rig.replies().len() == 2);
    (4..6).for_each(|n| _ = rig.server.call_peer(peer, Ask { n }).unwrap());
}

#[test]
fn a_send_that_was_refused_while_the_peer_was_away_is_writable_after_a_takeover() {
    let mut rig = Rig::with(1, |config| config.queue_bytes = 1000);
    let peer = rig[0].id();
    kill(&mut rig, 0);
    while rig.server.send(peer, "reliable", [0; 400]).is_ok() {}
    rig.join_as(heir(&rig), clean());
    assert_eq!(pick!(rig.events, ServerEvent::Writable { lane, .. } => *lane), [Some(LaneId::RELIABLE)]);
}

#[test]
fn a_session_cannot_be_taken_over_without_pause() {
    let mut rig = Rig::of(1);
    let heirs = Vec::from_iter((0..20).map(|_| rig.dial(heir(&rig), clean())));
    rig.run(secs(2));
    let limited = |heir: &&usize| {
        rig[**heir].disconnect_reason().is_some_and(|why| why.code == CloseCode::RATE_LIMITED)
    };
    assert_eq!(heirs.iter().filter(limited).count(), 4);
    rig.join_as(heir(&rig), clean());
}
