//! Front matter as other tools leave it, which often is not YAML: `globs: *.ts, *.tsx` reads as an
//! alias, and `description: Fix: x` as a map. So each key is read on its own, as YAML if it can be.

use ctx_base::{Logged, text};
use ctx_knowledge::page;
use serde::de::DeserializeOwned;

/// Longer front matter is taken as part of the text.
const MAX_BYTES: usize = 64 << 10;
const MAX_PHRASE_CHARS: usize = 1024;

#[derive(Debug, Default)]
pub struct FrontMatter<'a> {
    /// All that stood between the two `---` lines.
    pub raw: &'a str,
    /// Each key in lower case without `-` and `_`, with the lines of its value.
    entries: Vec<(String, String)>,
}

impl<'a> FrontMatter<'a> {
    /// Splits a text with LF line endings into its front matter and its body.
    pub fn split(text: &'a str) -> (Self, &'a str) {
        Self::try_split(text).unwrap_or((Self::default(), text))
    }

    fn try_split(text: &'a str) -> Option<(Self, &'a str)> {
        let (raw, body) = page::yaml::split(text).filter(|(raw, _)| raw.len() <= MAX_BYTES)?;
        let mut entries: Vec<(String, String)> = Vec::new();
        for line in raw.split_inclusive('\n') {
            match (key_of(line), entries.last_mut()) {
                (Some((key, value)), _) => entries.push((key, value.to_owned())),
                _ if line.starts_with('#') => {}
                (None, Some((_, value))) => value.push_str(line),
                (None, None) if line.trim().is_empty() => {}
                // Prose between two horizontal rules.
                (None, None) => return None,
            }
        }
        Some((Self { raw, entries }, body))
    }

    /// The first of these keys that has a value, as one string.
    pub fn text(&self, keys: &[&str]) -> Option<String> {
        self.values(keys).find_map(|value| {
            let text = as_yaml::<String>(value).unwrap_or_else(|| unquote(value).to_owned());
            Some(text.trim().to_owned()).filter(|text| !text.is_empty())
        })
    }

    /// The items of all these keys, whether written as a list or with commas.
    pub fn list(&self, keys: &[&str]) -> Vec<String> {
        let items = self.items(keys);
        items.flat_map(|item| items_of(&item)).collect()
    }

    /// The items of all these keys, each split into its sentences.
    pub fn phrases(&self, keys: &[&str]) -> Vec<String> {
        let items = self.items(keys);
        let items: Vec<_> = items.map(|item| text::one_line(&item, MAX_PHRASE_CHARS)).collect();
        let sentences = items.iter().flat_map(|item| item.split(". "));
        let sentences = sentences.map(|it| unquote(it).trim_end_matches('.').to_owned());
        sentences.filter(|sentence| !sentence.is_empty()).collect()
    }

    /// A value that has to be YAML.
    pub fn structured<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        self.values(&[key]).find_map(as_yaml)
    }

    fn items(&self, keys: &[&str]) -> impl Iterator<Item = String> {
        self.values(keys).flat_map(|value| {
            let one = || as_yaml::<String>(value).map(|text| vec![text]);
            let lines = || value.lines().map(without_list_syntax).collect();
            as_yaml::<Vec<String>>(value).or_else(one).unwrap_or_else(lines)
        })
    }

    fn values(&self, keys: &[&str]) -> impl Iterator<Item = &str> {
        let entries =
            keys.iter().filter_map(|key| self.entries.iter().find(|(name, _)| name == key));
        entries
            .map(|(_, value)| value.as_str())
            .filter(|value| !matches!(value.trim(), "" | "null" | "~"))
    }
}

fn key_of(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.split_once(':')?;
    let is_word = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | ' ');
    let is_key = key.starts_with(char::is_alphabetic) && key.chars().all(is_word);
    is_key.then(|| (key.replace(['-', '_', ' '], "").to_lowercase(), value))
}

fn as_yaml<T: DeserializeOwned>(value: &str) -> Option<T> {
    #[derive(serde::Deserialize)]
    struct Entry<T> {
        value: T,
    }
    serde_saphyr::from_str::<Entry<T>>(&format!("value: {value}")).logged().map(|entry| entry.value)
}

fn without_list_syntax(line: &str) -> String {
    let line = line.split(" #").next().unwrap_or_default().trim();
    let line = line.strip_prefix("- ").unwrap_or(line);
    // The brackets of `[id]/page.tsx` belong to the item, those of `[*.ts]` or a lone `[` do not.
    let opens = line.starts_with('[') && (line.ends_with(']') || !line.contains(']'));
    let closes = line.ends_with(']') && (line.starts_with('[') || !line.contains('['));
    line[usize::from(opens)..line.len() - usize::from(closes)].to_owned()
}

/// The items of `a, "b"`, without their quotes.
pub fn items_of(text: &str) -> Vec<String> {
    let items = page::split_list(text);
    items.iter().map(|item| unquote(item).to_owned()).filter(|item| !item.is_empty()).collect()
}

fn unquote(text: &str) -> &str {
    text.trim().trim_matches(['"', '\'', '`']).trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_in_every_spelling() {
        for value in [
            " *.ts, src/**/*.{js,jsx}",
            "*.ts,src/**/*.{js,jsx}",
            " \"*.ts,src/**/*.{js,jsx}\"",
            " \"*.ts\", 'src/**/*.{js,jsx}'",
            " [*.ts, src/**/*.{js,jsx}]",
            " [\"*.ts\", \"src/**/*.{js,jsx}\"] # both",
            " [\n  *.ts,\n  src/**/*.{js,jsx},\n]",
            "\n  - *.ts\n  - src/**/*.{js,jsx} # scripts",
            "\n- '*.ts'\n- src/**/*.{js,jsx}",
            " |\n  *.ts\n  src/**/*.{js,jsx}",
        ] {
            let text = format!(
                "---\ndescription: Fix: this\nglobs:{value}\nalwaysApply: false\n---\nBody"
            );
            let (front, body) = FrontMatter::split(&text);
            assert_eq!(front.list(&["globs"]), ["*.ts", "src/**/*.{js,jsx}"], "{value}");
            assert_eq!(
                (front.text(&["description"]).as_deref(), body),
                (Some("Fix: this"), "Body")
            );
        }
    }

    #[test]
    fn empty_values_and_leading_zeros() {
        let (front, _) =
            FrontMatter::split("---\ndescription: \nglobs: []\nsupersedes: [0010]\n---\n");
        assert_eq!((front.text(&["description"]), front.list(&["globs"])), (None, vec![]));
        assert_eq!(front.list(&["supersedes"]), ["0010"]);
    }

    #[test]
    fn rules_and_unclosed_front_matter_stay_in_the_body() {
        for text in ["---\nSome prose.\n---\nMore.\n", "---\ntitle: x\n# Heading\n"] {
            assert_eq!(FrontMatter::split(text).1, text);
        }
    }
}
