//! A damaged journal is set aside, and a new one starts with what could be read. The old one stays
//! until the user has turns forgotten that it may hold.

use std::fs;
use std::path::{Path, PathBuf};

use ctx_base::time::Time;
use ctx_base::{Code, Error, IoContext, Logged, Result, files};
use itertools::Itertools;
use rusqlite::types::Value;
use rusqlite::{Connection, ErrorCode, Transaction, params_from_iter};

use super::{FILE, Journal, MIGRATIONS, Session, with_suffix};
use crate::Project;

const ASIDE: &str = ".damaged-";
/// SQLite keeps a database in these three files.
const PARTS: [&str; 3] = ["", "-wal", "-shm"];

/// A journal that was set aside.
pub struct SetAside {
    pub file: PathBuf,
    /// When, as in its name.
    time: String,
}

impl SetAside {
    /// Oldest first.
    pub fn all(project: &Project) -> Vec<Self> {
        let found = files::entries(project.local_dir()).filter_map(|entry| {
            let name = entry.file_name().into_string().ok()?;
            let (time, number) = name.strip_prefix(FILE)?.strip_prefix(ASIDE)?.split_once('-')?;
            number
                .parse::<u32>()
                .is_ok()
                .then(|| Self { file: entry.path(), time: time.to_owned() })
        });
        found.sorted_by(|a, b| a.file.cmp(&b.file)).collect()
    }

    /// It cannot be read to the end, so only its age can rule a conversation out.
    pub fn may_hold(&self, session: &Session) -> bool {
        session.started_at.compact() <= self.time
    }

    /// The main file goes last, so that a run that is cut short finds the rest again.
    pub fn delete(&self) -> Result<()> {
        PARTS.iter().rev().try_for_each(|suffix| files::remove(&with_suffix(&self.file, suffix)))
    }
}

impl Journal {
    /// Damage deep in the file shows only when some statement meets it, and a check at every start
    /// would be too slow. So whoever reports an error passes it through here. If the journal was
    /// to blame, it is replaced, and the error becomes a [`Code::Busy`] that says so.
    pub fn repair_if_damaged(project: &Project, error: Error) -> Error {
        let file = project.local_dir().join(FILE);
        if !Self::may_be_damaged(&error) || !file.exists() {
            return error;
        }
        match Self::replace_if_damaged(&file) {
            Ok(None) => error,
            Ok(Some(aside)) => {
                let message = format!(
                    "the journal was damaged and is kept as {}; a new one holds what could be \
                     read, so try again",
                    aside.display()
                );
                Error::new(Code::Busy, message)
            }
            Err(failed) => failed.within(error),
        }
    }

    /// Whether SQLite found a database damaged, which may also be a cache.
    pub fn may_be_damaged(error: &Error) -> bool {
        error.cause().is_some_and(is_damage)
    }

    fn replace_if_damaged(file: &Path) -> Result<Option<PathBuf>> {
        let _lock = Self::lock(file)?;
        let checked = Self::connect(file).and_then(|(journal, format)| {
            Ok(format > MIGRATIONS.len() || is_intact(journal.sql())?)
        });
        match checked {
            Ok(true) => Ok(None),
            Err(error) if !is_damage(&error) => Err(error.into()),
            _ => Self::replace_damaged(file).map(|(_, aside)| Some(aside)),
        }
    }

    /// The new journal, and where the old one is. The caller holds the lock.
    pub(super) fn replace_damaged(file: &Path) -> Result<(Self, PathBuf)> {
        let aside = set_aside(file)?;
        let (journal, format) = Self::connect(file)?;
        journal.migrate(format, |new| match Self::connect(&aside) {
            Ok((old, _)) => salvage(old.sql(), new),
            Err(_) => Ok(()),
        })?;
        Ok((journal, aside))
    }
}

pub(super) fn is_damage(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt))
}

fn is_intact(database: &Connection) -> rusqlite::Result<bool> {
    database.query_row("PRAGMA integrity_check(1)", [], |row| Ok(row.get::<_, String>(0)? == "ok"))
}

fn set_aside(file: &Path) -> Result<PathBuf> {
    let mut names = (1..)
        .map(|number| with_suffix(file, &format!("{ASIDE}{}-{number}", Time::now().compact())));
    let aside = names.find(|name| !name.exists()).unwrap_or_default();
    // The main file goes first: a hook that opened it without its log would write into a stale copy.
    for suffix in PARTS {
        let part = with_suffix(file, suffix);
        if part.exists() {
            fs::rename(&part, with_suffix(&aside, suffix)).at(&part)?;
        }
    }
    files::open_private(file).map(|_| aside)
}

/// Reads each table from both ends, as far as the damage allows. Tables come in the order of their
/// creation, so a row's parent is there before it.
fn salvage(old: &Connection, new: &Transaction) -> Result<()> {
    let mut tables = new.prepare(
        "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'
         ORDER BY rowid",
    )?;
    for table in tables.query_map([], |row| row.get::<_, String>(0))? {
        let table = table?;
        copy_rows(old, new, &table, "ASC")
            .or_else(|_| copy_rows(old, new, &table, "DESC"))
            .logged();
    }
    Ok(())
}

fn copy_rows(old: &Connection, new: &Transaction, table: &str, order: &str) -> Result<()> {
    let mut select = old.prepare(&format!("SELECT * FROM {table} ORDER BY 1 {order}"))?;
    let columns = select.column_count();
    let placeholders = vec!["?"; columns].join(", ");
    let mut insert = new.prepare(&format!("INSERT INTO {table} VALUES ({placeholders})"))?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        let values: rusqlite::Result<Vec<Value>> = (0..columns).map(|at| row.get(at)).collect();
        // A row that is garbled, or whose parent is lost, stays behind in the old file.
        values.and_then(|values| insert.execute(params_from_iter(values))).logged();
    }
    Ok(())
}
