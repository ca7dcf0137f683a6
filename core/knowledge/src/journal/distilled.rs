//! Which turns a source page covers already.

use std::collections::HashMap;

use ctx_base::Result;
use ctx_base::time::Time;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::Journal;

const FRESH_SECONDS: i64 = 6 * 60 * 60;

/// The turns of one conversation that no source page covers.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "CapturedSession")]
pub struct Pending {
    /// The conversation's row.
    #[serde(skip)]
    pub id: i64,
    #[serde(skip)]
    pub last_turn: i64,
    pub session_id: String,
    pub turns: u32,
    pub updated_at: Time,
    pub fresh: bool,
}

pub fn is_fresh(time: Time) -> bool {
    Time::now().seconds() - time.seconds() < FRESH_SECONDS
}

impl Journal {
    /// Newest first. Imported turns count only for a conversation that is asked for by name.
    pub fn undistilled(&self, named: Option<&str>) -> Result<Vec<Pending>> {
        let sql = "SELECT session, session_id, count(*), max(turns.id), max(at)
             FROM turns JOIN sessions ON sessions.id = session
             WHERE distilled = 0 AND (imported = 0 OR session_id = ?)
             GROUP BY session ORDER BY 5 DESC, 4 DESC";
        self.rows(sql, [named], |row| {
            let (id, session_id, turns, last_turn, updated_at) = row.try_into()?;
            Ok(Pending {
                id,
                last_turn,
                session_id,
                turns,
                updated_at,
                fresh: is_fresh(updated_at),
            })
        })
    }

    /// The row of each conversation that was active since then and is in a turn, with that turn.
    pub fn running_turns(&self, since: i64) -> Result<Vec<(i64, i64)>> {
        let sql = "SELECT session, turns.id FROM sessions JOIN turns
             ON turns.id = (SELECT id FROM turns WHERE session = sessions.id ORDER BY at DESC, id DESC LIMIT 1)
             WHERE updated_at >= ? AND open AND NOT imported";
        self.rows(sql, [since], |row| row.try_into())
    }

    /// Notes a page that was written through ctx, which no edit tool of the turn shows.
    pub fn note_page_write(&self, turn: i64, file: &str) -> Result<()> {
        self.sql().execute("INSERT OR IGNORE INTO page_writes VALUES (?, ?)", (turn, file))?;
        Ok(())
    }

    /// For each file in a folder, the conversations that wrote it in a turn which is not distilled.
    pub fn undistilled_writes(&self, folder: &str) -> Result<HashMap<String, Vec<i64>>> {
        let sql = "SELECT DISTINCT path, session
             FROM (SELECT turn, path FROM touches UNION ALL SELECT turn, path FROM page_writes)
             JOIN turns ON turns.id = turn
             WHERE path GLOB ? || '/*' AND NOT distilled";
        let writes: Vec<(String, i64)> = self.rows(sql, [folder], |row| row.try_into())?;
        Ok(writes.into_iter().into_group_map())
    }

    /// Takes each conversation's row with the last turn to mark.
    pub fn mark_distilled(&self, up_to: impl IntoIterator<Item = (i64, i64)>) -> Result<()> {
        self.write(|transaction| {
            let mark = "UPDATE turns SET distilled = 1 WHERE session = ? AND id <= ?";
            Ok(up_to.into_iter().try_for_each(|ids| transaction.execute(mark, ids).map(drop))?)
        })
    }
}
