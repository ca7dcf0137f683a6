//! Git's own questions, answered by a person at a terminal.

use std::io::{Read, Write};
use std::process::Stdio;

use super::harness::*;
use super::remotes::answer_with;
use crate::support::Person;

/// Runs ctx at a pseudo-terminal, types each answer once its question shows, and gives all that
/// showed after the last.
pub fn answering(person: &Person, arguments: &str, dialogue: &[(&str, &str)]) -> String {
    let mut script = person.command("script");
    script.args(["-qc", &format!("ctx {arguments}"), "/dev/null"]);
    let mut terminal = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut keys, mut screen) = (terminal.stdin.take().unwrap(), terminal.stdout.take().unwrap());
    for (question, answer) in dialogue {
        let (mut shown, mut byte) = (Vec::new(), [0]);
        while !shown.ends_with(question.as_bytes()) {
            assert_eq!(screen.read(&mut byte).unwrap(), 1, "{}", String::from_utf8_lossy(&shown));
            shown.extend(byte);
        }
        keys.write_all(answer.as_bytes()).unwrap();
    }
    let rest = std::io::read_to_string(screen).unwrap();
    terminal.wait().unwrap();
    rest
}

#[test]
fn a_password_is_asked_for_and_not_shown() {
    let (_world, ann, _) = pair();
    answer_with(&ann, 401);
    let shown = answering(&ann, "pull", &[("Username", "ann\n"), ("Password", "hunter2\n")]);
    assert!(shown.contains("rejected the login") && !shown.contains("hunter2"), "{shown}");
}

#[test]
fn a_signing_key_may_ask_for_its_passphrase() {
    let (world, ann, _) = pair();
    let ask =
        r#"printf Passphrase >/dev/tty; read answer </dev/tty; [ "$answer" = open ] || exit 1"#;
    ann.sign_with(ask);
    ann.edit("prices", "None", "Signed");
    answering(&ann, "push --yes", &[("Passphrase", "open\n")]);
    assert!(host(&world).git(&["cat-file", "commit", "contexo-pages"]).contains("gpgsig"));
}

#[test]
fn ctrl_c_at_the_question_sends_nothing_and_gives_the_cursor_back() {
    const HIDE_CURSOR: &str = "\x1b[?25l";
    let (_world, ann, _) = pair();
    ann.edit("prices", "None", "Some");
    let shown = answering(&ann, "push", &[(HIDE_CURSOR, "\u{3}")]);
    assert!(shown.contains("\x1b[?25h"), "{shown:?}");
    assert_eq!(ann.state("prices"), "modified");
}
