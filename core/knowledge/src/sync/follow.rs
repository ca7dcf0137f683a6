//! Keeps a read-only copy of each followed remote's pages. Nobody edits a copy, so it needs no
//! ledger: it is made to equal the remote's head.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::path::Path;

use ctx_base::{Code, Error, Logged, Result, Warning, files, text};
use git2::{Repository, RepositoryInitOptions};
use schemars::JsonSchema;
use serde::Serialize;

use super::remote::{checked_address, choose_remote, shareable};
use crate::cache::Cache;
use crate::config::{Config, Remote};
use crate::consent::Consent;
use crate::git::{self, Repo, Settings, Sha, Timeout, Transport};
use crate::journal::Journal;
use crate::page::{Origin, PagePath, Slug};
use crate::project::FOLDER;
use crate::{Project, history, search, store};

/// In a copy's folder: the fetched history, and the commit that the pages were last made to equal.
const HISTORY: &str = "history.git";
const HEAD: &str = "head";

/// A followed remote, and what a pull changed in its copy.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Followed {
    /// The paths of its pages start with `followed/<name>/`.
    pub name: Slug,
    /// Without credentials.
    pub url: String,
    pub branch: String,
    /// How many of its pages are on this machine.
    pub pages: usize,
    pub written: Vec<PagePath>,
    pub removed: Vec<PagePath>,
}

impl Followed {
    fn of(project: &Project, name: &Slug, remote: &Remote) -> Self {
        Self {
            name: name.clone(),
            url: text::one_line(&git::without_credentials(&remote.url), 300),
            branch: text::one_line(&remote.branch, 300),
            pages: store::paths_of(project, &Origin::Followed(name.clone())).len(),
            written: Vec::new(),
            removed: Vec::new(),
        }
    }
}

/// The remotes that the config names. None is contacted.
pub fn followed(project: &Project) -> Result<Vec<Followed>> {
    let remotes = project.config()?.follow;
    Ok(remotes.iter().map(|(name, remote)| Followed::of(project, name, remote)).collect())
}

/// The names of those whose pages have never been pulled here.
pub fn never_pulled(project: &Project) -> Vec<Slug> {
    let names = project.config().unwrap_or_default().follow.into_keys();
    names.filter(|name| !project.followed_dir().join(name.as_str()).join(HEAD).exists()).collect()
}

/// Pulls a remote, and only then saves it for the team, so that a mistyped URL saves nothing.
pub fn follow(
    project: &Project,
    url: &str,
    branch: Option<&str>,
    may_prompt: bool,
) -> Result<Followed> {
    let remote = shareable(project, &choose_remote(project, url, branch)?, "ctx follow")?;
    let (config, settings) = (project.config()?, Settings::of_code(project.root()));
    let address = checked_address(&remote, &settings)?;
    let own = config.remote.and_then(|own| checked_address(&own, &settings).logged());
    if own.is_some_and(|own| own.url == address.url && own.branch == address.branch) {
        let message = "that is the remote of this project's own pages, so it need not be followed";
        return Err(Error::usage(message).advise("ctx pull"));
    }
    let _lock = lock(project)?;
    let known = config.follow.iter().find(|(_, known)| **known == remote);
    let name = match known {
        Some((name, _)) => name.clone(),
        None => free_name(&address.repository_name(), &config.follow),
    };
    let pulled = pull_one(project, &name, &remote, may_prompt).inspect_err(|_| {
        if known.is_none() {
            files::remove_all(&project.followed_dir().join(name.as_str())).logged();
        }
    })?;
    Consent::Follow(&remote).give(project)?;
    change_config(project, |follow| drop(follow.insert(name, remote)))?;
    Ok(pulled)
}

fn free_name(repository: &str, taken: &BTreeMap<Slug, Remote>) -> Slug {
    let (mut name, mut number) = (Slug::from_title(repository), 1);
    while taken.contains_key(&name) {
        number += 1;
        name = Slug::from_title(&format!("{repository:.70}-{number}"));
    }
    name
}

/// Takes a remote out of the team's config, and deletes its copy.
pub fn unfollow(project: &Project, name: &Slug) -> Result<()> {
    let _lock = lock(project)?;
    change_config(project, |follow| drop(follow.remove(name)))?;
    if project.config()?.follow.contains_key(name) {
        let message = format!("`{name}` is in your own settings; take it out of `follow` there");
        return Err(Error::usage(message).within(project.settings_file().display()));
    }
    files::remove_all(&project.followed_dir().join(name.as_str()))
}

/// Starts from the team's file alone, so that the person's own settings stay out of it.
fn change_config(
    project: &Project,
    change: impl FnOnce(&mut BTreeMap<Slug, Remote>),
) -> Result<()> {
    let mut follow = files::read_json::<Config>(&project.config_source())?.follow;
    change(&mut follow);
    Config::set(project, "follow", Some(follow).filter(|follow| !follow.is_empty()))
}

/// Pulls every followed remote. One that cannot be read costs a warning, and its copy stays.
pub fn pull_followed(project: &Project, may_prompt: bool) -> Result<(Vec<Followed>, Vec<Warning>)> {
    if project.config()?.follow.is_empty() && project.followed_copies().is_empty() {
        return Ok(Default::default());
    }
    let _lock = lock(project)?;
    let remotes = project.config()?.follow;
    for name in project.followed_copies().iter().filter(|name| !remotes.contains_key(*name)) {
        files::remove_all(&project.followed_dir().join(name.as_str()))?;
    }
    let (mut pulled, mut warnings) = (Vec::new(), Vec::new());
    for (name, remote) in &remotes {
        if !Consent::Follow(remote).is_given(project)? {
            let url = Followed::of(project, name, remote).url;
            let message =
                format!("config.json follows {url}, and you have not agreed yet; run `ctx init`");
            warnings.push(Warning::new("follow_not_agreed", message));
            continue;
        }
        match pull_one(project, name, remote, may_prompt) {
            Ok(followed) => pulled.push(followed),
            Err(error) => warnings.push(Warning::new(
                "follow_failed",
                format!("the followed pages of {name} stay as they were: {}", error.message),
            )),
        }
    }
    Ok((pulled, warnings))
}

fn lock(project: &Project) -> Result<File> {
    files::lock(&project.local_dir().join("follow.lock"))
}

fn pull_one(project: &Project, name: &Slug, remote: &Remote, may_prompt: bool) -> Result<Followed> {
    let origin = Origin::Followed(name.clone());
    let (folder, settings) = (project.pages_dir(&origin), Settings::of_code(project.root()));
    let address = checked_address(remote, &settings)?;
    let repo = open_history(&folder.join(HISTORY))?;
    let transport = Transport::new(repo, settings, address, Timeout::syncing(may_prompt))?;
    let head = transport.fetch()?;
    let stamp = head.map(|head| head.to_string()).unwrap_or_default();
    let (mut written, mut removed) = Default::default();
    if fs::read_to_string(folder.join(HEAD)).ok().as_ref() != Some(&stamp) {
        (written, removed) = copy_pages(project, &origin, &transport.repo, head)?;
        erase_dropped_history(project, &origin, &transport, head)?;
        files::write_derived(&folder.join(HEAD), stamp)?;
    }
    Ok(Followed { written, removed, ..Followed::of(project, name, remote) })
}

fn open_history(folder: &Path) -> Result<Repo> {
    let mut options = RepositoryInitOptions::new();
    options.bare(true).external_template(false);
    let repo = Repository::open_bare(folder).or_else(|_| Repository::init_opts(folder, &options));
    Ok(repo?.into())
}

/// Gives the pages that were written, and those that were removed.
fn copy_pages(
    project: &Project,
    origin: &Origin,
    repo: &Repo,
    head: Option<Sha>,
) -> Result<(Vec<PagePath>, Vec<PagePath>)> {
    let blobs_in = |folder: &str| {
        head.map_or(Ok(Vec::new()), |head| history::page_blobs(&repo.objects, head, folder))
    };
    // A project that commits its pages with its code has them one folder down.
    let committed = blobs_in(&format!("{FOLDER}/"))?;
    let blobs = if committed.is_empty() { blobs_in("")? } else { committed };
    let wanted: HashSet<_> = blobs.iter().map(|(path, _)| path.in_origin(origin)).collect();
    // Removals come first, since a name that changed only in letter case may be the same file.
    let mut removed = store::paths_of(project, origin);
    removed.retain(|path| !wanted.contains(path));
    removed.iter().try_for_each(|path| files::remove(&project.page_file(path)))?;
    let mut written = Vec::new();
    for (path, blob) in blobs {
        let path = path.in_origin(origin);
        let bytes = match history::read_bytes(&repo.objects, blob) {
            Err(error) if error.code == Code::TooLarge => continue,
            bytes => bytes?,
        };
        let file = project.page_file(&path);
        if fs::read(&file).ok().as_ref() != Some(&bytes) {
            files::write_derived(&file, bytes)?;
            written.push(path);
        }
    }
    Ok((written, removed))
}

/// After a purge, the page's text is still in the earlier history, the caches and the record of
/// what agents were given.
fn erase_dropped_history(
    project: &Project,
    origin: &Origin,
    transport: &Transport,
    head: Option<Sha>,
) -> Result<()> {
    let (repo, current) = (&transport.repo, transport.address.tracking_ref());
    let mut dropped = repo.our_refs()?;
    dropped.retain(|(name, _)| head.is_none() || *name != current);
    if dropped.is_empty() {
        return Ok(());
    }
    if let (Some(head), Some(journal)) = (head, Journal::open_existing(project)?) {
        let cache_file = Cache::FollowedTimeline.path(project);
        let timeline = history::Timeline::load(&repo.objects, head.0, "", &cache_file)?;
        let purged: Vec<_> = timeline.tombstones().map(|it| it.path.in_origin(origin)).collect();
        journal.forget_injections_of(&Vec::from_iter(&purged))?;
    }
    search::discard(project)?;
    files::remove_all(&project.cache_dir())?;
    dropped.iter().try_for_each(|(name, _)| repo.delete_ref(name))?;
    repo.prune()
}
