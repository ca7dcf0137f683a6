//! What this person has agreed to. The team's config comes with a clone, so by itself it can only
//! name the clone's own `origin`. Consent is kept in the private folder, where no clone can write.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ctx_base::{Result, files};

use crate::Project;
use crate::config::{Remote, Share};
use crate::project::CONSENT_FILE;

#[derive(Clone, Copy, Debug)]
pub enum Consent<'a> {
    /// To sync the pages with this remote, as the config names it. It replaces an earlier one.
    Remote(&'a str),
    /// To push pages without being asked each time.
    AutoShare,
    /// To read this remote's pages, and be under their rules.
    Follow(&'a Remote),
}

/// For each subject, what was agreed to.
type Given = BTreeMap<String, String>;

impl Consent<'_> {
    fn subject_and_value(&self) -> (String, &str) {
        match self {
            Self::Remote(url) => ("remote".into(), url),
            Self::AutoShare => ("share".into(), "auto"),
            Self::Follow(Remote { url, branch }) => (format!("follow {branch} {url}"), "yes"),
        }
    }

    pub fn is_given(self, project: &Project) -> Result<bool> {
        let (subject, value) = self.subject_and_value();
        Ok(load(project)?.get(&subject).is_some_and(|given| given == value))
    }

    pub fn give(self, project: &Project) -> Result<()> {
        let (subject, value) = self.subject_and_value();
        let add = |given: &mut Given| drop(given.insert(subject, value.to_owned()));
        files::update_json(&file(project), || load(project), add)
    }
}

/// Whether pages may be synced with this remote. The clone's `origin` needs no consent, unless the
/// person has chosen another remote: a changed config must not send private pages to a public one.
pub fn allows_remote(project: &Project, url: &str) -> Result<bool> {
    Ok(url == load(project)?.get("remote").map_or("origin", String::as_str))
}

/// Whether `share` is `auto` and this person has agreed to that.
pub fn shares_unasked(project: &Project) -> Result<bool> {
    Ok(project.config()?.share == Share::Auto && Consent::AutoShare.is_given(project)?)
}

/// The remotes that the config follows and this person has not agreed to.
pub fn unagreed_follows(project: &Project) -> Result<Vec<Remote>> {
    let is_agreed = |remote: &Remote| Consent::Follow(remote).is_given(project).unwrap_or(false);
    Ok(project.config()?.follow.into_values().filter(|remote| !is_agreed(remote)).collect())
}

fn load(project: &Project) -> Result<Given> {
    files::read_json(&file(project))
}

fn file(project: &Project) -> PathBuf {
    project.local_dir().join(CONSENT_FILE)
}
