//! `ctx write`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use ctx_base::{Error, Result, Warning};
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::page::{self, Edit, PageType, Status};
use ctx_knowledge::recall::{lint, place};
use ctx_knowledge::store::{self, Writer, Written};
use schemars::JsonSchema;
use serde::Serialize;

use super::arguments::read_page_file;
use crate::cli::Cli;
use crate::report::Report;
use crate::{lines, style};

/// Create a page, or change its text or keys
///
/// The text comes from --body, --file or a pipe. Keys that are not given stay as they are.
/// A text with front matter of its own replaces the whole page.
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
    /// The title [default: the first heading]
    #[arg(long)]
    title: Option<String>,
    /// The page in one sentence
    #[arg(long)]
    summary: Option<String>,
    /// A request, symptom or error at which agents should be shown the page; repeat it for more
    #[arg(long, value_name = "PHRASE", allow_hyphen_values = true)]
    when: Option<Vec<String>>,
    /// decision, convention, constraint, failure, howto, codemap, preference, …
    #[arg(long)]
    kind: Option<String>,
    /// active, proposed, challenged or superseded
    #[arg(long, value_parser = |word: &str| Status::from_word(word).ok_or("use active, proposed, challenged or superseded"))]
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
    /// The author [default: git's user.name]
    #[arg(long)]
    author: Option<String>,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let project = &cli.project()?;
        let path = store::place(project, &self.slug, self.page_type)?;
        let list = |values: &Option<Vec<String>>| {
            values.as_ref().map(|values| {
                values.iter().flat_map(|value| page::split_list(value)).collect::<Vec<_>>()
            })
        };
        let here = cli.working_dir()?;
        let globs = list(&self.paths).map(|globs| {
            globs.iter().map(|glob| place::page_glob(project, &here, glob)).collect::<Vec<_>>()
        });
        let keys = Edit::default()
            .set_some("title", self.title.as_ref())
            .set_some("kind", self.kind.as_ref())
            .set_some("status", self.status)
            .set_some("when", self.when.as_ref())
            .set_some("tags", list(&self.tags))
            .set_some("paths", globs)
            .set_some("related", list(&self.related))
            .set_some("sources", list(&self.sources))
            .set_some("supersedes", list(&self.supersedes))
            .set_some("reasoning_summary", self.summary.as_ref());
        let body = self.body()?;
        // In `while read slug; do ctx write $slug --tags x; done`, stdin is the loop's own list.
        let is_stray = |piped: &str| {
            let has_heading = |text: &str| page::sections(text).iter().any(|part| part.level > 0);
            !has_heading(piped)
                && store::read(project, &path).is_ok_and(|page| has_heading(page.body()))
        };
        let is_implied = self.body.is_none() && self.file.is_none() && keys.has_keys();
        if is_implied && body.as_deref().is_some_and(is_stray) {
            let message = "nothing was written: stdin holds a text without a heading, which may \
                not be meant for the page. Add `< /dev/null` to keep the page's text, or `--file -` \
                to replace it";
            return Err(Error::usage(message).within(&path));
        }
        if body.is_none() && !project.page_file(&path).exists() {
            let advice = format!("ctx write {} --body '# Title'", path.slug());
            let near = store::did_you_mean(project, path.slug());
            let message =
                format!("a new page needs a text: give --body or --file, or pipe it in{near}");
            return Err(Error::usage(message).advise(advice));
        }
        let written = store::write(
            project,
            &path,
            body.as_deref(),
            &keys,
            &Writer { author: self.author, agent: None },
        )?;
        Catalog::load(project)?;
        cli.emit(&Saved { written, warnings: lint::in_page(project, &path) })
    }

    /// An empty text counts as none, so that a script without input cannot blank a page.
    fn body(&self) -> Result<Option<String>> {
        let body = match (&self.body, self.file.as_deref()) {
            (Some(body), _) => body.clone(),
            (_, None) if io::stdin().is_terminal() => return Ok(None),
            (_, file) => {
                let file = file.unwrap_or(Path::new("-"));
                let name = if file == Path::new("-") { Path::new("stdin") } else { file };
                let bytes = read_page_file(file)?;
                let decoded = page::decode(&bytes);
                decoded.map_err(|invalid| invalid.into_error(name.display()))?.text.into_owned()
            }
        };
        Ok(Some(body).filter(|body| !body.trim().is_empty()))
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Saved {
    #[serde(flatten)]
    pub written: Written,
    pub warnings: Vec<Warning>,
}

impl Report for Saved {
    const SCHEMA: &'static str = "ctx.write.v1";

    fn human(&self) -> String {
        let Written { path, title, created, changed } = &self.written;
        let verb = match (created, changed) {
            (true, _) => "Created",
            (false, true) => "Updated",
            (false, false) => "Unchanged:",
        };
        style::done(format!("{verb} {path} ({title})\n")) + &lines::warnings(&self.warnings)
    }
}
