//! What a write does to a file's text, as far as the command or the tool call shows it.

use std::path::{Path, PathBuf};

use ctx_base::{Logged, files, text};

/// A larger file counts as empty, so all that is written to it counts as new.
pub const MAX_FILE_BYTES: u64 = 16 << 20;

/// An old text and the new one that takes its place. With no old text, the new one is inserted.
pub type Replacement = (String, String);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    Unknown,
    /// The text stays, as with `touch` or `chmod`.
    Same,
    Remove,
    Whole(String),
    Append(String),
    Replace(Vec<Replacement>),
    /// The old texts are patterns, and the script may do more than this.
    Substitute(Vec<Replacement>),
    /// A program that writes the file, and may hold the text among its code.
    Code(String),
    CopyOf(PathBuf),
}

/// A file's text before and after a change.
#[derive(Clone)]
pub struct Versions {
    pub before: String,
    pub after: String,
    /// Otherwise the two only have the right difference.
    pub is_exact: bool,
}

impl Change {
    /// `None` where the new text cannot be seen.
    pub fn versions(&self, file: &Path) -> Option<Versions> {
        let before = saved_text(file);
        let exact = |after: &str| Versions {
            before: before.clone(),
            after: text::with_lf(after).trim_start_matches('\u{feff}').into(),
            is_exact: true,
        };
        Some(match self {
            Self::Unknown => return None,
            Self::Same => exact(&before),
            Self::Remove => exact(""),
            Self::Whole(text) => exact(text),
            Self::Append(text) => exact(&format!("{before}{text}")),
            Self::CopyOf(source) => exact(&source.is_file().then(|| saved_text(source))?),
            Self::Replace(pairs) => pairs.iter().fold(exact(&before), Versions::replace),
            Self::Substitute(pairs) => {
                Versions { is_exact: false, ..pairs.iter().fold(exact(&before), Versions::replace) }
            }
            Self::Code(code) => Versions { is_exact: false, ..exact(&format!("{before}\n{code}")) },
        })
    }
}

impl Versions {
    fn replace(mut self, (old, new): &Replacement) -> Self {
        let (old, new) = (text::with_lf(old), text::with_lf(new));
        let count = if old.is_empty() { 0 } else { self.after.matches(&*old).count() };
        // Bounded, since a text that replaces each letter by itself twice doubles at every step.
        let fits = self.after.len() + count * new.len() <= 2 * MAX_FILE_BYTES as usize;
        if count > 0 && fits {
            self.after = self.after.replace(&*old, &new);
        } else if old.is_empty() && self.after.is_empty() {
            self.after = new.into();
        } else {
            // Agents' tools also match loosely, so the two texts are compared out of place.
            self.before.extend(["\n", &old]);
            self.after.extend(["\n", &new]);
            self.is_exact = false;
        }
        self
    }
}

/// Empty for a file that is missing or cannot be read.
pub fn saved_text(file: &Path) -> String {
    let bytes = file.is_file().then(|| files::read(file, MAX_FILE_BYTES).logged()?).flatten();
    text::plain(&bytes.unwrap_or_default())
}
