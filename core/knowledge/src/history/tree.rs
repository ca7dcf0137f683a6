//! The pages of one commit. A commit may hold anything, so only regular files at page paths count.

use std::path::{Path, PathBuf};

use ctx_base::{Code, Error, Logged, Result, text};
use git2::{ObjectType, Repository};

use crate::git::Sha;
use crate::page::{MAX_PAGE_BYTES, PagePath, PageType};

/// Each page under `folder` and its blob. `folder` is empty, or ends with `/`.
pub fn page_blobs(repo: &Repository, commit: Sha, folder: &str) -> Result<Vec<(PagePath, Sha)>> {
    let root = repo.find_commit(commit.0)?.tree()?;
    let mut pages = Vec::new();
    for page_type in PageType::ALL {
        let entry = root.get_path(Path::new(&format!("{folder}{}", page_type.folder())));
        let Ok(entry) = entry else { continue };
        if entry.kind() != Some(ObjectType::Tree) {
            continue;
        }
        let tree = repo.find_tree(entry.id())?;
        let files = tree.iter().filter(|entry| is_regular_file(entry.filemode()));
        pages.extend(files.filter_map(|entry| {
            let path = format!("{}/{}", page_type.folder(), entry.name().logged()?);
            Some((path.parse().ok()?, Sha(entry.id())))
        }));
    }
    Ok(pages)
}

/// What a commit holds where a page cannot be put in its stead: a folder or submodule among the
/// pages, or anything but a folder above them.
pub fn obstacles(repo: &Repository, commit: Sha) -> Result<Vec<PathBuf>> {
    let root = repo.find_commit(commit.0)?.tree()?;
    let mut found = Vec::new();
    for folder in PageType::ALL.map(|page_type| Path::new(page_type.folder())) {
        let deepest =
            folder.ancestors().find_map(|path| Some((path, root.get_path(path).logged()?)));
        match deepest {
            Some((path, entry)) if entry.kind() != Some(ObjectType::Tree) => {
                found.push(path.into())
            }
            Some((path, entry)) if path == folder => {
                let tree = repo.find_tree(entry.id())?;
                let others = tree.iter().filter(|entry| entry.kind() != Some(ObjectType::Blob));
                found.extend(others.filter_map(|entry| Some(path.join(entry.name().logged()?))));
            }
            _ => {}
        }
    }
    Ok(found)
}

/// One page's blob, if the commit has the page.
pub fn page_blob(
    repo: &Repository,
    commit: Sha,
    folder: &str,
    path: &PagePath,
) -> Result<Option<Sha>> {
    let entry = repo.find_commit(commit.0)?.tree()?.get_path(Path::new(&format!("{folder}{path}")));
    Ok(entry
        .logged()
        .filter(|entry| is_regular_file(entry.filemode()))
        .map(|entry| Sha(entry.id())))
}

pub(super) fn is_regular_file(mode: i32) -> bool {
    mode & 0o170_000 == 0o100_000
}

/// A page's bytes. One over the size limit is refused before it is unpacked.
pub fn read_bytes(repo: &Repository, blob: Sha) -> Result<Vec<u8>> {
    let database = repo.odb()?;
    let (size, _) = database.read_header(blob.0)?;
    if size as u64 > MAX_PAGE_BYTES {
        let message = format!("larger than the limit of {} MiB for a page", MAX_PAGE_BYTES >> 20);
        return Err(Error::new(Code::TooLarge, message));
    }
    Ok(database.read(blob.0)?.data().to_vec())
}

/// A page's text with LF line endings, however it was saved.
pub fn read_text(repo: &Repository, blob: Sha) -> Result<String> {
    Ok(text::plain(&read_bytes(repo, blob)?))
}
