//! Narrows a search to some pages, turns or commits.

use ctx_base::{Result, text};

use super::document::{Card, Class, facet};
use super::index::{self, Index, Size};
use crate::page::PageType;

type Predicate = Box<dyn Fn(&Card) -> bool + Sync>;

/// A hit must meet all that is given.
#[derive(Default)]
pub struct Filter {
    /// A page type, `turn` for the journal, or `commit`.
    pub of_type: Option<String>,
    pub kind: Option<String>,
    pub tags: Vec<String>,
    pub accepts: Option<Predicate>,
    /// Only pages that are in force.
    pub in_force: bool,
}

impl Filter {
    /// The value of `of_type` for a word that someone gave.
    pub fn parse_type(word: &str) -> Result<String> {
        match text::one_line(word, 40).to_lowercase().as_str() {
            "turn" | "journal" => Ok("turn".to_owned()),
            "commit" => Ok("commit".to_owned()),
            other => {
                other.parse::<PageType>().map(|known| known.to_string()).map_err(|mut error| {
                    error.message.push_str(", turn for your conversations, or commit");
                    error
                })
            }
        }
    }

    pub(super) fn is_given(&self) -> bool {
        self.accepts.is_some() || self.facets().next().is_some()
    }

    fn facets(&self) -> impl Iterator<Item = String> {
        let of_type = self.of_type.iter().map(|name| facet("type", name));
        let kind = self.kind.iter().map(|kind| facet("kind", kind));
        of_type.chain(kind).chain(self.tags.iter().map(|tag| facet("tag", tag)))
    }

    /// The test of a document by its number.
    pub(super) fn on(
        &self,
        index: &Index,
        sizes: &[Size],
    ) -> Result<impl FnMut(u32) -> Result<bool>> {
        let having = |facet: String| {
            let (list, mut documents) = (index.term(&facet)?.map(|term| term.list), Vec::new());
            let whole =
                list.unwrap_or_default().visit(sizes.len(), |found| documents.push(found.document));
            whole.map(|()| documents).ok_or_else(index::damaged)
        };
        let required: Vec<Vec<u32>> = self.facets().map(having).collect::<Result<_>>()?;
        Ok(move |document: u32| {
            let class = sizes[document as usize].class;
            let counts =
                if self.in_force { class == Class::Current } else { class != Class::Removed };
            if !counts || required.iter().any(|list| list.binary_search(&document).is_err()) {
                return Ok(false);
            }
            self.accepts.as_ref().map_or(Ok(true), |accepts| Ok(accepts(&index.card(document)?)))
        })
    }
}
