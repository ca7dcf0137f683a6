//! How our command lines are told from other people's.

use ctx_plugin_api::command::{CALL, Lines};

/// The words by which a script is known as ours.
pub const SCRIPT_MARK: &str = CALL;
/// What Contexo wires. It needs no event, and works with this `ctx` too.
const CONTEXO_HOOK: &str = "ctx capture turn";

/// Whether a line is ours, unchanged, for any shell and of any version.
pub fn is_hook_line(line: &str, adapter: &str, event: &str) -> bool {
    line.contains(CALL)
        && [false, true].into_iter().any(|keep| Lines::new(adapter, event, keep).include(line))
}

/// Whether a line runs our hook for this event, however the user has wrapped it.
pub fn runs_hook(line: &str, adapter: &str, event: &str) -> bool {
    let is_separator = |c: char| c.is_whitespace() || "\"';&|()".contains(c);
    let words: Vec<_> = line.split(is_separator).filter(|word| !word.is_empty()).collect();
    let Some(program) = words.iter().position(|word| is_our_program(word)) else {
        return false;
    };
    let arguments = &words[program + 1..];
    arguments.windows(4).any(|call| call == ["hooks", "run", adapter, event])
        || arguments.windows(2).any(|call| call == ["capture", "turn"])
}

/// Whether a line is Contexo's hook exactly as Contexo writes it.
pub fn is_contexo_hook(line: &str, adapter: &str) -> bool {
    line == CONTEXO_HOOK || line == format!("{CONTEXO_HOOK} --agent {adapter}")
}

pub fn is_our_program(path: &str) -> bool {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    name == "ctx" || name.eq_ignore_ascii_case("ctx.exe")
}

#[cfg(test)]
mod tests {
    use ctx_plugin_api::wiring::Shell;

    use super::*;

    #[test]
    fn every_line_of_ours_is_recognised_for_its_own_event_only() {
        for (shell, keeps_exit_code) in [(Shell::Powershell, false), (Shell::Cmd, true)] {
            for (_, line) in Lines::new("acme", "Stop", keeps_exit_code).named(shell) {
                assert!(runs_hook(&line, "acme", "Stop") && is_hook_line(&line, "acme", "Stop"));
                assert!(!runs_hook(&line, "acme", "Sto") && !runs_hook(&line, "other", "Stop"));
            }
        }
    }

    #[test]
    fn a_wrapped_line_is_ours_and_a_similar_one_is_not() {
        assert!(runs_hook(r"& 'C:\My Tools\ctx.exe' --root . hooks run acme Stop", "acme", "Stop"));
        assert!(runs_hook("nice /opt/ctx capture turn", "acme", "Stop"));
        assert!(!runs_hook("kubectx hooks run acme Stop", "acme", "Stop"));
    }
}
