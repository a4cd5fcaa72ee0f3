//! Values as other languages hold them, and their conversion under a field's type.

use std::collections::HashMap;

use lanewire::__private::{FieldWriter, open_variant, to_struct, to_variant};
use lanewire::schema::{FromValue, Instance, IntoValue, Type, ValueError};
use lanewire::{EntityId, Key, PeerId, Value as Typed};

/// A value of any type. The field that it is written to says what it means.
#[derive(Clone, Debug, uniffi::Enum)]
pub enum Value {
    /// An empty `optional`, or no `entity` or `peer`.
    Null,
    /// A `bool`.
    Flag { value: bool },
    /// A signed integer. Either sort of integer may be written to any field that it fits.
    Signed { value: i64 },
    /// An unsigned integer, or the id of an `entity` or a `peer`.
    Unsigned { value: u64 },
    /// An `f32` or an `f64`.
    Real { value: f64 },
    /// A `string`, or the name of a variant that carries nothing.
    Text { value: String },
    /// `bytes`.
    Blob { value: Vec<u8> },
    /// A `list`, or the numbers of a `vec2`, `vec3` or `quat`.
    Items { value: Vec<Value> },
    /// A `map`. With text for keys, it may be written wherever `Fields` may.
    Entries { value: Vec<MapEntry> },
    /// A struct's fields, or one variant's name with what it carries.
    Fields { value: HashMap<String, Value> },
}

/// One entry of a map.
#[derive(Clone, Debug, uniffi::Record)]
pub struct MapEntry {
    pub key: Value,
    pub value: Value,
}

impl Value {
    fn mismatch(&self, ty: &Type) -> ValueError {
        let found = match self {
            Self::Null => "nothing".into(),
            Self::Flag { .. } => "a bool".into(),
            Self::Signed { value } => format!("the integer {value}"),
            Self::Unsigned { value } => format!("the integer {value}"),
            Self::Real { .. } => "a float".into(),
            Self::Text { .. } => "a string".into(),
            Self::Blob { .. } => "bytes".into(),
            Self::Items { value } => format!("a list of {}", value.len()),
            Self::Entries { .. } | Self::Fields { .. } => "a map".into(),
        };
        ValueError::new(format!("expected {ty}, found {found}"))
    }

    fn id(&self, ty: &Type) -> Result<u64, ValueError> {
        match *self {
            Self::Null => Ok(0),
            Self::Unsigned { value } => Ok(value),
            Self::Signed { value } => value.try_into().map_err(|_| self.mismatch(ty)),
            _ => Err(self.mismatch(ty)),
        }
    }

    fn axes<const N: usize>(&self, ty: &Type) -> Result<[f32; N], ValueError> {
        let Self::Items { value: items } = self else { return Err(self.mismatch(ty)) };
        let numbers = items.iter().map(|item| match *item {
            Self::Real { value } => Ok(value as f32),
            Self::Signed { value } => Ok(value as f32),
            Self::Unsigned { value } => Ok(value as f32),
            _ => Err(item.mismatch(&Type::F32)),
        });
        numbers.collect::<Result<Vec<_>, _>>()?.try_into().map_err(|_| self.mismatch(ty))
    }

    fn named(self, ty: &Type) -> Result<Vec<(String, Self)>, ValueError> {
        let name = |MapEntry { key, value }| match key {
            Self::Text { value: name } => Ok((name, value)),
            other => Err(other.mismatch(&Type::String)),
        };
        match self {
            Self::Fields { value } => Ok(value.into_iter().collect()),
            Self::Entries { value } => value.into_iter().map(name).collect(),
            other => Err(other.mismatch(ty)),
        }
    }

    fn from_id(bits: u64) -> Self {
        if bits == 0 { Self::Null } else { Self::Unsigned { value: bits } }
    }

    fn from_axes(axes: &[f32]) -> Self {
        Self::Items { value: axes.iter().map(|axis| Self::Real { value: (*axis).into() }).collect() }
    }
}

impl IntoValue for Value {
    fn into_value(self, ty: &Type) -> Result<Typed, ValueError> {
        Ok(match (ty, self) {
            (Type::Optional(_), Self::Null) => Typed::Optional(None),
            (Type::Optional(inner), value) => Typed::Optional(Some(Box::new(value.into_value(inner)?))),
            (Type::Vec2, value) => Typed::Vec2(value.axes(ty)?),
            (Type::Vec3, value) => Typed::Vec3(value.axes(ty)?),
            (Type::Quat, value) => Typed::Quat(value.axes(ty)?),
            (Type::Peer, value) => Typed::Peer(PeerId::from_bits(value.id(ty)?)),
            (Type::Entity, value) => match (value.id(ty)?, EntityId::from_bits(value.id(ty)?)) {
                (bits, id) if id.to_bits() == bits => Typed::Entity(id),
                _ => return Err(value.mismatch(ty)),
            },
            (Type::List(element), Self::Items { value }) => {
                Typed::List(value.into_iter().map(|item| item.into_value(element)).collect::<Result<_, _>>()?)
            }
            (Type::Map(key_type, element), Self::Entries { value }) => {
                let entries = value.into_iter().map(|MapEntry { key, value }| {
                    Ok((Key::from_value(key.into_value(key_type)?)?, value.into_value(element)?))
                });
                Typed::Map(entries.collect::<Result<_, ValueError>>()?)
            }
            (Type::Struct(_), value) => {
                let fields = value.named(ty)?;
                to_struct(ty, |out| fields.into_iter().try_for_each(|(name, value)| out.put(&name, value)))?
            }
            (Type::Enum(_), Self::Text { value }) => to_variant(ty, &value, None::<Self>)?,
            (Type::Enum(_), value) => match <[_; 1]>::try_from(value.named(ty)?) {
                Ok([(name, payload)]) => to_variant(ty, &name, Some(payload))?,
                Err(all) => {
                    return Err(ValueError::new(format!("{ty} takes one variant, not {}", all.len())));
                }
            },
            // The session checks a scalar against its field.
            (_, Self::Flag { value }) => Typed::Bool(value),
            (_, Self::Signed { value }) => Typed::Int(value),
            (_, Self::Unsigned { value }) => Typed::Uint(value),
            (_, Self::Real { value }) => Typed::F64(value),
            (_, Self::Text { value }) => Typed::String(value),
            (_, Self::Blob { value }) => Typed::Bytes(value),
            (_, other) => return Err(other.mismatch(ty)),
        })
    }
}

impl FromValue for Value {
    fn from_value(value: Typed, ty: &Type) -> Result<Self, ValueError> {
        Ok(match (value, ty) {
            (Typed::Bool(value), _) => Self::Flag { value },
            (Typed::Int(value), _) => Self::Signed { value },
            (Typed::Uint(value), _) => Self::Unsigned { value },
            (Typed::F32(value), _) => Self::Real { value: value.into() },
            (Typed::F64(value), _) => Self::Real { value },
            (Typed::Vec2(axes), _) => Self::from_axes(&axes),
            (Typed::Vec3(axes), _) => Self::from_axes(&axes),
            (Typed::Quat(axes), _) => Self::from_axes(&axes),
            (Typed::String(value), _) => Self::Text { value },
            (Typed::Bytes(value), _) => Self::Blob { value },
            (Typed::Entity(id), _) => Self::from_id(id.to_bits()),
            (Typed::Peer(id), _) => Self::from_id(id.to_bits()),
            (Typed::Optional(None), _) => Self::Null,
            (Typed::Optional(Some(content)), Type::Optional(inner)) => Self::from_value(*content, inner)?,
            (Typed::List(items), Type::List(element)) => {
                let items = items.into_iter().map(|item| Self::from_value(item, element));
                Self::Items { value: items.collect::<Result<_, _>>()? }
            }
            (Typed::Map(entries), Type::Map(key_type, element)) => {
                let entries = entries.into_iter().map(|(key, value)| {
                    let key = Self::from_value(key.into(), key_type)?;
                    Ok(MapEntry { key, value: Self::from_value(value, element)? })
                });
                Self::Entries { value: entries.collect::<Result<_, ValueError>>()? }
            }
            (Typed::Struct(values), Type::Struct(def)) => {
                let fields = def.fields.iter().zip(values);
                let fields = fields
                    .map(|(field, value)| Ok((field.name.clone(), Self::from_value(value, &field.ty)?)));
                Self::Fields { value: fields.collect::<Result<_, ValueError>>()? }
            }
            (variant, _) => open_variant(variant, ty, |name, payload| {
                Ok(match payload {
                    None => Self::Text { value: name.into() },
                    Some((value, ty)) => {
                        Self::Fields { value: [(name.into(), Self::from_value(value, ty)?)].into() }
                    }
                })
            })?,
        })
    }
}

/// An entity type with some of its fields, or an RPC with some of its arguments.
pub(crate) struct Named(pub(crate) String, pub(crate) HashMap<String, Value>);

impl<Def> Instance<Def> for Named {
    fn name(&self) -> &str {
        &self.0
    }

    fn write_to(self, out: &mut FieldWriter<'_>) -> Result<(), ValueError> {
        self.1.into_iter().try_for_each(|(name, value)| out.put(&name, value))
    }
}

/// A size that `usize` cannot hold is no limit.
pub(crate) fn size(given: u64) -> usize {
    given.try_into().unwrap_or(usize::MAX)
}
