//! Searches the pages and the journal, and asks the external sources.

use std::path::Path;

use ctx_base::Result;
use ctx_knowledge::recall::place::Place;
use ctx_knowledge::search::{self, Card, Hit};
use ctx_knowledge::{Project, sync};
use schemars::JsonSchema;
use serde::Serialize;

use crate::external::{self, External};

#[derive(Serialize, JsonSchema)]
pub struct Found {
    /// Best first.
    pub hits: Vec<Hit>,
    #[serde(flatten)]
    pub external: External,
    /// No page was found, and the team's have not been pulled yet.
    #[serde(skip)]
    pub awaits_first_pull: bool,
}

/// `path` narrows the search to a file, folder or glob, named from the folder `from`.
pub fn search(
    project: &Project,
    mut request: search::Request,
    from: &Path,
    path: Option<&str>,
) -> Result<Found> {
    if let Some(place) = path.map(|path| Place::given(project, from, path)).transpose()? {
        request.filter.accepts =
            Some(Box::new(move |card: &Card| place.includes(&card.path, &card.paths)));
    }
    let hits = search::search(project, &request)?;
    let has_page = hits.iter().any(|hit| hit.card.page_type.is_some());
    Ok(Found {
        hits,
        external: external::ask(project, &request.text),
        awaits_first_pull: !has_page && sync::awaits_first_pull(project),
    })
}
