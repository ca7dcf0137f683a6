//! A release, made by `scripts/release.sh` and served on loopback.

use std::fs;
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread;

use crate::support::{Person, Run, World, repo_file};

#[derive(Clone, Copy, Default)]
pub enum Serving {
    #[default]
    Whole,
    /// Archives end halfway, short of the length that was announced.
    Cut,
    /// Connections are accepted and never answered.
    Silent,
    RedirectedTo(&'static str),
}

#[derive(Default)]
struct State {
    serving: Serving,
    requests: Vec<String>,
    held: Vec<TcpStream>,
}

#[derive(Clone)]
pub struct Release {
    pub url: String,
    pub folder: PathBuf,
    publisher: Person,
    state: Arc<Mutex<State>>,
}

impl Release {
    pub fn serve(world: &World) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/latest", listener.local_addr().unwrap());
        let publisher = world.newcomer("publisher").with("CTX_RELEASE_URL", &url);
        let release =
            Self { url, folder: publisher.path("dist"), publisher, state: Arc::default() };
        let (folder, state) = (release.folder.clone(), Arc::clone(&release.state));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                answer(stream, &folder, &mut state.lock().unwrap());
            }
        });
        release
    }

    /// The same release, made with one more environment variable.
    pub fn with(&self, name: &str, value: &str) -> Self {
        Self { publisher: self.publisher.with(name, value), ..self.clone() }
    }

    pub fn set(&self, serving: Serving) {
        self.state.lock().unwrap().serving = serving;
    }

    pub fn requests(&self) -> Vec<String> {
        self.state.lock().unwrap().requests.clone()
    }

    /// Closes the unanswered connections, and counts those whose caller was still waiting.
    pub fn hang_up(&self) -> usize {
        let is_waiting = |stream: &TcpStream| {
            stream.set_nonblocking(true).unwrap();
            stream.peek(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
        };
        self.state.lock().unwrap().held.drain(..).filter(is_waiting).count()
    }

    /// Packages a program, and gives its archive.
    pub fn add(&self, program: &Path, target: &str) -> PathBuf {
        let mut script = self.publisher.command(repo_file("scripts/release.sh"));
        script.arg("--binary").arg(program).args(["--target", target, "--out", "dist"]);
        // A debug build is large.
        Run::of(script.env("GZIP", "-1")).ok().trim_end().into()
    }

    /// Packages a stand-in for ctx, which says that it is `version`.
    pub fn add_version(&self, version: &str) -> PathBuf {
        self.add_script(&format!("echo {version}"), self_update::get_target())
    }

    pub fn add_script(&self, body: &str, target: &str) -> PathBuf {
        // Written by a child, since a file that this process has had open may count as busy.
        let write = "cat >ctx && chmod +x ctx";
        let mut shell = self.publisher.command("sh");
        Run::with_input(shell.args(["-c", write]), format!("#!/bin/sh\n{body}\n")).ok();
        self.add(&self.publisher.path("ctx"), target)
    }

    pub fn edit_checksums(&self, edit: impl FnOnce(String) -> String) {
        let file = self.folder.join("checksums.txt");
        fs::write(&file, edit(fs::read_to_string(&file).unwrap())).unwrap();
    }

    /// Versions whose order as text, as numbers and in the file all differ. The newest is 99.10.0.
    pub fn add_many_versions(&self) {
        for version in ["99.9.0", "99.10.0", "99.10.0-rc.2", "9.100.0"] {
            self.add_version(version);
        }
        self.add_script("echo 100.0.0", "riscv64gc-unknown-none-elf");
    }
}

/// Changes an archive after its checksum was taken, so that it still unpacks.
pub fn tamper(archive: &Path) {
    const GZIP_TIME_FIELD: usize = 4;
    let mut bytes = fs::read(archive).unwrap();
    bytes[GZIP_TIME_FIELD] ^= 1;
    fs::write(archive, bytes).unwrap();
}

fn answer(mut stream: TcpStream, folder: &Path, state: &mut State) {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { return };
    state.requests.push(path.to_owned());
    let file = path.rsplit('/').next().unwrap();
    let (status, body) = match (state.serving, fs::read(folder.join(file))) {
        (Serving::Silent, _) => return state.held.push(stream),
        (Serving::RedirectedTo(place), _) if !path.starts_with(place) => {
            (format!("302 Found\r\nLocation: {place}/{file}"), Vec::new())
        }
        (_, Ok(body)) => ("200 OK".to_owned(), body),
        (_, Err(_)) => ("404 Not Found".to_owned(), Vec::new()),
    };
    let is_cut = matches!(state.serving, Serving::Cut) && file.ends_with(".tar.gz");
    let length = body.len();
    let head =
        format!("HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n");
    let _ = stream.write_all(head.as_bytes());
    let _ = stream.write_all(&body[..if is_cut { length / 2 } else { length }]);
}
