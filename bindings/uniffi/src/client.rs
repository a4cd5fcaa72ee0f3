//! The client: its session, messages and calls.

use std::collections::HashMap;
use std::sync::Arc;

use lanewire::sim::{Direction, FaultControl};
use lanewire::{ClientBuilder, ClientStatus, EntityId, PeerId};

use crate::endpoint::{Slot, shared_methods};
use crate::error::{ErrorCode, Result};
use crate::events::{ClientEvent, Disconnect};
use crate::faults::Faults;
use crate::options::ClientOptions;
use crate::schema::{Schema, known};
use crate::server::Server;
use crate::stats::PeerStats;
use crate::value::{Named, Value};

/// A player's end of a session. In each frame, poll until there are no more events, send input, and flush.
#[derive(uniffi::Object)]
pub struct Client(pub(crate) Slot<lanewire::Client>, Option<FaultControl>);

shared_methods!(Client, ClientEvent);

fn builder(schema: Option<Arc<Schema>>, options: Option<ClientOptions>) -> ClientBuilder {
    let builder = lanewire::Client::builder(schema.map(|schema| schema.0.clone()));
    options.into_iter().fold(builder, |builder, options| options.apply(builder))
}

#[uniffi::export]
impl Client {
    /// Starts to connect to a join URL, and returns at once. The first event is `Connected`, or
    /// `Disconnected` with the cause. With no schema, the client takes the server's.
    #[uniffi::constructor(default(schema = None, options = None))]
    pub fn connect(
        url: &str,
        schema: Option<Arc<Schema>>,
        options: Option<ClientOptions>,
    ) -> Result<Arc<Self>> {
        Ok(Arc::new(Self(Slot::new(builder(schema, options).connect(url)?), None)))
    }

    /// Starts to connect to a server in this process, with no socket. For tests, the link may have `faults` in both
    /// directions, which the same `seed` repeats.
    #[uniffi::constructor(default(schema = None, options = None, faults = None, seed = 0))]
    pub fn connect_local(
        server: &Server,
        schema: Option<Arc<Schema>>,
        options: Option<ClientOptions>,
        faults: Option<Faults>,
        seed: u64,
    ) -> Result<Arc<Self>> {
        let faults = faults.map(Into::into).unwrap_or_default();
        let (client, control) =
            server.0.with(|server| Ok(builder(schema, options).connect_simulated(server, faults, seed)?))?;
        Ok(Arc::new(Self(Slot::new(client), Some(control))))
    }

    /// Replaces the faults of a local client's link.
    pub fn set_faults(&self, to_server: Faults, to_client: Faults) -> Result<()> {
        let remote = || ErrorCode::NotAllowed.because("only a local client's link has simulated faults");
        let control = self.1.as_ref().ok_or_else(remote)?;
        control.set_direction(Direction::ToServer, to_server.into());
        control.set_direction(Direction::ToClient, to_client.into());
        Ok(())
    }

    /// Whether the client has been admitted, and has not begun to close. It may be away.
    pub fn is_connected(&self) -> Result<bool> {
        self.0.with(|client| Ok(matches!(client.status(), ClientStatus::Connected | ClientStatus::Away)))
    }

    /// Whether its link is lost, and it is dialling again.
    pub fn is_away(&self) -> Result<bool> {
        self.0.with(|client| Ok(client.status() == ClientStatus::Away))
    }

    /// Gives up the link and resumes over a new one. Call it when the system says that the network has changed.
    pub fn reconnect(&self) -> Result<()> {
        self.0.with(|client| Ok(client.reconnect()?))
    }

    /// The secret with which a restarted client takes this session over, unless resuming is off. Keep it out of logs.
    pub fn resume_token(&self) -> Result<Option<String>> {
        self.0.with(|client| Ok(client.resume_token().map(Into::into)))
    }

    /// Whether everything that the client could see when it joined, or loaded its map, has arrived.
    pub fn is_synced(&self) -> Result<bool> {
        self.0.with(|client| Ok(client.is_synced()))
    }

    /// Why the session ended, if it has.
    pub fn disconnect_reason(&self) -> Result<Option<Disconnect>> {
        self.0.with(|client| Ok(client.disconnect_reason().cloned().map(Into::into)))
    }

    /// This client's id, once it has been admitted.
    pub fn peer_id(&self) -> Result<Option<u64>> {
        self.0.with(|client| Ok(client.peer_id().map(PeerId::to_bits)))
    }

    /// The server's ticks a second, once the client has been admitted.
    pub fn tick_rate(&self) -> Result<Option<u32>> {
        self.0.with(|client| Ok(client.tick_rate()))
    }

    /// The newest tick that the client has heard of.
    pub fn server_tick(&self) -> Result<u64> {
        self.0.with(|client| Ok(client.server_tick().0))
    }

    /// The figures of the session.
    pub fn stats(&self) -> Result<PeerStats> {
        self.0.with(|client| Ok(PeerStats::new(&client.stats()?, known(client.schema())?)))
    }

    /// Whether this client owns the entity.
    pub fn owns(&self, entity: u64) -> Result<bool> {
        self.0.with(|client| Ok(client.owns(EntityId::from_bits(entity))))
    }

    /// Whether this client has the entity's authority.
    pub fn has_authority(&self, entity: u64) -> Result<bool> {
        self.0.with(|client| Ok(client.has_authority(EntityId::from_bits(entity))))
    }

    /// Sends a message to the server.
    pub fn send(&self, lane: &str, data: Vec<u8>) -> Result<()> {
        self.0.with(|client| Ok(client.send(lane, data)?))
    }

    /// Calls an RPC, on an entity if it is declared so. Returns the id that a request's `Reply` carries.
    #[uniffi::method(default(entity = None))]
    pub fn call(&self, rpc: String, args: HashMap<String, Value>, entity: Option<u64>) -> Result<u64> {
        let call = Named(rpc, args);
        self.0.with(|client| {
            let id = match entity {
                Some(entity) => client.call_on(EntityId::from_bits(entity), call),
                None => client.call(call),
            };
            Ok(id?.to_bits())
        })
    }
}
