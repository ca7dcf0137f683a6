//! `ctx init`: makes the project, wires its agents and joins the team's pages.

use std::path::PathBuf;

use ctx_base::{Error, Logged, Result, Warning, files, paths, text};
use ctx_knowledge::config::{Mode, Remote, Share};
use ctx_knowledge::consent::{self, Consent};
use ctx_knowledge::git::{without_credentials, work_tree};
use ctx_knowledge::journal::Journal;
use ctx_knowledge::project::{CONFIG_FILE, FOLDER, refuse_other_owner};
use ctx_knowledge::{Project, foreign_links, sync};
use ctx_runtime::capture;
use ctx_runtime::registry::{Adapter, Registry};
use ctx_runtime::wiring::{
    self, Direction, FileChange, IgnoreLines, Location, NextStep, Part, Request, Scope, in_use,
    next_steps,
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
    /// The followed remotes that this person has not agreed to yet, and now does.
    pub follows: Vec<Remote>,
    registry: &'a Registry,
    in_use: Vec<&'a Adapter>,
    /// Whether no conversation has been captured here yet.
    is_first_time: bool,
}

/// Where pages go.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(tag = "through", rename_all = "snake_case")]
pub enum Sharing {
    /// A branch of a git remote.
    Branch {
        url: String,
        branch: String,
        /// Set while this person has not agreed to the remote yet.
        #[serde(skip)]
        proposed: Option<Remote>,
        share: Share,
        /// Set while `share` is `auto` and this person has not agreed to that yet.
        #[serde(skip)]
        proposes_auto: bool,
    },
    /// The project's own commits.
    InRepo,
    /// They stay on this machine.
    Nothing,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct InitDoc {
    /// Whether the MCP server is among what is wired.
    #[serde(skip)]
    pub has_server: bool,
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
    /// The followed remotes that this agrees to, without credentials.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub follows: Vec<Remote>,
    /// The team's pages that were pulled.
    pub pulled: Vec<String>,
    /// The unpushed pages that were put back after a git command had deleted them.
    pub restored: Vec<String>,
    /// The next steps that a person at a terminal can have done at once.
    #[serde(skip)]
    pub offers: Vec<Offer>,
    pub next_steps: Vec<NextStep>,
    pub warnings: Vec<Warning>,
}

/// Something that a new project could start from.
#[derive(Clone, Debug)]
pub struct Offer {
    pub what: String,
    /// The arguments of the `ctx` command that does it.
    pub arguments: Vec<String>,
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
        let is_first_time = Journal::size(&project_at(&location)) == 0;
        let follows = match location.is_home() {
            true => Vec::new(),
            false => consent::unagreed_follows(&project_at(&location))?,
        };
        Ok(Self { location, wiring, sharing, follows, registry, in_use, is_first_time })
    }

    /// Whether [`Self::apply`] would change anything that a person should agree to first.
    pub fn needs_consent(&self, preview: &InitDoc) -> bool {
        let changes_sharing = match &self.sharing {
            Sharing::Branch { proposed, proposes_auto, .. } => proposed.is_some() || *proposes_auto,
            Sharing::InRepo => !self.location.project().is_some_and(|project| project.is_in_repo()),
            Sharing::Nothing => false,
        };
        preview.created
            || changes_sharing
            || !self.follows.is_empty()
            || preview.files.iter().any(FileChange::changes_file)
    }

    pub fn preview(&self) -> Result<InitDoc> {
        let mut files = self.wiring.preview(&self.location)?;
        files.extend(self.add_ignore_lines(true));
        Ok(InitDoc { dry_run: true, ..self.document(files) })
    }

    fn add_ignore_lines(&self, dry_run: bool) -> Vec<FileChange> {
        if self.location.is_home() {
            return Vec::new();
        }
        let mode =
            if matches!(self.sharing, Sharing::InRepo) { Mode::InRepo } else { Mode::Branch };
        IgnoreLines::Add(mode).apply(&self.location, project_at(&self.location).root(), dry_run)
    }

    /// `may_prompt` lets git ask for a password on the terminal.
    pub fn apply(&self, may_prompt: bool) -> Result<InitDoc> {
        let mut done = self.document(Vec::new());
        let mut project = None;
        if !self.location.is_home() {
            project_at(&self.location).set_up()?;
            let created = project.insert(Project::open(&self.location.root)?);
            done.restored =
                sync::restore_copies(created)?.iter().map(ToString::to_string).collect();
            done.warnings.extend(created.unknown_settings());
            if let Err(refused) = refuse_other_owner(created.root()) {
                done.warnings.push(Warning::new("other_owner", refused.message));
                let step = |command| {
                    NextStep::run("Let git use this folder, then run ctx init again:", command)
                };
                done.next_steps.extend(refused.advice.into_iter().map(step));
            }
        }
        done.files = self.wiring.apply(&self.location)?;
        done.files.extend(self.add_ignore_lines(false));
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
            (Some(project), Sharing::Branch { proposed, proposes_auto, .. }) => {
                if *proposes_auto {
                    Consent::AutoShare.give(project)?;
                }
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
        if let Some(project) = &project {
            self.follows.iter().try_for_each(|remote| Consent::Follow(remote).give(project))?;
            let others = crate::pull::pull_others(project, may_prompt)?;
            let written = others.followed.iter().flat_map(|remote| &remote.written);
            done.pulled.extend(written.map(ToString::to_string));
            done.warnings.extend(others.warnings);
            sync::keep_copies(project).logged();
            done.next_steps.extend(self.commit_step(project, &done.files));
            if self.is_first_time {
                done.offers = self.offers(project);
            }
        }
        let as_step = |offer: &Offer| {
            let words: Vec<_> = offer.arguments.iter().map(|word| text::shell_word(word)).collect();
            NextStep::run(format!("{}:", offer.what), format!("ctx {}", words.join(" ")))
        };
        done.next_steps.extend(done.offers.iter().map(as_step));
        Ok(done)
    }

    /// Git knows best what is left to commit: some of our files it is told to ignore.
    fn commit_step(&self, project: &Project, files: &[FileChange]) -> Option<NextStep> {
        let lists = |root, options: &[&str], path: &str| {
            let listing = [&["ls-files", "--others", "--exclude-standard"], options, &["--", path]];
            work_tree::ask(root, &listing.concat()).is_ok_and(|found| !found.is_empty())
        };
        let config = format!("{FOLDER}/{CONFIG_FILE}");
        if !project.is_in_repo() && lists(project.root(), &["--ignored"], &config) {
            let text = "Commit the team's settings, which a line in .gitignore hides, and the agents' files:";
            return Some(NextStep::run(text, format!("git add -f {config}")));
        }
        let mut changed = files.iter().filter(|file| file.changes_file());
        let has_wiring = self.location.scope == Scope::Project
            && changed.any(|file| lists(&self.location.root, &["--modified"], &file.path));
        let text = "Commit the new files, so that teammates get the same setup. They are harmless for those without ctx:";
        (has_wiring || lists(project.root(), &["--modified"], &config))
            .then(|| NextStep::run(text, "git status"))
    }

    /// Importing reads private or foreign text, so it is only offered.
    fn offers(&self, project: &Project) -> Vec<Offer> {
        let has_history = capture::sources(self.wiring.adapters.iter().copied())
            .is_ok_and(|found| !found.is_empty());
        let conversations = has_history.then(|| Offer {
            what: "Import this project's past conversations, which stay private".to_owned(),
            arguments: vec!["capture".into(), "import".into()],
        });
        let notes = import::offer(project, self.registry).map_or(0, |found| found.items.len());
        let notes = (notes > 0).then(|| Offer {
            what: format!("Turn {} into pages", text::count(notes, "existing note")),
            arguments: vec!["import".into()],
        });
        conversations.into_iter().chain(notes).chain(self.memory_offers()).collect()
    }

    fn memory_offers(&self) -> impl Iterator<Item = Offer> {
        let root = self.location.main_root.to_string_lossy();
        let key = root.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        self.in_use.iter().filter_map(move |adapter| {
            let places = adapter.manifest.wiring.instructions.memory.iter();
            let mut folders = places.filter_map(|place| {
                self.location.machine.expand(&place.replace("{project}", &key))
            });
            let folder = folders.find(|folder| files::entries(folder).next().is_some())?;
            Some(Offer {
                what: format!("Turn {}'s memory of this project into pages", adapter.manifest.name),
                arguments: vec!["import".into(), folder.to_string_lossy().into_owned()],
            })
        })
    }

    fn document(&self, files: Vec<FileChange>) -> InitDoc {
        let Self { location, wiring, sharing, .. } = self;
        let root = (!location.is_home()).then(|| location.main_root.clone());
        let mut steps = next_steps(self.registry, &self.in_use, &wiring.parts, location);
        if wiring.adapters.is_empty() {
            steps
                .push(NextStep::run("No agent was found. See how to wire yours:", "ctx mcp guide"));
        }
        if matches!(sharing, Sharing::Nothing) && root.is_some() {
            steps.push(NextStep::run("To share pages, name a git remote:", "ctx remote set <url>"));
        }
        InitDoc {
            has_server: self.wiring.parts.contains(&Part::Mcp),
            dry_run: false,
            created: root.is_some() && location.project().is_none(),
            root,
            scope: location.scope,
            agents: wiring.adapters.iter().map(|adapter| adapter.id.clone()).collect(),
            files,
            sharing: sharing.clone(),
            follows: self
                .follows
                .iter()
                .map(|it| Remote { url: without_credentials(&it.url), ..it.clone() })
                .collect(),
            pulled: Vec::new(),
            restored: Vec::new(),
            offers: Vec::new(),
            next_steps: steps,
            warnings: Vec::new(),
        }
    }
}

impl Sharing {
    /// What the project has chosen, or else what git's remotes suggest.
    fn of(location: &Location) -> Result<Self> {
        if location.is_home() {
            return Ok(Self::Nothing);
        }
        let project = &project_at(location);
        let config = project.config()?;
        let (url, remote, is_agreed) = match config.remote {
            _ if config.mode == Mode::InRepo => return Ok(Self::InRepo),
            Some(remote) => {
                let described = sync::describe_remote(project)?;
                let is_agreed = match described.name {
                    Some(_) => consent::allows_remote(project, &remote.url)?,
                    None => Consent::Remote(&remote.url).is_given(project)?,
                };
                (described.url.unwrap_or_default(), remote, is_agreed)
            }
            None => match sync::proposed_remote(&location.main_root) {
                Some(found) => (found.shown, found.remote, false),
                None => return Ok(Self::Nothing),
            },
        };
        Ok(Self::Branch {
            url,
            branch: remote.branch.clone(),
            proposed: (!is_agreed).then_some(remote),
            share: config.share,
            proposes_auto: config.share == Share::Auto && !Consent::AutoShare.is_given(project)?,
        })
    }
}

/// It may not exist yet, or no longer: after `git clean` its private folder still has its settings.
fn project_at(location: &Location) -> Project {
    location.project().unwrap_or_else(|| Project::planned(&location.root))
}
