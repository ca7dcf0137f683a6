//! Finds the page behind the name that one imported file uses for another. Only imported pages
//! are ever found, so no file can retire a page that the team wrote.

use std::collections::HashMap;

use ctx_knowledge::page::Slug;

use super::survey::stem_of;

#[derive(Default)]
pub struct Names {
    /// The slug behind a name, within one folder or within all. `None` where several files have it.
    known: HashMap<(Option<String>, String), Option<String>>,
}

impl Names {
    pub fn add(&mut self, origin: &str, id: Option<&str>, slug: &str) {
        let stem = stem_of(origin);
        for name in [Some(plain(stem)), id.map(plain), number_of(stem)].into_iter().flatten() {
            for folder in [None, Some(folder_of(origin).to_owned())] {
                let known =
                    self.known.entry((folder, name.clone())).or_insert_with(|| Some(slug.into()));
                known.take_if(|known| known != slug);
            }
        }
    }

    /// The slug that a file means by a link, a file name, an id or a record's number.
    pub fn resolve(&self, origin: &str, reference: &str) -> Option<String> {
        let reference = reference.replace("%20", " ");
        let stem = stem_of(reference.trim_end_matches('/'));
        let only = |name: String, same_folder: bool| {
            self.known.get(&(same_folder.then(|| folder_of(origin).to_owned()), name))?.clone()
        };
        // Each folder of records counts from 1, so a number means nothing outside its own.
        only(plain(stem), true)
            .or_else(|| only(plain(stem), false))
            .or_else(|| only(number_of(stem)?, true))
    }
}

fn plain(name: &str) -> String {
    Slug::from_title(name).to_string()
}

fn folder_of(origin: &str) -> &str {
    origin.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// `#7` for `0007-queue`, `ADR-007` and `adr 7`.
fn number_of(name: &str) -> Option<String> {
    let name = name.to_lowercase();
    let rest = name.trim_start_matches("adr").trim_start_matches([' ', '-', '_', '#']);
    let number: u32 = rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
    Some(format!("#{number}"))
}
