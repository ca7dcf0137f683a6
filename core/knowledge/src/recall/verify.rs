//! Runs the commands that prove pages. Anyone who can push a page can write one, so only the exact
//! text that this user trusted is run.

use std::time::Duration;

use ctx_base::process::{self, Limits};
use ctx_base::{Error, Result, secrets, system, text};
use schemars::JsonSchema;
use serde::Serialize;

use super::confirm;
use crate::Project;
use crate::catalog::Catalog;
use crate::page::PagePath;
use crate::trust::Trust;

const MAX_OUTPUT_BYTES: usize = 64 << 20;
const SHOWN_OUTPUT_BYTES: usize = 2000;

/// A page's `verify` command.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Proof {
    pub path: PagePath,
    pub command: String,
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

/// The commands of the pages in force.
pub fn proofs(catalog: &Catalog) -> Vec<Proof> {
    let proofs = catalog.in_force().filter_map(|(path, summary)| {
        Some(Proof { path: path.clone(), command: summary.meta.verify? })
    });
    proofs.collect()
}

/// The commands of these pages, or of all if none is named.
pub fn proofs_of(catalog: &Catalog, paths: &[PagePath]) -> Result<Vec<Proof>> {
    let mut proofs = proofs(catalog);
    if let Some(without) = paths.iter().find(|path| proofs.iter().all(|proof| proof.path != **path))
    {
        let advice = format!("ctx confirm {}", without.slug());
        return Err(Error::usage("it has no `verify` command, or is not in force")
            .within(without)
            .advise(advice));
    }
    proofs.retain(|proof| paths.is_empty() || paths.contains(&proof.path));
    Ok(proofs)
}

impl Proof {
    /// Its name in the trust file.
    pub fn subject(&self) -> String {
        format!("verify:{}", self.path.slug())
    }

    pub fn hash(&self) -> String {
        text::sha256(&self.command)
    }

    /// Runs it if it is trusted. Success counts as a confirmation of the page.
    pub fn check(self, project: &Project, trust: &Trust, time: Duration) -> Result<Checked> {
        if !trust.allows(&self.subject(), &self.hash()) {
            return Ok(Checked { proof: self, outcome: Outcome::Untrusted, output: None });
        }
        let limits = Limits { time, output_bytes: MAX_OUTPUT_BYTES, may_prompt: false };
        let output = match process::run(
            system::shell(&self.command).current_dir(project.checkout()),
            &[],
            limits,
        ) {
            Ok(output) if output.status.success() => {
                confirm::note_proof(project, &self.path)?;
                return Ok(Checked { proof: self, outcome: Outcome::Passed, output: None });
            }
            Ok(output) => {
                let printed = [output.stdout, output.stderr].concat();
                format!("{}\n{}", output.status, String::from_utf8_lossy(&printed))
            }
            Err(failure) => format!("it {failure}"),
        };
        let output = secrets::mask_and_cut(output.trim_end(), SHOWN_OUTPUT_BYTES);
        Ok(Checked { proof: self, outcome: Outcome::Failed, output: Some(output) })
    }
}
