//! What a `sed` or `perl -p` script replaces, as far as it spells that out.

/// Each pattern with its replacement. What `a`, `i` and `c` insert has an empty pattern.
pub fn substitutions(script: &str) -> Vec<(String, String)> {
    let (mut pairs, mut rest) = (Vec::new(), script);
    while let Some(command) = rest.chars().next() {
        rest = &rest[command.len_utf8()..];
        match (command, rest.chars().next()) {
            ('/', _) => rest = until('/', rest).1,
            ('s', Some(delimiter)) if delimiter.is_ascii_punctuation() => {
                let (pattern, after) = until(delimiter, &rest[1..]);
                let (replacement, flags) = until(delimiter, after);
                pairs.push((pattern, replacement));
                rest = flags.trim_start_matches(char::is_alphanumeric);
            }
            ('a' | 'i' | 'c', _) => {
                let (text, after) = until('\n', rest);
                pairs.push((String::new(), text));
                rest = after;
            }
            _ => {}
        }
    }
    pairs
}

/// The text before a delimiter, without its escapes, and the text after it.
fn until(delimiter: char, text: &str) -> (String, &str) {
    let (mut plain, mut rest) = (String::new(), text.chars());
    while let Some(next) = rest.next().filter(|next| *next != delimiter) {
        plain.extend(match next {
            '\\' => rest.next().map(|escaped| if escaped == 'n' { '\n' } else { escaped }),
            other => Some(other),
        });
    }
    (plain, rest.as_str())
}
