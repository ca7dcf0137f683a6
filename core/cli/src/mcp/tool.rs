//! A tool, defined once: its argument type gives both its schema and its parser.

use ctx_base::{Error, Result, text};
use ctx_knowledge::Project;
use rmcp::model::{self, JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// A client that hides tools behind a search is asked to show these from the start.
const ALWAYS_LOADED: [&str; 2] = ["ctx_search", "ctx_write_page"];

/// One request's surroundings.
pub struct Call {
    pub project: Project,
    /// The name that the MCP client gives itself.
    pub client: Option<String>,
}

#[derive(Clone, Copy)]
pub enum Access {
    /// Changes nothing that the user would miss. Some agents then call it without asking.
    Reads,
    Writes,
    /// May delete what cannot be had back.
    Deletes,
}

/// An unknown argument is no error, since Contexo's clients send some. But a model that guessed one
/// must hear that it had no effect. `A` may flatten nothing, or its keys would all count as unknown.
#[derive(Deserialize)]
struct Given<A> {
    #[serde(flatten)]
    known: A,
    #[serde(flatten)]
    unknown: JsonObject,
}

type Handler = dyn Fn(&Call, JsonObject) -> Result<Vec<String>> + Send + Sync;

pub struct Tool {
    pub listing: model::Tool,
    handler: Box<Handler>,
}

impl Tool {
    /// The doc comments on `A` and its fields become descriptions. Every byte of the listing costs
    /// each user context in each conversation, so give a field one only where its name falls short.
    pub fn new<A: DeserializeOwned + JsonSchema + 'static>(
        name: &'static str,
        access: Access,
        run: fn(&Call, A) -> Result<String>,
    ) -> Self {
        let hints = match access {
            Access::Reads => ToolAnnotations::new().read_only(true),
            Access::Writes => ToolAnnotations::new().destructive(false),
            Access::Deletes => ToolAnnotations::new().destructive(true),
        };
        // Unless told otherwise, a client must assume that a tool reaches outside this machine.
        let hints = hints.open_world(false);
        let handler = move |call: &Call, arguments: JsonObject| {
            let Given { known, unknown } = serde_json::from_value(arguments.into())
                .map_err(|error| Error::usage(format!("bad arguments for {name}: {error}")))?;
            let names: Vec<_> = unknown.keys().map(String::as_str).collect();
            let ignored = (!names.is_empty()).then(|| {
                format!(
                    "Ignored, as {name} has no such argument: {}",
                    text::one_line(&names.join(", "), 200)
                )
            });
            Ok(std::iter::once(bounded(run(call, known)?)).chain(ignored).collect())
        };
        let mut schema = input_schema::<A>();
        let description = schema.shift_remove("description").unwrap_or_default();
        let description = description.as_str().unwrap_or_default().to_owned();
        let mut listing = model::Tool::new(name, description, schema).annotate(hints);
        let always_load = || JsonObject::from_iter([("anthropic/alwaysLoad".into(), true.into())]);
        listing.meta = ALWAYS_LOADED.contains(&name).then(|| always_load().into());
        Self { listing, handler: Box::new(handler) }
    }

    /// Says that the tool may contact the remote, or an external source.
    pub fn online(mut self) -> Self {
        self.listing.annotations = self.listing.annotations.map(|hints| hints.open_world(true));
        self
    }

    /// The answer, and perhaps a note on the arguments.
    pub fn call(&self, call: &Call, arguments: JsonObject) -> Result<Vec<String>> {
        let arguments = super::arguments::as_meant(arguments, &self.listing.input_schema);
        (self.handler)(call, arguments)
    }
}

/// No answer may flood the agent's context, however large the project is.
pub fn bounded(answer: String) -> String {
    const MAX_BYTES: usize = 40_000;
    match first_part(&answer, MAX_BYTES) {
        part if part.len() == answer.len() => answer,
        part => format!(
            "{part}\n[Cut here: {} more bytes did not fit. Ask for less, or use the ctx command in a shell.]",
            answer.len() - part.len()
        ),
    }
}

/// As much of a text as fits, in whole lines unless one is very long.
pub fn first_part(text: &str, max_bytes: usize) -> &str {
    let part = &text[..text.floor_char_boundary(max_bytes)];
    let line_end = part.rfind('\n').filter(|end| part.len() < text.len() && *end > max_bytes / 2);
    line_end.map_or(part, |end| &part[..=end])
}

/// Models often send an empty text for what they mean to leave out.
pub fn given(argument: Option<String>) -> Option<String> {
    argument.filter(|text| !text.trim().is_empty())
}

/// Without references, unions and defaults, which cost bytes and which some models reject.
fn input_schema<A: JsonSchema>() -> JsonObject {
    let settings = SchemaSettings::default().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let schema = settings
        .with_transform(RecursiveTransform(simplify))
        .into_generator()
        .into_root_schema_for::<A>();
    let mut object = schema.as_object().cloned().unwrap_or_default();
    object.entry("properties").or_insert_with(|| JsonObject::new().into());
    object
}

fn simplify(schema: &mut schemars::Schema) {
    let Some(object) = schema.as_object_mut() else { return };
    object.retain(|key, _| {
        !["title", "default", "format", "minimum", "additionalProperties", "writeOnly"]
            .contains(&key.as_str())
    });
    if let Some(Value::Array(types)) = object.get("type")
        && let Some(given) = types.iter().find(|name| *name != "null").cloned()
    {
        object.insert("type".to_owned(), given);
    }
    if let Some(Value::Array(choices)) = object.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
}
