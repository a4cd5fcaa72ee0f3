//! Builds a schema at run time.

use std::ffi::c_char;
use std::time::Duration;

use lanewire::Schema;
use lanewire::schema::{
    Definition, EntityDef, Field, LaneDef, MAX_DEPTH, Rate, RpcDef, SchemaBuilder, Type, Variant,
};

use super::definitions::*;
use super::{lw_schema, register};
use crate::handles::{self, Object, lw_handle};
use crate::numbers::{choice, narrow};
use crate::pointers::{Growing, Out, optional_text, read_sized, text};
use crate::result::{Failure, Result, guard, lw_result};
use crate::value::{
    LW_KIND_ENUM, LW_KIND_LIST, LW_KIND_MAP, LW_KIND_NONE, LW_KIND_OPTIONAL, LW_KIND_STRUCT, Reader, lw_kind,
};

/// Collects the items of a schema. Add members one by one, and then the struct, enum, entity type, RPC or input
/// that has them, which takes all that wait. The rules of a schema are checked by `lw_builder_build`.
pub type lw_builder = lw_handle;

struct Member {
    variant: Variant,
    is_result: bool,
    depth: usize,
}

pub(crate) struct Builder {
    items: SchemaBuilder,
    /// Each with its depth, since nothing else stops a chain of them from overflowing the stack.
    types: Vec<(Type, usize)>,
    members: Vec<Member>,
}

impl Builder {
    fn ty(&self, number: lw_type) -> Result<(Type, usize)> {
        let simple = || Some((SIMPLE.get(number.checked_sub(1)? as usize)?.clone(), 0));
        let made = || self.types.get(number.checked_sub(FIRST_COMPOSITE)? as usize).cloned();
        simple()
            .or_else(made)
            .ok_or_else(|| Failure::argument(format!("{number} is not a type of this builder")))
    }

    fn define(&mut self, ty: Type, inner_depth: usize) -> Result<lw_type> {
        if inner_depth >= MAX_DEPTH {
            return Err(Failure::argument(format!("types nest more than {MAX_DEPTH} deep")));
        }
        self.types.push((ty, inner_depth + 1));
        Ok(FIRST_COMPOSITE + self.types.len() as u32 - 1)
    }

    /// The waiting members that are, or are not, a result.
    fn fields(&self, results: bool) -> Result<Vec<Field>> {
        let field = |member: &Member| {
            member
                .variant
                .payload
                .clone()
                .ok_or_else(|| Failure::argument(format!("`{}` needs a type", member.variant.name)))
        };
        self.members.iter().filter(|member| member.is_result == results).map(field).collect()
    }

    fn refuse_result(&self) -> Result {
        if self.fields(true)?.is_empty() {
            Ok(())
        } else {
            Err(Failure::argument("only an RPC has a result"))
        }
    }

    fn add(&mut self, item: impl Definition) -> Result {
        self.items = std::mem::replace(&mut self.items, Schema::builder("")).with(item);
        Ok(())
    }
}

fn with(builder: lw_builder, action: impl FnOnce(&mut Builder) -> Result) -> lw_result {
    guard(|| {
        handles::with(builder, |object| match object {
            Object::Builder(builder) => action(builder),
            _ => Err(handles::wrong_kind("a schema builder")),
        })
    })
}

/// Starts a schema with this name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_builder_create(name: *const c_char, builder: *mut lw_builder) -> lw_result {
    guard(|| {
        let made =
            Builder { items: Schema::builder(text(name, "name")?), types: Vec::new(), members: Vec::new() };
        Out::one(builder, "builder")?.set(handles::insert(Object::Builder(Box::new(made))))
    })
}

/// Makes the type of an `LW_KIND_OPTIONAL`, `LW_KIND_LIST` or `LW_KIND_MAP`. Only a map has a `key`. Members
/// that wait go on waiting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_builder_container(
    builder: lw_builder,
    kind: lw_kind,
    key: lw_type,
    element: lw_type,
    made: *mut lw_type,
) -> lw_result {
    with(builder, |builder| {
        let (made, (element, depth)) = (Out::one(made, "made")?, builder.ty(element)?);
        let (key, key_depth) = if kind == LW_KIND_MAP { builder.ty(key)? } else { (Type::Bool, 0) };
        let ty = match kind {
            LW_KIND_OPTIONAL => Type::optional(element),
            LW_KIND_LIST => Type::list(element),
            LW_KIND_MAP => Type::map(key, element),
            _ => return Err(Failure::argument("a container is an optional, a list or a map")),
        };
        made.set(builder.define(ty, depth.max(key_depth))?)
    })
}

/// Adds a member to those that wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_builder_member(builder: lw_builder, member: *const lw_member_def) -> lw_result {
    with(builder, |builder| {
        let def = read_sized(member, lw_member_def::zeroed())?;
        let has = |flag| def.flags & flag != 0;
        if def.flags >= 2 * LW_FIELD_RESULT {
            return Err(Failure::argument("`flags` has a bit that this library does not know"));
        }
        let name = if has(LW_FIELD_RESULT) { "returns" } else { text(def.name, "name")? };
        if def.value_type == LW_KIND_NONE {
            builder.members.push(Member { variant: name.into(), is_result: has(LW_FIELD_RESULT), depth: 0 });
            return Ok(());
        }
        let (ty, depth) = builder.ty(def.value_type)?;
        let mut field = Field::new(name, ty);
        if (def.min, def.max, def.step) != (0.0, 0.0, 0.0) {
            field = field.quantized(def.min, def.max, def.step);
        }
        if def.default_count > 0 {
            field = field.default(Reader::new(def.default_value, def.default_count)?.single()?);
        }
        field.bounds.bits = Some(narrow(def.bits, "bits")?).filter(|bits| *bits != 0);
        field.bounds.max = has(LW_FIELD_HAS_MAX).then_some(def.max_length);
        field.to = choice(def.to, &AUDIENCES, "to")?;
        field.writer = choice(def.writer, &WRITERS, "writer")?;
        field.spatial = has(LW_FIELD_SPATIAL);
        builder.members.push(Member { variant: field.into(), is_result: has(LW_FIELD_RESULT), depth });
        Ok(())
    })
}

/// Makes the type of an `LW_KIND_STRUCT` or an `LW_KIND_ENUM` from the members that wait. An enum whose
/// variants carry values is a tagged union.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_builder_named_type(
    builder: lw_builder,
    kind: lw_kind,
    name: *const c_char,
    made: *mut lw_type,
) -> lw_result {
    with(builder, |builder| {
        let (made, name) = (Out::one(made, "made")?, text(name, "name")?);
        builder.refuse_result()?;
        let ty = match kind {
            LW_KIND_STRUCT => Type::structure(name, builder.fields(false)?),
            LW_KIND_ENUM => {
                Type::enumeration(name, builder.members.iter().map(|member| member.variant.clone()))
            }
            _ => return Err(Failure::argument("a named type is a struct or an enum")),
        };
        let number =
            builder.define(ty, builder.members.iter().map(|member| member.depth).max().unwrap_or(0))?;
        builder.members.clear();
        made.set(number)
    })
}

/// Adds an entity type whose fields are the members that wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_builder_entity_type(
    builder: lw_builder,
    entity_type: *const lw_entity_def,
) -> lw_result {
    with(builder, |builder| {
        let def = read_sized(entity_type, lw_entity_def::zeroed())?;
        builder.refuse_result()?;
        let mut made = EntityDef::new(text(def.name, "name")?)
            .interest(choice(def.interest, &INTERESTS, "interest")?)
            .priority(if def.priority == 0.0 { 1.0 } else { def.priority })
            .owner_leaves(choice(def.owner_leaves, &OWNER_LEAVES, "owner_leaves")?);
        made.parent_despawns = choice(def.parent_despawns, &PARENT_DESPAWNS, "parent_despawns")?;
        made.update_rate = (def.update_rate != 0.0).then_some(def.update_rate);
        made.fields = builder.fields(false)?;
        builder.members.clear();
        builder.add(made)
    })
}

/// Adds an RPC whose arguments, and result if one has `LW_FIELD_RESULT`, are the members that wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_builder_rpc(builder: lw_builder, rpc: *const lw_rpc_def) -> lw_result {
    with(builder, |builder| {
        let def = read_sized(rpc, lw_rpc_def::zeroed())?;
        let mut made = RpcDef::new(text(def.name, "name")?, choice(def.to, &RECIPIENTS, "to")?)
            .delivery(choice(def.delivery, &DELIVERIES, "delivery")?)
            .caller(choice(def.caller, &CALLERS, "caller")?);
        made.on = optional_text(def.on, "on")?.map(str::to_owned);
        made.rate = rate(def.rate_calls, def.rate_period_ms, def.rate_kicks);
        made.timeout = (def.timeout_ms != 0).then(|| Duration::from_millis(def.timeout_ms.into()));
        let mut results = builder.fields(true)?;
        (made.args, made.returns) = (builder.fields(false)?, results.pop());
        if !results.is_empty() {
            return Err(Failure::argument("an RPC has at most one result"));
        }
        builder.members.clear();
        builder.add(made)
    })
}

pub(crate) fn rate(calls: u32, period_ms: u32, kicks: u32) -> Option<Rate> {
    let rate = Rate::new(calls, Duration::from_millis(period_ms.into()));
    (calls != 0).then_some(if kicks == 0 { rate } else { rate.or_kick() })
}

/// Adds a lane.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_builder_lane(builder: lw_builder, lane: *const lw_lane_def) -> lw_result {
    with(builder, |builder| {
        let def = read_sized(lane, lw_lane_def::zeroed())?;
        let mut made = LaneDef::new(text(def.name, "name")?, choice(def.delivery, &DELIVERIES, "delivery")?);
        made.compress = def.compress != 0;
        builder.add(
            made.priority(narrow(def.priority, "priority")?).weight(narrow(def.weight.max(1), "weight")?),
        )
    })
}

/// Gives the input that each client sends for each tick the type and bounds of the one member that waits, whose name
/// is not used.
#[unsafe(no_mangle)]
pub extern "C" fn lw_builder_input(builder: lw_builder) -> lw_result {
    with(builder, |builder| {
        builder.refuse_result()?;
        let [field] = <[Field; 1]>::try_from(builder.fields(false)?).map_err(|waiting| {
            Failure::argument(format!("the input is one member, and {} wait", waiting.len()))
        })?;
        builder.members.clear();
        builder.items = builder.items.clone().input_field(field);
        Ok(())
    })
}

/// Opts in to the engine bridge, as `bridge = true` does in a file.
#[unsafe(no_mangle)]
pub extern "C" fn lw_builder_bridge(builder: lw_builder) -> lw_result {
    with(builder, |builder| {
        builder.items = builder.items.clone().bridge();
        Ok(())
    })
}

/// Checks the items and makes a schema of them. The builder stays, to be destroyed or added to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_builder_build(builder: lw_builder, schema: *mut lw_schema) -> lw_result {
    with(builder, |builder| match builder.members.first() {
        Some(member) => {
            Err(Failure::argument(format!("the member `{}` belongs to nothing", member.variant.name)))
        }
        None => Out::one(schema, "schema")?.set(register(builder.items.clone().build()?)),
    })
}
