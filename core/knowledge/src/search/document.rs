//! A page or a turn of the journal, as the index takes it.

use ctx_base::text;
use ctx_base::time::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::journal::RecalledTurn;
use crate::page::{Page, PageType, Status};

/// Turns have keys and paths under this, where no page can be.
pub const JOURNAL: &str = "journal/";
const MAX_TURN_TITLE_CHARS: usize = 80;
const MAX_TAGS_CHARS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Removed,
    /// A page that is in force.
    Current,
    /// A page that is superseded or only proposed, or a prompt that has no answer.
    Minor,
    Turn,
}

impl Class {
    /// In the order of their numbers.
    pub const ALL: [Self; 4] = [Self::Removed, Self::Current, Self::Minor, Self::Turn];
}

pub struct Document {
    pub key: String,
    /// Changes whenever the document must be indexed again.
    pub stamp: String,
    pub class: Class,
    /// The title and the tags, which weigh most.
    pub heading: String,
    pub text: String,
    /// Found like the text, but never shown in a snippet.
    pub notes: String,
    /// Terms for filters, made by [`facet`].
    pub facets: Vec<String>,
    pub card: Card,
}

/// What a hit says of its page or turn.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Card {
    /// Relative to `.contexo/`. A turn has `journal/<session>/<turn>`, which is no file.
    pub path: String,
    /// For a turn, the id of its conversation.
    pub slug: String,
    pub title: String,
    /// Left out for a turn.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub page_type: Option<PageType>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    /// The agent of a turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// When a turn was taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Time>,
    /// The globs that a page governs, or the files that a turn touched.
    pub paths: Vec<String>,
}

/// No word holds a colon, so these terms never meet a query's.
pub fn facet(name: &str, value: &str) -> String {
    format!(":{name}:{}", value.trim().to_lowercase())
}

impl Document {
    /// `status` is the page's own, unless another page supersedes it.
    pub fn of_page(page: &Page, status: Status, stamp: String) -> Self {
        let Page { path, meta, title, .. } = page;
        let tags = meta.tags.iter().map(|tag| facet("tag", tag));
        let kind = meta.kind.iter().map(|kind| facet("kind", kind));
        let notes = meta.reasoning_summary.iter().chain(&meta.paths).map(String::as_str);
        Self {
            key: path.to_string(),
            stamp,
            class: if status.holds() { Class::Current } else { Class::Minor },
            heading: format!("{title}\n{}", text::one_line(&meta.tags.join(" "), MAX_TAGS_CHARS)),
            text: without_title(page).to_owned(),
            notes: notes.chain([path.slug()]).collect::<Vec<_>>().join("\n"),
            facets: tags.chain(kind).chain([facet("type", path.page_type().name())]).collect(),
            card: Card {
                path: path.to_string(),
                slug: path.slug().to_owned(),
                title: title.clone(),
                page_type: Some(path.page_type()),
                kind: meta.kind.clone(),
                status: Some(status),
                paths: meta.paths.clone(),
                ..Card::default()
            },
        }
    }

    pub fn of_turn(turn: RecalledTurn, key: String, stamp: String) -> Self {
        let text = format!("{}\n\n{}", turn.user, turn.assistant);
        // An agent that searches for its prompt would otherwise find that very prompt first.
        let class = if turn.assistant.is_empty() { Class::Minor } else { Class::Turn };
        let opening = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
        let card = Card {
            path: format!("{JOURNAL}{}/{}", turn.session_id, turn.id),
            slug: turn.session_id,
            title: text::one_line(opening, MAX_TURN_TITLE_CHARS),
            agent: Some(turn.agent),
            time: Some(turn.at),
            paths: turn.files,
            ..Card::default()
        };
        let (heading, notes) = (String::new(), card.paths.join("\n"));
        let facets = vec![facet("type", "turn")];
        Self { key, stamp, class, heading, text, notes, facets, card }
    }
}

/// A page's body after the heading that is its title.
pub fn without_title(page: &Page) -> &str {
    let body = page.body().trim();
    let (first, rest) = body.split_once('\n').unwrap_or((body, ""));
    let bare = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    if first.starts_with('#') && bare(first) == bare(&page.title) {
        rest.trim_start()
    } else {
        body
    }
}
