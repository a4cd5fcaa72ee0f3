//! Groups and player information.

use std::time::Duration;

use super::network::{Network, ms};
use crate::limits::{MAX_DATA, MAX_GROUPS};
use crate::session::Node;
use crate::{Error, Failure, GroupId, GroupLifetime, RequestId, SendFlags, Target};

fn granted(
    net: &mut Network,
    peer: usize,
    ask: impl FnOnce(&mut Node, Duration) -> Result<RequestId, Error>,
) -> Option<GroupId> {
    let request = net.call(peer, ask).unwrap();
    net.settle();
    net.game(peer).completed[&request].unwrap()
}

fn group_of(net: &mut Network, members: &[usize], lifetime: GroupLifetime) -> GroupId {
    let group = granted(net, 1, |node, now| node.create_group(now, "team", b"blue", lifetime)).unwrap();
    for player in members.iter().map(|peer| net.id(*peer)).collect::<Vec<_>>() {
        granted(net, 0, |node, now| node.add_member(now, group, player));
    }
    group
}

#[test]
fn a_message_to_a_group_reaches_its_members_alone() {
    let mut net = Network::of(4);
    let group = group_of(&mut net, &[1, 3], GroupLifetime::Session);
    net.call(1, |node, now| node.send(now, Target::Group(group), b"go", SendFlags::GUARANTEED)).unwrap();
    net.run(ms(500));
    assert_eq!([0, 1, 2, 3].map(|peer| net.game(peer).data_from(net.id(1)).len()), [0, 1, 0, 1]);
}

#[test]
fn a_late_joiner_sees_groups_and_changed_information() {
    let mut net = Network::of(3);
    let group = group_of(&mut net, &[2], GroupLifetime::Session);
    granted(&mut net, 2, |node, now| node.set_info(now, Some(group), "Équipe", b"red"));
    granted(&mut net, 2, |node, now| node.set_info(now, None, "名前", b"\0\xff"));
    let late = net.join(0, |_| {});
    net.settle();
    let (group, player) = (&net.game(late).groups[&group], &net.game(late).players[&net.id(2)]);
    assert_eq!((&*group.name, &*group.data, &*group.members), ("Équipe", &b"red"[..], &[player.id][..]));
    assert_eq!((&*player.name, &*player.data), ("名前", &b"\0\xff"[..]));
}

#[test]
fn only_an_auto_destruct_group_ends_with_its_last_member() {
    let mut net = Network::of(3);
    let lasting = group_of(&mut net, &[2], GroupLifetime::Session);
    group_of(&mut net, &[2], GroupLifetime::UntilEmpty);
    net.call(2, |node, now| node.close(now));
    net.ending(2);
    net.settle();
    assert_eq!(net.game(1).groups.keys().collect::<Vec<_>>(), [&lasting]);
}

#[test]
fn a_request_that_loses_a_race_fails_by_name() {
    let mut net = Network::of(2);
    let (group, player) = (group_of(&mut net, &[], GroupLifetime::Session), net.id(1));
    let request = net.call(1, |node, now| node.add_member(now, group, player)).unwrap();
    granted(&mut net, 0, |node, now| node.destroy_group(now, group));
    assert_eq!(net.game(1).completed[&request], Err(Failure::Gone));
    assert!(matches!(net.call(1, |node, now| node.destroy_group(now, group)), Err(Error::UnknownGroup(_))));
}

#[test]
fn the_most_groups_with_the_most_data_reach_a_joiner_and_one_more_is_refused() {
    let mut net = Network::of(2);
    let create = |node: &mut Node, now| {
        node.create_group(now, &"n".repeat(128), &[7; MAX_DATA], GroupLifetime::Session)
    };
    let too_late = net.call(1, create).unwrap();
    (0..MAX_GROUPS).for_each(|_| _ = net.call(0, create).unwrap());
    assert!(matches!(net.call(0, create), Err(Error::TooMany { what: "groups", .. })));
    let late = net.join(0, |_| {});
    net.settle();
    assert_eq!(net.game(late).groups.len(), MAX_GROUPS);
    assert_eq!(net.game(1).completed[&too_late], Err(Failure::TimedOut));
}
