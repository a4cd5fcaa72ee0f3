//! Changes of host, each staged to need one of the rules.

use super::network::{Network, clean, ms};
use crate::session::member::Role;
use crate::wire::message::{Cause, Change, Info, Message, Op};
use crate::{Departure, GroupLifetime, Refusal, SendFlags, Target, Termination};

/// Has a host send one peer an operation that renames it, as if the host died before it reached the others.
fn rename_at(net: &mut Network, host: usize, peer: usize, name: &str) {
    let (requester, info) = (net.id(peer), Info { name: Some(name.into()), data: None });
    let change = Change::UpdateInfo { dpnid: requester.0, info, cause: Cause { requester, context: 0 } };
    let version = net.member(peer).table.version() + 1;
    net.inject(host, peer, &Message::Op(Op { version, change }));
    net.until(|net| net.member(peer).table.version() == version);
}

#[test]
fn the_oldest_player_takes_over_within_10_s_and_keeps_the_sessions_rules() {
    let mut net = Network::new(clean(), 1, |host| (host.password, host.signing) = ("word".into(), true));
    for _ in 0..3 {
        net.join(0, |it| it.password = "word".into());
        net.settle();
    }
    let session = net.peers[0].node.session().unwrap();
    net.crash(0);
    assert!(net.until(|net| (1..4).all(|peer| net.game(peer).migrations == 1)) < ms(10_000));
    assert_eq!((net.hosts(), net.game(3).departed[&net.id(0)]), (vec![1], Departure::Lost));
    let (stranger, friend) = (net.join(1, |_| {}), net.join(1, |it| it.password = "word".into()));
    net.settle();
    assert!(matches!(net.ending(stranger), Termination::Refused { why: Refusal::WrongPassword, .. }));
    assert_eq!(net.peers[friend].node.session(), Some(session));
}

#[test]
fn a_host_that_leaves_is_replaced_at_once() {
    let mut net = Network::of(3);
    net.call(0, |node, now| node.close(now));
    assert!(net.until(|net| net.game(2).migrations == 1) < ms(500));
    assert_eq!(net.game(2).departed[&net.id(0)], Departure::Left);
}

#[test]
fn without_migration_the_session_ends_with_its_host() {
    let mut net = Network::new(clean(), 1, |host| host.host_migration = false);
    net.join(0, |_| {});
    net.settle();
    net.crash(0);
    assert_eq!(net.ending(1), Termination::HostLost);
}

#[test]
fn an_operation_that_reached_one_player_reaches_all() {
    for ahead in 1..4 {
        let mut net = Network::of(4);
        rename_at(&mut net, 0, ahead, "ahead");
        net.crash(0);
        net.settle();
        assert_eq!(net.living(), [1, 2, 3]);
        assert_eq!(net.peers[1].node.players()[ahead - 1].name, "ahead");
    }
}

#[test]
fn a_player_with_another_history_is_removed() {
    let mut net = Network::of(4);
    rename_at(&mut net, 0, 1, "one");
    rename_at(&mut net, 0, 3, "another");
    net.crash(0);
    net.settle();
    assert_eq!(net.living(), [1, 2]);
}

#[test]
fn a_request_is_granted_once_across_a_change_of_host() {
    for reaches_old_host in [false, true] {
        let mut net = Network::of(4);
        let request =
            net.call(2, |node, now| node.create_group(now, "team", b"", GroupLifetime::Session)).unwrap();
        if reaches_old_host {
            net.until(|net| !net.game(0).groups.is_empty());
            net.cut(0, 2);
        }
        net.crash(0);
        net.settle();
        assert_eq!(net.game(3).groups.len(), 1);
        assert_eq!(net.game(2).completed[&request], Ok(net.game(3).groups.keys().next().copied()));
    }
}

#[test]
fn an_heir_that_alone_lost_the_host_does_not_split_the_session() {
    let mut net = Network::of(4);
    net.cut(0, 1);
    assert_eq!(net.ending(1), Termination::HostLost);
    net.settle();
    assert_eq!((net.living(), net.hosts(), net.game(1).migrations), (vec![0, 2, 3], vec![0], 0));
}

#[test]
fn each_side_of_a_partition_goes_on_with_a_host_of_its_own() {
    let mut net = Network::of(5);
    let sides = [&[0, 3][..], &[1, 4], &[2]];
    for (index, side) in sides.iter().enumerate() {
        for other in sides[..index].concat() {
            side.iter().for_each(|one| net.cut(*one, other));
        }
    }
    net.run(ms(60_000));
    assert_eq!(net.hosts(), [0, 1, 2]);
    for side in sides {
        let ids: Vec<_> = side.iter().map(|peer| net.id(*peer)).collect();
        assert!(side.iter().all(|peer| net.member(*peer).table.player_ids().eq(ids.iter().copied())));
    }
}

#[test]
fn messages_flow_while_the_host_changes() {
    let mut net = Network::of(4);
    net.cut(0, 1);
    net.run(ms(4000));
    net.crash(0);
    net.until(|net| matches!(net.member(1).role, Role::TakingOver(_)));
    net.call(1, |node, now| node.send(now, Target::All, b"still here", SendFlags::GUARANTEED)).unwrap();
    net.until(|net| [2, 3].iter().all(|peer| net.game(*peer).data_from(net.id(1)) == [b"still here"]));
    assert!(net.hosts().is_empty());
}

#[test]
fn a_player_that_cannot_reach_the_heir_is_left_out() {
    for cut_off in [2, 3] {
        let mut net = Network::of(5);
        net.cut(1, cut_off);
        net.crash(0);
        assert_eq!(net.ending(cut_off), Termination::HostLost);
        net.settle();
        assert_eq!((net.living().len(), net.hosts()), (3, vec![1]));
    }
}

#[test]
fn the_host_may_die_at_every_moment_of_a_join() {
    let mut outcomes = [0; 2];
    for moment in (0..160).step_by(10) {
        let mut net = Network::of(3);
        let joiner = net.join(0, |_| {});
        net.run(ms(moment));
        net.crash(0);
        net.settle();
        assert_eq!(net.living()[..2], [1, 2]);
        outcomes[usize::from(net.living().contains(&joiner))] += 1;
    }
    assert!(!outcomes.contains(&0), "{outcomes:?}");
}

#[test]
fn the_heir_may_die_at_every_moment_of_a_migration() {
    for moment in (0..80).step_by(10) {
        let mut net = Network::of(5);
        rename_at(&mut net, 0, 4, "ahead");
        net.call(0, |node, now| node.close(now));
        net.run(ms(moment));
        // Its last words reach some players and not others.
        net.cut(1, 2);
        net.run(ms(10));
        net.crash(1);
        net.settle();
        assert_eq!((net.living(), net.hosts()), (vec![2, 3, 4], vec![2]));
    }
}

#[test]
fn a_join_during_a_migration_is_told_to_try_again() {
    let mut net = Network::of(3);
    net.cut(0, 1);
    net.run(ms(4000));
    net.crash(0);
    net.until(|net| matches!(net.member(1).role, Role::TakingOver(_)));
    let early = net.join(1, |_| {});
    assert!(matches!(net.ending(early), Termination::Refused { why: Refusal::Busy, .. }));
    net.settle();
    assert_eq!(net.living(), [1, 2]);
}

#[test]
fn logs_are_forgotten_once_everyone_has_them() {
    let mut net = Network::of(3);
    for _ in 0..100 {
        net.call(1, |node, now| node.set_info(now, None, "name", b"")).unwrap();
    }
    net.run(ms(2000));
    net.settle();
    assert!((0..3).all(|peer| net.member(peer).table.ops_after(0).count() < 4));
}

#[test]
fn a_player_that_joins_after_the_versions_in_ids_have_wrapped_is_still_the_youngest() {
    let mut net = Network::of(3);
    while net.member(0).table.version() < 4095 {
        net.call(0, |node, now| node.set_info(now, None, "name", b"")).unwrap();
    }
    let youngest = net.join(0, |_| {});
    net.settle();
    assert_eq!(net.member(0).table.player(net.id(youngest)).unwrap().version, 4096);
    net.crash(0);
    net.settle();
    assert_eq!((net.living(), net.hosts()), (vec![1, 2, youngest], vec![1]));
}
