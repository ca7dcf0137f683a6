//! The prompts, which a person starts from their agent's menu.

use ctx_base::{Result, text};
use ctx_knowledge::config::Mode;

use super::Call;

/// Each takes one optional argument, `focus`.
pub struct Prompt {
    pub name: &'static str,
    pub description: &'static str,
    pub text: fn(&Call, Option<&str>) -> Result<String>,
}

pub fn all() -> Vec<Prompt> {
    vec![
        Prompt {
            name: "bootstrap",
            description: "Give this project its first pages, from its files, code and history",
            text: |_, focus| Ok(focused(template!("prompts/bootstrap"), focus)),
        },
        Prompt {
            name: "distill",
            description: "Turn what this conversation worked out into pages",
            text: |_, focus| Ok(focused(template!("prompts/distill"), focus)),
        },
        Prompt {
            name: "reflect",
            description: "Keep this conversation's mistakes from being made again",
            text: |_, focus| Ok(focused(template!("prompts/reflect"), focus)),
        },
        Prompt {
            name: "commit",
            description: "Bring the pages in line with a change, and draft its commit",
            text: commit,
        },
    ]
}

fn commit(call: &Call, focus: Option<&str>) -> Result<String> {
    let sharing = match call.project.config()?.mode {
        Mode::InRepo => template!("prompts/commit-in-repo"),
        Mode::Branch => template!("prompts/commit-branch"),
    };
    Ok(focused(&text::fill(template!("prompts/commit"), &[("sharing", sharing.trim())]), focus))
}

fn focused(prompt: &str, focus: Option<&str>) -> String {
    match focus.map(str::trim).filter(|focus| !focus.is_empty()) {
        Some(focus) => format!("{prompt}\nConcentrate on: {focus}\n"),
        None => prompt.to_owned(),
    }
}
