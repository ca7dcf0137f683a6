//! The writes that change rules or ctx's own setup without going through `ctx`.

use std::path::Path;

use ctx_base::paths::{resolve_links, slashed};
use ctx_base::system;
use ctx_knowledge::page::{PagePath, PageType};
use ctx_knowledge::project::FOLDER;

use super::pages::{Changes, Pages, UNSEEN};
use crate::gate::change::{Change, saved_text};
use crate::gate::paths::{Extent, Target};
use crate::gate::shell::UNKNOWN;

/// Every hook line and plugin of ours holds these words.
const HOOK_MARK: &str = "hooks run";
/// One of these is in the path of each file that agents keep hooks in.
const HOOK_FILE_WORDS: [&str; 4] = ["hook", "settings", "config", "contexo"];
const MAX_HOOK_FILES: usize = 100;

pub fn rule_changes(pages: &Pages, target: &Target) -> Changes {
    let inside = in_folder(target).filter(|_| *target.change != Change::Same)?;
    let known = inside.split(UNKNOWN).next().unwrap_or_default();
    if let Ok(path) = inside.parse::<PagePath>() {
        return in_page(pages, &path, target);
    }
    if *target.change == Change::Remove || target.extent == Extent::Tree {
        let start =
            if known == inside && !known.is_empty() { format!("{known}/") } else { known.into() };
        let mut removed =
            pages.with_rules().into_iter().filter(|path| path.as_str().starts_with(&start));
        return removed.find_map(|path| pages.removing(&path));
    }
    // Files with unknown names are put where pages lie, or a whole folder is.
    let leads_to_pages = |folder: &str| match known == inside {
        true => Path::new(folder).starts_with(known),
        false => folder.starts_with(known) || known.starts_with(folder),
    };
    let is_harmless = match &*target.change {
        Change::Whole(text) => {
            !text.contains("---") && !text.starts_with(UNKNOWN) && pages.with_rules().is_empty()
        }
        _ => false,
    };
    UNSEEN.filter(|_| {
        !is_harmless && PageType::ALL.map(PageType::folder).into_iter().any(leads_to_pages)
    })
}

fn in_page(pages: &Pages, path: &PagePath, target: &Target) -> Changes {
    let added =
        |pairs: &[(String, String)]| pairs.iter().map(|(_, new)| &**new).collect::<String>();
    match (&*target.change, target.change.versions(&target.absolute)) {
        (Change::Remove, _) => pages.removing(path),
        (_, Some(versions)) if versions.is_exact => {
            pages.writing(path, &versions.after, |meta| meta)
        }
        (Change::Replace(pairs) | Change::Substitute(pairs), _) => {
            pages.touching(path, &added(pairs))
        }
        (Change::Code(code), _) => pages.touching(path, code),
        _ => UNSEEN,
    }
}

/// The rest of a path that leads into `.contexo/`.
fn in_folder(target: &Target) -> Option<String> {
    let path = target.relative.as_deref()?;
    let (first, rest) = path.split_once('/').unwrap_or((path, ""));
    if target.folded(first) != FOLDER {
        return None;
    }
    // Only a slug keeps its letter case, and that is the one of the file on disk.
    let (folders, name) = rest
        .rsplit_once('/')
        .map_or(("", rest), |(_, name)| rest.split_at(rest.len() - name.len()));
    let saved = || {
        let names =
            target.absolute.parent()?.read_dir().ok()?.flatten().map(|file| file.file_name());
        names
            .filter_map(|saved| saved.into_string().ok())
            .find(|saved| saved.eq_ignore_ascii_case(name))
    };
    let name = target.ignores_case.then(saved).flatten().unwrap_or_else(|| name.into());
    Some(target.folded(folders) + &name)
}

/// The team's settings, the private files that hold snoozes, trust and consent, and agents' hooks.
pub fn changes_setup(target: &Target) -> bool {
    if *target.change == Change::Same {
        return false;
    }
    let path = target.folded(&slashed(&target.absolute));
    let is_setting = path.rsplit_once(&format!("/{FOLDER}/")).is_some_and(|(_, inside)| {
        inside == "config.json" || inside.starts_with(".local") || inside.starts_with(".sync")
    });
    let is_private = || {
        let mut folders = [system::data_dir(), system::config_dir()].into_iter().flatten();
        folders.any(|folder| target.absolute.starts_with(resolve_links(&folder)))
    };
    is_setting || path.contains("/ctx") && is_private() || removes_hooks(target)
}

fn removes_hooks(target: &Target) -> bool {
    let may_hold_hooks = |file: &Target| {
        let path = file.shown();
        let is_hidden = path.starts_with('.') || path.contains("/.") || path.contains("\\.");
        is_hidden
            && !path.ends_with(".md")
            && HOOK_FILE_WORDS.iter().any(|word| path.contains(word))
    };
    let loses_hooks = |file: &Target| {
        let count =
            |text: &str| if text.contains("ctx") { text.matches(HOOK_MARK).count() } else { 0 };
        let now = count(&saved_text(&file.absolute));
        let keeps = || {
            file.change
                .versions(&file.absolute)
                .is_some_and(|it| it.is_exact && count(&it.after) >= now)
        };
        now > 0 && !keeps()
    };
    if target.extent != Extent::Tree || !target.absolute.is_dir() {
        return may_hold_hooks(target) && loses_hooks(target);
    }
    let is_hidden = target.relative.as_ref().is_some_and(|path| path.starts_with('.'));
    is_hidden
        && target
            .below(Some(2))
            .filter(may_hold_hooks)
            .take(MAX_HOOK_FILES)
            .any(|file| loses_hooks(&file))
}
