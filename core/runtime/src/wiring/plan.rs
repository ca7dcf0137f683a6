//! Plans, previews and applies a change to the wiring. A file that is refused stops no other.

use std::fs::File;
use std::path::PathBuf;

use ctx_base::paths::destination;
use ctx_base::{Error, Logged, Result, files, secrets, text};
use ctx_knowledge::foreign_links;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;
use similar::TextDiff;

use super::command::SCRIPT_MARK;
use super::edit::{self, Edited};
use super::entry::{Content, Entry, Part};
use super::location::{Location, Scope};
use super::receipt::{Origin, Receipt, Receipts};
use super::target::{FileChoice, Target, format_of, targets};
use super::{SERVER_NAME, disk, ignore};
use crate::registry::Adapter;

/// The longest diff that is shown for one file.
const MAX_DIFF_BYTES: usize = 32 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Install,
    Uninstall,
    /// Also takes out what a receipt lists for an adapter that is gone.
    UninstallAll,
}

#[derive(Clone, Debug)]
pub struct Request<'a> {
    pub direction: Direction,
    pub adapters: Vec<&'a Adapter>,
    pub parts: Vec<Part>,
    /// Write through links that came with the repository, wherever they lead.
    pub follow_links: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Create,
    Edit,
    Delete,
    #[default]
    Unchanged,
    Refused,
}

/// What happens to one file.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct FileChange {
    pub path: String,
    pub action: Action,
    pub agents: Vec<String>,
    /// Where the path leads, if it is a link.
    pub link_to: Option<String>,
    pub note: Option<String>,
    pub error: Option<Error>,
    /// Only in a preview.
    pub diff: Option<String>,
}

impl Action {
    /// From a file's bytes before and after. `None` stands for no file.
    pub(super) fn between(before: &Option<Vec<u8>>, after: &Option<Vec<u8>>) -> Self {
        match (before, after) {
            _ if before == after => Self::Unchanged,
            (None, _) => Self::Create,
            (_, None) => Self::Delete,
            _ => Self::Edit,
        }
    }
}

impl FileChange {
    pub fn changes_file(&self) -> bool {
        matches!(self.action, Action::Create | Action::Edit | Action::Delete)
    }
}

/// One error that names every file that was refused.
pub fn refusal(changes: &[FileChange]) -> Result<()> {
    let errors = changes.iter().filter_map(|change| change.error.clone());
    let joined = errors.reduce(|mut all, next| {
        all.message = format!("{all}\n{next}");
        all.advice.extend(next.advice);
        all
    });
    joined.map_or(Ok(()), Err)
}

struct Planned {
    before: Option<Vec<u8>>,
    after: Option<Vec<u8>>,
    note: Option<String>,
    receipt: Receipt,
}

impl Request<'_> {
    /// What [`Self::apply`] would do, with a diff for each file.
    pub fn preview(&self, location: &Location) -> Result<Vec<FileChange>> {
        let receipts = Receipts::load(location)?;
        let changes = self.targets(location, &receipts)?.into_iter().map(|target| {
            let planned = self.plan(location, &target, &receipts);
            let change = describe(location, &target, planned.as_ref());
            let diff = planned
                .logged()
                .filter(|_| change.changes_file())
                .map(|planned| diff(&change.path, &planned.before, &planned.after));
            FileChange { diff, ..change }
        });
        Ok(self.to_tell(changes.collect(), &receipts))
    }

    /// Plans each file anew just before writing it, since an agent may have saved it meanwhile.
    pub fn apply(&self, location: &Location) -> Result<Vec<FileChange>> {
        // Locking the folder leaves no file behind. Where folders cannot be locked, runs may overlap.
        let folder = if location.scope == Scope::User {
            &location.machine.home
        } else {
            &location.main_root
        };
        let _lock = File::open(folder).and_then(|folder| folder.lock().map(|()| folder));
        let mut receipts = Receipts::load(location)?;
        let (mut changes, before) = (Vec::new(), receipts.clone());
        for target in self.targets(location, &receipts)? {
            let planned = self.plan(location, &target, &receipts);
            let done = planned.and_then(|planned| {
                self.write(location, &target, &planned, &mut receipts).map(|()| planned)
            });
            changes.push(describe(location, &target, done.as_ref()));
        }
        Ok(self.to_tell(changes, &before))
    }

    /// An undo looks at the files of every agent. It tells of those that it changes, and names a
    /// file that several agents read only for those that were wired.
    fn to_tell(&self, mut changes: Vec<FileChange>, receipts: &Receipts) -> Vec<FileChange> {
        if self.direction == Direction::Install {
            return changes;
        }
        changes.retain(|change| change.action != Action::Unchanged || change.note.is_some());
        let recorded = receipts.files.iter().flat_map(|file| &file.entries).map(|it| &it.agent);
        let alone = changes.iter().filter(|it| it.agents.len() == 1).flat_map(|it| &it.agents);
        let wired: Vec<_> = recorded.chain(alone).cloned().collect();
        changes.iter_mut().for_each(|change| change.agents.retain(|id| wired.contains(id)));
        changes
    }

    fn takes_out(&self, entry: &Entry) -> bool {
        let is_named = self.adapters.iter().any(|adapter| adapter.id == entry.agent);
        match self.direction {
            Direction::Install => false,
            Direction::Uninstall => is_named && self.parts.contains(&entry.part()),
            Direction::UninstallAll => true,
        }
    }

    fn targets(&self, location: &Location, receipts: &Receipts) -> Result<Vec<Target>> {
        let choice = if self.direction == Direction::Install {
            FileChoice::Preferred
        } else {
            FileChoice::Everywhere
        };
        let mut all = Vec::new();
        for (adapter, part) in self
            .adapters
            .iter()
            .flat_map(|adapter| self.parts.iter().map(move |part| (adapter, *part)))
        {
            all.extend(targets(adapter, part, location, choice)?);
        }
        all.extend(receipts.files.iter().map(|receipt| Target {
            path: receipt.path.clone(),
            format: receipt.format.unwrap_or_else(|| format_of(&receipt.path)),
            requires: Default::default(),
            entries:
                receipt.entries.iter().filter(|entry| self.takes_out(entry)).cloned().collect(),
        }));
        for target in &mut all {
            target.remember(receipts);
            target.entries.retain(|entry| !self.stays_for_another_tree(location, entry));
        }
        Ok(Target::merge(all))
    }

    /// All work trees share one ignore list, so a line stays while another's file is wired.
    fn stays_for_another_tree(&self, location: &Location, entry: &Entry) -> bool {
        let Content::Ignore(pattern) = &entry.content else { return false };
        let is_wired = |root: &PathBuf| {
            ignore::file_of(root, pattern)
                .is_some_and(|file| disk::mentions(&file, &[SCRIPT_MARK]) == Some(true))
        };
        location.project().is_some_and(|project| match self.direction {
            Direction::Install => false,
            // That detach goes on to unwire the others.
            Direction::UninstallAll if project.root() == project.main_root() => false,
            _ => project.checkouts().iter().filter(|root| **root != location.root).any(is_wired),
        })
    }

    fn plan(&self, location: &Location, target: &Target, receipts: &Receipts) -> Result<Planned> {
        let shown = location.show(&target.path);
        let real = destination(&target.path);
        let known = receipts.files.iter().find(|receipt| destination(&receipt.path) == real);
        let mut receipt = known
            .cloned()
            .unwrap_or_else(|| Receipt { path: target.path.clone(), ..Receipt::default() });
        receipt.entries.retain(|entry| !self.takes_out(entry));
        // A file that never names us needs no undo, so it may be as broken as it likes.
        let names_us =
            || disk::mentions(&target.path, &[SERVER_NAME, "ctx"]).unwrap_or(known.is_some());
        if self.direction != Direction::Install && !names_us() {
            return Ok(Planned { before: None, after: None, note: None, receipt });
        }
        if receipt.origin == Origin::Unknown && target.path.is_symlink() {
            // Deleting the file would leave the link dangling.
            receipt.origin = Origin::Settings;
        }

        let before = disk::read(&target.path, &shown)?;
        let saved = text::decode(before.as_deref().unwrap_or_default());
        let edited = match self.direction {
            Direction::Install => {
                edit::install(target, before.is_some().then_some(&saved.text), &mut receipt)
            }
            _ => edit::uninstall(target, &saved.text, &mut receipt),
        };
        let Edited { text, note } = edited.map_err(|problem| problem.in_file(&shown))?;
        let after = text.map(|text| saved.encode(&text));
        if after != before {
            if !self.follow_links && location.scope == Scope::Project {
                let advice = "repeat the command with --follow-links to write there";
                foreign_links::refuse(&location.root, &target.path)
                    .map_err(|error| Error { message: format!("{error}; {advice}"), ..error })?;
            }
            files::refuse_read_only(&target.path, &shown)?;
        }
        Ok(Planned { before, after, note, receipt })
    }

    /// A receipt is saved before an install and dropped after an uninstall, so that it is there
    /// whenever its entries are.
    fn write(
        &self,
        location: &Location,
        target: &Target,
        planned: &Planned,
        receipts: &mut Receipts,
    ) -> Result<()> {
        let receipts_file = location.receipts_file()?;
        let mut next = receipts.clone();
        next.put(planned.receipt.clone());
        if self.direction == Direction::Install {
            let empty = [&target.path, &receipts_file]
                .into_iter()
                .filter_map(|path| disk::empty_folder_above(path));
            next.empty_folders.extend(empty.map(PathBuf::from));
            next.save(location)?;
        }
        match &planned.after {
            after if *after == planned.before => {}
            Some(bytes) => disk::write(location.scope, &target.path, bytes)?,
            None => {
                files::remove(&destination(&target.path))?;
                disk::remove_empty_folders(location, &target.path, &next.empty_folders);
            }
        }
        if self.direction != Direction::Install && next != *receipts {
            next.save(location)?;
            disk::remove_empty_folders(location, &receipts_file, &next.empty_folders);
        }
        *receipts = next;
        Ok(())
    }
}

fn describe(location: &Location, target: &Target, planned: Result<&Planned, &Error>) -> FileChange {
    let action = planned.map_or(Action::Refused, |it| Action::between(&it.before, &it.after));
    let agents = target.entries.iter().map(|entry| entry.agent.clone()).sorted().dedup().collect();
    let own_parts = target
        .path
        .ancestors()
        .take_while(|part| *part != location.root && *part != location.machine.home);
    let is_linked = own_parts.into_iter().any(|part| part.is_symlink());
    FileChange {
        path: location.show(&target.path),
        action,
        agents,
        link_to: is_linked.then(|| location.show(&destination(&target.path))),
        note: planned.logged().and_then(|planned| planned.note.clone()),
        error: planned.err().cloned(),
        diff: None,
    }
}

pub(super) fn diff(shown: &str, before: &Option<Vec<u8>>, after: &Option<Vec<u8>>) -> String {
    let [before, after] =
        [before, after].map(|bytes| text::decode(bytes.as_deref().unwrap_or_default()).text);
    let diff = TextDiff::from_lines(&*before, &*after)
        .unified_diff()
        .context_radius(2)
        .header(shown, shown)
        .to_string();
    // The lines around ours are often other servers' keys.
    secrets::mask_and_cut(&diff, MAX_DIFF_BYTES)
}
