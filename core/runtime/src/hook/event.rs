//! A hook's payload, read by its agent's manifest.

use std::path::{Path, PathBuf};

use ctx_base::time::Time;
use ctx_base::{Logged, Result, text};
use ctx_knowledge::Project;
use ctx_knowledge::journal::{Conversation, Journal};
use ctx_plugin_api::payload::{Field, Fields};
use ctx_plugin_api::{BuiltIn, events};
use serde_json::Value;

use super::{Call, as_path, caller};
use crate::capture::Live;
use crate::registry::Adapter;

/// For ids, names and times from a payload.
const MAX_ID_CHARS: usize = 200;

pub struct Event<'a> {
    pub adapter: Adapter,
    /// The agent's own event: its moment, and what it can answer.
    pub native: events::Event,
    pub session: String,
    /// Set where a subagent acts, which has a context of its own.
    pub subagent: Option<String>,
    pub(super) call: &'a Call,
    pub(super) sent: &'a Value,
}

impl<'a> Event<'a> {
    /// `project` may bring adapters of its own.
    pub fn read(
        built_in: &'static [BuiltIn],
        project: Option<&Project>,
        call: &'a Call,
        sent: &'a Value,
    ) -> Result<Self> {
        let (adapter, native) = caller::identify(built_in, project, call, sent)?;
        let fields = &adapter.manifest.payload;
        let session = call.session.clone().or_else(|| id(&fields.session, sent));
        let session = session.unwrap_or_else(|| format!("unknown-{}", Time::now().date()));
        Ok(Self { subagent: id(&fields.subagent, sent), adapter, native, session, call, sent })
    }

    pub fn agent(&self) -> &str {
        &self.adapter.id
    }

    /// The folders that the agent says it works in.
    pub fn folders(&self) -> Vec<PathBuf> {
        self.existing(&self.fields().cwd).filter(|_| self.call.cwd.is_none()).collect()
    }

    pub fn start_dir(&self) -> Option<PathBuf> {
        self.existing(&self.fields().start_dir).next()
    }

    /// The agent's word for why the session starts, such as `resume` or `compact`.
    pub fn source(&self) -> Option<String> {
        id(&self.fields().source, self.sent)
    }

    /// What the person typed, without the agent's wrappers.
    pub fn typed(&self) -> Option<String> {
        let typed = self.adapter.manifest.wording.typed(&self.fields().prompt.text(self.sent)?);
        (!typed.is_empty()).then_some(typed)
    }

    /// The prompt and the answer at a turn's end, each empty if the payload lacks it.
    pub fn turn(&self) -> (String, String) {
        let Fields { prompt, answer, .. } = self.fields();
        // One field may hold the prompt at a turn's start and the answer at its end.
        let prompt = prompt.text(self.sent).filter(|_| prompt != answer);
        (prompt.unwrap_or_default(), answer.text(self.sent).unwrap_or_default())
    }

    /// Opens the project's journal at this event's conversation.
    pub fn live<'b>(&'b self, project: &'b Project, cwd: &'b Path) -> Result<Live<'b>> {
        let conversation = Conversation {
            branch: project.branch(),
            checkout: Some(project.checkout().to_string_lossy().into_owned()),
            model: id(&self.fields().model, self.sent),
            transcript: self.transcript(cwd).map(|path| path.to_string_lossy().into_owned()),
            ..self.adapter.conversation(&self.session)
        };
        Ok(Live {
            journal: Journal::open(project)?,
            project,
            cwd,
            adapter: &self.adapter,
            conversation,
            key: id(&self.fields().turn, self.sent),
            stamp: id(&self.fields().time, self.sent),
        })
    }

    pub fn transcript(&self, cwd: &Path) -> Option<PathBuf> {
        let given =
            self.call.transcript.as_ref().and_then(|path| std::path::absolute(path).logged());
        given.or_else(|| Some(cwd.join(as_path(&self.fields().transcript.text(self.sent)?))))
    }

    pub(super) fn fields(&self) -> &Fields {
        &self.adapter.manifest.payload
    }

    fn existing(&self, field: &Field) -> impl Iterator<Item = PathBuf> {
        let paths = field.all(self.sent).into_iter().map(|text| as_path(&text));
        paths.filter(|path| path.is_absolute() && path.is_dir())
    }
}

fn id(field: &Field, sent: &Value) -> Option<String> {
    field.text(sent).map(|id| text::one_line(&id, MAX_ID_CHARS))
}
