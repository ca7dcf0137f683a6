//! Conversations and their turns.

use ctx_base::Result;
use ctx_base::time::Time;
use rusqlite::{Row, params};

use super::Journal;

#[derive(Clone, Debug)]
pub struct Session {
    pub id: i64,
    pub agent: String,
    /// The agent's own name for the conversation.
    pub session_id: String,
    pub branch: Option<String>,
    pub started_at: Time,
    pub updated_at: Time,
    pub turns: u32,
    /// The turns that hooks captured and no source page has distilled yet.
    pub pending: u32,
}

#[derive(Clone, Debug)]
pub struct Turn {
    pub id: i64,
    pub at: Time,
    pub imported: bool,
    pub distilled: bool,
    pub user: String,
    pub assistant: String,
    /// Relative to the project.
    pub files: Vec<String>,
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
    /// `subject` keeps it for as long as it goes on, so of two that fire in turn exactly one counts.
    /// On one route, only an equal `stamp` makes an echo.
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
