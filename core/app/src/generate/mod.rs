//! First pages for a project that has none: drafts from its files and its history, and a task for
//! each, in which an agent makes the draft worth reading.

mod code;
mod commits;
mod drafts;
mod headless;
mod tasks;
mod when;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ctx_base::{Code, Error, Result, files, text, threads};
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::page::{self, Edit, PagePath, PageType, Status};
use ctx_knowledge::store::{self, Writer};
use ctx_knowledge::{Project, walk};
use schemars::JsonSchema;
use serde::Serialize;

use self::drafts::Draft;
pub use self::headless::Agent;
use self::headless::Outcome;
pub use self::tasks::{draft_task, pending, skip};
pub use self::when::{lacking_when, when_task};
use crate::import::Selection;

/// Each task is a paid run of the agent, and a project may have thousands of pages.
const DEFAULT_WHEN_TASKS: usize = 10;

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct GenerateDoc {
    pub dry_run: bool,
    /// How many commits were read.
    pub commits: usize,
    /// The pages that are new in this run.
    pub drafts: Vec<DraftItem>,
    /// The pages that an agent wrote in this run.
    pub deepened: Vec<PagePath>,
    /// The drafts that it found not worth a page, and that were removed.
    pub skipped: Vec<PagePath>,
    /// The drafts that still wait for an agent.
    pub tasks: Vec<PagePath>,
    /// The pages that an agent gave a `when` in this run.
    pub when_filled: Vec<PagePath>,
    /// How many other pages have no `when`.
    pub lacking_when: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct DraftItem {
    pub number: usize,
    pub path: PagePath,
    pub kind: &'static str,
    pub title: String,
    #[serde(skip)]
    draft: Draft,
}

#[derive(Default)]
pub struct Request<'a> {
    /// A folder of the project, to leave out the rest.
    pub folder: Option<&'a Path>,
    pub page_type: Option<PageType>,
    /// Also offers the drafts that were skipped or deleted before.
    pub rescan: bool,
}

/// Plans the drafts that the project lacks. Nothing is written.
pub fn scan(project: &Project, request: &Request) -> Result<GenerateDoc> {
    let root = project.checkout();
    let folder = request.folder.unwrap_or(root);
    let within = project.relative(root, folder).filter(|within| root.join(within).is_dir());
    let within = within.ok_or_else(|| {
        Error::new(
            Code::InvalidPath,
            format!("{} is not a folder of this project", folder.display()),
        )
    })?;
    let (all, commits) =
        threads::both(|| walk::code_files(root), || commits::recent(root, &within));
    let files: Vec<&str> = all
        .iter()
        .map(String::as_str)
        .filter(|file| Path::new(file).starts_with(&within))
        .collect();
    let catalog = Catalog::load(project)?;
    let mut taken = if request.rescan { BTreeSet::new() } else { offered(project)? };
    taken.extend(catalog.entries().iter().map(|entry| entry.path.slug().to_lowercase()));
    let drafts =
        drafts::plan(&within, &files, &code::Languages::of(root, &files), &commits).into_iter();
    let drafts = drafts
        .filter(|draft| request.page_type.is_none_or(|wanted| wanted == draft.path.page_type()));
    let drafts = drafts.filter(|draft| taken.insert(draft.path.slug().to_owned()));
    let item = |(draft, number): (Draft, usize)| DraftItem {
        number,
        path: draft.path.clone(),
        kind: draft.kind,
        title: draft.title.clone(),
        draft,
    };
    Ok(GenerateDoc {
        dry_run: true,
        commits: commits.len(),
        lacking_when: lacking_when(project)?.len(),
        drafts: drafts.zip(1..).map(item).collect(),
        tasks: pending_paths(project)?,
        ..Default::default()
    })
}

/// Writes the picked drafts as pages.
pub fn write(project: &Project, mut doc: GenerateDoc, pick: &Selection) -> Result<GenerateDoc> {
    doc.drafts.retain(|item| pick.contains(item.number));
    let mut offered = offered(project)?;
    for DraftItem { draft, path, .. } in &doc.drafts {
        let body = format!("# {}\n\n{}", draft.title, draft.facts);
        let keys = Edit::default()
            .set("kind", draft.kind)
            .set_some("status", Some(draft.status).filter(|status| *status != Status::Active))
            .set("paths", &draft.paths)
            .set("generated", page::body_hash(&body));
        let new_page =
            || store::compose(project, path, None, Some(&body), &keys, &Writer::default());
        store::update(project, path, |old| old.map_or_else(new_page, |old| Ok(old.to_vec())))?;
        offered.insert(path.slug().to_owned());
    }
    files::write_private(&offered_file(project), serde_json::to_vec(&offered)?)?;
    let tasks = pending_paths(project)?;
    Ok(GenerateDoc { dry_run: false, tasks, ..doc })
}

/// Has the agent work on waiting drafts, and then on `when`. `starting` is told each one's number, the total and its title.
pub fn deepen(
    project: &Project,
    agent: &Agent,
    limit: Option<usize>,
    doc: &mut GenerateDoc,
    starting: impl Fn(usize, usize, &str),
) -> Result<()> {
    let drafts = doc.tasks.len().min(limit.unwrap_or(usize::MAX));
    let lacking = lacking_when(project)?;
    let batches = lacking.chunks(when::PAGES_PER_TASK);
    let batches = batches.take(limit.map_or(DEFAULT_WHEN_TASKS, |limit| limit - drafts));
    let total = drafts + batches.len();
    for number in 1..=drafts {
        // Looked up afresh, since the agent may have done more than it was asked.
        let Some(task) = pending(project)?.into_iter().next() else { break };
        starting(number, total, &task.title);
        match agent.work_on(project, &task)? {
            Outcome::Deepened => doc.deepened.push(task.path),
            Outcome::Skipped => doc.skipped.push(task.path),
        }
    }
    for (pages, number) in batches.zip(drafts + 1..) {
        starting(number, total, &format!("When to show {}", text::count(pages.len(), "page")));
        doc.when_filled.extend(agent.fill_when(project, pages)?);
    }
    doc.lacking_when = lacking.len() - doc.when_filled.len();
    doc.tasks = pending_paths(project)?;
    Ok(())
}

fn pending_paths(project: &Project) -> Result<Vec<PagePath>> {
    Ok(pending(project)?.into_iter().map(|draft| draft.path).collect())
}

/// Whether drafts were ever written here.
pub fn has_run(project: &Project) -> bool {
    offered_file(project).exists()
}

/// The slugs of all drafts written so far, so that one which was thrown away does not come back.
fn offered(project: &Project) -> Result<BTreeSet<String>> {
    files::read_json(&offered_file(project))
}

fn offered_file(project: &Project) -> PathBuf {
    project.local_dir().join("generated.json")
}
