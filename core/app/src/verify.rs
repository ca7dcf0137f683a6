//! Runs the pages' `verify` commands. Anyone who can push a page can write one, so only the exact
//! text that this user trusted is run.

use std::time::Duration;

use ctx_base::process::{self, Limits};
use ctx_base::{Code, Error, Result, secrets, system, text};
use ctx_knowledge::Project;
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::recall::verify::{Proof, proofs};
use ctx_knowledge::trust::Trust;
use schemars::JsonSchema;
use serde::Serialize;

use crate::confirm;

const MAX_OUTPUT_BYTES: usize = 64 << 20;
const SHOWN_OUTPUT_BYTES: usize = 2000;

#[derive(Serialize, JsonSchema)]
pub struct Verified {
    pub pages: Vec<Checked>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Failed,
    /// It was not run.
    Untrusted,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Checked {
    #[serde(flatten)]
    pub proof: Proof,
    pub outcome: Outcome,
    /// How it failed, and what it printed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
}

impl Verified {
    /// The error that ends a run in which a command failed, or was not trusted.
    pub fn outcome(&self) -> Result<()> {
        let problems = [
            (Outcome::Failed, Code::CheckFailed, "failed", "challenge"),
            (Outcome::Untrusted, Code::Untrusted, "not run until you trust them", "trust"),
        ];
        for (outcome, code, what, command) in problems {
            let pages = self.pages.iter().filter(|page| page.outcome == outcome);
            let slugs: Vec<&str> = pages.map(|page| page.proof.path.slug()).collect();
            if let Some(first) = slugs.first() {
                let message =
                    format!("{} {what}: {}", text::count(slugs.len(), "command"), slugs.join(", "));
                return Err(Error::new(code, message).advise(format!("ctx {command} {first}")));
            }
        }
        Ok(())
    }
}

/// Verifies the named pages, or all. What `progress` returns for a slug lives while its command runs.
pub fn verify<T>(
    project: &Project,
    names: &[String],
    time: Duration,
    progress: impl Fn(&str) -> T,
) -> Result<Verified> {
    let (mut proofs, paths) =
        (proofs(&Catalog::load(project)?), confirm::find_all(project, names)?);
    if let Some(page) = paths.iter().find(|path| proofs.iter().all(|proof| proof.path != **path)) {
        let error = Error::usage("it has no `verify` command, or is not active");
        return Err(error.within(page).advise(format!("ctx confirm {}", page.slug())));
    }
    proofs.retain(|proof| paths.is_empty() || paths.contains(&proof.path));
    let trust = Trust::load(project)?;
    let check = |proof: Proof| {
        if !trust.allows(&proof.subject(), &proof.hash()) {
            return Ok(Checked { proof, outcome: Outcome::Untrusted, output: None });
        }
        let _running = progress(proof.path.slug());
        run(project, proof, time)
    };
    Ok(Verified { pages: proofs.into_iter().map(check).collect::<Result<_>>()? })
}

/// Success counts as a confirmation of the page.
fn run(project: &Project, proof: Proof, time: Duration) -> Result<Checked> {
    let limits = Limits { time, output_bytes: MAX_OUTPUT_BYTES, may_prompt: false };
    let mut command = system::shell(&proof.command);
    let output = match process::run(command.current_dir(project.checkout()), &[], limits) {
        Ok(output) if output.status.success() => {
            if !proof.path.is_followed() {
                confirm::mark_verified(project, &proof.path)?;
            }
            return Ok(Checked { proof, outcome: Outcome::Passed, output: None });
        }
        Ok(output) => {
            let printed = [output.stdout, output.stderr].concat();
            format!("{}\n{}", output.status, String::from_utf8_lossy(&printed))
        }
        Err(failure) => format!("it {failure}"),
    };
    let output = secrets::mask_and_cut(output.trim_end(), SHOWN_OUTPUT_BYTES);
    Ok(Checked { proof, outcome: Outcome::Failed, output: Some(output) })
}
