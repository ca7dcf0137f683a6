//! Reads a hook's payload from a stdin that may hold anything, and may never close.

use std::time::{Duration, Instant};

use ctx_base::{Code, Error, Logged, Result, system, text};
use ctx_plugin_api::json;
use serde_json::Value;

const MAX_BYTES: usize = 64 << 20;
/// An incomplete payload is given up after this much silence, or after `MAX_WAIT` in all.
const IDLE_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_WAIT: Duration = Duration::from_secs(4);
/// A payload longer than this is parsed when it pauses, not after every chunk.
const SHORT_BYTES: usize = 64 << 10;
const PAUSE: Duration = Duration::from_millis(20);

pub fn read() -> Result<Value> {
    let started = Instant::now();
    let (mut bytes, mut is_parsed) = (Vec::new(), true);
    while started.elapsed() < MAX_WAIT {
        let first = bytes.iter().take(SHORT_BYTES).find(|byte| u8::is_ascii_graphic(byte));
        let may_become_whole = first.is_none_or(|first| *first == b'{');
        match system::read_stdin(if is_parsed && may_become_whole { IDLE_TIMEOUT } else { PAUSE }) {
            Some(chunk) if !chunk.is_empty() => {
                bytes.extend(chunk);
                is_parsed = bytes.len() < SHORT_BYTES;
            }
            None if !is_parsed => is_parsed = true,
            _ => break,
        }
        if bytes.len() > MAX_BYTES {
            return Err(Error::new(
                Code::TooLarge,
                format!("the payload is larger than {} MiB", MAX_BYTES >> 20),
            ));
        }
        if is_parsed
            && bytes.iter().rfind(|byte| **byte > b' ') == Some(&b'}')
            && let Ok(payload) = parse(&bytes)
        {
            return Ok(payload);
        }
    }
    parse(&bytes)
}

fn parse(bytes: &[u8]) -> Result<Value> {
    // PowerShell sends one byte order mark or two, or UTF-16 with none.
    let marked = bytes.starts_with(b"{\0").then(|| [b"\xff\xfe", bytes].concat());
    let decoded = text::decode(marked.as_deref().unwrap_or(bytes));
    let text = decoded.text.trim_start_matches('\u{feff}');
    // What follows a whole payload is no reason to lose it.
    let first = || serde_json::Deserializer::from_str(text).into_iter::<Value>().next()?.logged();
    match json::parse(text.as_bytes()).or_else(|error| first().ok_or(error)) {
        Ok(payload @ Value::Object(_)) => Ok(payload),
        Ok(_) => Err(Error::usage("the payload is not a JSON object")),
        Err(error) => {
            Err(Error::usage(format!("the payload of {} bytes is not JSON: {error}", bytes.len())))
        }
    }
}
