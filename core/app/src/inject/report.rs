//! `ctx injections`: what agents were given, what a prompt would bring, and the switches.

use ctx_base::Result;
use ctx_knowledge::Project;
use ctx_knowledge::config::Inject;
use ctx_knowledge::journal::{Injection, Journal};
use ctx_knowledge::recall::note::Note;
use schemars::JsonSchema;
use serde::Serialize;

use super::records::{self, Record};
use super::{pages, upkeep};

#[serde_with::skip_serializing_none]
#[derive(Default, Serialize, JsonSchema)]
pub struct Injections {
    /// Which kinds are on.
    pub kinds: Inject,
    /// Newest first. Empty when switching or trying.
    pub injections: Vec<Injection>,
    /// The pages that the prompt of `--try` would bring.
    pub fitting: Option<Vec<Note>>,
    /// The parts of earlier conversations and the commits that it would bring, oldest first.
    pub records: Option<Vec<Record>>,
    #[serde(skip)]
    pub view: View,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum View {
    #[default]
    Settings,
    Log,
    LogWithTexts,
}

impl Injections {
    pub fn settings(project: &Project) -> Result<Self> {
        Ok(Self { kinds: project.config()?.inject, ..Self::default() })
    }

    /// `session` is an id or its start.
    pub fn log(project: &Project, session: &str, limit: usize, view: View) -> Result<Self> {
        let log =
            Journal::open_existing(project)?.map(|journal| journal.injections(session, limit));
        Ok(Self {
            injections: log.transpose()?.unwrap_or_default(),
            view,
            ..Self::settings(project)?
        })
    }

    pub fn try_prompt(project: &Project, prompt: &str) -> Result<Self> {
        upkeep::reindex(project)?;
        Ok(Self {
            fitting: Some(pages::pages_for_prompt(project, prompt, &|_| true)?),
            records: Some(records::preview(project, prompt)?),
            ..Self::settings(project)?
        })
    }
}
