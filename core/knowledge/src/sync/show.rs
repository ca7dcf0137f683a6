//! A page's bytes at its base, on the remote, or in a commit.

use std::str::FromStr;

use ctx_base::{Code, Error, Result};

use super::ledger::Ledger;
use super::resolve::not_on_remote;
use super::session::base_bytes;
use super::{Archive, Network, committed, remote};
use crate::config::Mode;
use crate::git::{Repo, Sha};
use crate::page::PagePath;
use crate::{Project, history};

#[derive(Clone, Debug)]
pub enum At {
    Base,
    Server,
    Commit(String),
}

impl FromStr for At {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        match word {
            "base" => Ok(Self::Base),
            "remote" | "server" => Ok(Self::Server),
            digits => Sha::check_prefix(digits)
                .map(|()| Self::Commit(digits.to_owned()))
                .map_err(|_| Error::usage("use base, remote, or 7 to 64 hex digits of a commit")),
        }
    }
}

pub fn show(project: &Project, path: &PagePath, at: &At, network: Network) -> Result<Vec<u8>> {
    let config = project.config()?;
    let (repo, blob) = match at {
        At::Server if config.mode == Mode::Branch => {
            let transport = remote::connect(project, &config, network.timeout())?;
            let is_offline = network == Network::Offline;
            let head = if is_offline { transport.last_head() } else { transport.fetch()? };
            let blob = head.map(|head| history::page_blob(&transport.repo.objects, head, "", path));
            let blob = blob.transpose()?.flatten().ok_or_else(|| not_on_remote(path))?;
            (transport.repo, blob)
        }
        At::Base | At::Server => return base(project, config.mode, path),
        At::Commit(digits) => {
            // A commit never changes, so the remote is asked only for one that is not here.
            let mut archive = Archive::open(project, Network::Offline)?;
            if archive.commit(digits).is_err() {
                archive = Archive::open(project, network)?;
            }
            let commit = archive
                .commit(digits)
                .map_err(|error| archive.fetch_error.clone().unwrap_or(error))?;
            let blob = archive.blob_at(commit, path)?.ok_or_else(|| not_in_commit(path, commit))?;
            (archive.repo, blob)
        }
    };
    history::read_bytes(&repo.objects, blob).map_err(|error| error.within(path))
}

pub fn not_in_commit(path: &PagePath, commit: Sha) -> Error {
    Error::new(Code::PageNotFound, format!("commit {} has no page {path}", commit.short()))
        .advise(format!("ctx history {path}"))
}

fn base(project: &Project, mode: Mode, path: &PagePath) -> Result<Vec<u8>> {
    let ledger =
        if mode == Mode::InRepo { committed::ledger(project)? } else { Ledger::load(project)? };
    let bytes = match ledger.bases.get(path) {
        Some(base) if mode == Mode::InRepo => {
            Repo::around(project.root()).and_then(|code| base_bytes(project, &code, path, base))
        }
        Some(base) => base_bytes(project, &Repo::of(project)?, path, base),
        None => None,
    };
    bytes.ok_or_else(|| {
        let message = format!("{path} has no base: it was never synced, or its record is lost");
        Error::new(Code::BaseUnavailable, message).advise("ctx repair")
    })
}
