//! Runs the `lanewire` program as a script would, with a module for each command.

mod chatters;
mod check;
mod generate;
mod generate_rust;
mod inspect;
mod mesh;
mod metrics;
mod other_links;
mod serve;
mod servers;
mod swarm;
mod ticket;
mod traffic;
mod websocket;

use std::process::{Command, Output};

fn lanewire() -> Command {
    Command::new(env!("CARGO_BIN_EXE_lanewire"))
}

/// Standard output of a command that must succeed in silence otherwise.
fn success(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert_eq!((status.code(), String::from_utf8_lossy(&stderr).as_ref()), (Some(0), ""));
    String::from_utf8(stdout).unwrap()
}

/// Standard error of a command that must fail with this code and print nothing else.
fn failure(command: &mut Command, code: i32) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert_eq!((status.code(), String::from_utf8_lossy(&stdout).as_ref()), (Some(code), ""));
    String::from_utf8(stderr).unwrap()
}

/// The one JSON object that a command prints.
fn object(command: &mut Command) -> serde_json::Value {
    let text = success(command.arg("--json"));
    assert_eq!(text.lines().count(), 1, "{text}");
    serde_json::from_str(&text).unwrap()
}

#[track_caller]
fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in {text:?}");
}

#[test]
fn a_bad_number_is_refused_with_its_flag_and_the_rule() {
    let (serve, url) = ("serve --scene drift --listen quic://127.0.0.1:0", "quic://127.0.0.1:0");
    let cases = [
        (format!("{serve} --seconds -1"), "--seconds", "seconds above 0"),
        (format!("{serve} --seconds 1 --move-seconds NaN"), "--move-seconds", "seconds, 0 or more"),
        (format!("{serve} --seconds 1 --entities -5"), "--entities", "from 0 to 1000000"),
        (format!("{serve} --seconds 1 --max-peers 0"), "--max-peers", "from 1 to"),
        (format!("inspect {url} --seconds nan"), "--seconds", "seconds above 0"),
        (format!("inspect {url} --seconds 1e30"), "--seconds", "at most a year"),
        (format!("inspect {url} --seconds 1 --timeout inf"), "--timeout", "at most a year"),
        (format!("swarm {url} --clients 0 --seconds 1"), "--clients", "from 1 to"),
        (format!("swarm {url} --clients 1 --seconds 0"), "--seconds", "seconds above 0"),
    ];
    for (line, flag, rule) in cases {
        let message = failure(lanewire().args(line.split(' ')), 2);
        assert_says(&message, flag);
        assert_says(&message, rule);
    }
}

#[test]
fn a_wrong_command_line_gets_the_usage() {
    for args in [&[][..], &["check"], &["chekc", "a.toml"], &["inspect", "quic://127.0.0.1:0"]] {
        assert!(failure(lanewire().args(args), 2).contains("Usage:"), "{args:?}");
    }
}
