//! The kinds of injection, and the settings that switch each one off.

use ctx_base::{Error, Result};
use ctx_knowledge::Project;
use ctx_knowledge::config::{Config, Inject};
use strum::{EnumString, IntoStaticStr, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[strum(parse_err_ty = Error, parse_err_fn = unknown_kind)]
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
    pub const ALL: &[Self] = Self::VARIANTS;

    pub fn name(self) -> &'static str {
        self.into()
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

fn unknown_kind(_: &str) -> Error {
    let names: Vec<_> = Kind::VARIANTS.iter().map(|kind| kind.name()).collect();
    Error::usage(format!("use one of {}", names.join(", ")))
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
