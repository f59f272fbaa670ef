use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use clap::Subcommand;
use mannerly_fetch::SigningKey;
use serde_json::json;

use crate::exit::{Failure, Outcome, Status};
use crate::output::Output;

#[derive(Subcommand)]
pub enum Keys {
    /// Make an Ed25519 key, and save it where only you can read it
    Generate {
        /// Must not exist yet
        #[arg(default_value = "bot-key.pem")]
        file: PathBuf,
    },
}

impl Keys {
    /// Needs no engine, so the configuration may already name the key that is to be made.
    pub fn run(self, out: &mut Output) -> Outcome {
        let Self::Generate { file } = self;
        let (key, pem) = SigningKey::generate();
        let created = File::options().write(true).create_new(true).mode(0o600).open(&file);
        let name = file.display().to_string();
        created
            .and_then(|mut file| file.write_all(pem.as_bytes()).and_then(|()| file.sync_all()))
            .map_err(|error| Failure::failed(format_args!("cannot create {name}: {error}")))?;
        out.object(&json!({"file": name, "key_id": key.id()}), |text| {
            text.line(format_args!("Saved the key {} in {name}.", key.id()));
            text.line("Add the file to signing_keys under [bot] in the configuration.");
        })?;
        Ok(Status::Done)
    }
}
