//! `ctx init`: makes the project, wires its agents and joins the team's pages.

use std::path::PathBuf;

use ctx_base::{Error, Result, Warning, paths, text};
use ctx_knowledge::config::{Mode, Remote};
use ctx_knowledge::git::work_tree;
use ctx_knowledge::{Project, foreign_links, sync};
use ctx_runtime::capture;
use ctx_runtime::registry::{Adapter, Registry};
use ctx_runtime::wiring::{
    self, Direction, FileChange, Location, NextStep, Part, Request, Scope, in_use, next_steps,
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{import, in_repo};

pub struct InitRequest<'a> {
    /// The agents to wire. If there are none, all that are found.
    pub tools: &'a [String],
    /// An agent to leave out.
    pub without: Option<&'a str>,
    pub parts: Vec<Part>,
    pub in_repo: bool,
    pub follow_links: bool,
}

pub struct Init<'a> {
    location: Location,
    wiring: Request<'a>,
    pub sharing: Sharing,
    registry: &'a Registry,
    in_use: Vec<&'a Adapter>,
}

/// Where pages go.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(tag = "through", rename_all = "snake_case")]
pub enum Sharing {
    /// A branch of a git remote.
    Branch {
        url: String,
        branch: String,
        /// Set while nobody has agreed to this remote yet.
        #[serde(skip)]
        proposed: Option<Remote>,
    },
    /// The project's own commits.
    InRepo,
    /// They stay on this machine.
    Nothing,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct InitDoc {
    pub dry_run: bool,
    /// Left out for `--user` in the home folder, which makes no project.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root: Option<PathBuf>,
    /// Whether `.contexo/` is new.
    pub created: bool,
    pub scope: Scope,
    pub agents: Vec<String>,
    pub files: Vec<FileChange>,
    pub sharing: Sharing,
    /// The team's pages that were pulled.
    pub pulled: Vec<String>,
    pub next_steps: Vec<NextStep>,
    pub warnings: Vec<Warning>,
}

impl<'a> Init<'a> {
    pub fn new(location: Location, registry: &'a Registry, request: InitRequest) -> Result<Self> {
        let InitRequest { tools, without, parts, in_repo, follow_links } = request;
        let mut adapters = wiring::select(registry, tools, &location)?;
        adapters.retain(|adapter| without != Some(&adapter.id));
        let wiring = Request { direction: Direction::Install, adapters, parts, follow_links };
        if location.is_home() && location.scope == Scope::Project {
            let message = "this is your home folder, whose agent files apply to every project; go to a project, or pass --user";
            return Err(Error::usage(message).advise("ctx init --user"));
        }
        paths::refuse_malformed(&location.root)
            .and(paths::refuse_malformed(&location.main_root))?;
        foreign_links::refuse_in_project(&location.main_root)?;
        let sharing = if in_repo { Sharing::InRepo } else { Sharing::of(&location)? };
        let in_use = in_use(&wiring.adapters, tools, &location);
        Ok(Self { location, wiring, sharing, registry, in_use })
    }

    /// Whether [`Self::apply`] would change anything that a person should agree to first.
    pub fn needs_consent(&self, preview: &InitDoc) -> bool {
        let changes_sharing = match &self.sharing {
            Sharing::Branch { proposed, .. } => proposed.is_some(),
            Sharing::InRepo => !self.location.project().is_some_and(|project| is_in_repo(&project)),
            Sharing::Nothing => false,
        };
        preview.created || changes_sharing || preview.files.iter().any(FileChange::changes_file)
    }

    pub fn preview(&self) -> Result<InitDoc> {
        Ok(InitDoc { dry_run: true, ..self.document(self.wiring.preview(&self.location)?) })
    }

    /// `may_prompt` lets git ask for a password on the terminal.
    pub fn apply(&self, may_prompt: bool) -> Result<InitDoc> {
        let mut done = self.document(Vec::new());
        let project = match self.location.project() {
            _ if self.location.is_home() => None,
            existing => Some(Project::create(
                existing.as_ref().map_or(&self.location.main_root, Project::root),
            )?),
        };
        done.files = self.wiring.apply(&self.location)?;
        if self.leaves_something_to_commit(&done.files) {
            let text = "Commit the agents' files, which do no harm to a teammate without ctx:";
            done.next_steps.push(NextStep::run(text, "git status"));
        }
        match (&project, &self.sharing) {
            (Some(project), Sharing::InRepo) => {
                let switched = in_repo::switch(project, Mode::InRepo)?;
                done.warnings.extend(switched.warnings);
                done.next_steps.extend(
                    switched
                        .next_steps
                        .into_iter()
                        .map(|command| NextStep::run("To share the pages:", command)),
                );
            }
            (Some(project), Sharing::Branch { proposed, .. }) => {
                if let Some(remote) = proposed {
                    sync::set_remote(project, remote)?;
                }
                // Being offline must not fail a setup that is otherwise complete.
                match sync::pull(project, &sync::PullRequest { may_prompt, ..Default::default() }) {
                    Ok(pull) => {
                        done.pulled =
                            pull.written.iter().map(|page| page.path.to_string()).collect()
                    }
                    Err(error) => {
                        done.warnings
                            .push(Warning::new("pull_failed", format!("could not pull: {error}")));
                        done.next_steps.push(NextStep::run(
                            "Get the team's pages once the remote answers:",
                            "ctx pull",
                        ));
                    }
                }
            }
            _ => {}
        }
        done.next_steps.extend(
            project.iter().filter(|_| done.created).flat_map(|project| self.imports(project)),
        );
        Ok(done)
    }

    /// Git knows best: some of our files it is told to ignore.
    fn leaves_something_to_commit(&self, files: &[FileChange]) -> bool {
        let is_uncommitted = |file: &FileChange| {
            let listing =
                ["ls-files", "--modified", "--others", "--exclude-standard", "--", &file.path];
            work_tree::ask(&self.location.root, &listing).is_ok_and(|found| !found.is_empty())
        };
        self.location.scope == Scope::Project
            && files.iter().filter(|file| file.changes_file()).any(is_uncommitted)
    }

    /// What a new project could start from. Importing reads private or foreign text, so it is only offered.
    fn imports(&self, project: &Project) -> impl Iterator<Item = NextStep> {
        let notes = import::offer(project, self.registry).map_or(0, |found| found.items.len());
        let has_history = capture::sources(self.wiring.adapters.iter().copied())
            .is_ok_and(|found| !found.is_empty());
        let offers = [
            (
                notes > 0,
                format!("Turn {} into pages:", text::count(notes, "existing note")),
                "ctx import",
            ),
            (
                has_history,
                "Look for past conversations of this project:".to_owned(),
                "ctx capture import",
            ),
        ];
        offers
            .into_iter()
            .filter(|(is_there, ..)| *is_there)
            .map(|(_, text, command)| NextStep::run(text, command))
    }

    fn document(&self, files: Vec<FileChange>) -> InitDoc {
        let Self { location, wiring, sharing, .. } = self;
        let root = (!location.is_home()).then(|| location.main_root.clone());
        let mut steps = next_steps(&self.in_use, &wiring.parts, location);
        if wiring.adapters.is_empty() {
            steps
                .push(NextStep::run("No agent was found. See how to wire yours:", "ctx mcp guide"));
        }
        if matches!(sharing, Sharing::Nothing) && root.is_some() {
            steps.push(NextStep::run("To share pages, name a git remote:", "ctx remote set <url>"));
        }
        InitDoc {
            dry_run: false,
            created: root.is_some() && location.project().is_none(),
            root,
            scope: location.scope,
            agents: wiring.adapters.iter().map(|adapter| adapter.id.clone()).collect(),
            files,
            sharing: sharing.clone(),
            pulled: Vec::new(),
            next_steps: steps,
            warnings: Vec::new(),
        }
    }
}

impl Sharing {
    /// What the project has chosen, or else what git's remotes suggest.
    fn of(location: &Location) -> Result<Self> {
        let chosen = location
            .project()
            .map(|project| sync::describe_remote(&project))
            .transpose()?
            .unwrap_or_default();
        let proposal =
            || sync::proposed_remote(&location.main_root).filter(|_| !location.is_home());
        Ok(match (chosen.mode, chosen.url.zip(chosen.branch)) {
            (Mode::InRepo, _) => Self::InRepo,
            (_, Some((url, branch))) => Self::Branch { url, branch, proposed: None },
            (_, None) => proposal().map_or(Self::Nothing, |found| Self::Branch {
                url: found.shown,
                branch: found.remote.branch.clone(),
                proposed: Some(found.remote),
            }),
        })
    }
}

fn is_in_repo(project: &Project) -> bool {
    project.config().is_ok_and(|config| config.mode == Mode::InRepo)
}
