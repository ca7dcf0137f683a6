//! What a patch does to each file: a unified diff, the `*** Begin Patch` format of edit tools, or
//! their search-and-replace blocks.

use std::collections::BTreeMap;

use ctx_plugin_api::payload::patch_header as header;

use super::change::{Change, Replacement};

const GIT_HEADERS: [(&str, Change); 3] = [
    ("rename from ", Change::Remove),
    ("rename to ", Change::Unknown),
    ("copy to ", Change::Unknown),
];

/// `strip` is the `-p` of `patch`. Without it, only git's `a/` and `b/` are taken off.
pub fn changes(patch: &str, strip: Option<usize>) -> BTreeMap<String, Change> {
    let lines: Vec<_> = patch.lines().collect();
    let is_envelope = lines.iter().any(|line| header(line).is_some());
    let found = if is_envelope { in_envelope(&lines) } else { in_diff(&lines, strip) };
    let mut changes = BTreeMap::new();
    for (path, change) in found {
        match (changes.get_mut(path), change) {
            (Some(Change::Replace(earlier)), Change::Replace(more)) => earlier.extend(more),
            (Some(_), Change::Unknown) => {}
            (_, change) => drop(changes.insert(path.to_owned(), change)),
        }
    }
    changes
}

/// For a patch whose file is named apart from it.
pub fn change_of_one_file(patch: &str) -> Change {
    let pairs = replacements(patch);
    if pairs.is_empty() { Change::Unknown } else { Change::Replace(pairs) }
}

fn replacements(patch: &str) -> Vec<Replacement> {
    let lines: Vec<_> = patch.lines().collect();
    let is_marker =
        |line: &&str, word| line.starts_with(['-', '+', '<', '>']) && line.ends_with(word);
    if !lines.iter().any(|line| is_marker(line, " SEARCH")) {
        return hunks(&lines[lines.iter().position(|line| line.starts_with("@@")).unwrap_or(0)..]);
    }
    let block = |lines: &[&str]| {
        let body = &lines[..lines.iter().position(|line| is_marker(line, " REPLACE"))?];
        let divider = body.iter().position(|line| line.starts_with("==="))?;
        Some((body[..divider].join("\n"), body[divider + 1..].join("\n")))
    };
    lines.split(|line| is_marker(line, " SEARCH")).filter_map(block).collect()
}

fn in_envelope<'a>(lines: &[&'a str]) -> Vec<(&'a str, Change)> {
    let mut changes: Vec<(&str, Change)> = Vec::new();
    for section in lines.chunk_by(|_, next| header(next).is_none()) {
        let Some((verb, path)) = header(section[0]) else { continue };
        let pairs = hunks(&section[1..]);
        let change = match verb {
            "Add File" => Change::Whole(pairs.into_iter().map(|(_, new)| new).collect()),
            "Delete File" => Change::Remove,
            _ => Change::Replace(pairs),
        };
        if let Some((_, moved)) = changes.last_mut().filter(|_| verb == "Move to") {
            *moved = Change::Remove;
        }
        changes.push((path, change));
    }
    changes
}

fn in_diff<'a>(lines: &[&'a str], strip: Option<usize>) -> Vec<(&'a str, Change)> {
    let names_at =
        |at: usize| lines[at].strip_prefix("--- ").zip(lines.get(at + 1)?.strip_prefix("+++ "));
    let mut changes = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        if let Some((old, new)) = names_at(at) {
            let end = (at + 2..lines.len()).find(|next| names_at(*next).is_some());
            let change = Change::Replace(hunks(&lines[at + 2..end.unwrap_or(lines.len())]));
            let (old, new) = (stripped(old, strip), stripped(new, strip));
            changes.extend(old.filter(|_| old != new).map(|old| (old, Change::Remove)));
            changes.extend(new.map(|new| (new, change)));
        } else if let Some(name) = line.strip_prefix("diff --git ").and_then(|_| line.rfind(" b/"))
        {
            // An empty or binary file has no other header.
            changes.extend(stripped(&line[name + 1..], strip).map(|path| (path, Change::Unknown)));
        }
        for (header, change) in GIT_HEADERS {
            changes.extend(
                line.strip_prefix(header).map(|path| (path.trim().trim_matches('"'), change)),
            );
        }
    }
    changes
}

/// Each hunk's lines as they were and as they will be.
fn hunks(lines: &[&str]) -> Vec<Replacement> {
    let side = |hunk: &[&str], mark: char| -> String {
        let kept = hunk.iter().filter_map(|line| {
            if line.is_empty() { Some("") } else { line.strip_prefix([mark, ' ']) }
        });
        kept.flat_map(|line| [line, "\n"]).collect()
    };
    let hunks = lines.split(|line| line.starts_with("@@"));
    hunks.map(|hunk| (side(hunk, '-'), side(hunk, '+'))).filter(|(old, new)| old != new).collect()
}

fn stripped(header: &str, strip: Option<usize>) -> Option<&str> {
    let name = header.split('\t').next()?.trim().trim_matches('"');
    match strip {
        _ if name == "/dev/null" => None,
        Some(count) => name.splitn(count.saturating_add(1), '/').nth(count),
        None => name.strip_prefix("a/").or(name.strip_prefix("b/")).or(Some(name)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(patch: &str, strip: Option<usize>) -> Vec<String> {
        changes(patch, strip).into_keys().collect()
    }

    #[test]
    fn an_envelope_names_both_ends_of_a_move_and_nothing_from_its_content() {
        let patch = "*** Begin Patch\n*** Update File: a.md\n*** Move to: b c.md\n@@\n--- x\n+++ y\n+*** Add File: z\n*** End Patch";
        assert_eq!(paths(patch, None), ["a.md", "b c.md"]);
    }

    #[test]
    fn a_unified_diff_loses_its_prefixes_and_dates() {
        let patch = "--- old/src/a.rs\t2026-01-01\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n";
        assert_eq!(paths(patch, Some(1)), ["src/a.rs"]);
        assert_eq!(paths("diff --git a/x.png b/x.png\nBinary files differ\n", None), ["x.png"]);
    }
}
