//! `ctx write`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use ctx_app::pages::{self, Caller, Saved, WriteRequest};
use ctx_base::{Result, text};
use ctx_knowledge::Project;
use ctx_knowledge::check::similar::SimilarPage;
use ctx_knowledge::page::{self, Edit, PageType, Status};
use ctx_knowledge::recall::place;
use ctx_knowledge::store::{Writer, Written};
use serde::Serialize;

use super::arguments::read_page_file;
use crate::cli::Cli;
use crate::report::Report;
use crate::{lines, style};

/// Create a page, or change its text or front matter
///
/// The text comes from --body, --file or a pipe. Keys that are not given stay as they are.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ctx write prices --kind decision --paths 'src/billing/**' --body '# Prices are integer cents'\n  ctx write retries --tags http,billing < notes.md"
)]
pub struct Args {
    /// The page's name: letters, digits, . _ and -
    slug: String,
    /// concept, entity, analysis or source [default: the page's own, or concept]
    #[arg(long = "type", value_name = "TYPE")]
    page_type: Option<PageType>,
    /// The Markdown text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with = "file")]
    body: Option<String>,
    /// A file with the text, or - for stdin
    #[arg(long)]
    file: Option<PathBuf>,
    /// Keep the page for yourself: it holds in all your projects, and never goes to a team
    #[arg(long)]
    personal: bool,
    #[command(flatten)]
    keys: Keys,
    /// The author [default: git's user.name]
    #[arg(long)]
    author: Option<String>,
}

// Each field is a key of the page.
#[derive(clap::Args, Serialize)]
struct Keys {
    /// The title [default: the first heading]
    #[arg(long)]
    title: Option<String>,
    /// The page in one sentence
    #[arg(long = "summary", value_name = "SUMMARY")]
    reasoning_summary: Option<String>,
    /// A request, symptom or error at which agents should be shown the page; repeat it for more
    #[arg(long, value_name = "PHRASE", allow_hyphen_values = true)]
    when: Option<Vec<String>>,
    /// decision, convention, constraint, failure, howto, codemap, preference, …
    #[arg(long)]
    kind: Option<String>,
    /// active, proposed, challenged, superseded or rejected
    #[arg(long, value_parser = |word: &str| Status::from_word(word).ok_or(format!("use {}", Status::CHOICES)))]
    status: Option<Status>,
    /// Tags, with commas between; '' removes them
    #[arg(long, visible_alias = "tag")]
    tags: Option<Vec<String>>,
    /// Globs of the code that the page governs
    #[arg(long, visible_alias = "path")]
    paths: Option<Vec<String>>,
    /// Slugs of related pages
    #[arg(long)]
    related: Option<Vec<String>>,
    /// Slugs of its source pages
    #[arg(long)]
    sources: Option<Vec<String>>,
    /// Slugs of the pages that it replaces
    #[arg(long)]
    supersedes: Option<Vec<String>>,
}

impl Args {
    pub fn run(mut self, cli: &Cli) -> Result<()> {
        let project = &match cli.project() {
            Err(_) if self.personal => Project::personal()?,
            project => project?,
        };
        let here = cli.working_dir()?;
        let Keys { tags, paths, related, sources, supersedes, .. } = &mut self.keys;
        for list in [tags, paths, related, sources, supersedes].into_iter().flatten() {
            *list = list.iter().flat_map(|value| page::split_list(value)).collect();
        }
        self.keys.when.iter_mut().for_each(|phrases| phrases.retain(|it| !it.trim().is_empty()));
        for glob in self.keys.paths.iter_mut().flatten() {
            *glob = place::page_glob(project, &here, glob);
        }
        let request = WriteRequest {
            body: self.body()?,
            body_is_implied: self.body.is_none() && self.file.is_none(),
            name: self.slug,
            page_type: self.page_type,
            personal: self.personal,
            keys: Edit::default().set_fields(&self.keys),
            writer: Writer { author: self.author, agent: None },
            caller: Caller::Person,
        };
        cli.emit(&pages::write(project, &request)?)
    }

    fn body(&self) -> Result<Option<String>> {
        if self.body.is_some() || self.file.is_none() && io::stdin().is_terminal() {
            return Ok(self.body.clone());
        }
        let file = self.file.as_deref().unwrap_or(Path::new("-"));
        let name = if file == Path::new("-") { Path::new("stdin") } else { file };
        let bytes = read_page_file(file)?;
        let decoded = page::decode(&bytes).map_err(|invalid| invalid.into_error(name.display()))?;
        Ok(Some(decoded.text.into_owned()))
    }
}

impl Report for Saved {
    fn human(&self) -> String {
        let Written { path, title, created, changed } = &self.written;
        let verb = match (created, changed) {
            (true, _) => "Created",
            (false, true) => "Updated",
            (false, false) => "Unchanged:",
        };
        let held = self.proposal.as_ref().map(|proposal| {
            let values = [("changes", &*proposal.changes.join("\n- ")), ("id", &proposal.id)];
            text::fill(include_str!("../../../../templates/rules/held.md"), &values)
        });
        style::done(format!("{verb} {path} ({title})\n"))
            + &lines::warnings(&self.warnings)
            + &lines::backup_line(self.backup_file.as_ref())
            + &similar_pages(&self.similar)
            + &held.unwrap_or_default()
    }
}

fn similar_pages(pages: &[SimilarPage]) -> String {
    let line = |SimilarPage { path, title, summary }: &SimilarPage| {
        format!("- {} ({title}): {summary}\n", path.slug())
    };
    let list: String = pages.iter().map(line).collect();
    let template = include_str!("../../../../templates/similar-pages.md");
    if list.is_empty() { list } else { text::fill(template, &[("pages", list.trim_end())]) }
}
