//! Turns a command that keeps failing into a proposal, with its output and what worked instead.

use std::path::PathBuf;
use std::time::Duration;

use ctx_base::time::Time;
use ctx_base::{Result, files, secrets, text};
use ctx_knowledge::Project;
use ctx_knowledge::journal::{Failure, Journal};
use ctx_knowledge::page::{Action, Edit, PagePath, PageType, Rule, Slug};
use ctx_knowledge::store::{self, Writer};

use super::Origin;
use super::drafts::{self, Draft};
use super::normalized_command::NormalizedCommand;
use crate::gate;

const TEMPLATE: &str = include_str!("../../../../templates/rules/failure.md");
/// One fewer is enough once something else is known to have worked.
const REPEATS: usize = 3;
/// A success this soon after a failure may be its remedy.
const REMEDY_SECONDS: i64 = 15 * 60;
/// Later than this after the last failure, a success is not even looked at.
const WATCH: Duration = Duration::from_secs(6 * 60 * 60);
const MEMORY_SECONDS: i64 = 30 * 24 * 60 * 60;
const MAX_OUTPUT_BYTES: usize = 1200;
const MAX_EXAMPLES: usize = 3;
/// The user pressed Ctrl-C, or a reader closed the pipe.
const INTERRUPTED: [i32; 2] = [130, 141];

/// A shell command that an agent has run.
pub struct Attempt<'a> {
    pub agent: &'a str,
    pub session: &'a str,
    pub command: &'a str,
    pub failed: bool,
    pub exit_code: Option<i32>,
    pub output: &'a str,
}

/// Gives the id of the proposal that this attempt has brought about, if any.
pub fn note_attempt(project: &Project, attempt: &Attempt) -> Result<Option<String>> {
    // Nearly every command succeeds with no failure before it, and that must not cost a database.
    let matters = match attempt.failed {
        true => attempt.exit_code.is_none_or(|code| !INTERRUPTED.contains(&code)),
        false => files::age(&marker(project)).is_some_and(|elapsed| elapsed < WATCH),
    };
    let Some(normalized) =
        matters.then(|| NormalizedCommand::of(&without_secrets(attempt.command))).flatten()
    else {
        return Ok(None);
    };
    let journal = Journal::open(project)?;
    let affected = if attempt.failed {
        note_failure(project, &journal, attempt, &normalized)?
    } else {
        note_success(&journal, attempt, &normalized)?
    };
    let mut proposed = None;
    for command in affected {
        proposed = proposed.or(reconsider(project, &command, &journal.failures_of(&command)?)?);
    }
    Ok(proposed)
}

/// Forgets the failures of one conversation or of all, and the proposals that rested on them.
pub fn forget_runs(project: &Project, session: Option<&str>) -> Result<()> {
    let Some(journal) = Journal::open_existing(project)? else {
        return Ok(());
    };
    for command in journal.forget_failures(session)? {
        reconsider(project, &command, &journal.failures_of(&command)?)?;
    }
    Ok(())
}

fn note_failure(
    project: &Project,
    journal: &Journal,
    attempt: &Attempt,
    normalized: &NormalizedCommand,
) -> Result<Vec<String>> {
    let failure = Failure {
        command: normalized.line.clone(),
        agent: attempt.agent.into(),
        session_id: attempt.session.into(),
        at: Time::now(),
        exit_code: attempt.exit_code,
        output: secrets::mask_and_cut(printable(attempt.output).trim(), MAX_OUTPUT_BYTES),
        remedy: None,
    };
    journal.add_failure(&failure, Time::from_seconds(failure.at.seconds() - MEMORY_SECONDS))?;
    files::write_derived(&marker(project), "")?;
    Ok(vec![failure.command])
}

fn note_success(
    journal: &Journal,
    attempt: &Attempt,
    normalized: &NormalizedCommand,
) -> Result<Vec<String>> {
    // What works after all, as a test does once it is mended, was no mistake.
    let is_mended = !normalized.hides_status() && journal.clear_failures_of(&normalized.line)?;
    let mut affected = Vec::from_iter(is_mended.then(|| normalized.line.clone()));
    let since = Time::from_seconds(Time::now().seconds() - REMEDY_SECONDS);
    for (command, remedy) in journal.recent_failures(attempt.session, since)? {
        let resembles = |line: &str| {
            NormalizedCommand::of(line)
                .zip(NormalizedCommand::of(&command))
                .is_some_and(|(one, other)| one.resembles(&other))
        };
        if command != normalized.line
            && remedy.is_none_or(|remedy| !resembles(&remedy) && resembles(&normalized.line))
        {
            journal.set_remedy(attempt.session, &command, &normalized.line)?;
            affected.push(command);
        }
    }
    Ok(affected)
}

/// Writes, renews or withdraws the proposal for `command`. What a person has decided or edited is left alone.
fn reconsider(project: &Project, command: &str, failures: &[Failure]) -> Result<Option<String>> {
    let slug = Slug::from_title(&format!("failure {}", text::one_line(command, 50)));
    let path = PagePath::new(
        PageType::Concept,
        &format!("{}-{}", slug.as_str(), gate::short_hash(command)).parse()?,
    );
    let earlier = Draft::load(project, &path)?;
    let is_decided =
        project.page_file(&path).exists() || drafts::rejected_file(project, &path).exists();
    let Some(normalized) = NormalizedCommand::of(command)
        .filter(|_| !is_decided && !earlier.as_ref().is_some_and(Draft::is_edited))
    else {
        return Ok(None);
    };
    let remedies = || {
        failures.iter().rev().filter_map(|failure| NormalizedCommand::of(failure.remedy.as_ref()?))
    };
    let alike = remedies().find(|remedy| remedy.resembles(&normalized));
    if failures.len() + usize::from(alike.is_some()) < REPEATS {
        return earlier.map_or(Ok(()), |_| drafts::remove(project, &path)).map(|()| None);
    }
    let advice = match (&alike, remedies().next()) {
        (Some(remedy), _) => format!("`{}` worked instead.", remedy.line),
        (None, Some(next)) => format!("The next command that worked was `{}`.", next.line),
        (None, None) => "Nothing is known yet to work instead.".into(),
    };
    let advice = format!("`{command}` failed {}. {advice}", text::count(failures.len(), "time"));
    let body = text::fill(
        TEMPLATE,
        &[("command", command), ("advice", &advice), ("evidence", &evidence(failures))],
    );
    let unless =
        alike.filter(|remedy| normalized.as_rule_matches(remedy)).map(|remedy| remedy.line);
    let rule = Rule {
        command: Some(command.into()),
        unless: Vec::from_iter(unless),
        action: Action::Warn,
        ..Rule::default()
    };
    let keys = Edit::default().set("kind", "failure").set("rules", [rule]);
    let writer =
        Writer { author: None, agent: failures.last().map(|failure| failure.agent.clone()) };
    let bytes = store::compose(project, &path, None, Some(&body), &keys, &writer)?;
    Draft::new(&path, bytes, Origin::Failure, Vec::new(), None).save(project)?;
    Ok(earlier.is_none().then(|| path.slug().into()))
}

/// The latest outputs that differ, indented so that none can end its block and pass for the page's own text.
fn evidence(failures: &[Failure]) -> String {
    let mut examples: Vec<_> = failures.iter().rev().collect();
    examples.dedup_by_key(|failure| failure.output.clone());
    let example = |failure: &&Failure| {
        let status =
            failure.exit_code.map(|code| format!(", exit code {code}")).unwrap_or_default();
        let output: String = failure.output.lines().map(|line| format!("    {line}\n")).collect();
        format!("{} in {}{status}:\n\n{output}", failure.at, failure.agent)
    };
    examples.iter().take(MAX_EXAMPLES).map(example).collect::<Vec<_>>().join("\n")
}

/// Without colour codes, which could also hide a secret from the mask.
fn printable(output: &str) -> String {
    let plain = anstream::adapter::strip_str(output).to_string();
    text::with_lf(&plain).replace(|c: char| c.is_control() && c != '\n' && c != '\t', "")
}

/// With a wildcard in the place of each, since the usual mask would read as more arguments.
fn without_secrets(command: &str) -> String {
    let (mut plain, mut from) = (String::new(), 0);
    for secret in secrets::find(command) {
        plain.extend([&command[from..secret.range.start], "*"]);
        from = secret.range.end;
    }
    plain + &command[from..]
}

fn marker(project: &Project) -> PathBuf {
    project.local_dir().join("last-failure")
}
