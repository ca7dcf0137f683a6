//! Reads recent history, and finds the commits that record a decision.

use std::path::Path;

use ctx_base::time::Time;
use ctx_knowledge::git::{log, work_tree};
use regex::regex;

use super::code;

/// How far back history is read.
const MAX_COMMITS: usize = 2000;
/// A commit that touches more files says nothing about which of them are busy.
const SWEEPING: usize = 200;

#[derive(Debug)]
pub struct Commit {
    pub sha: String,
    pub time: Time,
    pub subject: String,
    pub body: String,
    pub files: Vec<String>,
}

impl Commit {
    pub fn is_sweeping(&self) -> bool {
        self.files.len() > SWEEPING
    }

    /// How much it reads like a decision. Zero for one that does not.
    pub fn decision_score(&self) -> usize {
        let states_choice = regex!(
            r"(?i)\b(?:switch|migrat|mov|port|convert)\w*\b.*\b(?:to|from|off)\b|\breplac\w+\b.*\b(?:with|by)\b|instead of|in favou?r of|rather than|\b(?:adopt\w*|decid\w+|decision|deprecat\w+|standardi[sz]\w+|rewrite|revert|drop|stop using)\b|^\w+(?:\(.*\))?!:"
        );
        // Counts only together with a reason.
        let takes_stance = regex!(
            r"(?i)^(?:\w+(?:\(.*\))?: )?(?:use|choose|chose|prefer|introduce|store|keep|never|always|require|pin|remove)\b"
        );
        let gives_reason = regex!(
            r"(?i)\b(?:because|so that|otherwise|instead|trade-?off|rejected|considered|we chose|decided|rationale|breaking change)\b"
        );
        let is_routine = regex!(
            r"(?i)^(?:bump|wip|fixup!|squash!|release|merge|(?:chore|build|fix)\(deps|docs?\b|style\b|tests?\b)|\b(?:typo|whitespace|lint|unused)\b"
        );
        let reasons =
            gives_reason.find_iter(&format!("{}\n{}", self.subject, self.body)).count().min(3);
        let choice = usize::from(
            states_choice.is_match(&self.subject)
                || (reasons > 0 && takes_stance.is_match(&self.subject)),
        );
        if is_routine.is_match(&self.subject) || (choice == 0 && reasons < 2) {
            return 0;
        }
        let changes_build = self.files.iter().any(|file| code::is_build_file(file));
        choice * 3 + reasons + usize::from(changes_build) + usize::from(self.body.len() > 200)
    }
}

/// The commits that touch a folder of the project, newest first. None outside git.
pub fn recent(checkout: &Path, folder: &str) -> Vec<Commit> {
    let count = format!("--max-count={MAX_COMMITS}");
    let within = format!(":(literal)./{folder}");
    let format = log::format(&["%H", "%at", "%s", "%b"]);
    let options = [&format, &count, "--no-merges", "--relative", "--name-only"];
    let arguments = [log::COMMAND, &options, &["--", &within, ":(exclude).contexo"]].concat();
    log::parse(&work_tree::ask(checkout, &arguments).unwrap_or_default()).map(commit).collect()
}

fn commit(([sha, seconds, subject, body], files): ([&str; 4], Vec<&str>)) -> Commit {
    Commit {
        sha: sha.to_owned(),
        time: Time::from_seconds(seconds.parse().unwrap_or_default()),
        subject: subject.to_owned(),
        body: body.trim().to_owned(),
        files: files.into_iter().map(str::to_owned).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn score(subject: &str) -> usize {
        commit((["a", "0", subject, ""], vec!["src/a.rs"])).decision_score()
    }

    #[test]
    fn choices_count_and_routine_does_not() {
        for subject in
            ["Switch from npm to pnpm", "Use cents, because floats round", "feat(api)!: page by id"]
        {
            assert!(score(subject) > 0, "{subject}");
        }
        for subject in ["Bump serde from 1.0 to 1.1", "Drop an unused import", "Use the new icon"] {
            assert_eq!(score(subject), 0, "{subject}");
        }
    }
}
