//! `completions` and `manual`: the command line's description of itself, for other programs.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::cli::Cli;
use crate::exit::{Failure, Outcome, Status};

#[derive(Args)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Outcome {
        // The generator panics on an output that has closed.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "mannerly", &mut script);
        io::stdout().write_all(&script)?;
        Ok(Status::Done)
    }
}

#[derive(Args)]
pub struct Manual {
    /// Such as ~/.local/share/man/man1
    folder: PathBuf,
}

impl Manual {
    pub fn run(self) -> Outcome {
        let Self { folder } = self;
        fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder))
            .map_err(|cause| {
                Failure::failed(format_args!("cannot write to {}: {cause}", folder.display()))
            })?;
        Ok(Status::Done)
    }
}
