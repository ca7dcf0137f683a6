//! The history of a project's pages, wherever it is kept: on the pages branch, or with the code.

use ctx_base::{Code, Error, Logged, Result, Warning};

use super::{committed, remote, session};
use crate::config::Mode;
use crate::git::{Repo, Sha, Timeout};
use crate::history::{self, Revision, Timeline};
use crate::page::{PagePath, PageType};
use crate::{Project, store};

/// Whether a command that only reads asks the remote first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Network {
    Offline,
    Online { may_prompt: bool },
}

impl Network {
    pub(super) fn timeout(self) -> Timeout {
        Timeout::reading(self == Self::Online { may_prompt: true })
    }
}

pub struct Archive {
    pub repo: Repo,
    pub timeline: Timeline,
    /// Where the pages lie in a commit: empty, or a folder with a last `/`.
    pub folder: String,
    /// Why this is what was fetched before, and not what the remote has now.
    pub fetch_error: Option<Error>,
}

impl Archive {
    pub fn open(project: &Project, network: Network) -> Result<Self> {
        let config = project.config()?;
        let mut fetch_error = None;
        let (repo, head, folder) = if config.mode == Mode::InRepo {
            let outside_git =
                || Error::usage("pages are kept with the code, but this is not a git repository");
            committed::open(project).ok_or_else(outside_git)?
        } else {
            let transport = remote::connect(project, &config, network.timeout())?;
            let fetched = (network != Network::Offline).then(|| transport.fetch());
            let head = transport.last_head();
            fetch_error = match (fetched, head) {
                (Some(Err(error)), None) => return Err(error),
                (Some(Err(error)), Some(_)) => Some(error),
                (Some(Ok(None)), Some(_)) => Some(Error::new(
                    Code::ShaNotFound,
                    format!("the remote no longer has the branch {}", transport.address.branch),
                )),
                _ => None,
            };
            (transport.repo, head, String::new())
        };
        Ok(Self {
            timeline: session::timeline(project, &repo, head, &folder)?,
            repo,
            folder,
            fetch_error,
        })
    }

    pub fn warnings(&self) -> Vec<Warning> {
        let stale =
            |error| Warning::new("remote_stale", format!("this is what was last fetched; {error}"));
        self.fetch_error.iter().map(stale).collect()
    }

    /// The page that a slug or a path names, in the history or on disk.
    pub fn find(
        &self,
        project: &Project,
        name: &str,
        page_type: Option<PageType>,
    ) -> Result<PagePath> {
        let exists = |path: &PagePath| {
            project.page_file(path).exists()
                || self.timeline.changes().any(|(changed, _)| changed == path)
        };
        let found = store::choose(project, name, page_type, exists);
        found.map_err(|error| store::with_near_slugs(error, project, name))
    }

    /// The commit of this history that a person's digits name.
    pub fn commit(&self, digits: &str) -> Result<Sha> {
        Sha::check_prefix(digits)?;
        let found =
            self.repo.objects.find_commit_by_prefix(digits).logged().map(|commit| Sha(commit.id()));
        found.ok_or_else(|| {
            Error::new(Code::ShaNotFound, format!("{digits} names no single commit of the pages"))
                .advise("ctx log")
        })
    }

    /// A page's blob in a commit, if the page is there, also under a former path.
    pub fn blob_at(&self, commit: Sha, path: &PagePath) -> Result<Option<Sha>> {
        let revisions = self.timeline.revisions(path);
        let mut earlier =
            revisions.iter().filter(|it| self.repo.is_ancestor(it.commit.sha, commit));
        let path = earlier.next().map_or(path, |revision| revision.path);
        history::page_blob(&self.repo.objects, commit, &self.folder, path)
    }

    /// Empty for a page that is not there.
    pub fn text(&self, blob: Option<Sha>) -> Result<String> {
        blob.map_or(Ok(String::new()), |blob| history::read_text(&self.repo.objects, blob))
    }

    /// Newest first, and never empty.
    pub fn revisions(&self, path: &PagePath) -> Result<Vec<Revision<'_>>> {
        let revisions = self.timeline.revisions(path);
        if revisions.is_empty() {
            let message = format!("{path} has no history: it has not been shared yet");
            return Err(Error::new(Code::PageNotFound, message).advise("ctx status"));
        }
        Ok(revisions)
    }
}
