//! Writes the turns of one conversation, inside one transaction.

use ctx_base::Result;
use ctx_base::time::Time;
use rusqlite::{Connection, OptionalExtension, Params, params};

const MAX_PATH_BYTES: usize = 4096;

/// A conversation as its agent names it.
#[derive(Clone, Debug, Default)]
pub struct Conversation<'a> {
    pub agent: &'a str,
    /// Other agents under whose name the same conversation may be recorded already.
    pub also_as: &'a [String],
    pub session_id: &'a str,
    pub branch: Option<String>,
    /// The worktree that it runs in, where that is known.
    pub checkout: Option<String>,
    pub model: Option<String>,
    pub transcript: Option<String>,
}

/// A stored turn, with the fields that identify it when a hook repeats or a transcript is read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recorded {
    /// 0 until it is saved.
    pub id: i64,
    /// In seconds since 1970.
    pub at: i64,
    pub imported: bool,
    /// The agent's id of the turn.
    pub key: Option<String>,
    /// The time that the agent gave the event which made this row.
    pub event_time: Option<String>,
    /// A hash that identifies the turn in a transcript, once it was found in one.
    pub fingerprint: Option<String>,
    /// A hash of that transcript's path.
    pub origin: Option<String>,
    /// The turn has not ended yet.
    pub open: bool,
    /// A prompt hook began it.
    pub prompted: bool,
    /// A hook gave the answer, so a transcript may only add to it.
    pub finished: bool,
    pub user: String,
    pub assistant: String,
}

pub struct Recorder<'a> {
    sql: &'a Connection,
    conversation: &'a Conversation<'a>,
    /// The session is created with its first turn.
    session: Option<i64>,
    /// The transcript that an earlier event named.
    pub transcript: Option<String>,
    saved_span: Option<(i64, i64)>,
}

impl<'a> Recorder<'a> {
    pub fn new(sql: &'a Connection, conversation: &'a Conversation<'a>) -> Result<Self> {
        let find = "SELECT id, transcript FROM sessions WHERE session_id = ? AND agent = ?";
        let mut find = sql.prepare_cached(find)?;
        let Conversation { agent, also_as, session_id, .. } = *conversation;
        let mut found =
            [agent].into_iter().chain(also_as.iter().map(String::as_str)).filter_map(|agent| {
                find.query_row([session_id, agent], |row| row.try_into()).optional().transpose()
            });
        let (session, transcript) = found.next().transpose()?.unwrap_or_default();
        Ok(Self { sql, conversation, session, transcript, saved_span: None })
    }

    /// The last turns, in order.
    pub fn latest(&self, count: u32) -> Result<Vec<Recorded>> {
        let mut turns =
            self.select("session = ? ORDER BY at DESC, id DESC LIMIT ?", (self.session, count))?;
        turns.reverse();
        Ok(turns)
    }

    /// The turns that were not found in this transcript yet, in order. With `after`, only those
    /// that were recorded after that id.
    pub fn not_from(&self, origin: &str, after: Option<i64>) -> Result<Vec<Recorded>> {
        // A unary plus keeps SQLite from using that column's index.
        let narrowing =
            if after.is_some() { "+session = ? AND id > ?" } else { "session = ? AND +id > ?" };
        let condition = format!("{narrowing} AND origin IS NOT ? ORDER BY at, id");
        self.select(&condition, (self.session, after.unwrap_or_default(), origin))
    }

    /// The id of the latest turn of any conversation.
    pub fn last_id(&self) -> Result<i64> {
        let mut select = self.sql.prepare_cached("SELECT ifnull(max(id), 0) FROM turns")?;
        Ok(select.query_row([], |row| row.get(0))?)
    }

    pub fn with_id(&self, id: i64) -> Result<Option<Recorded>> {
        Ok(self.select("id = ?", [id])?.pop())
    }

    /// The turn with the same fingerprint.
    pub fn same_as(&self, turn: &Recorded) -> Result<Option<Recorded>> {
        // The plus keeps SQLite from walking the whole session through its index.
        Ok(self.select("mark = ? AND +session = ?", (&turn.fingerprint, self.session))?.pop())
    }

    /// Whether another conversation has this very turn.
    pub fn is_elsewhere(&self, turn: &Recorded) -> Result<bool> {
        let find = "SELECT 1 FROM turns WHERE mark = ? AND assistant = ? AND session IS NOT ?";
        Ok(self.sql.prepare_cached(find)?.exists((
            &turn.fingerprint,
            &turn.assistant,
            self.session,
        ))?)
    }

    fn select(&self, condition: &str, values: impl Params) -> Result<Vec<Recorded>> {
        if self.session.is_none() {
            return Ok(Vec::new());
        }
        let columns =
            "id, at, imported, key, stamp, mark, origin, open, prompted, settled, user, assistant";
        let mut query =
            self.sql.prepare_cached(&format!("SELECT {columns} FROM turns WHERE {condition}"))?;
        let turns = query.query_map(values, |row| {
            Ok(Recorded {
                id: row.get(0)?,
                at: row.get(1)?,
                imported: row.get(2)?,
                key: row.get(3)?,
                event_time: row.get(4)?,
                fingerprint: row.get(5)?,
                origin: row.get(6)?,
                open: row.get(7)?,
                prompted: row.get(8)?,
                finished: row.get(9)?,
                user: row.get(10)?,
                assistant: row.get(11)?,
            })
        })?;
        Ok(turns.collect::<Result<_, _>>()?)
    }

    /// Adds a turn and gives it its id, or updates one that has an id.
    pub fn save(&mut self, turn: &mut Recorded) -> Result<()> {
        let until = if turn.imported { turn.at } else { Time::now().seconds() };
        let (first, last) = self.saved_span.unwrap_or((turn.at, until));
        self.saved_span = Some((first.min(turn.at), last.max(until)));
        let session = self.session(turn.at)?;
        let Recorded { fingerprint, origin, open, finished, user, assistant, .. } = &*turn;
        let changing = params![fingerprint, origin, open, finished, user, assistant];
        if turn.id == 0 {
            let mut insert = self.sql.prepare_cached(
                "INSERT INTO turns (mark, origin, open, settled, user, assistant,
                                    session, at, imported, key, stamp, prompted)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            )?;
            let Recorded { at, imported, key, event_time, prompted, .. } = &*turn;
            let fixed = params![session, at, imported, key, event_time, prompted];
            turn.id = insert.insert(&*[changing, fixed].concat())?;
        } else {
            let mut update = self.sql.prepare_cached(
                "UPDATE turns SET (mark, origin, open, settled, user, assistant) = (?, ?, ?, ?, ?, ?)
                 WHERE id = ?",
            )?;
            update.execute(&*[changing, params![turn.id]].concat())?;
        }
        Ok(())
    }

    pub fn delete(&self, turn: i64) -> Result<()> {
        Ok(self.sql.execute("DELETE FROM turns WHERE id = ?", [turn]).map(drop)?)
    }

    fn session(&mut self, at: i64) -> Result<i64> {
        if let Some(session) = self.session {
            return Ok(session);
        }
        let insert = "INSERT INTO sessions (agent, session_id, started_at, updated_at) VALUES (?1, ?2, ?3, ?3)";
        let Conversation { agent, session_id, .. } = self.conversation;
        Ok(*self.session.insert(self.sql.prepare_cached(insert)?.insert((agent, session_id, at))?))
    }

    /// Notes files that a turn wrote, as paths from the project's root.
    pub fn touch(&self, turn: i64, files: &[String]) -> Result<()> {
        let insert = "INSERT OR IGNORE INTO touches VALUES (?, ?)";
        let is_storable = |file: &&String| file.len() <= MAX_PATH_BYTES && !file.contains('\n');
        for file in files.iter().filter(is_storable) {
            self.sql.prepare_cached(insert)?.execute((turn, file))?;
        }
        Ok(())
    }

    /// Brings the session's own row up to date.
    pub fn finish(self) -> Result<()> {
        let Some((first, last)) = self.saved_span else { return Ok(()) };
        let Conversation { branch, checkout, model, transcript, .. } = self.conversation;
        let mut update = self.sql.prepare_cached(
            "UPDATE sessions SET started_at = min(started_at, ?), updated_at = max(updated_at, ?),
                 branch = ifnull(?, branch), checkout = ifnull(?, checkout),
                 model = ifnull(?, model), transcript = ifnull(?, transcript)
             WHERE id = ?",
        )?;
        update.execute(params![first, last, branch, checkout, model, transcript, self.session])?;
        Ok(())
    }
}
