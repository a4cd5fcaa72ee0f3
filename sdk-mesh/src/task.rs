//! Runs a [`Node`] on the I/O thread: its sockets, its clock, and the lock that it shares with the game.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use lanewire::IoThread;
use lanewire::internal::{Next, ReceiveBuffers, Received, Seat, Task, UdpPort, bind_one, lock};
use ring::rand::{SecureRandom, SystemRandom};

use crate::reliable::Route;
use crate::session::{Node, Settings};
use crate::{DISCOVERY_PORT, Error, address};

const GAME: usize = 0;
const DISCOVERY: usize = 1;

/// How often a new host tries for the discovery port, which the old one may still hold.
const REBIND: Duration = Duration::from_millis(500);

/// Datagrams sent in one turn, so that the game and other tasks get theirs.
const BURST: usize = 256;

pub(crate) struct Shared {
    node: Mutex<Node>,
    has_events: Condvar,
    epoch: Instant,
}

impl Shared {
    pub(crate) fn lock(&self) -> MutexGuard<'_, Node> {
        lock(&self.node)
    }

    /// Read it while holding the lock, so that the node's time never runs backwards.
    pub(crate) fn now(&self) -> Duration {
        self.epoch.elapsed()
    }

    pub(crate) fn wait(&self, timeout: Duration) -> bool {
        let is_quiet = |node: &mut Node| !node.has_events() && !node.has_ended();
        let waited = self.has_events.wait_timeout_while(self.lock(), timeout, is_quiet);
        waited.unwrap_or_else(PoisonError::into_inner).0.has_events()
    }
}

pub(crate) fn random<const N: usize>() -> Result<[u8; N], Error> {
    let mut bytes = [0; N];
    let filled = SystemRandom::new().fill(&mut bytes);
    filled.map(|()| bytes).map_err(|_| Error::System(io::Error::other("no source of random numbers")))
}

/// Starts a node on `local` that joins `host`, or hosts. Returns the address that it got.
pub(crate) fn spawn(
    io: &IoThread,
    settings: Settings,
    local: SocketAddr,
    host: Option<SocketAddr>,
) -> Result<(Arc<Shared>, Seat, SocketAddr), Error> {
    let node = match host {
        Some(host) => Node::join(settings, random()?, Duration::ZERO, host)?,
        None => Node::host(settings, random()?, Duration::ZERO)?,
    };
    let bind = |address| bind_one(address).map_err(|cause| Error::Bind { address, cause });
    let (local, socket) = bind(local)?;
    let wants_discovery = node.wants_discovery_port() && local.port() != DISCOVERY_PORT;
    let discovery = wants_discovery.then(|| bind(discovery_address(local))).transpose()?;
    let shared =
        Arc::new(Shared { node: Mutex::new(node), has_events: Condvar::new(), epoch: Instant::now() });
    let seat = io.spawn(|seat| {
        Ok(PeerTask {
            shared: shared.clone(),
            seat: seat.clone(),
            local,
            game: UdpPort::new(socket, seat, GAME)?,
            discovery: discovery.map(|(_, socket)| UdpPort::new(socket, seat, DISCOVERY)).transpose()?,
            next_bind: Duration::ZERO,
            datagram: Vec::new(),
        })
    });
    Ok((shared, seat.map_err(Error::System)?, local))
}

fn discovery_address(mut game: SocketAddr) -> SocketAddr {
    game.set_port(DISCOVERY_PORT);
    game
}

struct PeerTask {
    shared: Arc<Shared>,
    seat: Seat,
    local: SocketAddr,
    game: UdpPort,
    discovery: Option<UdpPort>,
    next_bind: Duration,
    datagram: Vec<u8>,
}

impl PeerTask {
    fn receive(&mut self, buffers: &mut ReceiveBuffers) {
        if let Some(port) = &mut self.discovery {
            for packet in port.receive(buffers) {
                self.shared.lock().handle_search(self.shared.now(), route_of(&packet), packet.bytes);
            }
        }
        let packets = self.game.receive(buffers);
        let mut node = self.shared.lock();
        let now = self.shared.now();
        packets.for_each(|packet| node.handle_datagram(now, route_of(&packet), packet.bytes));
    }

    /// Returns whether there may be more to send.
    fn transmit(&mut self, node: &mut Node, now: Duration) -> bool {
        for _ in 0..BURST {
            let Some(Route { mut remote, local }) = node.poll_transmit(now, &mut self.datagram) else {
                return false;
            };
            if let (IpAddr::V4(ip), false) = (remote.ip(), self.game.reaches(remote)) {
                remote = (ip.to_ipv6_mapped(), remote.port()).into();
            }
            self.game.queue(remote, local, &self.datagram);
        }
        true
    }

    /// Holds the discovery port while the node wants it. Returns when to try for it again.
    fn tend_discovery(&mut self, now: Duration, is_wanted: bool) -> Option<Duration> {
        if !is_wanted || self.local.port() == DISCOVERY_PORT {
            self.discovery = None;
            return None;
        }
        if self.discovery.is_none() && now >= self.next_bind {
            self.next_bind = now + REBIND;
            self.discovery = bind_one(discovery_address(self.local))
                .and_then(|(_, socket)| UdpPort::new(socket, &self.seat, DISCOVERY))
                .inspect_err(|error| tracing::debug!(%error, "the new host cannot take the discovery port"))
                .ok();
        }
        self.discovery.is_none().then_some(self.next_bind)
    }
}

fn route_of(packet: &Received<'_>) -> Route {
    Route { remote: address::canonical(packet.from), local: packet.to }
}

impl Task for PeerTask {
    fn source_ready(&mut self, source: usize) {
        match (source, &mut self.discovery) {
            (GAME, _) => self.game.mark_ready(),
            (_, Some(port)) => port.mark_ready(),
            (_, None) => {}
        }
    }

    fn run(&mut self, buffers: &mut ReceiveBuffers) -> Next {
        self.receive(buffers);
        let shared = self.shared.clone();
        let mut node = shared.lock();
        let now = shared.now();
        node.handle_timeout(now);
        let has_more = self.transmit(&mut node, now);
        let (timer, is_done, wants_discovery) =
            (node.poll_timeout(), node.is_done(), node.wants_discovery_port());
        if node.has_events() {
            shared.has_events.notify_all();
        }
        drop(node);
        self.game.flush();
        let rebind = self.tend_discovery(now, wants_discovery);
        if is_done {
            Next::Done
        } else if has_more
            || self.game.is_readable()
            || self.discovery.as_ref().is_some_and(UdpPort::is_readable)
        {
            Next::Again
        } else {
            Next::At(timer.into_iter().chain(rebind).min().map(|at| shared.epoch + at))
        }
    }
}

/// However the task ends, the game gets its `Terminated`.
impl Drop for PeerTask {
    fn drop(&mut self) {
        self.shared.lock().abandon();
        self.shared.has_events.notify_all();
    }
}
