//! `ctx init`.

use std::collections::BTreeSet;
use std::process::Command;

use ctx_app::init::{Init, InitDoc, InitRequest, Offer, Sharing};
use ctx_base::{IoContext, Result, text};
use ctx_knowledge::config::Share;
use ctx_runtime::wiring::{self, NextStep, Part};

use super::arguments::{Agents, Writing};
use super::wiring::changes;
use crate::cli::Cli;
use crate::report::Report;
use crate::{lines, style};

/// Set up ctx for this project's agents, and pull the team's pages
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ctx init\n  ctx init --yes --tool claude codex\n  ctx init --dry-run"
)]
pub struct Args {
    #[command(flatten)]
    agents: Agents,
    /// Add no hooks, so nothing is captured or injected and rules are not enforced
    #[arg(long)]
    no_hooks: bool,
    /// Do not add the MCP server
    #[arg(long)]
    no_mcp: bool,
    /// Leave VS Code out, even if it is found
    #[arg(long)]
    no_vscode: bool,
    /// Commit pages with the code, not to a branch of their own
    #[arg(long)]
    in_repo: bool,
    /// Do not ask for confirmation
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    writing: Writing,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        let (location, registry) = cli.location(self.agents.user)?;
        let parts = [(!self.no_mcp).then_some(Part::Mcp), (!self.no_hooks).then_some(Part::Hooks)];
        let request = InitRequest {
            tools: &self.agents.tools.names,
            without: self.no_vscode.then_some("vscode"),
            parts: parts.into_iter().flatten().collect(),
            in_repo: self.in_repo,
            follow_links: self.writing.follow_links,
        };
        let mut init = Init::new(location, &registry, request)?;
        let document = if self.writing.dry_run {
            init.preview()?
        } else if self.yes || agrees(cli, &mut init)? {
            init.apply(cli.is_interactive())?
        } else {
            cli.note("Nothing was changed.");
            return Ok(());
        };
        cli.emit(&document)?;
        if !self.yes && cli.is_interactive() {
            document.offers.iter().try_for_each(|offer| make_offer(cli, &document, offer))?;
        }
        wiring::refusal(&document.files)
    }
}

fn agrees(cli: &Cli, init: &mut Init) -> Result<bool> {
    let preview = init.preview()?;
    if !init.needs_consent(&preview) {
        return Ok(true);
    }
    cli.note(&summary(&preview));
    let ask = |question| cli.confirm(false, question, true);
    if !ask("Go ahead?")? {
        return Ok(false);
    }
    let is_new_remote = matches!(init.sharing, Sharing::Branch { proposed: Some(_), .. });
    if is_new_remote && !ask("Share pages through that remote?")? {
        init.sharing = Sharing::Nothing;
    }
    if let Sharing::Branch { share, proposes_auto: proposed @ true, .. } = &mut init.sharing
        && !ask("Push your pages without asking each time?")?
    {
        (*share, *proposed) = (Share::Ask, false);
    }
    if !init.follows.is_empty() && !ask("Use the followed pages, with their rules?")? {
        init.follows.clear();
    }
    Ok(true)
}

/// The command runs on its own, with its own preview and questions. Its failure is not init's.
fn make_offer(cli: &Cli, init: &InitDoc, offer: &Offer) -> Result<()> {
    if cli.confirm(false, &format!("{}?", offer.what), true)? {
        let mut command = Command::new(std::env::current_exe().at("ctx")?);
        command.args(&offer.arguments).arg("--root").args(&init.root).status().at("ctx")?;
    }
    Ok(())
}

/// Every agent has much the same steps, so with more than two agents one line stands for them.
fn closing_list(steps: &[NextStep]) -> String {
    let is_routine = |step: &&NextStep| step.agent.is_some() && step.command.is_none();
    let agents: BTreeSet<_> = steps.iter().filter(is_routine).map(|step| &step.agent).collect();
    if agents.len() <= 2 {
        return changes::next_steps(steps);
    }
    let text = "Restart your agents, and accept this folder, the hooks and the contexo server where they ask. To see what each still needs:";
    let mut short = vec![NextStep::run(text, "ctx doctor")];
    short.extend(steps.iter().filter(|step| !is_routine(step)).cloned());
    changes::next_steps(&short)
}

impl Report for InitDoc {
    fn human(&self) -> String {
        if self.dry_run {
            return summary(self) + &changes::diffs(&self.files) + &closing_list(&self.next_steps);
        }
        let counts =
            [("Restored", &self.restored, "unpushed page"), ("Pulled", &self.pulled, "page")];
        let done = counts.into_iter().filter(|(_, pages, _)| !pages.is_empty());
        let done = done.map(|(verb, pages, noun)| {
            style::done(format!("{verb} {}\n", text::count(pages.len(), noun)))
        });
        let outcome = done.collect::<String>() + &lines::warnings(&self.warnings);
        summary(self) + &outcome + &closing_list(&self.next_steps)
    }
}

fn summary(init: &InitDoc) -> String {
    let mut files = changes::files(&init.files, !init.dry_run);
    if init.has_server {
        files += &format!("Agents list ctx as the MCP server `{}`.\n", wiring::SERVER_NAME);
    }
    let Some(root) = init.root.as_ref().map(|root| root.display()) else {
        return format!("{}\n{files}", style::bold("Your agents' own files"));
    };
    let heading = match (init.created, init.dry_run) {
        (true, true) => style::bold(format!("Plan: create .contexo/ in {root}")),
        (false, true) => style::bold(format!("Plan for {root}")),
        (true, false) => style::done(format!("Created .contexo/ in {root}")),
        (false, false) => style::done(format!("Project {root}")),
    };
    let sharing = match &init.sharing {
        Sharing::Branch { url, branch, share, .. } => format!(
            "Pages go to the branch {} of {} {}.\nWhoever can read that remote can read them. Conversations stay on this machine.",
            style::accent(branch),
            style::accent(url),
            if *share == Share::Auto {
                "when a turn ends, without asking you"
            } else {
                "when you push them"
            },
        ),
        Sharing::InRepo => {
            "Pages are committed with the code. Conversations stay on this machine.".to_owned()
        }
        Sharing::Nothing => "Pages stay on this machine until you choose a remote.".to_owned(),
    };
    let follows = init.follows.iter().map(|remote| {
        let [url, branch] =
            [&remote.url, &remote.branch].map(|it| style::accent(text::one_line(it, 300)));
        format!(
            "This project follows the branch {branch} of {url}, whose pages and rules apply here.\n"
        )
    });
    format!("{heading}\n{files}{sharing}\n{}", follows.collect::<String>())
}
