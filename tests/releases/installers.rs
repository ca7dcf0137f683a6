//! The install scripts, as a release holds them.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::harness::{Release, Serving, tamper};
use crate::support::{Mcp, Person, Run, World, repo_file, tools};

/// Someone with no ctx on their PATH.
fn without_ctx(person: Person) -> Person {
    person.with("PATH", "/usr/bin:/bin").with("SHELL", "/bin/bash")
}

/// The README's line. The address is the one that the release baked in.
fn install(person: &Person, release: &Release) -> Run {
    let line = format!("curl -fsSL {}/install.sh | sh", release.url);
    Run::of(person.command("sh").args(["-c", &line]))
}

/// A command line in a terminal that was opened after the installation.
fn in_new_shell(person: &Person, line: &str) -> Command {
    let mut shell = person.command("sh");
    shell.args(["-c", &format!("[ -f ~/.profile ] && . ~/.profile; {line}")]);
    shell
}

/// Plays the agent's part: its hook, as init wired it, and then its tools. Gives the running server.
pub fn do_the_main_job(world: &World, ana: &Person) -> Mcp {
    let turn = [
        json!({"type": "user", "uuid": "1", "message": {"role": "user", "content": "Floats for prices?"}}),
        json!({"type": "assistant", "uuid": "2", "message": {"role": "assistant", "content": [{"type": "text", "text": "No."}]}}),
    ];
    ana.write("~/transcript.jsonl", turn.map(|line| format!("{line}\n")).concat());
    let settings: Value = serde_json::from_str(&ana.read(".claude/settings.json")).unwrap();
    let hook = settings["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap();
    let event = json!({"hook_event_name": "Stop", "session_id": "s", "cwd": ana.dir, "transcript_path": ana.path("~/transcript.jsonl")});
    Run::with_input(&mut in_new_shell(ana, hook), event.to_string()).ok();
    let mut agent = Mcp::start(in_new_shell(ana, "exec ctx mcp"));
    agent.call(
        "ctx_write_page",
        json!({"slug": "prices", "type": "concept", "body": "# Prices are cents"}),
    );
    assert!(agent.call("ctx_push", json!({})).contains("Floats for prices?"));
    agent.call(
        "ctx_write_page",
        json!({"slug": "why-cents", "type": "source", "body": "# Floats round"}),
    );
    agent.call("ctx_push", json!({"distill_done": true, "source_slug": "why-cents"}));
    let ben = world.member("ben");
    ben.ctx(&["pull"]).ok();
    assert!(ben.page("prices").contains("Prices are cents"));
    agent
}

#[test]
fn a_release_is_installed_into_an_empty_home_does_the_main_job_and_updates() {
    let world = World::new();
    let release = Release::serve(&world);
    release.add(Path::new(env!("CARGO_BIN_EXE_ctx")), self_update::get_target());
    let ana = without_ctx(world.clone_for("ana"));
    install(&ana, &release).ok();
    assert!(ana.path("~/.local/share/man/man1/ctx-push.1").exists());
    let run = |line: &str| Run::of(&mut in_new_shell(&ana, line)).ok();
    run("ctx init --yes --tool claude");

    let mut agent = do_the_main_job(&world, &ana);

    // The agent's server still runs the program that is being replaced.
    release.add_version("99.0.0");
    assert!(run(&format!("CTX_RELEASE_URL={} ctx update", release.url)).contains("to 99.0.0"));
    assert_eq!(run("ctx version --short"), "99.0.0\n");
    assert!(agent.resource("ctx://wiki/prices").contains("Prices are cents"));
}

#[test]
fn install_sh_takes_the_newest_and_is_safe_to_repeat() {
    let world = World::new();
    let release = Release::serve(&world);
    release.add_many_versions();
    let folder = world.dir.join("ana's $tools");
    let ana = without_ctx(world.newcomer("ana")).with("CTX_INSTALL_DIR", &folder);
    ana.write("~/.bash_profile", "alias ll='ls -l'");

    install(&ana, &release).ok();
    let profiles = || ["~/.profile", "~/.bashrc", "~/.bash_profile"].map(|file| ana.read(file));
    let first = profiles();
    assert!(first[2].starts_with("alias ll='ls -l'\n"));
    assert_eq!(Run::of(&mut in_new_shell(&ana, "ctx version")).ok(), "99.10.0\n");

    release.edit_checksums(|text| text.replace("  ", " *").replace('\n', "\r\n"));
    assert!(install(&ana, &release).ok().contains("Installed ctx 99.10.0"));
    assert_eq!(profiles(), first);
    assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
}

#[test]
fn install_sh_leaves_profiles_alone_when_asked_or_not_needed() {
    let world = World::new();
    let release = Release::serve(&world);
    release.add_version("1.0.0");
    let ana = without_ctx(world.newcomer("ana"));
    install(&ana.with("CTX_NO_MODIFY_PATH", "1"), &release).ok();
    install(
        &ana.with("PATH", format!("{}/.local/bin:/usr/bin:/bin", ana.home.display())),
        &release,
    )
    .ok();
    assert!(!ana.path("~/.profile").exists());
}

/// Installs 1.0.0, then offers a 2.0.0 that is damaged in each way.
fn keeps_the_old_program(ana: &Person, release: &Release, install: impl Fn() -> Run) {
    release.add_version("1.0.0");
    install().ok();
    let archive = release.add_version("2.0.0");
    release.set(Serving::Cut);
    install().fails();
    release.set(Serving::Whole);
    tamper(&archive);
    assert!(install().fails().contains("checksum"));

    assert!(ana.read("~/.local/bin/ctx").contains("1.0.0"));
    assert_eq!(fs::read_dir(ana.path("~/.local/bin")).unwrap().count(), 1);
}

#[test]
fn install_sh_refuses_a_damaged_archive() {
    let world = World::new();
    let (release, ana) = (Release::serve(&world), without_ctx(world.newcomer("ana")));
    keeps_the_old_program(&ana, &release, || install(&ana, &release));
}

#[test]
fn no_release_is_made_for_an_address_that_ctx_would_refuse() {
    let ana = World::new().newcomer("ana").with("CTX_RELEASE_URL", "http://releases.invalid");
    let mut script = ana.command(repo_file("scripts/release.sh"));
    script.args(["--binary", "/bin/true", "--target", "any", "--out", "dist"]);
    assert!(Run::of(&mut script).fails().contains("https://"));
}

#[test]
fn install_sh_without_an_address_points_to_the_source() {
    let ana = World::new().newcomer("ana");
    assert!(
        Run::of(&mut ana.command(repo_file("scripts/install.sh")))
            .fails()
            .contains("cargo install")
    );
    assert!(!ana.path("~/.local").exists());
}

#[test]
#[ignore = "needs PowerShell from conda-forge"]
fn install_ps1_does_the_same() {
    let prefix = tools::conda("powershell", &["powershell=7.6.6"]);
    let world = World::new();
    let release = Release::serve(&world);
    let ana = without_ctx(world.newcomer("ana"))
        .with("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1")
        .with("POWERSHELL_TELEMETRY_OPTOUT", "1")
        .with("POWERSHELL_UPDATECHECK", "Off");
    let pwsh = |line: &str| {
        Run::of(ana.command(prefix.join("bin/pwsh")).args(["-NonInteractive", "-c", line]))
    };
    let install = || pwsh(&format!("irm {}/install.ps1 | iex", release.url));

    keeps_the_old_program(&ana, &release, install);
    let profile = ana.read("~/.config/powershell/profile.ps1");
    release.add_many_versions();
    install().ok();
    assert_eq!(pwsh("ctx version").ok(), "99.10.0\n");
    assert_eq!(ana.read("~/.config/powershell/profile.ps1"), profile);
}

#[test]
#[ignore = "needs actionlint from conda-forge"]
fn the_workflow_passes_actionlint() {
    let prefix = tools::conda("actionlint", &["actionlint=1.7.12"]);
    let workflow = repo_file(".github/workflows/release.yml");
    Run::of(Command::new(prefix.join("bin/actionlint")).arg(workflow)).ok();
}
