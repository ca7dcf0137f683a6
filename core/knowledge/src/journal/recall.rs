//! Turns as search, `ctx why`, a handoff and a record read them.

use std::fs;

use ctx_base::Result;
use ctx_base::time::Time;
use rusqlite::{OptionalExtension, Params, params};

use super::capture::TURN_COLUMNS;
use super::{FILE, Journal, Turn, with_suffix};
use crate::Project;

/// Changes with every write to the journal, and costs no more than two `stat`s.
pub fn stamp(project: &Project) -> String {
    let file = project.local_dir().join(FILE);
    let stamps = ["", "-wal"].map(|suffix| {
        let found =
            fs::metadata(with_suffix(&file, suffix)).ok().filter(|found| found.len() > 0)?;
        Some((found.len(), found.modified().ok()?))
    });
    format!("{stamps:?}")
}

impl Journal {
    /// Every turn's id, with a text that changes when the turn grows.
    pub fn turn_stamps(&self) -> Result<Vec<(i64, String)>> {
        self.stamps("ORDER BY id", [])
    }

    /// The same for the latest answered turns of the conversations other than `own`, in order.
    pub fn latest_turn_stamps(&self, own: &str, count: usize) -> Result<Vec<(i64, String)>> {
        let selection = "WHERE session NOT IN (SELECT id FROM sessions WHERE session_id = ?)
                         AND octet_length(assistant) > 0 ORDER BY id DESC LIMIT ?";
        Ok(self.stamps(selection, params![own, count as i64])?.into_iter().rev().collect())
    }

    fn stamps(&self, selection: &str, values: impl Params) -> Result<Vec<(i64, String)>> {
        let sql = format!(
            "SELECT id, concat_ws(' ', at, octet_length(user), octet_length(assistant),
                                  (SELECT count(*) FROM touches WHERE turn = id))
             FROM turns {selection}"
        );
        self.rows(&sql, values, |row| row.try_into())
    }

    /// A turn and up to `count` of its conversation's on either side, in order. A request that is
    /// still being worked on is left out.
    pub fn turns_around(&self, id: i64, count: u32) -> Result<Vec<Turn>> {
        let sql = format!(
            "WITH own AS (SELECT id, row_number() OVER (ORDER BY at, id) AS place FROM turns
                          WHERE session = (SELECT session FROM turns WHERE id = ?1))
             SELECT {TURN_COLUMNS} WHERE turns.id IN (
                 SELECT id FROM own WHERE abs(place - (SELECT place FROM own WHERE id = ?1)) <= ?2)
             AND NOT (open AND assistant = '' AND turns.id = (SELECT max(id) FROM own))
             ORDER BY at, turns.id"
        );
        self.rows(&sql, (id, count), Turn::read)
    }

    pub fn started_at(&self, session_id: &str) -> Result<Option<Time>> {
        let select = "SELECT min(started_at) FROM sessions WHERE session_id = ?";
        Ok(self.sql().query_row(select, [session_id], |row| row.get(0))?)
    }

    pub fn recalled_turn(&self, id: i64) -> Result<Option<Turn>> {
        let sql = format!("SELECT {TURN_COLUMNS} WHERE turns.id = ?");
        Ok(self.sql().prepare_cached(&sql)?.query_row([id], Turn::read).optional()?)
    }

    /// The latest turn in each conversation that touched a file or a folder, newest first.
    pub fn turns_touching(&self, path: &str, limit: usize) -> Result<Vec<Turn>> {
        let sql = format!(
            "SELECT {TURN_COLUMNS} WHERE turns.id IN (
                 SELECT max(turn) FROM touches JOIN turns ON turns.id = turn
                 WHERE ?1 = '' OR instr(path || '/', ?1 || '/') = 1 GROUP BY session)
             ORDER BY at DESC, turns.id DESC LIMIT ?2"
        );
        self.rows(&sql, (path, limit as i64), Turn::read)
    }

    /// The conversation that spoke last in this checkout and on its branch, other than `own`. One
    /// that is in the middle of a turn is still running, and is passed over.
    pub fn last_conversation(&self, project: &Project, own: &str) -> Result<Option<String>> {
        let select = "SELECT session_id FROM (
                SELECT id, session_id, updated_at FROM sessions
                WHERE session_id != ?1 AND branch IS ?2 AND ifnull(checkout, ?3) = ?3
                  AND NOT (SELECT open FROM turns WHERE session = sessions.id ORDER BY at DESC, id DESC LIMIT 1)
                ORDER BY updated_at DESC, id DESC LIMIT 20) AS latest
            ORDER BY updated_at DESC, (SELECT max(id) FROM turns WHERE session = latest.id) DESC";
        let values = params![own, project.branch(), project.checkout().to_string_lossy()];
        Ok(self.sql().query_row(select, values, |row| row.get(0)).optional()?)
    }

    /// A conversation's first turn and its `last` few, in order.
    pub fn first_and_last_turns(&self, session_id: &str, last: usize) -> Result<Vec<Turn>> {
        let sql = format!("WITH own AS (SELECT id, at FROM turns WHERE session IN (SELECT id FROM sessions WHERE session_id = ?1))
             SELECT {TURN_COLUMNS}
             WHERE turns.id IN (SELECT id FROM (SELECT id FROM own ORDER BY at DESC, id DESC LIMIT ?2)
                                UNION SELECT id FROM (SELECT id FROM own ORDER BY at, id LIMIT 1))
             ORDER BY at, turns.id");
        self.rows(&sql, (session_id, last as i64), Turn::read)
    }
}
