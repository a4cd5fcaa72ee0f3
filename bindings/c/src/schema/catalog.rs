//! Looking into a schema, which is kept with its items numbered and its names as C strings.

use std::ffi::{CString, c_char};
use std::sync::OnceLock;

use lanewire::schema::{EntityDef, Field, RpcDef, Type};
use lanewire::{EntityTypeId, FieldId, LaneId, RpcId, Schema, Value};
use rustc_hash::FxHashMap;

use super::definitions::*;
use super::{catalog_of, lw_field, lw_item, lw_schema};
use crate::numbers::{millis, number_of};
use crate::pointers::{Growing, write_sized};
use crate::result::{Failure, LW_ERROR_NOT_IN_SCHEMA, Result, c_text, guard, lw_result};
use crate::value::*;

pub(crate) fn field_number(field: FieldId) -> lw_field {
    (field.entity_type().index() << 16 | field.index()) as u32
}

fn numbered<'a, T>(items: &'a [T], number: u32, sort: &str) -> Result<&'a T> {
    items.get(number as usize).ok_or_else(|| {
        Failure::new(LW_ERROR_NOT_IN_SCHEMA, format!("the schema has no {sort} number {number}"))
    })
}

pub(crate) struct Catalog {
    pub(crate) schema: Schema,
    entity_types: Vec<EntityTypeId>,
    rpcs: Vec<RpcId>,
    lanes: Vec<LaneId>,
    /// Made when a game first looks into the schema, which most never do.
    description: OnceLock<Description>,
}

impl Catalog {
    pub(crate) fn new(schema: Schema) -> Self {
        Self {
            entity_types: schema
                .entity_types()
                .iter()
                .flat_map(|def| schema.entity_type(&def.name))
                .collect(),
            rpcs: schema.rpcs().iter().flat_map(|def| schema.rpc(&def.name)).collect(),
            lanes: schema.lanes().iter().flat_map(|def| schema.lane(&def.name)).collect(),
            description: OnceLock::new(),
            schema,
        }
    }

    pub(crate) fn entity_type(&self, number: lw_item) -> Result<(EntityTypeId, &EntityDef)> {
        let id = *numbered(&self.entity_types, number, "entity type")?;
        Ok((id, &self.schema.entity_types()[id.index()]))
    }

    pub(crate) fn rpc(&self, number: lw_item) -> Result<(RpcId, &RpcDef)> {
        let id = *numbered(&self.rpcs, number, "RPC")?;
        Ok((id, &self.schema.rpcs()[id.index()]))
    }

    pub(crate) fn lane(&self, number: lw_item) -> Result<LaneId> {
        numbered(&self.lanes, number, "lane").copied()
    }

    pub(crate) fn field(&self, number: lw_field) -> Result<(FieldId, &Field)> {
        let (ty, def) = self.entity_type(number >> 16)?;
        let id = self.schema.field_at(ty, (number & 0xFFFF) as usize)?;
        Ok((id, &def.fields[id.index()]))
    }

    fn description(&self) -> &Description {
        self.description.get_or_init(|| Description::new(&self.schema))
    }
}

struct Member {
    name: String,
    field: Option<Field>,
    ty: lw_type,
    is_result: bool,
    default: Nodes,
    /// What `default` points into.
    _value: Option<Value>,
}

#[derive(Default)]
struct TypeEntry {
    name: String,
    kind: lw_kind,
    key: lw_type,
    element: lw_type,
    members: Vec<Member>,
}

#[derive(Default)]
struct Description {
    types: Vec<TypeEntry>,
    by_name: FxHashMap<String, lw_type>,
    /// The types that hold the members of each entity type and of each RPC.
    entity_members: Vec<lw_type>,
    rpc_members: Vec<lw_type>,
    /// The type whose one member is the input, if there is one.
    input: Option<lw_type>,
    names: FxHashMap<String, CString>,
}

impl Description {
    fn new(schema: &Schema) -> Self {
        let mut made = Self::default();
        made.types.resize_with(FIRST_COMPOSITE as usize, TypeEntry::default);
        for (ty, kind) in SIMPLE.iter().zip(1..) {
            made.types[kind as usize] = TypeEntry { name: ty.to_string(), kind, ..TypeEntry::default() };
            made.by_name.insert(ty.to_string(), kind);
        }
        for def in schema.entity_types() {
            let members = made.record(&def.name, &def.fields, None);
            made.entity_members.push(members);
        }
        for def in schema.rpcs() {
            let members = made.record(&def.name, &def.args, def.returns.as_ref());
            made.rpc_members.push(members);
        }
        made.input = schema.input().map(|field| made.record(&field.name, std::slice::from_ref(field), None));
        let members = made.types.iter().flat_map(|entry| entry.members.iter().map(|member| &*member.name));
        let names = made.types.iter().map(|entry| &*entry.name).chain(members).chain([schema.name()]);
        let names = names.chain(schema.lanes().iter().map(|def| &*def.name));
        made.names = names.map(|name| (name.to_owned(), c_text(name))).collect();
        made
    }

    fn name(&self, name: &str) -> *const c_char {
        self.names[name].as_ptr()
    }

    /// The numbers between the simple types and the first composite are places with nothing in them.
    fn entry(&self, number: lw_type) -> Result<&TypeEntry> {
        let unused = (LW_KIND_PEER + 1..FIRST_COMPOSITE).contains(&number);
        numbered(if unused { &[] } else { &self.types }, number, "type")
    }

    fn member_def(&self, value_type: lw_type, index: u32) -> Result<lw_member_def> {
        let member = numbered(&self.entry(value_type)?.members, index, "member")?;
        let mut def =
            lw_member_def { name: self.name(&member.name), value_type: member.ty, ..lw_member_def::zeroed() };
        let Some(field) = &member.field else { return Ok(def) };
        (def.default_value, def.default_count) = (member.default.0.as_ptr(), member.default.0.len());
        (def.bits, def.max_length) = (field.bounds.bits.unwrap_or(0).into(), field.bounds.max.unwrap_or(0));
        if let Some(range) = field.bounds.quantization {
            (def.min, def.max, def.step) = (range.min, range.max, range.step);
        }
        (def.to, def.writer) = (number_of(&AUDIENCES, &field.to), number_of(&WRITERS, &field.writer));
        let flags = [
            (field.spatial, LW_FIELD_SPATIAL),
            (field.bounds.max.is_some(), LW_FIELD_HAS_MAX),
            (member.is_result, LW_FIELD_RESULT),
        ];
        def.flags = flags.into_iter().filter(|(set, _)| *set).map(|(_, flag)| flag).sum();
        Ok(def)
    }

    fn push(&mut self, entry: TypeEntry) -> lw_type {
        self.types.push(entry);
        self.types.len() as u32 - 1
    }

    fn member(&mut self, name: &str, field: Option<&Field>, is_result: bool) -> Member {
        let (value, mut default) = (field.map(Field::default_value), Nodes::default());
        value.iter().for_each(|value| default.push(value));
        let ty = field.map_or(LW_KIND_NONE, |field| self.ty(&field.ty));
        Member { name: name.to_owned(), field: field.cloned(), ty, is_result, default, _value: value }
    }

    fn record(&mut self, name: &str, fields: &[Field], result: Option<&Field>) -> lw_type {
        let all = fields.iter().map(|field| (field, false)).chain(result.map(|field| (field, true)));
        let members =
            all.map(|(field, is_result)| self.member(&field.name, Some(field), is_result)).collect();
        self.push(TypeEntry { name: name.to_owned(), kind: LW_KIND_STRUCT, members, ..TypeEntry::default() })
    }

    fn ty(&mut self, ty: &Type) -> lw_type {
        let name = ty.to_string();
        if let Some(number) = self.by_name.get(&name) {
            return *number;
        }
        let mut entry = TypeEntry { name: name.clone(), ..TypeEntry::default() };
        match ty {
            Type::Optional(inner) => (entry.kind, entry.element) = (LW_KIND_OPTIONAL, self.ty(inner)),
            Type::List(inner) => (entry.kind, entry.element) = (LW_KIND_LIST, self.ty(inner)),
            Type::Map(key, value) => {
                (entry.kind, entry.key, entry.element) = (LW_KIND_MAP, self.ty(key), self.ty(value))
            }
            Type::Struct(def) => {
                entry.kind = LW_KIND_STRUCT;
                entry.members =
                    def.fields.iter().map(|field| self.member(&field.name, Some(field), false)).collect();
            }
            Type::Enum(def) => {
                entry.kind = LW_KIND_ENUM;
                entry.members = def
                    .variants
                    .iter()
                    .map(|each| self.member(&each.name, each.payload.as_ref(), false))
                    .collect();
            }
            _ => {}
        }
        let number = self.push(entry);
        *self.by_name.entry(name).or_insert(number)
    }
}

unsafe fn describe<T: Growing>(
    schema: lw_schema,
    out: *mut T,
    make: impl FnOnce(&Catalog, &Description) -> Result<T>,
) -> lw_result {
    guard(|| {
        let catalog = catalog_of(schema)?;
        write_sized(out, make(&catalog, catalog.description())?)
    })
}

/// A schema's name and counts. Here and in the next six calls, pointers are good until `schema` is destroyed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_schema_describe(schema: lw_schema, info: *mut lw_schema_info) -> lw_result {
    describe(schema, info, |catalog, described| {
        let (entity_types, rpcs, lanes) =
            (catalog.entity_types.len(), catalog.rpcs.len(), catalog.lanes.len());
        Ok(lw_schema_info { size: 0, name: described.name(catalog.schema.name()), entity_types, rpcs, lanes })
    })
}

/// One entity type. In a schema that came from a server, the options that only a server uses are their defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_schema_entity_type(
    schema: lw_schema,
    entity_type: lw_item,
    def: *mut lw_entity_def,
) -> lw_result {
    describe(schema, def, |catalog, described| {
        let (id, def) = catalog.entity_type(entity_type)?;
        Ok(lw_entity_def {
            size: 0,
            name: described.name(&def.name),
            members: described.entity_members[id.index()],
            interest: number_of(&INTERESTS, &def.interest),
            priority: def.priority,
            update_rate: def.update_rate.unwrap_or(0.0),
            owner_leaves: number_of(&OWNER_LEAVES, &def.owner_leaves),
            parent_despawns: number_of(&PARENT_DESPAWNS, &def.parent_despawns),
        })
    })
}

/// One RPC.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_schema_rpc(schema: lw_schema, rpc: lw_item, def: *mut lw_rpc_def) -> lw_result {
    describe(schema, def, |catalog, described| {
        let (id, def) = catalog.rpc(rpc)?;
        Ok(lw_rpc_def {
            size: 0,
            name: described.name(&def.name),
            on: def.on.as_ref().map_or(std::ptr::null(), |on| described.name(on)),
            members: described.rpc_members[id.index()],
            to: number_of(&RECIPIENTS, &def.to),
            delivery: number_of(&DELIVERIES, &def.delivery),
            caller: number_of(&CALLERS, &def.caller),
            rate_calls: def.rate.map_or(0, |rate| rate.calls),
            rate_period_ms: def.rate.map_or(0, |rate| millis(rate.period)),
            rate_kicks: def.rate.is_some_and(|rate| rate.kick).into(),
            timeout_ms: def.timeout.map_or(0, millis),
        })
    })
}

/// One lane.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_schema_lane(
    schema: lw_schema,
    lane: lw_item,
    def: *mut lw_lane_def,
) -> lw_result {
    describe(schema, def, |catalog, described| {
        let def = &catalog.schema.lanes()[catalog.lane(lane)?.index()];
        let (name, delivery) = (described.name(&def.name), number_of(&DELIVERIES, &def.delivery));
        let (priority, weight, compress) = (def.priority.into(), def.weight.into(), def.compress.into());
        Ok(lw_lane_def { size: 0, name, delivery, priority, weight, compress })
    })
}

/// One type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_schema_type(
    schema: lw_schema,
    value_type: lw_type,
    info: *mut lw_type_info,
) -> lw_result {
    describe(schema, info, |_, described| {
        let TypeEntry { name, kind, key, element, members } = described.entry(value_type)?;
        let (name, members) = (described.name(name), members.len() as u32);
        Ok(lw_type_info { size: 0, name, kind: *kind, key: *key, element: *element, members })
    })
}

/// One member of a struct or an enum. Its default is always given, unless it is a plain variant.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_schema_member(
    schema: lw_schema,
    value_type: lw_type,
    index: u32,
    def: *mut lw_member_def,
) -> lw_result {
    describe(schema, def, |_, described| described.member_def(value_type, index))
}

/// The input, as a member. Its `value_type` is `LW_KIND_NONE` if the schema has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_schema_input(schema: lw_schema, def: *mut lw_member_def) -> lw_result {
    describe(schema, def, |_, described| match described.input {
        Some(holder) => described.member_def(holder, 0),
        None => Ok(lw_member_def { name: c"".as_ptr(), ..lw_member_def::zeroed() }),
    })
}
