//! Where a push goes. Git can be set to push to a fork or to mirrors, and nobody chose those for
//! the pages: they go only to the repository that they are read from.

use ctx_base::{Code, Error, Result, text};

use super::{Remote, Transport, is_local_path, program, without_credentials};

/// What `git push` is given.
pub struct PushTarget(pub(super) String);

impl Transport {
    pub fn push_target(&self) -> Result<PushTarget> {
        let address = &self.address;
        let name = if address.is_named() { &address.target } else { "ctx/pages" };
        // Only of a remote does git say where it pushes, after `pushurl` and `pushInsteadOf`.
        let as_remote = format!("remote.ctx/pages.url={}", address.url);
        let mut list = self.git();
        list.args(["-c", &as_remote, "remote", "-v"]);
        let listing = program::output(&mut list, b"", program::LOCAL_TIMEOUT)?;
        let listing = String::from_utf8_lossy(&listing);
        let urls = |direction| {
            let lines = listing.lines().filter_map(|line| line.split_once('\t'));
            let lines = lines.filter(|(remote, _)| *remote == name);
            lines.filter_map(|(_, rest)| Some(rest.rsplit_once(direction)?.0)).collect::<Vec<_>>()
        };
        let (mut read_from, pushed_to) = (urls(" (fetch)"), urls(" (push)"));
        read_from.push(&address.url);
        let is_chosen = |url: &&&str| read_from.iter().any(|chosen| place(chosen) == place(url));
        // Alone and over ssh, the same path on another host is an alias or a host's name for ssh.
        let is_alias = |url: &str| {
            let is_ssh = url.starts_with("ssh://") || !url.contains("://") && !is_local_path(url);
            is_ssh && read_from.iter().any(|chosen| place(chosen).1 == place(url).1)
        };
        if let [only] = pushed_to[..]
            && (is_chosen(&&only) || is_alias(only))
        {
            // By its name, the remote's other settings apply.
            return Ok(PushTarget(address.target.clone()));
        }
        match pushed_to.iter().find(is_chosen) {
            Some(url) => Ok(PushTarget((*url).to_owned())),
            None => Err(self.pushes_elsewhere(pushed_to.first().unwrap_or(&name))),
        }
    }

    fn pushes_elsewhere(&self, url: &str) -> Error {
        let (address, elsewhere) = (&self.address, without_credentials(url));
        let message = format!(
            "nothing was pushed: pages are read from {}, but git is set to push to {elsewhere}. \
             Name the one that is to hold them",
            address.shown()
        );
        let is_default = address.branch == Remote::default_branch();
        let branch =
            (!is_default).then(|| format!(" --branch {}", text::shell_word(&address.branch)));
        let branch = branch.unwrap_or_default();
        let choose = |url: &str| format!("ctx remote set {}{branch}", text::shell_word(url));
        let to_stay = match self.setting(&format!("remote.{}.pushurl", address.target)) {
            Some(_) => choose(&address.shown()),
            None => "git config --show-origin --get-regexp pushinsteadof".to_owned(),
        };
        Error::new(Code::RepoNotConfigured, message).advise(to_stay).advise(choose(&elsewhere))
    }
}

/// A repository's host and path, which its ssh and HTTP URLs have in common.
pub(super) fn place(url: &str) -> (String, &str) {
    let (authority, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
        None if is_local_path(url) => ("", url),
        None => url.split_once(':').unwrap_or_default(),
    };
    let host = authority.rsplit('@').next().unwrap_or_default();
    let host =
        host.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(':').unwrap_or(host);
    (host.to_lowercase(), path.trim_matches('/').trim_end_matches(".git"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_is_its_host_and_path() {
        let shop = place("https://token@host1/team/shop");
        for same in ["git@Host1:team/shop.git", "ssh://git@host1:2222/team/shop.git/"] {
            assert_eq!(place(same), shop);
        }
        for other in ["git@host1:ann/shop", "https://host2/team/shop", "/team/shop", "no_push"] {
            assert_ne!(place(other), shop);
        }
    }
}
