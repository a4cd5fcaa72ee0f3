//! `lanewire mesh`: chats between real processes over loopback UDP.

use std::net::UdpSocket;
use std::process::Command;

use lanewire_mesh::{Event, Peer, SendFlags, Target};
use serde_json::json;

use crate::chatters::{APP, Chatter, PATIENCE, host, join, mesh};
use crate::{assert_says, failure, object, success};

const OTHER_APP: &str = "00000000-0000-4000-8000-000000000001";

fn find(address: &str, flags: &str) -> Command {
    mesh(&format!("find {address} --seconds 2 {flags}"))
}

/// Once all have met, each says `text` and hears it from every other.
fn talk(chatters: &mut [(&'static str, Chatter)], text: &str) {
    let names: Vec<_> = chatters.iter().map(|(name, _)| *name).collect();
    for (_, chatter) in chatters.iter_mut() {
        names.iter().for_each(|name| _ = chatter.sees(name));
        chatter.types(format!("{text}\n"));
    }
    for (own, chatter) in chatters {
        for name in names.iter().filter(|name| *name != own) {
            assert_eq!(chatter.hears(name, text)["id"], chatter.sees(name)["id"]);
        }
    }
}

#[test]
fn four_chat_the_host_is_killed_the_rest_carry_on_and_a_fifth_joins_the_new_host() {
    let mut chatters = vec![("Ada", Chatter::json(host("Ada", "--session-name lobby")))];
    let first_address = chatters[0].1.address();
    for name in ["Bo", "Cy", "Di"] {
        let mut guest = Chatter::json(join(&first_address, name, ""));
        assert_eq!(guest.sees(name)["is_host"], false);
        chatters.push((name, guest));
    }
    talk(&mut chatters, "before");
    let before = object(&mut find(&first_address, ""));
    assert_eq!((&before["address"], &before["players"]), (&json!(first_address), &json!(4)));

    chatters.remove(0).1.child.kill().unwrap();
    talk(&mut chatters, "while nobody is the host");
    let address = chatters[0].1.address();
    for (name, chatter) in &mut chatters {
        chatter.event(json!({"event": "player_destroyed", "name": "Ada", "reason": "lost"}));
        let new = chatter.event(json!({"event": "host_migrated", "name": "Bo", "is_host": true}));
        assert_eq!((&new["address"], &new["is_local"]), (&json!(address), &json!(*name == "Bo")));
    }
    talk(&mut chatters, "after");
    let after = object(&mut find(&address, &format!("--app {APP}")));
    assert_eq!((&after["name"], &after["players"]), (&json!("lobby"), &json!(3)));
    assert_eq!((&after["address"], &after["instance"]), (&json!(address), &before["instance"]));

    chatters.push(("Ed", Chatter::json(join(&address, "Ed", ""))));
    talk(&mut chatters, "with a fifth");
    assert_eq!(chatters[3].1.all("player_created", "name"), ["Bo", "Cy", "Di", "Ed"]);
    assert_eq!(chatters[3].1.sees("Bo")["is_host"], true);
    // Ed leaves first, and each heard every line of the others once and none of its own.
    for ((name, chatter), heard) in chatters.iter_mut().rev().zip([3, 10, 10, 10]) {
        chatter.leave();
        assert_eq!(chatter.all("data", "text").len(), heard, "{name}");
    }
}

#[test]
fn lines_typed_before_the_join_all_arrive_in_order_before_the_end_of_input_ends_the_run() {
    let mut ada = Chatter::json(host("Ada", "--signing --password sesame"));
    let mut bo = Chatter::json(join(&ada.address(), "Bo", "--password sesame --listen 127.0.0.1:0"));
    let lines: Vec<_> = (0..2000).map(|n| format!("line {n}")).collect();
    bo.types(lines.join("\n"));
    bo.leave();
    ada.event(json!({"event": "player_destroyed", "name": "Bo", "reason": "left"}));
    assert_eq!(ada.all("data", "text"), lines);
}

#[test]
fn the_end_of_input_ends_only_a_run_without_seconds() {
    for flags in ["", "--seconds 0.1"] {
        let text = success(&mut host("Ada", flags));
        assert!(text.starts_with("* Ada (you) is the host, at 127.0.0.1:"), "{text}");
        assert_eq!(text.lines().skip(1).collect::<Vec<_>>(), ["* you left"]);
    }

    let mut ada = Chatter::json(host("Ada", "--seconds 600"));
    ada.end_input();
    let mut bo = Chatter::json(join(&ada.address(), "Bo", "--seconds 600"));
    bo.end_input();
    bo.sees("Bo");
    // Cy's input stays open, so only its --seconds can end it.
    let mut cy = Chatter::json(join(&ada.address(), "Cy", "--seconds 1"));
    cy.types("still there?\n");
    assert!(cy.exit().0.success());
    for chatter in [&mut ada, &mut bo] {
        chatter.hears("Cy", "still there?");
        chatter.event(json!({"event": "player_destroyed", "name": "Cy", "reason": "left"}));
    }
}

#[cfg(unix)]
#[test]
fn a_signal_says_goodbye_and_then_ends_the_process() {
    use std::os::unix::process::ExitStatusExt;

    for (signal, number) in [("INT", 2), ("TERM", 15)] {
        let mut ada = Chatter::json(host("Ada", ""));
        let mut bo = Chatter::json(join(&ada.address(), "Bo", ""));
        bo.sees("Bo");
        success(Command::new("sh").args(["-c", &format!("kill -{signal} {}", ada.child.id())]));
        assert_eq!(ada.exit().0.signal(), Some(number));
        assert_eq!(ada.all("terminated", "reason"), ["closed"]);
        bo.event(json!({"event": "player_destroyed", "name": "Ada", "reason": "left"}));
        bo.event(json!({"event": "host_migrated", "is_local": true}));
    }
}

#[test]
fn odd_input_is_sent_as_text_or_left_out_with_a_warning() {
    let mut ada = Chatter::json(host("Ada", ""));
    let mut bo = Chatter::json(join(&ada.address(), "Bo", ""));
    let (longest, escapes) = ("x".repeat(1 << 20), "\x1b[2J\0\x7f\u{9b}\u{202e}\"é");
    bo.types(b"caf\xe9\r\n\n\r\n");
    bo.types(format!("{escapes}\n{longest}y\n{longest}yyyy\n{longest}\r\nlast"));
    bo.end_input();
    let (status, warnings) = bo.exit();
    assert!(status.success());
    assert_eq!(warnings, "warning: a line was not sent: it has more than 1048576 bytes\n".repeat(2));
    ada.hears("Bo", "last");
    assert!(ada.all("data", "text") == ["caf\u{fffd}", escapes, &longest, "last"]);
}

#[test]
fn another_programs_names_and_bytes_cannot_steer_the_terminal_or_forge_a_line() {
    let (odd, shown) = ("\x1b[2J\r\n* x\u{202e}", r"\u001b[2J\u000d\u000a* x\u202e");
    let game = Peer::builder(APP.parse().unwrap()).name(odd).session_name(odd).host("127.0.0.1:0").unwrap();
    let address = game.local_address().to_string();
    assert_says(&success(&mut find(&address, "")), &format!("{address} \"{shown}\", players: 1, round trip"));

    let mut bo = Chatter::text(join(&address, "Bo", ""));
    bo.line(|line| line == format!("* {shown} is the host, at {address}"));
    bo.types("héllo\n");
    let heard = loop {
        assert!(game.wait(PATIENCE));
        if let Some(Event::Data { data: bytes, .. }) = game.poll() {
            break bytes;
        }
    };
    assert_eq!(heard, "héllo".as_bytes());
    game.send(Target::All, &[odd.as_bytes(), b"\xff"].concat(), SendFlags::GUARANTEED).unwrap();
    bo.line(|line| line == format!("<{shown}> {shown}\u{fffd}"));

    game.end_session(b"").unwrap();
    let (status, error) = bo.exit();
    assert_eq!(status.code(), Some(1));
    assert_says(&error, "the session ended: the host removed this peer");
}

#[test]
fn a_join_or_a_search_that_fails_says_why() {
    let mut ada = Chatter::json(host("Ada", "--password sesame --max-players 2"));
    let address = ada.address();
    let fails = |command: Command, reason: &str, cause: &str| {
        let mut chatter = Chatter::json(command);
        let (status, error) = chatter.exit();
        assert_eq!(status.code(), Some(1));
        assert_says(&error, cause);
        assert_says(
            chatter.event(json!({"event": "terminated", "reason": reason}))["text"].as_str().unwrap(),
            cause,
        );
    };
    fails(join(&address, "Bo", ""), "refused", "the password is wrong");
    fails(join(&address, "Bo", "--password sesame --signing"), "signing", "do not agree on signing");
    let stranger = mesh(&format!("join {address} --app {OTHER_APP} --name Bo --password sesame"));
    fails(stranger, "refused", "another application");

    let mut bo = Chatter::json(join(&address, "Bo", "--password sesame"));
    fails(join(&bo.address(), "Cy", "--password sesame"), "refused", "not the host");
    fails(join(&address, "Cy", "--password sesame"), "refused", "the session is full");
    assert_says(&success(&mut find(&address, "")), "\"Ada\", players: 2 of 2, needs a password");
    let error = failure(&mut mesh(&format!("find {address} --app {OTHER_APP} --seconds 0.2")), 1);
    assert_says(&error, &format!("no session of the application {OTHER_APP} answered"));

    let silent = UdpSocket::bind("127.0.0.1:0").unwrap();
    let nobody = silent.local_addr().unwrap().to_string();
    fails(join(&nobody, "Bo", "--timeout 0.2"), "unreachable", "no host answered");
    let error = failure(&mut join(&nobody, "Bo", "--timeout 0.2 --seconds 0.01"), 1);
    assert_says(&error, "cannot join: no host answered");
}

/// Only Linux has more than one loopback address, and runs of this test must not share the port.
#[cfg(target_os = "linux")]
#[test]
fn a_host_can_be_found_on_the_well_known_port() {
    let [_, high, middle, low] = std::process::id().to_be_bytes();
    let ip = format!("127.{}.{middle}.{low}", 128 + high);
    let line = format!("host --listen {ip}:0 --app {APP} --name Ada --well-known-port");
    let mut ada = Chatter::json(mesh(&line));
    let address = ada.address();
    assert_eq!(object(&mut find(&format!("{ip}:6073"), ""))["address"], address);
    assert_says(&failure(&mut mesh(&line), 1), &format!("cannot listen on {ip}:6073"));
}

#[test]
fn bad_flags_are_refused_with_the_cause() {
    let taken = UdpSocket::bind("127.0.0.1:0").unwrap();
    let taken = taken.local_addr().unwrap().to_string();
    let cases = [
        (mesh(""), 2, "Usage:"),
        (mesh("host --listen 127.0.0.1:0 --name Ada"), 2, "--app"),
        (mesh("host --listen 127.0.0.1:0 --name Ada --app 1234"), 2, "is not a GUID"),
        (mesh(&format!("find {taken} --app chat")), 2, "is not a GUID"),
        (host("Ada", "--seconds -1"), 2, "seconds above 0"),
        (host("Ada", "--max-players 129"), 2, "from 1 to 128"),
        (host("Ada", "--timeout 0.01"), 1, "from 100 ms to a day"),
        (host(&"a".repeat(129), ""), 1, "the limit is 128"),
        (mesh(&format!("host --listen {taken} --app {APP} --name Ada")), 1, "cannot listen on 127.0.0.1:"),
        (join(&taken, "Bo", &format!("--listen {taken}")), 1, "cannot listen on 127.0.0.1:"),
        (join("127.0.0.1", "Bo", ""), 1, "is not an address such as"),
        (mesh("find 127.0.0.1:65536"), 1, "is not an address such as"),
    ];
    for (mut command, code, cause) in cases {
        assert_says(&failure(&mut command, code), cause);
    }
}

#[test]
fn the_help_says_that_nothing_is_encrypted() {
    for line in ["--help", "host --help", "join --help"] {
        assert_says(&success(&mut mesh(line)), "not encrypted");
    }
}
