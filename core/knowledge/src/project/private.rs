//! Finds a project's private folder, `projects/<id>` in the user's data folder.
//!
//! The project holds its id, so the folder follows it when it is moved. The folder names the
//! project's root, so a copy of the project can tell that the id is taken, and gets its own.

use std::fs;
use std::path::{Path, PathBuf};

use ctx_base::{Logged, Result, files, system, text};

use super::{Project, migration, path_hash};

const ROOT_FILE: &str = "root";
const MAX_NAME_CHARS: usize = 40;

/// Finds the folder. For a project that exists it also records the link between the two, and moves
/// in what an earlier release kept in `.contexo/`. Where nothing can be written, it only finds.
pub(super) fn open(project: &Project) -> PathBuf {
    let id_files = id_files(project);
    let data_dir = project.data_dir.clone().or_else(|| system::data_dir().logged());
    // Without a home folder, git's own folder is the most private place that is left.
    let projects = data_dir.unwrap_or_else(|| id_files[0].with_file_name("ctx")).join("projects");
    let stored = stored_id(&id_files);
    let recorded = stored.as_ref().and_then(|id| read_line(&projects.join(id).join(ROOT_FILE)));
    let elsewhere = recorded.as_deref().map(Path::new).filter(|root| *root != project.main_root);
    // In a bare clone, or behind a bind mount, that other root is this very project.
    let holder =
        elsewhere.filter(|root| root.exists()).map(|root| self::id_files(&Project::planned(root)));
    let holder = holder.filter(|files| stored_id(files) == stored);
    let is_shared = holder
        .as_ref()
        .is_some_and(|files| same_file::is_same_file(&files[0], &id_files[0]).unwrap_or(false));
    let id = stored.filter(|_| holder.is_none() || is_shared);
    let id = id.unwrap_or_else(|| new_id(project, &id_files[0]));
    let folder = projects.join(&id);
    if !project.exists() {
        return folder;
    }
    if !is_shared && (recorded.is_none() || elsewhere.is_some()) {
        let root = project.main_root.to_string_lossy();
        files::write_private(&folder.join(ROOT_FILE), format!("{root}\n")).logged();
    }
    for file in id_files.iter().filter(|file| read_line(file).as_ref() != Some(&id)) {
        store_id(project, file, &id).logged();
    }
    migration::run(project, folder)
}

/// One in git's folder, which `git clean` leaves alone, and one that is there without git.
fn id_files(project: &Project) -> Vec<PathBuf> {
    let in_git = project.tree.as_ref().map(|tree| {
        let inside = project.checkout.strip_prefix(&tree.top).unwrap_or(Path::new(""));
        tree.common_dir.join(format!("contexo-{}", path_hash(inside)))
    });
    in_git.into_iter().chain([project.sync_dir().join("id")]).collect()
}

/// An id may have come with an archive, so it has to be a plain name.
fn stored_id(id_files: &[PathBuf]) -> Option<String> {
    let is_valid = |id: &String| !id.is_empty() && id.chars().all(is_id_char);
    id_files.iter().find_map(|file| read_line(file).filter(is_valid))
}

fn store_id(project: &Project, file: &Path, id: &str) -> Result<()> {
    if file.starts_with(project.dir()) {
        // A link that came with a clone could lead anywhere.
        if project.dir().is_symlink() || project.sync_dir().is_symlink() {
            return Ok(());
        }
        project.create_sync_dir()?;
    }
    // Others who share the checkout must be able to read it, or they would replace it.
    files::remove(file).and_then(|()| files::write(file, format!("{id}\n")))
}

/// The same for every process that asks, so it needs no lock and holds even if it cannot be stored.
/// A new clone in the place of a deleted one gets another.
fn new_id(project: &Project, id_file: &Path) -> String {
    let home = project.tree.as_ref().map_or(&project.main_root, |tree| &tree.common_dir);
    let identity = fs::metadata(home)
        .ok()
        .map(|folder| (system::file_identity(&folder).number, folder.created().ok()));
    let name = project.main_root.file_name().unwrap_or_default().to_string_lossy();
    let name: String = name.chars().filter(|c| is_id_char(*c)).take(MAX_NAME_CHARS).collect();
    format!("{name}-{}", text::short_hash(format!("{id_file:?} {identity:?}"), 12))
}

fn is_id_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_".contains(c)
}

fn read_line(file: &Path) -> Option<String> {
    let text = files::read_text(file, 2 * system::LONGEST_PATH as u64).logged()??;
    Some(text.trim_end_matches('\n').to_owned())
}

pub(super) fn delete(project: &Project) -> Result<()> {
    let folder = project.local_dir();
    files::remove_all(&folder)?;
    id_files(project).iter().try_for_each(|file| files::remove(file))?;
    // The folders above were made for it, if they are empty now.
    let home = system::home_dir()?;
    files::remove_empty_folders(&folder, |above| above == home || !above.starts_with(&home));
    Ok(())
}
