//! Events, many to a call.

use std::ffi::{CString, c_char};
use std::sync::Arc;

use lanewire::{
    Call, CallError, ClientEvent, Disconnect, EntityId, FieldSet, LaneId, Message, Origin, Payload, PeerId,
    PeerInfo, Reply, ServerEvent, Value,
};

use crate::bridge::{Bridged, lw_bridge_event};
use crate::endpoint::{self, Endpoint, Role, lw_endpoint, lw_entity, lw_group, lw_map, lw_peer};
use crate::kin::group_number;
use crate::numbers::number_of;
use crate::pointers::{Growing, Out, growing};
use crate::result::{Failure, c_text, lw_result, of_call};
use crate::schema::catalog::{Catalog, field_number};
use crate::schema::{LW_NO_ITEM, lw_field, lw_item};
use crate::value::{Nodes, lw_value};

/// Server: a client asks to join, if `ask_admission` is set. `peer`; `data` is its join data, and `text` its
/// address; `ticket_player` and `ticket_claims`.
/// Answer with `lw_server_accept` or `lw_server_refuse`, now or within `join_timeout_ms`.
pub const LW_EVENT_JOIN_REQUEST: u32 = 1;
/// Server: `peer` has joined.
pub const LW_EVENT_JOINED: u32 = 2;
/// Server: a client that had said hello did not get in. `peer`; `data` is its join data; the rest as `LW_EVENT_LEFT`.
pub const LW_EVENT_JOIN_FAILED: u32 = 3;
/// Server: the session of `peer` has ended. `code` is one of `LW_CLOSE_*`; `text`, `origin` and `flushed`. Its id
/// and its entities are good until the tick ends.
pub const LW_EVENT_LEFT: u32 = 4;
/// Server: a call of the RPC `item` by `peer` was dropped. `result` and `text` say why.
pub const LW_EVENT_CALL_REFUSED: u32 = 5;
/// Server: the writes of `peer` changed `fields` of `entity`, whose type is `item`. `tick` is the newest that the client
/// says it knew of. Nobody else sees them before `lw_server_tick`, so they can still be corrected or rejected.
pub const LW_EVENT_WRITTEN: u32 = 6;
/// Client: the server has admitted this client, whose id is `peer`.
pub const LW_EVENT_CONNECTED: u32 = 7;
/// Client: everything that it could see when it joined, or when it loaded its map, has arrived.
pub const LW_EVENT_SYNCED: u32 = 8;
/// Client: the session has ended, or could not begin, as for `LW_EVENT_LEFT`. This is the last event.
pub const LW_EVENT_DISCONNECTED: u32 = 9;
/// Client: `entity`, of the type `item`, has been spawned or has come into view. A parent comes before its children.
pub const LW_EVENT_SPAWNED: u32 = 10;
/// Client: `fields` of `entity`, whose type is `item`, have new values.
pub const LW_EVENT_CHANGED: u32 = 11;
/// Client: `entity` now belongs to `peer`, or with 0 to the server.
pub const LW_EVENT_OWNER_CHANGED: u32 = 12;
/// Client: `entity`, of the type `item`, has been despawned or has gone out of view.
pub const LW_EVENT_DESPAWNED: u32 = 13;
/// `peer`, or with 0 the server, sent `data` on the lane `item`.
pub const LW_EVENT_MESSAGE: u32 = 14;
/// `peer`, or with 0 the server, called the RPC `item` with the arguments in `values`, on `entity` unless that is 0.
/// If `call` is not 0 it is a request: answer with `lw_reply` or `lw_reply_error`. A server also has `view_tick`.
pub const LW_EVENT_CALL: u32 = 15;
/// This endpoint's request `call`, of the RPC `item`, has ended. If `result` is `LW_OK`, `values` holds what it
/// returned, and otherwise `text` says why not.
pub const LW_EVENT_REPLY: u32 = 16;
/// A send to `peer` that gave `LW_ERROR_WOULD_BLOCK` would now fit. `item` is the lane, or `LW_NO_ITEM` for calls.
pub const LW_EVENT_WRITABLE: u32 = 17;
/// The bridge's messages that follow are of one update of `peer`, or with 0 of the server. `bridge` says which. An
/// update that arrives in parts starts and ends for each, and updates never nest.
pub const LW_EVENT_BRIDGE_START: u32 = 18;
/// `peer`, or with 0 the server, sent one of the engine's messages: `data` and `bridge`.
pub const LW_EVENT_BRIDGE_MESSAGE: u32 = 19;
/// No more of the update is here for now. `peer` and `bridge` are as at its start.
pub const LW_EVENT_BRIDGE_END: u32 = 20;
/// Client: `peer` now has the authority of `entity`, or with 0 no peer has.
pub const LW_EVENT_AUTHORITY_CHANGED: u32 = 21;
/// Client: `entity` is now under `parent`, which has been spawned, or with 0 under none.
pub const LW_EVENT_PARENT_CHANGED: u32 = 22;
/// Client: `entity` is now in `group`, or with `LW_NO_GROUP` in none.
pub const LW_EVENT_GROUP_CHANGED: u32 = 23;
/// Client: the server has moved it to `map`, whose name is `text`, or has admitted it to one that is not the first.
/// Every entity has been despawned, and none comes until the game calls `lw_client_loaded`.
pub const LW_EVENT_MAP_CHANGED: u32 = 24;
/// Server: `peer` has loaded `map`, and is now sent its entities.
pub const LW_EVENT_LOADED: u32 = 25;
/// The link of `peer`, or with 0 this client's, is lost; the cause is as for `LW_EVENT_LEFT`. The session goes on, and
/// reliable messages and calls wait, for up to `resume_grace_ms`. `LW_EVENT_BACK` or the session's end follows.
pub const LW_EVENT_AWAY: u32 = 26;
/// `peer`, or with 0 this client, is here again. A server also has `restarted`.
pub const LW_EVENT_BACK: u32 = 27;

/// This endpoint ended the session.
pub const LW_ORIGIN_LOCAL: u32 = 0;
/// The other endpoint did, and chose the text.
pub const LW_ORIGIN_REMOTE: u32 = 1;
/// The link timed out or failed.
pub const LW_ORIGIN_LINK: u32 = 2;

/// One event. Its kind says which members it uses; the others are zero. Ignore kinds that you do not know.
/// Its pointers are the library's, and are good until the next `lw_poll` on its endpoint.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct lw_event {
    /// One of `LW_EVENT_*`.
    pub kind: u32,
    /// An entity type, an RPC or a lane.
    pub item: lw_item,
    /// The server's tick, as far as this endpoint knows.
    pub tick: u64,
    /// A peer.
    pub peer: lw_peer,
    /// An entity.
    pub entity: lw_entity,
    /// The number of a request.
    pub call: u64,
    /// How a call ended.
    pub result: lw_result,
    /// Why a session ended.
    pub code: u32,
    /// Who ended it: one of `LW_ORIGIN_*`.
    pub origin: u32,
    /// Not 0 if the side that closed got all its reliable data across first.
    pub flushed: u32,
    /// UTF-8 that the other side may have chosen. It is never null.
    pub text: *const c_char,
    /// Bytes.
    pub data: *const u8,
    /// How many.
    pub data_size: usize,
    /// Fields.
    pub fields: *const lw_field,
    /// How many.
    pub field_count: usize,
    /// Arguments in the order of the schema, or a result.
    pub values: *const lw_value,
    /// Their nodes.
    pub value_count: usize,
    /// The rest of an event of the bridge.
    pub bridge: *const lw_bridge_event,
    /// An entity's new parent.
    pub parent: lw_entity,
    /// An entity's new group.
    pub group: lw_group,
    /// A map.
    pub map: lw_map,
    /// The tick that a calling client says it was drawing, for `lw_server_rewind_to`; or 0 if it keeps no clock.
    pub view_tick: f64,
    /// The player that a joining client's ticket was made for, or null if it has no accepted ticket.
    pub ticket_player: *const c_char,
    /// All of that ticket's claims as a JSON object, or null.
    pub ticket_claims: *const c_char,
    /// Not 0 if a new client has taken the seat. It is sent the world, but not its predecessor's messages and calls.
    pub restarted: u64,
}

growing!(lw_event);

/// What events point into. All of it is on the heap, so moving one of these moves none of it.
#[expect(dead_code, reason = "they are held for the sake of pointers")]
enum Kept {
    Text(CString),
    Bytes(Vec<u8>),
    Payload(Payload),
    Call(Box<Call>),
    Value(Value),
}

/// The last poll's events.
#[derive(Default)]
pub(crate) struct Batch {
    events: Vec<lw_event>,
    fields: Vec<lw_field>,
    nodes: Nodes,
    kept: Vec<Kept>,
    bridged: Bridged,
    /// Whether the last poll stopped for lack of room.
    unfinished: bool,
}

// SAFETY: the events' pointers are to data that the batch owns.
unsafe impl Send for Batch {}

impl Batch {
    pub(crate) fn is_waiting(&self) -> bool {
        self.unfinished
    }

    fn keep(&mut self, text: &str) -> *const c_char {
        let text = c_text(text);
        let pointer = text.as_ptr();
        self.kept.push(Kept::Text(text));
        pointer
    }

    fn text(&mut self, event: &mut lw_event, text: &str) {
        event.text = self.keep(text);
    }

    fn asker(&mut self, event: &mut lw_event, info: PeerInfo) {
        (event.peer, event.data, event.data_size) =
            (info.id.to_bits(), info.join_data.as_ptr(), info.join_data.len());
        if let Some(ticket) = &info.ticket {
            (event.ticket_player, event.ticket_claims) =
                (self.keep(&ticket.player), self.keep(&ticket.claims));
        }
        self.kept.push(Kept::Bytes(info.join_data));
    }

    fn ending(&mut self, event: &mut lw_event, why: &Disconnect) {
        (event.code, event.flushed) = (why.code.number(), why.flushed.into());
        event.origin = number_of(&[Origin::Local, Origin::Remote, Origin::Link], &why.origin);
        self.text(event, &why.text);
    }

    fn changed(&mut self, event: &mut lw_event, entity: EntityId, fields: FieldSet) {
        let before = self.fields.len();
        self.fields.extend(fields.iter().map(field_number));
        (event.entity, event.item, event.field_count) =
            (entity.to_bits(), fields.entity_type().index() as u32, self.fields.len() - before);
    }

    fn values(&mut self, event: &mut lw_event, values: &[Value]) {
        let before = self.nodes.0.len();
        values.iter().for_each(|value| self.nodes.push(value));
        event.value_count = self.nodes.0.len() - before;
    }

    fn failure(&mut self, event: &mut lw_event, error: &CallError) {
        event.result = of_call(error);
        match error {
            CallError::Failed(text) => self.text(event, text),
            _ => self.text(event, &error.to_string()),
        }
    }

    fn message(&mut self, event: &mut lw_event, message: Message) -> u32 {
        (event.peer, event.item) = (message.from.to_bits(), message.lane.index() as u32);
        (event.data, event.data_size) = (message.data.as_ptr(), message.data.len());
        self.kept.push(Kept::Payload(message.data));
        LW_EVENT_MESSAGE
    }

    fn call(&mut self, event: &mut lw_event, call: Call) -> u32 {
        (event.item, event.peer, event.tick) =
            (call.rpc().index() as u32, call.caller().to_bits(), call.tick().0);
        (event.entity, event.call) =
            (call.entity().map_or(0, EntityId::to_bits), call.request().map_or(0, |id| id.to_bits()));
        event.view_tick = call.view_tick().unwrap_or(0.0);
        self.values(event, call.args());
        self.kept.push(Kept::Call(Box::new(call)));
        LW_EVENT_CALL
    }

    fn reply(&mut self, event: &mut lw_event, reply: &Reply) -> u32 {
        (event.item, event.call, event.tick) =
            (reply.rpc().index() as u32, reply.id().to_bits(), reply.tick().0);
        match reply.result::<Value>() {
            Ok(value) => {
                self.values(event, std::slice::from_ref(&value));
                self.kept.push(Kept::Value(value));
            }
            Err(error) => self.failure(event, &error),
        }
        LW_EVENT_REPLY
    }

    /// Fills in the event, and returns its kind unless this ABI has none for it.
    fn of_server(&mut self, event: &mut lw_event, polled: ServerEvent) -> Option<u32> {
        Some(match polled {
            ServerEvent::JoinRequest(info) => {
                self.text(event, &info.address.map(|address| address.to_string()).unwrap_or_default());
                self.asker(event, info);
                LW_EVENT_JOIN_REQUEST
            }
            ServerEvent::Joined(peer) => {
                event.peer = peer.to_bits();
                LW_EVENT_JOINED
            }
            ServerEvent::JoinFailed(info, why) => {
                self.asker(event, info);
                self.ending(event, &why);
                LW_EVENT_JOIN_FAILED
            }
            ServerEvent::Away(peer, why) => {
                event.peer = peer.to_bits();
                self.ending(event, &why);
                LW_EVENT_AWAY
            }
            ServerEvent::Back { peer, restarted, .. } => {
                (event.peer, event.restarted) = (peer.to_bits(), restarted.into());
                LW_EVENT_BACK
            }
            ServerEvent::Left(peer, why) => {
                event.peer = peer.to_bits();
                self.ending(event, &why);
                LW_EVENT_LEFT
            }
            ServerEvent::CallRefused { peer, rpc, reason, .. } => {
                (event.peer, event.item) = (peer.to_bits(), rpc.index() as u32);
                self.failure(event, &reason);
                LW_EVENT_CALL_REFUSED
            }
            ServerEvent::Written { peer, entity, fields, tick, .. } => {
                (event.peer, event.tick) = (peer.to_bits(), tick.0);
                self.changed(event, entity, fields);
                LW_EVENT_WRITTEN
            }
            ServerEvent::Loaded(peer, map) => {
                (event.peer, event.map) = (peer.to_bits(), map.to_bits());
                LW_EVENT_LOADED
            }
            ServerEvent::Writable { peer, lane, .. } => writable(event, peer, lane),
            ServerEvent::Message(message) => self.message(event, message),
            ServerEvent::Bridge(bridged) => self.bridged.add(event, &bridged)?,
            ServerEvent::Call(call) => self.call(event, call),
            ServerEvent::Reply(reply) => self.reply(event, &reply),
            _ => return None,
        })
    }

    fn of_client(&mut self, event: &mut lw_event, polled: ClientEvent) -> Option<u32> {
        Some(match polled {
            ClientEvent::Connected(peer) => {
                event.peer = peer.to_bits();
                LW_EVENT_CONNECTED
            }
            ClientEvent::Synced(_) => LW_EVENT_SYNCED,
            ClientEvent::Away(why) => {
                self.ending(event, &why);
                LW_EVENT_AWAY
            }
            ClientEvent::Back => LW_EVENT_BACK,
            ClientEvent::Disconnected(why) => {
                self.ending(event, &why);
                LW_EVENT_DISCONNECTED
            }
            ClientEvent::Spawned { entity, entity_type, tick, .. } => {
                (event.entity, event.item, event.tick) =
                    (entity.to_bits(), entity_type.index() as u32, tick.0);
                LW_EVENT_SPAWNED
            }
            ClientEvent::Changed { entity, fields, tick, .. } => {
                event.tick = tick.0;
                self.changed(event, entity, fields);
                LW_EVENT_CHANGED
            }
            ClientEvent::OwnerChanged { entity, owner, tick, .. } => {
                (event.entity, event.peer, event.tick) =
                    (entity.to_bits(), owner.map_or(0, PeerId::to_bits), tick.0);
                LW_EVENT_OWNER_CHANGED
            }
            ClientEvent::AuthorityChanged { entity, authority, tick, .. } => {
                (event.entity, event.peer, event.tick) =
                    (entity.to_bits(), authority.map_or(0, PeerId::to_bits), tick.0);
                LW_EVENT_AUTHORITY_CHANGED
            }
            ClientEvent::ParentChanged { entity, parent, tick, .. } => {
                (event.entity, event.parent, event.tick) =
                    (entity.to_bits(), parent.map_or(0, EntityId::to_bits), tick.0);
                LW_EVENT_PARENT_CHANGED
            }
            ClientEvent::GroupChanged { entity, group, tick, .. } => {
                (event.entity, event.group, event.tick) = (entity.to_bits(), group_number(group), tick.0);
                LW_EVENT_GROUP_CHANGED
            }
            ClientEvent::MapChanged { map, name, tick, .. } => {
                (event.map, event.tick) = (map.to_bits(), tick.0);
                self.text(event, &name);
                LW_EVENT_MAP_CHANGED
            }
            ClientEvent::Despawned { entity, entity_type, tick, .. } => {
                (event.entity, event.item, event.tick) =
                    (entity.to_bits(), entity_type.index() as u32, tick.0);
                LW_EVENT_DESPAWNED
            }
            ClientEvent::Writable { lane, .. } => writable(event, PeerId::NONE, lane),
            ClientEvent::Message(message) => self.message(event, message),
            ClientEvent::Bridge(bridged) => self.bridged.add(event, &bridged)?,
            ClientEvent::Call(call) => self.call(event, call),
            ClientEvent::Reply(reply) => self.reply(event, &reply),
            _ => return None,
        })
    }
}

fn writable(event: &mut lw_event, peer: PeerId, lane: Option<LaneId>) -> u32 {
    (event.peer, event.item) = (peer.to_bits(), lane.map_or(LW_NO_ITEM, |lane| lane.index() as u32));
    LW_EVENT_WRITABLE
}

impl Endpoint {
    fn fill_batch(&mut self, capacity: usize) {
        let Self { role, catalog, batch, .. } = self;
        batch.events.clear();
        batch.fields.clear();
        batch.nodes.0.clear();
        batch.kept.clear();
        batch.bridged.clear();
        // The rest of a packet's events may be waiting, and their entities must still be there to read.
        if let (Role::Client(client, _), false) = (&mut *role, batch.unfinished) {
            client.hold_despawned();
        }
        while batch.events.len() < capacity {
            let mut event = lw_event { text: c"".as_ptr(), ..lw_event::zeroed() };
            let kind = match role {
                Role::Server(server) => server.poll().map(|polled| {
                    event.tick = server.current_tick().0;
                    batch.of_server(&mut event, polled)
                }),
                Role::Client(client, _) => client.poll().map(|polled| {
                    if let ClientEvent::Connected(_) = polled {
                        client.hold_despawned();
                        *catalog =
                            catalog.take().or_else(|| Some(Arc::new(Catalog::new(client.schema()?.clone()))));
                    }
                    event.tick = client.server_tick().0;
                    batch.of_client(&mut event, polled)
                }),
            };
            let Some(kind) = kind else { break };
            batch.events.extend(kind.map(|kind| lw_event { kind, ..event }));
        }
        batch.unfinished = batch.events.len() == capacity;
        // Only now have the arrays stopped moving.
        batch.bridged.attach(&mut batch.events);
        let (mut fields, mut nodes) = (batch.fields.as_ptr(), batch.nodes.0.as_ptr());
        for event in &mut batch.events {
            (event.fields, event.values) = (fields, nodes);
            (fields, nodes) = (fields.wrapping_add(event.field_count), nodes.wrapping_add(event.value_count));
        }
    }
}

/// Takes up to `capacity` events, in order. `event_size` is `sizeof(lw_event)`. Acknowledgements and timeouts are
/// handled here too, so in every tick or frame call it until `count` is less than `capacity`.
///
/// The world may be ahead of the event in hand, even by a change of map. On a client, an entity that has despawned can
/// still be read until the next such loop begins, so every event's entity is there to read; `lw_contains` says that it
/// is gone, and writes and calls on it fail. On a server, finish the loop before changing the map or ending the tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_poll(
    endpoint: lw_endpoint,
    events: *mut lw_event,
    event_size: usize,
    capacity: usize,
    count: *mut usize,
) -> lw_result {
    endpoint::with(endpoint, |endpoint| {
        lw_event::check_size(event_size)?;
        let (_, count) = (Out::array(events, capacity, "events")?, Out::one(count, "count")?);
        if capacity == 0 {
            return Err(Failure::argument("`capacity` must be above zero"));
        }
        endpoint.fill_batch(capacity);
        for (index, event) in endpoint.batch.events.iter().enumerate() {
            events
                .cast::<u8>()
                .add(index * event_size)
                .copy_from_nonoverlapping((&raw const *event).cast(), event_size);
        }
        count.set(endpoint.batch.events.len())
    })
}
