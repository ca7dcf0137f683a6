//! `ctx list`.

use ctx_base::{Result, text};
use ctx_knowledge::catalog::{Catalog, Summary};
use ctx_knowledge::page::{PagePath, Status};
use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::Cli;
use crate::report::Report;
use crate::style;

/// List the pages
#[derive(clap::Args)]
#[command(
    visible_alias = "ls",
    after_help = "Examples:\n  ctx list\n  ctx search --kind decision      only some of them"
)]
pub struct Args {}

#[derive(Serialize, JsonSchema)]
pub struct Pages {
    /// The valid ones, sorted by path.
    pages: Vec<Listed>,
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    path: PagePath,
    slug: String,
    title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<String>,
    /// Also superseded when another page says so.
    status: Status,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let catalog = Catalog::load(&cli.project()?)?;
        let superseded = catalog.superseded();
        let pages = catalog.pages().map(|(path, Summary { title, meta, .. })| Listed {
            path: path.clone(),
            slug: path.slug().to_owned(),
            title,
            kind: meta.kind,
            status: if superseded.contains(path.slug()) { Status::Superseded } else { meta.status },
        });
        cli.emit(&Pages { pages: pages.collect() })
    }
}

impl Report for Pages {
    const SCHEMA: &'static str = "ctx.list.v1";

    fn human(&self) -> String {
        if self.pages.is_empty() {
            return "No page yet. `ctx write`, `ctx import` and `ctx generate` make the first."
                .into();
        }
        style::table(self.pages.iter().map(|page| {
            let status = match page.status {
                Status::Active => String::new(),
                status => style::caution(format!(" [{}]", status.name())),
            };
            [
                style::accent(&page.path),
                text::one_line(page.kind.as_deref().unwrap_or_default(), 20),
                text::one_line(&page.title, 80) + &status,
            ]
        }))
    }
}
