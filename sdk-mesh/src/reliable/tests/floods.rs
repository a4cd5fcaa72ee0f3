//! Malformed frames, and what strangers can make an endpoint hold or send.

use super::script::{PARTNER, PLAIN, Script, asking, confirming, data, stranger};
use super::{TIMEOUT, ms};
use crate::reliable::endpoint::MAX_STRANGERS;
use crate::reliable::listener::{MAX_HALF_OPEN, MAX_REPLIES};
use crate::reliable::{Ending, Event, MAX_MESSAGE, MAX_STRANGER_MESSAGE, Signing};
use crate::wire::frame::command::{END_MSG, NEW_MSG, POLL};
use crate::wire::frame::{Data, Frame};

#[test]
fn malformed_frames_get_no_answer_take_no_number_and_are_no_sign_of_life() {
    let endless_headers = [&[0x3f, 0x04, 0, 0][..], &[0; 64], &[0, 1, 0, 0]].concat();
    let malformed: [&[u8]; 11] = [
        &[],
        &[0x3f, 0, 0],
        // Masks that are promised and missing.
        &[0x3f, 0xf0, 0, 0, 1, 2, 3, 4],
        &[0x80, 6, 0x1f, 0, 0, 1, 0, 0, 0, 0, 0, 0],
        // An unknown opcode, an unknown first byte, and a short HARD_DISCONNECT.
        &[0x80, 5, 0, 0, 6, 0, 1, 0, 0x44, 0x33, 0x22, 0x11, 0, 0, 0, 0],
        &[0x82, 4, 0, 0, 6, 0, 1, 0, 0x44, 0x33, 0x22, 0x11, 0, 0, 0, 0],
        &[0x80, 4, 0, 0, 6, 0, 1, 0, 0x44, 0x33, 0x22, 0x11],
        // Coalesced: no header, 33 of them, a part beyond the end, and a fragment.
        &[0x3f, 0x04, 0, 0],
        &endless_headers,
        &[0x3f, 0x04, 0, 0, 2, 0x07, 0, 0, 1],
        &[0x1f, 0x04, 0, 0, 1, 0x07, 0, 0, 1],
    ];
    let mut script = Script::open();
    malformed.iter().for_each(|bytes| script.feed_bytes(bytes));
    assert_eq!((script.wait(ms(500)), script.events()), (vec![], vec![]));
    assert_eq!(script.deliver(data(0, b"a")), [b"a"]);
    for _ in 0..TIMEOUT.as_secs() {
        malformed.iter().for_each(|bytes| script.feed_bytes(bytes));
        script.wait(ms(1000));
    }
    assert_eq!(script.events(), [Event::Closed { conn: script.conn, ending: Ending::TimedOut }]);
}

#[test]
fn a_message_that_never_ends_closes_its_connection_at_the_limit() {
    for limit in [MAX_STRANGER_MESSAGE, MAX_MESSAGE] {
        let mut script = Script::open();
        if limit == MAX_MESSAGE {
            script.endpoint.trust(script.conn);
        }
        for count in 0..=limit / 1024 {
            assert_eq!(script.events(), []);
            let command = PLAIN & !END_MSG & if count == 0 { !0 } else { !NEW_MSG };
            script.feed(Frame::Data(Data { command, ..data(count as u8, &[1; 1024]) }));
        }
        assert_eq!(script.events(), [Event::Closed { conn: script.conn, ending: Ending::Aborted }]);
    }
}

#[test]
fn what_waits_behind_a_gap_is_bounded_in_bytes() {
    let mut script = Script::open();
    let jumbo = vec![1; 60_000];
    (1..64).for_each(|seq| script.feed(Frame::Data(Data { command: PLAIN | POLL, ..data(seq, &jumbo) })));
    assert!(matches!(script.sent()[..], [Frame::Sack(sack)] if sack.masks.sack == 0b11));
}

#[test]
fn a_flood_of_half_open_handshakes_is_bounded_forgotten_and_keeps_nobody_out() {
    let mut script = Script::listening(Signing::Optional);
    (1..=1500).for_each(|number| script.feed_from(stranger(number), Frame::Connect(asking())));
    assert_eq!(script.sent().len(), MAX_REPLIES);
    assert_eq!(
        script.wait(ms(1000)).len(),
        3 * MAX_HALF_OPEN,
        "an address that may be forged gets three retries"
    );

    script.feed(Frame::Connect(asking()));
    script.wait(ms(10));
    (2000..2200).for_each(|number| script.feed_from(stranger(number), Frame::Connect(asking())));
    script.feed(Frame::Connected(confirming()));
    assert!(matches!(script.events()[..], [Event::Opened { address, .. }] if address == PARTNER.remote));
    script.wait(TIMEOUT * 3);
    assert!(script.endpoint.is_idle() && script.endpoint.poll_timeout().is_none());
}

#[test]
fn connections_that_have_not_said_who_they_are_have_only_so_many_places() {
    let mut script = Script::listening(Signing::Optional);
    for number in (0..=MAX_STRANGERS as u16).rev() {
        script.feed_from(stranger(number), Frame::Connect(asking()));
        script.feed_from(stranger(number), Frame::Connected(confirming()));
    }
    let opened = script.events();
    let Event::Opened { conn, .. } = opened[0] else { panic!("{opened:?}") };
    assert_eq!(opened.len(), MAX_STRANGERS);
    script.endpoint.trust(conn);
    script.feed(Frame::Connected(confirming()));
    script.expect_opened();
}
