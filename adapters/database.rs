//! For agents that keep all their conversations in one SQLite file. A position is a session's row.

use std::io;
use std::path::{Path, PathBuf};

use ctx_plugin_api::transcript::{Batch, Reading, Turns};
use rusqlite::{Connection, OpenFlags};

pub fn open(path: &Path) -> rusqlite::Result<Connection> {
    Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
}

/// Reads the next wanted session. `sessions` selects the row, id and folder of those from row `?1`
/// on, in order, and `read_session` reads one of them.
pub fn next_session(
    reading: &Reading,
    sessions: &str,
    read_session: fn(&Connection, &str, &mut Turns) -> rusqlite::Result<()>,
) -> io::Result<Batch> {
    let read = || -> rusqlite::Result<Batch> {
        let database = open(&reading.path)?;
        let mut statement = database.prepare(sessions)?;
        let mut rows = statement.query([reading.position.cast_signed()])?;
        while let Some(row) = rows.next()? {
            let folder = row.get::<_, Option<String>>(2)?.map(PathBuf::from);
            if reading.wants(folder.as_deref()) {
                let session: String = row.get(1)?;
                let mut turns = Turns::default();
                read_session(&database, &session, &mut turns)?;
                let next = Some(row.get::<_, i64>(0)?.cast_unsigned() + 1);
                return Ok(Batch { next, ..turns.into_batch(Some(session), folder) });
            }
        }
        Ok(Batch::default())
    };
    read().map_err(io::Error::other)
}
