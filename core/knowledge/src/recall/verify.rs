//! The pages' `verify` commands, and how the trust file names them.

use ctx_base::text;
use schemars::JsonSchema;
use serde::Serialize;

use crate::catalog::Catalog;
use crate::page::PagePath;

/// A page's `verify` command.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Proof {
    pub path: PagePath,
    pub command: String,
}

/// The commands of the pages in force.
pub fn proofs(catalog: &Catalog) -> Vec<Proof> {
    let proofs = catalog.in_force().filter_map(|(path, summary)| {
        Some(Proof { path: path.clone(), command: summary.meta.verify? })
    });
    proofs.collect()
}

impl Proof {
    /// Its name in the trust file.
    pub fn subject(&self) -> String {
        format!("verify:{}{}", self.path.origin().prefix(), self.path.slug())
    }

    pub fn hash(&self) -> String {
        text::sha256(&self.command)
    }
}
