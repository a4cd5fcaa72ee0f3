//! Feeds the decoders below the session. The input's first byte chooses one.

use lanewire_core::link::framing::{Ending, StreamKind, StreamTracker, close_record};
use lanewire_core::link::websocket::{self, Part};
use lanewire_core::link::{CloseCode, JoinUrl, Reason};

use crate::origins::Origins;
use crate::{enet, gns, webtransport};

type Decoder = (fn(&[u8]), fn() -> Vec<Vec<u8>>);

const DECODERS: [Decoder; 7] = [
    (close, || vec![close_record(0, &Reason::new(CloseCode::KICKED, "adi\u{f3}s"))]),
    (web_socket, || vec![b"\x80data".into(), b"\x03bytes".into(), b"7 why".into()]),
    (url, || {
        vec![format!("quic://[::1]:77/a?pin={}&fallback=wss%3A%2F%2Fa.b%3A1%2Fa&x", "0a".repeat(32)).into()]
    }),
    (origin, || vec![b"https://[0::1]:443/".into(), b"http://game.example:80".into()]),
    (webtransport::fuzz::run, webtransport::fuzz::seeds),
    (enet::fuzz::run, enet::fuzz::seeds),
    (gns::fuzz::run, gns::fuzz::seeds),
];

/// Runs the target.
pub fn run(input: &[u8]) {
    if let Some((choice, input)) = input.split_first() {
        DECODERS[usize::from(*choice) % DECODERS.len()].0(input);
    }
}

/// Its seeds.
pub fn seeds() -> Vec<Vec<u8>> {
    let of = |(choice, (_, seeds)): (u8, Decoder)| {
        seeds().into_iter().map(move |seed| [vec![choice], seed].concat())
    };
    (0..).zip(DECODERS).flat_map(of).collect()
}

fn close(input: &[u8]) {
    let read = |size: usize| {
        let mut tracker = StreamTracker::default();
        let outcome = input.chunks(size).try_for_each(|chunk| tracker.read(StreamKind::Close, chunk));
        (outcome, tracker.reason().cloned())
    };
    assert_eq!(read(1), read(usize::MAX));
    let mut tracker = StreamTracker::default();
    input.iter().for_each(|prefix| _ = tracker.open(*prefix));
}

fn web_socket(input: &[u8]) {
    let (part, mut written) = (Part::read(input), Vec::new());
    part.write(&mut written);
    assert_eq!(Part::read(&written), part);
    let (code, _) = websocket::close_frame(Ending::Done, "");
    if let Some((ending, text)) = websocket::ending(code, &String::from_utf8_lossy(input)) {
        let (code, reason) = websocket::close_frame(ending, text);
        assert_eq!(websocket::ending(code, &reason).map(|(again, _)| again), Some(ending));
    }
}

fn url(input: &[u8]) {
    if let Ok(url) = String::from_utf8_lossy(input).parse::<JoinUrl>() {
        assert_eq!(url.to_string().parse::<JoinUrl>().as_ref(), Ok(&url));
    }
}

fn origin(input: &[u8]) {
    let listed = Origins::only([String::from_utf8_lossy(input)]);
    assert!(listed.is_err() || listed.is_ok_and(|listed| listed.allows(Some(input))));
}
