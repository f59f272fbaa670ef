use std::net::SocketAddr;
use std::process::Command;
use std::time::Duration;

use mannerly_testkit::{Daemon, Request, Server, free_address};

use super::*;

const SECOND_ADDRESS: &str = "[[routes]]\nname = 'second'\nbind = '127.0.0.2'\n";

fn is_direct(request: &Request) -> bool {
    request.peer.ip().to_string() == "127.0.0.1"
}

fn blocks_the_direct_address() -> Server {
    Server::start(|request| if is_direct(request) { Reply::status(403) } else { feed() })
}

fn directness(server: &Server) -> Vec<bool> {
    server.requests().iter().map(is_direct).collect()
}

/// It goes out from 127.0.0.3.
fn tinyproxy(more: &str) -> (Daemon, SocketAddr, Mannerly) {
    let (folder, address) = (Mannerly::new(), free_address());
    let (host, port) = (address.ip(), address.port());
    let config = format!("Listen {host}\nPort {port}\nBind 127.0.0.3\nLogLevel Critical\n{more}\n");
    folder.write("proxy.conf", config);
    let mut command = Command::new("tinyproxy");
    command.args(["-d", "-c"]).arg(folder.path("proxy.conf"));
    (Daemon::listening(&mut command, address), address, folder)
}

#[test]
fn a_second_address_serves_and_then_goes_first() {
    let (mannerly, server) = (Mannerly::with_config(SECOND_ADDRESS), blocks_the_direct_address());
    assert_eq!(summary(&check(&mannerly, &server.url("/"))), json!(["updated", 200, "second"]));
    assert_eq!(summary(&check(&mannerly, &server.url("/"))), json!(["unchanged", 200, "second"]));
    assert_eq!(directness(&server), [true, false, false]);
    let requests = server.requests();
    assert_eq!(requests[0].header("user-agent"), requests[1].header("user-agent"));
}

#[test]
fn a_page_and_the_feed_that_it_names_are_both_read_by_the_route() {
    let server = Server::start(|request| match request.target.as_str() {
        _ if is_direct(request) => Reply::status(403),
        "/" => {
            Reply::html("<link rel=alternate type=application/rss+xml href=/feed><script></script>")
        }
        _ => feed(),
    });
    let check = check(&Mannerly::with_config(SECOND_ADDRESS), &server.url("/"));
    assert_eq!(summary(&check), json!(["updated", 200, "second"]));
    assert_eq!(directness(&server), [true, false, false]);
}

#[test]
fn a_publishers_no_is_never_tried_on_another_route() {
    for (status, routes) in [(404, 1), (410, 1), (429, 1), (401, 1), (451, 1), (403, 2), (500, 2)] {
        let mannerly =
            Mannerly::with_config(&format!("[feeds]\nmax_attempts = 1\n{SECOND_ADDRESS}"));
        let server = Server::start(move |_| Reply::status(status));
        let check = check(&mannerly, &server.url("/"));
        assert_eq!(json!([check["http_status"], check["route"]]), json!([status, "direct"]));
        assert_eq!(directness(&server), [true, false][..routes], "{status}");
    }
}

#[test]
fn a_pause_holds_for_every_route() {
    let mannerly = Mannerly::with_config(SECOND_ADDRESS);
    let mut refused = false;
    let server = Server::start(move |request| match request.target.as_str() {
        "/limited" if !std::mem::replace(&mut refused, true) => {
            Reply::status(429).header("retry-after", "600")
        }
        _ if is_direct(request) => Reply::status(403),
        _ => feed(),
    });
    assert_eq!(check(&mannerly, &server.url("/blocked"))["route"], "second");
    assert_eq!(check(&mannerly, &server.url("/limited"))["outcome"], "rate_limited");
    mannerly.run(&["poll", "--all"]).exits(3);
    assert_eq!(server.targets(), ["/blocked", "/blocked", "/limited"]);
}

#[test]
fn another_route_is_no_way_around_a_limit_that_does_not_say_so() {
    let mannerly =
        Mannerly::with_config(&format!("[feeds]\nretry_wait = '50ms'\n{SECOND_ADDRESS}"));
    let mut requests = 0;
    let server = Server::start(move |_| {
        requests += 1;
        if (5..9).contains(&requests) { Reply::status(403) } else { feed() }
    });
    for number in 0..12 {
        mannerly.json(&["feeds", "add", &server.url(&format!("/{number}"))]);
    }
    assert_eq!(mannerly.json(&["poll"])["updated"], 12);
    assert!(directness(&server).into_iter().all(|is_direct| is_direct));
}

#[test]
fn a_refusal_on_another_route_is_waited_out_there() {
    let third = "[[routes]]\nname = 'third'\nbind = '127.0.0.3'";
    let mannerly = Mannerly::with_config(&format!("{SECOND_ADDRESS}{third}"));
    let mut replies =
        [Reply::status(403), Reply::status(429).header("retry-after", "0.3")].into_iter();
    let server = Server::start(move |_| replies.next().unwrap_or_else(feed));
    assert_eq!(summary(&check(&mannerly, &server.url("/"))), json!(["updated", 200, "second"]));
    let requests = server.requests();
    assert!(requests[2].at - requests[1].at >= Duration::from_millis(300));
}

#[test]
fn a_proxy_that_is_down_fails_only_its_own_route() {
    let proxy = format!("[[routes]]\nname = 'relay'\nproxy = 'http://{}'\n", free_address());
    let mannerly = Mannerly::with_config(&format!("{proxy}{SECOND_ADDRESS}"));
    assert_eq!(check(&mannerly, &blocks_the_direct_address().url("/"))["route"], "second");
}

#[test]
fn a_proxy_is_not_asked_for_an_address_that_the_guard_refuses() {
    let private = Server::builder().host([127, 0, 0, 9]).start(|_| feed());
    let away = private.url("/");
    let proxy = Server::start(move |_| Reply::redirect(302, &away));
    let blocked = blocks_the_direct_address();
    let mannerly =
        Mannerly::with_config(&format!("[[routes]]\nname = 'relay'\nproxy = '{}'", proxy.url("")));
    mannerly.json(&["feeds", "add", &blocked.url("/")]);
    crate::support::Run::of(mannerly.command(&["poll"]).env("MANNERLY_ALLOW_NETWORK", "127.0.0.1"));
    assert_eq!(mannerly.json(&["feeds", "show", "1"])["checks"][0]["outcome"], "disallowed");
    assert_eq!((proxy.requests().len(), private.requests().len()), (1, 0));
}

#[test]
fn proxy_variables_are_not_obeyed() {
    let (mannerly, proxy, server) =
        (Mannerly::new(), Server::start(|_| feed()), Server::start(|_| feed()));
    mannerly.json(&["feeds", "add", &server.url("/")]);
    let variables = ["http_proxy", "HTTP_PROXY", "ALL_PROXY"].map(|name| (name, proxy.url("")));
    crate::support::Run::of(mannerly.command(&["poll"]).envs(variables)).exits(0);
    assert_eq!((proxy.requests().len(), server.requests().len()), (0, 1));
}

#[test]
#[ignore = "needs tinyproxy; run scripts/test"]
fn tinyproxy_serves_by_tunnel_and_by_passing_requests_on() {
    for tunnels in ["", "ConnectPort 443"] {
        let (_proxy, address, _folder) = tinyproxy(&format!("BasicAuth user secret\n{tunnels}"));
        let route = format!("[[routes]]\nname = 'relay'\nproxy = 'http://user:secret@{address}'");
        let (mannerly, server) = (Mannerly::with_config(&route), blocks_the_direct_address());
        for host in ["127.0.0.1", "localhost"] {
            let url = format!("http://{host}:{}/", server.address().port());
            assert_eq!(summary(&check(&mannerly, &url)), json!(["updated", 200, "relay"]));
            let last = server.requests().pop().unwrap();
            assert!(last.header("host").unwrap().starts_with(host));
            assert_eq!(last.header("proxy-authorization"), None);
        }
    }
}

#[test]
#[ignore = "needs tinyproxy; run scripts/test"]
fn tinyproxy_carries_tls() {
    let (_proxy, address, _folder) = tinyproxy("");
    let mannerly =
        Mannerly::with_config(&format!("[[routes]]\nname = 'relay'\nproxy = '{address}'"));
    let server = tls::trusted(&mannerly)
        .start(|request| if is_direct(request) { Reply::status(403) } else { feed() });
    assert_eq!(
        summary(&tls::poll(&mannerly, &[server.url("/")])),
        json!(["updated", 200, "relay"])
    );
}

#[test]
fn what_a_route_or_a_key_lacks_is_named_at_the_start() {
    for (config, cause) in [
        ("[[routes]]\nname = 'a'\nbrowser = 'no-such-browser'", "no-such-browser"),
        ("[[routes]]\nname = 'a'\nbind = '192.0.2.77'", "cannot bind 192.0.2.77"),
        ("[[routes]]\nname = 'a'", "exactly one of"),
        ("[[routes]]\nname = 'direct'\nbind = '127.0.0.2'", "another name"),
        (&SECOND_ADDRESS.repeat(2), "two routes"),
        ("[bot]\nsigning_keys = ['missing.pem']", "missing.pem"),
        ("[bot]\nsigning_keys = ['config.toml']", "not an Ed25519"),
    ] {
        Mannerly::with_config(config).run(&["poll"]).fails(2, cause);
    }
}
