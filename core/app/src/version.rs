//! `ctx version`, which is also the handshake of programs that drive `ctx`.

use std::env::consts;

use schemars::JsonSchema;
use serde::Serialize;

pub const NUMBER: &str = env!("CARGO_PKG_VERSION");

/// Set by `scripts/release.sh`, as is `CTX_BUILD_DATE`.
const COMMIT: Option<&str> = option_env!("CTX_BUILD_COMMIT");

const CAPABILITIES: &[&str] = &[
    // Contract v1, in its order.
    "status.json",
    "status.offline",
    "show.base",
    "show.server",
    "show.sha",
    "pull.json",
    "push.json",
    "push.paths",
    "push.distill_guard",
    "resolve",
    "errors.envelope",
    // Optional.
    "repair",
    "resolve.merge",
    "pull.merge",
    "search",
    "brief",
    "why",
    "graph",
    "precheck",
    "review",
    "check",
    "schema",
];

pub fn current() -> semver::Version {
    NUMBER.parse().expect("cargo accepts only semantic versions")
}

#[derive(Serialize, JsonSchema)]
pub struct Build {
    pub contract_version: u32,
    /// For people. Programs check `contract_version` and `capabilities`.
    pub version: &'static str,
    pub commit: &'static str,
    pub date: &'static str,
    /// Whether it was built by anything but the release script.
    pub dev_build: bool,
    /// linux, darwin or windows.
    pub os: &'static str,
    /// amd64 or arm64.
    pub arch: &'static str,
    /// As in the name of a release archive.
    pub target: &'static str,
    pub capabilities: &'static [&'static str],
}

impl Build {
    pub fn this() -> Self {
        Self {
            contract_version: 1,
            version: NUMBER,
            commit: COMMIT.unwrap_or("unknown"),
            date: option_env!("CTX_BUILD_DATE").unwrap_or("unknown"),
            dev_build: COMMIT.is_none(),
            os: contract_name(consts::OS),
            arch: contract_name(consts::ARCH),
            target: self_update::get_target(),
            capabilities: CAPABILITIES,
        }
    }
}

/// The contract names systems and processors as Go does.
fn contract_name(name: &'static str) -> &'static str {
    match name {
        "macos" => "darwin",
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        same => same,
    }
}
