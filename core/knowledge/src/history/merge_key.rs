//! Joins two edits of one front-matter key.

use std::collections::HashSet;

use ctx_base::Logged;
use ctx_base::time::Time;
use serde_json::Value;

use super::merge::{merge_lines, pick};
use super::outline::Part;
use crate::page::{Edit, Meta, comments_in};

/// Keys that every write stamps anew, so that two edits always differ in them.
const STAMPS: [&str; 4] = ["author", "agent", "parent_sha", "verified"];

pub(super) fn join_field(base: Option<&Part>, ours: &Part, theirs: &Part) -> Option<String> {
    let time = |part: &Part| part.value.as_ref()?.as_str()?.parse::<Time>().ok();
    let before = base.and_then(|base| base.value.as_ref());
    let value = match (ours.name.as_str(), &ours.value, &theirs.value) {
        ("updated", ..) => {
            if time(theirs) > time(ours) { &theirs.value } else { &ours.value }.clone()
        }
        ("created", ..) => {
            if time(theirs) < time(ours) { &theirs.value } else { &ours.value }.clone()
        }
        (key, ..) if STAMPS.contains(&key) => ours.value.clone(),
        (_, Some(Value::Array(_)), Some(Value::Array(_)) | None)
        | (_, None, Some(Value::Array(_))) => {
            let [before, mine, other] = [before, ours.value.as_ref(), theirs.value.as_ref()]
                .map(|value| value.and_then(Value::as_array).map_or(&[][..], Vec::as_slice));
            let items = join_lists(before, mine, other)?;
            let stays_empty = items.is_empty() && (ours.value.is_none() || theirs.value.is_none());
            (!stays_empty).then(|| items.into())
        }
        (_, mine, other) => pick(before, mine.as_ref(), other.as_ref())?.cloned(),
    };
    // The lines that are kept must hold every comment that either side wrote.
    let keeps_comments_of = |kept: &Part, other: &Part| {
        comments_in(other.text).all(|comment| {
            kept.text.contains(comment) || base.is_some_and(|base| base.text.contains(comment))
        })
    };
    let sides = if value == theirs.value {
        [(theirs, ours), (ours, theirs)]
    } else {
        [(ours, theirs), (theirs, ours)]
    };
    let mut sides = sides.into_iter().filter(|(kept, _)| !kept.text.is_empty() || value.is_none());
    let (kept, _) = sides.find(|(kept, other)| keeps_comments_of(kept, other))?;
    if kept.value == value {
        return Some(kept.text.to_owned());
    }
    if !can_be_written_anew(kept, value.as_ref()) {
        return merge_lines(base?.text, ours.text, theirs.text);
    }
    let alone = format!("---\n{}---\n", kept.text);
    let edited = Edit::default().set(&kept.name, value).apply(alone.as_bytes()).logged()?;
    Some(str::from_utf8(&edited).ok()?.strip_prefix("---\n")?.strip_suffix("---\n")?.to_owned())
}

/// Reading folds the case of keys and takes numbers as texts. That means nothing to our own keys,
/// but another tool's would come out changed.
fn can_be_written_anew(field: &Part, value: Option<&Value>) -> bool {
    let name = field.name.as_str();
    let is_word = |item: &Value| {
        item.as_str().is_some_and(|text| serde_json::from_str::<Value>(text).is_err())
    };
    let is_words = value.and_then(Value::as_array).is_some_and(|items| items.iter().all(is_word));
    Meta::default().list(name).is_some()
        || matches!(name, "rules" | "links")
        || (is_words && field.text.starts_with(name))
}

/// As sets: what either side removed goes, and what either added stays.
fn join_lists(base: &[Value], ours: &[Value], theirs: &[Value]) -> Option<Vec<Value>> {
    let [in_base, in_ours, in_theirs] = [base, ours, theirs].map(HashSet::<&Value>::from_iter);
    // A record, such as a rule, that both sides replaced was edited twice.
    let both_replaced = |item: &Value| !in_ours.contains(item) && !in_theirs.contains(item);
    let adds = |side: &[Value]| side.iter().any(|item| !in_base.contains(item));
    let differ = in_ours != in_theirs && (adds(ours) || adds(theirs));
    if differ && base.iter().any(|item| item.is_object() && both_replaced(item)) {
        return None;
    }
    let kept = ours.iter().filter(|item| in_theirs.contains(item) || !in_base.contains(item));
    let added = theirs.iter().filter(|item| !in_base.contains(item) && !in_ours.contains(item));
    Some(kept.chain(added).cloned().collect())
}
