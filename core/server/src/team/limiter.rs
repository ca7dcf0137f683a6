//! Counts wrong tokens and keys by address.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use ctx_base::threads::lock;
use ctx_base::{Code, Error, Result};

const MAX_FAILURES: u32 = 20;
const WINDOW: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Limiter(Mutex<HashMap<String, Failures>>);

struct Failures {
    since: Instant,
    count: u32,
}

impl Limiter {
    pub fn check(&self, address: &str, now: Instant) -> Result<()> {
        let is_over =
            |failures: &Failures| failures.count >= MAX_FAILURES && now < failures.since + WINDOW;
        if lock(&self.0).get(address).is_some_and(is_over) {
            return Err(Error::new(Code::RateLimited, "too many failed attempts; wait a minute"));
        }
        Ok(())
    }

    pub fn note_failure(&self, address: &str, now: Instant) {
        tracing::warn!(address, "failed sign-in");
        let mut all = lock(&self.0);
        all.retain(|_, failures| now < failures.since + WINDOW);
        all.entry(address.to_owned()).or_insert(Failures { since: now, count: 0 }).count += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_failing_address_waits_and_only_for_a_minute() {
        let (limiter, now) = (Limiter::default(), Instant::now());
        for _ in 0..MAX_FAILURES {
            assert!(limiter.check("one", now).is_ok());
            limiter.note_failure("one", now);
        }
        assert!(limiter.check("one", now + WINDOW / 2).is_err());
        assert!(limiter.check("other", now).is_ok());
        assert!(limiter.check("one", now + WINDOW).is_ok());
    }
}
