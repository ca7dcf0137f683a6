//! Secrets known by what stands before them: `DB_PASSWORD=…`, `"api_key": "…"`, `--token …`,
//! `Authorization: Bearer …`, `curl -u name:…`.

use std::ops::Range;

use super::Hit;
use super::haystack::Haystack;
use super::names::{self, Holds};
use super::values::{self, Form};

const SCHEMES: [&str; 3] = ["bearer ", "basic ", "token "];
/// What a password follows, on a line that has the second words before it.
const LEAD_INS: [(&str, &str); 11] = [
    (" -p", "mysql"),
    (" -p", "mariadb"),
    (" -p ", "mongo"),
    (" -p ", "sshpass"),
    (" -p ", "docker login"),
    (" -a ", "redis-cli"),
    (" password ", "machine "),
    (" --body ", "secret set"),
    ("identified by ", ""),
    ("requirepass ", ""),
    ("vault login ", ""),
];
const SQL_FOR_USERS: [&str; 3] = ["create user", "alter user", "grant "];
/// "Password" in other languages. The Russian lacks its first letter, which may be a capital.
const LABELS: [&str; 9] = [
    "passwort",
    "kennwort",
    "contraseña",
    "senha",
    "mot de passe",
    "ароль",
    "密码",
    "パスワード",
    "비밀번호",
];
/// After these, only a blank stands between a name and its value.
const SETTERS: &str = "env set setenv setx -x -gx -ux";
const TYPE_ENDINGS: &str = "hash id input int payload scalar secret string text token type";
const QUOTES: [char; 3] = ['"', '\'', '`'];
const BLANKS: [char; 2] = [' ', '\t'];
/// No secret is longer, and the search for its end must stop somewhere.
const MAX_VALUE_BYTES: usize = 4096;
/// How far around a stem its name, and the words before that, are looked for.
const NEARBY_BYTES: usize = 100;

struct Value {
    range: Range<usize>,
    form: Form,
}

pub(super) fn find(text: &str, hits: &mut Vec<Hit>) {
    let lower = text.to_ascii_lowercase();
    let haystack = Haystack::new(&lower);
    let places =
        |words: &'static str| haystack.find_all(words).map(move |start| start..start + words.len());
    for stem in names::STEMS {
        let mut seen_to = 0;
        for place in places(stem) {
            if place.start >= seen_to {
                let name = name_around(text, place);
                seen_to = named_value(text, name.clone(), hits);
                hits.extend(generated_nearby(text, name));
            }
        }
    }
    // The other two are everyday words.
    let is_scheme = |scheme: &Range<usize>| {
        let header =
            before(&lower, scheme.start).trim_end_matches([' ', ':', '=', ',', '"', '\'', '\\']);
        lower[scheme.clone()] == *SCHEMES[0] || header.ends_with("authorization")
    };
    for scheme in SCHEMES.into_iter().flat_map(places).filter(is_scheme) {
        let range = bare_value(text, scheme.end);
        let token = &text[range.clone()];
        let is_token = values::is_secret("token", Holds::Key, token, Form::Prose);
        if is_token
            || token.len() >= 12 && token.ends_with('=') && token.contains(char::is_uppercase)
        {
            hits.push((range, "secret"));
        }
    }
    let line_has = |end: usize, words: &str| {
        let joined = before(&lower, end).replace("\\\n", "").replace("\\\r\n", "");
        joined.rsplit('\n').next().is_some_and(|line| line.contains(words))
    };
    let mut password = |range: Range<usize>, form| {
        if values::is_secret("password", Holds::Password, &text[range.clone()], form) {
            hits.push((range, "password"));
        }
    };
    for label in LABELS {
        let mut seen_to = 0;
        for place in places(label) {
            if place.start >= seen_to
                && let Some(Value { range, form }) = value_after(text, place)
            {
                seen_to = range.end;
                password(range, form);
            }
        }
    }
    for (lead_in, program) in LEAD_INS {
        // `-P` is a port, so a flag's letter case counts.
        let is_exact =
            |place: &Range<usize>| !lead_in.contains('-') || text[place.clone()] == *lead_in;
        for place in places(lead_in).filter(is_exact).filter(|place| line_has(place.start, program))
        {
            let form = if lead_in.contains('-') { Form::Tight } else { Form::Prose };
            let Value { range, form } = value_at(text, place.end, form);
            // Outside SQL, much else is "identified by" something.
            let is_sentence = text[place.clone()] == *"identified by "
                && form == Form::Prose
                && !SQL_FOR_USERS.iter().any(|words| before(&lower, place.start).contains(words));
            let is_ports = program == "mongo" && values::is_port_mapping(&text[range.clone()]);
            if !is_ports && !is_sentence {
                password(range, form);
            }
        }
    }
    for pipe in places("--password-stdin") {
        let line = before(text, pipe.start).rsplit('\n').next().unwrap_or_default();
        if let Some((_, echoed)) = line.rsplit_once("echo ") {
            let value =
                value_at(text, pipe.start - echoed.trim_start_matches("-n ").len(), Form::Tight);
            password(value.range, value.form);
        }
    }
    for flag in [" -u ", " -u", " --user ", " --user="].into_iter().flat_map(places) {
        if line_has(flag.start, "curl") {
            let login = value_at(text, flag.end, Form::Tight).range;
            match text[login.clone()].split_once(':') {
                Some((user, _)) => password(login.start + user.len() + 1..login.end, Form::Tight),
                None if values::is_generated(&text[login.clone()]) => password(login, Form::Tight),
                None => {}
            }
        }
    }
}

/// Notes the value of a name if it is a secret, and gives how far the text needs no second look.
fn named_value(text: &str, place: Range<usize>, hits: &mut Vec<Hit>) -> usize {
    let name = &text[place.clone()];
    let Some(Value { range, form }) = value_after(text, place.clone()) else { return place.end };
    let is_api_key = || before(text, place.end).to_ascii_lowercase().ends_with("api key");
    let value = &text[range.clone()];
    if is_test_result(text, place.clone()) || is_typed(text, place.start, range.clone(), form) {
        return place.end;
    }
    let holds = if is_api_key() { Some(Holds::Key) } else { names::holds(name) };
    let holds = holds.filter(|_| !is_checksum(text, place.start) && !values::is_digest(value));
    let is_operand = || {
        let is_argument = text[range.end..].starts_with([')', ',']) && form != Form::Prose;
        let is_term =
            [" + ", " || ", " or "].iter().any(|sign| text[range.end..].starts_with(sign));
        form != Form::Quoted && values::is_name(value) && (is_argument || is_term)
    };
    match holds.filter(|holds| values::is_secret(name, *holds, value, form) && !is_operand()) {
        Some(holds) => hits.push((range.clone(), holds.kind())),
        // A short value may hold another assignment. Searching long ones would take quadratic time.
        None if form == Form::Quoted || value.len() < MAX_VALUE_BYTES / 8 => return place.end,
        None => {}
    }
    range.end
}

/// `PASS: TestBasket`, as test runners print it. A setting of that name stands beside a `USER`.
fn is_test_result(text: &str, name: Range<usize>) -> bool {
    let behind = at_most(&text[name.end..], NEARBY_BYTES);
    let has_user = || [before(text, name.start), behind].iter().any(|near| near.contains("USER"));
    text[name.clone()] == *"PASS" && !behind.trim_start().starts_with('=') && !has_user()
}

/// `password: String!`, as GraphQL declares a field or a variable. `Sunshine!` alone is a password.
fn is_typed(text: &str, name: usize, value: Range<usize>, form: Form) -> bool {
    let is_type = |word: &str| {
        let name = word.trim_end_matches([',', ')', ':']).strip_suffix('!').unwrap_or_default();
        name.starts_with(char::is_uppercase) && values::is_name(name)
    };
    let (front, back) = (before(text, name), at_most(&text[value.end..], NEARBY_BYTES));
    let has_typed_neighbour = |near: &str| {
        near.split(": ").skip(1).any(|rest| rest.split_whitespace().next().is_some_and(is_type))
    };
    let word = &text[value];
    let is_known = || {
        names::words(word.trim_end_matches('!'))
            .last()
            .is_some_and(|last| names::is_among(TYPE_ENDINGS, last))
    };
    matches!(form, Form::Spaced | Form::Setting)
        && is_type(word)
        && (is_known()
            || front.ends_with(['$', '('])
            || [front, back].into_iter().any(has_typed_neighbour))
}

/// Whether the word before a place says that a checksum follows, as in `h1:…` or `checksum/secret`.
fn is_checksum(text: &str, place: usize) -> bool {
    let front = before(text, place).trim_end_matches([':', '=', '/', ' ', '"', '`']);
    front.rsplit(|c: char| !c.is_ascii_alphanumeric()).next().is_some_and(names::is_digest)
}

/// In a sentence or an unknown syntax, a value that looks generated needs only to stand near a name.
fn generated_nearby(text: &str, name: Range<usize>) -> Option<Hit> {
    let behind = at_most(&text[name.end..], 2 * NEARBY_BYTES);
    // The name is part of a path, or of a mask.
    if behind.starts_with(['/', '.', ']']) {
        return None;
    }
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || "+/=_-.%".contains(c);
    // The first piece is the rest of the name's own word.
    let mut pieces = behind.split(char::is_whitespace);
    let own = pieces.next().map(|piece| (0, piece));
    let mut pieces = own.into_iter().chain((0..4).zip(pieces.filter(|piece| !piece.is_empty())));
    let (distance, word) = pieces.find_map(|(distance, piece)| {
        let mut words = piece.split(|c| !is_in_word(c)).map(|word| word.trim_start_matches('='));
        let word = words.find(|word| values::is_plainly_generated(word))?;
        // In `session path=…` or `auth client_id=…` the value says what else it is.
        let is_named = word.split_once('=').is_some_and(|(name, value)| {
            name.ends_with("_id") || values::is_name(name) && values::is_place(value)
        });
        (!piece.contains("://") && !piece.contains("data:image/") && !is_named)
            .then_some((distance, word))
    })?;
    let spelled = &text[name.clone()];
    let holds =
        names::holds(spelled).or(names::speaks_of_a_secret(spelled).then_some(Holds::Key))?;
    let is_near = distance == 0 || holds != Holds::Anything;
    let start = word.as_ptr().addr() - text.as_ptr().addr();
    let is_meant = !names::is_harmless(word_before(text, name.start))
        && !is_test_result(text, name)
        && !is_checksum(text, start)
        && !values::is_digest(word);
    (is_near && is_meant).then(|| (bare_value(text, start), holds.kind()))
}

fn word_before(text: &str, end: usize) -> &str {
    let front = before(text, end).strip_suffix(' ').unwrap_or_default();
    front.rsplit(|c| !is_in_name(c)).next().unwrap_or_default()
}

fn before(text: &str, end: usize) -> &str {
    &text[text.ceil_char_boundary(end.saturating_sub(NEARBY_BYTES))..end]
}

fn at_most(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

fn name_around(text: &str, stem: Range<usize>) -> Range<usize> {
    let (front, back) = (before(text, stem.start), at_most(&text[stem.end..], NEARBY_BYTES));
    let start = stem.start - (front.len() - front.trim_end_matches(is_in_name).len());
    start..stem.end + back.len() - back.trim_start_matches(is_in_name).len()
}

fn value_after(text: &str, place: Range<usize>) -> Option<Value> {
    let (front, name, after) = (&text[..place.start], &text[place.clone()], &text[place.end..]);
    let at = |rest: &str, form| value_at(text, text.len() - rest.len(), form);
    let quoted = |rest: &str| Some(at(rest, Form::Spaced)).filter(|it| it.form == Form::Quoted);
    let closed = after.trim_start_matches(['\\', '"', '\'', '`', ']', '*']);
    let rest = closed.trim_start_matches(BLANKS);
    let is_in_arn =
        || before(text, place.start).rsplit(' ').next().is_some_and(|it| it.contains("arn:"));
    if front.ends_with("/etc/") || front.ends_with(':') && is_in_arn() {
        return None;
    }
    if let Some(content) = after.strip_prefix('>').filter(|_| front.ends_with('<')) {
        let start = text.len() - content.len();
        let length = at_most(content, MAX_VALUE_BYTES).find(['<', '\n'])?;
        let is_element = content[length..].starts_with("</");
        return is_element.then_some(Value { range: start..start + length, form: Form::Quoted });
    }
    // `name: DB_PASSWORD` and then `value: …`, as in a container's environment.
    let next_key = rest.trim_start_matches(|c: char| c.is_whitespace() || ",\"'\\".contains(c));
    let pair =
        next_key.strip_prefix("value").map(|it| it.trim_start_matches(['"', '\'', '\\', ' ']));
    if let Some(pair) = pair.and_then(|pair| pair.strip_prefix([':', '=']))
        && (names::is_variable(name) || closed.len() < after.len())
    {
        return Some(at(pair.trim_start_matches(BLANKS), Form::Setting));
    }
    let signed = ["=>", ":=", "=", ":", "："].iter().find_map(|sign| rest.strip_prefix(sign));
    let Some(value) = signed else {
        let argument = match rest.chars().next()? {
            '(' if name.starts_with("set") || name.starts_with("with") => Some(&rest[1..]),
            ',' if front.ends_with("define('") || front.ends_with("define(\"") => Some(&rest[1..]),
            '\'' if name == "PASSWORD" && after.starts_with(' ') => Some(rest),
            _ => None,
        };
        if let Some(argument) = argument {
            return quoted(argument.trim_start_matches(BLANKS));
        }
        let is_flag =
            name.starts_with('-') || names::is_among(SETTERS, word_before(text, place.start));
        let said = rest.strip_prefix("is ").or(is_flag.then_some(rest));
        return said.filter(|_| closed.starts_with(' ')).map(|said| at(said, Form::Prose));
    };
    if value.starts_with(['=', ':']) {
        return None;
    }
    if after.starts_with('=') && !value.starts_with(BLANKS) {
        return Some(at(value, Form::Tight));
    }
    // A label in bold closes after its colon.
    let value = value.strip_prefix("** ").unwrap_or(value).trim_start_matches(BLANKS);
    // The value is empty, and a comment follows.
    if after.starts_with('=') && value.starts_with('#') {
        return None;
    }
    let found = at(value, Form::Spaced);
    let behind = text[found.range.end..].trim_start_matches(BLANKS);
    if found.form != Form::Spaced || !rest.starts_with(':') {
        Some(found)
    } else if let Some(initial) = behind.strip_prefix("= ") {
        // What was found is the type of a declaration.
        quoted(initial)
    } else if behind.is_empty() || behind.starts_with(['\n', '\r', '#']) {
        Some(Value { form: Form::Setting, ..found })
    } else {
        Some(found)
    }
}

/// The value that starts here. It has `form` unless quotes make it a literal.
fn value_at(text: &str, start: usize, form: Form) -> Value {
    let rest = at_most(&text[start..], MAX_VALUE_BYTES);
    let unescaped = rest.trim_start_matches('\\');
    let Some(quote) = unescaped.chars().next().filter(|c| QUOTES.contains(c)) else {
        return Value { range: bare_value(text, start), form };
    };
    let inside = &unescaped[1..];
    let start = start + rest.len() - inside.len();
    let opens_escaped = unescaped.len() < rest.len();
    let mut ends = inside.match_indices([quote, '\n']).map(|(end, mark)| (&inside[..end], mark));
    let end =
        ends.find(|(content, mark)| opens_escaped || *mark == "\n" || !content.ends_with('\\'));
    let content = end.map_or(inside, |(content, _)| content).trim_end_matches('\\');
    // Backticks quote a name as often as a value.
    let is_literal = quote != '`' && (form != Form::Prose || quote == '\'');
    Value {
        range: start..start + content.len(),
        form: if is_literal { Form::Quoted } else { Form::Prose },
    }
}

/// It ends at a space or a quote, and at a separator that the next assignment follows.
fn bare_value(text: &str, start: usize) -> Range<usize> {
    let rest = at_most(&text[start..], MAX_VALUE_BYTES);
    let ends = |&(index, c): &(usize, char)| match c {
        '&' | ';' | ',' => {
            let next = rest[index + 1..].trim_start_matches(is_in_name);
            next.starts_with(['=', ':']) || rest[index..].starts_with("&&")
        }
        _ => c.is_whitespace() || c == '\\' || QUOTES.contains(&c),
    };
    let value = &rest[..rest.char_indices().find(ends).map_or(rest.len(), |(index, _)| index)];
    start..start + value.trim_end_matches(['.', ')', '}', ']', ':', ';', ',']).len()
}
