//! The check that a hook's line survives whatever its agent puts around it. The lines run in real
//! shells, against a stand-in for `ctx` that prints the payload.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use ctx_plugin_api::Manifest;
use ctx_plugin_api::command::Lines;
use ctx_plugin_api::events::Event;
use ctx_plugin_api::wiring::{HookFile, Shell, Wrapper};

const PAYLOAD: &str = r#"{"prompt":"$(a) `b` \"é\" #"}"#;
/// What the stand-in exits with, as `ctx` does where that is the way to deny.
const DENIED: i32 = 2;

pub fn lines_pass_the_payload(manifest: &Manifest) -> super::Failures {
    let files = manifest.wiring.hooks.iter();
    let wrapped: Vec<_> =
        files.flat_map(|file| file.wrappers.iter().map(move |wrapper| (file, wrapper))).collect();
    if wrapped.is_empty() {
        return Err("no `wiring.hooks` has `wrappers`".into());
    }
    if !cfg!(unix) {
        return Err("it needs Linux or macOS".into());
    }
    let bench = Bench::new().map_err(|error| error.to_string())?;
    let mut failures = Vec::new();
    for (file, wrapper) in &wrapped {
        for shell in programs(wrapper.shell) {
            failures.extend(bench.failure(manifest, file, wrapper, &shell));
        }
    }
    match wrapped.iter().find(|(_, wrapper)| programs(wrapper.shell).is_empty()) {
        Some((_, wrapper)) if failures.is_empty() => Err(format!(
            "`{}` is not on the PATH; the other shells passed",
            names(wrapper.shell)[0]
        )),
        _ => Ok(failures),
    }
}

fn names(shell: Shell) -> &'static [&'static str] {
    match shell {
        Shell::Posix | Shell::Plain => &["bash", "dash", "zsh"],
        Shell::Powershell => &["pwsh"],
        Shell::Cmd => &["cmd.exe"],
    }
}

fn programs(shell: Shell) -> Vec<PathBuf> {
    names(shell).iter().filter_map(|name| which::which(name).ok()).collect()
}

/// A folder with the stand-in and the payload as a file.
struct Bench(tempfile::TempDir);

impl Bench {
    fn new() -> io::Result<Self> {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("payload.json"), PAYLOAD)?;
        fs::create_dir(folder.path().join("bin"))?;
        // Written by a child: a program that this process holds open cannot be started.
        let script = format!(r"printf '#!/bin/sh\ncat\nexit {DENIED}\n' >ctx && chmod +x ctx");
        Command::new("sh").args(["-c", &script]).current_dir(folder.path().join("bin")).status()?;
        Ok(Self(folder))
    }

    /// The first line of a file that fails in this wrapper and shell.
    fn failure(
        &self,
        manifest: &Manifest,
        file: &HookFile,
        wrapper: &Wrapper,
        shell: &Path,
    ) -> Option<String> {
        let events: Vec<_> = manifest.events_in(file).collect();
        let wrong = |event: &Event, is_installed: bool| {
            let expected = match is_installed {
                true => (PAYLOAD.to_owned(), event.deny_exit.map_or(0, |_| DENIED)),
                false => (String::new(), 0),
            };
            let problem = match self.script(file, wrapper, event) {
                None => "is not in the `entry`".to_owned(),
                Some(script) => match self.run(shell, wrapper, &script, is_installed) {
                    Ok(got) if got == expected => return None,
                    Ok((printed, code)) => format!("printed {printed:?} and exited with {code}"),
                    Err(error) => format!("did not start: {error}"),
                },
            };
            let ctx = if is_installed { "with" } else { "without" };
            let place = format!("in {} as {:?}, {ctx} ctx", shell.display(), wrapper.script);
            Some(format!("`{}`: {place}, the line {problem}", event.name))
        };
        // Without ctx the event's name plays no part, so one line of each form is enough.
        let mut forms = [false, true].into_iter().filter_map(|keeps_exit_code| {
            events.iter().find(|event| event.deny_exit.is_some() == keeps_exit_code)
        });
        let with_ctx = events.iter().find_map(|event| wrong(event, true));
        with_ctx.or_else(|| forms.find_map(|event| wrong(event, false)))
    }

    fn script(&self, file: &HookFile, wrapper: &Wrapper, event: &Event) -> Option<String> {
        let lines = Lines::of("agent", event).named(file.windows_shell);
        let mut lines = lines.into_iter().map(|(name, line)| (format!("{{{name}}}"), line));
        let (placeholder, line) = lines.find(|(name, _)| wrapper.script.contains(name))?;
        let payload_file = self.0.path().join("payload.json");
        let script = wrapper.script.replace("{payload_file}", &payload_file.to_string_lossy());
        let script = script.replace("{payload}", PAYLOAD).replace(&placeholder, &line);
        file.entry.to_string().contains(&placeholder).then_some(script)
    }

    /// All that the script prints, and its exit code.
    fn run(
        &self,
        shell: &Path,
        wrapper: &Wrapper,
        script: &str,
        is_installed: bool,
    ) -> io::Result<(String, i32)> {
        let folder = self.0.path();
        let inherited = env::var_os("PATH").unwrap_or_default();
        let without_ctx = env::split_paths(&inherited).filter(|dir| !dir.join("ctx").exists());
        let path = is_installed.then(|| folder.join("bin")).into_iter().chain(without_ctx);
        let path = env::join_paths(path).map_err(io::Error::other)?;
        let mut command = Command::new(shell);
        command.args(["-c", script]).current_dir(folder).env("PATH", path).env("HOME", folder);
        command.env("POWERSHELL_TELEMETRY_OPTOUT", "1").env("POWERSHELL_UPDATECHECK", "Off");
        let (stdin, mut feed) = io::pipe()?;
        if !wrapper.script.contains("{payload") {
            feed.write_all(PAYLOAD.as_bytes())?;
        }
        drop(feed);
        let output = command.stdin(stdin).output()?;
        let printed =
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        Ok((printed.trim().to_owned(), output.status.code().unwrap_or(-1)))
    }
}
