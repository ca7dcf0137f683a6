//! The verdict before a tool call, and what is learnt from its outcome.

use ctx_base::{Result, system, text};
use ctx_knowledge::project::FOLDER;
use ctx_rules::gate::{self, Subject};
use ctx_rules::review::{self, Attempt};

use super::{Action, Event, Outcome, Verdict};

const PROPOSED: &str = include_str!("../../../../templates/rules/proposed.md");

pub fn before(event: &Event<'_>, action: &Action) -> Result<Verdict> {
    crate::inject::upkeep::catch_up(event.project)?;
    let subject = match action {
        Action::Shell { command } => Subject::Command(command),
        Action::Edit { paths } => Subject::Paths(paths),
    };
    let precheck = gate::precheck_compiled(event.project, event.cwd, &[subject])?;
    let reason = precheck.explanation(event.can.ask);
    Ok(match precheck.verdict {
        gate::Verdict::Allow => Verdict::Pass,
        gate::Verdict::Warn => Verdict::Warn(reason),
        gate::Verdict::Ask => Verdict::Ask(reason),
        gate::Verdict::Block => Verdict::Deny(reason),
    })
}

/// Gives context for the model.
pub fn after(event: &Event<'_>, action: &Action, outcome: &Outcome) -> Result<Option<String>> {
    let command = match action {
        // A page that was just edited in place may hold a new rule.
        Action::Edit { paths }
            if paths.iter().any(|path| path.iter().any(|part| part == FOLDER)) =>
        {
            return gate::refresh(event.project).map(|()| None);
        }
        Action::Shell { command }
            if system::env_switch("CONTEXO_CAPTURE_DISABLE") != Some(true) =>
        {
            command
        }
        _ => return Ok(None),
    };
    let Outcome { exit_code, failed, ref output } = *outcome;
    let attempt =
        Attempt { agent: event.agent, session: event.session, command, failed, exit_code, output };
    let proposal = review::note_attempt(event.project, &attempt)?;
    Ok(proposal.map(|id| text::fill(PROPOSED, &[("id", &id)]).trim_end().to_owned()))
}
