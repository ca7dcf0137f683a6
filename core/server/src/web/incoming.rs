//! A request as handlers read it.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use axum::body::Body;
use axum::extract::{ConnectInfo, FromRequest, FromRequestParts, Path, Request};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, Uri};
use axum::response::Response;
use ctx_base::{Code, Error, Result};
use futures_util::StreamExt;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncWrite, AsyncWriteExt};
use url::form_urlencoded;

use super::reply;

const MAX_FORM_BYTES: u64 = 64 << 10;
/// The form that holds a page's text. Its encoding takes up to three bytes for one.
const MAX_EDITOR_BYTES: u64 = 3 << 20;
const MAX_SILENCE: Duration = Duration::from_secs(30);

pub struct Incoming {
    pub method: Method,
    pub uri: Uri,
    pub peer: IpAddr,
    headers: HeaderMap,
    params: HashMap<String, String>,
    body: Vec<u8>,
}

impl Incoming {
    /// A request whose body is read elsewhere.
    pub async fn without_body(mut parts: Parts) -> Self {
        let params = Path::from_request_parts(&mut parts, &()).await;
        let peer = parts.extensions.get::<ConnectInfo<SocketAddr>>();
        Self {
            peer: peer.map_or(IpAddr::from([0; 4]), |peer| peer.ip().to_canonical()),
            params: params.map(|Path(params)| params).unwrap_or_default(),
            method: parts.method,
            uri: parts.uri,
            headers: parts.headers,
            body: Vec::new(),
        }
    }

    /// A part of the path. One that is not UTF-8 reads as empty, which no handler accepts.
    pub fn param(&self, name: &str) -> &str {
        self.params.get(name).map_or("", String::as_str)
    }

    pub fn id(&self) -> Result<i64> {
        self.param("id").parse().map_err(|_| Error::usage("an id is a number"))
    }

    pub fn query(&self, name: &str) -> Option<String> {
        value_of(name, self.uri.query()?.as_bytes())
    }

    /// A field of a form, or an empty text.
    pub fn field(&self, name: &str) -> String {
        value_of(name, &self.body).unwrap_or_default()
    }

    /// A field of a form exactly as it was typed.
    pub fn text(&self, name: &str) -> String {
        exact_value_of(name, &self.body).unwrap_or_default()
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body)
            .map_err(|error| Error::usage(format!("bad request: {error}")))
    }

    /// The last header of this name, which is the one that a proxy adds.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get_all(name).iter().next_back()?.to_str().ok()
    }

    /// The credentials of an `Authorization` header of this scheme.
    pub fn authorization(&self, scheme: &str) -> Option<&str> {
        let (given, credentials) = self.header("authorization")?.split_once(' ')?;
        given.eq_ignore_ascii_case(scheme).then_some(credentials.trim())
    }

    pub fn cookie(&self, name: &str) -> Option<&str> {
        let lines = self.headers.get_all("cookie").iter();
        let pairs = lines.flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
        let mut pairs = pairs.filter_map(|pair| str::from_utf8(pair).ok()?.trim().split_once('='));
        pairs.find(|(key, _)| *key == name).map(|(_, value)| value)
    }
}

impl<State: Send + Sync> FromRequest<State> for Incoming {
    type Rejection = Response;

    async fn from_request(request: Request, _: &State) -> Result<Self, Response> {
        let (parts, body) = request.into_parts();
        let mut incoming = Self::without_body(parts).await;
        let is_editor = incoming.params.contains_key("path") && incoming.header("cookie").is_some();
        let max_bytes = if is_editor { MAX_EDITOR_BYTES } else { MAX_FORM_BYTES };
        let read = read_body(body, max_bytes, &mut incoming.body).await;
        read.map(|_| incoming).map_err(|error| reply::json_failure(&error))
    }
}

/// Copies a body of at most `max_bytes`, and gives its length.
pub async fn read_body(
    body: Body,
    max_bytes: u64,
    to: &mut (impl AsyncWrite + Unpin),
) -> Result<u64> {
    let unsaved = |error| Error::internal(format!("cannot keep a request: {error}"));
    let mut chunks = body.into_data_stream();
    let mut length = 0;
    // A little more is read and dropped: a client that is cut off while sending sees no answer.
    while length <= 2 * max_bytes + (4 << 20) {
        let chunk = match tokio::time::timeout(MAX_SILENCE, chunks.next()).await {
            Ok(Some(Ok(chunk))) => chunk,
            Ok(None) => break,
            Ok(Some(Err(_))) | Err(_) => return Err(Error::usage("the request broke off")),
        };
        length += chunk.len() as u64;
        if length <= max_bytes {
            to.write_all(&chunk).await.map_err(unsaved)?;
        }
    }
    if length > max_bytes {
        let message = format!("the request is larger than the limit of {} KiB", max_bytes >> 10);
        return Err(Error::new(Code::TooLarge, message));
    }
    to.flush().await.map_err(unsaved)?;
    Ok(length)
}

fn exact_value_of(name: &str, encoded: &[u8]) -> Option<String> {
    Some(form_urlencoded::parse(encoded).find(|(key, _)| key == name)?.1.into_owned())
}

fn value_of(name: &str, encoded: &[u8]) -> Option<String> {
    Some(exact_value_of(name, encoded)?.trim().to_owned()).filter(|value| !value.is_empty())
}
