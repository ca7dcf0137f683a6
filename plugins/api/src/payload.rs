//! Where a hook's payload keeps each field, and the reading of a payload by that description.

use std::borrow::Cow;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use smart_default::SmartDefault;

use crate::events::Event;
use crate::json;

/// The way to a field, such as `tool_input.command`, or several to try in order. A number picks an
/// item of a list, and `*` all items or all values of an object. JSON inside a string is entered
/// too. `$NAME` is a variable of the hook's environment.
#[derive(Debug, Clone, SmartDefault, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a path such as \"tool_input.command\", or a list of paths")]
pub enum Field {
    One(String),
    #[default]
    FirstOf(Vec<String>),
}

/// Where a payload keeps each field. Leave out what the agent does not send.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Fields {
    /// The event's native name.
    pub event: Field,
    /// The id of the conversation.
    pub session: Field,
    /// An id that all events of one turn share.
    pub turn: Field,
    /// When the event was sent, in any form. It tells a repeated event from a new one.
    pub time: Field,
    /// The folder that the agent works in. The default is the hook's own.
    pub cwd: Field,
    /// The folder that it was started in, for when it has left the project.
    pub start_dir: Field,
    /// The model that answers.
    pub model: Field,
    /// The path of the conversation's transcript.
    pub transcript: Field,
    /// Why a session starts: `resume`, `fork`, `clear` and `compact` have a meaning.
    pub source: Field,
    /// What the person typed.
    pub prompt: Field,
    /// What the agent answered.
    pub answer: Field,
    /// Present only in the events of a subagent. Its turns are not captured, and it is given the
    /// pages that govern its edits even if its parent has had them.
    pub subagent: Field,
    /// The name of the tool.
    pub tool: Field,
    /// The id of the tool call.
    pub call: Field,
    /// A shell tool's command line, or the list of its words.
    pub command: Field,
    /// Words that a shell tool adds to `command`.
    pub arguments: Field,
    /// For a shell tool that takes several command lines at once, and runs each by itself.
    pub commands: Field,
    /// The folder that a shell tool runs in, where it is not `cwd`.
    pub workdir: Field,
    /// The files that an edit tool writes.
    pub paths: Field,
    /// An edit tool's patch: one whose headers name the files, or search-and-replace blocks.
    pub patch: Field,
    /// The whole text that an edit tool gives a file.
    pub content: Field,
    /// The text that an edit tool replaces, or the list of those.
    pub old_text: Field,
    /// The text that takes its place, or the list of those in the same order.
    pub new_text: Field,
    /// What a shell command printed. The fields are joined, as for two streams.
    pub output: Vec<Field>,
    /// A shell command's exit code: a number, or a text that has it after `exit_code_after`.
    pub exit_code: Field,
    /// The words that come before the exit code in a text.
    pub exit_code_after: Option<String>,
    /// The way to the exit code in the line of the transcript that names the call.
    pub exit_code_in_transcript: Option<String>,
    /// A field that is `false` when the tool failed.
    pub success: Field,
    /// Where to find what the agent tells no hook.
    pub log: Option<Log>,
}

/// A file of JSON lines that the agent saves from time to time. A field is looked for in every
/// object of a line, at any depth.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Log {
    /// Its folder, from that of the transcript. The two files have the same name.
    pub folder: String,
    /// These four describe a shell command that has ended.
    pub call: Field,
    pub command: Field,
    pub exit_code: Field,
    pub output: Field,
    /// What the person typed.
    pub prompt: Field,
    /// The command with which they compact the conversation.
    pub compact: String,
}

/// The tools that ctx cares about. It passes over all others.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Tools {
    /// Tools that run a command line.
    pub shell: Vec<String>,
    /// Tools that create, change or delete files.
    pub edit: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ToolKind {
    Shell,
    Edit,
}

/// A tool call, in the same terms for every agent.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ToolCall {
    Shell { command: String },
    Edit(Edit),
}

/// What an edit tool is told to write.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Edit {
    /// The files, those of the patch included.
    pub paths: Vec<PathBuf>,
    pub content: Option<String>,
    /// Each old text with its new one. If there are as many as paths, each is for its own file.
    pub replacements: Vec<(String, String)>,
    pub patch: String,
}

impl Field {
    fn paths(&self) -> &[String] {
        match self {
            Self::One(path) => std::slice::from_ref(path),
            Self::FirstOf(paths) => paths,
        }
    }

    pub fn is_mapped(&self) -> bool {
        !self.paths().is_empty()
    }

    /// The texts at the first path that has any. Numbers and booleans count as their text,
    /// and a list as its items.
    pub fn all(&self, sent: &Value) -> Vec<String> {
        self.texts(sent, |text| !text.is_empty())
    }

    fn texts(&self, sent: &Value, counts: impl Fn(&String) -> bool) -> Vec<String> {
        let texts_at = |path: &String| -> Vec<String> {
            let texts: Vec<String> = match path.strip_prefix('$') {
                Some(name) => std::env::var(name).into_iter().collect(),
                None => find(sent, path).iter().flat_map(|value| as_texts(value)).collect(),
            };
            texts.into_iter().filter(&counts).collect()
        };
        self.paths().iter().map(texts_at).find(|texts| !texts.is_empty()).unwrap_or_default()
    }

    /// Those texts as one, a line each.
    pub fn text(&self, sent: &Value) -> Option<String> {
        self.all(sent).into_iter().reduce(|joined, next| joined + "\n" + &next)
    }
}

fn as_texts(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Number(_) | Value::Bool(_) => vec![value.to_string()],
        Value::Array(items) => items.iter().flat_map(as_texts).collect(),
        _ => Vec::new(),
    }
}

/// A command line as it is, or the line that runs a list of words.
fn command_line(mut words: Vec<String>) -> Option<String> {
    if words.len() < 2 {
        return words.pop();
    }
    Some(words.into_iter().map(quoted).collect::<Vec<_>>().join(" "))
}

fn quoted(word: String) -> String {
    let is_plain = word.chars().all(|c| c.is_alphanumeric() || "+,-./:=@_".contains(c));
    if is_plain { word } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// Each line gets a subshell, so that a `cd` does not reach the next.
fn script(mut lines: Vec<String>) -> Option<String> {
    if lines.len() < 2 {
        return lines.pop();
    }
    Some(lines.iter().map(|line| format!("( {line}\n)\n")).collect())
}

/// The values other than `null` that a path leads to.
pub fn find<'a>(value: &'a Value, path: &str) -> Vec<Cow<'a, Value>> {
    if path.is_empty() {
        return if value.is_null() { Vec::new() } else { vec![Cow::Borrowed(value)] };
    }
    let (step, rest) = path.split_once('.').unwrap_or((path, ""));
    let next = match value {
        Value::Array(items) if step == "*" => {
            return items.iter().flat_map(|item| find(item, rest)).collect();
        }
        Value::Object(keys) if step == "*" => {
            return keys.values().flat_map(|item| find(item, rest)).collect();
        }
        Value::String(text) if text.starts_with(['{', '[']) => {
            let inner: Value = json::parse(text.as_bytes()).unwrap_or_default();
            let found = find(&inner, path).into_iter();
            return found.map(|value| Cow::Owned(value.into_owned())).collect();
        }
        Value::Array(items) => step.parse().ok().and_then(|index: usize| items.get(index)),
        other => other.get(step),
    };
    next.map(|next| find(next, rest)).unwrap_or_default()
}

impl Fields {
    /// The tool call that an event is about, if it is one that ctx cares about.
    pub fn tool_call(&self, tools: &Tools, event: &Event, sent: &Value) -> Option<ToolCall> {
        let by_name = || {
            let name = self.tool.text(sent)?;
            let shell = tools.shell.contains(&name).then_some(ToolKind::Shell);
            shell.or(tools.edit.contains(&name).then_some(ToolKind::Edit))
        };
        match event.tool.or_else(by_name)? {
            ToolKind::Shell => {
                let arguments = self.arguments.all(sent).into_iter().map(quoted);
                let command = command_line(self.command.all(sent))
                    .map(|line| arguments.fold(line, |line, word| line + " " + &word));
                Some(ToolCall::Shell {
                    command: command.or_else(|| script(self.commands.all(sent)))?,
                })
            }
            ToolKind::Edit => {
                let patch = self.patch.text(sent).unwrap_or_default();
                let named = self.paths.all(sent).into_iter().map(PathBuf::from);
                let patched = patched_files(&patch).map(PathBuf::from);
                let paths: Vec<_> = named.chain(patched).collect();
                // An empty text counts here: it deletes.
                let [mut content, old, new] = [&self.content, &self.old_text, &self.new_text]
                    .map(|field| field.texts(sent, |_| true));
                let old = old.into_iter().chain(std::iter::repeat_with(String::new));
                let edit = Edit {
                    paths,
                    content: content.pop(),
                    replacements: old.zip(new).collect(),
                    patch,
                };
                (!edit.paths.is_empty()).then_some(ToolCall::Edit(edit))
            }
        }
    }

    /// What a shell command printed.
    pub fn printed(&self, sent: &Value) -> String {
        let streams: Vec<_> = self.output.iter().filter_map(|field| field.text(sent)).collect();
        streams.join("\n")
    }

    /// A shell command's exit code, if the payload has it.
    pub fn exit_code(&self, sent: &Value) -> Option<i32> {
        let text = self.exit_code.text(sent)?;
        let after_words = || {
            let words = self.exit_code_after.as_deref()?;
            // An agent puts its note before or after the output, which may hold the same words.
            let rest = text.strip_prefix(words).or_else(|| Some(text.rsplit_once(words)?.1))?;
            rest.trim_start().split(|c: char| !c.is_ascii_digit() && c != '-').next()?.parse().ok()
        };
        text.parse().ok().or_else(after_words)
    }
}

/// The verb and the file of a header in the `*** Begin Patch` format.
pub fn patch_header(line: &str) -> Option<(&str, &str)> {
    const VERBS: [&str; 4] = ["Add File", "Update File", "Delete File", "Move to"];
    let (verb, path) = line.trim_start().strip_prefix("*** ")?.split_once(':')?;
    VERBS.contains(&verb).then(|| (verb, path.trim()))
}

/// The files that such a patch adds, changes, moves or deletes.
pub fn patched_files(patch: &str) -> impl Iterator<Item = &str> {
    patch.lines().filter_map(|line| Some(patch_header(line)?.1))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn field(paths: &[&str]) -> Field {
        Field::FirstOf(paths.iter().map(|path| (*path).into()).collect())
    }

    #[test]
    fn a_path_enters_lists_and_json_in_strings() {
        let sent = json!({"a": null, "b": "", "args": "{\"edits\":[{\"f\":\"x\"},{\"f\":7}]}"});
        assert_eq!(field(&["a", "b", "args.edits.*.f"]).all(&sent), ["x", "7"]);
        assert_eq!(field(&["args.edits.0.f"]).all(&sent), ["x"]);
        assert_eq!(field(&["args.edits.2.f", "args.edits"]).text(&sent), None);
    }

    #[test]
    fn a_command_may_be_a_list_of_words() {
        let line = |sent: Value| command_line(field(&["run"]).all(&json!({"run": sent}))).unwrap();
        assert_eq!(line(json!("make && it's")), "make && it's");
        assert_eq!(line(json!(["sh", "-c", "make && it's"])), r"sh -c 'make && it'\''s'");
    }

    #[test]
    fn an_exit_code_is_a_number_or_follows_the_agents_words() {
        let exit_code_after = Some("Exit code".into());
        let fields = Fields { exit_code: field(&["out"]), exit_code_after, ..Fields::default() };
        let code = |out: Value| fields.exit_code(&json!({"out": out}));
        assert_eq!(code(json!(3)), Some(3));
        assert_eq!(code(json!("Exit code 3\nExit code 9 is a myth")), Some(3));
        assert_eq!(code(json!("no Exit code 9\n<Exit code 3>")), Some(3));
        assert_eq!(code(json!("fine")), None);
    }
}
