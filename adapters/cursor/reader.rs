//! Cursor keeps a file of JSON lines for each conversation, without ids, times or tool results.

use std::io;
use std::path::{Path, PathBuf};

use ctx_plugin_api::json;
use ctx_plugin_api::transcript::{Batch, Reading};
use serde::Deserialize;

use crate::message::{Content, parsed};

const EDIT_TOOLS: &[&str] = &["Write", "StrReplace", "Edit", "Delete", "ApplyPatch"];

#[derive(Deserialize)]
struct Record {
    role: String,
    message: Message,
}

#[derive(Deserialize)]
struct Message {
    content: Content,
}

pub fn read(reading: &Reading) -> io::Result<Batch> {
    reading.lines(None, folder(reading), |line, turns| match json::parse::<Record>(line) {
        Ok(Record { role, message }) if role == "user" => {
            turns.prompt(None, None, message.content.text());
        }
        Ok(Record { role, message }) if role == "assistant" => {
            let call =
                message.content.0.iter().find(|block| block.name.as_deref() == Some("CreatePlan"));
            let arguments = parsed(call.and_then(|call| call.input.as_ref()));
            message.content.answer(turns, EDIT_TOOLS);
            // Whether the person approved it is not recorded.
            turns.plan(arguments["plan"].as_str().unwrap_or_default());
        }
        _ => {}
    })
}

/// The store names a project by a slug of its path, which cannot be turned back: `shop-api` may be
/// `shop/api`. So the slug is tried against the wanted folders and what is really below them.
fn folder(reading: &Reading) -> Option<PathBuf> {
    let store = reading.path.ancestors().find(|folder| folder.ends_with("agent-transcripts"))?;
    let wanted = slug(Path::new(store.parent()?.file_name()?));
    reading.within.iter().find_map(|root| with_slug(root, &wanted))
}

fn with_slug(folder: &Path, wanted: &str) -> Option<PathBuf> {
    let own = slug(folder);
    if wanted.strip_prefix(&own)?.is_empty() {
        return Some(folder.to_owned());
    }
    let entries = folder.read_dir().ok()?.flatten();
    let mut below = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    below.find_map(|entry| with_slug(&entry.path(), wanted))
}

fn slug(path: &Path) -> String {
    let text = path.to_string_lossy().to_lowercase();
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-")
}
