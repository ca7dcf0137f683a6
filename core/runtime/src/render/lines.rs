//! What a rendered block says: one line for each page that an agent must keep to.

use ctx_base::threads::in_parallel;
use ctx_base::{secrets, text};
use ctx_knowledge::catalog::{Catalog, Summary};
use ctx_knowledge::page::{Action, Rule};

const HEADER: &str = include_str!("../../../../templates/rendered.md");
const OVERFLOW: &str =
    "- There are more rules than fit here. `ctx brief` shows those for your task.\n";
/// The block is loaded into every conversation, so it stays under this.
const MAX_BYTES: usize = 6000;
const BINDING_KINDS: [&str; 3] = ["constraint", "convention", "preference"];

/// What agents have of the file that a page was imported from.
pub enum Original {
    /// They load it as instructions, so the page must not repeat it.
    Instructions,
    /// One agent loads it as a rule. The others can be pointed to it.
    RuleFile,
    Unread,
}

pub struct Rendered {
    pub body: String,
    pub shown: usize,
    pub left_out: usize,
}

pub fn render(catalog: &Catalog, original: impl Fn(&str) -> Original + Sync) -> Rendered {
    let entries: Vec<_> =
        catalog.in_force_where(|_| true).filter(|entry| entry.path.is_own()).collect();
    let lines = in_parallel(&entries, |entry| {
        let page = entry.summary()?;
        let strictest = page.meta.rules.iter().map(|rule| rule.action).max();
        let is_constraint = page.meta.kind.as_deref() == Some("constraint");
        Some((std::cmp::Reverse((strictest, is_constraint)), &entry.path, line(&page, &original)?))
    });
    let mut lines: Vec<_> = lines.into_iter().flatten().collect();
    lines.sort();
    let total = lines.len();
    let mut room = MAX_BYTES - HEADER.len() - OVERFLOW.len();
    lines
        .retain(|(_, _, line)| room.checked_sub(line.len()).inspect(|left| room = *left).is_some());
    // In the order of their pages, so that two new rules seldom meet on one line.
    lines.sort_by_key(|(_, path, _)| *path);
    let mut list: String = lines.iter().map(|(_, _, line)| line.as_str()).collect();
    if lines.len() < total {
        list.push_str(OVERFLOW);
    }
    let list = if list.is_empty() { list } else { list + "\n" };
    Rendered {
        body: format!("\n{HEADER}\n{list}"),
        shown: lines.len(),
        left_out: total - lines.len(),
    }
}

fn line(page: &Summary, original: impl Fn(&str) -> Original) -> Option<String> {
    let meta = &page.meta;
    if meta.rules.is_empty() && !BINDING_KINDS.contains(&meta.kind.as_deref()?) {
        return None;
    }
    let paths: Vec<_> = meta
        .paths
        .iter()
        .filter(|glob| !matches!(glob.as_str(), "**" | "**/*"))
        .take(5)
        .map(|glob| code(glob))
        .collect();
    let paths = paths.join(", ");
    if let Some(origin) = meta.imported_from.as_deref().filter(|_| meta.rules.is_empty()) {
        match original(origin) {
            Original::RuleFile if !paths.is_empty() => {
                return Some(format!("- For {paths}, follow {}.\n", code(origin)));
            }
            Original::Instructions | Original::RuleFile => return None,
            Original::Unread => {}
        }
    }
    let reason = meta.reasoning_summary.as_ref().unwrap_or(&page.lead);
    let mut parts = vec![sentence(&page.title)];
    if !reason.is_empty() && sentence(reason) != parts[0] {
        parts.push(sentence(reason));
    }
    for action in [Action::Block, Action::Ask, Action::Warn] {
        parts.extend(instruction(action, "run", &meta.rules, |rule| {
            rule.command.as_deref().map(code)
        }));
        parts.extend(instruction(action, "write", &meta.rules, |rule| {
            rule.path.as_deref().filter(|_| rule.forbidden_content().is_none()).map(code)
        }));
        parts.extend(instruction(action, "add", &meta.rules, added_text));
    }
    parts.extend((!paths.is_empty()).then(|| format!("Applies to {paths}.")));
    Some(format!("- {}\n", parts.join(" ")))
}

fn added_text(rule: &Rule) -> Option<String> {
    let kind = if rule.content_regex.is_some() { "text that matches " } else { "" };
    let place = rule.path.as_deref().map(|path| format!(" to {}", code(path))).unwrap_or_default();
    Some(format!("{kind}{}{place}", code(rule.forbidden_content()?)))
}

fn instruction(
    action: Action,
    verb: &str,
    rules: &[Rule],
    object: fn(&Rule) -> Option<String>,
) -> Option<String> {
    let with_exceptions = |rule: &Rule| {
        let exempt: Vec<_> = rule.unless.iter().map(|exempt| code(exempt)).collect();
        let except = if exempt.is_empty() {
            String::new()
        } else {
            format!(" (except {})", exempt.join(", "))
        };
        Some(object(rule)? + &except)
    };
    let objects: Vec<_> =
        rules.iter().filter(|rule| rule.action == action).filter_map(with_exceptions).collect();
    let opening = match action {
        Action::Block => "Never",
        Action::Ask => "Ask before you",
        Action::Warn => "Take care when you",
    };
    (!objects.is_empty()).then(|| format!("{opening} {verb} {}.", objects.join(" or ")))
}

/// A page may come from anyone. Its words must not end the block, and an `@path` among them must
/// not make an agent load that file.
fn sentence(words: &str) -> String {
    let line = text::one_line(&secrets::mask(words), 240).replace('`', "'").replace("<!--", "<!-");
    let inert = |word: &str| {
        let mut signs = word.match_indices('@');
        let is_address = signs.all(|(at, _)| word[..at].ends_with(char::is_alphanumeric));
        if is_address {
            return word.to_owned();
        }
        let (name, after) =
            word.split_at(word.trim_end_matches([',', ';', ':', '.', '!', '?']).len());
        format!("`{}`{after}", name.trim_matches('\''))
    };
    let line = line.split(' ').map(inert).collect::<Vec<_>>().join(" ");
    if line.ends_with(['.', '!', '?', '…', '。']) { line } else { line + "." }
}

/// Someone's words as a code span, short and without secrets.
pub fn code(words: &str) -> String {
    format!("`{}`", text::one_line(&secrets::mask(words), 120).replace('`', "'"))
}
