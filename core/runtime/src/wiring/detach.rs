//! `ctx detach`: undoes `ctx init`. No page that exists only here is lost by it.

use std::fs;
use std::path::{Path, PathBuf};

use ctx_knowledge::git::work_tree;
use ctx_knowledge::sync::Reach;
use ctx_knowledge::{IoContext, Project, Result, files, sync};
use schemars::JsonSchema;
use serde::Serialize;

use super::command::SCRIPT_MARK;
use super::entry::Part;
use super::plan::{Action, Direction, FileChange, Request};
use super::select::NextStep;
use super::site::{Scope, Site};
use super::{SERVER_NAME, survey};
use crate::in_repo::git_hooks::{self, HookFile};
use crate::registry::Registry;
use crate::render::{self, RenderDoc};

/// What a project whose pages are committed keeps for itself.
const PRIVATE: [&str; 3] = [".local", "index.md", "tags.md"];

pub struct Detach<'a> {
    /// With the user's scope, their own agent files are unwired too.
    pub site: Site,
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

impl Detach<'_> {
    pub fn preview(&self) -> Result<DetachDoc> {
        let mut document = self.unwire(Request::preview)?;
        if let Some(project) = self.site.project() {
            document.files.extend(self.remove_blocks(&project, true)?);
            document.unpushed = endangered(&project, document.knowledge, Reach::Offline)?;
        }
        Ok(DetachDoc { dry_run: true, ..document })
    }

    pub fn apply(&self) -> Result<DetachDoc> {
        let Some(project) = self.site.project() else {
            return self.unwire(Request::apply);
        };
        // These come first, so that the folders which they share with our files end up empty.
        let blocks = self.remove_blocks(&project, false)?;
        let mut document = self.unwire(Request::apply)?;
        document.files.extend(blocks);
        document.next_steps.extend(self.committed_wiring(&document.files));
        let online = Reach::Online { may_prompt: false };
        document.unpushed = endangered(&project, document.knowledge, online)?;
        document.saved_to = sync::save_copies(&project, &document.unpushed)?;
        match document.knowledge {
            Knowledge::Deleted => {
                sync::remove_refs(&project)?;
                delete(project.dir())?;
            }
            Knowledge::PagesKept => {
                PRIVATE.iter().try_for_each(|name| delete(project.dir().join(name)))?
            }
            Knowledge::Kept | Knowledge::Absent => {}
        }
        Ok(document)
    }

    /// Takes our blocks out of instruction files and git hooks.
    fn remove_blocks(&self, project: &Project, dry_run: bool) -> Result<Vec<FileChange>> {
        let mut changes = Vec::new();
        for site in self.work_trees()? {
            let Some(project) = site.project() else { continue };
            let RenderDoc { files, warnings, .. } =
                render::remove(&project, self.registry, dry_run)?;
            let removed = files
                .into_iter()
                .map(|file| block_removed(file.path, file.goes_whole, file.read_by));
            let left_alone = warnings.into_iter().map(|warning| FileChange {
                action: Action::Unchanged,
                note: Some(warning.message),
                ..block_removed(warning.paths.concat(), false, Vec::new())
            });
            changes
                .extend(removed.chain(left_alone).map(|change| self.seen_from_here(&site, change)));
        }
        let hooks = match dry_run {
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
    fn work_trees(&self) -> Result<Vec<Site>> {
        let here = self.site.in_scope(Scope::Project);
        let holds_the_journal = |project: &Project| project.root() == project.main_root();
        let checkouts = here.project().filter(holds_the_journal).map(|project| project.checkouts());
        let mut sites = vec![here.clone()];
        for root in checkouts.into_iter().flatten().filter(|root| *root != here.root) {
            let other = Site { root, ..here.clone() };
            if other.root == other.main_root || other.receipts_file()?.exists() {
                sites.push(other);
            }
        }
        Ok(sites)
    }

    fn seen_from_here(&self, site: &Site, change: FileChange) -> FileChange {
        let file = site.root.join(site.machine.expand(&change.path).unwrap_or_default());
        FileChange { path: self.site.show(&file), ..change }
    }

    fn unwire<'a>(
        &'a self,
        run: fn(&Request<'a>, &Site) -> Result<Vec<FileChange>>,
    ) -> Result<DetachDoc> {
        let request = Request {
            direction: Direction::UninstallAll,
            adapters: self.registry.all().iter().collect(),
            parts: Part::BOTH.to_vec(),
            follow_links: self.follow_links,
        };
        let mut files: Vec<FileChange> = Vec::new();
        for site in self.work_trees()? {
            for change in run(&request, &site)? {
                let change = self.seen_from_here(&site, change);
                // All work trees share one list of ignored files.
                if files
                    .iter()
                    .all(|known| (&known.path, known.action) != (&change.path, change.action))
                {
                    files.push(change);
                }
            }
        }
        if self.site.scope == Scope::User {
            files.extend(run(&request, &self.site)?);
        }
        // A refused file still needs its receipt.
        let is_stuck = files.iter().any(|change| change.action == Action::Refused);
        Ok(DetachDoc {
            dry_run: false,
            root: self.site.main_root.display().to_string(),
            knowledge: self
                .site
                .project()
                .map_or(Knowledge::Absent, |project| self.fate_of(&project, is_stuck)),
            files,
            unpushed: Vec::new(),
            saved_to: None,
            next_steps: self.user_wiring_that_stays().into_iter().collect(),
        })
    }

    fn fate_of(&self, project: &Project, is_stuck: bool) -> Knowledge {
        if self.keep_knowledge || is_stuck {
            Knowledge::Kept
        } else if project.dir().is_symlink() || !work_tree::is_tracked(&project.dir()) {
            Knowledge::Deleted
        } else {
            Knowledge::PagesKept
        }
    }

    /// Someone who only leaves could unwire the whole team with their next commit.
    fn committed_wiring(&self, files: &[FileChange]) -> Option<NextStep> {
        let ours = format!("-G{SCRIPT_MARK}|{SERVER_NAME}");
        let was_committed = |file: &FileChange| {
            let listing = ["diff", "--name-only", &ours, "HEAD", "--", &file.path];
            work_tree::ask(&self.site.root, &listing).is_ok_and(|found| !found.is_empty())
        };
        let text = "The wiring was committed. Commit its removal only if the whole team leaves:";
        files.iter().any(was_committed).then(|| NextStep::run(text, "git status"))
    }

    fn user_wiring_that_stays(&self) -> Option<NextStep> {
        let is_wired = |adapter| {
            let files = survey::survey(adapter, &self.site, &Part::BOTH, &[Scope::User])
                .unwrap_or_default();
            files.iter().any(|file| file.status.state.holds_ours())
        };
        (self.site.scope == Scope::Project && self.registry.all().iter().any(is_wired)).then(|| {
            NextStep::run("The wiring in your home folder serves other projects too, and stays. To remove it:", "ctx detach --user")
        })
    }
}

fn block_removed(path: String, goes_whole: bool, agents: Vec<String>) -> FileChange {
    let action = if goes_whole { Action::Delete } else { Action::Edit };
    FileChange { path, action, agents, link_to: None, note: None, error: None, diff: None }
}

/// The files that the detach would delete the last copy of.
fn endangered(project: &Project, fate: Knowledge, reach: Reach) -> Result<Vec<String>> {
    let is_private = |path: &String| PRIVATE.iter().any(|name| Path::new(path).starts_with(name));
    Ok(match fate {
        Knowledge::Deleted => sync::only_here(project, reach)?,
        Knowledge::PagesKept => {
            sync::only_here(project, Reach::Offline)?.into_iter().filter(is_private).collect()
        }
        Knowledge::Kept | Knowledge::Absent => Vec::new(),
    })
}

fn delete(path: PathBuf) -> Result<()> {
    if path.is_dir() { fs::remove_dir_all(&path).at(&path) } else { files::remove(&path) }
}
