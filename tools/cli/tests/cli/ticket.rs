//! `lanewire ticket`, and the flags by which `serve` requires tickets and its clients present them.

use std::fs;
use std::process::Command;

use serde_json::json;
use tempfile::{TempDir, tempdir};

use crate::servers::{Served, serve_command};
use crate::{assert_says, failure, lanewire, object, success};

fn run(directory: &TempDir, line: &str) -> Command {
    let mut command = lanewire();
    command.current_dir(directory).args(line.split(' '));
    command
}

#[test]
fn keys_are_private_and_never_overwritten() {
    let here = tempdir().unwrap();
    let made = object(&mut run(&here, "ticket keygen a.key"));
    assert_eq!(made, json!({"private_key": "a.key", "public_key": "a.key.pub"}));
    assert_eq!(object(&mut run(&here, "ticket keygen --hs256 b")), json!({"secret": "b"}));
    let read = |name| fs::read_to_string(here.path().join(name)).unwrap();
    let before = ["a.key", "a.key.pub", "b"].map(read);
    // Every Ed25519 key that OpenSSL writes starts like these.
    assert_says(&before[0], "-----BEGIN PRIVATE KEY-----\nMC4CAQAwBQYDK2VwBCIEI");
    assert_says(&before[1], "-----BEGIN PUBLIC KEY-----\nMCowBQYDK2VwAyEA");
    #[cfg(unix)]
    for name in ["a.key", "b"] {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(here.path().join(name).metadata().unwrap().mode() & 0o777, 0o600);
    }

    for line in ["ticket keygen a.key", "ticket keygen b", "ticket keygen --hs256 a.key"] {
        assert_says(&failure(&mut run(&here, line), 1), "never overwritten");
    }
    assert_eq!(["a.key", "a.key.pub", "b"].map(read), before);
    fs::remove_file(here.path().join("a.key")).unwrap();
    assert_says(&failure(&mut run(&here, "ticket keygen a.key"), 1), "a.key.pub exists");
    assert!(!here.path().join("a.key").exists());
}

#[test]
fn a_server_admits_each_ticket_once() {
    let here = tempdir().unwrap();
    success(&mut run(&here, "ticket keygen key"));
    success(&mut run(&here, "ticket keygen --hs256 secret"));
    let flags = "--entities 1 --ticket-audience eu-1 --ticket-key key.pub --ticket-secret secret";
    let server = Served::start(serve_command(flags).current_dir(&here));
    let url = &server.urls[0];
    let sign = |flags| run(&here, &format!("ticket sign --player ann {flags}"));
    let inspect = |flags: &str| run(&here, format!("inspect {url} --seconds 2 {flags}").trim());

    assert_says(&failure(&mut inspect(""), 1), "missing");
    let ticket = object(&mut sign("--key key --audience eu-1"))["ticket"].take();
    let flag = format!("--ticket {}", ticket.as_str().unwrap());
    assert_says(&success(&mut inspect(&flag)), "1 entity");
    assert_says(&failure(&mut inspect(&flag), 1), "replayed");
    let flag = format!("--ticket {}", success(&mut sign("--key key --audience eu-2")));
    assert_says(&failure(&mut inspect(&flag), 1), "wrong server");

    let three = success(&mut sign("--secret secret --audience eu-1 --count 3"));
    fs::write(here.path().join("three"), three).unwrap();
    let swarm =
        |clients| run(&here, &format!("swarm {url} --seconds 0.1 --ticket-file three --clients {clients}"));
    assert_says(&failure(&mut swarm(4), 1), "clients: 4, tickets: 3");
    assert_says(&String::from_utf8(swarm(3).output().unwrap().stdout).unwrap(), "admitted:  3");
}

#[test]
fn a_mistaken_key_or_flag_is_named_and_no_secret_is_printed() {
    let here = tempdir().unwrap();
    success(&mut run(&here, "ticket keygen key"));
    fs::write(here.path().join("short"), "hunter2\n").unwrap();
    let serve = "serve --scene drift --listen quic://127.0.0.1:0 --seconds 0.1";
    let sign = "ticket sign --player ann --audience a";
    let cases = [
        (format!("{serve} --ticket-audience a"), 2, "--ticket-key"),
        (format!("{serve} --ticket-key key.pub"), 2, "--ticket-audience"),
        (format!("{serve} --ticket-audience a --ticket-key key"), 1, "give the public key"),
        (format!("{serve} --ticket-audience a --ticket-secret short"), 1, "weak"),
        (format!("{serve} --ticket-audience a --ticket-secret hunter2"), 1, "file of --ticket-secret"),
        (sign.to_owned(), 2, "--key"),
        (format!("{sign} --key key.pub"), 1, "not an unencrypted Ed25519 private key"),
        (format!("{sign} --secret short"), 1, "weak"),
        (format!("{sign} --secret key"), 1, "not an HS256 secret"),
        (format!("{sign} --key key --claims []"), 2, "a JSON object"),
        (format!(r#"{sign} --key key --claims {{"exp":1}}"#), 2, "sets `exp` itself"),
    ];
    for (line, code, cause) in cases {
        let message = failure(&mut run(&here, &line), code);
        assert_says(&message, cause);
        assert!(!message.contains("hunter2") && !message.contains("MC4CAQ"), "{message}");
    }
}
