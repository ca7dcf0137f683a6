//! What a project made by Contexo brings along. Its files are read and never changed.

use std::collections::BTreeMap;

use ctx_base::time::Time;
use ctx_base::{Code, Error, Logged, files, text};
use serde::Deserialize;

use super::ledger::{Base, Ledger};
use crate::page::{self, MAX_PAGE_BYTES, PagePath};
use crate::{Project, git};

#[derive(Default, Deserialize)]
#[serde(default)]
struct StateFile {
    last_pull_sha: String,
    page_shas: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct BasesFile {
    pages: BTreeMap<String, BaseRecord>,
}

#[derive(Deserialize)]
struct BaseRecord {
    sha: String,
    synced_at: Option<Time>,
}

/// Contexo's bases, or an empty ledger if it has left none.
pub(super) fn ledger(project: &Project) -> Ledger {
    let state = files::read_json::<StateFile>(&project.sync_dir().join("state.json"));
    let mut ledger = Ledger { damaged: state.is_err(), ..Ledger::default() };
    let state = state.unwrap_or_default();
    let records: BasesFile =
        files::read_json(&project.sync_dir().join("bases.json")).unwrap_or_default();
    ledger.header.last_pull = state.last_pull_sha.parse().ok();
    for (name, commit) in &state.page_shas {
        let (Ok(path), Ok(sha)) = (name.parse::<PagePath>(), commit.parse()) else { continue };
        // A snapshot counts only if it was taken at the recorded commit.
        let record = records.pages.get(name).filter(|record| record.sha == *commit);
        let hash =
            record.and_then(|_| snapshot(project, &path)).map(|bytes| page::content_hash(&bytes));
        let synced_at = record.and_then(|record| record.synced_at).unwrap_or_else(Time::now);
        ledger.bases.insert(path, Base { sha, blob: None, hash, synced_at });
    }
    ledger
}

pub(super) fn snapshot(project: &Project, path: &PagePath) -> Option<Vec<u8>> {
    files::read(&project.sync_dir().join("base").join(path.as_str()), MAX_PAGE_BYTES).logged()?
}

pub(super) fn is_hosted_service(url: &str) -> bool {
    let url = url::Url::parse(url).ok();
    let host = url.as_ref().and_then(url::Url::host_str).unwrap_or_default().trim_end_matches('.');
    host == "contexo.live" || host.ends_with(".contexo.live")
}

/// The way from Contexo's REST service to a git remote.
pub(super) fn migration_advice(server_url: &str) -> Error {
    let message = format!(
        "{} is Contexo's REST service, which ctx never contacts: pages travel over git. Your pages \
         here are whole. Name a git remote and push them, or name the data repository of your \
         Contexo server to keep their history",
        text::one_line(&git::without_credentials(server_url), 200)
    );
    Error::new(Code::RepoNotConfigured, message).advise("ctx remote set origin").advise("ctx push")
}
