//! An agent's hook events, what each can answer, and the answers themselves.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::payload::{self, ToolKind};

/// The points of a conversation at which ctx acts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Moment {
    SessionStart,
    /// A subagent starts, with a context of its own.
    SubagentStart,
    Prompt,
    BeforeTool,
    AfterTool,
    TurnEnd,
    /// The agent is about to forget the details of the conversation, or just has.
    Compaction,
    /// The last chance to read a transcript that was not ready before.
    SessionEnd,
}

/// One of the agent's own hook events.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Event {
    /// The agent's name for it.
    pub name: String,
    /// Which of our moments it is.
    pub is: Moment,
    /// The tools that it should fire for, in the agent's own syntax.
    #[serde(default)]
    pub matcher: Option<String>,
    /// The matchers that earlier versions of the adapter wired. `ctx init` renews them.
    #[serde(default)]
    pub former_matchers: Vec<String>,
    /// The name under which the agent's files list it, where that is not `name`.
    #[serde(default)]
    pub key: Option<String>,
    /// False for an event that arrives only through another agent's hooks.
    #[serde(default = "yes")]
    pub wired: bool,
    /// How many characters of context reach the model whole. 0 means that it takes none.
    #[serde(default)]
    pub context: usize,
    /// It can stop a tool call.
    #[serde(default)]
    pub deny: bool,
    /// It can have the user confirm a tool call.
    #[serde(default)]
    pub ask: bool,
    /// With `deny`: it denies by this exit code, with the reason on stderr, and not by a reply.
    #[serde(default)]
    pub deny_exit: Option<u8>,
    /// It fires for one kind of tool only, so its payload need not name the tool.
    #[serde(default)]
    pub tool: Option<ToolKind>,
    /// It fires only for a tool call that failed.
    #[serde(default)]
    pub failed: bool,
    /// Replies that differ from the manifest's for this event.
    #[serde(default)]
    pub replies: Replies,
}

fn yes() -> bool {
    true
}

/// What a hook prints, as JSON values. A string that is exactly `{text}` becomes the context or the
/// reason, and one that is exactly `{event}` the event's name. A reply that is only a string is
/// printed as plain text.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Replies {
    /// Puts text in front of the model.
    pub context: Option<Value>,
    /// Stops a tool call.
    pub deny: Option<Value>,
    /// Has the user confirm a tool call.
    pub ask: Option<Value>,
    /// Shows a line to the user when a turn ends. It must not reach the model or prolong the turn.
    pub notice: Option<Value>,
    /// For an agent that wants output even when there is nothing to say.
    pub nothing: Option<Value>,
}

/// What ctx has to say. There is no "allow": it would skip the user's own permission prompt.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Answer {
    Nothing,
    Context(String),
    Ask(String),
    Deny(String),
    Notice(String),
}

impl Event {
    /// The template for an answer: this event's own, or else the manifest's.
    pub fn template<'a>(&'a self, shared: &'a Replies, answer: &Answer) -> Option<&'a Value> {
        self.replies.of(answer).or(shared.of(answer))
    }
}

impl Replies {
    fn of(&self, answer: &Answer) -> Option<&Value> {
        match answer {
            Answer::Nothing => self.nothing.as_ref(),
            Answer::Context(_) => self.context.as_ref(),
            Answer::Ask(_) => self.ask.as_ref(),
            Answer::Deny(_) => self.deny.as_ref(),
            Answer::Notice(_) => self.notice.as_ref(),
        }
    }
}

/// Says that this agent also runs another one's hooks, and how to tell that it is the caller.
/// Every sign that is given must hold.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Borrowed {
    /// The id of the adapter whose hooks it runs.
    pub hooks_of: String,
    /// Fields that its payload has.
    #[serde(default)]
    pub has: Vec<String>,
    /// Fields that its payload lacks.
    #[serde(default)]
    pub lacks: Vec<String>,
    /// Fields that hold this text, in any letter case.
    #[serde(default)]
    pub contains: BTreeMap<String, String>,
    /// Variables that it sets for its hooks.
    #[serde(default)]
    pub env: Vec<String>,
}

impl Borrowed {
    /// How sure it is that this agent sent the payload, or `None` if a sign is missing. Signs in the
    /// payload count first, since an agent that runs inside another inherits its variables.
    pub fn certainty(&self, sent: &Value, is_set: impl Fn(&str) -> bool) -> Option<(usize, usize)> {
        let has = |path: &String| !payload::find(sent, path).is_empty();
        let contains = |(path, part): (&String, &String)| {
            let found = payload::find(sent, path);
            let mut texts = found.iter().filter_map(|value| value.as_str());
            texts.any(|text| text.to_lowercase().contains(&part.to_lowercase()))
        };
        let holds = self.has.iter().all(has)
            && !self.lacks.iter().any(has)
            && self.contains.iter().all(contains)
            && self.env.iter().all(|name| is_set(name));
        holds.then_some((self.has.len() + self.contains.len(), self.env.len()))
    }
}
