//! What only the in-memory link promises. The conformance suite covers the link contract.

use std::time::Duration;

use super::{Connection, FaultControl, Listener};
use crate::link::{
    CloseCode, ConnId, Direction, Faults, Inbox, Incoming, Link, LinkLimits, Outbox, Outgoing, StreamId,
};

const CONN: ConnId = ConnId(0);

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// A connection that opened at time zero, before its faults began.
fn open(faults: Faults, seed: u64) -> (Listener, Connection, FaultControl) {
    let mut server = Listener::new(LinkLimits::default());
    let (mut client, control) =
        server.dialer().connect(ms(0), LinkLimits::default(), Faults::default(), seed);
    assert!(matches!(take(&mut server, ms(0))[..], [(Incoming::Connected(_), _)]));
    assert!(matches!(take(&mut client, ms(0))[..], [(Incoming::Connected(_), _)]));
    control.set(faults);
    (server, client, control)
}

fn send(link: &mut impl Link, now: Duration, item: Outgoing, bytes: &[u8]) {
    let mut outbox = Outbox::default();
    outbox.push(CONN, item, bytes);
    link.send(now, &mut outbox);
}

fn take(link: &mut impl Link, now: Duration) -> Vec<(Incoming, Vec<u8>)> {
    let mut inbox = Inbox::default();
    link.receive(now, &mut inbox);
    inbox.iter().map(|(_, item, bytes)| (item.clone(), bytes.to_vec())).collect()
}

/// The numbers that arrive, of 1,000 numbered datagrams sent 10 ms apart.
fn numbers_through(faults: Faults, seed: u64) -> Vec<u16> {
    let (mut server, mut client, _) = open(faults, seed);
    (0..1000u16).for_each(|n| send(&mut server, ms(u64::from(n) * 10), Outgoing::Datagram, &n.to_le_bytes()));
    take(&mut client, ms(20_000)).iter().map(|(_, bytes)| u16::from_le_bytes([bytes[0], bytes[1]])).collect()
}

#[test]
fn the_seed_decides_the_run() {
    let faults = Faults::default().loss(0.2).jitter(ms(30)).reordering(0.2).duplication(0.2);
    assert_eq!(numbers_through(faults, 1), numbers_through(faults, 1));
    assert_ne!(numbers_through(faults, 1), numbers_through(faults, 2));
}

#[test]
fn each_fault_has_its_own_effect() {
    let all: Vec<u16> = (0..1000).collect();
    assert_eq!(numbers_through(Faults::default().jitter(ms(100)), 1), all);
    assert!((750..850).contains(&numbers_through(Faults::default().loss(0.2), 1).len()));
    assert!((1150..1250).contains(&numbers_through(Faults::default().duplication(0.2), 1).len()));
    let mut reordered = numbers_through(Faults::default().reordering(0.2), 1);
    assert_ne!(reordered, all);
    reordered.sort_unstable();
    assert_eq!(reordered, all);
}

#[test]
fn a_packet_arrives_after_exactly_the_delay() {
    let (mut server, mut client, _) = open(Faults::default().delay(ms(40)), 0);
    send(&mut server, ms(10), Outgoing::Datagram, b"x");
    assert_eq!(client.ready_at(ms(10), std::task::Waker::noop()), Some(ms(50)));
    assert_eq!(take(&mut client, ms(49)), []);
    assert_eq!(take(&mut client, ms(500)), [(Incoming::Datagram { at: ms(50) }, b"x".to_vec())]);
    assert_eq!(server.stats(ms(500), CONN).unwrap().rtt, ms(80));
}

#[test]
fn a_bandwidth_limit_shows_as_backlog_and_capacity() {
    let (mut server, mut client, _) = open(Faults::default().bytes_per_second(11_000), 0);
    send(&mut server, ms(0), Outgoing::Stream(StreamId(0)), &[7; 22_000]);
    let stats = server.stats(ms(999), CONN).unwrap();
    assert_eq!((stats.backlog, stats.capacity), (11_000, Some(11_000)));
    assert_eq!(take(&mut client, ms(1000)).iter().map(|(_, bytes)| bytes.len()).sum::<usize>(), 11_000);
}

#[test]
fn a_one_way_partition_loses_datagrams_and_holds_streams() {
    let (mut server, mut client, control) = open(Faults::default(), 0);
    control.start_tap();
    control.set_direction(Direction::ToClient, Faults::default().partition());
    send(&mut server, ms(0), Outgoing::Datagram, b"lost");
    send(&mut server, ms(0), Outgoing::Stream(StreamId(3)), b"held");
    send(&mut client, ms(0), Outgoing::Datagram, b"up");
    assert_eq!(take(&mut server, ms(9000)).len(), 1);
    assert_eq!(take(&mut client, ms(9000)), []);
    control.heal();
    let held = (Incoming::Stream { stream: StreamId(3), at: ms(9000) }, b"held".to_vec());
    assert_eq!(take(&mut client, ms(60_000)), [held]);
    assert_eq!(control.take_tap(), b"held");
}

#[test]
fn dialing_a_listener_that_is_gone_is_unreachable() {
    let dialer = Listener::new(LinkLimits::default()).dialer();
    let (mut client, _) = dialer.connect(ms(0), LinkLimits::default(), Faults::default(), 0);
    let events = take(&mut client, ms(0));
    assert!(matches!(&events[..], [(Incoming::Closed(end), _)] if end.code == CloseCode::UNREACHABLE));
}
