//! Lines up the clients that push to one repository. A push is a compare-and-swap, so of fifty at
//! once one wins and the rest start over, again and again. Here a client that asks where the branch
//! is waits for its turn, and keeps it long enough to catch up and push. A turn only saves work:
//! nothing is lost without one.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ctx_base::threads::lock;
use ctx_knowledge::credentials::RepoId;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};

/// A client may leave without pushing, as it does after a conflict.
const LONGEST_TURN: Duration = Duration::from_secs(2);
/// Within the 45 seconds that a client gives git. Those who give up waiting only add to the load.
const LONGEST_WAIT: Duration = Duration::from_secs(35);

/// For each repository, a queue that lets one through at a time.
#[derive(Default)]
pub struct RepoQueues(Mutex<HashMap<RepoId, Arc<Semaphore>>>);

impl RepoQueues {
    pub fn of(&self, repo: &RepoId) -> Arc<Semaphore> {
        let mut queues = lock(&self.0);
        queues.retain(|_, queue| Arc::strong_count(queue) > 1);
        Arc::clone(queues.entry(repo.clone()).or_insert_with(|| Arc::new(Semaphore::new(1))))
    }
}

/// A repository, and the name that one run of `ctx` gave itself.
pub type Client = (RepoId, String);

#[derive(Default)]
pub struct PushTurns {
    queues: RepoQueues,
    holders: Arc<Mutex<HashMap<Client, Arc<OwnedSemaphorePermit>>>>,
}

impl PushTurns {
    pub async fn wait(&self, client: Client) {
        if lock(&self.holders).contains_key(&client) {
            return;
        }
        let Ok(Ok(turn)) = timeout(LONGEST_WAIT, self.queues.of(&client.0).acquire_owned()).await
        else {
            return;
        };
        let (turn, holders) = (Arc::new(turn), Arc::clone(&self.holders));
        let this_turn = Arc::downgrade(&turn);
        lock(&holders).insert(client.clone(), turn);
        tokio::spawn(async move {
            sleep(LONGEST_TURN).await;
            let mut holders = lock(&holders);
            if this_turn.strong_count() > 0 {
                holders.remove(&client);
            }
        });
    }

    pub fn end(&self, client: &Client) {
        lock(&self.holders).remove(client);
    }
}
