//! Runs another program so that a hang or a flood of output costs one call.

use std::fmt;
use std::io::{self, Read, Write};
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use crate::system;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub time: Duration,
    /// For stdout and stderr together.
    pub output_bytes: usize,
    /// Lets the child ask on the terminal. It then shares our process group.
    pub may_prompt: bool,
}

#[derive(Debug)]
pub enum Failure {
    NotStarted(io::Error),
    TimedOut(Duration),
    Flooded(usize),
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotStarted(error) => write!(formatter, "could not be started: {error}"),
            Self::TimedOut(time) => write!(formatter, "did not finish within {time:?}"),
            Self::Flooded(bytes) => write!(formatter, "printed more than {bytes} bytes"),
        }
    }
}

/// Feeds `input` to a command and collects its output. A non-zero exit is not a failure here.
pub fn run(command: &mut Command, input: &[u8], limits: Limits) -> Result<Output, Failure> {
    if !limits.may_prompt {
        system::own_group(command);
    }
    let stdin = if input.is_empty() { Stdio::null() } else { Stdio::piped() };
    command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(Failure::NotStarted)?;
    if let Some(mut stdin) = child.stdin.take() {
        let input = input.to_vec();
        thread::spawn(move || stdin.write_all(&input));
    }
    collect(&mut child, limits).inspect_err(|_| end(&mut child))
}

/// Asks first: killed outright, git leaves lock files in the user's repository.
fn end(child: &mut Child) {
    const GRACE: Duration = Duration::from_millis(500);
    system::ask_to_end(child);
    let asked = Instant::now();
    while asked.elapsed() < GRACE && matches!(child.try_wait(), Ok(None)) {
        thread::sleep(Duration::from_millis(5));
    }
    system::kill_group(child);
    let _ = child.wait();
}

fn collect(child: &mut Child, limits: Limits) -> Result<Output, Failure> {
    const QUIET: Duration = Duration::from_millis(100);
    let started = Instant::now();
    let (sender, chunks) = mpsc::sync_channel(16);
    forward(child.stdout.take(), 0, sender.clone());
    forward(child.stderr.take(), 1, sender);
    let mut streams = [Vec::new(), Vec::new()];
    let mut exited = None;
    while started.elapsed() < limits.time {
        let pipes_closed = match chunks.recv_timeout(QUIET) {
            Ok((stream, chunk)) => {
                streams[stream].extend(chunk);
                if streams[0].len() + streams[1].len() > limits.output_bytes {
                    return Err(Failure::Flooded(limits.output_bytes));
                }
                continue;
            }
            Err(silence) => silence == RecvTimeoutError::Disconnected,
        };
        // A helper that lives on, such as ssh's connection master, can hold the pipes open. So a
        // whole quiet spell after the exit counts as their end.
        let status = child.try_wait().map_err(Failure::NotStarted)?;
        if let Some(status) = status.filter(|_| pipes_closed || exited.is_some()) {
            let [stdout, stderr] = streams;
            return Ok(Output { status, stdout, stderr });
        }
        exited = status;
        if pipes_closed {
            thread::sleep((started.elapsed() / 50).min(QUIET));
        }
    }
    Err(Failure::TimedOut(limits.time))
}

fn forward(
    pipe: Option<impl Read + Send + 'static>,
    stream: usize,
    to: SyncSender<(usize, Vec<u8>)>,
) {
    let Some(mut pipe) = pipe else { return };
    thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(length @ 1..) = pipe.read(&mut buffer) {
            if to.send((stream, buffer[..length].to_vec())).is_err() {
                break;
            }
        }
    });
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn run_line(line: &str, milliseconds: u64) -> Result<Output, Failure> {
        let time = Duration::from_millis(milliseconds);
        run(&mut system::shell(line), b"in", Limits { time, output_bytes: 1000, may_prompt: false })
    }

    #[test]
    fn output_and_status_come_back() {
        let output = run_line("cat; echo problem >&2; exit 3", 60_000).unwrap();
        assert_eq!((&*output.stdout, &*output.stderr), (&b"in"[..], &b"problem\n"[..]));
        assert_eq!(output.status.code(), Some(3));
    }

    #[test]
    fn a_hang_and_a_flood_are_cut_off() {
        assert!(matches!(run_line("sleep 600", 50), Err(Failure::TimedOut(_))));
        assert!(matches!(run_line("yes", 60_000), Err(Failure::Flooded(_))));
    }
}
