//! Asks other tools, such as a code graph, beside a search or a brief. Only what the user trusted
//! is run, and whatever it does costs at most its time limit and a warning.

pub mod mcp;

use std::process::Command;
use std::time::Duration;

use ctx_base::placeholders::Placeholders;
use ctx_base::process::{self, Limits};
use ctx_base::{Logged, Warning, files, secrets, system, text, threads};
use ctx_knowledge::Project;
use ctx_knowledge::config::Source;
use ctx_knowledge::trust::Trust;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Set in a source's environment, so that two projects whose source is `ctx` do not recurse.
const IS_SOURCE: &str = "CONTEXO_IS_SOURCE";
const DEFAULT_TIMEOUT_MS: u64 = 2_000;
const MAX_TIMEOUT_MS: u64 = 30_000;
const MAX_OUTPUT_BYTES: usize = 4 << 20;
const MAX_ANSWER_BYTES: usize = 2_000;
const MAX_QUERY_CHARS: usize = 2_000;

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct External {
    /// What the external sources said, for those that had something to say.
    #[serde(rename = "outside")]
    pub answers: Vec<Answer>,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Answer {
    pub source: String,
    pub text: String,
}

/// A source's name in the trust file.
pub(crate) fn subject(name: &str) -> String {
    format!("source:{name}")
}

pub(crate) fn parse(name: &str, settings: &Value) -> Result<Source, Warning> {
    Source::deserialize(settings).map_err(|error| {
        let message = format!("source `{name}` in .contexo/config.json was not asked: {error}");
        Warning::new("config_invalid", text::one_line(&secrets::mask(&message), 300))
    })
}

/// Covers the settings, and the program and its script where a pull could change them.
pub(crate) fn hash(project: &Project, source: &Source) -> String {
    let own_files = source.command.iter().take(2).filter_map(|word| {
        let file = project.checkout().join(project.relative(project.checkout(), word.as_ref())?);
        let bytes = file.is_file().then(|| files::read(&file, u64::MAX).logged()?)??;
        Some(text::sha256(bytes))
    });
    text::sha256(json!([source, own_files.collect::<Vec<_>>()]).to_string())
}

/// Asks every source at once.
pub fn ask(project: &Project, query: &str) -> External {
    let mut external = External::default();
    let sources = match project.config() {
        Ok(config) => config.sources,
        Err(error) => {
            external.warnings.push(Warning::new("config_invalid", error.message));
            return external;
        }
    };
    if sources.is_empty() || query.trim().is_empty() || system::env_switch(IS_SOURCE) == Some(true)
    {
        return external;
    }
    // A leading dash would make an option of it.
    let query = text::one_line(
        secrets::mask(query)
            .trim_start_matches(|c: char| c == '-' || c.is_whitespace() || c.is_control()),
        MAX_QUERY_CHARS,
    );
    let trust = Trust::load(project).unwrap_or_default();
    let mut trusted = Vec::new();
    for (name, settings) in &sources {
        match parse(name, settings) {
            Ok(source) if trust.allows(&subject(name), &hash(project, &source)) => {
                trusted.push((name, source))
            }
            Ok(_) => {
                let message = format!(
                    "source `{name}` was skipped, because it is new or has changed; run `ctx trust`"
                );
                external.warnings.push(Warning::new("source_untrusted", message));
            }
            Err(warning) => external.warnings.push(warning),
        }
    }
    let ask_one = |(name, source): &(&String, Source)| {
        let answer = run(project, source, &query).map_err(|problem| {
            Warning::new(
                "source_failed",
                text::one_line(&secrets::mask(&format!("source `{name}` {problem}")), 300),
            )
        })?;
        let text = secrets::mask_and_cut(answer.trim(), MAX_ANSWER_BYTES);
        Ok(Answer { source: name.to_string(), text })
    };
    let ask_share = |share: &[_]| share.iter().map(ask_one).collect();
    for outcome in threads::in_chunks(&trusted, 1, ask_share) {
        match outcome {
            Ok(answer) if answer.text.is_empty() => {}
            Ok(answer) => external.answers.push(answer),
            Err(warning) => external.warnings.push(warning),
        }
    }
    external
}

impl External {
    /// The answers, each under its source's name.
    pub fn text(&self) -> String {
        let quote = |answer: &Answer| {
            format!("\nFrom {}, an external source:\n{}\n", answer.source, answer.text)
        };
        self.answers.iter().map(quote).collect()
    }
}

/// The error completes "source `name` …".
fn run(project: &Project, source: &Source, query: &str) -> Result<String, String> {
    let (program, arguments) = source.command.split_first().ok_or("has an empty `command`")?;
    let values = Placeholders::default().with("query", query);
    let filled: Vec<_> = arguments.iter().map(|word| values.fill_text(word)).collect();
    let in_project = program.contains('/').then(|| project.checkout().join(program));
    let mut command = Command::new(in_project.unwrap_or_else(|| program.into()));
    command.current_dir(project.checkout()).env(IS_SOURCE, "1").args(&filled);
    let time =
        Duration::from_millis(source.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS).min(MAX_TIMEOUT_MS));
    if let Some(tool) = &source.tool {
        let arguments = source.arguments.clone().unwrap_or_else(|| json!({"query": "{query}"}));
        return mcp::call_tool(&mut command, tool, &values.fill(&arguments), time);
    }
    let input = if filled == arguments { format!("{query}\n") } else { String::new() };
    let limits = Limits { time, output_bytes: MAX_OUTPUT_BYTES, may_prompt: false };
    let output = process::run(&mut command, input.as_bytes(), limits)
        .map_err(|failure| failure.to_string())?;
    // Like grep, many tools exit with 1 and say nothing when they find nothing.
    if !output.status.success() && (output.status.code() != Some(1) || !output.stderr.is_empty()) {
        return Err(format!(
            "failed ({}) {}",
            output.status,
            String::from_utf8_lossy(&output.stderr)
        ));
    }
    Ok(text::decode(&output.stdout).text.into_owned())
}
