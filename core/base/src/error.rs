//! The one error type. Its code decides the exit status, and the CLI turns it into human text or
//! the JSON envelope.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use strum::Display;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, as programs tell it apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Code {
    Internal,
    Usage,
    InvalidPath,
    NotAuthenticated,
    AuthRejected,
    Forbidden,
    NotInitialized,
    RepoNotConfigured,
    ServerUnresolved,
    Conflict,
    Stale,
    Network,
    ServerError,
    RateLimited,
    RepoNotFound,
    PageNotFound,
    BaseUnavailable,
    ShaNotFound,
    /// Something other than a page, such as a graph node or a proposal, does not exist.
    NotFound,
    DistillRequired,
    NotResolvable,
    SecretFound,
    ReviewRequired,
    Untrusted,
    TooLarge,
    CheckFailed,
    ServerUnsupported,
    QuotaExceeded,
    Busy,
}

impl Code {
    /// The exit status in machine mode. 2 is left out: agents read it as "block this".
    pub fn exit_status(self) -> u8 {
        use Code::*;
        match self {
            Internal => 1,
            Usage | InvalidPath => 3,
            NotAuthenticated | AuthRejected | Forbidden => 4,
            NotInitialized | RepoNotConfigured | ServerUnresolved => 5,
            Conflict | Stale => 6,
            Network | ServerError | RateLimited => 7,
            RepoNotFound | PageNotFound | BaseUnavailable | ShaNotFound | NotFound => 8,
            DistillRequired | NotResolvable | SecretFound | ReviewRequired | Untrusted
            | TooLarge | CheckFailed => 9,
            ServerUnsupported => 10,
            QuotaExceeded => 11,
            Busy => 12,
        }
    }

    fn is_retryable(self) -> bool {
        matches!(self, Code::Network | Code::ServerError | Code::RateLimited | Code::Busy)
    }
}

/// A failure: what happened and where, and the commands that mend it.
#[derive(Clone, Debug, Serialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    pub message: String,
    /// Shell commands that mend the problem.
    pub advice: Vec<String>,
    pub retryable: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub http_status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<Box<Map<String, Value>>>,
    #[serde(skip)]
    #[source]
    pub cause: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            advice: Vec::new(),
            retryable: code.is_retryable(),
            http_status: None,
            details: None,
            cause: None,
        }
    }

    pub fn internal(message: impl Into<String>) -> Self {
        Self::new(Code::Internal, message)
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(Code::Usage, message)
    }

    /// Adds a command to run next.
    #[must_use]
    pub fn advise(mut self, command: impl Into<String>) -> Self {
        self.advice.push(command.into());
        self
    }

    #[must_use]
    pub fn detail(mut self, key: &str, value: impl Serialize) -> Self {
        let value = serde_json::to_value(value).unwrap_or_default();
        self.details.get_or_insert_default().insert(key.to_owned(), value);
        self
    }

    #[must_use]
    pub fn with_http_status(mut self, status: u16) -> Self {
        self.http_status = Some(status);
        self
    }

    #[must_use]
    pub fn caused_by(mut self, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.cause = Some(Arc::new(cause));
        self
    }

    /// The error that this one was made from, if it has that type.
    pub fn cause<E: std::error::Error + 'static>(&self) -> Option<&E> {
        self.cause.as_deref()?.downcast_ref()
    }

    /// Says where it happened, in front of the message.
    #[must_use]
    pub fn within(mut self, place: impl fmt::Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        let busy = error.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseBusy);
        let code = if busy { Code::Busy } else { Code::Internal };
        Self::new(code, format!("database: {error}")).caused_by(error)
    }
}

impl From<git2::Error> for Error {
    fn from(error: git2::Error) -> Self {
        Self::internal(format!("git: {}", error.message())).caused_by(error)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::internal(format!("JSON: {error}")).caused_by(error)
    }
}

/// Something to know about a command that still worked.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Warning {
    pub code: &'static str,
    pub message: String,
    pub paths: Vec<String>,
}

impl Warning {
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), paths: Vec::new() }
    }

    #[must_use]
    pub fn about(mut self, paths: impl IntoIterator<Item = impl ToString>) -> Self {
        self.paths.extend(paths.into_iter().map(|path| path.to_string()));
        self
    }
}

/// Names the file in an I/O error. There is no `From<io::Error>`, so that none goes without.
pub trait IoContext<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|error| {
            let remedy = match error.kind() {
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                    "; free some space, then try again"
                }
                io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
                    "; check who may read and write there, then try again"
                }
                _ => "",
            };
            Error::internal(format!("{error}{remedy}"))
                .within(path.as_ref().display())
                .caused_by(error)
        })
    }
}
