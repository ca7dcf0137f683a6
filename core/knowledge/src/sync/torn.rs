//! Tells a page that a power cut left unfinished from one that a person shortened.
//!
//! A large pull does not wait for the disk. It gives each file the time of its base instead, to
//! the whole second. Any save changes that time, and a power cut does not.

use std::time::{Duration, SystemTime};

use ctx_base::files;

use super::ledger::Base;
use super::session::{Session, base_bytes};
use crate::page::PagePath;
use crate::store;

/// The modification time of a file that was written from `base` and not flushed.
pub(super) fn mark(base: &Base) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(base.synced_at.seconds().unsigned_abs())
}

/// For a file that differs from its base: nobody has saved it since it was pulled, and it holds
/// nothing that the base lacks, so writing it again loses nothing.
pub(super) fn is_torn(session: &Session, path: &PagePath, base: &Base) -> bool {
    let Session { project, transport, .. } = session;
    if files::modified(&project.page_file(path)) != Some(mark(base)) {
        return false;
    }
    let Ok(Some(kept)) = store::read_bytes(project, path) else { return false };
    base_bytes(project, &transport.repo, path, base).is_some_and(|whole| is_remnant(&kept, &whole))
}

/// What never reached the disk is missing from the end, or reads as zeros.
fn is_remnant(kept: &[u8], whole: &[u8]) -> bool {
    kept.len() <= whole.len()
        && kept.iter().zip(whole).all(|(kept, meant)| kept == meant || *kept == 0)
}
