//! A page in a line or two, as briefs and injections show it.

use ctx_base::text;
use schemars::JsonSchema;
use serde::Serialize;

use crate::catalog::Summary;
use crate::page::{PagePath, Status};

const MAX_LABEL_CHARS: usize = 40;
const MAX_EXCERPT_CHARS: usize = 240;

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Note {
    pub path: PagePath,
    pub slug: String,
    pub title: String,
    pub kind: Option<String>,
    pub author: Option<String>,
    /// The page's summary, or how it starts.
    #[serde(rename = "gist")]
    pub excerpt: String,
    /// Why someone challenged it.
    pub challenged: Option<String>,
    /// Why it may be out of date.
    pub stale: Option<String>,
    /// Why it was chosen.
    pub why: String,
}

impl Note {
    pub fn new(path: &PagePath, summary: &Summary, why: impl Into<String>) -> Self {
        let meta = &summary.meta;
        let label = |value: &Option<String>| {
            value.as_ref().map(|value| text::one_line(value, MAX_LABEL_CHARS))
        };
        let doubt = meta.challenge.as_deref().unwrap_or("no reason given");
        Self {
            path: path.clone(),
            slug: path.slug().to_owned(),
            title: summary.title.clone(),
            kind: label(&meta.kind),
            author: label(&meta.author),
            excerpt: text::one_line(
                meta.reasoning_summary.as_ref().unwrap_or(&summary.lead),
                MAX_EXCERPT_CHARS,
            ),
            challenged: (meta.status == Status::Challenged)
                .then(|| text::one_line(doubt, MAX_EXCERPT_CHARS)),
            stale: None,
            why: why.into(),
        }
    }

    /// `Prices are integer cents (prices, decision, by ana) [stale: …]`. A page that is not the
    /// project's own is named by its path, which shows its origin.
    pub fn headline(&self) -> String {
        let kind = self.kind.as_ref().map(|kind| format!(", {kind}")).unwrap_or_default();
        let author = self.author.as_ref().map(|name| format!(", by {name}")).unwrap_or_default();
        let flags = [("challenged", &self.challenged), ("stale", &self.stale)];
        let flags: String = flags
            .iter()
            .filter_map(|(flag, why)| Some(format!(" [{flag}: {}]", why.as_ref()?)))
            .collect();
        let name = if self.path.is_own() { &self.slug } else { self.path.as_str() };
        format!("{} ({name}{kind}{author}){flags}", self.title)
    }

    /// With a part of the page's text after its summary. What both say is said once.
    #[must_use]
    pub fn quoting(self, quote: &str) -> Self {
        let summary: String = letters(&self.excerpt).collect();
        if summary.is_empty() || String::from_iter(letters(quote)).contains(&summary) {
            return Self { excerpt: quote.trim().to_owned(), ..self };
        }
        let first_sentence =
            quote.split_inclusive(['.', '!', '?', '。', '\n']).next().unwrap_or_default();
        let rest = &quote[first_sentence.len()..];
        let is_repeated = (rest.is_empty() || rest.starts_with(char::is_whitespace))
            && summary.starts_with(&String::from_iter(letters(first_sentence)));
        let new = if is_repeated { rest.trim_start() } else { quote };
        let excerpt = format!("{}\n{new}", self.excerpt);
        Self { excerpt: excerpt.trim().to_owned(), ..self }
    }

    /// The lines under the headline, unless they would only repeat the title.
    pub fn excerpt_line(&self) -> String {
        let lines =
            self.excerpt.lines().filter(|_| letters(&self.excerpt).ne(letters(&self.title)));
        lines.map(|line| format!("  {line}\n")).collect()
    }
}

/// A text without its punctuation, markup and letter case.
fn letters(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
}
