//! The command lines that start a hook. Each runs `ctx` if it is installed, and is silent if not.
//! A line is the same wherever it is written, so that a team on several systems can commit it.

use crate::events::Event;
use crate::wiring::Shell;

/// How every line and script calls us.
pub const CALL: &str = "ctx hooks run";

const IF_INSTALLED: &str = "if (Get-Command ctx -ErrorAction Ignore)";

/// The lines for one event of one adapter.
pub struct Lines {
    call: String,
    /// Otherwise a line always succeeds: several agents block the prompt or the tool when a hook fails.
    keeps_exit_code: bool,
}

impl Lines {
    pub fn new(adapter: &str, event: &str, keeps_exit_code: bool) -> Self {
        Self { call: format!("{CALL} {adapter} {event}"), keeps_exit_code }
    }

    pub fn of(adapter: &str, event: &Event) -> Self {
        Self::new(adapter, &event.name, event.deny_exit.is_some())
    }

    /// Each line, with the name of the placeholder that takes it.
    pub fn named(&self, windows_shell: Shell) -> [(&'static str, String); 5] {
        [
            ("command", self.for_posix_and(windows_shell)),
            ("posix", self.for_shell(Shell::Posix)),
            ("powershell", self.for_shell(Shell::Powershell)),
            ("cmd", self.for_shell(Shell::Cmd)),
            ("plain", self.for_shell(Shell::Plain)),
        ]
    }

    /// Whether a line is one that this or an earlier version writes, for any shell.
    pub fn include(&self, line: &str) -> bool {
        let [posix, powershell] = [Shell::Posix, Shell::Powershell].map(|s| self.for_shell(s));
        let former = [
            format!("echo `# <#` >/dev/null; {posix}; exit #> | Out-Null; {powershell}"),
            self.after_cmd(&posix),
        ];
        let mut current = [Shell::Powershell, Shell::Cmd].into_iter().flat_map(|s| self.named(s));
        former.iter().any(|ours| ours == line) || current.any(|(_, ours)| ours == line)
    }

    fn for_shell(&self, shell: Shell) -> String {
        let call = &self.call;
        match (shell, self.keeps_exit_code) {
            (Shell::Plain, _) => call.clone(),
            (Shell::Posix, false) => format!("command -v ctx >/dev/null 2>&1 && {call} || true"),
            (Shell::Posix, true) => format!("command -v ctx >/dev/null 2>&1 || exit 0; {call}"),
            (Shell::Powershell, _) => self.in_powershell(call),
            (Shell::Cmd, false) => format!("where /q ctx && {call} || exit 0"),
            (Shell::Cmd, true) => format!("(where /q ctx || exit 0) & {call}"),
        }
    }

    fn in_powershell(&self, statement: &str) -> String {
        let exit = if self.keeps_exit_code { "; exit $LASTEXITCODE" } else { "" };
        format!("{IF_INSTALLED} {{ {statement}{exit} }}; exit 0")
    }

    /// To other shells the first line is a comment, and cmd reads no further.
    fn after_cmd(&self, line: &str) -> String {
        format!("# 2>nul & {}\n{line}", self.for_shell(Shell::Cmd))
    }

    /// One line for a POSIX shell and for the shell of Windows.
    fn for_posix_and(&self, windows_shell: Shell) -> String {
        let (call, posix) = (&self.call, self.for_shell(Shell::Posix));
        match windows_shell {
            Shell::Posix | Shell::Plain => self.for_shell(windows_shell),
            // An agent that takes cmd by default may take PowerShell in another edition or setup.
            Shell::Cmd => self.after_cmd(&self.for_posix_and(Shell::Powershell)),
            // To sh the backticks hold a comment, and PowerShell exits before `eval`. An agent may
            // pipe the payload into the first command, where PowerShell's `set` keeps it, or
            // attach it to the last, where `eval` passes it on.
            Shell::Powershell => {
                let kept = "${payload#}";
                let run = format!("if ({kept}) {{ {kept} | {call} }} else {{ {call} }}");
                format!("set payload`#; {}; `; eval '{posix}'", self.in_powershell(&run))
            }
        }
    }
}
