//! `index.md` and `tags.md`: the pages by type and by tag, for people and agents to skim.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::PathBuf;

use ctx_base::{Logged, files, text, threads};

use super::{Catalog, Entry, Summary};
use crate::Project;
use crate::page::{PageType, Status};

const DERIVED: &str = "Derived from the pages by ctx; an edit here is lost.";

/// Of every page that holds here. The two files in the project list only its own.
pub fn index(catalog: &Catalog) -> String {
    index_of(catalog, catalog.entries())
}

fn index_of(catalog: &Catalog, entries: &[Entry]) -> String {
    let mut index = format!("# Knowledge index\n\n{DERIVED}\n");
    let statuses = catalog.statuses();
    for page_type in PageType::ALL {
        let entries = entries.iter().filter(|entry| entry.path.page_type() == page_type);
        let mut pages = entries.filter_map(Entry::page).peekable();
        if pages.peek().is_some() {
            index += &format!("\n## {}\n\n", page_type.folder());
        }
        for (path, summary) in pages {
            index +=
                &format!("- [{}]({path})", summary.title.replace('[', "\\[").replace(']', "\\]"));
            let status = statuses.of(path, summary.meta.status);
            if status != Status::Active {
                index += &format!(" ({})", status.name());
            }
            if let Some(reason) = &summary.meta.reasoning_summary {
                index += &format!(": {}", text::one_line(reason, 200));
            }
            index.push('\n');
        }
    }
    index
}

pub fn tags(catalog: &Catalog) -> String {
    tags_of(catalog.entries())
}

fn tags_of(entries: &[Entry]) -> String {
    let mut by_tag = BTreeMap::<_, Vec<_>>::new();
    for (path, summary) in entries.iter().filter_map(Entry::page) {
        for tag in &summary.meta.tags {
            by_tag.entry(text::one_line(tag, 80).to_lowercase()).or_default().push(path);
        }
    }
    let mut tags = format!("# Tags\n\n{DERIVED}\n");
    tags.extend((!by_tag.is_empty()).then_some('\n'));
    for (tag, paths) in by_tag {
        let links: Vec<_> = paths.iter().map(|path| format!("[{}]({path})", path.slug())).collect();
        let _ = writeln!(tags, "- {tag}: {}", links.join(", "));
    }
    tags
}

/// All that the two files show of a page, so that an edit to the rest need not rewrite them.
pub(super) fn line_of(entry: &Entry) -> Option<impl PartialEq> {
    let Summary { title, meta, .. } = entry.summary()?;
    Some((title, meta.status, meta.supersedes, meta.reasoning_summary, meta.tags))
}

/// Writes both files when the pages changed or one is missing. A read-only project goes without.
pub(super) fn refresh(project: &Project, catalog: &Catalog, pages_changed: bool) {
    let due = |name| Some(project.dir().join(name)).filter(|file| pages_changed || !file.exists());
    let write = |file: Option<PathBuf>, render: fn(&Catalog) -> String| {
        file.and_then(|file| files::write_derived(&file, render(catalog)).logged());
    };
    match (due("index.md"), due("tags.md")) {
        (None, None) => {}
        (for_index, for_tags) => {
            threads::both(
                || write(for_index, |catalog| index_of(catalog, catalog.own())),
                || write(for_tags, |catalog| tags_of(catalog.own())),
            );
        }
    }
}
