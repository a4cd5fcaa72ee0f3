//! The options of `Tickets`, and those with which a server does not start.

use std::time::Duration;

use lanewire::internal::TicketSigner;
use lanewire::{Server, Tickets};
use serde_json::json;

use crate::door::{AUDIENCE, Door, SECRET, now, schema, ticket, tickets};

#[test]
fn leeway_stretches_both_ends_and_the_memory_with_them() {
    let mut door =
        Door::new(tickets().leeway(Duration::from_secs(200)).max_lifetime(Duration::from_secs(700)));
    let late = ticket(json!({"exp": now() - 100}));
    door.enter(&late).unwrap();
    door.refuses(&late, "replayed");
    door.enter(&ticket(json!({"nbf": now() + 100, "exp": now() + 800}))).unwrap();
    door.refuses(&ticket(json!({"exp": now() - 300})), "expired");
    door.refuses(&ticket(json!({"exp": now() + 1000})), "lifetime too long");
}

#[test]
fn a_full_memory_refuses_new_tickets_and_forgets_none() {
    let mut door = Door::new(tickets().max_used(1));
    let first = ticket(json!({}));
    door.enter(&first).unwrap();
    assert!(door.refuses(&ticket(json!({"sub": "bob"})), "too many tickets").contains("`max_used` of 1"));
    door.refuses(&first, "replayed");
}

#[test]
fn a_weak_or_mistaken_key_stops_the_start_and_is_not_quoted() {
    let (private, public) = TicketSigner::new_key_pair().unwrap();
    let der = pem::parse(&public).unwrap().into_contents();
    let cases = [
        (tickets().secret(&SECRET[..31]), "key 2: the HS256 secret is weak: it has fewer than 32 bytes"),
        (tickets().secret(""), "fewer than 32 bytes"),
        (tickets().secret("secret".repeat(9)), "repeats a few bytes"),
        (tickets().secret(&*public), "not an HS256 secret"),
        (tickets().secret(der), "not an HS256 secret"),
        (tickets().public_key(&*private), "give the public key"),
        (tickets().public_key(SECRET), "not PEM"),
        (Tickets::new(AUDIENCE), "there is no key"),
        (Tickets::new("").secret(SECRET), "the audience is empty"),
        (tickets().leeway(Duration::MAX), "`leeway`"),
        (tickets().max_lifetime(Duration::ZERO), "`max_lifetime`"),
        (tickets().max_used(0), "`max_used`"),
    ];
    for (tickets, cause) in cases {
        let error = Server::builder(schema()).tickets(tickets).start().unwrap_err();
        let shown = format!("{error} {error:?}");
        assert!(shown.contains(cause), "{shown}");
        assert!(
            !shown.contains(&SECRET[..16]) && !shown.contains(private.lines().nth(1).unwrap()),
            "{shown}"
        );
    }
}
