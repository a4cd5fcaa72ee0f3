//! Random histories of meshes at 20% loss with reordering.

use std::collections::{BTreeMap, BTreeSet};

use super::network::{Network, bad, ms};
use crate::session::member::Member;
use crate::{Departure, GroupLifetime, PlayerId, Refusal, RequestId, SendFlags, Target, Termination};

const PASSWORD: &str = "open sesame";

/// What the histories must come to between them. Each is noted from the peers' state, and not from the dice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Mishap {
    Leave,
    Crash,
    Cut,
    CutFromHost,
    Kick,
    RefusedJoin,
    HostLeaves,
    HostCrashes,
    HostGoneDuringJoin,
    HeirGoneDuringMigration,
}

const MISHAPS: usize = Mishap::HeirGoneDuringMigration as usize + 1;

/// One history, and what each game did in it.
struct Story {
    net: Network,
    rng: fastrand::Rng,
    /// The guaranteed messages from each peer to each player.
    sent: BTreeMap<(usize, PlayerId), Vec<Vec<u8>>>,
    messages: u32,
    requests: Vec<(usize, RequestId)>,
    /// The peers that were given a cause to end.
    doomed: BTreeSet<usize>,
    mishaps: Vec<Mishap>,
}

impl Story {
    fn join(&mut self, host: usize) -> usize {
        self.net.join(host, |settings| settings.password = PASSWORD.into())
    }

    fn players(&self) -> Vec<usize> {
        self.net.living().into_iter().filter(|peer| self.net.peers[*peer].node.member().is_some()).collect()
    }

    /// Lets the games send and change groups for up to this long.
    fn play(&mut self, millis: u64) {
        for _ in 0..4 {
            if let Some(peer) = self.rng.choice(self.players()) {
                self.send(peer);
                self.ask(peer);
            }
            self.net.run(ms(self.rng.u64(0..=millis / 4)));
        }
    }

    fn send(&mut self, peer: usize) {
        let (players, groups) = (self.net.peers[peer].node.players(), self.net.peers[peer].node.groups());
        let (to, recipients) = match (self.rng.u8(..3), self.rng.choice(groups), self.rng.choice(&players)) {
            (0, Some(group), _) => (Target::Group(group.id), group.members),
            (1, _, Some(player)) => (Target::Player(player.id), vec![player.id]),
            _ => (Target::All, players.iter().map(|player| player.id).collect()),
        };
        let kinds = [
            (b's', SendFlags::GUARANTEED),
            (b'n', SendFlags::GUARANTEED | SendFlags::NON_SEQUENTIAL),
            (b'u', SendFlags::NONE),
        ];
        for _ in 0..3 {
            let (kind, flags) = kinds[self.rng.usize(..5).saturating_sub(2)];
            self.messages += 1;
            let mut bytes = [&[kind][..], &self.messages.to_be_bytes()].concat();
            bytes.resize(if self.rng.u8(..12) == 0 { 3000 } else { self.rng.usize(5..60) }, self.rng.u8(..));
            let request =
                self.net.call(peer, |node, now| node.send(now, to, &bytes, flags | SendFlags::COMPLETION));
            self.requests.push((peer, request.unwrap()));
            recipients
                .iter()
                .for_each(|player| self.sent.entry((peer, *player)).or_default().push(bytes.clone()));
        }
    }

    fn ask(&mut self, peer: usize) {
        let node = &self.net.peers[peer].node;
        let (group, player) = (self.rng.choice(node.groups()), self.rng.choice(node.players()).unwrap().id);
        let (name, choice) = (format!("name {}", self.rng.u16(..)), self.rng.u8(..9));
        let request = self.net.call(peer, |node, now| match (choice, group) {
            (0..=2, Some(group)) => node.add_member(now, group.id, player),
            (3, Some(group)) => node.remove_member(now, group.id, *group.members.first().unwrap_or(&player)),
            (4, Some(group)) => node.set_info(now, Some(group.id), &name, &[choice]),
            (5, Some(group)) => node.destroy_group(now, group.id),
            (6, _) => node.set_info(now, None, &name, &[choice]),
            (7, _) => node.create_group(now, &name, &[], GroupLifetime::UntilEmpty),
            _ => node.create_group(now, &name, &[choice], GroupLifetime::Session),
        });
        self.requests.push((peer, request.unwrap()));
    }

    fn remove(&mut self, peer: usize) {
        self.doomed.insert(peer);
        let (is_host, crashes) = (self.net.hosts().contains(&peer), self.rng.bool());
        let others = self.net.living().into_iter().filter(|other| *other != peer);
        let others: Vec<&Member> = others.filter_map(|other| self.net.try_member(other)).collect();
        if is_host && others.iter().any(|member| !member.is_connected()) {
            self.mishaps.push(Mishap::HostGoneDuringJoin);
        }
        let id = self.net.id(peer);
        if others.iter().any(|member| member.is_between_hosts() && member.leader() == Some(id)) {
            self.mishaps.push(Mishap::HeirGoneDuringMigration);
        }
        self.mishaps.push(match (is_host, crashes) {
            (false, false) => Mishap::Leave,
            (false, true) => Mishap::Crash,
            (true, false) => Mishap::HostLeaves,
            (true, true) => Mishap::HostCrashes,
        });
        if crashes { self.net.crash(peer) } else { self.net.call(peer, |node, now| node.close(now)) }
    }

    fn mishap(&mut self, kind: u64) {
        let host = self.net.hosts()[0];
        let mut others: Vec<_> = self.players().into_iter().filter(|peer| *peer != host).collect();
        self.rng.shuffle(&mut others);
        match (kind, &others[..]) {
            (0, &[peer, ..]) => self.remove(peer),
            (1, &[one, other, ..]) => {
                self.net.cut(one, other);
                self.doomed.extend([one, other]);
                self.play(2000);
                self.net.until(|net| net.living().len() == others.len());
                self.net.settle();
                assert_eq!(self.net.living().len(), others.len(), "exactly one end of a cut goes");
                self.mishaps.push(Mishap::Cut);
            }
            (2, _) => {
                let refused = self.net.join(host, |_| {});
                self.doomed.insert(refused);
                self.join(host);
                assert!(matches!(
                    self.net.ending(refused),
                    Termination::Refused { why: Refusal::WrongPassword, .. }
                ));
                self.mishaps.push(Mishap::RefusedJoin);
            }
            (3, [_, ..]) => self.remove(host),
            // The host dies at any moment of two joins.
            (4, [_, ..]) => {
                let joiners = [self.join(host), self.join(host)];
                self.doomed.extend(joiners);
                self.play(1500);
                self.remove(host);
            }
            // Its heir dies at any moment of taking over.
            (5, [_, _, ..]) => {
                let heir_id = self.net.member(host).table.player_ids().nth(1).unwrap();
                let heir = *others.iter().find(|peer| self.net.id(**peer) == heir_id).unwrap();
                self.remove(host);
                self.net.until(|net| net.member(heir).leader().is_none());
                self.play(600);
                self.remove(heir);
            }
            // One player loses the host, which the rest still have.
            (6, &[peer, _, ..]) => {
                self.net.cut(peer, host);
                self.doomed.insert(peer);
                assert_eq!(self.net.ending(peer), Termination::HostLost);
                self.mishaps.push(Mishap::CutFromHost);
            }
            (7, &[peer, ..]) => {
                let player = self.net.id(peer);
                self.net.call(host, |node, now| node.kick(now, player, b"out")).unwrap();
                self.doomed.insert(peer);
                self.mishaps.push(Mishap::Kick);
            }
            _ => _ = self.join(host),
        }
    }

    fn check_deliveries(&self) {
        let living = self.net.living();
        for (receiver, peer) in self.net.peers.iter().enumerate() {
            assert!(
                living.contains(&receiver) || self.doomed.contains(&receiver),
                "{receiver} ended for no cause"
            );
            let Some(me) = peer.game.me else { continue };
            for (sender, other) in self.net.peers.iter().enumerate() {
                let Some(id) = other.game.me else { continue };
                let has_flushed = other.game.ended == Some(Termination::Closed { flushed: true })
                    && peer.game.departed.get(&id) == Some(&Departure::Left);
                let is_whole = living.contains(&receiver) && (living.contains(&sender) || has_flushed);
                let sent = self.sent.get(&(sender, me)).map_or(&[][..], Vec::as_slice);
                for kind in *b"snu" {
                    let of_kind = |all: &[Vec<u8>]| {
                        all.iter().filter(|bytes| bytes[0] == kind).cloned().collect::<Vec<_>>()
                    };
                    let (sent, mut got) = (of_kind(sent), of_kind(peer.game.data_from(id)));
                    if kind == b'n' {
                        got.sort();
                    }
                    let context = format!(
                        "kind {} from {sender} to {receiver}: {} of {}",
                        kind as char,
                        got.len(),
                        sent.len()
                    );
                    assert!(
                        got.is_sorted_by(|a, b| a < b) && got.iter().all(|bytes| sent.contains(bytes)),
                        "{context}"
                    );
                    assert!(kind != b's' || sent.starts_with(&got), "{context}");
                    assert!(kind == b'u' || !is_whole || got == sent, "{context}");
                }
            }
        }
    }
}

fn tell(seed: u64) -> Vec<Mishap> {
    let net = Network::new(bad(), seed, |settings| {
        (settings.password, settings.signing) = (PASSWORD.into(), seed % 2 == 1)
    });
    let rng = fastrand::Rng::with_seed(seed);
    let mut story = Story {
        net,
        rng,
        sent: BTreeMap::new(),
        messages: 0,
        requests: Vec::new(),
        doomed: BTreeSet::new(),
        mishaps: Vec::new(),
    };
    let size = 2 + seed as usize % 15;
    for _ in 1..size {
        story.join(0);
        story.play(200);
    }
    story.net.settle();
    assert_eq!(story.net.living().len(), size);
    for round in 0..4 {
        story.play(400);
        story.mishap((seed + round * 3) % 8);
        story.play(3000);
        story.net.settle();
    }
    let requests = std::mem::take(&mut story.requests);
    let is_over = |net: &Network, (peer, request): &(usize, _)| {
        net.peers[*peer].has_crashed || net.game(*peer).completed.contains_key(request)
    };
    for request in &requests {
        story.net.until(|net| is_over(net, request));
    }
    // An acknowledged message may still wait behind an unreliable one that was lost.
    story.net.run(ms(3000));
    story.net.settle();
    story.check_deliveries();
    story.mishaps
}

/// `LANEWIRE_MESH_SEEDS=100..2000` tries others. Fifteen in a row have every size.
#[test]
fn meshes_of_2_to_16_peers_keep_one_table_and_deliver_through_every_mishap() {
    let chosen = std::env::var("LANEWIRE_MESH_SEEDS").ok();
    let (first, end) = chosen.as_deref().unwrap_or("0..15").split_once("..").expect("a range of seeds");
    let mut reached = BTreeMap::<_, u32>::new();
    for mishap in (first.parse().unwrap()..end.parse().unwrap()).flat_map(tell) {
        *reached.entry(mishap).or_default() += 1;
    }
    println!("{reached:?}");
    assert!(chosen.is_some() || reached.len() == MISHAPS, "a mishap never happened");
}
