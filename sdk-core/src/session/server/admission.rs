//! The server's side of the handshake, from a new connection to a peer that has joined.

use std::time::Duration;

use super::intake::Intake;
use super::peer::{Peer, Player, Stage, Step};
use super::resume::Key;
use super::{Admission, PeerInfo, ServerEvent, ServerSession};
use crate::error::Error;
use crate::ids::{MapId, PeerId, Tick};
use crate::lanes::Connection;
use crate::link::{CloseCode, ConnId, ConnInfo, Reason, network_of};
use crate::replication::server::{Sender, WriteGate};
use crate::session::Session;
use crate::session::handshake::{
    CAPABILITIES, Hello, MAGIC, MAX_HELLO, RESUME, VERSION, Welcome, shares_zstd,
};
use crate::wire::tag;

impl ServerSession {
    /// Admits a client that asked to join. `Joined` follows when it has bound its schema.
    ///
    /// If the server has filled up since it asked, it is turned away as that, and `JoinFailed` follows.
    pub fn accept(&mut self, peer: PeerId) -> Result<(), Error> {
        self.asking(peer)?;
        match self.require_seat(peer) {
            Ok(()) => self.welcome(peer),
            Err(reason) => self.dismiss(peer, reason),
        }
        Ok(())
    }

    /// Answers a client that joins, or that takes a seat over.
    pub(super) fn welcome(&mut self, id: PeerId) {
        let Some(peer) = self.peers.get_mut(&id) else { return };
        let key = peer.key.take().or_else(|| Some(Key::new(id, (self.secrets)()?)));
        peer.key = key.filter(|_| peer.capabilities & RESUME != 0 && !self.config.resume_grace.is_zero());
        let welcome = Welcome {
            version: VERSION,
            capabilities: peer.capabilities & if peer.key.is_some() { !0 } else { !RESUME },
            peer: id.to_bits(),
            tick: self.world.tick().0,
            tick_rate: self.config.tick_rate,
            history: self.config.history_ticks,
            sizes: self.config.sizes(),
            write_bytes_per_second: self.config.write_bytes_per_second,
            schema: &self.schema_bytes,
            lease: peer.key.as_ref().map(|key| key.lease(self.config.resume_grace)),
            last_request: peer.member().map_or(0, |player| player.last_request),
        };
        peer.connection.compresses = shares_zstd(peer.capabilities);
        peer.connection
            .open_channels(self.world.schema.lanes(), self.config.connection_limits(peer.key.is_some()));
        peer.connection.send_control(&mut self.outboxes[peer.link], tag::WELCOME, &welcome);
        if let Stage::Joining { step, .. } = &mut peer.stage {
            *step = Step::Ready;
        }
    }

    /// Turns away a client that asked to join, with [`CloseCode::REFUSED`] and this text.
    pub fn refuse(&mut self, peer: PeerId, text: impl Into<String>) -> Result<(), Error> {
        self.asking(peer)?;
        self.dismiss(peer, Reason::new(CloseCode::REFUSED, text));
        Ok(())
    }

    fn asking(&self, id: PeerId) -> Result<&Peer, Error> {
        self.peers.get(&id).filter(|peer| peer.is_at(Step::Admission)).ok_or(Error::UnknownPeer(id))
    }

    fn require_seat(&self, id: PeerId) -> Result<(), Reason> {
        self.require_room(id, ("max_peers", self.config.max_peers), Peer::has_seat)
    }

    /// Checks that the other peers which `counts` leave room for this one, in all and from its address.
    fn require_room(
        &self,
        id: PeerId,
        in_all: (&str, usize),
        counts: fn(&Peer) -> bool,
    ) -> Result<(), Reason> {
        let home = self.peers.get(&id).and_then(|peer| peer.home).filter(|ip| !ip.is_loopback());
        let others = self.peers.values().filter(|peer| peer.info.id != id && counts(peer));
        let neighbours = others.clone().filter(|peer| home.is_some() && peer.home == home).count();
        let per_address = ("max_peers_per_address", self.config.max_peers_per_address);
        match [(in_all, others.count()), (per_address, neighbours)]
            .iter()
            .find(|((_, limit), count)| count >= limit)
        {
            Some(((name, limit), _)) => Err(Reason::new(
                CloseCode::SERVER_FULL,
                format!("the server is at its limit `{name}` of {limit}"),
            )),
            None => Ok(()),
        }
    }

    pub(super) fn connected(&mut self, now: Duration, link: usize, conn: ConnId, info: ConnInfo) {
        self.outbox(link);
        self.last_peer += 1;
        let id = PeerId::from_bits(self.last_peer);
        let (address, transport) = (info.address, info.transport);
        self.peers.push(Peer {
            info: PeerInfo { id, address, transport, join_data: Vec::new(), ticket: None },
            home: address.map(|address| network_of(address.ip())),
            link,
            connection: Connection::new(now, conn, info, MAX_HELLO),
            capabilities: 0,
            intake: Intake::new(now, &self.config),
            key: None,
            stage: Stage::Joining {
                step: Step::Hello,
                deadline: now.saturating_add(self.config.join_timeout),
            },
        });
        self.by_connection.insert((link, conn), id);
        let joining = |peer: &Peer| matches!(peer.stage, Stage::Joining { .. });
        if !self.accepting {
            self.dismiss(id, Reason::new(CloseCode::CLOSED, "the server is shutting down"));
        } else if let Err(reason) = self.require_room(id, ("max_joining", self.config.max_joining), joining) {
            self.dismiss(id, reason);
        }
    }

    pub(super) fn hello(&mut self, id: PeerId, body: &[u8]) -> Result<(), Reason> {
        let seat = self.require_seat(id);
        let Some(Peer { info, capabilities, stage: Stage::Joining { step, .. }, .. }) =
            self.peers.get_mut(&id)
        else {
            return Ok(());
        };
        // The game hears of a Lanewire client that is turned away, and of no other.
        if body.starts_with(&MAGIC) {
            *step = Step::Admission;
        }
        let hello = Hello::read(body)?;
        (*capabilities, info.join_data) = (hello.capabilities & CAPABILITIES, hello.join_data.to_vec());
        if !hello.token.is_empty() {
            // A peer's try to come back is no join, so the game does not hear if it fails.
            if hello.progress.is_some() {
                *step = Step::Hello;
            }
            return self.resume(id, hello.token, hello.progress);
        }
        // A ticket is good only once, so a full server does not look at it.
        seat?;
        let ticket = self.tickets.as_mut().map(|check| check.0(hello.ticket)).transpose();
        info.ticket = ticket.map_err(|text| Reason::new(CloseCode::TICKET, text))?;
        match self.config.admission {
            Admission::Ask => self.events.push_back(ServerEvent::JoinRequest(info.clone())),
            Admission::Open => self.welcome(id),
        }
        Ok(())
    }

    /// The client has bound its schema.
    pub(super) fn ready(&mut self, id: PeerId) {
        let Some(peer) = self.peers.get_mut(&id) else { return };
        if peer.player().is_some_and(|player| player.absence.is_some()) {
            self.back(id);
        } else if peer.is_at(Step::Ready) {
            peer.stage = Stage::Playing(Box::new(Player {
                sender: Sender::new(id, self.config.allowance()),
                writes: WriteGate::new(id, self.config.write_bytes_per_second),
                absence: None,
                synced: None,
                last_request: 0,
                moved: Tick(0),
                loading: false,
                queued_moves: 0,
                follower: None,
                all_calls: Default::default(),
                each_rpc: vec![Default::default(); self.world.schema.rpcs().len()],
                deferred_bytes: 0,
                dismissed: None,
                last_call: u64::MAX,
                heard: true,
                #[cfg(feature = "bridge")]
                bridge: self.bridge.as_ref().map(|hub| hub.connect(id, &mut peer.connection)),
            }));
            self.events.push_back(ServerEvent::Joined(id));
            match self.world.maps.main {
                MapId::FIRST => {
                    peer.playing().into_iter().for_each(|(player, _)| player.sender.enter_map(MapId::FIRST))
                }
                main => self.send_to_map(id, main),
            }
        }
    }
}
