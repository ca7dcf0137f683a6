//! `ctx_read`.

use ctx_app::pages;
use ctx_base::Result;
use ctx_knowledge::catalog::{Catalog, listing};
use ctx_knowledge::page::PageType;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Access, Call, Tool, given};
use ctx_app::conflicts::drift_notice;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "ctx_read",
            "Read a team page by slug or path. Without one, list all pages.",
            Access::Reads,
            read,
        )
        .online(),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct ReadArgs {
    #[serde(alias = "path")]
    slug: Option<String>,
    #[serde(rename = "type")]
    page_type: Option<PageType>,
}

fn read(call: &Call, args: ReadArgs) -> Result<String> {
    match given(args.slug) {
        Some(slug) => page(call, &slug, args.page_type),
        None => Ok(listing::index(&Catalog::load(&call.project)?)),
    }
}

pub fn page(call: &Call, name: &str, page_type: Option<PageType>) -> Result<String> {
    let page = pages::read(&call.project, name, page_type)?;
    Ok(drift_notice(&call.project, &page.path).unwrap_or_default() + &page.text)
}
