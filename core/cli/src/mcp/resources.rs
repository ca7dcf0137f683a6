//! The read-only `ctx://` resources.

use ctx_app::pages;
use ctx_base::{Code, Error, Result};
use ctx_knowledge::page::{PagePath, PageType};
use rmcp::model::{Resource, ResourceTemplate};
use url::Url;

use super::{Call, read, recall};

pub const MARKDOWN: &str = "text/markdown";

pub fn fixed() -> [Resource; 2] {
    [
        ("ctx://index", "index", "Every page with its title"),
        ("ctx://tags", "tags", "The pages by tag"),
    ]
    .map(|(uri, name, description)| {
        Resource::new(uri, name).with_description(description).with_mime_type(MARKDOWN)
    })
}

pub fn templates() -> Vec<ResourceTemplate> {
    [
        ("ctx://wiki/{slug}", "page", "A concept, entity or analysis page"),
        ("ctx://raw/{slug}", "source", "A source page: how something was worked out"),
        ("ctx://search{?q,type,kind,tag,path,limit}", "search", "Pages and turns, best first"),
    ]
    .map(|(uri, name, description)| {
        ResourceTemplate::new(uri, name).with_description(description).with_mime_type(MARKDOWN)
    })
    .into()
}

pub fn read(call: &Call, uri: &str) -> Result<String> {
    whole_text(call, uri).map(super::tool::bounded)
}

fn whole_text(call: &Call, uri: &str) -> Result<String> {
    let unknown = || {
        Error::new(Code::NotFound, format!("there is no resource `{uri}`; start at ctx://index"))
    };
    let url = Url::parse(uri).ok().filter(|url| url.scheme() == "ctx").ok_or_else(unknown)?;
    let name = url.path().trim_start_matches('/');
    let host = url.host_str().unwrap_or_default();
    // The index links to pages by their paths.
    if let Ok(path) = PagePath::of_any_origin(&format!("{host}/{name}")) {
        return read::page(call, path.as_str(), None);
    }
    match host {
        "index" => pages::index(&call.project),
        "tags" => pages::tags(&call.project),
        "search" => recall::search_resource(call, &url),
        "raw" => read::page(call, name, Some(PageType::Source)),
        "wiki" => read::page(call, pages::find_in_wiki(&call.project, name)?.as_str(), None),
        _ => Err(unknown()),
    }
}
