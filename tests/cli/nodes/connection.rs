//! Reaching PostgreSQL, and getting from it what SQLite gives.

use std::fs::{self, Permissions};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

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

/// Whether `psql` gets in, having checked that Mannerly does the same.
#[track_caller]
fn both_connect(home: &Mannerly, database: &str, variables: &[(&str, &str)]) -> bool {
    let mut psql = Command::new("psql");
    psql.args(["--no-psqlrc", "--no-password", "--command=SELECT", database]);
    let ours = home.command(&["feeds", "list", "--database", database]);
    let [theirs, ours] = [psql, ours].map(|mut command| {
        command.env_clear().env("PATH", env!("PATH")).env("HOME", home.path(""));
        Run::of(command.envs(variables.iter().copied()).current_dir(home.path("")))
    });
    assert_eq!(theirs.status == Some(0), ours.status == Some(0), "{theirs:?} {ours:?}");
    assert!(!ours.stderr.contains(Postgres::PASSWORD), "{ours:?}");
    ours.status == Some(0)
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn a_database_is_found_as_psql_finds_it() {
    let (mut postgres, home) = (Postgres::start(), Mannerly::on(Database::sqlite(), ""));
    let database = postgres.database();
    let (url, password) = (database.address(), Postgres::PASSWORD);
    let (host, port) = (postgres.address().ip().to_string(), postgres.address().port().to_string());
    let name = url.rsplit('/').next().unwrap();
    let keywords = format!("host={host} port = {port} user='mannerly' dbname={name}");
    let variables = [
        ("PGHOST", &*host),
        ("PGPORT", &port),
        ("PGUSER", "mannerly"),
        ("PGDATABASE", name),
        ("PGPASSWORD", password),
    ];
    assert!(both_connect(&home, "postgres://", &variables));
    assert!(both_connect(&home, &format!("{keywords} password={password}"), &[]));
    assert!(!both_connect(&home, &keywords, &[]));
    assert!(!both_connect(&home, url, &[("PGGSSENCMODE", "require")]));

    let parameters = "gssencmode=disable&client_encoding=LATIN1&keepalives_count=3&sslsni=0&\
        target_session_attrs=primary&sslcompression=0&channel_binding=require&krbsrvname=x&\
        ssl_min_protocol_version=TLSv1.3&fallback_application_name=it's&sslpassword=x";
    assert!(both_connect(&home, &format!("{url}?{parameters}"), &[]));

    home.write(".pgpass", format!("*:1:*:*:wrong\n{host}:{port}:*:mannerly:{password}\n"));
    let set_mode = |mode| fs::set_permissions(home.path(".pgpass"), Permissions::from_mode(mode));
    set_mode(0o640).unwrap();
    assert!(!both_connect(&home, &keywords, &[]));
    let mut list = home.command(&["feeds", "list", "--database", &keywords]);
    Run::of(list.env_remove("PGPASSWORD").env("PGPASSFILE", ".pgpass")).fails(1, "chmod 600");
    set_mode(0o600).unwrap();
    assert!(both_connect(&home, &keywords, &[]));
    assert!(!both_connect(&home, &keywords, &[("PGPASSWORD", "wrong")]));
    assert!(!both_connect(&home, &keywords, &[("PGPASSFILE", "other")]));

    let service = format!("[feeds]\nhost={host}\nport={port}\nuser=mannerly\ndbname={name}\n");
    home.write(".pg_service.conf", service);
    assert!(both_connect(&home, "service=feeds", &[]));
    assert!(both_connect(&home, "postgres://", &[("PGSERVICE", "feeds"), ("PGUSER", "other")]));

    fs::create_dir(home.path(".postgresql")).unwrap();
    home.write(".postgresql/root.crt", Certificate::for_host("db.example").pem());
    assert!(both_connect(&home, url, &[]));
    assert!(!both_connect(&home, url, &[("PGSSLMODE", "require")]));
    fs::copy(postgres.certificate(), home.path(".postgresql/root.crt")).unwrap();
    assert!(both_connect(&home, url, &[("PGSSLMODE", "verify-full")]));

    postgres.admit("hostnossl all all all scram-sha-256");
    assert!(both_connect(&home, url, &[]));
    assert!(!both_connect(&home, url, &[("PGSSLMODE", "require")]));
}

#[test]
fn the_variables_of_psql_do_not_replace_the_default_database() {
    let (mannerly, nobody) = (Mannerly::on(Database::sqlite(), ""), free_address());
    let mut list = mannerly.command(&["feeds", "list"]);
    list.env_remove("MANNERLY_DATABASE").env("PGDATABASE", "feeds");
    list.env("PGHOST", nobody.ip().to_string()).env("PGPORT", nobody.port().to_string());
    Run::of(list.env_remove("XDG_DATA_HOME").env("HOME", mannerly.path(""))).exits(0);
}

#[test]
#[ignore = "needs PostgreSQL; run scripts/test"]
fn the_first_host_of_the_wanted_kind_is_taken() {
    let (primary, mut standby) = (Postgres::start(), Postgres::start());
    let mannerly = Mannerly::on(Database::sqlite(), "");
    let url = |servers: &[&Postgres], wanted: &str| {
        let hosts = Vec::from_iter(servers.iter().map(|server| server.address().to_string()));
        let login = format!("mannerly:{}", Postgres::PASSWORD);
        format!("postgres://{login}@{}/postgres?target_session_attrs={wanted}", hosts.join(","))
    };
    mannerly.json(&["optout", "add", "standby.example", "--database", &url(&[&standby], "any")]);
    standby.demote();

    let finds_standby = |servers: &[&Postgres], wanted| {
        let optouts = mannerly.json(&["optout", "list", "--database", &url(servers, wanted)]);
        optouts.to_string().contains("standby.example")
    };
    for wanted in ["primary", "read-write"] {
        assert!(!finds_standby(&[&standby, &primary], wanted), "{wanted}");
    }
    for wanted in ["standby", "read-only", "prefer-standby"] {
        assert!(finds_standby(&[&primary, &standby], wanted), "{wanted}");
    }
    assert!(!finds_standby(&[&primary], "prefer-standby"));
    list_on(&url(&[&standby], "primary")).fails(1, "is a standby");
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
fn a_wrong_connection_string_in_any_form_makes_no_file_and_is_not_quoted() {
    let mannerly = Mannerly::on(Database::sqlite(), "");
    mannerly.json(&["feeds", "list"]);
    let refuses = |args: &[&str]| {
        let run = mannerly.run(args).exits(2);
        assert!(!format!("{run:?}").contains("hunter2"), "{run:?}");
    };
    let nobody = free_address();
    for text in [
        "password=hunter2 hots=db",
        "  sslmode = require user = password = hunter2",
        "Server=db;Password=hunter2",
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

    let files = fs::read_dir(mannerly.path("")).unwrap();
    assert_eq!(Vec::from_iter(files.map(|file| file.unwrap().file_name())), ["config.toml"]);
}
