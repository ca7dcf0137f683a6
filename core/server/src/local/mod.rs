//! `ctx ui`: the dashboard for the project on this machine. Other users of the machine can reach
//! loopback too, so a browser gets in only with a key that works once.
//!
//! Browsers send a host's cookies to all of its ports. So every screen lies below a random path,
//! and the cookie is limited to that path: another port is never sent it.

mod journal;
mod stats;

use std::sync::{Arc, Mutex};

use axum::http::Method;
use axum::response::Response;
use axum::routing::{MethodFilter, on};
use ctx_app::pages::SnapshotCache;
use ctx_app::request;
use ctx_base::threads::lock;
use ctx_base::{Code, Error, Result};
use ctx_knowledge::Project;
use ctx_knowledge::credentials::RepoId;
use ctx_plugin_api::BuiltIn;

use crate::client::remote::default_repo;
use crate::dashboard::{self, Frame, Home, Screen, Site, View};
use crate::web::{self, Incoming, reply};
use crate::{Listening, secret};

const COOKIE: &str = "ctx_ui";
const COOKIE_SECONDS: i64 = 7 * 24 * 3600;

struct Local {
    project: Project,
    adapters: &'static [BuiltIn],
    tool_list_bytes: usize,
    name: RepoId,
    /// The random id that stands for the project in every address.
    repo: RepoId,
    snapshots: SnapshotCache,
    unused_key: Mutex<Option<String>>,
    cookie: String,
}

#[derive(Clone, Copy)]
enum Handler {
    Start,
    Pages(View),
    /// A screen that only `ctx ui` has.
    Own(fn(&Local, &Incoming) -> Result<Screen>),
}

/// Takes the port, and gives the address to open, with its key.
pub fn bind(
    project: Project,
    adapters: &'static [BuiltIn],
    tool_list_bytes: usize,
    port: u16,
) -> Result<(Listening, String)> {
    let key = secret::generate("")?;
    let local = Arc::new(Local {
        name: default_repo(&project)?,
        repo: hex::encode(secret::random_bytes::<16>()?).parse()?,
        project,
        adapters,
        tool_list_bytes,
        snapshots: SnapshotCache::default(),
        unused_key: Mutex::new(Some(key.clone())),
        cookie: secret::generate("")?,
    });
    let serve_with = |method: Method, handler: Handler| {
        let local = Arc::clone(&local);
        on(MethodFilter::try_from(method).unwrap_or(MethodFilter::GET), move |request: Incoming| {
            web::answer(move || local.respond(&request, handler))
        })
    };
    let serve = |handler| serve_with(Method::GET, handler);
    let nothing = Handler::Own(|_, _| Err(dashboard::nothing_here()));
    let mut router = dashboard::assets()
        .route("/", serve(Handler::Start))
        .route("/repos/{repo}/stats", serve(Handler::Own(stats::show)))
        .route("/repos/{repo}/journal", serve(Handler::Own(journal::conversations)))
        .route("/repos/{repo}/journal/{id}", serve(Handler::Own(journal::conversation)))
        .route("/repos/{repo}/{*rest}", serve(nothing))
        .fallback_service(serve(nothing));
    for (path, view) in dashboard::VIEWS {
        router = router.route(path, serve(Handler::Pages(view)));
    }
    for (method, path, view) in dashboard::EDITS {
        router = router.route(path, serve_with(method, Handler::Pages(view)));
    }
    let listening = Listening::bind(&format!("127.0.0.1:{port}"), router)?;
    let url = format!("http://{}/?key={key}", listening.address());
    Ok((listening, url))
}

impl Local {
    fn respond(&self, request: &Incoming, handler: Handler) -> Response {
        let mut frame = Frame::default();
        let is_in = secret::same(request.param("repo"), self.repo.as_str())
            && request.cookie(COOKIE).is_some_and(|cookie| secret::same(cookie, &self.cookie));
        // Only the start hands out the cookie, so anywhere else the key would be wasted.
        if !(is_in || matches!(handler, Handler::Start) && self.spend_key(request)) {
            let message = "the address of this dashboard lets one browser in, once; start it again for a new one";
            return frame.show_error(&Error::new(Code::NotAuthenticated, message).advise("ctx ui"));
        }
        (frame.repo, frame.local_project) = (Some(self.repo.clone()), Some(self.name.clone()));
        let form_key = secret::hash(&format!("form {}", self.cookie));
        let screen = match handler {
            Handler::Start => {
                let path = format!("/repos/{}", self.repo);
                let mut response = reply::redirect(&path);
                reply::set_cookie(&mut response, &path, COOKIE, &self.cookie, COOKIE_SECONDS);
                return response;
            }
            // To a browser, every port of this host is the same site.
            _ if !request.method.is_safe()
                && !secret::same(&request.field("form_key"), &form_key) =>
            {
                Err(Error::new(Code::Forbidden, "this form came from another site; reload it"))
            }
            Handler::Pages(view) => request::serve(self.adapters, &self.project, || {
                let home = Home::Project(&self.project);
                view(
                    &Site::open(self.repo.clone(), home, &self.snapshots, Some(&form_key))?,
                    request,
                )
            }),
            Handler::Own(view) => view(self, request),
        };
        // The only reader is the project's owner, who has no log to look in.
        let in_full = |error: Error| {
            if error.code == Code::Internal { Error { code: Code::Usage, ..error } } else { error }
        };
        screen.map_or_else(|error| frame.show_error(&in_full(error)), |screen| frame.show(screen))
    }

    fn spend_key(&self, request: &Incoming) -> bool {
        let given = request.query("key").unwrap_or_default();
        lock(&self.unused_key).take_if(|key| secret::same(key, &given)).is_some()
    }
}
