//! The inverted index, kept in SQLite. A query reads one row for each of its terms, one for
//! the sizes of all documents and one for each candidate, so its cost hardly grows with their
//! number. FTS5 would visit a row for each match, and cannot score by passage.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use ctx_base::{Error, Result, files};
use rusqlite::{Connection, OpenFlags, OptionalExtension, params};

use super::document::{COMMITS, Card, Class, Document, JOURNAL};
use super::postings::{self, List};
use super::postings_builder::PostingsBuilder;
use super::profile::Profile;
use super::query::Query;

/// Raise it when words are cut or stored in another way. The file's name stays, or the words of
/// forgotten turns would live on in the old one.
const FORMAT: u32 = 5;
const SCHEMA: &str = "
    CREATE TABLE state(name TEXT PRIMARY KEY, value NOT NULL);
    CREATE TABLE terms(id INTEGER PRIMARY KEY, term TEXT UNIQUE, end INTEGER, list BLOB);
    CREATE TABLE positions(id INTEGER PRIMARY KEY, record BLOB);
    CREATE TABLE cards(id INTEGER PRIMARY KEY, key TEXT, stamp TEXT, card TEXT);
    CREATE INDEX keys ON cards(key, stamp);
    CREATE TABLE texts(id INTEGER PRIMARY KEY, text TEXT);";

pub struct Index(Connection);

/// What ranking must know of every document, by its number.
#[derive(Clone, Copy)]
pub struct Size {
    pub words: u32,
    pub heading_words: u8,
    pub class: Class,
    pub profile: Profile,
}

pub struct Term {
    /// Stands for it in the documents' records of positions.
    pub id: u32,
    pub list: List,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Collection {
    Pages,
    Turns,
}

/// A document as the index last saw it.
pub struct Indexed {
    pub number: u32,
    pub stamp: String,
}

impl Index {
    pub fn in_memory() -> Result<Self> {
        let index = Self(Connection::open_in_memory()?);
        index.0.execute_batch(SCHEMA)?;
        Ok(index)
    }

    /// Opens an index that exists. `timeout` is how long to wait for a writer.
    pub fn open(file: &Path, timeout: Duration) -> Result<Self> {
        let (index, format) = Self::connect(file, timeout)?;
        if format == FORMAT { Ok(index) } else { Err(damaged()) }
    }

    pub fn create(file: &Path, timeout: Duration) -> Result<Self> {
        if !file.exists() {
            files::open_private(file)?;
        }
        let (index, format) = Self::connect(file, timeout)?;
        // It is derived, so no write waits for the disk. The cache holds a large change until its
        // commit, and so keeps readers out only briefly.
        index.0.execute_batch("PRAGMA synchronous = OFF; PRAGMA cache_size = -200000;")?;
        if format != FORMAT {
            // This fails on the tables of another format, which is then built again.
            index.0.execute_batch(&format!(
                "BEGIN; {SCHEMA} PRAGMA user_version = {FORMAT}; COMMIT"
            ))?;
        }
        Ok(index)
    }

    fn connect(file: &Path, timeout: Duration) -> Result<(Self, u32)> {
        // SQLite would write into the database behind a link, which may have come with a clone.
        if file.is_symlink() {
            return Err(damaged());
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(file, flags)?;
        connection.busy_timeout(timeout)?;
        let format = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        Ok((Self(connection), format))
    }

    /// Runs `read` on one state of the index, whatever is written meanwhile.
    pub fn reading<T>(&self, read: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let _snapshot = self.0.unchecked_transaction()?;
        read(self)
    }

    /// Names the pages and turns that the index was made from.
    pub fn fingerprint(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.state("fingerprint")?).into_owned())
    }

    pub fn sizes(&self) -> Result<Vec<Size>> {
        let bytes = self.state("sizes")?;
        let size = |&[a, b, c, d, heading_words, class, e, f]: &[u8; 8]| {
            let class = *Class::ALL.get(usize::from(class))?;
            let words = u32::from_le_bytes([a, b, c, d]);
            Some(Size { words, heading_words, class, profile: Profile([e, f]) })
        };
        let mut sizes = Vec::with_capacity(bytes.len() / 8);
        for bytes in bytes.as_chunks().0 {
            sizes.push(size(bytes).ok_or_else(damaged)?);
        }
        Ok(sizes)
    }

    /// `None` if no document ever had it.
    pub fn term(&self, stem: &str) -> Result<Option<Term>> {
        let mut select = self.0.prepare_cached("SELECT id, end, list FROM terms WHERE term = ?")?;
        let term = select.query_row([stem], |row| {
            Ok(Term { id: row.get(0)?, list: List { end: row.get(1)?, bytes: row.get(2)? } })
        });
        Ok(term.optional()?)
    }

    pub fn terms(&self, query: &Query) -> Result<Vec<Option<Term>>> {
        query.terms.iter().map(|term| self.term(&term.stem)).collect()
    }

    pub fn last_term_id(&self) -> Result<u32> {
        Ok(self.0.query_row("SELECT ifnull(max(id), 0) FROM terms", [], |row| row.get(0))?)
    }

    pub fn save_term(&self, stem: &str, Term { id, list }: &Term) -> Result<()> {
        let sql = "INSERT INTO terms VALUES (?1, ?2, ?3, ?4)
                   ON CONFLICT (id) DO UPDATE SET end = ?3, list = ?4";
        Ok(self
            .0
            .prepare_cached(sql)?
            .execute(params![id, stem, list.end, list.bytes])
            .map(drop)?)
    }

    /// Where each of these terms stands in a document.
    pub fn positions(&self, number: u32, terms: &[Option<u32>]) -> Result<Vec<Vec<u32>>> {
        let mut select = self.0.prepare_cached("SELECT record FROM positions WHERE id = ?")?;
        let record: Vec<u8> = select.query_row([number], |row| row.get(0))?;
        postings::positions(&record, terms).ok_or_else(damaged)
    }

    /// The most used term that starts like this.
    pub fn completion(&self, start: &str) -> Result<Option<String>> {
        let sql = "SELECT term FROM terms WHERE term > ?1 AND term < ?1 || char(0x10ffff)
                   ORDER BY length(list) DESC LIMIT 1";
        Ok(self.0.query_row(sql, [start], |row| row.get(0)).optional()?)
    }

    pub fn card(&self, number: u32) -> Result<Card> {
        let mut select = self.0.prepare_cached("SELECT card FROM cards WHERE id = ?")?;
        Ok(serde_json::from_str(&select.query_row([number], |row| row.get::<_, String>(0))?)?)
    }

    pub fn text(&self, number: u32) -> Result<String> {
        let mut select = self.0.prepare_cached("SELECT text FROM texts WHERE id = ?")?;
        Ok(select.query_row([number], |row| row.get(0))?)
    }

    pub fn documents(&self, collection: Collection) -> Result<HashMap<String, Indexed>> {
        let test = match collection {
            Collection::Turns => format!("key GLOB '{JOURNAL}*'"),
            Collection::Pages => format!("key NOT GLOB '{JOURNAL}*' AND key NOT GLOB '{COMMITS}*'"),
        };
        let sql = format!("SELECT key, id, stamp FROM cards WHERE {test}");
        let mut select = self.0.prepare(&sql)?;
        let rows = select.query_map([], |row| {
            Ok((row.get(0)?, Indexed { number: row.get(1)?, stamp: row.get(2)? }))
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    pub fn find(&self, key: &str) -> Result<Option<Indexed>> {
        let mut select = self.0.prepare_cached("SELECT id, stamp FROM cards WHERE key = ?")?;
        Ok(select
            .query_row([key], |row| Ok(Indexed { number: row.get(0)?, stamp: row.get(1)? }))
            .optional()?)
    }

    /// A removed document keeps its number and its postings, which ranking passes over.
    pub fn update(
        &mut self,
        removed: &[u32],
        added: impl Iterator<Item = Document>,
        fingerprint: &str,
    ) -> Result<()> {
        let change = self.0.unchecked_transaction()?;
        let mut sizes = self.sizes()?;
        for &number in removed {
            sizes.get_mut(number as usize).ok_or_else(damaged)?.class = Class::Removed;
            for table in ["cards", "texts", "positions"] {
                change
                    .prepare_cached(&format!("DELETE FROM {table} WHERE id = ?"))?
                    .execute([number])?;
            }
        }
        let mut lists = PostingsBuilder::new(self)?;
        for document in added {
            let number = sizes.len() as u32;
            let (size, positions) = lists.add(number, &document)?;
            sizes.push(size);
            let row = params![number, positions];
            change.prepare_cached("INSERT INTO positions VALUES (?, ?)")?.execute(row)?;
            let card = serde_json::to_string(&document.card)?;
            let row = params![number, document.key, document.stamp, card];
            change.prepare_cached("INSERT INTO cards VALUES (?, ?, ?, ?)")?.execute(row)?;
            let row = params![number, document.text];
            change.prepare_cached("INSERT INTO texts VALUES (?, ?)")?.execute(row)?;
        }
        lists.save()?;
        let bytes = sizes.iter().flat_map(|size| {
            let rest = [size.heading_words, size.class as u8];
            size.words.to_le_bytes().into_iter().chain(rest).chain(size.profile.0)
        });
        let sql = "INSERT OR REPLACE INTO state VALUES ('sizes', ?), ('fingerprint', ?)";
        change.execute(sql, params![bytes.collect::<Vec<u8>>(), fingerprint.as_bytes()])?;
        Ok(change.commit()?)
    }

    pub fn set_state(&self, name: &str, value: &[u8]) -> Result<()> {
        Ok(self
            .0
            .execute("INSERT OR REPLACE INTO state VALUES (?, ?)", params![name, value])
            .map(drop)?)
    }

    /// Empty if it was never set.
    pub fn state(&self, name: &str) -> Result<Vec<u8>> {
        let mut select = self.0.prepare_cached("SELECT value FROM state WHERE name = ?")?;
        Ok(select.query_row([name], |row| row.get(0)).optional()?.unwrap_or_default())
    }
}

pub fn damaged() -> Error {
    Error::internal("the search index is damaged")
}
