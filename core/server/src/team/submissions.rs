//! Remembers which forms were sent, so that a double click or a reload does not act twice.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use ctx_base::Result;
use ctx_base::threads::lock;

use crate::accounts::User;
use crate::secret;

/// A browser shows only the answer to the second click, so that one must repeat the first.
const DOUBLE_CLICK: Duration = Duration::from_secs(2);
const REMEMBERED_FOR: Duration = Duration::from_secs(24 * 3600);

#[derive(Default)]
pub struct Submissions(Mutex<HashMap<(i64, String), Submission>>);

struct Submission {
    at: Instant,
    outcome: Option<String>,
}

impl Submissions {
    /// Does a form's work once for each `id`. A later repeat gives `None`, as the outcome may be a
    /// secret that is shown only once.
    pub fn once(
        &self,
        user: &User,
        id: &str,
        work: impl FnOnce() -> Result<String>,
    ) -> Result<Option<String>> {
        if id.is_empty() {
            return work().map(Some);
        }
        let mut sent = lock(&self.0);
        sent.retain(|_, submission| {
            submission.outcome.take_if(|_| submission.at.elapsed() > DOUBLE_CLICK);
            submission.at.elapsed() < REMEMBERED_FOR
        });
        let key = (user.id, secret::hash(id));
        if let Some(earlier) = sent.get(&key) {
            return Ok(earlier.outcome.clone());
        }
        let outcome = Some(work()?);
        sent.insert(key, Submission { at: Instant::now(), outcome: outcome.clone() });
        Ok(outcome)
    }
}
