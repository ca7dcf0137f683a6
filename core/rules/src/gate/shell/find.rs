//! `find`, whose arguments are a language of their own.

use super::{Shell, UNKNOWN};
use crate::gate::change::Change;
use crate::gate::paths::Extent;

const RUNS: [&str; 4] = ["-exec", "-execdir", "-ok", "-okdir"];
/// These leave the files that are found to be told from their names alone.
const NEUTRAL: [&str; 6] = ["-name", "-type", "-print", "-print0", "-delete", "-depth"];

impl Shell<'_> {
    /// Follows `-exec` and `-delete`, and returns a pattern for what is found under each starting point.
    pub(super) fn find(&mut self, arguments: &[String]) -> String {
        let options =
            arguments.iter().take_while(|word| matches!(word.as_str(), "-H" | "-L" | "-P")).count();
        let arguments = &arguments[options..];
        let (starts, mut expression) = arguments.split_at(
            arguments.iter().take_while(|word| !word.starts_with(['-', '(', '!'])).count(),
        );

        let (mut tests, mut commands) = (Vec::new(), Vec::new());
        while let Some((word, rest)) = expression.split_first() {
            expression = rest;
            if RUNS.contains(&word.as_str()) {
                let end =
                    rest.iter().position(|word| word == ";" || word == "+").unwrap_or(rest.len());
                commands.push(&rest[..end]);
                expression = rest.get(end + 1..).unwrap_or_default();
            } else {
                tests.push(word.as_str());
            }
        }

        let below = pattern(&tests);
        let mut found: Vec<_> = starts.iter().map(|start| format!("{start}/{below}")).collect();
        if found.is_empty() {
            found.push(format!("./{below}"));
        }
        if tests.contains(&"-delete") {
            found.iter().for_each(|path| self.write(path, Extent::File, Change::Remove));
        }
        for argv in commands {
            self.for_each(argv, "{}", found.iter().map(String::as_str));
        }
        found.join("\n") + "\n"
    }
}

fn pattern(tests: &[&str]) -> String {
    let value = |test: &str| tests.windows(2).find(|pair| pair[0] == test).map(|pair| pair[1]);
    let plain = tests.iter().all(|word| NEUTRAL.contains(word) || !word.starts_with(['-', '!']));
    match (value("-name"), value("-type")) {
        (Some(name), _) if plain => format!("**/{name}"),
        (None, None | Some("f")) if plain => "**/*".into(),
        _ => UNKNOWN.into(),
    }
}
