//! The checks that run an adapter on its samples: `hooks.jsonl`, and each transcript that has a
//! `<its name>.turns.json` beside it.

use std::error::Error;
use std::fs;
use std::path::Path;

use ctx_plugin_api::events::Moment;
use ctx_plugin_api::transcript::{Reading, Turn};
use ctx_plugin_api::{Manifest, json};
use serde::Deserialize;
use serde_json::Value;

use super::{Failures, Subject};
use crate::conversation::{Batches, Read, ReadError};

const EXPECTED: &str = ".turns.json";
const NO_FOLDER: &str = "the samples of a built-in adapter are only in its folder in the source";
const NO_READER: &str = "the adapter has no transcript reader";

#[derive(Deserialize)]
struct Sample {
    event: String,
    payload: Value,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Expected {
    user: String,
    assistant: String,
    #[serde(default)]
    files: Vec<String>,
}

pub fn payloads(subject: &Subject<'_>) -> Failures {
    let failures = samples(subject)?.into_iter().filter_map(|(number, sample)| {
        let failure = match sample {
            Ok(sample) => format!("found no {}", missing(subject.manifest, &sample)?),
            Err(error) => error.to_string(),
        };
        Some(format!("hooks.jsonl:{number}: {failure}"))
    });
    Ok(failures.collect())
}

/// Names the events that [`payloads`] could not try, if it could try others.
pub fn events_without_samples(subject: &Subject<'_>) -> Option<String> {
    let samples = samples(subject).ok()?;
    let sampled: Vec<_> = samples.into_iter().filter_map(|(_, sample)| sample.ok()).collect();
    let names = subject.manifest.wired_events().map(|event| event.name.as_str());
    let lacking: Vec<_> =
        names.filter(|name| sampled.iter().all(|sample| sample.event != *name)).collect();
    (!lacking.is_empty())
        .then(|| format!("fixtures/hooks.jsonl has no sample of {}", lacking.join(", ")))
}

/// The samples with their line numbers, or why none can be tried.
fn samples(subject: &Subject<'_>) -> Result<Vec<(usize, serde_json::Result<Sample>)>, String> {
    if subject.manifest.events.is_empty() {
        return Err("the adapter has no events".into());
    }
    let text = fs::read_to_string(subject.fixtures.ok_or(NO_FOLDER)?.join("hooks.jsonl"))
        .map_err(|error| format!("fixtures/hooks.jsonl cannot be read: {error}"))?;
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let samples: Vec<_> =
        lines.map(|(number, line)| (number, json::parse::<Sample>(line.as_bytes()))).collect();
    let is_used = |sample: &Sample| subject.manifest.event(&sample.event).is_some();
    // The skeleton's samples prove nothing about an adapter with other events.
    if samples.iter().all(|(_, sample)| sample.as_ref().is_ok_and(|sample| !is_used(sample))) {
        return Err("no line of fixtures/hooks.jsonl names an event of the manifest".into());
    }
    Ok(samples)
}

/// A recording may hold events that the manifest does not use. Those are passed over.
fn missing(manifest: &Manifest, Sample { event, payload }: &Sample) -> Option<&'static str> {
    let (event, fields) = (manifest.event(event)?, &manifest.payload);
    let lacks = |field: &ctx_plugin_api::payload::Field| field.text(payload).is_none();
    match event.is {
        _ if lacks(&fields.session) => Some("`session`"),
        Moment::Prompt if lacks(&fields.prompt) => Some("`prompt`"),
        Moment::TurnEnd if lacks(&fields.answer) && lacks(&fields.transcript) => {
            Some("`answer` or `transcript`")
        }
        Moment::BeforeTool | Moment::AfterTool => {
            let mut known = manifest.tools.shell.iter().chain(&manifest.tools.edit);
            let name = fields.tool.text(payload);
            let matters =
                event.tool.is_some() || name.is_none_or(|name| known.any(|known| *known == name));
            let call = fields.tool_call(&manifest.tools, event, payload);
            (matters && call.is_none()).then_some("`tool` with its `command` or `paths`")
        }
        _ => None,
    }
}

/// A reader may report an error for such a file, but must not crash, hang or make up turns.
pub fn nonsense(subject: &Subject<'_>) -> Failures {
    let read = subject.reader.ok_or(NO_READER)?;
    let samples: [(&str, &[u8]); 2] =
        [("an empty file", b""), ("nonsense", b"\xff\0{\n[1]\nnull\n{\"a\":")];
    let failures = samples.into_iter().filter_map(|(name, bytes)| {
        match with_copy(Path::new("sample.jsonl"), bytes, |path| {
            turns(subject, read, path, u64::MAX)
        }) {
            Ok(turns) if turns.is_empty() => None,
            Ok(_) => Some(format!("it found turns in {name}")),
            Err(ReadError::BadFile(_)) => None,
            Err(problem) => Some(format!("on {name} it {problem}")),
        }
    });
    Ok(failures.collect())
}

pub fn transcripts(subject: &Subject<'_>) -> Failures {
    let (read, folder) = (subject.reader.ok_or(NO_READER)?, subject.fixtures.ok_or(NO_FOLDER)?);
    let names = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let mut names: Vec<_> =
        names.filter_map(|name| Some(name.to_str()?.strip_suffix(EXPECTED)?.to_owned())).collect();
    if names.is_empty() {
        return Err(format!("no transcript in fixtures/ has a NAME{EXPECTED} beside it"));
    }
    names.sort();
    let failures = names.iter().filter_map(|name| {
        let failure = transcript(subject, read, &folder.join(name)).err()?;
        Some(format!("{name}: {failure}"))
    });
    Ok(failures.collect())
}

fn transcript(subject: &Subject<'_>, read: Read<'_>, path: &Path) -> Result<(), Box<dyn Error>> {
    let expected: Vec<Expected> = json::parse(&fs::read(format!("{}{EXPECTED}", path.display()))?)?;
    let whole = turns(subject, read, path, u64::MAX)?;
    let plain =
        |turn: Turn| Expected { user: turn.user, assistant: turn.assistant, files: turn.files };
    let found: Vec<_> = whole.iter().cloned().map(plain).collect();
    if let Some(index) =
        (0..found.len().max(expected.len())).find(|&index| found.get(index) != expected.get(index))
    {
        let (number, found, expected) = (index + 1, found.get(index), expected.get(index));
        return Err(format!("turn {number} is {found:?}, and should be {expected:?}").into());
    }
    if turns(subject, read, path, 1)? != whole {
        return Err("reading it in small batches gives other turns, or other ids".into());
    }
    if path.extension().is_some_and(|ending| ending == "jsonl") {
        let mut torn = fs::read(path)?;
        torn.extend(b"\n{\"torn\":\"half a li");
        if with_copy(path, &torn, |copy| turns(subject, read, copy, u64::MAX))? != whole {
            return Err("a torn last line changes its turns".into());
        }
    }
    Ok(())
}

fn turns(
    subject: &Subject<'_>,
    read: Read<'_>,
    path: &Path,
    budget: u64,
) -> Result<Vec<Turn>, ReadError> {
    let reading = Reading { path: path.to_owned(), budget, ..Reading::default() };
    let batches: Result<Vec<_>, _> =
        Batches::new(read, &subject.manifest.wording, reading).collect();
    Ok(batches?.into_iter().flat_map(|batch| batch.turns).collect())
}

fn with_copy<T>(
    like: &Path,
    bytes: &[u8],
    run: impl Fn(&Path) -> Result<T, ReadError>,
) -> Result<T, ReadError> {
    let folder = tempfile::tempdir().map_err(ReadError::Process)?;
    let copy = folder.path().join(like.file_name().unwrap_or_default());
    fs::write(&copy, bytes).map_err(ReadError::Process)?;
    run(&copy)
}
