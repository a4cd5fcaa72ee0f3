//! Reads any bytes as a ticket, as a signed ticket's claims, as a ticket's key and as a certificate.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::hmac;

use crate::tickets::{Checker, TicketSigner};
use crate::{Ticket, Tickets, certificate};

const SECRET: &[u8] = b"a secret that only the fuzz target uses";

/// Runs the target.
pub fn run(input: &[u8]) {
    certificate::fuzz::run(input);
    _ = Checker::new(&Tickets::new("here").public_key(input));
    assert!(checker().check(&String::from_utf8_lossy(input)).is_err(), "a forged ticket was accepted");
    if let Ok(ticket) = check_signed(input) {
        assert!(!ticket.player.is_empty() && ticket.claims.contains("here"), "{ticket:?}");
    }
}

/// Its seeds.
pub fn seeds() -> Vec<Vec<u8>> {
    let claims = br#"{"sub":"ann","aud":["here"],"exp":32503680000,"nbf":1.5,"jti":{"a":[null]}}"#;
    let (_, public_key) = TicketSigner::new_key_pair().unwrap();
    let own = [claims.to_vec(), sign(b"another secret", claims).into(), public_key.into()];
    own.into_iter().chain(certificate::fuzz::seeds()).collect()
}

fn checker() -> Checker {
    Checker::new(&Tickets::new("here").secret(SECRET).max_lifetime(std::time::Duration::MAX)).unwrap()
}

fn sign(secret: &[u8], claims: &[u8]) -> String {
    let message = [&br#"{"alg":"HS256"}"#[..], claims].map(|part| URL_SAFE_NO_PAD.encode(part)).join(".");
    let signature = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret), message.as_bytes());
    format!("{message}.{}", URL_SAFE_NO_PAD.encode(signature))
}

/// Checks a ticket that has these claims and a good signature, and that it is not accepted again.
pub(super) fn check_signed(claims: &[u8]) -> Result<Ticket, String> {
    let (mut checker, ticket) = (checker(), sign(SECRET, claims));
    let first = checker.check(&ticket).map_err(|refusal| refusal.to_string());
    assert!(checker.check(&ticket).is_err(), "a ticket was accepted twice");
    first
}
