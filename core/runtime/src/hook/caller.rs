//! Tells which agent is calling. Some also run another agent's hooks, so a hook's command line
//! names a config file and not its caller, and one event may arrive more than once.

use ctx_base::{Error, Logged, Result, text};
use ctx_knowledge::Project;
use ctx_knowledge::journal::Journal;
use ctx_plugin_api::BuiltIn;
use ctx_plugin_api::events::{self, Moment};
use serde_json::Value;

use super::{Action, Call, Event};
use crate::registry::{self, Adapter};
use crate::wiring::{self, Location, Part, Scope, State};

/// The agent that is calling, and its own event for what was wired.
pub fn identify(
    built_in: &'static [BuiltIn],
    project: Option<&Project>,
    call: &Call,
    sent: &Value,
) -> Result<(Adapter, events::Event)> {
    let owner = registry::find(built_in, project, &call.adapter)?;
    let name = call.event.clone().or_else(|| owner.manifest.payload.event.text(sent));
    let wired = match &name {
        Some(name) => owner.manifest.event(name),
        None => owner.manifest.events_at(Moment::TurnEnd).next(),
    };
    let moment = wired.map(|event| (event.is, event.failed));
    let adapter = registry::borrower(built_in, project, &owner.id, sent).unwrap_or(owner);

    let manifest = &adapter.manifest;
    let by_name = name.as_deref().and_then(|name| manifest.event(name));
    let by_payload = || manifest.event(&manifest.payload.event.text(sent)?);
    let by_moment = || {
        let (moment, failed) = moment?;
        let event = manifest.events_at(moment).next()?;
        Some(events::Event { failed, ..event.clone() })
    };
    let native = by_name.or_else(by_payload).cloned().or_else(by_moment).ok_or_else(|| {
        let message =
            format!("the adapter `{}` has no event `{:.64}`", adapter.id, name.unwrap_or_default());
        Error::usage(message).advise("ctx hooks install")
    })?;
    Ok((adapter, native))
}

impl Event<'_> {
    /// Whether another set of hooks has already had this event.
    pub fn is_duplicate(&self, project: &Project) -> Result<bool> {
        if self.adapter.manifest.borrows.is_empty() {
            return Ok(false);
        }
        let subject = format!("{} {:?} {}", self.agent(), self.native.is, self.session);
        // Borrowed hooks may be wired in two files, which both get the very same payload.
        let stamp = self.is_borrowed().then(|| text::sha256(self.sent.to_string()));
        Journal::open(project)?.is_echo(&subject, &self.call.adapter, stamp.as_deref())
    }

    /// A borrowed hook that cannot ask must not deny what the agent's own hook asks about.
    pub fn own_hook_will_ask(&self, project: &Project, action: &Action) -> bool {
        let kind = action.kind();
        let asks = |own: &events::Event| own.ask && own.tool == Some(kind);
        let is_wired = || {
            let location = Location::of(project, Scope::Project).logged()?;
            let status =
                wiring::status(&self.adapter, &location, &[Part::Hooks], &[Scope::Project])
                    .logged()?;
            Some(status.files.iter().any(|file| file.state == State::Wired))
        };
        self.is_borrowed()
            && self.adapter.manifest.wired_events().any(asks)
            && is_wired() == Some(true)
    }

    fn is_borrowed(&self) -> bool {
        self.call.adapter != self.adapter.id
    }
}
