//! Works out what a shell command would run and write, without running it.
//!
//! `syntax` parses, `statements` and `words` follow the shell's own rules, and `commands` applies what
//! `programs.toml` says about each program. Every branch counts as taken. `windows` brings PowerShell and
//! cmd into the same syntax.

mod arguments;
mod commands;
mod find;
mod inline_code;
mod output;
pub mod programs;
mod sed;
mod statements;
mod syntax;
pub mod windows;
mod words;
mod writes;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use arguments::plain_path;
use ctx_base::paths::without_dots;
use ctx_base::system::LONGEST_PATH;
use ctx_base::text;
use serde::{Deserialize, Serialize};

use super::paths::Write;

/// Stands for text that only running the command would reveal, such as an unset variable.
pub const UNKNOWN: &str = "\u{fffd}";

pub const MAX_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 100;
const MAX_STEPS: usize = 50_000;
pub const MAX_TIME: Duration = Duration::from_secs(2);

/// Where a command starts. What is left out is treated as unknown.
#[derive(Debug, Default, Clone)]
pub struct Surroundings {
    pub cwd: Option<PathBuf>,
    pub home: Option<PathBuf>,
    pub project: Option<PathBuf>,
}

#[derive(Debug, Default)]
pub struct Effects {
    /// Wrappers come before the commands that they start.
    pub runs: Vec<Run>,
    pub writes: Vec<Write>,
    /// The text that the command itself puts into files, which it may go on to run or apply.
    pub files: HashMap<PathBuf, String>,
    /// A limit was reached, so there may be more.
    pub incomplete: bool,
}

/// One program being started, with aliases resolved and flags under their long names.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub program: String,
    /// Subcommands, then operands.
    pub words: Vec<Word>,
    /// Where the operands start, for a command that the table knows.
    pub operands_from: Option<usize>,
    pub flags: Vec<Flag>,
    /// The flags that turn this into a dry run or a request for help.
    pub harmless: Vec<String>,
    /// `NAME=value`, as set by the command line itself.
    pub env: Vec<String>,
    /// The wrappers around it, outermost first.
    pub via: Vec<String>,
    pub piped: bool,
    pub output_file: Option<String>,
    /// It only interprets the script that the next run stands for, as in `python manage.py`.
    pub interpreter: bool,
    /// The words as they were given.
    pub argv: Vec<String>,
    /// It is the run before it, under another name.
    pub synonym: bool,
    /// The folder that it runs in, where that is known.
    #[serde(skip)]
    pub cwd: Option<PathBuf>,
    /// What it is given on stdin, for a program whose table entry asks for that.
    #[serde(skip)]
    pub input: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Word {
    pub text: String,
    /// The unknown flag right before this word, whose value it may be.
    pub after: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Flag {
    pub name: String,
    pub value: Option<String>,
}

impl Run {
    pub fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|given| given.name == flag)
    }

    /// The values given to `flag`, or that may have been.
    pub fn values<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a str> {
        let certain = self.flags.iter().filter(move |given| given.name == flag);
        let possible = self.words.iter().filter(move |word| word.after.as_deref() == Some(flag));
        certain
            .filter_map(|given| given.value.as_deref())
            .chain(possible.map(|word| word.text.as_str()))
    }

    /// Its words, flags and their values.
    pub fn terms(&self) -> impl Iterator<Item = &str> {
        let flags = self
            .flags
            .iter()
            .flat_map(|flag| [Some(flag.name.as_str()), flag.value.as_deref().map(plain_path)]);
        self.words.iter().map(|word| word.text.as_str()).chain(flags.flatten())
    }

    /// The command on one line, quoted so that it would parse to the same words.
    pub fn line(&self) -> String {
        let plain = |c: char| c.is_alphanumeric() || "-_./:=@%+,*~^".contains(c);
        let quote = |word: &String| match !word.is_empty() && word.chars().all(plain) {
            true => word.clone(),
            false => text::single_quoted(word),
        };
        self.argv.iter().map(quote).collect::<Vec<_>>().join(" ")
    }
}

pub fn effects(command: &str, surroundings: &Surroundings) -> Effects {
    let mut shell = Shell {
        surroundings,
        scope: Scope { cwd: surroundings.cwd.clone(), ..Scope::default() },
        effects: Effects::default(),
        depth: 0,
        steps: 0,
        deadline: Instant::now() + MAX_TIME,
    };
    shell.script(command, &Streams::unknown());
    shell.effects
}

struct Shell<'a> {
    surroundings: &'a Surroundings,
    scope: Scope,
    effects: Effects,
    depth: usize,
    steps: usize,
    deadline: Instant,
}

/// What a subshell inherits and cannot change for its parent.
#[derive(Default, Clone)]
struct Scope {
    cwd: Option<PathBuf>,
    earlier_folders: Vec<Option<PathBuf>>,
    /// Every variable is a list. The positional parameters are under `@`.
    variables: HashMap<String, Vec<String>>,
    functions: HashMap<String, String>,
    env: Vec<String>,
    via: Vec<String>,
    /// On another host or in a container, where paths are not the project's.
    elsewhere: bool,
}

/// What a command reads, and where its output is sent.
#[derive(Clone)]
struct Streams {
    input: String,
    piped: bool,
    /// The input comes from a file or a document.
    redirected: bool,
    output_file: Option<String>,
}

impl Streams {
    fn reading(input: impl Into<String>) -> Self {
        Self { input: input.into(), piped: false, redirected: false, output_file: None }
    }

    fn unknown() -> Self {
        Self::reading(UNKNOWN)
    }
}

impl Shell<'_> {
    fn subshell<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let result = work(self);
        self.scope = outer;
        result
    }

    /// Every recursion passes through here, so that no input can exhaust the stack or the clock.
    fn nested(&mut self, work: impl FnOnce(&mut Self) -> String) -> String {
        self.steps += 1;
        if self.depth < MAX_DEPTH && !self.is_spent() {
            self.depth += 1;
            let text = work(self);
            self.depth -= 1;
            // Text counts too, or a variable that doubles could fill the memory.
            self.steps += text.len() >> 10;
            if text.len() <= MAX_BYTES {
                return text;
            }
        }
        self.effects.incomplete = true;
        UNKNOWN.into()
    }

    fn is_spent(&self) -> bool {
        self.steps >= MAX_STEPS || Instant::now() >= self.deadline
    }

    /// Counts the memory of texts that may be copies of one another.
    fn count_copies<'t>(&mut self, texts: impl IntoIterator<Item = &'t String>) {
        let bytes = texts.into_iter().map(|text| size_of::<String>() + text.len());
        self.steps += bytes.sum::<usize>() >> 10;
    }

    /// For a path that is kept, or that others will start from.
    fn locate_within_limit(&mut self, path: &str) -> Option<PathBuf> {
        let path = self.locate(path)?;
        let is_within = path.as_os_str().len() <= LONGEST_PATH;
        self.effects.incomplete |= !is_within;
        is_within.then_some(path)
    }

    fn locate(&self, path: &str) -> Option<PathBuf> {
        if self.scope.elsewhere || path.is_empty() || path.starts_with(UNKNOWN) {
            return None;
        }
        match Path::new(path).has_root() {
            true => Some(path.into()),
            false => Some(self.scope.cwd.as_ref()?.join(path)),
        }
    }

    fn written_text(&self, path: &str) -> Option<String> {
        self.effects.files.get(&without_dots(&self.locate(path)?)).cloned()
    }

    fn remember_text(&mut self, path: &str, text: String) {
        if let Some(path) = self.locate(path) {
            self.effects.files.insert(without_dots(&path), text);
        }
    }
}
