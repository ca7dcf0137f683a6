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
    #[serde(skip)]
    pub agent: String,
    #[serde(skip)]
    pub session_id: String,
    #[serde(skip)]
    pub branch: Option<String>,
    pub at: Time,
    pub user: String,
    /// Empty while the turn runs, and if it was interrupted.
    pub assistant: String,
    /// The files that the agent wrote, from the project's root.
    pub files: Vec<String>,
    pub imported: bool,
    pub distilled: bool,
}

pub(super) const TURN_COLUMNS: &str = "turns.id, agent, session_id, branch, at, user, assistant,
    imported, distilled, (SELECT group_concat(path, char(10)) FROM touches WHERE turn = turns.id)
    FROM turns JOIN sessions ON sessions.id = turns.session";

impl Turn {
    pub(super) fn read(row: &Row) -> rusqlite::Result<Self> {
        let (id, agent, session_id, branch, at, user, assistant, imported, distilled) =
            row.try_into()?;
        let files: Option<String> = row.get(9)?;
        let files = files.unwrap_or_default().lines().map(str::to_owned).collect();
        Ok(Self { id, agent, session_id, branch, at, user, assistant, files, imported, distilled })
    }
}

impl Journal {
    /// Newest first.
    pub fn sessions(&self) -> Result<Vec<Session>> {
        let sql = "SELECT sessions.id, agent, session_id, branch, started_at, updated_at, count(*),
                    count(*) FILTER (WHERE NOT (distilled OR imported))
             FROM sessions JOIN turns ON session = sessions.id
             GROUP BY sessions.id ORDER BY updated_at DESC, sessions.id DESC";
        self.rows(sql, [], |row| {
            let (id, agent, session_id, branch, started_at, updated_at, turns, pending) =
                row.try_into()?;
            Ok(Session { id, agent, session_id, branch, started_at, updated_at, turns, pending })
        })
    }

    /// In the order of the conversation.
    pub fn turns(&self, session: i64) -> Result<Vec<Turn>> {
        let sql = format!("SELECT {TURN_COLUMNS} WHERE session = ? ORDER BY at, turns.id");
        self.rows(&sql, [session], Turn::read)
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
