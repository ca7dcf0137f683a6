//! Sharing pages: the real binary, real git, and remotes that misbehave.

mod clones;
mod concurrency;
mod contract;
mod from_contexo;
mod handshakes;
mod harness;
mod history;
mod merging;
#[cfg(unix)]
mod outbox;
mod privacy;
mod purge;
mod removing;
mod renames;
mod unasked;

#[cfg(unix)]
mod crashes;
#[cfg(unix)]
mod gitea;
#[cfg(target_os = "linux")]
mod prompts;
#[cfg(unix)]
mod remotes;
#[cfg(target_os = "linux")]
mod ssh;
