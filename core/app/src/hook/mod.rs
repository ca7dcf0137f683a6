//! What happens when an agent calls `ctx hooks run`. A hook never harms its agent: whatever goes
//! wrong ends in the hook log, and the agent gets the answer that changes nothing.

mod dispatch;
mod locate;
mod reminders;
mod sharing;
mod tools;
mod verdict;

use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use ctx_base::{Code, Error, Logged, Result};
use ctx_knowledge::catalog::Scan;
use ctx_knowledge::journal::Journal;
use ctx_knowledge::{Project, search, sync};
use ctx_plugin_api::BuiltIn;
use ctx_plugin_api::events::{Answer, Moment};
use ctx_runtime::hook::{Action, Call, Event, Reply, input};
use ctx_runtime::{capture, hook_log};
use serde_json::Value;

use crate::{fresh_clone, retention};

/// One event in one project.
struct Hook<'a> {
    project: &'a Project,
    /// The agent's folder.
    cwd: &'a Path,
    event: &'a Event<'a>,
}

/// Handles the event on stdin, and gives what to print.
pub fn run(built_in: &'static [BuiltIn], call: &Call) -> Reply {
    let payload = input::read();
    let sent = payload.as_ref().unwrap_or(&Value::Null);
    let own_dir = call.cwd.clone().or_else(|| std::env::current_dir().logged()).unwrap_or_default();
    let near =
        call.root.as_deref().map_or_else(|| Project::discover(&own_dir), Project::open).logged();

    let event = match Event::read(built_in, near.as_ref(), call, sent) {
        Ok(event) => event,
        Err(error) => {
            match &near {
                // Doctor sees this for itself. In the log it would outlive the user's trust.
                Some(project) if error.code == Code::Untrusted => {
                    return Reply::while_untrusted(project, call, &error).unwrap_or_default();
                }
                Some(project) => {
                    let name = call.event.as_deref().unwrap_or_default();
                    hook_log::failure(project, &call.adapter, name, &error);
                }
                None => {}
            }
            return Reply::default();
        }
    };
    let (project, cwd) = locate::locate(call, &event, &own_dir, near);
    if project.is_none() {
        return event.reply(&outside_projects(&event, &cwd).unwrap_or(Answer::Nothing));
    }
    let answer = project.and_then(|project| {
        sync::restore_copies(&project).logged();
        hook_log::firing(&project, event.agent(), &event.native.name);
        if event.native.is == Moment::SessionStart {
            // The handoff repeats the last conversation's answers.
            capture::collect_late_answers(built_in, &project);
            retention::delete_expired_turns(&project).logged();
        }
        // With many pages, the background process that such a hook starts does this.
        if matches!(event.native.is, Moment::SessionStart | Moment::Prompt)
            && !ctx_knowledge::search::has_many_pages(&project)
        {
            crate::import::follow_files(&project, built_in);
        }
        let hook = Hook { project: &project, cwd: &cwd, event: &event };
        let dispatch = || panic::catch_unwind(AssertUnwindSafe(|| hook.dispatch()));
        let answer = hook.logged(match &payload {
            // The command line alone may say all that a turn's end needs.
            Err(error) if call.transcript.is_none() => Err(error.clone()),
            _ => Journal::sharing(dispatch).map_err(crash),
        });
        hook.keep_copies().logged();
        answer
    });
    event.reply(&answer.unwrap_or(Answer::Nothing))
}

/// Nothing is captured here, but a tool call may still reach into a project.
fn outside_projects(event: &Event<'_>, cwd: &Path) -> Option<Answer> {
    match event.native.is {
        Moment::SessionStart => {
            Some(Answer::Context(fresh_clone::notice_without_project(&event.adapter, cwd)?.into()))
        }
        Moment::BeforeTool | Moment::AfterTool => {
            verdict::answer(None, event, &event.action(cwd)?).logged()
        }
        _ => None,
    }
}

impl Hook<'_> {
    /// Only a scan shows an edit in place. It is worth its time before a git command that may
    /// delete the pages, and among few pages when a turn ends.
    fn keep_copies(&self) -> Result<()> {
        let may_delete_pages = |action| {
            matches!(action, Action::Shell { command, .. } if command.contains("git")
                && ["clean", "stash", "worktree"].iter().any(|word| command.contains(word)))
        };
        let is_scan_due = match self.event.native.is {
            Moment::BeforeTool => self.event.action(self.cwd).is_some_and(may_delete_pages),
            Moment::TurnEnd => !Scan::was_made() && !search::has_many_pages(self.project),
            _ => false,
        };
        if is_scan_due {
            Scan::of(self.project)?;
        }
        sync::keep_copies(self.project)
    }

    /// Writes an error to the hook log, and repairs the journal if that was its cause.
    fn logged<T>(&self, result: Result<T>) -> Option<T> {
        let (project, event) = (self.project, self.event);
        result
            .map_err(|error| Journal::repair_if_damaged(project, error))
            .inspect_err(|error| {
                hook_log::failure(project, event.agent(), &event.native.name, error)
            })
            .logged()
    }
}

fn crash(panic: Box<dyn std::any::Any + Send>) -> Error {
    // A formatted message may quote what was typed, so only a fixed one is kept.
    Error::internal(format!("crashed: {}", panic.downcast_ref::<&str>().unwrap_or(&"a bug in ctx")))
}
