//! A built schema, and the ids of its items.

use std::sync::Arc;

use super::typed::FromValue;
use super::{EntityDef, Field, LaneDef, Layout, MAX_FIELDS, RpcDef, SchemaBuilder, Value, ValueError};
use crate::error::Error;
use crate::quoted::Quoted;

/// A checked description of a game. Cloning one is cheap.
///
/// Entity types, RPCs and lanes are kept in order of name, so the order in which they were declared does
/// not matter. An id is good for the schema that gave it and for any equal one.
#[derive(Clone, Debug, PartialEq)]
pub struct Schema(pub(super) Arc<Items>);

#[derive(Debug, PartialEq)]
pub(super) struct Items {
    pub(super) name: String,
    pub(super) entities: Vec<EntityDef>,
    pub(super) layouts: Vec<Layout>,
    pub(super) rpcs: Vec<RpcDef>,
    pub(super) lanes: Vec<LaneDef>,
    pub(super) input: Option<Field>,
}

impl Schema {
    /// Starts a schema. A client joins only a server whose schema has the same name.
    pub fn builder(name: impl Into<String>) -> SchemaBuilder {
        SchemaBuilder::new(name.into())
    }

    /// The schema's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The entity types, which [`EntityTypeId::index`] indexes.
    pub fn entity_types(&self) -> &[EntityDef] {
        &self.0.entities
    }

    /// The RPCs, which [`RpcId::index`] indexes.
    pub fn rpcs(&self) -> &[RpcDef] {
        &self.0.rpcs
    }

    /// The lanes, which [`LaneId::index`] indexes. The three built-in ones come first.
    pub fn lanes(&self) -> &[LaneDef] {
        &self.0.lanes
    }

    /// The type and bounds of the input that each client sends for each tick, if the game has one.
    pub fn input(&self) -> Option<&Field> {
        self.0.input.as_ref()
    }

    pub(crate) fn require_input(&self) -> Result<&Field, Error> {
        self.input().ok_or_else(|| Error::NotInSchema { item: "`input`".to_owned() })
    }

    /// Finds an entity type.
    pub fn entity_type(&self, key: impl Lookup<EntityTypeId>) -> Result<EntityTypeId, Error> {
        let all = self.entity_types();
        let by_name = |name: &str| all.binary_search_by(|def| def.name.as_str().cmp(name)).ok();
        find("entity type", key.key().map(EntityTypeId::index), all.len(), &by_name).map(EntityTypeId)
    }

    /// Finds an RPC.
    pub fn rpc(&self, key: impl Lookup<RpcId>) -> Result<RpcId, Error> {
        let by_name = |name: &str| self.rpcs().binary_search_by(|def| def.name.as_str().cmp(name)).ok();
        find("RPC", key.key().map(RpcId::index), self.rpcs().len(), &by_name).map(RpcId)
    }

    /// Finds a lane.
    pub fn lane(&self, key: impl Lookup<LaneId>) -> Result<LaneId, Error> {
        let by_name = |name: &str| self.lanes().iter().position(|def| def.name == name);
        find("lane", key.key().map(LaneId::index), self.lanes().len(), &by_name).map(LaneId)
    }

    /// Finds a field of an entity type. An id saves looking the name up at every read and write.
    pub fn field(
        &self,
        entity_type: impl Lookup<EntityTypeId>,
        field: impl Lookup<FieldId>,
    ) -> Result<FieldId, Error> {
        self.find_field(self.entity_type(entity_type)?, field.key())
    }

    /// The field at this place in [`EntityDef::fields`].
    #[doc(hidden)]
    pub fn field_at(&self, entity_type: EntityTypeId, index: usize) -> Result<FieldId, Error> {
        self.field(entity_type, FieldId::new(entity_type, index.min(MAX_FIELDS)))
    }

    pub(crate) fn find_field(&self, of: EntityTypeId, key: Result<FieldId, &str>) -> Result<FieldId, Error> {
        let def = self.def(of);
        let index = match key {
            Ok(id) => Some(id.index()).filter(|index| id.entity_type == of && *index < def.fields.len()),
            Err(name) => def.fields.iter().position(|field| field.name == name),
        };
        index.map(|index| FieldId::new(of, index)).ok_or_else(|| Error::NotInSchema {
            item: match key {
                Ok(_) => format!("field with this id in `{}`", def.name),
                Err(name) => format!("field {} in `{}`", Quoted(name), def.name),
            },
        })
    }

    pub(crate) fn def(&self, id: EntityTypeId) -> &EntityDef {
        &self.0.entities[id.index()]
    }

    pub(crate) fn field_def(&self, id: FieldId) -> &Field {
        &self.def(id.entity_type).fields[id.index()]
    }

    /// Puts the field's type at the front of an error's path.
    pub(crate) fn blame(&self, field: FieldId, error: ValueError) -> Error {
        error.within(&self.def(field.entity_type).name).into()
    }

    pub(crate) fn read_as<T: FromValue>(&self, field: FieldId, value: Value) -> Result<T, Error> {
        let def = self.field_def(field);
        T::from_value(value, &def.ty).map_err(|error| self.blame(field, error.within(&def.name)))
    }

    pub(crate) fn layout(&self, id: EntityTypeId) -> &Layout {
        &self.0.layouts[id.index()]
    }
}

fn find(
    sort: &str,
    key: Result<usize, &str>,
    len: usize,
    by_name: &dyn Fn(&str) -> Option<usize>,
) -> Result<u16, Error> {
    match key {
        Ok(index) if index < len => Ok(index as u16),
        Ok(index) => Err(format!("{sort} number {index}")),
        Err(name) => {
            by_name(name).map(|index| index as u16).ok_or_else(|| format!("{sort} {}", Quoted(name)))
        }
    }
    .map_err(|item| Error::NotInSchema { item })
}

/// A schema item's name, or its id. Only Lanewire implements it.
pub trait Lookup<Id> {
    #[doc(hidden)]
    fn key(&self) -> Result<Id, &str>;
}

impl<Id> Lookup<Id> for &str {
    fn key(&self) -> Result<Id, &str> {
        Err(self)
    }
}

impl<Id> Lookup<Id> for &String {
    fn key(&self) -> Result<Id, &str> {
        Err(self)
    }
}

macro_rules! item_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) u16);

        impl $name {
            /// The item's place in its list in the schema.
            pub fn index(self) -> usize {
                self.0.into()
            }
        }

        impl Lookup<Self> for $name {
            fn key(&self) -> Result<Self, &str> {
                Ok(*self)
            }
        }
    };
}

item_id!(
    /// An entity type of a schema.
    EntityTypeId
);
item_id!(
    /// An RPC of a schema.
    RpcId
);
item_id!(
    /// A lane of a schema.
    LaneId
);

impl LaneId {
    /// The reliable, ordered lane that every schema has, named `reliable`.
    pub const RELIABLE: Self = Self(0);
    /// The unreliable lane that every schema has, named `unreliable`.
    pub const UNRELIABLE: Self = Self(1);
    /// The sequenced lane that every schema has, named `sequenced`.
    pub const SEQUENCED: Self = Self(2);
}

/// A field of an entity type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FieldId {
    entity_type: EntityTypeId,
    index: u16,
}

impl FieldId {
    pub(crate) fn new(entity_type: EntityTypeId, index: usize) -> Self {
        Self { entity_type, index: index as u16 }
    }

    /// The type that has this field.
    pub fn entity_type(self) -> EntityTypeId {
        self.entity_type
    }

    /// The field's place in [`EntityDef::fields`].
    pub fn index(self) -> usize {
        self.index.into()
    }
}

impl Lookup<Self> for FieldId {
    fn key(&self) -> Result<Self, &str> {
        Ok(*self)
    }
}

/// Some of the fields of one entity type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FieldSet {
    entity_type: EntityTypeId,
    bits: [u64; MAX_FIELDS / 64],
}

impl FieldSet {
    pub(crate) fn new(entity_type: EntityTypeId) -> Self {
        Self { entity_type, bits: Default::default() }
    }

    /// The fields in the same places of another type.
    pub(crate) fn of_type(self, entity_type: EntityTypeId) -> Self {
        Self { entity_type, ..self }
    }

    pub(crate) fn insert(&mut self, index: usize) {
        self.bits[index / 64] |= 1 << (index % 64);
    }

    pub(crate) fn remove(&mut self, index: usize) {
        self.bits[index / 64] &= !(1 << (index % 64));
    }

    /// The fields from `index`, a multiple of 8, as the bits of a byte.
    pub(crate) fn byte(&self, index: usize) -> u8 {
        (self.bits[index / 64] >> (index % 64)) as u8
    }

    pub(crate) fn insert_byte(&mut self, index: usize, byte: u8) {
        self.bits[index / 64] |= u64::from(byte) << (index % 64);
    }

    pub(crate) fn has(&self, index: usize) -> bool {
        self.bits[index / 64] >> (index % 64) & 1 == 1
    }

    /// The type whose fields these are.
    pub fn entity_type(&self) -> EntityTypeId {
        self.entity_type
    }

    /// Whether the set has `field`.
    pub fn contains(&self, field: FieldId) -> bool {
        field.entity_type == self.entity_type && self.has(field.index())
    }

    /// Whether the set has no field.
    pub fn is_empty(&self) -> bool {
        self.bits.iter().all(|word| *word == 0)
    }

    /// The fields, in the order of the type.
    pub fn iter(&self) -> impl Iterator<Item = FieldId> + use<> {
        let Self { entity_type, mut bits } = *self;
        std::iter::from_fn(move || {
            let word = bits.iter().position(|word| *word != 0)?;
            let bit = bits[word].trailing_zeros() as usize;
            bits[word] &= bits[word] - 1;
            Some(FieldId::new(entity_type, word * 64 + bit))
        })
    }
}

impl std::fmt::Debug for FieldSet {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_set().entries(self.iter().map(FieldId::index)).finish()
    }
}
