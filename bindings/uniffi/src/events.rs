//! What servers and clients tell their games, with names in place of the schema's numbers.

use std::collections::HashMap;

use lanewire::{Call, CallError, CallId, EntityId, EntityTypeId, FieldSet, LaneId, PeerId, Schema};

use crate::error::{ErrorCode, Result};
use crate::schema::known;
use crate::tickets::Ticket;
use crate::value::Value;

/// Who a peer is.
#[derive(uniffi::Record)]
pub struct PeerInfo {
    pub id: u64,
    /// A local client has none.
    pub address: Option<String>,
    pub transport: String,
    pub join_data: Vec<u8>,
    /// Its ticket, if the server requires one.
    pub ticket: Option<Ticket>,
}

impl From<lanewire::PeerInfo> for PeerInfo {
    fn from(peer: lanewire::PeerInfo) -> Self {
        let (address, transport) = (peer.address.map(|at| at.to_string()), peer.transport.name().into());
        Self {
            id: peer.id.to_bits(),
            address,
            transport,
            join_data: peer.join_data,
            ticket: peer.ticket.map(Into::into),
        }
    }
}

/// Who ended a session.
#[derive(uniffi::Enum)]
pub enum Origin {
    Local,
    Remote,
    Link,
}

/// Why a session ended.
#[derive(uniffi::Record)]
pub struct Disconnect {
    /// The close code's number. A game's own code is `game_code`, and 1000 more here.
    pub code: u32,
    pub game_code: Option<u16>,
    pub text: String,
    pub origin: Origin,
    /// Whether all reliable data had been delivered.
    pub flushed: bool,
    /// All of this in a sentence.
    pub description: String,
}

impl From<lanewire::Disconnect> for Disconnect {
    fn from(why: lanewire::Disconnect) -> Self {
        let origin = match why.origin {
            lanewire::Origin::Local => Origin::Local,
            lanewire::Origin::Remote => Origin::Remote,
            _ => Origin::Link,
        };
        let (code, game_code, description) = (why.code.number(), why.code.as_game(), why.to_string());
        Self { code, game_code, text: why.text, origin, flushed: why.flushed, description }
    }
}

/// A call from the other side. Keep it to answer a request later.
#[derive(uniffi::Record)]
pub struct IncomingCall {
    pub rpc: String,
    pub args: HashMap<String, Value>,
    /// The peer that called, unless the server did.
    pub caller: Option<u64>,
    /// The entity that it was called on, unless the RPC is global.
    pub entity: Option<u64>,
    /// The caller's id for the request, if the RPC has a result.
    pub request: Option<u64>,
    pub tick: u64,
    /// The tick that the calling client was drawing, if its clock runs.
    #[uniffi(default = None)]
    pub view_tick: Option<f64>,
}

impl IncomingCall {
    fn new(call: &Call, schema: &Schema) -> Result<Self> {
        let args = schema.rpcs()[call.rpc().index()].args.iter();
        Ok(Self {
            rpc: call.name().into(),
            args: args.map(|arg| Ok((arg.name.clone(), call.arg(&arg.name)?))).collect::<Result<_>>()?,
            caller: (call.caller() != PeerId::NONE).then(|| call.caller().to_bits()),
            entity: call.entity().map(EntityId::to_bits),
            request: call.request().map(CallId::to_bits),
            tick: call.tick().0,
            view_tick: call.view_tick(),
        })
    }

    pub(crate) fn to_answer(&self, schema: &Schema) -> Result<Call> {
        let unasked = || ErrorCode::NotAllowed.because(format!("`{}` has no result", self.rpc));
        let caller = self.caller.map_or(PeerId::NONE, PeerId::from_bits);
        Ok(Call::to_answer(schema.clone(), schema.rpc(&self.rpc)?, caller, self.request.ok_or_else(unasked)?))
    }
}

/// The failure of a call. For `Failed`, the text is the other side's own.
#[derive(uniffi::Record)]
pub struct CallFailure {
    pub code: ErrorCode,
    pub text: String,
}

impl From<CallError> for CallFailure {
    fn from(error: CallError) -> Self {
        let code = match error {
            CallError::Failed(text) => return Self { code: ErrorCode::Failed, text },
            CallError::EntityGone => ErrorCode::EntityGone,
            CallError::NotOwner => ErrorCode::NotOwner,
            CallError::RateLimited => ErrorCode::RateLimited,
            CallError::UnknownRpc => ErrorCode::UnknownRpc,
            CallError::MapChanged => ErrorCode::MapChanged,
            CallError::Timeout => ErrorCode::Timeout,
            CallError::Disconnected => ErrorCode::Disconnected,
            _ => ErrorCode::Value,
        };
        Self { code, text: error.to_string() }
    }
}

/// The end of a request. It has a result or a failure, and never both.
#[derive(uniffi::Record)]
pub struct Outcome {
    /// The id that making the request returned.
    pub id: u64,
    pub rpc: String,
    pub result: Option<Value>,
    pub failure: Option<CallFailure>,
    pub tick: u64,
}

impl Outcome {
    fn new(reply: &lanewire::Reply, schema: &Schema) -> Self {
        let (result, failure) = match reply.result() {
            Ok(value) => (Some(value), None),
            Err(error) => (None, Some(error.into())),
        };
        let rpc = schema.rpcs()[reply.rpc().index()].name.clone();
        Self { id: reply.id().to_bits(), rpc, result, failure, tick: reply.tick().0 }
    }
}

fn lane_name(schema: &Schema, lane: LaneId) -> String {
    schema.lanes()[lane.index()].name.clone()
}

fn type_name(schema: &Schema, ty: EntityTypeId) -> String {
    schema.entity_types()[ty.index()].name.clone()
}

fn field_names(schema: &Schema, fields: &FieldSet) -> Vec<String> {
    let def = &schema.entity_types()[fields.entity_type().index()];
    fields.iter().map(|field| def.fields[field.index()].name.clone()).collect()
}

/// What a server tells its game.
#[derive(uniffi::Enum)]
pub enum ServerEvent {
    /// A client waits to be accepted or refused.
    JoinRequest { info: PeerInfo },
    /// A peer has joined.
    Joined { peer: u64 },
    /// A client went away before it had joined.
    JoinFailed { info: PeerInfo, reason: Disconnect },
    /// A peer's session has ended.
    Left { peer: u64, reason: Disconnect },
    /// A peer sent a message.
    Message { peer: u64, lane: String, data: Vec<u8>, tick: u64 },
    /// A peer made a call.
    Call { call: IncomingCall },
    /// One of the server's requests has ended.
    Reply { outcome: Outcome },
    /// A peer made a call that it may not.
    CallRefused { peer: u64, rpc: String, failure: CallFailure },
    /// A peer has written fields, which nobody else sees before the tick ends. `tick` is the newest that the client
    /// knew of, by its own word.
    Written { peer: u64, entity: u64, fields: Vec<String>, tick: u64 },
    /// A send that was refused would now fit. There is no lane for calls.
    Writable { peer: u64, lane: Option<String> },
    /// A peer has loaded its map, and is now sent that map's entities.
    Loaded { peer: u64, map: u64 },
    /// A peer's link is lost. It keeps its seat and entities until `Back` or `Left`.
    Away { peer: u64, reason: Disconnect },
    /// A peer is here again. If it has `restarted`, it is a new client that lacks its predecessor's messages.
    Back { peer: u64, restarted: bool },
}

impl ServerEvent {
    pub(crate) fn next(server: &mut lanewire::Server) -> Result<Option<Self>> {
        use lanewire::ServerEvent as Event;
        while let Some(event) = server.poll() {
            let schema = server.schema();
            return Ok(Some(match event {
                Event::JoinRequest(info) => Self::JoinRequest { info: info.into() },
                Event::Joined(peer) => Self::Joined { peer: peer.to_bits() },
                Event::JoinFailed(info, why) => Self::JoinFailed { info: info.into(), reason: why.into() },
                Event::Away(peer, why) => Self::Away { peer: peer.to_bits(), reason: why.into() },
                Event::Back { peer, restarted, .. } => Self::Back { peer: peer.to_bits(), restarted },
                Event::Left(peer, why) => Self::Left { peer: peer.to_bits(), reason: why.into() },
                Event::Message(message) => Self::Message {
                    peer: message.from.to_bits(),
                    lane: lane_name(schema, message.lane),
                    data: message.data.to_vec(),
                    tick: message.tick.0,
                },
                Event::Call(call) => Self::Call { call: IncomingCall::new(&call, schema)? },
                Event::Reply(reply) => Self::Reply { outcome: Outcome::new(&reply, schema) },
                Event::CallRefused { peer, rpc, reason, .. } => Self::CallRefused {
                    peer: peer.to_bits(),
                    rpc: schema.rpcs()[rpc.index()].name.clone(),
                    failure: reason.into(),
                },
                Event::Written { peer, entity, fields, tick, .. } => Self::Written {
                    peer: peer.to_bits(),
                    entity: entity.to_bits(),
                    fields: field_names(schema, &fields),
                    tick: tick.0,
                },
                Event::Loaded(peer, map) => Self::Loaded { peer: peer.to_bits(), map: map.to_bits() },
                Event::Writable { peer, lane, .. } => {
                    Self::Writable { peer: peer.to_bits(), lane: lane.map(|lane| lane_name(schema, lane)) }
                }
                _ => continue,
            }));
        }
        Ok(None)
    }
}

/// What a client tells its game.
#[derive(uniffi::Enum)]
pub enum ClientEvent {
    /// The server has admitted this client, which has this id.
    Connected { peer: u64 },
    /// Everything that the client could see when it joined, or loaded its map, has arrived.
    Synced { tick: u64 },
    /// The session has ended, or could not begin. This is the last event, and the world stays readable.
    Disconnected { reason: Disconnect },
    /// An entity has been spawned, or has come into view.
    Spawned { entity: u64, entity_type: String, tick: u64 },
    /// Some of an entity's fields have new values.
    Changed { entity: u64, fields: Vec<String>, tick: u64 },
    /// An entity has a new owner, or none.
    OwnerChanged { entity: u64, owner: Option<u64>, tick: u64 },
    /// An entity has been despawned, or has gone out of view.
    Despawned { entity: u64, entity_type: String, tick: u64 },
    /// The server sent a message.
    Message { lane: String, data: Vec<u8>, tick: u64 },
    /// The server made a call.
    Call { call: IncomingCall },
    /// One of this client's requests has ended.
    Reply { outcome: Outcome },
    /// A send that was refused would now fit. There is no lane for calls.
    Writable { lane: Option<String> },
    /// Another peer may write an entity's client-written fields, or none may.
    AuthorityChanged { entity: u64, authority: Option<u64>, tick: u64 },
    /// An entity has a new parent, or none.
    ParentChanged { entity: u64, parent: Option<u64>, tick: u64 },
    /// An entity has joined or left a group.
    GroupChanged { entity: u64, group: Option<u32>, tick: u64 },
    /// The client is in another map. Every entity has been despawned, and none comes until it calls `loaded`.
    MapChanged { map: u64, name: String, tick: u64 },
    /// The link is lost. The client dials again by itself, and `Back` or `Disconnected` follows.
    Away { reason: Disconnect },
    /// The session goes on over a new link.
    Back,
}

impl ClientEvent {
    pub(crate) fn next(client: &mut lanewire::Client) -> Result<Option<Self>> {
        use lanewire::ClientEvent as Event;
        while let Some(event) = client.poll() {
            let schema = || known(client.schema());
            return Ok(Some(match event {
                Event::Connected(peer) => Self::Connected { peer: peer.to_bits() },
                Event::Synced(tick) => Self::Synced { tick: tick.0 },
                Event::Away(why) => Self::Away { reason: why.into() },
                Event::Back => Self::Back,
                Event::Disconnected(why) => Self::Disconnected { reason: why.into() },
                Event::Spawned { entity, entity_type, tick, .. } => Self::Spawned {
                    entity: entity.to_bits(),
                    entity_type: type_name(schema()?, entity_type),
                    tick: tick.0,
                },
                Event::Changed { entity, fields, tick, .. } => Self::Changed {
                    entity: entity.to_bits(),
                    fields: field_names(schema()?, &fields),
                    tick: tick.0,
                },
                Event::OwnerChanged { entity, owner, tick, .. } => Self::OwnerChanged {
                    entity: entity.to_bits(),
                    owner: owner.map(PeerId::to_bits),
                    tick: tick.0,
                },
                Event::AuthorityChanged { entity, authority, tick, .. } => Self::AuthorityChanged {
                    entity: entity.to_bits(),
                    authority: authority.map(PeerId::to_bits),
                    tick: tick.0,
                },
                Event::ParentChanged { entity, parent, tick, .. } => Self::ParentChanged {
                    entity: entity.to_bits(),
                    parent: parent.map(EntityId::to_bits),
                    tick: tick.0,
                },
                Event::GroupChanged { entity, group, tick, .. } => Self::GroupChanged {
                    entity: entity.to_bits(),
                    group: group.map(|group| group.0),
                    tick: tick.0,
                },
                Event::MapChanged { map, name, tick, .. } => {
                    Self::MapChanged { map: map.to_bits(), name, tick: tick.0 }
                }
                Event::Despawned { entity, entity_type, tick, .. } => Self::Despawned {
                    entity: entity.to_bits(),
                    entity_type: type_name(schema()?, entity_type),
                    tick: tick.0,
                },
                Event::Message(message) => Self::Message {
                    lane: lane_name(schema()?, message.lane),
                    data: message.data.to_vec(),
                    tick: message.tick.0,
                },
                Event::Call(call) => Self::Call { call: IncomingCall::new(&call, schema()?)? },
                Event::Reply(reply) => Self::Reply { outcome: Outcome::new(&reply, schema()?) },
                Event::Writable { lane, .. } => {
                    let schema = schema()?;
                    Self::Writable { lane: lane.map(|lane| lane_name(schema, lane)) }
                }
                _ => continue,
            }));
        }
        Ok(None)
    }
}
