//! People, tokens, members and invites, in one SQLite file. Nothing is cached: a change made by
//! another process, such as `ctx serve token`, holds from the next request on.

mod invites;
mod members;
mod pushes;
mod sessions;
mod tokens;
mod users;

use std::path::Path;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use ctx_base::threads::lock;
use ctx_base::{Error, Result, files};
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use rusqlite::{Connection, OpenFlags, Params, Row, Transaction, TransactionBehavior};
pub use sessions::SESSION_SECONDS;
pub use tokens::Token;
pub use users::User;

use crate::api::Role;

const FORMAT_VERSION: u32 = 1;
const MAX_LABEL_CHARS: usize = 100;

pub struct Accounts(Mutex<Connection>);

impl Accounts {
    /// Opens the file, or creates it. One of a newer format is refused untouched.
    pub fn open(file: &Path) -> Result<Self> {
        // SQLite does not wait for another process that is switching a new file to WAL.
        let _opening = files::lock(&file.with_extension("lock"))?;
        if !file.exists() {
            files::open_private(file)?;
        }
        Self::prepare(file).map_err(|error| error.within(file.display()))
    }

    fn prepare(file: &Path) -> Result<Self> {
        let db = Connection::open(file)?;
        db.busy_timeout(Duration::from_secs(30))?;
        let version: u32 = db.query_row("PRAGMA user_version", [], |row| row.get(0))?;
        if version > FORMAT_VERSION {
            let message = format!("format {version} is newer than this ctx");
            return Err(Error::internal(message).advise("ctx update"));
        }
        db.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON",
        )?;
        if version == 0 {
            let schema = include_str!("schema.sql");
            db.execute_batch(&format!(
                "BEGIN; {schema} PRAGMA user_version = {FORMAT_VERSION}; COMMIT"
            ))?;
        }
        Ok(Self(Mutex::new(db)))
    }

    /// Writes a consistent copy, also while others write. The original may be on a read-only disk.
    pub fn copy(from: &Path, to: &Path) -> Result<()> {
        files::open_private(to)?;
        let db = Connection::open_with_flags(from, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        db.execute("VACUUM INTO ?", [to.to_string_lossy()])?;
        Ok(())
    }

    pub fn check_health(&self) -> Result<()> {
        Ok(self.db().query_row("SELECT count(*) FROM repos", [], |_| Ok(()))?)
    }

    fn db(&self) -> MutexGuard<'_, Connection> {
        lock(&self.0)
    }

    fn rows<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let db = self.db();
        let mut statement = db.prepare_cached(sql)?;
        Ok(statement.query_map(values, read)?.collect::<rusqlite::Result<_>>()?)
    }

    fn row<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.rows(sql, values, read)?.pop())
    }

    /// Makes all of a change or none of it.
    fn change<T>(&self, change: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        let mut db = self.db();
        let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let outcome = change(&transaction)?;
        transaction.commit()?;
        Ok(outcome)
    }
}

impl ToSql for Role {
    fn to_sql(&self, target: Assign) -> rusqlite::Result<()> {
        self.to_string().to_sql(target)
    }
}

impl FromSql for Role {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_str()?.parse().map_err(|_| FromSqlError::InvalidType)
    }
}
