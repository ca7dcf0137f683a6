//! What decides whether an agent is reminded to write a page. A reminder is recorded as an
//! injection whose reason names the turn in which it was given.

use ctx_base::Result;

use super::{InjectionReason, Journal};

/// The turn of each recorded reminder, with its conversation.
const REMINDERS: &str =
    "SELECT session_id, CAST(substr(reasons ->> '$[0].path', 6) AS INTEGER) AS turn
    FROM injections WHERE kind = 'reminder'";

/// The opening words of a turn that hooks captured.
pub struct Opening {
    pub turn: i64,
    /// In seconds since 1970.
    pub at: i64,
    /// False for what the person said in the middle of a turn.
    pub is_prompt: bool,
    pub words: String,
}

impl Opening {
    /// The reason to record for a reminder in this turn.
    pub fn reason(&self, why: &str) -> InjectionReason {
        InjectionReason { path: format!("turn/{}", self.turn), why: why.to_owned() }
    }
}

impl Journal {
    /// The turns in which a conversation got a reminder.
    pub fn reminded_turns(&self, session_id: &str) -> Result<Vec<i64>> {
        let select = format!("SELECT turn FROM ({REMINDERS}) WHERE session_id = ?");
        self.rows(&select, [session_id], |row| row.get(0))
    }

    /// A conversation's last turns, in order.
    pub fn openings(&self, session_id: &str, limit: u32) -> Result<Vec<Opening>> {
        let select = "SELECT id, at, prompted, substr(user, 1, 600) FROM turns
             WHERE session = (SELECT max(id) FROM sessions WHERE session_id = ?) AND NOT imported
             ORDER BY at DESC, id DESC LIMIT ?";
        let mut openings: Vec<_> = self.rows(select, (session_id, limit), |row| {
            let (turn, at, is_prompt, words) = row.try_into()?;
            Ok(Opening { turn, at, is_prompt, words })
        })?;
        openings.reverse();
        Ok(openings)
    }

    /// How many reminders came with the project's last so many prompts, in any conversation.
    pub fn recent_reminders(&self, prompts: u32) -> Result<u32> {
        // The bound on the id keeps this from walking through a large import.
        let select = format!(
            "SELECT count(*) FROM ({REMINDERS}) WHERE turn >= (SELECT min(id) FROM (
                 SELECT id FROM turns WHERE prompted AND id > (SELECT max(id) FROM turns) - 5 * ?1
                 ORDER BY id DESC LIMIT ?1))"
        );
        Ok(self.sql().query_row(&select, [prompts], |row| row.get(0))?)
    }
}
