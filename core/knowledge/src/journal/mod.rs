//! The private journal: one SQLite file that many short processes write at once. It never leaves
//! this machine.

mod capture;
mod damage;
mod distilled;
mod failures;
mod injections;
mod recall;
mod recorder;
mod reminders;
mod usage;

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

pub use capture::{Session, Turn};
use ctx_base::{Code, Error, Logged, Result, files};
pub use damage::SetAside;
pub use distilled::{Pending, is_fresh};
pub use failures::Failure;
pub use injections::{Injection, InjectionReason};
pub use recall::stamp;
pub use recorder::{Conversation, Recorded, Recorder};
pub use reminders::Opening;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, Params, Row, Transaction, TransactionBehavior};
pub use usage::PageUsage;

use crate::Project;

/// Step N leads from format N to format N + 1. A released step is never edited.
const MIGRATIONS: [&[&str]; 2] = [
    &[
        include_str!("capture.sql"),
        include_str!("injections.sql"),
        include_str!("failures.sql"),
        include_str!("graph.sql"),
    ],
    &[include_str!("recall.sql"), include_str!("usage.sql")],
];
const FILE: &str = "journal.db";
/// Under the time that agents give a hook, and far above what any writer holds the lock.
const BUSY_TIMEOUT: Duration = Duration::from_secs(8);
/// Each process reads the whole write-ahead log when it opens the journal, so it is kept short.
const MAX_LOG_BYTES: u64 = 256 << 10;

thread_local! {
    /// Within [`Journal::sharing`]: the journal that was opened last, if any.
    static SHARED: RefCell<Option<Option<Journal>>> = const { RefCell::new(None) };
}

#[derive(Clone)]
pub struct Journal(Rc<Database>);

struct Database {
    connection: Connection,
    file: PathBuf,
}

impl Journal {
    /// Has all steps of `work` use one connection, since each new one reads the schema and the
    /// write-ahead log again.
    pub fn sharing<T>(work: impl FnOnce() -> T) -> T {
        let outer = SHARED.replace(Some(None));
        let result = work();
        SHARED.replace(outer);
        result
    }

    fn share(journal: Option<Self>) {
        SHARED.with_borrow_mut(|shared| shared.as_mut().map(|shared| *shared = journal));
    }

    /// Opens the journal, and creates or migrates it. A damaged one is set aside.
    pub fn open(project: &Project) -> Result<Self> {
        let file = project.local_dir().join(FILE);
        let shared = SHARED.with_borrow(Clone::clone).flatten();
        if let Some(journal) = shared.filter(|journal| journal.0.file == file) {
            return Ok(journal);
        }
        if let Ok((journal, format)) = Self::connect(&file)
            && format == MIGRATIONS.len()
        {
            Self::share(Some(journal.clone()));
            return Ok(journal);
        }
        let _lock = Self::lock(&file)?;
        // SQLite gives its side files the mode of this one. Closing a file drops every lock that
        // the process has on it, so one that exists is left to SQLite.
        if !file.exists() {
            files::open_private(&file)?;
        }
        let opened = match Self::connect(&file) {
            Ok((journal, format)) => journal.migrate(format, |_| Ok(())).map(|()| journal),
            Err(error) if damage::is_damage(&error) => {
                Self::replace_damaged(&file).map(|(journal, _)| journal)
            }
            Err(error) => Err(error.into()),
        };
        opened.map_err(|error| error.within(file.display()))
    }

    /// For readers, which should not leave a journal where there was none.
    pub fn open_existing(project: &Project) -> Result<Option<Self>> {
        project.local_dir().join(FILE).exists().then(|| Self::open(project)).transpose()
    }

    /// The bytes that the journal takes on disk.
    pub fn size(project: &Project) -> u64 {
        let file = project.local_dir().join(FILE);
        let parts = ["", "-wal"].map(|suffix| fs::metadata(with_suffix(&file, suffix)));
        parts.into_iter().flatten().map(|part| part.len()).sum()
    }

    /// Held while the file is created, migrated or replaced.
    fn lock(file: &Path) -> Result<fs::File> {
        Self::share(None);
        files::lock(&file.with_extension("lock"))
    }

    fn connect(file: &Path) -> rusqlite::Result<(Self, usize)> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(file, flags)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        // A checkpoint waits for the disk, which a hook should do only now and then.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.execute_batch(
            "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON",
        )?;
        let format: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        Ok((Self(Rc::new(Database { connection, file: file.to_owned() })), format as usize))
    }

    /// `fill` runs before any other process can use the new format.
    fn migrate(&self, format: usize, fill: impl FnOnce(&Transaction) -> Result<()>) -> Result<()> {
        let Some(steps) = MIGRATIONS.get(format..) else {
            let message = format!("format {format} is newer than this ctx, and was left as it is");
            return Err(Error::internal(message).advise("ctx update"));
        };
        if steps.is_empty() {
            return Ok(());
        }
        self.sql().execute_batch("PRAGMA journal_mode = WAL")?;
        self.write(|transaction| {
            steps.concat().iter().try_for_each(|sql| transaction.execute_batch(sql))?;
            fill(transaction)?;
            Ok(transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?)
        })
    }

    /// For reading, and for a write of one statement.
    pub fn sql(&self) -> &Connection {
        &self.0.connection
    }

    pub(crate) fn rows<T, All: FromIterator<T>>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<All> {
        Ok(self.sql().prepare_cached(sql)?.query_map(values, read)?.collect::<Result<_, _>>()?)
    }

    /// One transaction that takes the write lock first, so it waits its turn and never deadlocks.
    pub fn write<T>(&self, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        let transaction = Transaction::new_unchecked(self.sql(), TransactionBehavior::Immediate)?;
        let result = work(&transaction)?;
        transaction.commit()?;
        Ok(result)
    }

    /// For many large writes in a row: the log is moved into the journal less often, so the parts of
    /// an index that each of them changes are written to it fewer times.
    pub fn expect_many_writes(&self) -> Result<()> {
        Ok(self
            .sql()
            .execute_batch("PRAGMA wal_autocheckpoint = 8000; PRAGMA cache_size = -12000")?)
    }

    /// Moves the write-ahead log into the journal and empties it, so deleted text is really gone.
    pub fn checkpoint(&self) -> Result<()> {
        self.0.checkpoint()
    }
}

impl Database {
    fn checkpoint(&self) -> Result<()> {
        // SQLite reports in a row, not as an error, that a reader kept it from finishing.
        if self.connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))? {
            let message = "another ctx is reading the journal, so deleted text is still in its log";
            // That selects nothing, and only empties the log.
            return Err(
                Error::new(Code::Busy, message).advise("ctx capture forget --before 2000-01-01")
            );
        }
        Ok(())
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let log = fs::metadata(with_suffix(&self.file, "-wal"));
        let is_long = log.is_ok_and(|log| log.len() > MAX_LOG_BYTES);
        let has_written = self.connection.total_changes() > 0;
        // If someone else is at work, the next writer does it.
        if is_long && has_written && self.connection.busy_timeout(Duration::ZERO).is_ok() {
            self.checkpoint().logged();
        }
    }
}

fn with_suffix(file: &Path, suffix: &str) -> PathBuf {
    let mut name = file.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_connection_serves_one_project_until_the_work_ends() {
        let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let [own, other] = folders.each_ref().map(|folder| Project::create(folder.path()).unwrap());
        // Only the connection that made a temporary table sees it.
        let run = |project, sql| Journal::open(project).unwrap().sql().execute_batch(sql).is_ok();
        assert!(run(&own, "") && run(&other, ""));
        Journal::sharing(|| {
            assert!(run(&own, "CREATE TEMP TABLE mark (a)"));
            assert!(run(&own, "SELECT * FROM mark"));
            assert!(!run(&other, "SELECT * FROM mark"));
            assert!(run(&own, "CREATE TEMP TABLE later (a)"));
        });
        assert!(!run(&own, "SELECT * FROM later"));
    }
}
