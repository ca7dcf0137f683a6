//! Some agents also run another agent's hooks, so the adapter on a hook's command line need
//! not be the one that is calling.

use ctx_base::Logged;
use ctx_knowledge::Project;
use ctx_plugin_api::BuiltIn;
use ctx_plugin_api::events::Borrowed;
use serde_json::Value;

use super::{Adapter, folders};

/// The agent that sent a payload to the hooks of `owner`, if that was not their owner.
pub fn borrower(
    built_in: &'static [BuiltIn],
    project: Option<&Project>,
    owner: &str,
    sent: &Value,
) -> Option<Adapter> {
    let borrows = |entry: &BuiltIn| serde_json::from_str::<Vec<Borrowed>>(entry.borrows);
    let compiled = built_in.iter().map(|it| (it.id.to_owned(), borrows(it).unwrap_or_default()));
    let external = folders::all(project)
        .into_iter()
        .filter_map(|folder| folder.load(built_in, project).logged());
    let claims = compiled.chain(external.map(|adapter| (adapter.id, adapter.manifest.borrows)));
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let certain = claims.filter_map(|(id, borrows)| {
        let of_owner = borrows.iter().filter(|borrowed| borrowed.hooks_of == owner);
        Some((of_owner.filter_map(|borrowed| borrowed.certainty(sent, is_set)).max()?, id))
    });
    let (_, id) = certain.max()?;
    super::find(built_in, project, &id).logged()
}
