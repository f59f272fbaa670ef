//! The options that every command takes.

use std::net::IpAddr;
use std::path::PathBuf;

use clap::Args;
use ipnet::IpNet;
use mannerly_engine::{Config, EngineOptions};
use mannerly_fetch::Clock;
use mannerly_store::Location;
use tracing::Level;

use crate::exit::CommandError;
use crate::logging::LogFormat;
use crate::output::OutputFormat;

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct GlobalOptions {
    /// A SQLite file, or a postgres:// URL or keywords as psql takes them [default: mannerly/mannerly.db in your data folder]
    #[arg(long, global = true, value_name = "PATH", env = "MANNERLY_DATABASE")]
    #[arg(hide_env_values = true)]
    database: Option<String>,

    /// A TOML configuration file
    #[arg(long, global = true, value_name = "FILE", env = "MANNERLY_CONFIG")]
    config: Option<PathBuf>,

    /// Let URLs reach this private or loopback network; repeatable
    #[arg(long, global = true, value_name = "CIDR", env = "MANNERLY_ALLOW_NETWORK")]
    #[arg(value_delimiter = ',', value_parser = network)]
    allow_network: Vec<IpNet>,

    /// How results are printed
    #[arg(long, global = true, value_enum, default_value_t)]
    pub format: OutputFormat,

    /// The least level to log: error, warn, info or debug [default: warn; info for serve]
    #[arg(long, global = true, value_name = "LEVEL", env = "MANNERLY_LOG")]
    pub log: Option<Level>,

    /// How log lines are written to standard error
    #[arg(long, global = true, value_enum, default_value_t, env = "MANNERLY_LOG_FORMAT")]
    pub log_format: LogFormat,
}

impl GlobalOptions {
    pub fn engine_options(&self) -> Result<EngineOptions, CommandError> {
        let config = match &self.config {
            Some(path) => Config::load(path).map_err(CommandError::usage)?,
            None => Config::default(),
        };
        Ok(EngineOptions {
            config,
            database: self.database()?,
            allow_network: self.allow_network.clone(),
            clock: Clock::system(),
        })
    }

    fn database(&self) -> Result<Location, CommandError> {
        match &self.database {
            Some(text) => text.parse().map_err(CommandError::usage),
            None => dirs::data_dir()
                .map(|folder| Location::File(folder.join("mannerly/mannerly.db")))
                .ok_or_else(|| CommandError::usage("you have no data folder; give --database")),
        }
    }
}

fn network(text: &str) -> Result<IpNet, &'static str> {
    let text = text.trim();
    text.parse()
        .or_else(|_| text.parse::<IpAddr>().map(IpNet::from))
        .map_err(|_| "write a network like 127.0.0.0/8, or one address")
}
