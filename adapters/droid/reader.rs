//! Droid also writes its hooks' runs and its reminders as messages, which have a `visibility`.

use std::io;

use ctx_plugin_api::transcript::{Batch, Reading};

pub fn read(reading: &Reading) -> io::Result<Batch> {
    crate::entries::read(reading, &["Create", "Edit", "MultiEdit", "ApplyPatch"])
}
