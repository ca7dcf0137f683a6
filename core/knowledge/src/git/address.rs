//! Where pages go. A config may have come with a clone, so an address is checked before git sees it.

use ctx_base::{Error, Result, text};
use git2::Reference;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Settings;
use super::push_target::place;

/// Transports that only move data. Any other starts a helper program of the address's choosing.
const SCHEMES: [&str; 6] = ["https", "http", "ssh", "git+ssh", "git", "file"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Remote {
    /// A git URL, or the name of one of the project's remotes.
    pub url: String,
    /// The branch that holds the pages.
    #[serde(default = "Remote::default_branch")]
    pub branch: String,
}

impl Remote {
    pub fn default_branch() -> String {
        "contexo-pages".to_owned()
    }
}

/// A branch on a remote.
#[derive(Clone, Debug)]
pub struct Address {
    /// What git is given: the name of one of the project's remotes, or a URL.
    pub target: String,
    /// The URL behind the target. It may hold credentials, so show [`Address::shown`].
    pub url: String,
    pub branch: String,
    /// The name or URL in the config.
    chosen: String,
}

impl Address {
    pub fn new(remote: &Remote, settings: &Settings) -> Result<Self> {
        let Remote { url: chosen, branch } = remote.clone();
        if branch.contains('\0') || !Reference::is_valid_name(&format!("refs/heads/{branch}")) {
            return Err(Error::usage(format!("{branch:?} is not a valid branch name")));
        }
        let mut named = settings.remotes().find(|(name, _)| *name == chosen);
        if named.is_none() {
            check_url(&chosen)?;
            // The team's URL may be for HTTPS, where this person reaches that repository over ssh.
            named = settings.remotes().find(|(name, url)| {
                place(url) == place(&chosen)
                    && (*url == chosen || crate::credentials::team_repo(&chosen).is_none())
                    && settings.get(&format!("remote.{name}.pushurl")).is_none()
            });
        }
        let (target, url) = named.unwrap_or((&chosen, &chosen));
        Ok(Self { target: target.to_owned(), url: url.to_owned(), branch, chosen })
    }

    /// Whether the target is one of the project's remotes, which the user set up in git.
    pub fn is_named(&self) -> bool {
        self.target != self.url
    }

    /// What the team's config should say. Only `origin` is a name that every clone has.
    pub fn for_teammates(&self) -> String {
        let shown = self.shown();
        let is_relative = is_local_path(&shown) && std::path::Path::new(&shown).is_relative();
        let keeps = self.chosen != self.target || self.chosen == "origin";
        if keeps || is_relative || check_url(&shown).is_err() { self.chosen.clone() } else { shown }
    }

    pub fn shown(&self) -> String {
        without_credentials(&self.url)
    }

    /// The last part of the URL, as `git clone` would name its folder.
    pub fn repository_name(&self) -> String {
        let shown = self.shown();
        let path = shown.trim_end_matches(['/', '\\']).trim_end_matches(".git");
        let mut parts = path.rsplit(['/', '\\', ':']);
        parts.find(|part| !part.is_empty()).unwrap_or_default().to_owned()
    }

    /// Our own ref for the last head seen here. It also keeps the objects safe from `git gc`.
    pub fn tracking_ref(&self) -> String {
        let hash = text::short_hash(format!("{}\n{}", self.chosen, self.branch), 12);
        format!("refs/contexo/{hash}/head")
    }

    pub(super) fn branch_ref(&self) -> String {
        format!("refs/heads/{}", self.branch)
    }
}

fn check_url(url: &str) -> Result<()> {
    let before_path = url.split(['/', '[']).next().unwrap_or_default();
    let (scheme, rest) = url.split_once("://").unwrap_or(("ssh", url));
    let problem = if url.trim().is_empty() || url.contains(char::is_control) {
        "it is empty or holds a control character"
    } else if rest.starts_with('-') || rest.contains("@-") {
        "it looks like an option"
    } else if before_path.contains("::") || !SCHEMES.contains(&scheme) {
        "only https, http, ssh, git and file are taken; add any other with `git remote add`, \
         and give its name"
    } else {
        return Ok(());
    };
    let shown = text::one_line(&without_credentials(url), 200);
    Err(Error::usage(format!("`{shown}` cannot be the remote of the pages: {problem}")))
}

/// Whether git reads a URL as a folder. `host:path` is ssh, but `C:\path` is not.
pub fn is_local_path(url: &str) -> bool {
    url.split_once(':').is_none_or(|(start, _)| start.len() == 1 || start.contains(['/', '\\']))
}

/// A URL without its password, and over HTTP without its user name, which may be a token.
pub fn without_credentials(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else {
        return url.to_owned();
    };
    let authority = rest.split('/').next().unwrap_or_default();
    let Some((credentials, _)) = authority.rsplit_once('@') else {
        return url.to_owned();
    };
    let place = &rest[credentials.len() + 1..];
    match credentials.split(':').next() {
        Some(user) if scheme.ends_with("ssh") => format!("{scheme}://{user}@{place}"),
        _ => format!("{scheme}://{place}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_transports_pass() {
        for url in ["https://h/r.git", "git@h:a/r", "ssh://[::1]/r", "[::1]:r", "/a b/r", r"C:\r"] {
            assert!(check_url(url).is_ok(), "{url}");
        }
        for url in ["", "--upload-pack=x", "ext::sh -c x", "fd::3", "s3://b", "ssh://-oX/r", "a\nb"]
        {
            assert!(check_url(url).is_err(), "{url}");
        }
    }

    #[test]
    fn credentials_are_not_shown() {
        assert_eq!(without_credentials("https://me:p@ss@h/r@1"), "https://h/r@1");
        assert_eq!(without_credentials("https://token@h/r"), "https://h/r");
        assert_eq!(without_credentials("ssh://git:x@h/r"), "ssh://git@h/r");
        assert_eq!(without_credentials("git@h:r"), "git@h:r");
    }
}
