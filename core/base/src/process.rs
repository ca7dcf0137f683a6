//! Runs another program so that a hang or a flood of output costs one call.

use std::cell::RefCell;
use std::io::{self, Read, Write};
use std::process::{Child, Command, Output, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::sync::{Arc, RwLock};
use std::thread;
use std::time::{Duration, Instant};

use crate::system::{self, Pipe};

/// How often to check whether a silent child has exited.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
/// Shared by the calls that have a child.
static RUNNING: RwLock<()> = RwLock::new(());

thread_local! {
    static IS_CANCELLED: RefCell<Option<Box<dyn Fn() -> bool>>> = const { RefCell::new(None) };
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub time: Duration,
    /// For stdout and stderr together.
    pub output_bytes: usize,
    /// Lets the child ask on the terminal. It then shares our process group.
    pub may_prompt: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("could not be started: {0}")]
    NotStarted(io::Error),
    #[error("did not finish within {0:?}")]
    TimedOut(Duration),
    #[error("printed more than {0} bytes")]
    Flooded(usize),
    #[error("was cancelled")]
    Cancelled,
}

/// Feeds `input` to a command and collects its output. A non-zero exit is not a failure here.
pub fn run(command: &mut Command, input: &[u8], limits: Limits) -> Result<Output, Failure> {
    refuse_if_cancelled()?;
    if !limits.may_prompt {
        system::own_group(command);
    }
    let stdin = if input.is_empty() { Stdio::null() } else { Stdio::piped() };
    command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
    let running = RUNNING.read();
    let mut child = command.spawn().map_err(Failure::NotStarted)?;
    if let Some(mut stdin) = child.stdin.take() {
        let input = input.to_vec();
        thread::spawn(move || stdin.write_all(&input));
    }
    let output = collect(&mut child, limits).inspect_err(|_| end(&mut child));
    drop(running);
    // The caller must not take an interruption for the program's own failure.
    while INTERRUPTED.load(Ordering::SeqCst) {
        thread::park();
    }
    output
}

/// Runs `work`. Once `is_cancelled` says so, this thread's child is ended, and no other is started.
pub fn cancellable<T>(is_cancelled: impl Fn() -> bool + 'static, work: impl FnOnce() -> T) -> T {
    IS_CANCELLED.set(Some(Box::new(is_cancelled)));
    let result = work();
    IS_CANCELLED.set(None);
    result
}

fn refuse_if_cancelled() -> Result<(), Failure> {
    let is_cancelled = IS_CANCELLED.with_borrow(|ask| ask.as_ref().is_some_and(|ask| ask()));
    if is_cancelled { Err(Failure::Cancelled) } else { Ok(()) }
}

/// Ends the children, for a process that exits next. Ctrl-C does not reach a group of their own.
pub fn interrupt() {
    INTERRUPTED.store(true, Ordering::SeqCst);
    drop(RUNNING.write());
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
    let started = Instant::now();
    let (sender, chunks) = mpsc::sync_channel(16);
    let exited = Arc::new(AtomicBool::new(false));
    forward(child.stdout.take(), 0, sender.clone(), Arc::clone(&exited));
    forward(child.stderr.take(), 1, sender, Arc::clone(&exited));
    let mut streams = [Vec::new(), Vec::new()];
    while started.elapsed() < limits.time && !INTERRUPTED.load(Ordering::SeqCst) {
        refuse_if_cancelled()?;
        let all_read = match chunks.recv_timeout(POLL_INTERVAL) {
            Ok((stream, chunk)) => {
                streams[stream].extend(chunk);
                if streams[0].len() + streams[1].len() > limits.output_bytes {
                    return Err(Failure::Flooded(limits.output_bytes));
                }
                continue;
            }
            Err(silence) => silence == RecvTimeoutError::Disconnected,
        };
        let status = child.try_wait().map_err(Failure::NotStarted)?;
        if let Some(status) = status.filter(|_| all_read) {
            let [stdout, stderr] = streams;
            return Ok(Output { status, stdout, stderr });
        }
        exited.store(status.is_some(), Ordering::SeqCst);
        if all_read {
            thread::sleep((started.elapsed() / 50).min(POLL_INTERVAL));
        }
    }
    Err(Failure::TimedOut(limits.time))
}

/// A helper that lives on, such as ssh's connection master, can hold a pipe open. So a pipe also
/// ends once it is empty after the child's exit. Only its reader can tell that: on a busy machine
/// a silence may just mean that the reader has not had its turn.
fn forward(
    pipe: Option<impl Read + Pipe + Send + 'static>,
    stream: usize,
    to: SyncSender<(usize, Vec<u8>)>,
    exited: Arc<AtomicBool>,
) {
    let Some(mut pipe) = pipe else { return };
    thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        loop {
            let is_last_read = exited.load(Ordering::SeqCst);
            if system::is_readable(&pipe, POLL_INTERVAL) {
                let Ok(length @ 1..) = pipe.read(&mut buffer) else { break };
                if to.send((stream, buffer[..length].to_vec())).is_err() {
                    break;
                }
            } else if is_last_read {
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
    fn a_helper_that_lives_on_is_not_waited_for() {
        let output = run_line("sleep 600 & echo $!", 60_000).unwrap();
        let helper = String::from_utf8(output.stdout).unwrap();
        assert!(system::shell(&format!("kill {helper}")).status().unwrap().success());
    }

    #[test]
    fn a_hang_and_a_flood_are_cut_off() {
        assert!(matches!(run_line("sleep 600", 50), Err(Failure::TimedOut(_))));
        assert!(matches!(run_line("yes", 60_000), Err(Failure::Flooded(_))));
    }
}
