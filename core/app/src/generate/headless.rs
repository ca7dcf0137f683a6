//! Hands a task to the user's own agent CLI. The agent only has to read and to answer, so it is
//! given no permission beyond those that the user has set.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use ctx_base::process::{self, Limits};
use ctx_base::{Error, Logged, Result, secrets, text};
use ctx_knowledge::Project;
use ctx_knowledge::page::{Edit, Page, PagePath, Status};
use ctx_knowledge::store::{self, Writer};
use ctx_plugin_api::wording::OWN_TASK;
use ctx_runtime::registry::Adapter;

use super::tasks;
use super::when;

const ENDING: &str = include_str!("../../../../templates/generate/ending-headless.md");
const WHEN_ENDING: &str = include_str!("../../../../templates/generate/when-headless.md");
const LIMITS: Limits =
    Limits { time: Duration::from_secs(600), output_bytes: 16 << 20, may_prompt: true };

pub struct Agent<'a> {
    pub id: &'a str,
    program: PathBuf,
    arguments: &'a [String],
    reads_stdin: bool,
}

pub enum Outcome {
    Deepened,
    Skipped,
}

impl<'a> Agent<'a> {
    pub fn of(adapter: &'a Adapter) -> Result<Self> {
        let name = &adapter.manifest.name;
        let Some((program, arguments)) = adapter.manifest.headless.split_first() else {
            return Err(Error::usage(format!(
                "{name} cannot be run from a command line; name another agent with --with, or ask it to call ctx_generate"
            )));
        };
        let program = which::which(program).map_err(|_| {
            Error::usage(format!("{name} is not installed: there is no `{program}` on the PATH"))
        })?;
        Ok(Self {
            id: &adapter.id,
            program,
            arguments,
            reads_stdin: adapter.manifest.headless_reads_stdin,
        })
    }

    /// For a task that holds private text. Other users of the machine can see a program's
    /// arguments, but not its input.
    pub fn ask_privately(&self, project: &Project, task: &str) -> Result<String> {
        self.ask(project, task, self.reads_stdin)
    }

    /// Runs the agent once, and gives its answer without secrets.
    fn ask(&self, project: &Project, task: &str, on_stdin: bool) -> Result<String> {
        let task = format!("{OWN_TASK}\n{task}");
        let (input, argument) = if on_stdin { (&*task, None) } else { ("", Some(&task)) };
        let mut command = Command::new(&self.program);
        command.args(self.arguments).args(argument).current_dir(project.checkout());
        // These turns are nobody's work, and the distill guard would hold the next push for them.
        command.env("CONTEXO_CAPTURE_DISABLE", "1");
        let output = process::run(&mut command, input.as_bytes(), LIMITS)
            .map_err(|failure| self.failure(&failure.to_string()))?;
        let [answer, errors] = [&output.stdout, &output.stderr]
            .map(|bytes| secrets::mask(&String::from_utf8_lossy(bytes)).into_owned());
        if output.status.success() {
            return Ok(answer);
        }
        let complaint = text::one_line(&text::cut_middle(&format!("{answer} {errors}"), 400), 400);
        Err(self.failure(&format!("failed: {complaint}")))
    }

    pub fn failure(&self, what: &str) -> Error {
        Error::internal(format!("{} {what}", self.id))
    }

    /// Gives the pages that have phrases now.
    pub(super) fn fill_when(&self, project: &Project, pages: &[PagePath]) -> Result<Vec<PagePath>> {
        let answer =
            self.ask(project, &when::when_task(project, pages, WHEN_ENDING), self.reads_stdin)?;
        let is_filled =
            |path: &&PagePath| when::save(project, path, &answer).logged() == Some(true);
        let filled: Vec<_> = pages.iter().filter(is_filled).cloned().collect();
        if filled.is_empty() {
            return Err(self
                .failure(&format!("answered with no phrases: {}", text::one_line(&answer, 200))));
        }
        Ok(filled)
    }

    pub fn work_on(&self, project: &Project, draft: &Page) -> Result<Outcome> {
        let path = &draft.path;
        let failed =
            |error: Error| error.within(path).advise(format!("ctx generate --with {}", self.id));
        let answer = self.ask(project, &tasks::draft_task(draft, ENDING), false);
        // An agent that has our tools may use them instead of answering.
        match store::read_bytes(project, path)? {
            None => return Ok(Outcome::Skipped),
            Some(_) if !store::read(project, path)?.is_draft() => {
                return Ok(Outcome::Deepened);
            }
            Some(_) => {}
        }
        let answer = answer.map_err(failed)?;
        let phrases = when::phrases_in(&answer, "WHEN:");
        let lines = answer.lines().filter(|line| when::phrases_in(line, "WHEN:").is_none());
        let answer = lines.collect::<Vec<_>>().join("\n");
        match page_in(&answer) {
            Some(body) => {
                let writer = Writer { author: None, agent: Some(self.id.to_owned()) };
                let keys = Edit::default().set("status", Status::Active).set_some("when", phrases);
                store::update(project, path, |old| {
                    store::compose(project, path, old, Some(body), &keys, &writer)
                })?;
                Ok(Outcome::Deepened)
            }
            None if answer
                .lines()
                .any(|line| line.trim_matches([' ', '.', '*', '`']) == "SKIP") =>
            {
                tasks::skip(project, path.as_str()).map(|()| Outcome::Skipped)
            }
            None => {
                let start = text::one_line(&answer, 200);
                Err(failed(self.failure(&format!("answered with no page: {start}"))))
            }
        }
    }
}

/// From the title on, since agents like to say what they did first, and to fence the page.
fn page_in(answer: &str) -> Option<&str> {
    let (before, page) = answer.split_at(format!("\n{answer}").find("\n# ")?);
    let is_fenced = before.lines().next_back().is_some_and(|line| line.starts_with("```"));
    let end = page.rfind("\n```").filter(|_| is_fenced);
    Some(page[..end.unwrap_or(page.len())].trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_page_is_cut_out_of_the_chatter() {
        assert_eq!(
            page_in("Here it is:\n```markdown\n# A\n\nText\n```\nDone."),
            Some("# A\n\nText")
        );
        assert_eq!(page_in("# A\n\n```sh\nmake\n```\n"), Some("# A\n\n```sh\nmake\n```"));
        assert_eq!(page_in("Please log in."), None);
    }
}
