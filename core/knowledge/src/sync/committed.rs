//! Pages that are committed with the code. Their base is the version at HEAD.

use std::collections::HashMap;

use ctx_base::paths::resolve_links;
use ctx_base::time::Time;
use ctx_base::{Logged, Result, files};

use super::ledger::{Base, Ledger};
use super::session;
use crate::cache::Cache;
use crate::git::{Repo, Sha};
use crate::project::FOLDER;
use crate::{Project, history, page};

/// The project's repository, its HEAD, and where in it the pages lie. `None` outside git.
pub(super) fn open(project: &Project) -> Option<(Repo, Option<Sha>, String)> {
    let repo = Repo::around(project.root())?;
    let top = resolve_links(repo.objects.workdir()?);
    let parts = project.root().strip_prefix(top).ok()?.iter();
    let folder: String = parts.map(|part| format!("{}/", part.to_string_lossy())).collect();
    let head = repo.tip("HEAD");
    Some((repo, head, format!("{folder}{FOLDER}/")))
}

/// A ledger of HEAD, cached until HEAD moves.
pub(super) fn ledger(project: &Project) -> Result<Ledger> {
    let Some((repo, head @ Some(_), folder)) = open(project) else { return Ok(Ledger::default()) };
    let cache_file = Cache::CommittedBases.path(project);
    let cached = Ledger::read(&cache_file).logged().flatten().filter(|cached| !cached.damaged);
    let mut cached = cached.unwrap_or_default();
    let source = head.map(|head| head.to_string());
    if cached.header.source == source {
        return Ok(cached);
    }
    let timeline = session::timeline(project, &repo, head, &folder)?;
    let times: HashMap<_, _> = timeline.commits().map(|commit| (commit.sha, commit.time)).collect();
    let mut ledger = Ledger::default();
    for (path, version) in timeline.pages(&repo.objects)? {
        let known = cached.bases.remove(&path).filter(|base| base.blob == Some(version.blob));
        let hash = known.and_then(|base| base.hash).or_else(|| {
            Some(page::content_hash(&history::read_bytes(&repo.objects, version.blob).logged()?))
        });
        let synced_at = times.get(&version.sha).copied().unwrap_or_else(Time::now);
        ledger
            .bases
            .insert(path, Base { sha: version.sha, blob: Some(version.blob), hash, synced_at });
    }
    ledger.header.source = source;
    files::write_derived(&cache_file, ledger.to_text()?).logged();
    Ok(ledger)
}
