//! Each limit, just under and just past it, with memory and processor time capped.

use std::io::Write;
use std::process::Command;
use std::time::Duration;

use flate2::Compression;
use flate2::write::GzEncoder;
use mannerly_testkit::{Reply, Server};
use serde_json::{Value, json};

use super::{last_check, post, rss};
use crate::service::Service;
use crate::support::{Mannerly, Run};

const MIB: usize = 1 << 20;

/// A command with 384 MiB and two minutes.
fn capped_command(mannerly: &Mannerly, args: &[&str]) -> Command {
    let caps = "ulimit -d 393216 && ulimit -t 120 && ulimit -c 0";
    let mut command = mannerly.command_after(caps, args);
    // Each thread's stack counts as memory, and a large machine would start many.
    command.arg("--format=json").env("TOKIO_WORKER_THREADS", "2");
    command
}

fn capped(mannerly: &Mannerly, args: &[&str]) -> Value {
    Run::of(&mut capped_command(mannerly, args)).exits(0).json()
}

/// Answers `/N` with `reply(N)`.
fn serving(reply: impl Fn(usize) -> Reply + Send + 'static) -> Server {
    Server::start(move |request| request.target[1..].parse().map_or(Reply::status(404), &reply))
}

/// Checks the feeds `/under` and `/past`, of which only the second must fail, and name `limit`.
#[track_caller]
fn assert_limit(config: &str, server: &Server, [under, past]: [usize; 2], limit: &str) {
    let mannerly = Mannerly::with_config(config);
    let [under, past] = [under, past].map(|number| server.url(&format!("/{number}")));
    mannerly.json(&["feeds", "add", &under, &past]);
    capped(&mannerly, &["poll"]);
    let [under, past] = ["1", "2"].map(|feed| last_check(&mannerly, feed));
    assert_eq!(under["new_entries"], 1, "{under}");
    assert_eq!(past["outcome"], "failed", "{past}");
    assert!(past["error"]["message"].as_str().unwrap().contains(limit), "{past}");
}

#[test]
fn timeouts_beyond_any_clock_are_no_limit() {
    let config = "limits = { header_timeout = 'AGES', total_timeout = 'AGES' }\n\
                  serve.client_timeout = 'AGES'";
    let mannerly = Mannerly::with_config(&config.replace("AGES", "500000000000y"));
    let (service, server) =
        (Service::start(&mannerly), Server::start(|_| Reply::xml("<rss><channel/></rss>")));
    service.post("/v1/readers/me/subscriptions", json!({ "url": server.url("/") })).is(201);
    service.until("/v1/feeds/1", |feed| feed["checks"][0]["http_status"] == 200);
}

/// `text` and then spaces, `length` bytes in all, as a thousandth of that in gzip.
fn swelling(kind: &str, text: &str, length: usize) -> Reply {
    let member = |bytes: &[u8]| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    let spaces = length - text.len();
    let whole = member(&vec![b' '; MIB]).repeat(spaces / MIB);
    let body = [member(text.as_bytes()), whole, member(&vec![b' '; spaces % MIB])].concat();
    Reply::ok(kind, body).header("content-encoding", "gzip")
}

#[test]
fn a_feed_may_swell_to_64_mib() {
    let server = serving(|length| swelling("application/xml", &post("a"), length));
    assert_limit("", &server, [64 * MIB, 64 * MIB + 1], "64 MiB");
}

#[test]
fn a_feed_may_have_50_000_entries() {
    let server = serving(|entries| Reply::xml(rss(&"<item><guid>a</guid></item>".repeat(entries))));
    assert_limit("", &server, [50_000, 50_001], "50000 entries");
    assert_limit("", &server, [1, 1_900_000], "`entries` under [limits]");
}

#[test]
fn an_entry_may_have_8_mib_and_a_larger_one_costs_no_other() {
    let server = serving(|length| {
        let text = "<p>a</p>".repeat(length / 8);
        let large = format!("<item><description><![CDATA[{text}]]></description></item>");
        Reply::xml(rss(&format!("{large}<item><guid>a</guid></item>")))
    });
    let mannerly = Mannerly::new();
    let [under, past] = [8 * MIB - 64, 53 * MIB].map(|length| server.url(&format!("/{length}")));
    mannerly.json(&["feeds", "add", &under, &past]);
    capped(&mannerly, &["poll"]);
    let [under, past] = ["1", "2"].map(|feed| last_check(&mannerly, feed));
    assert_eq!([&under["new_entries"], &past["new_entries"]], [2, 1]);
    assert!(past["error"]["message"].as_str().unwrap().contains("8 MiB"), "{past}");
}

#[test]
fn a_feed_that_exhausts_the_memory_does_not_do_so_at_the_next_start() {
    // Each byte becomes three, which these limits allow and the cap does not.
    let mannerly = Mannerly::with_config("limits = { entry = '1 GiB', parsed = '4 GiB' }");
    let (start, end) = (b"<rss><item><title>".as_slice(), b"</title></item></rss>".as_slice());
    let body = [start, &vec![0x80; 60 * MIB], end].concat();
    let server = Server::start(move |_| Reply::ok("text/xml; charset=windows-1252", body.clone()));
    mannerly.json(&["feeds", "add", &server.url("/")]);
    let mut first = capped_command(&mannerly, &["poll"]);
    assert_eq!(first.output().unwrap().status.code(), None);
    capped(&mannerly, &["poll"]);
    assert_eq!(last_check(&mannerly, "1")["error"]["code"], "crashed");
}

#[test]
fn a_page_may_swell_to_16_mib() {
    let server = serving(|length| swelling("text/html", "<a href=/16777217>", length));
    let mannerly = Mannerly::new();
    capped(&mannerly, &["crawl", &server.url(&format!("/{}", 16 * MIB))]);
    let pages = mannerly.json(&["crawls", "pages", "1"]);
    assert_eq!([&pages[0]["status"], &pages[1]["status"]], ["ok", "failed"]);
    assert!(pages[1]["error"]["message"].as_str().unwrap().contains("16 MiB"), "{pages}");
}

#[test]
fn a_feed_may_lie_behind_10_redirects() {
    let server = serving(|hops| match hops {
        0 => Reply::xml(post("a")),
        _ => Reply::redirect(302, &format!("/{}", hops - 1)),
    });
    assert_limit("", &server, [10, 11], "10 redirects");
}

#[test]
fn a_feed_may_nest_256_levels() {
    let server = serving(|levels| {
        let (open, close) = ("<x>".repeat(levels - 3), "</x>".repeat(levels - 3));
        Reply::xml(rss(&format!("<item><title>a</title>{open}{close}</item>")))
    });
    assert_limit("", &server, [256, 257], "256");
    assert_limit("", &server, [256, 1_000_000], "256");
}

#[test]
fn headers_may_have_128_kib() {
    let server = serving(|length| Reply::xml(post("a")).header("x-padding", vec![b'a'; length]));
    assert_limit("", &server, [127 << 10, 129 << 10], "128 KiB");
}

#[test]
fn a_redirect_may_lead_to_a_url_of_8_kib() {
    let server = Server::start(|request| match request.target[1..].parse::<usize>() {
        Ok(length) => {
            let start = format!("http://{}/", request.header("host").unwrap());
            Reply::redirect(302, &format!("{start:a<length$}"))
        }
        Err(_) => Reply::xml(post("a")),
    });
    assert_limit("", &server, [8192, 8193], "8 KiB");
}

#[test]
fn a_late_or_dripping_response_runs_out_of_time() {
    let server = serving(|kind| match kind {
        0 => Reply::xml(post("a")),
        1 => Reply::xml(post("a")).after(Duration::from_secs(3600)),
        _ => Reply::status(200).endless(" ", Duration::from_millis(50)),
    });
    assert_limit("limits.header_timeout = '5s'", &server, [0, 1], "header_timeout");
    assert_limit("limits.total_timeout = '5s'", &server, [0, 2], "total_timeout");
}

#[test]
fn many_endless_bodies_at_once_stay_within_the_budget() {
    let server = Server::start(|_| Reply::status(200).endless(vec![b' '; MIB], Duration::ZERO));
    let mannerly = Mannerly::with_config("feeds.connections = 64\nlimits.feed = '16 MiB'");
    let feeds: String = (0..64).map(|feed| server.url(&format!("/{feed}\n"))).collect();
    mannerly.write("feeds.txt", feeds);
    mannerly.json(&["feeds", "add", "--file", "feeds.txt"]);
    assert_eq!(capped(&mannerly, &["poll"])["failed"], 64);
    assert_eq!(last_check(&mannerly, "64")["error"]["code"], "too_large");
}

#[test]
fn a_crawl_goes_100_links_deep() {
    let server = serving(|depth| Reply::html(format!("<a href=/{}>", depth + 1)));
    let crawl = capped(&Mannerly::new(), &["crawl", &server.url("/0")]);
    assert_eq!([&crawl["pages"]["ok"], &crawl["pages"]["skipped"]], [101, 1]);
    assert!(crawl["advice"].to_string().contains("--max-depth"), "{crawl}");
}

#[test]
fn the_api_takes_a_body_of_32_mib() {
    let mannerly = Mannerly::new();
    let service = Service::start(&mannerly);
    let put =
        |length| service.call("PUT", "/v1/readers/me").send("{}".to_owned() + &" ".repeat(length));
    put(32 * MIB - 2).is(201);
    put(32 * MIB - 1).refuses(413, "32 MiB");
}
