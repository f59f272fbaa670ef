//! One module for each command.

mod crawl;
mod crawls;
mod database;
mod demo;
mod entries;
mod feeds;
mod keys;
mod optout;
mod poll;
mod readers;
mod reference;
mod serve;
mod sites;
mod tokens;
mod validate;

use clap::Subcommand;
use mannerly_engine::{Engine, EngineOptions};

use crate::cli::Global;
use crate::exit::{Failure, Outcome};
use crate::output::Output;

#[derive(Subcommand)]
pub enum Command {
    /// Try it out on sample sites, in your browser; it needs no network
    Demo(demo::Demo),
    /// Check feeds and run crawls for as long as it runs, behind an HTTP API
    Serve(serve::Serve),
    #[command(flatten)]
    Job(Job),
    /// Back the database up, or move it to PostgreSQL
    #[command(subcommand)]
    Database(database::Database),
    /// Make the keys that sign requests, for sites that verify bots
    #[command(subcommand)]
    Keys(keys::Keys),
    /// Print the script that completes commands in your shell
    Completions(reference::Completions),
    /// Write the manual pages to a folder
    Manual(reference::Manual),
}

/// The commands that do one thing with the user's database.
#[derive(Subcommand)]
pub enum Job {
    /// Read a feed, and say what its publisher should mend
    Validate(validate::Validate),
    /// Crawl a site, and report what is broken and what was out of reach
    Crawl(Box<crawl::Crawl>),
    /// Look into, compare and resume crawls
    #[command(subcommand)]
    Crawls(crawls::Crawls),
    /// Follow feeds, and see how they are checked
    #[command(subcommand)]
    Feeds(feeds::Feeds),
    /// Set the plans and last-seen times of readers
    #[command(subcommand)]
    Readers(readers::Readers),
    /// Check the feeds that are due, then exit
    Poll(poll::Poll),
    /// Print entries in the order in which they were stored
    Entries(entries::Entries),
    /// Show and set how each site is treated
    #[command(subcommand)]
    Sites(sites::Sites),
    /// Keep away from domains whose owners ask for it
    #[command(subcommand)]
    Optout(optout::Optout),
    /// Create, list and revoke the tokens that open the API
    #[command(subcommand)]
    Tokens(tokens::Tokens),
}

impl Command {
    pub async fn run(self, global: &Global, out: &mut Output) -> Outcome {
        match self {
            Self::Demo(command) => command.run(out).await,
            Self::Serve(command) => command.run(global, out).await,
            Self::Job(job) => {
                let options = global.engine_options()?;
                with_engine(options, async |engine| job.run(engine, out).await).await
            }
            Self::Database(command) => command.run(global.engine_options()?, out).await,
            Self::Keys(command) => command.run(out),
            Self::Completions(command) => command.run(),
            Self::Manual(command) => command.run(),
        }
    }
}

impl Job {
    async fn run(self, engine: &Engine, out: &mut Output) -> Outcome {
        match self {
            Self::Validate(command) => command.run(engine, out).await,
            Self::Crawl(command) => command.run(engine, out).await,
            Self::Crawls(command) => command.run(engine, out).await,
            Self::Feeds(command) => command.run(engine, out).await,
            Self::Readers(command) => command.run(engine, out).await,
            Self::Poll(command) => command.run(engine, out).await,
            Self::Entries(command) => command.run(engine, out).await,
            Self::Sites(command) => command.run(engine, out).await,
            Self::Optout(command) => command.run(engine, out).await,
            Self::Tokens(command) => command.run(engine, out).await,
        }
    }
}

/// The engine is stopped, and so saves what it has learned, also when `work` fails.
async fn with_engine<T>(
    options: EngineOptions,
    work: impl AsyncFnOnce(&Engine) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let engine = Engine::start(options).await?;
    let outcome = work(&engine).await;
    let stopped = engine.stop().await;
    let value = outcome?;
    stopped?;
    Ok(value)
}
