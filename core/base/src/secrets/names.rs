//! What a name says about the value that it is given.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Holds {
    /// People choose these, so they can be short and all letters.
    Password,
    Key,
    /// `key`, `auth` or `sig` hold much else, so only a value that looks generated counts.
    Anything,
}

impl Holds {
    pub fn kind(self) -> &'static str {
        if self == Self::Password { "password" } else { "secret" }
    }
}

/// One of these is in every name that [`holds`] knows.
pub(super) const STEMS: [&str; 11] =
    ["pass", "pwd", "_pw", "secret", "token", "key", "auth", "credential", "sig", "sess", "cookie"];

/// Words that may follow the telling one, as in `SECRET_KEY_BASE` or `PASSWORD_PROD`.
const QUALIFIERS: &str = "base base64 data db dev live local new old plain prod production readonly ro rw staging test \
    value";
const KEY_OWNERS: &str = "access account api app auth client encryption jwt license master \
    private secret signing storage subscription";
const PASSWORD_OWNERS: &str = "admin auth database db ftp key login mail mysql pg proxy redis root smtp sql ssh store sudo user";
/// `forgotPassword` is a label, `nextPageToken` a position, and `cache_key` a hash.
const HARMLESS: &str = "cache continuation forgot foreign idempotency lock next page partition \
    primary public publishable pull show site sort starting";

pub(super) fn is_among(list: &str, word: &str) -> bool {
    let mut listed = list.as_bytes().split(|byte| *byte == b' ');
    listed.any(|listed| listed.eq_ignore_ascii_case(word.as_bytes()))
}

pub(super) fn is_harmless(word_before: &str) -> bool {
    is_among(HARMLESS, word_before)
}

pub(super) fn is_digest(word: &str) -> bool {
    is_among(
        "blake2b blake3 checksum digest fingerprint h1 integrity md5 sha1 sha256 sha384 sha512",
        word,
    )
}

pub(super) fn holds(name: &str) -> Option<Holds> {
    let is_qualifier = |word: &&str| is_among(QUALIFIERS, word) || word.parse::<u32>().is_ok();
    let mut words = words(name).into_iter().rev().skip_while(is_qualifier);
    let last = words.next()?.to_ascii_lowercase();
    let (last, before) =
        (last.trim_end_matches(char::is_numeric), words.next().unwrap_or_default());
    // The owner may be a word of its own, or stand in front without a gap.
    let has_owner = |ending: &str, owners: &str| {
        last.strip_suffix(ending)
            .is_some_and(|front| is_among(owners, if front.is_empty() { before } else { front }))
    };
    let ends_with_any = |endings: &[&str]| endings.iter().any(|ending| last.ends_with(ending));
    if is_harmless(before) {
        None
    } else if ends_with_any(&["password", "passwd", "passphrase"])
        || has_owner("pass", PASSWORD_OWNERS)
        || has_owner("pw", PASSWORD_OWNERS)
        || last == "pwd"
        || (last == "pass" && is_variable(name))
    {
        Some(Holds::Password)
    } else if ends_with_any(&["secret", "token", "apikey"]) || has_owner("key", KEY_OWNERS) {
        Some(Holds::Key)
    } else {
        let is_vague = is_among("auth cookie credential credentials key pass session sig", last);
        (is_vague || ends_with_any(&["sessid", "sessionid"])).then_some(Holds::Anything)
    }
}

/// For a name that [`holds`] does not know, such as `API_KEY_OPENAI` or `Authorization`.
pub(super) fn speaks_of_a_secret(name: &str) -> bool {
    let is_token_of = name.starts_with("TOKEN_");
    let name = name.replace(['_', '-'], "").to_ascii_lowercase();
    let is_telling =
        ["apikey", "authorization", "password", "secret"].map(|word| name.contains(word));
    (is_token_of || is_telling.contains(&true))
        && !["hash", "public"].iter().any(|word| name.contains(word))
}

/// Whether a name is spelled as an environment variable is.
pub(super) fn is_variable(name: &str) -> bool {
    !name.contains(char::is_lowercase)
}

/// The words of `snake_case`, `kebab-case` and `camelCase`.
pub(super) fn words(name: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for mut rest in name.split(['_', '-']).filter(|part| !part.is_empty()) {
        let is_hump = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
        while let Some(hump) = rest.as_bytes().windows(2).position(is_hump) {
            words.push(&rest[..=hump]);
            rest = &rest[hump + 1..];
        }
        words.push(rest);
    }
    words
}
