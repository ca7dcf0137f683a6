//! Fills the `{name}` holes of the `[wiring]` table. Other braces, such as an editor's own
//! `${workspaceFolder}` or those of a script, stay as they are.

use serde_json::{Map, Value};

#[derive(Clone, Debug, Default)]
pub struct Placeholders(Vec<(String, Value)>);

impl Placeholders {
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.0.push((format!("{{{name}}}"), value.into()));
        self
    }

    /// Gives a value to each of these holes that has none.
    #[must_use]
    pub fn or(mut self, defaults: &Map<String, Value>) -> Self {
        for (placeholder, value) in self.0.iter_mut().filter(|(_, value)| value.is_null()) {
            *value =
                defaults.get(placeholder.trim_matches(['{', '}'])).cloned().unwrap_or_default();
        }
        self
    }

    /// A string that is one hole takes the hole's type, and a key without a value is left out.
    pub fn fill(&self, template: &Value) -> Value {
        match template {
            Value::String(text) => match self.0.iter().find(|(placeholder, _)| placeholder == text)
            {
                Some((_, value)) => value.clone(),
                None => self.fill_text(text).into(),
            },
            Value::Array(items) => items.iter().map(|item| self.fill(item)).collect(),
            Value::Object(members) => {
                let filled = members.iter().map(|(key, value)| (key.clone(), self.fill(value)));
                Value::Object(filled.filter(|(_, value)| !value.is_null()).collect())
            }
            scalar => scalar.clone(),
        }
    }

    pub fn fill_text(&self, template: &str) -> String {
        let mut filled = String::new();
        let mut rest = template;
        while let Some(brace) = rest.find('{') {
            filled.push_str(&rest[..brace]);
            rest = &rest[brace..];
            let placeholder = self
                .0
                .iter()
                .find(|(placeholder, _)| rest.starts_with(placeholder) && !filled.ends_with('$'));
            match placeholder.map(|(_, value)| value) {
                Some(Value::String(text)) => filled.push_str(text),
                Some(Value::Null) => {}
                Some(value) => filled.push_str(&value.to_string()),
                None => filled.push('{'),
            }
            rest = &rest[placeholder.map_or(1, |(placeholder, _)| placeholder.len())..];
        }
        filled + rest
    }
}
