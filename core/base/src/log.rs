//! The debug log, which `CTX_LOG=debug` prints on stderr.

use std::fmt::Debug;
use std::io::{self, Write};
use std::panic::Location;
use std::sync::LazyLock;

static IS_ON: LazyLock<bool> = LazyLock::new(|| {
    std::env::var_os("CTX_LOG").is_some_and(|level| level.eq_ignore_ascii_case("debug"))
});

/// Logs a value with the caller's place in the source. Secrets in it are masked.
#[track_caller]
pub fn debug(what: impl Debug) {
    if *IS_ON {
        let line = format!("ctx: debug: {}: {what:?}", Location::caller());
        let _ = writeln!(io::stderr(), "{}", crate::secrets::mask(&line));
    }
}

/// For a failure that the caller can go on without.
pub trait Logged<T> {
    /// Like [`Result::ok`], but the error shows in the debug log.
    fn logged(self) -> Option<T>;
}

impl<T, E: Debug> Logged<T> for Result<T, E> {
    #[track_caller]
    fn logged(self) -> Option<T> {
        if let Err(error) = &self {
            debug(error);
        }
        self.ok()
    }
}
