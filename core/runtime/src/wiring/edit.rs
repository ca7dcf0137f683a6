//! Decides a file's new text. Nothing here touches the disk.

use ctx_base::text::sha256;
use serde_json::Value;

use super::command::SCRIPT_MARK;
use super::entry::{Content, Entry, Found, Renewal};
use super::ignore;
use super::receipt::{AddedKey, Origin, Receipt};
use super::splice::{Document, Problem, keys};
use super::target::Target;

#[derive(Debug)]
pub struct Edited {
    /// `None` for a file that is not to exist.
    pub text: Option<String>,
    /// Why an entry was left as it is.
    pub note: Option<String>,
}

impl Edited {
    fn new(text: Option<String>, is_tuned: bool) -> Self {
        Self {
            text,
            note: is_tuned
                .then(|| "ctx's entry was customized, so it was left as it is".to_owned()),
        }
    }
}

pub fn install(
    target: &Target,
    before: Option<&str>,
    receipt: &mut Receipt,
) -> Result<Edited, Problem> {
    if before.is_none() {
        receipt.start_over(Origin::Absent);
    }
    let edited = match target.entries.first().map(|entry| &entry.content) {
        Some(Content::Script(script)) => install_script(script, before, &target.entries)?,
        Some(Content::Ignore(_)) => {
            Edited::new(Some(edit_ignore_list(target, before, ignore::add)), false)
        }
        _ => install_entries(target, before, receipt)?,
    };
    receipt.format = Some(target.format);
    for entry in &target.entries {
        if !receipt.entries.contains(entry) {
            receipt.entries.push(entry.clone());
        }
    }
    Ok(edited)
}

/// Takes out the target's entries. `receipt` has only those of the agents that stay.
pub fn uninstall(target: &Target, before: &str, receipt: &mut Receipt) -> Result<Edited, Problem> {
    Ok(match target.entries.first().map(|entry| &entry.content) {
        Some(Content::Script(_)) if has_script(&target.entries, before) => Edited::new(None, false),
        Some(Content::Script(_)) => {
            Edited::new(Some(before.to_owned()), before.contains(SCRIPT_MARK))
        }
        Some(Content::Ignore(_)) => {
            let list = edit_ignore_list(target, Some(before), ignore::remove);
            Edited::new(
                Some(list).filter(|list| !list.is_empty() || receipt.origin != Origin::Absent),
                false,
            )
        }
        _ => uninstall_entries(target, before, receipt)?,
    })
}

/// Whether the text is our script, of this or an earlier version, as it was installed.
pub fn has_script(entries: &[Entry], text: &str) -> bool {
    entries.iter().any(|entry| entry.is_script(text) || entry.is_former_script(text))
}

fn install_script(
    script: &str,
    before: Option<&str>,
    entries: &[Entry],
) -> Result<Edited, Problem> {
    match before {
        Some(text) if entries.iter().any(|entry| entry.is_script(text)) => {
            Ok(Edited::new(Some(text.to_owned()), false))
        }
        Some(text) if has_script(entries, text) => Ok(Edited::new(Some(script.to_owned()), false)),
        Some(text) if text.contains(SCRIPT_MARK) => Ok(Edited::new(Some(text.to_owned()), true)),
        Some(_) => Err(Problem {
            line: 1,
            message: "a script that ctx did not write already has this name".to_owned(),
        }),
        None => Ok(Edited::new(Some(script.to_owned()), false)),
    }
}

fn edit_ignore_list(target: &Target, list: Option<&str>, edit: fn(&str, &str) -> String) -> String {
    target.entries.iter().fold(list.unwrap_or_default().to_owned(), |list, entry| {
        match &entry.content {
            Content::Ignore(pattern) => edit(&list, pattern),
            _ => list,
        }
    })
}

fn install_entries(
    target: &Target,
    before: Option<&str>,
    receipt: &mut Receipt,
) -> Result<Edited, Problem> {
    let mut document = Document::parse(target.format, before.unwrap_or_default().to_owned())?;
    let has_ours =
        |entries: &[Entry]| entries.iter().any(|entry| !entry.find(&document).is_empty());
    if before.is_some() && !has_ours(&target.entries) && !has_ours(&receipt.entries) {
        receipt.start_over(if document.is_blank() { Origin::Blank } else { Origin::Settings });
    }
    let original = document.clone();
    let mut is_tuned = false;
    for entry in &target.entries {
        let found = entry.find(&document);
        is_tuned |= found.iter().any(|found| found.removable.is_none());
        for found in &found {
            if let Some(Renewal::Update(path, value)) = &found.renewal {
                document.update(path, value)?;
            }
        }
        let is_missing = found.iter().all(Found::moves);
        let Some((path, value)) = entry.insertion(&document).filter(|_| is_missing) else {
            continue;
        };
        let was_empty = original
            .empty_container_on(&path)
            .filter(|was_empty| !receipt.empty_containers.contains(was_empty));
        receipt.empty_containers.extend(was_empty);
        for (key, required) in &target.requires {
            if document.get(&keys([key])).is_none() {
                let beside = path[0].clone();
                let hash = hash_of(original.get(&path[..1]));
                receipt.added_keys.push(AddedKey { key: key.clone(), beside, hash });
                document.insert(&keys([key]), required)?;
            }
        }
        document.insert(&path, value)?;
    }
    // Last, so that no table is emptied and pruned on the way.
    for entry in &target.entries {
        take_out(&mut document, entry, Found::moves, receipt)?;
    }
    Ok(Edited::new(Some(document.text().to_owned()), is_tuned))
}

fn uninstall_entries(
    target: &Target,
    before: &str,
    receipt: &mut Receipt,
) -> Result<Edited, Problem> {
    let mut document = Document::parse(target.format, before.to_owned())?;
    let user_of =
        |entry: &Entry| receipt.entries.iter().find(|other| other.shares_place_with(entry));
    let shared_with = target.entries.iter().find_map(user_of).map(|other| other.agent.clone());
    let leaving: Vec<_> = target.entries.iter().filter(|entry| user_of(entry).is_none()).collect();
    for entry in &leaving {
        take_out(&mut document, entry, |_| true, receipt)?;
    }
    let is_tuned = leaving.iter().any(|entry| !entry.find(&document).is_empty());
    let text = if document.text() == before {
        Some(before.to_owned())
    } else {
        remains(document, target, receipt)?
    };
    let mut edited = Edited::new(text, is_tuned);
    if let Some(agent) = shared_with {
        edited.note = Some(format!("the server stays, because {agent} uses it too"));
    }
    Ok(edited)
}

fn take_out(
    document: &mut Document,
    entry: &Entry,
    is_meant: fn(&Found) -> bool,
    receipt: &Receipt,
) -> Result<(), Problem> {
    let next = |document: &Document| {
        entry.find(document).into_iter().filter(is_meant).find_map(|found| found.removable)
    };
    while let Some(path) = next(document) {
        document.remove(&path)?;
        document.prune(&path, &receipt.empty_containers);
    }
    Ok(())
}

/// Takes out what was only there for our entries: required keys, the root, the file itself.
fn remains(
    mut document: Document,
    target: &Target,
    receipt: &mut Receipt,
) -> Result<Option<String>, Problem> {
    let is_unneeded = |added: &mut AddedKey| {
        hash_of(document.get(std::slice::from_ref(&added.beside))) == added.hash
    };
    let mut unneeded: Vec<_> =
        receipt.added_keys.extract_if(.., is_unneeded).map(|added| added.key).collect();
    let top_keys: Vec<_> = document
        .get(&[])
        .and_then(Value::as_object)
        .into_iter()
        .flatten()
        .map(|(key, _)| key.clone())
        .collect();
    if receipt.origin != Origin::Settings
        && top_keys.iter().all(|key| target.requires.contains_key(key))
    {
        unneeded = top_keys;
    }
    for path in unneeded.iter().map(|key| keys([key])) {
        if document.get(&path).is_some() {
            document.remove(&path)?;
            document.prune(&path, &receipt.empty_containers);
        }
    }
    Ok(match (receipt.origin, document.without_root()) {
        (Origin::Blank, Some(rest)) => Some(rest),
        (Origin::Absent | Origin::Unknown, Some(rest)) if rest.trim().is_empty() => None,
        _ => Some(document.text().to_owned()),
    })
}

fn hash_of(value: Option<&Value>) -> String {
    sha256(value.map(Value::to_string).unwrap_or_default())
}
