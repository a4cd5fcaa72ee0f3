//! Reads a schema file and feeds its items to the builder.
//!
//! The reader and the builder both name a fault by its item, which is a path of the file's keys. `source`
//! turns that path into a line, so nothing else keeps positions.

mod defaults;
mod items;
mod node;
mod source;
mod suggest;
mod time;
mod types;

use super::{Schema, SchemaError};

type Read<T> = Result<T, SchemaError>;

impl Schema {
    /// Reads the text of a schema file. An error gives the line, the item and the cause.
    pub fn from_toml(text: &str) -> Result<Self, SchemaError> {
        let text = text.trim_start_matches('\u{feff}');
        let document = source::parse(text)?;
        items::read(&node::Node::root(&document)).map_err(|error| SchemaError {
            line: Some(source::line_of(text, &document, &error.item)),
            ..error
        })
    }

    /// As [`from_toml`](Self::from_toml), for bytes that may not be UTF-8.
    pub fn from_toml_bytes(bytes: &[u8]) -> Result<Self, SchemaError> {
        Self::from_toml(source::decode(bytes)?)
    }
}
