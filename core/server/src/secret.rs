//! Tokens, keys and cookies. They hold 256 random bits, so a fast hash is enough to store them.

use ctx_base::{Error, Result, text};

pub fn generate(prefix: &str) -> Result<String> {
    Ok(format!("{prefix}{}", hex::encode(random_bytes::<32>()?)))
}

pub fn random_bytes<const COUNT: usize>() -> Result<[u8; COUNT]> {
    let mut bytes = [0; COUNT];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::internal(format!("no random numbers: {error}")))?;
    Ok(bytes)
}

pub fn hash(secret: &str) -> String {
    text::sha256(secret)
}

/// Compares hashes, so that the time taken says nothing about the secret.
pub fn same(one: &str, other: &str) -> bool {
    hash(one) == hash(other)
}
