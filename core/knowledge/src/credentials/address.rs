//! How a team server and a repository on it are named.

use std::str::FromStr;

use ctx_base::{Error, Result};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use url::{Host, Url};

const MAX_REPO_ID_CHARS: usize = 100;

/// The address of a team server: a scheme, a host and a port, in one spelling.
#[derive(Clone, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub struct ServerUrl(Url);

impl ServerUrl {
    /// The server of any `http` or `https` URL.
    pub fn of(url: &Url) -> Option<Self> {
        url.origin().ascii_serialization().parse().ok()
    }

    pub fn url(&self) -> &Url {
        &self.0
    }

    pub fn as_str(&self) -> &str {
        self.0.as_str().trim_end_matches('/')
    }

    pub fn git_url(&self, repo: &RepoId) -> String {
        format!("{self}/git/{repo}.git")
    }

    pub fn is_https(&self) -> bool {
        self.0.scheme() == "https"
    }

    pub fn is_loopback(&self) -> bool {
        match self.0.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        }
    }

    /// Whether others on the network could read what is sent here.
    pub fn is_exposed(&self) -> bool {
        !self.is_https() && !self.is_loopback()
    }
}

impl FromStr for ServerUrl {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_bare =
            |url: &Url| url.as_str() == format!("{}/", url.origin().ascii_serialization());
        let url = Url::parse(text.trim()).ok();
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https") && is_bare(url));
        // The text is not repeated, since it may hold a password.
        url.map(Self).ok_or_else(|| {
            Error::usage("a server's address is https://HOST[:PORT], with no path or password")
        })
    }
}

/// A repository's name on a team server. It is safe as a file name and as a part of a URL, and in
/// lower case, so that it names one folder on every file system.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RepoId(String);

impl RepoId {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for RepoId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_valid = text.len() <= MAX_REPO_ID_CHARS
            && text.starts_with(|first: char| first.is_ascii_alphanumeric())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
            && !text.contains("..");
        is_valid.then(|| Self(text.to_ascii_lowercase())).ok_or_else(|| {
            Error::usage(format!(
                "a repository id is at most {MAX_REPO_ID_CHARS} letters, digits, `-`, `_` and \
                 single dots, and starts with a letter or digit"
            ))
        })
    }
}

prints_as_text!(ServerUrl, RepoId);

/// The server and the repository of a URL that has the form of a team server's. Only our own
/// spelling counts: git may read an odd one as another host than we do.
pub fn team_repo(git_url: &str) -> Option<(ServerUrl, RepoId)> {
    let (address, repo) = git_url.strip_suffix(".git")?.rsplit_once("/git/")?;
    let server = address.parse::<ServerUrl>().ok().filter(|server| server.as_str() == address)?;
    Some((server, repo.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_has_one_spelling() {
        assert_eq!(
            " HTTPS://Ctx.Example.com:443/ ".parse::<ServerUrl>().unwrap().as_str(),
            "https://ctx.example.com"
        );
        for text in ["example.com", "ftp://example.com", "https://a:b@example.com", "http://x/y"] {
            assert!(text.parse::<ServerUrl>().is_err(), "{text}");
        }
    }

    #[test]
    fn odd_git_urls_name_no_server() {
        assert!(team_repo("https://example.com/git/shop.git").is_some());
        for url in [
            "https://example.com@example.org/git/shop.git",
            "https://example.com\\/git/shop.git",
            "https://example.com/other/git/shop.git",
            "https://example.com/git/../shop.git",
            "ssh://example.com/git/shop.git",
        ] {
            assert!(team_repo(url).is_none(), "{url}");
        }
    }

    #[test]
    fn a_repository_id_stays_in_its_folder() {
        assert_eq!("My.Shop_2".parse::<RepoId>().unwrap().as_str(), "my.shop_2");
        assert!("a".repeat(100).parse::<RepoId>().is_ok());
        for id in ["", "..", "a..b", "a/b", "a\\b", ".a", "-a", "a\0", "é", &"a".repeat(101)] {
            assert!(id.parse::<RepoId>().is_err(), "{id}");
        }
    }
}
