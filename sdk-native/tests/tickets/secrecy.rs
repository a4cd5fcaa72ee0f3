//! No key or ticket is in `Debug` output, an event or a log.

use std::fmt::{Debug, Write};
use std::sync::Mutex;

use lanewire::{Client, Server};
use serde_json::json;
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

use crate::door::{Door, SECRET, schema, ticket, tickets};

static LOG: Mutex<String> = Mutex::new(String::new());

/// Keeps every field of every span and event, at every level and on every thread.
struct Everything;

fn keep(field: &Field, value: &dyn Debug) {
    let line = format!("{field}={value:?}");
    writeln!(LOG.lock().unwrap(), "{line}").unwrap();
}

impl Subscriber for Everything {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        span.record(&mut keep);
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, values: &Record<'_>) {
        values.record(&mut keep);
    }

    fn event(&self, event: &Event<'_>) {
        event.record(&mut keep);
    }

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}

#[test]
fn nothing_that_can_be_printed_has_a_key_or_a_ticket() {
    tracing::subscriber::set_global_default(Everything).unwrap();
    let (good, wrong) = (ticket(json!({"sub": "carol"})), ticket(json!({"aud": "elsewhere"})));
    let mut shown = String::new();
    for url in ["quic://127.0.0.1:0", "ws://127.0.0.1:0"] {
        let server = Server::builder(schema()).listen(url).allow_insecure().tickets(tickets());
        let client = Client::builder(None).ticket(&good);
        shown += &format!("{server:?} {client:?}");
        let mut door = Door::start(server);
        door.enter_as(client).unwrap();
        door.refuses(&good, "replayed");
        door.refuses(&wrong, "wrong server");
        door.refuses(&format!("{good}!"), "malformed");
        let (server, client) = (&door.server, &door.clients[0]);
        shown += &format!("{server:?} {:?} {client:?} {:?} {}", **server, **client, door.transcript);
        let too_long = Client::builder(None).ticket(good.repeat(100)).connect_local(server).unwrap_err();
        shown += &format!("{too_long} {too_long:?}");
    }
    let log = LOG.lock().unwrap().clone();
    assert!(log.contains("did not join: ticket refused: replayed") && log.contains("got stream frame"));

    let all = shown + &log;
    for secret in [&good, &wrong].into_iter().flat_map(|it| it.split('.').skip(1)).chain([SECRET]) {
        let start = &secret.as_bytes()[..16];
        let hex: String = start.iter().map(|byte| format!("{byte:02x}")).collect();
        for spelling in [&secret[..16], &hex, format!("{start:?}").trim_matches(['[', ']'])] {
            let line = all.lines().find(|line| line.contains(spelling));
            assert_eq!(line, None, "{spelling} is shown");
        }
    }
}
