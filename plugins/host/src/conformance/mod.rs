//! The laws that every adapter must keep. `ctx adapter check` and CI run the same ones.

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
    pub law: &'static str,
    pub trial: Trial,
}

/// The breaches of a law, which are none if it is kept, or else why it could not be tried.
pub type Trial = Result<Vec<String>, String>;

/// Checks the laws that the manifest keeps by itself. It runs nothing.
pub fn check_manifest(subject: &Subject<'_>) -> Vec<Outcome> {
    let laws = [
        ("names are plain and unique", manifest::names(subject.manifest)),
        ("wiring is complete and portable", manifest::wiring(subject)),
        ("events have the fields they need", manifest::fields(subject)),
        ("replies carry their text and never allow", manifest::replies(subject.manifest)),
    ];
    laws.into_iter().map(|(law, breaches)| Outcome { law, trial: Ok(breaches) }).collect()
}

/// Checks every law. One that could be tried only in part has an outcome for each part.
pub fn check(subject: &Subject<'_>) -> Vec<Outcome> {
    const PAYLOADS: &str = "sample payloads are understood";
    let mut laws = vec![(PAYLOADS, fixtures::payloads(subject))];
    laws.extend(fixtures::events_without_samples(subject).map(|why| (PAYLOADS, Err(why))));
    laws.extend([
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
    let outcomes = laws.into_iter().map(|(law, trial)| Outcome { law, trial });
    check_manifest(subject).into_iter().chain(outcomes).collect()
}
