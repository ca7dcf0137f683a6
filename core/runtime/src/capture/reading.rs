//! The half of an import that needs no journal: it reads transcripts and masks their turns.

use std::collections::BTreeMap;

use ctx_base::{Error, Logged, text};
use ctx_knowledge::Project;
use ctx_plugin_api::transcript::{Batch, Reading};
use ctx_plugin_host::conversation::{Batches, ReadError};

use super::history::Source;
use super::merge::{ReadTurn, Transcript};
use crate::hook_log;
use crate::registry::Adapter;

/// How much of a transcript is in memory, and in one transaction, at a time.
const BATCH_BYTES: u64 = 2 << 20;
/// A reader that has hung or crashed this often in a row is not called again in this import.
const MAX_FAILURES: u32 = 3;

pub enum Step {
    Turns(Excerpt),
    /// This many more bytes of the sources are done.
    Progress(u64),
    /// A file that was named, or that belongs to this project, holds no turn.
    Empty,
    Unreadable(Error),
}

/// Consecutive turns of one conversation.
pub struct Excerpt {
    pub session_id: String,
    pub origin: String,
    pub turns: Vec<ReadTurn>,
    pub rewound: Vec<ReadTurn>,
}

/// Hands each step to `take`, until that gives `None`.
pub fn read_all<'a>(
    project: &Project,
    sources: &'a [Source<'a>],
    take: impl Fn(&'a Source<'a>, Step) -> Option<()>,
) -> Option<()> {
    let roots = project.checkouts();
    let mut failures = BTreeMap::new();
    for source in sources {
        let Source { adapter, path, .. } = source;
        let in_a_row = failures.entry(&adapter.id).or_insert(0);
        if *in_a_row >= MAX_FAILURES {
            continue;
        }
        let within = if source.named { Vec::new() } else { roots.clone() };
        let reading = Reading { path: path.clone(), position: 0, budget: BATCH_BYTES, within };
        let read = |reading: &Reading| adapter.read(reading, Adapter::TIMEOUT);
        let (mut covered, mut is_empty, mut is_ours) = (0, true, source.named);
        for batch in Batches::new(&read, &adapter.manifest.wording, reading.clone()) {
            let next = batch.as_ref().logged().and_then(|batch| batch.next);
            let reached = next.unwrap_or(source.bytes).clamp(covered, source.bytes);
            let step = match batch {
                Ok(batch) => {
                    *in_a_row = 0;
                    let is_wanted = reading.wants(batch.folder.as_deref());
                    let excerpt = is_wanted.then(|| excerpt(project, source, batch)).flatten();
                    is_ours |= excerpt.is_some();
                    excerpt.filter(|it| it.turns.len() + it.rewound.len() > 0).map(Step::Turns)
                }
                Err(ReadError::BadFile(cause)) => {
                    let (path, name) = (path.display(), &adapter.manifest.name);
                    let message =
                        format!("{path} cannot be read as a transcript of {name}: {cause:.200}");
                    Some(Step::Unreadable(Error::usage(message)))
                }
                Err(error) => {
                    *in_a_row += 1;
                    let error = adapter.reader_failed(error).within(path.display());
                    hook_log::failure(project, &adapter.id, "import", &error);
                    Some(Step::Unreadable(error))
                }
            };
            is_empty &= step.is_none();
            let progress = Step::Progress(reached - std::mem::replace(&mut covered, reached));
            step.into_iter().chain([progress]).try_for_each(|step| take(source, step))?;
        }
        if is_empty && is_ours {
            take(source, Step::Empty)?;
        }
    }
    Some(())
}

/// `None` for a conversation of another project that lies inside this one's folder.
fn excerpt(project: &Project, source: &Source<'_>, batch: Batch) -> Option<Excerpt> {
    // Seen from the conversation's own work tree, whose paths its tools used.
    let around = batch.folder.as_deref().and_then(|folder| Project::discover(folder).ok());
    let project = match &around {
        Some(around) if around.main_root() == project.main_root() => around,
        Some(_) if !source.named => return None,
        _ => project,
    };
    let folder = batch.folder.as_deref().unwrap_or(project.checkout());
    let transcript = Transcript { project, path: &source.path, folder, time: source.modified };
    let mut turns = transcript.prepare(batch.turns);
    turns.iter_mut().for_each(|found| found.turn.imported = true);
    let stem = source.path.file_stem().unwrap_or_default().to_string_lossy();
    let session_id = text::one_line(batch.session.as_deref().unwrap_or(&stem), 200);
    Some(Excerpt {
        session_id,
        origin: transcript.origin(),
        turns,
        rewound: transcript.prepare(batch.rewound),
    })
}
