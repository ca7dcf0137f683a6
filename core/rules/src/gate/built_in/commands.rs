//! The `ctx` commands that make a person's decision.

use std::path::Path;

use ctx_base::paths::without_dots;
use ctx_knowledge::config::Share;

use ctx_knowledge::page::{Meta, PagePath, Status, split_list};
use ctx_knowledge::{Project, consent, store};

use super::pages::{Changes, Pages, hides_keys};
use super::{BuiltIn, ERASING, LEARNING, REVIEW, RULES, SETUP, SHARING, TRUST};
use crate::gate::change::saved_text;
use crate::gate::shell::{Effects, Run, UNKNOWN};

/// The subcommands and operands of a run of `ctx` that does something.
fn words(run: &Run) -> Option<Vec<&str>> {
    let is_ours = run.program == "ctx" && run.harmless.is_empty() && run.argv.len() > 1;
    is_ours.then(|| run.words.iter().map(|word| word.text.as_str()).collect())
}

/// The commands that need a person whatever the pages hold.
pub fn rule_for(run: &Run) -> Option<&'static BuiltIn> {
    Some(match words(run)?[..] {
        _ if run.has("--allow-secrets") => &SHARING,
        ["review", "accept" | "reject" | "edit", ..] => &REVIEW,
        ["snooze", _, ..] if !run.has("--clear") => &REVIEW,
        ["trust", ..] if !run.has("--revoke") => &TRUST,
        ["purge", ..] | ["capture", "forget", ..] => &ERASING,
        ["detach", ..] | ["hooks" | "git-hooks", "uninstall", ..] => &SETUP,
        ["remote", "set" | "set-repo", ..] | ["follow", _, ..] | ["unfollow" | "join", ..] => {
            &SHARING
        }
        // The pages would go wherever the code goes, or leave the place that the team reads.
        ["mode", _, ..] => &SHARING,
        ["init", ..] if run.has("--in-repo") => &SHARING,
        ["login", ..] if run.has("--repo") => &SHARING,
        ["learn", ..] if run.has("--yes") => &LEARNING,
        ["init", ..] if gives_consent(run) => &SHARING,
        // What these bring is known only once they have read git's history or other files.
        ["revert" | "import", ..] => &RULES,
        ["pull", ..] if run.has("--outbox") => &RULES,
        [first, ..] | ["review" | "capture" | "hooks" | "remote", first, ..]
            if first.contains(UNKNOWN) =>
        {
            &SETUP
        }
        _ => return None,
    })
}

/// A folder that is not there yet may be about to be cloned, with any settings.
fn gives_consent(run: &Run) -> bool {
    let Some(folder) = run.cwd.as_deref().filter(|folder| folder.is_dir()) else { return true };
    Project::discover(folder).is_ok_and(|project| awaits_consent(&project))
}

/// Settings that cannot be read make `ctx init` fail.
fn awaits_consent(project: &Project) -> bool {
    let Ok(config) = project.config() else { return false };
    let is_new = |url: &str| !consent::allows_remote(project, url).unwrap_or(false);
    config.remote.is_some_and(|remote| is_new(&remote.url))
        || consent::unagreed_follows(project).is_ok_and(|remotes| !remotes.is_empty())
        || config.share == Share::Auto && !consent::shares_unasked(project).unwrap_or(false)
}

/// What a command would do to the rules of this project's pages.
pub fn rule_changes(pages: &Pages, run: &Run, effects: &Effects) -> Changes {
    let words = words(run)?;
    let (command @ ("write" | "rm" | "mv" | "resolve"), names) =
        words.split_first().map(|(first, rest)| (*first, rest))?
    else {
        return None;
    };
    let elsewhere = run.cwd.as_deref().and_then(|folder| Project::discover(folder).ok());
    let is_personal = run.has("--personal");
    if !is_personal
        && elsewhere.is_some_and(|project| project.main_root() != pages.project.main_root())
    {
        return None;
    }
    let page_type = run.values("--type").last().and_then(|name| name.parse().ok());
    names.iter().find_map(|name| {
        // A name that is unknown may be that of any page, and one that is not valid is refused.
        let placed = match is_personal {
            true => store::place_personal(pages.project, name, page_type),
            false => store::place(pages.project, name, page_type),
        };
        let candidates = match placed {
            _ if name.contains([UNKNOWN.chars().next()?, '*']) => {
                pages.with_rules().into_iter().chain("wiki/concepts/new.md".parse().ok()).collect()
            }
            found => Vec::from_iter(found.ok()),
        };
        candidates.iter().find_map(|path| match command {
            "write" => writing(pages, path, run, effects),
            "rm" => pages.removing(path),
            _ => pages.touching(path, ""),
        })
    })
}

fn writing(pages: &Pages, path: &PagePath, run: &Run, effects: &Effects) -> Changes {
    let with_flags = |mut meta: Meta| {
        if let Some(word) = run.values("--status").last() {
            // A status that cannot be seen counts as the one that switches the rules.
            let opposite = if meta.status.holds() { Status::Superseded } else { Status::Active };
            meta.status = Status::from_word(word).unwrap_or(opposite);
        }
        if run.has("--supersedes") {
            meta.supersedes = run.values("--supersedes").flat_map(split_list).collect();
        }
        meta
    };
    let text = match (run.values("--body").last(), run.values("--file").last()) {
        (Some(body), _) => body.into(),
        (None, Some("-" | "/dev/stdin")) => run.input.clone().unwrap_or(UNKNOWN.into()),
        (None, Some(file)) => file_text(file, run, effects),
        (None, None) => run.input.clone().unwrap_or_default(),
    };
    // Without front matter of its own, a text leaves the page's keys as they are.
    match text.trim_start_matches('\u{feff}').trim_start().starts_with("---") || hides_keys(&text) {
        true => pages.writing(path, &text, with_flags),
        false => pages.editing(path, |before| with_flags(before.clone())),
    }
}

fn file_text(file: &str, run: &Run, effects: &Effects) -> String {
    // With `--root`, the folder that the file's name starts from is no longer known.
    let from = run.cwd.as_deref().filter(|_| !run.has("--root")).unwrap_or(Path::new(UNKNOWN));
    let path = without_dots(&from.join(file));
    let is_written = effects.writes.iter().any(|write| without_dots(&write.path) == path);
    let saved = || (!is_written && path.is_file()).then(|| saved_text(&path));
    effects.files.get(&path).cloned().or_else(saved).unwrap_or(UNKNOWN.into())
}
