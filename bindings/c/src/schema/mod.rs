//! Schemas: reading one from a file, finding its items, and the structs that describe them.

pub mod builder;
pub mod catalog;
pub mod definitions;

use std::ffi::c_char;
use std::sync::Arc;

use lanewire::Schema;

use self::catalog::Catalog;
use crate::handles::{self, Object, lw_handle};
use crate::pointers::{Out, text};
use crate::result::{Result, guard, lw_result};

/// A checked description of a game. It never changes, and any number of servers and clients may share it.
pub type lw_schema = lw_handle;

/// An entity type, an RPC or a lane: its place among those of its schema, which are in order of name. Equal
/// schemas give equal numbers.
pub type lw_item = u32;

/// A field of an entity type: the type's number times 65536, plus the field's place in it.
pub type lw_field = u32;

/// The reliable, ordered lane that every schema has.
pub const LW_LANE_RELIABLE: lw_item = 0;
/// The unreliable lane that every schema has.
pub const LW_LANE_UNRELIABLE: lw_item = 1;
/// The sequenced lane that every schema has: only newer messages pass.
pub const LW_LANE_SEQUENCED: lw_item = 2;
/// No item.
pub const LW_NO_ITEM: lw_item = 0xFFFF_FFFF;

pub(crate) fn catalog_of(schema: lw_schema) -> Result<Arc<Catalog>> {
    handles::with(schema, |object| match object {
        Object::Schema(catalog) => Ok(catalog.clone()),
        _ => Err(handles::wrong_kind("a schema")),
    })
}

fn register(schema: Schema) -> lw_schema {
    handles::insert(Object::Schema(Arc::new(Catalog::new(schema))))
}

/// Reads a schema from the text of a schema file. An error gives the line, the item and the cause.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_schema_from_toml(toml: *const c_char, schema: *mut lw_schema) -> lw_result {
    guard(|| Out::one(schema, "schema")?.set(register(Schema::from_toml(text(toml, "toml")?)?)))
}

/// Reads a schema file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_schema_load(path: *const c_char, schema: *mut lw_schema) -> lw_result {
    guard(|| Out::one(schema, "schema")?.set(register(lanewire::schema::load(text(path, "path")?)?)))
}

/// Finds an entity type by name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_find_entity_type(
    schema: lw_schema,
    name: *const c_char,
    entity_type: *mut lw_item,
) -> lw_result {
    guard(|| {
        Out::one(entity_type, "entity_type")?
            .set(catalog_of(schema)?.schema.entity_type(text(name, "name")?)?.index() as u32)
    })
}

/// Finds an RPC by name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_find_rpc(schema: lw_schema, name: *const c_char, rpc: *mut lw_item) -> lw_result {
    guard(|| Out::one(rpc, "rpc")?.set(catalog_of(schema)?.schema.rpc(text(name, "name")?)?.index() as u32))
}

/// Finds a lane by name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_find_lane(
    schema: lw_schema,
    name: *const c_char,
    lane: *mut lw_item,
) -> lw_result {
    guard(|| {
        Out::one(lane, "lane")?.set(catalog_of(schema)?.schema.lane(text(name, "name")?)?.index() as u32)
    })
}

/// Finds a field by the name of its entity type and its own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_find_field(
    schema: lw_schema,
    entity_type: *const c_char,
    name: *const c_char,
    field: *mut lw_field,
) -> lw_result {
    guard(|| {
        let found =
            catalog_of(schema)?.schema.field(text(entity_type, "entity_type")?, text(name, "name")?)?;
        Out::one(field, "field")?.set(catalog::field_number(found))
    })
}
