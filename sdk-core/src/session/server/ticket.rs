//! What a join ticket says, and the place for the check of it. The core has no cryptography and no calendar.

use std::fmt;

use super::ServerSession;

/// What a join ticket that the server accepted says.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ticket {
    /// The player that it was made for: its `sub`.
    pub player: String,
    /// All of its claims, as a JSON object.
    pub claims: String,
}

impl Ticket {
    #[doc(hidden)]
    pub fn new(player: String, claims: String) -> Self {
        Self { player, claims }
    }
}

/// Takes a client's ticket, which is empty if it has none, and gives what it says or why it is refused.
type Check = Box<dyn FnMut(&str) -> Result<Ticket, String> + Send + Sync>;

pub(super) struct TicketCheck(pub(super) Check);

impl fmt::Debug for TicketCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("TicketCheck")
    }
}

impl ServerSession {
    #[doc(hidden)]
    pub fn check_tickets_with(&mut self, check: Check) {
        self.tickets = Some(TicketCheck(check));
    }
}
