//! One page in the catalog.

use std::collections::HashSet;

use ctx_base::{Code, files, text};
use serde::{Deserialize, Serialize};

use super::cache::Packed;
use super::scan::ScannedFile;
use crate::Project;
use crate::page::{self, Invalid, Meta, Page, PagePath, Reference, Stage, Status, Unreadable};

/// A file at a valid page path.
#[derive(Debug)]
pub struct Entry {
    pub path: PagePath,
    pub invalid: Option<Box<Invalid>>,
    /// Empty if the file cannot be read.
    pub(super) content_hash: String,
    pub(super) stamp: u64,
    pub(super) last_valid: Option<(Hints, Packed)>,
    /// The `paths` of a valid page. They are at hand, since a status needs those of every page.
    pub globs: Box<[String]>,
    /// Its position in the cache's base, unless it was read since that was written.
    pub(super) in_base_at: Option<u32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    pub title: String,
    /// The start of the first paragraph.
    pub lead: String,
    pub meta: Meta,
    /// The links in the text that may lead to a page.
    pub page_links: Vec<Reference>,
    pub unreadable: Vec<Unreadable>,
    /// See [`Page::is_draft`].
    pub is_draft: bool,
    /// See [`Page::follows`].
    pub follows: Option<String>,
}

impl From<Page> for Summary {
    fn from(page: Page) -> Self {
        Self { lead: page.lead(), page_links: page.page_links(), ..Self::without_text(page) }
    }
}

impl Summary {
    /// With no lead and no links, for which the text would have to be parsed.
    pub fn without_text(mut page: Page) -> Self {
        // The file that it came from belongs to another project.
        if !page.path.is_own() {
            (page.meta.imported_from, page.meta.imported_hash) = (None, None);
        }
        Self {
            lead: String::new(),
            page_links: Vec::new(),
            is_draft: page.is_draft(),
            follows: page.follows().map(str::to_owned),
            unreadable: page.unreadable,
            title: page.title,
            meta: page.meta,
        }
    }
}

/// What picks out the few pages whose summaries are worth reading.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Hints {
    /// The page's own, whether or not another supersedes it.
    pub status: Status,
    pub has_rules: bool,
    pub supersedes: bool,
    pub has_unreadable_values: bool,
    pub is_imported: bool,
}

impl Hints {
    fn of(Page { path, meta, unreadable, .. }: &Page) -> Self {
        Self {
            has_unreadable_values: !unreadable.is_empty(),
            is_imported: path.is_own() && meta.imported_from.is_some(),
            status: meta.status,
            has_rules: !meta.rules.is_empty(),
            supersedes: !meta.supersedes.is_empty(),
        }
    }
}

impl Entry {
    /// The page, if it is valid. Each call reads it from the cache file, so that going through all
    /// pages takes no more memory than one.
    pub fn summary(&self) -> Option<Summary> {
        self.invalid.is_none().then(|| self.last_valid())?
    }

    pub fn page(&self) -> Option<(&PagePath, Summary)> {
        Some((&self.path, self.summary()?))
    }

    /// The page as it last parsed: as it is now, unless it is `invalid`.
    pub fn last_valid(&self) -> Option<Summary> {
        self.last_valid.as_ref()?.1.unpack(&self.path)
    }

    /// Of a valid page.
    pub fn hints(&self) -> Option<Hints> {
        self.last_valid.as_ref().filter(|_| self.invalid.is_none()).map(|(hints, _)| *hints)
    }

    /// See [`page::content_hash`].
    pub fn content_hash(&self) -> &str {
        &self.content_hash
    }

    /// A file that could not be read is tried again, though its stamp is the same.
    pub(super) fn was_readable(&self) -> bool {
        !self.content_hash.is_empty()
    }

    pub(super) fn read(
        project: &Project,
        path: &PagePath,
        file: &ScannedFile,
        before: Option<&Entry>,
    ) -> Self {
        let bytes = read_file(project, path, file);
        let page =
            bytes.as_ref().map_err(Invalid::clone).and_then(|bytes| Page::parse(path, bytes));
        let content_hash = match (&page, &bytes) {
            (Ok(page), _) => text::sha256(&page.text),
            (_, Ok(bytes)) => page::content_hash(bytes),
            _ => String::new(),
        };
        let globs = page.as_ref().map(|page| page.meta.paths[..].into()).unwrap_or_default();
        let (invalid, last_valid) = match page {
            Ok(mut page) => {
                keep_earlier_rules(&mut page, before);
                (None, Some((Hints::of(&page), Packed::new(&page.into()))))
            }
            Err(invalid) => (Some(invalid.into()), before.and_then(|old| old.last_valid.clone())),
        };
        Self {
            path: path.clone(),
            invalid,
            content_hash,
            stamp: file.stamp,
            last_valid,
            globs,
            in_base_at: None,
        }
    }
}

/// A typo must not lift a rule: until all of a page's rules can be read again, those that it had stay.
fn keep_earlier_rules(page: &mut Page, before: Option<&Entry>) {
    let Some(broken) = page.unreadable.iter_mut().find(|value| value.key == "rules") else {
        return;
    };
    let earlier = before.and_then(Entry::last_valid).filter(|it| it.meta.status.holds());
    let mut lost = earlier.map(|earlier| earlier.meta.rules).unwrap_or_default();
    let present: HashSet<_> = page.meta.rules.iter().collect();
    lost.retain(|rule| !present.contains(rule));
    if !lost.is_empty() {
        broken.cause += " (the page's earlier rules stay in force here)";
        page.meta.rules.extend(lost);
    }
}

fn read_file(project: &Project, path: &PagePath, file: &ScannedFile) -> Result<Vec<u8>, Invalid> {
    let unreadable = |cause: &str| Invalid::new(Stage::Parse, None, cause);
    if !file.is_regular {
        return Err(unreadable(crate::store::NOT_A_REGULAR_FILE));
    }
    match files::read(&project.page_file(path), page::MAX_PAGE_BYTES) {
        Ok(bytes) => {
            bytes.ok_or_else(|| unreadable("the file was removed while it was being read"))
        }
        Err(error) if error.code == Code::TooLarge => Err(page::too_large()),
        Err(error) => Err(unreadable(&error.message)),
    }
}
