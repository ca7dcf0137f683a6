//! Shell completion. The script only calls `ctx` back on each Tab, so it never goes out of date,
//! and can offer this project's pages.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Arg, Command};
use clap_complete::env::Shells;
use clap_complete::{ArgValueCandidates, CompleteEnv, CompletionCandidate};
use ctx_app::pages;
use ctx_base::{Error, IoContext, Result, text};
use ctx_knowledge::page::PageType;
use schemars::JsonSchema;
use serde::Serialize;

use super::help;
use crate::cli::Cli;
use crate::report::Report;

/// Not clap's `COMPLETE`, which an agent's environment could hold for some other reason.
const VARIABLE: &str = "CTX_COMPLETE";
const SHELLS: Shells = Shells::builtins();

/// The commands whose operands are paths of pages, not of code.
const TAKE_PAGE_PATHS: &[&str] = &["push", "show", "resolve"];

/// Print a shell completion script
#[derive(clap::Args)]
#[command(after_help = "Examples, each a line for the shell's profile:
  eval \"$(ctx completion bash)\"
  source <(ctx completion zsh)
  ctx completion fish | source
  ctx completion powershell | Out-String | Invoke-Expression")]
pub struct Args {
    /// The shell
    #[arg(value_parser = PossibleValuesParser::new(SHELLS.names()))]
    shell: String,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let writer = SHELLS.completer(&self.shell).ok_or_else(|| Error::usage("unknown shell"))?;
        let mut bytes = Vec::new();
        writer.write_registration(VARIABLE, "ctx", "ctx", "ctx", &mut bytes).at("the script")?;
        cli.emit(&Script { shell: self.shell, script: String::from_utf8_lossy(&bytes).into() })
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Script {
    shell: String,
    script: String,
}

impl Report for Script {
    fn human(&self) -> String {
        self.script.clone()
    }
}

/// When a shell is calling back, answers it and exits.
pub fn complete_if_asked() {
    CompleteEnv::with_factory(|| with_candidates(help::command())).var(VARIABLE).complete();
}

/// Goes by the names that all commands share, so a new command completes without being listed.
fn with_candidates(command: Command) -> Command {
    let takes_page_paths = TAKE_PAGE_PATHS.contains(&command.get_name());
    let offer = |arg: Arg| {
        let candidates = match arg.get_long().unwrap_or(arg.get_id().as_str()) {
            "slug" | "slugs" | "page" | "pages" | "related" | "sources" | "supersedes" => slugs,
            "path" | "paths" if takes_page_paths && arg.is_positional() => page_paths,
            "tag" | "tags" => tags,
            "type" => page_types,
            "tool" | "adapter" | "agent" => agents,
            _ => return arg,
        };
        arg.add(ArgValueCandidates::new(candidates))
    };
    command.mut_args(offer).mut_subcommands(with_candidates)
}

fn agents() -> Vec<CompletionCandidate> {
    let registry = typed_app().registry();
    registry.all().iter().map(|agent| described(&agent.id, &agent.manifest.name)).collect()
}

/// Outside a project, or in a broken one, there is simply nothing to offer.
fn known_names() -> pages::Names {
    typed_app().project().and_then(|project| pages::names(&project)).unwrap_or_default()
}

/// Honours a `--root` on the line, whose words the shell passes as arguments.
fn typed_app() -> Cli {
    let root = std::env::args_os().skip_while(|word| word != "--root").nth(1);
    Cli::new(root.map(PathBuf::from), false)
}

fn slugs() -> Vec<CompletionCandidate> {
    known_names().titles.iter().map(|(path, title)| described(path.slug(), title)).collect()
}

fn page_paths() -> Vec<CompletionCandidate> {
    known_names().paths.iter().map(|path| path.as_str().into()).collect()
}

fn tags() -> Vec<CompletionCandidate> {
    // Tags come from teammates' pages, and bash puts a candidate on the line unquoted.
    let is_plain = |tag: &String| tag.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c));
    known_names().tags.into_iter().filter(is_plain).map(CompletionCandidate::new).collect()
}

fn page_types() -> Vec<CompletionCandidate> {
    PageType::ALL.map(|page_type| page_type.name().into()).into()
}

fn described(value: &str, description: &str) -> CompletionCandidate {
    CompletionCandidate::new(value).help(Some(text::one_line(description, 60).into()))
}
