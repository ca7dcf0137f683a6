//! Examines one agent: its files, its consents, its server and its hooks.

use ctx_base::{secrets, system, text};
use ctx_knowledge::Project;
use ctx_knowledge::git::work_tree;
use ctx_runtime::hook_log;
use ctx_runtime::registry::Adapter;
use ctx_runtime::wiring::{self, Content, Location, Part, Scope, State, Surveyed};
use itertools::Itertools;

use super::server::{Launch, Outcome};
use super::{Finding, approval, edit, path_word};

pub struct AgentChecks<'a> {
    location: &'a Location,
    project: Option<&'a Project>,
    /// Most agents start the same command, which is tried once.
    started: Vec<(Launch, Outcome)>,
    pub found_wiring: bool,
}

impl<'a> AgentChecks<'a> {
    pub fn new(location: &'a Location, project: Option<&'a Project>) -> Self {
        Self { location, project, started: Vec::new(), found_wiring: false }
    }

    pub fn examine(&mut self, adapter: &Adapter, is_asked_for: bool) -> Vec<Finding> {
        let findings = match wiring::survey(adapter, self.location, &Part::BOTH, &Scope::BOTH) {
            Ok(files) => self.findings(adapter, &files, is_asked_for),
            Err(error) => vec![Finding::from_error(
                "adapter",
                error,
                format!("ctx adapter check {}", adapter.id),
            )],
        };
        findings.into_iter().map(|finding| finding.about(&adapter.id)).collect()
    }

    fn findings(
        &mut self,
        adapter: &Adapter,
        files: &[Surveyed],
        is_asked_for: bool,
    ) -> Vec<Finding> {
        let wired: Vec<_> = files.iter().filter(|file| file.status.state.holds_ours()).collect();
        self.found_wiring |= !wired.is_empty();
        let is_committed = |file: &&Surveyed| {
            file.status.scope == Scope::Project && work_tree::is_tracked(&file.path)
        };
        // Committed wiring of an agent that is not installed here is a teammate's. Beside committed
        // hooks, init may have written a private copy.
        let is_teammates = wired.iter().all(is_committed)
            || wired.iter().any(|file| file.status.part == Part::Hooks && is_committed(file));
        let is_own = is_asked_for || self.location.has_installed(adapter) || !is_teammates;
        let has_hooks = wired.iter().any(|file| file.status.part == Part::Hooks);
        // A list of servers may be wired for another agent that reads the same file.
        let is_in_use = is_own && (is_asked_for || has_hooks || self.location.detects(adapter));

        let mut findings: Vec<_> = files
            .iter()
            .filter(|file| is_in_use || file.status.scope == Scope::Project)
            .filter_map(broken)
            .collect();
        if is_in_use {
            findings.extend(missing(adapter, files));
        } else if has_hooks || (!wired.is_empty() && self.location.detects(adapter)) {
            findings.push(not_installed(adapter));
        }
        findings.extend(wired.iter().flat_map(|file| faults(adapter, file)));
        if !adapter.manifest.wiring.merges_equal_hooks {
            findings.extend(hooks_in_both_scopes(adapter, &wired));
        }
        if is_in_use {
            let approvals = adapter.manifest.wiring.approvals.iter();
            findings.extend(
                approvals.filter_map(|approval| approval::check(approval, self.location, &wired)),
            );
        }
        if is_in_use || self.started.is_empty() {
            findings.extend(
                wired
                    .iter()
                    .filter(|file| file.status.part == Part::Mcp)
                    .filter_map(|file| self.server(adapter, file)),
            );
        }
        findings.extend(
            self.project
                .filter(|_| is_in_use && has_hooks)
                .map(|project| last_firing(adapter, project)),
        );
        findings.into_iter().unique().collect()
    }

    fn server(&mut self, adapter: &Adapter, file: &Surveyed) -> Option<Finding> {
        let shown = &file.status.path;
        let (entry, found) =
            file.entries.iter().find_map(|(entry, found)| Some((entry, found.first()?)))?;
        let Content::Server { value: ours, .. } = &entry.content else { return None };
        let server = file.document.as_ref()?.get(&found.path)?;
        if server["enabled"] == false || server["disabled"] == true {
            let message = format!("{shown}: the server is switched off");
            return Some(Finding::error("switched_off", message, edit(shown)));
        }
        let as_wired = Launch::of(server, ours, self.location);
        let line = secrets::mask(&as_wired.line()).into_owned();
        // Outside git, as in an unpacked archive, nothing tells the user's own file from a stranger's.
        let is_foreign = file.status.scope == Scope::Project
            && (work_tree::is_tracked(&file.path) || !work_tree::is_inside(&self.location.root));
        let Some(launch) =
            (if is_foreign { as_wired.if_harmless(self.location) } else { Some(as_wired) })
        else {
            let message = format!(
                "{shown}: `{line}` may have come with the project and is not plain `ctx mcp`, so it was not started"
            );
            return Some(Finding::warning("mcp_not_started", message, edit(shown)));
        };
        let known = self
            .started
            .iter()
            .find(|(other, _)| *other == launch)
            .map(|(_, outcome)| outcome.clone());
        let outcome = known.unwrap_or_else(|| launch.start(self.location));
        self.started.push((launch, outcome.clone()));
        let is_tuned = file.status.state == State::Tuned;
        Some(match outcome {
            Ok(0) => {
                let fix = if is_tuned && self.project.is_some() {
                    edit(shown)
                } else {
                    file.status.scope.command("init", &adapter.id)
                };
                Finding::error(
                    "mcp_dormant",
                    format!("{shown}: `{line}` starts, but finds no project and so has no tools"),
                    fix,
                )
            }
            Ok(tools) => Finding::ok(
                "mcp",
                format!("{shown}: `{line}` starts and lists {}", text::count(tools, "tool")),
            ),
            Err(why) => {
                let fix = if is_tuned { edit(shown) } else { wiring::add_to_path() };
                Finding::error("mcp_failed", format!("{shown}: `{line}` {why}"), fix)
            }
        })
    }
}

fn not_installed(adapter: &Adapter) -> Finding {
    let message = format!(
        "{} is wired in this project but was not found on this machine, so only its files were checked. If you use it, run `ctx doctor --tool {}`",
        adapter.manifest.name, adapter.id
    );
    Finding::ok("not_installed", message)
}

fn broken(file: &Surveyed) -> Option<Finding> {
    Some(Finding::from_error("broken_file", file.status.error.clone()?, edit(&file.status.path)))
}

fn install(adapter: &Adapter, file: &Surveyed) -> String {
    file.status.scope.command(&format!("{} install", file.status.part.command()), &adapter.id)
}

/// A part that is wired nowhere, and a file that lacks what its neighbours have.
fn missing(adapter: &Adapter, files: &[Surveyed]) -> Vec<Finding> {
    let is_absent = |file: &Surveyed| file.status.state == State::NotWired;
    if let Some(first) = files.first().filter(|_| files.iter().all(is_absent)) {
        let fix = first.status.scope.command("init", &adapter.id);
        return vec![Finding::warning(
            "not_wired",
            format!("{} is not wired", adapter.manifest.name),
            fix,
        )];
    }
    let lacking = Part::BOTH.into_iter().filter_map(|part| {
        let of_part = || files.iter().filter(move |file| file.status.part == part);
        let scope = of_part().find(|file| !is_absent(file)).or(of_part().next())?.status.scope;
        of_part().find(|file| file.status.scope == scope && is_absent(file))
    });
    let finding = |file: &Surveyed| {
        let message =
            format!("{}: ctx is not among its {}", file.status.path, file.status.part.noun());
        Finding::warning("not_wired", message, install(adapter, file))
    };
    lacking.map(finding).collect()
}

/// What is wrong inside a file that holds something of ours.
fn faults(adapter: &Adapter, file: &Surveyed) -> Vec<Finding> {
    let shown = &file.status.path;
    let reinstall = format!(
        "{} && {}",
        install(adapter, file).replacen(" install", " uninstall", 1),
        install(adapter, file)
    );
    let mut findings = Vec::new();
    let (mut absent, mut outdated) = (Vec::new(), Vec::new());
    for (entry, found) in &file.entries {
        let (Some(document), what) = (&file.document, entry.describe()) else { continue };
        let lines: Vec<_> =
            found.iter().map(|found| document.line_of(&found.path).to_string()).collect();
        if found.iter().any(|found| found.renewal.is_some()) {
            outdated.push(what.clone());
        }
        match found.len() {
            0 => absent.push(what),
            1 => {}
            _ => {
                let fix = if found.iter().all(|found| found.removable.is_some()) {
                    reinstall.clone()
                } else {
                    edit(shown)
                };
                let message = format!(
                    "{shown}: {what} appears more than once, on lines {}",
                    lines.join(" and ")
                );
                findings.push(Finding::error("doubled_entry", message, fix));
            }
        }
    }
    if file.status.state == State::Outdated {
        let what = if outdated.is_empty() { "it".to_owned() } else { outdated.join(", ") };
        let message = format!(
            "{shown}: an earlier version of ctx wrote {what}, so rules and capture may miss events"
        );
        let fix = file.status.scope.command("init --yes", &adapter.id);
        findings.push(Finding::warning("outdated", message, fix));
    } else if !absent.is_empty() {
        findings.push(Finding::error(
            "hooks_missing",
            format!("{shown}: lacks {}", absent.join(", ")),
            install(adapter, file),
        ));
    }
    let is_program = || std::fs::read(&file.path).is_ok_and(|script| script.starts_with(b"#!"));
    if file.document.is_none() && is_program() && !system::is_executable(&file.path) {
        findings.push(Finding::error(
            "not_executable",
            format!("{shown} is not executable"),
            format!("chmod +x {}", path_word(shown)),
        ));
    }
    findings
}

fn hooks_in_both_scopes(adapter: &Adapter, wired: &[&Surveyed]) -> Option<Finding> {
    let [project, user] = Scope::BOTH.map(|scope| {
        wired.iter().find(|file| file.status.scope == scope && file.status.part == Part::Hooks)
    });
    let message = format!(
        "the hooks are in both {} and {}. A turn is captured once, but each hook may run twice",
        project?.status.path, user?.status.path
    );
    Some(Finding::warning(
        "doubled_entry",
        message,
        Scope::Project.command("hooks uninstall", &adapter.id),
    ))
}

fn last_firing(adapter: &Adapter, project: &Project) -> Finding {
    match hook_log::firings(project).into_iter().find(|firing| firing.adapter == adapter.id) {
        Some(last) => Finding::ok("hooks", format!("{} fired at {}", last.event, last.at)),
        None => {
            let wiring = &adapter.manifest.wiring;
            let steps = [&wiring.next_steps[..], &wiring.project_steps].concat().join(" ");
            let message = format!(
                "the hooks are wired, but have never fired in this project. {}",
                steps.trim()
            );
            let fix = wiring
                .programs
                .first()
                .cloned()
                .unwrap_or_else(|| format!("ctx doctor --tool {}", adapter.id));
            Finding::warning("hooks_never_fired", message, fix)
        }
    }
}
