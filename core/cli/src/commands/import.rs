//! `ctx import`.

use ctx_app::import::{self, Detector, ImportDoc, Item, Selection, Source, State};
use ctx_app::pages::Caller;
use ctx_base::{Error, Result, text};
use ctx_knowledge::page::{PageType, Status};

use crate::cli::Cli;
use crate::report::Report;
use crate::style;

/// Turn instruction files, rules, decision records and notes into pages
///
/// One file gives one page, whole. No page is overwritten, no file is changed, and a second
/// run adds nothing.
#[derive(clap::Args)]
#[command(
    visible_alias = "migrate",
    after_help = "Examples:\n  ctx import\n  ctx import --yes docs/adr CONTRIBUTING.md\n  ctx import --pick 1,3-5 ~/vault/billing"
)]
pub struct Args {
    /// Files, folders or git URLs [default: the usual places in this project]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// The same as PATH
    #[arg(long, value_name = "PATH")]
    from: Vec<String>,
    /// Import all that is new, without asking
    #[arg(long, short, visible_alias = "all", overrides_with = "yes")]
    yes: bool,
    /// Import these numbers of the list, such as 1,3-5
    #[arg(long, value_name = "NUMBERS")]
    pick: Option<String>,
    /// Only list what was found
    #[arg(long, visible_alias = "list")]
    dry_run: bool,
    /// Only what would be a page of this type
    #[arg(long = "type", value_name = "TYPE")]
    page_type: Option<PageType>,
    /// Only agentfiles, decisions, kbtree (another tool's store) or docs
    #[arg(long, value_parser = detector)]
    detector: Option<Detector>,
}

fn detector(name: &str) -> Result<Detector, &'static str> {
    name.parse().map_err(|_| "use agentfiles, decisions, kbtree or docs")
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let project = cli.project()?;
        let (here, names) = (cli.working_dir()?, [self.paths, self.from].concat());
        let sources = names.iter().map(|name| Source::named(&project, &here, name));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        let mut found = import::discover(&project, &cli.registry(), &sources)?;
        let last = found.last_number();
        found.narrow(self.detector, self.page_type);
        if let ([name], [], [skipped]) =
            (names.as_slice(), found.items.as_slice(), found.skipped.as_slice())
            && sources[0].path.is_file()
        {
            return Err(Error::usage(&skipped.reason).within(name));
        }
        let pick = match self.pick {
            _ if self.dry_run || found.count(State::New) == 0 => return cli.emit(&found),
            Some(numbers) => Some(Selection::parse(&numbers, last)?),
            None if self.yes => Some(Selection::all()),
            None => {
                cli.note(&listing(found.items.iter()));
                if !cli.is_interactive() {
                    cli.confirm(false, "Import these?", true)?;
                }
                super::pick::ask("Import", last)?
            }
        };
        let Some(pick) = pick else {
            cli.note("Nothing was imported.");
            return Ok(());
        };
        let progress = cli.progress("Importing", None);
        let imported = import::apply(&project, found, &pick, Caller::Person)?;
        progress.finish_and_clear();
        cli.emit(&imported)
    }
}

/// One numbered line for each item.
pub fn listing<'a>(items: impl Iterator<Item = &'a Item>) -> String {
    style::table(items.map(|item| {
        let state = match item.state {
            State::New => style::accent("new"),
            State::Imported => style::good("imported"),
            State::InReview => style::caution("in review"),
            State::Present => style::dim("present"),
            State::Changed => style::caution("changed"),
        };
        let notes = [
            (item.status != Status::Active).then(|| item.status.name().to_owned()),
            (item.rules > 0).then(|| text::count(item.rules, "gate rule")),
            (item.unreadable_rules > 0)
                .then(|| text::count(item.unreadable_rules, "unreadable rule") + " left out"),
            (item.masked > 0).then(|| text::count(item.masked, "secret") + " masked"),
        ];
        let notes: String =
            notes.into_iter().flatten().map(|note| style::caution(format!(" ({note})"))).collect();
        let title = text::one_line(&item.title, 50) + &notes;
        [
            item.number.to_string(),
            state,
            text::one_line(&item.file, 200),
            style::dim(item.path.slug()),
            title,
        ]
    }))
}

impl Report for ImportDoc {
    fn human(&self) -> String {
        let written = self.count(State::Imported) + self.count(State::InReview);
        let shown =
            |item: &&Item| written == 0 || !matches!(item.state, State::New | State::Present);
        let mut lines = Vec::new();
        lines.extend(self.skipped.iter().map(|skipped| {
            style::warning(format!("{} was skipped: {}", skipped.file, skipped.reason))
        }));
        if self.count(State::Changed) > 0 {
            lines.push(style::warning(
                "A file has changed, but its page was edited or no longer follows the file. To import the file again, delete the page.",
            ));
        }
        if self.count(State::InReview) > 0 {
            lines.push(style::warning(
                "Pages with rules or a verify command wait until a person accepts them: ctx review",
            ));
        }
        lines.push(match (written, self.count(State::New)) {
            _ if self.items.is_empty() => {
                "Found nothing to import. Name a file, a folder or a git URL.".to_owned()
            }
            (0, 0) => style::done("Nothing new to import."),
            (0, new) => format!("{} can be imported.", text::count(new, "file")),
            _ => style::done(format!(
                "Imported {}. Nothing is shared yet.",
                text::count(written, "file")
            )),
        });
        listing(self.items.iter().filter(shown)) + &lines.join("\n")
    }
}
