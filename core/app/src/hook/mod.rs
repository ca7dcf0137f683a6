//! What happens when an agent calls `ctx hooks run`. A hook never harms its agent: whatever goes
//! wrong ends in the hook log, and the agent gets the answer that changes nothing.

mod context;
mod dispatch;
mod event;
mod input;
mod outcome;
mod reply;
mod tools;

use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

use ctx_base::{Error, Logged, Result};
use ctx_knowledge::Project;
use ctx_plugin_api::BuiltIn;
use ctx_plugin_api::events::{self, Answer, Moment};
use ctx_runtime::registry::{self, Adapter};
use ctx_runtime::{capture, hook_log};
use dispatch::Dispatch;
pub use event::{Action, Answers, Event, Outcome, Verdict};
pub use reply::Reply;
use serde_json::Value;

/// What a hook's command line says.
#[derive(Clone, Debug, Default)]
pub struct Call {
    /// The adapter whose hooks these are.
    pub adapter: String,
    /// The native event. Without it, it is the one that the payload names, or else a turn's end.
    pub event: Option<String>,
    /// Names the project exactly.
    pub root: Option<PathBuf>,
    /// These three replace the payload's fields.
    pub session: Option<String>,
    pub transcript: Option<PathBuf>,
    pub cwd: Option<PathBuf>,
}

/// Handles the event on stdin, and gives what to print.
pub fn run(built_in: &'static [BuiltIn], call: &Call) -> Reply {
    let payload = input::read();
    let sent = payload.as_ref().unwrap_or(&Value::Null);
    let own_dir = call.cwd.clone().or_else(|| std::env::current_dir().logged()).unwrap_or_default();
    let near =
        call.root.as_deref().map_or_else(|| Project::discover(&own_dir), Project::open).logged();

    let (adapter, native) = match caller(built_in, near.as_ref(), call, sent) {
        Ok(found) => found,
        Err(error) => {
            if let Some(project) = &near {
                hook_log::failure(
                    project,
                    &call.adapter,
                    call.event.as_deref().unwrap_or_default(),
                    &error,
                );
            }
            return Reply::default();
        }
    };
    let answer = locate(call, &adapter, sent, &own_dir, near).map(|(project, cwd)| {
        hook_log::firing(&project, &adapter.id, &native.name);
        if native.is == Moment::SessionStart {
            // The handoff repeats the last conversation's answers.
            capture::collect_late_answers(built_in, &project);
        }
        let dispatch = Dispatch {
            project: &project,
            cwd: &cwd,
            call,
            adapter: &adapter,
            native: &native,
            sent,
        };
        let handled = match &payload {
            // The command line alone may say all that a turn's end needs.
            Err(error) if call.transcript.is_none() => Err(error.clone()),
            _ => panic::catch_unwind(AssertUnwindSafe(|| dispatch.run())).map_err(crash),
        };
        dispatch.logged(handled)
    });
    Reply::of(&adapter.manifest, &native, &answer.flatten().unwrap_or(Answer::Nothing))
}

/// The agent that is calling, and its own event for what was wired.
fn caller(
    built_in: &'static [BuiltIn],
    project: Option<&Project>,
    call: &Call,
    sent: &Value,
) -> Result<(Adapter, events::Event)> {
    let owner = registry::find(built_in, project, &call.adapter)?;
    let name = call.event.clone().or_else(|| owner.manifest.payload.event.text(sent));
    let wired = match &name {
        Some(name) => owner.manifest.event(name),
        None => owner.manifest.events_at(Moment::TurnEnd).next(),
    };
    let moment = wired.map(|event| (event.is, event.failed));
    let adapter = registry::borrower(built_in, project, &owner.id, sent).unwrap_or(owner);

    let manifest = &adapter.manifest;
    let by_name = name.as_deref().and_then(|name| manifest.event(name));
    let by_payload = || manifest.event(&manifest.payload.event.text(sent)?);
    let by_moment = || {
        let (moment, failed) = moment?;
        let event = manifest.events_at(moment).next()?;
        Some(events::Event { failed, ..event.clone() })
    };
    let native = by_name.or_else(by_payload).cloned().or_else(by_moment).ok_or_else(|| {
        let message =
            format!("the adapter `{}` has no event `{:.64}`", adapter.id, name.unwrap_or_default());
        Error::usage(message).advise("ctx hooks install")
    })?;
    Ok((adapter, native))
}

/// The project and the agent's folder. The payload counts first: a user's own hooks may run in HOME.
fn locate(
    call: &Call,
    adapter: &Adapter,
    sent: &Value,
    own_dir: &Path,
    near: Option<Project>,
) -> Option<(Project, PathBuf)> {
    let fields = &adapter.manifest.payload;
    let existing = |texts: Vec<String>| {
        texts
            .into_iter()
            .map(|text| as_path(&text))
            .filter(|path| path.is_absolute() && path.is_dir())
    };
    let folders: Vec<_> = existing(fields.cwd.all(sent)).filter(|_| call.cwd.is_none()).collect();
    let Some(first) = folders.first().filter(|first| *first != own_dir || near.is_none()) else {
        return Some((near?, own_dir.to_owned()));
    };
    if call.root.is_some() {
        return Some((near?, first.clone()));
    }
    let around =
        folders.iter().find_map(|folder| Some((Project::discover(folder).ok()?, folder.clone())));
    around.or_else(|| {
        let started_in = existing(fields.start_dir.all(sent)).next()?;
        Some((Project::discover(&started_in).ok()?, first.clone()))
    })
}

/// Editors on Windows also send paths as `/c:/Users`.
fn as_path(text: &str) -> PathBuf {
    let has_drive =
        matches!(text.as_bytes(), [b'/', drive, b':', b'/', ..] if drive.is_ascii_alphabetic());
    text[usize::from(has_drive)..].into()
}

fn crash(panic: Box<dyn std::any::Any + Send>) -> Error {
    // A formatted message may quote what was typed, so only a fixed one is kept.
    Error::internal(format!("crashed: {}", panic.downcast_ref::<&str>().unwrap_or(&"a bug in ctx")))
}
