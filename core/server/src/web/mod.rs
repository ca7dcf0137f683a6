//! HTTP as both dashboards need it: listening, stopping, and the headers of every answer.

mod incoming;
pub mod reply;

use std::net::SocketAddr;
use std::pin::Pin;
use std::time::Duration;

use axum::Router;
use axum::http::{HeaderValue, header};
use axum::middleware::map_response;
use axum::response::Response;
use axum::serve::ListenerExt;
use ctx_base::{Error, Logged, Result};
pub use incoming::{Incoming, read_body};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::sync::oneshot;

/// How long requests under way may take once the server is told to stop.
const GRACE: Duration = Duration::from_secs(25);
const MAX_HANDLER_THREADS: usize = 64;

/// No script runs and nothing is loaded from elsewhere, whatever a page holds.
const CONTENT_POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

type Stop = Pin<Box<dyn Future<Output = ()> + Send>>;

/// A server that has its port, and answers once it runs.
pub struct Listening {
    runtime: Runtime,
    listener: TcpListener,
    address: SocketAddr,
    stop: Stop,
    router: Router,
}

impl Listening {
    pub(crate) fn bind(address: &str, router: Router) -> Result<Self> {
        let bind = || {
            let runtime = tokio::runtime::Builder::new_multi_thread()
                .max_blocking_threads(MAX_HANDLER_THREADS)
                .enable_all()
                .build()?;
            let listener = runtime.block_on(TcpListener::bind(address))?;
            let stop = runtime.block_on(async { stop_signal() })?;
            std::io::Result::Ok(Self {
                address: listener.local_addr()?,
                runtime,
                listener,
                stop,
                router,
            })
        };
        bind().map_err(|error| Error::usage(format!("cannot listen on {address}: {error}")))
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Answers until Ctrl-C or SIGTERM, then finishes what is under way.
    pub fn run(self) -> Result<()> {
        let Self { runtime, listener, address, stop, router } = self;
        let service =
            router.layer(map_response(protect)).into_make_service_with_connect_info::<SocketAddr>();
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let (stopping, stopped) = oneshot::channel();
        let server = axum::serve(listener, service).with_graceful_shutdown(async {
            stop.await;
            tracing::info!("stopping");
            stopping.send(()).logged();
        });
        tracing::info!(%address, version = env!("CARGO_PKG_VERSION"), "listening");
        let outcome = runtime.block_on(async {
            tokio::select! {
                outcome = server => outcome,
                () = async { drop(stopped.await); tokio::time::sleep(GRACE).await } => Ok(()),
            }
        });
        runtime.shutdown_timeout(Duration::from_secs(3));
        tracing::info!("stopped");
        outcome.map_err(|error| Error::internal(format!("the server failed: {error}")))
    }
}

/// Takes over the signals now, so that one sent right after the start is not fatal.
fn stop_signal() -> std::io::Result<Stop> {
    #[cfg(unix)]
    let (mut interrupt, mut terminate) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    #[cfg(windows)]
    let (mut interrupt, mut terminate) =
        (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_close()?);
    Ok(Box::pin(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
    }))
}

async fn protect(mut response: Response) -> Response {
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, CONTENT_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "DENY"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// Runs work that waits for SQLite, git or the disk. It is finished even if the client hangs up.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome.unwrap_or_else(|error| Err(Error::internal(error.to_string())))
}

/// Like [`blocking`], for work that makes a whole response.
pub async fn answer(work: impl FnOnce() -> Response + Send + 'static) -> Response {
    blocking(|| Ok(work())).await.unwrap_or_else(|error| reply::json_failure(&error))
}
