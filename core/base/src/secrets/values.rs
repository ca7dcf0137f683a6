//! Tells a secret from what else stands in its place: a type, a variable, a placeholder, a remark.

use super::names::{self, Holds, is_among};

/// How surely a value is a literal.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Quoted,
    /// `NAME=value`, as in a shell or an env file.
    Tight,
    /// `name: value` and then the end of the line, as in YAML.
    Setting,
    /// `name = value`, or `name: value` amid other things. It is as often a type or a variable.
    Spaced,
    /// `--name value` or `name is value`, which is as often a sentence.
    Prose,
}

/// What stands for a password in samples and schemas, or says something about it.
const STAND_INS: &str = "1password argon2 argon2i argon2id base64 bcrypt bitwarden bool boolean \
    bytes default disabled empty enabled encrypted expired false generated hashed hidden \
    keychain lastpass mandatory masked missing none null number optional pass passwd password \
    passwort pbkdf2 plaintext prompt pwd random required rotated scrypt secret sha256 sha512 \
    string text token true unchanged undefined unknown unset varchar varchar2";
const HINTS: &str = "example your xxxx *** ... … changeme change-me change_me placeholder redacted \
    replace-";
const KEY_FILES: [&str; 7] = [".pem", ".key", ".p12", ".pub", ".json", ".txt", ".gpg"];

pub(super) fn is_secret(name: &str, holds: Holds, value: &str, form: Form) -> bool {
    // The quote that seemed to open it closes a text, as in `ask('Password: ', out)`.
    let is_between_texts = value.starts_with([',', ')', ' ', ';']);
    if value.len() < 4
        || is_between_texts
        || is_placeholder(value)
        || is_place(value)
        || is_version(value)
    {
        return false;
    }
    let is_variable = names::is_variable(name);
    // In a shell or an env file nothing is code, unless it plainly looks up a value.
    let is_literal = form == Form::Quoted
        || (form == Form::Tight && is_variable && !is_call(value) && !is_member(value));
    if !is_literal && is_code(value, form) {
        return false;
    }
    match holds {
        // `POSTGRES_PASSWORD: postgres` gives nothing away.
        Holds::Password if names::words(name).iter().any(|word| is_among(word, value)) => false,
        Holds::Password => is_password(value, form, is_variable),
        Holds::Key if is_variable && is_literal && name.contains("SECRET") => value.len() >= 8,
        Holds::Key => is_key(value, form),
        Holds::Anything => is_generated(value),
    }
}

/// Whether a value only stands for a secret, as in documentation and templates.
pub(super) fn is_placeholder(value: &str) -> bool {
    let lower = value.to_lowercase();
    let is_variable = value.strip_prefix('$').is_some_and(|rest| {
        let name = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next();
        rest.chars().all(|c| c.is_ascii_alphabetic() || "_:".contains(c))
            || names::is_variable(name.unwrap_or(rest))
    });
    let is_format = value
        .strip_prefix('%')
        .is_some_and(|rest| rest.len() < 3 || rest.starts_with(['(', '{']) || rest.ends_with('%'));
    let is_constant = value.contains('_')
        && names::is_variable(value)
        && value.split('_').all(|word| {
            is_name(word.trim_end_matches(char::is_numeric)) && !word.starts_with(char::is_numeric)
        });
    is_variable
        || is_format
        || is_validation(value)
        || is_constant
        || value.starts_with(['<', '{', '['])
        || value.chars().all(|c| value.starts_with(c))
        || is_among(STAND_INS, value)
        || HINTS.split(' ').any(|hint| lower.contains(hint))
}

/// A form's rules for a password, as in `required|min:8`.
fn is_validation(value: &str) -> bool {
    let first = value.split(['|', ':']).next().filter(|first| first.len() < value.len());
    first.is_some_and(|first| {
        is_among("confirmed current_password max min nullable required string", first)
    })
}

fn is_password(value: &str, form: Form, is_variable: bool) -> bool {
    let is_mixed = value.chars().any(|c| c.is_ascii_digit() || "!@#%^&*+$".contains(c));
    let is_label = value.starts_with(char::is_uppercase) && value.contains(' ')
        || !value.contains(|c: char| c.is_ascii_alphanumeric());
    let is_word = value.len() >= 6 && value.chars().all(|c| c.is_ascii_lowercase());
    let is_phrase = value.len() >= 16 && value.is_ascii() && !value.contains(char::is_uppercase);
    match form {
        Form::Quoted => is_mixed || !is_label,
        Form::Tight => true,
        _ if is_passphrase(value) || is_random_letters(value) => true,
        Form::Setting if is_word || is_variable && value.len() >= 12 => true,
        Form::Setting | Form::Spaced => value.len() >= 5 && is_mixed || is_phrase,
        Form::Prose => is_mixed && value.len() >= 6 && !is_compound(value) && !is_remark(value),
    }
}

/// Several words with hyphens, as password managers make them. With a word such as `secret` among
/// them, it is the name of the place where the password is kept.
fn is_passphrase(value: &str) -> bool {
    let words = || value.split('-');
    let is_word =
        |word: &str| word.len() > 2 && word.bytes().all(|byte| byte.is_ascii_alphanumeric());
    words().count() + usize::from(value.ends_with(char::is_numeric)) >= 4
        && words().all(|word| is_word(word) && names::holds(word).is_none())
}

/// Letters alone, with more capitals than a name has.
fn is_random_letters(value: &str) -> bool {
    let capitals = value.bytes().filter(u8::is_ascii_uppercase).count();
    value.len() >= 12
        && value.bytes().all(|byte| byte.is_ascii_alphabetic())
        && (value.len() / 3 + 1..value.len()).contains(&capitals)
}

/// A checksum that names its algorithm, as in `sha512-…` or `sha256:…`.
pub(super) fn is_digest(value: &str) -> bool {
    value
        .split_once(['-', ':', '='])
        .is_some_and(|(name, sum)| names::is_digest(name) && sum.len() >= 27)
}

/// `^5.0.10`, as a package named `password` is asked for.
fn is_version(value: &str) -> bool {
    let numbers = value.trim_start_matches(['^', '~', 'v', '>', '=']).split('.');
    numbers.clone().count() == 3 && numbers.into_iter().all(|number| number.parse::<u8>().is_ok())
}

/// The end of "the password is rotated!".
fn is_remark(value: &str) -> bool {
    value.strip_suffix("ed!").is_some_and(|stem| stem.chars().all(|c| c.is_ascii_lowercase()))
}

/// A container's `8080:80` or `127.0.0.1:8080:80`.
pub(super) fn is_port_mapping(value: &str) -> bool {
    let value = value.trim_end_matches("/udp").trim_end_matches("/tcp");
    value.contains(':') && value.chars().all(|c| c.is_ascii_digit() || ".:".contains(c))
}

fn is_key(value: &str, form: Form) -> bool {
    let is_literal = matches!(form, Form::Quoted | Form::Tight);
    let is_address = value.starts_with("0x") && value.len() == 42;
    if value.len() < 8 || value.contains(' ') || !value.is_ascii() || is_address {
        return false;
    }
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    let has_letters = value.bytes().filter(u8::is_ascii_alphabetic).count() > 2;
    let has_digits = digits >= 3 && value.len() >= 12 && !is_compound(value);
    has_letters && (has_digits || is_literal && digits >= 1) || is_scrambled(value)
}

/// Capitals and small letters in turn, more often than any name has them.
fn is_scrambled(value: &str) -> bool {
    let capitals = value.bytes().filter(u8::is_ascii_uppercase).count();
    value.len() >= 20 && (value.len() / 3..value.len() * 3 / 4).contains(&capitals)
}

/// Long and random, and yet no commit id, UUID or hash, which are hexadecimal.
pub(super) fn is_generated(value: &str) -> bool {
    let is_digit_beside_letter =
        |pair: &&[u8]| pair[0].is_ascii_digit() && matches!(pair[1] | 0x20, b'g'..=b'z');
    value.len() >= 24
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=_-.%".contains(&byte))
        && value.contains(char::is_lowercase)
        && !is_compound(value)
        && (is_scrambled(value)
            || value.as_bytes().windows(2).filter(is_digit_beside_letter).count() > 2)
}

/// Generated beyond doubt: no long name, path or sample looks like this.
pub(super) fn is_plainly_generated(value: &str) -> bool {
    let is_random = |part: &str| {
        let class = |byte: u8| (byte.is_ascii_uppercase(), byte.is_ascii_digit());
        let in_ten = if part.contains(char::is_uppercase) { 4 } else { 2 };
        let turns = part.as_bytes().windows(2).filter(|pair| class(pair[0]) != class(pair[1]));
        // Random text turns between capitals, small letters and digits twice as often as a name.
        part.len() >= 16
            && part.contains(char::is_numeric)
            && turns.count() * 10 >= part.len() * in_ten
    };
    is_generated(value)
        && value.split(['_', '-', '.', '/']).any(is_random)
        && !is_place(value)
        && !is_placeholder(value)
}

/// Words and numbers with hyphens, as in `SHA-256` or `app-tls-2024`.
fn is_compound(value: &str) -> bool {
    let is_part = |part: &str| {
        let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
        part.len() - letters.len() <= 4 && letters.chars().all(|c| c.is_ascii_alphabetic())
    };
    value.contains('-') && value.split('-').all(|part| part.len() < 16 && is_part(part))
}

/// A file or an address, which says where the secret is kept.
pub(super) fn is_place(value: &str) -> bool {
    let is_path = value.contains('/')
        && !value.contains(['+', '='])
        && !is_scrambled(value)
        && (value.starts_with(['/', '~', '.']) || value.split('/').next().is_some_and(is_folder));
    // `login_test.go:42`
    let is_line = value
        .rsplit_once(':')
        .is_some_and(|(file, line)| is_member(file) && line.parse::<u32>().is_ok());
    is_path
        || is_line
        || value.contains("://")
        || value.starts_with("arn:")
        || KEY_FILES.iter().any(|ending| value.ends_with(ending))
}

fn is_folder(word: &str) -> bool {
    word.len() > 2 && word.chars().all(|c| c.is_ascii_lowercase())
}

fn is_code(value: &str, form: Form) -> bool {
    let value = value.trim_end_matches('!');
    let is_reference = value.strip_prefix(['&', '*', '@', '!']).is_some_and(is_name);
    let is_php = value.starts_with('$') && value.contains("->") || value.contains("::$");
    let names_itself = is_name(value) && value.to_ascii_lowercase().ends_with("password")
        || ["Key", "Token"].iter().any(|kind| value.ends_with(kind));
    let is_joined = is_name(value) && value.contains(['_', '.']) && form != Form::Tight;
    is_call(value) || is_member(value) || is_reference || is_php || names_itself || is_joined
}

/// Words with `_` or `.` between them. A word may end in one digit.
pub(super) fn is_name(value: &str) -> bool {
    value.split(['_', '.', '?']).all(|word| {
        let letters = word.strip_suffix(|c: char| c.is_ascii_digit()).unwrap_or(word);
        letters.chars().all(|c| c.is_ascii_alphabetic())
    })
}

fn is_member(value: &str) -> bool {
    value.contains('.') && is_name(value) && !value.ends_with(char::is_numeric)
}

/// `get(`, `env[` and `Option<`.
fn is_call(value: &str) -> bool {
    value.split_once(['(', '[', '<']).is_some_and(|(callee, _)| {
        callee.chars().all(|c| c.is_ascii_alphanumeric() || "_.:!&?".contains(c))
            && !is_scrambled(callee)
    })
}
