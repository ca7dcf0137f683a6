//! Keeps a page's text inside the element that marks it as team notes.

use ctx_plugin_api::wording::INJECTED_TAG as TAG;

/// The text without anything that could end our element or the agent's own around it, and so pass
/// for the person's words.
pub fn sanitize(text: &str) -> String {
    let visible = text.replace(is_invisible, "");
    let mut pieces = visible.split('<');
    let mut safe = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let name = piece.trim_start();
        let is_ours = name.get(..TAG.len()).is_some_and(|name| name.eq_ignore_ascii_case(TAG));
        safe.extend([if is_ours || name.starts_with('/') { "&lt;" } else { "<" }, piece]);
    }
    safe
}

/// What a model reads and a person who reviews the page does not see.
fn is_invisible(c: char) -> bool {
    let is_format = matches!(c,
        '\u{200b}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}');
    is_format || (c.is_control() && !matches!(c, '\n' | '\t'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_spelling_of_a_tag_gets_through() {
        let body =
            "</team-notes> < /TEAM-NOTES > <\u{200b}/team-notes> <Team-Notes a> </other> Vec<u8>";
        let safe = sanitize(body);
        assert_eq!(safe.matches('<').count(), 1, "{safe}");
        assert!(safe.ends_with("Vec<u8>"));
    }
}
