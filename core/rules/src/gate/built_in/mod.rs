//! The rules that `ctx` brings itself: an agent asks before it makes a decision that is a person's.

mod commands;
mod files;
mod pages;

use ctx_knowledge::Project;
use ctx_knowledge::page::Action;

use super::Hit;
use super::hits::shortened;
use super::paths::Target;
use super::shell::{Effects, Run};

const MAX_CHANGES_SHOWN: usize = 5;

pub struct BuiltIn {
    /// Names it to `ctx snooze`.
    pub id: &'static str,
    pub title: &'static str,
    reason: &'static str,
}

const RULES: BuiltIn = BuiltIn {
    id: "ctx:rules",
    title: "Only a person adds, changes or retires a rule",
    reason: "Rules apply to the whole team. An agent can propose one with the tool ctx_write_page.",
};
const REVIEW: BuiltIn = BuiltIn {
    id: "ctx:review",
    title: "Only a person decides on a proposal or snoozes a rule",
    reason: "This changes which rules apply to the agent itself.",
};
const TRUST: BuiltIn = BuiltIn {
    id: "ctx:trust",
    title: "Only a person trusts a command",
    reason: "A trusted command runs on this machine without being confirmed again.",
};
const SHARING: BuiltIn = BuiltIn {
    id: "ctx:sharing",
    title: "Only a person chooses what is shared, and where",
    reason: "This may send pages or a secret to other people, or bring in their rules.",
};
const ERASING: BuiltIn = BuiltIn {
    id: "ctx:erasing",
    title: "Only a person erases conversations or a page's history",
    reason: "This cannot be undone.",
};
const SETUP: BuiltIn = BuiltIn {
    id: "ctx:setup",
    title: "Only a person removes ctx or changes its settings",
    reason: "Without its hooks and settings, the team's rules no longer apply.",
};
const LEARNING: BuiltIn = BuiltIn {
    id: "ctx:learn",
    title: "Only a person has an agent read past conversations",
    reason: "This starts another agent, sends it those conversations, and costs money.",
};
pub const ALL: [&BuiltIn; 7] = [&LEARNING, &RULES, &REVIEW, &TRUST, &SHARING, &ERASING, &SETUP];

/// What needs a person whether or not there is a project.
pub(super) fn anywhere(runs: &[Run], targets: &[Target]) -> Vec<Hit> {
    let commands =
        runs.iter().filter_map(|run| Some(commands::rule_for(run)?.hit(&run.line(), &[])));
    let files = targets.iter().filter(|target| files::changes_setup(target));
    commands.chain(files.map(|target| SETUP.hit(&target.shown(), &[]))).collect()
}

/// What would change this project's rules.
pub(super) fn in_pages(
    project: &Project,
    runs: &[Run],
    targets: &[Target],
    effects: &Effects,
) -> Option<Hit> {
    let pages = pages::Pages::of(project);
    let by_command =
        |run: &Run| Some(RULES.hit(&run.line(), &commands::rule_changes(&pages, run, effects)?));
    let by_file =
        |target: &Target| Some(RULES.hit(&target.shown(), &files::rule_changes(&pages, target)?));
    runs.iter().find_map(by_command).or_else(|| targets.iter().find_map(by_file))
}

impl BuiltIn {
    /// `changes` tell the person what they are agreeing to, where that is known.
    fn hit(&self, matched: &str, changes: &[String]) -> Hit {
        let shown: Vec<_> =
            changes.iter().take(MAX_CHANGES_SHOWN).map(|it| shortened(it)).collect();
        let listed =
            (!shown.is_empty()).then(|| format!(" The changes are: {}.", shown.join("; ")));
        Hit {
            id: self.id.into(),
            action: Action::Ask,
            matched: shortened(matched),
            title: self.title.into(),
            reason: self.reason.to_owned() + &listed.unwrap_or_default(),
            ..Hit::default()
        }
    }
}
