//! Agreement with other programs: OpenSSL made these keys, and Node's `crypto` signed these tickets.

use std::time::Duration;

use lanewire::Tickets;
use lanewire::internal::TicketSigner;
use serde_json::json;

use crate::door::{AUDIENCE, Door, SECRET, schema};

const PRIVATE_KEY: &str = "MC4CAQAwBQYDK2VwBCIEIC4w/by0NYSObcFQ4Oh9/83XXY8NqLxOCdEYkBMPEExB";
const PUBLIC_KEY: &str = "MCowBQYDK2VwAyEAUrFCgKbCtj8cw7qMgrCFTqv4F3HbenGnKWXMUtRXOW8=";
const X25519_KEY: &str = "MCowBQYDK2VuAyEAyIdYtVIr8ZnOJn2BBpIVo2i7EYUFh1JW0MUzCsf5gko=";
const EDDSA: &str = "eyJ0eXAiOiJKV1QiLCJhbGciOiJFZERTQSJ9.\
    eyJhdWQiOiJldS0xIiwiZXhwIjozMjUwMzY4MDAwMCwic3ViIjoiem_DqyJ9.\
    RdS-H2XWeE5iIbyxDjSlUEClXLC6HdJ0qaL_dqZTigLwjM_uO_94-3ztI2LmfWLypMHwIRmYK__Bz5aCMEl5Ag";
const HS256: &str = "eyJ0eXAiOiJKV1QiLCJhbGciOiJIUzI1NiJ9.\
    eyJhdWQiOiJldS0xIiwiZXhwIjozMjUwMzY4MDAwMCwic3ViIjoiem_DqyJ9.\
    fOZt8-0wv3CiCydaJQ5Zi7kz-fLUbmmwiLaCtiJF7Eo";

fn pem(kind: &str, body: &str) -> String {
    format!("-----BEGIN {kind} KEY-----\n{body}\n-----END {kind} KEY-----\n")
}

#[test]
fn their_tickets_are_accepted() {
    let tickets = Tickets::new(AUDIENCE).public_key(pem("PUBLIC", PUBLIC_KEY)).secret(SECRET);
    for ticket in [EDDSA, HS256] {
        // They expire in the year 3000.
        let mut door = Door::new(tickets.clone().max_lifetime(Duration::MAX));
        assert_eq!(door.enter(ticket).unwrap().player, "zoë");
    }
}

#[test]
fn our_signer_writes_the_same_tickets() {
    let claims = json!({"aud": AUDIENCE, "exp": 32_503_680_000_u64, "sub": "zoë"});
    let signers = [
        TicketSigner::private_key(pem("PRIVATE", PRIVATE_KEY).as_bytes()),
        TicketSigner::secret(SECRET.as_bytes()),
    ];
    assert_eq!(signers.map(|signer| signer.unwrap().sign(&claims).unwrap()), [EDDSA, HS256]);
}

#[test]
fn a_key_of_another_curve_is_refused() {
    let tickets = Tickets::new(AUDIENCE).public_key(pem("PUBLIC", X25519_KEY));
    let error = lanewire::Server::builder(schema()).tickets(tickets).start().unwrap_err();
    assert_eq!(error.to_string(), "cannot use join tickets: key 1: it is not an Ed25519 public key");
}
