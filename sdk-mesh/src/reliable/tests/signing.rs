//! Fast signing.

use super::pair::{CONNECTOR, LISTENER, Pair, clean};
use super::script::{PARTNER, Script, asking, confirming, data, stranger};
use super::{TIMEOUT, ms, reliable};
use crate::reliable::{Ending, Event, Signing};
use crate::wire::frame::{Data, Frame, Header, Sack, SigningTerms};

const OURS: u64 = 0x0101_0101_0101_0101;
const LISTENERS: u64 = 0x0202_0202_0202_0202;

/// A signing listener that has answered a CONNECT, and the terms that would confirm it.
fn offered() -> (Script, SigningTerms) {
    let mut script = Script::listening(Signing::Required);
    script.feed(Frame::Connect(asking()));
    let [Frame::ConnectedSigned(Header { poll: true, .. }, offer)] = script.sent()[..] else { panic!() };
    assert_eq!(offer, SigningTerms { cookie: offer.cookie, mode: 1, ..SigningTerms::default() });
    (script, SigningTerms { sender_secret: OURS, receiver_secret: LISTENERS, ..offer })
}

#[test]
fn each_side_signs_with_its_own_secret_and_other_frames_count_for_nothing() {
    let (mut script, terms) = offered();
    script.feed(Frame::ConnectedSigned(confirming(), terms));
    script.expect_opened();
    script.send(reliable(b"out"));
    assert_eq!(script.sent_data().iter().map(|it| it.signature).collect::<Vec<_>>(), [Some(LISTENERS); 2]);
    for signature in [None, Some(LISTENERS), Some(OURS ^ 1)] {
        script.feed(Frame::Data(Data { signature, ..data(0, b"this is forged") }));
        script.feed(Frame::Sack(Sack { signature, next_recv: 2, ..Sack::default() }));
        script.feed(Frame::HardDisconnect(confirming(), signature));
    }
    assert!(script.events().is_empty() && script.endpoint.backlog(script.conn) > 0);
    assert_eq!(script.deliver(Data { signature: Some(OURS), ..data(0, b"real") }), [b"real"]);
    script.feed(Frame::HardDisconnect(confirming(), Some(OURS)));
    assert_eq!(script.events(), [Event::Closed { conn: script.conn, ending: Ending::Aborted }]);
    assert!(matches!(script.sent()[0], Frame::HardDisconnect(_, Some(LISTENERS))));
}

#[test]
fn a_listener_keeps_no_state_and_its_cookie_fits_one_address_and_session_for_a_while() {
    let (mut script, terms) = offered();
    assert!(script.endpoint.is_idle() && script.endpoint.poll_timeout().is_none());
    for (from, header, terms) in [
        (stranger(1), confirming(), terms),
        (PARTNER, Header { session: 1, ..confirming() }, terms),
        (PARTNER, confirming(), SigningTerms { cookie: terms.cookie ^ 1, ..terms }),
        (PARTNER, confirming(), SigningTerms { mode: 2, ..terms }),
        (PARTNER, confirming(), SigningTerms { sender_secret: 0, ..terms }),
    ] {
        script.feed_from(from, Frame::ConnectedSigned(header, terms));
    }
    script.feed(Frame::Connected(confirming()));
    script.feed(Frame::Connect(Header { version: 0x0001_0005, ..asking() }));
    assert_eq!((script.sent(), script.events()), (vec![], vec![]));
    for (age, opened) in [(TIMEOUT * 2, 1), (TIMEOUT * 3, 0)] {
        let (mut script, terms) = offered();
        script.wait(age);
        script.feed(Frame::ConnectedSigned(confirming(), terms));
        assert_eq!(script.events().len(), opened);
    }
}

#[test]
fn a_connector_signs_when_its_listener_does() {
    let mut pair = Pair::dial(clean(), 0, [Signing::Optional, Signing::Required]);
    pair.send(CONNECTOR, reliable(b"hello"));
    pair.run(ms(100));
    assert_eq!(pair.ends[LISTENER].messages, [b"hello"]);
    let Some(Frame::ConnectedSigned(_, terms)) = Frame::decode(&pair.log[2].1, false) else { panic!() };
    assert!(terms.sender_secret != terms.receiver_secret && terms.echo_timestamp == 10);
    let signed = [&terms.sender_secret.to_le_bytes()[..], b"hello"].concat();
    assert!(pair.log.iter().any(|(_, bytes)| bytes.ends_with(&signed)));
}

#[test]
fn a_connector_refuses_full_signing_and_a_listener_that_signs_less_than_it_requires() {
    for (signing, mode) in [(Signing::Optional, Some(2)), (Signing::Required, None)] {
        let (mut script, connect) = Script::dialing(signing);
        script.feed(match mode {
            Some(mode) => Frame::ConnectedSigned(connect, SigningTerms { mode, ..SigningTerms::default() }),
            None => Frame::Connected(connect),
        });
        assert_eq!(script.events(), [Event::Closed { conn: script.conn, ending: Ending::Signing }]);
        assert_eq!(script.wait(TIMEOUT), []);
    }
}
