//! An element of a list that may be wrong without spoiling the rest.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{arguments, schema};
use crate::{Error, Result};

/// The key under which validation leaves an element's error in its place.
pub(super) const FAULT: &str = "$fault";

/// An element of an array argument that is validated on its own: `items: Vec<Checked<Item>>`.
#[derive(Clone, Debug, PartialEq)]
pub struct Checked<T>(pub Result<T>);

impl<T> From<T> for Checked<T> {
    fn from(element: T) -> Self {
        Self(Ok(element))
    }
}

impl<T: Serialize> Serialize for Checked<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Ok(element) => element.serialize(serializer),
            Err(error) => json!({ FAULT: error }).serialize(serializer),
        }
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Checked<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let element = Value::deserialize(deserializer)?;
        let fault = element.get(FAULT).and_then(|fault| Error::deserialize(fault).ok());
        Ok(Self(fault.map_or_else(|| arguments::typed(element), Err)))
    }
}

impl<T: JsonSchema> JsonSchema for Checked<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("Checked{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut element = T::json_schema(generator);
        element.insert(schema::FAILS_ALONE.into(), true.into());
        element
    }
}
