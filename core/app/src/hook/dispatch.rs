//! Hands an event to capture, context and the gate. A step that fails does not stop the others.

use std::path::{Path, PathBuf};

use ctx_base::time::Time;
use ctx_base::{Logged, Result, system, text};
use ctx_knowledge::journal::{Conversation, Journal};
use ctx_knowledge::{Project, sync};
use ctx_plugin_api::events::{self, Answer, Moment};
use ctx_plugin_api::payload::{Field, ToolCall, ToolKind};
use ctx_runtime::capture::Live;
use ctx_runtime::hook_log;
use ctx_runtime::registry::Adapter;
use ctx_runtime::wiring::{self, Location, Part, Scope, State};
use serde_json::Value;

use super::{Action, Answers, Call, Event, Verdict, as_path, context, outcome, reply, tools};

/// For ids, names and times from a payload.
const MAX_ID_CHARS: usize = 200;

pub struct Dispatch<'a> {
    pub project: &'a Project,
    pub cwd: &'a Path,
    pub call: &'a Call,
    pub adapter: &'a Adapter,
    pub native: &'a events::Event,
    pub sent: &'a Value,
}

impl Dispatch<'_> {
    pub fn run(&self) -> Answer {
        let fields = &self.adapter.manifest.payload;
        let session = self.call.session.clone().or_else(|| self.id(&fields.session));
        let session = session.unwrap_or_else(|| format!("unknown-{}", Time::now().date()));
        let subagent = self.id(&fields.subagent);
        let cwd = self.cwd.join(as_path(&fields.workdir.text(self.sent).unwrap_or_default()));
        let events::Event { context, deny, ask, .. } = *self.native;
        let event = Event {
            project: self.project,
            agent: &self.adapter.id,
            session: &session,
            subagent: subagent.as_deref(),
            cwd: cwd.components().as_path(),
            can: Answers { context: reply::room(context), deny, ask },
        };
        let notes = match self.native.is {
            Moment::SessionStart => self.start(&event),
            Moment::Prompt => self.prompt(&event),
            Moment::BeforeTool => return self.before_tool(&event),
            Moment::AfterTool => self.after_tool(&event),
            Moment::TurnEnd => {
                // One field may hold the prompt at a turn's start and the answer at its end.
                let prompt =
                    fields.prompt.text(self.sent).filter(|_| fields.prompt != fields.answer);
                let answer = fields.answer.text(self.sent);
                self.capture(&event, |live| {
                    live.turn_end(
                        prompt.as_deref().unwrap_or_default(),
                        answer.as_deref().unwrap_or_default(),
                    )
                });
                None
            }
            Moment::Compaction => self.logged(context::after_compaction(&event)).and(None),
            Moment::SessionEnd => {
                self.capture(&event, |live| live.session_end());
                None
            }
        };
        reply::context(notes, event.can.context)
    }

    fn start(&self, event: &Event<'_>) -> Option<String> {
        if self.is_echo(event) {
            return None;
        }
        sync::pull_in_background(self.project);
        let source = self.id(&self.adapter.manifest.payload.source);
        self.logged(context::at_start(event, source.as_deref()))?
    }

    fn prompt(&self, event: &Event<'_>) -> Option<String> {
        let manifest = &self.adapter.manifest;
        let typed = manifest.wording.typed(&manifest.payload.prompt.text(self.sent)?);
        if typed.is_empty() {
            return None;
        }
        self.capture(event, |live| live.prompt(&typed));
        if self.is_echo(event) {
            return None;
        }
        self.logged(context::at_prompt(event, &typed))?
    }

    fn before_tool(&self, event: &Event<'_>) -> Answer {
        let Some(action) = self.action(event) else { return Answer::Nothing };
        let warning = match self.logged(tools::before(event, &action)).unwrap_or(Verdict::Pass) {
            Verdict::Ask(reason) if event.can.ask => return Answer::Ask(reason),
            Verdict::Ask(_) if self.own_hook_will_ask(&action) => return Answer::Nothing,
            Verdict::Ask(reason) | Verdict::Deny(reason) if event.can.deny => {
                return Answer::Deny(reason);
            }
            Verdict::Ask(reason) | Verdict::Deny(reason) | Verdict::Warn(reason) => Some(reason),
            Verdict::Pass => None,
        };
        reply::context(self.with_pages(event, &action, warning), event.can.context)
    }

    /// A borrowed hook that cannot ask must not deny what the agent's own hook asks about.
    fn own_hook_will_ask(&self, action: &Action) -> bool {
        let kind =
            if matches!(action, Action::Shell { .. }) { ToolKind::Shell } else { ToolKind::Edit };
        let asks = |own: &events::Event| own.ask && own.tool == Some(kind);
        let is_wired = || {
            let location = Location::of(self.project, Scope::Project).logged()?;
            let status = wiring::status(self.adapter, &location, &[Part::Hooks], &[Scope::Project])
                .logged()?;
            Some(status.files.iter().any(|file| file.state == State::Wired))
        };
        self.call.adapter != self.adapter.id
            && self.adapter.manifest.wired_events().any(asks)
            && is_wired() == Some(true)
    }

    fn after_tool(&self, event: &Event<'_>) -> Option<String> {
        let action = self.action(event)?;
        if self.is_echo(event) {
            return None;
        }
        let manifest = &self.adapter.manifest;
        let outcome =
            outcome::read(&manifest.payload, self.native, self.sent, self.transcript().as_deref());
        let written = written(event, &action);
        if !outcome.failed && !written.is_empty() {
            // What a subagent writes belongs to the turn that started it.
            self.in_journal(event, |live| live.wrote(&written));
        }
        let notes = self.logged(tools::after(event, &action, &outcome)).flatten();
        let had_its_chance =
            manifest.events_at(Moment::BeforeTool).any(|before| before.context > 0);
        let is_due = !had_its_chance && event.can.context > 0;
        let warning = match is_due.then(|| self.logged(tools::before(event, &action))).flatten() {
            Some(Verdict::Warn(warning)) => Some(warning),
            _ => None,
        };
        // An answer that asks the user has no room for pages, so they may be owed in any case.
        self.with_pages(event, &action, joined(warning, notes))
    }

    /// Adds the pages that govern an edit, in the room that `notes` leaves.
    fn with_pages(
        &self,
        event: &Event<'_>,
        action: &Action,
        notes: Option<String>,
    ) -> Option<String> {
        let used = notes.as_ref().map_or(0, |notes| notes.chars().count() + 2);
        let can = Answers { context: event.can.context.saturating_sub(used), ..event.can };
        let paths = written(event, action);
        let wanted = can.context > 0 && !paths.is_empty();
        let pages =
            wanted.then(|| self.logged(context::before_edit(&Event { can, ..*event }, &paths))?);
        joined(notes, pages.flatten())
    }

    fn action(&self, event: &Event<'_>) -> Option<Action> {
        let manifest = &self.adapter.manifest;
        Some(match manifest.payload.tool_call(&manifest.tools, self.native, self.sent)? {
            ToolCall::Shell { command } => Action::Shell { command },
            ToolCall::Edit { paths } => Action::Edit {
                paths: paths.iter().map(|path| event.cwd.join(as_path(path))).collect(),
            },
        })
    }

    fn capture(&self, event: &Event<'_>, record: impl Fn(&Live<'_>) -> Result<()>) {
        if event.subagent.is_none() {
            self.in_journal(event, record);
        }
    }

    fn in_journal(&self, event: &Event<'_>, record: impl Fn(&Live<'_>) -> Result<()>) {
        if system::env_switch("CONTEXO_CAPTURE_DISABLE") == Some(true) {
            return;
        }
        let manifest = &self.adapter.manifest;
        let attempt = || {
            let conversation = Conversation {
                agent: event.agent,
                also_as: &manifest.transcripts.shared_with,
                session_id: event.session,
                branch: self.project.branch(),
                model: self.id(&manifest.payload.model),
                transcript: self.transcript().map(|path| path.to_string_lossy().into_owned()),
            };
            record(&Live {
                journal: Journal::open(self.project)?,
                project: self.project,
                cwd: self.cwd,
                adapter: self.adapter,
                conversation,
                key: self.id(&manifest.payload.turn),
                stamp: self.id(&manifest.payload.time),
            })
        };
        let first = attempt();
        let met_damage = first.as_ref().is_err_and(Journal::may_be_damaged);
        self.logged(first);
        if met_damage {
            self.logged(attempt());
        }
    }

    /// An agent that runs several sets of hooks sends each event to all of them.
    fn is_echo(&self, event: &Event<'_>) -> bool {
        let manifest = &self.adapter.manifest;
        if manifest.borrows.is_empty() {
            return false;
        }
        let subject = format!("{} {:?} {}", event.agent, self.native.is, event.session);
        // Borrowed hooks may be wired in two files, which both get the very same payload.
        let stamp = (self.call.adapter != event.agent).then(|| text::sha256(self.sent.to_string()));
        let echo = Journal::open(self.project)
            .and_then(|journal| journal.is_echo(&subject, &self.call.adapter, stamp.as_deref()));
        self.logged(echo) == Some(true)
    }

    fn transcript(&self) -> Option<PathBuf> {
        let named = || {
            Some(self.cwd.join(as_path(&self.adapter.manifest.payload.transcript.text(self.sent)?)))
        };
        self.call
            .transcript
            .as_ref()
            .and_then(|path| std::path::absolute(path).logged())
            .or_else(named)
    }

    fn id(&self, field: &Field) -> Option<String> {
        field.text(self.sent).map(|id| text::one_line(&id, MAX_ID_CHARS))
    }

    pub fn logged<T>(&self, result: Result<T>) -> Option<T> {
        result
            .map_err(|error| Journal::repair_if_damaged(self.project, error))
            .inspect_err(|error| {
                hook_log::failure(self.project, &self.adapter.id, &self.native.name, error)
            })
            .logged()
    }
}

/// The project's files that an action writes.
fn written(event: &Event<'_>, action: &Action) -> Vec<String> {
    match action {
        Action::Edit { paths } => paths.iter().filter_map(|path| event.relative(path)).collect(),
        Action::Shell { .. } => Vec::new(),
    }
}

fn joined(first: Option<String>, second: Option<String>) -> Option<String> {
    first.into_iter().chain(second).reduce(|first, second| format!("{first}\n\n{second}"))
}
