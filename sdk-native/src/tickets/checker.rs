//! Checks one ticket: its form, its signature, its claims, and that it is new.

use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use lanewire_core::session::Ticket;
use ring::digest::{SHA256, digest};
use serde_json::{Map, Value};

use super::spent::{Identity, Spent};
use super::{Tickets, provider};
use crate::LinkError;

const MAX_LEEWAY: Duration = Duration::from_secs(300);

/// What a client is told, and what logs show. None quotes any part of the ticket.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("missing: this server needs a join ticket")]
    Missing,
    #[error("malformed: the ticket is not a signed JWT")]
    Malformed,
    #[error("malformed: the ticket's claim `{0}` is absent or has the wrong type")]
    Claim(String),
    #[error("unsigned: the ticket has `alg: none`")]
    Unsigned,
    #[error("wrong algorithm: the server has no key for the ticket's `alg`")]
    Algorithm,
    #[error("wrong signature: none of the server's keys signed the ticket")]
    Signature,
    #[error("wrong server: the ticket's `aud` names another")]
    Audience,
    #[error("expired: the ticket's `exp` has passed")]
    Expired,
    #[error("not yet valid: the ticket's `nbf` has not come")]
    Early,
    #[error("lifetime too long: the ticket's `exp` is past the server's `max_lifetime` of {0} s")]
    Lifetime(u64),
    #[error("replayed: the ticket has been used")]
    Replayed,
    #[error("too many tickets: the server is at its limit `max_used` of {0}; try again later")]
    TooMany(usize),
}

pub(crate) struct Checker {
    /// Each key's rules allow only its own algorithm.
    keys: Vec<(DecodingKey, Validation)>,
    max_lifetime: u64,
    leeway: u64,
    spent: Spent,
}

impl Checker {
    pub(crate) fn new(tickets: &Tickets) -> Result<Self, LinkError> {
        let Tickets { audience, keys: sources, max_lifetime, leeway, max_used } = tickets;
        let faults = [
            (audience.is_empty(), "the audience is empty; give the server a name"),
            (sources.is_empty(), "there is no key; add a public key or a secret"),
            (max_lifetime.as_secs() == 0, "`max_lifetime` must be at least a second"),
            (*leeway > MAX_LEEWAY, "`leeway` must be at most 5 minutes"),
            (*max_used == 0, "`max_used` must be at least 1"),
        ];
        if let Some((_, fault)) = faults.iter().find(|(found, _)| *found) {
            return Err(LinkError::Tickets((*fault).to_owned()));
        }
        let (mut keys, leeway) = (Vec::new(), leeway.as_secs());
        for (number, source) in (1..).zip(sources) {
            let read = source.read().map_err(|fault| LinkError::Tickets(format!("key {number}: {fault}")))?;
            keys.extend(read.into_iter().map(|(algorithm, key)| (key, rules(algorithm, audience, leeway))));
        }
        provider::ensure();
        Ok(Self { keys, max_lifetime: max_lifetime.as_secs(), leeway, spent: Spent::new(*max_used) })
    }

    /// A ticket that passes is used up.
    pub(crate) fn check(&mut self, text: &str) -> Result<Ticket, Refusal> {
        // `jsonwebtoken` would panic on a clock that has not been set.
        let now = SystemTime::UNIX_EPOCH.elapsed().ok().filter(|now| *now > MAX_LEEWAY);
        let now = now.ok_or(Refusal::Early)?.as_secs();
        let claims = Value::Object(self.verify(text)?);
        let claim = |name: &str| Refusal::Claim(name.to_owned());
        let player = claims["sub"].as_str().filter(|it| !it.is_empty()).ok_or_else(|| claim("sub"))?;
        let expiry = claims["exp"].as_f64().ok_or_else(|| claim("exp"))?.ceil() as u64;
        if expiry.saturating_sub(now + self.leeway) > self.max_lifetime {
            return Err(Refusal::Lifetime(self.max_lifetime));
        }
        self.spent.spend(identity(&claims), expiry.saturating_add(self.leeway), now)?;
        Ok(Ticket::new(player.to_owned(), claims.to_string()))
    }

    fn verify(&self, text: &str) -> Result<Map<String, Value>, Refusal> {
        let algorithm = algorithm(text)?;
        let mut refusal = Refusal::Algorithm;
        for (key, rules) in self.keys.iter().filter(|(_, rules)| rules.algorithms == [algorithm]) {
            refusal = match jsonwebtoken::decode(text, key, rules).map_err(|error| error.into_kind()) {
                Ok(token) => return Ok(token.claims),
                Err(ErrorKind::InvalidSignature) => Refusal::Signature,
                Err(ErrorKind::ExpiredSignature) => return Err(Refusal::Expired),
                Err(ErrorKind::ImmatureSignature) => return Err(Refusal::Early),
                Err(ErrorKind::InvalidAudience) => return Err(Refusal::Audience),
                Err(ErrorKind::MissingRequiredClaim(name) | ErrorKind::InvalidClaimFormat(name)) => {
                    return Err(Refusal::Claim(name));
                }
                Err(_) => return Err(Refusal::Malformed),
            };
        }
        Err(refusal)
    }
}

fn rules(algorithm: Algorithm, audience: &str, leeway: u64) -> Validation {
    let mut rules = Validation::new(algorithm);
    rules.set_required_spec_claims(&["sub", "aud", "exp"]);
    rules.set_audience(&[audience]);
    rules.validate_nbf = true;
    rules.leeway = leeway;
    rules
}

/// What the header claims. `jsonwebtoken` refuses `none` too, but as a fault in the JSON and not by name.
fn algorithm(text: &str) -> Result<Algorithm, Refusal> {
    if text.is_empty() {
        return Err(Refusal::Missing);
    }
    let header = text.split_once('.').and_then(|(header, _)| URL_SAFE_NO_PAD.decode(header).ok());
    let header = header.and_then(|json| serde_json::from_slice::<Value>(&json).ok());
    match header.as_ref().and_then(|header| header["alg"].as_str()).ok_or(Refusal::Malformed)? {
        "EdDSA" => Ok(Algorithm::EdDSA),
        "HS256" => Ok(Algorithm::HS256),
        name if name.eq_ignore_ascii_case("none") => Err(Refusal::Unsigned),
        _ => Err(Refusal::Algorithm),
    }
}

/// The `jti`, or else all the claims. Both are taken as parsed, so no other spelling, header or signature
/// makes a ticket new.
fn identity(claims: &Value) -> Identity {
    let mut identity = claims.get("jti").filter(|jti| !jti.is_null()).unwrap_or(claims).clone();
    identity.sort_all_objects();
    *digest(&SHA256, identity.to_string().as_bytes()).as_ref().first_chunk().expect("SHA-256 has 32 bytes")
}
