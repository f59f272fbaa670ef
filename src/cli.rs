//! The options that every command takes.

use std::net::IpAddr;
use std::path::PathBuf;

use clap::error::{ContextKind, ContextValue};
use clap::{Args, Parser};
use ipnet::IpNet;
use mannerly_engine::{Config, EngineOptions};
use mannerly_fetch::Clock;
use mannerly_store::{Location, may_hold_password};
use tracing::Level;

use crate::commands::Command;
use crate::exit::Failure;
use crate::logging::LogFormat;
use crate::output::Format;

/// Polls feeds and crawls sites, politely.
#[derive(Parser)]
#[command(version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// A SQLite file, or a postgres:// URL [default: mannerly/mannerly.db in your data folder]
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
    pub format: Format,

    /// The least level to log: error, warn, info or debug [default: warn; info for serve]
    #[arg(long, global = true, value_name = "LEVEL", env = "MANNERLY_LOG")]
    pub log: Option<Level>,

    /// How log lines are written to standard error
    #[arg(long, global = true, value_enum, default_value_t, env = "MANNERLY_LOG_FORMAT")]
    pub log_format: LogFormat,
}

impl Cli {
    /// Exits on a mistake. Clap quotes the argument at fault, which may be a URL with a login, or
    /// the `password=…` of a connection string that lacks its quotes.
    pub fn from_arguments() -> Self {
        Self::try_parse().unwrap_or_else(|mut error| {
            for kind in
                [ContextKind::InvalidArg, ContextKind::InvalidSubcommand, ContextKind::InvalidValue]
            {
                if let Some(ContextValue::String(quoted)) = error.get(kind)
                    && may_hold_password(quoted)
                {
                    error.insert(kind, ContextValue::String("***".to_owned()));
                    error.remove(ContextKind::Suggested);
                }
            }
            error.exit()
        })
    }
}

impl Global {
    pub fn engine_options(&self) -> Result<EngineOptions, Failure> {
        let config = self.config.as_deref().map(Config::load).transpose();
        Ok(EngineOptions {
            config: config.map_err(Failure::usage)?.unwrap_or_default(),
            database: self.database()?,
            allow_network: self.allow_network.clone(),
            clock: Clock::system(),
        })
    }

    fn database(&self) -> Result<Location, Failure> {
        match &self.database {
            Some(text) => text.parse().map_err(Failure::usage),
            None => dirs::data_dir()
                .map(|folder| Location::File(folder.join("mannerly/mannerly.db")))
                .ok_or_else(|| Failure::usage("you have no data folder; give --database")),
        }
    }
}

fn network(text: &str) -> Result<IpNet, &'static str> {
    let text = text.trim();
    text.parse()
        .or_else(|_| text.parse::<IpAddr>().map(IpNet::from))
        .map_err(|_| "write a network like 127.0.0.0/8, or one address")
}
