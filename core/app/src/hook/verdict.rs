//! What the rules say about a tool call, as an answer that this event can give.

use std::path::PathBuf;

use ctx_base::{Logged, Result, files, text};
use ctx_knowledge::Project;
use ctx_plugin_api::events::{Answer, Moment};
use ctx_rules::gate::{self, Precheck, Subject, Verdict, stops};
use ctx_runtime::hook::{Action, Event};

use crate::inject::upkeep;

/// `project` is the agent's own. Without one, the projects that the call touches still rule.
pub fn answer(project: Option<&Project>, event: &Event<'_>, action: &Action) -> Result<Answer> {
    if event.native.is == Moment::AfterTool {
        return late_warning(project, event, action);
    }
    let precheck = precheck(project, action)?;
    let (can, reason) = (&event.native, precheck.explanation(event.native.ask));
    let answer = match precheck.verdict {
        Verdict::Allow => return Ok(Answer::Nothing),
        Verdict::Ask if can.ask => Answer::Ask(reason),
        Verdict::Ask if project.is_some_and(|own| event.own_hook_will_ask(own, action)) => {
            return Ok(Answer::Nothing);
        }
        Verdict::Ask | Verdict::Block if can.deny => Answer::Deny(reason),
        _ => {
            // Once the file is written, new text can no longer be told from old.
            let is_about_content = precheck.hits.iter().any(|hit| hit.content.is_some());
            if let Some(project) = project.filter(|_| is_about_content && event.warns_late(action))
            {
                files::write_private(&saved_warning(project, event, action), &reason).logged();
            }
            return Ok(Answer::Context(reason));
        }
    };
    record_stop(project, event, &precheck);
    Ok(answer)
}

/// For an agent that takes no context before a tool call.
fn late_warning(project: Option<&Project>, event: &Event<'_>, action: &Action) -> Result<Answer> {
    if event.room() == 0 || !event.warns_late(action) {
        return Ok(Answer::Nothing);
    }
    if let Some(file) = project.map(|project| saved_warning(project, event, action))
        && let Ok(warning) = std::fs::read_to_string(&file)
    {
        files::remove(&file).logged();
        return Ok(Answer::Context(warning));
    }
    let precheck = precheck(project, action)?;
    Ok(match precheck.verdict {
        Verdict::Warn => Answer::Context(precheck.explanation(false)),
        _ => Answer::Nothing,
    })
}

fn saved_warning(project: &Project, event: &Event<'_>, action: &Action) -> PathBuf {
    let call = text::short_hash(format!("{} {action:?}", event.session), 16);
    project.local_dir().join("warnings").join(call)
}

fn precheck(project: Option<&Project>, action: &Action) -> Result<Precheck> {
    project.map_or(Ok(()), upkeep::catch_up)?;
    match action {
        Action::Shell { command, cwd } => {
            gate::precheck(project, cwd, &[Subject::Command(command)])
        }
        Action::Edit { edit, cwd } => gate::precheck(project, cwd, &[Subject::Edit(edit)]),
    }
}

/// The strictest hit is recorded, in the project whose rule it is.
fn record_stop(own: Option<&Project>, event: &Event<'_>, precheck: &Precheck) -> Option<()> {
    let hit = precheck.hits.first()?;
    let other = hit.project.as_deref().and_then(|root| Project::open(root).logged());
    let project = other.as_ref().or(own)?;
    let is_first = event.is_duplicate(project).logged() != Some(true);
    is_first.then(|| stops::record(project, hit).logged())?
}
