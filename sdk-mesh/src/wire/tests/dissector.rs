//! What real peers send, as read by Wireshark's `dpnet` dissector. No expected value comes from our decoders.

use std::time::{Duration, Instant};

use super::capture::{LOST, Packet, Recorder};
use crate::{Event, Guid, Peer, PeerBuilder, SendFlags, Target, find};

const PATIENCE: Duration = Duration::from_secs(120);

const APPLICATION: Guid = Guid::from_u128(0x0102_0304_0506_0708_090a_0b0c_0d0e_0f10);
const INSTANCE: Guid = Guid::from_u128(0x1112_1314_1516_1718_191a_1b1c_1d1e_1f20);

const COMMAND_FIELDS: &str = "command cframe.control cframe.msg_id cframe.rsp_id cframe.protocol cframe.session
    cframe.timestamp cframe.nseq cframe.nrcv cframe.flags cframe.sack.mask1 cframe.sack.mask2 cframe.send.mask1
    cframe.send.mask2 cframe.sender_secret cframe.receiver_secret cframe.sign_opt cframe.echo_time";

const SEARCH_FIELDS: &str = "command payload type application instance desc_size desc_flags max_players
    current_players session_name password_offset password_size application_data";

const CONNECT: u64 = 1;
const CONNECTED: u64 = 2;
const CONNECTED_SIGNED: u64 = 3;
const SACK: u64 = 6;

/// With and without POLL.
const ASKS: u64 = 0x88;
const ANSWERS: u64 = 0x80;

fn builder() -> PeerBuilder {
    Peer::builder(APPLICATION).instance(INSTANCE).listen("127.0.0.1:0").timeout(Duration::from_secs(30))
}

fn host(builder: PeerBuilder) -> (Peer, Recorder) {
    let host = builder.host("127.0.0.1:0").unwrap();
    let recorder = Recorder::start(host.local_address());
    (host, recorder)
}

fn join(recorder: &Recorder) -> Peer {
    let guest = builder().connect(&recorder.address()).unwrap();
    wait_for(&guest, |event| matches!(event, Event::Connected { .. }));
    guest
}

fn wait_for(peer: &Peer, wanted: impl Fn(&Event) -> bool) {
    loop {
        assert!(peer.wait(PATIENCE), "the event did not come");
        match peer.poll() {
            Some(event) if wanted(&event) => return,
            Some(Event::Terminated(why)) => panic!("the session ended: {why:?}"),
            _ => {}
        }
    }
}

/// Leaves while the relay still forwards, so that nobody waits for a timeout.
fn finish(guest: Peer, host: Peer, recorder: Recorder) -> Vec<Packet> {
    drop(guest);
    drop(host);
    recorder.dissect(COMMAND_FIELDS)
}

fn frames(packets: &[Packet], from_host: bool, opcode: u64) -> impl Iterator<Item = &Packet> {
    packets
        .iter()
        .filter(move |one| one.from_host == from_host && one.number("cframe.control") == Some(opcode))
}

#[track_caller]
fn expect(packet: &Packet, fields: &[(&str, u64)]) {
    for (name, value) in fields {
        assert_eq!(packet.number(name), Some(*value), "{name} of {:02x?}", packet.bytes);
    }
}

/// Checks the three steps of a handshake whose last two have `opcode`, and returns those two.
fn handshake(packets: &[Packet], opcode: u64) -> (&Packet, &Packet) {
    let connect = frames(packets, false, CONNECT).next().expect("CONNECT");
    let accept = frames(packets, true, opcode).next().expect("the listener's answer");
    let confirm = frames(packets, false, opcode).next().expect("the connector's answer");
    // A keep-alive ends with the session id.
    let keep_alive = packets.iter().find(|packet| packet.bytes[0] & 1 != 0 && packet.bytes[1] & 2 != 0);
    let session = u32::from_le_bytes(*keep_alive.expect("a keep-alive").bytes.last_chunk().unwrap());
    assert_ne!(session, 0);
    for packet in [connect, accept, confirm] {
        expect(packet, &[("cframe.protocol", 0x0001_0006), ("cframe.session", session.into())]);
    }
    for packet in [connect, accept] {
        expect(packet, &[("command", ASKS), ("cframe.msg_id", 0), ("cframe.rsp_id", 0)]);
    }
    expect(
        confirm,
        &[("command", ANSWERS), ("cframe.msg_id", frames(packets, false, CONNECT).count() as u64)],
    );
    expect_echo(packets, confirm, "cframe.rsp_id", "cframe.msg_id");
    (accept, confirm)
}

/// On a busy machine the listener answers more than once, and the connector may confirm any of those answers.
#[track_caller]
fn expect_echo(packets: &[Packet], confirm: &Packet, echo: &str, original: &str) {
    let answers = frames(packets, true, confirm.number("cframe.control").unwrap());
    let said: Vec<_> = answers.filter_map(|answer| answer.number(original)).collect();
    assert!(said.contains(&confirm.number(echo).unwrap()), "{echo} of {:02x?}", confirm.bytes);
}

#[test]
#[ignore = "needs tshark, and `cargo xtask test tshark` runs it"]
fn tshark_reads_a_handshake() {
    let (host, recorder) = host(builder());
    handshake(&finish(join(&recorder), host, recorder), CONNECTED);
}

#[test]
#[ignore = "needs tshark, and `cargo xtask test tshark` runs it"]
fn tshark_reads_a_signed_handshake() {
    let (host, recorder) = host(builder().signing(true));
    let packets = finish(join(&recorder), host, recorder);
    let (accept, confirm) = handshake(&packets, CONNECTED_SIGNED);
    expect(accept, &[("cframe.sign_opt", 1), ("cframe.sender_secret", 0), ("cframe.receiver_secret", 0)]);
    expect(confirm, &[("cframe.sign_opt", 1)]);
    expect_echo(&packets, confirm, "cframe.echo_time", "cframe.timestamp");
    // With fast signing, a SACK ends with its sender's secret. Wireshark shows a secret's bytes in the wire's order.
    for (from_host, secret) in [(false, "cframe.sender_secret"), (true, "cframe.receiver_secret")] {
        let sack = frames(&packets, from_host, SACK).next().expect("a SACK");
        expect(confirm, &[(secret, u64::from_be_bytes(*sack.bytes.last_chunk().unwrap()))]);
    }
}

#[test]
#[ignore = "needs tshark, and `cargo xtask test tshark` runs it"]
fn tshark_reads_acknowledgements_with_each_mask_word() {
    for kept in [3, 40] {
        // On a busy machine a timer may go off within the burst, and then the masks rightly differ.
        let deadline = Instant::now() + PATIENCE;
        while let Err(missing) = acknowledges_a_loss(kept) {
            assert!(
                Instant::now() < deadline,
                "with {kept} frames after the lost one, no SACK had {missing}"
            );
        }
    }
}

/// Loses an unreliable frame ahead of `kept` others. The host must name those, and the guest the lost one.
fn acknowledges_a_loss(kept: u8) -> Result<(), &'static str> {
    let (host, recorder) = host(builder());
    let guest = join(&recorder);
    let to_host = Target::Player(guest.players().iter().find(|player| player.is_host).unwrap().id);
    let burst = |messages: &[&[u8]], flags: SendFlags| {
        let (last, others) = messages.split_last().unwrap();
        others.iter().for_each(|message| _ = guest.send(to_host, message, flags).unwrap());
        guest.send(to_host, last, flags | SendFlags::COMPLETION).unwrap();
        wait_for(&guest, |event| matches!(event, Event::Completed { .. }));
    };
    // Two of these do not fit in a frame, and the first burst opens the congestion window.
    let message = &[0; 700][..];
    burst(&[message; 64], SendFlags::GUARANTEED);
    burst(&[vec![&[message, LOST].concat()[..]], vec![message; kept.into()]].concat(), SendFlags::NONE);
    let packets = finish(guest, host, recorder);

    let lost = packets.iter().find(|packet| packet.bytes.ends_with(LOST)).ok_or("a cause")?.bytes[2];
    let has = |from_host, (counter, number): (&str, u8), name: &str, mask: u64| {
        let half = |sack: &Packet, half| sack.number(&format!("cframe.{name}.mask{half}")).unwrap_or(0);
        let mut sacks = frames(&packets, from_host, SACK);
        sacks.any(|sack| {
            sack.number(counter) == Some(number.into()) && half(sack, 1) | half(sack, 2) << 32 == mask
        })
    };
    let after = lost.wrapping_add(1 + kept);
    let wanted = [
        (has(true, ("cframe.nrcv", lost), "sack", (1 << kept) - 1), "the mask of the frames that arrived"),
        (has(false, ("cframe.nseq", after), "send", 1 << kept), "the mask of the frame that was given up"),
        (has(true, ("cframe.nrcv", after), "sack", 0), "the number after them all"),
    ];
    wanted.into_iter().try_for_each(|(is_there, what)| is_there.then_some(()).ok_or(what))
}

#[test]
#[ignore = "needs tshark, and `cargo xtask test tshark` runs it"]
fn tshark_reads_searches_and_their_answers() {
    let options =
        builder().session_name("Café 9").session_data([0xab, 0xcd]).max_players(12).password("secret");
    let (_host, recorder) = host(options);
    for application in [None, Some(APPLICATION)] {
        let deadline = Instant::now() + PATIENCE;
        while find(&recorder.address(), application, Duration::from_millis(100)).unwrap().is_empty() {
            assert!(Instant::now() < deadline, "the host did not answer");
        }
    }
    let (answers, queries): (Vec<_>, Vec<_>) =
        recorder.dissect(SEARCH_FIELDS).into_iter().partition(|one| one.from_host);

    let (for_any, for_ours) = (&queries[0], queries.last().unwrap());
    expect(for_any, &[("command", 2), ("type", 2)]);
    expect(for_ours, &[("command", 2), ("type", 1)]);
    // Wireshark 4.0 reads this one GUID as big-endian, although the specification lays out all alike.
    let swapped = Guid::from_u128(u128::from_be_bytes(APPLICATION.to_windows_bytes()));
    assert!([APPLICATION, swapped].contains(&for_ours.text("application").parse().unwrap()));

    assert!(answers.len() >= 2);
    for answer in &answers {
        assert!(
            queries.iter().any(|query| query.text("payload") == answer.text("payload")),
            "an unasked token"
        );
        // The flags say: migration, not on port 6073, and a password.
        expect(answer, &[("command", 3), ("desc_size", 80), ("desc_flags", 0x04 | 0x40 | 0x80)]);
        expect(
            answer,
            &[("max_players", 12), ("current_players", 1), ("password_offset", 0), ("password_size", 0)],
        );
        assert_eq!(answer.text("session_name"), "Café 9");
        assert_eq!(answer.text("application_data"), "abcd");
        assert_eq!(answer.text("instance"), INSTANCE.to_string());
        assert_eq!(answer.text("application"), APPLICATION.to_string());
    }
}
