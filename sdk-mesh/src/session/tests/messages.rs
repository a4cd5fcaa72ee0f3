//! The game's own messages: flags, completions and bounds.

use super::network::{Network, bad, ms};
use crate::limits::MAX_MESSAGE;
use crate::wire::message::Message;
use crate::{Departure, Error, Failure, SendFlags, Target, Termination};

fn tracked() -> SendFlags {
    SendFlags::GUARANTEED | SendFlags::COMPLETION
}

#[test]
fn a_sender_hears_its_own_broadcast_unless_it_says_not_to() {
    let mut net = Network::of(2);
    let me = net.id(1);
    for (to, bytes, flags) in [
        (Target::All, b"a", SendFlags::NONE),
        (Target::All, b"b", SendFlags::NO_LOOPBACK),
        (me.into(), b"c", SendFlags::NO_LOOPBACK),
    ] {
        net.call(1, |node, now| node.send(now, to, bytes, flags)).unwrap();
    }
    net.run(ms(500));
    assert_eq!([net.game(0).data_from(me).concat(), net.game(1).data_from(me).concat()], [b"ab", b"ac"]);
    assert!(net.game(1).completed.is_empty());
}

#[test]
fn a_completion_says_whether_every_recipient_has_the_message() {
    let mut net = Network::of(3);
    let whole = net.call(1, |node, now| node.send(now, Target::All, b"one", tracked())).unwrap();
    net.run(ms(500));
    net.crash(2);
    let partial = net.call(1, |node, now| node.send(now, Target::All, b"two", tracked())).unwrap();
    net.until(|net| net.game(1).completed.len() == 2);
    assert_eq!(
        [net.game(1).completed[&whole], net.game(1).completed[&partial]],
        [Ok(None), Err(Failure::Undelivered)]
    );
}

#[test]
fn sizes_outside_the_limits_are_refused_at_the_call() {
    let mut net = Network::of(2);
    let mut send = |size| net.call(0, |node, now| node.send(now, Target::All, &vec![1; size], tracked()));
    assert!(matches!((send(0), send(MAX_MESSAGE + 1)), (Err(Error::Empty), Err(Error::TooLarge { .. }))));
    send(MAX_MESSAGE).unwrap();
    net.until(|net| !net.game(1).data.is_empty());
    assert!(net.game(1).data_from(net.id(0)) == [vec![1; MAX_MESSAGE]]);
}

#[test]
fn a_leavers_last_messages_come_before_it_is_destroyed() {
    let mut net = Network::of(3);
    let (leaver, friend) = (net.id(1), net.id(2));
    net.path.set_faults(bad());
    for number in 0..100 {
        net.call(1, |node, now| node.send(now, friend.into(), &[number; 500], SendFlags::GUARANTEED))
            .unwrap();
    }
    net.call(1, |node, now| node.close(now));
    assert_eq!(net.ending(1), Termination::Closed { flushed: true });
    net.settle();
    assert_eq!((net.game(2).data_from(leaver).len(), net.game(2).departed[&leaver]), (100, Departure::Left));
}

#[test]
fn a_close_that_could_not_deliver_says_so() {
    let mut net = Network::of(2);
    net.crash(0);
    net.call(1, |node, now| node.send(now, Target::All, b"lost", SendFlags::GUARANTEED)).unwrap();
    net.call(1, |node, now| node.close(now));
    assert_eq!(net.ending(1), Termination::Closed { flushed: false });
}

#[test]
fn a_stalled_game_holds_its_senders_back_and_loses_nothing() {
    let mut net = Network::of(3);
    let (sender, sleeper) = (net.id(1), net.id(2));
    net.peers[2].is_stalled = true;
    let mut accepted = 0;
    for _ in 0..6 {
        while net
            .call(1, |node, now| {
                node.send(now, sleeper.into(), &vec![accepted; MAX_MESSAGE], SendFlags::GUARANTEED)
            })
            .is_ok()
        {
            accepted += 1;
        }
        net.run(ms(5000));
    }
    assert!((16..=18).contains(&accepted), "{accepted}");
    let refused = net.call(1, |node, now| node.send(now, Target::All, b"all or none", SendFlags::GUARANTEED));
    assert!(matches!(refused, Err(Error::QueueFull { player, .. }) if player == sleeper));
    net.peers[2].is_stalled = false;
    net.until(|net| net.game(2).data_from(sender).len() == usize::from(accepted));
    assert!(net.game(2).data_from(sender).iter().map(|bytes| bytes[0]).eq(0..accepted));
    assert!(net.game(0).data.is_empty());
}

#[test]
fn data_that_asks_for_a_confirmation_is_confirmed_when_the_game_takes_it() {
    let mut net = Network::of(2);
    net.peers[1].is_stalled = true;
    net.inject(0, 1, &Message::ReqProcessCompletion { context: 77, bytes: b"read me".into() });
    net.run(ms(500));
    let (node, mut datagram) = (&mut net.peers[1].node, Vec::new());
    assert!(!node.take_urgency() && node.poll_event(net.now).is_some() && node.take_urgency());
    node.poll_transmit(net.now, &mut datagram).unwrap();
    assert!(datagram.ends_with(&Message::ProcessCompletion { context: 77 }.encode()));
}
