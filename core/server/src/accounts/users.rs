//! A person is known by their email address.

use ctx_base::{Code, Error, Result, text};
use rusqlite::{Row, params};

use super::{Accounts, MAX_LABEL_CHARS};
use crate::api::Person;

const MAX_EMAIL_BYTES: usize = 254;

#[derive(Clone, Debug)]
pub struct User {
    pub id: i64,
    pub name: String,
    pub email: String,
}

impl User {
    /// Reads a row that starts with a user's id, name and email.
    pub(super) fn from_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self { id: row.get(0)?, name: row.get(1)?, email: row.get(2)? })
    }

    pub fn person(&self) -> Person {
        Person { name: self.name.clone(), email: self.email.clone() }
    }
}

impl Accounts {
    /// The user with this address, who is created if need be. A name replaces the earlier one.
    pub fn ensure_user(&self, email: &str, name: Option<&str>) -> Result<User> {
        let email = email.trim();
        let mailbox = mailbox_of(email).ok_or_else(|| {
            Error::usage(format!("`{}` is not an email address", text::one_line(email, 80)))
        })?;
        // Git allows no angle brackets in an author's name.
        let name = name.map(|name| text::one_line(&name.replace(['<', '>'], ""), MAX_LABEL_CHARS));
        Ok(self.db().query_row(
            "INSERT INTO users (email, name) VALUES (?1, coalesce(?2, ?3))
             ON CONFLICT (email) DO UPDATE SET name = coalesce(?2, name)
             RETURNING id, name, email",
            params![email, name.filter(|name| !name.is_empty()), mailbox],
            User::from_row,
        )?)
    }

    /// The user behind a provider's subject. The first sign-in finds or creates them by an address
    /// that the provider has verified; later ones go by the subject alone.
    pub fn user_of_identity(&self, issuer: &str, subject: &str, person: &Person) -> Result<User> {
        let known = self.row(
            "SELECT id, name, email FROM users JOIN identities ON user = id
             WHERE issuer = ? AND subject = ?",
            [issuer, subject],
            User::from_row,
        )?;
        if let Some(user) = known {
            return Ok(user);
        }
        let existing = self.user_with_email(&person.email)?;
        let user =
            existing.map_or_else(|| self.ensure_user(&person.email, Some(&person.name)), Ok)?;
        let sql = "INSERT OR IGNORE INTO identities VALUES (?, ?, ?)";
        if self.db().execute(sql, params![issuer, subject, user.id])? == 0 {
            let message = format!("{} belongs to another account at this provider", user.email);
            return Err(Error::new(Code::Forbidden, message));
        }
        Ok(user)
    }

    pub fn user_with_email(&self, email: &str) -> Result<Option<User>> {
        self.row(
            "SELECT id, name, email FROM users WHERE email = ?",
            [email.trim()],
            User::from_row,
        )
    }
}

/// The part before the `@`, if the text can be an address.
fn mailbox_of(email: &str) -> Option<&str> {
    let is_odd = |c: char| c.is_whitespace() || c.is_control() || "<>".contains(c);
    let (mailbox, domain) = email.split_once('@')?;
    let is_whole = !mailbox.is_empty() && !domain.is_empty() && !domain.contains('@');
    (is_whole && email.len() <= MAX_EMAIL_BYTES && !email.contains(is_odd)).then_some(mailbox)
}
