//! What `ctx doctor` can learn about hooks: when each last fired, and what went wrong. Plain files,
//! so that they cost a hook next to nothing and work when the journal does not.

use std::fs;
use std::io::{Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use ctx_base::time::Time;
use ctx_base::{Error, IoContext, Logged, Result, files, secrets, text};
use ctx_knowledge::Project;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Past this, the older half of the log is dropped.
const MAX_LOG_BYTES: u64 = 64 << 10;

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
    let markers = fs::read_dir(firings_dir(project)).into_iter().flatten().flatten();
    let read = |marker: fs::DirEntry| {
        let name = marker.file_name().into_string().ok()?;
        let (adapter, event) = name.split_once('@')?;
        let since = marker.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
        let at = Time::from_seconds(since.as_secs().cast_signed());
        Some(Firing { adapter: adapter.into(), event: event.into(), at })
    };
    let mut firings: Vec<_> = markers.filter_map(read).collect();
    firings.sort_by_key(|firing| std::cmp::Reverse(firing.at));
    firings
}

pub fn failure(project: &Project, adapter: &str, event: &str, error: &Error) {
    let line = |text: &str| text::one_line(&secrets::mask(text), 500);
    let (adapter, event, message) = (line(adapter), line(event), line(&error.message));
    let failure =
        Failure { at: Time::now(), adapter, event, message, advice: error.advice.clone() };
    append(project, &failure).logged();
}

fn append(project: &Project, failure: &Failure) -> Result<()> {
    let path = log_file(project);
    let mut log = files::lock(&path)?;
    let mut lines = Vec::new();
    if log.seek(SeekFrom::End(0)).at(&path)? > MAX_LOG_BYTES {
        log.seek(SeekFrom::End(-(MAX_LOG_BYTES / 2).cast_signed())).at(&path)?;
        std::io::Read::read_to_end(&mut log, &mut lines).at(&path)?;
        lines.drain(..memchr::memchr(b'\n', &lines).map_or(lines.len(), |end| end + 1));
        log.set_len(0).and_then(|()| log.rewind()).at(&path)?;
    }
    serde_json::to_writer(&mut lines, failure)?;
    lines.push(b'\n');
    log.write_all(&lines).at(&path)
}

/// Oldest first.
pub fn failures(project: &Project) -> Vec<Failure> {
    let log =
        files::read(&log_file(project), 2 * MAX_LOG_BYTES).logged().flatten().unwrap_or_default();
    log.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect()
}
