//! A client generated from the OpenAPI document, and `examples/reader` on top of it.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;
use std::sync::{Arc, Mutex};

use mannerly_testkit::{Reply, Server, python_tool};
use serde_json::{Value, json};

use super::blog::{Blog, refresh};
use super::stream::messages;
use crate::service::Service;
use crate::support::{Mannerly, Run};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/reader/reader.py");

/// Runs in the installation's folder, where the client is generated.
fn tool(mannerly: &Mannerly, name: &str) -> Command {
    let mut command = Command::new(python_tool(name));
    // The generator looks for ruff on the path.
    command.current_dir(mannerly.path("")).env("PATH", python_tool("")).env("NO_PROXY", "*");
    command.env("PYTHONPATH", mannerly.path("")).env("PYTHONUTF8", "1");
    command
}

fn generate_client(mannerly: &Mannerly, service: &Service) {
    let mut generator = tool(mannerly, "openapi-python-client");
    generator.args(["generate", "--fail-on-warning", "--meta", "none", "--url"]);
    Run::of(generator.arg(service.url("/openapi.json"))).exits(0);
}

/// The names of the modules in a folder of the client, without their underscores.
fn modules(mannerly: &Mannerly, folder: &str) -> BTreeSet<String> {
    let files = fs::read_dir(mannerly.path("mannerly_client").join(folder)).unwrap();
    let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    let names = names.filter(|name| !name.starts_with("__"));
    names.map(|name| name.trim_end_matches(".py").replace('_', "")).collect()
}

#[test]
#[ignore = "needs openapi-python-client; run scripts/test"]
fn a_generated_client_has_every_route_and_no_name_of_its_own() {
    let mannerly = Mannerly::new();
    let service = Service::start(&mannerly);
    generate_client(&mannerly, &service);
    let import_all = "import importlib, pkgutil
for module in pkgutil.walk_packages(['mannerly_client'], 'mannerly_client.'):
    importlib.import_module(module.name)";
    Run::of(tool(&mannerly, "python").args(["-c", import_all])).exits(0);
    let document = service.json("/openapi.json");
    let members = |object: &Value| object.as_object().unwrap().clone();

    let mut names = BTreeSet::new();
    for path in members(&document["paths"]).values() {
        for operation in members(path).values() {
            let name = operation["operationId"].as_str().unwrap().replace('_', "");
            let folder = format!("api/{}", operation["tags"][0].as_str().unwrap());
            assert!(modules(&mannerly, &folder).contains(&name), "{name} was skipped");
            assert!(names.insert(name), "another operation is named as {operation}");
        }
    }
    let mut made_up = modules(&mannerly, "models");
    for (name, schema) in members(&document["components"]["schemas"]) {
        made_up.remove(&name.replace('_', "").to_lowercase());
        // The generator drops such a part in silence.
        let mut parts = schema["allOf"].as_array().into_iter().flatten();
        assert!(parts.all(|part| part["oneOf"].is_null()), "{name} flattens a choice");
    }
    assert_eq!(made_up, BTreeSet::new());
}

#[test]
#[ignore = "needs openapi-python-client; run scripts/test"]
fn a_generated_client_reads_the_data_of_each_type_of_event() {
    let mannerly = Mannerly::new();
    let service = Service::start(&mannerly);
    generate_client(&mannerly, &service);
    let blog = Blog::with_posts(1);
    let (first, second) = (blog.follow(&service, "/first"), blog.follow(&service, "/second"));
    for status in [404, 200] {
        blog.answer_with(status);
        refresh(&service, &first);
    }
    for feed in [first, second] {
        let moved = json!({ "url": blog.server.url("/third") });
        service.call("PATCH", &format!("/v1/feeds/{}", feed["id"])).json(&moved).is(200);
    }
    service.post("/v1/crawls", json!({ "url": blog.server.url("/") })).is(202);
    let mut events = Vec::new();
    for event in messages(service.call("GET", "/v1/events?after=0")) {
        events.push(event.data);
        if event.name == "crawl.finished" {
            break;
        }
    }

    let program = "import json, sys; from mannerly_client import models
for sent in json.loads(sys.argv[1]):
    data = models.Event.from_dict(sent).data
    own_class = sent['type'].title().replace('.', '') + 'Event'
    assert getattr(models, own_class).from_dict(sent).data == data
    assert not data.additional_properties, data
    print(sent['type'], type(data).__name__)";
    let mut python = tool(&mannerly, "python");
    let read = Run::of(python.args(["-c", program, &json!(events).to_string()])).exits(0).stdout;
    let expected = [
        "crawl.finished Crawl",
        "entry.created Entry",
        "feed.failing FeedFailing",
        "feed.merged FeedMerged",
        "feed.moved FeedMoved",
        "feed.recovered FeedRecovered",
    ];
    assert_eq!(BTreeSet::from_iter(read.lines()), expected.into());
}

fn post(day: u32, title: &str) -> String {
    format!(
        "<entry><id>post:{day}</id><title>{title}</title>\
         <published>2026-03-0{day}T08:00:00Z</published></entry>"
    )
}

#[test]
#[ignore = "needs openapi-python-client and mypy; run scripts/test"]
fn the_example_subscribes_follows_the_changes_and_prints_a_timeline() {
    let mannerly = Mannerly::new();
    let service = Service::start(&mannerly);
    generate_client(&mannerly, &service);
    Run::of(
        tool(&mannerly, "mypy")
            .args(["--strict", "--follow-imports=silent", EXAMPLE])
            .env_remove("PYTHONPATH"),
    )
    .exits(0);

    let posts = Arc::new(Mutex::new(post(1, "Pears") + &post(2, "Plmus")));
    let listed = posts.clone();
    let site = Server::start(move |request| {
        let entries = match request.target.as_str() {
            "/" => return Reply::html("<html><body><a href=/posts>RSS</a>"),
            "/posts" => listed.lock().unwrap().clone(),
            "/other" => post(3, "Figs\u{9b}2J\u{202e}!"),
            _ => return Reply::status(404),
        };
        Reply::xml(format!("<feed xmlns='http://www.w3.org/2005/Atom'>{entries}</feed>"))
    });
    let example = |args: &[&str]| {
        let mut python = tool(&mannerly, "python");
        python.args([EXAMPLE, "--url", &service.url("")]).args(args);
        Run::of(python.env("MANNERLY_TOKEN", &service.token))
    };
    let timeline = || {
        for feed in service.items("/v1/feeds") {
            refresh(&service, &feed);
        }
        let printed = example(&[]).exits(0).stdout;
        assert!(!printed.contains(['\u{9b}', '\u{202e}']), "{printed:?}");
        let titles = printed.lines().map(|line| line["2026-03-01 08:00  ".len()..].to_owned());
        Vec::from_iter(titles.map(|title| title.replace(|c: char| !c.is_alphabetic(), "")))
    };

    example(&[&site.url("/gone")]).fails(1, "404");
    let opml = format!("<opml><body><outline xmlUrl='{}'/></body></opml>", site.url("/other"));
    mannerly.write("feeds.opml", opml);
    example(&[&site.address().to_string(), "feeds.opml"]).exits(0);
    assert_eq!(timeline(), ["FigsJ", "Plmus", "Pears"]);

    let withdrawal = "<deleted-entry xmlns='http://purl.org/atompub/tombstones/1.0' \
                      ref='post:1' when='2026-03-05T08:00:00Z'/>";
    *posts.lock().unwrap() = post(2, "Plums") + &post(4, "Limes") + withdrawal;
    assert_eq!(timeline(), ["Limes", "FigsJ", "Plums"]);

    // A post that only the example knows of stays for as long as its cursor is good.
    let change_database = |sql: &str| {
        let program =
            "import sqlite3, sys; sqlite3.connect('me.timeline.db').executescript(sys.argv[1])";
        Run::of(tool(&mannerly, "python").args(["-c", program, sql])).exits(0);
    };
    change_database("UPDATE posts SET title = 'Kept' WHERE title = 'Limes'");
    assert_eq!(timeline(), ["Kept", "FigsJ", "Plums"]);
    change_database("UPDATE cursors SET next = '999999'");
    assert_eq!(timeline(), ["Limes", "FigsJ", "Plums"]);
}
