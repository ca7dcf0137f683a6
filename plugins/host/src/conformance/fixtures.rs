//! The laws that run an adapter on its samples: `hooks.jsonl`, and each transcript that has a
//! `<its name>.turns.json` beside it.

use std::error::Error;
use std::fs;
use std::path::Path;

use ctx_plugin_api::events::Moment;
use ctx_plugin_api::transcript::{Reading, Turn};
use ctx_plugin_api::{Manifest, json};
use serde::Deserialize;
use serde_json::Value;

use super::Subject;
use crate::conversation::{Batches, Read, ReadError};

const EXPECTED: &str = ".turns.json";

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

pub fn payloads(subject: &Subject<'_>) -> Option<Vec<String>> {
    let samples = fs::read_to_string(subject.fixtures?.join("hooks.jsonl")).ok()?;
    let lines = (1..).zip(samples.lines()).filter(|(_, line)| !line.trim().is_empty());
    let is_used = |sample: Sample| subject.manifest.event(&sample.event).is_some();
    // The skeleton's samples prove nothing about an adapter with other events.
    lines.clone().find(|(_, line)| json::parse(line.as_bytes()).map_or(true, is_used))?;
    let breaches = lines.filter_map(|(number, line)| {
        let breach = match json::parse(line.as_bytes()) {
            Ok(sample) => format!("found no {}", missing(subject.manifest, &sample)?),
            Err(error) => error.to_string(),
        };
        Some(format!("hooks.jsonl:{number}: {breach}"))
    });
    Some(breaches.collect())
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
pub fn nonsense(subject: &Subject<'_>) -> Option<Vec<String>> {
    let read = subject.reader?;
    let samples: [(&str, &[u8]); 2] =
        [("an empty file", b""), ("nonsense", b"\xff\0{\n[1]\nnull\n{\"a\":")];
    let breaches = samples.into_iter().filter_map(|(name, bytes)| {
        match with_copy(Path::new("sample.jsonl"), bytes, |path| {
            turns(subject, read, path, u64::MAX)
        }) {
            Ok(turns) if turns.is_empty() => None,
            Ok(_) => Some(format!("it found turns in {name}")),
            Err(ReadError::BadFile(_)) => None,
            Err(problem) => Some(format!("on {name} it {problem}")),
        }
    });
    Some(breaches.collect())
}

pub fn transcripts(subject: &Subject<'_>) -> Option<Vec<String>> {
    let (read, folder) = (subject.reader?, subject.fixtures?);
    let names = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.file_name());
    let mut names: Vec<_> =
        names.filter_map(|name| Some(name.to_str()?.strip_suffix(EXPECTED)?.to_owned())).collect();
    names.sort();
    let breaches = names.iter().filter_map(|name| {
        let breach = transcript(subject, read, &folder.join(name)).err()?;
        Some(format!("{name}: {breach}"))
    });
    (!names.is_empty()).then(|| breaches.collect())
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
