//! The one place where an HTTP client is made.

use std::time::Duration;

use ctx_base::Logged;
use ctx_knowledge::credentials::ServerUrl;
use reqwest::blocking::{Client, ClientBuilder};
use url::Url;

/// A client for requests that start at `url`.
pub fn builder(url: &Url) -> ClientBuilder {
    install_crypto();
    let builder = Client::builder()
        .user_agent(concat!("ctx/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(10));
    // A proxy would take the request, and a secret in it, off this machine.
    let is_loopback = ServerUrl::of(url).is_some_and(|server| server.is_loopback());
    if is_loopback { builder.no_proxy() } else { builder }
}

/// Whether nobody on the network can read or change what goes there.
pub fn is_private(url: &Url) -> bool {
    ServerUrl::of(url).is_some_and(|server| !server.is_exposed())
}

/// reqwest is built without a provider of cryptography, and panics if none is installed.
#[expect(deprecated, reason = "ring has no post-quantum key exchange, but is far smaller to build")]
fn install_crypto() {
    // The only failure is that one is installed already.
    rustls::crypto::ring::default_provider().install_default().logged();
}

/// An error with its causes: reqwest's own text says only that a request failed.
pub fn explain(error: &(dyn std::error::Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
