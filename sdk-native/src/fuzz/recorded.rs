//! Holds the wire protocol to `api/session-1.txt`: what each side of a version 1 session sent, as a script in hexadecimal.

use std::fs;

use super::script::{self, order};
use super::{client, server};
use crate::Value;

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../api/session-1.txt");

/// The server's script, and then the client's. A blank line parts them.
fn recorded() -> Vec<Vec<u8>> {
    let bytes = |part: &str| {
        let digits = String::from_iter(part.lines().filter(|line| !line.starts_with('#')));
        (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
    };
    fs::read_to_string(FILE).unwrap().split("\n\n").map(bytes).collect()
}

fn hero(name: &str, given: u32, exact: f64) -> [Option<Value>; 3] {
    [name.into(), order(given), exact.into()].map(Some)
}

#[test]
fn a_server_understands_a_client_of_version_1() {
    let outcome = server::play(&recorded()[0]);
    let every = "Away Back Bridge Call CallRefused Joined Loaded Message Reply Written";
    assert_eq!(Vec::from_iter(outcome.heard).join(" "), every);
    assert_eq!((outcome.end, outcome.hero), (None, hero("19", 22, 23.0)));
}

#[test]
fn a_client_understands_a_server_of_version_1() {
    let outcome = client::play(0, &recorded()[1]);
    let every = "Away Back Bridge Call Changed Connected Despawned GroupChanged MapChanged \
        Message ParentChanged Reply Spawned Synced";
    assert_eq!(Vec::from_iter(outcome.heard).join(" "), every);
    assert_eq!((outcome.end, outcome.hero), (None, hero("23", 23, 23.0)));
}

/// If this fails on purpose, first show that version 1 reads the new bytes. Then keep the file for the two tests
/// above, and compare with a second one here.
#[test]
fn both_sides_still_send_what_version_1_did() {
    assert!(recorded() == script::record(), "the bytes of a session have changed");
}
