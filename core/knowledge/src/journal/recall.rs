//! Turns as search, `ctx why` and a handoff read them.

use std::fs;

use ctx_base::Result;
use ctx_base::time::Time;
use rusqlite::{OptionalExtension, Row, params};

use super::{FILE, Journal, with_suffix};
use crate::Project;

const TURN_COLUMNS: &str = "turns.id, agent, session_id, branch, at, user, assistant,
    (SELECT group_concat(path, char(10)) FROM touches WHERE turn = turns.id)
    FROM turns JOIN sessions ON sessions.id = turns.session";

/// A turn with the conversation that it belongs to.
#[derive(Clone, Debug)]
pub struct RecalledTurn {
    pub id: i64,
    pub agent: String,
    pub session_id: String,
    pub branch: Option<String>,
    pub at: Time,
    pub user: String,
    pub assistant: String,
    pub files: Vec<String>,
}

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
        let mut select = self.sql().prepare(
            "SELECT id, concat_ws(' ', at, octet_length(user), octet_length(assistant),
                                  (SELECT count(*) FROM touches WHERE turn = id))
             FROM turns ORDER BY id",
        )?;
        let rows = select.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    pub fn recalled_turn(&self, id: i64) -> Result<Option<RecalledTurn>> {
        let sql = format!("SELECT {TURN_COLUMNS} WHERE turns.id = ?");
        Ok(self.sql().prepare_cached(&sql)?.query_row([id], recalled).optional()?)
    }

    /// The latest turn in each conversation that touched a file or a folder, newest first.
    pub fn turns_touching(&self, path: &str, limit: usize) -> Result<Vec<RecalledTurn>> {
        let mut select = self.sql().prepare(&format!(
            "SELECT {TURN_COLUMNS} WHERE turns.id IN (
                 SELECT max(turn) FROM touches JOIN turns ON turns.id = turn
                 WHERE ?1 = '' OR instr(path || '/', ?1 || '/') = 1 GROUP BY session)
             ORDER BY at DESC, turns.id DESC LIMIT ?2"
        ))?;
        Ok(select.query_map(params![path, limit as i64], recalled)?.collect::<Result<_, _>>()?)
    }

    /// The first turn and the last few of the conversation that spoke last, in order. The
    /// conversation `own` comes before all others or after them, and only once it has an answer.
    pub fn last_conversation(
        &self,
        own: &str,
        prefers_own: bool,
        last: usize,
    ) -> Result<Vec<RecalledTurn>> {
        let mut select = self.sql().prepare(&format!(
            "WITH chosen AS (
                 SELECT id FROM sessions WHERE EXISTS (
                     SELECT 1 FROM turns
                     WHERE session = sessions.id AND (session_id != ?1 OR assistant != ''))
                 ORDER BY (session_id = ?1) = ?3 DESC, updated_at DESC,
                          (SELECT max(id) FROM turns WHERE session = sessions.id) DESC LIMIT 1),
             own AS (SELECT id, at FROM turns WHERE session IN chosen)
             SELECT {TURN_COLUMNS}
             WHERE turns.id IN (SELECT id FROM own ORDER BY at DESC, id DESC LIMIT ?2)
                OR turns.id IN (SELECT id FROM own ORDER BY at, id LIMIT 1)
             ORDER BY at, turns.id"
        ))?;
        Ok(select
            .query_map(params![own, last as i64, prefers_own], recalled)?
            .collect::<Result<_, _>>()?)
    }
}

fn recalled(row: &Row) -> rusqlite::Result<RecalledTurn> {
    let files: Option<String> = row.get(7)?;
    Ok(RecalledTurn {
        id: row.get(0)?,
        agent: row.get(1)?,
        session_id: row.get(2)?,
        branch: row.get(3)?,
        at: row.get(4)?,
        user: row.get(5)?,
        assistant: row.get(6)?,
        files: files.unwrap_or_default().lines().map(str::to_owned).collect(),
    })
}
