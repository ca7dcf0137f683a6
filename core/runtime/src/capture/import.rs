//! `ctx capture import`: past conversations, a batch at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc;

use ctx_base::{Result, Warning, text};
use ctx_knowledge::Project;
use ctx_knowledge::journal::{Journal, Recorded, Recorder};
use schemars::JsonSchema;
use serde::Serialize;

use super::history::Source;
use super::merge::{self, ReadTurn};
use super::reading::{self, Excerpt, Step};
use crate::registry::Adapter;

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Imported {
    pub dry_run: bool,
    /// The conversations that were found, new or not.
    pub sessions: usize,
    /// The turns that were added.
    pub added: usize,
    /// The turns that the journal had already.
    pub known: usize,
    /// The turns that were added, by agent.
    pub agents: BTreeMap<String, usize>,
    pub warnings: Vec<Warning>,
}

/// Imports transcripts, and tells `progress` how many of their bytes each step has covered. A file
/// in a store that cannot be read is a warning; one that the user named is an error.
pub fn import(
    project: &Project,
    sources: &[Source<'_>],
    dry_run: bool,
    progress: impl Fn(u64),
) -> Result<Imported> {
    let journal = Journal::open(project)?;
    journal.expect_many_writes()?;
    let mut result = Imported { dry_run, ..Imported::default() };
    let (mut sessions, mut unpaired) = (BTreeSet::new(), Unpaired::default());
    let mut empty = Vec::new();
    std::thread::scope(|scope| {
        // One thread reads while this one writes. The short queue bounds the memory.
        let (sender, steps) = mpsc::sync_channel(4);
        scope.spawn(move || {
            reading::read_all(project, sources, |source, step| sender.send((source, step)).ok())
        });
        for (Source { adapter, path, named, .. }, step) in steps {
            match step {
                Step::Turns(mut excerpt) => {
                    let added = store(&journal, adapter, &mut excerpt, &mut unpaired, dry_run)?;
                    result.added += added;
                    result.known += excerpt.turns.len() - added;
                    *result.agents.entry(adapter.id.clone()).or_default() += added;
                    sessions.insert((&adapter.id, excerpt.session_id));
                }
                Step::Progress(bytes) => progress(bytes),
                Step::Empty if *named => {
                    let (path, name) = (path.display(), &adapter.manifest.name);
                    let message = format!("{path} holds no turn; is it a transcript of {name}?");
                    result.warnings.push(Warning::new("no_turns", message));
                }
                Step::Empty => empty.push(path.display()),
                Step::Unreadable(error) if *named => return Err(error),
                Step::Unreadable(error) => {
                    result.warnings.push(Warning::new("unreadable", error.message))
                }
            }
        }
        if !empty.is_empty() {
            let message = format!(
                "no turn was found in {} of this project",
                text::count(empty.len(), "transcript")
            );
            result.warnings.push(Warning::new("no_turns", message).about(empty));
        }
        Ok(Imported { sessions: sessions.len(), ..result })
    })
}

/// The journal's turns of one conversation that its transcript has not shown so far. They are kept
/// from batch to batch: to look for them each time would cost more with every turn imported.
#[derive(Default)]
struct Unpaired {
    /// The conversation's id and the transcript's origin.
    of: (String, String),
    turns: Vec<Recorded>,
    looked_up_to: Option<i64>,
}

impl Unpaired {
    /// Takes in what hooks have recorded since the last batch.
    fn catch_up(&mut self, recorder: &Recorder<'_>, session_id: &str, origin: &str) -> Result<()> {
        let of = (session_id.to_owned(), origin.to_owned());
        if self.of != of {
            *self = Self { of, ..Self::default() };
        }
        self.turns.extend(recorder.not_from(origin, self.looked_up_to)?);
        self.looked_up_to = Some(recorder.last_id()?);
        Ok(())
    }
}

/// Gives how many of the turns are new.
fn store(
    journal: &Journal,
    adapter: &Adapter,
    excerpt: &mut Excerpt,
    unpaired: &mut Unpaired,
    dry_run: bool,
) -> Result<usize> {
    let Excerpt { session_id, origin, turns, rewound } = excerpt;
    let conversation = adapter.conversation(session_id);
    journal.write(|transaction| {
        let mut recorder = Recorder::new(transaction, &conversation)?;
        unpaired.catch_up(&recorder, session_id, origin)?;
        merge::recognise(&recorder, turns, &mut unpaired.turns)?;
        let copied = forked_turns(&recorder, turns)?;
        if dry_run {
            return Ok(turns[copied..].iter().filter(|found| found.known.is_none()).count());
        }
        merge::delete_rewound(&recorder, rewound)?;
        let added = merge::apply(&mut recorder, turns, |index| index >= copied)?;
        recorder.finish().map(|()| added)
    })
}

/// How many of the first turns are copies of another conversation's, as in a fork.
fn forked_turns(recorder: &Recorder<'_>, found: &[ReadTurn]) -> Result<usize> {
    for (index, ReadTurn { turn, .. }) in found.iter().enumerate() {
        if !recorder.is_elsewhere(turn)? {
            return Ok(index);
        }
    }
    Ok(0)
}
