//! Runs of `ctx login` that wait for approval in a browser. The terminal asks for its token with
//! a key of its own, so the token passes through no URL, and the browser may be on another machine.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use ctx_base::threads::lock;
use ctx_base::{Code, Error, Result};

use crate::api::WaitingLogin;
use crate::secret;

const LIFETIME: Duration = Duration::from_secs(600);
const MAX_WAITING: usize = 1000;
const MAX_WAITING_PER_ADDRESS: usize = 20;
/// Without vowels, and without signs that look alike.
const CODE_LETTERS: &[u8; 16] = b"BCDFGHJKLMNPRSTX";

/// By their codes.
#[derive(Default)]
pub struct Logins(Mutex<HashMap<String, Login>>);

struct Login {
    key_hash: String,
    address: String,
    started: Instant,
    token: Option<String>,
}

impl Logins {
    pub fn start(&self, address: String) -> Result<WaitingLogin> {
        let letter = |byte: u8| char::from(CODE_LETTERS[usize::from(byte) % CODE_LETTERS.len()]);
        let mut code: String = secret::random_bytes::<8>()?.map(letter).iter().collect();
        code.insert(4, '-');
        let key = secret::generate("")?;
        let mut logins = self.current();
        let from_there = logins.values().filter(|login| login.address == address).count();
        if logins.len() >= MAX_WAITING
            || from_there >= MAX_WAITING_PER_ADDRESS
            || logins.contains_key(&code)
        {
            return Err(Error::new(
                Code::RateLimited,
                "too many logins are waiting; try again later",
            ));
        }
        let login =
            Login { key_hash: secret::hash(&key), address, started: Instant::now(), token: None };
        logins.insert(code.clone(), login);
        Ok(WaitingLogin { code, key })
    }

    /// Where a login that still waits was started.
    pub fn address_of(&self, code: &str) -> Result<String> {
        Ok(waiting(&mut self.current(), code)?.address.clone())
    }

    pub fn approve(&self, code: &str, mint: impl FnOnce() -> Result<String>) -> Result<()> {
        let mut logins = self.current();
        let login = waiting(&mut logins, code)?;
        login.token = Some(mint()?);
        Ok(())
    }

    pub fn deny(&self, code: &str) -> Result<()> {
        let mut logins = self.current();
        waiting(&mut logins, code)?;
        logins.remove(code);
        Ok(())
    }

    /// The token of an approved login, once.
    pub fn collect(&self, key: &str) -> Result<Option<String>> {
        let key_hash = secret::hash(key);
        let mut logins = self.current();
        let found = logins.iter().find(|(_, login)| login.key_hash == key_hash);
        let (code, token) =
            found.map(|(code, login)| (code.clone(), login.token.clone())).ok_or_else(|| {
                Error::new(
                    Code::AuthRejected,
                    "the login was denied, or nobody approved it in time",
                )
            })?;
        if token.is_some() {
            logins.remove(&code);
        }
        Ok(token)
    }

    fn current(&self) -> MutexGuard<'_, HashMap<String, Login>> {
        let mut logins = lock(&self.0);
        logins.retain(|_, login| login.started.elapsed() < LIFETIME);
        logins
    }
}

fn waiting<'a>(logins: &'a mut HashMap<String, Login>, code: &str) -> Result<&'a mut Login> {
    logins.get_mut(code).filter(|login| login.token.is_none()).ok_or_else(|| {
        Error::new(Code::NotFound, "no terminal is waiting with this code").advise("ctx login")
    })
}
