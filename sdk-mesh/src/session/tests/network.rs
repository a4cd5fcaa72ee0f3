//! Nodes on a simulated network. Peers are numbered in the order that they start.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::time::Duration;

use lanewire_core::link::{Faults, FaultyPath};

use super::mirror::Mirror;
use crate::reliable::Route;
use crate::session::member::{Member, Role};
use crate::session::{Node, Phase, Settings};
use crate::wire::message::Message;
use crate::{Guid, PlayerId, Termination};

pub(super) const GAME: Guid = Guid::from_u128(0x1234_5678_9abc_4def_8123_4567_89ab_cdef);

pub(super) const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub(super) fn clean() -> Faults {
    Faults::default().delay(ms(10))
}

pub(super) fn bad() -> Faults {
    Faults::default().loss(0.2).delay(ms(20)).jitter(ms(10)).reordering(0.2).duplication(0.02)
}

pub(super) struct SimPeer {
    pub(super) node: Node,
    pub(super) game: Mirror,
    pub(super) address: SocketAddr,
    pub(super) has_crashed: bool,
    pub(super) is_stalled: bool,
    timer: Option<Duration>,
}

pub(super) struct Network {
    pub(super) now: Duration,
    pub(super) peers: Vec<SimPeer>,
    /// Every pair of a sender and an address that it has sent to.
    pub(super) sent: BTreeSet<(usize, SocketAddr)>,
    pub(super) path: FaultyPath<(usize, SocketAddr)>,
    /// From whom to whom nothing passes.
    cuts: BTreeSet<(usize, usize)>,
    seed: u64,
}

impl Drop for Network {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("seed {}, at {:?}", self.seed, self.now);
            for (index, peer) in self.peers.iter().enumerate() {
                let version = self.try_member(index).map(|member| member.table.version());
                eprintln!(
                    "{index}: {:?} {version:?} crashed {} {:?}",
                    peer.game.me, peer.has_crashed, peer.game.ended
                );
            }
        }
    }
}

impl Network {
    /// A network with a host, which is peer 0.
    pub(super) fn new(faults: Faults, seed: u64, configure: impl FnOnce(&mut Settings)) -> Self {
        let path = FaultyPath::new(faults, seed);
        let mut net =
            Self { now: ms(0), peers: Vec::new(), sent: BTreeSet::new(), path, cuts: BTreeSet::new(), seed };
        net.start(None, configure);
        net
    }

    /// Peers that have joined one after another on a clean network.
    pub(super) fn of(size: usize) -> Self {
        let mut net = Self::new(clean(), 1, |_| {});
        for _ in 1..size {
            net.join(0, |_| {});
            net.settle();
        }
        net
    }

    pub(super) fn join(&mut self, host: usize, configure: impl FnOnce(&mut Settings)) -> usize {
        self.start(Some(self.peers[host].address), configure)
    }

    pub(super) fn start(&mut self, host: Option<SocketAddr>, configure: impl FnOnce(&mut Settings)) -> usize {
        let index = self.peers.len();
        let mut settings = Settings { name: format!("peer {index}"), ..Settings::new(GAME) };
        configure(&mut settings);
        let mut rng = fastrand::Rng::with_seed(self.seed << 16 | index as u64);
        let seed = std::array::from_fn(|_| rng.u8(..));
        let node = match host {
            Some(host) => Node::join(settings, seed, self.now, host),
            None => Node::host(settings, seed, self.now),
        };
        let address = ([192, 0, 2, index as u8 + 1], 2302).into();
        let (node, game, timer) = (node.unwrap(), Mirror::default(), Some(self.now));
        self.peers.push(SimPeer { node, game, address, has_crashed: false, is_stalled: false, timer });
        index
    }

    /// Makes a call as a peer's game.
    pub(super) fn call<T>(&mut self, peer: usize, act: impl FnOnce(&mut Node, Duration) -> T) -> T {
        let result = act(&mut self.peers[peer].node, self.now);
        self.drive(peer);
        result
    }

    /// Has one peer send another a message that it would not send by itself.
    pub(super) fn inject(&mut self, from: usize, to: usize, message: &Message) {
        let conn = self.member(from).links.open_conn(self.id(to)).unwrap();
        self.call(from, |node, now| {
            node.cx.now = now;
            node.cx.tell(conn, message);
        });
    }

    pub(super) fn crash(&mut self, peer: usize) {
        (self.peers[peer].has_crashed, self.peers[peer].timer) = (true, None);
    }

    pub(super) fn cut(&mut self, one: usize, other: usize) {
        self.cuts.extend([(one, other), (other, one)]);
    }

    pub(super) fn game(&self, peer: usize) -> &Mirror {
        &self.peers[peer].game
    }

    pub(super) fn id(&self, peer: usize) -> PlayerId {
        self.game(peer).me.unwrap()
    }

    pub(super) fn try_member(&self, peer: usize) -> Option<&Member> {
        if let Phase::Member(member) = &self.peers[peer].node.phase { Some(member) } else { None }
    }

    pub(super) fn member(&self, peer: usize) -> &Member {
        self.try_member(peer).unwrap()
    }

    /// The peers that have neither crashed nor ended.
    pub(super) fn living(&self) -> Vec<usize> {
        (0..self.peers.len())
            .filter(|peer| !self.peers[*peer].has_crashed && self.game(*peer).ended.is_none())
            .collect()
    }

    pub(super) fn hosts(&self) -> Vec<usize> {
        let is_host = |peer: &usize| {
            self.try_member(*peer).is_some_and(|member| matches!(member.role, Role::Hosting(_)))
        };
        self.living().into_iter().filter(is_host).collect()
    }

    pub(super) fn run(&mut self, time: Duration) {
        let end = self.now + time;
        while self.step(end) {}
    }

    /// Runs until something holds, and returns how long that took.
    #[track_caller]
    pub(super) fn until(&mut self, holds: impl Fn(&Self) -> bool) -> Duration {
        let start = self.now;
        while !holds(self) {
            assert!(self.step(start + Duration::from_secs(120)), "it never came to pass");
        }
        self.now - start
    }

    #[track_caller]
    pub(super) fn ending(&mut self, peer: usize) -> Termination {
        self.until(|net| net.game(peer).ended.is_some());
        self.game(peer).ended.clone().unwrap()
    }

    /// Runs until the living are one session and no request is open. Then checks that their tables are identical,
    /// and that each game's events add up to what its node shows.
    #[track_caller]
    pub(super) fn settle(&mut self) {
        let deadline = self.now + Duration::from_secs(120);
        while !self.is_settled() {
            assert!(self.now < deadline, "the mesh did not settle");
            self.run(ms(50));
        }
        let host = self.member(self.hosts()[0]);
        for peer in self.living() {
            assert_eq!(self.member(peer).table.list(), host.table.list());
            let SimPeer { node, game, .. } = &self.peers[peer];
            assert_eq!(game.players, node.players().into_iter().map(|player| (player.id, player)).collect());
            assert_eq!(game.groups, node.groups().into_iter().map(|group| (group.id, group)).collect());
        }
    }

    fn is_settled(&self) -> bool {
        let (living, &[host]) = (self.living(), &self.hosts()[..]) else { return false };
        living.iter().all(|peer| {
            self.try_member(*peer).is_some_and(|member| {
                (*peer == host || matches!(member.role, Role::Following))
                    && member.table.version() == self.member(host).table.version()
                    && member.requests.is_empty()
                    && [member.table.players().len(), self.game(*peer).players.len()] == [living.len(); 2]
                    && member.links.contacts.keys().all(|other| member.links.open_conn(*other).is_some())
            })
        })
    }

    /// Does the next thing that is due by `end`, or else moves the clock there.
    fn step(&mut self, end: Duration) -> bool {
        let timers =
            self.peers.iter().enumerate().filter_map(|(index, peer)| Some((peer.timer?, Some(index))));
        let next = timers.chain(self.path.next_arrival().map(|at| (at, None))).min();
        let Some((at, timer)) = next.filter(|(at, _)| *at <= end) else {
            self.now = end;
            return false;
        };
        self.now = self.now.max(at);
        if let Some(peer) = timer {
            self.drive(peer);
        } else if let Some(((from, address), bytes)) = self.path.receive(self.now)
            && let Some(to) = self.peers.iter().position(|peer| peer.address == address && !peer.has_crashed)
            && !self.cuts.contains(&(from, to))
        {
            let route = Route { remote: self.peers[from].address, local: None };
            self.peers[to].node.handle_datagram(self.now, route, bytes);
            self.drive(to);
        }
        true
    }

    /// Does what the I/O thread and the game would.
    fn drive(&mut self, index: usize) {
        let (peer, now, mut datagram) = (&mut self.peers[index], self.now, Vec::new());
        peer.node.handle_timeout(now);
        loop {
            while let Some(route) = peer.node.poll_transmit(now, &mut datagram) {
                self.sent.insert((index, route.remote));
                self.path.send(now, (index, route.remote), &datagram);
            }
            while !peer.is_stalled
                && let Some(event) = peer.node.poll_event(now)
            {
                peer.game.take(event);
            }
            if !peer.node.take_urgency() {
                break;
            }
        }
        peer.timer = peer.node.poll_timeout().map(|at| at.max(now + Duration::from_micros(100)));
    }
}
