//! Finds the transcripts in the agents' own stores.

use std::fs::DirEntry;
use std::path::{Component, Path, PathBuf};

use ctx_base::time::Time;
use ctx_base::{Error, IoContext, Logged, Result, files};
use ctx_knowledge::page::Wildcard;
use itertools::Itertools;

use crate::registry::{Adapter, Registry};
use crate::wiring::Machine;

/// A file to import.
pub struct Source<'a> {
    pub adapter: &'a Adapter,
    pub path: PathBuf,
    pub bytes: u64,
    /// In seconds since 1970.
    pub modified: i64,
    /// The user named it, so it is wanted whichever folder it was held in.
    pub named: bool,
}

impl<'a> Source<'a> {
    fn new(adapter: &'a Adapter, path: &Path, named: bool) -> Result<Self> {
        let bytes = path.metadata().at(path)?.len();
        let modified = Time::of_file(path).map_or(0, Time::seconds);
        let path = std::path::absolute(path).at(path)?;
        Ok(Self { adapter, path, bytes, modified, named })
    }
}

/// The named files as one agent's, or else every transcript of that agent or of all.
pub fn chosen_sources<'a>(
    registry: &'a Registry,
    tool: Option<&str>,
    files: &[PathBuf],
) -> Result<Vec<Source<'a>>> {
    Ok(match tool.filter(|tool| *tool != "all").map(|tool| registry.get(tool)).transpose()? {
        Some(adapter) if !adapter.has_reader() => {
            let message = format!("ctx cannot read the transcripts of {}", adapter.manifest.name);
            return Err(Error::usage(message).advise("ctx adapter list"));
        }
        Some(adapter) if files.is_empty() => sources([adapter])?,
        Some(adapter) => {
            let named = files.iter().map(|file| Source::new(adapter, file, true));
            named.collect::<Result<_>>().map_err(|error| Error::usage(error.message))?
        }
        None if files.is_empty() => sources(registry.all())?,
        None => return Err(Error::usage("name the one agent that wrote these files with --tool")),
    })
}

/// Every transcript of these agents, of any project. The oldest come first, so that a conversation
/// is read before its forks.
pub fn sources<'a>(adapters: impl IntoIterator<Item = &'a Adapter>) -> Result<Vec<Source<'a>>> {
    let machine = Machine::current()?;
    let mut sources = Vec::new();
    for adapter in adapters.into_iter().filter(|adapter| adapter.has_reader()) {
        let places = adapter.manifest.transcripts.files.iter();
        let patterns = places.flat_map(|place| machine.candidates(place, &machine.home));
        let paths = patterns.flat_map(|pattern| matching(&pattern)).filter(|path| path.is_file());
        let paths = paths.sorted().dedup();
        sources.extend(paths.filter_map(|path| Source::new(adapter, &path, false).logged()));
    }
    sources.sort_by_key(|source| source.modified);
    Ok(sources)
}

fn matching(pattern: &Path) -> Vec<PathBuf> {
    pattern.components().fold(vec![PathBuf::new()], |folders, part: Component<'_>| {
        let name = part.as_os_str().to_string_lossy();
        let Some(glob) =
            Some(Wildcard::path(&*name)).filter(|it| name.contains('*') && it.is_valid())
        else {
            return folders.iter().map(|folder| folder.join(part)).collect();
        };
        let is_match = |entry: &DirEntry| glob.matches(&entry.file_name().to_string_lossy());
        folders.iter().flat_map(files::entries).filter(is_match).map(|entry| entry.path()).collect()
    })
}
