use std::env;

use clap::Args;
use mannerly_engine::access::Secret;
use mannerly_engine::serve::{Service, ServiceOptions};
use mannerly_engine::{Engine, clock};
use mannerly_formats::urls;
use mannerly_policy::{Note, SECOND};
use mannerly_web::{Listener, Listeners};
use serde_json::json;
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::engine::with_engine;
use crate::exit::{CommandError, CommandResult, ExitStatus};
use crate::interrupt;
use crate::options::GlobalOptions;
use crate::output::Output;

/// Not a flag, since other users of the machine can read a command line.
const TOKEN_VARIABLE: &str = "MANNERLY_TOKEN";

#[derive(Args)]
#[command(
    after_help = "The API takes MANNERLY_TOKEN, and each token from `mannerly tokens create`."
)]
pub struct ServeCommand {
    /// Where to serve every route; port 0 takes a free one
    #[arg(long, value_name = "ADDRESS", env = "MANNERLY_LISTEN", value_parser = address)]
    #[arg(default_value = "127.0.0.1:8480")]
    listen: String,

    /// Also serve the public routes, and only those, here
    #[arg(long, value_name = "ADDRESS", env = "MANNERLY_PUBLIC_LISTEN", value_parser = address)]
    public_listen: Option<String>,

    /// Where the world reaches the public routes; WebSub needs it
    #[arg(long, value_name = "URL", env = "MANNERLY_PUBLIC_URL", value_parser = base_url)]
    public_url: Option<Url>,
}

impl ServeCommand {
    /// When the system's clock jumps, it starts again with a new engine.
    pub async fn run(mut self, global: &GlobalOptions, out: &mut Output) -> CommandResult {
        let stop = interrupt::token()?;
        let token = token()?;
        let mut unannounced = Some(out);
        while !stop.is_cancelled() {
            match self.serve_once(global, token.clone(), &stop, &mut unannounced).await {
                // Only the first start may fail. A later one is tried until it works.
                Err(CommandError::Message(_, error))
                    if unannounced.is_none() && !stop.is_cancelled() =>
                {
                    tracing::error!(error, "cannot start again yet");
                    stop.run_until_cancelled(tokio::time::sleep(2 * SECOND)).await;
                }
                ended => ended?,
            }
        }
        tracing::info!("stopped");
        Ok(ExitStatus::Done)
    }

    /// Serves until `stop`, or until the system's clock jumps.
    async fn serve_once(
        &mut self,
        global: &GlobalOptions,
        token: Option<Secret>,
        stop: &CancellationToken,
        out: &mut Option<&mut Output>,
    ) -> Result<(), CommandError> {
        let mut options = global.engine_options()?;
        if let Some(public_url) = &self.public_url {
            // Unless the configuration names a contact, publishers are sent to our own page.
            let bot = &mut options.config.bot;
            bot.contact_url = bot.contact_url.take().or(public_url.join("bot").ok());
            bot.signature_agent.get_or_insert(public_url.clone());
        }
        with_engine(options, async |engine| {
            let (service, listeners) = self.start(engine, token).await?;
            if let Some(out) = out.take() {
                announce(&service, &listeners, out).await?;
            }
            serve(&service, listeners, stop).await;
            Ok(())
        })
        .await
    }

    async fn start(
        &mut self,
        engine: &Engine,
        token: Option<Secret>,
    ) -> Result<(Service, Listeners), CommandError> {
        engine.nodes.check_vacant().await?;
        let listeners = Listeners::bind(&self.listen, self.public_listen.as_deref()).await;
        let listeners = listeners.map_err(CommandError::failed)?;
        // A later start takes the same ports, also if port 0 was asked for.
        self.listen = listeners.all.address.to_string();
        self.public_listen = listeners.public.as_ref().map(|public| public.address.to_string());
        let url = listeners.all.url();
        let options = ServiceOptions {
            url: url.clone(),
            public_listener: listeners.public.as_ref().map(Listener::url),
            public_url: self.public_url.clone(),
            token,
        };
        let service = Service::start(engine, options).await?;
        tracing::info!(%url, version = env!("CARGO_PKG_VERSION"), "serving");
        Ok((service, listeners))
    }
}

/// After a jump of the clock, the routes answer until the jobs have stopped.
async fn serve(service: &Service, listeners: Listeners, stop: &CancellationToken) {
    let stop_jobs = stop.child_token();
    let stop_routes = stop.child_token();
    tokio::join!(
        async {
            stop.run_until_cancelled(clock::jumped(service.engine().clock())).await;
            stop_jobs.cancel();
        },
        async {
            service.run(&stop_jobs).await;
            stop_routes.cancel();
        },
        listeners.serve(service, &stop_routes),
    );
}

async fn announce(service: &Service, listeners: &Listeners, out: &mut Output) -> CommandResult {
    let url = listeners.all.url();
    let public = listeners.public.as_ref().map(Listener::url);
    let sign_in = service.sign_in_url().await?;
    let mut advice = Vec::new();
    if !service.authenticator().has_tokens().await? {
        let message = "No token opens the API yet. To make one, run `mannerly tokens create NAME` \
                       on this database.";
        advice.push(Note::new("no_token", message));
    }
    let started =
        json!({"url": url, "public_listener": public, "sign_in": sign_in, "advice": advice});
    out.object(&started, |text| {
        text.line(format_args!("Listening on {url}"));
        if let Some(url) = public {
            text.line(format_args!("Public routes alone on {url}"));
        }
        text.line(format_args!("Sign in at {sign_in}"));
        text.line("That link lasts an hour.");
        for note in advice {
            text.line(note.message);
        }
    })
}

fn token() -> Result<Option<Secret>, CommandError> {
    let text = env::var_os(TOKEN_VARIABLE).filter(|text| !text.is_empty());
    let Some(text) = text else { return Ok(None) };
    let token = text.to_string_lossy().parse().map(Some);
    token.map_err(|cause| CommandError::usage(format_args!("{TOKEN_VARIABLE}: {cause}")))
}

pub(super) fn address(text: &str) -> Result<String, &'static str> {
    match text.rsplit_once(':') {
        Some((host, port))
            if !host.is_empty() && !host.contains('/') && port.parse::<u16>().is_ok() =>
        {
            Ok(text.to_owned())
        }
        _ => Err("write a host and a port, like 127.0.0.1:8480 or [::]:8480"),
    }
}

/// Ends the path with a slash, so that routes can be joined to it.
fn base_url(text: &str) -> Result<Url, String> {
    let mut url = urls::parse_typed(text).map_err(|error| error.to_string())?;
    if url.query().is_some() || url != urls::without_credentials(url.clone()) {
        return Err("it is shown to others, so leave out any password and query".to_owned());
    }
    url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
    Ok(url)
}
