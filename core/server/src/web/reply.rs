//! Answers, and what an error becomes on the wire.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use ctx_base::{Code, Error};
use url::form_urlencoded;

use crate::api::Failure;

pub fn redirect(to: &str) -> Response {
    Redirect::to(to).into_response()
}

/// A path with the pairs that have a value as its query.
pub fn with_query(path: &str, pairs: &[(&str, &str)]) -> String {
    let given = pairs.iter().filter(|(_, value)| !value.is_empty());
    match form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish() {
        query if query.is_empty() => path.to_owned(),
        query => format!("{path}?{query}"),
    }
}

/// Adds a cookie that no script reads and no other site's form sends. Zero seconds remove it.
pub fn set_cookie(response: &mut Response, path: &str, name: &str, value: &str, seconds: i64) {
    let secure = if name.starts_with("__Host-") { "; Secure" } else { "" };
    let cookie =
        format!("{name}={value}; Max-Age={seconds}; Path={path}; HttpOnly; SameSite=Lax{secure}");
    response
        .headers_mut()
        .extend(HeaderValue::try_from(cookie).map(|value| (header::SET_COOKIE, value)));
}

/// The status of an error, and as much of it as a client may see. The rest goes to the log.
pub fn disclose(error: &Error) -> (StatusCode, Failure) {
    let status = match error.code {
        Code::Usage | Code::InvalidPath => StatusCode::BAD_REQUEST,
        Code::NotAuthenticated | Code::AuthRejected => StatusCode::UNAUTHORIZED,
        Code::Forbidden => StatusCode::FORBIDDEN,
        Code::RepoNotFound | Code::PageNotFound | Code::ShaNotFound | Code::NotFound => {
            StatusCode::NOT_FOUND
        }
        Code::SecretFound => StatusCode::UNPROCESSABLE_ENTITY,
        Code::Conflict | Code::Stale => StatusCode::CONFLICT,
        Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        Code::RateLimited => StatusCode::TOO_MANY_REQUESTS,
        _ => {
            tracing::error!(error = error.message, "request failed");
            let message = "the server failed; its log says why".to_owned();
            let failure = Failure { code: Code::ServerError, message, advice: Vec::new() };
            return (StatusCode::INTERNAL_SERVER_ERROR, failure);
        }
    };
    (
        status,
        Failure { code: error.code, message: error.message.clone(), advice: error.advice.clone() },
    )
}

pub fn json_failure(error: &Error) -> Response {
    let (status, failure) = disclose(error);
    (status, Json(failure)).into_response()
}
