//! Finds every `<id>/adapter.toml`, so that adding a folder is all it takes to add an agent.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Value, json};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=.");
    let (mut modules, mut table) = (String::new(), String::new());
    for folder in entries(Path::new(&env::var("CARGO_MANIFEST_DIR")?))? {
        let file = folder.join("adapter.toml");
        if !file.is_file() {
            continue;
        }
        let id = name(&folder);
        let manifest: Value = toml_edit::de::from_str(&fs::read_to_string(&file)?)
            .map_err(|error| format!("{}: {error}", file.display()))?;
        let borrows = manifest.get("borrows").unwrap_or(&json!([])).to_string();
        let (mut files, mut reader) = (String::new(), "None".to_owned());
        // A fork of an agent takes its script from that agent's folder.
        let hooks = manifest["wiring"]["hooks"].as_array().into_iter().flatten();
        let scripts = hooks.filter_map(|file| file["script"].as_str());
        for script in scripts.filter(|script| script.starts_with("../")) {
            write!(files, "({script:?}, include_str!({:?})),", folder.join(script))?;
        }
        let manifest = manifest.to_string();

        for path in entries(&folder)?.into_iter().filter(|path| path.is_file()) {
            match name(&path).as_str() {
                "reader.rs" => {
                    let module = id.replace(['-', '.'], "_");
                    writeln!(modules, "#[path = {path:?}] mod {module};")?;
                    reader = format!("Some({module}::read)");
                }
                other if other.starts_with('.') || other.ends_with(".rs") || path == file => {}
                other => write!(files, "({other:?}, include_str!({path:?})),")?,
            }
        }
        writeln!(
            table,
            "BuiltIn {{ id: {id:?}, manifest: {manifest:?}, borrows: {borrows:?}, \
             files: &[{files}], reader: {reader} }},"
        )?;
    }
    let code = format!("{modules}\npub static ALL: &[BuiltIn] = &[\n{table}];\n");
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("built_in.rs"), code)?)
}

fn entries(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<std::io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
