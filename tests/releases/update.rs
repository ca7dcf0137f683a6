//! `ctx update`, and the note about a newer version.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use tempfile::TempDir;

use super::harness::{Release, Serving, tamper};
use crate::support::tools::{free_port, wait_until};
use crate::support::{Person, Run, World};

const BUILT: &str = env!("CARGO_BIN_EXE_ctx");

/// Someone whose ctx is a hard link to the build, which an update replaces without touching it.
struct Installed {
    person: Person,
    release: Release,
    folder: TempDir,
}

impl Installed {
    fn new() -> Self {
        let world = World::new();
        let release = Release::serve(&world);
        let person = world.member("ana").with("CTX_RELEASE_URL", &release.url);
        let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        fs::hard_link(BUILT, folder.path().join("ctx")).unwrap();
        Self { person, release, folder }
    }

    fn program(&self) -> PathBuf {
        self.folder.path().join("ctx")
    }

    fn ctx(&self, arguments: &[&str]) -> Run {
        Run::of(self.person.command(self.program()).args(arguments))
    }

    #[track_caller]
    fn assert_untouched(&self) {
        assert_eq!(self.program().metadata().unwrap().ino(), fs::metadata(BUILT).unwrap().ino());
        assert_eq!(fs::read_dir(self.folder.path()).unwrap().count(), 1);
    }
}

#[test]
fn check_reports_and_update_takes_the_newest_archive_for_this_target() {
    let ana = Installed::new();
    ana.release.add_many_versions();
    // As PowerShell would have saved it.
    ana.release.edit_checksums(|text| {
        format!("\u{feff}{}", text.replace("  ", " *").replace('\n', "\r\n"))
    });
    ana.release.set(Serving::RedirectedTo("/assets"));

    let check = ana.ctx(&["update", "--check", "--json"]).json();
    assert_eq!((&check["latest"], &check["available"]), (&"99.10.0".into(), &true.into()));
    ana.assert_untouched();

    assert!(ana.ctx(&["update"]).ok().contains("to 99.10.0"));
    assert_eq!(ana.ctx(&["version", "--short"]).ok(), "99.10.0\n");
}

#[test]
fn an_update_goes_through_a_link_and_renews_the_manual() {
    let ana = Installed::new();
    let renew =
        r#"[ "$1" = manual ] && echo new >"$HOME/.local/share/man/man1/ctx.1"; echo 99.0.0"#;
    ana.release.add_script(renew, self_update::get_target());
    ana.person.write("~/.local/share/man/man1/ctx.1", "old\n");
    let link = ana.person.path("~/ctx");
    std::os::unix::fs::symlink(ana.program(), &link).unwrap();

    assert_eq!(
        Run::of(ana.person.command(&link).args(["update", "--json"])).json()["updated"],
        true
    );
    assert!(link.is_symlink());
    assert_eq!(ana.ctx(&["version"]).ok(), "99.0.0\n");
    assert_eq!(ana.person.read("~/.local/share/man/man1/ctx.1"), "new\n");
}

#[test]
fn a_cut_download_or_a_bad_checksum_changes_nothing() {
    let ana = Installed::new();
    let archive = ana.release.add_version("99.0.0");

    ana.release.set(Serving::Cut);
    ana.ctx(&["update", "--json"]).error("network", 7);
    ana.release.set(Serving::Whole);
    tamper(&archive);
    assert!(ana.ctx(&["update"]).fails().contains("does not match its checksum"));
    fs::remove_file(archive).unwrap();
    ana.ctx(&["update", "--json"]).error("not_found", 8);
    ana.assert_untouched();
}

#[test]
fn an_older_version_changes_nothing_even_under_a_newer_name() {
    let ana = Installed::new();
    let archive = ana.release.add_version("0.0.1");
    assert!(ana.ctx(&["update"]).ok().contains("is up to date"));
    assert_eq!(ana.release.requests(), ["/latest/checksums.txt"]);

    fs::rename(&archive, archive.to_str().unwrap().replace("ctx-0.0.1", "ctx-99.0.0")).unwrap();
    ana.release.edit_checksums(|text| text.replace("ctx-0.0.1", "ctx-99.0.0"));
    assert!(ana.ctx(&["update"]).fails().contains("holds the older ctx 0.0.1"));
    ana.assert_untouched();
}

#[test]
fn a_program_that_does_not_run_here_changes_nothing() {
    let ana = Installed::new();
    let only_for_its_maker =
        "case $HOME in *publisher*) echo 99.0.0;; *) echo no GLIBC >&2; exit 1;; esac";
    ana.release.add_script(only_for_its_maker, self_update::get_target());
    assert!(ana.ctx(&["update"]).fails().contains("no GLIBC"));
    ana.assert_untouched();
}

#[test]
fn an_address_that_gives_no_release_is_explained() {
    let ana = Installed::new();
    let at =
        |url: &str| ana.person.with("CTX_RELEASE_URL", url).ctx(&["update", "--check", "--json"]);

    if option_env!("CTX_RELEASE_URL").is_none() {
        assert!(at("").error("usage", 3)["advice"][0].as_str().unwrap().contains("cargo install"));
    }
    at("ftp://127.0.0.1/ctx").error("usage", 3);
    let closed = at(&format!("http://ana:hunter2@127.0.0.1:{}", free_port()));
    assert!(!closed.error("network", 7).to_string().contains("hunter2"));
    assert_eq!(at(&ana.release.url).error("not_found", 8)["http_status"], 404);
    ana.release.add_script("echo 99.0.0", "riscv64gc-unknown-none-elf");
    assert!(at(&ana.release.url).fails().contains("lists no archive for"));
}

const NOTE: &str = "ctx 99.0.0 is available";

#[test]
fn the_note_comes_once_a_day_and_only_to_a_person() {
    let Installed { person: ana, release, .. } = Installed::new();
    release.add_version("99.0.0");
    ana.save_page("prices", "# Prices\n");
    let read = ["read", "prices"];
    let stay_silent = || {
        assert_eq!(ana.ctx(&read).stderr, "");
        assert!(!ana.with("CONTEXO_NO_UPDATE_CHECK", "1").at_terminal(&read, "").contains(NOTE));
        assert!(!ana.at_terminal(&["read", "prices", "--json"], "").contains(NOTE));
        assert!(!ana.at_terminal(&["completion", "bash"], "").contains(NOTE));
    };
    let state = ana.path("~/.local/share/ctx/update");
    stay_silent();
    assert!(!state.exists());

    assert!(!ana.at_terminal(&read, "").contains(NOTE));
    wait_until("the look in the background is done", || state.join("latest").exists());
    stay_silent();
    assert!(ana.at_terminal(&read, "").contains(NOTE));
    assert!(!ana.at_terminal(&read, "").contains(NOTE));
    assert_eq!(release.requests().len(), 1);

    fs::write(state.join("noted"), "1000000000").unwrap();
    assert!(ana.at_terminal(&read, "").contains(NOTE));
}

#[test]
fn a_command_ends_while_the_look_is_still_unanswered() {
    let Installed { person: ana, release, .. } = Installed::new();
    release.set(Serving::Silent);
    ana.save_page("prices", "# Prices\n");
    assert!(ana.at_terminal(&["read", "prices"], "").contains("# Prices"));
    wait_until("the look arrives", || !release.requests().is_empty());
    assert_eq!(release.hang_up(), 1, "the command waited until the look gave up");
}
