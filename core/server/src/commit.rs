//! Commits an edit from the dashboard to a team's repository, as a push of one page would.

use ctx_app::pages::Revision;
use ctx_base::{Code, Error, Result};
use ctx_knowledge::credentials::RepoId;
use ctx_knowledge::git::{SKIP_CI, Sha, write_tree};
use git2::{ErrorCode, Signature};

use crate::accounts::{Accounts, User};
use crate::data::{DataDir, pages_ref, read_page};

/// A push of other pages may move the branch at any moment, and the edit is then made on top of it.
const MAX_ATTEMPTS: usize = 20;

pub fn commit(
    data: &DataDir,
    accounts: &Accounts,
    repo: &RepoId,
    user: &User,
    revision: &Revision,
    verb: &str,
) -> Result<()> {
    let no_pages = || Error::new(Code::NotFound, "this repository has no pages yet");
    let open = || data.pages(repo)?.ok_or_else(no_pages);
    // libgit2 reads this setting when it opens a repository.
    let mut config = open()?.0.config()?;
    if config.get_bool("core.fsyncObjectFiles").is_err() {
        config.set_bool("core.fsyncObjectFiles", true)?;
    }
    for _ in 0..MAX_ATTEMPTS {
        let (objects, head) = open()?;
        let old = read_page(&objects, head, revision.path)?;
        let new = revision.apply(old.as_deref())?;
        if old.as_ref() == Some(&new) {
            return Ok(());
        }
        let (tree, _) =
            write_tree(&objects, Some(Sha(head)), &[(revision.path.as_str(), Some(&new))])?;
        let (tree, parent) = (objects.find_tree(tree)?, objects.find_commit(head)?);
        let author = Signature::now(&user.name.replace(['<', '>'], ""), &user.email)?;
        let message = format!("{verb} {}{SKIP_CI}\n", revision.path.slug());
        let commit = objects.commit(None, &author, &author, &message, &tree, &[&parent])?;
        accounts.record_push(repo, user.id, &[commit])?;
        match objects.reference_matching(&pages_ref(), commit, true, head, "") {
            Err(error) if matches!(error.code(), ErrorCode::Modified | ErrorCode::Locked) => {}
            moved => {
                moved?;
                tracing::info!(%repo, user = user.email, head = %commit, "edited");
                return Ok(());
            }
        }
    }
    Err(Error::new(Code::Conflict, "many pushes are arriving, so nothing was saved; try again"))
}
