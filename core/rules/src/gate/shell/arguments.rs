//! Reads a program's arguments as the program would: flags, their values, subcommands and operands.

use std::collections::VecDeque;

use super::programs::{Names, Operands, Program, Runs, Style, Takes, base_name};
use super::{Flag, Run, Word};

const HARMLESS: [&str; 3] = ["--help", "--dry-run", "--dryrun"];
/// Taken to have no value in a program that the table does not know.
const SWITCHES: [&str; 9] =
    ["-v", "-q", "-y", "--verbose", "--quiet", "--silent", "--debug", "--force", "--yes"];
/// In an unknown program `-rf` is two flags, and `-config` is one.
const MAX_UNKNOWN_CLUSTER: usize = 3;

#[derive(Default)]
pub struct Call {
    pub run: Run,
    /// What the table says about the innermost subcommand.
    pub program: Program,
    /// As they were given.
    pub operands: Vec<String>,
    /// How many operands came before `--`.
    pub separator: Option<usize>,
    /// The command that a wrapper starts.
    pub rest: Vec<String>,
    /// The folders that it changes to first.
    pub folders: Vec<String>,
    pub keeps_input: bool,
}

impl Call {
    pub fn parse(name: &str, arguments: &[String]) -> Self {
        let mut pending: VecDeque<_> = arguments.iter().cloned().collect();
        let mut name = base_name(name).to_owned();
        let mut program = Program::named(&name);
        let alias: Vec<_> =
            program.iter().flat_map(|program| program.alias.iter()).map(String::from).collect();
        if let Some((real, subcommands)) = alias.split_first() {
            subcommands.iter().rev().for_each(|word| pending.push_front(word.clone()));
            name = real.clone();
            program = Program::named(real);
        }
        let mut reader = Reader { pending, path: name.clone(), ..Reader::default() };
        reader.call.run.program = name;
        reader.call.keeps_input = program.as_ref().is_some_and(|program| program.keeps_input);
        reader.enter(program);
        reader.read()
    }

    /// `!--flag` stands for its absence.
    pub fn has_any(&self, flags: &Names) -> bool {
        flags.iter().any(|flag| {
            flag.strip_prefix('!').map_or_else(|| self.run.has(flag), |flag| !self.run.has(flag))
        })
    }

    pub fn values<'a>(&'a self, flags: &'a Names) -> impl Iterator<Item = &'a str> {
        flags.iter().flat_map(|flag| self.run.values(flag))
    }
}

#[derive(Default)]
struct Reader {
    call: Call,
    pending: VecDeque<String>,
    /// The program and the subcommands so far, as the table names them.
    path: String,
    /// The commands above the current one, whose flags still apply.
    parents: Vec<Program>,
    known: bool,
    unknown_flag: Option<String>,
}

impl Reader {
    fn read(mut self) -> Call {
        if self.call.program.style == Style::Bundled
            && let Some(first) = self.pending.front_mut().filter(|first| !first.starts_with('-'))
        {
            first.insert(0, '-');
        }
        while let Some(argument) = self.pending.pop_front() {
            let after = self.unknown_flag.take();
            let is_flag = (argument.len() > 1 || self.lookup("-").is_some())
                && argument.starts_with('-')
                && self.call.separator.is_none();
            if is_flag
                && (argument == "--"
                    || self.lookup(&argument).is_some_and(|(name, _)| name == "--"))
            {
                self.call.separator = Some(self.call.operands.len());
                self.add("--", None);
            } else if is_flag {
                self.flags(&argument);
            } else if self.call.program.subcommands.is_some() {
                // No subcommand looks like `5s` or `./web`, so that was the unknown flag's value.
                match after.filter(|_| {
                    argument.starts_with(char::is_numeric) || argument.contains(['/', '.', '='])
                }) {
                    Some(flag) => self.add(&flag, Some(argument)),
                    None => self.subcommand(argument),
                }
            } else if self.reached_command() {
                self.call.rest = [argument].into_iter().chain(self.pending.drain(..)).collect();
            } else {
                self.operand(argument, after);
            }
        }
        let asks_version = self.call.run.has("--version")
            && self.call.run.words.is_empty()
            && self.call.rest.is_empty();
        if asks_version {
            self.call.run.harmless.push("--version".into());
        } else if let Some(default) = self.call.program.default.take() {
            self.subcommand(default);
        }
        self.call
    }

    fn reached_command(&self) -> bool {
        match self.call.program.runs {
            Some(Runs::AfterSeparator) => self.call.separator.is_some(),
            Some(_) => self.call.operands.len() >= self.call.program.skip,
            None => false,
        }
    }

    fn enter(&mut self, program: Option<Program>) {
        self.known = program.is_some();
        let takes_operands = program.as_ref().is_some_and(|program| program.subcommands.is_none());
        self.call.run.operands_from = takes_operands.then_some(self.call.run.words.len());
        self.parents.push(std::mem::replace(&mut self.call.program, program.unwrap_or_default()));
    }

    fn subcommand(&mut self, word: String) {
        // `cargo +nightly update` picks a toolchain.
        if word.starts_with('+') {
            return;
        }
        let mut aliases = self.call.program.subcommands.iter().flatten();
        let listed = aliases
            .find(|(real, names)| **real == word || names.contains(&word))
            .map(|(real, _)| real.clone());
        let real = match (listed, &self.call.program.implied) {
            (Some(real), _) => real,
            (None, Some(implied)) => {
                self.pending.push_front(word);
                implied.clone()
            }
            (None, None) => word,
        };
        if real == "help" {
            self.call.run.harmless.push(real.clone());
        }
        self.path = format!("{} {real}", self.path);
        self.call.run.words.push(Word { text: real, after: None });
        self.enter(Program::named(&self.path));
        // `docker container rm` is `docker rm`.
        let alias: Vec<_> = self.call.program.alias.iter().map(String::from).collect();
        if let Some((program, subcommands)) = alias.split_first() {
            self.pending.drain(..self.call.program.skip.min(self.pending.len()));
            subcommands.iter().rev().for_each(|word| self.pending.push_front(word.clone()));
            self.call.run.words.clear();
            self.path = program.clone();
            self.enter(Program::named(program));
        }
    }

    fn operand(&mut self, operand: String, after: Option<String>) {
        let text = match self.call.program.operands {
            Some(Operands::Refspecs) if !self.call.operands.is_empty() => self.refspec(&operand),
            Some(Operands::Packages) => package(&operand),
            Some(Operands::Units) => operand.trim_end_matches(".service"),
            _ => plain_path(&operand),
        };
        self.call.run.words.push(Word { text: text.into(), after });
        self.call.operands.push(operand);
    }

    /// The branch that is pushed to. `+main` forces, and `:main` deletes.
    fn refspec<'a>(&mut self, refspec: &'a str) -> &'a str {
        for (mark, flag) in [('+', "--force"), (':', "--delete")] {
            if refspec.starts_with(mark) {
                self.add(flag, None);
            }
        }
        let target = refspec.rsplit([':', '+']).next().unwrap_or(refspec);
        target.strip_prefix("refs/heads/").unwrap_or(target)
    }

    fn lookup(&self, flag: &str) -> Option<(String, Takes)> {
        self.programs()
            .find_map(|program| program.flag(flag))
            .map(|(name, takes)| (name.into(), takes))
    }

    fn programs(&self) -> impl Iterator<Item = &Program> {
        [&self.call.program].into_iter().chain(self.parents.iter().rev())
    }

    fn flags(&mut self, argument: &str) {
        let (name, value) =
            argument.split_once('=').map_or((argument, None), |(name, value)| (name, Some(value)));
        if argument == "-h" && self.pending.is_empty() && self.lookup("-h").is_none() {
            return self.add("--help", None);
        }
        if self.programs().any(|program| program.style == Style::Long) && name.chars().count() > 2 {
            return self.flag(&format!("--{}", name.trim_start_matches('-')), value);
        }
        let in_table = self.known || self.path.contains(' ');
        let letters = name.chars().count() - 1;
        if name.starts_with("--")
            || letters == 1
            || self.lookup(name).is_some()
            || !in_table && letters > MAX_UNKNOWN_CLUSTER
        {
            return self.flag(name, value);
        }
        for (at, letter) in argument.char_indices().skip(1) {
            let (flag, rest) = (format!("-{letter}"), &argument[at + letter.len_utf8()..]);
            if !rest.is_empty()
                && self.lookup(&flag).is_some_and(|(_, takes)| takes != Takes::Nothing)
            {
                return self.flag(&flag, Some(rest));
            }
            self.flag(&flag, None);
        }
    }

    fn flag(&mut self, spelled: &str, attached: Option<&str>) {
        let known = self.lookup(spelled);
        let may_take_value = known.is_none() && attached.is_none() && !SWITCHES.contains(&spelled);
        self.unknown_flag = may_take_value.then(|| spelled.into());
        let (name, takes) = known.unwrap_or((spelled.into(), Takes::Nothing));
        let value = match (attached, takes) {
            (Some("false" | "none"), Takes::Nothing) if HARMLESS.contains(&name.as_str()) => return,
            (Some("false"), Takes::Nothing) => {
                return self.add(&format!("--no{}", &name[1..]), None);
            }
            (Some("true"), Takes::Nothing) => None,
            (None, Takes::Value) => self.pending.pop_front(),
            _ => attached.map(String::from),
        };
        let with_value = value.as_ref().map(|value| format!("{name}={value}"));
        match self.call.program.implies.get(with_value.as_ref().unwrap_or(&name)) {
            Some(implied) => implied
                .iter()
                .map(String::from)
                .collect::<Vec<_>>()
                .iter()
                .for_each(|flag| self.add(flag, None)),
            None => self.add(&name, value),
        }
    }

    fn add(&mut self, name: &str, value: Option<String>) {
        if HARMLESS.contains(&name)
            || self.programs().any(|program| program.harmless.contains(name))
        {
            self.call.run.harmless.push(name.into());
        }
        if self.programs().any(|program| program.chdir.contains(name)) {
            self.call.folders.extend(value.clone());
        }
        if let Some(negated) = name.strip_prefix("--no-").map(|rest| format!("--{rest}")) {
            self.call.run.flags.retain(|flag| flag.name != negated);
            self.call.run.harmless.retain(|flag| *flag != negated);
        }
        self.call.run.flags.push(Flag { name: name.into(), value });
    }
}

/// `left-pad@1.3` and `requests==2.31` without their versions.
fn package(operand: &str) -> &str {
    let version = operand.char_indices().skip(1).find(|(_, c)| "@=<>~[".contains(*c));
    version.map_or(operand, |(at, _)| &operand[..at])
}

/// `./build/` as `build`.
pub fn plain_path(operand: &str) -> &str {
    let trimmed = operand.strip_prefix("./").filter(|rest| !rest.is_empty()).unwrap_or(operand);
    Some(trimmed.trim_end_matches('/')).filter(|rest| !rest.is_empty()).unwrap_or(operand)
}
