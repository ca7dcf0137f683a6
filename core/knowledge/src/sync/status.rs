//! The state of every page. It never waits for the lock, and a remote that cannot be used is part
//! of the answer.

use std::collections::HashMap;

use ctx_base::time::Time;
use ctx_base::{Code, Error, Logged, Result, Warning, threads};

use super::documents::CAPABILITIES;
use super::ledger::Ledger;
use super::rows::{self, RemotePages, Row};
use super::session::{Session, with_catalog};
use super::status_document::*;
use super::status_pages::Pages;
use super::{Network, State, committed, contexo, followed, remote};
use crate::config::{Config, Mode};
use crate::git::{self, Transport};
use crate::recall::freshness;
use crate::{Project, credentials};

/// `captures` is left empty, for the distill guard to fill.
pub fn status(project: &Project, network: Network) -> Result<StatusDoc> {
    let config = project.config()?;
    let mut document = empty_document(project, &config, network);
    document.followed = followed(project)?;
    let (side, catalog) =
        with_catalog(project, || other_side(project, &config, network, &mut document))?;
    let (remote, ledger, commits) = match side {
        Side::Remembered(known) => (RemotePages::remembered(&known), *known, HashMap::new()),
        Side::Live(mut session) => {
            let remote = session.remote_pages(&catalog)?;
            session.remember_conflicts(&catalog, &remote, |_| true);
            // What was learned can be learned again, so a full disk does not fail a status.
            session.save().logged();
            let commits = session.timeline.commits().map(|commit| (commit.sha, commit.clone()));
            (remote, session.ledger, commits.collect())
        }
    };
    document.pages = Pages { catalog, ledger, remote, commits };
    let Pages { catalog, ledger, .. } = &document.pages;
    let states = || {
        let rows = document.pages.rows();
        let strays = catalog.strays().iter().map(|_| State::Invalid);
        let counts = Counts::of(rows.iter().map(Row::state).chain(strays));
        (counts, document.pages.changed(&rows), rows::warnings(&rows, ledger))
    };
    let (stale, (counts, changed, warnings)) =
        threads::both(|| freshness::stale_pages(project, catalog), states);
    document.warnings.extend(warnings.into_iter().chain(freshness::warnings(catalog, &stale)));
    (document.counts, document.changed, document.stale) = (counts, changed, stale);
    Ok(document)
}

enum Side {
    Remembered(Box<Ledger>),
    Live(Box<Session>),
}

fn empty_document(project: &Project, config: &Config, network: Network) -> StatusDoc {
    let former =
        config.server_url.as_deref().filter(|url| !url.is_empty() && config.remote.is_none());
    let migration_advice =
        former.map(|url| Warning::new("contexo_service", contexo::migration_advice(url).message));
    StatusDoc {
        generated_at: Time::now(),
        offline: network == Network::Offline,
        root: project.root().display().to_string(),
        contexo_dir: project.dir().display().to_string(),
        private_dir: project.local_dir().display().to_string(),
        project: ProjectInfo {
            mode: config.mode,
            repo_id: config.repo_id.clone().filter(|id| !id.is_empty()),
            config_server_url: former.map(git::without_credentials),
            ..ProjectInfo::default()
        },
        warnings: migration_advice.into_iter().collect(),
        ..StatusDoc::default()
    }
}

fn other_side(
    project: &Project,
    config: &Config,
    network: Network,
    document: &mut StatusDoc,
) -> Result<Side> {
    if config.mode == Mode::InRepo {
        return committed::ledger(project).map(|ledger| Side::Remembered(ledger.into()));
    }
    let ledger = Ledger::load(project)?;
    document.project.last_pull_sha = ledger.header.last_pull;
    let transport = remote::connect(project, config, network.timeout());
    if let Ok(transport) = &transport {
        describe(document, config, transport);
    }
    if network == Network::Offline {
        return Ok(Side::Remembered(ledger.into()));
    }
    let session = transport.and_then(|transport| {
        let head = transport.fetch()?;
        Session::at(project, transport, ledger.clone(), head)
    });
    Ok(match session {
        Ok(session) => {
            document.auth.state = AuthState::Authenticated;
            document.remote = RemoteInfo {
                source: RemoteSource::Live,
                fetched_at: Some(Time::now()),
                repo_exists: Some(true),
                head: session.head(),
                page_count: session.versions.len(),
                error: None,
            };
            Side::Live(Box::new(session))
        }
        Err(error) => {
            note_failure(document, error);
            Side::Remembered(ledger.into())
        }
    })
}

fn describe(document: &mut StatusDoc, config: &Config, transport: &Transport) {
    let Transport { address, login, .. } = transport;
    let repo_id = remote::repo_id(address);
    document.server = ServerInfo {
        url: Some(address.shown()),
        url_source: Some("config"),
        branch: Some(address.branch.clone()),
        capabilities_known: true,
        capabilities: CAPABILITIES.into(),
    };
    let dashboard = config.dashboard_url.as_deref().unwrap_or_default().trim_end_matches('/');
    // An editor opens this address, and the config may have come with a clone.
    let is_web = dashboard.starts_with("https://") || dashboard.starts_with("http://");
    if is_web && !contexo::is_hosted_service(dashboard) {
        document.project.dashboard_url = dashboard.to_owned();
        document.project.dashboard_page_url_template =
            Some(format!("{dashboard}/repos/{repo_id}/page/{{path}}"));
    }
    document.project.config_server_url = Some(address.shown());
    document.project.repo_id = Some(repo_id);
    if let Some(login) = login {
        document.auth = AuthInfo {
            state: AuthState::Unchecked,
            credentials_source: Some("global"),
            token_kind: Some("pat"),
            user_name: Some(login.name.clone()),
            user_email: Some(login.email.clone()),
        };
    } else if credentials::team_repo(&address.url).is_some() {
        document.auth.state = AuthState::NotAuthenticated;
    }
}

fn note_failure(document: &mut StatusDoc, error: Error) {
    if error.code == Code::AuthRejected && document.auth.token_kind.is_some() {
        document.auth.state = AuthState::Rejected;
    }
    document.remote.repo_exists = (error.code == Code::RepoNotFound).then_some(false);
    document.remote.error = Some(error);
}
