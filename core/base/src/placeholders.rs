//! Fills the `{name}` placeholders of a text or a JSON value in one pass, so a value is never read
//! as a template. Other braces, such as an editor's own `${workspaceFolder}`, stay as they are.

use serde_json::{Map, Value};

#[derive(Clone, Debug, Default)]
pub struct Placeholders(Vec<(String, Value)>);

impl Placeholders {
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.0.push((format!("{{{name}}}"), value.into()));
        self
    }

    /// Gives a value to each of these placeholders that has none.
    #[must_use]
    pub fn or(mut self, defaults: &Map<String, Value>) -> Self {
        for (placeholder, value) in self.0.iter_mut().filter(|(_, value)| value.is_null()) {
            *value =
                defaults.get(placeholder.trim_matches(['{', '}'])).cloned().unwrap_or_default();
        }
        self
    }

    /// A string that is one placeholder takes its value's type. If it has none, its key is left out.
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
                filled.filter(|(key, value)| !value.is_null() || members[key].is_null()).collect()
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_text_never_becomes_part_of_the_template() {
        let template = json!({"out": ["{event}", {"text": "{text}"}], "keep": 1});
        let tricky = "\"}, {event} {text}";
        let values = Placeholders::default().with("event", "Start").with("text", tricky);
        assert_eq!(values.fill(&template), json!({"out": ["Start", {"text": tricky}], "keep": 1}));
    }
}
