//! Git's pre-receive hook. Git keeps the objects of a push in quarantine until this agrees, so
//! nothing that is refused stays on the server.

use std::collections::HashMap;
use std::env;
use std::path::Path;
use std::process::Command;

use ctx_base::{Code, Error, Result, text};
use ctx_knowledge::credentials::RepoId;
use ctx_knowledge::git::{NO_DEPLOYMENT, Sha};
use ctx_knowledge::history::{self, Timeline, Tombstone};
use ctx_knowledge::page::{MAX_PAGE_BYTES, Page, PagePath, PageType};
use git2::{Commit, FileMode, Oid, Repository, Tree};

use crate::data::{DataDir, head_of, pages_ref};

pub(crate) const HOOK_SCRIPT: &str = "#!/bin/sh\nexec \"$CTX_PROGRAM\" serve pre-receive\n";

/// Tells the hook, which git starts, where the push goes and whose it is.
pub(crate) fn announce(git: &mut Command, repo: &RepoId, user_id: i64, is_owner: bool) {
    git.env("CTX_PUSH_REPO", repo.as_str()).env("CTX_PUSH_USER", user_id.to_string());
    git.env("CTX_PUSH_OWNER", is_owner.to_string());
}

/// Judges git's lines of `<old> <new> <ref>`, and records the pusher of what it lets through.
pub fn run(data: &Path, updates: &str) -> Result<()> {
    let variable = |name| env::var(name).map_err(|_| Error::usage("only git calls this command"));
    for update in updates.lines() {
        let data = DataDir::open(data)?;
        let repo: RepoId = variable("CTX_PUSH_REPO")?.parse()?;
        let user_id = variable("CTX_PUSH_USER")?.parse().map_err(|_| Error::usage("no pusher"))?;
        let repository = Repository::open_bare(data.repo_dir(&repo))?;
        if let Ok(quarantine) = variable("GIT_QUARANTINE_PATH") {
            repository.odb()?.add_disk_alternate(&quarantine)?;
        }
        let is_owner = variable("CTX_PUSH_OWNER").is_ok_and(|word| word == "true");
        let (old, new) = parse(update)?;
        // `old` is the client's word. Git itself refuses the update if the branch is elsewhere, in
        // the terms that make a client fetch and try again.
        let is_forced =
            !old.is_zero() && old != new && !repository.graph_descendant_of(new, old)?;
        let accounts = data.accounts()?;
        if !is_forced {
            accounts.record_push(&repo, user_id, &check(&repository, new)?)?;
            continue;
        }
        let timeline = Timeline::load(&repository, old, "", &data.timeline_file(&repo))?;
        for (commit, original) in check_purge(&repository, &timeline, new, is_owner)? {
            let pusher = accounts.pusher(&repo, &original.to_string())?;
            pusher.map(|pusher| accounts.record_push(&repo, pusher.id, &[commit])).transpose()?;
        }
        accounts.record_push(&repo, user_id, &[new])?;
    }
    Ok(())
}

/// The branch's old and new commit.
fn parse(update: &str) -> Result<(Oid, Oid)> {
    let branch = pages_ref();
    let (old, new) = match update.split(' ').collect::<Vec<_>>()[..] {
        [old, new, name] if name == branch => (old.parse::<Oid>()?, new.parse::<Oid>()?),
        _ => return Err(refusal(format!("only {branch} can be pushed here"))),
    };
    if new.is_zero() {
        return Err(refusal("the pages branch cannot be deleted"));
    }
    Ok((old, new))
}

/// The only force push that is taken is an owner's purge, which must be the very history that the
/// server gets by taking that page out. Gives each new commit with the one that it stands for.
fn check_purge(
    repository: &Repository,
    timeline: &Timeline,
    new: Oid,
    is_owner: bool,
) -> Result<HashMap<Oid, Oid>> {
    let forced = || refusal("force pushes are refused; pull first");
    let tip = repository.find_commit(new)?;
    let tombstones = Tombstone::all_in(&String::from_utf8_lossy(tip.message_bytes()));
    let page = &tombstones.first().ok_or_else(forced)?.path;
    if !is_owner {
        return Err(refusal("only an owner of this repository can purge a page"));
    }
    // What is written from here on stays in memory.
    let objects = repository.odb()?;
    objects.add_new_mempack_backend(1000)?;
    let expected = history::without_page(repository, timeline, page)?;
    let has_same_files = match tip.parents().next() {
        Some(parent) => parent.tree_id() == tip.tree_id(),
        None => tip.tree()?.is_empty(),
    };
    let is_purge = has_same_files && tip.parent_ids().map(Sha).eq(expected.head);
    if is_purge { Ok(expected.originals) } else { Err(forced()) }
}

/// Gives the commits that a fast-forward to `new` would add.
fn check(repository: &Repository, new: Oid) -> Result<Vec<Oid>> {
    let mut walk = repository.revwalk()?;
    walk.push(new)?;
    let head = head_of(repository)?;
    head.map(|head| walk.hide(head)).transpose()?;
    let commits = walk.collect::<Result<Vec<_>, _>>()?;
    for &id in &commits {
        let commit = repository.find_commit(id)?;
        changed_pages(repository, commit.parents().next(), &commit)?;
    }
    // Only the outcome must parse: a history from elsewhere may hold a page that was mended later.
    let head = head.map(|head| repository.find_commit(head)).transpose()?;
    for (path, blob) in changed_pages(repository, head, &repository.find_commit(new)?)? {
        Page::parse(&path, repository.find_blob(blob)?.content())
            .map_err(|invalid| refusal(format!("{path} is not a page: {invalid}")))?;
    }
    Ok(commits)
}

/// The pages that a commit adds or changes. Anything else that it adds is an error.
fn changed_pages(
    repository: &Repository,
    before: Option<Commit>,
    after: &Commit,
) -> Result<Vec<(PagePath, Oid)>> {
    let objects = repository.odb()?;
    let mut pages = Vec::new();
    let before = before.map(|commit| commit.tree()).transpose()?;
    let mut folders: Vec<(String, Option<Tree>, Tree)> =
        vec![(String::new(), before, after.tree()?)];
    while let Some((folder, before, after)) = folders.pop() {
        for entry in &after {
            let earlier = before.as_ref().and_then(|tree| tree.get_name_bytes(entry.name_bytes()));
            let earlier =
                earlier.filter(|old| old.filemode() == entry.filemode()).map(|old| old.id());
            if earlier == Some(entry.id()) {
                continue;
            }
            let name = format!("{folder}{}", String::from_utf8_lossy(entry.name_bytes()));
            let is = |mode: FileMode| entry.filemode() == i32::from(mode);
            if is(FileMode::Tree) && leads_to_pages(&name) {
                let earlier = earlier.map(|id| repository.find_tree(id)).transpose()?;
                folders.push((name + "/", earlier, repository.find_tree(entry.id())?));
                continue;
            }
            let (switch, content) = NO_DEPLOYMENT;
            // It comes with a history that was on a git host before.
            if name == switch
                && is(FileMode::Blob)
                && repository.find_blob(entry.id())?.content() == content
            {
                continue;
            }
            let is_file = is(FileMode::Blob) || is(FileMode::BlobExecutable);
            let path = name.parse::<PagePath>().ok().filter(|_| is_file);
            let path = path
                .ok_or_else(|| refusal(format!("{} is not a page", text::one_line(&name, 300))))?;
            if objects.read_header(entry.id())?.0 as u64 > MAX_PAGE_BYTES {
                return Err(refusal(format!("{path} is larger than {} KiB", MAX_PAGE_BYTES >> 10)));
            }
            pages.push((path, entry.id()));
        }
    }
    Ok(pages)
}

fn leads_to_pages(folder: &str) -> bool {
    PageType::ALL
        .iter()
        .any(|kind| format!("{}/", kind.folder()).starts_with(&format!("{folder}/")))
}

fn refusal(message: impl Into<String>) -> Error {
    Error::new(Code::Forbidden, message)
}
