//! A server that requires tickets, and the means to write any ticket without the library under test.

use std::time::{Duration, Instant, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use lanewire::{
    Admission, Client, ClientBuilder, ClientEvent, CloseCode, Disconnect, Schema, Server, ServerBuilder,
    ServerEvent, Ticket, Tickets,
};
use ring::hmac;
use serde_json::{Value, json};

pub(crate) const AUDIENCE: &str = "eu-1";
pub(crate) const SECRET: &str = "a secret for tests, of over 32 bytes";
pub(crate) const HS256: &str = r#"{"alg":"HS256"}"#;

pub(crate) fn schema() -> Schema {
    Schema::from_toml("name = 'vault'\n[entity.Gold]\nbars = 'u8'").unwrap()
}

pub(crate) fn tickets() -> Tickets {
    Tickets::new(AUDIENCE).secret(SECRET)
}

pub(crate) fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs()
}

/// Good claims with these changes, where `null` removes one.
pub(crate) fn claims(changes: Value) -> Value {
    let mut claims = json!({"sub": "ann", "aud": AUDIENCE, "exp": now() + 600});
    for (name, value) in changes.as_object().unwrap() {
        claims[name] = value.clone();
    }
    claims.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    claims
}

pub(crate) fn encode(bytes: impl AsRef<[u8]>) -> String {
    URL_SAFE_NO_PAD.encode(bytes)
}

pub(crate) fn sign_with(secret: impl AsRef<[u8]>, header: &str, claims: impl ToString) -> String {
    let message = format!("{}.{}", encode(header), encode(claims.to_string()));
    let signature = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_ref()), message.as_bytes());
    format!("{message}.{}", encode(signature))
}

pub(crate) fn ticket(changes: Value) -> String {
    sign_with(SECRET, HS256, claims(changes))
}

pub(crate) struct Door {
    pub(crate) server: Server,
    /// Those that got in.
    pub(crate) clients: Vec<Client>,
    /// The `Debug` of every event, and of both sessions as they were at the server's.
    pub(crate) transcript: String,
}

impl Door {
    pub(crate) fn new(tickets: Tickets) -> Self {
        Self::start(Server::builder(schema()).listen("quic://127.0.0.1:0").tickets(tickets))
    }

    pub(crate) fn start(builder: ServerBuilder) -> Self {
        let server = builder.admission(Admission::Ask).start().unwrap();
        Self { server, clients: Vec::new(), transcript: String::new() }
    }

    pub(crate) fn enter(&mut self, ticket: &str) -> Result<Ticket, Disconnect> {
        self.enter_as(Client::builder(None).ticket(ticket))
    }

    /// Runs until both sides have the verdict. Of a client that is refused, the game must hear nothing else, and
    /// the client must have been sent nothing.
    pub(crate) fn enter_as(&mut self, client: ClientBuilder) -> Result<Ticket, Disconnect> {
        let mut client = client.allow_insecure().connect(&self.server.join_url()).unwrap();
        let (mut asked, mut verdict, mut told) = (false, None, Vec::new());
        let deadline = Instant::now() + Duration::from_secs(60);
        while verdict.is_none() || told.is_empty() {
            assert!(Instant::now() < deadline, "no verdict: {}", self.transcript);
            while let Some(event) = self.server.poll() {
                self.transcript += &format!("{event:?}\n{:?}\n{:?}\n", *self.server, *client);
                match event {
                    ServerEvent::JoinRequest(peer) => {
                        asked = peer.ticket.is_some();
                        self.server.accept(peer.id).unwrap();
                    }
                    ServerEvent::Joined(peer) | ServerEvent::Back { peer, .. } => {
                        verdict = Some(Ok(self.server.peer(peer).unwrap().ticket.clone().unwrap()));
                    }
                    ServerEvent::JoinFailed(_, why) => verdict = Some(Err(why)),
                    _ => {}
                }
            }
            self.server.tick();
            client.wait(Duration::from_millis(2));
            told.extend(std::iter::from_fn(|| client.poll()));
        }
        self.transcript += &format!("{told:?}\n");
        match (verdict.unwrap(), &told[..]) {
            (Ok(ticket), [ClientEvent::Connected(_), ..]) => {
                self.clients.push(client);
                Ok(ticket)
            }
            (Err(why), [ClientEvent::Disconnected(heard)]) => {
                assert_eq!((why.code, &why.text), (heard.code, &heard.text));
                assert!(!asked && client.schema().is_none());
                Err(why)
            }
            other => panic!("the two sides disagree: {other:?}"),
        }
    }

    #[track_caller]
    pub(crate) fn refuses(&mut self, ticket: &str, name: &str) -> String {
        let why = self.enter(ticket).expect_err(name);
        assert_eq!((why.code, why.text.split(':').next().unwrap()), (CloseCode::TICKET, name), "{ticket}");
        why.text
    }
}
