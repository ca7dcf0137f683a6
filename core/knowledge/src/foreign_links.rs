//! Links that came with a clone. One that leads out of the project could make a pull overwrite, or
//! a push share, any file of the user's. A link that the user made, such as one into their
//! dotfiles or to another disk, is theirs to have followed.

use std::ffi::OsStr;
use std::path::Path;

use ctx_base::{Code, Error, Result, paths, text};

use crate::git::work_tree;
use crate::page::PageType;
use crate::project::{CONFIG_FILE, FOLDER};

/// Refuses a path below `root` that a link of the repository leads elsewhere, or into `.git`.
pub fn refuse(root: &Path, path: &Path) -> Result<()> {
    let inside = path.ancestors().take_while(|part| *part != root && part.starts_with(root));
    let links: Vec<&Path> = inside.filter(|part| part.is_symlink()).collect();
    if links.is_empty() {
        return Ok(());
    }
    let real = paths::destination(path);
    let is_plain = |part: &OsStr| part != ".." && !part.eq_ignore_ascii_case(".git");
    if real.strip_prefix(root).is_ok_and(|rest| rest.iter().all(is_plain)) {
        return Ok(());
    }
    let Some(link) = links.into_iter().find(|link| work_tree::is_tracked(link)) else {
        return Ok(());
    };
    let shown = paths::slashed(link.strip_prefix(root).unwrap_or(link));
    let message = format!("this link is part of the repository and leads to {}", real.display());
    let error = Error::new(Code::Untrusted, message).within(&shown);
    Err(error.advise(format!("git rm {}", text::shell_word(&shown))))
}

/// The same for the places in a project's `.contexo/` that are written through links.
pub fn refuse_in_project(root: &Path) -> Result<()> {
    let own = [CONFIG_FILE, ".gitignore", ".sync"];
    let mut places = own.into_iter().chain(PageType::ALL.map(PageType::folder));
    places.try_for_each(|place| refuse(root, &root.join(FOLDER).join(place)))
}
