//! Shell commands that failed, until they become a proposal or work after all.

use std::collections::BTreeSet;

use ctx_base::Result;
use ctx_base::time::Time;
use rusqlite::params;

use super::Journal;

#[derive(Clone, Debug)]
pub struct Failure {
    pub command: String,
    pub agent: String,
    pub session_id: String,
    pub at: Time,
    pub exit_code: Option<i32>,
    pub output: String,
    /// A command that worked soon after, in the same conversation.
    pub remedy: Option<String>,
}

impl Journal {
    /// Also drops the failures from before `keep_since`.
    pub fn add_failure(&self, failure: &Failure, keep_since: Time) -> Result<()> {
        let Failure { command, agent, session_id, at, exit_code, output, remedy } = failure;
        self.write(|sql| {
            sql.execute("DELETE FROM failures WHERE at < ?", [keep_since])?;
            sql.execute(
                "INSERT INTO failures (command, agent, session_id, at, exit_code, output, remedy)
                 VALUES (?, ?, ?, ?, ?, ?, ?)",
                params![command, agent, session_id, at, exit_code, output, remedy],
            )?;
            Ok(())
        })
    }

    /// Oldest first.
    pub fn failures_of(&self, command: &str) -> Result<Vec<Failure>> {
        let sql = "SELECT command, agent, session_id, at, exit_code, output, remedy
             FROM failures WHERE command = ? ORDER BY id";
        self.rows(sql, [command], |row| {
            let (command, agent, session_id, at, exit_code, output, remedy) = row.try_into()?;
            Ok(Failure { command, agent, session_id, at, exit_code, output, remedy })
        })
    }

    /// Each command that failed in a conversation since then, with the remedy of its last failure.
    pub fn recent_failures(
        &self,
        session_id: &str,
        since: Time,
    ) -> Result<Vec<(String, Option<String>)>> {
        let sql = "SELECT command, remedy, max(id) FROM failures
             WHERE at >= ? AND session_id = ? GROUP BY command";
        self.rows(sql, (since, session_id), |row| row.try_into())
    }

    pub fn set_remedy(&self, session_id: &str, command: &str, remedy: &str) -> Result<()> {
        let sql = "UPDATE failures SET remedy = ? WHERE command = ? AND session_id = ?";
        Ok(self.sql().execute(sql, [remedy, command, session_id]).map(drop)?)
    }

    /// Says whether there were any.
    pub fn clear_failures_of(&self, command: &str) -> Result<bool> {
        Ok(self.sql().execute("DELETE FROM failures WHERE command = ?", [command])? > 0)
    }

    /// Those of one conversation, or all. Gives their commands.
    pub fn forget_failures(&self, session_id: Option<&str>) -> Result<BTreeSet<String>> {
        let sql = "DELETE FROM failures WHERE ?1 IS NULL OR session_id = ?1 RETURNING command";
        self.rows(sql, [session_id], |row| row.get(0))
    }
}
