//! `completions` and `manual`: the command line's description of itself, for other programs.

use std::fs;
use std::path::PathBuf;

use clap::{Args, Command};
use clap_complete::Shell;

use crate::exit::{CommandError, CommandResult, ExitStatus};
use crate::output::Output;

#[derive(Args)]
pub struct CompletionsCommand {
    shell: Shell,
}

impl CompletionsCommand {
    pub fn run(self, mut cli: Command, out: &mut Output) -> CommandResult {
        // The generator panics on an output that has closed.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut cli, "mannerly", &mut script);
        out.verbatim(&script)
    }
}

#[derive(Args)]
pub struct ManualCommand {
    /// Such as ~/.local/share/man/man1
    folder: PathBuf,
}

impl ManualCommand {
    pub fn run(self, cli: Command) -> CommandResult {
        let name = self.folder.display();
        let failed = |cause| CommandError::failed(format_args!("cannot write to {name}: {cause}"));
        fs::create_dir_all(&self.folder).map_err(failed)?;
        clap_mangen::generate_to(cli, &self.folder).map_err(failed)?;
        Ok(ExitStatus::Done)
    }
}
