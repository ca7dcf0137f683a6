//! One tool call to an MCP server over its pipes. That takes three messages, and no runtime.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use ctx_base::process::Failure;
use ctx_base::{Logged, system};
use serde_json::{Value, json};

const PROTOCOL_VERSION: &str = "2025-06-18";

/// The text of the tool's result. The server is ended afterwards, with all that it started.
pub fn call(
    command: &mut Command,
    tool: &str,
    arguments: &Value,
    time: Duration,
) -> Result<String, String> {
    system::own_group(command).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().map_err(|error| Failure::NotStarted(error).to_string())?;
    let (sender, outcome) = mpsc::channel();
    if let (Some(requests), Some(replies)) = (child.stdin.take(), child.stdout.take()) {
        let replies = BufReader::new(replies.take(super::MAX_OUTPUT_BYTES as u64));
        let call = json!({"name": tool, "arguments": arguments});
        thread::spawn(move || sender.send(Client { requests, replies }.call(&call)));
    }
    let outcome =
        outcome.recv_timeout(time).unwrap_or_else(|_| Err(Failure::TimedOut(time).to_string()));
    system::kill_group(&mut child);
    let _ = child.wait();
    outcome
}

/// The parameters of `initialize`.
pub fn hello(name: &str) -> Value {
    let client = json!({"name": name, "version": env!("CARGO_PKG_VERSION")});
    json!({"protocolVersion": PROTOCOL_VERSION, "capabilities": {}, "clientInfo": client})
}

struct Client<W, R> {
    requests: W,
    replies: R,
}

impl<W: Write, R: BufRead> Client<W, R> {
    fn call(mut self, call: &Value) -> Result<String, String> {
        self.request(1, "initialize", &hello("ctx"))?;
        self.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        let result = self.request(2, "tools/call", call)?;
        let parts = result["content"].as_array().into_iter().flatten();
        let text = parts.filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n");
        if result["isError"] == true {
            Err(format!("answered with an error: {text}"))
        } else {
            Ok(text)
        }
    }

    fn request(&mut self, id: u32, method: &str, params: &Value) -> Result<Value, String> {
        self.send(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))?;
        // Servers also print notifications, and lines that are no JSON at all.
        let lines = self.replies.by_ref().split(b'\n').map_while(Result::ok);
        let mut messages = lines.filter_map(|line| serde_json::from_slice::<Value>(&line).logged());
        let reply = messages.find(|message| message["id"] == id && message["method"].is_null());
        let mut reply = reply.ok_or_else(|| format!("gave no answer to {method}"))?;
        match reply["error"]["message"].as_str() {
            Some(message) => Err(format!("refused {method}: {message}")),
            None => Ok(reply["result"].take()),
        }
    }

    fn send(&mut self, message: &Value) -> Result<(), String> {
        let line = format!("{message}\n");
        self.requests
            .write_all(line.as_bytes())
            .map_err(|error| format!("stopped listening: {error}"))
    }
}
