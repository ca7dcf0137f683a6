//! Colour, marks and pipes.

use std::process::Stdio;

use crate::support::World;

const SUCCESS: &[&str] = &["write", "prices", "--body", "Cents"];
const FAILURE: &[&str] = &["read", "missing"];

#[test]
fn colour_is_only_for_a_terminal_that_wants_it() {
    let ana = World::new().member("ana");
    for command in [SUCCESS, FAILURE, &["--help"]] {
        assert!(ana.at_terminal(command, "").contains("\x1b[9"), "{command:?}");
        let plain = ana.with("NO_COLOR", "1").at_terminal(command, "");
        assert!(!plain.is_empty() && !plain.contains('\x1b'), "{plain}");
        let piped = ana.with("TERM", "xterm").ctx(command);
        assert!(!(piped.stdout + &piped.stderr).contains('\x1b'), "{command:?}");
    }
}

#[test]
fn what_programs_read_is_never_styled() {
    let ana = World::new().member("ana");
    let surfaces: [&[&str]; 4] = [
        &["version", "--short"],
        &["version", "--json"],
        &["completion", "zsh"],
        &["read", "x", "--json"],
    ];
    for command in surfaces {
        let shown = ana.at_terminal(command, "");
        assert!(!shown.is_empty() && !shown.contains('\x1b'), "{shown}");
    }
}

#[test]
fn the_light_theme_has_no_bright_colours() {
    let ana = World::new().member("ana").with("CTX_THEME", "light");
    assert!(ana.at_terminal(SUCCESS, "").contains("\x1b[32m✔"));
    assert!(!ana.at_terminal(&["--help"], "").contains("\x1b[9"));
}

#[test]
fn marks_can_be_ascii() {
    let ana = World::new().member("ana");
    for command in [SUCCESS, FAILURE] {
        assert!(!ana.at_terminal(command, "").is_ascii());
        assert!(ana.with("CTX_ASCII", "1").at_terminal(command, "").is_ascii());
    }
}

#[test]
fn a_closed_pipe_is_a_quiet_success() {
    let ana = World::new().member("ana");
    ana.ctx(SUCCESS).ok();
    let commands: [&[&str]; 5] = [
        &["read", "prices"],
        &["version", "--json"],
        &["--help"],
        &["completion", "bash"],
        &["schema"],
    ];
    for command in commands {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = ana.ctx_command(command).stdin(Stdio::null()).stdout(writer).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!((output.status.code(), &*stderr), (Some(0), ""), "{command:?}");
    }
}
