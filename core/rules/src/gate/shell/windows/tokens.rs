//! Splits a PowerShell or cmd line into words and operators. The two agree on enough for one reader.

/// A variable that is never set.
pub const UNSET: &str = "\"${_unset}\"";

pub enum Token {
    Word(Word),
    /// Ends a command. Blocks and brackets count too, since every branch is taken.
    Separator,
    Pipe,
    /// Joins the words around it into a list.
    Comma,
    /// As bash writes it.
    Redirect(&'static str),
}

#[derive(Clone, Default)]
pub struct Word {
    /// As it was typed.
    pub raw: String,
    /// The same value in bash's syntax.
    pub bash: String,
}

impl Word {
    pub fn as_path(&self) -> String {
        match self.raw.to_lowercase().as_str() {
            "$null" | "nul" => "/dev/null".into(),
            _ => self.bash.replace('\\', "/"),
        }
    }

    /// A word with blanks is more likely a text or a script, whose backslashes must stay.
    pub fn as_argument(&self) -> String {
        let is_text = self.bash.contains(char::is_whitespace);
        if is_text { self.bash.clone() } else { self.as_path() }
    }

    pub fn is_here_string(&self) -> bool {
        here_string(&self.raw).is_some()
    }
}

/// `None` for a text with a here-document, which only a Unix shell has.
pub fn tokenize(mut rest: &str) -> Option<Vec<Token>> {
    let (mut tokens, mut in_method_call) = (Vec::new(), false);
    while let Some(first) = rest.chars().next() {
        let stream = usize::from(matches!(rest.as_bytes(), [b'1'..=b'6' | b'*', b'>', ..]));
        let (token, length) = match first {
            '<' if rest.starts_with("<<") => return None,
            '#' => (None, rest.find('\n').unwrap_or(rest.len())),
            '`' | '^' if rest[1..].starts_with(['\r', '\n']) => {
                (None, rest.find('\n').map_or(2, |end| end + 1))
            }
            '(' | ',' if in_method_call => (None, 1),
            '|' if rest.starts_with("||") => (Some(Token::Separator), 2),
            '|' => (Some(Token::Pipe), 1),
            ',' => (Some(Token::Comma), 1),
            '\n' | ';' | '&' | '(' | ')' | '{' | '}' => (Some(Token::Separator), 1),
            '<' => (Some(Token::Redirect("<")), 1),
            _ if rest[stream..].starts_with(">&") => {
                (None, stream + 2 + usize::from(rest[stream + 2..].starts_with(['1', '2'])))
            }
            _ if rest[stream..].starts_with('>') => {
                let appends = rest[stream..].starts_with(">>");
                let operator = if first == '2' { "2>" } else { [">", ">>"][usize::from(appends)] };
                (Some(Token::Redirect(operator)), stream + 1 + usize::from(appends))
            }
            _ if first.is_whitespace() => (None, first.len_utf8()),
            _ => {
                let word = word(rest);
                in_method_call |= word.raw.starts_with('[') && word.raw.contains("::");
                let length = word.raw.len();
                (Some(Token::Word(word)), length)
            }
        };
        in_method_call &= !matches!(token, Some(Token::Separator));
        tokens.extend(token);
        rest = &rest[length..];
    }
    Some(tokens)
}

/// The quote and the body of `@'` … `'@`, and the length of the whole.
fn here_string(text: &str) -> Option<(char, &str, usize)> {
    let quote = text.strip_prefix('@')?.chars().next().filter(|c| matches!(c, '\'' | '"'))?;
    let start = 2 + ["\n", "\r\n"].iter().find(|end| text[2..].starts_with(**end))?.len();
    let end = text.find(&format!("\n{quote}@")).unwrap_or(text.len());
    Some((quote, text.get(start..end).unwrap_or_default(), text.len().min(end + 3)))
}

fn word(text: &str) -> Word {
    let mut bash = String::from("'");
    let mut rest = text;
    if let Some((quote, mut body, length)) = here_string(text) {
        while !body.is_empty() {
            body = character(body, quote == '"', &mut bash);
        }
        rest = &text[length..];
    } else if let Some(path) = text.strip_prefix('~') {
        bash += "'\"$HOME\"'";
        rest = path;
    }
    let mut open = None;
    while let Some(next) = rest.chars().next() {
        rest = match open {
            None if next.is_whitespace() || ";&|(){},<>".contains(next) => break,
            None if matches!(next, '\'' | '"') => {
                open = Some(next);
                &rest[1..]
            }
            Some(quote) if next == quote && rest[1..].starts_with(quote) => {
                character(&rest[1..], false, &mut bash)
            }
            Some(quote) if next == quote => {
                open = None;
                &rest[1..]
            }
            _ => character(rest, open != Some('\''), &mut bash),
        };
    }
    Word { raw: text[..text.len() - rest.len()].into(), bash: bash + "'" }
}

/// Adds one character, escape or variable to a text that is inside single quotes. Gives the rest.
fn character<'a>(text: &'a str, expands: bool, bash: &mut String) -> &'a str {
    if let Some((name, rest)) = variable(text).filter(|_| expands) {
        *bash += &format!("'\"${{{name}}}\"'");
        return rest;
    }
    let mut rest = text.chars();
    let plain = match rest.next() {
        Some('`') if expands => rest.next().map(|escaped| match escaped {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            other => other,
        }),
        other => other,
    };
    match plain {
        Some('\'') => *bash += "'\"'\"'",
        other => bash.extend(other),
    }
    rest.as_str()
}

/// The name of `$name`, `$env:NAME` or `%NAME%` at the start of a text, and the rest. Names have
/// no letter case here, so they are given in capitals.
pub fn variable(text: &str) -> Option<(String, &str)> {
    let is_env = text.get(..5).is_some_and(|start| start.eq_ignore_ascii_case("$env:"));
    let named = if is_env { &text[5..] } else { text.strip_prefix(['$', '%'])? };
    let end = named.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(named.len());
    let (name, rest) = named.split_at(end);
    let rest = if text.starts_with('%') { rest.strip_prefix('%')? } else { rest };
    let name = match name.to_uppercase().as_str() {
        "" => return None,
        "USERPROFILE" => "HOME".into(),
        "CD" => "PWD".into(),
        name => name.to_owned(),
    };
    Some((name, rest))
}
