//! Whether a command falls under a rule's `command`.
//!
//! The rule is parsed exactly like the commands that it judges, so both have the same aliases resolved. A command
//! matches when it has everything that the rule names; it may have more.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::shell::programs::base_name;
use super::shell::{self, Run, Surroundings, Word, plain_path};
use ctx_knowledge::page::Wildcard;

/// The runs that must all occur, in this order: `sudo rm` and `curl | sh` have two. A run keeps its `argv` only
/// where the program must be spelled that way.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct CommandRule(Vec<Run>);

impl CommandRule {
    /// `None` when the text starts no program.
    pub fn parse(text: &str, home: Option<&Path>) -> Option<Self> {
        let mut runs = Self::as_spelled(text, home)?.0;
        // `python manage.py` and `./manage.py` are the same mistake.
        runs.retain(|run| !run.interpreter);
        // The synonym is the name that both spellings have.
        runs.dedup_by(|next, run| {
            next.synonym && {
                std::mem::swap(next, run);
                true
            }
        });
        for run in &mut runs {
            let spelled = run
                .argv
                .first()
                .map(|name| base_name(name).to_owned())
                .filter(|_| run.argv.len() == 1);
            run.argv.clear();
            match spelled {
                // All of `yarn`, though alone it would install.
                Some(name) if name == run.program => run.words.clear(),
                // A rule against `docker-compose` as such is a vote for `docker compose`.
                Some(name) => run.argv.push(name),
                None => {}
            }
        }
        (!runs.is_empty()).then_some(Self(runs))
    }

    /// An exception that would be the rule itself, as `pip3 install` to `pip install`, is about its spelling.
    pub fn exception(&self, text: &str, home: Option<&Path>) -> Option<Self> {
        Self::parse(text, home)
            .filter(|parsed| parsed != self)
            .or_else(|| Self::as_spelled(text, home))
    }

    fn as_spelled(text: &str, home: Option<&Path>) -> Option<Self> {
        let surroundings =
            Surroundings { home: home.map(Path::to_owned), ..Surroundings::default() };
        let runs = shell::effects(text, &surroundings).runs;
        runs.first().is_some_and(|run| !run.program.is_empty()).then_some(Self(runs))
    }

    /// The program that every match starts.
    pub fn program(&self) -> &str {
        self.0.first().map_or("", |run| &run.program)
    }

    /// Words and flags that the run of that program must hold, to rule most rules out without reading them.
    pub fn needles(&self) -> impl Iterator<Item = &str> {
        let terms = self.0.iter().take(1).flat_map(Run::terms);
        terms
            .filter(|term| *term != "--" && !term.contains(|c: char| c == '*' || c.is_whitespace()))
    }

    /// The runs that complete a match, by position.
    pub fn matches<'a>(&'a self, runs: &'a [Run]) -> impl Iterator<Item = usize> {
        let (last, earlier) = self.0.split_last().unzip();
        let start = earlier.unwrap_or_default().iter().try_fold(0, |from, wanted| {
            runs[from..].iter().position(|run| satisfies(run, wanted)).map(|at| from + at + 1)
        });
        (start.unwrap_or(runs.len())..runs.len())
            .filter(move |&at| last.is_some_and(|last| satisfies(&runs[at], last)))
    }
}

fn satisfies(run: &Run, wanted: &Run) -> bool {
    // In `git checkout -- .` the separator is only caution; in `git checkout --` it is the point.
    let has_operands = wanted.operands_from.is_none_or(|from| wanted.words.len() > from);
    let mut flags = wanted.flags.iter().filter(|flag| flag.name != "--" || !has_operands);
    let spelled = wanted.argv.first().zip(run.argv.first());
    word_matches(&wanted.program, &run.program)
        && spelled.is_none_or(|(wanted, given)| {
            word_matches(wanted, given) || word_matches(wanted, base_name(given))
        })
        && run.harmless.iter().all(|flag| wanted.harmless.contains(flag))
        && (run.piped || !wanted.piped)
        && wanted.via.iter().all(|wrapper| run.via.contains(wrapper))
        && wanted.env.iter().all(|setting| run.env.iter().any(|given| word_matches(setting, given)))
        && wanted.output_file.as_ref().is_none_or(|file| {
            run.output_file.as_ref().is_some_and(|given| word_matches(file, given))
        })
        && flags.all(|flag| match &flag.value {
            Some(value) => run
                .values(&flag.name)
                .any(|given| word_matches(plain_path(value), plain_path(given))),
            None => run.has(&flag.name),
        })
        && has_words(run, &wanted.words)
}

/// Subcommands count by position, so that `stash push -m drop` is not `stash drop`. Operands may be among others.
fn has_words(run: &Run, wanted: &[Word]) -> bool {
    let is_given_as_value = |word: &&Word| {
        word.after
            .as_ref()
            .is_some_and(|flag| run.values(flag).any(|given| word_matches(&word.text, given)))
    };
    let mut given = run.words.iter().enumerate();
    wanted.iter().filter(|word| !is_given_as_value(word)).all(|word| {
        let can_pass = |at: usize, other: &Word| {
            other.after.is_some() || run.operands_from.is_some_and(|from| at >= from)
        };
        let next = given
            .find(|(at, other)| word_matches(&word.text, &other.text) || !can_pass(*at, other));
        next.is_some_and(|(_, other)| word_matches(&word.text, &other.text))
    })
}

/// `*` is a wildcard inside a word, as in `prod-*`. In `rm -rf *` and `rm -rf /*` it is what the agent would type.
fn word_matches(wanted: &str, given: &str) -> bool {
    wanted == given || is_wildcard(wanted) && Wildcard::text(wanted).matches(given)
}

pub fn is_wildcard(word: &str) -> bool {
    word.contains('*') && word.contains(char::is_alphanumeric)
}
