//! Feeds the readers of HTTP/3's request stream, control stream and datagrams.

use std::sync::Arc;

use bytes::Bytes;
use lanewire_core::link::framing::Ending;

use super::handshake::{self, Side};
use super::request::{RequestReader, close_frame};
use super::streams::PeerStreams;
use crate::origins::Origins;

pub(crate) fn run(input: &[u8]) {
    assert_eq!(request(input, 1), request(input, usize::MAX));
    if let Ok(Some(settings)) = PeerStreams::default().read_control(input) {
        _ = handshake::check_settings(&Side::Server(Arc::default()), &settings);
    }
    _ = super::datagram_payload(Bytes::copy_from_slice(input));
}

/// The headers, and whether the stream has ended the session.
fn request(input: &[u8], size: usize) -> (Option<Vec<u8>>, bool) {
    let (mut reader, mut headers) = (RequestReader::default(), None);
    for mut chunk in input.chunks(size) {
        while !chunk.is_empty() {
            let Ok(frame) = reader.read(&mut chunk) else { return (headers, true) };
            if let Some(frame) = &frame {
                _ = (handshake::judge(&Origins::default(), frame), handshake::check_response(frame));
            }
            headers = frame.or(headers);
        }
    }
    _ = reader.finish();
    (headers, false)
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let url = "quic://game.example:7777/a".parse().unwrap();
    let request = handshake::connect_request(&url, "https://game.example").unwrap();
    let response = handshake::response(web_transport_proto::http::StatusCode::OK);
    let close = close_frame(Ending::Confirmed, "bye");
    vec![[&request[..], &close].concat(), [response, close].concat(), handshake::settings()[1..].to_vec()]
}
