//! What an operator does to a data folder. All of it also works while the server runs.

use std::fs;
use std::path::{Path, PathBuf};

use ctx_base::{Code, Error, IoContext, Result, files};
use schemars::JsonSchema;
use serde::Serialize;

use crate::accounts::Accounts;
use crate::api::Person;
use crate::data::DataDir;
use crate::git_program;

#[derive(Serialize, JsonSchema)]
pub struct MintedToken {
    pub token: String,
    #[serde(flatten)]
    pub person: Person,
}

#[derive(Serialize, JsonSchema)]
pub struct Revoked {
    pub email: String,
    pub tokens: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct Copied {
    pub folder: PathBuf,
    pub repos: usize,
}

pub fn holds_accounts(data: &Path) -> bool {
    DataDir::open(data).is_ok()
}

/// Mints a token, and creates its person if they are new.
pub fn mint_token(
    data: &Path,
    email: &str,
    name: Option<&str>,
    label: &str,
) -> Result<MintedToken> {
    let accounts = DataDir::create(data)?.accounts()?;
    let user = accounts.ensure_user(email, name)?;
    Ok(MintedToken { token: accounts.mint_token(&user, label)?, person: user.person() })
}

/// Ends all tokens and browser sessions of a person.
pub fn revoke(data: &Path, email: &str) -> Result<Revoked> {
    let accounts = DataDir::open(data)?.accounts()?;
    let user = accounts.user_with_email(email)?;
    let user = user.ok_or_else(|| Error::new(Code::NotFound, format!("nobody here is {email}")))?;
    Ok(Revoked { tokens: accounts.revoke_all(&user)?, email: user.email })
}

/// Copies a data folder into a new one. A backup is a data folder too, so this also restores.
pub fn copy(from: &Path, to: &Path) -> Result<Copied> {
    let source = DataDir::open(from)?;
    if files::entries(to).any(|entry| entry.file_name() != "lost+found") {
        return Err(Error::usage("not empty; name a new or empty folder").within(to.display()));
    }
    if source.is_scratch(to) {
        let message = "the server empties this folder when it starts; name another";
        return Err(Error::usage(message).within(to.display()));
    }
    let repos = source.repo_ids()?;
    let target = DataDir::create(to)?;
    for repo in &repos {
        // Through a pack, unlike a copy of files, it is consistent during a push, and git checks
        // every object on the way.
        let mut clone = git_program::command();
        clone.args(["clone", "--quiet", "--bare", "--no-local", "--template="]);
        // Root often copies what the server's account owns. upload-pack runs nothing that a
        // repository's own configuration names.
        clone.arg("--upload-pack=git -c 'safe.directory=*' upload-pack");
        git_program::run(clone.arg(source.repo_dir(repo)).arg(target.repo_dir(repo)))
            .map_err(|error| error.within(repo))?;
    }
    // The accounts come last: they then know the pusher of every commit copied, and a copy that
    // was cut short is recognised by their absence.
    let draft = target.scratch_dir().join("accounts.db");
    Accounts::copy(&source.accounts_file(), &draft)?;
    fs::rename(&draft, target.accounts_file()).at(&draft)?;
    Ok(Copied { folder: target.root().to_owned(), repos: repos.len() })
}
