//! Join tickets: which ones a server accepts, and what an accepted one says.

use std::time::Duration;

use crate::value::size;

/// Which join tickets a server accepts. It needs at least one key. `docs/tickets.md` has the defaults.
#[derive(uniffi::Record)]
pub struct Tickets {
    /// What a ticket's `aud` must be. Give every match, and every run of it, a name of its own.
    pub audience: String,
    /// One or more Ed25519 public keys as PEM text, for EdDSA.
    #[uniffi(default = None)]
    pub public_keys: Option<String>,
    /// Secrets of at least 32 random bytes, for HS256.
    #[uniffi(default = [])]
    pub secrets: Vec<Vec<u8>>,
    #[uniffi(default = None)]
    pub max_lifetime: Option<Duration>,
    #[uniffi(default = None)]
    pub leeway: Option<Duration>,
    #[uniffi(default = None)]
    pub max_used: Option<u64>,
}

impl From<Tickets> for lanewire::Tickets {
    fn from(given: Tickets) -> Self {
        let mut tickets = given.public_keys.into_iter().fold(Self::new(given.audience), Self::public_key);
        tickets = given.secrets.into_iter().fold(tickets, Self::secret);
        tickets = given.max_lifetime.into_iter().fold(tickets, Self::max_lifetime);
        tickets = given.leeway.into_iter().fold(tickets, Self::leeway);
        given.max_used.map(size).into_iter().fold(tickets, Self::max_used)
    }
}

/// A ticket that the server has accepted.
#[derive(uniffi::Record)]
pub struct Ticket {
    /// The player that it was made for.
    pub player: String,
    /// All of its claims, as a JSON object.
    pub claims: String,
}

impl From<lanewire::Ticket> for Ticket {
    fn from(ticket: lanewire::Ticket) -> Self {
        Self { player: ticket.player, claims: ticket.claims }
    }
}
