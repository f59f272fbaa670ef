//! The `mannerly` command: it translates arguments for the engine, and prints what comes back.

mod cli;
mod commands;
mod engine;
mod exit;
mod interrupt;
mod logging;
mod options;
mod output;

use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::thread;

use tokio::runtime::{self, Runtime};

use crate::cli::Cli;
use crate::exit::CommandError;

/// It stands in for SQLite's `malloc` too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// For the database and for files, beside one for each core that parses. Left alone, the pool grows
/// to many times that, and each of its threads keeps memory of its own.
const SPARE_THREADS: usize = 10;

fn main() -> ExitCode {
    let cli = Cli::from_arguments();
    exit::report(runtime().and_then(|runtime| runtime.block_on(cli.run())))
}

fn runtime() -> Result<Runtime, CommandError> {
    let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let mut builder = runtime::Builder::new_multi_thread();
    let runtime = builder.enable_all().max_blocking_threads(cores + SPARE_THREADS).build();
    runtime.map_err(|error| CommandError::failed(format_args!("cannot start: {error}")))
}
