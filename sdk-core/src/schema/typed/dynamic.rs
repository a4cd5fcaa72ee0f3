//! Entities and calls given by name at run time, where no Rust type stands for them.

use super::{Entity, FieldWriter, IntoValue, Rpc, to_struct};
use crate::schema::{EntityDef, RpcDef, Type, Value, ValueError};

/// An entity to spawn, a call to make or a struct to write, given by name. Fields that are left out keep
/// their defaults.
#[derive(Clone, Debug, PartialEq)]
pub struct Dynamic {
    name: String,
    fields: Vec<(String, Value)>,
}

impl Dynamic {
    /// The entity type, RPC or struct with this name.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), fields: Vec::new() }
    }

    /// Gives a field or an argument.
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.fields.push((name.into(), value.into()));
        self
    }

    fn write(self, out: &mut FieldWriter<'_>) -> Result<(), ValueError> {
        self.fields.into_iter().try_for_each(|(name, value)| out.put(&name, value))
    }
}

impl IntoValue for Dynamic {
    fn into_value(self, ty: &Type) -> Result<Value, ValueError> {
        to_struct(ty, |out| self.write(out))
    }
}

/// The values for an [`EntityDef`] or an [`RpcDef`]: a type that derives [`Entity`] or [`Rpc`], or a
/// [`Dynamic`]. Only Lanewire and its derives implement it.
pub trait Instance<Def> {
    #[doc(hidden)]
    fn name(&self) -> &str;

    #[doc(hidden)]
    fn write_to(self, out: &mut FieldWriter<'_>) -> Result<(), ValueError>;
}

impl<Def> Instance<Def> for Dynamic {
    fn name(&self) -> &str {
        &self.name
    }

    fn write_to(self, out: &mut FieldWriter<'_>) -> Result<(), ValueError> {
        self.write(out)
    }
}

macro_rules! derived_instance {
    ($derived:ident, $def:ident) => {
        impl<T: $derived> Instance<$def> for T {
            fn name(&self) -> &str {
                T::NAME
            }

            fn write_to(self, out: &mut FieldWriter<'_>) -> Result<(), ValueError> {
                self.write_fields(out)
            }
        }
    };
}

derived_instance!(Entity, EntityDef);
derived_instance!(Rpc, RpcDef);
