//! Serves a [plan](super::plan), crawls it, and holds the findings against it.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::sync::{Arc, Mutex};

use mannerly_testkit::{Certificate, Reply, Request, Server, free_address};
use serde_json::Value;

use super::plan::{self, Expected, Plan};
use crate::support::{Mannerly, Run};

/// The audited host. Its URLs are written as bare paths, or with this name where that will not do.
pub const HOME: &str = "{home}";
const WITH_TLS: [&str; 2] = [HOME, "{cdn}"];
/// It takes no connection.
const DEAD: &str = "{dead}";

/// A server on a loopback address of its own for each host of a plan, and a Mannerly to audit them.
pub struct Site {
    pub mannerly: Mannerly,
    servers: BTreeMap<String, Server>,
    content: Arc<Mutex<Content>>,
}

struct Content {
    plan: Plan,
    /// By the host's name.
    origins: BTreeMap<String, String>,
}

impl Content {
    fn reply(&mut self, host: &str, request: &Request) -> Reply {
        // Many real servers refuse HEAD, for URLs that work.
        if request.method != "GET" {
            return Reply::status(405);
        }
        let url = format!("{host}{}", request.target).replace(HOME, "");
        let Some(resource) = self.plan.get_mut(&url) else { return Reply::status(404) };
        resource.reply(|text| {
            self.origins.iter().fold(text.to_owned(), |text, (name, to)| text.replace(name, to))
        })
    }
}

fn host_and_path(url: &str) -> (&str, &str) {
    match url.split_at(url.find('/').unwrap()) {
        ("", path) => (HOME, path),
        both => both,
    }
}

impl Site {
    pub fn new(plan: &str) -> Self {
        Self::with_config("", plan)
    }

    pub fn with_config(config: &str, plan: &str) -> Self {
        let (mannerly, plan) = (Mannerly::with_config(config), plan::parse(plan));
        let authority = Certificate::authority("Audits");
        mannerly.write("roots.pem", authority.pem());

        let hosts: BTreeSet<_> = plan.keys().map(|url| host_and_path(url).0.to_owned()).collect();
        let origins = BTreeMap::from([(DEAD.to_owned(), format!("http://{}", free_address()))]);
        let content = Arc::new(Mutex::new(Content { plan, origins }));
        let mut servers = BTreeMap::new();
        for (host, number) in hosts.into_iter().zip(2..) {
            let mut builder = Server::builder().host([127, 0, 0, number]);
            if WITH_TLS.contains(&host.as_str()) {
                let certificate = Certificate::for_host(&format!("127.0.0.{number}"));
                builder = builder.tls(&certificate.issued_by(&authority));
            }
            let (shared, name) = (content.clone(), host.clone());
            let server = builder.start(move |request| shared.lock().unwrap().reply(&name, request));
            content.lock().unwrap().origins.insert(host.clone(), server.url(""));
            servers.insert(host, server);
        }
        Self { mannerly, servers, content }
    }

    /// Replaces the URLs that `plan` has, and the findings that are expected of them.
    pub fn change(&self, plan: &str) {
        self.content.lock().unwrap().plan.extend(plan::parse(plan));
    }

    pub fn server(&self, host: &str) -> &Server {
        &self.servers[host]
    }

    pub fn hits(&self, url: &str) -> usize {
        let (host, path) = host_and_path(url);
        self.server(host).hits(path)
    }

    pub fn crawl_command(&self, flags: &[&str]) -> Command {
        let start = self.server(HOME).url("/");
        let mut command = self.mannerly.command(&["crawl", &start, "--retry-wait", "20ms"]);
        command.args(flags).env("SSL_CERT_FILE", "roots.pem");
        command
    }

    /// Its result is JSON.
    pub fn crawl(&self, flags: &[&str]) -> Run {
        self.run(self.crawl_command(flags).args(["--format", "json"]))
    }

    /// Goes on with the last crawl.
    pub fn resume(&self, flags: &[&str]) -> Run {
        let mut command = self.mannerly.command(&["crawls", "resume", "last"]);
        self.run(command.args(flags).env("SSL_CERT_FILE", "roots.pem"))
    }

    /// Its output has URLs as a plan writes them.
    pub fn run(&self, command: &mut Command) -> Run {
        let mut run = Run::of(command);
        for (name, origin) in &self.content.lock().unwrap().origins {
            run.stdout = run.stdout.replace(origin, &name.replace(HOME, ""));
        }
        run
    }

    /// What `crawls` prints with these arguments.
    #[track_caller]
    pub fn print(&self, args: &[&str]) -> Run {
        self.run(self.mannerly.command(&["crawls"]).args(args)).exits(0)
    }

    #[track_caller]
    pub fn list(&self, args: &[&str]) -> Value {
        self.print(&[args, &["--format", "json"]].concat()).json()
    }

    #[track_caller]
    pub fn findings(&self) -> Value {
        self.list(&["findings", "last"])
    }

    /// How the last crawl's findings differ from the plan's.
    #[track_caller]
    pub fn mistakes(&self) -> Mistakes {
        let Value::Array(mut extra) = self.findings() else { panic!("no list") };
        let content = self.content.lock().unwrap();
        let mut missed = Vec::new();
        for expected in content.plan.values().flat_map(|resource| &resource.expected) {
            match extra.iter().position(|finding| expected.is(finding)) {
                Some(index) => drop(extra.remove(index)),
                None => missed.push(expected.clone()),
            }
        }
        Mistakes { missed, extra }
    }

    #[track_caller]
    pub fn assert_findings(&self) {
        let mistakes = self.mistakes();
        assert!(mistakes.missed.is_empty() && mistakes.extra.is_empty(), "{mistakes:#?}");
    }
}

#[derive(Debug)]
pub struct Mistakes {
    pub missed: Vec<Expected>,
    pub extra: Vec<Value>,
}
