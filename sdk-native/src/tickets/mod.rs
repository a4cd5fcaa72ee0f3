//! Join tickets: JWTs that a studio's backend signs, and that a server accepts once.

mod checker;
mod keys;
mod provider;
mod signer;
mod spent;

use std::fmt;
use std::time::Duration;

pub(crate) use checker::Checker;
pub use signer::TicketSigner;

/// Which join tickets a server accepts. Pass it to [`ServerBuilder::tickets`](crate::ServerBuilder::tickets).
///
/// A ticket is a JWT with `sub` (the player), `aud` (the server) and `exp`. Any of the keys may have signed
/// it, so that they can rotate. The server does not start if a key is unusable, or if there is none.
#[derive(Clone)]
#[must_use]
pub struct Tickets {
    audience: String,
    keys: Vec<keys::Source>,
    max_lifetime: Duration,
    leeway: Duration,
    max_used: usize,
}

impl Tickets {
    /// Accepts tickets whose `aud` is this name.
    ///
    /// Each server remembers only the tickets that it has taken itself, and only while it runs. So give
    /// every match, and every run of it, a name of its own.
    pub fn new(audience: impl Into<String>) -> Self {
        Self {
            audience: audience.into(),
            keys: Vec::new(),
            max_lifetime: Duration::from_secs(3600),
            leeway: Duration::from_secs(5),
            max_used: 65_536,
        }
    }

    /// Adds the Ed25519 public keys in this PEM text, for tickets whose `alg` is `EdDSA`.
    pub fn public_key(mut self, pem: impl Into<Vec<u8>>) -> Self {
        self.keys.push(keys::Source::Pem(pem.into()));
        self
    }

    /// Adds a secret of at least 32 random bytes, for tickets whose `alg` is `HS256`.
    ///
    /// Whoever can check such a ticket can also make one, so prefer [`public_key`](Self::public_key).
    pub fn secret(mut self, secret: impl Into<Vec<u8>>) -> Self {
        self.keys.push(keys::Source::Secret(secret.into()));
        self
    }

    /// Refuses tickets that expire later than this from now. The default is an hour.
    pub fn max_lifetime(mut self, lifetime: Duration) -> Self {
        self.max_lifetime = lifetime;
        self
    }

    /// How far the backend's clock may be from the server's, in whole seconds. The default is 5 seconds,
    /// and the most is 5 minutes.
    pub fn leeway(mut self, leeway: Duration) -> Self {
        self.leeway = leeway;
        self
    }

    /// How many used tickets that have not yet expired are remembered. At that many, new ones are refused.
    /// The default is 65,536.
    pub fn max_used(mut self, count: usize) -> Self {
        self.max_used = count;
        self
    }
}

impl fmt::Debug for Tickets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tickets(for {:?}, {} keys)", self.audience, self.keys.len())
    }
}
