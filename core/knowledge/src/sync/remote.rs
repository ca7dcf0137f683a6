//! Which remote a project uses, and how a person chooses one.

use std::path::Path;

use ctx_base::paths::resolve_links;
use ctx_base::{Code, Error, IoContext, Logged, Result, text};
use schemars::JsonSchema;
use serde::Serialize;

use super::contexo;
use crate::config::{Config, Mode, Remote};
use crate::consent::{self, Consent};
use crate::git::{self, Address, Repo, Settings, Timeout, Transport};
use crate::{Project, credentials, foreign_links};

#[serde_with::skip_serializing_none]
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct RemoteDoc {
    pub mode: Mode,
    /// Without credentials.
    pub url: Option<String>,
    /// The project's git remote that has this URL.
    pub name: Option<String>,
    pub branch: Option<String>,
    pub repo_id: Option<String>,
    pub dashboard_url: Option<String>,
}

/// A remote that a person may want to choose.
pub struct Proposal {
    pub remote: Remote,
    /// Its URL, without credentials.
    pub shown: String,
}

/// The project's `origin`, or its only remote.
pub fn proposed_remote(root: &Path) -> Option<Proposal> {
    let settings = Settings::of_code(root);
    let mut remotes: Vec<_> = settings.remotes().collect();
    remotes.dedup_by_key(|(name, _)| *name);
    let only = remotes.first().filter(|_| remotes.len() == 1);
    let (name, url) = remotes.iter().find(|(name, _)| *name == "origin").or(only)?;
    let remote = Remote { url: (*name).to_owned(), branch: Remote::default_branch() };
    Some(Proposal { remote, shown: git::without_credentials(url) })
}

pub fn describe_remote(project: &Project) -> Result<RemoteDoc> {
    let config = project.config()?;
    let mut document = RemoteDoc { mode: config.mode, ..RemoteDoc::default() };
    if let Some(remote) = &config.remote {
        let address = Address::new(remote, &Settings::of_code(project.root()))?;
        document.url = Some(address.shown());
        document.name = address.is_named().then(|| address.target.clone());
        document.repo_id = Some(repo_id(&address));
        document.dashboard_url = config.dashboard_url;
        document.branch = Some(address.branch);
    }
    Ok(document)
}

pub(super) fn repo_id(address: &Address) -> String {
    let on_team_server = credentials::team_repo(&address.url);
    on_team_server.map_or_else(|| address.repository_name(), |(_, id)| id.to_string())
}

/// Checks a remote and saves it, without contacting it.
pub fn set_remote(project: &Project, remote: &Remote) -> Result<()> {
    let remote = &shareable(project, remote, "ctx remote set")?;
    let address = checked_address(remote, &Settings::of_code(project.root()))?;
    Consent::Remote(&remote.url).give(project)?;
    if credentials::team_repo(&address.url).is_none() {
        Config::set(project, "repo_id", None::<String>)?;
        Config::set(project, "dashboard_url", None::<String>)?;
    }
    Config::set(project, "server_url", None::<String>)?;
    Config::set(project, "remote", remote)
}

/// A remote as the team's config should name it. `command` is the one that was given it.
pub(super) fn shareable(project: &Project, remote: &Remote, command: &str) -> Result<Remote> {
    let address = checked_address(remote, &Settings::of_code(project.root()))?;
    if git::without_credentials(&remote.url) != remote.url {
        let message = "config.json never holds a credential: leave it out of the URL and let a git \
                       credential helper supply it, or give the name of a git remote";
        return Err(Error::usage(message)
            .advise(format!("{command} {}", text::shell_word(&address.shown()))));
    }
    Ok(Remote { url: address.for_teammates(), branch: remote.branch.clone() })
}

/// What a person means by a URL, a path or a name. Without a `branch` it is the usual one, except
/// in a repository that holds nothing but pages, as those of a Contexo server do.
pub fn choose_remote(project: &Project, url: &str, branch: Option<&str>) -> Result<Remote> {
    let settings = Settings::of_code(project.root());
    let mut remote = Remote {
        url: url.to_owned(),
        branch: branch.map_or_else(Remote::default_branch, str::to_owned),
    };
    let address = checked_address(&remote, &settings)?;
    if address.is_named() && address.target == url {
        return Ok(remote);
    }
    if git::is_local_path(url) {
        if !url.contains(['/', '\\']) && !Path::new(url).exists() {
            return Err(no_such_remote(project, url));
        }
        remote.url =
            resolve_links(&std::path::absolute(url).at(url)?).to_string_lossy().into_owned();
    }
    if branch.is_none() && credentials::team_repo(url).is_none() {
        remote.branch =
            branch_of_pages(&remote, settings).logged().flatten().unwrap_or(remote.branch);
    }
    Ok(remote)
}

/// The remote's default branch, if it holds pages and no code and the usual branch is not there.
fn branch_of_pages(remote: &Remote, settings: Settings) -> Result<Option<String>> {
    let scratch = tempfile::tempdir().at(std::env::temp_dir())?;
    let repo = Repo::from(git2::Repository::init_bare(scratch.path())?);
    let address = Address::new(remote, &settings)?;
    let mut transport = Transport::new(repo, settings, address, Timeout::reading(false))?;
    let Some(branch) = transport.default_branch()? else { return Ok(None) };
    transport.address.branch.clone_from(&branch);
    let names = transport.top_level_names()?;
    let is_page_folder = |name: &String| name == "wiki" || name == "raw";
    let is_no_code =
        |name: &String| is_page_folder(name) || name.starts_with('.') || name.ends_with(".md");
    Ok((names.iter().any(is_page_folder) && names.iter().all(is_no_code)).then_some(branch))
}

/// One fetch, to see that the remote can be used.
pub fn check_remote(project: &Project) -> Result<()> {
    connect(project, &project.config()?, Timeout::reading(false))?.fetch().map(drop)
}

/// The way to the project's remote. Nothing is contacted yet.
pub fn connect(project: &Project, config: &Config, timeout: Timeout) -> Result<Transport> {
    if config.mode == Mode::InRepo {
        let message = "this project commits its pages with its code, so git shares them: use git \
                       commit, git push and git pull";
        return Err(Error::usage(message).advise("git add .contexo && git commit"));
    }
    let Some(remote) = &config.remote else { return Err(not_configured(project, config)) };
    foreign_links::refuse_in_project(project.root())?;
    let settings = Settings::of_code(project.root());
    let address = checked_address(remote, &settings).map_err(|error| match error.code {
        Code::Usage => Error::new(Code::RepoNotConfigured, error.message)
            .within(crate::project::CONFIG_FILE)
            .advise("ctx remote set <url>"),
        _ => error,
    })?;
    // Unless it is one of git's remotes, `origin` is a folder that the clone could have brought.
    let is_allowed = match address.is_named() {
        true => consent::allows_remote(project, &remote.url)?,
        false => Consent::Remote(&remote.url).is_given(project)?,
    };
    let is_unknown_name = || {
        !address.is_named()
            && !address.url.contains(['/', '\\', ':'])
            && !project.root().join(&address.url).exists()
    };
    if is_unknown_name() {
        return Err(no_such_remote(project, &address.url));
    }
    if !is_allowed {
        let message = format!(
            "config.json names {} as the remote of the pages, and you have not agreed to it yet",
            text::one_line(&address.shown(), 300)
        );
        return Err(Error::new(Code::Untrusted, message).advise("ctx init"));
    }
    Transport::new(Repo::of(project)?, settings, address, timeout)
}

pub(super) fn checked_address(remote: &Remote, settings: &Settings) -> Result<Address> {
    let address = Address::new(remote, settings)?;
    if contexo::is_hosted_service(&address.url) {
        return Err(contexo::migration_advice(&address.url));
    }
    Ok(address)
}

fn no_such_remote(project: &Project, name: &str) -> Error {
    if let Err(refused) = crate::project::refuse_other_owner(project.root()) {
        return refused;
    }
    let message = match git2::Repository::discover(project.root()) {
        Ok(_) => format!("this project has no git remote named `{name}`"),
        Err(error) => format!("the remote `{name}` cannot be looked up: {}", error.message()),
    };
    Error::new(Code::RepoNotConfigured, message)
        .advise("git remote -v")
        .advise("ctx remote set <url>")
}

fn not_configured(project: &Project, config: &Config) -> Error {
    if let Some(server_url) = config.server_url.as_deref().filter(|url| !url.is_empty()) {
        return contexo::migration_advice(server_url);
    }
    let target = proposed_remote(project.root()).map_or("<url>".into(), |found| found.remote.url);
    Error::new(Code::RepoNotConfigured, "no remote has been chosen, so pages stay on this machine")
        .advise(format!("ctx remote set {target}"))
}
