//! What a receiver delivers, and how it acknowledges.

use super::script::{PLAIN, SESSION, Script, data};
use super::{ms, reliable};
use crate::reliable::Event;
use crate::wire::frame::command::{END_MSG, NEW_MSG, POLL, RELIABLE, SEQUENTIAL, USER_2};
use crate::wire::frame::control::{KEEPALIVE, RETRY};
use crate::wire::frame::{Data, Frame, Masks, Sack};

/// The one SACK of the next 200 ms: when it comes, its `next_recv` and its mask.
#[track_caller]
fn sack(script: &mut Script) -> (u128, u8, u64) {
    let frames = script.wait(ms(200));
    let [(at, Frame::Sack(sack))] = frames[..] else { panic!("{frames:?}") };
    (at, sack.next_recv, sack.masks.sack)
}

fn fragment(seq: u8, ends: u8, payload: &[u8]) -> Data<'_> {
    Data { command: PLAIN & !(NEW_MSG | END_MSG) | ends, ..data(seq, payload) }
}

#[test]
fn an_acknowledgement_waits_for_a_data_frame_unless_it_is_polled_or_something_is_amiss() {
    let mut script = Script::open();
    script.deliver(data(0, b"a"));
    assert_eq!(sack(&mut script), (100, 1, 0));
    script.deliver(Data { command: PLAIN | POLL, ..data(1, b"b") });
    assert_eq!(sack(&mut script), (0, 2, 0));
    assert!(script.deliver(Data { control: RETRY, ..data(1, b"b") }).is_empty());
    assert!(matches!(script.wait(ms(200))[..], [(20, Frame::Sack(Sack { retry: Some(true), .. }))]));
    script.deliver(data(2, b"c"));
    script.send(reliable(b"reply"));
    assert!(matches!(script.wait(ms(150))[..], [(0, Frame::Data(Data { next_recv: 3, .. }))]));
}

#[test]
fn early_frames_are_named_in_the_sack_mask_and_wait_for_the_gap() {
    let mut script = Script::open();
    for seq in [3, 1, 63, 64, 255] {
        assert!(script.deliver(data(seq, &[seq])).is_empty());
    }
    assert_eq!(sack(&mut script), (20, 0, 1 << 62 | 0b101), "the window ends at 63");
    assert_eq!(script.deliver(data(0, &[0])), [[0], [1]]);
    assert_eq!(sack(&mut script), (100, 2, 1 << 60 | 1));
}

#[test]
fn a_message_that_is_not_sequential_is_delivered_on_arrival_and_once() {
    let mut script = Script::open();
    let loose = Data { command: PLAIN & !SEQUENTIAL, ..data(1, b"b") };
    assert_eq!(script.deliver(loose), [b"b"]);
    assert!(script.deliver(loose).is_empty());
    assert_eq!(script.deliver(data(0, b"a")), [b"a"]);
    assert!(script.deliver(loose).is_empty());
}

#[test]
fn a_send_mask_in_either_kind_of_frame_releases_what_waits() {
    let mut script = Script::open();
    script.deliver(data(1, b"b"));
    assert_eq!(script.deliver(Data { masks: Masks { sack: 0, send: 0b100 }, ..data(3, b"d") }), [b"b"]);
    script.feed(Frame::Sack(Sack { next_send: 4, masks: Masks { sack: 0, send: 0b10 }, ..Sack::default() }));
    assert_eq!(script.messages(), [b"d"]);
    assert!(script.deliver(data(2, b"late")).is_empty());
    assert_eq!(sack(&mut script), (20, 4, 0));
}

#[test]
fn fragments_make_one_message_in_any_order_and_none_if_one_is_given_up() {
    let mut script = Script::open();
    let loose = |data: Data<'static>| Data { command: data.command & !SEQUENTIAL, ..data };
    assert!(script.deliver(loose(fragment(2, END_MSG, b"c"))).is_empty());
    assert!(script.deliver(loose(fragment(0, NEW_MSG, b"a"))).is_empty());
    assert_eq!(script.deliver(loose(fragment(1, 0, b"b"))), [b"abc"]);
    script.deliver(fragment(3, NEW_MSG, b"d"));
    assert!(
        script.deliver(Data { masks: Masks { sack: 0, send: 1 }, ..fragment(5, END_MSG, b"f") }).is_empty()
    );
    assert_eq!(script.deliver(data(6, b"next")), [b"next"]);
}

#[test]
fn each_part_of_a_coalesced_frame_keeps_its_own_flags() {
    let mut script = Script::open();
    // Frame 1 has a sequential core message, 257 bytes that need no order, and a sequential unreliable message.
    let head = [0x37, 0x04, 1, 0, 1, 0x46, 1, 0x0a, 2, 0x05, 0, 0, b'a', 0, 0, 0];
    script.feed_bytes(&[&head[..], &[b'b'; 257], &[0; 3], b"cc"].concat());
    let conn = script.conn;
    let message = |core, reliable, bytes: &[u8]| Event::Message { conn, core, reliable, bytes: bytes.into() };
    assert_eq!(script.events(), [message(false, true, &[b'b'; 257])]);
    script.feed(Frame::Data(data(0, b"0")));
    assert_eq!(
        script.events(),
        [message(false, true, b"0"), message(true, true, b"a"), message(false, false, b"cc")]
    );
}

#[test]
fn keep_alives_and_voice_take_a_number_and_deliver_nothing() {
    let mut script = Script::open();
    for (seq, session) in [(0, SESSION), (2, SESSION + 1)] {
        assert!(script.deliver(Data { control: KEEPALIVE, ..data(seq, &session.to_le_bytes()) }).is_empty());
    }
    assert!(script.deliver(Data { command: PLAIN | USER_2, ..data(1, b"voice") }).is_empty());
    assert_eq!(sack(&mut script), (100, 2, 0), "another session's keep-alive is ignored");
}

#[test]
fn a_paused_receiver_answers_but_leaves_reliable_messages_to_be_retried() {
    let mut script = Script::open();
    script.endpoint.set_paused(script.conn, true);
    assert_eq!(script.deliver(Data { command: PLAIN & !RELIABLE, ..data(0, b"a") }), [b"a"]);
    assert!(script.deliver(data(1, b"b")).is_empty());
    assert_eq!(sack(&mut script), (20, 1, 0));
    script.endpoint.set_paused(script.conn, false);
    assert_eq!(script.deliver(data(1, b"b")), [b"b"]);
}
