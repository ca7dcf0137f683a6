//! Joins two edits of one page: key by key, section by section, and line by line within a section.
//! Where both changed the same thing it gives up, and never writes conflict marks.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use similar::TextMerge;

use super::outline::{FRONT_MATTER, LIST_KEYS, Outline, PREAMBLE, Part, PartKey};
use crate::page::Edit;
use crate::time::Time;

/// Keys that every write stamps anew, so that two edits always differ in them.
const STAMPS: [&str; 4] = ["author", "agent", "parent_sha", "verified"];

/// A merge by lines takes no time limit, and past this many in a page it can run for minutes.
const MAX_MERGED_LINES: usize = 20_000;

/// The keys and sections that the two sides changed in ways that do not fit together.
#[derive(Debug, PartialEq, Eq)]
pub struct Clash(pub Vec<String>);

impl Clash {
    /// For people.
    pub fn places(&self) -> String {
        self.0.join(", ").replace(PREAMBLE, "the text outside the `##` sections")
    }
}

/// All three texts have LF line endings. `base` is empty where the two share no ancestor.
pub fn merge(base: &str, ours: &str, theirs: &str) -> Result<String, Clash> {
    if let Some(whole) = pick(base, ours, theirs) {
        return Ok(whole.to_owned());
    }
    let base = Outline::of(base);
    let (ours, theirs) = (base.later(ours), base.later(theirs));
    let mut clashes = Vec::new();
    let fields =
        merge_parts([&base.fields, &ours.fields, &theirs.fields], join_field, &mut clashes);
    let sections = [&base.sections[..], &ours.sections, &theirs.sections];
    let sections = merge_parts(sections, join_section, &mut clashes);
    let fence = |of: fn(&Outline<'_>) -> String| {
        let [base, ours, theirs] = [&base, &ours, &theirs].map(of);
        let fence = merge_lines(&base, &ours, &theirs);
        fence.filter(|fence| !fence.is_empty() || fields.is_empty())
    };
    // Two closing fences differ only in the blank lines after them.
    let either = [ours.closing, theirs.closing].into_iter().find(|closing| !closing.is_empty());
    let closing = fence(|side| side.closing.to_owned()).or(either.map(str::to_owned));
    let fences = fence(|side| side.opening.to_owned()).zip(closing);
    let Some((opening, closing)) = fences.filter(|_| clashes.is_empty()) else {
        return Err(Clash(if clashes.is_empty() { vec![FRONT_MATTER.into()] } else { clashes }));
    };
    let mut page = [opening, fields.concat(), closing].concat();
    let tight: HashSet<_> = tight_headings(&ours).chain(tight_headings(&theirs)).collect();
    for (index, section) in sections.iter().enumerate() {
        // A section that was the last on its side may have another after it now.
        let needs_no_gap = index == 0 || tight.contains(&section.lines().next());
        while !page.is_empty() && !page.ends_with(if needs_no_gap { "\n" } else { "\n\n" }) {
            page.push('\n');
        }
        page.push_str(section);
    }
    Ok(page)
}

/// The headings that stand straight under a line of text, as some people write.
fn tight_headings<'a>(side: &Outline<'a>) -> impl Iterator<Item = Option<&'a str>> {
    let pairs = side.sections.windows(2).filter(|pair| !pair[0].text.ends_with("\n\n"));
    pairs.map(|pair| pair[1].text.lines().next())
}

/// The side that changed, or `None` if both did and differ.
fn pick<T: PartialEq>(base: T, ours: T, theirs: T) -> Option<T> {
    if theirs == base || theirs == ours { Some(ours) } else { (ours == base).then_some(theirs) }
}

type Join = fn(Option<&Part>, &Part, &Part) -> Option<String>;

fn merge_parts(sides: [&[Part]; 3], join: Join, clashes: &mut Vec<String>) -> Vec<String> {
    let by_key =
        sides.map(|side| side.iter().map(|part| (part.key(), part)).collect::<HashMap<_, _>>());
    let (mut merged, mut joined_lines) = (Vec::new(), 0);
    let mut join = |base: Option<&Part>, ours: &Part, theirs: &Part| {
        let sides = base.into_iter().chain([ours, theirs]);
        joined_lines += sides.map(|part| part.text.trim_end().lines().count()).max()?;
        (joined_lines <= MAX_MERGED_LINES).then(|| join(base, ours, theirs))?
    };
    for key in order(sides.map(|side| side.iter().map(Part::key).collect())) {
        let [base, ours, theirs] = by_key.each_ref().map(|side| side.get(&key).copied());
        let [before, mine, other] = [base, ours, theirs].map(|part| Some(part?.text.trim_end()));
        let text = match pick(before, mine, other) {
            Some(None) => continue,
            Some(text) => if text == mine { ours } else { theirs }.map(|part| part.text.to_owned()),
            None => match (ours, theirs) {
                (Some(ours), Some(theirs)) => join(base, ours, theirs),
                (Some(list), None) => list.emptied().and_then(|gone| join(base, list, &gone)),
                (None, list) => list.and_then(|list| join(base, &list.emptied()?, list)),
            },
        };
        match text {
            Some(text) => merged.push(text),
            None => clashes.push(key.0.to_owned()),
        }
    }
    merged
}

/// The order of the side that moved parts, with the other side's own parts put in before the
/// parts that follow them there.
fn order([base, ours, theirs]: [Vec<PartKey>; 3]) -> Vec<PartKey> {
    let shared = |side: &[PartKey<'_>], other: &[PartKey<'_>]| {
        let other: HashSet<_> = other.iter().collect();
        let kept = side.iter().filter(|key| other.contains(key));
        kept.map(|(name, occurrence)| format!("{occurrence} {name}")).collect::<Vec<_>>()
    };
    let they_moved = shared(&theirs, &base) != shared(&base, &theirs);
    let (leading, following) = if they_moved { (theirs, ours) } else { (ours, theirs) };
    let placed: HashSet<_> = leading.iter().copied().collect();
    let (mut before, mut waiting) = (HashMap::new(), Vec::new());
    for key in following {
        if placed.contains(&key) {
            before.insert(key, std::mem::take(&mut waiting));
        } else {
            waiting.push(key);
        }
    }
    let with_guests = |key| before.remove(&key).unwrap_or_default().into_iter().chain([key]);
    let mut keys: Vec<_> = leading.into_iter().flat_map(with_guests).chain(waiting).collect();
    keys.sort_by_key(|(name, _)| *name != PREAMBLE);
    keys
}

fn merge_lines(base: &str, ours: &str, theirs: &str) -> Option<String> {
    if [base, ours, theirs].iter().any(|text| text.lines().nth(MAX_MERGED_LINES).is_some()) {
        return pick(base, ours, theirs).map(str::to_owned);
    }
    let merged = TextMerge::from_lines(base, ours, theirs);
    (!merged.is_conflicted()).then(|| merged.to_string())
}

fn join_section(base: Option<&Part>, ours: &Part, theirs: &Part) -> Option<String> {
    let lines = |part: &Part| format!("{}\n", part.text.trim_end());
    let sides = [base?, ours, theirs].map(lines);
    // Editors trim the ends of lines on saving, and that is no edit to hold against a real one.
    let merged = merge_lines(&sides[0], &sides[1], &sides[2]).or_else(|| {
        let [base, mine, other] = sides.each_ref().map(|side| side.lines().map(str::trim_end));
        let kept = if base.clone().eq(mine) { 2 } else { base.eq(other).then_some(1)? };
        Some(sides[kept].clone())
    })?;
    Some(format!("{}{}", merged.trim_end(), &ours.text[ours.text.trim_end().len()..]))
}

fn join_field(base: Option<&Part>, ours: &Part, theirs: &Part) -> Option<String> {
    let time = |part: &Part| part.value.as_ref()?.as_str()?.parse::<Time>().ok();
    let before = base.and_then(|base| base.value.as_ref());
    let value = match (ours.name.as_str(), &ours.value, &theirs.value) {
        ("updated", ..) => {
            if time(theirs) > time(ours) { &theirs.value } else { &ours.value }.clone()
        }
        ("created", ..) => {
            if time(theirs) < time(ours) { &theirs.value } else { &ours.value }.clone()
        }
        (key, ..) if STAMPS.contains(&key) => ours.value.clone(),
        (_, Some(Value::Array(_)), Some(Value::Array(_)) | None)
        | (_, None, Some(Value::Array(_))) => {
            let [before, mine, other] = [before, ours.value.as_ref(), theirs.value.as_ref()]
                .map(|value| value.and_then(Value::as_array).map_or(&[][..], Vec::as_slice));
            let items = join_lists(before, mine, other)?;
            let stays_empty = items.is_empty() && (ours.value.is_none() || theirs.value.is_none());
            (!stays_empty).then(|| items.into())
        }
        (_, mine, other) => pick(before, mine.as_ref(), other.as_ref())?.cloned(),
    };
    // The lines that are kept must hold every comment that either side wrote.
    let keeps_comments_of = |kept: &Part, other: &Part| {
        comments(other).all(|comment| {
            kept.text.contains(comment) || base.is_some_and(|base| base.text.contains(comment))
        })
    };
    let sides = if value == theirs.value {
        [(theirs, ours), (ours, theirs)]
    } else {
        [(ours, theirs), (theirs, ours)]
    };
    let mut sides = sides.into_iter().filter(|(kept, _)| !kept.text.is_empty() || value.is_none());
    let (kept, _) = sides.find(|(kept, other)| keeps_comments_of(kept, other))?;
    if kept.value == value {
        return Some(kept.text.to_owned());
    }
    if !can_be_written_anew(kept, value.as_ref()) {
        return merge_lines(base?.text, ours.text, theirs.text);
    }
    let alone = format!("---\n{}---\n", kept.text);
    let edited = Edit::default().set(&kept.name, value).apply(alone.as_bytes()).ok()?;
    Some(str::from_utf8(&edited).ok()?.strip_prefix("---\n")?.strip_suffix("---\n")?.to_owned())
}

/// Reading folds the case of keys and takes numbers as texts. That means nothing to our own keys,
/// but another tool's would come out changed.
fn can_be_written_anew(field: &Part, value: Option<&Value>) -> bool {
    let name = field.name.as_str();
    let is_word = |item: &Value| {
        item.as_str().is_some_and(|text| serde_json::from_str::<Value>(text).is_err())
    };
    let is_words = value.and_then(Value::as_array).is_some_and(|items| items.iter().all(is_word));
    LIST_KEYS.contains(&name)
        || matches!(name, "rules" | "links")
        || (is_words && field.text.starts_with(name))
}

fn comments<'a>(field: &Part<'a>) -> impl Iterator<Item = &'a str> {
    let tokens = yaml_edit::lex(field.text).into_iter();
    tokens.filter(|(kind, _)| *kind == yaml_edit::SyntaxKind::COMMENT).map(|(_, text)| text)
}

/// As sets: what either side removed goes, and what either added stays.
fn join_lists(base: &[Value], ours: &[Value], theirs: &[Value]) -> Option<Vec<Value>> {
    let [in_base, in_ours, in_theirs] = [base, ours, theirs].map(HashSet::<&Value>::from_iter);
    // A record, such as a rule, that both sides replaced was edited twice.
    let both_replaced = |item: &Value| !in_ours.contains(item) && !in_theirs.contains(item);
    let adds = |side: &[Value]| side.iter().any(|item| !in_base.contains(item));
    let differ = in_ours != in_theirs && (adds(ours) || adds(theirs));
    if differ && base.iter().any(|item| item.is_object() && both_replaced(item)) {
        return None;
    }
    let kept = ours.iter().filter(|item| in_theirs.contains(item) || !in_base.contains(item));
    let added = theirs.iter().filter(|item| !in_base.contains(item) && !in_ours.contains(item));
    Some(kept.chain(added).cloned().collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const BASE: &str =
        "---\ntags: [a, b] # why\nupdated: 2026-01-01\n---\n# T\n\n## One\n1\n\n## Two\n2\n";

    fn edited(edits: &[(&str, &str)]) -> String {
        edits.iter().fold(BASE.to_owned(), |page, (from, to)| page.replace(from, to))
    }

    #[test]
    fn sections_lists_and_stamps_join() {
        let ours = edited(&[("[a, b]", "[b, c]"), ("01-01", "01-02"), ("\n1\n", "\nmine\n")]);
        let theirs = edited(&[("[a, b]", "[a, b, d]"), ("01-01", "01-03"), ("\n2\n", "\nyours\n")]);
        let both = [
            ("[a, b]", "[b, c, d]"),
            ("01-01", "01-03"),
            ("\n1\n", "\nmine\n"),
            ("\n2\n", "\nyours\n"),
        ];
        assert_eq!(merge(BASE, &ours, &theirs), Ok(edited(&both)));
    }

    #[test]
    fn a_list_that_one_side_emptied_keeps_what_the_other_added() {
        let page = |tags: &str| format!("---\nkind: x\n{tags}---\n# T\n");
        let [base, more, fewer] = ["tags: [a, b]\n", "tags: [a, b, c]\n", "tags: [a]\n"].map(page);
        for emptied in ["tags: []\n", "tags:\n", ""].map(page) {
            assert_eq!(merge(&base, &emptied, &more), Ok(page("tags: [c]\n")));
            assert_eq!(merge(&base, &more, &emptied), Ok(page("tags: [c]\n")));
            assert_eq!(merge(&base, &fewer, &emptied).as_ref(), Ok(&emptied));
            assert_eq!(merge(&base, &emptied, &fewer).as_ref(), Ok(&emptied));
        }
    }

    #[test]
    fn another_tool_s_list_keeps_its_spelling() {
        let join = |key: &str, lists: [&str; 3]| {
            let [base, ours, theirs] = lists.map(|list| format!("---\n{key}:{list}\n---\n"));
            merge(&base, &ours, &theirs)
        };
        let words = [" [a]", " [a, b]", " [a, c]"];
        assert_eq!(join("aliases", words).unwrap(), "---\naliases: [a, b, c]\n---\n");
        assert!(join("see-Also", words).is_err());
        assert!(join("ports", [" [1]", " [1, 2]", " [1, 3]"]).is_err());
        let records = ["\n- N: 1", "\n- N: 0\n- N: 1", "\n- N: 1\n- N: 2"];
        assert_eq!(join("x", records).unwrap(), "---\nx:\n- N: 0\n- N: 1\n- N: 2\n---\n");
    }

    #[test]
    fn two_new_last_sections_both_stay() {
        let (ours, theirs) = (format!("{BASE}\n## Mine\nm"), format!("{BASE}\n## Yours\ny\n"));
        assert_eq!(merge(BASE, &ours, &theirs), Ok(format!("{BASE}\n## Mine\nm\n\n## Yours\ny\n")));
    }

    #[test]
    fn spaces_at_the_ends_of_lines_give_way_to_an_edit() {
        let (spaced, mine) = (edited(&[("\n1\n", "\n1 \nx\n")]), edited(&[("\n1\n", "\n3\nx\n")]));
        let trimmed = spaced.replace(" \n", "\n");
        assert_eq!(merge(&spaced, &trimmed, &mine).as_ref(), Ok(&mine));
        assert_eq!(merge(&trimmed, &mine, &spaced).as_ref(), Ok(&mine));
    }

    #[test]
    fn the_layout_stays() {
        let page =
            |one, two| format!("\n---\nkind:  x\n---\n\n## One\n{one}\n## Two\n\n{two}\n\n\n");
        assert_eq!(merge(&page(1, 2), &page(3, 2), &page(1, 4)), Ok(page(3, 4)));
    }

    #[test]
    fn a_move_and_an_edit_join() {
        let moved = edited(&[("## One\n1\n\n## Two\n2\n", "## Two\n2\n\n## One\n1\n")]);
        let merged = merge(BASE, &edited(&[("\n2\n", "\nmine\n")]), &moved).unwrap();
        assert!(merged.trim_end().ends_with("## Two\nmine\n\n## One\n1"), "{merged}");
    }

    #[test]
    fn an_edit_stays_with_its_section_among_twins() {
        let twin = |number: u8, note: &str| format!("## Example\n{number}\n\nEnd.\n{note}\n");
        let (one, two, noted) = (twin(1, ""), twin(2, ""), twin(1, "Of the first.\n"));
        assert_eq!(merge(&one, &format!("{two}{one}"), &noted), Ok(format!("{two}{noted}")));
        let both = format!("# T\n\n{one}{two}");
        assert_eq!(
            merge(&both, &both.replace(&one, ""), &both.replace(&two, "")).unwrap(),
            "# T\n\n"
        );
        let unclear = format!("{two}{}", twin(3, ""));
        assert!(merge(&one, &unclear, &noted).is_err());
    }

    #[test]
    fn a_renamed_section_is_still_one_section() {
        let page = |name: &str, last: &str| format!("## {name}\n1\n2\n{last}\n\n## Z\nz\n");
        let (base, renamed) = (page("A", "3"), page("B", "3"));
        assert_eq!(merge(&base, &renamed, &page("A", "4")), Ok(page("B", "4")));
        for other in [&page("C", "3"), "## Z\nz\n"] {
            assert_eq!(merge(&base, &renamed, other).unwrap_err().0, ["## A"]);
        }
        let with_new = format!("{base}\n## B\nNew.\n");
        assert!(merge(&base, &renamed, &with_new).is_ok_and(|page| page.contains("New.")));
    }

    #[test]
    fn front_matter_whose_keys_share_a_line_is_one_part() {
        let page = |tag: &str, kind: &str, body: &str| {
            format!("---\n{{tags: [{tag}], kind: {kind}, z: 1}}\n---\n{body}\n")
        };
        let (base, ours) = (page("a", "x", "1"), page("b", "x", "1"));
        assert_eq!(merge(&base, &ours, &page("a", "x", "2")), Ok(page("b", "x", "2")));
        assert_eq!(merge(&base, &ours, &page("a", "y", "1")).unwrap_err().0, [FRONT_MATTER]);
    }

    #[test]
    fn front_matter_that_both_sides_began_joins() {
        let merged = merge("# T\n", "---\na: 1\n---\n\n# T\n", "---\nb: 2\n---\n# T\n");
        assert_eq!(merged.unwrap(), "---\na: 1\nb: 2\n---\n\n# T\n");
    }

    #[test]
    fn a_section_past_the_limit_is_left_to_a_person() {
        for (lines, joins) in [(MAX_MERGED_LINES - 3, true), (MAX_MERGED_LINES - 2, false)] {
            let page = |first, last| format!("## A\n{first}\n{}{last}\n", "x\n".repeat(lines));
            assert_eq!(merge(&page(1, 2), &page(3, 2), &page(1, 4)).is_ok(), joins);
        }
    }

    #[test]
    fn real_clashes_are_named() {
        let clash = |ours: (&str, &str), theirs: (&str, &str)| {
            merge(BASE, &edited(&[ours]), &edited(&[theirs])).unwrap_err().0
        };
        assert_eq!(clash(("\n1\n", "\nx\n"), ("\n1\n", "\ny\n")), ["## One"]);
        assert_eq!(clash(("## One\n1\n\n", ""), ("\n1\n", "\ny\n")), ["## One"]);
        assert_eq!(clash(("tags", "kind: a\ntags"), ("tags", "kind: b\ntags")), ["kind"]);
        let rule =
            |action: &str| format!("---\nrules:\n  - {{command: x, action: {action}}}\n---\n");
        assert!(merge(&rule("ask"), &rule("warn"), &rule("block")).is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_added_line_is_lost(
            lines in prop::collection::vec("## [AB]|---|```|k: v|text|", 0..10),
            places in any::<[prop::sample::Index; 2]>(),
        ) {
            let with = |place: prop::sample::Index, line: &str| {
                let mut lines = lines.clone();
                lines.insert(place.index(lines.len() + 1), line.to_owned());
                lines.join("\n") + "\n"
            };
            let (ours, theirs) = (with(places[0], "mine: 1"), with(places[1], "yours: 1"));
            if let Ok(merged) = merge(&(lines.join("\n") + "\n"), &ours, &theirs) {
                prop_assert!(merged.contains("mine: 1") && merged.contains("yours: 1"), "{merged}");
            }
        }
    }
}
