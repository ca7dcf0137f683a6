//! What the simplest programs print, for when it is piped into a shell or `xargs`, or substituted.

use std::path::Path;

use ctx_base::{Logged, files, text};

use super::arguments::Call;
use super::words::decode_escapes;
use super::{MAX_BYTES, Shell, Streams, UNKNOWN};

impl Shell<'_> {
    pub(super) fn output(&mut self, call: &Call, streams: &Streams) -> String {
        let (run, operands) = (&call.run, &call.operands[..]);
        let arguments = &run.argv[1..];
        let subcommand = run.words.first().map_or("", |word| word.text.as_str());
        let folder = |folder: Option<&Path>| {
            folder.map_or(UNKNOWN.into(), |folder| format!("{}\n", folder.display()))
        };
        match run.program.as_str() {
            "echo" => echo(arguments),
            "printf" => printf(arguments),
            "pwd" => folder(self.scope.cwd.as_deref()),
            "git" if run.has("--show-toplevel") => folder(self.surroundings.project.as_deref()),
            "which" => lines(operands.iter().cloned()),
            "command" => lines(call.rest.iter().cloned()),
            "realpath" | "readlink" => lines(
                operands.iter().map(|path| folder(self.locate(path).as_deref()).trim_end().into()),
            ),
            "cat" | "sort" | "uniq" if operands.iter().all(|operand| operand == "-") => {
                streams.input.clone()
            }
            "cat" => operands.iter().map(|file| self.file_text(file)).collect(),
            "tee" => streams.input.clone(),
            "ls" if operands.iter().any(|operand| operand.contains('*')) => {
                lines(operands.iter().cloned())
            }
            "find" => self.find(arguments),
            "git" if subcommand == "ls-files" => some_files_in(operands),
            "grep" | "rg" if run.has("-l") => some_files_in(operands.get(1..).unwrap_or_default()),
            "head" | "tail" | "grep" if run.piped => some_lines_of(&streams.input),
            "dirname" => lines(operands.iter().map(|path| match path.rsplit_once('/') {
                Some((folder, name)) if !folder.is_empty() && !name.is_empty() => folder.into(),
                _ => UNKNOWN.into(),
            })),
            _ => UNKNOWN.into(),
        }
    }

    /// What this command put into `file`. A patch or a page is also read from disk; scripts are not.
    pub(super) fn file_text(&self, file: &str) -> String {
        let is_read = [".patch", ".diff", ".md"].iter().any(|ending| file.ends_with(ending));
        let known =
            self.written_text(file).or_else(|| is_read.then(|| self.saved_text(file)).flatten());
        known.unwrap_or_else(|| UNKNOWN.into())
    }

    pub(super) fn saved_text(&self, file: &str) -> Option<String> {
        let bytes = files::read(&self.locate(file)?, MAX_BYTES as u64).logged()??;
        Some(text::decode(&bytes).text.into_owned())
    }
}

fn lines(items: impl Iterator<Item = String>) -> String {
    let text: String = items.map(|item| item + "\n").collect();
    if text.is_empty() { UNKNOWN.into() } else { text }
}

fn some_files_in(paths: &[String]) -> String {
    lines(paths.iter().map(|path| match Path::new(path).extension() {
        Some(_) => path.clone(),
        None => format!("{path}/{UNKNOWN}"),
    }))
}

/// Of a list of files, a filter lets some through: their folder is still known, and their names are not.
fn some_lines_of(list: &str) -> String {
    let open_ended = list.lines().filter(|line| line.contains('*') || line.contains(UNKNOWN));
    let paths = open_ended.filter(|line| !line.contains(' '));
    lines(paths.map(|path| path.replace('*', UNKNOWN)))
}

fn echo(arguments: &[String]) -> String {
    let flags = arguments
        .iter()
        .take_while(|word| matches!(word.as_str(), "-e" | "-n" | "-en" | "-ne"))
        .count();
    let text = arguments[flags..].join(" ") + "\n";
    if arguments[..flags].iter().any(|flag| flag.contains('e')) {
        decode_escapes(&text)
    } else {
        text
    }
}

fn printf(arguments: &[String]) -> String {
    let Some((format, values)) = arguments.split_first() else {
        return String::new();
    };
    let format = decode_escapes(format);
    let pieces: Vec<_> = format.split("%s").collect();
    if pieces.len() == 1 || values.is_empty() {
        return pieces.concat();
    }
    let mut text = String::new();
    for round in values.chunks(pieces.len() - 1) {
        for (index, piece) in pieces.iter().enumerate() {
            text.extend([*piece, round.get(index).map_or("", String::as_str)]);
        }
        if text.len() > MAX_BYTES {
            break;
        }
    }
    text
}
