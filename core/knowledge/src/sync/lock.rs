//! One sync at a time in a project. The system frees the lock when its holder dies, so none is
//! ever stale.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::time::{Duration, Instant};
use std::{env, process, thread};

use ctx_base::time::Time;
use ctx_base::{Code, Error, IoContext, Logged, Result, files, system};
use serde::{Deserialize, Serialize};

use crate::Project;

const DEFAULT_WAIT: Duration = Duration::from_secs(10);

pub(super) struct Lock {
    _held: File,
}

#[derive(Serialize, Deserialize)]
struct Holder {
    pid: u32,
    host: String,
    command: String,
    started_at: Time,
}

impl Lock {
    pub fn wait(project: &Project, command: &str) -> Result<Self> {
        let wait = system::env_duration("CONTEXO_LOCK_TIMEOUT").unwrap_or(DEFAULT_WAIT);
        let started = Instant::now();
        loop {
            match Self::try_acquire(project, command)? {
                Some(lock) => return Ok(lock),
                None if started.elapsed() >= wait => return Err(busy(project)),
                None => thread::sleep(Duration::from_millis(10)),
            }
        }
    }

    pub fn try_acquire(project: &Project, command: &str) -> Result<Option<Self>> {
        let path = project.create_sync_dir()?.join("lock");
        let mut file = files::open_private(&path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(error).at(&path),
        }
        // Only for the message that a second run prints.
        let holder = serde_json::to_vec(&Holder::new(process::id(), command))?;
        file.write_all(&holder).and_then(|()| file.set_len(holder.len() as u64)).logged();
        Ok(Some(Self { _held: file }))
    }
}

impl Holder {
    fn new(pid: u32, command: &str) -> Self {
        let host = (env::var("HOSTNAME").or_else(|_| env::var("COMPUTERNAME")).logged())
            .or_else(|| fs::read_to_string("/etc/hostname").ok());
        let host = host.as_deref().unwrap_or("localhost").trim().to_owned();
        Self { pid, host, command: command.to_owned(), started_at: Time::now() }
    }
}

fn busy(project: &Project) -> Error {
    let holder = fs::read(project.sync_dir().join("lock")).unwrap_or_default();
    let Holder { pid, host, command, started_at } =
        serde_json::from_slice(&holder).unwrap_or_else(|_| Holder::new(0, "sync"));
    let message =
        format!("another ctx is syncing ({command}, process {pid}); try again in a moment");
    (Error::new(Code::Busy, message).detail("pid", pid).detail("host", host))
        .detail("command", command)
        .detail("started_at", started_at)
}
