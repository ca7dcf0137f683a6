//! The record of what agents were given unasked.

use std::collections::HashSet;

use ctx_base::Result;
use ctx_base::time::Time;
use rusqlite::params;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Journal;

const KEPT_INJECTIONS: i64 = 500;

/// A text that an agent was given unasked.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Injection {
    pub time: Time,
    pub agent: String,
    pub session_id: String,
    /// start, handoff, prompt, conversation, commit or edit.
    pub kind: String,
    pub reasons: Vec<InjectionReason>,
    pub text: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct InjectionReason {
    /// A page, `journal/<session>` for a handoff, `journal/<session>/<turn>` or `commit/<sha>`.
    pub path: String,
    pub why: String,
}

impl Journal {
    pub fn record_injection(&self, injection: &Injection) -> Result<()> {
        // On its own, each page's count would be a transaction.
        if self.sql().is_autocommit() {
            return self.write(|_| self.record_injection(injection));
        }
        let mut pages = injection.reasons.iter().filter(|reason| reason.path.ends_with(".md"));
        pages.try_for_each(|page| self.count_given(&page.path, injection.time))?;
        let Injection { time, agent, session_id, kind, reasons, text } = injection;
        self.sql().execute(
            "INSERT INTO injections (at, agent, session_id, kind, reasons, text) VALUES (?, ?, ?, ?, ?, ?)",
            params![time, agent, session_id, kind, serde_json::to_string(reasons)?, text],
        )?;
        let oldest_kept = self.sql().last_insert_rowid() - KEPT_INJECTIONS;
        if oldest_kept > 0 {
            self.sql().execute("DELETE FROM injections WHERE id <= ?", [oldest_kept])?;
        }
        Ok(())
    }

    /// The pages or records that a conversation was given in this way, and still holds.
    pub fn injected_pages(&self, session_id: &str, kind: &str) -> Result<HashSet<String>> {
        let sql = "SELECT DISTINCT value ->> 'path' FROM injections, json_each(reasons)
             WHERE session_id = ? AND kind = ? AND held";
        self.rows(sql, [session_id, kind], |row| row.get(0))
    }

    /// Erases every text that gave one of these pages.
    pub fn forget_injections_of(&self, pages: &[&crate::page::PagePath]) -> Result<()> {
        let forget = "DELETE FROM injections WHERE instr(reasons, ?1) OR instr(text, ?1)";
        pages.iter().try_for_each(|page| self.sql().execute(forget, [page.as_str()]).map(drop))?;
        self.checkpoint()
    }

    pub fn note_compaction(&self, session_id: &str) -> Result<()> {
        self.sql().execute("UPDATE injections SET held = 0 WHERE session_id = ?", [session_id])?;
        Ok(())
    }

    /// Newest first. `session` is an id or its start.
    pub fn injections(&self, session: &str, limit: usize) -> Result<Vec<Injection>> {
        let sql = "SELECT at, agent, session_id, kind, text, reasons FROM injections
             WHERE substr(session_id, 1, length(?1)) = ?1 ORDER BY id DESC LIMIT ?2";
        self.rows(sql, (session, limit as i64), |row| {
            let (time, agent, session_id, kind, text) = row.try_into()?;
            let reasons = serde_json::from_str(&row.get::<_, String>(5)?).unwrap_or_default();
            Ok(Injection { time, agent, session_id, kind, reasons, text })
        })
    }
}
