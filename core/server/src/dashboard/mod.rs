//! The views of a set of pages, rendered on the server. They need no script, and are the same for
//! a team's repository and a local project.

mod attention;
mod browse;
mod edit;
mod filters;
mod frame;
mod history;
mod map;
mod map_layout;
pub mod markdown;
mod page;
pub mod parts;
mod site;
mod timeline;

use axum::Router;
use axum::http::Method;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::routing::get;
use ctx_base::{Code, Error, Result};
pub use frame::{Frame, Screen, Tab, Viewer};
pub use site::{Home, Site};

use crate::web::Incoming;

pub type View = fn(&Site, &Incoming) -> Result<Screen>;

pub const VIEWS: [(&str, View); 9] = [
    ("/repos/{repo}", browse::pages),
    ("/repos/{repo}/search", browse::search),
    ("/repos/{repo}/page/{*path}", page::show),
    ("/repos/{repo}/history/{*path}", history::revisions),
    ("/repos/{repo}/diff/{*path}", history::diff),
    ("/repos/{repo}/timeline", timeline::show),
    ("/repos/{repo}/map", map::show),
    ("/repos/{repo}/attention", attention::show),
    ("/repos/{repo}/review/{*path}", edit::proposal),
];

/// These are for people who may write.
pub const EDITS: [(Method, &str, View); 3] = [
    (Method::GET, "/repos/{repo}/edit/{*path}", edit::form),
    (Method::POST, "/repos/{repo}/edit/{*path}", edit::save),
    (Method::POST, "/repos/{repo}/review/{*path}", edit::decide),
];

/// The stylesheet and the icon. They are public, since the sign-in screen needs them.
pub fn assets() -> Router {
    const STYLE: &str =
        concat!(include_str!("../../assets/base.css"), include_str!("../../assets/screens.css"));
    let asset = |kind: &'static str, content: &'static str| {
        get(
            move || async move { ([(CONTENT_TYPE, kind), (CACHE_CONTROL, "max-age=3600")], content) },
        )
    };
    Router::new()
        .route("/assets/style.css", asset("text/css; charset=utf-8", STYLE))
        .route("/assets/icon.svg", asset("image/svg+xml", include_str!("../../assets/icon.svg")))
}

pub fn nothing_here() -> Error {
    Error::new(Code::NotFound, "there is nothing at this address")
}
