//! Fetches and pushes one branch: within a time limit, with no prompt unless a person is there, and
//! without the project's pre-push hook.

use std::cell::OnceCell;
use std::env;
use std::process::Command;
use std::time::Duration;

use ctx_base::process::{self, Failure, Limits};
use ctx_base::{Code, Error, Logged, Result, files, system};

use super::{Address, PushTarget, Repo, Settings, Sha, failure, local_output, program};
use crate::credentials::{self, Login};

/// How long one git command may take, and whether it may ask for a password.
#[derive(Clone, Copy, Debug)]
pub struct Timeout {
    time: Duration,
    may_prompt: bool,
}

impl Timeout {
    /// For a look at the remote that another job only gains from.
    pub const BRIEF: Self = Self { time: Duration::from_secs(3), may_prompt: false };

    /// For a command that can answer from what was fetched before.
    pub fn reading(may_prompt: bool) -> Self {
        Self::unattended_for(15, may_prompt)
    }

    /// For a command that is nothing without the remote.
    pub fn syncing(may_prompt: bool) -> Self {
        Self::unattended_for(45, may_prompt)
    }

    fn unattended_for(seconds: u64, may_prompt: bool) -> Self {
        let usual = Duration::from_secs(if may_prompt { 180 } else { seconds });
        Self { time: system::env_duration("CONTEXO_GIT_TIMEOUT").unwrap_or(usual), may_prompt }
    }

    /// Keeps git from asking where nobody is there, and gives the limits to run it within.
    pub(super) fn apply_to(self, git: &mut Command) -> Limits {
        if !self.may_prompt {
            forbid_prompts(git);
        }
        Limits { time: self.time, may_prompt: self.may_prompt, output_bytes: 4 << 20 }
    }
}

fn forbid_prompts(git: &mut Command) {
    git.env("GIT_TERMINAL_PROMPT", "0").env("GIT_ASKPASS", "").env("GCM_INTERACTIVE", "never");
    // ssh would open the terminal itself. Sent to a program that fails, it gives up at once.
    git.env("SSH_ASKPASS", "false").env("SSH_ASKPASS_REQUIRE", "force");
}

pub enum Pushed {
    Accepted,
    /// The branch stayed as it was. Only a fetch can tell a lost race from a refusal, since hosts
    /// word them as they like; `contended` says that the words point to a race.
    Rejected {
        error: Error,
        contended: bool,
    },
}

pub struct Transport {
    pub repo: Repo,
    pub address: Address,
    pub login: Option<Login>,
    pub(super) timeout: Timeout,
    /// The settings of the code's repository.
    code: Settings,
    /// Those of `repo` itself.
    own: OnceCell<Settings>,
}

/// What git printed, as an `Err` if it failed.
type Output = std::result::Result<String, String>;

impl Transport {
    pub fn new(repo: Repo, code: Settings, address: Address, timeout: Timeout) -> Result<Self> {
        let login = credentials::for_git_url(&address.url)?;
        Ok(Self { repo, address, login, timeout, code, own: OnceCell::new() })
    }

    fn own_settings(&self) -> &Settings {
        self.own.get_or_init(|| Settings::of(&self.repo.objects))
    }

    /// The value of a git setting, named in lower case.
    pub(super) fn setting(&self, name: &str) -> Option<&str> {
        self.code.get(name).or_else(|| self.own_settings().get(name))
    }

    /// The last head that was fetched or pushed.
    pub fn last_head(&self) -> Option<Sha> {
        self.repo.tip(&self.address.tracking_ref())
    }

    /// Fetches the branch with its whole history. `None` if the remote has no such branch.
    pub fn fetch(&self) -> Result<Option<Sha>> {
        let before = self.last_head();
        if !self.fetch_with(None)? {
            return Ok(None);
        }
        let head = self.last_head().ok_or_else(|| Error::internal("git fetch left no ref"))?;
        if before != Some(head) {
            self.maybe_collect_garbage(head);
        }
        if let Some(lost) = before.filter(|before| !self.repo.is_ancestor(*before, head)) {
            self.keep(lost);
        }
        Ok(Some(head))
    }

    fn fetch_with(&self, option: Option<&str>) -> Result<bool> {
        const ATTEMPTS: usize = 4;
        let tracking = self.address.tracking_ref();
        let refspec = format!("+{}:{tracking}", self.address.branch_ref());
        let mut arguments = vec!["fetch", "--quiet", "--no-tags", "--no-prune"];
        arguments.extend(["--no-write-fetch-head", "--no-auto-maintenance", "--refmap="]);
        arguments.push("--no-recurse-submodules");
        arguments.extend(option);
        arguments.extend(["--", &self.address.target, &refspec]);
        let mut attempt = 1;
        loop {
            let Err(said) = self.run(&arguments)? else { return Ok(true) };
            if said.contains("couldn't find remote ref") {
                return Ok(false);
            }
            // Another ctx may have moved our ref meanwhile: status fetches without the lock.
            if attempt == ATTEMPTS || !said.contains("cannot lock ref") {
                return Err(self.explain(&said));
            }
            if said.contains("File exists") {
                // Git has waited a second for a lock that is held for a moment, so its holder is dead.
                files::remove(&self.repo.objects.commondir().join(format!("{tracking}.lock")))?;
            }
            attempt += 1;
        }
    }

    /// Git would start a process after every fetch to ask whether it is time to repack. The commit
    /// id picks one in 64 at random.
    fn maybe_collect_garbage(&self, head: Sha) {
        if head.0.as_bytes()[0] < 4 {
            local_output(&self.repo.objects, &["gc", "--auto", "--quiet"]).logged();
        }
    }

    /// Keeps history that the remote has dropped, since local pages may be based on it.
    fn keep(&self, lost: Sha) {
        let name = self.address.tracking_ref().replace("/head", &format!("/dropped/{lost}"));
        self.repo.objects.reference(&name, lost.0, true, "dropped by the remote").logged();
    }

    /// Moves the branch to `commit`, if it still is at `expected`.
    pub fn push(&self, target: &PushTarget, commit: Sha, expected: Option<Sha>) -> Result<Pushed> {
        const RACE_PHRASES: [&str; 5] = [
            "stale info",
            "cannot lock ref",
            "failed to update ref",
            "failed to lock",
            "old value",
        ];
        let branch = self.address.branch_ref();
        let expected = expected.map(|sha| sha.to_string()).unwrap_or_default();
        let lease = format!("--force-with-lease={branch}:{expected}");
        let refspec = format!("{commit}:{branch}");
        let mut arguments = vec!["push", "--porcelain", "--no-verify", "--no-signed", &lease];
        arguments.extend(["--no-follow-tags", "--recurse-submodules=no"]);
        arguments.extend(["--", &target.0, &refspec]);
        match self.run(&arguments)? {
            Ok(_) => {
                // If this fails the next fetch mends it, and the push has landed all the same.
                self.repo
                    .objects
                    .reference(&self.address.tracking_ref(), commit.0, true, "push")
                    .logged();
                self.maybe_collect_garbage(commit);
                Ok(Pushed::Accepted)
            }
            Err(said) if said.lines().any(|line| line.starts_with("!\t")) => Ok(Pushed::Rejected {
                contended: RACE_PHRASES.iter().any(|phrase| said.contains(phrase)),
                error: self.explain(&said),
            }),
            Err(said) => Err(self.explain(&said)),
        }
    }

    /// The branch that the remote's HEAD names, if the remote lacks ours.
    pub fn default_branch(&self) -> Result<Option<String>> {
        let ours = self.address.branch_ref();
        let said =
            self.run(&["ls-remote", "--symref", "--", &self.address.target, "HEAD", &ours])?;
        let said = said.map_err(|said| self.explain(&said))?;
        let branch = said.lines().find_map(|line| {
            line.strip_prefix("ref: refs/heads/")?.strip_suffix("\tHEAD").map(str::to_owned)
        });
        Ok(branch.filter(|_| !said.lines().any(|line| line.ends_with(&ours))))
    }

    /// The names at the top of the branch. It leaves the repository shallow, so use a scratch one.
    pub fn top_level_names(&self) -> Result<Vec<String>> {
        self.fetch_with(Some("--depth=1"))?;
        let Some(head) = self.last_head() else { return Ok(Vec::new()) };
        let tree = self.repo.objects.find_commit(head.0)?.tree()?;
        Ok(tree.iter().map(|entry| String::from_utf8_lossy(entry.name_bytes()).into()).collect())
    }

    fn explain(&self, said: &str) -> Error {
        failure::explain(said, &self.address, self.login.is_some())
    }

    fn run(&self, arguments: &[&str]) -> Result<Output> {
        let mut command = self.command();
        let limits = self.timeout.apply_to(&mut command);
        let shown = self.address.shown();
        let output = match process::run(command.args(arguments), b"", limits) {
            Ok(output) => output,
            Err(failure @ Failure::NotStarted(_)) => {
                return Err(Error::internal(format!("git {failure}; is it installed?")));
            }
            Err(failure @ Failure::TimedOut(_)) => {
                let message = format!("{shown} did not answer: git {failure}");
                let advice = "CONTEXO_GIT_TIMEOUT=5m ctx pull";
                return Err(Error::new(Code::Network, message).advise(advice));
            }
            Err(failure @ Failure::Cancelled) => {
                return Err(Error::internal(format!("git {failure}")));
            }
            Err(failure) => {
                return Err(Error::new(Code::ServerError, format!("{shown} {failure}")));
            }
        };
        let said = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
        Ok(if output.status.success() { Ok(said) } else { Err(said) })
    }

    fn command(&self) -> Command {
        let mut command = self.git();
        command.args(["-c", "core.filesRefLockTimeout=1000", "-c", "fetch.writeCommitGraph=false"]);
        if self.address.is_named() {
            // Git refuses to push a single branch to a mirror.
            command.arg("-c").arg(format!("remote.{}.mirror=false", self.address.target));
        }
        // Git outlives a ctx that is killed, and would then wait on a silent server for ever.
        let seconds = (self.timeout.time.as_secs() + 2).to_string();
        command.env("GIT_HTTP_LOW_SPEED_LIMIT", "1").env("GIT_HTTP_LOW_SPEED_TIME", seconds);
        if self.login.is_some() {
            forbid_prompts(&mut command);
        }
        command
    }

    /// The `git` program on the pages' repository, with the settings of the code's.
    pub(super) fn git(&self) -> Command {
        let mut command = program::command(&self.repo.objects);
        command.current_dir(&self.code.folder);
        // Variables keep tokens out of the process list. Those that the user set stay in force.
        let taken = env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok());
        let login = self.login.iter().flat_map(Login::git_config);
        let settings = self.code.beyond(self.own_settings()).into_iter().chain(login);
        for (number, (key, value)) in (taken.unwrap_or(0_usize)..).zip(settings) {
            command.env(format!("GIT_CONFIG_KEY_{number}"), key);
            command.env(format!("GIT_CONFIG_VALUE_{number}"), value);
            command.env("GIT_CONFIG_COUNT", (number + 1).to_string());
        }
        command
    }
}
