//! A page in a line or two, as briefs and injections show it.

use ctx_base::text;
use schemars::JsonSchema;
use serde::Serialize;

use crate::catalog::Summary;
use crate::page::{PagePath, Status};

const MAX_LABEL_CHARS: usize = 40;
const MAX_GIST_CHARS: usize = 240;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Note {
    pub path: PagePath,
    pub slug: String,
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// The page's summary, or how it starts.
    pub gist: String,
    /// Why someone challenged it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub challenged: Option<String>,
    /// Why it may be out of date.
    #[serde(skip_serializing_if = "Option::is_none")]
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
            gist: text::one_line(
                meta.reasoning_summary.as_ref().unwrap_or(&summary.lead),
                MAX_GIST_CHARS,
            ),
            challenged: (meta.status == Status::Challenged)
                .then(|| text::one_line(doubt, MAX_GIST_CHARS)),
            stale: None,
            why: why.into(),
        }
    }

    /// `Prices are integer cents (prices, decision, by ana) [stale: …]`
    pub fn headline(&self) -> String {
        let kind = self.kind.as_ref().map(|kind| format!(", {kind}")).unwrap_or_default();
        let author = self.author.as_ref().map(|name| format!(", by {name}")).unwrap_or_default();
        let flags = [("challenged", &self.challenged), ("stale", &self.stale)];
        let flags: String = flags
            .iter()
            .filter_map(|(flag, why)| Some(format!(" [{flag}: {}]", why.as_ref()?)))
            .collect();
        format!("{} ({}{kind}{author}){flags}", self.title, self.slug)
    }

    /// The line under the headline, if there is something to say.
    pub fn gist_line(&self) -> String {
        if self.gist.is_empty() { String::new() } else { format!("  {}\n", self.gist) }
    }
}
