//! The transport workload through Lanewire's `unreliable` lane, over QUIC with the default options.

use bench_kit::transport::{self, CLIENTS, Input, State};
use lanewire::{Client, ClientEvent, IoThread, LaneId, PeerId, Schema, Server, ServerEvent};

fn main() {
    transport::main::<Host, Player>();
}

struct Host {
    server: Server,
    peers: Vec<PeerId>,
}

impl transport::Server for Host {
    fn listen() -> (Self, String) {
        let schema = Schema::builder("transport").build().expect("an empty schema is valid");
        let server = Server::listen("quic://127.0.0.1:0", schema).expect("cannot listen");
        let url = server.join_url();
        (Self { server, peers: Vec::new() }, url)
    }

    fn receive(&mut self, mut take: impl FnMut(&[u8])) {
        while let Some(event) = self.server.poll() {
            match event {
                ServerEvent::Message(message) => take(&message.data),
                ServerEvent::Joined(peer) => self.peers.push(peer),
                ServerEvent::Left(peer, _) => self.peers.retain(|other| *other != peer),
                _ => {}
            }
        }
    }

    fn send(&mut self, mut next: impl FnMut() -> State) {
        for peer in &self.peers {
            self.server.send(*peer, LaneId::UNRELIABLE, next()).expect("cannot send");
        }
        self.server.tick();
    }

    fn packets(&self) -> Option<u64> {
        self.peers.iter().map(|peer| Some(self.server.stats(*peer).ok()?.packets_sent)).sum()
    }
}

struct Player(Client);

impl transport::Client for Player {
    fn connect_all(url: &str) -> Vec<Self> {
        let io = IoThread::new().expect("cannot start a thread");
        let connect = |_| Self(Client::builder(None).io_thread(&io).connect(url).expect("cannot connect"));
        (0..CLIENTS).map(connect).collect()
    }

    fn exchange(&mut self, mut take: impl FnMut(&[u8]), input: &Input) {
        while let Some(event) = self.0.poll() {
            match event {
                ClientEvent::Message(message) => take(&message.data),
                ClientEvent::Disconnected(why) => panic!("a client was disconnected: {why}"),
                _ => {}
            }
        }
        if self.0.peer_id().is_some() {
            self.0.send(LaneId::UNRELIABLE, input).expect("cannot send");
        }
        self.0.flush();
    }

    fn packets(&self) -> Option<u64> {
        Some(self.0.stats().ok()?.packets_sent)
    }
}
