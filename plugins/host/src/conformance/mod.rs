//! The checks that every adapter must pass. `ctx adapter check` and CI run the same ones.

mod fixtures;
mod manifest;
mod wrappers;

use std::path::Path;

use ctx_plugin_api::Manifest;

use crate::conversation::Read;

/// The adapter under test.
pub struct Subject<'a> {
    pub manifest: &'a Manifest,
    /// The text of a file beside the manifest.
    pub file: &'a dyn Fn(&str) -> Option<String>,
    pub reader: Option<Read<'a>>,
    /// Its `fixtures/`, if the adapter is a folder at hand.
    pub fixtures: Option<&'a Path>,
}

pub struct Outcome {
    pub check: &'static str,
    pub failures: Failures,
}

/// What a check found wrong, which is nothing if it passed, or else why it could not be run.
pub type Failures = Result<Vec<String>, String>;

/// The checks that need only the manifest. They start no program.
pub fn check_manifest(subject: &Subject<'_>) -> Vec<Outcome> {
    let checks = [
        ("names are plain and unique", manifest::names(subject.manifest)),
        ("wiring is complete and portable", manifest::wiring(subject)),
        ("events have the fields they need", manifest::fields(subject)),
        ("replies carry their text and never allow", manifest::replies(subject.manifest)),
    ];
    checks.into_iter().map(|(check, failures)| Outcome { check, failures: Ok(failures) }).collect()
}

/// Runs every check. One that could be run only in part has an outcome for each part.
pub fn check(subject: &Subject<'_>) -> Vec<Outcome> {
    const PAYLOADS: &str = "sample payloads are understood";
    let mut checks = vec![(PAYLOADS, fixtures::payloads(subject))];
    checks.extend(fixtures::events_without_samples(subject).map(|why| (PAYLOADS, Err(why))));
    checks.extend([
        (
            "hook lines pass the payload through the agent's wrappers",
            wrappers::lines_pass_the_payload(subject.manifest),
        ),
        ("the reader survives nonsense", fixtures::nonsense(subject)),
        (
            "sample transcripts give their turns, in batches and when torn",
            fixtures::transcripts(subject),
        ),
    ]);
    let outcomes = checks.into_iter().map(|(check, failures)| Outcome { check, failures });
    check_manifest(subject).into_iter().chain(outcomes).collect()
}
