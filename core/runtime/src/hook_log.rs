//! What `ctx doctor` can learn about hooks: when each last fired, and what went wrong. Plain files,
//! so that they cost a hook next to nothing and work when the journal does not.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use ctx_base::time::Time;
use ctx_base::{Error, Logged, files, records, secrets, text};
use ctx_knowledge::Project;
use ctx_plugin_api::BuiltIn;
use ctx_plugin_api::manifest::is_plain_name;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::registry;

/// Past this, the older half of the log is dropped.
const MAX_LOG_BYTES: u64 = 64 << 10;
/// An agent whose hooks last failed longer ago is no longer in use.
const IN_USE_SECONDS: i64 = 3 * 24 * 60 * 60;

/// The last time that one event of one agent fired.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Firing {
    pub adapter: String,
    pub event: String,
    pub at: Time,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    pub at: Time,
    pub adapter: String,
    /// The native event, or `import`.
    pub event: String,
    pub message: String,
    /// Commands that mend it.
    pub advice: Vec<String>,
}

pub fn log_file(project: &Project) -> PathBuf {
    project.local_dir().join("hook.log")
}

fn firings_dir(project: &Project) -> PathBuf {
    project.local_dir().join("fired")
}

pub fn firing(project: &Project, adapter: &str, event: &str) {
    let name = format!("{adapter}@{}", event.replace(['/', '\\'], "_"));
    if let Ok(marker) = files::open_private(&firings_dir(project).join(name)) {
        marker.set_modified(SystemTime::now()).logged();
    }
}

/// Newest first.
pub fn firings(project: &Project) -> Vec<Firing> {
    let read = |marker: fs::DirEntry| {
        let name = marker.file_name().into_string().ok()?;
        let (adapter, event) = name.split_once('@')?;
        Some(Firing {
            adapter: adapter.into(),
            event: event.into(),
            at: Time::of_file(&marker.path())?,
        })
    };
    let firings = files::entries(firings_dir(project)).filter_map(read);
    firings.sorted_by_key(|firing| std::cmp::Reverse(firing.at)).collect()
}

pub fn failure(project: &Project, adapter: &str, event: &str, error: &Error) {
    let line = |text: &str| text::one_line(&secrets::mask(text), 500);
    let (adapter, event, message) = (line(adapter), line(event), line(&error.message));
    let failure =
        Failure { at: Time::now(), adapter, event, message, advice: error.advice.clone() };
    records::append(&log_file(project), &failure, MAX_LOG_BYTES).logged();
}

/// Oldest first.
pub fn failures(project: &Project) -> Vec<Failure> {
    records::read(&log_file(project), MAX_LOG_BYTES)
}

/// A notice for each adapter that hooks have lately called here, and that still cannot be loaded.
pub fn without_adapter(built_in: &'static [BuiltIn], project: &Project) -> Vec<String> {
    let is_recent = |it: &Failure| Time::now().seconds() - it.at.seconds() < IN_USE_SECONDS;
    let called: BTreeSet<_> =
        failures(project).into_iter().filter(is_recent).map(|it| it.adapter).collect();
    let is_missing =
        |id: &&String| is_plain_name(id) && registry::find(built_in, Some(project), id).is_err();
    called.iter().filter(is_missing).map(|id| registry::missing_notice(id)).collect()
}
