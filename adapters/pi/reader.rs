//! pi's entries form a tree. They are read in the order of writing: what was said on a branch
//! that was left stays said.

use std::io;

use ctx_plugin_api::transcript::{Batch, Reading};

pub fn read(reading: &Reading) -> io::Result<Batch> {
    crate::entries::read(reading, &["write", "edit"])
}
