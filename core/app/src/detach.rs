//! `ctx detach`: undoes `ctx init`. No page that exists only here is lost by it.

use std::path::{Path, PathBuf};

use ctx_base::{Result, files};
use ctx_knowledge::Project;
use ctx_knowledge::git::work_tree;
use ctx_knowledge::project::work_tree_top;
use ctx_knowledge::sync::{self, Network};
use ctx_runtime::registry::Registry;
use ctx_runtime::render::{self, RenderDoc};
use ctx_runtime::wiring::{
    Action, Direction, FileChange, IgnoreLines, Location, NextStep, Part, Request, SCRIPT_MARK,
    SERVER_NAME, Scope, is_wired,
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::in_repo::git_hooks::{self, HookFile};
use crate::in_repo::has_committed_pages;

/// What a project whose pages are committed keeps for itself.
const PRIVATE: [&str; 4] = [".local", ".markdownlint.json", "index.md", "tags.md"];

pub struct Detach<'a> {
    /// With the user's scope, their own agent files are unwired too.
    pub location: Location,
    pub registry: &'a Registry,
    pub keep_knowledge: bool,
    pub follow_links: bool,
}

/// What becomes of `.contexo/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Knowledge {
    Deleted,
    /// The pages are committed with the code, so only the private files are deleted.
    PagesKept,
    Kept,
    Absent,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct DetachDoc {
    pub dry_run: bool,
    pub root: String,
    pub files: Vec<FileChange>,
    pub knowledge: Knowledge,
    /// Unpushed pages, proposals and other files that exist only here. They are saved before they
    /// are deleted.
    pub unpushed: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saved_to: Option<PathBuf>,
    pub next_steps: Vec<NextStep>,
}

impl DetachDoc {
    pub fn changes_nothing(&self) -> bool {
        self.knowledge == Knowledge::Absent && !self.files.iter().any(FileChange::changes_file)
    }
}

impl Detach<'_> {
    pub fn preview(&self) -> Result<DetachDoc> {
        let mut document = self.unwire(Request::preview)?;
        if let Some(project) = self.location.project() {
            document.files.extend(self.remove_blocks(&project, true)?);
            document.files.extend(self.remove_ignore_lines(&project, document.knowledge, true));
            document.unpushed = only_copies(&project, document.knowledge, Network::Offline)?;
        }
        Ok(DetachDoc { dry_run: true, ..document })
    }

    pub fn apply(&self) -> Result<DetachDoc> {
        let Some(project) = self.location.project() else {
            return self.unwire(Request::apply);
        };
        // These come first, so that the folders which they share with our files end up empty.
        let blocks = self.remove_blocks(&project, false)?;
        let mut document = self.unwire(Request::apply)?;
        document.files.extend(blocks);
        document.files.extend(self.remove_ignore_lines(&project, document.knowledge, false));
        document.next_steps.extend(self.committed_wiring(&document.files));
        if document.knowledge == Knowledge::Kept && !self.keep_knowledge {
            let text = "To delete .contexo/ too, run this in the main work tree, once git works there and no file is refused:";
            document.next_steps.push(NextStep::run(text, "ctx detach"));
        }
        let online = Network::Online { may_prompt: false };
        document.unpushed = only_copies(&project, document.knowledge, online)?;
        // Found now, while the project still holds its id.
        project.local_dir();
        document.saved_to = sync::save_copies(&project, &document.unpushed)?;
        match document.knowledge {
            Knowledge::Deleted => {
                sync::remove_refs(&project)?;
                files::remove_all(&project.dir())?;
            }
            Knowledge::PagesKept => {
                PRIVATE.iter().try_for_each(|name| files::remove_all(&project.dir().join(name)))?
            }
            Knowledge::Kept | Knowledge::Absent => return Ok(document),
        }
        if project.root() == project.main_root() {
            project.delete_local_dir()?;
        }
        Ok(document)
    }

    fn remove_ignore_lines(
        &self,
        project: &Project,
        knowledge: Knowledge,
        dry_run: bool,
    ) -> Vec<FileChange> {
        match knowledge {
            Knowledge::Kept | Knowledge::Absent => Vec::new(),
            _ => IgnoreLines::Remove.apply(&self.location, project.root(), dry_run),
        }
    }

    /// Takes our blocks out of instruction files and git hooks.
    fn remove_blocks(&self, project: &Project, dry_run: bool) -> Result<Vec<FileChange>> {
        let mut changes = Vec::new();
        for location in self.work_trees()? {
            let Some(project) = location.project() else { continue };
            let RenderDoc { files, warnings, .. } =
                render::remove(&project, self.registry, dry_run)?;
            let removed = files
                .into_iter()
                .map(|file| block_removed(file.path, file.goes_whole, file.read_by));
            let left_alone = warnings.into_iter().map(|warning| FileChange {
                path: warning.paths.concat(),
                note: Some(warning.message),
                ..FileChange::default()
            });
            changes.extend(
                removed.chain(left_alone).map(|change| self.relative_to_here(&location, change)),
            );
        }
        let hooks = match dry_run {
            _ if !is_listed(project) => Vec::new(),
            true => git_hooks::status(project).map(|hooks| hooks.files).unwrap_or_default(),
            false => git_hooks::uninstall(project)?.files,
        };
        let by_git =
            |hook: HookFile| block_removed(hook.path, hook.goes_whole, vec!["git".to_owned()]);
        changes.extend(hooks.into_iter().map(by_git));
        Ok(changes)
    }

    /// This work tree, and the others that lose their project with it: the main one, and each
    /// linked one that was wired. Any other holds only what its branch has committed.
    fn work_trees(&self) -> Result<Vec<Location>> {
        let here = self.location.in_scope(Scope::Project);
        let holds_the_journal =
            |project: &Project| project.root() == project.main_root() && is_listed(project);
        let checkouts = here.project().filter(holds_the_journal).map(|project| project.checkouts());
        let mut locations = vec![here.clone()];
        for root in checkouts.into_iter().flatten().filter(|root| *root != here.root) {
            let other = Location { root, ..here.clone() };
            if other.root == other.main_root || other.receipts_file()?.exists() {
                locations.push(other);
            }
        }
        Ok(locations)
    }

    fn relative_to_here(&self, location: &Location, change: FileChange) -> FileChange {
        let file = location.root.join(location.machine.expand(&change.path).unwrap_or_default());
        FileChange { path: self.location.show(&file), ..change }
    }

    fn unwire<'a>(
        &'a self,
        run: fn(&Request<'a>, &Location) -> Result<Vec<FileChange>>,
    ) -> Result<DetachDoc> {
        let request = Request {
            direction: Direction::UninstallAll,
            adapters: self.registry.all().iter().collect(),
            parts: Part::BOTH.to_vec(),
            follow_links: self.follow_links,
        };
        let mut files: Vec<FileChange> = Vec::new();
        for location in self.work_trees()? {
            for change in run(&request, &location)? {
                let change = self.relative_to_here(&location, change);
                // All work trees share one list of ignored files.
                if files
                    .iter()
                    .all(|known| (&known.path, known.action) != (&change.path, change.action))
                {
                    files.push(change);
                }
            }
        }
        if self.location.scope == Scope::User {
            files.extend(run(&request, &self.location)?);
        }
        // A refused file still needs its receipt.
        let was_refused = files.iter().any(|change| change.action == Action::Refused);
        Ok(DetachDoc {
            dry_run: false,
            root: self.location.main_root.display().to_string(),
            knowledge: self
                .location
                .project()
                .map_or(Knowledge::Absent, |project| self.what_happens_to(&project, was_refused)),
            files,
            unpushed: Vec::new(),
            saved_to: None,
            next_steps: self.user_wiring_that_stays().into_iter().collect(),
        })
    }

    fn what_happens_to(&self, project: &Project, was_refused: bool) -> Knowledge {
        if self.keep_knowledge || was_refused || !is_listed(project) {
            return Knowledge::Kept;
        }
        if project.dir().is_symlink() || work_tree_top(project.root()).is_none() {
            return Knowledge::Deleted;
        }
        match has_committed_pages(project) {
            Ok(true) => Knowledge::PagesKept,
            Ok(false) => Knowledge::Deleted,
            // Without git there is no telling which pages exist only here.
            Err(_) => Knowledge::Kept,
        }
    }

    /// Someone who only leaves could unwire the whole team with their next commit.
    fn committed_wiring(&self, files: &[FileChange]) -> Option<NextStep> {
        let ours = format!("-G{SCRIPT_MARK}|{SERVER_NAME}");
        let was_committed = |file: &FileChange| {
            let listing = ["diff", "--name-only", &ours, "HEAD", "--", &file.path];
            work_tree::ask(&self.location.root, &listing).is_ok_and(|found| !found.is_empty())
        };
        let text =
            "The wiring was committed. Commit its removal only if the whole team stops using ctx:";
        files.iter().any(was_committed).then(|| NextStep::run(text, "git status"))
    }

    fn user_wiring_that_stays(&self) -> Option<NextStep> {
        let home = self.location.in_scope(Scope::User);
        let is_wired = |adapter| is_wired(adapter, &home, &Part::BOTH);
        (self.location.scope == Scope::Project && self.registry.all().iter().any(is_wired)).then(|| {
            NextStep::run("The wiring in your home folder serves other projects too, and stays. To remove it:", "ctx detach --user")
        })
    }
}

fn block_removed(path: String, goes_whole: bool, agents: Vec<String>) -> FileChange {
    let action = if goes_whole { Action::Delete } else { Action::Edit };
    FileChange { path, action, agents, ..FileChange::default() }
}

/// The files that the detach would delete the last copy of.
fn only_copies(project: &Project, knowledge: Knowledge, network: Network) -> Result<Vec<String>> {
    let is_private = |path: &String| PRIVATE.iter().any(|name| Path::new(path).starts_with(name));
    Ok(match knowledge {
        Knowledge::Deleted => sync::only_here(project, network)?,
        Knowledge::PagesKept => {
            sync::only_here(project, Network::Offline)?.into_iter().filter(is_private).collect()
        }
        Knowledge::Kept | Knowledge::Absent => Vec::new(),
    })
}

/// Whether the clone lists this work tree. A copy of a linked worktree still points to the original
/// clone, which its detach must leave alone.
fn is_listed(project: &Project) -> bool {
    project.checkouts().iter().any(|root| root == project.checkout())
}
