//! What the git hooks do with the pages of the commit that is being made.

use std::collections::BTreeSet;
use std::path::Path;

use ctx_base::{Result, files, text};
use ctx_knowledge::Project;
use ctx_knowledge::check::{self, CheckDoc, Kind, Problem};
use ctx_knowledge::git::work_tree;
use ctx_knowledge::page::{Page, PagePath, PageType, Status};

/// Checks the pages as they are staged, which may not be as they are on disk. Links and paths
/// are left to CI, since they can break through no fault of this commit.
pub fn check_staged(project: &Project) -> Result<CheckDoc> {
    let staged = staged_paths(project)?;
    let mut doc = CheckDoc::default();
    for path in
        staged.iter().filter(|path| path.starts_with(".local/") || path.starts_with(".sync/"))
    {
        let message = "this file is private; unstage it with `git rm --cached`";
        doc.problems.push(Problem::in_page(Kind::PrivateFile, path, None, message));
    }
    for (path, bytes) in staged_pages(project, &staged)? {
        doc.pages += 1;
        doc.merge(check::check_file(path, &bytes));
    }
    if doc.pages > 0 {
        let tracked = work_tree::names(&project.dir(), &["ls-files", "-z"])?;
        let mut pages: Vec<PagePath> =
            tracked.iter().filter_map(|path| path.parse().ok()).collect();
        let is_staged = |path: &str| staged.contains(path);
        // Of two pages with one slug, the later is named.
        pages.sort_by_cached_key(|page| is_staged(page.as_str()));
        let duplicates = check::duplicate_slugs(pages.iter()).into_iter();
        doc.problems.extend(duplicates.filter(|problem| {
            problem.file.split_once('/').is_some_and(|(_, in_folder)| is_staged(in_folder))
        }));
    }
    Ok(doc)
}

/// Adds `Decision: <slug>` to a commit's message for each decision that the commit adds or changes.
pub fn add_trailers(project: &Project, message_file: &Path) -> Result<()> {
    let staged = staged_paths(project)?;
    let pages = staged_pages(project, &staged)?;
    let pages =
        pages.iter().filter_map(|(path, bytes)| Page::parse(&path.parse().ok()?, bytes).ok());
    let is_decided = |page: &Page| {
        page.meta.kind.as_deref() == Some("decision") && page.meta.status == Status::Active
    };
    let trailers: Vec<_> = pages
        .filter(is_decided)
        .map(|page| format!("--trailer=Decision: {}", page.path.slug()))
        .collect();
    if trailers.is_empty() {
        return Ok(());
    }
    let root = project.root();
    let is_merge =
        work_tree::ask(root, &["rev-parse", "--quiet", "--verify", "MERGE_HEAD"]).is_ok();
    // An empty message is how a person calls a commit off, and a trailer would fill it.
    let message = files::read(message_file, files::MAX_CONFIG_BYTES)?.unwrap_or_default();
    let message = text::decode(&message).text;
    let above_diff = message.split(" >8 ").next().unwrap_or_default();
    let words = work_tree::run(
        work_tree::command(root).args(["stripspace", "--strip-comments"]),
        above_diff.as_bytes(),
    )?;
    if !is_merge && !words.is_empty() {
        let mut command = work_tree::command(root);
        command.args([
            "interpret-trailers",
            "--in-place",
            "--no-divider",
            "--if-exists=addIfDifferent",
        ]);
        work_tree::run(command.args(trailers).arg(message_file), b"")?;
    }
    Ok(())
}

/// What the commit adds or changes, relative to `.contexo/`.
fn staged_paths(project: &Project) -> Result<BTreeSet<String>> {
    let arguments =
        ["diff", "--cached", "--name-only", "--no-renames", "--diff-filter=d", "--relative", "-z"];
    work_tree::names(&project.dir(), &arguments).map(BTreeSet::from_iter)
}

fn staged_pages<'a>(
    project: &Project,
    staged: &'a BTreeSet<String>,
) -> Result<Vec<(&'a str, Vec<u8>)>> {
    let in_page_folder =
        |path: &str| PageType::ALL.iter().any(|known| path.starts_with(known.folder()));
    let paths: Vec<&str> = staged
        .iter()
        .map(String::as_str)
        .filter(|path| in_page_folder(path) && path.ends_with(".md") && !path.contains('\n'))
        .collect();
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let requests: String = paths.iter().map(|path| format!(":./{path}\n")).collect();
    let mut command = work_tree::command(&project.dir());
    let answers =
        work_tree::run(command.args(["cat-file", "--batch=%(objectsize)"]), requests.as_bytes())?;
    let mut rest = answers.as_slice();
    let mut next_blob = || {
        let (size, after) = rest.split_at(memchr::memchr(b'\n', rest)? + 1);
        rest = after;
        let (blob, after) =
            after.split_at_checked(str::from_utf8(size).ok()?.trim().parse().ok()?)?;
        rest = after.get(1..)?;
        Some(blob.to_vec())
    };
    Ok(paths.into_iter().filter_map(|path| Some((path, next_blob()?))).collect())
}
