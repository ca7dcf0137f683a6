//! An MCP client for one request over a server's pipes. That takes three messages, and no runtime.

use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use ctx_base::process::Failure;
use ctx_base::{Logged, system, text};
use serde_json::{Value, json};

const PROTOCOL_VERSION: &str = "2025-06-18";

/// The text of a tool's result.
pub fn call_tool(
    command: &mut Command,
    tool: &str,
    arguments: &Value,
    time: Duration,
) -> Result<String, String> {
    let (_, result) =
        request(command, "tools/call", json!({"name": tool, "arguments": arguments}), time)?;
    let parts = result["content"].as_array().into_iter().flatten();
    let text = parts.filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n");
    if result["isError"] == true {
        Err(format!("answered with an error: {text}"))
    } else {
        Ok(text)
    }
}

/// Starts a server, gives its name and its result for one request, and ends it with all that it
/// started. An error completes "the server …", and quotes its stderr.
pub fn request(
    command: &mut Command,
    method: &'static str,
    params: Value,
    time: Duration,
) -> Result<(String, Value), String> {
    let not_started = |error| Failure::NotStarted(error).to_string();
    // A file, since a pipe that nobody reads would block a server that logs much.
    let mut log = tempfile::tempfile().map_err(not_started)?;
    let stderr = log.try_clone().map_err(not_started)?;
    system::own_group(command).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr);
    let mut child = command.spawn().map_err(not_started)?;
    let (sender, outcome) = mpsc::channel();
    if let (Some(requests), Some(replies)) = (child.stdin.take(), child.stdout.take()) {
        let replies = BufReader::new(replies.take(super::MAX_OUTPUT_BYTES as u64));
        thread::spawn(move || sender.send(Client { requests, replies }.run(method, &params)));
    }
    let outcome =
        outcome.recv_timeout(time).unwrap_or_else(|_| Err(Failure::TimedOut(time).to_string()));
    system::kill_group(&mut child);
    let _ = child.wait();
    outcome.map_err(|problem| {
        let mut printed = Vec::new();
        log.rewind().and_then(|()| log.take(4096).read_to_end(&mut printed)).logged();
        text::one_line(&format!("{problem} {}", String::from_utf8_lossy(&printed)), 4096)
    })
}

struct Client<W, R> {
    requests: W,
    replies: R,
}

impl<W: Write, R: BufRead> Client<W, R> {
    fn run(mut self, method: &str, params: &Value) -> Result<(String, Value), String> {
        let client = json!({"name": "ctx", "version": env!("CARGO_PKG_VERSION")});
        let hello =
            json!({"protocolVersion": PROTOCOL_VERSION, "capabilities": {}, "clientInfo": client});
        let server = self.request(1, "initialize", &hello)?;
        self.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        let name = server["serverInfo"]["name"].as_str().unwrap_or_default();
        Ok((name.to_owned(), self.request(2, method, params)?))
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
