//! Who belongs to which repository, and as what.

use ctx_base::time::Time;
use ctx_base::{Code, Error, Result, text};
use ctx_knowledge::credentials::RepoId;
use rusqlite::{OptionalExtension, params};

use super::{Accounts, User};
use crate::api::{Member, Repo, Role};

impl Accounts {
    /// A user's role, if it is enough. `None` if nobody has pushed to this id.
    pub fn authorize(&self, user: &User, repo: &RepoId, needed: Role) -> Result<Option<Role>> {
        let role: Option<Option<Role>> = self.row(
            "SELECT role FROM repos LEFT JOIN members ON repo = id AND user = ? WHERE id = ?",
            params![user.id, repo.as_str()],
            |row| row.get(0),
        )?;
        match role {
            None => Ok(None),
            Some(Some(role)) if role >= needed => Ok(Some(role)),
            Some(Some(role)) => {
                let message = format!("this needs the role {needed} in {repo}; yours is {role}");
                Err(Error::new(Code::Forbidden, message))
            }
            Some(None) => {
                let message = format!("you are not a member of {repo}; ask an owner for an invite");
                Err(Error::new(Code::Forbidden, message).advise("ctx join KEY"))
            }
        }
    }

    pub fn create_repo(&self, repo: &RepoId, owner: &User) -> Result<()> {
        self.change(|db| {
            db.execute("INSERT INTO repos VALUES (?)", [repo.as_str()])?;
            let member = params![repo.as_str(), owner.id, Role::Owner, Time::now()];
            db.execute("INSERT INTO members VALUES (?, ?, ?, ?)", member)?;
            Ok(())
        })
    }

    pub fn forget_repo(&self, repo: &RepoId) -> Result<()> {
        self.db().execute("DELETE FROM repos WHERE id = ?", [repo.as_str()])?;
        Ok(())
    }

    pub fn repos(&self, user: &User) -> Result<Vec<Repo>> {
        self.rows("SELECT repo, role FROM members WHERE user = ? ORDER BY repo", [user.id], |row| {
            Ok(Repo { id: row.get(0)?, role: row.get(1)? })
        })
    }

    pub fn members(&self, repo: &RepoId) -> Result<Vec<Member>> {
        self.rows(
            "SELECT name, email, role, joined_at FROM members JOIN users ON user = id
             WHERE repo = ? ORDER BY role != 'owner', role != 'writer', email",
            [repo.as_str()],
            |row| {
                let (name, email, role, joined_at) = row.try_into()?;
                Ok(Member { name, email, role, joined_at })
            },
        )
    }

    /// Gives a member another role, or removes them for `None`. An owner always remains.
    pub fn set_role(&self, repo: &RepoId, email: &str, role: Option<Role>) -> Result<()> {
        let repo = repo.as_str();
        self.change(|db| {
            let sql = "SELECT id FROM users JOIN members ON user = id WHERE repo = ? AND email = ?";
            let user = db.query_row(sql, [repo, email.trim()], |row| row.get(0)).optional()?;
            let user: i64 = user.ok_or_else(|| {
                let message = format!("{} is not a member of {repo}", text::one_line(email, 80));
                Error::new(Code::NotFound, message).advise("ctx members")
            })?;
            let member = params![repo, user];
            if role != Some(Role::Owner) {
                // They have seen these keys, and could use one under another address.
                db.execute("DELETE FROM invites WHERE repo = ? AND minted_by = ?", member)?;
            }
            if let Some(role) = role {
                let sql = "UPDATE members SET role = ? WHERE repo = ? AND user = ?";
                db.execute(sql, params![role, repo, user])?;
            } else {
                db.execute("DELETE FROM members WHERE repo = ? AND user = ?", member)?;
                let sql = "INSERT OR IGNORE INTO barred SELECT id, ?2 FROM invites WHERE repo = ?1";
                db.execute(sql, member)?;
            }
            let mut owners =
                db.prepare("SELECT 1 FROM members WHERE repo = ? AND role = 'owner'")?;
            if !owners.exists([repo])? {
                let message = format!("{repo} needs an owner; make someone else one first");
                return Err(
                    Error::new(Code::Conflict, message).advise("ctx members role EMAIL owner")
                );
            }
            Ok(())
        })
    }
}
