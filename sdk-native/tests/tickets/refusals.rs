//! Which tickets get in, and the name by which each of the others is refused.

use lanewire::internal::{TicketSigner, with_webtransport};
use lanewire::{Client, CloseCode, Server, Tickets};
use serde_json::{Value, json};

use crate::door::{AUDIENCE, Door, HS256, SECRET, claims, encode, now, schema, sign_with, ticket, tickets};

#[test]
fn the_game_reads_the_player_and_the_claims() {
    let claims = claims(json!({"sub": "a\"b", "team": [1, 2], "aud": ["us-1", AUDIENCE], "nbf": now()}));
    let ticket = Door::new(tickets()).enter(&sign_with(SECRET, HS256, &claims)).unwrap();
    assert_eq!(ticket.player, "a\"b");
    assert_eq!(ticket.claims.parse::<Value>().unwrap(), claims);
}

#[test]
fn each_bad_ticket_is_refused_by_name() {
    let good = ticket(json!({}));
    let [header, body, signature] = good.split('.').collect::<Vec<_>>()[..] else { panic!() };
    let alg = |name: &str| encode(json!({"alg": name}).to_string());
    let other_body = encode(claims(json!({"sub": "admin"})).to_string());
    let cases = [
        (String::new(), "missing"),
        (ticket(json!({"exp": now() - 60})), "expired"),
        (ticket(json!({"nbf": now() + 300})), "not yet valid"),
        (ticket(json!({"exp": now() + 4000})), "lifetime too long"),
        (ticket(json!({"exp": u64::MAX})), "lifetime too long"),
        (ticket(json!({"aud": "eu-2"})), "wrong server"),
        (ticket(json!({"aud": []})), "wrong server"),
        (sign_with("another secret, also of over 32 bytes", HS256, claims(json!({}))), "wrong signature"),
        (format!("{header}.{other_body}.{signature}"), "wrong signature"),
        (format!("{header}.{body}."), "wrong signature"),
        (format!("{}.{body}.", alg("none")), "unsigned"),
        (format!("{}.{body}.{signature}", alg("nOnE")), "unsigned"),
        (format!("{}.{body}.{signature}", alg("RS256")), "wrong algorithm"),
        (format!("{}.{body}.{signature}", alg("EdDSA")), "wrong algorithm"),
        ("let me in".to_owned(), "malformed"),
        ("..".to_owned(), "malformed"),
        (format!("{header}.{body}"), "malformed"),
        (format!("{good}.{signature}"), "malformed"),
        (format!("{good}="), "malformed"),
        (format!("{}.{body}.", encode("[".repeat(5000))), "malformed"),
        (sign_with(SECRET, HS256, "[]"), "malformed"),
        (sign_with(SECRET, r#"{"alg":"HS256","crit":["x"],"x":1}"#, claims(json!({}))), "malformed"),
    ];
    let mut door = Door::new(tickets());
    for (ticket, name) in cases {
        door.refuses(&ticket, name);
    }
    door.enter(&good).expect("no forgery used it up");
}

#[test]
fn a_claim_that_is_absent_or_of_the_wrong_type_is_named() {
    let mut door = Door::new(tickets());
    let absent = ["sub", "aud", "exp"].map(|name| (name, Value::Null));
    let wrong =
        [("sub", json!(7)), ("sub", json!("")), ("aud", json!(7)), ("exp", json!("9")), ("nbf", json!("9"))];
    for (name, value) in absent.into_iter().chain(wrong) {
        let text = door.refuses(&ticket(json!({name: value})), "malformed");
        assert!(text.contains(&format!("`{name}`")), "{name}: {text}");
    }
}

#[test]
fn a_ticket_is_good_once_however_it_is_written() {
    let (private, public) = TicketSigner::new_key_pair().unwrap();
    let mut door = Door::new(tickets().public_key(public));
    let claims = claims(json!({}));
    let first = sign_with(SECRET, HS256, &claims);
    door.enter(&first).unwrap();
    door.refuses(&first, "replayed");
    door.clients.clear();
    let respelt = format!(r#"{{ "sub": "\u0061nn", "exp": {}, "aud": "{AUDIENCE}" }}"#, claims["exp"]);
    let again = [
        first,
        sign_with(SECRET, r#"{"typ":"JWT","alg":"HS256"}"#, &claims),
        sign_with(SECRET, HS256, respelt),
        TicketSigner::private_key(private.as_bytes()).unwrap().sign(&claims).unwrap(),
    ];
    for ticket in again {
        door.refuses(&ticket, "replayed");
    }

    door.enter(&ticket(json!({"sub": "bob"}))).unwrap();
    door.enter(&ticket(json!({"jti": "1"}))).unwrap();
    door.enter(&ticket(json!({"jti": "2"}))).unwrap();
    door.refuses(&ticket(json!({"jti": "1", "exp": now() + 900})), "replayed");
}

#[test]
fn any_key_will_do_but_only_with_its_own_algorithm() {
    let [old, new, third, stranger] = [(); 4].map(|()| TicketSigner::new_key_pair().unwrap());
    let mut door = Door::new(Tickets::new(AUDIENCE).public_key(old.1.clone() + &new.1).public_key(&*third.1));
    let sign = |(private, public): &(String, String)| {
        TicketSigner::private_key(private.as_bytes()).unwrap().sign(&claims(json!({"jti": public}))).unwrap()
    };
    for pair in [&old, &new, &third] {
        door.enter(&sign(pair)).unwrap();
    }
    door.refuses(&sign(&stranger), "wrong signature");

    let mut both = Door::new(tickets().public_key(&*old.1));
    let raw = pem::parse(&old.1).unwrap().contents()[12..].to_vec();
    for public in [old.1.into_bytes(), raw] {
        let confused = sign_with(public, HS256, claims(json!({})));
        door.refuses(&confused, "wrong algorithm");
        both.refuses(&confused, "wrong signature");
    }
}

#[test]
fn the_links_of_browsers_check_tickets_too() {
    for url in ["quic://127.0.0.1:0", "ws://127.0.0.1:0"] {
        let mut door = Door::start(Server::builder(schema()).listen(url).allow_insecure().tickets(tickets()));
        let ticket = ticket(json!({}));
        let client = || with_webtransport(Client::builder(None).ticket(&ticket), "https://game.example");
        door.enter_as(client()).unwrap();
        assert_eq!(door.enter_as(client()).unwrap_err().code, CloseCode::TICKET);
    }
}

#[test]
fn a_full_server_does_not_use_a_ticket_up_and_a_resume_needs_none() {
    let server = Server::builder(schema()).listen("quic://127.0.0.1:0").config(|it| it.max_peers = 1);
    let mut door = Door::start(server.tickets(tickets()));
    let bob = ticket(json!({"sub": "bob"}));
    door.enter(&ticket(json!({}))).unwrap();
    assert_eq!(door.enter(&bob).unwrap_err().code, CloseCode::SERVER_FULL);

    let token = door.clients[0].resume_token().unwrap().to_owned();
    assert_eq!(door.enter_as(Client::builder(None).resume_token(token)).unwrap().player, "ann");

    let ann = door.server.peers().next().unwrap();
    door.server.kick(ann, "make room").unwrap();
    assert_eq!(door.enter(&bob).unwrap().player, "bob");
}
