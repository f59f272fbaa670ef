use mannerly_testkit::{Certificate, Server, free_address};

use super::*;

#[test]
fn a_start_url_that_cannot_be_reached_gives_one_line() {
    let mannerly = Mannerly::with_config("[crawl]\nretry_wait = '1ms'");
    let untrusted =
        Server::builder().tls(&Certificate::for_host("127.0.0.1")).start(|_| Reply::html(""));
    // No name server is asked about a label of more than 63 letters.
    let no_such_host = format!("{}.invalid", "x".repeat(64));
    for (url, cause) in [
        (no_such_host, "no host named"),
        (format!("http://{}/", free_address()), "refused the connection"),
        // Without a scheme it is https, or the certificate would not be met.
        (untrusted.address().to_string(), "certificate"),
    ] {
        for flags in [&[][..], &["--ignore-robots"]] {
            let run = mannerly.run_json(&[&["crawl", &url], flags].concat()).fails(1, cause);
            assert_eq!(run.json()["state"], "failed");
        }
    }
}

#[test]
fn a_failed_start_is_told_once_and_no_resumption_is_advised() {
    let mannerly = Mannerly::with_config("[crawl]\nretry_wait = '1ms'");
    let cause = "refused the connection";
    let run = mannerly.run(&["crawl", &format!("http://{}/", free_address())]).fails(1, cause);
    assert!(!run.stdout.contains("refused") && !run.stdout.contains("resume"), "{run:?}");
    assert!(mannerly.run(&["crawls", "show", "1"]).stdout.contains("refused"));
}

#[test]
fn a_database_in_memory_is_refused_and_makes_no_file() {
    let mannerly = Mannerly::new();
    for name in [":memory:", "file::memory:?cache=shared", "file:a?mode=memory"] {
        mannerly.run(&["crawls", "list", "--database", name]).fails(2, "in memory");
        assert!(!mannerly.path(name).exists());
    }
}

#[test]
fn a_value_of_the_wrong_type_is_named_by_its_key() {
    for (config, key, expected) in [
        ("[feeds]\nconnections = 'many'", "`feeds.connections`", "a whole number, 1 or more"),
        ("[schedule]\nfew_readers = -1", "`schedule.few_readers`", "a whole number, 0 or more"),
        ("[limits]\nfeed = 'big'", "`limits.feed`", "a size such as"),
        ("[sites.'a.example']\nmax_rate = 'z'", "max_rate`", "5/s"),
        ("[plans.gold]\nboost = 'yes'", "`plans.gold.boost`", "true or false"),
        ("[crawl]\nmax_depth = 'deep'", "`max_depth`", "a whole number, 0 or more"),
    ] {
        Mannerly::with_config(config).run(&["crawls", "list"]).fails(2, key).fails(2, expected);
    }
}

#[test]
fn a_start_url_that_gives_no_page_fails_and_says_why() {
    for (status, cause) in [(401, "a login"), (404, "404")] {
        let site = Server::start(move |_| Reply::status(status));
        Mannerly::new().run(&["crawl", &site.url("/")]).fails(1, cause);
    }
}

#[test]
fn wrong_input_fails_before_the_first_request() {
    let site = Server::start(|_| Reply::html(""));
    let (mannerly, url) = (Mannerly::new(), site.url("/"));
    mannerly.run(&["crawl", &url, "--exclude", "(a"]).fails(2, "unclosed group");
    mannerly.run(&["crawl", &url, "--host", "*.example.org"]).fails(2, "--subdomains");
    mannerly
        .run(&["crawl", &url, "--header", "User-Agent: Firefox"])
        .fails(2, "can set user-agent");
    let run = mannerly.run(&["crawl", &url, "--header", "Bearer secret"]).fails(2, "Name: value");
    assert!(!run.stderr.contains("secret"));
    mannerly.run(&["crawl", "ftp://example.org/"]).fails(2, "http");
    mannerly
        .run(&["crawl", &url, "--warc", "missing/site.warc.gz"])
        .fails(1, "missing/site.warc.gz");
    assert!(
        mannerly.run(&["crawl", &url, "--fail-on", "404"]).exits(2).stderr.contains("not_found")
    );
    for command in [
        &["show", "7"][..],
        &["pages", "7"],
        &["findings", "7"],
        &["resume", "7"],
        &["remove", "7"],
        &["diff", "7", "7"],
        &["diff", "7", "--scores"],
        &["links", "7", "/"],
    ] {
        mannerly.run(&[&["crawls"], command].concat()).fails(1, "no crawl 7");
    }
    Mannerly::with_config("[crawl]\nconections = 2").run(&["crawl", &url]).fails(2, "conections");
    let database = mannerly.path("config.toml/in-a-file.db");
    mannerly.run(&["crawl", &url, "--database", database.to_str().unwrap()]).fails(1, "database");

    assert_eq!(site.targets(), [""; 0]);
    assert_eq!(mannerly.json(&["crawls", "list"]), Value::Array(Vec::new()));
}

#[test]
fn only_the_typed_host_passes_the_address_guard() {
    let other = Server::builder().host([127, 0, 0, 2]).start(|_| Reply::html(""));
    let link = other.url("/other");
    let site = Server::start(move |_| links([&link]));
    let mannerly = Mannerly::new();
    let mut command = mannerly.command(&["crawl", &site.url("/"), "--host", "127.0.0.2"]);
    crate::support::Run::of(command.env_remove("MANNERLY_ALLOW_NETWORK")).exits(0);

    let pages = pages(&mannerly, "1");
    assert_eq!([&pages["/"]["status"], &pages["/other"]["status"]], ["ok", "disallowed"]);
    assert_eq!(other.targets(), [""; 0]);
}

#[test]
fn a_header_line_that_is_not_valid_costs_only_itself() {
    let site = Server::raw(|_| {
        "HTTP/1.1 200 OK\r\n“X-Frame-Options”: DENY\r\nContent-Type: text/html\r\n\
         Connection: close\r\n\r\n<a href=/next>"
            .into()
    });
    assert_eq!(Mannerly::new().json(&["crawl", &site.url("/")])["pages"]["ok"], 2);
}
