//! Conversations and their turns.

use ctx_base::Result;
use ctx_base::time::Time;
use rusqlite::{Row, params};
use schemars::JsonSchema;
use serde::Serialize;

use super::Journal;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Session {
    #[serde(skip)]
    pub id: i64,
    /// The agent's own name for the conversation.
    pub session_id: String,
    pub agent: String,
    #[serde(skip)]
    pub branch: Option<String>,
    #[serde(skip)]
    pub started_at: Time,
    pub updated_at: Time,
    pub turns: u32,
    /// The turns that hooks captured and no source page has distilled yet.
    pub pending: u32,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Turn {
    #[serde(skip)]
    pub id: i64,
    pub at: Time,
    pub user: String,
    /// Empty while the turn runs, and if it was interrupted.
    pub assistant: String,
    /// The files that the agent wrote, from the project's root.
    pub files: Vec<String>,
    pub imported: bool,
    pub distilled: bool,
}

impl Journal {
    /// Newest first.
    pub fn sessions(&self) -> Result<Vec<Session>> {
        let mut query = self.sql().prepare(
            "SELECT sessions.id, agent, session_id, branch, updated_at, count(*),
                    count(*) FILTER (WHERE NOT (distilled OR imported)), started_at
             FROM sessions JOIN turns ON session = sessions.id
             GROUP BY sessions.id ORDER BY updated_at DESC, sessions.id DESC",
        )?;
        let session = |row: &Row| {
            Ok(Session {
                id: row.get(0)?,
                agent: row.get(1)?,
                session_id: row.get(2)?,
                branch: row.get(3)?,
                started_at: row.get(7)?,
                updated_at: row.get(4)?,
                turns: row.get(5)?,
                pending: row.get(6)?,
            })
        };
        Ok(query.query_map([], session)?.collect::<Result<_, _>>()?)
    }

    /// In the order of the conversation.
    pub fn turns(&self, session: i64) -> Result<Vec<Turn>> {
        let mut query = self.sql().prepare_cached(
            "SELECT id, at, imported, distilled, user, assistant,
                    (SELECT group_concat(path, char(10)) FROM touches WHERE turn = id)
             FROM turns WHERE session = ? ORDER BY at, id",
        )?;
        let turn = |row: &Row| {
            let files: Option<String> = row.get(6)?;
            Ok(Turn {
                id: row.get(0)?,
                at: row.get(1)?,
                imported: row.get(2)?,
                distilled: row.get(3)?,
                user: row.get(4)?,
                assistant: row.get(5)?,
                files: files.unwrap_or_default().lines().map(str::to_owned).collect(),
            })
        };
        Ok(query.query_map(params![session], turn)?.collect::<Result<_, _>>()?)
    }

    /// Deletes sessions with their turns. After a [`Journal::checkpoint`] no file holds their text.
    pub fn forget(&self, sessions: &[Session]) -> Result<()> {
        self.write(|transaction| {
            let mut delete = transaction.prepare("DELETE FROM sessions WHERE id = ?")?;
            for session in sessions {
                delete.execute([session.id])?;
            }
            Ok(())
        })
    }

    /// Whether another set of hooks has just delivered this event. The first `route` to deliver a
    /// `subject` owns it while it keeps delivering, so of two sets of hooks exactly one counts.
    /// On the same route, an event is a duplicate only if its `stamp` is equal.
    pub fn is_echo(&self, subject: &str, route: &str, stamp: Option<&str>) -> Result<bool> {
        const KEPT_FOR_SECONDS: i64 = 10;
        let now = Time::now().seconds();
        self.write(|transaction| {
            transaction.execute("DELETE FROM deliveries WHERE at < ?", [now - KEPT_FOR_SECONDS])?;
            let taken = transaction.execute(
                "INSERT INTO deliveries VALUES (?1, ?2, ?3, ?4)
                 ON CONFLICT DO UPDATE SET stamp = ?3, at = ?4
                 WHERE route = ?2 AND (?3 IS NULL OR stamp IS NOT ?3)",
                params![subject, route, stamp, now],
            )?;
            Ok(taken == 0)
        })
    }
}
