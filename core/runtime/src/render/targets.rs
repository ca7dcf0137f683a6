//! Reads every instruction file that some adapter names, as the project has it now.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use ctx_base::paths::resolve_links;
use ctx_base::{Error, Logged, Result};
use ctx_knowledge::Project;
use ctx_knowledge::page::yaml;
use ctx_plugin_api::wiring::{Instructions, RuleFiles};

use super::lines::Original;
use super::placement::{self, Content, File, Placement};
use super::{MarkedFile, Markers};
use crate::registry::Registry;

pub struct Targets<'a> {
    root: &'a Path,
    agents: Vec<&'a Instructions>,
    /// By name. An error says why the file must be left alone.
    pub files: BTreeMap<String, Result<MarkedFile>>,
}

impl<'a> Targets<'a> {
    pub fn read(project: &'a Project, registry: &'a Registry) -> Self {
        let root = project.checkout();
        let agents: Vec<_> =
            registry.all().iter().map(|adapter| &adapter.manifest.wiring.instructions).collect();
        let rules = agents.iter().flat_map(|agent| &agent.rules);
        let headers: BTreeMap<_, _> =
            rules.map(|rules| (placement::rule_file(rules), header(rules))).collect();
        let mut files = BTreeMap::new();
        for name in agents.iter().flat_map(|agent| placement::files_of(agent)) {
            let header = headers.get(&name).map_or("", String::as_str);
            files.entry(name).or_insert_with_key(|name| open(root, name, header));
        }
        Self { root, agents, files }
    }

    /// The files that have a block, each under its real name only.
    pub fn with_block(&self) -> impl Iterator<Item = (&String, &MarkedFile)> {
        let readable =
            self.files.iter().filter_map(|(name, file)| Some((name, file.as_ref().logged()?)));
        readable.filter(|(name, file)| file.block.is_some() && self.link_target(name).is_none())
    }

    /// The files that exist and cannot be edited.
    pub fn unusable(&self) -> impl Iterator<Item = (&String, &Error)> {
        let failed =
            self.files.iter().filter_map(|(name, file)| Some((name, file.as_ref().err()?)));
        failed
            .filter(|(name, _)| self.root.join(name).is_file() && self.link_target(name).is_none())
    }

    pub fn current(&self) -> Placement {
        let content = |name: &str, file: &MarkedFile| {
            let body = file.block.as_ref().map_or("", |(_, body)| body.trim());
            let mut lines = self.include_lines(name);
            let include = lines.find(|(target, line)| {
                line == body && self.with_block().any(|(name, _)| name == *target)
            });
            include.map_or(Content::Rules, |(file, line)| Content::Include {
                file: file.clone(),
                line,
            })
        };
        self.with_block().map(|(name, file)| (name.clone(), content(name, file))).collect()
    }

    pub fn without_blocks(&self) -> BTreeMap<String, File> {
        let describe = |name: &String, file: &Result<MarkedFile>| {
            let text =
                file.as_ref().map(MarkedFile::users_text).unwrap_or_default().replace("@./", "@");
            let mentions = |line: &str| {
                text.split_whitespace().any(|word| word.trim_end_matches(['.', ',']) == line)
            };
            let included = self.include_lines(name).filter(|(_, line)| mentions(line));
            File {
                exists: file
                    .as_ref()
                    .map_or_else(|_| self.root.join(name).is_file(), MarkedFile::is_users),
                locked: file.is_err(),
                link_to: self.link_target(name),
                includes: included.map(|(file, _)| file.clone()).collect(),
            }
        };
        self.files.iter().map(|(name, file)| (name.clone(), describe(name, file))).collect()
    }

    /// What agents have of the file at this path of the project.
    pub fn original(&self, origin: &str) -> Original {
        let origin = format!("/{origin}");
        let mut rules = self.agents.iter().flat_map(|agent| &agent.rules);
        if !self.root.join(&origin[1..]).is_file() {
            Original::Unread
        } else if rules.any(|rules| origin.contains(&format!("/{}/", rules.folder))) {
            Original::RuleFile
        } else if self.files.keys().any(|name| origin.ends_with(&format!("/{name}"))) {
            Original::Instructions
        } else {
            Original::Unread
        }
    }

    /// Each other file, with a line that would include it from this one.
    fn include_lines(&self, from: &str) -> impl Iterator<Item = (&String, String)> {
        self.files.keys().flat_map(move |file| {
            let lines = self
                .agents
                .iter()
                .filter_map(move |agent| placement::include_line(agent, from, file));
            lines.map(move |line| (file, line))
        })
    }

    fn link_target(&self, name: &str) -> Option<String> {
        let target = resolve_links(&self.root.join(name));
        let target =
            target.strip_prefix(self.root).ok().filter(|target| *target != Path::new(name))?;
        self.files.keys().find(|known| Path::new(known) == target).cloned()
    }
}

fn open(root: &Path, name: &str, header: &str) -> Result<MarkedFile> {
    let path = root.join(name);
    // A link may have come with a clone, and lead to any file of the user's.
    let target = resolve_links(&path);
    let stays_inside = target.strip_prefix(root).is_ok_and(|rest| {
        rest.components().all(|part| matches!(part, Component::Normal(part) if part != ".git"))
    });
    if !stays_inside || (path.is_symlink() && !path.exists()) {
        return Err(
            Error::usage("it is a link that leads out of the project").within(path.display())
        );
    }
    MarkedFile::read(path, Markers::markdown(), header)
}

/// The front matter that makes a rule file apply always.
fn header(rules: &RuleFiles) -> String {
    let plain = |value: &serde_json::Value| value.as_str().map_or(value.to_string(), yaml::scalar);
    let keys: String =
        rules.always.iter().map(|(key, value)| format!("{key}: {}\n", plain(value))).collect();
    if keys.is_empty() { keys } else { format!("---\n{keys}---\n") }
}
