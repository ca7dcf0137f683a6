//! What ctx and an external reader say to each other: one JSON request on stdin, one JSON response
//! on stdout, in a process that lives for that one call.

use std::io::{self, Read, Write};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::transcript::{Batch, Reader, Reading};

/// The version of this protocol. Both sides name it in every message.
pub const VERSION: u32 = 1;

/// The function that a dynamic library exports, as `int ctx_adapter_main(void)`. It does what an
/// executable's `main` would.
pub const LIBRARY_ENTRY: &str = "ctx_adapter_main";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Request {
    pub protocol: u32,
    #[serde(flatten)]
    pub call: Call,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "method", content = "params", rename_all = "snake_case")]
pub enum Call {
    /// Asks only for a sign of life. The response needs no more than `protocol`.
    Hello,
    /// Asks for a batch of turns.
    Read(Reading),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Response {
    pub protocol: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<Batch>,
    /// Why the call failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// The whole `main` of a reader that is written in Rust.
pub fn serve(reader: Reader) -> io::Result<()> {
    let mut request = Vec::new();
    io::stdin().read_to_end(&mut request)?;
    let (result, error) = match answer(reader, &request) {
        Ok(result) => (result, None),
        Err(error) => (None, Some(error.to_string())),
    };
    let mut stdout = io::stdout().lock();
    stdout.write_all(&serde_json::to_vec(&Response { protocol: VERSION, result, error })?)?;
    stdout.flush()
}

fn answer(reader: Reader, request: &[u8]) -> io::Result<Option<Batch>> {
    match serde_json::from_slice(request)? {
        Request { protocol: VERSION, call: Call::Hello } => Ok(None),
        Request { protocol: VERSION, call: Call::Read(reading) } => reader(&reading).map(Some),
        Request { protocol, .. } => {
            Err(io::Error::other(format!("protocol {protocol} is unknown")))
        }
    }
}
