//! Turns results and errors into text for people or JSON for programs, and prints them.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use ctx_base::{Error, IoContext, Result};
pub use ctx_plugin_api::NamedSchema;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{lines, style};

/// Implemented by the table of commands, so that no document is printed without a schema.
pub trait Named {
    const SCHEMA: &str;
}

/// A command's result.
pub trait Report: Named + Serialize + JsonSchema {
    /// The text for people, painted with [`style`]. Colour is dropped where it does not belong.
    fn human(&self) -> String;
}

#[derive(Serialize, JsonSchema)]
struct Document<'a, T> {
    schema: &'static str,
    #[serde(flatten)]
    result: &'a T,
}

fn write_document<T: Report>(to: impl Write, result: &T) -> io::Result<()> {
    let mut to = io::BufWriter::with_capacity(64 << 10, to);
    serde_json::to_writer(&mut to, &Document { schema: T::SCHEMA, result })?;
    to.write_all(b"\n")?;
    to.flush()
}

pub fn print_document(result: &impl Report) -> Result<()> {
    finish(write_document(io::stdout().lock(), result))
}

pub fn schema_of<T: Report>() -> NamedSchema {
    (T::SCHEMA, || {
        let generator =
            schemars::generate::SchemaSettings::default().for_serialize().into_generator();
        let mut schema = generator.into_root_schema_for::<Document<T>>();
        schema.insert("title".to_owned(), T::SCHEMA.into());
        schema
    })
}

/// The error envelope.
#[derive(Serialize, JsonSchema)]
pub struct Failure {
    exit_code: u8,
    error: Error,
}

impl From<&Error> for Failure {
    fn from(error: &Error) -> Self {
        Self { exit_code: error.code.exit_status(), error: error.clone() }
    }
}

impl Named for Failure {
    const SCHEMA: &str = "ctx.error.v1";
}

impl Report for Failure {
    fn human(&self) -> String {
        let advice = lines::commands("try", &self.error.advice);
        format!("{}\n{advice}", style::failed(&self.error.message)).trim_end().to_owned()
    }
}

/// Who will read an error.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    Person,
    Program,
    Either,
}

/// Prints an error. People get exit status 1; programs get the envelope and its status.
pub fn failure(error: &Error, reader: Reader) -> ExitCode {
    let failure = Failure::from(error);
    if reader != Reader::Person {
        // The envelope need only be the last line.
        if reader == Reader::Either && io::stderr().is_terminal() {
            print_to_stderr(&style::strip(&failure.human()));
        }
        let _ = write_document(io::stderr(), &failure);
        ExitCode::from(failure.exit_code)
    } else {
        print_to_stderr(&failure.human());
        ExitCode::FAILURE
    }
}

/// A result's text without colour, as an agent gets it.
pub fn plain(result: &impl Report) -> String {
    style::strip(&result.human())
}

/// Prints lines for people, with a last newline.
pub fn print_text(text: &str) -> Result<()> {
    finish(anstream::stdout().lock().write_all(style::as_safe_lines(text).as_bytes()))
}

pub fn print_to_stderr(text: &str) {
    let _ = anstream::stderr().write_all(style::as_safe_lines(text).as_bytes());
}

/// Prints exactly these bytes.
pub fn print_bytes(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    finish(stdout.write_all(bytes).and_then(|()| stdout.flush()))
}

/// A reader that has seen enough, such as `head`, is no failure, and must not stop the work.
fn finish(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.at("stdout"),
    }
}
