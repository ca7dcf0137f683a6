//! Parses with tree-sitter-bash, and rewrites the few constructs that its grammar misreads.
//!
//! The grammar loses what follows a here-document on its line (`cat <<A; make`), ends one at a line that only
//! starts with the delimiter, and misses substitutions in it. So it is only asked where `<<` is: the body is
//! lifted out, an ordinary redirection takes its place, and the text is parsed again.

use std::ops::{ControlFlow, Range};
use std::time::Instant;

use ctx_base::Logged;
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

/// The descriptor of a redirection whose target is an index into [`Script::documents`].
pub const HERE_DOCUMENT: &str = "998";
/// The descriptor of a redirection whose target is the input itself.
pub const HERE_STRING: &str = "999";

pub struct Script {
    pub source: String,
    pub tree: Tree,
    pub documents: Vec<Document>,
}

pub struct Document {
    pub body: String,
    /// The delimiter was not quoted, so the shell substitutes in the body.
    pub expands: bool,
}

enum Repair {
    Replace(Range<usize>, String),
    LiftDocument(Range<usize>),
}

impl Script {
    /// `None` when the deadline passes first.
    pub fn parse(source: &str, deadline: Instant) -> Option<Self> {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).logged()?;
        let mut source = source.replace("\r\n", "\n");
        let mut documents = Vec::new();
        while Instant::now() < deadline {
            let mut in_time = |_: &ParseState| match Instant::now() < deadline {
                true => ControlFlow::Continue(()),
                false => ControlFlow::Break(()),
            };
            let options = ParseOptions::new().progress_callback(&mut in_time);
            let mut read = |at: usize, _| source.as_bytes().get(at..).unwrap_or_default();
            let tree = parser.parse_with_options(&mut read, None, Some(options))?;
            match first_repair(tree.root_node(), &source) {
                None => return Some(Self { source, tree, documents }),
                Some(Repair::Replace(range, text)) => source.replace_range(range, &text),
                Some(Repair::LiftDocument(operator)) => {
                    let document = lift_document(&mut source, operator, documents.len());
                    documents.push(document);
                }
            }
        }
        None
    }

    pub fn text(&self, node: Node) -> &str {
        self.between(node.start_byte(), node.end_byte())
    }

    pub fn between(&self, start: usize, end: usize) -> &str {
        self.source.get(start..end).unwrap_or_default()
    }
}

/// The children of `node` without comments, punctuation included.
pub fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

pub fn named_children(node: Node) -> Vec<Node> {
    children(node).into_iter().filter(Node::is_named).collect()
}

pub fn field<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

/// The first in the text, since all that follows a here-document is suspect until it is lifted.
fn first_repair(root: Node, source: &str) -> Option<Repair> {
    let mut pending = vec![(root, "", None)];
    while let Some((node, parent, previous_end)) = pending.pop() {
        if let Some(repair) = repair(node, parent, previous_end, source) {
            return Some(repair);
        }
        let inner = children(node);
        for (index, child) in inner.iter().enumerate().rev() {
            let previous_end = index.checked_sub(1).map(|before| inner[before].end_byte());
            pending.push((*child, node.kind(), previous_end));
        }
    }
    None
}

fn repair(node: Node, parent: &str, previous_end: Option<usize>, source: &str) -> Option<Repair> {
    let Range { start, end } = node.byte_range();
    let (text, rest) = (source.get(start..end)?, source.get(start..)?);
    if let (Some(previous_end), "command" | "file_redirect" | "declaration_command") =
        (previous_end, parent)
    {
        // The next line is sometimes taken for more arguments, as when it starts with a backslash.
        let gap = source.get(previous_end..end - text.trim_start().len())?;
        if gap.replace("\\\n", "").contains('\n') {
            return Some(Repair::Replace(previous_end..previous_end, " ;".into()));
        }
    }
    match node.kind() {
        _ if node.is_missing() => None,
        "<<" | "<<<" if rest.starts_with("<<<") => {
            Some(Repair::Replace(start..start + 3, format!(" {HERE_STRING}<")))
        }
        "<<" | "<<-" if parent != "binary_expression" => {
            Some(Repair::LiftDocument(end - text.trim_start().len()..end))
        }
        "word" if source[end..].starts_with("\\\n") => {
            Some(Repair::Replace(end..end + 2, String::new()))
        }
        // The end of one substitution and the start of the next, taken for an empty one.
        "``" if text.len() > 2 => Some(Repair::Replace(start + 1..start + 1, "''".into())),
        _ => None,
    }
}

fn lift_document(source: &mut String, operator: Range<usize>, index: usize) -> Document {
    let strips_tabs = source[operator.clone()].ends_with('-');
    let word_start = source.len() - source[operator.end..].trim_start_matches([' ', '\t']).len();
    let word_end = word_start + word_length(&source[word_start..]);
    let word = &source[word_start..word_end];
    let delimiter = word.replace(['\'', '"', '\\'], "");
    let expands = delimiter == word;

    let mut line_ends = source[word_end..].match_indices('\n').map(|(at, _)| word_end + at);
    let body_start =
        line_ends.find(|&at| !source[..at].ends_with('\\')).map_or(source.len(), |at| at + 1);
    let (mut body, mut body_end) = (String::new(), body_start);
    for raw in source[body_start..].split_inclusive('\n') {
        let line = if strips_tabs { raw.trim_start_matches('\t') } else { raw };
        // Inside `$(…)`, bash also takes `EOF)` for the end.
        match line.strip_prefix(&delimiter) {
            Some("" | "\n") => body_end += raw.len(),
            Some(tail @ (")" | ")\n" | ")\"" | ")\"\n")) => body_end += raw.len() - tail.len(),
            _ => {
                body.push_str(line);
                body_end += raw.len();
                continue;
            }
        }
        break;
    }
    source.replace_range(body_start..body_end, "");
    source.replace_range(operator.start..word_end, &format!(" {HERE_DOCUMENT}< {index} "));
    Document { body, expands }
}

fn word_length(text: &str) -> usize {
    let mut quote = None;
    let ends_word = |c: char| {
        match quote {
            Some(open) if c == open => quote = None,
            None if c == '\'' || c == '"' => quote = Some(c),
            None => return c.is_whitespace() || ";&|<>()".contains(c),
            Some(_) => {}
        }
        c == '\n'
    };
    text.find(ends_word).unwrap_or(text.len())
}
