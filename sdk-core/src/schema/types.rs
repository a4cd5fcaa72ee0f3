//! The types that a field can have.

use std::fmt;
use std::sync::Arc;

use super::Field;

/// The type of a field, an argument or a result.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Type {
    /// True or false.
    Bool,
    /// An unsigned integer of 8 bits.
    U8,
    /// An unsigned integer of 16 bits.
    U16,
    /// An unsigned integer of 32 bits.
    U32,
    /// An unsigned integer of 64 bits.
    U64,
    /// A signed integer of 8 bits.
    I8,
    /// A signed integer of 16 bits.
    I16,
    /// A signed integer of 32 bits.
    I32,
    /// A signed integer of 64 bits.
    I64,
    /// A 32-bit float: exact, unless its field is [quantized](Field::quantized).
    F32,
    /// An exact 64-bit float.
    F64,
    /// Two of [`F32`](Self::F32).
    Vec2,
    /// Three of [`F32`](Self::F32).
    Vec3,
    /// A rotation, replicated as its smallest three components of [`bits`](Field::bits) each.
    Quat,
    /// UTF-8 text.
    String,
    /// Opaque bytes.
    Bytes,
    /// A reference to an entity.
    Entity,
    /// A peer's id.
    Peer,
    /// A value or nothing.
    Optional(Box<Type>),
    /// A sequence. As an entity's field it is replicated by element.
    List(Box<Type>),
    /// Values by key. As an entity's field it is replicated by entry.
    Map(Box<Type>, Box<Type>),
    /// Named fields.
    Struct(Arc<StructDef>),
    /// One of several named variants. When some carry a value it is a tagged union.
    Enum(Arc<EnumDef>),
}

impl Type {
    /// The types without parameters, with their names in a schema file. A type's place here is its
    /// number on the wire.
    pub(crate) const SIMPLE: [(Self, &str); 18] = [
        (Self::Bool, "bool"),
        (Self::U8, "u8"),
        (Self::U16, "u16"),
        (Self::U32, "u32"),
        (Self::U64, "u64"),
        (Self::I8, "i8"),
        (Self::I16, "i16"),
        (Self::I32, "i32"),
        (Self::I64, "i64"),
        (Self::F32, "f32"),
        (Self::F64, "f64"),
        (Self::Vec2, "vec2"),
        (Self::Vec3, "vec3"),
        (Self::Quat, "quat"),
        (Self::String, "string"),
        (Self::Bytes, "bytes"),
        (Self::Entity, "entity"),
        (Self::Peer, "peer"),
    ];

    /// The type without parameters that a schema file calls `name`, such as `vec3`.
    #[doc(hidden)]
    pub fn simple(name: &str) -> Option<Self> {
        Self::SIMPLE.into_iter().find(|(_, known)| *known == name).map(|(ty, _)| ty)
    }

    /// A value of `inner`, or nothing.
    pub fn optional(inner: Self) -> Self {
        Self::Optional(Box::new(inner))
    }

    /// A list of `element`.
    pub fn list(element: Self) -> Self {
        Self::List(Box::new(element))
    }

    /// A map whose keys are integers, booleans, strings, entities or peers.
    pub fn map(key: Self, value: Self) -> Self {
        Self::Map(Box::new(key), Box::new(value))
    }

    /// A struct.
    pub fn structure(name: impl Into<String>, fields: impl IntoIterator<Item = Field>) -> Self {
        Self::Struct(Arc::new(StructDef { name: name.into(), fields: fields.into_iter().collect() }))
    }

    /// An enum or a tagged union. A name gives a plain variant, and a [`Field`] one that carries a value.
    /// The first variant is the default.
    pub fn enumeration(name: impl Into<String>, variants: impl IntoIterator<Item: Into<Variant>>) -> Self {
        let variants = variants.into_iter().map(Into::into).collect();
        Self::Enum(Arc::new(EnumDef { name: name.into(), variants }))
    }

    /// An integer type's width in bits, and whether it is signed.
    pub(crate) fn integer(&self) -> Option<(u32, bool)> {
        Some(match self {
            Self::U8 => (8, false),
            Self::U16 => (16, false),
            Self::U32 => (32, false),
            Self::U64 => (64, false),
            Self::I8 => (8, true),
            Self::I16 => (16, true),
            Self::I32 => (32, true),
            Self::I64 => (64, true),
            _ => return None,
        })
    }

    /// The place of a type without parameters in [`SIMPLE`](Self::SIMPLE).
    pub(crate) fn simple_index(&self) -> Option<usize> {
        Self::SIMPLE.iter().position(|(simple, _)| simple == self)
    }
}

/// Writes the type as a schema file does, such as `list<Item>`.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Optional(inner) => write!(f, "optional<{inner}>"),
            Self::List(element) => write!(f, "list<{element}>"),
            Self::Map(key, value) => write!(f, "map<{key}, {value}>"),
            Self::Struct(def) => f.write_str(&def.name),
            Self::Enum(def) => f.write_str(&def.name),
            simple => f.write_str(simple.simple_index().map_or("", |index| Self::SIMPLE[index].1)),
        }
    }
}

/// A struct's name and fields.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StructDef {
    /// The struct's name.
    pub name: String,
    /// Its fields, in the order of [`Value::Struct`](super::Value::Struct).
    pub fields: Vec<Field>,
}

/// An enum's or a tagged union's name and variants.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct EnumDef {
    /// The type's name.
    pub name: String,
    /// Its variants, which [`Value::Enum`](super::Value::Enum) numbers from 0.
    pub variants: Vec<Variant>,
}

impl EnumDef {
    /// The number of the variant with this name.
    pub fn position(&self, name: &str) -> Option<u32> {
        self.variants.iter().position(|variant| variant.name == name).map(|index| index as u32)
    }

    /// The table of a schema file that would hold this type.
    pub(crate) fn table(&self) -> &'static str {
        if self.variants.iter().any(|variant| variant.payload.is_some()) { "union" } else { "enum" }
    }
}

/// One variant of an enum or a tagged union.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Variant {
    /// The variant's name.
    pub name: String,
    /// What it carries, if anything.
    pub payload: Option<Field>,
}

impl From<&str> for Variant {
    fn from(name: &str) -> Self {
        Self { name: name.to_owned(), payload: None }
    }
}

impl From<Field> for Variant {
    fn from(payload: Field) -> Self {
        Self { name: payload.name.clone(), payload: Some(payload) }
    }
}
