//! What a command line is about, without the `cd` before it and the `| tail` after it.

use std::collections::HashSet;

use crate::gate::command_rule::CommandRule;
use crate::gate::shell::{self, Run, Surroundings, UNKNOWN};

/// Programs that only look around, and whose failure is an answer and not a mistake.
const INCIDENTAL: &str = ": [ cat cd cmp command date diff echo exit false file find grep head ls pgrep popd printf \
    ps pushd pwd rg set sleep source stat tail test tree true type wc which";
const INCIDENTAL_IN_GIT: [&str; 5] = ["status", "diff", "log", "show", "grep"];
const MAX_COMMAND_BYTES: usize = 400;
const MAX_STEPS: usize = 3;

pub struct NormalizedCommand {
    pub line: String,
    runs: Vec<Run>,
}

impl NormalizedCommand {
    /// `None` for what no rule could recognize again, such as a script given inline.
    pub fn of(command: &str) -> Option<Self> {
        if command.len() > MAX_COMMAND_BYTES || command.contains("<<") {
            return None;
        }
        let runs = shell::effects(command, &Surroundings::default()).runs;
        let is_interpreted =
            |at: usize| at.checked_sub(1).is_some_and(|before| runs[before].interpreter);
        let is_step = |(at, run): &(usize, &Run)| {
            run.via.is_empty()
                && !run.synonym
                && !run.piped
                && !is_interpreted(*at)
                && !is_incidental(run)
        };
        let steps = runs.iter().enumerate().filter(is_step).map(|(_, run)| {
            let settings = run.env.iter().filter(|setting| !setting.contains(char::is_whitespace));
            settings.cloned().chain([run.line()]).collect::<Vec<_>>().join(" ")
        });
        let steps: Vec<_> = steps.collect();
        let line = steps.join(" && ");
        let is_plain = !line.contains(UNKNOWN) && !line.contains(['\n', '`']);
        (is_plain && (1..=MAX_STEPS).contains(&steps.len())).then_some(Self { line, runs })
    }

    /// A pipe ends with the status of its last command, whatever became of the first.
    pub fn hides_status(&self) -> bool {
        self.runs.iter().any(|run| run.piped)
    }

    /// They share a program or a word, as `npm install` and `pnpm install` do.
    pub fn resembles(&self, other: &Self) -> bool {
        !self.vocabulary().is_disjoint(&other.vocabulary())
    }

    pub fn as_rule_matches(&self, other: &Self) -> bool {
        CommandRule::parse(&self.line, None)
            .is_some_and(|rule| rule.matches(&other.runs).next().is_some())
    }

    fn vocabulary(&self) -> HashSet<&str> {
        let words = self.runs.iter().flat_map(|run| {
            run.words.iter().map(|word| word.text.as_str()).chain([run.program.as_str()])
        });
        words.filter(|word| !["run", "."].contains(word)).collect()
    }
}

fn is_incidental(run: &Run) -> bool {
    let subcommand = run.words.first().map_or("", |word| word.text.as_str());
    INCIDENTAL.split_whitespace().any(|program| program == run.program)
        || run.program == "git" && INCIDENTAL_IN_GIT.contains(&subcommand)
        || run.program == "sed" && !run.has("--in-place")
        || !run.harmless.is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_normalized_command_leaves_out_what_only_surrounds_the_command() {
        for (command, normalized) in [
            ("cd web && npm  install 2>&1 | tail -5", Some("npm install")),
            ("CI=1 sudo python3 'my script.py'", Some("CI=1 sudo python3 'my script.py'")),
            ("python x.py; make", Some("python x.py && make")),
            ("grep -r x . | sort", None),
            ("rm $file", None),
        ] {
            assert_eq!(
                NormalizedCommand::of(command).map(|normalized| normalized.line).as_deref(),
                normalized
            );
        }
    }
}
