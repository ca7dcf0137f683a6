//! Brings the turns of a transcript into the journal without doubling any.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use ctx_base::{Result, text, threads};
use ctx_knowledge::Project;
use ctx_knowledge::journal::{Recorded, Recorder};
use ctx_plugin_api::transcript::Turn;

use super::{masked, pairing};

/// A transcript's turn, ready for the disk.
pub struct ReadTurn {
    pub turn: Recorded,
    pub files: Vec<String>,
    pub working: bool,
    pub mid_turn: bool,
    /// The journal's own version of it.
    pub known: Option<Recorded>,
}

impl ReadTurn {
    pub fn is_answered(&self) -> bool {
        !self.working && self.known.as_ref().is_some_and(|turn| !turn.assistant.is_empty())
    }
}

/// Where turns were read.
pub struct Transcript<'a> {
    pub project: &'a Project,
    pub path: &'a Path,
    /// Where its relative paths start.
    pub folder: &'a Path,
    /// The time of a turn that has none.
    pub time: i64,
}

impl Transcript<'_> {
    pub fn origin(&self) -> String {
        digest(&self.path.to_string_lossy())
    }

    /// Masks and shortens. This is the slow part, so it happens before the journal is locked.
    pub fn prepare(&self, turns: Vec<Turn>) -> Vec<ReadTurn> {
        let origin = self.origin();
        let texts = threads::in_parallel(&turns, |it| (masked(&it.user), masked(&it.assistant)));
        let found = turns.into_iter().zip(texts).map(
            |(Turn { id, key, at, files, working, mid_turn, .. }, (user, assistant))| {
                let opening = &user[..user.floor_char_boundary(100)];
                let turn = Recorded {
                    at: at.unwrap_or(self.time),
                    key,
                    fingerprint: Some(digest(&format!("{id} {at:?} {} {opening}", user.len()))),
                    origin: Some(origin.clone()),
                    user,
                    assistant,
                    ..Recorded::default()
                };
                let files = files.iter().filter_map(|file| self.relative(Path::new(file)));
                ReadTurn { turn, files: files.collect(), working, mid_turn, known: None }
            },
        );
        // An agent may write a record again, as when it resumes or compacts.
        let mut seen = HashSet::new();
        found.filter(|found| seen.insert(found.turn.fingerprint.clone())).collect()
    }

    fn relative(&self, file: &Path) -> Option<String> {
        let from_another_machine = || {
            let inside = file.strip_prefix(self.folder).ok().filter(|_| !self.folder.exists())?;
            self.project.relative(self.project.checkout(), inside)
        };
        self.project.relative(self.folder, file).or_else(from_another_machine)
    }
}

fn digest(text: &str) -> String {
    text::short_hash(text, 24)
}

/// Finds each turn's own version in the journal: by its fingerprint, or else among `candidates`,
/// from which the matched ones are removed. They may have been read in an earlier transaction.
pub fn recognise(
    recorder: &Recorder<'_>,
    found: &mut [ReadTurn],
    candidates: &mut Vec<Recorded>,
) -> Result<()> {
    for found in found.iter_mut() {
        found.known = recorder.same_as(&found.turn)?;
    }
    drop_known(candidates, found);
    let mut unknown: Vec<_> = found.iter_mut().filter(|found| found.known.is_none()).collect();
    let pairs =
        pairing::pair(candidates, &unknown.iter().map(|found| &found.turn).collect::<Vec<_>>());
    for (found, pair) in unknown.iter_mut().zip(pairs) {
        found.known = pair.map_or(Ok(None), |index| recorder.with_id(candidates[index].id))?;
    }
    drop_known(candidates, found);
    Ok(())
}

fn drop_known(candidates: &mut Vec<Recorded>, found: &[ReadTurn]) {
    let known: BTreeSet<_> =
        found.iter().filter_map(|found| Some(found.known.as_ref()?.id)).collect();
    candidates.retain(|candidate| !known.contains(&candidate.id));
}

/// Deletes the turns that the person has taken back since they were captured.
pub fn delete_rewound(recorder: &Recorder<'_>, rewound: &[ReadTurn]) -> Result<()> {
    for ReadTurn { turn, .. } in rewound {
        recorder.same_as(turn)?.map_or(Ok(()), |known| recorder.delete(known.id))?;
    }
    Ok(())
}

/// Completes the known turns and adds the unknown ones that `wanted` picks. Gives how many it added.
pub fn apply(
    recorder: &mut Recorder<'_>,
    found: &mut [ReadTurn],
    wanted: impl Fn(usize) -> bool,
) -> Result<usize> {
    keep_order(found);
    let mut added = 0;
    for (index, ReadTurn { turn, files, known, .. }) in found.iter_mut().enumerate() {
        let mut saved = match known {
            Some(known) => completed(known, turn),
            None if wanted(index) => std::mem::take(turn),
            None => continue,
        };
        if known.as_ref() != Some(&saved) {
            added += usize::from(known.is_none());
            recorder.save(&mut saved)?;
        }
        recorder.touch(saved.id, files)?;
        *known = Some(saved);
    }
    Ok(added)
}

fn completed(known: &Recorded, read: &Recorded) -> Recorded {
    // A hook gives only the last message, and the transcript also the plan or explanation before it.
    let keeps_answer = read.assistant.is_empty()
        || (known.finished && !read.assistant.ends_with(&known.assistant));
    Recorded {
        fingerprint: read.fingerprint.clone(),
        origin: read.origin.clone(),
        user: if known.user.is_empty() { read } else { known }.user.clone(),
        assistant: if keeps_answer { known } else { read }.assistant.clone(),
        ..known.clone()
    }
}

/// Turns are listed by time and then by id, so a new one gets a time between its known neighbours.
fn keep_order(found: &mut [ReadTurn]) {
    let mut floor = i64::MIN;
    for ReadTurn { turn, known, .. } in found.iter_mut() {
        floor = known.as_ref().map_or(turn.at.max(floor), |known| known.at);
        turn.at = floor;
    }
    let mut ceiling = i64::MAX;
    for ReadTurn { turn, known, .. } in found.iter_mut().rev() {
        ceiling = known.as_ref().map_or(ceiling, |known| known.at - 1);
        turn.at = turn.at.min(ceiling);
    }
}
