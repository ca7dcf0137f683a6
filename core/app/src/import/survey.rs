//! Finds the files worth importing, and tells from its path what each one is.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::PathBuf;

use ctx_base::{Code, Error, Result, system};
use ctx_knowledge::project::FOLDER;
use ctx_knowledge::walk;
use ctx_plugin_api::wiring::Instructions;
use ctx_runtime::registry::Registry;
use schemars::JsonSchema;
use serde::Serialize;
use strum::EnumString;

use super::Skipped;
use super::source::Source;

/// One import takes no more files than this.
const MAX_FILES: usize = 20_000;

const MARKDOWN: [&str; 4] = ["md", "markdown", "mdx", "mdc"];
const NEVER_ENTERED: [&str; 6] = [".git", ".obsidian", ".trash", "node_modules", "vendor", FOLDER];
const RECORD_FOLDERS: [&str; 7] = [
    "adr",
    "adrs",
    "decisions",
    "decision-records",
    "decision-log",
    "architecture-decisions",
    "architecture-decision-records",
];
const NOTE_FOLDERS: [&str; 6] = ["doc", "docs", "knowledge", "notes", "vault", "wiki"];
/// The folders of kontext's and ContextVC's stores. Their indexes and queues lie outside these.
const STORE_FOLDERS: [&str; 6] = [
    ".ai/architecture",
    ".ai/conventions",
    ".ai/decisions",
    ".ai/incidents",
    ".ai/learnings",
    ".context/objects",
];
const BOILERPLATE: [&str; 4] = ["changelog", "code_of_conduct", "licence", "license"];

/// What found a file. The names are Contexo's, where it has the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Detector {
    /// An agent's instruction and rule files.
    AgentFiles,
    /// Decision records.
    Decisions,
    /// The store of another tool like this one.
    KbTree,
    /// Any other Markdown.
    Docs,
}

#[derive(Debug)]
pub struct Found {
    pub file: PathBuf,
    pub detector: Detector,
    /// The folder that an agent's file speaks for. Empty for the whole project.
    pub scope: String,
}

pub fn survey(
    source: &Source,
    registry: &Registry,
    skipped: &mut Vec<Skipped>,
) -> Result<Vec<Found>> {
    let agents: Vec<_> =
        registry.all().iter().map(|adapter| &adapter.manifest.wiring.instructions).collect();
    let is_store = source.path.iter().any(|part| part == FOLDER);
    let not_ignored = LazyCell::new(|| walk::code_files(&source.base));
    let mut walk = walk::builder(&source.path);
    walk.git_ignore(!is_store).sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| !NEVER_ENTERED.iter().any(|name| entry.file_name() == *name));
    let mut found = Vec::new();
    for entry in walk.build() {
        let entry = match entry {
            Ok(entry)
                if entry.file_type().is_some_and(|kind| kind.is_file() || kind.is_symlink()) =>
            {
                entry
            }
            Ok(_) => continue,
            Err(error) => {
                skipped.push(Skipped {
                    file: source.relative(&source.path),
                    reason: error.to_string(),
                });
                continue;
            }
        };
        let relative = source.relative(entry.path());
        if entry.depth() > 0 && is_personal(&relative) {
            continue;
        }
        let full_name = source.path_for_detection(entry.path());
        let below = entry.path().strip_prefix(&source.path).unwrap_or(entry.path());
        let is_hidden = below.iter().any(|part| part.to_string_lossy().starts_with('.'));
        let is_note = entry.depth() == 0 || (!is_hidden && is_note(&full_name, source.takes_all));
        let known = agent_scope(&full_name, &agents).map(|scope| (Detector::AgentFiles, scope));
        let Some((detector, scope)) =
            known.or_else(|| Some((detector_of(&full_name, is_note)?, "")))
        else {
            continue;
        };
        // A link may have come with a clone, and lead to any file of the user's.
        let inside = |target: PathBuf| {
            target.starts_with(&source.base)
                && not_ignored.binary_search(&source.relative(&target)).is_ok()
        };
        if entry.path_is_symlink() && !system::canonical(entry.path()).is_ok_and(inside) {
            skipped.push(Skipped {
                file: relative,
                reason: "it is a link to something that git ignores or that is outside the folder"
                    .into(),
            });
            continue;
        }
        let scope = scope
            .get(full_name.len() - relative.len()..)
            .unwrap_or_default()
            .trim_matches('/')
            .to_owned();
        found.push(Found { file: entry.into_path(), detector, scope });
        if found.len() > MAX_FILES {
            let message = format!("more than {MAX_FILES} files to import; name a smaller folder");
            return Err(Error::new(Code::TooLarge, message));
        }
    }
    Ok(without_aliases(found))
}

/// A link is left out when the file behind it is there too.
fn without_aliases(found: Vec<Found>) -> Vec<Found> {
    let (links, mut files): (Vec<_>, Vec<_>) =
        found.into_iter().partition(|found| found.file.is_symlink());
    let real: HashSet<_> = files.iter().map(|found| found.file.clone()).collect();
    let is_alias =
        |link: &Found| system::canonical(&link.file).is_ok_and(|target| real.contains(&target));
    files.extend(links.into_iter().filter(|link| !is_alias(link)));
    files.sort_by_key(|found| (found.detector, found.scope.clone()));
    files
}

/// What stands before an agent's file or folder of rules in a path, if it is one.
fn agent_scope<'a>(path: &'a str, agents: &[&Instructions]) -> Option<&'a str> {
    let lower = path.to_ascii_lowercase();
    let files = agents.iter().flat_map(|agent| agent.files.iter().chain(&agent.fallback));
    let by_name = files.filter_map(|name| {
        // `docs/agents.md` is a page of a manual, so below the root the letter case counts.
        let before =
            path.strip_suffix(name.as_str()).or(path.eq_ignore_ascii_case(name).then_some(""))?;
        (before.is_empty() || before.ends_with('/')).then_some(before.len())
    });
    let rules = agents.iter().flat_map(|agent| &agent.rules);
    let by_folder = rules.filter(|rules| lower.ends_with(&rules.ending) || is_markdown(path));
    let by_folder = by_folder.filter_map(|rules| start_of(&lower, &rules.folder));
    by_name.chain(by_folder).min().map(|length| &path[..length])
}

fn detector_of(path: &str, is_note: bool) -> Option<Detector> {
    let lower = path.to_ascii_lowercase();
    let within = |folders: &[&str]| {
        is_markdown(path) && folders.iter().any(|folder| start_of(&lower, folder).is_some())
    };
    let is_index = matches!(stem_of(&lower), "readme" | "index" | "toc");
    if within(&STORE_FOLDERS) {
        Some(Detector::KbTree)
    } else if within(&RECORD_FOLDERS) && !is_index && !is_record_template(&lower) {
        Some(Detector::Decisions)
    } else {
        is_note.then_some(Detector::Docs)
    }
}

/// `adr/0000-template.md`, but not `adr/0005-email-template.md`.
fn is_record_template(path: &str) -> bool {
    const FILLER: [&str; 8] = ["", "adr", "bare", "madr", "minimal", "nnnn", "xxxx", "yyyymmdd"];
    let words = stem_of(path).split(|c: char| !c.is_alphabetic());
    words.filter(|word| !FILLER.contains(word)).eq(["template"])
        && RECORD_FOLDERS.iter().any(|folder| start_of(path, folder).is_some())
}

fn is_note(path: &str, takes_all: bool) -> bool {
    let lower = path.to_ascii_lowercase();
    let stem = stem_of(&lower);
    let in_usual_place = match lower.split_once('/') {
        Some((folder, _)) => NOTE_FOLDERS.contains(&folder),
        None => stem == "readme",
    };
    let is_store_index = lower.ends_with(".ai/readme.md")
        || [".contexo/index.md", ".contexo/tags.md"].iter().any(|index| lower.ends_with(index));
    let is_unwanted = BOILERPLATE.contains(&stem) || is_store_index || is_record_template(&lower);
    is_markdown(path) && !is_unwanted && (takes_all || in_usual_place)
}

/// `*.local.md` is one person's own.
pub fn is_personal(path: &str) -> bool {
    stem_of(path).to_ascii_lowercase().ends_with(".local")
}

fn is_markdown(path: &str) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, ending)| MARKDOWN.contains(&ending.to_ascii_lowercase().as_str()))
}

/// Where a folder starts in a path that passes through it.
fn start_of(path: &str, folder: &str) -> Option<usize> {
    format!("/{path}").find(&format!("/{folder}/"))
}

/// A file's name without its ending.
pub fn stem_of(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    let has_ending = |(stem, ending): &(&str, &str)| {
        !stem.is_empty() && ending.len() <= 8 && ending.chars().all(|c| c.is_ascii_alphabetic())
    };
    name.rsplit_once('.').filter(has_ending).map_or(name, |(stem, _)| stem)
}

/// The folder of a `SKILL.md`, which is the skill's name.
pub fn skill_name(path: &str) -> Option<&str> {
    stem_of(path).eq_ignore_ascii_case("skill").then(|| path.rsplit('/').nth(1).unwrap_or("skill"))
}
