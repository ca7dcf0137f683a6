//! What every test shares.

pub mod hooks;
mod mcp;
pub mod rig;
mod run;
mod samples;
mod schema;
pub mod tools;
mod world;

use std::fs;
use std::path::{Path, PathBuf};

pub use mcp::Mcp;
pub use run::Run;
pub use samples::{USE_PNPM, token};
use serde_json::Value;
pub use world::{Person, World};

/// Settings for a property test that gives the same cases on every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}

/// A file of the repository.
pub fn repo_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// One of the files in `tests/cases`.
pub fn cases(name: &str) -> Value {
    serde_json::from_slice(&fs::read(repo_file(&format!("tests/cases/{name}.json"))).unwrap())
        .unwrap()
}

/// One text field of each item in a list.
#[track_caller]
pub fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    let items = list.as_array().unwrap_or_else(|| panic!("no list of `{field}`: {list}"));
    items.iter().map(|item| item[field].as_str().unwrap()).collect()
}

/// Every file below a folder, in order.
pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths
        .flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] })
        .collect();
    files.sort();
    files
}
