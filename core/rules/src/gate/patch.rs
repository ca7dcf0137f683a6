//! The files that a patch changes, in unified diffs and in the `*** Begin Patch` format of edit tools.

use ctx_plugin_api::payload::patched_files;

const GIT_HEADERS: [&str; 3] = ["rename from ", "rename to ", "copy to "];

/// `strip` is the `-p` of `patch`. Without it, only git's `a/` and `b/` are taken off.
pub fn paths(patch: &str, strip: Option<usize>) -> Vec<String> {
    let lines: Vec<_> = patch.lines().collect();
    if lines.iter().any(|line| line.trim() == "*** Begin Patch") {
        return patched_files(patch).map(String::from).collect();
    }
    let mut paths = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let added = lines.get(index + 1).and_then(|next| next.strip_prefix("+++ "));
        if let Some(path) = GIT_HEADERS.iter().find_map(|header| line.strip_prefix(header)) {
            paths.push(path.trim().trim_matches('"'));
        } else if let Some((old, new)) = line.strip_prefix("--- ").zip(added) {
            paths.extend([old, new].into_iter().filter_map(|name| stripped(name, strip)));
        } else if let Some(at) =
            line.starts_with("diff --git ").then(|| line.rfind(" b/")).flatten()
        {
            // An empty or binary file has no other header.
            paths.extend(stripped(&line[at + 1..], strip));
        }
    }
    paths.sort_unstable();
    paths.dedup();
    paths.into_iter().map(String::from).collect()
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
