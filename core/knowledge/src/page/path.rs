//! Where a page lives. A `Slug` and a `PagePath` are valid by construction, so either may be
//! joined to a folder or handed to git.

use std::str::FromStr;

use ctx_base::{Code, Error, Result, text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::DeserializeFromStr;

use super::Origin;

const MAX_SLUG_CHARS: usize = 200;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PageType {
    #[default]
    Concept,
    Entity,
    Analysis,
    Source,
}

impl PageType {
    pub const ALL: [Self; 4] = [Self::Concept, Self::Entity, Self::Analysis, Self::Source];

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn folder(self) -> &'static str {
        match self {
            Self::Concept => "wiki/concepts",
            Self::Entity => "wiki/entities",
            Self::Analysis => "wiki/analyses",
            Self::Source => "raw/sessions",
        }
    }
}

impl FromStr for PageType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let known =
            Self::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(name.trim()));
        known.ok_or_else(|| {
            Error::usage(format!(
                "`{name}` is not a page type (decision and the like are a `kind`); use concept, entity, analysis or source"
            ))
        })
    }
}

/// A page's name: its file name without `.md`.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, DeserializeFromStr, JsonSchema,
)]
pub struct Slug(String);

impl Slug {
    /// A slug made from any title or file name. Letters outside ASCII cannot be kept, so a text
    /// that has some gets a short hash of itself to stay apart from others.
    pub fn from_title(title: &str) -> Self {
        use unicode_normalization::UnicodeNormalization;
        use unicode_normalization::char::is_combining_mark;
        let plain = match title.is_ascii() {
            true => title.to_owned(),
            false => title.nfkd().filter(|c| !is_combining_mark(*c)).collect(),
        };
        let words =
            plain.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut slug = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
        slug.truncate(80);
        if slug.is_empty() || plain.chars().any(|c| c.is_alphanumeric() && !c.is_ascii()) {
            slug = format!("{slug}-{}", &text::sha256(title)["sha256:".len()..][..8]);
        }
        Self(slug.trim_matches('-').to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

fn is_slug(name: &str) -> bool {
    (1..=MAX_SLUG_CHARS).contains(&name.len())
        && !name.starts_with(['.', '-'])
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'-'))
}

fn not_a_slug(name: &str) -> Error {
    let message = format!(
        "`{}` is not a valid slug: use at most {MAX_SLUG_CHARS} of A-Z a-z 0-9 . _ - and start with neither . nor -, as in `{}`",
        text::one_line(name, 80),
        Slug::from_title(name),
    );
    Error::new(Code::InvalidPath, message)
}

/// A page's place relative to `.contexo/`, such as `wiki/concepts/prices.md`. For a page that is not
/// the project's own, it starts with `personal/` or `followed/<name>/`.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String")]
pub struct PagePath(String);

impl PagePath {
    pub fn new(page_type: PageType, slug: &Slug) -> Self {
        Self(format!("{}/{slug}.md", page_type.folder()))
    }

    /// Also takes the path of a personal or followed page. `parse` does not, so that no remote can
    /// name one in a commit.
    pub fn of_any_origin(path: &str) -> Result<Self> {
        path.to_owned().try_into()
    }

    pub fn origin(&self) -> Origin {
        Origin::split(&self.0).0
    }

    /// Whether it is the project's own page.
    pub fn is_own(&self) -> bool {
        self.origin() == Origin::Project
    }

    pub fn is_followed(&self) -> bool {
        matches!(self.origin(), Origin::Followed(_))
    }

    /// The path of the page with the same type and slug in that origin.
    #[must_use]
    pub fn in_origin(&self, origin: &Origin) -> Self {
        Self(origin.prefix() + self.without_origin())
    }

    pub(crate) fn without_origin(&self) -> &str {
        Origin::split(&self.0).1
    }

    pub fn page_type(&self) -> PageType {
        let path = self.without_origin();
        let holds_it = |page_type: &PageType| path.starts_with(page_type.folder());
        PageType::ALL.into_iter().find(holds_it).unwrap_or_default()
    }

    pub fn slug(&self) -> &str {
        &self.0[self.0.rfind('/').map_or(0, |slash| slash + 1)..self.0.len() - ".md".len()]
    }

    pub(super) fn to_slug(&self) -> Slug {
        Slug(self.slug().to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for PagePath {
    type Error = Error;

    fn try_from(path: String) -> Result<Self> {
        let (_, rest) = Origin::split(&path);
        let in_folder = |known: &PageType| rest.strip_prefix(known.folder())?.strip_prefix('/');
        match PageType::ALL.iter().find_map(in_folder).and_then(|file| file.strip_suffix(".md")) {
            Some(name) if is_slug(name) => Ok(Self(path)),
            Some(name) if !name.contains('/') => Err(not_a_slug(name)),
            _ => Err(not_a_page_path(&path)),
        }
    }
}

fn not_a_page_path(path: &str) -> Error {
    let message = format!(
        "`{}` is not a page path: a page is <slug>.md in wiki/concepts, wiki/entities, wiki/analyses or raw/sessions",
        text::one_line(path, 250),
    );
    Error::new(Code::InvalidPath, message)
}

impl FromStr for PagePath {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let path = Self::of_any_origin(text)?;
        if path.is_own() { Ok(path) } else { Err(not_a_page_path(text)) }
    }
}

impl FromStr for Slug {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        if is_slug(name) { Ok(Self(name.to_owned())) } else { Err(not_a_slug(name)) }
    }
}

prints_as_text!(Slug, PagePath);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_paths_inside_the_page_folders_are_valid() {
        let path: PagePath = "raw/sessions/a.b.md".parse().unwrap();
        assert_eq!((path.page_type(), path.slug()), (PageType::Source, "a.b"));
        for bad in [
            "",
            "index.md",
            "personal/wiki/concepts/a.md",
            "followed/../wiki/concepts/a.md",
            "/wiki/concepts/a.md",
            "wiki/concepts/../a.md",
            "wiki/concepts/.a.md",
            "wiki/concepts/-a.md",
            "wiki/concepts/a",
            "wiki/concepts/a\n.md",
            "wiki//concepts/a.md",
            "wiki/concepts/a\\b.md",
        ] {
            assert_eq!(bad.parse::<PagePath>().unwrap_err().code, Code::InvalidPath, "{bad}");
        }
    }

    #[test]
    fn any_title_gives_a_slug_of_its_own() {
        assert_eq!(Slug::from_title("Café: prices & cents!").as_str(), "cafe-prices-cents");
        assert_ne!(Slug::from_title("価格"), Slug::from_title("支払い"));
        assert!(is_slug(Slug::from_title("...").as_str()));
    }
}
