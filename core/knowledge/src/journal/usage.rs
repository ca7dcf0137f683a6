//! Counts of the pages that agents were given and that were read.

use std::collections::HashMap;

use ctx_base::Result;
use ctx_base::time::Time;
use rusqlite::params;
use schemars::JsonSchema;
use serde::Serialize;

use super::Journal;

/// An MCP call does not name its conversation, so a read counts for a page given this recently.
const READ_WINDOW_SECONDS: i64 = 3600;

#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
pub struct PageUsage {
    /// How often an agent was given the page without asking.
    pub given: u32,
    /// How often it was opened with `ctx read` or `ctx_read`.
    pub read: u32,
    /// How often that happened within an hour after it was given.
    pub read_after_given: u32,
}

impl Journal {
    pub(super) fn count_given(&self, path: &str, time: Time) -> Result<()> {
        let mut count = self.sql().prepare_cached(
            "INSERT INTO page_usage (path, given, unread_since) VALUES (?1, 1, ?2)
             ON CONFLICT DO UPDATE SET given = given + 1, unread_since = ?2",
        )?;
        Ok(count.execute(params![path, time]).map(drop)?)
    }

    pub fn count_read(&self, path: &str) -> Result<()> {
        let count = "INSERT INTO page_usage (path, read) VALUES (?1, 1)
            ON CONFLICT DO UPDATE SET read = read + 1, unread_since = NULL,
                read_after_given = read_after_given + coalesce(unread_since >= ?2, 0)";
        let earliest = Time::now().seconds() - READ_WINDOW_SECONDS;
        Ok(self.sql().execute(count, params![path, earliest]).map(drop)?)
    }

    pub fn page_usage(&self) -> Result<HashMap<String, PageUsage>> {
        let sql = "SELECT path, given, read, read_after_given FROM page_usage";
        self.rows(sql, [], |row| {
            let (path, given, read, read_after_given) = row.try_into()?;
            Ok((path, PageUsage { given, read, read_after_given }))
        })
    }

    /// For each conversation whose injections are still kept, their bytes. The smallest is first.
    pub fn injected_bytes(&self) -> Result<Vec<u32>> {
        let sql = "SELECT sum(octet_length(text)) FROM injections GROUP BY session_id ORDER BY 1";
        self.rows(sql, [], |row| row.get(0))
    }
}
