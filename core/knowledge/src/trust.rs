//! What this user has allowed to run in a project. It is kept outside the project, where no clone
//! or pull can write.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ctx_base::{Result, files, system};

use crate::Project;

/// Hashes by subject, such as `verify:<slug>`, `source:<name>` or `adapter:<name>`.
type Pins = BTreeMap<String, String>;

#[derive(Debug, Default)]
pub struct Trust(Pins);

impl Trust {
    pub fn load(project: &Project) -> Result<Self> {
        Ok(Self(all_projects()?.remove(&key(project)).unwrap_or_default()))
    }

    /// Whether exactly this content was trusted. Any change to it needs a new `ctx trust`.
    pub fn allows(&self, subject: &str, hash: &str) -> bool {
        self.0.get(subject).is_some_and(|pinned| pinned == hash)
    }

    pub fn pin(project: &Project, subject: &str, hash: &str) -> Result<()> {
        files::update_json(&file()?, all_projects, |projects| {
            projects.entry(key(project)).or_default().insert(subject.into(), hash.into());
        })
    }

    pub fn revoke_all(project: &Project) -> Result<()> {
        if Self::load(project)?.0.is_empty() {
            return Ok(());
        }
        files::update_json(&file()?, all_projects, |projects| drop(projects.remove(&key(project))))
    }
}

fn all_projects() -> Result<BTreeMap<String, Pins>> {
    files::read_json(&file()?)
}

fn file() -> Result<PathBuf> {
    Ok(system::config_dir()?.join("trust.json"))
}

fn key(project: &Project) -> String {
    project.main_root().to_string_lossy().into_owned()
}
