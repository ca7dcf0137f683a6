//! Proposals that an agent drew from past conversations.

use ctx_base::Result;
use ctx_knowledge::Project;
use ctx_knowledge::page::PagePath;

use super::drafts::{self, Draft};
use super::{Origin, parse};

/// Proposes a new page. False if its name belongs to a page, or to a waiting or rejected proposal.
pub fn propose_lesson(project: &Project, path: &PagePath, bytes: Vec<u8>) -> Result<bool> {
    parse(path, &bytes)?;
    let is_new = !project.page_file(path).exists()
        && !drafts::rejected_file(project, path).exists()
        && Draft::load(project, path)?.is_none();
    if is_new {
        Draft::new(path, bytes, Origin::Conversation, Vec::new(), None).save(project)?;
    }
    Ok(is_new)
}
