//! Long runs on bad networks.

use std::collections::BTreeSet;

use super::pair::{CONNECTOR, LISTENER, Pair, bad, clean};
use super::{ms, reliable, tracked};
use crate::reliable::{Ending, MAX_MESSAGE, Outgoing};
use crate::wire::frame::Frame;

/// The first byte of a message says which of these it is. Its number follows.
const KINDS: [(bool, bool); 4] = [(true, true), (true, false), (false, true), (false, false)];

fn number(bytes: &[u8]) -> u64 {
    u16::from_be_bytes([bytes[1], bytes[2]]).into()
}

fn noise(size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    bytes
}

#[test]
fn every_kind_of_message_keeps_its_promise_at_20_to_30_percent_loss_as_sequence_numbers_wrap() {
    const COUNT: usize = 1200;
    for seed in 0..6 {
        let mut pair = Pair::open(bad(0.2 + 0.05 * (seed / 2) as f64), seed);
        let (mut rng, mut sent) = (fastrand::Rng::with_seed(seed), Vec::new());
        for serial in 0..COUNT as u16 {
            let mut bytes = [&[rng.u8(..4)][..], &serial.to_be_bytes()].concat();
            bytes.resize(
                if rng.u8(..20) == 0 { rng.usize(1000..5000) } else { rng.usize(3..200) },
                rng.u8(..),
            );
            let (is_reliable, sequential) = KINDS[usize::from(bytes[0])];
            let message = Outgoing { reliable: is_reliable, sequential, ..reliable(&bytes) };
            [CONNECTOR, LISTENER]
                .into_iter()
                .for_each(|end| pair.send(end, tracked(serial.into(), message.clone())));
            sent.push(bytes);
            if rng.u8(..3) > 0 {
                pair.run(ms(rng.u64(..40)));
            }
        }
        pair.until(|pair| pair.ends.iter().all(|end| end.settled.len() == COUNT));
        assert_eq!(pair.endings(), [None; 2]);
        for end in [CONNECTOR, LISTENER] {
            let (sender, got) = (&pair.ends[end], &pair.ends[1 - end].messages);
            let arrived: BTreeSet<_> = got.iter().map(|bytes| number(bytes)).collect();
            assert_eq!(arrived.len(), got.len(), "a message came twice");
            assert!(got.iter().all(|bytes| sent[number(bytes) as usize] == *bytes));
            let in_order = |sequential| {
                got.iter()
                    .filter(|bytes| KINDS[usize::from(bytes[0])].1 == sequential)
                    .is_sorted_by_key(|it| number(it))
            };
            assert!(in_order(true) && !in_order(false) && got.len() < COUNT);
            for &(serial, delivered) in &sender.settled {
                let is_reliable = KINDS[usize::from(sent[serial as usize][0])].0;
                assert!(if delivered { arrived.contains(&serial) } else { !is_reliable }, "message {serial}");
            }
            assert_eq!(sender.endpoint.backlog(sender.conn.unwrap()), 0);
            let starts_a_lap = |(from, bytes): &&(usize, Vec<u8>)| matches!(Frame::decode(bytes, false), Some(Frame::Data(it)) if *from == end && it.seq == 0 && it.control & 1 == 0);
            assert!(pair.log.iter().filter(starts_a_lap).count() >= 3);
        }
    }
}

#[test]
fn the_largest_message_crosses_a_bad_network_whole() {
    let (mut pair, message) = (Pair::open(bad(0.3), 1), noise(MAX_MESSAGE));
    pair.send(CONNECTOR, reliable(&message));
    pair.until(|pair| !pair.ends[LISTENER].messages.is_empty());
    assert!(pair.ends[LISTENER].messages == [message]);
}

#[test]
fn a_narrow_path_is_filled_and_not_flooded() {
    let mut pair = Pair::open(clean().bytes_per_second(200_000), 0);
    pair.send(CONNECTOR, reliable(&noise(1_000_000)));
    let took = pair.until(|pair| !pair.ends[LISTENER].messages.is_empty());
    let sent: usize = pair.log.iter().filter(|(from, _)| *from == CONNECTOR).map(|(_, it)| it.len()).sum();
    assert!(took < ms(6000) && sent < 1_100_000, "{sent} bytes in {took:?}");
}

#[test]
fn retries_stop_once_a_path_that_became_slow_is_measured() {
    let mut pair = Pair::open(clean(), 0);
    pair.run(ms(500));
    pair.set_faults(clean().delay(ms(400)));
    let mut retries = [0; 2];
    for count in &mut retries {
        pair.log.clear();
        for _ in 0..100 {
            pair.send(CONNECTOR, reliable(b"tick"));
            pair.run(ms(200));
        }
        let is_retry = |bytes: &[u8]| matches!(Frame::decode(bytes, false), Some(Frame::Data(it)) if it.control & 1 != 0);
        *count = pair.log.iter().filter(|(_, bytes)| is_retry(bytes)).count();
    }
    assert!(retries[0] > 0 && retries[1] == 0, "{retries:?}");
}

#[test]
fn an_idle_connection_outlasts_loss_and_an_outage_and_a_dead_partner_is_noticed_within_10_s() {
    for seed in 0..6 {
        let mut pair = Pair::open(bad(0.3), seed);
        pair.run(ms(300_000));
        pair.set_faults(clean().partition());
        pair.run(ms(4000));
        pair.set_faults(clean());
        pair.run(ms(10_000));
        assert_eq!(pair.endings(), [None; 2]);
        pair.ends[LISTENER].is_dead = true;
        if seed >= 3 {
            pair.send(CONNECTOR, reliable(&[1; 200_000]));
        }
        assert!(pair.until(|pair| pair.ends[CONNECTOR].endpoint.is_idle()) < ms(10_000));
        assert_eq!(pair.ends[CONNECTOR].ending, Some(Ending::TimedOut));
    }
}
