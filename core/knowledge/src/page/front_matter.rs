//! Turns front matter as people write it into [`Meta`], and checks it against the page's path.

use std::any::Any;
use std::collections::HashSet;
use std::str::FromStr;

use ctx_base::time::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::yaml::{Field, MAX_NODES, Node};
use super::{
    Invalid, Link, PagePath, PageType, Rule, SCHEMA, Slug, Stage, Status, Unreadable, Verified,
};

/// Each target of a link holds a copy of its type.
const MAX_LINK_TYPE_BYTES: usize = 100;

/// Declares each key once: its description, its name, its type and the function that reads it.
macro_rules! keys {
    ($($(#[$description:meta])* $key:ident: $type:ty = $read:ident,)+) => {
        /// A page's front matter. Every key is optional, and keys that are not listed here are kept.
        /// `schema`, `slug` and `type` must agree with the page's path where they are given.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(default)]
        pub struct Meta {
            $($(#[$description])* pub $key: $type,)+
        }

        impl Meta {
            /// Says whether the key is one of ours.
            fn assign(&mut self, key: &str, value: &Node) -> Result<bool, String> {
                match key {
                    "schema" => schema(value)?,
                    "slug" => drop(parsed::<Slug>(value)?),
                    "type" => drop(parsed::<PageType>(value)?),
                    $(stringify!($key) => self.$key = $read(value)?,)+
                    _ => return Ok(false),
                }
                Ok(true)
            }

            /// The value of a key that is a list of texts.
            pub fn list(&self, key: &str) -> Option<&Vec<String>> {
                match key {
                    $(stringify!($key) => (&self.$key as &dyn Any).downcast_ref(),)+
                    _ => None,
                }
            }
        }
    };
}

keys! {
    /// Without it, the first heading is the title.
    title: Option<String> = text,
    author: Option<String> = names,
    /// The agent that wrote the page.
    agent: Option<String> = names,
    created: Option<Time> = time,
    updated: Option<Time> = time,
    /// Slugs of the source pages that record how this was worked out.
    sources: Vec<String> = slugs,
    /// Slugs of related pages.
    related: Vec<String> = slugs,
    tags: Vec<String> = tags,
    /// The page in one sentence.
    reasoning_summary: Option<String> = text,
    /// The requests, symptoms and errors at which the page should be shown.
    when: Vec<String> = list,
    /// decision, convention, constraint, failure, howto, codemap, preference, or your own word.
    kind: Option<String> = lower_case,
    /// Globs of the code that the page governs.
    paths: Vec<String> = list,
    status: Status = status,
    /// Slugs of the pages that this one replaces.
    supersedes: Vec<String> = slugs,
    /// What the gate warns of, asks about or blocks.
    rules: Vec<Rule> = rules,
    /// A command that proves the page. It runs only after `ctx trust`.
    verify: Option<String> = text,
    /// The last confirmation.
    verified: Option<Verified> = verified,
    /// Why someone doubts the page. `ctx confirm` removes it.
    challenge: Option<String> = text,
    /// Typed edges to other pages and to artifacts.
    links: Vec<Link> = links,
    /// The file that `ctx import` made this page from.
    imported_from: Option<String> = text,
    /// That file's hash at the time.
    imported_hash: Option<String> = text,
    /// The hash of the text that the import wrote, which tells whether anyone edited it.
    imported_text: Option<String> = text,
    /// The hash of the text that `ctx generate` wrote, which tells whether anyone edited it.
    generated: Option<String> = text_or_nothing,
}

/// A value that cannot be read costs its key, or only its own place in a list.
pub fn read(path: &PagePath, fields: &[Field]) -> Result<(Meta, Vec<Unreadable>), Invalid> {
    let (mut meta, mut unreadable) = (Meta::default(), Vec::new());
    let (mut seen, mut listed) = (HashSet::new(), 0);
    for field @ Field { key, line, value } in fields {
        let invalid = |cause| Invalid::new(Stage::Validate, *line, format!("{key}: {cause}"));
        let is_ours = meta.assign(key, value).unwrap_or_else(|cause| {
            unreadable.push(Unreadable { key: key.clone(), line: *line, cause });
            let is_readable = |item: &&Node| {
                Meta::default().assign(key, &Node::List(vec![(*item).clone()])).is_ok()
            };
            let readable = items(value).iter().filter(is_readable).cloned().collect();
            meta.assign(key, &Node::List(readable)).unwrap_or(true)
        });
        if is_ours && !seen.insert(key) {
            return Err(invalid("this key is given twice; keep one".to_owned()));
        }
        if let Some(newer) = newer_schema(field) {
            return Err(invalid(format!(
                "`{newer}` is not {SCHEMA}; a newer page needs `ctx update`"
            )));
        }
        // To YAML, a list written as `a, b` is one value.
        listed += meta.list(key).map_or(0, Vec::len);
        if listed + meta.links.len() > MAX_NODES {
            return Err(invalid(format!("the lists are past the limit of {MAX_NODES} values")));
        }
    }
    check_place(path, fields)?;
    // Retiring another page goes unnoticed, so it takes a page that is known to be accepted.
    if unreadable.iter().any(|value| value.key == "status") {
        meta.supersedes.clear();
    }
    Ok((meta, unreadable))
}

/// A later format may give our keys another meaning.
fn newer_schema(field: &Field) -> Option<String> {
    let name = (field.key == "schema").then(|| lower_case(&field.value).ok())???;
    Some(name).filter(|name| name != SCHEMA && name.starts_with("ctx.page."))
}

fn schema(node: &Node) -> Result<(), String> {
    let other = text(node)?.filter(|schema| !schema.eq_ignore_ascii_case(SCHEMA));
    other.map_or(Ok(()), |other| Err(format!("`{other}` is not {SCHEMA}")))
}

fn parsed<T: FromStr<Err = ctx_base::Error>>(node: &Node) -> Result<Option<T>, String> {
    text(node)?.map(|text| text.parse::<T>().map_err(|error| error.message)).transpose()
}

fn check_place(path: &PagePath, fields: &[Field]) -> Result<(), Invalid> {
    fn given<T: FromStr<Err = ctx_base::Error>>(fields: &[Field], key: &str) -> Option<(usize, T)> {
        let field = fields.iter().find(|field| field.key == key)?;
        Some((field.line, parsed(&field.value).ok()??))
    }
    let (type_line, page_type) = given(fields, "type").unwrap_or((1, path.page_type()));
    let (slug_line, slug) = given(fields, "slug").unwrap_or_else(|| (1, path.to_slug()));
    let expected = PagePath::new(page_type, &slug);
    let (line, what) = if slug.as_str() != path.slug() {
        (slug_line, format!("the slug `{slug}` is not the file's name"))
    } else if page_type != path.page_type() {
        (type_line, format!("the type `{page_type}` is not the folder's"))
    } else {
        return Ok(());
    };
    let mismatch = Invalid::new(
        Stage::PathMismatch,
        line,
        format!("{what}; change it, or move the file to {expected}"),
    );
    Err(Invalid { expected_path: Some(expected.to_string()), ..mismatch })
}

fn text(node: &Node) -> Result<Option<String>, String> {
    match node {
        Node::Empty => Ok(None),
        Node::Text(text) => Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty())),
        _ => Err("expected a single string; put it in quotes".to_owned()),
    }
}

fn lower_case(node: &Node) -> Result<Option<String>, String> {
    Ok(text(node)?.map(|text| text.to_lowercase()))
}

/// For a key that other tools use too, with values of their own.
fn text_or_nothing(node: &Node) -> Result<Option<String>, String> {
    Ok(text(node).unwrap_or_default())
}

fn names(node: &Node) -> Result<Option<String>, String> {
    match node {
        Node::List(_) => Ok(Some(list(node)?.join(", ")).filter(|names| !names.is_empty())),
        _ => text(node),
    }
}

fn time(node: &Node) -> Result<Option<Time>, String> {
    text(node)?.map(|text| text.parse()).transpose()
}

/// A list, or a single value where a list was meant.
fn items(node: &Node) -> &[Node] {
    match node {
        Node::Empty => &[],
        Node::List(items) => items,
        single => std::slice::from_ref(single),
    }
}

fn list(node: &Node) -> Result<Vec<String>, String> {
    match node {
        Node::Empty => Ok(Vec::new()),
        Node::Text(text) => Ok(split_list(text)),
        Node::Map(_) => Err("expected a list, such as [a, b]".to_owned()),
        Node::List(items) => {
            // An unquoted wiki link, [[name]], is a list in a list to YAML.
            let texts = items.iter().map(|item| match item {
                Node::Text(_) => text(item).map(Vec::from_iter),
                _ => list(item),
            });
            Ok(texts.collect::<Result<Vec<_>, _>>()?.concat())
        }
    }
}

/// Splits `a, b` at its commas, except those inside a glob's braces.
pub fn split_list(text: &str) -> Vec<String> {
    let mut depth = 0_usize;
    let parts = text.split(|c| {
        depth = (depth + usize::from(c == '{')).saturating_sub(usize::from(c == '}'));
        depth == 0 && matches!(c, ',' | ';' | '\n')
    });
    parts.map(str::trim).filter(|part| !part.is_empty()).map(str::to_owned).collect()
}

fn tags(node: &Node) -> Result<Vec<String>, String> {
    Ok(list(node)?.iter().flat_map(|item| tags_in(item)).collect())
}

/// The tags in one item, which may be `#a #b`, a piece of a quoted `"[a, b]"`, or in curly quotes.
fn tags_in(item: &str) -> impl Iterator<Item = String> {
    let bare = item.trim_start_matches(['[', '“']).trim_end_matches([']', '”']);
    let item = if bare.contains(['[', ']', '“', '”']) { item } else { bare };
    let most = if item.starts_with('#') { usize::MAX } else { 1 };
    let names = item.splitn(most, " #").flat_map(|name| name.split('，'));
    names.map(|name| name.trim().trim_start_matches('#').to_owned()).filter(|name| !name.is_empty())
}

fn slugs(node: &Node) -> Result<Vec<String>, String> {
    let bare = |name: &String| name.trim_start_matches("[[").trim_end_matches("]]").to_owned();
    Ok(list(node)?.iter().map(bare).collect())
}

fn status(node: &Node) -> Result<Status, String> {
    let Some(word) = text(node)? else { return Ok(Status::Active) };
    Status::from_word(&word).ok_or_else(|| format!("`{word}` is not {}", Status::CHOICES))
}

fn text_at(fields: &[Field], keys: &[&str]) -> Result<Option<String>, String> {
    let field = fields.iter().find(|field| keys.contains(&field.key.as_str()));
    field.map_or(Ok(None), |field| text(&field.value))
}

fn rules(node: &Node) -> Result<Vec<Rule>, String> {
    items(node).iter().map(rule).collect()
}

fn rule(node: &Node) -> Result<Rule, String> {
    const SHAPE: &str = "a rule is {command: …, action: …} or {path: …, action: …}";
    const KEYS: [&str; 7] =
        ["command", "path", "content", "content_regex", "action", "unless", "reason"];
    let Node::Map(fields) = node else { return Err(SHAPE.to_owned()) };
    // Without the key, the rule would forbid more than its author meant.
    if let Some(Field { key, .. }) = fields.iter().find(|field| !KEYS.contains(&field.key.as_str()))
    {
        return Err(format!(
            "a rule has the unknown key `{key}`, so it does not apply; the keys are {}",
            KEYS.join(", ")
        ));
    }
    let (command, path) = (text_at(fields, &["command"])?, text_at(fields, &["path"])?);
    // Blanks count here: `var ` is not `var`.
    let exact = |key| match fields.iter().find(|field| field.key == key).map(|field| &field.value) {
        None => Ok(None),
        Some(Node::Text(text)) if !text.trim().is_empty() => {
            Ok(Some(text.trim_end_matches('\n').to_owned()))
        }
        Some(_) => Err(format!("a rule's `{key}` must be a single string; put it in quotes")),
    };
    let (content, content_regex) = (exact("content")?, exact("content_regex")?);
    if content.is_some() && content_regex.is_some() {
        return Err("a rule has `content` or `content_regex`, not both".to_owned());
    }
    if command.is_some() == (path.is_some() || content.is_some() || content_regex.is_some()) {
        return Err(SHAPE.to_owned());
    }
    let action = text_at(fields, &["action"])?.and_then(|word| word.parse().ok());
    let action = action.ok_or("a rule's action is warn, ask or block")?;
    // Not split at commas, since a command may hold one.
    let exempt =
        fields.iter().filter(|field| field.key == "unless").flat_map(|field| items(&field.value));
    let unless = exempt.filter_map(|item| text(item).transpose()).collect::<Result<_, _>>()?;
    Ok(Rule {
        command,
        path,
        content,
        content_regex,
        action,
        unless,
        reason: text_at(fields, &["reason"])?,
    })
}

fn verified(node: &Node) -> Result<Option<Verified>, String> {
    match node {
        Node::Map(fields) => Ok(Some(Verified {
            commit: text_at(fields, &["commit"])?,
            time: text_at(fields, &["time", "at"])?.map(|text| text.parse()).transpose()?,
        })),
        _ => Ok(time(node)?.map(|time| Verified { commit: None, time: Some(time) })),
    }
}

fn links(node: &Node) -> Result<Vec<Link>, String> {
    Ok(items(node).iter().map(links_in).collect::<Result<Vec<_>, _>>()?.concat())
}

/// Takes `{type: depends_on, to: x}`, `{depends_on: [x, y]}` and a bare `x`.
fn links_in(node: &Node) -> Result<Vec<Link>, String> {
    const UNTYPED: &str = "relates_to";
    let to_each = |kind: &str, targets: &Node| {
        let kind = &kind[..kind.floor_char_boundary(MAX_LINK_TYPE_BYTES)];
        let link = |to| Link { kind: kind.to_owned(), to };
        slugs(targets).map(|targets| targets.into_iter().map(link).collect::<Vec<_>>())
    };
    let Node::Map(fields) = node else { return to_each(UNTYPED, node) };
    if let Some(target) = fields.iter().find(|field| matches!(field.key.as_str(), "to" | "target"))
    {
        let kind = text_at(fields, &["type", "kind", "rel"])?;
        return to_each(kind.as_deref().unwrap_or(UNTYPED), &target.value);
    }
    let each = fields.iter().map(|field| to_each(&field.key, &field.value));
    Ok(each.collect::<Result<Vec<_>, _>>()?.concat())
}
