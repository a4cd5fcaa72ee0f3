//! The server: its sessions, messages and calls.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use lanewire::{CloseCode, EntityId, PeerId, ServerBuilder};

use crate::endpoint::{Slot, reason, shared_methods};
use crate::error::Result;
use crate::events::{PeerInfo, ServerEvent};
use crate::listener::Listener;
use crate::options::ServerOptions;
use crate::schema::Schema;
use crate::stats::PeerStats;
use crate::value::{Named, Value};

/// An authoritative server. In each step, poll until there are no more events, change the world, and tick.
#[derive(uniffi::Object)]
pub struct Server(pub(crate) Slot<lanewire::Server>);

shared_methods!(Server, ServerEvent);

fn builder(schema: &Schema, options: Option<ServerOptions>) -> ServerBuilder {
    options
        .into_iter()
        .fold(lanewire::Server::builder(schema.0.clone()), |builder, options| options.apply(builder))
}

fn start(builder: ServerBuilder) -> Result<Arc<Server>> {
    Ok(Arc::new(Server(Slot::new(builder.start()?))))
}

#[uniffi::export]
impl Server {
    /// Listens at each URL, such as `quic://0.0.0.0:7777`. With none, it has only local clients.
    #[uniffi::constructor(default(options = None))]
    pub fn listen(urls: Vec<String>, schema: &Schema, options: Option<ServerOptions>) -> Result<Arc<Self>> {
        start(urls.into_iter().fold(builder(schema, options), ServerBuilder::listen))
    }

    /// Starts the match at a path such as `/eu/42` on a listener, whose own options hold there.
    #[uniffi::constructor(default(options = None))]
    pub fn listen_on(
        listener: &Listener,
        path: String,
        schema: &Schema,
        options: Option<ServerOptions>,
    ) -> Result<Arc<Self>> {
        listener.0.with(|listener| start(builder(schema, options).listen_on(listener, path)))
    }

    /// What players connect to, or an empty string if the server listens nowhere.
    pub fn join_url(&self) -> Result<String> {
        self.0.with(|server| Ok(server.join_url()))
    }

    /// A URL for each place that the server listens at.
    pub fn join_urls(&self) -> Result<Vec<String>> {
        self.0.with(|server| Ok(server.join_urls()))
    }

    /// Ends the tick, and sends its state, calls and messages.
    pub fn tick(&self) -> Result<()> {
        self.0.with(|server| {
            server.tick();
            Ok(())
        })
    }

    /// The number of the tick in progress.
    pub fn current_tick(&self) -> Result<u64> {
        self.0.with(|server| Ok(server.current_tick().0))
    }

    /// Admits a client after its `JoinRequest`.
    pub fn accept(&self, peer: u64) -> Result<()> {
        self.0.with(|server| Ok(server.accept(PeerId::from_bits(peer))?))
    }

    /// Turns a client away after its `JoinRequest`.
    pub fn refuse(&self, peer: u64, text: String) -> Result<()> {
        self.0.with(|server| Ok(server.refuse(PeerId::from_bits(peer), text)?))
    }

    /// Removes a peer, with a text and perhaps a code of the game's own.
    #[uniffi::method(default(game_code = None))]
    pub fn kick(&self, peer: u64, text: String, game_code: Option<u16>) -> Result<()> {
        let reason = reason(text, game_code, CloseCode::KICKED);
        self.0.with(|server| Ok(server.kick_with(PeerId::from_bits(peer), reason)?))
    }

    /// The peers that have joined.
    pub fn peers(&self) -> Result<Vec<u64>> {
        self.0.with(|server| Ok(server.peers().map(PeerId::to_bits).collect()))
    }

    /// Who a peer is.
    pub fn peer(&self, peer: u64) -> Result<PeerInfo> {
        self.0.with(|server| Ok(server.peer(PeerId::from_bits(peer))?.clone().into()))
    }

    /// Whether a peer is between its `Away` and its `Back`.
    pub fn is_away(&self, peer: u64) -> Result<bool> {
        self.0.with(|server| Ok(server.is_away(PeerId::from_bits(peer))?))
    }

    /// The time since the last peer left, or since the start. It is zero while any is here or away.
    pub fn empty_for(&self) -> Result<Duration> {
        self.0.with(|server| Ok(server.empty_for()))
    }

    /// The figures of a peer's session.
    pub fn stats(&self, peer: u64) -> Result<PeerStats> {
        self.0.with(|server| Ok(PeerStats::new(&server.stats(PeerId::from_bits(peer))?, server.schema())))
    }

    /// Sends a message to one peer.
    pub fn send(&self, peer: u64, lane: &str, data: Vec<u8>) -> Result<()> {
        self.0.with(|server| Ok(server.send(PeerId::from_bits(peer), lane, data)?))
    }

    /// Sends a message to every peer. One whose queue is full is closed as a slow consumer.
    pub fn broadcast(&self, lane: &str, data: Vec<u8>) -> Result<()> {
        self.0.with(|server| Ok(server.broadcast(lane, data)?))
    }

    /// Calls an RPC, on an entity or on one peer if it is declared so. Returns the id that a request's
    /// `Reply` carries.
    #[uniffi::method(default(entity = None, peer = None))]
    pub fn call(
        &self,
        rpc: String,
        args: HashMap<String, Value>,
        entity: Option<u64>,
        peer: Option<u64>,
    ) -> Result<u64> {
        let call = Named(rpc, args);
        self.0.with(|server| {
            let id = match (peer.map(PeerId::from_bits), entity.map(EntityId::from_bits)) {
                (None, None) => server.call(call),
                (None, Some(entity)) => server.call_on(entity, call),
                (Some(peer), None) => server.call_peer(peer, call),
                (Some(peer), Some(entity)) => server.call_peer_on(peer, entity, call),
            };
            Ok(id?.to_bits())
        })
    }
}
