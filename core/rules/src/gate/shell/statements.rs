//! Follows lists, pipes, loops and redirections. Each step returns what it would print, as far as that is known.

use tree_sitter::Node;

use super::syntax::{HERE_DOCUMENT, HERE_STRING, Script, children, field, named_children};
use super::{MAX_BYTES, Shell, Streams, UNKNOWN, windows};
use crate::gate::change::Change;
use crate::gate::paths::Extent;

/// What the redirections of one statement come to.
struct Redirected {
    streams: Streams,
    /// The file that takes the output, and whether it is appended to.
    output: Option<(String, bool)>,
    /// The grammar takes arguments that follow a redirection for further targets.
    arguments: Vec<String>,
}

impl Shell<'_> {
    pub(super) fn script(&mut self, source: &str, streams: &Streams) -> String {
        match (source.len() <= MAX_BYTES).then(|| windows::translate(source)).flatten() {
            Some(line) if line.is_certain => return self.bash(&line.bash, streams),
            // Read both ways. The programs are the same in each, and only the paths differ.
            Some(line) => {
                let (runs, files) = (self.effects.runs.len(), self.effects.files.clone());
                self.subshell(|shell| shell.bash(&line.bash, streams));
                self.effects.runs.truncate(runs);
                self.effects.files = files;
            }
            None => {}
        }
        self.bash(source, streams)
    }

    fn bash(&mut self, source: &str, streams: &Streams) -> String {
        self.with_parsed(source, |shell, script| {
            shell.statement(script, script.tree.root_node(), &[], streams)
        })
    }

    pub(super) fn with_parsed(
        &mut self,
        source: &str,
        work: impl FnOnce(&mut Self, &Script) -> String,
    ) -> String {
        match (source.len() <= MAX_BYTES).then(|| Script::parse(source, self.deadline)).flatten() {
            Some(script) => work(self, &script),
            None => {
                self.effects.incomplete = true;
                UNKNOWN.into()
            }
        }
    }

    /// The grammar hangs `redirects` on a whole list or pipeline; they belong to its last command.
    pub(super) fn statement<'t>(
        &mut self,
        script: &Script,
        node: Node<'t>,
        redirects: &[Node<'t>],
        streams: &Streams,
    ) -> String {
        self.nested(|shell| match node.kind() {
            "redirected_statement" => {
                let (own, body): (Vec<_>, Vec<_>) = named_children(node)
                    .into_iter()
                    .partition(|child| child.kind() == "file_redirect");
                let redirects = [&own, redirects].concat();
                match body.is_empty() {
                    true => shell.redirected(script, &redirects, streams, |_, _, _| String::new()),
                    false => shell.sequence(script, &body, &redirects, streams),
                }
            }
            "list" | "negated_command" => {
                shell.sequence(script, &flattened(node), redirects, streams)
            }
            "pipeline" => shell.pipeline(script, node, redirects, streams),
            "command" => shell.simple_command(script, node, redirects, streams),
            _ => shell.redirected(script, redirects, streams, |shell, _, streams| {
                shell.compound(script, node, streams)
            }),
        })
    }

    pub(super) fn sequence<'t>(
        &mut self,
        script: &Script,
        nodes: &[Node<'t>],
        redirects: &[Node<'t>],
        streams: &Streams,
    ) -> String {
        let mut output = String::new();
        for (index, node) in nodes.iter().enumerate() {
            let redirects = if index + 1 == nodes.len() { redirects } else { &[] };
            let printed = self.statement(script, *node, redirects, streams);
            if output.len() <= MAX_BYTES {
                output.push_str(&printed);
            }
            if self.effects.incomplete && self.is_spent() {
                break;
            }
        }
        output
    }

    fn pipeline<'t>(
        &mut self,
        script: &Script,
        node: Node<'t>,
        redirects: &[Node<'t>],
        streams: &Streams,
    ) -> String {
        let stages = named_children(node);
        let Some((last, earlier)) = stages.split_last() else {
            return String::new();
        };
        let mut streams = streams.clone();
        for stage in earlier {
            let text = self.subshell(|shell| shell.statement(script, *stage, &[], &streams));
            streams = Streams { piped: true, ..Streams::reading(text) };
        }
        // No subshell here: the grammar may put the `&& cd x` that follows a pipeline inside its last stage.
        self.statement(script, *last, redirects, &streams)
    }

    fn compound(&mut self, script: &Script, node: Node, streams: &Streams) -> String {
        let inner = named_children(node);
        match node.kind() {
            "subshell" | "command_substitution" | "process_substitution" => {
                self.subshell(|shell| shell.sequence(script, &inner, &[], streams))
            }
            "file_redirect" => self.redirected(script, &[node], streams, |_, _, _| UNKNOWN.into()),
            "function_definition" => {
                if let ([name], [body]) = (&field(node, "name")[..], &field(node, "body")[..]) {
                    self.scope
                        .functions
                        .insert(script.text(*name).into(), script.text(*body).into());
                }
                String::new()
            }
            "variable_assignment" => {
                self.assign(script, node);
                String::new()
            }
            "declaration_command" if script.text(node).starts_with("export") => {
                for assignment in inner.iter().filter(|child| child.kind() == "variable_assignment")
                {
                    let setting = self.assign(script, *assignment);
                    self.scope.env.push(setting);
                }
                String::new()
            }
            "for_statement" => self.for_loop(script, node, streams),
            "while_statement" if streams.input.lines().nth(1).is_some() => streams
                .input
                .lines()
                .map(|line| self.sequence(script, &inner, &[], &Streams::reading(line)))
                .collect(),
            _ => self.sequence(script, &inner, &[], streams),
        }
    }

    fn for_loop(&mut self, script: &Script, node: Node, streams: &Streams) -> String {
        let name = node.child_by_field_name("variable").map_or("", |name| script.text(name));
        let mut values: Vec<_> =
            field(node, "value").into_iter().flat_map(|value| self.fields(script, value)).collect();
        if values.is_empty() {
            values.push(UNKNOWN.into());
        }
        let (mut output, body) = (String::new(), field(node, "body"));
        for value in values {
            self.scope.variables.insert(name.into(), vec![value]);
            output += &self.sequence(script, &body, &[], streams);
        }
        output
    }

    /// Sets the variable and returns `NAME=value`.
    fn assign(&mut self, script: &Script, node: Node) -> String {
        let (name, values) = self.assignment(script, node);
        let setting = format!("{name}={}", values.join(" "));
        self.scope.variables.insert(name, values);
        setting
    }

    fn assignment(&mut self, script: &Script, node: Node) -> (String, Vec<String>) {
        let name = node.child_by_field_name("name").map_or("", |name| script.text(name));
        let appends = children(node).iter().any(|child| child.kind() == "+=");
        let earlier = if appends { self.variable(name) } else { Vec::new() };
        let values = match node.child_by_field_name("value") {
            Some(array) if array.kind() == "array" => {
                let items =
                    named_children(array).into_iter().flat_map(|item| self.fields(script, item));
                earlier.into_iter().chain(items).collect()
            }
            Some(value) => vec![earlier.concat() + &self.unsplit(script, value)],
            None => vec![earlier.concat()],
        };
        (name.into(), values)
    }

    fn simple_command<'t>(
        &mut self,
        script: &Script,
        node: Node<'t>,
        outer: &[Node<'t>],
        streams: &Streams,
    ) -> String {
        let (mut argv, mut settings, mut redirects) = (Vec::new(), Vec::new(), Vec::new());
        for child in children(node) {
            match child.kind() {
                "variable_assignment" => {
                    let (name, values) = self.assignment(script, child);
                    settings.push(format!("{name}={}", values.join(" ")));
                }
                "file_redirect" => redirects.push(child),
                "subshell" => drop(self.statement(script, child, &[], streams)),
                _ => argv.extend(self.fields(script, child)),
            }
        }
        redirects.extend(outer);
        self.redirected(script, &redirects, streams, |shell, more, streams| {
            argv.extend(more);
            let exported = shell.scope.env.len();
            shell.scope.env.extend(settings);
            let output = shell.command(&argv, streams);
            shell.scope.env.truncate(exported);
            output
        })
    }

    fn redirected(
        &mut self,
        script: &Script,
        redirects: &[Node],
        streams: &Streams,
        work: impl FnOnce(&mut Self, Vec<String>, &Streams) -> String,
    ) -> String {
        let mut redirected =
            Redirected { streams: streams.clone(), output: None, arguments: Vec::new() };
        for redirect in redirects {
            self.redirect(script, *redirect, &mut redirected);
        }
        // The file is opened before the command runs, and that may be a `cd`.
        let output = redirected.output.map(|(file, appends)| {
            (
                self.locate(&file)
                    .map_or(UNKNOWN.into(), |path| path.to_string_lossy().into_owned()),
                appends,
            )
        });
        let printed = work(self, redirected.arguments, &redirected.streams);
        let Some((file, appends)) = output else {
            return printed;
        };
        self.write_text(&file, &printed, appends);
        String::new()
    }

    fn redirect(&mut self, script: &Script, node: Node, redirected: &mut Redirected) {
        let targets = field(node, "destination");
        let Some((first, arguments)) = targets.split_first() else {
            return;
        };
        let lead = script.between(node.start_byte(), first.start_byte()).trim();
        let operator = lead.trim_start_matches(|c: char| c.is_ascii_digit());
        let descriptor = &lead[..lead.len() - operator.len()];
        let target = self.unsplit(script, *first);
        let duplicates =
            operator.ends_with('-') || operator.ends_with('&') && target.parse::<u32>().is_ok();

        if operator.contains('>') && !duplicates {
            let without_output = if matches!(descriptor, "" | "1") {
                redirected.streams.output_file = Some(target.clone());
                redirected.output.replace((target, operator.ends_with(">>"))).map(|(file, _)| file)
            } else {
                Some(target)
            };
            without_output.inspect(|file| self.write(file, Extent::File, Change::Unknown));
        } else if operator == "<" {
            let document = target.parse().ok().and_then(|index: usize| script.documents.get(index));
            let text = match (descriptor, document) {
                (HERE_STRING, _) => target + "\n",
                (HERE_DOCUMENT, Some(document)) if document.expands => {
                    self.expand_document(&document.body)
                }
                (HERE_DOCUMENT, Some(document)) => document.body.clone(),
                _ if target == "/dev/null" => String::new(),
                _ => self.file_text(&target),
            };
            (redirected.streams.input, redirected.streams.piped) = (text, false);
            redirected.streams.redirected = true;
        }
        for argument in arguments {
            redirected.arguments.extend(self.fields(script, *argument));
        }
    }
}

/// The statements of `a && b && c`, which the grammar nests as deep as the list is long.
fn flattened(list: Node) -> Vec<Node> {
    let (mut flat, mut pending) = (Vec::new(), named_children(list));
    while let Some(node) = pending.pop() {
        match node.kind() {
            "list" => pending.extend(named_children(node)),
            _ => flat.push(node),
        }
    }
    flat.reverse();
    flat
}
