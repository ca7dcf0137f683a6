//! `ctx_read`.

use ctx_app::pages;
use ctx_base::Result;
use ctx_knowledge::page::PageType;
use schemars::JsonSchema;
use serde::Deserialize;

use super::tool::first_part;
use super::{Call, given};
use ctx_app::conflicts::remote_change_notice;

const MAX_PAGE_PART_BYTES: usize = 32_000;
const MAX_INDEX_PART_BYTES: usize = 12_000;

/// Read a team page by slug or path. Without one, list the pages.
#[derive(Deserialize, JsonSchema)]
pub struct ReadArgs {
    #[serde(alias = "path")]
    slug: Option<String>,
    #[serde(rename = "type")]
    page_type: Option<PageType>,
    #[serde(default)]
    offset: usize,
}

pub fn read(call: &Call, args: ReadArgs) -> Result<String> {
    match given(args.slug) {
        Some(slug) => {
            let advice = "Read all of it before you write its body.";
            Ok(part(&page(call, &slug, args.page_type)?, args.offset, MAX_PAGE_PART_BYTES, advice))
        }
        None => {
            let index = pages::index(&call.project)?;
            Ok(part(&index, args.offset, MAX_INDEX_PART_BYTES, "ctx_search finds a page sooner."))
        }
    }
}

fn part(text: &str, offset: usize, max_bytes: usize, advice: &str) -> String {
    let start = text.floor_char_boundary(offset);
    let part = first_part(&text[start..], max_bytes);
    match (start + part.len(), text.len()) {
        (end, all) if end == all => part.to_owned(),
        (end, all) => format!(
            "{part}\n[Cut at {end} of {all} bytes. For more, call ctx_read again with offset={end}. {advice}]"
        ),
    }
}

pub fn page(call: &Call, name: &str, page_type: Option<PageType>) -> Result<String> {
    let page = pages::read(&call.project, name, page_type)?;
    let notice = match page.path.origin().label() {
        Some(origin) => Some(format!("[This page is {origin}.]\n")),
        None => remote_change_notice(&call.project, &page.path),
    };
    Ok(notice.unwrap_or_default() + &page.text)
}
