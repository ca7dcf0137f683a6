//! What every command is given: the project, the output mode, and the person if one is there.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::Duration;

use ctx_base::{Code, Error, IoContext, Result, process, text};
use ctx_knowledge::Project;
use ctx_runtime::registry::Registry;
use ctx_runtime::wiring::{Location, Scope};
use indicatif::{ProgressBar, ProgressStyle};

use crate::report::{self, Report};
use crate::style;

#[derive(Clone)]
pub struct Cli {
    /// `--root`, which names the project exactly.
    pub root: Option<PathBuf>,
    pub json: bool,
    /// Rewrites the commands that a result advises.
    pub advise: Option<fn(&str) -> String>,
    /// Measures the MCP server's tool list. `main` hands it in, since that server uses the commands.
    pub tool_list_bytes: fn() -> usize,
}

impl Cli {
    pub fn new(root: Option<PathBuf>, json: bool) -> Self {
        Self { root, json, tool_list_bytes: || 0, advise: None }
    }

    pub fn project(&self) -> Result<Project> {
        match &self.root {
            Some(root) => Project::open(root),
            None => Project::discover(&self.start()?),
        }
    }

    /// For the commands that also work outside a project.
    pub fn project_if_any(&self) -> Result<Option<Project>> {
        match self.project() {
            Err(error) if error.code == Code::NotInitialized => Ok(None),
            found => found.map(Some),
        }
    }

    /// Where the search for the project starts.
    fn start(&self) -> Result<PathBuf> {
        // Some editors start a user-wide MCP server in HOME, and name the open folder this way.
        let named = std::env::var_os("CTX_PROJECT").map(PathBuf::from);
        named.filter(|folder| folder.is_dir()).map_or_else(|| self.working_dir(), Ok)
    }

    /// Every adapter that may be used here. It needs no project.
    pub fn registry(&self) -> Registry {
        Registry::load(ctx_adapters::ALL, self.project().ok().as_ref())
    }

    /// Where agents are wired, which need not be a project yet, and the adapters that apply there.
    pub fn location(&self, user: bool) -> Result<(Location, Registry)> {
        let scope = if user { Scope::User } else { Scope::Project };
        let location = match &self.root {
            Some(root) => Location::at(root, scope)?,
            None => Location::around(&self.start()?, scope)?,
        };
        let registry = Registry::load(ctx_adapters::ALL, location.project().as_ref());
        Ok((location, registry))
    }

    /// Where the relative paths of code in arguments start: `--root`, or the current folder.
    pub fn working_dir(&self) -> Result<PathBuf> {
        let folder = self.root.clone().unwrap_or_else(|| ".".into());
        std::path::absolute(&folder).at(&folder)
    }

    /// Prints a command's result, as its JSON document or for people.
    pub fn emit(&self, result: &impl Report) -> Result<()> {
        match self.advise {
            _ if self.json => report::print_document(result),
            Some(rewrite) => report::print_text(&rewrite(&result.human())),
            None => report::print_text(&result.human()),
        }
    }

    /// Tells a person something on the way, on stderr. Machine mode stays silent.
    pub fn note(&self, text: &str) {
        if !self.json {
            report::print_to_stderr(text);
        }
    }

    /// Whether a person is there to answer.
    pub fn is_interactive(&self) -> bool {
        !self.json && io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    /// Asks unless `--yes` was given. Without a terminal it fails at once.
    pub fn confirm(&self, yes: bool, question: &str, default: bool) -> Result<bool> {
        if yes {
            return Ok(true);
        }
        if !self.is_interactive() {
            let message = format!(
                "no terminal to ask \"{question}\", so nothing was changed; pass --yes to confirm"
            );
            return Err(Error::usage(message).advise(again_with("--yes")));
        }
        tidy_up_on_interrupt();
        dialoguer::Confirm::new()
            .with_prompt(question)
            .default(default)
            .interact()
            .map_err(prompt_failed)
    }

    /// A bar for `total` steps or a spinner, on a terminal only. It goes when it is dropped.
    pub fn progress(&self, message: &str, total: Option<u64>) -> ProgressBar {
        if self.json || !io::stderr().is_terminal() {
            return ProgressBar::hidden();
        }
        let template = if total.is_some() {
            "{spinner} {msg} [{bar:24}] {percent}%"
        } else {
            "{spinner} {msg}"
        };
        let look = ProgressStyle::with_template(template)
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        let look = look.progress_chars("=> ").tick_chars(style::spinner_frames());
        let bar = total.map_or_else(ProgressBar::new_spinner, ProgressBar::new);
        let bar = bar.with_style(look).with_message(message.to_owned());
        bar.enable_steady_tick(Duration::from_millis(100));
        bar
    }

    /// Shows a message while `work` runs. It is drawn once, so that it covers no prompt of git's.
    pub fn waiting<T>(&self, message: &str, work: impl FnOnce() -> T) -> T {
        let line = self.progress(message, None);
        line.disable_steady_tick();
        line.tick();
        let outcome = work();
        line.finish_and_clear();
        outcome
    }
}

/// The command as it was typed, with one more flag. Without its arguments it might do more than was meant.
pub fn again_with(flag: &str) -> String {
    let typed = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let mut words: Vec<_> = typed.map(|word| text::shell_word(&word).into_owned()).collect();
    words.insert(words.iter().position(|word| word == "--").unwrap_or(words.len()), flag.into());
    format!("ctx {}", words.join(" "))
}

/// Ctrl-C would leave a prompt's cursor hidden in the user's shell, and a long command running.
pub fn tidy_up_on_interrupt() {
    let _ = ctrlc::set_handler(|| interrupted());
}

fn interrupted() -> ! {
    process::interrupt();
    if io::stderr().is_terminal() {
        let _ = dialoguer::console::Term::stderr().show_cursor();
        eprintln!();
    }
    std::process::exit(130)
}

pub fn prompt_failed(dialoguer::Error::IO(error): dialoguer::Error) -> Error {
    if error.kind() == io::ErrorKind::Interrupted {
        interrupted();
    }
    Error::internal(format!("cannot read the answer: {error}"))
}
