//! Reads recent history, and finds the commits that record a decision.

use std::path::Path;
use std::sync::LazyLock;

use ctx_knowledge::git::work_tree;
use ctx_knowledge::time::Time;
use regex::Regex;

use super::code;

/// How far back history is read.
const MAX_COMMITS: usize = 2000;
/// A commit that touches more files says nothing about which of them are busy.
const SWEEPING: usize = 200;

static CHOICE: LazyLock<Regex> = LazyLock::new(|| {
    let choices = r"\b(?:switch|migrat|mov|port|convert)\w*\b.*\b(?:to|from|off)\b|\breplac\w+\b.*\b(?:with|by)\b|instead of|in favou?r of|rather than|\b(?:adopt\w*|decid\w+|decision|deprecat\w+|standardi[sz]\w+|rewrite|revert|drop|stop using)\b|^\w+(?:\(.*\))?!:";
    pattern(choices)
});
/// Counts only together with a reason.
static STANCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:\w+(?:\(.*\))?: )?(?:use|choose|chose|prefer|introduce|store|keep|never|always|require|pin|remove)\b",
    )
});
static REASON: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:because|so that|otherwise|instead|trade-?off|rejected|considered|we chose|decided|rationale|breaking change)\b",
    )
});
static ROUTINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:bump|wip|fixup!|squash!|release|merge|(?:chore|build|fix)\(deps|docs?\b|style\b|tests?\b)|\b(?:typo|whitespace|lint|unused)\b",
    )
});

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?i){source}")).expect("the pattern is valid")
}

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
        let reasons = REASON.find_iter(&format!("{}\n{}", self.subject, self.body)).count().min(3);
        let choice = usize::from(
            CHOICE.is_match(&self.subject) || (reasons > 0 && STANCE.is_match(&self.subject)),
        );
        if ROUTINE.is_match(&self.subject) || (choice == 0 && reasons < 2) {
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
    // Without renames no file is read, which a partial clone would have to fetch.
    let arguments = [
        "log",
        &count,
        "--no-merges",
        "--no-renames",
        "--no-show-signature",
        "--relative",
        "--name-only",
        "-z",
        "--format=%x1e%H%x1f%at%x1f%s%x1f%b",
        "--",
        &within,
        ":(exclude).contexo",
    ];
    let log = work_tree::ask(checkout, &arguments).unwrap_or_default();
    log.split('\x1e').filter_map(parse).collect()
}

fn parse(entry: &str) -> Option<Commit> {
    let (head, files) = entry.split_once('\0')?;
    let mut fields = head.splitn(4, '\x1f');
    Some(Commit {
        sha: fields
            .next()
            .filter(|sha| sha.len() >= 40 && sha.bytes().all(|byte| byte.is_ascii_hexdigit()))?
            .to_owned(),
        time: Time::from_seconds(fields.next()?.parse().ok()?),
        subject: fields.next()?.to_owned(),
        body: fields.next()?.trim().to_owned(),
        files: files.trim_start().split_terminator('\0').map(str::to_owned).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn score(subject: &str) -> usize {
        let entry = format!("{}\x1f0\x1f{subject}\x1f\0\nsrc/a.rs\0", "a".repeat(40));
        parse(&entry).unwrap().decision_score()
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
