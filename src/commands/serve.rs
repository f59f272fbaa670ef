use std::env;

use clap::Args;
use mannerly_engine::access::Secret;
use mannerly_engine::serve::{Service, ServiceOptions};
use mannerly_engine::{Config, Engine};
use mannerly_formats::urls;
use mannerly_policy::{Note, SECOND};
use mannerly_web::Listeners;
use serde::Serialize;
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::cli::Global;
use crate::exit::{Failure, Outcome, Status};
use crate::interrupt;
use crate::output::Output;

/// Not a flag, since other users of the machine can read a command line.
const TOKEN_VARIABLE: &str = "MANNERLY_TOKEN";

#[derive(Args)]
#[command(
    after_help = "The API takes MANNERLY_TOKEN, and each token from `mannerly tokens create`."
)]
pub struct Serve {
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

#[derive(Serialize)]
struct Started {
    url: Url,
    public_listener: Option<Url>,
    sign_in: Url,
    advice: Vec<Note>,
}

impl Serve {
    pub async fn run(mut self, global: &Global, out: &mut Output) -> Outcome {
        let (stop, token) = (interrupt::token()?, token()?);
        let mut unannounced = Some(out);
        while !stop.is_cancelled() {
            match self.turn(global, token.clone(), &stop, &mut unannounced).await {
                // Once it has served, it waits out what stands in the way of a fresh start.
                Err(Failure::Error(_, error)) if unannounced.is_none() && !stop.is_cancelled() => {
                    tracing::error!(error, "cannot start again yet");
                    stop.run_until_cancelled(tokio::time::sleep(2 * SECOND)).await;
                }
                ended => ended?,
            }
        }
        tracing::info!("stopped");
        Ok(Status::Done)
    }

    /// Serves until `stop`, or until the system's clock jumps.
    async fn turn(
        &mut self,
        global: &Global,
        token: Option<Secret>,
        stop: &CancellationToken,
        out: &mut Option<&mut Output>,
    ) -> Result<(), Failure> {
        let mut options = global.engine_options()?;
        self.complete(&mut options.config);
        super::with_engine(options, async |engine| self.serve(engine, token, stop, out).await).await
    }

    /// Unless the configuration names a contact, publishers are sent to this service's own page.
    fn complete(&self, config: &mut Config) {
        let own_page = || self.public_url.as_ref()?.join("bot").ok();
        config.bot.contact_url = config.bot.contact_url.take().or_else(own_page);
        config.bot.signature_agent = config.bot.signature_agent.take().or(self.public_url.clone());
    }

    async fn serve(
        &mut self,
        engine: &Engine,
        token: Option<Secret>,
        stop: &CancellationToken,
        out: &mut Option<&mut Output>,
    ) -> Result<(), Failure> {
        engine.nodes.check_vacant().await?;
        let listeners = Listeners::bind(&self.listen, self.public_listen.as_deref()).await;
        let listeners = listeners.map_err(Failure::failed)?;
        (self.listen, self.public_listen) = listeners.addresses();
        let (url, public_listener) = (listeners.url(), listeners.public_url());
        let options = ServiceOptions {
            url: url.clone(),
            public_listener: public_listener.clone(),
            public_url: self.public_url.clone(),
            token,
        };
        let service = Service::start(engine, options).await?;
        tracing::info!(%url, version = env!("CARGO_PKG_VERSION"), "serving");
        if let Some(out) = out.take() {
            let (sign_in, advice) = (service.sign_in_url().await?, advice(&service).await?);
            announce(&Started { url, public_listener, sign_in, advice }, out)?;
        }

        let (stop_jobs, stop_routes) = (stop.child_token(), stop.child_token());
        tokio::join!(
            async {
                stop.run_until_cancelled(mannerly_engine::clock::jumped(engine.clock())).await;
                stop_jobs.cancel();
            },
            async {
                service.run(&stop_jobs).await;
                stop_routes.cancel();
            },
            listeners.serve(&service, &stop_routes),
        );
        Ok(())
    }
}

async fn advice(service: &Service) -> Result<Vec<Note>, Failure> {
    if service.authenticator().has_tokens().await? {
        return Ok(Vec::new());
    }
    let message = "No token opens the API yet. To make one, run `mannerly tokens create NAME` on \
                   this database.";
    Ok(vec![Note::new("no_token", message)])
}

fn announce(started: &Started, out: &mut Output) -> std::io::Result<()> {
    out.object(started, |text| {
        text.line(format_args!("Listening on {}", started.url));
        if let Some(url) = &started.public_listener {
            text.line(format_args!("Public routes alone on {url}"));
        }
        text.line(format_args!("Sign in at {}", started.sign_in));
        text.line(format_args!("That link lasts an hour."));
        for note in &started.advice {
            text.line(format_args!("{}", note.message));
        }
    })
}

fn token() -> Result<Option<Secret>, Failure> {
    let text = env::var_os(TOKEN_VARIABLE).filter(|text| !text.is_empty());
    let token = text.map(|text| text.to_string_lossy().parse()).transpose();
    token.map_err(|cause| Failure::usage(format_args!("{TOKEN_VARIABLE}: {cause}")))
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
    let mut url = urls::typed(text).map_err(|error| error.to_string())?;
    if url.query().is_some() || url != urls::without_credentials(url.clone()) {
        return Err("it is shown to others, so leave out any password and query".to_owned());
    }
    url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
    Ok(url)
}
