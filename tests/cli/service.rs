//! A running `serve`, and a client for it.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use mannerly_testkit::{Daemon, eventually};
use rustix::process::Signal;
use serde_json::Value;
use ureq::http::{HeaderMap, Request, Response};
use ureq::{Agent, Body};

use crate::support::Mannerly;

/// A configuration under which every feed is always about to be due.
pub const EVERY_SECOND: &str = "schedule = { tiers = [], shortest_interval = '1s', \
    quiet_interval = '1s', max_backoff = '1s', few_readers = 0 }\n";
const TOKEN: &str = "the-token-of-the-tests";
const TOKEN_VARIABLE: &str = "MANNERLY_TOKEN";

/// The process is killed when this is dropped.
pub struct Service {
    pub daemon: Daemon,
    /// What it printed at its start: `url`, `public_listener`, `sign_in` and `advice`.
    pub started: Value,
    /// What its requests are sent with.
    pub token: String,
    log: PathBuf,
}

impl Service {
    pub fn start(mannerly: &Mannerly) -> Self {
        Self::of(mannerly, &mut mannerly.command(&["serve"]))
    }

    /// One that takes only the tokens of its database.
    pub fn without_token(mannerly: &Mannerly) -> Self {
        Self::of(mannerly, mannerly.command(&["serve"]).env_remove(TOKEN_VARIABLE))
    }

    /// For a `serve` command with flags or variables of its own. It takes a free port, unless it
    /// has `--listen`, and gets a token, unless it sets or removes `MANNERLY_TOKEN`.
    pub fn of(mannerly: &Mannerly, command: &mut Command) -> Self {
        static STARTS: AtomicUsize = AtomicUsize::new(0);
        let number = STARTS.fetch_add(1, Ordering::Relaxed);
        let [out, log] = ["out", "log"].map(|end| mannerly.path(&format!("serve-{number}.{end}")));
        command.args(["--format", "json"]).env("MANNERLY_LISTEN", "127.0.0.1:0");
        if command.get_envs().all(|(name, _)| name != TOKEN_VARIABLE) {
            command.env(TOKEN_VARIABLE, TOKEN);
        }
        command.stdout(File::create(&out).unwrap()).stderr(File::create(&log).unwrap());
        let daemon = Daemon::start(command);
        let started: Value = eventually("serve to start", || {
            let log = fs::read_to_string(&log).unwrap();
            assert!(!log.lines().any(|line| line.starts_with("error:")), "{log}");
            serde_json::from_slice(&fs::read(&out).unwrap()).ok()
        });
        Self { daemon, started, token: TOKEN.to_owned(), log }
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.started["url"].as_str().unwrap().trim_end_matches('/'))
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    /// Sends SIGTERM, and waits for the end.
    pub fn stop(&mut self) -> ExitStatus {
        self.daemon.signal(Signal::TERM);
        self.daemon.wait()
    }

    /// A request with the token.
    pub fn call(&self, method: &str, path: &str) -> Call {
        self.call_with(&self.token, method, path)
    }

    pub fn call_with(&self, token: &str, method: &str, path: &str) -> Call {
        Call::new(method, &self.url(path)).header("authorization", &format!("Bearer {token}"))
    }

    pub fn get(&self, path: &str) -> Answer {
        self.call("GET", path).send("")
    }

    pub fn delete(&self, path: &str) -> Answer {
        self.call("DELETE", path).send("")
    }

    pub fn post(&self, path: &str, body: Value) -> Answer {
        self.call("POST", path).json(&body)
    }

    pub fn put(&self, path: &str, body: Value) -> Answer {
        self.call("PUT", path).json(&body)
    }

    /// The object at a path that must have one.
    #[track_caller]
    pub fn json(&self, path: &str) -> Value {
        self.get(path).is(200).json()
    }

    /// The items of a list's first page.
    #[track_caller]
    pub fn items(&self, path: &str) -> Vec<Value> {
        self.json(path)["items"].as_array().unwrap().clone()
    }

    /// Asks until the object at `path` passes `test`.
    #[track_caller]
    pub fn until(&self, path: &str, test: impl Fn(&Value) -> bool) -> Value {
        eventually(path, || Some(self.json(path)).filter(&test))
    }
}

impl Drop for Service {
    /// The log goes with the test's folder, and a failure may not come again.
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}:\n{}", self.url(""), fs::read_to_string(&self.log).unwrap_or_default());
        }
    }
}

/// A request to any URL. It follows no redirect.
pub struct Call(ureq::http::request::Builder);

impl Call {
    pub fn new(method: &str, url: &str) -> Self {
        Self(Request::builder().method(method).uri(url))
    }

    pub fn header(self, name: &str, value: &str) -> Self {
        Self(self.0.header(name, value))
    }

    pub fn json(self, body: &Value) -> Answer {
        self.header("content-type", "application/json").send(body.to_string())
    }

    pub fn send(self, body: impl AsRef<[u8]>) -> Answer {
        self.try_send(body).unwrap()
    }

    /// For a service that may be gone.
    pub fn try_send(self, body: impl AsRef<[u8]>) -> Result<Answer, ureq::Error> {
        let (head, mut body) = self.open(body)?.into_parts();
        let body = body.with_config().read_to_string()?;
        Ok(Answer { status: head.status.as_u16(), headers: head.headers, body })
    }

    /// Leaves the answer's body to be read as it comes.
    pub fn open(self, body: impl AsRef<[u8]>) -> Result<Response<Body>, ureq::Error> {
        let config = Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_global(Some(Duration::from_secs(120)));
        config.build().new_agent().run(self.0.body(body.as_ref())?)
    }
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Answer {
    #[track_caller]
    pub fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.body);
        self
    }

    /// Asserts a problem document whose detail holds `cause`.
    #[track_caller]
    pub fn refuses(self, status: u16, cause: &str) -> Self {
        assert_eq!(self.header("content-type"), Some("application/problem+json"), "{self:?}");
        let problem = self.json();
        assert_eq!(problem["status"], status, "{problem}");
        assert!(problem["detail"].as_str().unwrap().contains(cause), "{problem}");
        self.is(status)
    }

    /// The Cookie header of the session that this answer starts.
    #[track_caller]
    pub fn session(self) -> String {
        let answer = self.is(303);
        answer.header("set-cookie").unwrap().split(';').next().unwrap().to_owned()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}
