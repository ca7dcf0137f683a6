//! The npm packages, installed from the files that `scripts/release.sh` makes.

use std::path::{Path, PathBuf};
use std::{env, fs, thread};

use serde_json::{Value, json};

use super::harness::Release;
use super::installers::do_the_main_job;
use crate::support::{Person, Run, World, tools};

const PACKAGE: &str = "@ctx-unpublished/ctx";

/// The package of this platform's program, and the one that people install.
fn packages(release: &Release, version: &str) -> [PathBuf; 2] {
    let os = env::consts::OS.replace("macos", "darwin");
    let cpu = env::consts::ARCH.replace("x86_64", "x64").replace("aarch64", "arm64");
    [format!("-{os}-{cpu}"), String::new()]
        .map(|platform| release.folder.join(format!("ctx-npm-{version}{platform}.tgz")))
}

/// Someone whose only ctx is the one that npm installs. Their npm asks no registry.
fn with_npm(person: Person) -> Person {
    person.write("~/.npmrc", "prefix=~/npm\noffline=true\naudit=false\nupdate-notifier=false\n");
    let path = format!("{}:{}", person.path("~/npm/bin").display(), env::var("PATH").unwrap());
    person.with("PATH", path)
}

fn install(person: &Person, flags: &[&str], packages: &[PathBuf]) {
    Run::of(person.command("npm").arg("install").args(flags).args(packages)).ok();
}

/// The same person, on whose PATH `node` fails.
fn without_node(person: &Person) -> Person {
    person.write_script("~/no-node/node", "echo Node was started >&2; exit 1");
    let path = Run::of(person.command("sh").args(["-c", "echo ~/no-node:$PATH"])).ok();
    person.with("PATH", path.trim_end())
}

fn shell(person: &Person, line: &str) -> Run {
    Run::of(person.command("sh").args(["-c", line]))
}

#[test]
#[ignore = "needs npm"]
fn with_install_scripts_off_agents_do_the_main_job_without_node() {
    let world = World::new();
    let release = Release::serve(&world);
    release.add(Path::new(env!("CARGO_BIN_EXE_ctx")), self_update::get_target());
    let ana = with_npm(world.clone_for("ana"));
    install(&ana, &["-g", "--ignore-scripts"], &packages(&release, env!("CARGO_PKG_VERSION")));
    shell(&ana, "ctx init --yes --tool claude").ok();

    let ana = without_node(&ana);
    do_the_main_job(&world, &ana);
    assert!(shell(&ana, "ctx doctor").stdout.contains("ctx is on the PATH"));

    let advice = format!("npm install --global {PACKAGE}@latest");
    release.add_version("99.0.0");
    for ana in [ana.clone(), ana.with("CTX_RELEASE_URL", &release.url)] {
        assert_eq!(shell(&ana, "ctx update --json").error("usage", 3)["advice"], json!([advice]));
    }
    let check = shell(&ana.with("CTX_RELEASE_URL", &release.url), "ctx update --check").ok();
    assert!(check.contains("99.0.0") && check.contains(&advice), "{check}");
    assert_eq!(shell(&ana, "ctx version --short").ok().trim(), env!("CARGO_PKG_VERSION"));
}

#[test]
#[ignore = "needs npm"]
fn npm_installs_rebuilds_updates_and_removes_the_command() {
    let world = World::new();
    let (release, ana) = (Release::serve(&world), with_npm(world.newcomer("ana")));
    for version in ["1.0.0", "2.0.0"] {
        release.add_version(version);
        install(&ana, &["-g", "--ignore-scripts=false"], &packages(&release, version));
        assert_eq!(shell(&without_node(&ana), "ctx").ok().trim(), version);
    }
    shell(&ana, "npm rebuild -g").ok();
    assert_eq!(shell(&without_node(&ana), "ctx").ok().trim(), "2.0.0");
    shell(&ana, &format!("npm uninstall -g {PACKAGE}")).ok();
    assert!(ana.path("~/npm/bin/ctx").symlink_metadata().is_err());
}

#[test]
#[ignore = "needs npm"]
fn first_calls_that_come_together_all_reach_the_program() {
    let world = World::new();
    let (release, ana) = (Release::serve(&world), with_npm(world.newcomer("ana")));
    let program = r#"[ "$1" = version ] && echo 1.0.0 && exit; echo "$1" "$(cat)"; exit 2"#;
    release.add_script(program, self_update::get_target());
    install(&ana, &["-g", "--ignore-scripts"], &packages(&release, "1.0.0"));
    thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                let run = shell(&ana, "echo payload | ctx 'a  b'");
                assert_eq!((run.code, &*run.stdout, &*run.stderr), (2, "a  b payload\n", ""));
            });
        }
    });
}

#[test]
#[ignore = "needs npm, and pnpm from it"]
fn a_project_gets_its_own_platforms_program_from_npm_and_pnpm() {
    let pnpm = tools::npm("pnpm", &["pnpm@10.18.0"]).join("node_modules/.bin/pnpm");
    let world = World::new();
    let release = Release::serve(&world);
    release.add_script("echo 1.0.0", "x86_64-pc-windows-msvc");
    release.add_version("1.0.0");
    let [own, main] = packages(&release, "1.0.0");
    let file = |path: &Path| Value::from(format!("file:{}", path.display()));
    let name = |path: &Path| {
        let platform = path.file_stem().unwrap().to_str().unwrap();
        platform.replace("ctx-npm-1.0.0", PACKAGE)
    };
    let foreign = release.folder.join("ctx-npm-1.0.0-win32-x64.tgz");
    let overrides = json!({name(&own): file(&own), name(&foreign): file(&foreign)});

    for (who, manager) in [("ana", Path::new("npm")), ("ben", &pnpm)] {
        let person = with_npm(world.newcomer(who));
        let manifest = json!({
            "devDependencies": {PACKAGE: file(&main)},
            "overrides": overrides, "pnpm": {"overrides": overrides},
        });
        person.write("package.json", manifest.to_string());
        Run::of(person.command(manager).args(["install", "--offline", "--ignore-scripts"])).ok();
        let programs = shell(&person, "find node_modules/@* -name ctx.npm").ok();
        assert!(!programs.contains("win32"), "{who}: {programs}");
        for person in [person.clone(), without_node(&person)] {
            assert_eq!(shell(&person, "PATH=$PWD/node_modules/.bin:$PATH ctx").ok(), "1.0.0\n");
        }
    }
}

#[test]
#[ignore = "needs npm"]
fn a_missing_program_is_named() {
    let world = World::new();
    let (release, ana) = (Release::serve(&world), with_npm(world.newcomer("ana")));
    release.add_version("1.0.0");
    install(&ana, &["-g"], &packages(&release, "1.0.0")[1..]);
    assert!(shell(&ana, "ctx").fails().contains("with its optional dependencies"));
}

#[test]
fn only_packages_that_were_given_a_name_can_be_published() {
    let world = World::new();
    let release = Release::serve(&world);
    release.add_version("1.0.0");
    let ana = world.newcomer("ana");
    let manifests = || {
        packages(&release, "1.0.0").map(|package| {
            let mut tar = ana.command("tar");
            let text = Run::of(tar.arg("-xzOf").arg(package).arg("package/package.json")).ok();
            serde_json::from_str::<Value>(&text).unwrap()
        })
    };
    assert!(manifests().iter().all(|manifest| manifest["private"] == true));

    fs::remove_dir_all(&release.folder).unwrap();
    release.with("CTX_NPM_PACKAGE", "@shop/ctx").add_version("1.0.0");
    let [own, main] = manifests();
    assert_eq!((&main["name"], &main["private"]), (&json!("@shop/ctx"), &json!(false)));
    assert_eq!(main["optionalDependencies"][own["name"].as_str().unwrap()], "1.0.0");
}
