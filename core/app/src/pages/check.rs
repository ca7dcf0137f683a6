//! The whole of `ctx check`: the pages, and what the gate and `ctx render` make of them.

use ctx_base::Result;
use ctx_knowledge::catalog::{Catalog, Entry};
use ctx_knowledge::check::{self, CheckDoc, Kind, Problem};
use ctx_knowledge::project::CONFIG_FILE;
use ctx_knowledge::{Project, sync};
use ctx_rules::gate;
use ctx_runtime::registry::Registry;
use ctx_runtime::render;

pub fn check(project: &Project, registry: &Registry) -> Result<CheckDoc> {
    let catalog = Catalog::load(project)?;
    let mut doc = check::check(project, &catalog);
    let has_rules = |entry: &&Entry| entry.hints().is_some_and(|hints| hints.has_rules);
    for (path, page) in catalog.own().iter().filter(has_rules).filter_map(Entry::page) {
        let unusable = page.meta.rules.iter().filter_map(gate::rule_problem);
        doc.problems.extend(
            unusable.map(|cause| Problem::in_page(Kind::InvalidPage, path.as_str(), None, &cause)),
        );
    }
    doc.problems.extend(render::outdated_blocks(project, registry, &catalog));
    for unknown in project.unknown_settings() {
        let file = project.relative(project.root(), unknown.paths.concat().as_ref());
        let file = file.unwrap_or_else(|| unknown.paths.concat());
        doc.warnings.push(Problem::new(Kind::UnknownSetting, &file, None, &unknown.message));
    }
    for name in sync::never_pulled(project) {
        let message = format!(
            "the followed pages of {name} are not here, so links cannot be checked; run `ctx init`"
        );
        doc.warnings.push(Problem::in_page(Kind::BrokenLink, CONFIG_FILE, None, &message));
        doc.warnings.extend(doc.problems.extract_if(.., |it| it.code == Kind::BrokenLink));
    }
    doc.problems.sort();
    Ok(doc)
}
