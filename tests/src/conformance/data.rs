//! Scenarios on an open connection: datagrams, streams, bounds and figures.

use lanewire_core::link::Outgoing::{Datagram, Stream};
use lanewire_core::link::websocket::MAX_PAYLOAD;
use lanewire_core::link::{Faults, LinkLimits, STREAMS, StreamId};

use super::{Harness, Pair, bad_network, ms, noise};
use crate::wait_until;

/// From empty to the largest, in both directions. One byte more is dropped and counted.
pub fn datagrams_of_every_size_arrive_intact<H: Harness>() {
    let mut pair = Pair::<H>::open();
    for _ in 0..2 {
        let Pair { client: from, server: to, clock, .. } = &mut pair;
        let max = from.wait_open().max_datagram;
        from.send(Datagram, &noise(0, max + 1));
        let sent = [0, 1, max - 1, max].map(|len| noise(1, len));
        sent.iter().for_each(|bytes| from.send(Datagram, bytes));
        assert_eq!(to.wait("four datagrams", |seen| seen.datagrams.len() >= 4).datagrams, sent);
        wait_until(clock, "the drop to be counted", || from.stats().datagrams_dropped == 1);
        std::mem::swap(from, to);
    }
}

/// Every stream, in both directions at once, written in interleaved pieces.
pub fn all_streams_keep_their_own_order_on_a_bad_network<H: Harness>() {
    let mut pair = Pair::<H>::open();
    pair.net.set_faults(bad_network());
    let contents: Vec<_> = (0..STREAMS).map(|stream| noise(stream as u64, 1500)).collect();
    for piece in [0..1, 1..1, 1..300, 300..1500] {
        for (stream, bytes) in (0..).map(StreamId).zip(&contents) {
            pair.client.send(Stream(stream), &bytes[piece.clone()]);
            pair.server.send(Stream(stream), &bytes[piece.clone()]);
        }
    }
    for end in [&mut pair.client, &mut pair.server] {
        let seen = end.wait("every stream", |seen| seen.stream_bytes() >= STREAMS * 1500);
        assert!(seen.streams.values().eq(&contents));
    }
}

/// The long one would take minutes.
pub fn a_long_stream_does_not_hold_back_a_short_one<H: Harness>() {
    let mut pair = Pair::<H>::open();
    pair.net.set_faults(Faults::default().bytes_per_second(50_000));
    pair.server.send(Stream(StreamId(0)), &noise(0, 10_000_000));
    pair.client.wait("the long stream to start", |seen| seen.stream_bytes() > 0);
    pair.server.send(Stream(StreamId(1)), b"urgent");
    let seen =
        pair.client.wait("the short stream", |seen| seen.streams.get(&1).is_some_and(|it| it == b"urgent"));
    assert!(seen.streams[&0].len() < 1_000_000);
}

/// Handed over in one piece.
pub fn ten_megabytes_arrive_intact<H: Harness>() {
    let mut pair = Pair::<H>::open();
    let bytes = noise(0, 10_000_000);
    pair.server.send(Stream(StreamId(5)), &bytes);
    assert!(
        pair.client.wait("ten megabytes", |seen| seen.stream_bytes() >= bytes.len()).streams[&5] == bytes
    );
    wait_until(&pair.clock, "the backlog to clear", || pair.server.stats().backlog == 0);
}

/// What does arrive is unaltered. On one byte stream all arrive, in order.
pub fn lost_datagrams_stay_lost_and_are_counted<H: Harness>() {
    let mut pair = Pair::<H>::open();
    pair.net.set_faults(Faults::default().loss(0.2));
    let sent: Vec<_> = (0..300).map(|seed| noise(seed, 900)).collect();
    for bytes in &sent {
        pair.server.send(Datagram, bytes);
        wait_until(&pair.clock, "the datagram to leave", || pair.server.stats().backlog == 0);
    }
    pair.net.set_faults(Faults::default());
    pair.server.send(Stream(StreamId(0)), b"end");
    let arrived = &pair.client.wait("the end", |seen| seen.stream_bytes() > 0).datagrams;
    if H::ONE_BYTE_STREAM {
        assert!(*arrived == sent, "{} of 300 arrived", arrived.len());
        return assert_eq!(pair.server.stats().packets_lost, 0);
    }
    assert!((200..280).contains(&arrived.len()), "{} of 300 arrived", arrived.len());
    assert!(arrived.iter().all(|bytes| sent.contains(bytes)));
    wait_until(&pair.clock, "the losses to be counted", || pair.server.stats().packets_lost >= 20);
}

/// Far more is offered at once than the path carries.
pub fn a_full_send_queue_drops_the_oldest_datagrams<H: Harness>() {
    let mut pair = Pair::<H>::open();
    pair.net.set_faults(Faults::default().bytes_per_second(2_000_000));
    let sent: Vec<_> = (0..5000).map(|seed| noise(seed, 1000)).collect();
    let id = pair.server.id();
    pair.server.send_all(sent.iter().map(|bytes| (id, Datagram, &bytes[..])));
    pair.client
        .wait("a late datagram", |seen| seen.datagrams.last().is_some_and(|it| sent[4950..].contains(it)));
    wait_until(&pair.clock, "the drops to be counted", || pair.server.stats().datagrams_dropped > 4000);
    assert!(pair.client.seen().datagrams.len() < 1000);
}

/// The reader does not poll for well over the timeout, while the other side sends far more than it may hold.
pub fn a_stalled_reader_is_bounded_and_survives<H: Harness>() {
    let limits = LinkLimits { timeout: ms(3000), inbox_bytes: 64 << 10 };
    let mut pair = Pair::<H>::with(limits, Faults::default());
    let bytes = noise(0, 1 << 20);
    pair.server.send(Stream(StreamId(0)), &bytes);
    for seed in 0..300 {
        pair.server.send(Datagram, &noise(seed, 1000));
        pair.clock.advance(ms(2));
    }
    pair.clock.advance(limits.timeout * 2);
    assert!(
        pair.server.stats().backlog > bytes.len() - 3 * limits.inbox_bytes,
        "the sender was not held back"
    );

    let seen = pair.client.poll().seen();
    assert!((1..=limits.inbox_bytes).contains(&seen.stream_bytes()));
    assert!(seen.datagrams.len() * 1000 <= limits.inbox_bytes);
    if H::ONE_BYTE_STREAM {
        // The datagrams waited behind the stream, so it was the sender that kept only the newest.
        assert!(pair.server.stats().datagrams_dropped > 100);
        pair.client.wait("the newest datagram", |seen| seen.datagrams.last() == Some(&noise(299, 1000)));
    } else {
        assert_eq!(seen.datagrams.last(), Some(&noise(299, 1000)));
        assert!(pair.client.stats().datagrams_dropped > 200);
    }
    assert!(pair.client.wait("the rest", |seen| seen.stream_bytes() >= bytes.len()).streams[&0] == bytes);
}

/// Nothing passes meanwhile.
pub fn streams_resume_after_a_blackout<H: Harness>() {
    let mut pair = Pair::<H>::open();
    pair.net.set_faults(Faults::default().partition());
    let bytes = noise(0, 100_000);
    pair.server.send(Stream(StreamId(0)), &bytes);
    pair.clock.advance(ms(1000));
    assert_eq!(pair.client.poll().seen().stream_bytes(), 0);
    pair.net.set_faults(Faults::default());
    assert!(pair.client.wait("the stream", |seen| seen.stream_bytes() >= bytes.len()).streams[&0] == bytes);
}

/// The backlog counts from the moment of the hand-off.
pub fn figures_follow_the_traffic<H: Harness>() {
    let slow = Faults::default().delay(ms(20)).bytes_per_second(1_000_000);
    let mut pair = Pair::<H>::with(LinkLimits::default(), slow);
    pair.server.send(Stream(StreamId(0)), &noise(0, 500_000));
    let early = pair.server.stats();
    assert!(early.backlog as u64 + early.bytes_sent >= 490_000, "{early:?}");
    pair.client.wait("the stream", |seen| seen.stream_bytes() == 500_000);
    wait_until(&pair.clock, "the figures", || {
        let (sender, receiver) = (pair.server.stats(), pair.client.stats());
        sender.backlog == 0 && sender.bytes_sent >= 500_000 && receiver.bytes_received >= 500_000
    });
    let (sender, receiver) = (pair.server.stats(), pair.client.stats());
    assert!(sender.rtt >= ms(39), "{sender:?}");
    let largest_packet = if H::ONE_BYTE_STREAM { MAX_PAYLOAD as u64 } else { 1500 };
    assert!(
        sender.packets_sent >= 500_000 / largest_packet && sender.packets_lost < sender.packets_sent,
        "{sender:?}"
    );
    assert!(sender.capacity.is_some_and(|capacity| capacity > 0), "{sender:?}");
    assert!(receiver.bytes_sent < 100_000, "{receiver:?}");
}
