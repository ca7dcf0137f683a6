//! Joins two edits of one page: key by key, section by section, and line by line within a section.
//! Where both changed the same thing it gives up, and never writes conflict marks.

use std::collections::{HashMap, HashSet};

use similar::TextMerge;

use super::merge_key::join_field;
use super::outline::{FRONT_MATTER, Outline, PREAMBLE, Part, PartKey};

/// A merge by lines takes no time limit, and past this many in a page it can run for minutes.
const MAX_MERGED_LINES: usize = 20_000;

/// The keys and sections that the two sides changed in ways that do not fit together.
#[derive(Debug, PartialEq, Eq)]
pub struct MergeConflict(pub Vec<String>);

impl MergeConflict {
    /// For people.
    pub fn places(&self) -> String {
        self.0.join(", ").replace(PREAMBLE, "the text outside the `##` sections")
    }
}

/// All three texts have LF line endings. `base` is empty where the two share no ancestor.
pub fn merge(base: &str, ours: &str, theirs: &str) -> Result<String, MergeConflict> {
    if let Some(whole) = pick(base, ours, theirs) {
        return Ok(whole.to_owned());
    }
    let base = Outline::of(base);
    // Any two sections may say "To be written", and an edit must not land in the wrong one.
    let shows_rename = |text: &str| text.contains('\n') || text.len() > 20;
    let [ours, theirs] = [ours, theirs].map(|side| base.later(side, shows_rename));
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
        return Err(MergeConflict(if clashes.is_empty() {
            vec![FRONT_MATTER.into()]
        } else {
            clashes
        }));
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

/// Our page, with those of their changes to its keys that clash with none of ours.
pub fn merge_keys(base: &str, ours: &str, theirs: &str) -> String {
    let [base, mine, theirs] = [base, ours, theirs].map(Outline::of);
    let sides = [&base.fields[..], &mine.fields, &theirs.fields];
    let fields = merge_parts(sides, join_field, &mut Vec::new()).concat();
    let (opening, closing) = match mine.opening {
        "" if fields.is_empty() => return ours.to_owned(),
        "" => ("---\n", "---\n"),
        opening => (opening, mine.closing),
    };
    let body: String = mine.sections.iter().map(|section| section.text).collect();
    [opening, &fields, closing, &body].concat()
}

/// The headings that stand straight under a line of text, as some people write.
fn tight_headings<'a>(side: &Outline<'a>) -> impl Iterator<Item = Option<&'a str>> {
    let pairs = side.sections.windows(2).filter(|pair| !pair[0].text.ends_with("\n\n"));
    pairs.map(|pair| pair[1].text.lines().next())
}

/// The side that changed, or `None` if both did and differ.
pub(super) fn pick<T: PartialEq>(base: T, ours: T, theirs: T) -> Option<T> {
    if theirs == base || theirs == ours { Some(ours) } else { (ours == base).then_some(theirs) }
}

type Join = fn(Option<&Part>, &Part, &Part) -> Option<String>;

/// A part that clashes stays as we have it.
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
            None => {
                clashes.push(key.0.to_owned());
                merged.extend(ours.map(|part| part.text.to_owned()));
            }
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

pub(super) fn merge_lines(base: &str, ours: &str, theirs: &str) -> Option<String> {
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
    fn a_stub_s_text_does_not_show_that_a_section_was_renamed() {
        let [base, other, filled] = ["## A\nTBD\n", "## B\nTBD\n", "## A\nOf A.\n"];
        assert_eq!(merge(base, other, filled).unwrap_err().0, ["## A"]);
    }

    #[test]
    fn keys_join_alone_and_ours_stands_where_they_clash() {
        let ours = edited(&[("tags", "kind: mine\ntags"), ("\n1\n", "\nmine\n")]);
        let theirs = edited(&[("tags: [a, b]", "kind: x\ntags: [a]"), ("\n2\n", "\nyours\n")]);
        assert_eq!(merge_keys(BASE, &ours, &theirs), ours.replace("[a, b]", "[a]"));
        assert_eq!(merge_keys("", "# A\n", "---\nk: v\n---\n# B\n"), "---\nk: v\n---\n# A\n");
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
