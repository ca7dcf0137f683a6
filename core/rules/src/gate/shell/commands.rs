//! Starts one command: a function, a builtin that changes the shell, or a program, which may start another.

use ctx_base::paths::without_dots;

use super::arguments::Call;
use super::programs::Runs;
use super::{Run, Shell, Streams, UNKNOWN};

/// What the grammar leaves in front of a command after `time`, or when it recovers from an error.
const KEYWORDS: [&str; 5] = ["!", "{", "do", "then", "else"];

impl Shell<'_> {
    pub(super) fn command(&mut self, argv: &[String], streams: &Streams) -> String {
        let Some((name, arguments)) = argv.split_first() else {
            return String::new();
        };
        self.nested(|shell| {
            if KEYWORDS.contains(&name.as_str()) {
                return shell.command(arguments, streams);
            }
            // A function that wraps the program of its own name must not find itself again.
            if let Some(body) = shell.scope.functions.remove(name) {
                let output = shell.script_with(&body, arguments, streams);
                shell.scope.functions.insert(name.clone(), body);
                return output;
            }
            let mut call = Call::parse(name, arguments);
            call.run.argv = argv.to_vec();
            call.run.env = shell.scope.env.clone();
            call.run.via = shell.scope.via.clone();
            call.run.piped = streams.piped;
            call.run.output_file = streams.output_file.clone();
            call.run.cwd = shell.scope.cwd.clone().filter(|_| !shell.scope.elsewhere);
            for folder in &call.folders {
                let from = call.run.cwd.take().filter(|_| !folder.contains(UNKNOWN));
                call.run.cwd = from.map(|from| without_dots(&from.join(folder)));
            }
            let has_input = call.keeps_input && (streams.piped || streams.redirected);
            call.run.input = has_input.then(|| streams.input.clone());
            call.run.interpreter = interprets_file(&call);
            shell.count_copies(
                call.run.env.iter().chain(argv).chain(&call.run.output_file).chain(&call.run.input),
            );
            shell.effects.runs.push(call.run.clone());
            shell.effects.runs.extend(synonym(&call));
            match shell.builtin(&call, streams) {
                Some(output) => output,
                None if call.run.harmless.is_empty() => {
                    shell.subshell(|shell| shell.program(&call, streams))
                }
                None => shell.output(&call, streams),
            }
        })
    }

    fn builtin(&mut self, call: &Call, streams: &Streams) -> Option<String> {
        let first = call.operands.first().map(String::as_str);
        match (call.run.program.as_str(), first) {
            ("popd", _) | ("cd", Some("-")) => {
                self.scope.cwd = self.scope.earlier_folders.pop().flatten()
            }
            ("cd" | "pushd", _) => {
                self.scope.earlier_folders.push(self.scope.cwd.clone());
                self.change_folder(first.unwrap_or(&self.variable("HOME").concat()));
            }
            ("read", _) => {
                let line = streams
                    .input
                    .lines()
                    .next()
                    .filter(|_| call.operands.len() == 1)
                    .unwrap_or(UNKNOWN);
                self.scope
                    .variables
                    .extend(call.operands.iter().map(|name| (name.clone(), vec![line.into()])));
            }
            ("eval", _) => return Some(self.script(&call.run.argv[1..].join(" "), streams)),
            ("builtin" | "command", _) if call.rest.first().is_some_and(|name| name == "cd") => {
                return Some(self.command(&call.rest, streams));
            }
            _ => return None,
        }
        Some(String::new())
    }

    fn change_folder(&mut self, folder: &str) {
        self.scope.cwd = self.locate_within_limit(folder).map(|folder| without_dots(&folder));
    }

    fn program(&mut self, call: &Call, streams: &Streams) -> String {
        for folder in &call.folders {
            self.change_folder(folder);
        }
        self.record_writes(call, streams);
        if let Some(output) = call.run.argv[0]
            .contains('/')
            .then(|| self.written_script(&call.run.argv, streams))
            .flatten()
        {
            return output;
        }
        if !call.run.interpreter {
            self.scope.via.push(call.run.program.clone());
        }
        self.scope.elsewhere |= call.program.elsewhere;
        for script in call.values(&call.program.script) {
            self.script(script, streams);
        }
        match call.program.runs {
            Some(runs) if !call.has_any(&call.program.inline) => self.wrapped(runs, call, streams),
            _ => self.output(call, streams),
        }
    }

    fn wrapped(&mut self, runs: Runs, call: &Call, streams: &Streams) -> String {
        let rest = &call.rest[..];
        let reads_input = rest.first().is_none_or(|first| first == "-" || first == "/dev/stdin");
        match runs {
            Runs::Command | Runs::AfterSeparator | Runs::File => {
                let settings = rest.iter().take_while(|word| is_assignment(word)).count();
                self.scope.env.extend_from_slice(&rest[..settings]);
                let mut argv = rest[settings..].to_vec();
                // In `npm exec prisma -- migrate` the `--` is npm's.
                if !call.run.words.is_empty() && argv.get(1).is_some_and(|word| word == "--") {
                    argv.remove(1);
                }
                self.command(&argv, streams)
            }
            Runs::Shell if call.run.has("-c") => match rest {
                [script, more @ ..] => {
                    self.script_with(script, more.get(1..).unwrap_or_default(), streams)
                }
                [] => String::new(),
            },
            Runs::Shell | Runs::Script
                if reads_input || runs == Runs::Shell && call.run.has("-s") =>
            {
                self.script(&streams.input, &Streams::unknown())
            }
            Runs::Shell => {
                self.written_script(rest, streams).unwrap_or_else(|| self.command(rest, streams))
            }
            Runs::Script => self.script(&rest.join(" "), streams),
            Runs::Scripts => rest.iter().map(|script| self.script(script, streams)).collect(),
            Runs::Xargs => self.xargs(call, streams),
        }
    }

    fn xargs(&mut self, call: &Call, streams: &Streams) -> String {
        let marker = call.run.values("-I").chain(call.run.values("--replace")).next();
        match marker.or(call.run.has("--replace").then_some("{}")) {
            Some(marker) => self.for_each(&call.rest, marker, streams.input.lines()),
            None if call.rest.is_empty() => streams.input.clone(),
            None => {
                let items = streams.input.split_whitespace().map(String::from);
                self.command(
                    &call.rest.iter().cloned().chain(items).collect::<Vec<_>>(),
                    &Streams::unknown(),
                )
            }
        }
    }

    /// Runs `argv` once for each item, which takes the place of `marker`.
    pub(super) fn for_each<'i>(
        &mut self,
        argv: &[String],
        marker: &str,
        items: impl Iterator<Item = &'i str>,
    ) -> String {
        let markers: usize = argv.iter().map(|word| word.matches(marker).count()).sum();
        let unfilled: usize = argv.iter().map(String::len).sum();
        let once = |item: &str| {
            // Counted before it is built, since it grows with the product of two texts.
            self.steps += (unfilled + markers.saturating_mul(item.len())) >> 10;
            self.nested(|shell| {
                let filled: Vec<_> = argv.iter().map(|word| word.replace(marker, item)).collect();
                shell.subshell(|shell| shell.command(&filled, &Streams::unknown()))
            })
        };
        items.map(once).collect()
    }

    /// Follows a shell script that this same command has written.
    fn written_script(&mut self, argv: &[String], streams: &Streams) -> Option<String> {
        let (file, arguments) = argv.split_first()?;
        let text = self.written_text(file)?;
        let is_shell =
            text.lines().next().is_some_and(|line| !line.starts_with("#!") || line.contains("sh"));
        is_shell.then(|| self.script_with(&text, arguments, streams))
    }

    fn script_with(&mut self, source: &str, arguments: &[String], streams: &Streams) -> String {
        let outer = self.scope.variables.insert("@".into(), arguments.to_vec());
        let output = self.script(source, streams);
        self.scope.variables.remove("@");
        self.scope.variables.extend(outer.map(|outer| ("@".into(), outer)));
        output
    }
}

/// `bun install lodash` is also `bun add lodash`.
fn synonym(call: &Call) -> Option<Run> {
    let subcommand = call.program.with_operands.clone().filter(|_| !call.operands.is_empty())?;
    let mut run = Run { synonym: true, ..call.run.clone() };
    run.words.first_mut()?.text = subcommand;
    Some(run)
}

fn interprets_file(call: &Call) -> bool {
    let names_file = !call.rest.is_empty() && !call.run.has("-c") && !call.run.has("-m");
    matches!(call.program.runs, Some(Runs::Shell | Runs::File))
        && names_file
        && !call.has_any(&call.program.inline)
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    })
}
