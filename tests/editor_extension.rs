//! The editor extension. Its steps are in `plugins/editor/test/e2e.ts`.

use std::process::Command;

use crate::support::{Run, tools};

#[test]
#[ignore = "needs Node.js, Chromium, and code-server from conda-forge"]
fn the_packaged_extension_works_in_a_real_editor() {
    let code_server = tools::conda("code-server", &["code-server=4.114.0"]).join("bin/code-server");
    let folder = tools::npm_ci("plugins/editor");
    for script in ["package", "e2e"] {
        let mut npm = Command::new("npm");
        npm.current_dir(&folder).args(["run", script]);
        Run::of(npm.env("CTX_BIN", env!("CARGO_BIN_EXE_ctx")).env("CODE_SERVER", &code_server))
            .ok();
    }
}
