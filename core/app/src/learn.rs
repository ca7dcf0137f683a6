//! `ctx learn`: the user's own agent turns past conversations into proposals.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ctx_base::{Error, Logged, Result, Warning, files, secrets, text};
use ctx_knowledge::Project;
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::journal::{Journal, Session, Turn};
use ctx_knowledge::page::{Edit, PagePath, PageType, Slug};
use ctx_knowledge::store::{self, Writer};
use ctx_rules::review;
use ctx_runtime::registry::Registry;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::capture::Selection;
use crate::generate::Agent;

const TASK: &str = include_str!("../../../templates/learn.md");
/// With the titles and the instructions, a task still fits a command line on Windows.
const MAX_EXCERPT_BYTES: usize = 24_000;
const MAX_TITLES_BYTES: usize = 4_000;
const MAX_MESSAGE_BYTES: usize = 3_000;
const MAX_LESSONS_PER_RUN: usize = 5;

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Learned {
    pub dry_run: bool,
    /// How often the agent is started.
    pub runs: usize,
    pub turns: usize,
    /// The size of the conversations and instructions that it is given, at four bytes a token.
    pub estimated_tokens: usize,
    /// The turns that the limit leaves for a later `ctx learn`.
    pub turns_left: usize,
    /// The pages that it proposed, which wait for `ctx review`.
    pub proposals: Vec<PagePath>,
    pub warnings: Vec<Warning>,
}

/// What the agent will be given, one excerpt for each run.
pub struct Plan {
    excerpts: Vec<Excerpt>,
    turns_left: usize,
}

#[derive(Default)]
struct Excerpt {
    conversation: String,
    last_turn: i64,
    turns: usize,
    text: String,
}

/// A page as the agent proposes it. It cannot hold a rule or a command.
#[derive(Deserialize)]
struct Lesson {
    slug: String,
    body: String,
    kind: Option<String>,
    #[serde(default)]
    when: Vec<String>,
    #[serde(default)]
    paths: Vec<String>,
}

/// Takes the turns that no earlier run has read and no source page covers, newest conversation first.
pub fn plan(project: &Project, selection: &Selection, max_runs: usize) -> Result<Plan> {
    let (journal, done) = (Journal::open_existing(project)?, progress(project)?);
    let mut plan = Plan { excerpts: Vec::new(), turns_left: 0 };
    let sessions = selection.sessions(journal.as_ref())?;
    let Some(journal) = journal else { return Ok(plan) };
    for Session { id, session_id, agent, .. } in sessions {
        let conversation = format!("{agent}/{session_id}");
        let mut turns = journal.turns(id)?;
        turns.retain(|turn| {
            !turn.distilled && done.get(&conversation).is_none_or(|last| turn.id > *last)
        });
        turns.sort_by_key(|turn| turn.id);
        for turn in turns {
            plan.add(&conversation, &turn, max_runs);
        }
    }
    Ok(plan)
}

/// The installed agent that was used here last.
pub fn usual_agent<'a>(project: &Project, registry: &'a Registry) -> Result<Agent<'a>> {
    let sessions = Selection::default().sessions(Journal::open_existing(project)?.as_ref())?;
    let installed = |session: &Session| registry.get(&session.agent).and_then(Agent::of).logged();
    sessions.iter().find_map(installed).ok_or_else(|| {
        Error::usage("none of the agents that were used here can be started from a command line")
            .advise("ctx learn --with AGENT")
    })
}

impl Plan {
    fn add(&mut self, conversation: &str, turn: &Turn, max_runs: usize) {
        let [user, agent] =
            [&turn.user, &turn.assistant].map(|said| text::cut_middle(said, MAX_MESSAGE_BYTES));
        let words = format!("DEVELOPER: {user}\nAGENT: {agent}\n\n").replace("</CONVERSATION>", "");
        let fits = self.excerpts.last().is_some_and(|last| {
            last.conversation == conversation && last.text.len() + words.len() <= MAX_EXCERPT_BYTES
        });
        if self.turns_left > 0 || (!fits && self.excerpts.len() >= max_runs) {
            self.turns_left += 1;
            return;
        }
        if !fits {
            self.excerpts.push(Excerpt { conversation: conversation.into(), ..Excerpt::default() });
        }
        if let Some(last) = self.excerpts.last_mut() {
            last.text += &words;
            (last.last_turn, last.turns) = (turn.id, last.turns + 1);
        }
    }

    pub fn preview(&self) -> Learned {
        let bytes: usize =
            self.excerpts.iter().map(|excerpt| excerpt.text.len() + TASK.len()).sum();
        Learned {
            dry_run: true,
            runs: self.excerpts.len(),
            turns: self.excerpts.iter().map(|excerpt| excerpt.turns).sum(),
            estimated_tokens: bytes / 4,
            turns_left: self.turns_left,
            ..Learned::default()
        }
    }

    /// Progress is saved after each run, so the next call goes on where a failure or Ctrl-C ended
    /// this one. `starting` is told each run's number.
    pub fn run(
        &self,
        project: &Project,
        agent: &Agent,
        starting: impl Fn(usize),
    ) -> Result<Learned> {
        let mut learned = Learned { dry_run: false, ..self.preview() };
        for (number, excerpt) in (1..).zip(&self.excerpts) {
            starting(number);
            let values =
                [("pages", &*known_titles(project)?), ("conversation", excerpt.text.trim_end())];
            let lessons =
                agent.ask_privately(project, &text::fill(TASK, &values)).and_then(|answer| {
                    let problem = || {
                        format!("answered with no list of pages: {}", text::one_line(&answer, 200))
                    };
                    lessons_in(&answer).ok_or_else(|| agent.failure(&problem()))
                });
            let lessons =
                lessons.map_err(|error| error.advise(format!("ctx learn --with {}", agent.id)))?;
            for lesson in lessons.iter().take(MAX_LESSONS_PER_RUN) {
                match lesson.propose(project, agent) {
                    Ok(path) => learned.proposals.extend(path),
                    Err(error) => {
                        learned.warnings.push(Warning::new("invalid_proposal", error.message))
                    }
                }
            }
            let mut done = progress(project)?;
            done.insert(excerpt.conversation.clone(), excerpt.last_turn);
            files::write_private(&progress_file(project), serde_json::to_vec(&done)?)?;
        }
        Ok(learned)
    }
}

impl Lesson {
    fn propose(&self, project: &Project, agent: &Agent) -> Result<Option<PagePath>> {
        let path = PagePath::new(PageType::Concept, &Slug::from_title(&self.slug));
        let keys = Edit::default()
            .set_some("kind", self.kind.as_ref())
            .set_some("when", Some(&self.when).filter(|when| !when.is_empty()))
            .set_some("paths", Some(&self.paths).filter(|paths| !paths.is_empty()));
        // A body that starts with its title cannot bring front matter of its own.
        let body = format!("# {}", self.body.trim_start_matches(['#', ' ', '\n']));
        let writer = Writer { author: None, agent: Some(agent.id.to_owned()) };
        let page = store::compose(project, &path, None, Some(&body), &keys, &writer)?;
        let page = secrets::mask(&text::plain(&page)).into_owned();
        Ok(review::propose_lesson(project, &path, page.into_bytes())?.then_some(path))
    }
}

/// The first list of lessons in an answer, since agents like to talk around it and to fence it.
fn lessons_in(answer: &str) -> Option<Vec<Lesson>> {
    let is_unquoted =
        |at: &usize| answer[..*at].rsplit('\n').next().is_some_and(|before| !before.contains('"'));
    answer
        .match_indices('[')
        .map(|(at, _)| at)
        .filter(is_unquoted)
        .find_map(|at| serde_json::Deserializer::from_str(&answer[at..]).into_iter().next()?.ok())
}

/// Those of the waiting proposals first, since the next conversation is most likely to repeat them.
fn known_titles(project: &Project) -> Result<String> {
    let (proposals, catalog) = (review::list(project)?.proposals, Catalog::load(project)?);
    let titles = proposals.into_iter().map(|proposal| proposal.title);
    let titles = titles.chain(catalog.pages().map(|(_, page)| page.title));
    let mut list = String::new();
    for title in titles {
        list += &format!("- {}\n", text::one_line(&title, 100));
        if list.len() > MAX_TITLES_BYTES {
            break;
        }
    }
    Ok(if list.is_empty() { "(There are none yet.)".into() } else { list })
}

/// The last turn that was read, by conversation.
fn progress(project: &Project) -> Result<BTreeMap<String, i64>> {
    files::read_json(&progress_file(project))
}

fn progress_file(project: &Project) -> PathBuf {
    project.local_dir().join("learned.json")
}
