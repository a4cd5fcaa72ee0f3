//! The input of the session targets: all that a link tells one side, as steps of a kind, a length and bytes.

use std::collections::BTreeSet;
use std::sync::LazyLock;
use std::task::Waker;
use std::time::Duration;

use lanewire_core::link::{
    CloseCode, ConnId, ConnInfo, Disconnect, Inbox, Incoming, Link, LinkStats, Origin, Outbox, Outgoing,
    Reason, STREAMS, StreamId, Transport,
};

use super::{client, server};
use crate::bridge::{self, CommandRange};
use crate::{Schema, Value};

/// A kind below `STREAMS` is bytes of that stream.
const DATAGRAM: u8 = STREAMS as u8;
pub(super) const TICK: u8 = DATAGRAM + 1;
const CONNECT: u8 = DATAGRAM + 2;
const LOSE: u8 = DATAGRAM + 3;
const WAIT: u8 = DATAGRAM + 4;

const PERIOD: Duration = Duration::from_millis(16);
const MAX_DATAGRAM: usize = 1100;

/// Keeps one input short.
const MAX_TICKS: u32 = 64;

pub(super) static SCHEMA: LazyLock<Schema> =
    LazyLock::new(|| Schema::from_toml(include_str!("game.toml")).expect("the game is valid"));

pub(super) struct Script(pub(super) Vec<u8>);

impl Script {
    #[cfg(test)]
    pub(super) fn connected() -> Self {
        Self(vec![CONNECT, 0, 0])
    }

    pub(super) fn push(&mut self, kind: u8, bytes: &[u8]) {
        self.0.extend([kind].iter().chain(&(bytes.len() as u16).to_le_bytes()).chain(bytes));
    }
}

/// A link that yields what a script says, as far as a real link could.
#[derive(Default)]
pub(super) struct Wire {
    arrived: Inbox,
    sent: Outbox,
    connections: u64,
    open: bool,
    /// A client's link connects once, and then only when it is told to dial again.
    dialling: Option<bool>,
    /// Why the session last closed a connection.
    end: Option<Reason>,
}

impl Wire {
    pub(super) fn dialling() -> Self {
        Self { dialling: Some(true), ..Self::default() }
    }

    fn take(&mut self, at: Duration, kind: u8, bytes: &[u8]) {
        let (item, bytes) = match kind {
            CONNECT if self.dialling != Some(false) => {
                (self.connections, self.open) = (self.connections + 1, true);
                self.dialling = self.dialling.map(|_| false);
                let info = ConnInfo { transport: Transport::Quic, address: None, max_datagram: MAX_DATAGRAM };
                (Incoming::Connected(info), &[][..])
            }
            _ if !self.open => return,
            LOSE => {
                self.open = false;
                (
                    Incoming::Closed(Disconnect::abrupt(Origin::Link, Reason::new(CloseCode::LINK, ""))),
                    &[][..],
                )
            }
            DATAGRAM => (Incoming::Datagram { at }, &bytes[..bytes.len().min(MAX_DATAGRAM)]),
            ..DATAGRAM => (Incoming::Stream { stream: StreamId(kind), at }, bytes),
            _ => return,
        };
        self.arrived.push(ConnId(self.connections), item, bytes);
    }
}

impl Link for Wire {
    fn receive(&mut self, _: Duration, inbox: &mut Inbox) {
        inbox.append(&mut self.arrived);
    }

    fn send(&mut self, _: Duration, outbox: &mut Outbox) {
        for (_, item, bytes) in outbox.iter() {
            match item {
                Outgoing::Datagram => assert!(bytes.len() <= MAX_DATAGRAM, "a datagram is too large"),
                Outgoing::Close { reason, .. } => self.end = Some(reason.clone()),
                Outgoing::Stream(_) => {}
            }
        }
        self.sent.append(outbox);
    }

    fn stats(&self, _: Duration, _: ConnId) -> Option<LinkStats> {
        Some(LinkStats::default())
    }

    fn ready_at(&mut self, _: Duration, _: &Waker) -> Option<Duration> {
        None
    }

    fn redial(&mut self, _: Duration) {
        self.arrived.clear();
        (self.open, self.dialling) = (false, Some(true));
    }
}

/// The names of the kinds of event that a game was given.
pub(super) type Heard = BTreeSet<String>;

pub(super) fn hear(heard: &mut Heard, event: &impl std::fmt::Debug) {
    heard.insert(format!("{event:?}").chars().take_while(char::is_ascii_alphabetic).collect());
}

/// One side's game, which does the same in each tick whatever the script.
pub(super) trait Side {
    fn wire(&mut self) -> &mut Wire;
    fn step(&mut self, now: Duration, tick: u32, heard: &mut Heard);
    /// A field of the client's hero.
    fn hero(&self, field: &str) -> Option<Value>;
}

#[cfg_attr(not(test), expect(dead_code, reason = "only tests look at it"))]
pub(super) struct Outcome {
    pub(super) heard: Heard,
    /// The fields of the hero that each side wrote.
    pub(super) hero: [Option<Value>; 3],
    /// Why this side closed a connection, unless that was to change it.
    pub(super) end: Option<Reason>,
}

pub(super) fn play(mut side: impl Side, mut script: &[u8]) -> Outcome {
    let (mut now, mut tick, mut heard) = (Duration::ZERO, 0, Heard::new());
    while let Some((&[kind, low, high], rest)) = script.split_first_chunk().filter(|_| tick < MAX_TICKS) {
        let bytes;
        (bytes, script) = rest.split_at(rest.len().min(u16::from_le_bytes([low, high]).into()));
        if kind == TICK || kind == WAIT {
            side.step(now, tick, &mut heard);
            side.wire().sent.clear();
            (now, tick) = (now + if kind == TICK { PERIOD } else { Duration::from_secs(7) }, tick + 1);
        } else {
            side.wire().take(now, kind, bytes);
        }
    }
    let hero = ["name", "order", "exact"].map(|field| side.hero(field));
    Outcome { heard, hero, end: side.wire().end.take().filter(|reason| reason.code() != CloseCode::LINK) }
}

/// Plays an honest match, and returns the scripts of the server and of the client.
pub(super) fn record() -> [Vec<u8>; 2] {
    let (mut host, mut guest) = (server::Host::new(), client::Guest::new(0));
    let sides: [&mut dyn Side; 2] = [&mut host, &mut guest];
    let mut scripts = [Script(Vec::new()), Script(Vec::new())];
    for tick in 0..24 {
        let now = PERIOD * tick;
        for (own, other) in [(0, 1), (1, 0)] {
            let mut steps = Vec::new();
            let mut sent = std::mem::take(&mut sides[other].wire().sent);
            while let Some((_, item, bytes)) = sent.pop() {
                let kind = match item {
                    Outgoing::Datagram => DATAGRAM,
                    Outgoing::Stream(stream) => stream.0,
                    Outgoing::Close { .. } => LOSE,
                };
                steps.push((kind, bytes.to_vec()));
            }
            if sides[1].wire().dialling == Some(true) {
                steps.truncate(if own == 0 { steps.len() } else { 0 });
                steps.push((CONNECT, Vec::new()));
            }
            for (kind, bytes) in steps {
                scripts[own].push(kind, &bytes);
                sides[own].wire().take(now, kind, &bytes);
            }
            scripts[own].push(TICK, &[]);
            sides[own].step(now, tick, &mut Heard::new());
        }
    }
    scripts.map(|script| script.0)
}

pub(super) fn item(number: u32) -> Value {
    Value::Struct(vec![Value::String(number.to_string()), Value::F32(number as f32)])
}

pub(super) fn order(number: u32) -> Value {
    Value::Enum(1, Some(Box::new(item(number))))
}

/// A lane and a message for this tick. Some are split, and some shrink.
pub(super) fn message(tick: u32) -> (&'static str, Vec<u8>) {
    let lane = ["reliable", "unreliable", "sequenced", "packed"][tick as usize % 4];
    let len = match lane {
        "packed" => 300,
        _ if tick == 5 => 1200,
        _ => 5,
    };
    (lane, vec![tick as u8; len])
}

pub(super) fn bridged(tick: u32, commands: bool) -> bridge::Outgoing<'static> {
    let message =
        [bridge::Outgoing::reliable, bridge::Outgoing::unreliable][tick as usize % 2](9, b"move").bits(29);
    if commands { message.commands(CommandRange::new(u64::from(tick) + 2, 1, 1)) } else { message }
}
