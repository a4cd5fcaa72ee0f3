//! Builds a schema at run time. The options are those of a schema file.

use std::sync::Arc;
use std::time::Duration;

use lanewire::schema::{self as native, Field, MAX_DEPTH, Type};

use crate::choices::{Audience, Caller, Delivery, Interest, OwnerLeaves, ParentDespawns, Recipient, Writer};
use crate::error::{ErrorCode, Result};
use crate::options::Rate;
use crate::schema::Schema;
use crate::value::Value;

/// The type of a field.
#[derive(uniffi::Object)]
pub struct FieldType {
    ty: Type,
    /// Nothing else stops a chain of types from overflowing the stack before the schema is checked.
    depth: usize,
}

impl FieldType {
    fn around(ty: Type, depths: impl IntoIterator<Item = usize>) -> Result<Arc<Self>> {
        let depth = 1 + depths.into_iter().max().unwrap_or(0);
        if depth > MAX_DEPTH {
            return Err(ErrorCode::Schema.because(format!("types nest more than {MAX_DEPTH} deep")));
        }
        Ok(Arc::new(Self { ty, depth }))
    }
}

#[uniffi::export]
impl FieldType {
    /// A built-in type, such as `u8` or `vec3`.
    #[uniffi::constructor]
    pub fn simple(name: &str) -> Result<Arc<Self>> {
        let unknown = || ErrorCode::Schema.because(format!("{name:?} is not a built-in type"));
        Ok(Arc::new(Self { ty: Type::simple(name).ok_or_else(unknown)?, depth: 0 }))
    }

    /// A value or nothing.
    #[uniffi::constructor]
    pub fn optional_of(content: &FieldType) -> Result<Arc<Self>> {
        Self::around(Type::optional(content.ty.clone()), [content.depth])
    }

    /// A list.
    #[uniffi::constructor]
    pub fn list_of(element: &FieldType) -> Result<Arc<Self>> {
        Self::around(Type::list(element.ty.clone()), [element.depth])
    }

    /// A map.
    #[uniffi::constructor]
    pub fn map_of(key: &FieldType, element: &FieldType) -> Result<Arc<Self>> {
        Self::around(Type::map(key.ty.clone(), element.ty.clone()), [key.depth, element.depth])
    }

    /// A struct.
    #[uniffi::constructor]
    pub fn structure(name: String, fields: Vec<FieldDef>) -> Result<Arc<Self>> {
        let ty = Type::structure(name, fields.iter().map(Field::from));
        Self::around(ty, fields.iter().map(|field| field.field_type.depth))
    }

    /// An enum, or a tagged union if some variants carry a value. The first variant is the default.
    #[uniffi::constructor]
    pub fn enumeration(name: String, variants: Vec<Variant>) -> Result<Arc<Self>> {
        let (variants, depths): (Vec<native::Variant>, Vec<_>) = variants
            .iter()
            .map(|variant| match variant {
                Variant::Plain { name } => (name.as_str().into(), 0),
                Variant::Carrying { payload } => (Field::from(payload).into(), payload.field_type.depth),
            })
            .unzip();
        Self::around(Type::enumeration(name, variants), depths)
    }
}

/// One variant of an enum or a tagged union.
#[derive(uniffi::Enum)]
pub enum Variant {
    /// It carries nothing.
    Plain { name: String },
    /// It has this field's name, and carries a value of it.
    Carrying { payload: FieldDef },
}

/// The grid that a field's floats are rounded to.
#[derive(uniffi::Record)]
pub struct Quantization {
    pub min: f64,
    pub max: f64,
    pub step: f64,
}

/// A field, an argument or a result.
#[derive(uniffi::Record)]
pub struct FieldDef {
    pub name: String,
    pub field_type: Arc<FieldType>,
    #[uniffi(default = None)]
    pub default_value: Option<Value>,
    #[uniffi(default = None)]
    pub quantization: Option<Quantization>,
    /// The bits of each of a `quat`'s three numbers.
    #[uniffi(default = None)]
    pub bits: Option<u8>,
    /// The most bytes or elements.
    #[uniffi(default = None)]
    pub max: Option<u32>,
    /// All who see the entity are sent it, unless this says otherwise.
    #[uniffi(default = None)]
    pub to: Option<Audience>,
    /// Only the server writes it, unless this says otherwise.
    #[uniffi(default = None)]
    pub writer: Option<Writer>,
    /// It is the entity's position.
    #[uniffi(default = false)]
    pub spatial: bool,
}

impl From<&FieldDef> for Field {
    fn from(def: &FieldDef) -> Self {
        let mut field = Self::new(&def.name, def.field_type.ty.clone());
        if let Some(Quantization { min, max, step }) = def.quantization {
            field = field.quantized(min, max, step);
        }
        if let Some(value) = &def.default_value {
            field = field.default(value.clone());
        }
        (field.bounds.bits, field.bounds.max, field.spatial) = (def.bits, def.max, def.spatial);
        field.to = def.to.map_or(field.to, Into::into);
        field.writer = def.writer.map_or(field.writer, Into::into);
        field
    }
}

/// An entity type.
#[derive(uniffi::Record)]
pub struct EntityDef {
    pub name: String,
    pub fields: Vec<FieldDef>,
    /// Everyone sees a new entity, unless this says otherwise.
    #[uniffi(default = None)]
    pub interest: Option<Interest>,
    /// Its weight when a peer's budget is short, from 0.001 to 1000.
    #[uniffi(default = 1.0)]
    pub priority: f32,
    /// The most updates of one entity in a second.
    #[uniffi(default = None)]
    pub update_rate: Option<f32>,
    /// An entity is despawned when its owner leaves, unless this says otherwise.
    #[uniffi(default = None)]
    pub owner_leaves: Option<OwnerLeaves>,
    /// An entity is despawned with its parent, unless this says otherwise.
    #[uniffi(default = None)]
    pub parent_despawns: Option<ParentDespawns>,
}

impl From<EntityDef> for native::EntityDef {
    fn from(def: EntityDef) -> Self {
        let mut made = Self::new(def.name).priority(def.priority);
        made.fields = def.fields.iter().map(Field::from).collect();
        made.update_rate = def.update_rate;
        made.interest = def.interest.map_or(made.interest, Into::into);
        made.parent_despawns = def.parent_despawns.map_or(made.parent_despawns, Into::into);
        made.owner_leaves = def.owner_leaves.map_or(made.owner_leaves, Into::into);
        made
    }
}

/// An RPC.
#[derive(uniffi::Record)]
pub struct RpcDef {
    pub name: String,
    pub to: Recipient,
    #[uniffi(default = [])]
    pub args: Vec<FieldDef>,
    /// The result's type and bounds. Its name is not used.
    #[uniffi(default = None)]
    pub returns: Option<FieldDef>,
    /// The entity type that it is called on.
    #[uniffi(default = None)]
    pub on: Option<String>,
    /// Only the entity's owner may call it, unless this says otherwise.
    #[uniffi(default = None)]
    pub caller: Option<Caller>,
    /// It is reliable, unless this says otherwise.
    #[uniffi(default = None)]
    pub delivery: Option<Delivery>,
    #[uniffi(default = None)]
    pub rate: Option<Rate>,
    #[uniffi(default = None)]
    pub timeout: Option<Duration>,
}

impl From<RpcDef> for native::RpcDef {
    fn from(def: RpcDef) -> Self {
        let mut made = Self::new(def.name, def.to.into());
        if let Some(result) = &def.returns {
            made = made.returns_field(result.into());
        }
        made.args = def.args.iter().map(Field::from).collect();
        made.delivery = def.delivery.map_or(made.delivery, Into::into);
        (made.on, made.rate, made.timeout) = (def.on, def.rate.map(Into::into), def.timeout);
        made.caller = def.caller.map_or(made.caller, Into::into);
        made
    }
}

/// A lane.
#[derive(uniffi::Record)]
pub struct LaneDef {
    pub name: String,
    pub delivery: Delivery,
    #[uniffi(default = 0)]
    pub priority: i8,
    #[uniffi(default = 1)]
    pub weight: u8,
    /// Whether messages are compressed with zstd where that helps. A browser is sent them as they are.
    #[uniffi(default = false)]
    pub compress: bool,
}

/// Checks these definitions, and makes a schema of them. `input` is what a client sends in each tick.
#[uniffi::export(default(entity_types = [], rpcs = [], lanes = [], input = None))]
pub fn build_schema(
    name: String,
    entity_types: Vec<EntityDef>,
    rpcs: Vec<RpcDef>,
    lanes: Vec<LaneDef>,
    input: Option<FieldDef>,
) -> Result<Arc<Schema>> {
    let mut builder = lanewire::Schema::builder(name);
    for def in entity_types {
        builder = builder.with(native::EntityDef::from(def));
    }
    for def in rpcs {
        builder = builder.with(native::RpcDef::from(def));
    }
    for LaneDef { name, delivery, priority, weight, compress } in lanes {
        let mut lane = native::LaneDef::new(name, delivery.into());
        (lane.priority, lane.weight, lane.compress) = (priority, weight, compress);
        builder = builder.with(lane);
    }
    builder = input.iter().map(Field::from).fold(builder, native::SchemaBuilder::input_field);
    Ok(Arc::new(Schema(builder.build()?)))
}
