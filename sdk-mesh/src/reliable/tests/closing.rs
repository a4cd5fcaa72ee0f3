//! Graceful and hard disconnects.

use super::pair::{CONNECTOR, LISTENER, Pair, bad, clean};
use super::script::{SESSION, Script, confirming, data};
use super::{TIMEOUT, ms, reliable, tracked};
use crate::reliable::{Ending, Event};
use crate::wire::frame::control::END_STREAM;
use crate::wire::frame::{Data, Frame, Header};

#[test]
fn a_graceful_close_delivers_what_both_sides_had_queued() {
    for seed in 0..20 {
        let mut pair = Pair::open(bad(0.2), seed);
        let messages: Vec<_> = (0..20).map(|number| vec![number; 1000]).collect();
        for end in [CONNECTOR, LISTENER] {
            messages.iter().for_each(|bytes| pair.send(end, reliable(bytes)));
        }
        // Either side closes, or both at once.
        [&[CONNECTOR][..], &[LISTENER], &[CONNECTOR, LISTENER]][seed as usize % 3]
            .iter()
            .for_each(|end| pair.close(*end));
        pair.until(Pair::is_idle);
        assert_eq!(pair.endings(), [Some(Ending::Graceful); 2]);
        assert!(pair.ends.iter().all(|end| end.messages == messages && end.endpoint.undelivered() == 0));
    }
}

#[test]
fn any_one_frame_of_a_graceful_close_may_be_lost() {
    for lost in 0..6 {
        let mut pair = Pair::open(clean(), 0);
        pair.run(ms(500));
        pair.lose = Some(pair.log.len() + lost);
        pair.close(CONNECTOR);
        assert!(pair.until(Pair::is_idle) < ms(1000));
        assert_eq!(pair.endings(), [Some(Ending::Graceful); 2]);
    }
}

#[test]
fn the_end_of_a_stream_keeps_its_turn_may_carry_data_and_is_answered_in_kind() {
    let mut script = Script::open();
    assert!(script.deliver(Data { control: END_STREAM, ..data(1, b"last") }).is_empty());
    script.deliver(data(2, b"beyond the end"));
    script.feed(Frame::Data(data(0, b"first")));
    let events = script.events();
    assert!(
        matches!(&events[..], [_, Event::Message { bytes, .. }, Event::Closed { ending: Ending::Graceful, .. }] if bytes == b"last"),
        "{events:?}"
    );
    script.send(tracked(1, reliable(b"too late")));
    assert_eq!(script.events(), [Event::Settled { receipt: 1, delivered: false }]);
    assert!(matches!(
        script.sent_data()[..],
        [Data { control: END_STREAM, seq: 1, next_recv: 2, payload: [], .. }]
    ));
    script.ack(2, 0);
    assert!(matches!(script.wait(ms(1000))[..], [(_, Frame::Sack(_)), _, _, (_, Frame::Sack(_))]));
    assert!(script.endpoint.is_idle());
}

#[test]
fn a_close_that_the_partner_never_returns_ends_at_the_timeout() {
    let mut script = Script::open();
    script.endpoint.close(script.now, script.conn);
    for _ in 0..TIMEOUT.as_secs() {
        assert_eq!(script.events(), []);
        script.sent();
        script.ack(2, 0);
        script.wait(ms(1000));
    }
    assert_eq!(script.events(), [Event::Closed { conn: script.conn, ending: Ending::TimedOut }]);
}

#[test]
fn a_hard_disconnect_drops_the_queue_and_is_sent_three_times_unless_answered() {
    for (is_answered, times) in [(false, &[20, 40][..]), (true, &[])] {
        let mut script = Script::open();
        script.send(tracked(1, reliable(b"never")));
        script.endpoint.abort(script.now, script.conn);
        let closed = Event::Closed { conn: script.conn, ending: Ending::Aborted };
        assert_eq!(script.events(), [closed, Event::Settled { receipt: 1, delivered: false }]);
        assert!(matches!(script.sent()[..], [Frame::HardDisconnect(Header { session: SESSION, .. }, None)]));
        if is_answered {
            script.feed(Frame::HardDisconnect(confirming(), None));
        }
        assert_eq!(script.wait(ms(100)).iter().map(|(at, _)| *at).collect::<Vec<_>>(), times);
        assert!(script.endpoint.is_idle() && script.endpoint.undelivered() == 1);
    }
}

#[test]
fn a_partners_hard_disconnect_counts_only_with_the_session_id_and_is_answered_three_times() {
    let mut script = Script::open();
    script.feed(Frame::HardDisconnect(Header { session: SESSION + 1, ..confirming() }, None));
    assert_eq!(script.events(), []);
    script.feed(Frame::HardDisconnect(confirming(), None));
    assert_eq!(script.events(), [Event::Closed { conn: script.conn, ending: Ending::Aborted }]);
    assert_eq!(script.sent().iter().filter(|frame| matches!(frame, Frame::HardDisconnect(..))).count(), 3);
    assert!(script.endpoint.is_idle());
}
