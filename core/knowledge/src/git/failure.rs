//! Turns what the `git` program said into an error code and advice.

use ctx_base::{Code, Error, secrets, text};

use super::Address;
use super::refusal::Refusal;
use crate::credentials;

const UNVERIFIED_HOST: &str = "host key verification failed";

/// Phrases of git, ssh and common hosts, in lower case. The first that is found decides.
const PHRASES: &[(&str, Code)] = &[
    ("returned error: 401", Code::AuthRejected),
    ("returned error: 402", Code::QuotaExceeded),
    ("returned error: 403", Code::Forbidden),
    ("http 403", Code::Forbidden),
    ("returned error: 404", Code::RepoNotFound),
    ("returned error: 413", Code::TooLarge),
    ("returned error: 429", Code::RateLimited),
    ("returned error: 5", Code::ServerError),
    (UNVERIFIED_HOST, Code::NotAuthenticated),
    ("authentication failed", Code::AuthRejected),
    ("permission denied (", Code::AuthRejected),
    ("permission denied, please", Code::AuthRejected),
    ("could not read username", Code::NotAuthenticated),
    ("could not read password", Code::NotAuthenticated),
    ("unable to get password", Code::NotAuthenticated),
    ("unpacker error", Code::ServerError),
    ("[remote rejected]", Code::Forbidden),
    ("no space left", Code::Internal),
    ("out of diskspace", Code::Internal),
    ("file too large", Code::Internal),
    ("unable to create", Code::Internal),
    ("unable to write", Code::Internal),
    ("cannot lock ref", Code::Internal),
    ("cannot update ref", Code::Internal),
    ("permission to ", Code::Forbidden),
    ("not allowed to", Code::Forbidden),
    ("marked as read only", Code::Forbidden),
    ("is read-only", Code::Forbidden),
    ("write access", Code::Forbidden),
    ("does not appear to be a git repository", Code::RepoNotFound),
    ("repository not found", Code::RepoNotFound),
    ("' not found", Code::RepoNotFound),
    ("returned error: ", Code::ServerError),
];

/// `signed_in` says that a token of ours went with the request.
pub(super) fn explain(said: &str, address: &Address, signed_in: bool) -> Error {
    let (code, http_status) = classify(said, signed_in);
    let says = |phrase: &str| said.to_lowercase().contains(phrase);
    let what = match code {
        Code::NotAuthenticated if says("host identification has changed") => {
            "has a host key that has changed; ask whoever runs it before you accept the new one"
        }
        Code::NotAuthenticated if says(UNVERIFIED_HOST) => {
            "has a host key that ssh does not know; connect once at a terminal to check it"
        }
        // ssh does not say that it passed over a key which it could not unlock.
        Code::AuthRejected if says("(publickey") => {
            "rejected the login (away from a terminal, a key with a passphrase needs `ssh-add`)"
        }
        Code::NotAuthenticated => "needs a login",
        Code::AuthRejected => "rejected the login",
        Code::Forbidden | Code::TooLarge | Code::QuotaExceeded => "refused",
        Code::RepoNotFound => "is not a repository that you can see",
        Code::Network => "could not be reached",
        _ => "could not be used",
    };
    let summary = summary(&said.replace(&address.url, &address.shown()));
    let mut error = Error::new(code, format!("{} {what}: {summary}", address.shown()));
    error.http_status = http_status;
    let shown = address.shown();
    let remote = text::shell_word(&shown);
    match (code, credentials::team_repo(&address.url)) {
        (Code::NotAuthenticated | Code::AuthRejected, Some((server, _))) => {
            error.advise(format!("ctx login --server {server}"))
        }
        (Code::Forbidden, None) => {
            let refusal = Refusal::find(said).unwrap_or(Refusal::Branch);
            let (words, command) = refusal.remedy(&remote);
            error.message = format!("{}. {words}", error.message.trim_end_matches('.'));
            if matches!(refusal, Refusal::Branch | Refusal::NoWriteAccess) {
                error.message += ". If you may push only to your own branch, as a cloud agent may, \
                                  run `ctx push --outbox` and commit what it writes";
            }
            command.into_iter().fold(error, Error::advise)
        }
        (Code::NotAuthenticated | Code::AuthRejected | Code::Network, _) => {
            error.advise(format!("git ls-remote {remote}"))
        }
        (Code::RepoNotFound, _) => error.advise("ctx remote get"),
        _ => error,
    }
}

fn classify(said: &str, signed_in: bool) -> (Code, Option<u16>) {
    let said = said.to_lowercase();
    let after = ["returned error: ", "http "].into_iter().find_map(|lead| said.split_once(lead));
    let status = after.and_then(|(_, after)| after.get(..3)?.parse().ok());
    match PHRASES.iter().find(|(phrase, _)| said.contains(phrase)) {
        // Git asks for a password after a 401, even when a token was sent.
        Some((_, Code::NotAuthenticated)) if signed_in => (Code::AuthRejected, Some(401)),
        Some(&(_, code)) => (code, status),
        None => (Code::Network, status),
    }
}

fn summary(said: &str) -> String {
    const NOISE: [&str; 7] = [
        "hint:",
        "To ",
        "Done",
        "error: failed to push",
        "@",
        "Please make sure you have",
        "and the repository exists",
    ];
    let is_noise = |line: &&str| NOISE.iter().any(|start| line.starts_with(start));
    let lines = said.lines().filter(|line| !is_noise(line));
    // A porcelain line is `!`, the refspec and the verdict, with tabs between.
    let lines: Vec<_> = lines.filter_map(|line| line.rsplit('\t').next()).collect();
    text::one_line(&secrets::mask_and_cut(&lines.join(" "), 600), 600)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_git_says_becomes_a_code() {
        for (said, code) in [
            ("fatal: Authentication failed for 'https://h/r/'", Code::AuthRejected),
            ("git@h: Permission denied (publickey).", Code::AuthRejected),
            ("fatal: could not read Username for 'https://h'", Code::NotAuthenticated),
            ("The requested URL returned error: 403", Code::Forbidden),
            ("!\ta:b\t[remote rejected] (pre-receive hook declined)", Code::Forbidden),
            ("The requested URL returned error: 429", Code::RateLimited),
            ("The requested URL returned error: 502", Code::ServerError),
            ("fatal: repository 'https://h/r/' not found", Code::RepoNotFound),
            ("ssh: connect to host h port 22: Connection refused", Code::Network),
        ] {
            assert_eq!(classify(said, false).0, code, "{said}");
        }
        assert_eq!(classify("could not read Username", true).0, Code::AuthRejected);
    }
}
