//! Which team server a command means, and pointing a project at one.

use ctx_base::{Code, Error, Logged, Result};
use ctx_knowledge::config::{Config, Remote};
use ctx_knowledge::credentials::{self, Credentials, RepoId, ServerUrl};
use ctx_knowledge::{Project, sync};

use super::Client;
use crate::api::Repo;

/// The repository on a team server that a project shares through.
pub fn team_repo(project: &Project) -> Result<(ServerUrl, RepoId)> {
    configured(&project.config()?).ok_or_else(|| {
        Error::new(Code::RepoNotConfigured, "this project does not share through a team server")
            .advise("ctx login --server URL --repo ID")
    })
}

fn configured(config: &Config) -> Option<(ServerUrl, RepoId)> {
    credentials::team_repo(&config.remote.as_ref()?.url)
}

/// The server of a command that names none: the project's, or else the one last used. A config may
/// have come with a clone, so its server counts only if the user has named it before.
pub fn implied_server(project: Option<&Project>) -> Result<ServerUrl> {
    let saved = Credentials::load()?;
    let config = project.map(Project::config).transpose()?;
    let unresolved = |message: String, server: &str| {
        Error::new(Code::ServerUnresolved, message).advise(format!("ctx login --server {server}"))
    };
    match config.as_ref().and_then(configured) {
        Some((server, _)) if saved.servers().contains(&server) => Ok(server),
        Some((server, _)) => {
            let message = format!(
                "this project names {server}, which you have never used; if you trust it, name it yourself"
            );
            Err(unresolved(message, server.as_str()))
        }
        None => (saved.servers().first().cloned()).ok_or_else(|| {
            unresolved("there is no default server; name your team's".to_owned(), "URL")
        }),
    }
}

/// Makes a repository on a team server the project's remote. A dashboard that was named earlier
/// stays as long as the server does.
pub fn point_at(
    project: &Project,
    server: &ServerUrl,
    repo: &RepoId,
    dashboard: Option<&ServerUrl>,
) -> Result<()> {
    let config = project.config()?;
    let is_same_server = configured(&config).is_some_and(|(earlier, _)| earlier == *server);
    let kept = config.dashboard_url.filter(|_| is_same_server);
    let dashboard = dashboard.map(ServerUrl::to_string).or(kept);
    sync::set_remote(
        project,
        &Remote { url: server.git_url(repo), branch: Remote::default_branch() },
    )?;
    Config::set(project, "repo_id", repo.as_str())?;
    Config::set(project, "dashboard_url", dashboard.unwrap_or_else(|| server.to_string()))
}

/// `ctx remote set`. False, with nothing changed, if the URL is not a team server's: that is a bare
/// address, or that of a repository on a server that the user has named before.
pub fn set_server(project: &Project, url: &str) -> Result<bool> {
    let named = match url.parse::<ServerUrl>() {
        Ok(server) => Some((server, default_repo(project)?)),
        Err(_) => (Credentials::load()?.servers().iter())
            .find_map(|server| Some((server.clone(), repo_in(url, server)?))),
    };
    let Some((server, repo)) = named else { return Ok(false) };
    Credentials::update(|saved| saved.remember(&server))?;
    point_at(project, &server, &repo, None)?;
    Ok(true)
}

/// The repository in a git URL of this server, or in an address copied from its dashboard.
fn repo_in(url: &str, server: &ServerUrl) -> Option<RepoId> {
    let path = url.strip_prefix(server.as_str())?;
    let id = match path.split(['/', '?', '#']).collect::<Vec<_>>()[..] {
        ["", "git", name] | ["", "git", name, ""] => name.strip_suffix(".git").unwrap_or(name),
        ["", "repos", id, ..] => id,
        _ => return None,
    };
    id.parse().ok()
}

/// What keeps the user from reading a repository, if the server can say.
pub fn obstacle(server: &ServerUrl, repo: &RepoId) -> Option<String> {
    match Client::signed_in(server).logged()?.members(repo).err()?.code {
        Code::RepoNotFound => Some(format!(
            "nobody has pushed to {repo} yet, so `ctx push` creates it; if the id is mistyped, \
             `ctx remote set-repo` lists yours"
        )),
        Code::Forbidden => Some(format!(
            "{repo} is taken and you are not a member; ask an owner for an invite, then `ctx join KEY`"
        )),
        _ => None,
    }
}

/// `ctx remote set-repo`.
pub fn set_repo(project: &Project, id: &str) -> Result<()> {
    point_at(project, &implied_server(Some(project))?, &id.parse()?, None)
}

/// The repositories that `ctx remote set-repo` offers.
pub fn repos(project: &Project) -> Result<Vec<Repo>> {
    Client::signed_in(&implied_server(Some(project))?)?.repos()
}

/// The id that a project has, or else one made of its folder's name.
pub(crate) fn default_repo(project: &Project) -> Result<RepoId> {
    let folder = project.main_root().file_name().unwrap_or_default().to_string_lossy();
    let words = folder.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut ids =
        project.config()?.repo_id.into_iter().chain([words.collect::<Vec<_>>().join("-")]);
    ids.find_map(|id| id.parse().ok()).map_or_else(|| "pages".parse(), Ok)
}
