//! Which of a program's arguments name files that it changes.

use std::path::Path;
use std::rc::Rc;

use super::arguments::Call;
use super::programs::{Text, Writes};
use super::{Shell, Streams, UNKNOWN, inline_code, sed};
use crate::gate::change::Change;
use crate::gate::patch;
use crate::gate::paths::{Extent, Write};

impl Shell<'_> {
    pub(super) fn write(&mut self, path: &str, extent: Extent, change: impl Into<Rc<Change>>) {
        if let Some(path) = self.locate_within_limit(path) {
            self.effects.writes.push(Write {
                path,
                extent,
                wildcards: true,
                change: change.into(),
            });
        }
    }

    /// Several writes to one file add up to one text.
    pub(super) fn write_text(&mut self, file: &str, text: &str, appends: bool) {
        if self.is_spent() {
            self.effects.incomplete = true;
            return self.write(file, Extent::File, Change::Unknown);
        }
        let earlier = self.written_text(file).filter(|_| appends);
        let was_emptied = earlier.is_some() && {
            let path = self.locate(file);
            let last = self.effects.writes.iter().rfind(|write| Some(&write.path) == path.as_ref());
            last.is_some_and(|write| matches!(*write.change, Change::Whole(_)))
        };
        let text = earlier.unwrap_or_default() + text;
        self.count_copies([&text]);
        self.remember_text(file, text.clone());
        let change =
            if appends && !was_emptied { Change::Append(text) } else { Change::Whole(text) };
        self.write(file, Extent::File, change);
    }

    pub(super) fn record_writes(&mut self, call: &Call, streams: &Streams) {
        self.record_outputs(call);
        let program = &call.program;
        let Some(writes) = program
            .writes
            .filter(|_| program.when.iter().next().is_none() || call.has_any(&program.when))
        else {
            return;
        };
        let operands: Vec<_> = call
            .operands
            .iter()
            .map(String::as_str)
            .filter(|operand| !operand.is_empty())
            .collect();
        let recursive = call.has_any(&program.recursive);
        let extent = if recursive { Extent::Tree } else { Extent::File };
        let (paths, extent) = match writes {
            Writes::Operands => (operands.get(program.skip..).unwrap_or_default(), extent),
            Writes::AfterFirst if call.has_any(&program.inline) => (&operands[..], extent),
            Writes::AfterFirst => (operands.get(1..).unwrap_or_default(), extent),
            Writes::First => (operands.get(..1).unwrap_or_default(), extent),
            Writes::Second => (operands.get(1..2).unwrap_or_default(), extent),
            Writes::Remove => (&operands[..], if recursive { Extent::Tree } else { Extent::Entry }),
            Writes::Copy | Writes::Move => {
                return self.transfer(call, &operands, writes == Writes::Move);
            }
            Writes::Folders => return self.new_folders(&operands),
            Writes::Code => return self.code(call, streams),
            Writes::Pathspecs => return self.pathspecs(call),
            Writes::Patch => return self.patch(call, streams),
            Writes::Here if call.values(&program.inline).next().is_none() => {
                return self.write(&format!("./{UNKNOWN}"), extent, Change::Unknown);
            }
            Writes::Here | Writes::Find => return,
        };
        let change = Rc::new(match program.text {
            _ if writes == Writes::Remove => Change::Remove,
            None => Change::Unknown,
            Some(Text::Same) => Change::Same,
            Some(Text::Input) => {
                let appends = call.run.has("--append");
                return paths
                    .iter()
                    .for_each(|path| self.write_text(path, &streams.input, appends));
            }
            Some(Text::Script) => {
                let first = operands.first().copied().filter(|_| !call.has_any(&program.inline));
                let scripts = call.values(&program.inline).chain(first);
                Change::Substitute(scripts.flat_map(sed::substitutions).collect())
            }
            Some(Text::Pair) => {
                let [old, new] =
                    [0, 1].map(|at| call.operands.get(at).cloned().unwrap_or_default());
                Change::Substitute(vec![(old, new)])
            }
        });
        paths.iter().for_each(|path| self.write(path, extent, change.clone()));
    }

    /// An entry is a flag, `flag:condition`, or the start of an operand such as `of=`.
    fn record_outputs(&mut self, call: &Call) {
        for entry in call.program.outputs.iter() {
            let (flag, condition) = entry.split_once(':').unwrap_or((entry, entry));
            let operands = call.operands.iter().filter_map(|operand| operand.strip_prefix(entry));
            for path in call.run.values(flag).filter(|_| call.run.has(condition)).chain(operands) {
                self.write(path, Extent::File, Change::Unknown);
            }
        }
    }

    fn new_folders(&mut self, folders: &[&str]) {
        for folder in folders {
            if !self.locate(folder).is_some_and(|folder| folder.is_dir()) {
                self.write(folder, Extent::File, Change::Same);
            }
        }
    }

    /// Code comes in a flag, on the input, or in a file that this same command has written.
    fn code(&mut self, call: &Call, streams: &Streams) {
        let code = match (call.values(&call.program.inline).next(), call.rest.first()) {
            (Some(code), _) => code.into(),
            (None, Some(file)) if file != "-" => self.written_text(file).unwrap_or_default(),
            (None, _) => streams.input.clone(),
        };
        let change = Rc::new(Change::Code(code.clone()));
        for path in inline_code::written_files(&code) {
            self.write(path, Extent::File, change.clone());
        }
    }

    fn transfer(&mut self, call: &Call, operands: &[&str], removes_sources: bool) {
        let folder = call.run.values("--target-directory").next();
        let (target, sources) = match (folder, operands.split_last()) {
            (Some(folder), _) => (folder, operands),
            (None, Some((target, sources))) if !sources.is_empty() => (*target, sources),
            _ => return,
        };
        if removes_sources || call.run.has("--remove-source-files") {
            sources.iter().for_each(|source| self.write(source, Extent::Tree, Change::Remove));
        }
        let into_folder = folder.is_some()
            || sources.len() > 1
            || target.ends_with('/')
            || self.locate(target).is_some_and(|target| target.is_dir());
        if !into_folder || call.run.has("--no-target-directory") {
            return self.write(target, Extent::File, self.copy_of(sources.first().unwrap_or(&"")));
        }
        for source in sources {
            let copies_content =
                source.ends_with("/.") || source.ends_with('/') && call.run.program == "rsync";
            match Path::new(source).file_name().and_then(|name| name.to_str()) {
                _ if copies_content && call.run.has("--delete") => {
                    self.write(target, Extent::Tree, Change::Unknown)
                }
                // A wildcard stands for the sources' names, not for what the target already holds.
                Some(name) if !copies_content => {
                    let path = format!("{target}/{}", name.replace('*', UNKNOWN));
                    self.write(&path, Extent::File, self.copy_of(source))
                }
                _ => self.write(&format!("{target}/{UNKNOWN}"), Extent::File, Change::Unknown),
            }
        }
    }

    fn copy_of(&self, source: &str) -> Change {
        let written = self.written_text(source).map(Change::Whole);
        written.or_else(|| self.locate(source).map(Change::CopyOf)).unwrap_or(Change::Unknown)
    }

    /// git only touches the files that differ, so `.` is not taken for every file of the project.
    fn pathspecs(&mut self, call: &Call) {
        let may_name_commit = call.run.words.first().is_some_and(|word| word.text == "checkout");
        let is_path = |operand: &String| {
            let has_extension = Path::new(operand)
                .extension()
                .is_some_and(|end| end.to_string_lossy().starts_with(char::is_alphabetic));
            has_extension || self.locate(operand).is_some_and(|path| path.exists())
        };
        let commits = match call.separator {
            _ if !may_name_commit => 0,
            Some(before) => before,
            None => usize::from(!call.operands.first().is_some_and(is_path)),
        };
        for path in call.operands.iter().skip(commits) {
            let path = match (path.strip_prefix(":/"), &self.surroundings.project) {
                (Some(rest), Some(project)) => format!("{}/{rest}", project.display()),
                _ => path.clone(),
            };
            let whole_project = self.locate(&path) == self.surroundings.project;
            if !whole_project {
                self.write(&path, Extent::Tree, Change::Unknown);
            }
        }
    }

    fn patch(&mut self, call: &Call, streams: &Streams) {
        let mut sources: Vec<_> = call.run.values("--input").collect();
        let mut operands = call.operands.iter().map(String::as_str);
        let is_patch = call.run.program == "patch";
        if is_patch && call.run.has("--output") {
            return;
        }
        let target = is_patch.then(|| operands.next()).flatten();
        sources.extend(operands);
        let read = |source: &&str| {
            self.written_text(source)
                .or_else(|| self.saved_text(source))
                .unwrap_or((*source).into())
        };
        let texts: Vec<_> = sources.iter().map(read).chain([streams.input.clone()]).collect();
        let strip = call.run.values("--strip").next().and_then(|count| count.parse().ok());
        let changes: Vec<_> = match target {
            Some(target) => vec![(target.into(), patch::change_of_one_file(&texts.concat()))],
            None => texts.iter().flat_map(|text| patch::changes(text, strip)).collect(),
        };
        for (path, change) in changes {
            self.write(
                &path,
                Extent::File,
                if call.run.has("--reverse") { Change::Unknown } else { change },
            );
        }
    }
}
