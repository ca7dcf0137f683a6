//! The rules in force, filed so that a hook reads only the few that a command or a path can meet.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use ctx_base::{Result, text};
use ctx_knowledge::cache::Cache;
use ctx_knowledge::catalog::{Catalog, Recipe, Rows, Table};
use ctx_knowledge::page::{Needles, Wildcard, folders_down_to};
use ctx_knowledge::{Project, sync};
use itertools::Itertools;
use serde::de::DeserializeOwned;

use super::command_rule::{CommandRule, is_wildcard};
use super::compile::{Compiled, compile, problems};
use super::path_rule::PathRule;
use super::paths::{Extent, Target};
use super::shell::{Run, programs, windows};
use super::{MAX_RULE_BYTES, glob_of, rules_in_force};

const TABLE: Recipe = Recipe { cache: Cache::Rules, other_inputs: sync::conflicts_stamp, build };
const ANY_PROGRAM: &str = "*";
/// Always worth parsing: they lead into other projects or shells, or do what a person has to confirm.
const ALWAYS: [&str; 7] = ["cd", "pushd", "pwsh", "powershell", "cmd", "ctx", "CTX"];
const MAX_PROBLEMS: usize = 10;
/// Past this size, looking every word up costs more than parsing.
const MAX_PREFILTER_BYTES: usize = 8 << 10;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Key<'a> {
    /// Holds `true` if a command with this word is worth parsing.
    Word(&'a str),
    /// The rules for a program that need this term, or that need none.
    Command(&'a str, &'a str),
    /// The path rules that start with just these folders, and whose paths all hold this text.
    Path(&'a str, &'a str),
    /// Those texts, for one start.
    Needles(&'a str),
    /// The starts that lie below one of the [`upper_folders`].
    StartsBelow(&'a str),
    /// The path rules that may lie outside the project.
    Outside,
    Problems,
}

impl From<Key<'_>> for String {
    fn from(key: Key) -> Self {
        match key {
            Key::Word(word) => ["word ", word].concat(),
            Key::Command(program, term) => ["command ", program, "\0", term].concat(),
            Key::Path(start, needle) => ["path ", start, "\0", needle].concat(),
            Key::Needles(start) => ["needles ", start].concat(),
            Key::StartsBelow(folder) => ["below ", folder].concat(),
            Key::Outside => "outside".into(),
            Key::Problems => "problems".into(),
        }
    }
}

pub struct Index<'a>(Table<'a>);

impl<'a> Index<'a> {
    pub fn open(project: &'a Project) -> Result<Self> {
        Table::open(project, &TABLE).map(Self)
    }

    /// False only if no rule can have anything to say, which spares most commands the parser.
    pub fn may_concern(&self, command: &str) -> Result<bool> {
        // These can spell a program's name without its letters standing together.
        let hides_names =
            command.contains(['\\', '{']) || command.contains('$') && command.contains('=');
        let redirects = command.replace("2>&1", "").replace(">/dev/null", "").contains('>');
        let is_large = command.len() > MAX_PREFILTER_BYTES;
        if is_large || hides_names || redirects || windows::translate(command).is_some() {
            return Ok(true);
        }
        let is_separator = |c: char| c.is_whitespace() || ";&|()<>`=".contains(c);
        let unquoted = command.replace(['\'', '"'], "");
        let names =
            unquoted.split(is_separator).filter(|word| !word.is_empty()).map(programs::base_name);
        for word in names.chain([ANY_PROGRAM]) {
            if self.has_word(word)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// What may keep a rule from working as its author meant.
    pub fn problems(&self) -> Result<Vec<String>> {
        self.get([Key::Problems])
    }

    /// The command rules that one of `runs` may match.
    pub fn for_runs(&self, runs: &[Run]) -> Result<Vec<Compiled>> {
        let mut terms_by_program = HashMap::<&str, BTreeSet<&str>>::new();
        for run in runs {
            for program in [&run.program, ANY_PROGRAM] {
                terms_by_program.entry(program).or_default().extend(run.terms().chain([""]));
            }
        }
        let mut keys = BTreeSet::new();
        for (program, terms) in terms_by_program {
            if self.has_word(program)? {
                keys.extend(terms.into_iter().map(|term| Key::Command(program, term)));
            }
        }
        self.get(keys)
    }

    /// The path rules that one of `targets` may hit.
    pub fn for_targets(&self, targets: &[Target]) -> Result<Vec<Compiled>> {
        let lowered =
            targets.iter().filter_map(|target| Some(target.relative.as_ref()?.to_lowercase()));
        let lowered: Vec<_> = lowered.collect();
        let paths = || lowered.iter().map(String::as_str);
        let affected: Vec<_> =
            targets.iter().filter_map(affected_folder).map(str::to_lowercase).collect();
        let folders =
            affected.iter().filter_map(|path| upper_folders(path).last()).map(Key::StartsBelow);
        let starts_below: Vec<String> = self.get(folders.collect::<BTreeSet<_>>())?;
        let starts =
            paths().flat_map(folders_down_to).chain(starts_below.iter().map(String::as_str));
        let mut found = Vec::new();
        for start in starts.chain([""]).collect::<BTreeSet<_>>() {
            // A write to a whole folder may reach names that its own path does not hold.
            let takes_all = !start.is_empty() && !affected.is_empty();
            let needles: Needles = self.get([Key::Needles(start)])?.pop().unwrap_or_default();
            let held =
                needles.iter().filter(|it| takes_all || paths().any(|path| path.contains(it)));
            found.extend(self.get(held.map(|needle| Key::Path(start, needle)))?);
        }
        found.extend(self.get([Key::Outside])?);
        Ok(found)
    }

    fn has_word(&self, word: &str) -> Result<bool> {
        Ok(!self.get::<bool>([Key::Word(word)])?.is_empty())
    }

    fn get<'k, T: DeserializeOwned>(
        &self,
        keys: impl IntoIterator<Item = Key<'k>>,
    ) -> Result<Vec<T>> {
        let mut values = Vec::new();
        for key in keys {
            values.extend(self.0.get(&String::from(key))?);
        }
        Ok(values)
    }
}

/// The folder below which a write reaches, by a wildcard or as a whole tree.
fn affected_folder(target: &Target) -> Option<&str> {
    let path = target.relative.as_deref()?;
    match path.find(Wildcard::SPECIAL) {
        Some(wildcard) => Some(path[..wildcard].rsplit_once('/').unwrap_or_default().0),
        None => (target.extent == Extent::Tree).then_some(path),
    }
}

/// A start filed under every folder above it would take room by the square of its depth.
fn upper_folders(path: &str) -> impl Iterator<Item = &str> {
    folders_down_to(path).take(5)
}

fn build(project: &Project, catalog: &Catalog) -> Rows {
    let pages = rules_in_force(project, catalog);
    let (compiled, mut rows) = (compile(&pages), Rows::default());
    let ruled = add_command_rules(&mut rows, &compiled);
    add_path_rules(&mut rows, &compiled);
    let leading = programs::leading_to(|program| ruled.contains(program));
    for word in ruled.iter().copied().chain(leading).chain(ALWAYS) {
        rows.add(Key::Word(word), &true);
    }
    for problem in problems(catalog, &pages).take(MAX_PROBLEMS) {
        rows.add(Key::Problems, &text::one_line(&problem, MAX_RULE_BYTES));
    }
    rows
}

/// Files each rule under the term that the fewest others need. Gives the programs that have rules.
fn add_command_rules<'a>(rows: &mut Rows, compiled: &'a [Compiled]) -> BTreeSet<&'a str> {
    let rules = || compiled.iter().filter_map(|rule| Some((rule, rule.command.as_ref()?)));
    let program = |command: &'a CommandRule| match command.program() {
        name if is_wildcard(name) => ANY_PROGRAM,
        name => name,
    };
    let uses = rules().flat_map(|(_, command)| command.needles()).counts();
    for (rule, command) in rules() {
        let rarest = command.needles().min_by_key(|term| uses[term]).unwrap_or_default();
        rows.add(Key::Command(program(command), rarest), rule);
    }
    rules().map(|(_, command)| program(command)).collect()
}

/// Their keys are in lower case, for the file systems that ignore case.
fn add_path_rules(rows: &mut Rows, compiled: &[Compiled]) {
    let rules = compiled.iter().filter_map(|rule| Some((rule, glob_of(&rule.rule)?)));
    let mut starts = BTreeMap::<_, BTreeSet<_>>::new();
    for (rule, text) in rules {
        let path = PathRule::new(text, true);
        let start = path.fixed_start().to_owned();
        if path.may_lie_outside() {
            rows.add(Key::Outside, rule);
        } else {
            rows.add(Key::Path(&start, path.needle()), rule);
            starts.entry(start).or_default().insert(path.needle().to_owned());
        }
    }
    for (start, needles) in &starts {
        for folder in upper_folders(start).filter(|folder| folder != start) {
            rows.add(Key::StartsBelow(folder), start);
        }
        rows.add(Key::Needles(start), &Needles::from_iter(needles));
    }
}
