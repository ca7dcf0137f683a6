//! A page: Markdown with optional YAML front matter. Nothing here touches the disk.

mod edit;
mod front_matter;
mod glob_index;
mod globs;
mod links;
mod meta;
mod origin;
mod path;
mod sections;
mod status;
mod wildcard;
pub mod yaml;

use ctx_base::text;
pub use edit::{Edit, comments_in, with_keys_of};
pub use front_matter::{Meta, split_list};
pub use glob_index::GlobIndex;
pub use globs::{Needles, PathGlob, folders_down_to};
pub use links::{LinkKind, Reference, Resolver, references_in};
pub use meta::{Action, Invalid, Link, Rule, SCHEMA, Stage, Unreadable, Verified};
pub use origin::Origin;
pub use path::{PagePath, PageType, Slug};
pub use sections::{Section, sections};
pub use status::{Status, Statuses};
pub use wildcard::Wildcard;

pub const MAX_PAGE_BYTES: u64 = 4 << 20;
const MAX_TITLE_CHARS: usize = 200;
const MAX_LEAD_CHARS: usize = 240;

/// Kept in the front matter of a page that a command made, to tell later whether it was edited.
pub fn body_hash(body: &str) -> String {
    text::short_hash(body.trim(), 16)
}

#[derive(Clone, Debug)]
pub struct Page {
    pub path: PagePath,
    pub meta: Meta,
    pub unreadable: Vec<Unreadable>,
    /// From the front matter, else the first heading, else the slug. One line.
    pub title: String,
    /// The whole page, with LF line endings and no byte order mark.
    pub text: String,
    body_start: usize,
}

impl Page {
    pub fn parse(path: &PagePath, bytes: &[u8]) -> Result<Self, Invalid> {
        let text = text::with_lf(&decode(bytes)?.text).into_owned();
        // A failed save leaves such a file, and a push of it would wipe the team's page.
        if text.trim().is_empty() {
            let cause = "the file is empty; write the page, or delete the file";
            return Err(Invalid::new(Stage::Validate, 1, cause));
        }
        let layout = yaml::layout(&text)?;
        let fields = layout.front_matter.map(|range| yaml::fields(&text, range)).transpose()?;
        let (meta, unreadable) = front_matter::read(path, &fields.unwrap_or_default())?;
        let heading = || {
            let mut headings =
                sections::headings(&text[layout.body_start..]).map(|section| section.heading);
            headings.find(|heading| !heading.is_empty())
        };
        // Text pasted from a word processor has a no-break space after the `#`.
        let pasted = || {
            Some(
                text[layout.body_start..]
                    .trim_start()
                    .lines()
                    .next()?
                    .strip_prefix("#\u{a0}")?
                    .to_owned(),
            )
        };
        let title = meta.title.clone().or_else(pasted).or_else(heading);
        let title = text::one_line(title.as_deref().unwrap_or(path.slug()), MAX_TITLE_CHARS);
        Ok(Self {
            path: path.clone(),
            meta,
            unreadable,
            title,
            text,
            body_start: layout.body_start,
        })
    }

    pub fn body(&self) -> &str {
        &self.text[self.body_start..]
    }

    /// All that comes before the body, with both `---` lines.
    pub fn front_matter(&self) -> &str {
        &self.text[..self.body_start]
    }

    /// Every key of the front matter, also those that are not ours.
    pub fn fields(&self) -> Vec<yaml::Field> {
        let range = yaml::layout(&self.text).ok().and_then(|layout| layout.front_matter);
        range.and_then(|range| yaml::fields(&self.text, range).ok()).unwrap_or_default()
    }

    /// Whether `ctx generate` drafted the text, and nobody has changed it since.
    pub fn is_draft(&self) -> bool {
        self.meta.generated.as_ref().is_some_and(|hash| *hash == body_hash(self.body()))
    }

    /// The file that the page was imported from, until someone edits the page's text.
    pub fn follows(&self) -> Option<&str> {
        let is_unedited = *self.meta.imported_text.as_ref()? == body_hash(self.body());
        self.meta.imported_from.as_deref().filter(|_| is_unedited)
    }

    /// The start of its opening paragraph, or of its decision, as one line.
    pub fn lead(&self) -> String {
        text::one_line(&sections::lead(self.body()), MAX_LEAD_CHARS)
    }
}

/// A hash of what a page says. It is the same whatever the encoding and the line endings.
pub fn content_hash(bytes: &[u8]) -> String {
    match text::decode(bytes) {
        decoded if decoded.malformed_line.is_none() => text::sha256(&*text::with_lf(&decoded.text)),
        _ => text::sha256(bytes),
    }
}

pub(crate) fn too_large() -> Invalid {
    let cause =
        format!("the page is larger than the limit of {} MiB; split it", MAX_PAGE_BYTES >> 20);
    Invalid::new(Stage::Validate, None, cause)
}

/// A page's text, provided that it is text and within the size limit.
pub fn decode(bytes: &[u8]) -> Result<text::Decoded<'_>, Invalid> {
    if bytes.len() as u64 > MAX_PAGE_BYTES {
        return Err(too_large());
    }
    let decoded = text::decode(bytes);
    match decoded.malformed_line {
        Some(line) => {
            Err(Invalid::new(Stage::Parse, line, "this is not UTF-8 text; save the file as UTF-8"))
        }
        None => Ok(decoded),
    }
}

/// The JSON Schema of the front matter.
pub fn schema() -> schemars::Schema {
    let mut schema = schemars::schema_for!(Meta);
    schema.insert("title".to_owned(), SCHEMA.into());
    if let Some(serde_json::Value::Object(properties)) = schema.get_mut("properties") {
        let types = PageType::ALL.map(PageType::name);
        properties.insert("schema".to_owned(), serde_json::json!({"const": SCHEMA}));
        properties.insert(
            "slug".to_owned(),
            serde_json::json!({"type": "string", "pattern": "^[A-Za-z0-9_][A-Za-z0-9._-]{0,199}$"}),
        );
        properties.insert("type".to_owned(), serde_json::json!({"enum": types}));
    }
    schema
}
