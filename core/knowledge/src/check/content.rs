//! The checks that need nothing but one file's bytes.

use ctx_base::{secrets, text};
use pulldown_cmark::{Event, Parser, Tag};

use super::{CheckDoc, Kind, Problem};
use crate::page::{Page, PagePath};

/// What is wrong with the file at a path of `.contexo/`.
pub fn check_file(path: &str, bytes: &[u8]) -> CheckDoc {
    let mut doc =
        CheckDoc { problems: check_text(path, &text::plain(bytes)), ..Default::default() };
    let page = match path.parse::<PagePath>() {
        Ok(path) => Page::parse(&path, bytes).map_err(|invalid| (invalid.line, invalid.cause)),
        Err(error) => Err((None, error.message)),
    };
    match page {
        Ok(page) => doc.add_unreadable(path, &page.unreadable),
        // Markers in the front matter break it too, which is the same problem.
        Err(_) if doc.problems.iter().any(|problem| problem.code == Kind::ConflictMarker) => {}
        Err((line, cause)) => {
            doc.problems.push(Problem::in_page(
                Kind::InvalidPage,
                path,
                line,
                &secrets::mask(&cause),
            ));
        }
    }
    doc
}

/// Secrets and conflict markers.
pub fn check_text(path: &str, text: &str) -> Vec<Problem> {
    let secret = |finding: secrets::Finding| {
        let message = format!(
            "this looks like a secret ({}); take it out, and revoke it if it was shared",
            finding.kind
        );
        Problem::in_page(Kind::Secret, path, finding.line, &message)
    };
    let mut problems: Vec<Problem> = secrets::find(text).into_iter().map(secret).collect();
    let conflict = conflict_line(text);
    let unfinished = "a merge was left unfinished here; keep one side and remove the markers";
    problems.extend(
        conflict.map(|line| Problem::in_page(Kind::ConflictMarker, path, line, unfinished)),
    );
    problems
}

/// The first of git's markers. `=======` alone underlines a heading. A code block that starts
/// with a marker shows an example of a conflict.
fn conflict_line(text: &str) -> Option<usize> {
    let markers = ["<<<<<<<", ">>>>>>>"];
    if !markers.iter().any(|marker| text.contains(marker)) {
        return None;
    }
    let blocks = Parser::new(text)
        .into_offset_iter()
        .filter(|(event, _)| matches!(event, Event::Start(Tag::CodeBlock(_))));
    let is_example =
        |block: &str| block.lines().nth(1).is_some_and(|line| line.starts_with(markers[0]));
    let examples: Vec<_> =
        blocks.map(|(_, range)| range).filter(|range| is_example(&text[range.clone()])).collect();
    let mut offset = 0;
    let position = text.split_inclusive('\n').position(|line| {
        let start = offset;
        offset += line.len();
        markers.contains(&line.split([' ', '\n']).next().unwrap_or_default())
            && !text::is_within(&examples, start)
    });
    position.map(|index| index + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_conflict_is_told_from_a_heading_and_an_example() {
        let conflict = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n";
        assert_eq!(conflict_line(&format!("Title\n=======\n{conflict}")), Some(3));
        assert_eq!(conflict_line(&format!("```sh\nmake\n{conflict}```\n")), Some(3));
        assert_eq!(conflict_line(&format!("Title\n=======\n\n```\n{conflict}```\n")), None);
    }
}
