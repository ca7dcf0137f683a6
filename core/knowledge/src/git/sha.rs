//! The id of a git object.

use std::fmt;
use std::str::FromStr;

use ctx_base::{Error, Logged, Result};
use git2::Oid;
use schemars::JsonSchema;
use serde_with::{DeserializeFromStr, SerializeDisplay};

/// A whole commit or blob id, of SHA-1 or SHA-256. It prints and serializes as hex.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, SerializeDisplay, DeserializeFromStr, JsonSchema,
)]
#[schemars(with = "String", extend("pattern" = "^([0-9a-f]{40}|[0-9a-f]{64})$"))]
pub struct Sha(pub Oid);

impl Sha {
    /// The first digits, for people.
    pub fn short(self) -> String {
        hex::encode(&self.0.as_bytes()[..4])
    }

    /// Whether `digits`, in either letter case, is this id or its start.
    pub fn starts_with(self, digits: &str) -> bool {
        self.to_string().starts_with(&digits.to_ascii_lowercase())
    }

    /// Checks that a person's argument could name a commit.
    pub fn check_prefix(digits: &str) -> Result<()> {
        if (7..=64).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Ok(());
        }
        let message = format!("{digits:?} is not a commit id, which has 7 to 64 hex digits");
        Err(Error::usage(message).advise("ctx log"))
    }
}

impl FromStr for Sha {
    type Err = Error;

    fn from_str(digits: &str) -> Result<Self> {
        let mut buffer = [0; 32];
        let bytes = &mut buffer[..if digits.len() == 64 { 32 } else { 20 }];
        hex::decode_to_slice(digits, bytes)
            .map_err(|_| Error::internal(format!("{digits:?} is not a git object id")))?;
        Ok(Self(Oid::from_bytes(bytes)?))
    }
}

impl fmt::Display for Sha {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Spelled on the stack: a status prints tens of thousands.
        let (mut buffer, bytes) = ([0; 64], self.0.as_bytes());
        let digits = &mut buffer[..bytes.len() * 2];
        hex::encode_to_slice(bytes, digits).logged();
        formatter.write_str(str::from_utf8(digits).unwrap_or_default())
    }
}
