//! Reads a tool's arguments as the model meant them.

use ctx_knowledge::page::split_list;
use rmcp::model::JsonObject;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// Gives each argument the name and type that `schema` has for it, and drops those that stand for
/// none. Some models fill in every argument, so an empty one can clear a key only where it is the
/// only empty one.
pub fn as_meant(given: JsonObject, schema: &JsonObject) -> JsonObject {
    let empty = JsonObject::new();
    let properties = schema.get("properties").and_then(Value::as_object).unwrap_or(&empty);
    let mut meant = JsonObject::new();
    for (name, value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
        match properties.iter().find(|(known, _)| letters(known) == letters(&name)) {
            Some((known, shape)) => meant.insert(known.clone(), typed(value, shape)),
            None => meant.insert(name, value),
        };
    }
    let is_filled_in = meant.values().filter(|value| is_empty(value)).count() > 1;
    let can_be_empty = |shape: &Value| {
        shape["type"] == "array" || (shape["type"] == "string" && shape.get("enum").is_none())
    };
    meant.retain(|name, value| {
        !is_empty(value) || (!is_filled_in && properties.get(name).is_some_and(can_be_empty))
    });
    meant
}

/// The same for `dry_run`, `dry-run` and `dryRun`.
fn letters(name: &str) -> String {
    name.replace(['_', '-'], "").to_lowercase()
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.iter().all(is_empty),
        _ => value.is_null() || value.as_f64() == Some(0.0),
    }
}

fn typed(value: Value, shape: &Value) -> Value {
    match (shape["type"].as_str().unwrap_or_default(), value) {
        ("array", value) if is_empty(&value) => Value::Array(Vec::new()),
        ("array", Value::String(text)) => match serde_json::from_str(&text) {
            Ok(list @ (Value::Array(_) | Value::Object(_) | Value::Null)) => typed(list, shape),
            _ => split_list(&text).into(),
        },
        ("array", one @ Value::Object(_)) => vec![one].into(),
        ("boolean" | "integer", Value::String(text)) => {
            text.to_lowercase().parse().unwrap_or(Value::String(text))
        }
        ("integer", Value::Number(number)) => (number.as_f64().unwrap_or_default() as u64).into(),
        ("string", Value::String(text)) if shape.get("enum").is_some() => {
            text.to_lowercase().into()
        }
        ("string", Value::Number(number)) => number.to_string().into(),
        (_, value) => value,
    }
}

/// For a list that has other names, such as `path`, which the schema does not know.
pub fn one_or_many<'de, D: Deserializer<'de>>(given: D) -> Result<Vec<String>, D::Error> {
    match Value::deserialize(given)? {
        Value::String(one) => Ok(vec![one]),
        many => serde_json::from_value(many).map_err(serde::de::Error::custom),
    }
}
