//! The structs that describe a schema's items, for building one and for looking into one.

use std::ffi::c_char;

use lanewire::schema::{
    Audience, Caller, Delivery, Interest, OwnerLeaves, ParentDespawns, Recipient, Type, Writer,
};

use crate::pointers::growing;
use crate::value::{lw_kind, lw_value};

/// A type. Up to `LW_KIND_PEER`, a kind is also the type of that name. Other types have numbers that are good
/// only for the builder or the schema that gave them.
pub type lw_type = u32;

/// The first number of a type that is not simple.
pub(super) const FIRST_COMPOSITE: lw_type = 64;

/// The simple types, in the order of their kinds from 1.
pub(crate) const SIMPLE: [Type; 18] = {
    use Type::*;
    [Bool, U8, U16, U32, U64, I8, I16, I32, I64, F32, F64, Vec2, Vec3, Quat, String, Bytes, Entity, Peer]
};

/// The field is its entity's position or, for a rotation, its rotation.
pub const LW_FIELD_SPATIAL: u32 = 1;
/// `max_length` is set.
pub const LW_FIELD_HAS_MAX: u32 = 2;
/// This member of an RPC is its result, and not an argument.
pub const LW_FIELD_RESULT: u32 = 4;

/// Every peer that sees the entity is sent the field.
pub const LW_AUDIENCE_ALL: u32 = 0;
/// Only the entity's owner is sent it.
pub const LW_AUDIENCE_OWNER: u32 = 1;
/// Only the entity's owner and its team are sent it.
pub const LW_AUDIENCE_TEAM: u32 = 2;
pub(super) const AUDIENCES: [Audience; 3] = [Audience::All, Audience::Owner, Audience::Team];

/// Only the server writes the field.
pub const LW_WRITER_SERVER: u32 = 0;
/// The peer that has the entity's authority, which is its owner unless it is lent, may write it too.
pub const LW_WRITER_OWNER: u32 = 1;
pub(super) const WRITERS: [Writer; 2] = [Writer::Server, Writer::Owner];

/// An entity is despawned when its owner leaves.
pub const LW_OWNER_LEAVES_DESPAWN: u32 = 0;
/// It passes to the server.
pub const LW_OWNER_LEAVES_KEEP: u32 = 1;
pub(super) const OWNER_LEAVES: [OwnerLeaves; 2] = [OwnerLeaves::Despawn, OwnerLeaves::Keep];

/// An entity is despawned with its parent.
pub const LW_PARENT_DESPAWNS_DESPAWN: u32 = 0;
/// It is detached.
pub const LW_PARENT_DESPAWNS_DETACH: u32 = 1;
pub(super) const PARENT_DESPAWNS: [ParentDespawns; 2] = [ParentDespawns::Despawn, ParentDespawns::Detach];

/// Only the entity's owner may call the RPC.
pub const LW_CALLER_OWNER: u32 = 0;
/// Any client that sees the entity may.
pub const LW_CALLER_ANY: u32 = 1;
pub(super) const CALLERS: [Caller; 2] = [Caller::Owner, Caller::Any];

/// Every peer sees the entity.
pub const LW_INTEREST_ALWAYS: u32 = 0;
/// Its owner sees it.
pub const LW_INTEREST_OWNER: u32 = 1;
/// Only the peers that it is shown to see it.
pub const LW_INTEREST_MANUAL: u32 = 2;
/// Its owner and the peers of its team see it.
pub const LW_INTEREST_TEAM: u32 = 3;
/// Its owner and the peers with a viewpoint near it see it. Its type needs a vector with `LW_FIELD_SPATIAL`.
pub const LW_INTEREST_DISTANCE: u32 = 4;
pub(crate) const INTERESTS: [Interest; 5] =
    [Interest::Always, Interest::Owner, Interest::Manual, Interest::Team, Interest::Distance];

/// Clients call it, and the server runs it.
pub const LW_TO_SERVER: u32 = 0;
/// The server calls it on an entity's owner.
pub const LW_TO_OWNER: u32 = 1;
/// The server calls it on one peer.
pub const LW_TO_PEER: u32 = 2;
/// The server calls it on every peer, or on all who see the entity.
pub const LW_TO_ALL: u32 = 3;
pub(super) const RECIPIENTS: [Recipient; 4] =
    [Recipient::Server, Recipient::Owner, Recipient::Peer, Recipient::All];

/// Each message arrives once and in order.
pub const LW_DELIVERY_RELIABLE: u32 = 0;
/// A message may be lost or overtaken.
pub const LW_DELIVERY_UNRELIABLE: u32 = 1;
/// Unreliable, and a message that was overtaken is dropped. For lanes only.
pub const LW_DELIVERY_SEQUENCED: u32 = 2;
pub(super) const DELIVERIES: [Delivery; 3] = [Delivery::Reliable, Delivery::Unreliable, Delivery::Sequenced];

/// A schema's name and how many items it has.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct lw_schema_info {
    /// Set it to `sizeof(lw_schema_info)`.
    pub size: usize,
    /// A client joins only a server whose schema has the same name.
    pub name: *const c_char,
    /// The entity types are numbered from 0 to one below this.
    pub entity_types: usize,
    /// Likewise the RPCs.
    pub rpcs: usize,
    /// Likewise the lanes.
    pub lanes: usize,
}

/// What a type is made of.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct lw_type_info {
    /// Set it to `sizeof(lw_type_info)`.
    pub size: usize,
    /// The type as a schema file writes it.
    pub name: *const c_char,
    /// What sort of type it is.
    pub kind: lw_kind,
    /// A map's keys.
    pub key: lw_type,
    /// An optional's content, a list's elements or a map's values.
    pub element: lw_type,
    /// A struct's fields or an enum's variants, for `lw_schema_member`.
    pub members: u32,
}

/// A field, a variant, an argument or a result. Zeros are the defaults.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct lw_member_def {
    /// Set it to `sizeof(lw_member_def)`.
    pub size: usize,
    /// The name by which schemas are bound.
    pub name: *const c_char,
    /// The value until it is written, or null.
    pub default_value: *const lw_value,
    /// The nodes of `default_value`.
    pub default_count: usize,
    /// The type, or `LW_KIND_NONE` for a variant that carries nothing.
    pub value_type: lw_type,
    /// Any of `LW_FIELD_*`.
    pub flags: u32,
    /// For an entity's field, one of `LW_AUDIENCE_*`.
    pub to: u32,
    /// For an entity's field, one of `LW_WRITER_*`.
    pub writer: u32,
    /// The bits for each component of a rotation, or 0 for 10.
    pub bits: u32,
    /// With `LW_FIELD_HAS_MAX`, the most bytes or elements.
    pub max_length: u32,
    /// The lowest value of a quantized field.
    pub min: f64,
    /// The highest.
    pub max: f64,
    /// The distance between neighbouring values. With all three at 0 the field is exact.
    pub step: f64,
}

/// A type of entity. Zeros are the defaults.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct lw_entity_def {
    /// Set it to `sizeof(lw_entity_def)`.
    pub size: usize,
    /// The name by which schemas are bound.
    pub name: *const c_char,
    /// From a schema: a struct type whose members are the fields. A builder ignores it.
    pub members: lw_type,
    /// One of `LW_INTEREST_*`.
    pub interest: u32,
    /// Its weight when a peer's budget is short, from 0.001 to 1000; 0 means 1.
    pub priority: f32,
    /// The most updates of one entity in a second, or 0 for every tick.
    pub update_rate: f32,
    /// One of `LW_OWNER_LEAVES_*`.
    pub owner_leaves: u32,
    /// One of `LW_PARENT_DESPAWNS_*`.
    pub parent_despawns: u32,
}

/// A remote procedure. Zeros are the defaults.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct lw_rpc_def {
    /// Set it to `sizeof(lw_rpc_def)`.
    pub size: usize,
    /// The name by which schemas are bound.
    pub name: *const c_char,
    /// The name of the entity type that it is called on, or null for a global one.
    pub on: *const c_char,
    /// From a schema: a struct type whose members are the arguments and then any result. A builder ignores it.
    pub members: lw_type,
    /// One of `LW_TO_*`.
    pub to: u32,
    /// `LW_DELIVERY_RELIABLE` or `LW_DELIVERY_UNRELIABLE`.
    pub delivery: u32,
    /// One of `LW_CALLER_*`.
    pub caller: u32,
    /// How many calls one client may make in each `rate_period_ms`, or 0 for no limit.
    pub rate_calls: u32,
    /// The period of `rate_calls`.
    pub rate_period_ms: u32,
    /// If not 0, a client that passes the rate is kicked.
    pub rate_kicks: u32,
    /// How long a request waits for its result, or 0 for the endpoint's `request_timeout_ms`.
    pub timeout_ms: u32,
}

/// A lane for the game's own messages.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct lw_lane_def {
    /// Set it to `sizeof(lw_lane_def)`.
    pub size: usize,
    /// The name by which schemas are bound.
    pub name: *const c_char,
    /// One of `LW_DELIVERY_*`.
    pub delivery: u32,
    /// A lane sends only what higher priorities leave, from -128 to 127. State and RPCs have 0.
    pub priority: i16,
    /// Lanes of one priority share by weight, from 1 to 255; 0 means 1. State and RPCs have 4.
    pub weight: u16,
    /// If not 0, messages are compressed with zstd where that helps. A browser is sent them as they are.
    pub compress: u64,
}

growing!(lw_schema_info, lw_type_info, lw_member_def, lw_entity_def, lw_rpc_def, lw_lane_def);
