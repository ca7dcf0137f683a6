//! `ctx capture import`: past conversations, a batch at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc;

use ctx_base::Result;
use ctx_base::error::Warning;
use ctx_knowledge::Project;
use ctx_knowledge::journal::{Conversation, Journal, Recorded, Recorder};
use schemars::JsonSchema;
use serde::Serialize;

use super::history::Source;
use super::merge::{self, Found};
use super::reading::{self, Step, Talk};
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
    std::thread::scope(|scope| {
        // One thread reads while this one writes. The short queue bounds the memory.
        let (sender, steps) = mpsc::sync_channel(4);
        scope.spawn(move || {
            reading::read_all(project, sources, |source, step| sender.send((source, step)).ok())
        });
        for (Source { adapter, path, named, .. }, step) in steps {
            match step {
                Step::Turns(mut talk) => {
                    let added = store(&journal, adapter, &mut talk, &mut unpaired, dry_run)?;
                    result.added += added;
                    result.known += talk.turns.len() - added;
                    *result.agents.entry(adapter.id.clone()).or_default() += added;
                    sessions.insert((&adapter.id, talk.session_id));
                }
                Step::Covered(bytes) => progress(bytes),
                Step::Empty if *named => {
                    let (path, name) = (path.display(), &adapter.manifest.name);
                    let message = format!("{path} holds no turn; is it a transcript of {name}?");
                    result.warnings.push(Warning::new("no_turns", message));
                }
                Step::Empty => {}
                Step::Unreadable(error) if *named => return Err(error),
                Step::Unreadable(error) => {
                    result.warnings.push(Warning::new("unreadable", error.message))
                }
            }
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
    talk: &mut Talk,
    unpaired: &mut Unpaired,
    dry_run: bool,
) -> Result<usize> {
    let Talk { session_id, origin, turns } = talk;
    let (agent, also_as) = (&adapter.id, &adapter.manifest.transcripts.shared_with);
    let conversation = Conversation { agent, also_as, session_id, ..Conversation::default() };
    journal.write(|transaction| {
        let mut recorder = Recorder::new(transaction, &conversation)?;
        unpaired.catch_up(&recorder, session_id, origin)?;
        merge::recognise(&recorder, turns, &mut unpaired.turns)?;
        let copied = copied_start(&recorder, turns)?;
        if dry_run {
            return Ok(turns[copied..].iter().filter(|found| found.known.is_none()).count());
        }
        let added = merge::apply(&mut recorder, turns, |index| index >= copied)?;
        recorder.finish().map(|()| added)
    })
}

/// A fork starts with copies of another conversation's turns, and then goes its own way.
fn copied_start(recorder: &Recorder<'_>, found: &[Found]) -> Result<usize> {
    for (index, Found { turn, .. }) in found.iter().enumerate() {
        if !recorder.is_elsewhere(turn.mark.as_deref().unwrap_or_default(), &turn.assistant)? {
            return Ok(index);
        }
    }
    Ok(0)
}
