//! Rust types as schema types: the traits that the derives implement.
//!
//! A Rust type is matched to the endpoint's schema by name at each use, so it works with a schema from a
//! file as well, and may list its fields in any order or leave some out.

mod builtin;
mod defaults;
mod dynamic;
mod named;
mod record;

pub use defaults::Defaults;
pub use dynamic::{Dynamic, Instance};
pub use named::NamedTypes;
pub(crate) use record::position;
pub use record::{FieldReader, FieldWriter, Record, open_struct, open_variant, to_struct, to_variant};

use super::{EntityDef, RpcDef, Type, Value, ValueError};

/// Something that can be written to a field.
pub trait IntoValue {
    /// Converts to a value for a field of type `ty`. The caller checks that the result fits.
    fn into_value(self, ty: &Type) -> Result<Value, ValueError>;
}

/// Something that can be read from a field.
pub trait FromValue: Sized {
    /// Converts from the value of a field of type `ty`.
    fn from_value(value: Value, ty: &Type) -> Result<Self, ValueError>;
}

/// A Rust type that stands for a schema type. Derive it for structs and enums.
pub trait Data: IntoValue + FromValue {
    /// The schema type. A struct or an enum goes through [`NamedTypes::describe`], so that one that holds
    /// itself is refused when the schema is built.
    fn describe(named: &mut NamedTypes) -> Type;

    /// The schema type of a `Vec<Self>`.
    #[doc(hidden)]
    fn describe_vec(named: &mut NamedTypes) -> Type {
        Type::list(Self::describe(named))
    }

    #[doc(hidden)]
    fn vec_into_value(elements: Vec<Self>, ty: &Type) -> Result<Value, ValueError> {
        builtin::list_into_value(elements, ty)
    }

    #[doc(hidden)]
    fn vec_from_value(value: Value, ty: &Type) -> Result<Vec<Self>, ValueError> {
        builtin::list_from_value(value, ty)
    }
}

/// A Rust struct that stands for an entity type. Implement it only by deriving.
pub trait Entity: Record {
    /// The type's name in the schema.
    const NAME: &'static str;

    /// The type's definition.
    fn describe() -> EntityDef;
}

/// A Rust struct that stands for an RPC, with its arguments as fields. Implement it only by deriving.
pub trait Rpc: Record {
    /// The RPC's name in the schema.
    const NAME: &'static str;

    /// The RPC's definition.
    fn describe() -> RpcDef;
}
