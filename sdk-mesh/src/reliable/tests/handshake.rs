//! How a connection is made, and with which versions.

use super::pair::{CONNECTOR, LISTENER, Pair, clean};
use super::script::{PARTNER, PLAIN, SESSION, Script, asking, confirming, data};
use super::{ms, reliable};
use crate::reliable::{Ending, Event, Signing};
use crate::wire::frame::command::POLL;
use crate::wire::frame::control::KEEPALIVE;
use crate::wire::frame::{Data, Frame, Header};

#[test]
fn three_frames_open_a_connection_and_each_side_starts_with_a_keep_alive() {
    let mut pair = Pair::open(clean(), 0);
    pair.run(ms(500));
    let frames: Vec<_> =
        pair.log.iter().map(|(from, bytes)| (*from, Frame::decode(bytes, false).unwrap())).collect();
    let [
        (CONNECTOR, Frame::Connect(first)),
        (LISTENER, Frame::Connected(second)),
        (CONNECTOR, Frame::Connected(third)),
        (CONNECTOR, Frame::Data(one)),
        (LISTENER, Frame::Data(other)),
        (LISTENER, Frame::Sack(_)),
        (CONNECTOR, Frame::Sack(_)),
    ] = frames[..]
    else {
        panic!("{frames:#?}")
    };
    assert_ne!(first.session, 0);
    assert_eq!(
        [first, second, third].map(|it| (it.poll, it.msg_id, it.rsp_id, it.version, it.session)),
        [(true, 0), (true, 0), (false, 1)].map(|(poll, id)| (poll, id, 0, 0x0001_0006, first.session))
    );
    for frame in [one, other] {
        assert_eq!((frame.command, frame.control, frame.seq), (0x3f, 0x02, 0));
        assert_eq!(frame.payload, first.session.to_le_bytes());
    }
}

#[test]
fn any_one_frame_of_a_handshake_may_be_lost() {
    for signing in [Signing::Optional, Signing::Required] {
        for lost in 0..7 {
            let mut pair = Pair::dial(clean(), 0, [signing; 2]);
            pair.lose = Some(lost);
            pair.send(CONNECTOR, reliable(b"early"));
            pair.run(ms(900));
            assert_eq!(pair.ends[LISTENER].messages, [b"early"]);
        }
    }
}

#[test]
fn a_connector_that_gets_no_answer_keeps_asking_and_gives_up_within_10_s() {
    let (mut script, first) = Script::dialing(Signing::Optional);
    assert_eq!(script.endpoint.connect(script.now, PARTNER.remote, Signing::Optional), None);
    let retries = script.wait(ms(10_000));
    assert!(retries[0].0 == 200 && (14..50).contains(&retries.len()), "{retries:?}");
    for ((at, frame), msg_id) in retries.into_iter().zip(1..) {
        assert_eq!(frame, Frame::Connect(Header { msg_id, timestamp: at as u32, ..first }));
    }
    assert_eq!(script.events(), [Event::Closed { conn: script.conn, ending: Ending::TimedOut }]);
    assert!(script.endpoint.is_idle());
}

#[test]
fn a_connector_takes_only_its_own_answer_and_confirms_every_copy_of_it() {
    let (mut script, connect) = Script::dialing(Signing::Optional);
    let answer = Header { msg_id: 5, ..connect };
    script.feed(Frame::Connected(Header { session: !answer.session, ..answer }));
    script.feed(Frame::Connected(Header { poll: false, ..answer }));
    script.feed(Frame::Connected(Header { version: 0x0002_0006, ..answer }));
    script.feed(Frame::Data(data(0, b"too soon")));
    assert_eq!((script.sent(), script.events()), (vec![], vec![]));
    for _ in 0..2 {
        script.feed(Frame::Connected(answer));
        assert!(matches!(script.sent()[0], Frame::Connected(Header { poll: false, rsp_id: 5, .. })));
    }
    script.expect_opened();
}

#[test]
fn a_listener_ignores_what_does_not_fit_a_handshake() {
    let mut script = Script::new();
    script.feed(Frame::Connect(asking()));
    script.endpoint.listen(Signing::Optional);
    script.feed(Frame::Connected(confirming()));
    script.feed(Frame::Connect(Header { version: 0x0002_0000, ..asking() }));
    script.feed(Frame::Connect(Header { session: 0, ..asking() }));
    assert_eq!(script.sent(), []);

    script.feed(Frame::Connect(Header { msg_id: 3, ..asking() }));
    assert_eq!(script.sent(), [Frame::Connected(Header { rsp_id: 3, ..asking() })]);
    script.feed(Frame::Connect(Header { session: 1, ..asking() }));
    script.feed(Frame::Connected(Header { session: 1, ..confirming() }));
    script.feed(Frame::Connected(asking()));
    assert_eq!((script.sent(), script.events()), (vec![], vec![]));
    script.feed(Frame::Connected(confirming()));
    script.expect_opened();

    script.sent();
    script.feed(Frame::Connect(Header { session: 1, ..asking() }));
    assert_eq!((script.sent(), script.events()), (vec![], vec![]));
}

#[test]
fn late_copies_of_a_finished_handshake_open_nothing_and_a_new_one_does() {
    let mut script = Script::open();
    script.feed(Frame::HardDisconnect(confirming(), None));
    script.events();
    for (session, opened) in [(SESSION, 0), (SESSION + 1, 1)] {
        script.feed(Frame::Connect(Header { session, ..asking() }));
        script.feed(Frame::Connected(Header { session, ..confirming() }));
        assert_eq!(script.events().len(), opened);
    }
}

#[test]
fn a_partner_of_version_1_4_gets_nothing_newer() {
    let mut script = Script::open_at(0x0001_0004);
    [b"a", b"b"].into_iter().for_each(|bytes| script.send(reliable(bytes)));
    let frames: Vec<_> = script.sent_data().iter().map(|frame| (frame.control, frame.payload)).collect();
    assert_eq!(frames, [(0, &b"a"[..]), (0, b"b")]);
    script.ack(3, 0);
    let keep_alive = Data { command: PLAIN | POLL, ..data(3, b"") };
    assert_eq!(script.wait(ms(1000)), [(1000, Frame::Data(keep_alive))]);

    // Its keep-alive is empty, and the bit that later marks one asks for a SACK of its own.
    assert!(script.deliver(data(0, b"")).is_empty());
    script.send(reliable(b"c"));
    assert_eq!(script.deliver(Data { control: KEEPALIVE, ..data(1, b"data") }), [b"data"]);
    assert!(matches!(script.sent()[..], [Frame::Sack(sack), Frame::Data(_)] if sack.next_recv == 2));
}
