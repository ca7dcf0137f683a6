//! After a push of code, has the agent offer to share the pages of that work.

use std::time::Duration;

use ctx_base::{Result, files, text};
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::sync::Bases;
use ctx_knowledge::{Project, store};
use ctx_rules::gate::shell::{self, Run};

use super::{AgentNote, auto, has_remote};
use crate::distill::guard::is_as_made;

const OFFER: &str = include_str!("../../../../templates/sync/offer.md");
/// An older page is no part of the work that was just pushed.
const RECENT: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_NAMED: usize = 8;

/// `command` has just succeeded. Each version of the pages is offered once.
pub fn after_command(project: &Project, command: &str) -> Result<Option<AgentNote>> {
    let may_push = command.contains("push") || command.contains("create");
    if !may_push
        || !shell::effects(command, &Default::default()).runs.iter().any(pushes_code)
        || !has_remote(project)
        || !project.config()?.inject.reminder
    {
        return Ok(None);
    }
    let (catalog, bases) = (Catalog::load(project)?, Bases::load(project)?);
    let mut pages = bases.unshared(&catalog);
    pages.retain(|entry| {
        files::age(&project.page_file(&entry.path)).is_none_or(|age| age < RECENT)
            && store::read(project, &entry.path).is_ok_and(|page| !is_as_made(&page))
    });
    let automatic = auto::on_their_way(project, &catalog, &bases)?;
    pages.retain(|entry| !automatic.contains(&entry.path));
    let file = project.local_dir().join("offered.json");
    let offered: Vec<String> = files::read_json(&file).unwrap_or_default();
    let versions: Vec<_> = pages.iter().map(|entry| entry.content_hash()).collect();
    if versions.iter().all(|hash| offered.iter().any(|known| known == hash)) {
        return Ok(None);
    }
    files::write_derived(&file, serde_json::to_vec(&versions)?)?;
    let slugs: Vec<_> = pages.iter().take(MAX_NAMED).map(|entry| entry.path.slug()).collect();
    let text = text::fill(OFFER.trim_end(), &[("pages", &slugs.join(", "))]);
    Ok(Some(AgentNote {
        text,
        pages: pages.iter().take(MAX_NAMED).map(|entry| entry.path.clone()).collect(),
    }))
}

fn pushes_code(run: &Run) -> bool {
    let words: Vec<_> = run.words.iter().take(2).map(|word| word.text.as_str()).collect();
    let is_push = matches!(
        (run.program.as_str(), &words[..]),
        ("git", ["push", ..])
            | ("jj", ["git", "push"])
            | ("gh", ["pr", "create"])
            | ("glab", ["mr", "create"])
    );
    is_push && !["--dry-run", "-n", "--delete", "-d", "--help"].iter().any(|flag| run.has(flag))
}
