//! Chooses the files that get a block, so that each agent reads the rules exactly once.
//!
//! Agents read each other's files, and a new file can make one stop reading another. So whole
//! placements are tried against what every known agent would then load.

use std::collections::{BTreeMap, BTreeSet};

use ctx_base::placeholders::Placeholders;
use ctx_plugin_api::wiring::{Instructions, RuleFiles};

/// How many of the best partial placements the search keeps.
const KEPT: usize = 32;

pub struct Reader<'a> {
    pub name: &'a str,
    pub reads: &'a Instructions,
    /// The rules must reach it. Any other agent only must not get them twice.
    pub wanted: bool,
}

/// An instruction file as it would be without our blocks.
#[derive(Clone, Debug, Default)]
pub struct File {
    pub exists: bool,
    /// We must not write it.
    pub locked: bool,
    /// The instruction file that this one is a link to.
    pub link_to: Option<String>,
    /// The instruction files that its own text includes.
    pub includes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Content {
    Rules,
    /// A line that loads the file with the rules.
    Include {
        file: String,
        line: String,
    },
}

pub type Placement = BTreeMap<String, Content>;

/// Compared field by field; less is better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    faults: Faults,
    includes: usize,
    new_files: usize,
    files: usize,
    /// How far down the agents' own lists the files stand.
    rank: usize,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Faults {
    unreached: usize,
    hidden: usize,
    wanted_twice: usize,
    others_twice: usize,
}

/// Our own file in a folder of rules.
pub fn rule_file(rules: &RuleFiles) -> String {
    format!("{}/contexo{}", rules.folder, rules.ending)
}

/// The files that could carry the rules to an agent, its own first.
pub fn files_of(reads: &Instructions) -> Vec<String> {
    let own = reads.create.as_ref().or(reads.files.first());
    let others = reads.files.iter().chain(&reads.fallback).filter(|file| Some(*file) != own);
    own.into_iter().chain(others).cloned().chain(reads.rules.iter().map(rule_file)).collect()
}

/// The line by which an agent, reading `from`, loads `file`.
pub fn include_line(reads: &Instructions, from: &str, file: &str) -> Option<String> {
    let path = "../".repeat(from.matches('/').count()) + file;
    Some(Placeholders::default().with("path", path).fill_text(reads.include.as_ref()?))
}

pub struct Readership<'a> {
    pub readers: Vec<Reader<'a>>,
    pub files: BTreeMap<String, File>,
}

impl Readership<'_> {
    /// The best placement. The current one stays unless another has fewer faults.
    pub fn choose(&self, current: &Placement) -> Placement {
        let mut wanted: Vec<&Reader> = self.readers.iter().filter(|reader| reader.wanted).collect();
        // Those with the least choice go first, and an include needs a file to point at.
        wanted.sort_by_key(|reader| (reader.reads.include.is_some(), files_of(reader.reads).len()));
        let common = self.most_read_file();
        let mut best = vec![Placement::new()];
        for served in 1..=wanted.len() {
            let options =
                best.iter().flat_map(|placement| self.options(wanted[served - 1], placement));
            let harmless = options.filter(|option| {
                !self.hidden(option).any(|(_, file)| Some(&file) == common.as_ref())
            });
            best = harmless.collect::<BTreeSet<_>>().into_iter().collect();
            best.sort_by_cached_key(|placement| self.cost(placement, &wanted[..served]));
            best.truncate(KEPT);
        }
        let best = best.swap_remove(0);
        let faults = |placement| self.cost(placement, &wanted).faults;
        let still_fits = !self.hidden(current).any(|(_, file)| Some(&file) == common.as_ref())
            && faults(current) <= faults(&best);
        if still_fits { current.clone() } else { best }
    }

    /// The file that the most agents read. Nothing may ever hide it.
    pub fn most_read_file(&self) -> Option<String> {
        self.files.keys().max_by_key(|file| self.readers_of(file)).cloned()
    }

    fn readers_of(&self, file: &String) -> usize {
        self.readers.iter().filter(|reader| files_of(reader.reads).contains(file)).count()
    }

    /// The files with a block that an agent would load.
    pub fn blocks_read(&self, reader: &Reader, placement: &Placement) -> Vec<String> {
        let mut loaded = self.loaded(reader, placement);
        loaded.retain(|file| placement.contains_key(file));
        loaded.into_iter().collect()
    }

    /// How often an agent would read the rules.
    pub fn copies(&self, reader: &Reader, placement: &Placement) -> usize {
        let loaded = self.loaded(reader, placement);
        loaded.iter().filter(|file| placement.get(*file) == Some(&Content::Rules)).count()
    }

    /// Each agent with a file that it reads today and would read no more.
    pub fn hidden(&self, placement: &Placement) -> impl Iterator<Item = (&Reader<'_>, String)> {
        self.readers.iter().flat_map(move |reader| {
            let after = self.loaded(reader, placement);
            let before = self.loaded(reader, &Placement::new()).into_iter();
            before.filter(move |file| !after.contains(file)).map(move |file| (reader, file))
        })
    }

    fn loaded(&self, reader: &Reader, placement: &Placement) -> BTreeSet<String> {
        let present = |name: &String| placement.contains_key(name) || self.files[name].exists;
        let reads = reader.reads;
        let list = if reads.files.iter().any(present) { &reads.files } else { &reads.fallback };
        let most = if reads.first_only { 1 } else { usize::MAX };
        let mut pending: Vec<String> =
            list.iter().filter(|name| present(name)).take(most).cloned().collect();
        pending.extend(reads.rules.iter().map(rule_file).filter(present));
        let mut loaded = BTreeSet::new();
        while let Some(name) = pending.pop() {
            let name = self.real_name(name);
            if loaded.insert(name.clone()) && reads.include.is_some() {
                pending.extend(
                    self.files[&name].includes.iter().filter(|name| present(name)).cloned(),
                );
                if let Some(Content::Include { file, .. }) = placement.get(&name) {
                    pending.push(file.clone());
                }
            }
        }
        loaded
    }

    fn real_name(&self, name: String) -> String {
        self.files[&name].link_to.clone().unwrap_or(name)
    }

    /// The placement as it is, and with each block that could bring the rules to this agent.
    fn options(&self, reader: &Reader, placement: &Placement) -> Vec<Placement> {
        let mut options = vec![placement.clone()];
        if self.copies(reader, placement) > 0 {
            return options;
        }
        for (rank, name) in files_of(reader.reads).into_iter().enumerate() {
            let name = self.real_name(name);
            let file = &self.files[&name];
            // The other names on a first-match list are overrides or other agents' files.
            let may_create = rank == 0 || !reader.reads.first_only;
            if file.locked || placement.contains_key(&name) || !(file.exists || may_create) {
                continue;
            }
            let with_rules = placement.iter().filter(|(_, content)| **content == Content::Rules);
            let include =
                with_rules.max_by_key(|(file, _)| self.readers_of(file)).and_then(|(file, _)| {
                    let line = include_line(reader.reads, &name, file)?;
                    Some(Content::Include { file: file.clone(), line })
                });
            for content in include.into_iter().chain([Content::Rules]) {
                let mut option = placement.clone();
                option.insert(name.clone(), content);
                options.push(option);
            }
        }
        options
    }

    fn cost(&self, placement: &Placement, served: &[&Reader]) -> Cost {
        let twice = |wanted: bool| {
            let readers = self.readers.iter().filter(|reader| reader.wanted == wanted);
            readers.map(|reader| self.copies(reader, placement).saturating_sub(1)).sum()
        };
        let rank_of = |reader: &&Reader| {
            files_of(reader.reads).iter().position(|file| placement.contains_key(file))
        };
        Cost {
            faults: Faults {
                unreached: served
                    .iter()
                    .filter(|reader| self.copies(reader, placement) == 0)
                    .count(),
                hidden: self.hidden(placement).filter(|(reader, _)| reader.wanted).count(),
                wanted_twice: twice(true),
                others_twice: twice(false),
            },
            includes: placement.values().filter(|content| **content != Content::Rules).count(),
            new_files: placement.keys().filter(|name| !self.files[*name].exists).count(),
            files: placement.len(),
            rank: served.iter().filter_map(rank_of).sum(),
        }
    }
}
