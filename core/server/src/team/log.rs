//! One line of JSON on stderr for each request. Headers, queries and bodies are never logged.

use std::time::Instant;

use axum::extract::Request;
use axum::middleware::Next;
use axum::response::Response;
use ctx_base::Logged;
use itertools::Itertools;

use crate::api::{INVITE_PREFIX, TOKEN_PREFIX};

/// Left on a response by its handler, for the log.
#[derive(Clone)]
pub struct Caller {
    pub address: String,
    pub email: Option<String>,
}

pub fn start() {
    let lines = tracing_subscriber::fmt().json().flatten_event(true).with_target(false);
    lines.with_writer(std::io::stderr).log_internal_errors(false).try_init().logged();
}

pub async fn request(request: Request, next: Next) -> Response {
    let started = Instant::now();
    let method = request.method().clone();
    let path = without_secrets(request.uri().path());
    let response = next.run(request).await;
    let caller = response.extensions().get::<Caller>();
    tracing::info!(
        %method,
        path,
        status = response.status().as_u16(),
        ms = started.elapsed().as_millis() as u64,
        address = caller.map(|caller| &caller.address),
        user = caller.and_then(|caller| caller.email.as_ref()),
        "request"
    );
    response
}

/// Somebody may paste a key into the address bar.
fn without_secrets(path: &str) -> String {
    let is_secret = |part: &str| part.contains(TOKEN_PREFIX) || part.contains(INVITE_PREFIX);
    path.split('/').map(|part| if is_secret(part) { "…" } else { part }).join("/")
}
