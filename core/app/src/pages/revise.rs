//! A person's change to a page that they have before them, as in the dashboard. It is made only if
//! the page is still what they saw.

use ctx_base::time::Time;
use ctx_base::{Code, Error, Result, secrets, text};
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::page::{self, Edit, MAX_PAGE_BYTES, Page, PagePath, Status};
use ctx_knowledge::{Project, store};

pub struct Revision<'a> {
    pub path: &'a PagePath,
    /// The [`version`] of the text that the person saw.
    pub seen: &'a str,
    pub change: Change<'a>,
}

pub enum Change<'a> {
    /// The whole page, front matter included.
    Text(&'a str),
    Status(Status),
}

pub fn version(page_text: &str) -> String {
    text::sha256(page_text)
}

impl Revision<'_> {
    /// The page's new bytes, in the encoding and with the line endings of `current`.
    pub fn apply(&self, current: Option<&[u8]>) -> Result<Vec<u8>> {
        let invalid = |invalid: page::Invalid| invalid.into_error(self.path);
        let current =
            current.ok_or_else(|| Error::new(Code::Stale, "someone has removed this page"))?;
        let before = text::plain(current);
        if version(&before) != self.seen {
            return Err(Error::new(
                Code::Stale,
                "someone changed this page after you opened it, so nothing was saved",
            ));
        }
        let (bytes, keys) = match self.change {
            Change::Status(status) => (current.to_vec(), Edit::default().set("status", status)),
            Change::Text(typed) => {
                let (saved, typed) =
                    (page::decode(current).map_err(invalid)?, text::with_lf(typed));
                if typed == before {
                    return Ok(current.to_vec());
                }
                check_new_text(&before, &typed)?;
                (saved.encode_with_endings(&typed), Edit::default())
            }
        };
        let is_dated = Page::parse(self.path, &bytes).map_err(invalid)?.meta.updated.is_some();
        keys.set_some("updated", is_dated.then(Time::now)).apply(&bytes).map_err(invalid)
    }

    pub fn save(&self, project: &Project) -> Result<()> {
        store::update(project, self.path, |current| self.apply(current))?;
        Catalog::load(project).map(drop)
    }
}

fn check_new_text(before: &str, after: &str) -> Result<()> {
    if after.trim().is_empty() {
        return Err(Error::usage("the text is empty; to remove a page, use `ctx rm`"));
    }
    if after.len() as u64 > MAX_PAGE_BYTES {
        let message = format!("a page may have at most {} KiB", MAX_PAGE_BYTES >> 10);
        return Err(Error::new(Code::TooLarge, message));
    }
    // What the page already held was allowed by whoever pushed it.
    match secrets::find(after)
        .into_iter()
        .find(|found| !before.contains(&after[found.range.clone()]))
    {
        Some(secrets::Finding { kind, line, .. }) => Err(Error::new(
            Code::SecretFound,
            format!("line {line} looks like a secret ({kind}); take it out"),
        )),
        None => Ok(()),
    }
}
