//! The definitions that make up a [`Schema`], for building or inspecting one, and the
//! loading of a schema file.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::Schema;

pub use lanewire_core::schema::typed::{FromValue, Instance, IntoValue, NamedTypes};
pub use lanewire_core::schema::{
    Audience, Bounds, Caller, Definition, Delivery, EntityDef, EnumDef, Field, Interest, LaneDef, Lookup,
    MAX_DEPTH, MAX_FIELDS, MAX_LANES, OwnerLeaves, ParentDespawns, Quantization, Rate, Recipient, RpcDef,
    SchemaBuilder, SchemaError, StructDef, Type, ValueError, Variant, Writer,
};

/// Why a schema file could not be loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The file could not be read.
    #[error("{}: cannot read the file: {error}", path.display())]
    #[non_exhaustive]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// What the system reported.
        error: io::Error,
    },
    /// The file is not UTF-8, not TOML, or not a valid schema.
    #[error("{}: {error}", path.display())]
    #[non_exhaustive]
    Invalid {
        /// The file.
        path: PathBuf,
        /// The line, the item and the cause.
        error: SchemaError,
    },
}

/// Reads a schema file. See [`Schema::from_toml`] for one that is already in memory.
pub fn load(path: impl AsRef<Path>) -> Result<Schema, LoadError> {
    let path = path.as_ref().to_owned();
    match fs::read(&path) {
        Ok(bytes) => Schema::from_toml_bytes(&bytes).map_err(|error| LoadError::Invalid { path, error }),
        Err(error) => Err(LoadError::Unreadable { path, error }),
    }
}
