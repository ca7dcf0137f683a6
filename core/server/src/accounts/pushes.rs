//! The record of who really pushed each commit.

use ctx_base::Result;
use ctx_base::time::Time;
use ctx_knowledge::credentials::RepoId;
use git2::Oid;
use rusqlite::params;

use super::{Accounts, User};

impl Accounts {
    /// Called before the branch moves, so that no crash leaves a commit without a pusher. A record
    /// of a push that then failed gives way to whoever does deliver the commit.
    pub fn record_push(&self, repo: &RepoId, user_id: i64, commits: &[Oid]) -> Result<()> {
        self.change(|db| {
            let mut insert = db.prepare("INSERT OR REPLACE INTO pushes VALUES (?, ?, ?, ?)")?;
            for commit in commits {
                insert.execute(params![repo.as_str(), commit.to_string(), user_id, Time::now()])?;
            }
            Ok(())
        })
    }

    pub fn pusher(&self, repo: &RepoId, sha: &str) -> Result<Option<User>> {
        self.row(
            "SELECT id, name, email FROM users JOIN pushes ON user = id WHERE repo = ? AND sha = ?",
            [repo.as_str(), sha],
            User::from_row,
        )
    }
}
