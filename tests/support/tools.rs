//! Installs pinned copies of outside programs, once, into `target/tools` or `CTX_TEST_TOOLS`.

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use ctx_base::{files, system};

use super::{Run, repo_file};

/// The folder `name`, filled by `install` unless it already holds exactly `pin`.
pub fn installed(name: &str, pin: &str, install: impl FnOnce(&Path)) -> PathBuf {
    let tools =
        env::var_os("CTX_TEST_TOOLS").map_or_else(|| repo_file("target/tools"), PathBuf::from);
    let _alone = files::lock(&tools.join(format!("{name}.lock"))).unwrap();
    let (dir, receipt) = (tools.join(name), tools.join(format!("{name}.pin")));
    if fs::read_to_string(&receipt).ok().as_deref() != Some(pin) {
        let _ = fs::remove_dir_all(&dir);
        install(&dir);
        fs::write(receipt, pin).unwrap();
    }
    dir
}

/// A folder whose `node_modules` holds these packages, each given as `name@version`.
pub fn npm(name: &str, packages: &[&str]) -> PathBuf {
    installed(name, &packages.join(" "), |dir| {
        fs::create_dir_all(dir).unwrap();
        fs::write(dir.join("package.json"), "{}").unwrap();
        let install = ["install", "--ignore-scripts", "--no-audit", "--no-fund"];
        Run::of(Command::new("npm").current_dir(dir).args(install).args(packages)).ok();
    })
}

/// Installs the locked packages of one of the repository's own npm folders, and gives that folder.
pub fn npm_ci(folder: &str) -> PathBuf {
    let dir = repo_file(folder);
    let lock = fs::read(dir.join("package-lock.json")).unwrap();
    let _alone = files::lock(&repo_file("target/npm.lock")).unwrap();
    let receipt = dir.join("node_modules/.installed-lock");
    if fs::read(&receipt).ok().as_ref() != Some(&lock) {
        Run::of(Command::new("npm").current_dir(&dir).args([
            "ci",
            "--ignore-scripts",
            "--no-audit",
            "--no-fund",
        ]))
        .ok();
        fs::write(receipt, lock).unwrap();
    }
    dir
}

/// A folder whose `bin` holds these conda-forge packages, each given as `name=version`.
pub fn conda(name: &str, packages: &[&str]) -> PathBuf {
    installed(name, &packages.join(" "), |dir| {
        let create = ["create", "-q", "-y", "--override-channels", "-c", "conda-forge", "-p"];
        Run::of(Command::new("micromamba").args(create).arg(dir).args(packages)).ok();
    })
}

/// A folder that holds the files of these Debian packages. They are unpacked and not installed,
/// since installing a server also sets it up and starts it.
#[cfg(target_os = "linux")]
pub fn debian(name: &str, packages: &[&str]) -> PathBuf {
    installed(name, &packages.join(" "), |dir| {
        fs::create_dir_all(dir).unwrap();
        let unpack =
            r#"apt-get download -qq "$@" && for deb in *.deb; do dpkg-deb -x "$deb" .; done"#;
        Run::of(Command::new("sh").current_dir(dir).args(["-ec", unpack, "sh"]).args(packages))
            .ok();
    })
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Waits for something that another process does. The limit only keeps a failure from hanging.
#[track_caller]
pub fn wait_until(what: &str, mut happened: impl FnMut() -> bool) {
    let started = Instant::now();
    while !happened() {
        assert!(started.elapsed() < Duration::from_secs(90), "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(25));
    }
}

/// A program that runs beside a test. Dropping it kills the program and all that it started.
pub struct Background(pub Child);

impl Background {
    pub fn start(command: &mut Command) -> Self {
        Self(system::own_group(command).spawn().unwrap())
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        system::kill_group(&mut self.0);
        let _ = self.0.wait();
    }
}
