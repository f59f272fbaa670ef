//! Commands, flags, JSON objects, routes and configuration.

use std::fs;

use mannerly_engine::Config;
use mannerly_testkit::{Database, Postgres};
use serde_json::{Map, Value, json};

use super::facts::{self, Facts};
use super::sample::Sample;
use super::{record, released};
use crate::serve::manual::configuration_reference;
use crate::serve::stream::messages;
use crate::service::Service;
use crate::support::{Mannerly, Run};

fn assert_compatible(name: &str, snapshot: &str, facts_of: impl Fn(&str) -> Facts) {
    record(name, |file| fs::write(file, snapshot).unwrap());
    for file in released(name) {
        let old = fs::read_to_string(&file).unwrap();
        facts::assert_kept(&file, &facts_of(&old), &facts_of(snapshot));
    }
}

fn assert_objects_compatible(name: &str, objects: Map<String, Value>) {
    let facts_of = |text: &str| facts::of_objects(&text.parse().unwrap());
    assert_compatible(name, &format!("{:#}\n", Value::Object(objects)), facts_of);
}

/// The help of a command and of those beneath it. The global options are left at the top.
fn help(mannerly: &Mannerly, words: &[&str]) -> String {
    let page = Run::of(mannerly.command(words).arg("-h").env_clear()).exits(0).stdout;
    let (own, _) = page.split_once("Global options:").unwrap();
    let listed = own.split_once("Commands:\n").map_or("", |(_, rest)| rest);
    let names = listed.lines().map_while(|line| line.strip_prefix("  ")?.split(' ').next());
    let beneath = names.filter(|name| !["", "help"].contains(name));
    let beneath: String = beneath.map(|name| help(mannerly, &[words, &[name]].concat())).collect();
    if words.is_empty() { format!("{page}\n{beneath}") } else { format!("{own}{beneath}") }
}

#[test]
fn commands_and_flags_stay() {
    assert_compatible("help.txt", &help(&Mannerly::new(), &[]), facts::of_help);
}

#[test]
fn routes_and_their_objects_stay() {
    let document = Service::start(&Mannerly::new()).json("/openapi.json");
    let facts_of = |text: &str| facts::of_openapi(&text.parse().unwrap());
    assert_compatible("openapi.json", &format!("{document}\n"), facts_of);
}

#[test]
fn printed_objects_keep_their_fields() {
    let sample = Sample::of_commands(Mannerly::new());
    let mut objects: Map<_, _> = sample.printed.clone();
    for command in ["keys generate", "feeds refresh 1", "feeds boost 1", "feeds remove 3"] {
        objects.insert(command.into(), sample.mannerly.json(&Vec::from_iter(command.split(' '))));
    }
    assert_objects_compatible("objects.json", objects);
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn events_and_what_operators_are_told_keep_their_fields() {
    let sample = Sample::of_commands(Mannerly::on(Database::sqlite(), ""));
    let (mannerly, postgres) = (&sample.mannerly, Postgres::start());
    let mut objects = Map::new();
    objects.insert("backup".into(), mannerly.json(&["database", "backup", "saved.db"]));
    objects
        .insert("copy".into(), mannerly.json(&["database", "copy", postgres.database().address()]));

    let service = Service::start(mannerly);
    service.post("/v1/readers/me/subscriptions", json!({ "url": sample.url("/moving") })).is(201);
    for event in messages(service.call("GET", "/v1/events?after=0")) {
        objects.entry(event.name).or_insert(event.data);
        if objects.contains_key("feed.moved") {
            break;
        }
    }
    objects.insert("serve".into(), service.started.clone());
    assert_objects_compatible("service.json", objects);
}

#[test]
fn a_configuration_with_every_key_still_loads() {
    record("config.toml", |file| fs::write(file, configuration_reference()).unwrap());
    for file in released("config.toml") {
        Config::load(&file).unwrap();
    }
}
