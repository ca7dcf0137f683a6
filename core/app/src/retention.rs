//! Deletes old conversations from the journal, for a person who has set `keep_turns_days`.

use ctx_base::time::Time;
use ctx_base::{Result, files};
use ctx_knowledge::Project;
use ctx_knowledge::cache::Cache;

use crate::capture::{self, Selection};

const SECONDS_IN_A_DAY: i64 = 24 * 60 * 60;

/// At most once a day, since the search index has to be built again afterwards.
pub fn delete_expired_turns(project: &Project) -> Result<()> {
    if !project.settings_file().exists() {
        return Ok(());
    }
    let Some(days) = project.config()?.keep_turns_days else { return Ok(()) };
    let (last_run, today) =
        (Cache::LastExpiry.path(project), format!("{} {days}", Time::now().date()));
    if std::fs::read(&last_run).is_ok_and(|last| last == today.as_bytes()) {
        return Ok(());
    }
    files::write_derived(&last_run, today)?;
    let before =
        Time::from_seconds(Time::now().seconds() - i64::from(days.get()) * SECONDS_IN_A_DAY);
    let expired = Selection { before: Some(before), ..Selection::default() };
    if capture::forget(project, &expired, true)?.sessions > 0 {
        capture::forget(project, &expired, false)?;
    }
    Ok(())
}
