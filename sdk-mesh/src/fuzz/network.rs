//! The network in memory that the session's fuzz target plays on, and what must hold there whatever is sent.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::time::Duration;

use crate::reliable::Route;
use crate::session::{Node, Settings};
use crate::wire::coalesce;
use crate::wire::connectionless::Connectionless;
use crate::wire::frame::command::{END_MSG, NEW_MSG, USER_1};
use crate::wire::frame::{Data, Frame, control};
use crate::{Event, GroupId, PlayerId};

pub(super) const PEERS: usize = 4;

/// A game's message that starts with this byte or a higher one is relabelled on its way as the session layer's.
/// So a script can make a peer say anything, within a connection whose numbers stay right.
pub(super) const FIRST_CORE_BYTE: u8 = 0xc0;

/// What fits in the smallest MTU that IPv6 allows.
const MAX_DATAGRAM: usize = 1232;

/// Without time passing, more datagrams or more timeouts than this are a loop.
const MAX_AT_ONCE: usize = 2000;

pub(super) struct Network {
    settings: Settings,
    now: Duration,
    peers: [Option<Game>; PEERS],
    /// Peers started so far, so that no two have the same seed.
    started: u8,
    cuts: BTreeSet<(usize, usize)>,
}

fn address(peer: usize) -> SocketAddr {
    ([192, 0, 2, 1 + peer as u8], 2302).into()
}

impl Network {
    /// Starts with peer 0 as the host.
    pub(super) fn new(settings: Settings) -> Self {
        let mut peers = [const { None }; PEERS];
        peers[0] =
            Some(Game::new(Node::host(settings.clone(), [0; 32], Duration::ZERO).expect("valid settings")));
        Self { settings, now: Duration::ZERO, peers, started: 0, cuts: BTreeSet::new() }
    }

    pub(super) fn now(&self) -> Duration {
        self.now
    }

    pub(super) fn node(&mut self, peer: usize) -> Option<&mut Node> {
        self.peers[peer].as_mut().map(|game| &mut game.node)
    }

    pub(super) fn player(&self, peer: usize) -> Option<PlayerId> {
        Some(self.peers[peer].as_ref()?.node.local_player()?.id)
    }

    pub(super) fn players(&self) -> Vec<PlayerId> {
        (0..PEERS).filter_map(|peer| self.player(peer)).collect()
    }

    pub(super) fn join(&mut self, peer: usize, host: usize) {
        self.started += 1;
        let node = Node::join(self.settings.clone(), [self.started; 32], self.now, address(host));
        self.peers[peer] = Some(Game::new(node.expect("valid settings")));
    }

    pub(super) fn toggle_path(&mut self, one: usize, other: usize) {
        self.cuts = &self.cuts ^ &BTreeSet::from([(one, other), (other, one)]);
    }

    pub(super) fn deliver(&mut self, from: usize, to: usize, bytes: &[u8]) {
        if let Some(game) = &mut self.peers[to] {
            game.node.handle_datagram(self.now, Route { remote: address(from), local: None }, bytes);
        }
    }

    /// Carries datagrams and polls events until there are none.
    pub(super) fn settle(&mut self) {
        for _ in 0..MAX_AT_ONCE {
            let mut sent = Vec::new();
            for (from, game) in self.peers.iter_mut().enumerate() {
                sent.extend(
                    game.as_mut().and_then(|game| game.poll(self.now)).map(|(to, bytes)| (from, to, bytes)),
                );
            }
            if sent.is_empty() {
                return;
            }
            for (from, to, bytes) in sent {
                assert!(bytes.len() <= MAX_DATAGRAM, "a datagram of {} bytes", bytes.len());
                let to = (0..PEERS).find(|peer| address(*peer) == to);
                if let Some(to) = to.filter(|to| !self.cuts.contains(&(from, *to))) {
                    self.deliver(from, to, &relabel(bytes, self.settings.signing));
                }
            }
        }
        panic!("peers answer each other for ever");
    }

    pub(super) fn wait(&mut self, duration: Duration) {
        let (until, mut at_once) = (self.now + duration, 0);
        self.settle();
        while let Some(next) = self.next_timeout().filter(|next| *next <= until) {
            at_once = if next > self.now { 0 } else { at_once + 1 };
            assert!(at_once < MAX_AT_ONCE, "a timer does not advance");
            self.now = self.now.max(next);
            for game in self.peers.iter_mut().flatten() {
                if game.node.poll_timeout().is_some_and(|at| at <= self.now) {
                    game.node.handle_timeout(self.now);
                }
            }
            self.settle();
        }
        self.now = until;
    }

    /// Every peer leaves, and must then come to an end.
    pub(super) fn finish(mut self) {
        self.settle();
        self.peers.iter_mut().flatten().for_each(|game| game.node.close(self.now));
        self.wait(10 * self.settings.timeout);
        for game in self.peers.iter().flatten() {
            assert!(game.has_ended && game.node.is_done(), "a peer that left is still busy");
        }
    }

    fn next_timeout(&self) -> Option<Duration> {
        self.peers.iter().flatten().filter_map(|game| game.node.poll_timeout()).min()
    }
}

fn relabel(bytes: Vec<u8>, signed: bool) -> Vec<u8> {
    let data = match Frame::decode(&bytes, signed) {
        Some(Frame::Data(data)) if data.control & control::KEEPALIVE == 0 => data,
        Some(_) => return bytes,
        None => {
            assert!(Connectionless::decode(&bytes).is_some(), "a peer sent the malformed {bytes:02x?}");
            return bytes;
        }
    };
    let label = |message: &[u8]| if message.first() >= Some(&FIRST_CORE_BYTE) { USER_1 } else { 0 };
    let mut out = Vec::new();
    if data.control & control::COALESCE != 0 {
        let mut parts = coalesce::decode(data.payload).expect("a peer sent malformed parts");
        parts.iter_mut().for_each(|part| part.flags |= label(part.bytes));
        Frame::Data(Data { payload: &[], ..data }).encode(&mut out);
        coalesce::encode(&parts, &mut out);
    } else {
        let is_whole = data.command & (NEW_MSG | END_MSG) == NEW_MSG | END_MSG;
        let command = data.command | if is_whole { label(data.payload) } else { 0 };
        Frame::Data(Data { command, ..data }).encode(&mut out);
    }
    out
}

/// A peer, with a game that agrees to everything and holds it to the order that [`Event`] promises.
struct Game {
    node: Node,
    players: BTreeSet<PlayerId>,
    groups: BTreeSet<GroupId>,
    members: BTreeSet<(GroupId, PlayerId)>,
    has_ended: bool,
}

impl Game {
    fn new(node: Node) -> Self {
        Self {
            node,
            players: BTreeSet::new(),
            groups: BTreeSet::new(),
            members: BTreeSet::new(),
            has_ended: false,
        }
    }

    /// Takes all events, and the next datagram.
    fn poll(&mut self, now: Duration) -> Option<(SocketAddr, Vec<u8>)> {
        let mut bytes = Vec::new();
        loop {
            while let Some(event) = self.node.poll_event(now) {
                assert!(!self.has_ended && self.is_in_order(&event), "{event:?} is out of order");
                if let Event::JoinRequest { request, .. } | Event::AddressProposed { request, .. } = event {
                    // The question may have lapsed.
                    _ = self.node.accept(now, request, &[]);
                }
            }
            let route = self.node.poll_transmit(now, &mut bytes);
            if route.is_some() || !self.node.has_events() {
                return route.map(|route| (route.remote, bytes));
            }
        }
    }

    fn is_in_order(&mut self, event: &Event) -> bool {
        match event {
            Event::PlayerCreated(player) => self.players.insert(player.id),
            Event::PlayerUpdated(player) | Event::HostMigrated(player) => self.players.contains(&player.id),
            Event::PlayerDestroyed { player, .. } => {
                self.players.remove(&player.id) && self.members.iter().all(|(_, member)| *member != player.id)
            }
            Event::Data { from, .. } => self.players.contains(from),
            Event::GroupCreated(group) => self.groups.insert(group.id),
            Event::GroupUpdated(group) => self.groups.contains(&group.id),
            Event::GroupDestroyed(group) => {
                self.groups.remove(&group.id) && self.members.iter().all(|(of, _)| *of != group.id)
            }
            Event::MemberAdded { group, player } => {
                self.groups.contains(group)
                    && self.players.contains(player)
                    && self.members.insert((*group, *player))
            }
            Event::MemberRemoved { group, player } => self.members.remove(&(*group, *player)),
            Event::Terminated(_) => {
                self.has_ended = true;
                self.players.is_empty() && self.groups.is_empty()
            }
            _ => true,
        }
    }
}
