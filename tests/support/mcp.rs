//! A minimal MCP client, which speaks to the real server over its pipes.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

pub struct Mcp {
    child: Child,
    replies: BufReader<ChildStdout>,
    last_id: u64,
    roots: Vec<Value>,
    /// The result of `initialize`.
    pub info: Value,
}

impl Mcp {
    pub fn start(command: Command) -> Self {
        Self::with_roots(command, &[])
    }

    /// As an editor that has these folders open.
    pub fn with_roots(mut command: Command, folders: &[&Path]) -> Self {
        let root = |folder| json!({"uri": url::Url::from_file_path(folder).unwrap().as_str()});
        let roots = folders.iter().map(root).collect();
        let capabilities = if folders.is_empty() { json!({}) } else { json!({"roots": {}}) };
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        let mut mcp = Self { child, replies, last_id: 0, roots, info: Value::Null };
        let hello = json!({"protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": {"name": "test-client", "version": "1"}});
        mcp.info = mcp.request("initialize", hello)["result"].take();
        mcp.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        mcp
    }

    pub fn send(&mut self, message: &Value) {
        self.child.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    /// The whole reply, with its `result` or `error`.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.send(
            &json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        );
        loop {
            let mut line = String::new();
            self.replies.read_line(&mut line).unwrap();
            let message: Value = serde_json::from_str(&line)
                .unwrap_or_else(|error| panic!("{method}: {error}: {line}"));
            if message["method"] != "roots/list" || self.roots.is_empty() {
                return message;
            }
            let result = json!({"roots": self.roots});
            self.send(&json!({"jsonrpc": "2.0", "id": message["id"], "result": result}));
        }
    }

    /// A tool's text, as an error if the tool reports one.
    #[track_caller]
    pub fn try_call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let reply = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let text = reply["result"]["content"][0]["text"]
            .as_str()
            .unwrap_or_else(|| panic!("{reply}"))
            .to_owned();
        if reply["result"]["isError"] == true { Err(text) } else { Ok(text) }
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> String {
        self.try_call(tool, arguments).unwrap()
    }

    #[track_caller]
    pub fn resource(&mut self, uri: &str) -> String {
        let reply = self.request("resources/read", json!({"uri": uri}));
        reply["result"]["contents"][0]["text"]
            .as_str()
            .unwrap_or_else(|| panic!("{reply}"))
            .to_owned()
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
