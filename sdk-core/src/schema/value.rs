//! Values of any schema type, for code that does not know the schema when it is compiled.

use std::collections::BTreeMap;

use crate::ids::{EntityId, PeerId};

/// A value of any [`Type`](super::Type).
///
/// A value that is written may be looser than its field: any integer that fits, any number for a float,
/// a plain variant's name as a string, and a bare value for an optional. A value that is read always has
/// its field's own form.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A `bool`.
    Bool(bool),
    /// An unsigned integer of any width.
    Uint(u64),
    /// A signed integer of any width.
    Int(i64),
    /// An `f32`.
    F32(f32),
    /// An `f64`.
    F64(f64),
    /// A `vec2`.
    Vec2([f32; 2]),
    /// A `vec3`.
    Vec3([f32; 3]),
    /// A `quat`, as x, y, z and w.
    Quat([f32; 4]),
    /// A `string`.
    String(String),
    /// `bytes`.
    Bytes(Vec<u8>),
    /// An `entity` reference.
    Entity(EntityId),
    /// A `peer` id.
    Peer(PeerId),
    /// An `optional`.
    Optional(Option<Box<Value>>),
    /// A `list`.
    List(Vec<Value>),
    /// A `map`.
    Map(BTreeMap<Key, Value>),
    /// A struct's fields, in the order of this endpoint's schema.
    Struct(Vec<Value>),
    /// A variant's number in this endpoint's schema, and what it carries.
    Enum(u32, Option<Box<Value>>),
}

impl Value {
    /// What sort of value this is, for an error message.
    pub(crate) fn sort(&self) -> &'static str {
        match self {
            Self::Bool(_) => "a bool",
            Self::Uint(_) | Self::Int(_) => "an integer",
            Self::F32(_) | Self::F64(_) => "a float",
            Self::Vec2(_) => "a vec2",
            Self::Vec3(_) => "a vec3",
            Self::Quat(_) => "a quat",
            Self::String(_) => "a string",
            Self::Bytes(_) => "bytes",
            Self::Entity(_) => "an entity",
            Self::Peer(_) => "a peer",
            Self::Optional(_) => "an optional",
            Self::List(_) => "a list",
            Self::Map(_) => "a map",
            Self::Struct(_) => "a struct",
            Self::Enum(..) => "a variant",
        }
    }

    pub(crate) fn integer(&self) -> Option<i128> {
        match *self {
            Self::Uint(value) => Some(value.into()),
            Self::Int(value) => Some(value.into()),
            _ => None,
        }
    }

    /// Calls `found` with every entity that the value names.
    pub(crate) fn visit_entities(&self, found: &mut dyn FnMut(EntityId)) {
        match self {
            Self::Entity(id) if *id != EntityId::NONE => found(*id),
            Self::Optional(Some(inner)) | Self::Enum(_, Some(inner)) => inner.visit_entities(found),
            Self::List(values) | Self::Struct(values) => values.iter().for_each(|v| v.visit_entities(found)),
            Self::Map(entries) => entries.iter().for_each(|(key, value)| {
                if let Key::Entity(id) = key {
                    Self::Entity(*id).visit_entities(found);
                }
                value.visit_entities(found);
            }),
            _ => {}
        }
    }

    /// About the memory that it takes.
    pub(crate) fn memory(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::String(text) => text.len(),
                Self::Bytes(bytes) => bytes.len(),
                Self::Optional(Some(inner)) | Self::Enum(_, Some(inner)) => inner.memory(),
                Self::List(values) | Self::Struct(values) => values.iter().map(Self::memory).sum(),
                Self::Map(entries) => entries.values().map(|value| size_of::<Key>() + value.memory()).sum(),
                _ => 0,
            }
    }
}

/// The key of a map's entry.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Key {
    /// A `bool`.
    Bool(bool),
    /// An unsigned integer of any width.
    Uint(u64),
    /// A signed integer of any width.
    Int(i64),
    /// A `string`.
    String(String),
    /// An `entity` reference.
    Entity(EntityId),
    /// A `peer` id.
    Peer(PeerId),
}

impl Key {
    #[doc(hidden)]
    pub fn from_value(value: Value) -> Result<Self, super::ValueError> {
        Ok(match value {
            Value::Bool(key) => Self::Bool(key),
            Value::Uint(key) => Self::Uint(key),
            Value::Int(key) => Self::Int(key),
            Value::String(key) => Self::String(key),
            Value::Entity(key) => Self::Entity(key),
            Value::Peer(key) => Self::Peer(key),
            other => return Err(super::ValueError::new(format!("{} cannot be a key", other.sort()))),
        })
    }
}

impl From<Key> for Value {
    fn from(key: Key) -> Self {
        match key {
            Key::Bool(key) => Self::Bool(key),
            Key::Uint(key) => Self::Uint(key),
            Key::Int(key) => Self::Int(key),
            Key::String(key) => Self::String(key),
            Key::Entity(key) => Self::Entity(key),
            Key::Peer(key) => Self::Peer(key),
        }
    }
}
