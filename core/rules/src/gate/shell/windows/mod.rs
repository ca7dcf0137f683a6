//! Rewrites PowerShell's and cmd's common commands for bash, so that one reader follows them all.
//!
//! Agents do not say which shell will run a line, so its own words decide.

mod cmdlets;
mod tokens;

use cmdlets::Cmdlet;
use tokens::{Token, UNSET, Word};

use super::programs::base_name;

pub struct Translation {
    pub bash: String,
    /// False where only a backslash speaks for Windows, which may also be bash's escape.
    pub is_certain: bool,
}

/// `None` for a line with no sign of Windows.
pub fn translate(source: &str) -> Option<Translation> {
    let tokens = tokens::tokenize(source)?;
    let mut line = Translation { bash: String::new(), is_certain: false };
    let (mut command, mut has_backslash) = (Command::default(), false);
    let mut tokens = tokens.into_iter().chain([Token::Separator]).peekable();
    while let Some(token) = tokens.next() {
        let mut next_word = || match tokens.next_if(|next| matches!(next, Token::Word(_))) {
            Some(Token::Word(word)) => Some(word),
            _ => None,
        };
        let word = match &token {
            Token::Word(word) => Some(word.clone()),
            Token::Comma | Token::Redirect(_) => next_word(),
            Token::Separator | Token::Pipe => None,
        };
        has_backslash |= word.as_ref().is_some_and(|word| is_windows_path(&word.raw));
        match (token, word) {
            (Token::Redirect(operator), Some(target)) => {
                command.redirects += &format!(" {operator} {}", target.as_path());
            }
            (Token::Comma, Some(word)) if !command.words.is_empty() => {
                command.words.last_mut()?.push(word);
            }
            (_, Some(word)) => command.words.push(vec![word]),
            // A pipe may go on in the next line.
            (Token::Separator, _) if command.is_piped && command.words.is_empty() => {}
            (token @ (Token::Separator | Token::Pipe), _) => {
                let is_piped = matches!(token, Token::Pipe);
                let (bash, is_certain) = command.translate();
                let joint = if command.is_piped { " | " } else { "\n" };
                line.bash.extend([joint, &bash, &command.redirects]);
                line.is_certain |= is_certain;
                command = Command { is_piped, ..Command::default() };
            }
            _ => {}
        }
    }
    (line.is_certain || has_backslash).then_some(line)
}

fn is_windows_path(typed: &str) -> bool {
    let path = typed.trim_matches(['"', '\'']);
    let is_name = |part: &str| part.starts_with(|c: char| c.is_alphanumeric() || "._*".contains(c));
    !path.contains('/') && path.split('\\').skip(1).any(is_name) && !path.starts_with('\\')
}

#[derive(Default)]
struct Command {
    /// Each is a list, as `a, b` is.
    words: Vec<Vec<Word>>,
    redirects: String,
    is_piped: bool,
}

impl Command {
    /// Also says whether it can only be meant for Windows.
    fn translate(&self) -> (String, bool) {
        let (bash, is_certain) = translate_words(&self.words, self.is_piped);
        let is_windows_only = |word: &Word| {
            let typed = word.raw.to_lowercase();
            word.is_here_string() || typed.starts_with("$env:") || typed == "-recurse"
        };
        (bash, is_certain || self.words.iter().flatten().any(is_windows_only))
    }
}

fn translate_words(mut words: &[Vec<Word>], is_piped: bool) -> (String, bool) {
    let typed = |words: &[Vec<Word>], at: usize| {
        words.get(at).map(|list| list[0].raw.to_lowercase()).unwrap_or_default()
    };
    // cmd's `call` and `if exist FILE` stand before the command that matters.
    words = match [0, 1, 2].map(|at| typed(words, at)).each_ref().map(String::as_str) {
        ["call", ..] => &words[1..],
        ["if", "exist", _] => words.get(3..).unwrap_or_default(),
        ["if", "not", "exist"] => words.get(4..).unwrap_or_default(),
        _ => words,
    };
    let Some((first, arguments)) = words.split_first() else { return (":".into(), false) };
    let raw = typed(words, 0);
    let spelled = raw.trim_matches(['"', '\'']);
    let method = spelled.split_once("file]::").map(|(_, method)| method);
    let name = method.unwrap_or_else(|| base_name(spelled));
    let all = |words: &[Vec<Word>]| {
        let list =
            |list: &Vec<Word>| list.iter().map(Word::as_argument).collect::<Vec<_>>().join(",");
        words.iter().map(list).collect::<Vec<_>>().join(" ")
    };
    if let Some((variable, "")) = tokens::variable(&first[0].raw).filter(|_| typed(words, 1) == "=")
    {
        let export = if raw.starts_with("$env:") { "export " } else { "" };
        let value = match &words[2..] {
            [value] => value[0].as_argument(),
            // A chain such as `$a = $b = …` is not followed, so that it cannot exhaust the stack.
            value if value.iter().any(|list| list[0].raw == "=") => UNSET.into(),
            value => format!("\"$({})\"", translate_words(value, false).0),
        };
        return (format!("{export}{variable}={value}"), true);
    }
    let is_program =
        spelled.ends_with(".exe") && !spelled.contains("copy") || spelled.contains('/');
    if let Some((cmdlet, is_certain)) = Cmdlet::named(name).filter(|_| !is_program) {
        return (cmdlet.translate(arguments, is_piped), is_certain);
    }
    let is_path = is_windows_path(spelled) && (spelled.starts_with('.') || spelled.contains(":\\"));
    let bash = match name {
        // `(Get-Content FILE) -replace OLD, NEW` prints the new text among the rest.
        "-replace" | "-creplace" => {
            let new = arguments.first().and_then(|pair| pair.get(1));
            format!("echo {UNSET} {}", new.map_or("", |new| &new.bash))
        }
        // A value by itself is printed.
        _ if arguments.is_empty() && !is_path && raw.starts_with(['\'', '"', '@', '$']) => {
            format!("echo {}", first[0].bash)
        }
        "cmd" => {
            let switches = (1..).take_while(|at| typed(words, *at).starts_with('/')).count();
            format!("cmd /c {}", all(&arguments[switches..]))
        }
        _ if raw.contains(['$', '%']) => format!("{} {}", first[0].as_path(), all(arguments)),
        _ => format!("{} {}", first[0].as_path().to_lowercase(), all(arguments)),
    };
    (bash, is_path)
}
