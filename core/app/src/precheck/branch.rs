//! `ctx check --base`: the rules on content, applied to all that a branch has changed.

use ctx_base::{Error, Logged, Result, files, text};
use ctx_knowledge::Project;
use ctx_knowledge::catalog::Catalog;
use ctx_knowledge::check::{CheckDoc, Kind, Problem};
use ctx_knowledge::git::work_tree;
use ctx_knowledge::page::Action;
use ctx_rules::gate::diff::ContentRules;
use ctx_rules::gate::{MAX_FILE_BYTES, rules_in_force};
use ctx_runtime::registry::Registry;
use ctx_runtime::render::Markers;

/// The check of the pages, and of what the files on disk have gained since the branch left `base`.
pub fn check(project: &Project, registry: &Registry, base: &str) -> Result<CheckDoc> {
    let root = project.checkout();
    let fork = work_tree::ask(root, &["merge-base", "--", base, "HEAD"]).map_err(|_| {
        let message = format!(
            "`{base}` is not a branch or commit that shares history with HEAD; a shallow clone has to fetch it first"
        );
        Error::usage(message).advise("git branch --all")
    })?;
    let mut doc = crate::pages::check(project, registry)?;
    let pages = rules_in_force(project, &Catalog::load(project)?);
    let rules = ContentRules::of(&pages);
    for (old_path, path) in
        changed_files(project, &fork)?.into_iter().filter(|(_, path)| rules.covers(path))
    {
        let after = files::read(&root.join(&path), MAX_FILE_BYTES).logged().flatten();
        let after = text::plain(&after.unwrap_or_default());
        // Few files hold the text at all, and only those are worth a call to git.
        if rules.additions(&path, "", &after).is_empty() {
            continue;
        }
        let before = old_path
            .map(|old| work_tree::ask(root, &["cat-file", "blob", &format!("{fork}:./{old}")]));
        let before = text::plain(before.transpose()?.unwrap_or_default().as_bytes());
        // The block that `ctx render` writes quotes the rules.
        let block = Markers::markdown().body(&after).ok().flatten();
        let rendered = block.map_or(0..0, |(line, body)| line..line + body.lines().count() + 1);
        for added in
            rules.additions(&path, &before, &after).iter().filter(|it| !rendered.contains(&it.line))
        {
            let list =
                if added.action == Action::Block { &mut doc.problems } else { &mut doc.warnings };
            list.push(Problem::new(Kind::BrokenRule, &path, added.line, &added.message));
        }
    }
    Ok(doc)
}

/// Each file that is new or differs, with the path that it had at `fork`.
fn changed_files(project: &Project, fork: &str) -> Result<Vec<(Option<String>, String)>> {
    let names = |arguments: &[&str]| work_tree::names(project.checkout(), arguments);
    let diff = [
        "diff",
        "--name-status",
        "--find-renames",
        "--diff-filter=AMRT",
        "--relative",
        "-z",
        fork,
        "--",
    ];
    let (mut fields, mut changed) = (names(&diff)?.into_iter(), Vec::new());
    while let Some((status, first)) = fields.next().zip(fields.next()) {
        let renamed = status.starts_with('R').then(|| fields.next()).flatten();
        changed.push(((status != "A").then(|| first.clone()), renamed.unwrap_or(first)));
    }
    let untracked = names(&["ls-files", "--others", "--exclude-standard", "-z"])?;
    changed.extend(untracked.into_iter().map(|path| (None, path)));
    Ok(changed)
}
