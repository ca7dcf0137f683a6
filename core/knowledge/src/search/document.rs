//! A page, a turn of the journal or a commit, as the index takes it.

use ctx_base::time::Time;
use ctx_base::{secrets, text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::journal::Turn;
use crate::page::{Page, PageType, Status};

/// Turns and commits have keys and paths under these, where no page can be.
pub const JOURNAL: &str = "journal/";
pub const COMMITS: &str = "commit/";
const MAX_MESSAGE_BYTES: usize = 16_000;
const MAX_WHEN_CHARS: usize = 600;
const MAX_TITLE_CHARS: usize = 80;
const MAX_TAGS_CHARS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Removed,
    /// A page that is in force.
    Current,
    /// A page that is superseded, only proposed or a generated draft, or a prompt that has no answer.
    Minor,
    Turn,
    Commit,
}

impl Class {
    /// In the order of their numbers.
    pub const ALL: [Self; 5] =
        [Self::Removed, Self::Current, Self::Minor, Self::Turn, Self::Commit];

    pub fn is_record(self) -> bool {
        matches!(self, Self::Turn | Self::Commit)
    }
}

pub struct Document {
    pub key: String,
    /// Changes whenever the document must be indexed again.
    pub stamp: String,
    pub class: Class,
    /// The title, the tags and `when`, which weigh most.
    pub heading: String,
    pub text: String,
    /// Found like the text, but never shown in a snippet.
    pub notes: String,
    /// Terms for filters, made by [`facet`].
    pub facets: Vec<String>,
    pub card: Card,
}

/// What a hit says of its page, turn or commit.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Card {
    /// Relative to `.contexo/`. A turn has `journal/<session>/<turn>` and a commit `commit/<sha>`.
    pub path: String,
    /// For a turn, the id of its conversation. For a commit, its id.
    pub slug: String,
    pub title: String,
    /// Left out for a turn or a commit.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub page_type: Option<PageType>,
    pub kind: Option<String>,
    pub status: Option<Status>,
    /// The agent of a turn.
    pub agent: Option<String>,
    /// The author of a commit.
    pub author: Option<String>,
    /// When a turn was taken, or a commit written.
    pub time: Option<Time>,
    /// The globs that a page governs, or the files that a turn touched.
    pub paths: Vec<String>,
}

impl Card {
    pub fn turn_id(&self) -> Option<i64> {
        self.path.strip_prefix(JOURNAL)?.rsplit('/').next()?.parse().ok()
    }

    /// Where it is from, in words: a page's path, or a conversation or commit with its date.
    pub fn origin(&self) -> String {
        let Self { path, slug, agent, author, time, .. } = self;
        match (agent, author, time) {
            (Some(agent), _, Some(time)) => {
                format!("conversation {slug} in {agent}, {}", time.date())
            }
            (_, Some(author), Some(time)) => {
                format!("commit {slug:.10} by {author}, {}", time.date())
            }
            _ => path.clone(),
        }
    }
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
            class: if status.holds() && !page.is_draft() { Class::Current } else { Class::Minor },
            heading: format!(
                "{title}\n{}\n{}",
                text::one_line(&meta.tags.join(" "), MAX_TAGS_CHARS),
                text::one_line(&meta.when.join(" "), MAX_WHEN_CHARS)
            ),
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

    pub fn of_turn(turn: Turn, key: String, stamp: String) -> Self {
        let text = format!("{}\n\n{}", turn.user, turn.assistant);
        // An agent that searches for its prompt would otherwise find that very prompt first.
        let class = if turn.assistant.is_empty() { Class::Minor } else { Class::Turn };
        let opening = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
        let card = Card {
            path: format!("{JOURNAL}{}/{}", turn.session_id, turn.id),
            slug: turn.session_id,
            title: text::one_line(opening, MAX_TITLE_CHARS),
            agent: Some(turn.agent),
            time: Some(turn.at),
            paths: turn.files,
            ..Card::default()
        };
        let (heading, notes) = (String::new(), card.paths.join("\n"));
        let facets = vec![facet("type", "turn")];
        Self { key, stamp, class, heading, text, notes, facets, card }
    }

    pub fn of_commit(commit: &git2::Commit) -> Self {
        let (author, text) =
            (commit.author(), commit_message(&String::from_utf8_lossy(commit.message_bytes())));
        let card = Card {
            path: format!("{COMMITS}{}", commit.id()),
            slug: commit.id().to_string(),
            title: text::one_line(text.lines().next().unwrap_or_default(), MAX_TITLE_CHARS),
            author: Some(text::one_line(
                &secrets::mask(&String::from_utf8_lossy(author.name_bytes())),
                MAX_TITLE_CHARS,
            )),
            time: Some(Time::from_seconds(author.when().seconds())),
            ..Card::default()
        };
        let (key, facets) = (card.path.clone(), vec![facet("type", "commit")]);
        let (stamp, heading, notes) = Default::default();
        Self { key, stamp, class: Class::Commit, heading, text, notes, facets, card }
    }
}

/// A commit's message as it may be shown: with secrets masked, and without lines such as
/// `Signed-off-by:`, which name people and say nothing of the change.
pub fn commit_message(message: &str) -> String {
    let is_credit = |line: &&str| {
        let key = line.split_once(": ").unwrap_or_default().0.to_lowercase();
        !key.contains(' ') && (key.ends_with("-by") || key == "change-id")
    };
    let lines: Vec<_> = message.lines().filter(|line| !is_credit(line)).collect();
    secrets::mask_and_cut(lines.join("\n").trim(), MAX_MESSAGE_BYTES)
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
