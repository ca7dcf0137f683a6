//! A scratch folder with a git remote, and people who each have a HOME and a clone.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::{env, fs};

use ctx_base::system;
use ctx_knowledge::page::Page;
use ctx_knowledge::{Project, store};
use serde_json::Value;
use tempfile::TempDir;

use super::{Mcp, Run};

pub struct World {
    scratch: Arc<TempDir>,
    pub dir: PathBuf,
    /// The bare repository that is everyone's `origin`. It starts empty.
    pub remote: PathBuf,
}

#[derive(Clone)]
pub struct Person {
    _scratch: Arc<TempDir>,
    pub name: String,
    pub home: PathBuf,
    /// Where commands run: the clone, unless changed with [`Person::at`].
    pub dir: PathBuf,
    variables: Vec<(String, String)>,
}

impl World {
    /// Needs no git, as long as nobody clones.
    pub fn without_remote() -> Self {
        let scratch = Arc::new(TempDir::new().unwrap());
        let dir = system::canonical(scratch.path()).unwrap();
        Self { remote: dir.join("shop.git"), dir, scratch }
    }

    pub fn new() -> Self {
        let world = Self::without_remote();
        world.newcomer("host").git(&[
            "init",
            "-q",
            "--bare",
            "-b",
            "main",
            world.remote.to_str().unwrap(),
        ]);
        world
    }

    /// Someone with a HOME, a git identity and an empty folder outside git.
    pub fn newcomer(&self, name: &str) -> Person {
        let (home, dir) = (self.dir.join(name).join("home"), self.dir.join(name).join("shop"));
        fs::create_dir_all(&home).unwrap();
        fs::create_dir_all(&dir).unwrap();
        let config = format!(
            "[user]\nname = {name}\nemail = {name}@example.com\n[init]\ndefaultBranch = main\n"
        );
        fs::write(home.join(".gitconfig"), config).unwrap();
        Person {
            _scratch: Arc::clone(&self.scratch),
            name: name.to_owned(),
            home,
            dir,
            variables: Vec::new(),
        }
    }

    /// Someone with a clone of the remote, who has not run `ctx init`.
    pub fn clone_for(&self, name: &str) -> Person {
        let person = self.newcomer(name);
        person.git(&["clone", "-q", self.remote.to_str().unwrap(), "."]);
        person
    }

    /// Someone whose clone has a `.contexo/` that shares through the remote. No agent is wired.
    pub fn member(&self, name: &str) -> Person {
        let person = self.clone_for(name);
        Project::create(&person.dir).unwrap();
        person.write(".contexo/config.json", "{\n  \"remote\": { \"url\": \"origin\" }\n}\n");
        person.write(".contexo/.gitignore", "*\n");
        person
    }

    /// A member whose pages are committed with the code.
    pub fn in_repo_member(&self, name: &str) -> Person {
        let person = self.member(name);
        person.ctx(&["mode", "in-repo"]).ok();
        person.commit("Start");
        person
    }
}

impl Person {
    /// The folder that holds the binary under test.
    pub fn bin_dir() -> &'static Path {
        Path::new(env!("CARGO_BIN_EXE_ctx")).parent().unwrap()
    }

    /// The same person in another folder.
    pub fn at(&self, folder: impl AsRef<Path>) -> Self {
        let dir = self.dir.join(folder);
        fs::create_dir_all(&dir).unwrap();
        Self { dir, ..self.clone() }
    }

    /// The same person with one more environment variable.
    pub fn with(&self, name: &str, value: impl AsRef<OsStr>) -> Self {
        let mut person = self.clone();
        person.variables.push((name.to_owned(), value.as_ref().to_str().unwrap().to_owned()));
        person
    }

    /// Any program in this person's sealed environment, with `ctx` first on PATH.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let inherited = env::var_os("PATH").unwrap();
        let path = std::iter::once(Self::bin_dir().to_owned()).chain(env::split_paths(&inherited));
        let mut command = Command::new(program);
        command.current_dir(&self.dir).env_clear().env("PATH", env::join_paths(path).unwrap());
        command.envs(env::vars_os().filter(|(name, _)| {
            ["SYSTEMROOT", "TEMP", "PATHEXT"].iter().any(|kept| name.eq_ignore_ascii_case(kept))
        }));
        command.envs([("HOME", &self.home), ("USERPROFILE", &self.home)]);
        // So that tests can name this agent's file in one way.
        command.envs(cfg!(windows).then(|| ("HERMES_HOME", self.home.join(".hermes"))));
        command.envs([
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("CONTEXO_AUTO_PULL", "0"),
            ("LANG", "C.UTF-8"),
        ]);
        // A busy machine must not look like a remote that hangs.
        command.envs([("CONTEXO_GIT_TIMEOUT", "5m"), ("CONTEXO_LOCK_TIMEOUT", "5m")]);
        command.envs(self.variables.iter().cloned());
        command
    }

    pub fn ctx_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_ctx"));
        command.args(arguments);
        command
    }

    pub fn ctx(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.ctx_command(arguments))
    }

    pub fn ctx_with_input(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Run {
        Run::with_input(&mut self.ctx_command(arguments), input)
    }

    /// All that a command shows on a pseudo-terminal at which `keys` are typed.
    pub fn at_terminal(&self, arguments: &[&str], keys: &str) -> String {
        let mut script = self.command("script");
        if cfg!(target_os = "linux") {
            script.args(["-qc", &format!("ctx {}", arguments.join(" ")), "/dev/null"]);
        } else {
            script.args(["-q", "/dev/null", "ctx"]).args(arguments);
        }
        Run::with_input(script.env("TERM", "xterm"), keys).stdout
    }

    /// Runs with `--json`, asserts success and gives the document.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        self.ctx(&[&["--json"], arguments].concat()).json()
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        Run::of(self.command("git").args(arguments)).ok().trim_end().to_owned()
    }

    /// Commits all that is in the clone, and gives the commit's id.
    pub fn commit(&self, message: &str) -> String {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
        self.git(&["rev-parse", "HEAD"])
    }

    pub fn mcp(&self) -> Mcp {
        Mcp::start(self.ctx_command(&["mcp"]))
    }

    /// The project as this person's `ctx` sees it.
    pub fn project(&self) -> Project {
        Project::discover(&self.dir).unwrap().with_data_dir(self.home.join(".local/share/ctx"))
    }

    /// A path in the clone, in HOME after `~/`, or in the project's private folder after `~private`.
    pub fn path(&self, path: &str) -> PathBuf {
        if let Some(rest) = path.strip_prefix("~private") {
            return self
                .project()
                .local_dir()
                .iter()
                .chain(Path::new(rest).iter().skip(1))
                .collect();
        }
        path.strip_prefix("~/").map_or_else(|| self.dir.join(path), |rest| self.home.join(rest))
    }

    pub fn cache_dir(&self) -> PathBuf {
        self.path("~private/cache").join(env!("CARGO_PKG_VERSION"))
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let file = self.path(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
    }

    pub fn write_script(&self, path: &str, body: &str) {
        self.write(path, format!("#!/bin/sh\n{body}\n"));
        system::make_executable(&self.path(path)).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// Saves `wiki/concepts/<slug>.md` as an editor would.
    pub fn save_page(&self, slug: &str, content: impl AsRef<[u8]>) {
        self.write(&format!(".contexo/wiki/concepts/{slug}.md"), content);
    }

    #[track_caller]
    pub fn page(&self, slug: &str) -> String {
        self.read(&format!(".contexo/wiki/concepts/{slug}.md"))
    }

    #[track_caller]
    pub fn parsed_page(&self, slug: &str) -> Page {
        let project = self.project();
        store::read(&project, &store::find(&project, slug, None).unwrap()).unwrap()
    }

    /// Every file and folder of the clone, except git's and ours.
    pub fn tree(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        fn collect(folder: &Path, found: &mut BTreeMap<PathBuf, Vec<u8>>) {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                if !path.ends_with(".git") && !path.ends_with(".contexo") {
                    found.insert(path.clone(), fs::read(&path).unwrap_or_default());
                    if path.is_dir() {
                        collect(&path, found);
                    }
                }
            }
        }
        let mut found = BTreeMap::new();
        collect(&self.dir, &mut found);
        found
    }
}
