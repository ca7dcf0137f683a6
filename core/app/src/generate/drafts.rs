//! Turns a project's files and commits into first pages, which state only what those show.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use ctx_base::{secrets, text};
use ctx_knowledge::page::{PagePath, PageType, Slug, Status};
use ctx_runtime::render::code as quoted;

use super::code::{self, Area, Languages};
use super::commits::Commit;

const MAX_AREAS: usize = 12;
const MAX_DECISIONS: usize = 12;
const MAX_LISTED: usize = 6;
pub const OVERVIEW: &str = "project-overview";

#[derive(Debug)]
pub struct Draft {
    pub path: PagePath,
    pub title: String,
    pub kind: &'static str,
    pub status: Status,
    pub paths: Vec<String>,
    /// All that follows the title.
    pub facts: String,
}

/// `files` is sorted, and all of them lie in `folder`, which is empty for the whole project.
pub fn plan(folder: &str, files: &[&str], languages: &Languages, commits: &[Commit]) -> Vec<Draft> {
    let sources = languages.files();
    let areas = code::areas(folder, sources.clone());
    let numbered = areas.iter().enumerate();
    let area_of: HashMap<&str, usize> =
        numbered.flat_map(|(at, area)| area.files.iter().map(move |file| (*file, at))).collect();
    let mut areas: Vec<_> = areas.into_iter().map(|area| (area, Vec::new())).collect();
    for commit in commits.iter().filter(|commit| !commit.is_sweeping()) {
        let touched = commit.files.iter().filter_map(|file| area_of.get(file.as_str()));
        BTreeSet::from_iter(touched).into_iter().for_each(|at| areas[*at].1.push(commit));
    }
    areas.sort_by_key(|(area, commits)| Reverse((commits.len(), area.files.len())));
    areas.truncate(MAX_AREAS);
    let mut decisions: Vec<_> = commits
        .iter()
        .map(|commit| (commit.decision_score(), commit))
        .filter(|(score, _)| *score > 0)
        .collect();
    decisions.sort_by_key(|(score, _)| Reverse(*score));

    let mut drafts = Vec::new();
    if folder.is_empty() && !sources.is_empty() {
        drafts.push(overview(files, languages, &areas, commits));
    }
    drafts.extend(areas.iter().map(|(area, commits)| area_page(area, languages, commits)));
    drafts.extend(decisions.iter().take(MAX_DECISIONS).map(|(_, commit)| decision(commit, files)));
    drafts
}

fn overview(
    files: &[&str],
    languages: &Languages,
    areas: &[(Area, Vec<&Commit>)],
    commits: &[Commit],
) -> Draft {
    let sources = &languages.files();
    let mut builds: Vec<_> = files.iter().filter(|file| code::is_build_file(file)).collect();
    builds.sort_by_key(|file| file.matches('/').count());
    let area = |(area, commits): &(Area, Vec<&Commit>)| {
        let (files, commits) =
            (text::count(area.files.len(), "file"), text::count(commits.len(), "commit"));
        format!("{}: {files}, {commits}", quoted(area.folder))
    };
    let facts = [
        format!(
            "The project has {}: {}.\n",
            text::count(sources.len(), "code file"),
            languages.among(sources)
        ),
        list("Build files", builds.into_iter().take(MAX_LISTED).map(|file| quoted(file))),
        list("Areas, the busiest first", areas.iter().map(area)),
        busiest(sources, commits.iter().filter(|commit| !commit.is_sweeping())),
    ];
    codemap(OVERVIEW, "Project overview".to_owned(), Vec::new(), facts.concat())
}

fn area_page(area: &Area, languages: &Languages, commits: &[&Commit]) -> Draft {
    let files = text::count(area.files.len(), "code file");
    let changed = match commits.len() {
        0 => String::new(),
        number => format!(" It changed in {}.", text::count(number, "recent commit")),
    };
    let recent = |commit: &&Commit| format!("{} {}", commit.time.date(), quoted(&commit.subject));
    let facts = [
        format!(
            "{} has {files}: {}.{changed}\n",
            quoted(area.folder),
            languages.among(&area.files)
        ),
        match commits {
            [] => list("Files", area.files.iter().take(MAX_LISTED).map(|file| quoted(file))),
            _ => busiest(&area.files, commits.iter().copied()),
        },
        list("Last changes", commits.iter().take(MAX_LISTED).map(recent)),
    ];
    let title = format!("The code in {}", quoted(area.folder));
    codemap(
        &format!("code {}", area.folder),
        title,
        vec![format!("{}/**", area.folder)],
        facts.concat(),
    )
}

fn codemap(name: &str, title: String, paths: Vec<String>, facts: String) -> Draft {
    let path = PagePath::new(PageType::Entity, &Slug::from_title(name));
    Draft { path, title, kind: "codemap", status: Status::Active, paths, facts }
}

/// It is only proposed, as a commit can read like a decision without being one.
fn decision(commit: &Commit, files: &[&str]) -> Draft {
    let title =
        text::one_line(&secrets::mask(&commit.subject), 120).replace('[', "(").replace(']', ")");
    // Trailers name people, and say nothing of the decision.
    let is_trailer = |line: &&str| {
        line.split_once(": ").is_some_and(|(key, _)| key.to_lowercase().ends_with("-by"))
    };
    let message = secrets::mask_and_cut(&commit.body, 3000);
    let message: String = message
        .lines()
        .filter(|line| !is_trailer(line))
        .map(|line| format!("    {line}").trim_end().to_owned() + "\n")
        .collect();
    let mut facts = format!(
        "Commit `{}` of {} reads like a decision.\n",
        &commit.sha[..12],
        commit.time.date()
    );
    if !message.trim().is_empty() {
        facts += &format!("\n## What the commit says\n\n{}\n", message.trim_end());
    }
    let paths =
        commit.files.iter().filter(|file| holds(files, file)).take(MAX_LISTED).cloned().collect();
    let path = PagePath::new(PageType::Concept, &Slug::from_title(&title));
    Draft { path, title, kind: "decision", status: Status::Proposed, paths, facts }
}

fn busiest<'a>(files: &[&str], commits: impl Iterator<Item = &'a Commit>) -> String {
    let touched = commits
        .flat_map(|commit| &commit.files)
        .map(String::as_str)
        .filter(|file| holds(files, file));
    let ranked = code::ranked(touched).into_iter().take(MAX_LISTED);
    list(
        "Busiest files",
        ranked.map(|(file, times)| format!("{}: {}", quoted(file), text::count(times, "commit"))),
    )
}

fn holds(sorted: &[&str], file: &str) -> bool {
    sorted.binary_search(&file).is_ok()
}

fn list(heading: &str, items: impl Iterator<Item = String>) -> String {
    let items: String = items.map(|item| format!("- {item}\n")).collect();
    if items.is_empty() { items } else { format!("\n## {heading}\n\n{items}") }
}
