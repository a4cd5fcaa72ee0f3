//! Running `lanewire mesh` chats, which a test types into and reads from.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::lanewire;

pub(crate) const APP: &str = "61ef80da-691b-4247-9add-1c7bed2bc13e";
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

const EVENTS: [&str; 5] = ["player_created", "player_destroyed", "data", "host_migrated", "terminated"];

pub(crate) fn mesh(line: &str) -> Command {
    let mut command = lanewire();
    command.arg("mesh").args(line.split_whitespace());
    command
}

pub(crate) fn host(name: &str, flags: &str) -> Command {
    let mut command = mesh(&format!("host --listen 127.0.0.1:0 --app {APP} {flags}"));
    command.args(["--name", name]);
    command
}

pub(crate) fn join(address: &str, name: &str, flags: &str) -> Command {
    let mut command = mesh(&format!("join {address} --app {APP} {flags}"));
    command.args(["--name", name]);
    command
}

/// A chat's process, which is killed when this is dropped.
pub(crate) struct Chatter {
    pub(crate) child: Child,
    lines: Receiver<String>,
    seen: Vec<String>,
}

impl Chatter {
    pub(crate) fn json(mut command: Command) -> Self {
        command.arg("--json");
        Self::text(command)
    }

    pub(crate) fn text(mut command: Command) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || stdout.lines().try_for_each(|line| sender.send(line.unwrap())));
        Self { child, lines, seen: Vec::new() }
    }

    pub(crate) fn types(&mut self, bytes: impl AsRef<[u8]>) {
        self.child.stdin.as_mut().unwrap().write_all(bytes.as_ref()).unwrap();
    }

    pub(crate) fn end_input(&mut self) {
        self.child.stdin = None;
    }

    /// The first line, printed already or to come, that is `wanted`.
    #[track_caller]
    pub(crate) fn line(&mut self, wanted: impl Fn(&str) -> bool) -> String {
        if !self.seen.iter().any(|line| wanted(line)) {
            while self.read() && !wanted(self.seen.last().unwrap()) {}
        }
        let Some(found) = self.seen.iter().find(|line| wanted(line)) else {
            panic!("the chat ended without the line, after {:#?}", self.latest());
        };
        found.clone()
    }

    /// The first event, printed already or to come, that has these fields.
    #[track_caller]
    pub(crate) fn event(&mut self, fields: Value) -> Value {
        let has_them =
            |event: Value| fields.as_object().unwrap().iter().all(|(key, value)| event[key] == *value);
        parse(&self.line(|line| has_them(parse(line))))
    }

    #[track_caller]
    pub(crate) fn sees(&mut self, name: &str) -> Value {
        self.event(json!({"event": "player_created", "name": name}))
    }

    #[track_caller]
    pub(crate) fn hears(&mut self, name: &str, text: &str) -> Value {
        self.event(json!({"event": "data", "name": name, "text": text}))
    }

    /// Where this player listens.
    #[track_caller]
    pub(crate) fn address(&mut self) -> String {
        self.event(json!({"event": "player_created", "is_local": true}))["address"].as_str().unwrap().into()
    }

    /// This field of each event of a kind that has been read so far.
    pub(crate) fn all(&self, kind: &str, field: &str) -> Vec<Value> {
        let of_kind = self.seen.iter().map(|line| parse(line)).filter(|event| event["event"] == kind);
        of_kind.map(|mut event| event[field].take()).collect()
    }

    /// Waits for the process to end, and returns how it did and its standard error.
    #[track_caller]
    pub(crate) fn exit(&mut self) -> (ExitStatus, String) {
        while self.read() {}
        (self.child.wait().unwrap(), std::io::read_to_string(self.child.stderr.take().unwrap()).unwrap())
    }

    /// Ends the input of a JSON chat, which must then leave without a complaint.
    #[track_caller]
    pub(crate) fn leave(&mut self) {
        self.end_input();
        let (status, stderr) = self.exit();
        assert_eq!((status.code(), stderr.as_str()), (Some(0), ""));
        assert_eq!(parse(self.seen.last().unwrap())["reason"], "closed");
    }

    #[track_caller]
    fn read(&mut self) -> bool {
        match self.lines.recv_timeout(PATIENCE) {
            Ok(line) => {
                assert!(!line.contains(|c: char| c.is_control() || c == '\u{202e}'), "{line:?}");
                self.seen.push(line);
                true
            }
            Err(RecvTimeoutError::Disconnected) => false,
            Err(RecvTimeoutError::Timeout) => panic!("nothing followed {:#?}", self.latest()),
        }
    }

    fn latest(&self) -> Vec<String> {
        self.seen[self.seen.len().saturating_sub(30)..].iter().map(|line| format!("{line:.200}")).collect()
    }
}

impl Drop for Chatter {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn parse(line: &str) -> Value {
    let event: Value = serde_json::from_str(line).unwrap();
    assert!(EVENTS.iter().any(|name| event["event"] == *name), "{line}");
    event
}
