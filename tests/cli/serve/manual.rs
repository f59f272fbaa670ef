//! The manual is true to the binary.

use std::process::Command;

use mannerly_engine::Config;
use mannerly_testkit::{Reply, Server, eventually};

use super::blog::Blog;
use crate::service::Service;
use crate::support::{Mannerly, Run};

const SERVE: &str = include_str!("../../../docs/serve.md");
const CONFIGURATION: &str = include_str!("../../../docs/configuration.md");

fn code_blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language))
}

pub fn configuration_reference() -> String {
    code_blocks(CONFIGURATION, "toml").collect()
}

#[test]
#[ignore = "needs curl and jq; run scripts/test"]
fn the_walk_through_runs() {
    let (mannerly, blog) = (Mannerly::new(), Blog::with_posts(2));
    let (service, receiver) = (Service::start(&mannerly), Server::start(|_| Reply::status(204)));
    let (_, section) = SERVE.split_once("## Walk-through").unwrap();
    let script = code_blocks(section, "sh").next().unwrap();
    let script = script
        .replace("http://127.0.0.1:8480", &service.url(""))
        .replace("https://blog.example", &blog.server.url(""))
        .replace("https://reader.example", &receiver.url(""));
    assert!(!script.contains("https://"), "it would leave loopback: {script}");

    let mut bash = Command::new("bash");
    bash.args(["-euo", "pipefail", "-c", &script]);
    let run = Run::of(bash.env("TOKEN", &service.token).env("no_proxy", "*")).exits(0);
    let lines: Vec<_> = run.stdout.lines().collect();
    assert!(lines[0].starts_with("whsec_"));
    assert_eq!(lines[2..7], ["every hour", "Post 0 & more", "Post 1 & more", "[]", "2"]);
    eventually("both posts at the receiver", || (receiver.hits("/hook") == 2).then_some(()));
}

#[test]
fn each_metric_is_described() {
    let text = Service::start(&Mannerly::new()).get("/metrics").is(200).body;
    let names: Vec<_> =
        text.lines().filter_map(|line| line.strip_prefix("# TYPE mannerly_")).collect();
    assert!(!names.is_empty());
    for (name, _) in names.iter().filter_map(|line| line.split_once(' ')) {
        assert!(SERVE.contains(&format!("`{name}")), "{name} is missing from the manual");
    }
}

#[test]
fn the_configuration_reference_loads_and_has_every_key() {
    let mannerly = Mannerly::new();
    let load = |text: &str| {
        mannerly.write("config.toml", text);
        Config::load(&mannerly.path("config.toml"))
    };
    let reference = configuration_reference();
    load(&reference).unwrap();

    // The error for an unknown key lists those that its section knows.
    let known = |heading: &str| {
        let error = load(&format!("{heading}\nunheard_of = 1")).unwrap_err().to_string();
        let (_, keys) = error.split_once("expected").unwrap();
        keys.split('`').skip(1).step_by(2).map(str::to_owned).collect::<Vec<_>>()
    };
    let sections: Vec<_> =
        reference.split("\n[").skip(1).map(|section| format!("[{section}")).collect();
    let headings = sections.iter().map(|section| section.split_whitespace().next().unwrap());
    for heading in headings.chain([""]) {
        let text: String =
            sections.iter().filter(|section| section.starts_with(heading)).cloned().collect();
        for key in known(heading) {
            let table = format!("{}.{key}", heading.trim_matches(['[', ']']));
            let is_table = reference.contains(&format!("[{}", table.trim_start_matches('.')));
            assert!(
                is_table || text.contains(&format!("\n{key} = ")),
                "{table} is missing from the manual"
            );
        }
    }
}

#[test]
fn every_schema_that_the_openapi_document_names_is_in_it() {
    let answer = Service::start(&Mannerly::new()).get("/openapi.json").is(200);
    let (document, references) = (answer.json(), answer.body.split(r##""$ref":"#"##).skip(1));
    let pointers: Vec<_> = references.filter_map(|rest| rest.split('"').next()).collect();
    assert!(!pointers.is_empty());
    for pointer in pointers {
        assert!(document.pointer(pointer).is_some(), "{pointer}");
    }
}
