//! A schema: its loading, and the names in it.

use std::sync::Arc;

use crate::error::Result;

/// The description of a game's entity types, RPCs and lanes.
#[derive(uniffi::Object)]
pub struct Schema(pub(crate) lanewire::Schema);

#[uniffi::export]
impl Schema {
    /// Reads the text of a schema file.
    #[uniffi::constructor]
    pub fn from_toml(text: &str) -> Result<Arc<Self>> {
        Ok(Arc::new(Self(lanewire::Schema::from_toml(text)?)))
    }

    /// Reads a schema file.
    #[uniffi::constructor]
    pub fn load(path: &str) -> Result<Arc<Self>> {
        Ok(Arc::new(Self(lanewire::schema::load(path)?)))
    }

    /// The game's name.
    pub fn name(&self) -> String {
        self.0.name().into()
    }

    /// The names of the entity types.
    pub fn entity_types(&self) -> Vec<String> {
        self.0.entity_types().iter().map(|def| def.name.clone()).collect()
    }

    /// The names of an entity type's fields.
    pub fn fields(&self, entity_type: &str) -> Result<Vec<String>> {
        let def = &self.0.entity_types()[self.0.entity_type(entity_type)?.index()];
        Ok(def.fields.iter().map(|field| field.name.clone()).collect())
    }

    /// The names of the RPCs.
    pub fn rpcs(&self) -> Vec<String> {
        self.0.rpcs().iter().map(|def| def.name.clone()).collect()
    }

    /// The names of the lanes.
    pub fn lanes(&self) -> Vec<String> {
        self.0.lanes().iter().map(|def| def.name.clone()).collect()
    }
}

/// A session's schema, which a client may lack until it has connected.
pub(crate) fn known<'a>(schema: impl Into<Option<&'a lanewire::Schema>>) -> Result<&'a lanewire::Schema> {
    Ok(schema.into().ok_or(lanewire::Error::NotConnected)?)
}
