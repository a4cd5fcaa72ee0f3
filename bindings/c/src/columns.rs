//! Reads and writes one field of many entities in one call, straight from and to the game's own arrays.

use std::convert::identity;
use std::ffi::c_void;

use lanewire::schema::ValueError;
use lanewire::{EntityId, FieldId, PeerId, Value};

use crate::endpoint::{self, Role, either, lw_endpoint, lw_entity};
use crate::numbers::number_of;
use crate::pointers::slice;
use crate::result::{Failure, Result, lw_result};
use crate::schema::definitions::SIMPLE;
use crate::schema::lw_field;
use crate::value::*;

/// Calls `$each!(element type, variant, from a value, to a value)` for the kind.
macro_rules! by_kind {
    ($kind:expr, $each:ident) => {
        match $kind {
            LW_KIND_BOOL => $each!(u8, Bool, u8::from, |byte| byte != 0),
            LW_KIND_U8 => $each!(u8, Uint, |number| number as u8, u64::from),
            LW_KIND_U16 => $each!(u16, Uint, |number| number as u16, u64::from),
            LW_KIND_U32 => $each!(u32, Uint, |number| number as u32, u64::from),
            LW_KIND_U64 => $each!(u64, Uint, identity, identity),
            LW_KIND_I8 => $each!(i8, Int, |number| number as i8, i64::from),
            LW_KIND_I16 => $each!(i16, Int, |number| number as i16, i64::from),
            LW_KIND_I32 => $each!(i32, Int, |number| number as i32, i64::from),
            LW_KIND_I64 => $each!(i64, Int, identity, identity),
            LW_KIND_F32 => $each!(f32, F32, identity, identity),
            LW_KIND_F64 => $each!(f64, F64, identity, identity),
            LW_KIND_VEC2 => $each!([f32; 2], Vec2, identity, identity),
            LW_KIND_VEC3 => $each!([f32; 3], Vec3, identity, identity),
            LW_KIND_QUAT => $each!([f32; 4], Quat, identity, identity),
            LW_KIND_ENTITY => $each!(u64, Entity, EntityId::to_bits, EntityId::from_bits),
            LW_KIND_PEER => $each!(u64, Peer, PeerId::to_bits, PeerId::from_bits),
            _ => Err(ValueError::new("a column is of numbers, vectors, rotations or ids").into()),
        }
    };
}

/// The game's elements, one for each entity, which need no alignment.
pub(crate) struct Places<'a> {
    entities: &'a [lw_entity],
    data: *mut u8,
    stride: usize,
}

impl Places<'_> {
    pub(crate) unsafe fn new(
        (entities, count): (*const lw_entity, usize),
        (data, stride): (*mut c_void, usize),
    ) -> Result<Self> {
        Ok(Self { entities: slice(entities, count, "entities")?, data: data.cast(), stride })
    }

    /// The places of the entities' elements, each good for a `T`.
    fn places<T>(&self) -> Result<impl Iterator<Item = (EntityId, *mut T)>> {
        if self.stride < size_of::<T>()
            || self.stride.checked_mul(self.entities.len()).is_none_or(|size| size > isize::MAX as usize)
        {
            return Err(Failure::argument(format!(
                "`stride` is {}, and an element takes {}",
                self.stride,
                size_of::<T>()
            )));
        }
        if self.data.is_null() && !self.entities.is_empty() {
            return Err(Failure::argument("`data` is null"));
        }
        let place = |(index, id): (usize, &u64)| {
            (EntityId::from_bits(*id), self.data.wrapping_add(index * self.stride).cast())
        };
        Ok(self.entities.iter().enumerate().map(place))
    }

    pub(crate) unsafe fn read<T>(&self, get: impl Fn(EntityId) -> Result<T>) -> Result {
        for (index, (id, place)) in self.places::<T>()?.enumerate() {
            place.write_unaligned(get(id).map_err(|error| blame(error, index))?);
        }
        Ok(())
    }

    /// `get` gives values of this kind.
    pub(crate) unsafe fn read_kind(&self, kind: lw_kind, get: impl Fn(EntityId) -> Result<Value>) -> Result {
        macro_rules! read {
            ($element:ty, $variant:ident, $from:expr, $to:expr) => {
                self.read::<$element>(|id| {
                    let found = if let Value::$variant(inner) = get(id)? { Some(inner) } else { None };
                    Ok(found.map($from).expect("the field has the column's kind"))
                })
            };
        }
        by_kind!(kind, read)
    }

    unsafe fn write<T>(&self, role: &mut Role, field: FieldId, convert: impl Fn(T) -> Value) -> Result {
        for (index, (id, place)) in self.places::<T>()?.enumerate() {
            let value = convert(place.read_unaligned());
            either!(&mut *role, side => side.set(id, field, value)).map_err(|error| blame(error, index))?;
        }
        Ok(())
    }
}

#[cold]
fn blame(error: impl Into<Failure>, index: usize) -> Failure {
    error.into().within(format_args!("at index {index}"))
}

pub(crate) unsafe fn with_column(
    endpoint: lw_endpoint,
    (field, kind): (lw_field, lw_kind),
    entities: (*const lw_entity, usize),
    elements: (*mut c_void, usize),
    action: impl FnOnce(&mut Role, FieldId, Places<'_>) -> Result,
) -> lw_result {
    endpoint::with(endpoint, |endpoint| {
        let (role, catalog) = endpoint.parts()?;
        let (field, def) = catalog.field(field)?;
        if number_of(&SIMPLE, &def.ty).checked_add(1) != Some(kind) {
            return Err(ValueError::new(format!(
                "`{}` is a {}, which is not the column's kind",
                def.name, def.ty
            ))
            .into());
        }
        action(role, field, Places::new(entities, elements)?)
    })
}

/// Reads one field of `count` entities into `data`, an element every `stride` bytes, so it can fill one member of
/// an array of structs.
///
/// `kind` must be the field's own, from `LW_KIND_BOOL` to `LW_KIND_QUAT`, or an entity or a peer. An element is the C
/// type of that name: `bool`, `uint16_t`, `float[3]`, `lw_entity` and so on. On a failure the elements before the
/// entity at fault have been filled, and the error's text has its index.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_read_column(
    endpoint: lw_endpoint,
    field: lw_field,
    kind: lw_kind,
    entities: *const lw_entity,
    count: usize,
    data: *mut c_void,
    stride: usize,
) -> lw_result {
    with_column(endpoint, (field, kind), (entities, count), (data, stride), |role, field, places| {
        places.read_kind(kind, |id| Ok(either!(&*role, side => side.get(id, field))?))
    })
}

/// Writes one field of `count` entities from `data`, laid out as for `lw_read_column`. On a failure the entities
/// before the one at fault have been written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lw_write_column(
    endpoint: lw_endpoint,
    field: lw_field,
    kind: lw_kind,
    entities: *const lw_entity,
    count: usize,
    data: *const c_void,
    stride: usize,
) -> lw_result {
    with_column(
        endpoint,
        (field, kind),
        (entities, count),
        (data.cast_mut(), stride),
        |role, field, places| {
            macro_rules! write {
                ($element:ty, $variant:ident, $from:expr, $to:expr) => {
                    places.write::<$element>(role, field, |element| Value::$variant(($to)(element)))
                };
            }
            by_kind!(kind, write)
        },
    )
}
