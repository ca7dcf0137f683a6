//! What enters an agent's context, and when.

use ctx_base::Result;

use super::Event;
use crate::inject::{self, Recipient, Start, upkeep};

/// `source` is the agent's word for why the session starts, such as `resume` or `compact`.
pub fn at_start(event: &Event<'_>, source: Option<&str>) -> Result<Option<String>> {
    let start = match source {
        Some("resume") => Start::Resumed,
        Some("compact" | "compress") => Start::Compacted,
        _ => Start::New,
    };
    upkeep::with_fresh_pages(event.project, || inject::at_start(&recipient(event), start))
}

/// `prompt` is what the person typed, without the agent's wrappers.
pub fn at_prompt(event: &Event<'_>, prompt: &str) -> Result<Option<String>> {
    upkeep::with_fresh_pages(event.project, || {
        let pending = inject::pending_since_compaction(&recipient(event))?;
        let used = pending.as_ref().map_or(0, |text| text.len() + 1);
        let pages = inject::for_prompt(&recipient(event).after(used), prompt)?;
        Ok(pending.into_iter().chain(pages).reduce(|pending, pages| format!("{pending}\n{pages}")))
    })
}

/// `paths` start at the project's root.
pub fn before_edit(event: &Event<'_>, paths: &[String]) -> Result<Option<String>> {
    let own = event.subagent.map(|subagent| format!("{}/{subagent}", event.session));
    let session = own.as_deref().unwrap_or(event.session);
    inject::before_edit(&recipient(&Event { session, ..*event }), paths)
}

pub fn after_compaction(event: &Event<'_>) -> Result<()> {
    inject::after_compaction(&recipient(event))
}

fn recipient<'a>(event: &Event<'a>) -> Recipient<'a> {
    Recipient::new(event.project, event.agent, event.session, event.can.context)
}
