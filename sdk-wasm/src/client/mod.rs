//! A client, as `client.ts` drives it.

mod scene;
mod time;

use std::task::Waker;

use js_sys::Uint8Array;
use lanewire_core::link::{CloseCode, Impaired, Link};
use lanewire_core::schema::{FieldId, Schema};
use lanewire_core::session::{ClientConfig, ClientEvent, ClientSession, Endpoint, Session};
use lanewire_core::{EntityId, Error};
use wasm_bindgen::prelude::*;

use crate::error::Result;
use crate::events::{self, Request};
use crate::js::{self, list};
use crate::schema;
use crate::value::{Js, Named};

/// Reads the options that every client has: `ClientOptions` in `client.ts`.
pub(crate) fn config(options: &JsValue) -> ClientConfig {
    let mut config = ClientConfig::default();
    if let Some(data) = js::property(options, "joinData") {
        config.join_data = Uint8Array::new(&data).to_vec();
    }
    for (name, text) in [("ticket", &mut config.ticket), ("resumeToken", &mut config.resume_token)] {
        *text = js::property(options, name).and_then(|given| given.as_string()).unwrap_or_default();
    }
    config.resume = js::property(options, "resume").is_none_or(|resume| resume.is_truthy());
    let times = [
        ("timeoutMs", &mut config.timeout),
        ("joinTimeoutMs", &mut config.join_timeout),
        ("stallTimeoutMs", &mut config.stall_timeout),
        ("requestTimeoutMs", &mut config.request_timeout),
        ("lingerMs", &mut config.linger),
        ("maxExtrapolationMs", &mut config.max_extrapolation),
    ];
    for (name, time) in times {
        *time = js::number(options, name).map_or(*time, js::from_millis);
    }
    for (name, count) in [("queueBytes", &mut config.queue_bytes), ("maxRequests", &mut config.max_requests)]
    {
        *count = js::number(options, name).map_or(*count, |number| number as usize);
    }
    config.clock = js::property(options, "clock").is_some_and(|clock| clock.is_truthy());
    config.interpolation = time::interpolation(js::number(options, "interpolation").unwrap_or(0.0) as u8);
    config.bytes_per_second =
        js::number(options, "bytesPerSecond").map_or(config.bytes_per_second, |rate| rate as u64);
    config
}

/// A client session and its link.
#[wasm_bindgen]
pub struct ClientCore {
    endpoint: Endpoint<ClientSession, Impaired<Box<dyn Link>>>,
    /// Scratch space for a bulk read.
    ids: Vec<f64>,
    values: Vec<f64>,
}

impl ClientCore {
    /// `link` is called only once the options and the schema have been found good.
    pub(crate) fn new(
        schema: Option<Schema>,
        config: ClientConfig,
        path: &str,
        link: impl FnOnce() -> Result<Box<dyn Link>>,
    ) -> Result<Self> {
        let mut endpoint = Endpoint::new(ClientSession::new(schema, config)?.at_path(path)?);
        endpoint.add_link(Impaired::new(link()?, js_sys::Math::random().to_bits()));
        Ok(Self { endpoint, ids: Vec::new(), values: Vec::new() })
    }

    fn schema(&self) -> Result<&Schema> {
        Ok(self.endpoint.session.schema().ok_or(Error::NotConnected)?)
    }

    /// If a spawn has waited, the newest parent may be one whose own spawn still waits. A later event names that.
    fn parent_at_spawn(&self, entity: EntityId) -> Option<EntityId> {
        let session = &self.endpoint.session;
        let scene = session.scene().ok()?;
        scene.parent(entity).ok()?.filter(|parent| scene.contains(*parent) || !session.contains(*parent))
    }

    fn field(&self, entity: EntityId, index: usize) -> Result<FieldId> {
        Ok(self.schema()?.field_at(self.endpoint.session.type_of(entity)?, index)?)
    }
}

#[wasm_bindgen]
impl ClientCore {
    /// The next event as a `ClientEvent` of `core.ts`, or `undefined`. Changes are left out unless wanted.
    /// `first` says that the game has heard of every event so far.
    pub fn poll(&mut self, changes: bool, first: bool) -> Result<JsValue> {
        let now = js::now();
        while let Some(event) = self.endpoint.poll(now) {
            return Ok(match event {
                ClientEvent::Changed { entity, fields, .. } if changes => {
                    list!["change", js::entity_number(entity), events::field_numbers(&fields)]
                }
                ClientEvent::Spawned { entity, entity_type, .. } => {
                    let group = self.endpoint.session.group(entity).ok().flatten().map(|group| group.0);
                    let parent = self.parent_at_spawn(entity).map(js::entity_number);
                    list!["spawn", js::entity_number(entity), entity_type.index(), parent, group]
                }
                ClientEvent::OwnerChanged { entity, .. } => list!["owner", js::entity_number(entity)],
                ClientEvent::AuthorityChanged { entity, .. } => list!["authority", js::entity_number(entity)],
                ClientEvent::ParentChanged { entity, parent, .. } => {
                    list!["parent", js::entity_number(entity), parent.map(js::entity_number)]
                }
                ClientEvent::GroupChanged { entity, group, .. } => {
                    list!["group", js::entity_number(entity), group.map(|group| group.0)]
                }
                ClientEvent::MapChanged { map, name, .. } => list!["map", js::map_number(map), &name],
                ClientEvent::Despawned { entity, .. } => list!["despawn", js::entity_number(entity)],
                ClientEvent::Connected(peer) => {
                    list![
                        "connect",
                        js::peer_number(peer),
                        self.endpoint.session.tick_rate(),
                        schema::catalog(self.schema()?)
                    ]
                }
                ClientEvent::Synced(_) => list!["sync"],
                ClientEvent::Away(why) => list!["away", events::disconnect(&why)],
                ClientEvent::Back => list!["back"],
                ClientEvent::Disconnected(why) => list!["disconnect", events::disconnect(&why)],
                ClientEvent::Message(message) => events::message(&message),
                ClientEvent::Call(call) => events::call(call, self.schema()?),
                ClientEvent::Reply(reply) => events::reply(&reply),
                ClientEvent::Writable { lane, .. } => list!["writable", lane.map(|lane| lane.index())],
                // The next packet is not decoded while the game has yet to hear of this one.
                _ if !first && !self.endpoint.session.has_event() => list!["nothing"],
                _ => continue,
            });
        }
        Ok(JsValue::UNDEFINED)
    }

    /// Whether the packet that gave the last event gave another.
    #[wasm_bindgen(js_name = hasEvent)]
    pub fn has_event(&self) -> bool {
        self.endpoint.session.has_event()
    }

    /// Sends what is queued. Returns the milliseconds until something that is on its way arrives, if known.
    pub fn flush(&mut self) -> Option<f64> {
        let now = js::now();
        self.endpoint.flush(now);
        self.endpoint.ready_at(now, Waker::noop()).map(|at| js::to_millis(at.saturating_sub(now)))
    }

    /// Ends the session, with one of the game's codes or else as closed.
    pub fn close(&mut self, text: &str, code: Option<u16>) {
        self.endpoint.close(js::now(), events::reason(CloseCode::CLOSED, code, text));
    }

    /// Gives up the link and resumes over a new one.
    pub fn reconnect(&mut self) -> Result {
        Ok(self.endpoint.reconnect(js::now())?)
    }

    /// What a new client takes this session over with.
    #[wasm_bindgen(js_name = resumeToken)]
    pub fn resume_token(&self) -> JsValue {
        self.endpoint.session.resume_token().map_or(JsValue::UNDEFINED, JsValue::from)
    }

    /// Adds delay and loss in each direction.
    pub fn impair(&mut self, delay_ms: f64, loss: f64) {
        self.endpoint.links_mut().iter_mut().for_each(|link| link.set(js::from_millis(delay_ms), loss));
    }

    /// The newest tick that the server is known to have reached.
    pub fn tick(&self) -> f64 {
        self.endpoint.session.server_tick().0 as f64
    }

    /// The session's figures.
    pub fn stats(&self) -> Result<JsValue> {
        Ok(events::stats(&self.endpoint.session.stats()?, self.schema()?))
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

    /// An entity's owner.
    pub fn owner(&self, entity: f64) -> Result<Option<f64>> {
        Ok(self.endpoint.session.owner(js::entity(entity))?.map(js::peer_number))
    }

    /// The peer that may write an entity.
    pub fn authority(&self, entity: f64) -> Result<Option<f64>> {
        Ok(self.endpoint.session.authority(js::entity(entity))?.map(js::peer_number))
    }

    /// Whether the server waits for the game to load its map.
    pub fn loading(&self) -> bool {
        self.endpoint.session.is_loading()
    }

    /// Tells the server that the game has loaded a map.
    pub fn loaded(&mut self, map: f64) {
        // It fails only if the session has ended during the load, which is nobody's mistake.
        _ = self.endpoint.session.loaded(js::map(map));
    }

    /// The tick at which an entity was as it is here.
    #[wasm_bindgen(js_name = tickOf)]
    pub fn tick_of(&self, entity: f64) -> Result<f64> {
        Ok(self.endpoint.session.tick_of(js::entity(entity))?.0 as f64)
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
        Ok(self.endpoint.session.set(entity, field, Js(value))?)
    }

    /// Queues a message.
    pub fn send(&mut self, lane: &str, data: &[u8]) -> Result {
        Ok(self.endpoint.session.send(lane, data)?)
    }

    /// Makes a call, and returns its id.
    pub fn call(&mut self, rpc: &str, entity: Option<f64>, args: JsValue) -> Result<f64> {
        let (session, call) = (&mut self.endpoint.session, Named(rpc, args));
        let id = match entity {
            Some(entity) => session.call_on(js::entity(entity), call),
            None => session.call(call),
        };
        Ok(id?.to_bits() as f64)
    }

    /// Answers a request with its result.
    pub fn reply(&mut self, request: &Request, result: JsValue) -> Result {
        Ok(self.endpoint.session.reply(&request.0, Js(result))?)
    }

    /// Answers a request with an error.
    pub fn fail(&mut self, request: &Request, text: &str) -> Result {
        Ok(self.endpoint.session.reply_error(&request.0, text)?)
    }
}
