//! What a sender puts in frames, when it repeats them, and how many it has on the way.

use super::script::{SESSION, Script};
use super::{ms, reliable, tracked, unreliable};
use crate::reliable::pace::{MAX_WINDOW, MIN_WINDOW};
use crate::reliable::{Ending, Event, MAX_MESSAGE, Outgoing};
use crate::wire::frame::command::{END_MSG, NEW_MSG, RELIABLE};
use crate::wire::frame::control::{COALESCE, KEEPALIVE, RETRY};
use crate::wire::frame::{Data, Frame, Sack};

/// Sends each message in a frame of its own.
fn send_apart(script: &mut Script, messages: impl IntoIterator<Item = Outgoing>) {
    for message in messages {
        script.send(message);
        assert_eq!(script.sent().len(), 1);
    }
}

/// Acknowledges all that was sent, and returns how many frames that lets out.
fn round(script: &mut Script, next_recv: &mut u8) -> usize {
    script.ack(*next_recv, 0);
    let frames = script.sent_data();
    *next_recv = frames.last().map_or(*next_recv, |last| last.seq.wrapping_add(1));
    assert_eq!(script.wait(ms(40)), []);
    frames.len()
}

#[test]
fn retries_start_from_the_round_trip_and_back_off_until_acknowledged() {
    let mut script = Script::open();
    assert_eq!(script.endpoint.rtt(script.conn), Some(ms(40)));
    send_apart(&mut script, [tracked(9, reliable(b"a"))]);
    let retries = script.wait(ms(900));
    assert_eq!(retries.iter().map(|(at, _)| *at).collect::<Vec<_>>(), [200, 600]);
    for (_, frame) in retries {
        assert!(matches!(frame, Frame::Data(Data { control: RETRY, seq: 1, payload: b"a", .. })));
    }
    script.ack(2, 0);
    assert_eq!(script.events(), [Event::Settled { receipt: 9, delivered: true }]);
    assert_eq!((script.wait(ms(900)), script.endpoint.backlog(script.conn)), (vec![], 0));
    assert_eq!(script.endpoint.rtt(script.conn), Some(ms(40)), "a retried frame measures nothing");
}

#[test]
fn a_sack_mask_has_only_the_missing_frames_retried_and_soon() {
    let mut script = Script::open();
    send_apart(&mut script, [b"1", b"2", b"3", b"4"].map(|bytes| reliable(bytes)));
    script.ack(1, 0b101);
    let retries = script.wait(ms(300));
    assert!(
        matches!(
            retries[..],
            [(10, Frame::Data(Data { seq: 1, .. })), (10, Frame::Data(Data { seq: 3, .. }))]
        ),
        "{retries:?}"
    );
}

#[test]
fn a_retry_overtakes_other_frames_only_if_the_partner_says_that_it_was_the_retry_that_came() {
    for (was_retry, retries) in [(false, 0), (true, 1)] {
        let mut script = Script::open();
        send_apart(&mut script, [reliable(b"1")]);
        script.wait(ms(150));
        send_apart(&mut script, [reliable(b"2")]);
        assert_eq!(script.wait(ms(60)).len(), 1);
        script.feed(Frame::Sack(Sack { retry: Some(was_retry), next_recv: 2, ..Sack::default() }));
        assert_eq!(script.wait(ms(100)).len(), retries);
    }
}

#[test]
fn an_acknowledgement_of_what_was_never_sent_is_ignored() {
    let mut script = Script::open();
    send_apart(&mut script, [tracked(1, reliable(b"a"))]);
    [3, 64, 255].into_iter().for_each(|next_recv| script.ack(next_recv, u64::MAX));
    assert_eq!((script.events(), script.wait(ms(200)).len()), (vec![], 1));
}

#[test]
fn a_lost_unreliable_frame_is_named_in_send_masks_until_they_are_acknowledged() {
    let mut script = Script::open();
    send_apart(&mut script, [tracked(1, unreliable(b"a")), reliable(b"b")]);
    script.ack(1, 0b1);
    let frames = script.wait(ms(900));
    assert!(frames[0].0 == 50 && frames.len() > 1, "{frames:?}");
    for (_, frame) in frames {
        assert!(matches!(frame, Frame::Sack(sack) if (sack.next_send, sack.masks.send) == (3, 0b10)));
    }
    assert_eq!(script.events(), [Event::Settled { receipt: 1, delivered: false }]);
    script.send(reliable(b"c"));
    assert_eq!(script.sent_data()[0].masks.send, 0b10);
    script.ack(4, 0);
    assert_eq!((script.wait(ms(900)), script.events()), (vec![], vec![]));
}

#[test]
fn messages_queued_together_share_a_frame_and_its_retry_has_only_the_reliable_ones() {
    let mut script = Script::open();
    script.send(Outgoing { core: true, ..reliable(b"a") });
    script.send(Outgoing { sequential: false, ..unreliable(b"bb") });
    script.send(reliable(b"c"));
    let [frame] = script.sent_data()[..] else { panic!("not one frame") };
    assert_eq!((frame.command, frame.control), (0x3f, COALESCE));
    assert_eq!(frame.payload, b"\x01\x46\x02\x00\x01\x07\0\0a\0\0\0bb\0\0c");
    let [(_, Frame::Data(retry))] = script.wait(ms(200))[..] else { panic!("not one retry") };
    assert_eq!((retry.control, retry.payload), (COALESCE | RETRY, &b"\x01\x46\x01\x07a\0\0\0c"[..]));
}

#[test]
fn a_frame_holds_32_messages_or_1200_bytes() {
    let sizes = |count, size| {
        let mut script = Script::open();
        (0..count).for_each(|_| script.send(reliable(&vec![1; size])));
        script.sent_data().iter().map(|frame| frame.payload.len()).collect::<Vec<_>>()
    };
    assert_eq!(sizes(33, 4), [32 * 6, 4]);
    assert_eq!(sizes(2, 596), [1196]);
    assert_eq!(sizes(2, 597), [597, 597]);
    assert_eq!(sizes(1, 1200), [1200]);
    assert_eq!(sizes(2, 1201), [1200, 1, 1200, 1]);
}

#[test]
fn a_large_message_goes_in_reliable_fragments_and_one_over_the_limit_not_at_all() {
    let mut script = Script::open();
    script.send(tracked(1, reliable(&vec![1; MAX_MESSAGE + 1])));
    assert_eq!(script.events(), [Event::Settled { receipt: 1, delivered: false }]);
    script.send(tracked(2, unreliable(&[1; 3000])));
    let marks = script.sent_data().into_iter().map(|it| it.command & (RELIABLE | NEW_MSG | END_MSG));
    assert_eq!(marks.collect::<Vec<_>>(), [RELIABLE | NEW_MSG, RELIABLE, RELIABLE | END_MSG]);
    script.ack(3, 0);
    assert_eq!(script.events(), []);
    script.ack(4, 0);
    assert_eq!(script.events(), [Event::Settled { receipt: 2, delivered: true }]);
}

#[test]
fn the_congestion_window_doubles_to_its_limit_halves_at_a_loss_and_then_creeps() {
    let (mut script, mut next_recv) = (Script::open(), 1);
    script.send(reliable(&vec![1; MAX_MESSAGE]));
    let growth = [(); 4].map(|()| round(&mut script, &mut next_recv));
    assert_eq!(growth, [MIN_WINDOW + 1, 18, 36, MAX_WINDOW]);
    assert_eq!(script.wait(ms(200)).len(), MAX_WINDOW / 2, "retries keep to the window");
    assert_eq!([(); 3].map(|()| round(&mut script, &mut next_recv)), [31, 32, 33]);
}

#[test]
fn a_sequence_number_is_not_reused_while_a_late_copy_of_it_may_be_on_the_way() {
    let mut script = Script::open();
    script.send(reliable(&vec![1; MAX_MESSAGE]));
    let mut sent = 1;
    while let Some(last) = script.sent_data().last() {
        sent = last.seq + 1;
        script.ack(sent, 0);
    }
    assert_eq!(sent, 192);
    assert_eq!(script.wait(ms(100))[0].0, 100);
}

#[test]
fn an_unreliable_message_that_waited_a_second_is_dropped() {
    let mut script = Script::open();
    (0..=MIN_WINDOW).for_each(|_| script.send(reliable(&[1; 1200])));
    script.send(unreliable(b"stale"));
    script.wait(ms(900));
    script.send(unreliable(b"fresh"));
    script.wait(ms(200));
    script.ack(MIN_WINDOW as u8 + 2, 0);
    assert_eq!(script.sent_data().iter().map(|frame| frame.payload).collect::<Vec<_>>(), [b"fresh"]);
}

#[test]
fn a_silent_partner_is_sent_keep_alives_and_given_up_at_the_timeout() {
    let mut script = Script::open();
    let probes = script.wait(ms(7999));
    assert!(probes[0].0 == 1000 && (28..60).contains(&probes.len()), "{probes:?}");
    for (_, frame) in probes {
        let Frame::Data(Data { control, seq: 1, payload, .. }) = frame else { panic!("{frame:?}") };
        assert_eq!((control & !RETRY, payload), (KEEPALIVE, &SESSION.to_le_bytes()[..]));
    }
    assert_eq!(script.events(), []);
    script.wait(ms(1));
    assert_eq!(script.events(), [Event::Closed { conn: script.conn, ending: Ending::TimedOut }]);
}
