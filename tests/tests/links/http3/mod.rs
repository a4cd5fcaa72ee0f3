//! The server's HTTP/3, byte for byte as `docs/wire-web.md` gives it, and what it does with other bytes.

mod peer;

use std::time::{Duration, Instant};

use lanewire_core::link::{CloseCode, Disconnect, LinkLimits, Origin, Outgoing, Reason, StreamId};
use quinn_proto::Dir::{Bi, Uni};

use self::peer::{Peer, Site};

/// A control stream whose settings enable datagrams.
const CONTROL: &[u8] = &[0x00, 0x04, 2, 0x33, 1];

const NO_ERROR: u64 = 0x100;

fn frame(kind: &[u8], value: &[u8]) -> Vec<u8> {
    [kind, &(0x8000_0000 | value.len() as u32).to_be_bytes(), value].concat()
}

/// A HEADERS frame in QPACK's literal form.
fn request(method: &str, protocol: &str, scheme: &str) -> Vec<u8> {
    let mut section = vec![0, 0];
    for (name, value) in [
        (":method", method),
        (":protocol", protocol),
        (":scheme", scheme),
        (":authority", "a"),
        (":path", "/"),
    ] {
        match name.len() as u8 {
            len @ ..7 => section.push(0x20 | len),
            len => section.extend([0x27, len - 7]),
        }
        section.extend([name.as_bytes(), &[value.len() as u8], value.as_bytes()].concat());
    }
    frame(&[1], &section)
}

fn connect() -> Vec<u8> {
    request("CONNECT", "webtransport", "https")
}

fn close_capsule(value: &[u8]) -> Vec<u8> {
    frame(&[0x68, 0x43], value)
}

fn contains(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

/// An accepted session, and its request stream.
fn session(site: &mut Site) -> (Peer, quinn_proto::StreamId) {
    let (mut peer, count) = (site.dial(), site.server.probe.conns.len());
    peer.open(Uni, CONTROL);
    let id = peer.open(Bi, &connect());
    // Entry 25 of QPACK's static table is status 200.
    peer.wait("the response", |peer| contains(&peer.received[&id], &[0, 0, 0xc0 | 25]));
    site.server.probe.wait_for_connections(count + 1);
    (peer, id)
}

#[test]
fn the_settings_offer_one_session_in_the_words_of_every_draft() {
    let site = Site::new();
    let mut peer = site.dial();
    peer.wait("the settings", |peer| {
        peer.received.values().any(|it| it.len() > 3 && it.len() == 3 + it[2] as usize)
    });
    let control = peer.received.values().next().unwrap();
    assert_eq!(control[..2], [0x00, 0x04]);
    for setting in [
        &[0x08, 1][..],
        &[0x33, 1],
        &[0xab, 0x60, 0x37, 0x42, 1],
        &[0xc0, 0, 0, 0, 0xc6, 0x71, 0x70, 0x6a, 1],
        &[0x94, 0xe9, 0xcd, 0x29, 1],
    ] {
        assert!(contains(control, setting), "{setting:x?} is not in {control:x?}");
    }
}

#[test]
fn streams_datagrams_and_the_close_capsule_have_the_specified_bytes() {
    let mut site = Site::new();
    let (mut peer, id) = session(&mut site);
    let server = &mut site.server.probe;
    assert_eq!(server.wait_open().max_datagram, 1024);
    server.send(Outgoing::Datagram, b"d");
    server.send(Outgoing::Stream(StreamId(5)), b"s");
    peer.wait("the stream", |peer| peer.received.values().any(|it| it == b"\x40\x54\x00\x05s"));
    assert_eq!(peer.quic.datagrams().recv().as_deref(), Some(&b"\x00d"[..]));
    server
        .send(Outgoing::Close { reason: Reason::new(CloseCode::KICKED, "hi"), linger: Duration::ZERO }, &[]);
    peer.wait("the capsule", |peer| peer.received[&id].ends_with(b"\x00\x09\x68\x43\x06\0\0\0\x03hi"));
    assert_eq!(peer.wait_closed(), NO_ERROR);
}

#[test]
fn quic_stays_open_for_a_second_after_a_confirming_capsule_although_it_is_answered() {
    let mut site = Site::new();
    let (mut peer, id) = session(&mut site);
    let start = Instant::now();
    // A close record with no data before it, the code 0 and no text.
    peer.open(Uni, &[&b"\x40\x54\x00\x40"[..], &[0; 14]].concat());
    peer.wait("the capsule", |peer| peer.received[&id].ends_with(b"\x68\x43\x04\0\0\0\x01"));
    peer.quic.send_stream(id).finish().unwrap();
    assert_eq!(peer.wait_closed(), NO_ERROR);
    assert!(start.elapsed() >= Duration::from_secs(1), "it closed after {:?}", start.elapsed());
    assert_eq!(
        site.server.probe.wait_closed(),
        Disconnect::clean(Origin::Remote, Reason::new(CloseCode::CLOSED, ""))
    );
}

#[test]
fn what_is_unknown_is_skipped_and_what_is_early_is_kept() {
    let mut site = Site::new();
    let mut peer = site.dial();
    peer.open(Uni, b"\x40\x54\x00\x05early");
    peer.open(Uni, b"\x40\x54\x04\x06another session's");
    peer.open(Uni, b"\x21reserved");
    peer.open(Uni, b"\x02\x20");
    for datagram in [&b""[..], b"\x01another session's", b"\x00ours"] {
        peer.quic.datagrams().send(datagram.into(), false).unwrap();
    }
    let id = peer.open(Bi, &[frame(&[0x21], b"reserved"), connect()].concat());
    peer.open(Uni, &[CONTROL, &frame(&[0x21], b"reserved")].concat());
    let server = &mut site.server.probe;
    peer.wait("the stream", |_| server.poll().conns.values().any(|seen| seen.stream_bytes() >= 5));

    peer.write(id, &frame(&[0], &frame(&[0x17], &[0; 100_000])));
    for byte in close_capsule(b"\0\0\x04\x14bye") {
        peer.write(id, &frame(&[0], &[byte]));
    }
    assert_eq!(peer.wait_closed(), NO_ERROR);
    assert_eq!(
        server.wait_closed(),
        Disconnect::abrupt(Origin::Remote, Reason::new(CloseCode::game(42), "bye"))
    );
    assert_eq!(server.seen().streams, [(5, b"early".to_vec())].into());
    assert_eq!(server.seen().datagrams, [b"ours"]);
}

#[test]
fn another_method_protocol_or_scheme_gets_a_status_and_no_session() {
    let mut site = Site::new();
    // Entry 67 of QPACK's static table is status 400.
    for (request, status) in [
        (request("GET", "webtransport", "https"), &b"405"[..]),
        (request("CONNECT", "websocket", "https"), b"501"),
        (request("CONNECT", "webtransport", "http"), &[0xff, 67 - 63]),
    ] {
        let mut peer = site.dial();
        peer.open(Uni, CONTROL);
        let id = peer.open(Bi, &request);
        assert_eq!(peer.wait_closed(), NO_ERROR);
        assert!(contains(&peer.received[&id], status), "{:x?}", peer.received[&id]);
    }
    assert!(site.server.probe.poll().conns.is_empty());
}

#[test]
fn a_connection_that_asks_for_nothing_times_out_unseen() {
    let mut site = Site::with(LinkLimits { timeout: Duration::from_secs(3), ..LinkLimits::default() });
    let mut peer = site.dial();
    peer.open(Uni, CONTROL);
    assert_eq!(peer.wait_closed(), NO_ERROR);
    assert!(site.server.probe.poll().conns.is_empty());
}

#[test]
fn a_malformed_handshake_gets_its_error_code_and_no_session() {
    let mut site = Site::new();
    type Bytes<'a> = &'a [u8];
    let cases: [(&[Bytes], Bytes, u64); 9] = [
        (&[CONTROL, CONTROL], &[], 0x103),
        (&[&[CONTROL, &CONTROL[1..]].concat()], &[], 0x105),
        (&[CONTROL], &[0, 1, 0], 0x105),
        (&[&[0, 4, 0xbf, 0xff, 0xff, 0xff]], &[], 0x107),
        (&[CONTROL], &[1, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff], 0x107),
        (&[&[0, 4, 1, 0x33]], &[], 0x109),
        (&[&[0, 4, 0]], &connect(), 0x109),
        (&[&[0, 7, 1, 0]], &[], 0x10a),
        (&[CONTROL], &[1, 3, 0, 0, 0x80], 0x200),
    ];
    for (streams, request, code) in cases {
        let mut peer = site.dial();
        peer.open(Bi, request);
        for bytes in streams {
            peer.open(Uni, bytes);
        }
        assert_eq!(peer.wait_closed(), code, "{streams:x?} and {request:x?}");
    }
    assert!(site.server.probe.poll().conns.is_empty());
    session(&mut site);
}

#[test]
fn a_malformed_request_stream_ends_the_session_as_a_protocol_error() {
    let mut site = Site::new();
    for (bytes, code) in [
        (connect(), 0x105),
        (vec![0, 9, 0x68], 0x106),
        (frame(&[0], &close_capsule(&[0; 1029])), 0x107),
        (frame(&[0], &close_capsule(&[0; 3])), 0x10e),
        (frame(&[0], &close_capsule(&[0xff; 5])), 0x10e),
    ] {
        let (mut peer, id) = session(&mut site);
        peer.write(id, &bytes);
        peer.quic.send_stream(id).finish().unwrap();
        assert_eq!(peer.wait_closed(), code);
        assert_eq!(site.server.probe.wait_closed().code, CloseCode::PROTOCOL);
    }
}

#[test]
fn a_cancelled_stream_is_an_error_unless_the_close_capsule_follows() {
    let mut site = Site::new();
    for (capsule, code) in [(close_capsule(&[0, 0, 0, 3]), CloseCode::KICKED), (vec![], CloseCode::PROTOCOL)]
    {
        let (mut peer, id) = session(&mut site);
        let stream = peer.open(Uni, b"\x40\x54\x00\x05s");
        peer.wait("the stream", |_| site.server.probe.poll().seen().stream_bytes() == 1);
        peer.quic.send_stream(stream).reset(0u32.into()).unwrap();
        peer.wait("the reset to leave", |peer| peer.quic.stats().frame_tx.reset_stream > 0);
        peer.write(id, &frame(&[0], &capsule));
        assert_eq!(peer.wait_closed(), NO_ERROR);
        assert_eq!(site.server.probe.wait_closed().code, code);
    }
}

#[test]
fn garbled_requests_leave_the_server_serving() {
    let (mut site, mut random) = (Site::new(), fastrand::Rng::with_seed(1));
    for _ in 0..100 {
        let mut bytes = connect();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..bytes.len());
            bytes[at] = random.u8(..);
        }
        let mut peer = site.dial();
        peer.open(Uni, CONTROL);
        let id = peer.open(Bi, &bytes);
        peer.quic.send_stream(id).finish().unwrap();
        peer.wait("an answer", |peer| !peer.received[&id].is_empty() || peer.quic.is_closed());
    }
    site.server.probe.poll();
    session(&mut site);
}
