//! `ctx serve`: its settings, its state, and its start.

mod access;
mod calls;
mod git;
mod git_backend;
mod limiter;
mod log;
mod logins;
mod oidc;
mod push_turns;
mod routes;
mod screens;
mod submissions;

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::Arc;

use ctx_app::pages::SnapshotCache;
use ctx_base::{Code, Error, IoContext, Result, files};
use ctx_knowledge::credentials::ServerUrl;
pub use oidc::OpenId;
pub use routes::route_list;

use crate::Listening;
use crate::accounts::Accounts;
use crate::data::DataDir;

pub const DEFAULT_MAX_PUSH_MIB: u32 = 64;

pub struct Options {
    pub data: PathBuf,
    /// `HOST:PORT`.
    pub listen: String,
    /// The address at which people reach the server, if a proxy stands in front of it.
    pub public_url: Option<ServerUrl>,
    /// Takes a client's address from the end of `X-Forwarded-For`.
    pub trust_proxy: bool,
    pub max_push_mib: u32,
    pub open_id: Option<OpenId>,
}

struct Team {
    options: Options,
    data: DataDir,
    accounts: Accounts,
    backend: git_backend::Backend,
    queues: git::Queues,
    limiter: limiter::Limiter,
    logins: logins::Logins,
    submissions: submissions::Submissions,
    snapshots: SnapshotCache,
    _only_server: File,
}

/// Prepares the data folder and takes the port.
pub fn bind(options: Options) -> Result<Listening> {
    let data = DataDir::create(&options.data)?;
    let only_server = files::open_private(&data.root().join("server.lock"))?;
    only_server.try_lock().map_err(|_| {
        Error::new(Code::Busy, "another server is using this folder").within(data.root().display())
    })?;
    let scratch = data.scratch_dir();
    fs::remove_dir_all(&scratch).and_then(|()| fs::create_dir(&scratch)).at(&scratch)?;
    log::start();
    let team = Arc::new(Team {
        accounts: data.accounts()?,
        backend: git_backend::Backend::prepare(&data, u64::from(options.max_push_mib) << 20)?,
        queues: git::Queues::default(),
        limiter: limiter::Limiter::default(),
        logins: logins::Logins::default(),
        submissions: submissions::Submissions::default(),
        snapshots: SnapshotCache::default(),
        _only_server: only_server,
        data,
        options,
    });
    Listening::bind(&team.options.listen, routes::router(&team))
}
