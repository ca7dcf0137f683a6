//! Looks programs up in `programs.toml`, whose first lines explain the keys.
//!
//! Parsing the whole table would cost a hook more than everything else together, so only the section that is
//! asked for is parsed. A test parses all of it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

const TABLE: &str = include_str!("programs.toml");

/// Names separated by blanks.
#[derive(Debug, Default, Deserialize)]
pub struct Names(String);

impl Names {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_ascii_whitespace()
    }

    pub fn contains(&self, name: &str) -> bool {
        self.iter().any(|own| own == name)
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Program {
    pub alias: Names,
    like: Option<String>,

    flags: Names,
    pub style: Style,
    pub implies: BTreeMap<String, Names>,
    pub harmless: Names,
    pub chdir: Names,

    pub subcommands: Option<BTreeMap<String, Names>>,
    pub default: Option<String>,
    pub implied: Option<String>,
    pub with_operands: Option<String>,
    pub operands: Option<Operands>,

    pub runs: Option<Runs>,
    pub skip: usize,
    pub script: Names,
    pub inline: Names,
    pub elsewhere: bool,
    pub keeps_input: bool,

    pub writes: Option<Writes>,
    pub text: Option<Text>,
    pub when: Names,
    pub recursive: Names,
    pub outputs: Names,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Style {
    #[default]
    Joined,
    Long,
    Bundled,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operands {
    Refspecs,
    Packages,
    Units,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Runs {
    Command,
    AfterSeparator,
    Script,
    Scripts,
    Shell,
    File,
    Xargs,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Writes {
    Operands,
    AfterFirst,
    First,
    Second,
    Remove,
    Copy,
    Move,
    Pathspecs,
    Patch,
    Here,
    Folders,
    Code,
    Find,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Text {
    Same,
    Input,
    Script,
    Pair,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Takes {
    Nothing,
    Value,
    /// Only in the same word, as in `sed -i.bak`.
    AttachedValue,
}

impl Program {
    /// `name` is a program, or a program and its subcommands: `git push`.
    pub fn named(name: &str) -> Option<Self> {
        let own = Self::section(name)?;
        match &own.like {
            Some(other) => Self::section(other),
            None => Some(own),
        }
    }

    fn section(name: &str) -> Option<Self> {
        let header = format!("\n[\"{name}\"]\n");
        let rest =
            &TABLE[memchr::memmem::find(TABLE.as_bytes(), header.as_bytes())? + header.len()..];
        let end = if rest.starts_with('[') { 0 } else { rest.find("\n[").unwrap_or(rest.len()) };
        toml_edit::de::from_str(&rest[..end]).ok()
    }

    /// The name that `flag` goes by, which is the last of its spellings.
    pub fn flag(&self, flag: &str) -> Option<(&str, Takes)> {
        self.flags.iter().find_map(|entry| {
            let (spellings, takes) = match entry.split_once('=') {
                Some((spellings, "?")) => (spellings, Takes::AttachedValue),
                Some((spellings, _)) => (spellings, Takes::Value),
                None => (entry, Takes::Nothing),
            };
            let name = spellings.rsplit('|').next()?;
            spellings.split('|').any(|spelling| spelling == flag).then_some((name, takes))
        })
    }

    fn names_paths(&self) -> bool {
        self.writes.is_some() || self.outputs.iter().chain(self.chdir.iter()).next().is_some()
    }
}

/// The program that a word names: `/usr/bin/python3.12`, `npm.cmd` and `prisma@latest` lose their trimmings.
pub fn base_name(word: &str) -> &str {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    let name = name.split_once('@').map_or(name, |(name, _)| name);
    match name.rsplit_once('.') {
        Some((stem, "exe" | "cmd" | "bat" | "EXE" | "CMD")) => stem,
        Some((stem, minor)) if stem.ends_with(['2', '3']) && minor.parse::<u8>().is_ok() => stem,
        _ => name,
    }
}

/// The words that can stand for one of the `wanted` programs, or for any that writes files or changes folder.
pub fn leading_to(wanted: impl Fn(&str) -> bool) -> BTreeSet<&'static str> {
    let entries: Vec<_> = all().collect();
    let program = |name: &'static str| name.split(' ').next().unwrap_or(name);
    let writing = entries.iter().filter(|(_, entry)| entry.names_paths());
    let mut words: BTreeSet<_> = writing.map(|(name, _)| program(name)).collect();
    for (name, entry) in &entries {
        if entry.alias.iter().next().is_some_and(|real| wanted(real) || words.contains(real)) {
            words.insert(program(name));
        }
    }
    words
}

fn all() -> impl Iterator<Item = (&'static str, Program)> {
    let names = TABLE.lines().filter_map(|line| line.strip_prefix("[\"")?.strip_suffix("\"]"));
    names.filter_map(|name| Some((name, Program::named(name)?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_section_is_valid_and_found_by_its_header() {
        let whole: BTreeMap<String, Program> = toml_edit::de::from_str(TABLE).unwrap();
        assert_eq!(all().count(), whole.len());
        for (name, program) in &whole {
            if let Some((parent, _)) = name.rsplit_once(' ') {
                assert!(
                    Program::named(parent).unwrap().subcommands.is_some(),
                    "{name} cannot be reached"
                );
            }
            let named = [&program.script, &program.inline, &program.chdir, &program.outputs];
            for flag in
                named.iter().flat_map(|names| names.iter()).filter(|flag| flag.starts_with('-'))
            {
                let flag = flag.split(':').next().unwrap();
                assert_eq!(program.flag(flag).map(|(name, _)| name), Some(flag), "in {name}");
            }
        }
    }
}
