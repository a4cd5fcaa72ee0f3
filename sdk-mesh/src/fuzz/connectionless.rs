//! Searches, their answers, path tests, and the URLs of players.

use super::examples;
use crate::wire::connectionless::Connectionless;
use crate::wire::url;

/// Reads `input` as a packet, and as a URL.
pub fn run(input: &[u8]) {
    if let Some(packet) = Connectionless::decode(input) {
        if let Connectionless::Response { description, .. } = &packet {
            assert!(description.password.is_empty() && description.reserved.is_empty());
        }
        let bytes = packet.encode();
        assert!(bytes.len() <= 4 * input.len(), "{} bytes became {}", input.len(), bytes.len());
        assert_eq!(Connectionless::decode(&bytes), Some(packet));
    }
    if let Some(address) = url::parse(&String::from_utf8_lossy(input)) {
        assert_eq!(url::parse(&url::write(address)), Some(address));
    }
}

/// A packet of each kind, and a URL of each family.
pub fn seeds() -> Vec<Vec<u8>> {
    let urls =
        ["192.0.2.7:2302", "[2001:db8::7]:65535"].map(|at| url::write(at.parse().expect("an address")));
    examples::connectionless()
        .iter()
        .map(Connectionless::encode)
        .chain(urls.map(String::into_bytes))
        .collect()
}
