//! A server whose clients are in the same page, as `server.ts` drives it.

mod link;
mod maps;
mod relations;
mod time;

use std::task::Waker;

use js_sys::Uint8Array;
use lanewire_core::link::CloseCode;
use lanewire_core::schema::FieldId;
use lanewire_core::session::{Admission, Endpoint, ServerConfig, ServerEvent, ServerSession};
use lanewire_core::{EntityId, PeerId, RoomId, TeamId, Viewpoint, Visibility};
use wasm_bindgen::prelude::*;

use self::link::PageLink;
use crate::client::{self, ClientCore};
use crate::error::{Result, Thrown};
use crate::events::{self, Request};
use crate::js::{self, list};
use crate::schema;
use crate::value::{Js, Named};

fn peer(id: f64) -> PeerId {
    PeerId::from_bits(id as u64)
}

/// A server session and its link.
#[wasm_bindgen]
pub struct ServerCore {
    endpoint: Endpoint<ServerSession, PageLink>,
}

impl ServerCore {
    fn session(&mut self) -> &mut ServerSession {
        &mut self.endpoint.session
    }

    fn field(&self, entity: EntityId, index: usize) -> Result<FieldId> {
        Ok(self.endpoint.session.schema().field_at(self.endpoint.session.type_of(entity)?, index)?)
    }
}

#[wasm_bindgen]
impl ServerCore {
    /// `options` is `ServerOptions` of `server.ts`.
    #[wasm_bindgen(constructor)]
    pub fn new(description: &JsValue, options: &JsValue) -> Result<Self> {
        let mut config = ServerConfig::default();
        config.admission = Admission::Ask;
        let option = |name| js::number(options, name);
        config.tick_rate = option("tickRate").map_or(config.tick_rate, |rate| rate as u32);
        config.max_peers = option("maxPeers").map_or(config.max_peers, |peers| peers as usize);
        config.snapshot_bytes = option("snapshotBytes").map(|bytes| bytes as usize);
        config.joining_snapshot_bytes =
            option("joiningSnapshotBytes").map_or(config.joining_snapshot_bytes, |bytes| bytes as usize);
        config.min_snapshot_rate =
            option("minSnapshotRate").map_or(config.min_snapshot_rate, |rate| rate as u32);
        config.grid_cell_size = option("gridCellSize").map_or(config.grid_cell_size, |size| size as f32);
        config.view_margin = option("viewMargin").map_or(config.view_margin, |margin| margin as f32);
        config.max_group_size = option("maxGroupSize").map_or(config.max_group_size, |size| size as usize);
        config.write_bytes_per_second =
            option("writeBytesPerSecond").map_or(config.write_bytes_per_second, |rate| rate as u64);
        config.max_rewind = option("maxRewindMs").map_or(config.max_rewind, js::from_millis);
        let mut endpoint = Endpoint::new(ServerSession::new(schema::from_js(description)?, config)?);
        endpoint.add_link(PageLink::default());
        Ok(Self { endpoint })
    }

    /// Starts a client of this server. Without a description it takes the server's schema.
    pub fn connect(&mut self, description: &JsValue, options: &JsValue) -> Result<ClientCore> {
        let schema = (!description.is_undefined()).then(|| schema::from_js(description)).transpose()?;
        let link = &mut self.endpoint.links_mut()[0];
        ClientCore::new(schema, client::config(options), "", || Ok(Box::new(link.connect())))
    }

    /// The schema's names.
    pub fn catalog(&self) -> JsValue {
        schema::catalog(self.endpoint.session.schema())
    }

    /// The next event as a `ServerEvent` of `core.ts`, or `undefined`.
    pub fn poll(&mut self) -> JsValue {
        let now = js::now();
        while let Some(event) = self.endpoint.poll(now) {
            return match event {
                ServerEvent::JoinRequest(info) => {
                    list!["request", js::peer_number(info.id), Uint8Array::from(&info.join_data[..])]
                }
                ServerEvent::Joined(id) => list!["join", js::peer_number(id)],
                ServerEvent::JoinFailed(info, why) => {
                    list!["leave", js::peer_number(info.id), events::disconnect(&why)]
                }
                ServerEvent::Left(id, why) => list!["leave", js::peer_number(id), events::disconnect(&why)],
                ServerEvent::Message(message) => events::message(&message),
                ServerEvent::Call(call) => events::call(call, self.endpoint.session.schema()),
                ServerEvent::Reply(reply) => events::reply(&reply),
                ServerEvent::CallRefused { peer, rpc, reason, .. } => {
                    list!["callRefused", js::peer_number(peer), rpc.index(), Thrown::from(reason)]
                }
                ServerEvent::Loaded(id, map) => list!["loaded", js::peer_number(id), js::map_number(map)],
                ServerEvent::Written { peer, entity, fields, tick, .. } => {
                    let (entity, fields) = (js::entity_number(entity), events::field_numbers(&fields));
                    list!["write", entity, fields, js::peer_number(peer), tick.0 as f64]
                }
                ServerEvent::Writable { peer, lane, .. } => {
                    list!["writable", js::peer_number(peer), lane.map(|lane| lane.index())]
                }
                _ => continue,
            };
        }
        JsValue::UNDEFINED
    }

    /// Whether a client has sent something that has not been polled.
    #[wasm_bindgen(js_name = hasInput)]
    pub fn has_input(&mut self) -> bool {
        let now = js::now();
        self.endpoint.ready_at(now, Waker::noop()).is_some_and(|at| at <= now)
    }

    /// Ends the tick.
    #[wasm_bindgen(js_name = endTick)]
    pub fn end_tick(&mut self) {
        self.endpoint.tick(js::now());
    }

    /// The tick being built.
    pub fn tick(&self) -> f64 {
        self.endpoint.session.current_tick().0 as f64
    }

    /// Ends every session.
    pub fn close(&mut self, text: &str, code: Option<u16>) {
        self.endpoint.close(js::now(), &events::reason(CloseCode::CLOSED, code, text));
    }

    /// Admits a client, or refuses it with a text.
    pub fn admit(&mut self, id: f64, refusal: Option<String>) -> Result {
        Ok(match refusal {
            Some(text) => self.session().refuse(peer(id), text),
            None => self.session().accept(peer(id)),
        }?)
    }

    /// Ends one session.
    pub fn kick(&mut self, id: f64, text: &str, code: Option<u16>) -> Result {
        Ok(self.session().kick_with(peer(id), events::reason(CloseCode::KICKED, code, text))?)
    }

    /// One peer's figures.
    pub fn stats(&self, id: f64) -> Result<JsValue> {
        Ok(events::stats(&self.endpoint.session.stats(peer(id))?, self.endpoint.session.schema()))
    }

    /// What an entity type has cost, or one of its fields.
    #[wasm_bindgen(js_name = stateUsage)]
    pub fn state_usage(&self, entity_type: &str, field: Option<String>) -> Result<JsValue> {
        Ok(events::usage(match field {
            Some(field) => self.endpoint.session.field_usage(entity_type, &*field),
            None => self.endpoint.session.type_usage(entity_type),
        }?))
    }

    /// What an RPC has cost.
    #[wasm_bindgen(js_name = rpcUsage)]
    pub fn rpc_usage(&self, rpc: &str) -> Result<JsValue> {
        Ok(events::usage(self.endpoint.session.rpc_usage(rpc)?))
    }

    /// Spawns an entity, and returns its id.
    pub fn spawn(&mut self, entity_type: &str, fields: JsValue, owner: Option<f64>) -> Result<f64> {
        let entity = Named(entity_type, fields);
        let id = match owner {
            Some(owner) => self.session().spawn_for(peer(owner), entity),
            None => self.session().spawn(entity),
        };
        Ok(js::entity_number(id?))
    }

    /// Removes an entity.
    pub fn despawn(&mut self, entity: f64) -> Result {
        Ok(self.session().despawn(js::entity(entity))?)
    }

    /// Whether an entity is alive.
    pub fn contains(&self, entity: f64) -> bool {
        self.endpoint.session.contains(js::entity(entity))
    }

    /// Shows or hides an entity for a peer, or leaves that to its interest.
    #[wasm_bindgen(js_name = setVisibility)]
    pub fn set_visibility(&mut self, entity: f64, id: f64, visibility: &str) -> Result {
        let visibility = match visibility {
            "byInterest" => Visibility::ByInterest,
            "shown" => Visibility::Shown,
            "hidden" => Visibility::Hidden,
            _ => {
                return Err(Thrown::new("Value", &"a visibility is \"byInterest\", \"shown\" or \"hidden\""));
            }
        };
        Ok(self.session().set_visibility(js::entity(entity), peer(id), visibility)?)
    }

    /// A peer's team.
    #[wasm_bindgen(js_name = peerTeam)]
    pub fn peer_team(&self, id: f64) -> Result<Option<u32>> {
        Ok(self.endpoint.session.peer_team(peer(id))?.map(|team| team.0))
    }

    /// Puts a peer in a team, or in none.
    #[wasm_bindgen(js_name = setPeerTeam)]
    pub fn set_peer_team(&mut self, id: f64, team: Option<u32>) -> Result {
        Ok(self.session().set_peer_team(peer(id), team.map(TeamId))?)
    }

    /// An entity's team.
    pub fn team(&self, entity: f64) -> Result<Option<u32>> {
        Ok(self.endpoint.session.team(js::entity(entity))?.map(|team| team.0))
    }

    /// Gives an entity a team of its own, or its owner's.
    #[wasm_bindgen(js_name = setTeam)]
    pub fn set_team(&mut self, entity: f64, team: Option<u32>) -> Result {
        Ok(self.session().set_team(js::entity(entity), team.map(TeamId))?)
    }

    /// An entity's room.
    pub fn room(&self, entity: f64) -> Result<Option<u32>> {
        Ok(self.endpoint.session.room(js::entity(entity))?.map(|room| room.0))
    }

    /// Puts an entity in a room, or in none.
    #[wasm_bindgen(js_name = setRoom)]
    pub fn set_room(&mut self, entity: f64, room: Option<u32>) -> Result {
        Ok(self.session().set_room(js::entity(entity), room.map(RoomId))?)
    }

    /// Adds a peer to a room.
    #[wasm_bindgen(js_name = joinRoom)]
    pub fn join_room(&mut self, id: f64, room: u32) -> Result {
        Ok(self.session().join_room(peer(id), RoomId(room))?)
    }

    /// Takes a peer out of a room.
    #[wasm_bindgen(js_name = leaveRoom)]
    pub fn leave_room(&mut self, id: f64, room: u32) -> Result {
        Ok(self.session().leave_room(peer(id), RoomId(room))?)
    }

    /// Replaces a peer's viewpoints. Each is five numbers: the entity to follow or NaN, x, y, z and the radius.
    #[wasm_bindgen(js_name = setViewpoints)]
    pub fn set_viewpoints(&mut self, id: f64, numbers: &[f64]) -> Result {
        let viewpoints = numbers.as_chunks().0.iter().map(|&[entity, x, y, z, radius]| {
            if entity.is_nan() {
                Viewpoint::at([x as f32, y as f32, z as f32], radius as f32)
            } else {
                Viewpoint::following(js::entity(entity), radius as f32)
            }
        });
        Ok(self.session().set_viewpoints(peer(id), viewpoints)?)
    }

    /// Sets one entity's weight.
    #[wasm_bindgen(js_name = setPriority)]
    pub fn set_priority(&mut self, entity: f64, priority: f32) -> Result {
        Ok(self.session().set_priority(js::entity(entity), priority)?)
    }

    /// Sets one peer's budget for a tick. Infinity is none.
    #[wasm_bindgen(js_name = setSnapshotBytes)]
    pub fn set_snapshot_bytes(&mut self, id: f64, bytes: Option<f64>) -> Result {
        Ok(self.session().set_snapshot_bytes(peer(id), bytes.map(|bytes| bytes as usize))?)
    }

    /// Reads a field, by its place in its type.
    pub fn get(&self, entity: f64, field: usize) -> Result<JsValue> {
        let entity = js::entity(entity);
        Ok(self.endpoint.session.get::<Js>(entity, self.field(entity, field)?)?.0)
    }

    /// Writes a field, by its place in its type.
    pub fn set(&mut self, entity: f64, field: usize, value: JsValue) -> Result {
        let entity = js::entity(entity);
        let field = self.field(entity, field)?;
        Ok(self.session().set(entity, field, Js(value))?)
    }

    /// Reads a field as it was before a client wrote it in this tick.
    pub fn previous(&self, entity: f64, field: usize) -> Result<JsValue> {
        let entity = js::entity(entity);
        Ok(self.endpoint.session.previous::<Js>(entity, self.field(entity, field)?)?.0)
    }

    /// Undoes what clients wrote to an entity in this tick.
    #[wasm_bindgen(js_name = rejectWrites)]
    pub fn reject_writes(&mut self, entity: f64) -> Result {
        Ok(self.session().reject_writes(js::entity(entity))?)
    }

    /// Queues a message for one peer, or for all.
    pub fn send(&mut self, id: Option<f64>, lane: &str, data: &[u8]) -> Result {
        Ok(match id {
            Some(id) => self.session().send(peer(id), lane, data),
            None => self.session().broadcast(lane, data),
        }?)
    }

    /// Makes a call, and returns its id.
    pub fn call(&mut self, rpc: &str, entity: Option<f64>, args: JsValue, id: Option<f64>) -> Result<f64> {
        let (session, call) = (self.session(), Named(rpc, args));
        let id = match (id.map(peer), entity.map(js::entity)) {
            (None, None) => session.call(call),
            (None, Some(entity)) => session.call_on(entity, call),
            (Some(peer), None) => session.call_peer(peer, call),
            (Some(peer), Some(entity)) => session.call_peer_on(peer, entity, call),
        };
        Ok(id?.to_bits() as f64)
    }

    /// Answers a request with its result.
    pub fn reply(&mut self, request: &Request, result: JsValue) -> Result {
        Ok(self.session().reply(&request.0, Js(result))?)
    }

    /// Answers a request with an error.
    pub fn fail(&mut self, request: &Request, text: &str) -> Result {
        Ok(self.session().reply_error(&request.0, text)?)
    }
}
