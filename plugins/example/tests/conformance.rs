//! Installs the example in both its forms, and has the real `ctx` check it. A plain
//! `cargo test` at the workspace's root builds all three.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A file in the folder that holds `ctx`, above the one that holds this test.
fn built(path: String) -> PathBuf {
    std::env::current_exe().unwrap().parent().unwrap().with_file_name(path)
}

fn passes_conformance(reader_line: &str, reader: &Path) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR"));
    let home = tempfile::tempdir().unwrap();
    let folder = home.path().join("parrot");
    fs::create_dir_all(folder.join("fixtures")).unwrap();
    for sample in fs::read_dir(source.join("fixtures")).unwrap().flatten() {
        fs::copy(sample.path(), folder.join("fixtures").join(sample.file_name())).unwrap();
    }
    fs::copy(reader, folder.join(reader.file_name().unwrap())).unwrap();
    let manifest = fs::read_to_string(source.join("adapter.toml")).unwrap();
    let (without_reader, _) = manifest.rsplit_once("executable =").unwrap();
    fs::write(folder.join("adapter.toml"), format!("{without_reader}{reader_line}\n")).unwrap();

    let mut ctx = Command::new(built(format!("ctx{EXE_SUFFIX}")));
    ctx.current_dir(&home)
        .envs(["HOME", "XDG_CONFIG_HOME", "APPDATA"].map(|name| (name, home.path())));
    let output = ctx.args(["adapter", "check", "./parrot"]).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(
        printed.contains("parrot passes 8 checks"),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

#[test]
fn the_example_conforms_as_an_executable_and_as_a_library() {
    let executable = built(format!("examples/parrot-reader{EXE_SUFFIX}"));
    passes_conformance("executable = [\"./parrot-reader\"]", &executable);
    let library = built(format!("deps/{DLL_PREFIX}ctx_plugin_example{DLL_SUFFIX}"));
    passes_conformance("library = \"ctx_plugin_example\"", &library);
}
