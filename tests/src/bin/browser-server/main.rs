//! The match that the browser tests join: a server, a faulty relay in front of it, and native clients.
//!
//! Its one argument is its [`Options`] as JSON. It takes a [`Command`] from each line of its input, prints an
//! event on each line of its output, and ends when its input does.

mod game;
mod native;
mod schema;

use std::sync::mpsc::{self, TryRecvError};
use std::time::Duration;
use std::{env, io, thread};

use anyhow::{Context, Result};
use lanewire::{Admission, Certificate, Disconnect, Listener, Server, Tickets};
use lanewire_core::link::Faults;
use lanewire_tests::Relay;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::game::Game;
use crate::native::Natives;

const LOOPBACK: &str = "quic://127.0.0.1:0";
const TICK: Duration = Duration::from_millis(16);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Options {
    /// Offers a plain WebSocket as the fallback.
    allow_insecure: bool,
    /// Presents a certificate from a new authority, in place of a self-signed one.
    authority: bool,
    origins: Vec<String>,
    timeout_ms: Option<u64>,
    stall_timeout_ms: Option<u64>,
    linger_ms: Option<u64>,
    resume_grace_ms: Option<u64>,
    max_peers: Option<usize>,
    /// Makes it the match at this path on a listener.
    path: Option<String>,
    /// Requires tickets for "browsers" that are signed with this.
    ticket_secret: Option<String>,
}

/// A `name` is the join data of a client.
#[derive(Deserialize)]
#[serde(tag = "do", deny_unknown_fields, rename_all = "camelCase")]
enum Command {
    /// Starts a native client.
    Join { name: String },
    /// Moves a native client's player.
    Move { name: String, x: i32 },
    /// Answers with the players that a native client sees.
    View { name: String },
    /// Kicks a client.
    Kick { name: String, text: String },
    /// Sends a client `count` reliable messages, and at once closes it with one of the game's codes.
    Farewell { name: String, count: u32, code: u16, text: String },
    /// Calls a client's `double`.
    Double { name: String, number: i32 },
    /// Sets the relay's chance of losing a packet, and its delay, each way.
    Relay { loss: f64, delay: u64 },
}

fn main() -> Result<()> {
    let options = serde_json::from_str(&env::args().nth(1).context("expected the options as JSON")?)?;
    let (server, authority) = listen(options)?;
    let url = server.join_url();
    let relay = Relay::start(server.addresses()[0], Faults::default(), 1);
    report(
        json!({ "event": "ready", "url": url, "relayed": relay.url(&url.parse()?), "authority": authority }),
    );
    let (mut game, mut natives) = (Game::new(server), Natives::default());

    let (sender, lines) = mpsc::channel();
    thread::spawn(move || io::stdin().lines().try_for_each(|line| sender.send(line)));
    loop {
        game.tick()?;
        natives.step();
        let line = match lines.try_recv() {
            Ok(line) => line?,
            Err(TryRecvError::Disconnected) => return Ok(()),
            Err(TryRecvError::Empty) => {
                thread::sleep(TICK);
                continue;
            }
        };
        let mut answer = Value::Null;
        match serde_json::from_str(&line)? {
            Command::Join { name } => natives.join(&url, name)?,
            Command::Move { name, x } => natives.move_to(&name, x)?,
            Command::View { name } => answer = natives.view(&name)?,
            Command::Kick { name, text } => game.kick(&name, &text)?,
            Command::Farewell { name, count, code, text } => game.farewell(&name, count, code, &text)?,
            Command::Double { name, number } => game.double(&name, number)?,
            Command::Relay { loss, delay } => {
                relay.set_faults(Faults::default().loss(loss).delay(Duration::from_millis(delay)));
            }
        }
        report(json!({ "event": "done", "answer": answer }));
    }
}

/// Returns the server, and its authority's certificate in PEM if it has one.
fn listen(options: Options) -> Result<(Server, Option<String>)> {
    let mut builder = Server::builder(schema::schema()?);
    builder = match &options.path {
        Some(path) => {
            builder.listen_on(&Listener::builder().listen(LOOPBACK).allow_insecure().start()?, path)
        }
        None => builder.listen(LOOPBACK),
    };
    if let Some(secret) = options.ticket_secret {
        builder = builder.tickets(Tickets::new("browsers").secret(secret));
    }
    builder = builder.admission(Admission::Ask).config(|config| {
        config.max_client_message_bytes = config.max_server_message_bytes;
        config.timeout = options.timeout_ms.map_or(config.timeout, Duration::from_millis);
        config.stall_timeout = options.stall_timeout_ms.map_or(config.stall_timeout, Duration::from_millis);
        config.linger = options.linger_ms.map_or(config.linger, Duration::from_millis);
        config.resume_grace = options.resume_grace_ms.map_or(config.resume_grace, Duration::from_millis);
        config.max_peers = options.max_peers.unwrap_or(config.max_peers);
    });
    builder = options.origins.into_iter().fold(builder, |builder, origin| builder.allow_origin(origin));
    if options.allow_insecure {
        builder = builder.allow_insecure();
    }
    if !options.authority {
        return Ok((builder.start()?, None));
    }
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, "Lanewire test authority");
    let (root, key) = (CertifiedIssuer::self_signed(params, KeyPair::generate()?)?, KeyPair::generate()?);
    let leaf = CertificateParams::new(["127.0.0.1".to_owned()])?.signed_by(&key, &root)?;
    let certificate = Certificate::pem(leaf.pem() + &root.pem(), key.serialize_pem());
    Ok((builder.certificate(certificate).start()?, Some(root.pem())))
}

fn report(event: Value) {
    println!("{event}");
}

/// Reports a session's end in the shape that JavaScript is given it.
fn report_end(event: &str, name: &str, why: &Disconnect) {
    let why = json!({
        "code": why.code.number(),
        "text": why.text,
        "origin": format!("{:?}", why.origin).to_lowercase(),
        "flushed": why.flushed,
        "description": why.to_string(),
    });
    report(json!({ "event": event, "name": name, "why": why }));
}
