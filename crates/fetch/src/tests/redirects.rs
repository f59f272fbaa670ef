use http::HeaderMap;
use mannerly_testkit::{Reply, Server};

use super::*;
use crate::Credentials;

#[tokio::test]
async fn ten_redirects_are_followed_and_eleven_are_not() {
    let server = Server::start(|request| match request.target[1..].parse::<u32>().unwrap() {
        0 => Reply::html("here"),
        left => Reply::redirect(302, &format!("/{}", left - 1)),
    });
    let fetched = fetch(&door(), request(&server.url("/10"))).await;
    assert_eq!((fetched.redirects.len(), fetched.requests, fetched.url.path()), (10, 11, "/0"));
    assert_eq!(error_code(&door(), &server.url("/11")).await, "too_many_redirects");
}

#[tokio::test]
async fn coming_back_with_a_new_cookie_is_no_loop() {
    let server =
        Server::start(|request| match (request.target.as_str(), request.header("cookie")) {
            ("/a", Some("seen=1")) => Reply::html("welcome"),
            ("/a", _) => Reply::redirect(302, "/b").header("set-cookie", "seen=1"),
            _ => Reply::redirect(302, "/a"),
        });
    let with_cookies = Request { cookies: true, ..request(&server.url("/a")) };
    assert_eq!(body_of(fetch(&door(), with_cookies).await).unwrap(), "welcome");
    assert_eq!(error_code(&door(), &server.url("/a")).await, "redirect_loop");
}

#[tokio::test]
async fn a_cookie_that_a_later_hop_expires_is_not_sent() {
    let server = Server::start(|request| match request.target.as_str() {
        "/in" => Reply::redirect(302, "/out").header("set-cookie", "id=1"),
        "/out" => Reply::redirect(302, "/home")
            .header("set-cookie", "id=deleted; Expires=Thu, 01 Jan 1970 00:00:00 GMT"),
        _ => Reply::html("home"),
    });
    fetch(&door(), Request { cookies: true, ..request(&server.url("/in")) }).await;
    let requests = server.requests();
    let sent: Vec<_> = requests.iter().map(|request| request.header("cookie")).collect();
    assert_eq!(sent, [None, Some("id=1"), None]);
}

#[tokio::test]
async fn credentials_stay_with_their_origin_and_are_marked_in_the_record() {
    let other = Server::start(|_| Reply::html("elsewhere"));
    let away = other.url("/");
    let own = Server::start(move |request| match request.target.as_str() {
        "/" => Reply::redirect(301, &format!("http://{}/next", request.header("host").unwrap())),
        "/next" => Reply::redirect(301, &away),
        _ => Reply::html("here"),
    });
    let with_secrets = |path: &str| {
        let mut request = request(&format!("http://user:p%40ss@{}{path}", own.address()));
        let key = HeaderMap::from_iter([("x-key".parse().unwrap(), "secret".parse().unwrap())]);
        request.credentials = Some(Credentials::new(&request.url, key));
        Request { record: true, ..request }
    };
    let fetched = fetch(&door(), with_secrets("/")).await;
    let logins: Vec<_> = fetched.redirects.iter().map(|hop| hop.to.username()).collect();
    assert_eq!(logins, ["user", ""]);
    let secrets =
        |headers: &HeaderMap| ["authorization", "x-key"].map(|name| headers.get(name).cloned());
    for request in own.requests() {
        assert_eq!(secrets(&request.headers).map(Option::unwrap), ["Basic dXNlcjpwQHNz", "secret"]);
    }
    assert_eq!(secrets(&other.requests()[0].headers), [None, None]);

    let FetchEnd::Answered(response) = fetch(&door(), with_secrets("/page")).await.end else {
        panic!()
    };
    let sent = response.head.sent.unwrap();
    let public = sent.iter().filter(|(_, value)| !value.is_sensitive());
    let public: HeaderMap = public.map(|(name, value)| (name.clone(), value.clone())).collect();
    assert!(secrets(&sent).iter().all(Option::is_some));
    assert!(public.contains_key("user-agent") && secrets(&public) == [None, None]);
}

#[tokio::test]
async fn each_hop_passes_the_guard_and_the_optouts() {
    let target = Server::builder().host([127, 0, 0, 2]).start(|_| Reply::html("private"));
    let away = target.url("/");
    let start = Server::start(move |_| Reply::redirect(302, &away));
    let url = start.url("/");

    let guarded = Door::new(DoorOptions::default(), Clock::system()).unwrap();
    let guarded = guarded.trusting(&url.parse().unwrap());
    assert_eq!(error_code(&guarded, &url).await, "address_not_allowed");

    let door = door();
    door.set_optouts(["127.0.0.2".to_owned()].into());
    assert_eq!(error_code(&door, &url).await, "opted_out");
    assert_eq!((start.requests().len(), target.requests().len()), (2, 0));
}
