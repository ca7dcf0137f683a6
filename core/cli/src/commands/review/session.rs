//! `ctx review` at a terminal: one proposal after another.

use ctx_app::review::{self, Decision, Shown, show};
use ctx_base::{Error, Result};
use ctx_knowledge::Project;
use dialoguer::{Editor, Select};

use super::{Accepted, Rejected};
use crate::cli::{Cli, prompt_failed, tidy_up_on_interrupt};
use crate::style;

const CHOICES: [&str; 5] = ["Skip", "Accept", "Edit", "Reject", "Quit"];

pub fn run(cli: &Cli, project: &Project) -> Result<()> {
    let waiting = review::list(project)?;
    if waiting.proposals.is_empty() {
        return cli.emit(&waiting);
    }
    for (index, proposal) in waiting.proposals.iter().enumerate() {
        let prompt = format!("Proposal {} of {}", index + 1, waiting.proposals.len());
        loop {
            let shown = show(project, proposal.path.as_str())?;
            cli.emit(&shown)?;
            tidy_up_on_interrupt();
            let choice = Select::new()
                .with_prompt(&prompt)
                .items(CHOICES)
                .default(0)
                .interact_opt()
                .map_err(prompt_failed)?;
            let decide = |decision| {
                review::decide(project, decision, vec![proposal.clone()], Some(&shown.text))
            };
            match choice.map(|choice| CHOICES[choice]) {
                Some("Skip") => {}
                Some("Accept") => match decide(Decision::Accept) {
                    Ok(accepted) => cli.emit(&Accepted(accepted))?,
                    // It may have to be edited first, and the others still wait.
                    Err(error) => {
                        cli.note(&style::failed(&error.message));
                        continue;
                    }
                },
                Some("Reject") => cli.emit(&Rejected(decide(Decision::Reject)?))?,
                Some("Edit") => {
                    edit(cli, project, &shown)?;
                    continue;
                }
                _ => return Ok(()),
            }
            break;
        }
    }
    Ok(())
}

/// A text that is no valid page goes back into the editor, so that a typo does not cost the edit.
pub fn edit(cli: &Cli, project: &Project, shown: &Shown) -> Result<()> {
    let mut text = shown.text.clone();
    loop {
        let edited =
            Editor::default().extension(".md").trim_newlines(false).require_save(false).edit(&text);
        let edited = edited.map_err(|dialoguer::Error::IO(error)| {
            Error::usage(format!("cannot start the editor: {error}; set VISUAL or EDITOR"))
        });
        text = edited?.unwrap_or(text);
        if text == shown.text {
            return Ok(());
        }
        let Err(error) = review::edit(project, &shown.proposal, text.as_bytes()) else {
            return Ok(());
        };
        if !cli.is_interactive() {
            return Err(error);
        }
        cli.note(&style::failed(&error.message));
        if !cli.confirm(false, "Edit it again?", true)? {
            return Ok(());
        }
    }
}
