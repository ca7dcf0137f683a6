//! Secrets known by their place in a document: in a table's column or row, or below a heading or a
//! label. Pasted fragments count too, so this reads lines and needs no valid Markdown.

use super::Hit;
use super::names::{self, Holds, is_among};
use super::values::{self, Form};

const LOGIN_TITLES: &str = "account e-mail email login role user username";
const VALUE_TITLES: &str = "default dev prod production staging value";
const NOT_THE_SECRET: &str = "account address algorithm bucket database e-mail email host id login \
    name region server type url user username version";
/// A longer heading or cell is a sentence, not a label.
const MAX_LABEL_BYTES: usize = 60;
/// How many lines of text below a heading are taken to be about it.
const LINES_BELOW_HEADING: usize = 8;

#[derive(Clone, Copy)]
enum Column {
    Secret(Holds),
    Login,
    /// "Pass" is a password beside a user's name, and otherwise a test's result.
    Pass,
    /// It holds the value of what the row's label names.
    Value,
    Other,
}

pub(super) fn find(text: &str, hits: &mut Vec<Hit>) {
    let mut note = |(value, holds): (&str, Holds)| {
        let start = value.as_ptr().addr() - text.as_ptr().addr();
        hits.push((start..start + value.len(), holds.kind()));
    };
    let (mut columns, mut previous) = (Vec::new(), "");
    let (mut heading, mut lines_below) = (None, 0);
    for line in text.lines().map(|line| line.trim_start_matches(['>', ' ', '\t']).trim_end()) {
        let is_rule = line.contains(['-', '=']) && line.chars().all(|c| "|-=: ".contains(c));
        if is_rule && line.contains('|') {
            columns = cells(previous).map(column).collect();
        } else if line.starts_with('|') || line.contains('|') && !columns.is_empty() {
            in_row(line, &columns).into_iter().for_each(&mut note);
        } else if let Some(title) = if is_rule { Some(previous) } else { title_of(line) } {
            columns.clear();
            (heading, lines_below) = (subject(title), 0);
        } else {
            columns.clear();
            if let Some(holds) = heading.filter(|_| lines_below < LINES_BELOW_HEADING)
                && !(line.is_empty() || line.starts_with("```") || line.starts_with("~~~"))
            {
                below_heading(line, holds).into_iter().for_each(&mut note);
                lines_below += 1;
            }
        }
        previous = line;
    }
}

fn cells(row: &str) -> impl Iterator<Item = &str> {
    let mut previous = ' ';
    let is_border = move |c| std::mem::replace(&mut previous, c) != '\\' && c == '|';
    row.strip_prefix('|').unwrap_or(row).split(is_border).map(str::trim)
}

fn column(title: &str) -> Column {
    let is_in = |titles| title.split([' ', '*', '`']).any(|word| is_among(titles, word));
    match label(title) {
        Some(holds) => Column::Secret(holds),
        None if is_in(LOGIN_TITLES) => Column::Login,
        None if is_in("pass pw") => Column::Pass,
        None if is_in(VALUE_TITLES) => Column::Value,
        None => Column::Other,
    }
}

fn in_row<'a>(row: &'a str, columns: &[Column]) -> Vec<(&'a str, Holds)> {
    // Beside a user's name, even a plain word is a password.
    let has_login = columns.iter().any(|column| matches!(column, Column::Login));
    let mut found = Vec::new();
    let mut labelled: Option<(usize, Holds)> = None;
    for (index, cell) in cells(row).enumerate() {
        let (holds, form) = match (columns.get(index), labelled) {
            (Some(Column::Secret(holds)), _) if has_login => (Some(*holds), Form::Quoted),
            (Some(Column::Secret(holds)), _) => (Some(*holds), Form::Prose),
            (Some(Column::Pass), _) if has_login => (Some(Holds::Password), Form::Prose),
            (Some(Column::Value), Some((_, holds))) => (Some(holds), Form::Prose),
            (_, Some((at, holds))) if at + 1 == index => (Some(holds), Form::Prose),
            _ => (None, Form::Prose),
        };
        // A remark may follow in brackets.
        let value = plain(cell.split(" (").next().unwrap_or(cell));
        found.extend(holds.filter(|holds| is_secret(value, *holds, form)).map(|it| (value, it)));
        labelled = label(cell).map(|holds| (index, holds)).or(labelled);
    }
    found
}

/// The words of a heading, or of a line that only announces what follows.
fn title_of(line: &str) -> Option<&str> {
    // A YAML key such as `secrets:` has other things below it.
    let is_announcement =
        line.ends_with(':') && (line.contains(' ') || line.starts_with(char::is_uppercase));
    let is_label = is_announcement || line.starts_with("**") && line.ends_with("**");
    let heading =
        line.strip_prefix('#').and_then(|rest| rest.trim_start_matches('#').strip_prefix(' '));
    heading.or((is_label && subject(line).is_some()).then_some(line))
}

/// What a label such as "Admin password (staging)" names.
fn label(text: &str) -> Option<Holds> {
    let text = Some(text).filter(|text| text.len() <= MAX_LABEL_BYTES)?;
    let named = [" (", " for ", " of "]
        .iter()
        .fold(text, |text, word| text.split(word).next().unwrap_or(text));
    let named = named.trim_matches(|c: char| !c.is_alphanumeric());
    let is_name = named.chars().all(|c| c.is_alphanumeric() || " _-.".contains(c));
    let name = is_name.then(|| named.replace([' ', '.'], "_"))?;
    // `PASS` alone is a test's result, and `Key` a setting's name.
    let holds = |name: &str| names::holds(name).filter(|holds| *holds != Holds::Anything);
    holds(&name).or_else(|| holds(name.strip_suffix('s')?)).filter(|_| name != "PASS")
}

/// Like [`label`], for a heading, which may also speak of credentials in general.
fn subject(title: &str) -> Option<Holds> {
    let last = title.trim_end_matches(['*', ':']).rsplit([' ', '*']).next()?;
    label(title).or(is_among("credentials logins", last).then_some(Holds::Password))
}

/// A value by itself, or after a name as in `- admin: value` and `admin / value`.
fn below_heading(line: &str, holds: Holds) -> Option<(&str, Holds)> {
    let item = ["- ", "* ", "+ "].iter().find_map(|mark| line.strip_prefix(mark)).unwrap_or(line);
    let named = [":** ", ": ", " / ", " - ", " — "].iter().find_map(|sign| item.rsplit_once(sign));
    let value = plain(named.map_or(item, |(_, value)| value));
    // Such a line may also give the user, the host or anything else that belongs to a login.
    let is_other = named.is_some_and(|(name, _)| {
        let words = || name.split([' ', '*', '`', '_']).filter(|word| !word.is_empty());
        words().count() > 3 || words().any(|word| is_among(NOT_THE_SECRET, word))
    });
    (!is_other && is_secret(value, holds, Form::Prose)).then_some((value, holds))
}

fn plain(text: &str) -> &str {
    let mut text = text.trim();
    for mark in ["**", "`", "\"", "'"] {
        text = text.strip_prefix(mark).and_then(|rest| rest.strip_suffix(mark)).unwrap_or(text);
    }
    text
}

fn is_secret(value: &str, holds: Holds, form: Form) -> bool {
    let is_address = value.split_once('@').is_some_and(|(_, host)| host.contains('.'));
    let is_code = value.contains(['(', '"', '\'', '`'])
        || value.ends_with([',', ';', '.'])
        || value.trim_end_matches('=').contains(['=', ':']);
    if value.contains(char::is_whitespace) || is_address || is_code {
        return false;
    }
    match holds {
        Holds::Password => {
            let is_short_word = value.len() < 6 && value.chars().all(char::is_alphabetic);
            !is_short_word && values::is_secret("password", holds, value, form)
        }
        _ => values::is_secret("key", holds, value, form) && !value.contains('.'),
    }
}
