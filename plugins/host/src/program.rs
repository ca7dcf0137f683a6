//! An external reader as a process: its command line, and the reading of what it printed.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use ctx_plugin_api::json;
use ctx_plugin_api::manifest::Transcripts;
use ctx_plugin_api::protocol::{Call, Request, Response, VERSION};
use ctx_plugin_api::transcript::Batch;
use serde::Deserialize;

use crate::conversation::ReadError;
use crate::library::HOST_ARGUMENTS;

/// The command that runs the reader of the manifest in `folder`, if it names one. `host` is the
/// program that loads a library.
pub fn command(folder: &Path, transcripts: &Transcripts, host: &Path) -> Option<Command> {
    let mut command = match (&transcripts.executable[..], &transcripts.library) {
        ([program, arguments @ ..], _) => {
            let beside = folder.join(program);
            let is_own = program.contains('/') || beside.is_file();
            let mut command = Command::new(if is_own { beside } else { program.into() });
            command.args(arguments);
            command
        }
        ([], Some(library)) => {
            let mut command = Command::new(host);
            command.args(HOST_ARGUMENTS).arg(library_file(&folder.join(library)));
            command
        }
        ([], None) => return None,
    };
    // Python would write its cache into the folder, and so change the hash that was trusted.
    command.current_dir(folder).env("PYTHONDONTWRITEBYTECODE", "1");
    Some(command)
}

/// The files that the reader's command line names, wherever they are.
pub fn files(folder: &Path, transcripts: &Transcripts) -> Vec<PathBuf> {
    let words = transcripts.executable.iter().map(|word| folder.join(word));
    let library = transcripts.library.iter().map(|name| library_file(&folder.join(name)));
    words.chain(library).filter(|path| path.is_file()).collect()
}

fn library_file(named: &Path) -> PathBuf {
    let name = named.file_name().unwrap_or_default().to_string_lossy();
    let native = named.with_file_name(format!("{DLL_PREFIX}{name}{DLL_SUFFIX}"));
    if native.is_file() { native } else { named.to_owned() }
}

/// The bytes for the reader's stdin.
pub fn request(call: Call) -> io::Result<Vec<u8>> {
    Ok((serde_json::to_string(&Request { protocol: VERSION, call })? + "\n").into_bytes())
}

/// The result in a reader's output, or what is wrong with it.
pub fn result(output: &Output) -> Result<Batch, ReadError> {
    #[derive(Deserialize)]
    struct Versioned {
        protocol: u32,
    }
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        return Err(ReadError::Exited { status: output.status, stderr });
    }
    let malformed = |error: serde_json::Error| ReadError::Malformed {
        line: error.line(),
        column: error.column(),
    };
    let Versioned { protocol } = json::parse(&output.stdout).map_err(malformed)?;
    if protocol != VERSION {
        return Err(ReadError::OtherProtocol(protocol));
    }
    let Response { result, error, .. } = json::parse(&output.stdout).map_err(malformed)?;
    error.map_or(Ok(result.unwrap_or_default()), |cause| Err(ReadError::BadFile(cause)))
}
