//! TOML. A new table goes to the end of the file, where it cannot capture anyone's keys.

use serde_json::Value;
use toml_edit::{InlineTable, Item, Key, Table};

use super::outline::{Member, Node, Shape, Step, key_names};
use super::{Problem, flow, lines};

pub fn parse(text: &str) -> Result<(Value, Node), Problem> {
    let document = toml_edit::Document::parse(text).map_err(|error| {
        Problem::at(text, error.span().map_or(0, |span| span.start), error.message().trim_end())
    })?;
    let mut members = Vec::new();
    let value = read_table(document.as_table(), &[], &mut members);
    // The sort takes memory of its own, and this is the peak for a large file.
    drop(document);
    members.sort_by_key(|member| member.start);
    Ok((value, Node { shape: Shape::Sections, span: 0..0, members }))
}

fn below(path: &[Step], step: Step) -> Vec<Step> {
    [path, &[step]].concat()
}

fn read_table(table: &Table, path: &[Step], statements: &mut Vec<Member>) -> Value {
    if let Some(span) = table.span().filter(|_| !path.is_empty() && !table.is_implicit()) {
        let node = Node::leaf(Shape::Header, span.start..span.start);
        statements.push(Member { path: path.to_vec(), start: span.start, node });
    }
    let pairs = table.iter().map(|(key, item)| {
        let path = below(path, Step::Key(key.to_owned()));
        let value = match item {
            Item::None => Value::Null,
            Item::Table(table) => read_table(table, &path, statements),
            Item::ArrayOfTables(tables) => (tables.iter().enumerate())
                .map(|(index, table)| {
                    read_table(table, &below(&path, Step::Index(index)), statements)
                })
                .collect(),
            Item::Value(value) => read_member(path, table.key(key), value, statements),
        };
        (key.to_owned(), value)
    });
    Value::Object(pairs.collect())
}

fn read_member(
    path: Vec<Step>,
    key: Option<&Key>,
    value: &toml_edit::Value,
    into: &mut Vec<Member>,
) -> Value {
    use toml_edit::Value as Toml;
    let mut node = Node::leaf(Shape::Scalar, value.span().unwrap_or_default());
    let read = match value {
        Toml::InlineTable(table) if table.is_dotted() => return read_inline(table, &path, into),
        Toml::InlineTable(table) => read_inline(table, &[], &mut node.members),
        Toml::Array(items) => (items.iter().enumerate())
            .map(|(index, item)| {
                read_member(vec![Step::Index(index)], None, item, &mut node.members)
            })
            .collect(),
        Toml::String(text) => text.value().as_str().into(),
        Toml::Integer(number) => (*number.value()).into(),
        Toml::Float(number) => (*number.value()).into(),
        Toml::Boolean(flag) => (*flag.value()).into(),
        Toml::Datetime(time) => time.value().to_string().into(),
    };
    if read.is_object() || read.is_array() {
        node.shape = Shape::Flow;
        node.members.sort_by_key(|member| member.start);
    }
    let start = key.and_then(Key::span).map_or(node.span.start, |span| span.start);
    into.push(Member { path, start, node });
    read
}

fn read_inline(table: &InlineTable, path: &[Step], into: &mut Vec<Member>) -> Value {
    let pairs = table.iter().map(|(key, value)| {
        let path = below(path, Step::Key(key.to_owned()));
        (key.to_owned(), read_member(path, table.key(key), value, into))
    });
    Value::Object(pairs.collect())
}

pub fn insert_section(text: &str, path: &[Step], value: &Value) -> String {
    let name = key_names(path).map(key).collect::<Vec<_>>().join(".");
    let Value::Object(pairs) = value else {
        return lines::insert_above(text, 0, &format!("{name} = {}", render(value)));
    };
    let header = match path.last() {
        Some(Step::Index(_)) => format!("[[{name}]]"),
        _ => format!("[{name}]"),
    };
    let gap = if text.is_empty() { "" } else { "\n" };
    let section = std::iter::once(format!("{gap}{header}")).chain(pairs.iter().map(pair));
    lines::append(text, &section.collect::<Vec<_>>().join("\n"))
}

pub fn insert_inline(text: &str, container: &Node, path: &[Step], value: &Value) -> String {
    let addition = super::outline::nest(path, value);
    let member = match &addition {
        Value::Object(pairs) => pairs.iter().map(pair).collect(),
        _ => render(&addition[0]),
    };
    flow::insert(text, container, "  ", false, |_| member.clone())
}

/// Removes statements, each header with the empty line above it.
pub fn remove<'a>(text: &str, statements: impl DoubleEndedIterator<Item = &'a Member>) -> String {
    statements.rev().fold(text.to_owned(), |text, statement| {
        let empty_above = lines::end_above(&text, statement.start).filter(|&end| {
            statement.node.shape == Shape::Header && lines::start_of(&text, end) == end
        });
        lines::remove(&text, empty_above.unwrap_or(statement.start)..statement.node.span.end)
    })
}

fn key(name: &str) -> String {
    Key::new(name).display_repr().into_owned()
}

fn pair((name, value): (&String, &Value)) -> String {
    format!("{} = {}", key(name), render(value))
}

fn render(value: &Value) -> String {
    match value {
        Value::Object(pairs) if pairs.is_empty() => "{}".to_owned(),
        Value::Object(pairs) => {
            format!("{{ {} }}", pairs.iter().map(pair).collect::<Vec<_>>().join(", "))
        }
        Value::Array(items) => {
            format!("[{}]", items.iter().map(render).collect::<Vec<_>>().join(", "))
        }
        scalar => scalar.to_string(),
    }
}
