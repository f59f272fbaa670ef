use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use clap::Subcommand;
use mannerly_fetch::SigningKey;
use serde_json::json;

use crate::exit::{CommandError, CommandResult};
use crate::output::Output;

#[derive(Subcommand)]
pub enum KeysCommand {
    /// Make an Ed25519 key, and save it where only you can read it
    Generate {
        /// Must not exist yet
        #[arg(default_value = "bot-key.pem")]
        file: PathBuf,
    },
}

impl KeysCommand {
    /// Needs no engine, so the configuration may already name the key that is to be made.
    pub fn run(self, out: &mut Output) -> CommandResult {
        let Self::Generate { file } = self;
        let (key, pem) = SigningKey::generate();
        let name = file.display().to_string();
        let failed = |error| CommandError::failed(format_args!("cannot create {name}: {error}"));
        let created = File::options().write(true).create_new(true).mode(0o600).open(file);
        let mut file = created.map_err(failed)?;
        file.write_all(pem.as_bytes()).map_err(failed)?;
        file.sync_all().map_err(failed)?;
        out.object(&json!({"file": name, "key_id": key.id()}), |text| {
            text.line(format_args!("Saved the key {} in {name}.", key.id()));
            text.line("Add the file to signing_keys under [bot] in the configuration.");
        })
    }
}
