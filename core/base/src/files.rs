//! Reading within a limit, and writing so that a reader sees the old bytes or the new, never half.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

use atomic_write_file::AtomicWriteFile;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::{Code, Error, IoContext, Result, system, text};

/// The size limit of our own JSON files and of people's config files.
pub const MAX_CONFIG_BYTES: u64 = 64 << 20;

/// A file's bytes, or `None` if it does not exist. A link that came with a clone may lead to stdin
/// or a terminal, where a read would wait for ever.
pub fn read(path: &Path, max_bytes: u64) -> Result<Option<Vec<u8>>> {
    match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Ok(found) if !found.is_file() => {
            Err(Error::usage("not a regular file").within(path.display()))
        }
        _ => read_any(path, max_bytes),
    }
}

/// Like [`read`], for a path that the user named, which may be a pipe.
pub fn read_any(path: &Path, max_bytes: u64) -> Result<Option<Vec<u8>>> {
    let file = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        opened => opened.at(path)?,
    };
    let size = file.metadata().at(path)?.len();
    let mut bytes = Vec::new();
    if size <= max_bytes {
        bytes.reserve(size as usize + 1);
        // A device or a pipe reports no size, so the read has its own limit.
        file.take(max_bytes.saturating_add(1)).read_to_end(&mut bytes).at(path)?;
    }
    if size.max(bytes.len() as u64) > max_bytes {
        let message = format!("larger than the limit of {} KiB", max_bytes >> 10);
        return Err(Error::new(Code::TooLarge, message).within(path.display()));
    }
    Ok(Some(bytes))
}

/// A file's text with LF line endings, or `None` if it does not exist.
pub fn read_text(path: &Path, max_bytes: u64) -> Result<Option<String>> {
    let Some(bytes) = read(path, max_bytes)? else {
        return Ok(None);
    };
    let decoded = text::decode(&bytes);
    decoded.refuse_malformed(path.display())?;
    Ok(Some(text::with_lf(&decoded.text).into_owned()))
}

/// What can be listed of a folder, in no order. A missing one has nothing.
pub fn entries(folder: impl AsRef<Path>) -> impl Iterator<Item = fs::DirEntry> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// When a file or folder was last changed, if it exists.
pub fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

/// How long ago that was. `None` also for a time in the future, as after the clock was set back.
pub fn age(path: &Path) -> Option<Duration> {
    modified(path)?.elapsed().ok()
}

/// Reads one of our own JSON files, comments and all. A missing or empty one gives the default.
pub fn read_json<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    let text = read_text(path, MAX_CONFIG_BYTES)?.unwrap_or_default();
    jsonc_parser::parse_to_serde_value::<Option<T>>(&text, &Default::default())
        .map(Option::unwrap_or_default)
        .map_err(|error| Error::usage(error.to_string()).within(path.display()))
}

/// Reads, changes and saves a private JSON file, with other processes kept out meanwhile.
pub fn update_json<T: Serialize>(
    path: &Path,
    read: impl FnOnce() -> Result<T>,
    change: impl FnOnce(&mut T),
) -> Result<()> {
    let _lock = lock(&path.with_extension("lock"))?;
    let mut value = read()?;
    change(&mut value);
    write_private(path, serde_json::to_string_pretty(&value)? + "\n")
}

/// Sets a top-level key of a JSON file, or removes it for null. Comments and other keys stay.
pub fn set_json_key(path: &Path, key: &str, value: Value) -> Result<()> {
    if read_json::<Value>(path)?[key] == value {
        return Ok(());
    }
    let bytes = read(path, MAX_CONFIG_BYTES)?.unwrap_or_else(|| b"{\n}\n".into());
    let saved = text::decode(&bytes);
    let root = CstRootNode::parse(&saved.text, &Default::default())
        .map_err(|error| Error::usage(error.to_string()).within(path.display()))?;
    let object = root.object_value_or_set();
    match (object.get(key), value) {
        (Some(property), Value::Null) => property.remove(),
        (Some(property), value) => property.set_value(syntax_of(value)),
        (None, value) => drop(object.append(key, syntax_of(value))),
    }
    write(path, saved.encode(&root.to_string()))
}

fn syntax_of(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(syntax_of).collect()),
        Value::Object(keys) => CstInputValue::Object(
            keys.into_iter().map(|(key, value)| (key, syntax_of(value))).collect(),
        ),
    }
}

/// Replaces a person's file durably. It writes through a link, and keeps the mode.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let target = system::canonical(path).unwrap_or_else(|_| path.to_owned());
    fs::create_dir_all(folder_of(&target)).at(path)?;
    let mut file = AtomicWriteFile::open(&target).at(path)?;
    file.write_all(bytes.as_ref()).at(path)?;
    file.commit().at(path)
}

/// Replacing a file takes no permission on it, so this one has to be asked.
pub fn refuse_read_only(path: &Path, shown: impl Display) -> Result<()> {
    if path.metadata().is_ok_and(|metadata| metadata.permissions().readonly()) {
        let advice = format!("chmod u+w {}", text::shell_word(&path.to_string_lossy()));
        return Err(Error::usage("the file is read-only").within(shown).advise(advice));
    }
    Ok(())
}

/// Replaces a file of our own durably, with mode 0600. A link in its place is not followed.
pub fn write_private(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    replace(path, |file| file.write_all(bytes.as_ref()).and_then(|()| file.sync_data()))
}

/// Like [`write_private`], with the bytes of another file.
pub fn copy_private(from: &Path, to: &Path) -> Result<()> {
    let mut source = File::open(from).at(from)?;
    replace(to, |file| io::copy(&mut source, file).and_then(|_| file.sync_data()))
}

/// Like [`write_private`], without waiting for the disk: for what can be derived again.
pub fn write_derived(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    replace(path, |file| file.write_all(bytes.as_ref()))
}

/// Like [`write_derived`], for more than should be in memory at once.
pub fn write_derived_with(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    replace(path, |file| {
        let mut buffered = io::BufWriter::with_capacity(64 << 10, file);
        fill(&mut buffered).and_then(|()| buffered.flush())
    })
}

fn replace(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
    let folder = folder_of(path);
    system::create_private_dir(folder).at(folder)?;
    let mut file = NamedTempFile::new_in(folder).at(path)?;
    fill(file.as_file_mut()).at(path)?;
    // On Windows, `persist` cannot replace a file that a reader has open, and `rename` can.
    let (_, written) = file.keep().map_err(|failed| failed.error).at(path)?;
    fs::rename(&written, path).inspect_err(|_| drop(fs::remove_file(&written))).at(path)
}

/// Removes a file that may be gone already.
pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.at(path),
    }
}

/// Removes a file, or a folder with all in it, that may be gone already. A link is not followed.
pub fn remove_all(path: &Path) -> Result<()> {
    if path.is_dir() { fs::remove_dir_all(path).at(path) } else { remove(path) }
}

/// Removes the folders above a deleted file while they are empty, and stops at one that `stays`.
pub fn remove_empty_folders(file: &Path, stays: impl Fn(&Path) -> bool) {
    file.ancestors().skip(1).find(|folder| stays(folder) || fs::remove_dir(folder).is_err());
}

/// Opens a private file for writing, and creates it and its folder if need be.
pub fn open_private(path: &Path) -> Result<File> {
    let open = || system::private_file().read(true).write(true).create(true).open(path);
    let opened =
        open().or_else(|_| system::create_private_dir(folder_of(path)).and_then(|()| open()));
    if opened.is_err() && path.is_symlink() {
        let message = "this is a link, where ctx keeps a file of its own; remove it";
        return Err(Error::new(Code::Untrusted, message).within(path.display()));
    }
    opened.at(path)
}

/// Waits for an exclusive lock. The system frees it when the file is dropped or its holder dies.
pub fn lock(path: &Path) -> Result<File> {
    let file = open_private(path)?;
    file.lock().at(path)?;
    Ok(file)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
