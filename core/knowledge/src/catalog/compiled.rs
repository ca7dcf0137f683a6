//! Tables that are made from the pages, in which a hook looks up a few keys in place of reading
//! every page. A lookup costs the same however large the table is.

use std::cell::OnceCell;
use std::collections::HashMap;

use ctx_base::{Error, Logged, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::pieces::{self, List, Reader};
use super::scan::{hash, last_fingerprint};
use super::{Catalog, folders_stamp};
use crate::Project;
use crate::cache::Cache;

/// How to make a table.
pub struct Recipe {
    pub cache: Cache,
    /// A stamp of all that it depends on beside the pages.
    pub other_inputs: fn(&Project) -> u64,
    pub build: fn(&Project, &Catalog) -> Rows,
}

/// Any number of values for each key.
#[derive(Default)]
pub struct Rows(HashMap<String, Vec<u8>>);

impl Rows {
    pub fn add(&mut self, key: impl Into<String>, value: &impl Serialize) {
        let values = self.0.entry(key.into()).or_default();
        values.extend(postcard::to_stdvec(value).unwrap_or_default());
    }
}

pub struct Table<'a> {
    project: &'a Project,
    recipe: &'a Recipe,
    /// The rows, spread over buckets by their keys' hashes.
    saved: Option<(Reader, List)>,
    /// Stands in for a file that is missing, outdated or damaged.
    built: OnceCell<Rows>,
}

impl<'a> Table<'a> {
    /// The table is built again when a page was added or removed, or when any scan since saw one
    /// change.
    pub fn open(project: &'a Project, recipe: &'a Recipe) -> Result<Self> {
        let mut table = Self { project, recipe, saved: None, built: OnceCell::new() };
        let wanted = last_fingerprint(project).map(|pages| (table.inputs(), pages));
        table.saved = Reader::open(&recipe.cache.path(project))
            .filter(|(_, (made_from, _))| Some(*made_from) == wanted)
            .map(|(reader, (_, buckets))| (reader, buckets));
        if table.saved.is_none() {
            table.build()?;
        }
        Ok(table)
    }

    /// The values of a key, in the order in which they were added.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Vec<T>> {
        if let Some(values) = self.built.get().is_none().then(|| self.get_saved(key)).flatten() {
            return Ok(values);
        }
        let bytes = self.build()?.0.get(key).map_or(&[][..], Vec::as_slice);
        unpack(bytes).ok_or_else(|| Error::internal(format!("`{key}` holds another type")))
    }

    fn get_saved<T: DeserializeOwned>(&self, key: &str) -> Option<Vec<T>> {
        let (reader, buckets) = self.saved.as_ref()?;
        let bucket = reader.read_listed(*buckets, hash(key).checked_rem(buckets.count)?)?;
        let rows: Vec<(&str, &[u8])> = postcard::from_bytes(&bucket).logged()?;
        unpack(rows.iter().find(|(known, _)| *known == key).map_or(&[], |(_, values)| values))
    }

    fn build(&self) -> Result<&Rows> {
        if let Some(rows) = self.built.get() {
            return Ok(rows);
        }
        // Taken first, so that a change during the build leaves the table outdated.
        let inputs = self.inputs();
        let catalog = Catalog::load(self.project)?;
        let rows = (self.recipe.build)(self.project, &catalog);
        let mut buckets = vec![Vec::new(); rows.0.len() + 1];
        for row in &rows.0 {
            let number = hash(row.0.as_str()) % buckets.len() as u64;
            buckets[number as usize].push(row);
        }
        // A read-only project still gets its answer.
        let _ = pieces::write(&self.recipe.cache.path(self.project), |writer| {
            let add = |bucket| writer.add(&postcard::to_stdvec(bucket).unwrap_or_default());
            let pieces = buckets.iter().map(add).collect::<Result<Vec<_>, _>>()?;
            Ok(((inputs, catalog.fingerprint()), writer.add_list(&pieces)?))
        });
        Ok(self.built.get_or_init(|| rows))
    }

    fn inputs(&self) -> u64 {
        hash((folders_stamp(self.project), (self.recipe.other_inputs)(self.project)))
    }
}

fn unpack<T: DeserializeOwned>(mut bytes: &[u8]) -> Option<Vec<T>> {
    let mut values = Vec::new();
    while !bytes.is_empty() {
        let (value, rest) = postcard::take_from_bytes(bytes).logged()?;
        values.push(value);
        bytes = rest;
    }
    Some(values)
}
