//! `ctx version`, which is also the handshake of programs that drive `ctx`.

use std::env::consts;

use ctx_base::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::Cli;
use crate::report::{self, Report};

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

/// Print the version; with --json, also the contract and capabilities
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx version --short\n  ctx version --json")]
pub struct Args {
    /// Only the number
    #[arg(long)]
    short: bool,
}

impl Args {
    pub fn run(self, cli: &Cli) -> Result<()> {
        if self.short && !cli.json { report::print_text(NUMBER) } else { cli.emit(&Build::this()) }
    }
}

pub fn current() -> semver::Version {
    NUMBER.parse().expect("cargo accepts only semantic versions")
}

#[derive(Serialize, JsonSchema)]
pub struct Build {
    contract_version: u32,
    /// For people. Programs check `contract_version` and `capabilities`.
    version: &'static str,
    commit: &'static str,
    date: &'static str,
    /// Whether it was built by anything but the release script.
    dev_build: bool,
    /// linux, darwin or windows.
    os: &'static str,
    /// amd64 or arm64.
    arch: &'static str,
    /// As in the name of a release archive.
    target: &'static str,
    capabilities: &'static [&'static str],
}

impl Build {
    fn this() -> Self {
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

impl Report for Build {
    const SCHEMA: &'static str = "ctx.version.v1";

    fn human(&self) -> String {
        let Self { version, commit, date, target, .. } = self;
        if self.dev_build {
            format!("ctx {version} ({target}, built from source)")
        } else {
            format!("ctx {version} ({target}, commit {commit}, built {date})")
        }
    }
}
