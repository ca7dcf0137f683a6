//! What we put into a file, and how it is found again by its content alone.

use ctx_base::text::{sha256, with_lf};
use ctx_plugin_api::json::strings_in;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::SERVER_NAME;
use super::command::{is_contexo_hook, is_hook_line, is_our_program, runs_hook};
use super::splice::{Document, Step, keys};

/// The two things that can be wired into an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Mcp,
    Hooks,
}

impl Part {
    pub const BOTH: [Self; 2] = [Self::Mcp, Self::Hooks];

    pub fn noun(self) -> &'static str {
        match self {
            Self::Mcp => "MCP servers",
            Self::Hooks => "hooks",
        }
    }

    /// The subcommand that manages it.
    pub fn command(self) -> &'static str {
        match self {
            Self::Mcp => "mcp",
            Self::Hooks => "hooks",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub agent: String,
    pub content: Content,
    #[serde(skip)]
    pub former: Former,
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.agent == other.agent && self.content == other.content
    }
}

/// What earlier versions wrote in an entry's place.
#[derive(Clone, Debug, Default)]
pub struct Former {
    pub contents: Vec<Content>,
    pub script_hashes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    /// A member of the table at `at`.
    Server { at: Vec<String>, value: Value },
    /// An item of the list at `at`.
    Hook { at: Vec<String>, event: String, value: Value },
    /// The whole file.
    Script(String),
    /// A pattern in git's list of ignored files.
    Ignore(String),
}

/// Something in a config file that runs `ctx`.
#[derive(Clone, Debug)]
pub struct Found {
    /// The server, or the innermost list item that holds the hook's command.
    pub path: Vec<Step>,
    /// What to take out, unless the user has tuned it.
    pub removable: Option<Vec<Step>>,
    /// Set where an earlier version wrote it.
    pub renewal: Option<Renewal>,
}

impl Found {
    pub fn moves(&self) -> bool {
        matches!(self.renewal, Some(Renewal::Move))
    }
}

#[derive(Clone, Debug)]
pub enum Renewal {
    /// What is at this path must become this value.
    Update(Vec<Step>, Value),
    /// It belongs under another key now.
    Move,
}

impl Entry {
    pub fn part(&self) -> Part {
        match self.content {
            Content::Server { .. } => Part::Mcp,
            _ => Part::Hooks,
        }
    }

    pub fn describe(&self) -> String {
        match &self.content {
            Content::Hook { event, .. } => format!("the {event} hook"),
            Content::Server { .. } => "the server".to_owned(),
            Content::Script(_) | Content::Ignore(_) => "the file".to_owned(),
        }
    }

    /// Whether two agents mean the same server in one file.
    pub fn shares_place_with(&self, other: &Self) -> bool {
        match (&self.content, &other.content) {
            (Content::Server { at, .. }, Content::Server { at: other, .. }) => at == other,
            (own, other) => own == other,
        }
    }

    /// The path and value to insert into a config file that lacks this entry.
    pub fn insertion(&self, document: &Document) -> Option<(Vec<Step>, &Value)> {
        let (at, last, value) = match &self.content {
            Content::Server { at, value } => (at, Step::Key(SERVER_NAME.to_owned()), value),
            Content::Hook { at, value, .. } => (at, Step::Index(items(document, at).len()), value),
            Content::Script(_) | Content::Ignore(_) => return None,
        };
        Some(([keys(at), vec![last]].concat(), value))
    }

    /// Takes what a receipt lists in this entry's place for former too. Not so a server: it may
    /// name the project that it was wired in.
    pub fn remember(&mut self, wired: &Self) {
        match (&self.content, &wired.content) {
            _ if wired.agent != self.agent || wired.content == self.content => {}
            (Content::Script(_), Content::Script(script)) => {
                self.former.script_hashes.push(script_hash(script));
            }
            (Content::Hook { event, .. }, Content::Hook { event: other, .. }) if event == other => {
                self.former.contents.push(wired.content.clone());
            }
            _ => {}
        }
    }

    pub fn is_script(&self, text: &str) -> bool {
        matches!(&self.content, Content::Script(ours) if with_lf(ours) == with_lf(text))
    }

    pub fn is_former_script(&self, text: &str) -> bool {
        self.former.script_hashes.contains(&script_hash(text))
    }

    /// Finds it as this or any earlier version wrote it. A comment inside makes it a tuned one.
    pub fn find(&self, document: &Document) -> Vec<Found> {
        let mut all: Vec<Found> = Vec::new();
        for content in std::iter::once(&self.content).chain(&self.former.contents) {
            for mut found in self.find_as(content, document) {
                found.removable.take_if(|path| document.has_comment_in(path));
                match all.iter_mut().find(|other| other.path == found.path) {
                    Some(other) if other.removable.is_none() => *other = found,
                    Some(_) => {}
                    None => all.push(found),
                }
            }
        }
        for found in &mut all {
            found.renewal = self.renewal(found, document);
        }
        all
    }

    fn find_as(&self, content: &Content, document: &Document) -> Vec<Found> {
        match content {
            Content::Server { at, value } => find_servers(document, at, value),
            Content::Hook { at, event, value } => {
                let hook = Hook { agent: &self.agent, event, value };
                let groups = items(document, at).iter().enumerate();
                groups
                    .flat_map(|(index, group)| {
                        hook.find_in(group, [keys(at), vec![Step::Index(index)]].concat())
                    })
                    .collect()
            }
            Content::Script(_) | Content::Ignore(_) => Vec::new(),
        }
    }

    /// Contexo's entries work as they are, and stay.
    fn renewal(&self, found: &Found, document: &Document) -> Option<Renewal> {
        let path = found.removable.as_ref().unwrap_or(&found.path);
        let written = document.get(path)?;
        let renewed = match &self.content {
            Content::Server { value, .. } => {
                (found.removable.is_some() && !is_contexo_server(written)).then(|| value.clone())?
            }
            Content::Hook { at, event, value } => {
                let is_line = |line: &str| is_hook_line(line, &self.agent, event);
                strings_in(written).into_iter().find(|line| is_line(line))?;
                let handler = handlers_of(value).1.first()?;
                match found.removable {
                    Some(_) if !path.starts_with(&keys(at)) => return Some(Renewal::Move),
                    Some(_) if path.len() == at.len() + 1 => value.clone(),
                    Some(_) => handler.clone(),
                    None => with_lines_of(handler, written, is_line)?,
                }
            }
            Content::Script(_) | Content::Ignore(_) => return None,
        };
        (renewed != *written).then(|| Renewal::Update(path.clone(), renewed))
    }
}

fn script_hash(script: &str) -> String {
    sha256(with_lf(script).as_bytes())
}

/// A tuned handler with our current lines, except where the user has changed the line itself.
fn with_lines_of(ours: &Value, tuned: &Value, is_line: impl Fn(&str) -> bool) -> Option<Value> {
    let is_ours = |value: &Value| value.as_str().is_some_and(&is_line);
    let mut renewed = tuned.as_object()?.clone();
    for (key, line) in ours.as_object()?.iter().filter(|(_, value)| is_ours(value)) {
        if renewed.get(key).is_none_or(is_ours) {
            renewed.insert(key.clone(), line.clone());
        }
    }
    Some(renewed.into())
}

fn items<'a>(document: &'a Document, at: &[String]) -> &'a [Value] {
    document.get(&keys(at)).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// The program and arguments of a server. Each agent has its own keys for them, which are those
/// that hold `ctx` and `mcp` in `ours`, the entry of its manifest.
pub fn server_command<'a>(server: &'a Value, ours: &Value) -> Vec<&'a str> {
    const WHOLE_LINE: &str = "ctx mcp";
    let holds = |value: &Value, word: &str| {
        strings_in(value).iter().any(|text| *text == word || *text == WHOLE_LINE)
    };
    match (server, ours) {
        (Value::Object(server), Value::Object(ours)) => {
            let key_of = |word| ours.iter().find(|(_, value)| holds(value, word));
            let mut parts: Vec<_> = ["ctx", "mcp"].into_iter().filter_map(key_of).collect();
            parts.dedup();
            let words =
                |(key, ours): (&String, &Value)| Some(server_command(server.get(key)?, ours));
            parts.into_iter().filter_map(words).flatten().collect()
        }
        (Value::String(line), Value::String(ours)) if ours == WHOLE_LINE => {
            line.split_whitespace().collect()
        }
        _ => strings_in(server),
    }
}

fn find_servers(document: &Document, at: &[String], ours: &Value) -> Vec<Found> {
    let servers = document.get(&keys(at)).and_then(Value::as_object).into_iter().flatten();
    let found = servers.filter_map(|(name, server)| {
        let starts_us =
            matches!(server_command(server, ours)[..], [program, "mcp", ..] if is_our_program(program));
        let path = keys(at.iter().chain([name]));
        let is_untuned = name == SERVER_NAME && (server == ours || is_contexo_server(server));
        (starts_us || name == SERVER_NAME)
            .then(|| Found { removable: is_untuned.then(|| path.clone()), path, renewal: None })
    });
    found.collect()
}

/// Whether a server is exactly as Contexo writes it.
fn is_contexo_server(server: &Value) -> bool {
    [json!(["mcp"]), json!(["mcp", "--root", "${workspaceFolder}"])].iter().any(|args| {
        *server == json!({"command": "ctx", "args": args})
            || *server == json!({"type": "stdio", "command": "ctx", "args": args})
    })
}

struct Hook<'a> {
    agent: &'a str,
    event: &'a str,
    value: &'a Value,
}

impl Hook<'_> {
    /// Many agents nest handlers in groups, and a user may have moved theirs beside ours.
    fn find_in(&self, group: &Value, group_path: Vec<Step>) -> Vec<Found> {
        let (_, our_handlers) = handlers_of(self.value);
        let (list_key, handlers) = handlers_of(group);
        let running = handlers.iter().enumerate().filter(|(_, handler)| {
            strings_in(handler).iter().any(|line| runs_hook(line, self.agent, self.event))
        });
        let found = running.map(|(index, handler)| {
            let inner = list_key.map(|key| [Step::Key(key.to_owned()), Step::Index(index)]);
            let path: Vec<_> =
                group_path.iter().cloned().chain(inner.into_iter().flatten()).collect();
            let is_contexos =
                strings_in(handler).iter().any(|line| is_contexo_hook(line, self.agent));
            let removable = if handlers.len() == 1 {
                (is_contexos || self.same(group, self.value)).then(|| group_path.clone())
            } else {
                (is_contexos || our_handlers.iter().any(|ours| self.same(handler, ours)))
                    .then(|| path.clone())
            };
            Found { path, removable, renewal: None }
        });
        found.collect()
    }

    /// Equal, but for the shell or the version that our lines were written for.
    fn same(&self, found: &Value, ours: &Value) -> bool {
        match (found, ours) {
            (Value::Object(found), Value::Object(ours)) => {
                found.len() == ours.len()
                    && ours.iter().all(|(key, ours)| {
                        found.get(key).is_some_and(|found| self.same(found, ours))
                    })
            }
            (Value::Array(found), Value::Array(ours)) => {
                found.len() == ours.len()
                    && found.iter().zip(ours).all(|(found, ours)| self.same(found, ours))
            }
            (Value::String(found), Value::String(ours)) if found != ours => {
                [found, ours].iter().all(|line| is_hook_line(line, self.agent, self.event))
            }
            _ => found == ours,
        }
    }
}

/// The list of handlers in a group and its key. A flat entry is its own only handler.
fn handlers_of(group: &Value) -> (Option<&str>, &[Value]) {
    let nested = group.as_object().into_iter().flatten().find_map(|(key, value)| {
        let list = value.as_array().filter(|list| list.iter().any(Value::is_object))?;
        Some((Some(key.as_str()), list.as_slice()))
    });
    nested.unwrap_or((None, std::slice::from_ref(group)))
}
