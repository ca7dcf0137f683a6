//! `ctx ui`: the dashboard for the project on this machine. Other users of the machine can reach
//! loopback too, so a browser gets in only with a key that works once.

mod journal;

use std::sync::{Arc, Mutex};

use axum::response::Response;
use axum::routing::get;
use ctx_base::{Code, Error, Result};
use ctx_knowledge::Project;
use ctx_knowledge::credentials::RepoId;

use crate::client::remote::default_repo;
use crate::dashboard::{self, Frame, Screen, Shelf, Site, View};
use crate::web::{self, Incoming, reply};
use crate::{Listening, lock, secret};

const COOKIE_SECONDS: i64 = 7 * 24 * 3600;

struct Local {
    project: Project,
    repo: RepoId,
    shelf: Shelf,
    unused_key: Mutex<Option<String>>,
    /// Browsers share cookies between ports, so each run has a name of its own.
    cookie_name: String,
    cookie: String,
}

#[derive(Clone, Copy)]
enum Handler {
    Start,
    Pages(View),
    Journal(fn(&Project, &RepoId, &Incoming) -> Result<Screen>),
    Nothing,
}

/// Takes the port, and gives the address to open, with its key.
pub fn bind(project: Project, port: u16) -> Result<(Listening, String)> {
    let key = secret::generate("")?;
    let local = Arc::new(Local {
        repo: default_repo(&project)?,
        project,
        shelf: Shelf::default(),
        unused_key: Mutex::new(Some(key.clone())),
        cookie_name: format!("ctx_ui_{}", hex::encode(secret::random_bytes::<4>()?)),
        cookie: secret::generate("")?,
    });
    let serve = |handler: Handler| {
        let local = Arc::clone(&local);
        get(move |request: Incoming| web::answer(move || local.respond(&request, handler)))
    };
    let mut router = dashboard::assets()
        .route("/", serve(Handler::Start))
        .route("/repos/{repo}/journal", serve(Handler::Journal(journal::conversations)))
        .route("/repos/{repo}/journal/{id}", serve(Handler::Journal(journal::conversation)))
        .fallback_service(serve(Handler::Nothing));
    for (path, view) in dashboard::VIEWS {
        router = router.route(path, serve(Handler::Pages(view)));
    }
    let listening = Listening::bind(&format!("127.0.0.1:{port}"), router)?;
    let url = format!("http://{}/?key={key}", listening.address());
    Ok((listening, url))
}

impl Local {
    fn respond(&self, request: &Incoming, handler: Handler) -> Response {
        let mut frame = Frame { is_local: true, ..Frame::default() };
        let is_in = request
            .cookie(&self.cookie_name)
            .is_some_and(|cookie| secret::same(cookie, &self.cookie));
        // Only the start hands out the cookie, so anywhere else the key would be wasted.
        if !(is_in || matches!(handler, Handler::Start) && self.spend_key(request)) {
            let message = "the address of this dashboard lets one browser in, once; start it again for a new one";
            return frame.show(Screen::of_error(
                &Error::new(Code::NotAuthenticated, message).advise("ctx ui"),
            ));
        }
        frame.repo = Some(self.repo.clone());
        let screen = match handler {
            Handler::Start => {
                let mut response = reply::redirect(&format!("/repos/{}", self.repo));
                reply::set_cookie(&mut response, &self.cookie_name, &self.cookie, COOKIE_SECONDS);
                return response;
            }
            Handler::Pages(view) => Site::of_project(self.repo.clone(), &self.project, &self.shelf)
                .and_then(|site| view(&site, request)),
            Handler::Journal(view) => view(&self.project, &self.repo, request),
            Handler::Nothing => Err(dashboard::nothing_here()),
        };
        // The only reader is the project's owner, who has no log to look in.
        let in_full = |error: Error| {
            if error.code == Code::Internal { Error { code: Code::Usage, ..error } } else { error }
        };
        frame.show(screen.unwrap_or_else(|error| Screen::of_error(&in_full(error))))
    }

    fn spend_key(&self, request: &Incoming) -> bool {
        let given = request.query("key").unwrap_or_default();
        lock(&self.unused_key).take_if(|key| secret::same(key, &given)).is_some()
    }
}
