//! Secrets that have a shape of their own: prefixed tokens, key blocks and passwords in URLs.

use std::ops::Range;

use memchr::memmem;

use super::Hit;
use super::haystack::Haystack;
use super::values::{is_generated, is_placeholder};

pub(super) struct TokenShape {
    pub kind: &'static str,
    pub prefixes: &'static [&'static str],
    /// How many characters must follow the prefix.
    pub length: usize,
    /// What may follow, beside letters and digits.
    pub punctuation: &'static str,
}

const fn shape(
    kind: &'static str,
    prefixes: &'static [&'static str],
    length: usize,
    punctuation: &'static str,
) -> TokenShape {
    TokenShape { kind, prefixes, length, punctuation }
}

#[rustfmt::skip]
pub(super) const TOKEN_SHAPES: &[TokenShape] = &[
    shape("ctx token", &["ctxp_", "ctxi_"], 16, "_-"),
    shape("API key", &["sk-"], 20, "_-"),
    shape("API key", &["gsk_", "xai-", "pplx-", "r8_", "hf_", "lin_api_", "ntn_", "dop_v1_", "sbp_"], 30, ""),
    shape("API key", &["csk-", "dapi", "pul-", "glc_", "ops_eyJ", "ABSK"], 32, "+/="),
    shape("API key", &["nvapi-", "tvly-", "pcsk_", "lsv2_", "sb_secret_", "figd_", "PMAK-", "NRAK-"], 26, "_-"),
    shape("API key", &["phx_", "nfp_", "vcp_", "vck_", "secret_"], 36, ""),
    shape("access token", &["glsa_", "sntrys_", "sntryu_", "tskey-", "pscale_tkn_", "pscale_pw_", "ATATT"], 30, "_-+/="),
    shape("access token", &["dp.pt.", "dp.st.", "dp.sa.", "sq0atp-", "sq0csp-"], 22, "_-."),
    shape("GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], 20, "_"),
    shape("GitLab token", &["glpat-", "glrt-", "gldt-", "glptt-"], 20, "_-."),
    shape("AWS key", &["AKIA", "ASIA"], 16, ""),
    shape("Google key", &["AIza", "GOCSPX-"], 28, "_-"),
    shape("Google token", &["ya29.", "1//0"], 30, "_-."),
    shape("Slack token", &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxc-", "xoxe-", "xapp-"], 16, "-"),
    shape("Slack webhook", &["hooks.slack.com/services/"], 30, "/"),
    shape("Discord webhook", &["discord.com/api/webhooks/"], 50, "/_-"),
    shape("Telegram token", &["api.telegram.org/bot"], 40, ":_-"),
    shape("Stripe key", &["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"], 16, ""),
    shape("SendGrid key", &["SG."], 60, "_-."),
    shape("Shopify token", &["shpat_", "shpss_", "shpca_"], 32, ""),
    shape("Vault token", &["hvs."], 24, "_-"),
    shape("package registry token", &["npm_", "rubygems_"], 36, ""),
    shape("package registry token", &["dckr_pat_", "dckr_oat_"], 24, "_-"),
    shape("package registry token", &["pypi-AgE"], 50, "_-"),
    shape("private key", &["AGE-SECRET-KEY-1"], 50, ""),
    shape("web token", &["eyJ"], 30, "_-."),
];

pub(super) fn prefixed_tokens(text: &str, hits: &mut Vec<Hit>) {
    let haystack = Haystack::new(text);
    for shape in TOKEN_SHAPES {
        for prefix in shape.prefixes {
            let mut seen_to = 0;
            for start in haystack.find_all(prefix) {
                if start < seen_to || continues_a_word(&text[..start]) {
                    continue;
                }
                let rest = &text[start + prefix.len()..];
                let length = rest
                    .find(|c: char| !c.is_ascii_alphanumeric() && !shape.punctuation.contains(c));
                let tail = rest[..length.unwrap_or(rest.len())].trim_end_matches('.');
                seen_to = start + prefix.len() + tail.len();
                let is_whole = match shape.kind {
                    "web token" => tail.matches('.').count() >= 2,
                    "AWS key" => tail.len() == shape.length,
                    _ => true,
                };
                if tail.len() >= shape.length
                    && is_whole
                    && !reads_as_name(tail)
                    && !is_sample(tail)
                {
                    hits.push((start..seen_to, shape.kind));
                }
            }
        }
    }
}

/// `task-…` holds `sk-`. An escape, as in pasted JSON, a URL or coloured output, does end a word.
fn continues_a_word(before: &str) -> bool {
    let is_escape = match before.as_bytes() {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'\\', b'u', _, _, _, _] => true,
        [.., b'%', high, low] => high.is_ascii_hexdigit() && low.is_ascii_hexdigit(),
        [code @ .., b'm' | b'K'] => {
            code.iter().rev().take(20).find(|byte| !b"0123456789;".contains(byte)) == Some(&b'[')
        }
        _ => false,
    };
    !is_escape && before.ends_with(|c: char| c.is_ascii_alphanumeric())
}

/// Short words, as in `sk-learn-pipeline-for-v2-models`.
fn reads_as_name(tail: &str) -> bool {
    let is_word = |part: &str| {
        part.len() < 16
            && (part.len() < 3 || !part.bytes().skip(1).any(|byte| byte.is_ascii_uppercase()))
            && part.bytes().filter(u8::is_ascii_digit).count() <= 4
    };
    tail.split(['-', '_']).all(is_word)
}

fn is_sample(tail: &str) -> bool {
    let lower = tail.to_ascii_lowercase();
    lower.ends_with("example")
        || lower.contains("your_")
        || lower.contains("your-")
        || lower.ends_with("xxxxxxxx")
}

const ENCRYPTION_HEADER: [&str; 5] = ["Proc-Type:", "4,ENCRYPTED", "DEK-Info:", "AES-", "DES-"];

pub(super) fn private_keys(text: &str, hits: &mut Vec<Hit>) {
    let mut seen_to = 0;
    for start in memmem::find_iter(text.as_bytes(), "-----BEGIN ") {
        let Some(header) = text[start + 5..].split_once("-----").map(|(header, _)| header) else {
            break;
        };
        if start < seen_to
            || !(header.ends_with("PRIVATE KEY") || header.ends_with("PRIVATE KEY BLOCK"))
        {
            continue;
        }
        let body_start = start + header.len() + 10;
        let rest = &text[body_start..];
        // A key that was pasted without its last line ends where its alphabet does.
        let closed = rest.find("-----").and_then(|dashes| {
            // A diff that removes the key adds a dash.
            let last_line = rest[dashes..].trim_start_matches('-').strip_prefix("END ")?;
            Some(rest.len() - last_line.len() + last_line.find("-----")? + 5)
        });
        let is_key_material = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
        let length = closed.unwrap_or_else(|| {
            let pieces = rest.split_inclusive(char::is_whitespace);
            let of_key = pieces.take_while(|piece| {
                piece.trim().is_empty()
                    || ENCRYPTION_HEADER.iter().any(|word| piece.starts_with(word))
                    || piece.chars().take_while(|c| is_key_material(*c) || *c == '\\').count() > 16
            });
            // Its lines may each have a number, a file's name or a quote mark in front.
            let is_key_line =
                |line: &&str| line.split(|c| !is_key_material(c)).any(|run| run.len() >= 40);
            let below = rest.strip_prefix('\n').or(rest.strip_prefix("\r\n")).unwrap_or_default();
            let lines: usize =
                below.split_inclusive('\n').take_while(is_key_line).map(str::len).sum();
            let by_lines = if lines > 0 { rest.len() - below.len() + lines } else { 0 };
            of_key.map(str::len).sum::<usize>().max(by_lines)
        });
        seen_to = body_start + rest[..length].trim_end().len();
        if rest[..length].split(|c| !is_key_material(c)).any(|run| run.len() >= 16) {
            hits.push((start..seen_to, "private key"));
        }
    }
}

pub(super) fn url_passwords(text: &str, hits: &mut Vec<Hit>) {
    const MAX_LOGIN_BYTES: usize = 512;
    let after_schemes = memmem::find_iter(text.as_bytes(), "://").map(|scheme_end| scheme_end + 3);
    // Go's MySQL driver takes `user:password@tcp(host)`, without a scheme.
    let before_tcp = memmem::find_iter(text.as_bytes(), "@tcp(").map(|at| {
        let front = &text[text.ceil_char_boundary(at.saturating_sub(MAX_LOGIN_BYTES))..at];
        let login = front.rsplit(|c: char| c.is_whitespace() || "\"'`/".contains(c)).next();
        at - login.unwrap_or(front).len()
    });
    for start in after_schemes.chain(before_tcp) {
        let rest = &text[start..];
        let secret = in_login(&rest[..rest.floor_char_boundary(MAX_LOGIN_BYTES)]);
        hits.extend(secret.map(|range| (start + range.start..start + range.end, "password")));
    }
}

/// The password of `user:password@host`, or a token that stands alone before the `@`.
fn in_login(address: &str) -> Option<Range<usize>> {
    let is_end = |c: char| c.is_whitespace() || "\"`".contains(c);
    let user = address.split(|c| is_end(c) || ":/?[".contains(c)).next()?;
    let is_token = |word: &str| {
        is_generated(word) || word.len() >= 40 && word.chars().all(|c| c.is_ascii_hexdigit())
    };
    let Some(rest) = address[user.len()..].strip_prefix(':') else {
        let (token, _) = user.split_once('@')?;
        return is_token(token).then_some(0..token.len());
    };
    let rest = rest.split(is_end).next()?;
    // People paste passwords with `/` and `@` as they are.
    let first_at = rest.find('@')?;
    let host_end = rest[first_at..].find(['/', '?', ',']).map_or(rest.len(), |end| first_at + end);
    let (password, host) = rest[..host_end].rsplit_once('@')?;
    let is_port = password
        .split_once(['/', '?', '#', ',', ')', '\''])
        .is_some_and(|(port, _)| port.eq_ignore_ascii_case("port") || port.parse::<u16>().is_ok());
    if is_token(user) && !is_port {
        return Some(0..user.len() + 1 + password.len());
    }
    let is_secret =
        !is_port && !host.starts_with("sha256:") && password != user && !is_placeholder(password);
    is_secret.then(|| user.len() + 1..user.len() + 1 + password.len())
}
