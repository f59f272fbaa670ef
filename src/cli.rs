//! The command line: which commands there are, and what each is given.

use clap::error::{ContextKind, ContextValue};
use clap::{CommandFactory, Parser, Subcommand};
use mannerly_engine::Engine;
use mannerly_store::may_hold_password;
use tracing::Level;

use crate::commands::{
    changes, crawl, crawls, database, demo, entries, feeds, keys, optout, poll, readers, reference,
    serve, sites, tokens, validate,
};
use crate::engine::with_engine;
use crate::exit::CommandResult;
use crate::options::GlobalOptions;
use crate::output::Output;
use crate::{interrupt, logging};

/// Polls feeds and crawls sites, politely.
#[derive(Parser)]
#[command(version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: GlobalOptions,
}

#[derive(Subcommand)]
enum Command {
    /// Try it out on sample sites, in your browser; it needs no network
    Demo(demo::DemoCommand),
    /// Check feeds and run crawls for as long as it runs, behind an HTTP API
    Serve(serve::ServeCommand),
    #[command(flatten)]
    Job(JobCommand),
    /// Back the database up, or move it to PostgreSQL
    #[command(subcommand)]
    Database(database::DatabaseCommand),
    /// Make the keys that sign requests, for sites that verify bots
    #[command(subcommand)]
    Keys(keys::KeysCommand),
    /// Print the script that completes commands in your shell
    Completions(reference::CompletionsCommand),
    /// Write the manual pages to a folder
    Manual(reference::ManualCommand),
}

/// The commands that do one thing with the user's database.
#[derive(Subcommand)]
enum JobCommand {
    /// Read a feed, and say what its publisher should mend
    Validate(validate::ValidateCommand),
    /// Crawl a site, check all that its pages refer to, and say what to fix
    Crawl(Box<crawl::CrawlCommand>),
    /// Look into, compare and resume crawls
    #[command(subcommand)]
    Crawls(crawls::CrawlsCommand),
    /// Follow feeds, and see how they are checked
    #[command(subcommand)]
    Feeds(feeds::FeedsCommand),
    /// Set the plans and last-seen times of readers
    #[command(subcommand)]
    Readers(readers::ReadersCommand),
    /// Check the feeds that are due, then exit
    Poll(poll::PollCommand),
    /// Print entries, as they were stored or newest first
    Entries(entries::EntriesCommand),
    /// Print a reader's posts that are new, edited or withdrawn
    Changes(changes::ChangesCommand),
    /// Show and set how each site is treated
    #[command(subcommand)]
    Sites(sites::SitesCommand),
    /// Keep away from domains whose owners ask for it
    #[command(subcommand)]
    Optout(optout::OptoutCommand),
    /// Create, list and revoke the tokens that open the API
    #[command(subcommand)]
    Tokens(tokens::TokensCommand),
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

    pub async fn run(self) -> CommandResult {
        let Self { command, options } = self;
        let usual_level =
            if matches!(command, Command::Serve(_)) { Level::INFO } else { Level::WARN };
        logging::start(options.log.unwrap_or(usual_level), options.log_format);
        interrupt::survive_file_size_limit()?;
        let out = &mut Output::stdout(options.format);
        match command {
            Command::Demo(command) => command.run(out).await,
            Command::Serve(command) => command.run(&options, out).await,
            Command::Job(job) => {
                with_engine(options.engine_options()?, async |engine| job.run(engine, out).await)
                    .await
            }
            Command::Database(command) => command.run(options.engine_options()?, out).await,
            Command::Keys(command) => command.run(out),
            Command::Completions(command) => command.run(Self::command(), out),
            Command::Manual(command) => command.run(Self::command()),
        }
    }
}

impl JobCommand {
    async fn run(self, engine: &Engine, out: &mut Output) -> CommandResult {
        match self {
            Self::Validate(command) => command.run(engine, out).await,
            Self::Crawl(command) => command.run(&engine.crawls, out).await,
            Self::Crawls(command) => command.run(&engine.crawls, out).await,
            Self::Feeds(command) => command.run(engine, out).await,
            Self::Readers(command) => command.run(engine, out).await,
            Self::Poll(command) => command.run(engine, out).await,
            Self::Entries(command) => command.run(&engine.entries, out).await,
            Self::Changes(command) => command.run(&engine.entries, out).await,
            Self::Sites(command) => command.run(&engine.sites, out).await,
            Self::Optout(command) => command.run(&engine.optouts, out).await,
            Self::Tokens(command) => command.run(&engine.tokens, out).await,
        }
    }
}
