//! Personal tokens. Only their hashes are kept.

use ctx_base::time::Time;
use ctx_base::{Code, Error, Result, text};
use rusqlite::params;

use super::{Accounts, MAX_LABEL_CHARS, User};
use crate::api::TOKEN_PREFIX;
use crate::secret;

/// A token's last use is noted this often, so that reading does not wait for the disk.
const NOTE_USE_SECONDS: i64 = 300;

pub struct Token {
    pub id: i64,
    pub label: String,
    pub created_at: Time,
    pub last_use: Option<TokenUse>,
}

pub struct TokenUse {
    pub at: Time,
    pub address: String,
}

impl Token {
    fn from_row(row: &rusqlite::Row) -> rusqlite::Result<Self> {
        let last_use = Option::zip(row.get("used_at")?, row.get("used_from")?);
        Ok(Self {
            id: row.get("token")?,
            label: row.get("label")?,
            created_at: row.get("created_at")?,
            last_use: last_use.map(|(at, address)| TokenUse { at, address }),
        })
    }

    pub fn was_last_used_from(&self, address: &str) -> bool {
        self.last_use.as_ref().is_some_and(|last| last.address == address)
    }
}

const TOKENS_WITH_USERS: &str = "
    SELECT users.id, name, email, tokens.id AS token, label, created_at, used_at, used_from
    FROM tokens JOIN users ON user = users.id";

impl Accounts {
    pub fn mint_token(&self, user: &User, label: &str) -> Result<String> {
        let token = secret::generate(TOKEN_PREFIX)?;
        let label = text::one_line(label, MAX_LABEL_CHARS);
        self.db().execute(
            "INSERT INTO tokens (user, hash, label, created_at) VALUES (?, ?, ?, ?)",
            params![user.id, secret::hash(&token), label, Time::now()],
        )?;
        Ok(token)
    }

    pub fn find_token(&self, token: &str) -> Result<Option<(User, Token)>> {
        self.row(&format!("{TOKENS_WITH_USERS} WHERE hash = ?"), [secret::hash(token)], |row| {
            Ok((User::from_row(row)?, Token::from_row(row)?))
        })
    }

    pub fn note_token_use(&self, token: &Token, address: &str) -> Result<()> {
        let now = Time::now();
        let is_recent = |last: &TokenUse| now.seconds() - last.at.seconds() < NOTE_USE_SECONDS;
        if !(token.was_last_used_from(address) && token.last_use.as_ref().is_some_and(is_recent)) {
            let sql = "UPDATE tokens SET used_at = ?, used_from = ? WHERE id = ?";
            self.db().execute(sql, params![now, address, token.id])?;
        }
        Ok(())
    }

    pub fn tokens(&self, user: &User) -> Result<Vec<Token>> {
        let sql = format!("{TOKENS_WITH_USERS} WHERE user = ? ORDER BY tokens.id DESC");
        self.rows(&sql, [user.id], Token::from_row)
    }

    pub fn revoke_token(&self, user: &User, id: i64) -> Result<()> {
        match self.db().execute("DELETE FROM tokens WHERE user = ? AND id = ?", [user.id, id])? {
            0 => Err(Error::new(Code::NotFound, format!("you have no token {id}"))),
            _ => Ok(()),
        }
    }

    /// Ends every token and browser session of a person, and says how many tokens there were.
    pub fn revoke_all(&self, user: &User) -> Result<usize> {
        self.change(|db| {
            db.execute("DELETE FROM sessions WHERE user = ?", [user.id])?;
            Ok(db.execute("DELETE FROM tokens WHERE user = ?", [user.id])?)
        })
    }
}
