//! Join tickets: JWTs that a studio's backend signs, and that a server accepts once. See docs/tickets.md.

use std::ffi::c_char;
use std::time::Duration;

use lanewire::Tickets;

use crate::pointers::{Growing, growing, initialise, optional_text, read_sized, slice, text};
use crate::result::{Result, guard, lw_result};

/// A secret for tickets whose `alg` is HS256.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct lw_secret {
    /// Random bytes.
    pub data: *const u8,
    /// How many: at least 32.
    pub data_size: usize,
}

/// Which tickets a server accepts. Start from `lw_tickets_init`, and add the audience and at least one key.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct lw_tickets {
    /// Set by `lw_tickets_init`.
    pub size: usize,
    /// What a ticket's `aud` must be. Give every match, and every run of it, a name of its own.
    pub audience: *const c_char,
    /// One or more Ed25519 public keys as PEM text, for tickets whose `alg` is EdDSA; or null.
    pub public_keys: *const c_char,
    /// Secrets. Whoever has one can also make tickets, so prefer public keys.
    pub secrets: *const lw_secret,
    /// How many there are.
    pub secret_count: usize,
    /// How far ahead a ticket's `exp` may be. Here and below, a negative number stands for the default.
    pub max_lifetime_ms: i64,
    /// How far the backend's clock may be from the server's. Only whole seconds count.
    pub leeway_ms: i64,
    /// How many used tickets are remembered until they expire. At that many, new ones are refused.
    pub max_used: i64,
}

growing!(lw_tickets);

fn defaults() -> lw_tickets {
    lw_tickets { max_lifetime_ms: -1, leeway_ms: -1, max_used: -1, ..lw_tickets::zeroed() }
}

pub(crate) unsafe fn read_tickets(given: *const lw_tickets) -> Result<Tickets> {
    let given = read_sized(given, defaults())?;
    let mut tickets = Tickets::new(text(given.audience, "audience")?);
    if let Some(pem) = optional_text(given.public_keys, "public_keys")? {
        tickets = tickets.public_key(pem);
    }
    for secret in slice(given.secrets, given.secret_count, "secrets")? {
        tickets = tickets.secret(slice(secret.data, secret.data_size, "secrets")?);
    }
    if let Ok(millis) = given.max_lifetime_ms.try_into() {
        tickets = tickets.max_lifetime(Duration::from_millis(millis));
    }
    if let Ok(millis) = given.leeway_ms.try_into() {
        tickets = tickets.leeway(Duration::from_millis(millis));
    }
    if given.max_used >= 0 {
        tickets = tickets.max_used(given.max_used.try_into().unwrap_or(usize::MAX));
    }
    Ok(tickets)
}

/// Sets every option to its default. `size` is `sizeof(lw_tickets)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_tickets_init(tickets: *mut lw_tickets, size: usize) -> lw_result {
    guard(|| initialise(tickets, size, defaults()))
}
