//! Why a file is as it is: its pages, its commits, and the conversations that touched it.

use std::cmp::Reverse;
use std::path::Path;

use ctx_base::time::Time;
use ctx_base::{Error, Logged, Result, files, secrets, text};
use ctx_knowledge::Project;
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::git::log;
use ctx_knowledge::journal::{Journal, Turn};
use ctx_knowledge::recall::commits::{self, LONG_WAIT};
use ctx_knowledge::recall::note::Note;
use ctx_knowledge::recall::place::{Place, code_path, split_line};
use ctx_knowledge::recall::{freshness, governing};
use ctx_knowledge::search::commit_message;
use schemars::JsonSchema;
use serde::Serialize;

const MOST_COMMITS: &str = "--max-count=5";
const MOST_CONVERSATIONS: usize = 5;
const MAX_BODY_BYTES: usize = 1200;
const MAX_QUOTED_CHARS: usize = 240;

#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
pub struct Why {
    /// Relative to the project.
    pub file: String,
    pub line: Option<usize>,
    /// The pages that govern it, the narrowest first.
    pub pages: Vec<Note>,
    /// The commit that last changed the line. Left out if that change is not committed.
    pub blame: Option<Change>,
    /// The latest commits that changed the file.
    pub commits: Vec<Change>,
    /// Your conversations that touched it, each with the last turn that did.
    pub conversations: Vec<Conversation>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Change {
    pub sha: String,
    pub author: String,
    pub time: Time,
    /// The subject.
    pub message: String,
    /// The rest of the message, which often gives the reason.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub body: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Conversation {
    pub session_id: String,
    pub agent: String,
    pub time: Time,
    pub user: String,
    pub assistant: String,
}

/// `place` is a path from the folder `from`, perhaps with a line. It need not exist or be in git.
pub fn why(project: &Project, from: &Path, place: &str) -> Result<Why> {
    let (path, line) = split_line(place);
    let file = &code_path(project, from, path)?;
    line.map_or(Ok(()), |line| check_line(project, file, line))?;
    let (catalog, place) = (Catalog::load(project)?, Place::new(project, file));
    let governing =
        catalog.governing().filter_map(|page| Some((place.narrowest(&page.1.meta)?, page)));
    let mut pages: Vec<_> = governing.collect();
    pages.sort_by_key(|(glob, _)| Reverse(governing::narrowness(glob)));
    let pages = pages.into_iter().map(|(glob, page)| (page, format!("governs {}", glob.as_str())));
    let turns = Journal::open_existing(project)?
        .map(|journal| journal.turns_touching(file, MOST_CONVERSATIONS));
    Ok(Why {
        file: file.to_owned(),
        line,
        pages: freshness::notes(project, pages).collect(),
        blame: line.and_then(|line| blame(project, file, line)),
        commits: changes(project, &[MOST_COMMITS, "--", &format!("./{file}")]),
        conversations: turns.transpose()?.into_iter().flatten().map(Conversation::from).collect(),
    })
}

fn check_line(project: &Project, file: &str, line: usize) -> Result<()> {
    let Ok(Some(bytes)) = files::read(&project.checkout().join(file), files::MAX_CONFIG_BYTES)
    else {
        return Ok(());
    };
    let lines = text::decode(&bytes).text.lines().count();
    if (1..=lines).contains(&line) {
        return Ok(());
    }
    let message = format!("{file} has {}, so there is no line {line}", text::count(lines, "line"));
    Err(Error::usage(message).advise(format!("ctx why {}", text::shell_word(file))))
}

fn blame(project: &Project, file: &str, line: usize) -> Option<Change> {
    let range = format!("-L{line},{line}");
    let blamed =
        commits::git(project, &["blame", "--porcelain", &range, "--", file], LONG_WAIT).logged()?;
    changes(project, &["--max-count=1", blamed.split(' ').next()?, "--"]).pop()
}

/// None outside git, and for what git does not know.
fn changes(project: &Project, arguments: &[&str]) -> Vec<Change> {
    let format = log::format(&["%H", "%aN", "%at", "%s", "%b"]);
    let printed = commits::git(project, &[log::COMMAND, &[&format], arguments].concat(), LONG_WAIT);
    let change = |([sha, author, seconds, subject, body], _): ([&str; 5], _)| Change {
        sha: sha.to_owned(),
        author: author.to_owned(),
        time: Time::from_seconds(seconds.parse().unwrap_or_default()),
        message: text::one_line(&secrets::mask(subject), MAX_QUOTED_CHARS),
        body: text::cut_middle(&commit_message(body), MAX_BODY_BYTES).into_owned(),
    };
    log::parse(&printed.unwrap_or_default()).map(change).collect()
}

impl From<Turn> for Conversation {
    fn from(turn: Turn) -> Self {
        Self {
            session_id: turn.session_id,
            agent: turn.agent,
            time: turn.at,
            user: text::one_line(&turn.user, MAX_QUOTED_CHARS),
            assistant: text::one_line(&turn.assistant, MAX_QUOTED_CHARS),
        }
    }
}
