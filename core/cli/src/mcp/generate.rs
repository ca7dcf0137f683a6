//! `ctx_generate`.

use std::path::PathBuf;

use ctx_app::generate::{self, Request};
use ctx_app::import::Selection;
use ctx_base::{Result, text};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Call, given};

/// Draft pages from the code and git history, and get the next task: deepen one, or fill in `when`.
#[derive(Deserialize, JsonSchema)]
pub struct GenerateArgs {
    /// Only this folder
    path: Option<PathBuf>,
    /// Slug of a draft to drop
    skip: Option<String>,
    #[serde(default)]
    rescan: bool,
    #[serde(default)]
    done: bool,
}

pub fn generate(call: &Call, args: GenerateArgs) -> Result<String> {
    let project = &call.project;
    if let Some(slug) = given(args.skip) {
        generate::skip(project, &slug)?;
    }
    if !args.done && (args.rescan || args.path.is_some() || !generate::has_run(project)) {
        let request =
            Request { folder: args.path.as_deref(), rescan: args.rescan, ..Default::default() };
        generate::write(project, generate::scan(project, &request)?, &Selection::all())?;
    }
    let tasks = generate::pending(project)?;
    let left = tasks.len().to_string();
    Ok(match tasks.first() {
        None => match generate::lacking_when(project)? {
            pages if pages.is_empty() || args.done => template!("generate/finished").to_owned(),
            pages => {
                let left = pages.len().to_string();
                let ending = text::fill(template!("generate/when-mcp"), &[("left", &left)]);
                generate::when_task(project, &pages, &ending)
            }
        },
        Some(_) if args.done => {
            format!("Stopped. Tasks left: {left}. A call without `done` goes on with them.")
        }
        Some(task) => {
            let values = [("slug", task.path.slug()), ("left", &left)];
            generate::draft_task(task, &text::fill(template!("generate/ending-mcp"), &values))
        }
    })
}
