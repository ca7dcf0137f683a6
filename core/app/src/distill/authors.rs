//! Which conversations worked on a page. Only those may be quoted for its source page: any other
//! can be about something private.

use std::collections::HashSet;
use std::io::{self, IsTerminal};

use ctx_base::Result;
use ctx_base::time::Time;
use ctx_knowledge::journal::Journal;
use ctx_knowledge::page::PagePath;
use ctx_knowledge::project::FOLDER;
use ctx_knowledge::sync::Bases;
use ctx_knowledge::{Project, search, store};

use super::pending::Pending;

/// An interrupted turn never ends, so one that has been quiet for so long no longer runs.
const QUIET_SECONDS: i64 = 30 * 60;

/// Credits a page that was just written to the turn that is running. Neither MCP nor a
/// shell says which conversation is calling, so among several the page's words decide.
pub fn note_write(project: &Project, path: &PagePath) -> Result<()> {
    // What a person writes at a terminal is not the work of an agent that runs meanwhile.
    if io::stdout().is_terminal() {
        return Ok(());
    }
    let Some(journal) = Journal::open_existing(project)? else { return Ok(()) };
    let running = journal.running_turns(Time::now().seconds() - QUIET_SECONDS)?;
    let turn = match running[..] {
        [] => None,
        [(_, turn)] => Some(turn),
        _ => {
            let words = new_words(project, &Bases::load(project)?, path)?;
            let conversations =
                running.iter().map(|(id, turn)| Ok((*turn, words_of(&journal, *id)?)));
            closest(&conversations.collect::<Result<Vec<_>>>()?, &words, 1)
        }
    };
    turn.map_or(Ok(()), |turn| journal.note_page_write(turn, &file_of(path)))
}

/// Those of `conversations` that wrote one of the pages. For a page that none is known to have
/// written, it is the one that has a third of the page's new words.
pub(crate) fn of<'a>(
    project: &Project,
    pages: &[PagePath],
    conversations: &'a [Pending],
) -> Result<Vec<&'a Pending>> {
    let Some(journal) = Journal::open_existing(project)? else { return Ok(Vec::new()) };
    let (bases, written) = (Bases::load(project)?, journal.undistilled_writes(FOLDER)?);
    let words =
        conversations.iter().map(|pending| Ok((pending.id, words_of(&journal, pending.id)?)));
    let words = words.collect::<Result<Vec<_>>>()?;
    let mut authors = HashSet::new();
    for path in pages {
        match written.get(&file_of(path)) {
            Some(writers) => authors.extend(writers),
            None => {
                let new = new_words(project, &bases, path)?;
                authors.extend(closest(&words, &new, new.len().div_ceil(3).max(1)));
            }
        }
    }
    Ok(conversations.iter().filter(|pending| authors.contains(&pending.id)).collect())
}

fn file_of(path: &PagePath) -> String {
    format!("{FOLDER}/{path}")
}

/// The one that has the most of `words`, and at least `least`. A tie is no answer.
fn closest(
    conversations: &[(i64, HashSet<String>)],
    words: &HashSet<String>,
    least: usize,
) -> Option<i64> {
    let scores = conversations.iter().map(|(id, said)| (words.intersection(said).count(), *id));
    let mut scores: Vec<_> = scores.filter(|(shared, _)| *shared >= least).collect();
    scores.sort_unstable();
    let (best, id) = scores.pop()?;
    scores.last().is_none_or(|(second, _)| *second < best).then_some(id)
}

/// The words of the lines that the team's version lacks.
fn new_words(project: &Project, bases: &Bases, path: &PagePath) -> Result<HashSet<String>> {
    let (page, base) = (store::read(project, path)?, bases.page(path));
    let shared: HashSet<_> = base.iter().flat_map(|base| base.body().lines()).collect();
    Ok(page.body().lines().filter(|line| !shared.contains(line)).flat_map(search::terms).collect())
}

fn words_of(journal: &Journal, conversation: i64) -> Result<HashSet<String>> {
    let turns = journal.turns(conversation)?.into_iter().filter(|turn| !turn.distilled);
    let said: String = turns.map(|turn| format!("{}\n{}\n", turn.user, turn.assistant)).collect();
    Ok(search::all_stems(&said).collect())
}
