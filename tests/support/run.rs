//! A finished command, and the assertions that tests make of it.

use std::io::{Seek, Write};
use std::process::{Command, Stdio};

use serde_json::Value;

#[derive(Debug)]
pub struct Run {
    pub command: String,
    /// -1 if a signal ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        Self::with_input(command, "")
    }

    pub fn with_input(command: &mut Command, input: impl AsRef<[u8]>) -> Self {
        let line =
            format!("{:?} {:?}", command.get_program(), command.get_args().collect::<Vec<_>>());
        // A hook gives up on a silent stdin, so its input must not wait for this process's turn.
        let mut stdin = tempfile::tempfile().unwrap();
        stdin.write_all(input.as_ref()).and_then(|()| stdin.rewind()).unwrap();
        command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
        let output = command.output().unwrap_or_else(|error| panic!("{line}: {error}"));
        Self {
            command: line,
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    /// Asserts success, and gives stdout.
    #[track_caller]
    pub fn ok(&self) -> String {
        assert_eq!(self.code, 0, "{}\n{}\n{}", self.command, self.stdout, self.stderr);
        self.stdout.clone()
    }

    /// Asserts failure, and gives stderr.
    #[track_caller]
    pub fn fails(&self) -> String {
        assert_ne!(self.code, 0, "{}\n{}\n{}", self.command, self.stdout, self.stderr);
        self.stderr.clone()
    }

    /// Asserts a success that keeps the JSON contract, and gives its document.
    #[track_caller]
    pub fn json(&self) -> Value {
        let document: Value =
            serde_json::from_str(&self.ok()).unwrap_or_else(|error| panic!("{error}: {self:?}"));
        assert_eq!(self.stderr, "", "{}", self.command);
        assert!(document["schema"].is_string() && !holds_null(&document), "{self:?}");
        assert_eq!(super::schema::violation(&document), None, "{}", self.command);
        document
    }

    /// Asserts an error envelope with this code and exit status, and gives its `error`.
    #[track_caller]
    pub fn error(&self, code: &str, exit_status: i32) -> Value {
        let envelope: Value = serde_json::from_str(self.stderr.lines().last().unwrap_or_default())
            .unwrap_or_else(|error| panic!("{error}: {self:?}"));
        assert_eq!(
            (envelope["error"]["code"].as_str(), self.code),
            (Some(code), exit_status),
            "{self:?}"
        );
        assert_eq!(envelope["exit_code"], exit_status);
        assert_eq!(super::schema::violation(&envelope), None, "{}", self.command);
        envelope["error"].clone()
    }
}

fn holds_null(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(holds_null),
        Value::Object(keys) => keys.values().any(holds_null),
        other => other.is_null(),
    }
}
