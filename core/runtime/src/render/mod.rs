//! Writes the team's rules into agents' own instruction files, for agents without hooks and for
//! teammates without `ctx`. The marked blocks are the only record of it.

mod block;
mod lines;
mod marked_file;
mod placement;
mod targets;

use std::cell::LazyCell;
use std::collections::BTreeSet;

use ctx_base::{Code, Error, Logged, Result, Warning, files};
use ctx_knowledge::Project;
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::check::{Kind, Problem};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::block::Markers;
pub use self::lines::code;
pub use self::marked_file::{Change, MarkedFile};
use self::placement::{Content, Placement, Reader, Readership};
use self::targets::Targets;
use crate::registry::{Adapter, Registry};
use crate::wiring;
use crate::wiring::{Location, Part, Scope};

const ATTRIBUTES: &str = ".gitattributes";
/// Starts the line that stands in for a file which ours hides from some agent.
const POINTER: &str = "Also read and follow";

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct RenderDoc {
    pub dry_run: bool,
    /// How many pages the block has a line for.
    pub pages: usize,
    pub files: Vec<RenderedFile>,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RenderedFile {
    pub path: String,
    pub change: Change,
    /// The adapters whose agents load it.
    pub read_by: Vec<String>,
    /// Without our block nothing is left of it.
    #[serde(skip)]
    pub goes_whole: bool,
}

/// Renders for these agents, or with none named for those that the project shows signs of. An
/// agent that gets the rules today keeps getting them.
pub fn render(
    project: &Project,
    registry: &Registry,
    named: &[&Adapter],
    dry_run: bool,
) -> Result<RenderDoc> {
    let targets = Targets::read(project, registry);
    let current = targets.current();
    let readership = readership(project, registry, &targets, named, &current);
    let placement = readership.choose(&current);
    let catalog = Catalog::load(project)?;
    let rendered = lines::render(&catalog, |origin| targets.original(origin));
    let mut doc = RenderDoc { dry_run, pages: rendered.shown, ..Default::default() };
    for (name, content) in &placement {
        let Ok(file) = &targets.files[name] else { continue };
        let body = match content {
            Content::Rules => rendered.body.clone() + &pointers(&readership, &placement, name),
            Content::Include { line, .. } => format!("\n{line}\n\n"),
        };
        let readers = readership.readers.iter();
        let readers: Vec<_> = readers
            .filter(|reader| readership.blocks_read(reader, &placement).contains(name))
            .collect();
        let size = file.users_text().len() + body.len();
        for reader in
            readers.iter().filter(|reader| reader.reads.max_bytes.is_some_and(|most| size > most))
        {
            let message = format!(
                "{name} is longer than what {} reads of it, so the rules at its end get cut",
                reader.name
            );
            doc.warnings.push(Warning::new("file_too_long", message));
        }
        doc.put(name, file, &body, readers.iter().map(|reader| reader.name.to_owned()).collect())?;
    }
    doc.take_out(project, targets.with_block().filter(|(name, _)| !placement.contains_key(*name)))?;
    doc.remove_union_marks(project)?;
    targets.unusable().for_each(|(name, error)| doc.leave_alone(name, error));
    doc.warn_of_readers(&readership, &placement);
    for entry in catalog.own().iter().filter(|entry| entry.invalid.is_some()) {
        let message =
            format!("{} is broken, so the block says nothing of it; run `ctx check`", entry.path);
        doc.warnings.push(Warning::new("invalid_page", message));
    }
    if rendered.left_out > 0 {
        let message =
            format!("{} of the least strict rules did not fit into the block", rendered.left_out);
        doc.warnings.push(Warning::new("rules_left_out", message));
    }
    Ok(doc)
}

/// Takes every block out again.
pub fn remove(project: &Project, registry: &Registry, dry_run: bool) -> Result<RenderDoc> {
    let targets = Targets::read(project, registry);
    let mut doc = RenderDoc { dry_run, ..Default::default() };
    doc.take_out(project, targets.with_block())?;
    doc.remove_union_marks(project)?;
    let may_hold_a_block =
        |name: &str| wiring::mentions(&project.checkout().join(name), &["contexo:"]) != Some(false);
    for (name, error) in targets.unusable().filter(|(name, _)| may_hold_a_block(name)) {
        doc.leave_alone(name, error);
    }
    Ok(doc)
}

/// The blocks that no longer say what the pages do. The order of lines is free, since whoever
/// resolves a conflict may keep both sides.
pub fn outdated_blocks(project: &Project, registry: &Registry, catalog: &Catalog) -> Vec<Problem> {
    let targets = Targets::read(project, registry);
    // Most projects have no block, and rendering reads every page.
    let expected = LazyCell::new(|| lines::render(catalog, |origin| targets.original(origin)).body);
    let said = |body: &str| {
        let lines = body
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with(POINTER));
        lines.map(str::to_owned).collect::<BTreeSet<_>>()
    };
    let current = targets.current();
    let drifted = targets.with_block().filter_map(|(name, file)| {
        let (line, body) = file.block.as_ref().filter(|_| current[name] == Content::Rules)?;
        let message = "the rendered block differs from the pages; run `ctx render`";
        (said(body) != said(&expected))
            .then(|| Problem::new(Kind::RenderDrift, name, *line, message))
    });
    let broken = targets.unusable().filter(|(_, error)| error.code == Code::Conflict);
    let broken =
        broken.map(|(name, error)| Problem::new(Kind::RenderDrift, name, None, &error.message));
    let marked = union_marks(project).map(|file| {
        let message = "`merge=union` hides conflicts in your own text; `ctx render` takes it out";
        Problem::new(Kind::RenderDrift, ATTRIBUTES, file.block.map(|(line, _)| line), message)
    });
    drifted.chain(broken).chain(marked).collect()
}

/// `.gitattributes`, if it has the block in which earlier releases marked the rendered files.
fn union_marks(project: &Project) -> Option<MarkedFile> {
    let path = project.checkout().join(ATTRIBUTES);
    let file = MarkedFile::read(path, Markers::comment("rendered files"), "").logged()?;
    (file.block.is_some() && !file.path.is_symlink()).then_some(file)
}

fn readership<'a>(
    project: &Project,
    registry: &'a Registry,
    targets: &Targets,
    named: &[&Adapter],
    current: &Placement,
) -> Readership<'a> {
    let files = targets.without_blocks();
    let reader = |adapter: &'a Adapter| {
        let reads = &adapter.manifest.wiring.instructions;
        let own_files = placement::files_of(reads);
        let is_used = || {
            own_files.first().is_some_and(|own| files[own].exists)
                || Location::of(project, Scope::Project)
                    .is_ok_and(|here| wiring::is_wired(adapter, &here, &Part::BOTH))
        };
        let wanted = if named.is_empty() {
            is_used()
        } else {
            named.iter().any(|named| named.id == adapter.id)
        };
        Reader { name: &adapter.id, reads, wanted }
    };
    let mut readership = Readership { readers: registry.all().iter().map(reader).collect(), files };
    let nobody = current.is_empty()
        && named.is_empty()
        && readership.readers.iter().all(|reader| !reader.wanted);
    let common = readership.most_read_file().filter(|_| nobody);
    let served = |reader: &Reader| {
        readership.copies(reader, current) > 0
            || (nobody && placement::files_of(reader.reads).first() == common.as_ref())
    };
    let served: Vec<bool> = readership.readers.iter().map(served).collect();
    readership.readers.iter_mut().zip(served).for_each(|(reader, served)| reader.wanted |= served);
    readership
}

/// Some agent may have no other file than one that hides a neighbour from a third.
fn pointers(readership: &Readership, placement: &Placement, name: &str) -> String {
    let alone: Placement = placement
        .iter()
        .filter(|(file, _)| *file == name)
        .map(|(file, content)| (file.clone(), content.clone()))
        .collect();
    let hidden: BTreeSet<String> = readership.hidden(&alone).map(|(_, file)| file).collect();
    hidden.iter().map(|file| format!("{POINTER} `{file}`, unless you already have.\n\n")).collect()
}

impl RenderDoc {
    fn put(
        &mut self,
        name: &str,
        file: &MarkedFile,
        body: &str,
        read_by: Vec<String>,
    ) -> Result<()> {
        let refusal = files::refuse_read_only(&file.path, name);
        match (file.put(body, file.text.len(), self.dry_run || refusal.is_err())?, refusal) {
            (Change::Updated, Err(error)) => self.leave_alone(name, &error),
            (change, _) => self.list(name, file, change, read_by),
        }
        Ok(())
    }

    fn list(&mut self, name: &str, file: &MarkedFile, change: Change, read_by: Vec<String>) {
        let (path, goes_whole) = (name.to_owned(), file.goes_whole());
        self.files.push(RenderedFile { path, change, read_by, goes_whole });
    }

    /// A read-only file stops no other, and a preview names it too.
    fn leave_alone(&mut self, name: &str, cause: &Error) {
        self.warnings.push(Warning::new("file_left_alone", &cause.message).about([name]));
    }

    fn take_out<'a>(
        &mut self,
        project: &Project,
        files: impl Iterator<Item = (&'a String, &'a MarkedFile)>,
    ) -> Result<()> {
        for (name, file) in files {
            if let Err(error) = files::refuse_read_only(&file.path, name) {
                self.leave_alone(name, &error);
                continue;
            }
            if !self.dry_run {
                file.remove(project.checkout())?;
            }
            self.list(name, file, Change::Removed, Vec::new());
        }
        Ok(())
    }

    fn remove_union_marks(&mut self, project: &Project) -> Result<()> {
        let name = ATTRIBUTES.to_owned();
        self.take_out(project, union_marks(project).iter().map(|file| (&name, file)))
    }

    fn warn_of_readers(&mut self, readership: &Readership, placement: &Placement) {
        for reader in readership.readers.iter().filter(|reader| reader.wanted) {
            let (code, problem) = match readership.copies(reader, placement) {
                0 => ("agent_not_reached", "has no instruction file that can take the rules"),
                1 => continue,
                _ => (
                    "rules_read_twice",
                    "reads the rules twice, since other agents need both files",
                ),
            };
            self.warnings.push(Warning::new(code, format!("{} {problem}", reader.name)));
        }
        for (reader, file) in readership.hidden(placement).filter(|(reader, _)| reader.wanted) {
            let message = format!(
                "{} no longer loads {file} by itself; the block tells it to read that file",
                reader.name
            );
            self.warnings.push(Warning::new("file_hidden", message));
        }
    }
}
