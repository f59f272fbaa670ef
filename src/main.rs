//! The `mannerly` command: it translates arguments for the engine, and prints what comes back.

mod cli;
mod commands;
mod exit;
mod interrupt;
mod logging;
mod output;

use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::thread;

use tokio::runtime::{self, Runtime};

use crate::cli::Cli;
use crate::exit::{Failure, Outcome};
use crate::output::Output;

/// It stands in for SQLite's `malloc` too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// For the database and for files, beside one for each core that parses. Left alone, the pool grows
/// to many times that, and each of its threads keeps memory of its own.
const SPARE_THREADS: usize = 10;

fn main() -> ExitCode {
    let cli = Cli::from_arguments();
    logging::start(&cli);
    exit::conclude(runtime().and_then(|runtime| runtime.block_on(run(cli))))
}

fn runtime() -> Result<Runtime, Failure> {
    let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let mut builder = runtime::Builder::new_multi_thread();
    let runtime = builder.enable_all().max_blocking_threads(cores + SPARE_THREADS).build();
    runtime.map_err(|error| Failure::failed(format_args!("cannot start: {error}")))
}

async fn run(Cli { global, command }: Cli) -> Outcome {
    interrupt::outlive_file_size_limit()?;
    command.run(&global, &mut Output::stdout(global.format)).await
}
