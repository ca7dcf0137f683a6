//! `ctx schema`: the JSON Schema of a page, the config or any document.

use ctx_knowledge::config::Config;
use ctx_knowledge::{Code, Error, Result, check, page, recall, store, sync};
use ctx_runtime::registry::manage;
use ctx_runtime::{
    capture, doctor, gate, generate, import, in_repo, outside, render, review, wiring,
};

use crate::report::{self, Failure, NamedSchema, schema_of};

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

impl Args {
    pub fn run(self) -> Result<()> {
        let all = all();
        let printed = if self.list {
            let names: Vec<_> = all.iter().map(|(name, _)| name).collect();
            serde_json::json!({"schema": "ctx.schema.v1", "names": names})
        } else {
            let is_wanted =
                |name: &str| name == self.name || name == format!("ctx.{}.v1", self.name);
            let (_, generate) = all.iter().find(|(name, _)| is_wanted(name)).ok_or_else(|| {
                Error::new(Code::NotFound, format!("there is no schema `{}`", self.name))
                    .advise("ctx schema --list")
            })?;
            generate().to_value()
        };
        report::print_bytes(format!("{printed:#}\n").as_bytes())
    }
}

/// What is stored, every document that a command prints, and the adapters' contract.
fn all() -> Vec<NamedSchema> {
    let own: &[NamedSchema] = &[
        (page::SCHEMA, page::schema),
        ("ctx.config.v1", || schemars::schema_for!(Config)),
        schema_of::<Failure>(),
        schema_of::<wiring::init::InitDoc>(),
        schema_of::<wiring::detach::DetachDoc>(),
        schema_of::<doctor::DoctorDoc>(),
        schema_of::<super::list::Pages>(),
        schema_of::<super::write::Saved>(),
        schema_of::<store::PageText>(),
        schema_of::<sync::StatusDoc>(),
        schema_of::<sync::PushDoc>(),
        schema_of::<sync::PullDoc>(),
        schema_of::<sync::ResolveDoc>(),
        schema_of::<sync::RepairDoc>(),
        schema_of::<sync::LogDoc>(),
        schema_of::<sync::HistoryDoc>(),
        schema_of::<sync::DiffDoc>(),
        schema_of::<sync::EvolutionDoc>(),
        schema_of::<sync::RevertDoc>(),
        schema_of::<sync::RemoteDoc>(),
        schema_of::<outside::Found>(),
        schema_of::<outside::Briefed>(),
        schema_of::<recall::why::Why>(),
        schema_of::<super::injections::Injections>(),
        schema_of::<recall::drift::Drift>(),
        schema_of::<recall::confirm::Confirmed>(),
        schema_of::<super::confirm::Challenged>(),
        schema_of::<super::verify::Verified>(),
        schema_of::<super::trust::Trusted>(),
        schema_of::<super::graph::Answer>(),
        schema_of::<gate::Precheck>(),
        schema_of::<gate::snooze::Snoozes>(),
        schema_of::<review::Proposals>(),
        schema_of::<review::Shown>(),
        schema_of::<super::review::Accepted>(),
        schema_of::<super::review::Rejected>(),
        schema_of::<import::ImportDoc>(),
        schema_of::<generate::GenerateDoc>(),
        schema_of::<render::RenderDoc>(),
        schema_of::<check::CheckDoc>(),
        schema_of::<in_repo::ModeDoc>(),
        schema_of::<in_repo::git_hooks::GitHooksDoc>(),
        schema_of::<capture::Status>(),
        schema_of::<capture::Shown>(),
        schema_of::<capture::Imported>(),
        schema_of::<capture::Forgotten>(),
        schema_of::<manage::Listing>(),
        schema_of::<manage::Created>(),
        schema_of::<manage::Checked>(),
        schema_of::<super::update::Update>(),
        schema_of::<super::version::Build>(),
        schema_of::<super::completion::Script>(),
        schema_of::<super::manual::Manual>(),
    ];
    [own, &super::wiring::schemas(), &super::team::schemas(), &ctx_plugin_api::SCHEMAS[..]].concat()
}
