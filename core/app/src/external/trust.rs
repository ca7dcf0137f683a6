//! All in a project that would run code from a clone or a pull, and whether the user allowed it.

use ctx_base::{Code, Error, Result};
use ctx_knowledge::Project;
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::recall::verify;
use ctx_knowledge::trust::Trust;
use ctx_runtime::registry;
use schemars::JsonSchema;
use serde::Serialize;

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

/// Those with one of these names, or all if there is none.
pub fn runnables(project: &Project, names: &[String]) -> Result<Vec<Runnable>> {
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
        let source = &match super::parse(name, settings) {
            Ok(source) => source,
            Err(problem) if names.contains(name) => return Err(Error::usage(problem.message)),
            // It cannot run, and every search says why.
            Err(_) => continue,
        };
        let tool = source.tool.iter().map(|tool| format!(", tool {tool}"));
        let arguments = source.arguments.iter().map(|arguments| format!(" with {arguments}"));
        let runs =
            serde_json::to_string(&source.command)? + &tool.chain(arguments).collect::<String>();
        add("source", name, super::subject(name), runs, super::hash(project, source));
    }
    for adapter in registry::project_adapters(project) {
        let program = adapter.runs.map(|line| format!(", and from it {line}")).unwrap_or_default();
        let runs = format!("the hook commands in {}{program}", adapter.folder.display());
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

impl Runnable {
    /// Pins the hash that was shown, so a change since then stays untrusted.
    pub fn set_trusted(&mut self, project: &Project, trusted: bool) -> Result<()> {
        Trust::pin(project, &self.subject, if trusted { &self.hash } else { "revoked" })?;
        self.trusted = trusted;
        Ok(())
    }
}
