//! How a command ends.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use mannerly_engine::Error;

use crate::output::printable;

pub type CommandResult = Result<ExitStatus, CommandError>;

/// The exit statuses. Programs rely on the numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExitStatus {
    Done = 0,
    Failed = 1,
    Usage = 2,
    Partial = 3,
    FailOnFound = 4,
    Interrupted = 130,
}

/// Why a command stopped before its end.
#[derive(Debug)]
pub enum CommandError {
    Message(ExitStatus, String),
    /// The reader of the output has seen enough, as `head` does.
    OutputClosed,
}

impl CommandError {
    pub fn usage(message: impl Display) -> Self {
        Self::Message(ExitStatus::Usage, message.to_string())
    }

    pub fn failed(message: impl Display) -> Self {
        Self::Message(ExitStatus::Failed, message.to_string())
    }
}

impl From<Error> for CommandError {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(note) => Self::usage(note),
            other => Self::failed(other),
        }
    }
}

/// For errors of standard output only: an error of any other file should name that file.
impl From<io::Error> for CommandError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::OutputClosed,
            _ => Self::failed(format_args!("cannot write the output: {error}")),
        }
    }
}

/// Prints the error, if there is one.
pub fn report(result: CommandResult) -> ExitCode {
    let status = match result {
        Ok(status) => status,
        Err(CommandError::OutputClosed) => ExitStatus::Done,
        Err(CommandError::Message(status, message)) => {
            // With standard error closed, the status is all that is left to say.
            let _ = writeln!(io::stderr(), "error: {}", printable(&message));
            status
        }
    };
    ExitCode::from(status as u8)
}
