//! Whole peers in a session, on a network in memory, any of which may say anything to any other.
//!
//! An input is a byte of options and then steps. A step is its kind, a byte that picks two peers, a 16-bit length,
//! and that many bytes.

use std::time::Duration;

use super::examples::{self, APPLICATION, INSTANCE, PLAYERS};
use super::network::{FIRST_CORE_BYTE, Network, PEERS};
use crate::session::Settings;
use crate::wire::connectionless::Connectionless;
use crate::wire::message::Message;
use crate::{GroupLifetime, SendFlags, Target};

/// The bytes arrive as a datagram with one peer's address.
const DATAGRAM: u8 = 0;
/// One peer sends the bytes: as a message of the session layer if they start like one, and else as the game's.
const MESSAGE: u8 = 1;
/// Time passes, by a twentieth of a second for each unit of the first byte.
const WAIT: u8 = 2;
/// The path between two peers breaks, or mends.
const CUT: u8 = 3;
/// A new peer takes one's address, and asks to join the other.
const JOIN: u8 = 4;
/// One's game makes the call that the first byte picks.
const CALL: u8 = 5;
const KINDS: u8 = 6;

/// With this in its kind, what a step causes is still to be sent when the next one happens.
const HURRIED: u8 = 0x80;

const MAX_STEPS: usize = 32;

/// A longer message would be cut into frames, which the network does not relabel.
const MAX_STEP: usize = 1024;

/// Plays the script `input`, and then has every peer leave.
pub fn run(input: &[u8]) {
    let Some((&options, mut script)) = input.split_first() else { return };
    let has = |bit: u8| options >> bit & 1 != 0;
    let mut network = Network::new(Settings {
        instance: INSTANCE,
        signing: has(0),
        host_migration: !has(1),
        vet_joins: has(2),
        vet_addresses: has(3),
        ..Settings::new(APPLICATION)
    });
    for joiner in 1..PLAYERS.len() {
        network.join(joiner, 0);
        network.wait(Duration::from_millis(200));
    }
    assert_eq!(network.players(), PLAYERS, "the session did not form");

    for _ in 0..MAX_STEPS {
        let Some((&[kind, pair, low, high], rest)) = script.split_first_chunk() else { break };
        let bytes;
        (bytes, script) =
            rest.split_at((usize::from(u16::from_le_bytes([low, high])) % MAX_STEP).min(rest.len()));
        let (from, to) = (usize::from(pair >> 4) % PEERS, usize::from(pair) % PEERS);
        step(&mut network, (kind & !HURRIED) % KINDS, from, to, bytes);
        if kind & HURRIED == 0 {
            network.settle();
        }
    }
    network.finish();
}

fn step(network: &mut Network, kind: u8, from: usize, to: usize, bytes: &[u8]) {
    let first = bytes.first().copied().unwrap_or(0);
    match kind {
        DATAGRAM => network.deliver(from, to, bytes),
        WAIT => network.wait(Duration::from_millis(50) * first.into()),
        CUT => network.toggle_path(from, to),
        JOIN if from != to => network.join(from, to),
        MESSAGE | CALL => {
            let (now, Some(other), Some(node)) = (network.now(), network.player(to), network.node(from))
            else {
                return;
            };
            let group = node.groups().first().map(|group| group.id);
            // A call may be refused, as any game's may.
            _ = match (kind, first % 8, group) {
                (MESSAGE, ..) => node.send(now, other.into(), bytes, SendFlags::GUARANTEED).map(drop),
                (_, 0, _) => {
                    node.send(now, Target::All, &[FIRST_CORE_BYTE - 1; 3000], SendFlags::COMPLETION).map(drop)
                }
                (_, 1, _) => node.set_info(now, group, "renamed", bytes).map(drop),
                (_, 2, _) => node.kick(now, other, bytes),
                (_, 3, _) => return node.close(now),
                (_, 4, Some(group)) => node.add_member(now, group, other).map(drop),
                (_, 5, Some(group)) => node.remove_member(now, group, other).map(drop),
                (_, 6, Some(group)) => node.destroy_group(now, group).map(drop),
                _ => node.create_group(now, "group", bytes, GroupLifetime::UntilEmpty).map(drop),
            };
        }
        _ => {}
    }
}

/// Every kind of packet in each direction, alone and amid a join or a migration, and the game's calls.
pub fn seeds() -> Vec<Vec<u8>> {
    let step = |kind: u8, pair: u8, bytes: &[u8]| {
        [&[kind, pair], &(bytes.len() as u16).to_le_bytes()[..], bytes].concat()
    };
    let script = |options: u8, steps: &[&[u8]]| [&[options], &steps.concat()[..]].concat();
    let (join, long_wait) = (step(JOIN | HURRIED, 0x30, &[]), step(WAIT, 0, &[200]));
    let [leave, add, create] = [3, 4, 7].map(|call| step(CALL, 0x01, &[call]));
    let mut seeds = Vec::new();
    for message in examples::messages().iter().map(Message::encode) {
        let [down, up, across] = [0x01, 0x10, 0x21].map(|pair| step(MESSAGE, pair, &message));
        seeds.push(script(0, &[&down, &across, &up]));
        seeds.push(script(0b1101, &[&create, &add, &join, &up, &down, &leave]));
        seeds.push(script(0, &[&step(CUT, 0x01, &[]), &long_wait, &across, &step(MESSAGE, 0x12, &message)]));
    }
    for datagram in
        examples::frames().into_iter().chain(examples::connectionless().iter().map(Connectionless::encode))
    {
        let [down, up, stranger] = [0x01, 0x10, 0x30].map(|pair| step(DATAGRAM, pair, &datagram));
        seeds.push(script(0, &[&down, &up, &stranger, &step(CALL, 0x00, &[0])]));
    }
    seeds.extend((0..8).map(|call| script(0, &[&create, &add, &step(CALL, 0x02, &[call]), &join])));
    seeds
}
