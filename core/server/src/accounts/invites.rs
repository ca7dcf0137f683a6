//! Keys that make their holders members, until they expire or are revoked.

use ctx_base::time::Time;
use ctx_base::{Code, Error, Result, text};
use ctx_knowledge::credentials::RepoId;
use rusqlite::{OptionalExtension, Row, params};

use super::{Accounts, MAX_LABEL_CHARS, User};
use crate::api::{INVITE_PREFIX, Invite, InviteRequest, MintedInvite, Repo, Role};
use crate::secret;

const MAX_INVITE_DAYS: i64 = 90;
const COLUMNS: &str = "id, role, label, expires_at, uses";

impl Accounts {
    pub fn mint_invite(
        &self,
        repo: &RepoId,
        by: &User,
        asked: &InviteRequest,
    ) -> Result<MintedInvite> {
        if !(1..=MAX_INVITE_DAYS * 24 * 3600).contains(&asked.expires_in_seconds) {
            return Err(Error::usage(format!(
                "an invite lasts from 1 second to {MAX_INVITE_DAYS} days"
            )));
        }
        let key = secret::generate(INVITE_PREFIX)?;
        let label = text::one_line(&asked.label, MAX_LABEL_CHARS);
        let expires_at = Time::now().seconds() + asked.expires_in_seconds;
        let invite = self.db().query_row(
            &format!(
                "INSERT INTO invites (repo, hash, role, label, minted_by, expires_at)
                 VALUES (?, ?, ?, ?, ?, ?) RETURNING {COLUMNS}"
            ),
            params![repo.as_str(), secret::hash(&key), asked.role, label, by.id, expires_at],
            invite_from_row,
        )?;
        Ok(MintedInvite { key, invite })
    }

    pub fn invites(&self, repo: &RepoId) -> Result<Vec<Invite>> {
        let sql = format!("SELECT {COLUMNS} FROM invites WHERE repo = ? ORDER BY id DESC");
        self.rows(&sql, [repo.as_str()], invite_from_row)
    }

    pub fn revoke_invite(&self, repo: &RepoId, id: i64) -> Result<()> {
        let sql = "DELETE FROM invites WHERE repo = ? AND id = ?";
        if self.db().execute(sql, params![repo.as_str(), id])? == 0 {
            let message = format!("{repo} has no invite {id}");
            return Err(Error::new(Code::NotFound, message).advise("ctx invite list"));
        }
        Ok(())
    }

    /// The repository that a key opens to this user, if any. A member keeps the role they have.
    pub fn join(&self, user: &User, key: &str) -> Result<Option<Repo>> {
        let now = Time::now();
        self.change(|db| {
            let invite = db.query_row(
                "SELECT id, repo, role FROM invites WHERE hash = ? AND expires_at > ?
                 AND NOT EXISTS (SELECT 1 FROM barred WHERE invite = id AND user = ?)",
                params![secret::hash(key.trim()), now, user.id],
                |row| <(i64, String, Role)>::try_from(row),
            );
            let Some((invite, repo, role)) = invite.optional()? else {
                return Ok(None);
            };
            let sql = "INSERT OR IGNORE INTO members VALUES (?, ?, ?, ?)";
            if db.execute(sql, params![repo, user.id, role, now])? == 1 {
                db.execute("UPDATE invites SET uses = uses + 1 WHERE id = ?", [invite])?;
            }
            let sql = "SELECT role FROM members WHERE repo = ? AND user = ?";
            let role = db.query_row(sql, params![repo, user.id], |row| row.get(0))?;
            Ok(Some(Repo { id: repo, role }))
        })
    }
}

fn invite_from_row(row: &Row) -> rusqlite::Result<Invite> {
    let (id, role, label, expires_at, uses) = row.try_into()?;
    Ok(Invite { id, role, label, expires_at, expired: expires_at <= Time::now(), uses })
}
