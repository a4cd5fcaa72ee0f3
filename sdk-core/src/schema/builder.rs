//! Collects the items of a schema and builds it.

use std::sync::Arc;

use super::catalog::Items;
use super::typed::{Data, Entity, NamedTypes, Rpc};
use super::validate::Validator;
use super::{Delivery, EntityDef, Field, LaneDef, Layout, RpcDef, Schema, SchemaError};

/// Collects the items of a [`Schema`]. Every check is made by [`build`](Self::build).
#[derive(Clone, Debug)]
#[must_use]
pub struct SchemaBuilder {
    pub(super) name: String,
    pub(super) entities: Vec<EntityDef>,
    pub(super) rpcs: Vec<RpcDef>,
    pub(super) lanes: Vec<LaneDef>,
    pub(super) input: Option<Field>,
    pub(super) bridge: bool,
}

/// An item of a schema: an [`EntityDef`], an [`RpcDef`] or a [`LaneDef`]. Only Lanewire implements it.
pub trait Definition {
    #[doc(hidden)]
    fn add_to(self, builder: &mut SchemaBuilder);
}

impl Definition for EntityDef {
    fn add_to(self, builder: &mut SchemaBuilder) {
        builder.entities.push(self);
    }
}

impl Definition for RpcDef {
    fn add_to(self, builder: &mut SchemaBuilder) {
        builder.rpcs.push(self);
    }
}

impl Definition for LaneDef {
    fn add_to(self, builder: &mut SchemaBuilder) {
        builder.lanes.push(self);
    }
}

impl SchemaBuilder {
    pub(super) fn new(name: String) -> Self {
        Self { name, entities: Vec::new(), rpcs: Vec::new(), lanes: Vec::new(), input: None, bridge: false }
    }

    /// Adds an entity type, an RPC or a lane.
    pub fn with(mut self, item: impl Definition) -> Self {
        item.add_to(&mut self);
        self
    }

    /// Adds the entity type that `T` derives.
    pub fn entity<T: Entity>(self) -> Self {
        self.with(T::describe())
    }

    /// Adds the RPC that `T` derives.
    pub fn rpc<T: Rpc>(self) -> Self {
        self.with(T::describe())
    }

    /// Makes `T` the type of the input that each client sends for each tick.
    pub fn input<T: Data>(self) -> Self {
        self.input_field(Field::new("", T::describe(&mut NamedTypes::default())))
    }

    /// Gives the input the type and bounds of `field`. The field's name is not used.
    pub fn input_field(mut self, field: Field) -> Self {
        self.input = Some(Field { name: "input".to_owned(), ..field });
        self
    }

    /// Checks the items and builds the schema.
    pub fn build(mut self) -> Result<Schema, SchemaError> {
        let built_in = [Delivery::Reliable, Delivery::Unreliable, Delivery::Sequenced];
        for delivery in built_in {
            if self.lanes.iter().all(|lane| lane.name != delivery.name()) {
                self.lanes.push(LaneDef::new(delivery.name(), delivery));
            }
        }
        self.add_bridge_lanes();
        Validator::check(&mut self)?;
        let Self { name, entities, rpcs, lanes, input, .. } = self;
        let entities = sorted(entities, |def| (0, &def.name));
        let rpcs = sorted(rpcs, |def| (0, &def.name));
        let lanes = sorted(lanes, |def| {
            (built_in.iter().position(|lane| lane.name() == def.name).unwrap_or(built_in.len()), &def.name)
        });
        let layouts = entities.iter().map(Layout::new).collect();
        Ok(Schema(Arc::new(Items { name, entities, layouts, rpcs, lanes, input })))
    }
}

/// An insertion sort: a schema from the wire is already in order, and each use of the standard sort
/// costs a browser kilobytes.
fn sorted<T>(items: Vec<T>, key: impl Fn(&T) -> (usize, &String)) -> Vec<T> {
    let mut sorted = Vec::with_capacity(items.len());
    for item in items {
        sorted.insert(sorted.partition_point(|other| key(other) < key(&item)), item);
    }
    sorted
}
