//! The few pages that a prompt or an edit calls for.

use ctx_base::{Logged, Result, text};
use ctx_knowledge::catalog::Summary;
use ctx_knowledge::journal::Journal;
use ctx_knowledge::page::PagePath;
use ctx_knowledge::recall::governing;
use ctx_knowledge::recall::note::Note;
use ctx_knowledge::{Project, search, store};

use super::instructions::Loaded;
use super::switches::Kind;
use super::{Recipient, reason};

const PROMPT_PREFACE: &str = include_str!("../../../../templates/recall/prompt.md");
const EDIT_PREFACE: &str = include_str!("../../../../templates/recall/edit.md");
const MAX_FOR_PROMPT: usize = 3;
/// Some of those that fit may be drafts, or known to the agent.
const MAX_CANDIDATES: usize = 6;
/// Each costs a look at the disk, and a pasted log has thousands.
const MAX_PATH_CANDIDATES: usize = 40;
const MAX_PATH_BYTES: usize = 1024;
/// Before an edit, this many pages come with their text, and the rest up to the next limit by title.
const MAX_QUOTED: usize = 5;
const MAX_FOR_EDIT: usize = 20;
/// A page this short is given whole, which saves the agent a call.
const WHOLE_PAGE_CHARS: usize = 800;

/// The pages for a prompt, each with the text to quote as its excerpt. Those that fit its words come
/// first, then those that govern a file that it names.
pub fn pages_for_prompt(
    project: &Project,
    prompt: &str,
    wanted: &dyn Fn(&Summary) -> bool,
) -> Result<Vec<Note>> {
    let mut notes: Vec<Note> = Vec::new();
    for found in search::match_prompt(project, prompt, None, MAX_CANDIDATES)? {
        let why = format!("shares the words: {}", found.shared_words.join(", "));
        notes.extend(read_note(
            project,
            &PagePath::of_any_origin(&found.path)?,
            why,
            Quote::Excerpt(&found.excerpt),
            wanted,
        ));
    }
    notes.truncate(MAX_FOR_PROMPT);
    let files = named_files(project, prompt);
    let governing =
        if files.is_empty() { Vec::new() } else { governing::of_files(project, &files)? };
    for found in governing {
        if notes.len() < MAX_FOR_PROMPT && notes.iter().all(|note| note.path != found.page) {
            notes.extend(read_note(project, &found.page, governs(&found), Quote::Opening, wanted));
        }
    }
    Ok(notes)
}

pub fn for_prompt(recipient: &Recipient, prompt: &str) -> Result<Option<String>> {
    if !recipient.wants(Kind::Prompt)? {
        return Ok(None);
    }
    let loaded = Loaded::new(recipient);
    let notes = pages_for_prompt(recipient.project, prompt, &|page| !loaded.has_source_of(page))?;
    if notes.is_empty() {
        return Ok(None);
    }
    let journal = Journal::open(recipient.project).logged();
    let given = journal
        .as_ref()
        .map(|journal| journal.injected_pages(recipient.session, Kind::Prompt.name()));
    let given = given.transpose()?.unwrap_or_default();
    // The conversation still holds the text of a page that it was given, so a title reminds it.
    let list: String =
        notes.iter().map(|note| entry(note, !given.contains(note.path.as_str()))).collect();
    let text = recipient.truncate(&[PROMPT_PREFACE, &list].concat());
    if let Some(journal) = &journal {
        recipient.record(journal, Kind::Prompt, notes.iter().map(reason).collect(), &text)?;
    }
    Ok(Some(text))
}

/// The governing pages that this conversation has not had before an edit yet.
pub fn before_edit(recipient: &Recipient, files: &[String]) -> Result<Option<String>> {
    let mut governing = governing::of_files(recipient.project, files)?;
    if governing.is_empty() || !recipient.wants(Kind::Edit)? {
        return Ok(None);
    }
    let journal = Journal::open(recipient.project)?;
    let loaded = Loaded::new(recipient);
    // One transaction, since an agent makes several edits at once.
    journal.write(|_| {
        let given = journal.injected_pages(recipient.session, Kind::Edit.name())?;
        governing.retain(|found| !given.contains(found.page.as_str()));
        let (mut unread, mut notes) = (governing.iter(), Vec::new());
        while notes.len() < MAX_FOR_EDIT
            && let Some(found) = unread.next()
        {
            let quote = if notes.len() < MAX_QUOTED { Quote::Opening } else { Quote::Nothing };
            notes.extend(read_note(
                recipient.project,
                &found.page,
                governs(found),
                quote,
                &|page| !loaded.has_source_of(page),
            ));
        }
        let Some(first) = governing.first().filter(|_| !notes.is_empty()) else { return Ok(None) };
        let mut list: String = notes
            .iter()
            .enumerate()
            .map(|(number, note)| entry(note, number < MAX_QUOTED))
            .collect();
        if unread.len() > 0 {
            list += &format!("ctx_brief for this path lists {} more.", unread.len());
        }
        let preface = text::fill(EDIT_PREFACE, &[("file", &text::one_line(&first.file, 200))]);
        let text = recipient.truncate(&(preface + &list));
        recipient.record(&journal, Kind::Edit, notes.iter().map(reason).collect(), &text)?;
        Ok(Some(text))
    })
}

fn governs(found: &governing::Governing) -> String {
    format!("{} covers {}", found.glob, found.file)
}

fn entry(note: &Note, quoted: bool) -> String {
    format!("- {}\n{}", note.headline(), if quoted { note.excerpt_line() } else { String::new() })
}

enum Quote<'a> {
    Nothing,
    Opening,
    /// This, unless the page is short enough to be given whole.
    Excerpt(&'a str),
}

/// Read from the file, which may have changed since it was indexed.
fn read_note(
    project: &Project,
    path: &PagePath,
    why: String,
    quote: Quote,
    wanted: &dyn Fn(&Summary) -> bool,
) -> Option<Note> {
    let page = store::read(project, path)
        .logged()
        .filter(|page| page.meta.status.holds() && !page.is_draft())?;
    let opening = || search::compact(search::without_title(&page), WHOLE_PAGE_CHARS);
    let quote = match quote {
        Quote::Nothing => String::new(),
        Quote::Opening => opening(),
        Quote::Excerpt(excerpt) => match opening() {
            cut if cut.ends_with('…') => excerpt.to_owned(),
            whole => whole,
        },
    };
    let summary = Summary::without_text(page);
    wanted(&summary).then(|| Note::new(path, &summary, why).quoting(&quote))
}

/// The files of the project that a prompt names, as in "look at `src/round.ts:40`".
fn named_files(project: &Project, prompt: &str) -> Vec<String> {
    let words = prompt.split(|c: char| c.is_whitespace() || "`'\"(),:;?!@#<>".contains(c));
    let paths = words
        .map(|word| word.trim_end_matches('.'))
        .filter(|word| word.len() <= MAX_PATH_BYTES && word.contains(['/', '.']));
    let inside = paths
        .take(MAX_PATH_CANDIDATES)
        .filter_map(|path| project.relative(project.checkout(), path.as_ref()));
    inside.filter(|path| !path.is_empty() && project.checkout().join(path).exists()).collect()
}
