//! Runs `git http-backend`. Its input and output are files, so a slow client holds no process, and
//! git finishes what it began even if the server is killed.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use axum::body::Body;
use axum::http::header::CONTENT_LENGTH;
use axum::response::Response;
use ctx_base::{Error, IoContext, Result, files, system};
use tokio_util::io::ReaderStream;

use crate::data::DataDir;
use crate::git_program;
use crate::push_check::HOOK_SCRIPT;
use crate::web::Incoming;

const TIME_LIMIT: Duration = Duration::from_secs(300);

pub struct Backend {
    data: DataDir,
    /// This program, for the hook. It is noted at the start, since an update replaces the file.
    program: PathBuf,
    pub max_push_bytes: u64,
}

impl Backend {
    pub fn prepare(data: &DataDir, max_push_bytes: u64) -> Result<Self> {
        let program = env::current_exe().at("this program")?;
        let backend = Self { data: data.clone(), program, max_push_bytes };
        data.init_repo(&backend.empty_repo())?;
        let hook = data.hooks_dir().join("pre-receive");
        files::write(&hook, HOOK_SCRIPT)?;
        // Git skips a hook that it cannot run, as on a `noexec` mount, and would then accept
        // anything. An alias runs in git's own shell on every system.
        let trial = r#"alias.trial=!chmod +x "$CTX_HOOK" && "$CTX_HOOK" </dev/null"#;
        git_program::run(backend.git().args(["-c", trial, "trial"]).env("CTX_HOOK", &hook))
            .map_err(|error| error.within("the check of pushes cannot run"))?;
        Ok(backend)
    }

    /// Stands in for every repository that nobody has pushed to.
    pub fn empty_repo(&self) -> PathBuf {
        self.data.scratch_dir().join("empty.git")
    }

    pub fn git(&self) -> Command {
        let mut git = git_program::command();
        git.current_dir(self.empty_repo());
        git.env("CTX_PROGRAM", &self.program).env("CONTEXO_DATA_ROOT", self.data.root());
        for setting in [
            &format!("core.hooksPath={}", self.data.hooks_dir().display()),
            &format!("receive.maxInputSize={}", self.max_push_bytes),
            "core.fsync=committed",
            "http.receivePack=true",
            "http.getAnyFile=false",
            "receive.fsckObjects=true",
            "receive.autoGc=false",
            "gc.autoDetach=false",
            "gc.packRefs=false",
        ] {
            git.args(["-c", setting]);
        }
        git
    }

    /// Answers one request of git's protocol. The `Git-Protocol` header is not passed on: with one
    /// ref, version 0 takes fewer round trips than version 2.
    pub fn answer(
        &self,
        mut git: Command,
        repo: &Path,
        endpoint: &str,
        request: &Incoming,
        body: File,
    ) -> Result<Response> {
        let scratch = self.data.scratch_dir();
        let output = tempfile::tempfile_in(&scratch).at(&scratch)?;
        let (path, service) = endpoint.split_once('?').unwrap_or((endpoint, ""));
        git.arg("http-backend")
            .env("GIT_HTTP_EXPORT_ALL", "1")
            .env("GIT_PROJECT_ROOT", repo)
            .env("PATH_INFO", path)
            .env("QUERY_STRING", service)
            .env("REQUEST_METHOD", request.method.as_str())
            .env("CONTENT_TYPE", request.header("content-type").unwrap_or_default())
            .env("HTTP_CONTENT_ENCODING", request.header("content-encoding").unwrap_or_default())
            .stdin(body)
            .stdout(output.try_clone().at(&scratch)?);
        wait_for(&mut git).at("git http-backend")?;
        response_from(output)
    }
}

fn wait_for(git: &mut Command) -> std::io::Result<()> {
    let mut child = system::own_group(git).stderr(Stdio::piped()).spawn()?;
    let (ended, end) = mpsc::channel();
    let stderr = child.stderr.take();
    thread::spawn(move || {
        let mut message = Vec::new();
        let _ = stderr.map(|pipe| pipe.take(64 << 10).read_to_end(&mut message));
        ended.send(message)
    });
    match end.recv_timeout(TIME_LIMIT) {
        Ok(message) if message.is_empty() => {}
        Ok(message) => tracing::warn!(said = String::from_utf8_lossy(&message).trim(), "git"),
        Err(_) => {
            tracing::warn!("git took too long and was ended");
            system::kill_group(&mut child);
        }
    }
    child.wait().map(drop)
}

/// Turns the output of a CGI program into a response.
fn response_from(mut output: File) -> Result<Response> {
    let place = "the answer of git http-backend";
    output.rewind().at(place)?;
    let length = output.metadata().at(place)?.len();
    let mut reader = BufReader::new(output);
    let mut response = Response::builder();
    loop {
        let mut line = String::new();
        if reader.read_line(&mut line).at(place)? == 0 {
            return Err(Error::internal("it broke off").within(place));
        }
        response = match line.trim_end().split_once(": ") {
            Some(("Status", status)) => response.status(status.get(..3).unwrap_or_default()),
            Some((name, value)) => response.header(name, value),
            None => break,
        };
    }
    let start = reader.stream_position().at(place)?;
    let mut rest = reader.into_inner();
    rest.seek(std::io::SeekFrom::Start(start)).at(place)?;
    let body = ReaderStream::with_capacity(tokio::fs::File::from_std(rest), 64 << 10);
    let response = response.header(CONTENT_LENGTH, length - start).body(Body::from_stream(body));
    response.map_err(|error| Error::internal(error.to_string()).within(place))
}
