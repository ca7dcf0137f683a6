//! `ctx_migrate`.

use ctx_app::import::{self, Selection, Source, State};
use ctx_app::pages::Caller;
use ctx_base::{Result, text};
use ctx_runtime::registry::Registry;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Call, given};
use crate::commands::import::listing;
use crate::{report, style};

/// A longer list would crowd the agent's context.
const MAX_LISTED: usize = 150;

/// List existing rule files, ADRs and notes; then import the user's pick as pages.
#[derive(Deserialize, JsonSchema)]
pub struct MigrateArgs {
    /// Path or git URL; default this project
    from: Option<String>,
    path: Option<String>,
    /// 1,3-5 or all
    #[schemars(with = "Option<String>")]
    pick: Option<serde_json::Value>,
    #[serde(default)]
    done: bool,
}

pub fn migrate(call: &Call, args: MigrateArgs) -> Result<String> {
    let project = &call.project;
    let named = given(args.from).or(given(args.path));
    let source = named.map(|name| Source::named(project, project.checkout(), &name)).transpose()?;
    let found = import::discover(
        project,
        &Registry::load(ctx_adapters::ALL, Some(project)),
        source.as_slice(),
    )?;
    let new = found.count(State::New);
    let answer = match args.pick {
        Some(numbers) if new > 0 => {
            // Models also send a number, or a list.
            let numbers = numbers.to_string().replace(['"', '[', ']'], "");
            let pick = Selection::parse(&numbers, found.last_number())?;
            report::plain(&import::apply(project, found, &pick, Caller::Agent)?)
        }
        _ if args.done => {
            format!("The import is finished, with {} left out.", text::count(new, "file"))
        }
        _ if new == 0 => report::plain(&found),
        _ => {
            let items = found.items.iter().filter(|item| item.state == State::New);
            let mut list = style::strip(&listing(items.take(MAX_LISTED)));
            if new > MAX_LISTED {
                list += &format!(
                    "  … and {} more. Give a folder as `from` to see those.",
                    new - MAX_LISTED
                );
            }
            let values = [
                ("count", &*new.to_string()),
                ("list", &list.trim_end().replace("</MIGRATE", "</ MIGRATE")),
            ];
            return Ok(text::fill(template!("migrate-catalog"), &values));
        }
    };
    Ok(text::cut_middle(&answer, 12_000).into_owned())
}
