//! Writes a new adapter that passes the conformance checks, for its author to start from.

use std::path::PathBuf;

use ctx_base::{Error, Result, files, text};
use ctx_knowledge::Project;
use ctx_plugin_api::Manifest;
use ctx_runtime::registry::{self, Origin};
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Copy)]
pub struct Skeleton {
    /// For an agent that loads a script, and runs no command lines as hooks.
    pub plugin: bool,
    pub reader: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Created {
    pub id: String,
    pub origin: Origin,
    pub folder: PathBuf,
    pub files: Vec<&'static str>,
}

/// Writes into the project if one is given, else for this user.
pub fn create(id: &str, project: Option<&Project>, wanted: Skeleton) -> Result<Created> {
    macro_rules! template {
        ($name:literal) => {
            template!("", $name)
        };
        ($folder:literal, $name:literal) => {
            ($name, include_str!(concat!("../../../../templates/adapter/", $folder, $name)))
        };
    }
    registry::refuse_odd_id(id)?;
    let (home, origin) = registry::parent_folders(project)
        .last()
        .ok_or_else(|| Error::internal("there is no home folder: set HOME"))?;
    let folder = home.join(id);
    if folder.exists() {
        let message = format!("{} exists already, and was left as it is", folder.display());
        return Err(Error::usage(message).advise(format!("ctx adapter check {id}")));
    }
    let mut skeleton = if wanted.plugin {
        vec![
            template!("plugin/", "adapter.toml"),
            template!("plugin/", "plugin.js"),
            template!("plugin/", "fixtures/hooks.jsonl"),
        ]
    } else {
        vec![template!("adapter.toml"), template!("fixtures/hooks.jsonl")]
    };
    let mut transcripts = "";
    if wanted.reader {
        skeleton.extend([
            template!("reader.py"),
            template!("fixtures/chat.jsonl"),
            template!("fixtures/chat.jsonl.turns.json"),
        ]);
        transcripts = template!("transcripts.toml").1;
    }
    for (name, template) in &skeleton {
        let addition = if *name == Manifest::FILE { transcripts } else { "" };
        let content = text::fill(&[template, addition].concat(), &[("id", id)]);
        files::write(&folder.join(name), content)?;
    }
    let files = skeleton.into_iter().map(|(name, _)| name).collect();
    Ok(Created { id: id.into(), origin, folder, files })
}
