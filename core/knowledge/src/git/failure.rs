//! Turns what the `git` program said into an error code and advice.

use super::Address;
use crate::{Code, Error, credentials, secrets, text};

const UNVERIFIED_HOST: &str = "host key verification failed";

/// Phrases of git, ssh and common hosts, in lower case. The first that is found decides.
const SIGNS: &[(&str, Code, Option<u16>)] = &[
    ("returned error: 401", Code::AuthRejected, Some(401)),
    ("returned error: 403", Code::Forbidden, Some(403)),
    ("http 403", Code::Forbidden, Some(403)),
    ("returned error: 404", Code::RepoNotFound, Some(404)),
    ("returned error: 413", Code::TooLarge, Some(413)),
    ("returned error: 429", Code::RateLimited, Some(429)),
    ("returned error: 5", Code::ServerError, None),
    (UNVERIFIED_HOST, Code::NotAuthenticated, None),
    ("authentication failed", Code::AuthRejected, None),
    ("permission denied (", Code::AuthRejected, None),
    ("permission denied, please", Code::AuthRejected, None),
    ("could not read username", Code::NotAuthenticated, None),
    ("could not read password", Code::NotAuthenticated, None),
    ("unable to get password", Code::NotAuthenticated, None),
    ("unpacker error", Code::ServerError, None),
    ("[remote rejected]", Code::Forbidden, None),
    ("no space left", Code::Internal, None),
    ("out of diskspace", Code::Internal, None),
    ("file too large", Code::Internal, None),
    ("unable to create", Code::Internal, None),
    ("unable to write", Code::Internal, None),
    ("cannot lock ref", Code::Internal, None),
    ("cannot update ref", Code::Internal, None),
    ("permission to ", Code::Forbidden, None),
    ("not allowed to", Code::Forbidden, None),
    ("does not appear to be a git repository", Code::RepoNotFound, None),
    ("repository not found", Code::RepoNotFound, None),
    ("' not found", Code::RepoNotFound, None),
];

/// `signed_in` says that a token of ours went with the request.
pub(super) fn explain(said: &str, address: &Address, signed_in: bool) -> Error {
    let (code, http_status) = classify(said, signed_in);
    let says = |sign: &str| said.to_lowercase().contains(sign);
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
        Code::Forbidden | Code::TooLarge => "refused",
        Code::RepoNotFound => "is not a repository that you can see",
        Code::Network => "could not be reached",
        _ => "could not be used",
    };
    let gist = gist(&said.replace(&address.url, &address.shown()));
    let mut error = Error::new(code, format!("{} {what}: {gist}", address.shown()));
    error.http_status = http_status;
    let shown = address.shown();
    let remote = text::shell_word(&shown);
    match (code, credentials::team_repo(&address.url)) {
        (Code::NotAuthenticated | Code::AuthRejected, Some((server, _))) => {
            error.advise(format!("ctx login --server {server}"))
        }
        (Code::Forbidden, _) if said.contains("currently checked out") => {
            error.advise(format!("git -C {remote} config receive.denyCurrentBranch updateInstead"))
        }
        (Code::Forbidden, None) => error.advise("ctx remote set <url> --branch <branch>"),
        (Code::NotAuthenticated | Code::AuthRejected | Code::Network, _) => {
            error.advise(format!("git ls-remote {remote}"))
        }
        (Code::RepoNotFound, _) => error.advise("ctx remote get"),
        _ => error,
    }
}

fn classify(said: &str, signed_in: bool) -> (Code, Option<u16>) {
    let said = said.to_lowercase();
    match SIGNS.iter().find(|(sign, ..)| said.contains(sign)) {
        // Git asks for a password after a 401, even when a token was sent.
        Some((_, Code::NotAuthenticated, _)) if signed_in => (Code::AuthRejected, Some(401)),
        Some(&(_, code, status)) => (code, status),
        None => (Code::Network, None),
    }
}

fn gist(said: &str) -> String {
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
