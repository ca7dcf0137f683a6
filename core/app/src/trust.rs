//! `ctx trust`: lists the code that came with a clone or a pull, and allows it to run.

use ctx_base::{Code, Error, Result};
use ctx_knowledge::Project;
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::recall::verify;
use ctx_knowledge::trust::Trust;
use ctx_runtime::registry;
use schemars::JsonSchema;
use serde::Serialize;

use crate::external;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Runnable {
    /// verify, source or adapter.
    pub kind: &'static str,
    /// The slug of the page, or the name of the source or the adapter.
    pub name: String,
    /// What would run.
    pub runs: String,
    pub hash: String,
    pub trusted: bool,
    #[serde(skip)]
    subject: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Trusted {
    pub items: Vec<Runnable>,
}

pub struct Selection<'a> {
    pub names: &'a [String],
    pub only_verify: bool,
}

impl Selection<'_> {
    pub fn list(&self, project: &Project) -> Result<Trusted> {
        let mut items = runnables(project, self.names)?;
        items.retain(|item| !self.only_verify || item.kind == "verify");
        Ok(Trusted { items })
    }

    /// Pins the hash that `agrees` was shown, so a change since then stays untrusted.
    pub fn trust(
        &self,
        project: &Project,
        agrees: impl Fn(&Runnable) -> Result<bool>,
    ) -> Result<Trusted> {
        let mut listed = self.list(project)?;
        for item in &mut listed.items {
            if !item.trusted && agrees(item)? {
                Trust::pin(project, &item.subject, &item.hash)?;
                item.trusted = true;
            }
        }
        Ok(listed)
    }

    pub fn revoke(&self, project: &Project) -> Result<Trusted> {
        let mut listed = self.list(project)?;
        for item in &mut listed.items {
            Trust::pin(project, &item.subject, "revoked")?;
            item.trusted = false;
        }
        // What is gone from the project for now may come back with a pull.
        if self.names.is_empty() && !self.only_verify {
            Trust::revoke_all(project)?;
        }
        Ok(listed)
    }
}

/// Those with one of these names, or all if there is none.
fn runnables(project: &Project, names: &[String]) -> Result<Vec<Runnable>> {
    let trust = Trust::load(project)?;
    let mut all = Vec::new();
    let mut add = |kind, name: &str, subject: String, runs, hash: String| {
        let trusted = trust.allows(&subject, &hash);
        all.push(Runnable { kind, name: name.to_owned(), runs, hash, trusted, subject });
    };
    for proof in verify::proofs(&Catalog::load(project)?) {
        add("verify", proof.path.slug(), proof.subject(), proof.command.clone(), proof.hash());
    }
    for (name, settings) in &project.config()?.sources {
        let source = &match external::parse(name, settings) {
            Ok(source) => source,
            Err(problem) if names.contains(name) => return Err(Error::usage(problem.message)),
            // It cannot run, and every search says why.
            Err(_) => continue,
        };
        let tool = source.tool.iter().map(|tool| format!(", tool {tool}"));
        let arguments = source.arguments.iter().map(|arguments| format!(" with {arguments}"));
        let runs =
            serde_json::to_string(&source.command)? + &tool.chain(arguments).collect::<String>();
        add("source", name, external::subject(name), runs, external::hash(project, source));
    }
    for adapter in registry::project_adapters(project) {
        let runs = format!("from {}:\n{}", adapter.folder.display(), adapter.runs.join("\n"));
        add("adapter", &adapter.id, adapter.subject, runs, adapter.hash);
    }
    if let Some(unknown) = names.iter().find(|name| all.iter().all(|item| item.name != **name)) {
        let message =
            format!("no page with a `verify` command, source or adapter is named `{unknown}`");
        return Err(Error::new(Code::NotFound, message).advise("ctx trust --list"));
    }
    all.retain(|item| names.is_empty() || names.contains(&item.name));
    Ok(all)
}
