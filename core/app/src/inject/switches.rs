//! The kinds of injection, and the settings that switch each one off.

use std::str::FromStr;

use ctx_base::{Error, Result};
use ctx_knowledge::Project;
use ctx_knowledge::config::{Config, Inject};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Start,
    Handoff,
    Prompt,
    Conversation,
    Commit,
    Edit,
    Reminder,
}

impl Kind {
    pub const ALL: [Self; 7] = [
        Self::Start,
        Self::Handoff,
        Self::Prompt,
        Self::Conversation,
        Self::Commit,
        Self::Edit,
        Self::Reminder,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Handoff => "handoff",
            Self::Prompt => "prompt",
            Self::Conversation => "conversation",
            Self::Commit => "commit",
            Self::Edit => "edit",
            Self::Reminder => "reminder",
        }
    }

    pub fn is_on(self, mut settings: Inject) -> bool {
        *self.setting(&mut settings)
    }

    fn setting(self, settings: &mut Inject) -> &mut bool {
        match self {
            Self::Start => &mut settings.start,
            Self::Handoff => &mut settings.handoff,
            Self::Prompt => &mut settings.prompt,
            Self::Conversation => &mut settings.conversation,
            Self::Commit => &mut settings.commit,
            Self::Edit => &mut settings.edit,
            Self::Reminder => &mut settings.reminder,
        }
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let known = Self::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name));
        known.ok_or_else(|| {
            Error::usage(format!("use one of {}", Self::ALL.map(Self::name).join(", ")))
        })
    }
}

pub fn switch(project: &Project, off: &[Kind], on: &[Kind]) -> Result<()> {
    let mut settings = project.config()?.inject;
    for kind in off.iter().chain(on) {
        *kind.setting(&mut settings) = on.contains(kind);
    }
    if !off.is_empty() || !on.is_empty() {
        Config::set_personal(project, "inject", settings)?;
    }
    Ok(())
}
