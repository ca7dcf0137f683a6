//! `ctx schema`: the JSON Schema of a page, the config or any document.

use ctx_base::{Code, Error, Result};
use ctx_knowledge::config::Config;
use ctx_knowledge::page;
use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::Cli;
use crate::report::{self, Failure, NamedSchema, Report, schema_of};

/// Print the JSON Schema of a page's front matter, the config or a --json document
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx schema\n  ctx schema status")]
pub struct Args {
    /// page, config, or a document such as status or ctx.push.v1
    #[arg(default_value = "page")]
    name: String,
    /// List the names
    #[arg(long)]
    list: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Names {
    names: Vec<&'static str>,
}

impl Report for Names {
    fn human(&self) -> String {
        self.names.join("\n")
    }
}

impl Args {
    pub fn run(self, _: &Cli) -> Result<()> {
        let all = all();
        if self.list {
            return report::print_document(&Names {
                names: all.iter().map(|(name, _)| *name).collect(),
            });
        }
        let is_wanted = |name: &str| name == self.name || name == format!("ctx.{}.v1", self.name);
        let (_, generate) = all.iter().find(|(name, _)| is_wanted(name)).ok_or_else(|| {
            Error::new(Code::NotFound, format!("there is no schema `{}`", self.name))
                .advise("ctx schema --list")
        })?;
        report::print_bytes(format!("{:#}\n", generate().to_value()).as_bytes())
    }
}

/// What is stored, every document that a command prints, and the adapters' contract.
fn all() -> Vec<NamedSchema> {
    let stored: &[NamedSchema] = &[
        (page::SCHEMA, page::schema),
        ("ctx.config.v1", || schemars::schema_for!(Config)),
        schema_of::<Failure>(),
    ];
    [stored, &super::schemas(), &ctx_plugin_api::SCHEMAS[..]].concat()
}
