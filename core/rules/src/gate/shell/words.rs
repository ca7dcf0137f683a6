//! Turns a word of the syntax tree into the arguments that a program would get.
//!
//! A word is first *spelled*: quotes and variables are resolved, and what was quoted is escaped with a backslash.
//! Braces and blanks are then only special where they are bare. Wildcards are left for `paths` to expand.

use tree_sitter::Node;

use super::syntax::{Script, children, named_children};
use super::{Shell, Streams, UNKNOWN};

/// Keeps `""` alive as an argument until the word is split.
const EMPTY: char = '\0';
const MAX_ALTERNATIVES: usize = 256;

impl Shell<'_> {
    pub(super) fn fields(&mut self, script: &Script, node: Node) -> Vec<String> {
        let spelled = self.spell(script, node, false);
        let words = expand_braces(spelled);
        let fields =
            words.iter().flat_map(|word| split(word)).map(|word| self.finish(word)).collect();
        self.count_copies(&fields);
        fields
    }

    /// The value of an assignment or the target of a redirection, which the shell does not split.
    pub(super) fn unsplit(&mut self, script: &Script, node: Node) -> String {
        let spelled = self.spell(script, node, false);
        self.finish(&spelled)
    }

    /// Substitutes in the body of a here-document, which reads like a string in which `"` is plain.
    pub(super) fn expand_document(&mut self, body: &str) -> String {
        if !body.contains(['$', '`', '\\']) {
            return body.into();
        }
        self.with_parsed(&as_string(body), |shell, script| {
            let string =
                script.tree.root_node().named_child(0).and_then(|command| command.named_child(0));
            string.map_or(UNKNOWN.into(), |string| shell.unsplit(script, string))
        })
    }

    pub(super) fn variable(&self, name: &str) -> Vec<String> {
        self.known_variable(name).unwrap_or_else(|| vec![UNKNOWN.into()])
    }

    fn known_variable(&self, name: &str) -> Option<Vec<String>> {
        let folder = match name {
            "*" => return self.known_variable("@"),
            "PWD" => &self.scope.cwd,
            "HOME" if !self.scope.variables.contains_key(name) => &self.surroundings.home,
            _ => {
                let Ok(position) = name.parse::<usize>() else {
                    return self.scope.variables.get(name).cloned();
                };
                return Some(vec![
                    self.scope.variables.get("@")?.get(position.checked_sub(1)?)?.clone(),
                ]);
            }
        };
        Some(vec![folder.as_ref()?.to_string_lossy().into()])
    }

    fn finish(&self, word: &str) -> String {
        match word.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => {
                self.variable("HOME").concat() + &unescape(rest)
            }
            _ => unescape(word),
        }
    }

    fn spell(&mut self, script: &Script, node: Node, quoted: bool) -> String {
        let text = script.text(node);
        self.nested(|shell| match node.kind() {
            "raw_string" => escape(inside(text, "'")),
            "ansi_c_string" => escape(&decode_escapes(inside(text, "$'"))),
            "string" => shell.string(script, node),
            "command_name" | "concatenation" | "translated_string" => {
                let parts = children(node)
                    .into_iter()
                    .skip(usize::from(node.kind() == "translated_string"));
                parts.map(|part| shell.spell(script, part, quoted)).collect()
            }
            "simple_expansion" | "expansion" => shell.expansion(script, node, quoted),
            "command_substitution" => {
                let output = shell.statement(script, node, &[], &Streams::unknown());
                substituted(&[output.trim_end_matches('\n').into()], quoted)
            }
            "process_substitution" => {
                let output = shell.statement(script, node, &[], &Streams::unknown());
                let file = format!("/dev/fd/{}", shell.effects.files.len());
                shell.remember_text(&file, output);
                file
            }
            "arithmetic_expansion" | "brace_expression" | "ERROR" => {
                shell.statement(script, node, &[], &Streams::unknown());
                UNKNOWN.into()
            }
            "``" => String::new(),
            _ => text.into(),
        })
    }

    /// The grammar leaves line breaks out of a string's parts, so the plain text is taken from the source.
    fn string(&mut self, script: &Script, node: Node) -> String {
        let (mut spelled, mut from) = (String::new(), node.start_byte());
        let plain = |text: &str| escape(&unescape_in_string(text));
        for part in named_children(node).into_iter().filter(|part| part.kind() != "string_content")
        {
            let start = part.end_byte() - script.text(part).trim_start().len();
            spelled += &plain(script.between(from, start));
            spelled += &self.spell(script, part, true);
            from = part.end_byte();
        }
        spelled + &plain(script.between(from, node.end_byte()))
    }

    fn expansion(&mut self, script: &Script, node: Node, quoted: bool) -> String {
        let parts = named_children(node);
        let Some((name, rest)) = parts.split_first() else {
            return UNKNOWN.into();
        };
        let name = script.text(*name);
        let value = self
            .known_variable(name.strip_suffix("[@]").or(name.strip_suffix("[*]")).unwrap_or(name));
        let operator = node.child_by_field_name("operator").map(|operator| operator.kind());
        let fallback: String = rest.iter().map(|part| self.spell(script, *part, quoted)).collect();
        match (value, operator) {
            (Some(value), None | Some(":-" | "-" | ":=" | "=" | ":?" | "?")) => {
                substituted(&value, quoted)
            }
            (None, Some(":-" | "-" | ":=" | "=")) => substituted(&[unescape(&fallback)], quoted),
            _ => UNKNOWN.into(),
        }
    }
}

fn inside<'a>(text: &'a str, opening: &str) -> &'a str {
    let text = text.trim_start().strip_prefix(opening).unwrap_or(text);
    text.strip_suffix('\'').unwrap_or(text)
}

fn substituted(values: &[String], quoted: bool) -> String {
    let spell = |value: &String| match quoted {
        true => escape(value),
        false => escape_where(value, |c| "\\{},~".contains(c)),
    };
    values.iter().map(spell).collect::<Vec<_>>().join(" ")
}

fn escape(text: &str) -> String {
    format!("{EMPTY}{}", escape_where(text, |c| c.is_whitespace() || "\\{},~".contains(c)))
}

fn escape_where(text: &str, special: impl Fn(char) -> bool) -> String {
    text.chars().flat_map(|c| special(c).then_some('\\').into_iter().chain([c])).collect()
}

/// Each character with its offset and whether a backslash came before it.
fn characters(text: &str) -> impl Iterator<Item = (usize, char, bool)> {
    let mut rest = text.char_indices();
    std::iter::from_fn(move || match rest.next()? {
        (at, '\\') => Some(rest.next().map_or((at, '\\', false), |(at, c)| (at, c, true))),
        (at, c) => Some((at, c, false)),
    })
}

fn bare(text: &str) -> impl Iterator<Item = (usize, char)> {
    characters(text).filter(|(.., escaped)| !escaped).map(|(at, c, _)| (at, c))
}

fn unescape(text: &str) -> String {
    characters(text).map(|(_, c, _)| c).filter(|&c| c != EMPTY).collect()
}

fn unescape_in_string(text: &str) -> String {
    let mut plain = String::new();
    for (_, c, escaped) in characters(text) {
        match (c, escaped) {
            ('\n', true) | ('"', false) => {}
            ('$' | '`' | '"' | '\\', true) | (_, false) => plain.push(c),
            (_, true) => plain.extend(['\\', c]),
        }
    }
    plain
}

/// The escapes of `$'…'`, `printf` and `echo -e`.
pub fn decode_escapes(text: &str) -> String {
    let (mut decoded, mut done) = (String::new(), 0);
    for (at, c, escaped) in characters(text) {
        let code = |digits, radix| u8::from_str_radix(text.get(digits)?, radix).ok();
        match (c, escaped) {
            _ if at < done => {}
            ('n' | '0', true) if c == 'n' || code(at..at + 3, 8).is_none() => decoded.push('\n'),
            ('t', true) => decoded.push('\t'),
            ('x' | '0'..='3', true) => {
                match if c == 'x' { code(at + 1..at + 3, 16) } else { code(at..at + 3, 8) } {
                    Some(byte) => {
                        decoded.push(byte.into());
                        done = at + 3;
                    }
                    None => decoded.push(c),
                }
            }
            _ => decoded.push(c),
        }
    }
    decoded
}

/// Puts a here-document between double quotes, escaping those of its own that are outside `$(…)`.
fn as_string(body: &str) -> String {
    let (mut string, mut depth) = (String::from('"'), 0_usize);
    for (at, c, escaped) in characters(body) {
        match c {
            _ if escaped => string.push('\\'),
            '(' if depth > 0 || body[..at].ends_with('$') && !body[..at].ends_with("\\$") => {
                depth += 1
            }
            ')' => depth = depth.saturating_sub(1),
            '"' if depth == 0 => string.push('\\'),
            _ => {}
        }
        string.push(c);
    }
    string + "\""
}

fn split(word: &str) -> Vec<&str> {
    let blanks = bare(word).filter(|(_, c)| matches!(c, ' ' | '\t' | '\n')).map(|(at, _)| at);
    let mut from = 0;
    let pieces =
        blanks.chain([word.len()]).map(|at| &word[std::mem::replace(&mut from, at + 1)..at]);
    pieces.filter(|piece| !piece.is_empty()).collect()
}

fn expand_braces(word: String) -> Vec<String> {
    let (mut words, mut pending) = (Vec::new(), vec![word]);
    while let Some(word) = pending.pop() {
        match innermost_braces(&word)
            .filter(|marks| words.len() + pending.len() + marks.len() < MAX_ALTERNATIVES)
        {
            Some(marks) => {
                let (before, after) = (&word[..marks[0]], &word[marks[marks.len() - 1] + 1..]);
                pending.extend(
                    marks
                        .windows(2)
                        .rev()
                        .map(|pair| format!("{before}{}{after}", &word[pair[0] + 1..pair[1]])),
                );
            }
            None => words.push(word),
        }
    }
    words
}

/// The offsets of `{`, each `,` and `}` in the first group that has alternatives.
fn innermost_braces(word: &str) -> Option<Vec<usize>> {
    let mut marks = Vec::new();
    for (at, c) in bare(word) {
        match c {
            '{' => marks = vec![at],
            ',' if !marks.is_empty() => marks.push(at),
            '}' if marks.len() > 1 => return Some([marks, vec![at]].concat()),
            '}' => marks.clear(),
            _ => {}
        }
    }
    None
}
