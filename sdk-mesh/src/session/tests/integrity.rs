//! Players that leave, die, are removed, or overstep.

use super::network::{Network, bad, ms};
use crate::wire::message::{Change, Info, Message, Op, Request};
use crate::{Departure, Error, Termination};

#[test]
fn everyone_notices_a_dead_player_within_10_s() {
    let mut net = Network::of(4);
    net.run(ms(30_000));
    net.crash(2);
    let dead = net.id(2);
    let took = net.until(|net| {
        [0, 1, 3].iter().all(|peer| net.game(*peer).departed.get(&dead) == Some(&Departure::Lost))
    });
    assert!(took < ms(10_000), "{took:?}");
}

#[test]
fn at_20_percent_loss_a_dead_player_is_still_reported_within_10_s() {
    for seed in 0..4 {
        let mut net = Network::new(bad(), seed, |_| {});
        (1..5).for_each(|_| _ = net.join(0, |_| {}));
        net.settle();
        net.run(ms(5000));
        net.crash(1);
        let dead = net.id(1);
        let took =
            net.until(|net| net.living().iter().all(|peer| net.game(*peer).departed.contains_key(&dead)));
        assert!(took < ms(10_000), "{took:?}");
    }
}

#[test]
fn of_two_players_that_lose_each_other_one_is_removed() {
    let mut net = Network::of(4);
    net.cut(1, 3);
    net.until(|net| net.living().len() == 3);
    net.run(ms(40_000));
    net.settle();
    assert!([vec![0, 1, 2], vec![0, 2, 3]].contains(&net.living()));
}

#[test]
fn a_kicked_player_gets_the_hosts_words_and_takes_over_nothing() {
    let mut net = Network::of(3);
    let (host, kicked) = (net.id(0), net.id(1));
    assert!(matches!(net.call(2, |node, now| node.kick(now, kicked, b"")), Err(Error::NotHost)));
    assert!(matches!(net.call(0, |node, now| node.kick(now, host, b"")), Err(Error::KickedSelf)));
    net.call(0, |node, now| node.kick(now, kicked, b"rude")).unwrap();
    assert_eq!(net.ending(1), Termination::Removed { data: b"rude".into() });
    net.settle();
    assert_eq!(net.game(2).departed[&kicked], Departure::Removed);
}

#[test]
fn a_host_can_end_the_session_for_all() {
    let mut net = Network::of(3);
    net.call(0, |node, now| node.end_session(now, b"game over")).unwrap();
    assert_eq!(net.ending(0), Termination::Closed { flushed: true });
    for peer in [1, 2] {
        assert_eq!(net.ending(peer), Termination::Removed { data: b"game over".into() });
    }
    net.until(|net| net.peers.iter().all(|peer| peer.node.is_done()));
}

#[test]
fn a_player_cannot_do_what_only_the_host_or_another_player_may() {
    let mut net = Network::of(3);
    let (host, rogue, victim) = (net.id(0), net.id(1), net.id(2));
    let version = net.member(0).table.version();
    let rename =
        Request::UpdateInfo { dpnid: victim.0, info: Info { name: Some("fool".into()), data: None } };
    let oversize =
        Request::UpdateInfo { dpnid: rogue.0, info: Info { name: None, data: Some(vec![0; 5000]) } };
    for message in [
        Message::Op(Op { version: version + 1, change: Change::DestroyPlayer { player: victim, reason: 4 } }),
        Message::HostMigrate { old: host, new: rogue },
        Message::HostMigrateComplete,
        Message::TerminateSession { data: Vec::new() },
        Message::ConnectAttemptFailed { player: rogue },
        Message::IntegrityCheckResponse { requester: victim },
        Message::AckConnectInfo,
        Message::Request { context: 1, request: rename },
        Message::Request { context: 2, request: oversize },
    ] {
        [0, 2].into_iter().for_each(|to| net.inject(1, to, &message));
    }
    net.run(ms(40_000));
    net.settle();
    assert_eq!((net.living(), net.hosts(), net.member(2).table.version()), (vec![0, 1, 2], vec![0], version));
}

#[test]
fn an_operation_out_of_turn_ends_the_session_by_name() {
    let mut net = Network::of(2);
    let op = Op {
        version: net.member(0).table.version() + 2,
        change: Change::InstructConnect { joiner: net.id(1) },
    };
    net.inject(0, 1, &Message::Op(op));
    assert_eq!(net.ending(1), Termination::Protocol);
}
