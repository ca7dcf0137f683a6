//! What enters an agent's context, and when.

use ctx_base::Result;

use super::Event;
use crate::inject::{self, Audience, Start, upkeep};

/// `source` is the agent's word for why the session starts, such as `resume` or `compact`.
pub fn at_start(event: &Event<'_>, source: Option<&str>) -> Result<Option<String>> {
    let start = match source {
        Some("resume") => Start::Resumed,
        Some("compact" | "compress") => Start::Compacted,
        _ => Start::New,
    };
    upkeep::noticing_edits(event.project, || inject::at_start(&audience(event), start))
}

/// `prompt` is what the person typed, without the agent's wrappers.
pub fn at_prompt(event: &Event<'_>, prompt: &str) -> Result<Option<String>> {
    upkeep::noticing_edits(event.project, || {
        let owed = inject::owed_since_compaction(&audience(event))?;
        let used = owed.as_ref().map_or(0, |text| text.len() + 1);
        let pages = inject::for_prompt(&audience(event).after(used), prompt)?;
        Ok(owed.into_iter().chain(pages).reduce(|owed, pages| format!("{owed}\n{pages}")))
    })
}

/// `paths` start at the project's root.
pub fn before_edit(event: &Event<'_>, paths: &[String]) -> Result<Option<String>> {
    let own = event.subagent.map(|subagent| format!("{}/{subagent}", event.session));
    let session = own.as_deref().unwrap_or(event.session);
    inject::before_edit(&audience(&Event { session, ..*event }), paths)
}

pub fn after_compaction(event: &Event<'_>) -> Result<()> {
    inject::after_compaction(&audience(event))
}

fn audience<'a>(event: &Event<'a>) -> Audience<'a> {
    Audience::new(event.project, event.agent, event.session, event.can.context)
}
