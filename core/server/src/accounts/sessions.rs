//! Sign-ins of browsers. A cookie is a secret of its own, so no token is stored in a browser.

use ctx_base::Result;
use ctx_base::time::Time;
use rusqlite::params;

use super::{Accounts, Token, User};
use crate::secret;

pub const SESSION_SECONDS: i64 = 14 * 24 * 3600;

impl Accounts {
    /// Gives the value of the cookie.
    pub fn open_session(&self, user: &User, token: Option<&Token>) -> Result<String> {
        let cookie = secret::generate("")?;
        let now = Time::now().seconds();
        self.change(|db| {
            db.execute("DELETE FROM sessions WHERE expires_at <= ?", [now])?;
            let token = token.map(|token| token.id);
            let session = params![secret::hash(&cookie), user.id, token, now + SESSION_SECONDS];
            Ok(db.execute("INSERT INTO sessions VALUES (?, ?, ?, ?)", session)?)
        })?;
        Ok(cookie)
    }

    pub fn user_of_session(&self, cookie: &str) -> Result<Option<User>> {
        self.row(
            "SELECT id, name, email FROM users JOIN sessions ON user = id
             WHERE hash = ? AND expires_at > ?",
            params![secret::hash(cookie), Time::now()],
            User::from_row,
        )
    }

    pub fn close_session(&self, cookie: &str) -> Result<()> {
        self.db().execute("DELETE FROM sessions WHERE hash = ?", [secret::hash(cookie)])?;
        Ok(())
    }
}
