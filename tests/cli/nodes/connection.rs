//! Reaching PostgreSQL, and getting from it what SQLite gives.

use std::net::TcpListener;

use mannerly_testkit::{Certificate, Database, Postgres, Reply, Server, eventually, free_address};
use serde_json::Value;

use crate::support::{Mannerly, Run};

fn list_on(database: &str) -> Run {
    Mannerly::on(Database::sqlite(), "").run(&["feeds", "list", "--database", database])
}

#[track_caller]
fn fails_discreetly(database: &str, status: i32, cause: &str) {
    let run = list_on(database).fails(status, cause);
    assert!(!run.stderr.contains("hunter2"), "{run:?}");
}

#[test]
fn a_server_that_is_down_or_a_wrong_url_is_named_without_the_password() {
    let nobody = free_address();
    fails_discreetly(&format!("postgres://user:hunter2@{nobody}/feeds"), 1, "refused");
    fails_discreetly(&format!("postgresql://{nobody}/?password=hunter2"), 1, &nobody.to_string());
    fails_discreetly(&format!("postgres://user:hunter2@{nobody}x/feeds"), 2, "port");
    fails_discreetly(&format!("mysql://user:hunter2@{nobody}/feeds"), 2, "postgres://");
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn the_password_and_the_certificate_are_checked() {
    let postgres = Postgres::start();
    let database = postgres.database();
    let url = database.address();
    fails_discreetly(&url.replace(Postgres::PASSWORD, "hunter2"), 1, "password authentication");
    fails_discreetly(&format!("{url}x"), 1, "does not exist");

    let folder = Mannerly::on(Database::sqlite(), "");
    folder.write("other.pem", Certificate::for_host("db.example").pem());
    let (own, other) = (postgres.certificate(), folder.path("other.pem"));
    for mode in ["disable", "prefer", "require"] {
        list_on(&format!("{url}?sslmode={mode}")).exits(0);
    }
    for mode in ["require", "verify-ca", "verify-full"] {
        list_on(&format!("{url}?sslmode={mode}&sslrootcert={}", own.display())).exits(0);
        let url = format!("{url}?sslmode={mode}&sslrootcert={}", other.display());
        list_on(&url).fails(1, "certificate");
    }
    list_on(&format!("{url}?sslmode=verify-full")).fails(1, "certificate");

    // The same server under a name that its certificate does not have.
    let host = url::Url::parse(url).unwrap().host_str().unwrap().to_owned();
    let renamed = url.replace(&host, "db.example");
    let renamed = format!("{renamed}?hostaddr={host}&sslrootcert={}", own.display());
    list_on(&format!("{renamed}&sslmode=verify-ca")).exits(0);
    list_on(&format!("{renamed}&sslmode=verify-full")).fails(1, "not valid for name");

    let by_the_system =
        format!("{}?hostaddr={host}&sslmode=verify-ca", url.replace(&host, "db.example"));
    let mut list = folder.command(&["feeds", "list", "--database", &by_the_system]);
    Run::of(list.env("SSL_CERT_FILE", own)).fails(1, "not valid for name");
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn a_silent_host_is_passed_over_and_every_connection_ends_with_a_goodbye() {
    let (postgres, silent) = (Postgres::start(), TcpListener::bind("127.0.0.1:0").unwrap());
    let database = postgres.database();
    let both = database.address().replace('@', &format!("@{},", silent.local_addr().unwrap()));
    list_on(&format!("{both}?connect_timeout=2")).exits(0);

    let others = "SELECT count(*) - 1 FROM pg_stat_activity WHERE datname = current_database()";
    eventually("the sessions to end", || (database.sql(others).trim() == "0").then_some(()));
    assert_eq!(database.sql("SELECT sum(sessions_abandoned) FROM pg_stat_database").trim(), "0");
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn nul_characters_and_long_urls_give_the_same_results_on_both_databases() {
    // Letters that do not compress, as an index entry would have to.
    let mut letters = fastrand::Rng::with_seed(1);
    let path: String = "/".chars().chain((0..8100).map(|_| letters.alphanumeric())).collect();
    let feed = format!(
        r#"{{"version": "https://jsonfeed.org/version/1.1", "title": "a\u0000b", "items": [
            {{"id": "c\u0000d", "title": "e\u0000f", "content_text": "g\u0000h", "tags": ["\u0000"]}},
            {{"url": "https://example.org{path}", "content_text": "long"}}]}}"#
    );
    let page = format!("<title>i\0j</title><a href='{path}'>");
    let server = Server::start(move |request| match request.target.as_str() {
        "/page" => Reply::html(page.clone()),
        _ => Reply::ok("application/feed+json", feed.clone()),
    });

    let postgres = Postgres::start();
    let [on_sqlite, on_postgres] = [Database::sqlite(), postgres.database()].map(|database| {
        let mannerly = Mannerly::on(database, "");
        let url = server.url(&path);
        mannerly.json(&["feeds", "add", &url]);
        assert_eq!(mannerly.json(&["poll"])["new_entries"], 2);
        assert_eq!(mannerly.json(&["poll", "--all"])["new_entries"], 0);
        mannerly.json(&["crawl", &server.url("/page"), "--ignore-robots"]);
        let mut entries = mannerly.json(&["entries", "--feed", &url]);
        for entry in entries.as_array_mut().unwrap() {
            entry["first_seen"] = Value::Null;
        }
        let title = mannerly.json(&["feeds", "show", &url])["title"].take();
        [entries, title, mannerly.json(&["crawls", "pages", "1"])]
    });
    assert_eq!(on_sqlite, on_postgres);
    assert!(
        on_postgres[0].to_string().contains(&path) && on_postgres[2].to_string().contains(&path)
    );
}

#[test]
fn a_connection_string_in_any_form_makes_no_file_and_is_not_quoted() {
    let mannerly = Mannerly::on(Database::sqlite(), "");
    mannerly.json(&["feeds", "list"]);
    let refuses = |args: &[&str]| {
        let run = mannerly.run(args).exits(2);
        assert!(!format!("{run:?}").contains("hunter2"), "{run:?}");
    };
    let nobody = free_address();
    for text in [
        "password=hunter2 host=db",
        "  sslmode = require password = hunter2",
        "postgres:/user:hunter2@db/feeds",
        "jdbc:postgresql:feeds?password=hunter2",
        &format!("postgres://{nobody}/feeds password=hunter2"),
    ] {
        refuses(&["feeds", "list", "--database", text]);
        refuses(&["database", "copy", text]);
        refuses(&["database", "backup", text]);
    }
    // Without its quotes, the shell splits it.
    refuses(&["--database", "host=db", "password=hunter2", "feeds", "list"]);
    refuses(&["database", "copy", "host=db", "password=hunter2"]);
    refuses(&["serve", "--public-url", "https://user:hunter2@fetch.example/"]);

    let files = std::fs::read_dir(mannerly.path("")).unwrap();
    assert_eq!(Vec::from_iter(files.map(|file| file.unwrap().file_name())), ["config.toml"]);
}
