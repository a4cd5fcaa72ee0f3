//! What no published packet shows: the layout of each message, and what becomes of malformed ones.

use crate::fuzz::examples::{self, PLAYERS};
use crate::wire::connectionless::Connectionless;
use crate::wire::message::{Change, Description, Entry, Message, Op};
use crate::wire::url;

fn bytes(words: &[u32], blobs: &[u8]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).chain(blobs.iter().copied()).collect()
}

#[test]
fn every_kind_of_message_survives_a_round_trip_and_no_part_of_one_is_taken_for_it() {
    let mut kinds = Vec::new();
    for message in examples::messages() {
        let whole = message.encode();
        assert_eq!(Message::decode(&whole).as_ref(), Some(&message));
        // This one's bytes run to the end, whatever its length.
        let shortest = if matches!(message, Message::ReqProcessCompletion { .. }) { 8 } else { whole.len() };
        assert!((0..shortest).all(|len| Message::decode(&whole[..len]).is_none()), "{message:?}");
        kinds.push(whole[0]);
    }
    kinds.sort_unstable();
    assert_eq!(kinds, (0xc1..=0xce).chain(0xd0..=0xdb).chain(0xdf..=0xe4).collect::<Vec<u8>>());
}

#[test]
fn fields_are_in_the_order_of_the_specification() {
    let ([host, second, third], group) = (PLAYERS.map(|player| player.0), 0x70_0005);
    let written: Vec<_> = examples::messages().iter().map(Message::encode).collect();
    for expected in [
        bytes(&[0xc5, 0x8015_8260, 12, 2], b"no"),
        bytes(&[0xc6, third, 7, 0], b""),
        bytes(&[0xc9, 7, 0], b""),
        bytes(&[0xcd, host, second], b""),
        bytes(&[0xd1, third, 7, 0, 2], b""),
        bytes(&[0xd2, 9, 1, 3, 31, 10, 28, 3], b"redR\0e\0d\0s\0\0\0"),
        bytes(&[0xd3, 9, group, second], b""),
        bytes(&[0xd4, 9, group, second], b""),
        bytes(&[0xd5, 9, group, 0], b""),
        bytes(&[0xd6, 9, second, 2, 0, 0, 0, 0], b""),
        bytes(&[0xd7, third, 9, group, third, 0x10, 7, 0, 8, 60, 6, 56, 4, 0, 0], b"blueB\0o\0\0\0"),
        bytes(&[0xd8, group, 7, 0, third, 9], b""),
        bytes(&[0xd9, group, second, 7, 0, third, 9], b""),
        bytes(&[0xda, group, second, 7, 0, third, 9], b""),
        bytes(&[0xdb, 9, second, 7, 0, 3, 43, 10, 40, 3, third], b"redR\0e\0d\0s\0\0\0"),
        bytes(&[0xdf, 8, 3], b"bye"),
        bytes(&[0xe0, 9], b"confirm"),
        bytes(&[0xe2, 9, third], b""),
    ] {
        assert_eq!(written.iter().find(|message| message[0] == expected[0]), Some(&expected));
    }
}

#[test]
fn a_list_of_operations_skips_empty_descriptors_and_holds_nothing_else() {
    let ops = vec![Op { version: 7, change: Change::InstructConnect { joiner: PLAYERS[1] } }];
    let list = |kind| bytes(&[0xcc, 2, 0, 0, 0, kind, 28, 12, PLAYERS[1].0, 7, 0], b"");
    assert_eq!(Message::decode(&list(0xc6)), Some(Message::AckNameTableOp { ops }));
    assert_eq!(Message::decode(&list(0xc9)), None);
    assert_eq!(Message::decode(&list(0xcc)), None);
}

#[test]
fn references_and_counts_must_fit_the_message() {
    for (offset, size) in [(8, 4), (12, 1), (u32::MAX, 2), (2, u32::MAX)] {
        assert_eq!(Message::decode(&bytes(&[0xdf, offset, size], b"bye")), None);
    }
    assert_eq!(Message::decode(&bytes(&[0xcc, u32::MAX], &[0; 120])), None);
}

#[test]
fn overlapping_references_do_not_multiply_a_message() {
    let entry = Entry { data: vec![1; 1000], ..examples::entry(1, 2) };
    let body = &Message::Op(Op { version: 2, change: Change::AddPlayer(entry) }).encode()[4..];
    let list = |count: u32| {
        let descriptors = [0xd0, 4 + 12 * count, body.len() as u32].repeat(count as usize);
        Message::decode(&bytes(&[&[0xcc, count], &descriptors[..]].concat(), body))
    };
    assert!(list(1).is_some());
    assert_eq!(list(2), None);
}

#[test]
fn text_ends_at_its_first_nul_and_what_is_not_utf16_is_replaced() {
    let name = |text: &[u8]| match Message::decode(&bytes(
        &[0xd0, 1, 0, 0, 2, 0, 8, 48, text.len() as u32, 0, 0, 0, 0],
        text,
    )) {
        Some(Message::Op(Op { change: Change::AddPlayer(entry), .. })) => entry.name,
        other => panic!("{other:?}"),
    };
    assert_eq!(name(b"a\0\0\0b\0\0\0"), "a");
    assert_eq!(name(b"a\0b\0c"), "ab");
    assert_eq!(name(b"\0\xd8a\0\0\0"), "\u{fffd}a");
}

#[test]
fn an_answer_to_a_search_leaves_out_the_password() {
    let answer = |description| Connectionless::Response { token: 1, data: b"last".into(), description };
    let written = answer(examples::description()).encode();
    assert_eq!(&written[92..], b"S\0e\0s\0s\0i\0o\0n\0\0\0levellast");
    let public = Description { password: String::new(), reserved: Vec::new(), ..examples::description() };
    assert_eq!(Connectionless::decode(&written), Some(answer(public)));
}

#[test]
fn a_url_gives_an_address_only_if_it_is_literal_and_of_the_ip_provider() {
    let start = "x-directplay:/provider=%7BEBFE7BA0-628D-11D2-AE0F-006097B01411%7D";
    for (rest, address) in [
        (";port=0002302;device=%7B1%7D;hostname=192.0.2.1#;port=1", "192.0.2.1:2302"),
        (";hostname=2001:db8::1;port=9", "[2001:db8::1]:9"),
        (";hostname=[2001%3Adb8%3a%3A1];port=9;", "[2001:db8::1]:9"),
    ] {
        assert_eq!(url::parse(&format!("{start}{rest}")), Some(address.parse().unwrap()), "{rest}");
    }
    let good = url::write("192.0.2.1:9".parse().unwrap());
    assert_eq!(good, format!("{start};hostname=192.0.2.1;port=9"));
    for (from, to) in [
        ("192.0.2.1", "localhost"),
        ("192.0.2.1", "%é"),
        (":/", "://"),
        ("EBFE7BA0", "53934290"),
        ("port=9", "port=65536"),
        (";port", "#;port"),
    ] {
        assert_eq!(url::parse(&good.replace(from, to)), None, "{to}");
    }
}
