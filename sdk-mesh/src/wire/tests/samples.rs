//! The packets printed in the specifications, from the file that `LANEWIRE_DP8_SAMPLES` names.
//!
//! Its records are `key: value` lines. `hex` is the packet, and `fields` is a list of `name=value`, in which
//! `value@OFFSET+SIZE` also says where a blob is. Addresses in them are compared, and never sent to.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::{env, fs};

use crate::wire::coalesce::{self, Part};
use crate::wire::connectionless::{Connectionless, path_test_key};
use crate::wire::frame::{Data, Frame, Masks, command, control};
use crate::wire::message::{Description, Entry, Message};
use crate::wire::url;
use crate::{Guid, PlayerId};

const VARIABLE: &str = "LANEWIRE_DP8_SAMPLES";

/// How many the specifications print, so that a file that was cut short does not pass.
const PUBLISHED: usize = 14;

#[test]
fn every_sample_decodes_to_its_fields_and_encodes_to_its_bytes() {
    let Some(path) = env::var_os(VARIABLE) else {
        // The test runner would swallow `eprintln!`.
        return writeln!(io::stderr(), "SKIPPED: the DirectPlay 8 samples, because {VARIABLE} is not set")
            .unwrap();
    };
    let file = fs::read_to_string(&path).unwrap_or_else(|error| panic!("cannot read {path:?}: {error}"));
    let mut published = 0;
    for text in file.split("\n\n") {
        let lines = text.lines().filter(|line| !line.starts_with('#'));
        let record: BTreeMap<_, _> = lines.filter_map(|line| line.split_once(": ")).collect();
        if !record.is_empty() {
            println!("checking {}", record["name"]);
            check(record["layer"], &unhex(record["hex"]), &stated("", record["fields"]));
            published += usize::from(record["origin"] == "spec");
        }
    }
    assert!(published >= PUBLISHED, "{path:?} has only {published} samples from the specifications");
}

type Stated<'a> = BTreeMap<String, &'a str>;

fn check(layer: &str, bytes: &[u8], stated: &Stated<'_>) {
    let mut read = Read::default();
    let written = match layer {
        "value" => return dpnid(bytes, stated),
        "core" => read.message(bytes),
        "udp" if bytes[0] == 0 => read.connectionless(bytes, stated),
        "udp" => read.frame(bytes),
        other => panic!("unknown layer {other}"),
    };
    assert_eq!(written, bytes);
    for (name, expected) in stated {
        match read.fields.get(name).unwrap_or_else(|| panic!("nothing was decoded as {name}")) {
            Value::Number(value) => assert_eq!(*value, number(expected), "{name}"),
            Value::Text(value) => assert_eq!(value, expected, "{name}"),
            Value::Blob(_, wire) if wire.is_empty() => assert_eq!("none", *expected, "{name}"),
            Value::Blob(value, wire) => {
                let (expected, place) = expected.rsplit_once('@').expect(name);
                let (offset, size) = place.split_once('+').expect(name);
                assert_eq!(value, expected, "{name}");
                assert_eq!(wire, &read.body[number(offset) as usize..][..number(size) as usize], "{name}");
            }
        }
    }
}

fn dpnid(bytes: &[u8], stated: &Stated<'_>) {
    let word = |name: &str| number(stated[name]) as u32;
    let instance = Guid::from_u128(u128::from(word("instance_first_u32")) << 96);
    let dpnid = instance.dpnid(word("version"), word("index"));
    assert_eq!((dpnid, &dpnid.to_le_bytes()[..]), (word("dpnid"), bytes));
    assert_eq!(instance.index_of(dpnid), word("index"));
}

enum Value {
    Number(u64),
    Text(String),
    /// As the file shows it, and as it should be on the wire.
    Blob(String, Vec<u8>),
}

/// What our decoders make of a sample, under the file's names. A method that decodes returns the bytes encoded again.
#[derive(Default)]
struct Read {
    fields: BTreeMap<String, Value>,
    /// What offsets count from.
    body: Vec<u8>,
    prefix: String,
}

impl Read {
    fn frame(&mut self, bytes: &[u8]) -> Vec<u8> {
        let (frame, mut written) = (Frame::decode(bytes, false).expect("a frame"), Vec::new());
        match frame {
            Frame::Connect(header) | Frame::Connected(header) => {
                let opcode = if matches!(frame, Frame::Connect(_)) { 1 } else { 2 };
                self.numbers([("command", if header.poll { 0x88 } else { 0x80_u8 }), ("opcode", opcode)]);
                self.numbers([("msg_id", header.msg_id), ("rsp_id", header.rsp_id)]);
                self.numbers([("version", header.version), ("session", header.session)]);
                self.numbers([("timestamp", header.timestamp)]);
                frame.encode(&mut written);
            }
            Frame::Sack(sack) => {
                frame.encode(&mut written);
                self.numbers([("command", written[0]), ("opcode", written[1]), ("flags", written[2])]);
                self.numbers([("next_send", sack.next_send), ("next_recv", sack.next_recv)]);
                self.numbers([
                    ("retry", sack.retry.expect("a retry field").into()),
                    ("timestamp", sack.timestamp),
                ]);
                self.masks(sack.masks);
            }
            Frame::Data(data) => {
                let payload = self.payload(&data);
                Frame::Data(Data { payload: &payload, ..data }).encode(&mut written);
                self.numbers([("command", data.command), ("control", written[1])]);
                self.numbers([("seq", data.seq), ("next_recv", data.next_recv)]);
                self.masks(data.masks);
            }
            other => panic!("this test has no names for the fields of {other:?}"),
        }
        written
    }

    fn masks(&mut self, masks: Masks) {
        self.numbers([("sack_mask", masks.sack), ("send_mask", masks.send)]);
    }

    fn payload(&mut self, data: &Data<'_>) -> Vec<u8> {
        if data.command & command::USER_1 != 0 {
            return self.message(data.payload);
        }
        if data.control & control::COALESCE != 0 {
            let (parts, mut written) = (coalesce::decode(data.payload).expect("parts"), Vec::new());
            self.put(
                "parts",
                Value::Text(format!("[{}]", parts.iter().map(shown).collect::<Vec<_>>().join(", "))),
            );
            coalesce::encode(&parts, &mut written);
            return written;
        }
        if data.control & control::KEEPALIVE != 0 {
            self.numbers([("session", u32::from_le_bytes(data.payload.try_into().expect("a session id")))]);
        }
        self.put("payload", Value::Text(hex(data.payload)));
        self.numbers([("payload_length", data.payload.len() as u64)]);
        data.payload.into()
    }

    fn message(&mut self, bytes: &[u8]) -> Vec<u8> {
        let message = Message::decode(bytes).expect("a message");
        self.body = bytes[4..].into();
        match &message {
            Message::PlayerConnectInfo(info) => {
                self.numbers([("type", 0xc1), ("flags", info.flags), ("dnet_version", info.dnet_version)]);
                self.texts([("name", &info.name), ("password", &info.password)]);
                self.blobs([("data", &info.data), ("connect_data", &info.connect_data)]);
                self.blobs([("alternate_addresses", &info.alternate_addresses)]);
                self.url(&info.url);
                self.guids(info.instance, info.application);
            }
            Message::SendConnectInfo(info) => {
                self.numbers([("type", 0xc2), ("dpnid", info.joiner.0), ("version", info.version)]);
                self.numbers([
                    ("entries", info.entries.len() as u64),
                    ("memberships", info.memberships.len() as u64),
                ]);
                self.description(&info.reply, &info.description);
                info.entries.iter().enumerate().for_each(|(index, entry)| self.entry(index, entry));
            }
            other => panic!("this test has no names for the fields of {other:?}"),
        }
        message.encode()
    }

    fn connectionless(&mut self, bytes: &[u8], stated: &Stated<'_>) -> Vec<u8> {
        let packet = Connectionless::decode(bytes).expect("a connectionless packet");
        self.body = bytes[4..].into();
        match &packet {
            Connectionless::Query { token, application, .. } => {
                self.numbers([
                    ("command", 2),
                    ("token", *token),
                    ("query_type", application.map_or(2, |_| 1)),
                ]);
                self.guids(Guid::NIL, application.unwrap_or(Guid::NIL));
            }
            Connectionless::Response { token, data, description } => {
                self.numbers([("command", 3), ("token", *token)]);
                self.description(data, description);
            }
            Connectionless::PathTest { id, key } => {
                // These four are not in the packet, and are right if they make its key.
                let [sender, target] =
                    ["sender_dpnid", "target_dpnid"].map(|name| number(stated[name]) as u32);
                let [application, instance] =
                    ["application", "instance"].map(|name| stated[name].parse().unwrap());
                assert_eq!(path_test_key(PlayerId(sender), PlayerId(target), application, instance), *key);
                self.numbers([("sender_dpnid", sender), ("target_dpnid", target)]);
                self.guids(instance, application);
                self.numbers([("lead", 0), ("command", 5), ("msg_id", u64::from(*id)), ("key", *key)]);
            }
        }
        packet.encode()
    }

    fn description(&mut self, reply: &Vec<u8>, session: &Description) {
        self.numbers([("desc_size", Description::SIZE), ("flags", session.flags)]);
        self.numbers([("max_players", session.max_players), ("current_players", session.current_players)]);
        self.texts([("session_name", &session.name), ("password", &session.password)]);
        self.blobs([
            ("reply", reply),
            ("reserved", &session.reserved),
            ("app_reserved", &session.application_reserved),
        ]);
        self.guids(session.instance, session.application);
    }

    fn entry(&mut self, index: usize, entry: &Entry) {
        self.prefix = format!("entry{index}.");
        self.numbers([("dpnid", entry.dpnid), ("owner", entry.owner), ("flags", entry.flags)]);
        self.numbers([("version", entry.version), ("dnet_version", entry.dnet_version)]);
        self.texts([("name", &entry.name)]);
        self.blobs([("data", &entry.data)]);
        self.url(&entry.url);
        self.prefix.clear();
    }

    fn url(&mut self, text: &str) {
        let mut wire = Vec::new();
        if !text.is_empty() {
            assert_eq!(url::write(url::parse(text).expect("an address")), text);
            wire = format!("{text}\0").into();
        }
        self.put("url", Value::Blob(format!("{text:?}"), wire));
    }

    fn texts<const N: usize>(&mut self, texts: [(&str, &String); N]) {
        for (name, text) in texts {
            let units = text.encode_utf16().chain([0]).filter(|_| !text.is_empty());
            self.put(name, Value::Blob(format!("{text:?}"), units.flat_map(u16::to_le_bytes).collect()));
        }
    }

    fn blobs<const N: usize>(&mut self, blobs: [(&str, &Vec<u8>); N]) {
        blobs.into_iter().for_each(|(name, blob)| self.put(name, Value::Blob(hex(blob), blob.clone())));
    }

    fn guids(&mut self, instance: Guid, application: Guid) {
        self.put("instance", Value::Text(instance.to_string()));
        self.put("application", Value::Text(application.to_string()));
    }

    fn numbers<T: Into<u64>, const N: usize>(&mut self, numbers: [(&str, T); N]) {
        numbers.into_iter().for_each(|(name, number)| self.put(name, Value::Number(number.into())));
    }

    fn put(&mut self, name: &str, value: Value) {
        self.fields.insert(format!("{}{name}", self.prefix), value);
    }
}

fn shown(part: &Part<'_>) -> String {
    let word = |flag: u8, word| if part.flags & flag == 0 { "" } else { word };
    let text = String::from_utf8_lossy(part.bytes);
    format!("{text:?}{}{}", word(command::RELIABLE, " reliable"), word(command::SEQUENTIAL, " sequential"))
}

/// Splits `fields` at the spaces outside quotes and brackets. `a={b=1}` gives `a.b`, and `(this)` is a remark.
fn stated<'a>(prefix: &str, fields: &'a str) -> Stated<'a> {
    let (mut quoted, mut depth) = (false, 0);
    let words = fields.split(|next| {
        match next {
            '"' => quoted = !quoted,
            '(' | '[' | '{' if !quoted => depth += 1,
            ')' | ']' | '}' if !quoted => depth -= 1,
            _ => {}
        }
        next == ' ' && !quoted && depth == 0
    });
    let mut all = Stated::new();
    for word in words.filter(|word| !word.starts_with('(')) {
        let (name, value) = word.split_once('=').expect(word);
        match value.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')) {
            Some(inner) => all.extend(stated(&format!("{name}."), inner)),
            None => _ = all.insert(format!("{prefix}{name}"), value),
        }
    }
    all
}

fn number(text: &str) -> u64 {
    text.strip_prefix("0x")
        .map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16))
        .expect(text)
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn unhex(text: &str) -> Vec<u8> {
    (0..text.len()).step_by(2).map(|at| u8::from_str_radix(&text[at..at + 2], 16).expect(text)).collect()
}
