//! Crawls of a site that is only for its members.

use tempfile::NamedTempFile;

use super::*;
use crate::crawl::LocalOptions;

const PAGES: usize = 40;
const FORM: &str = "<form method=post action=/enter><input type=hidden name=token value=t>
    <input name=user><input type=password name=pw><button name=go value=1>Go</button></form>";

/// How the site answers a stranger.
#[derive(Debug, Clone, Copy)]
enum Rebuff {
    Redirect(&'static str),
    Form,
    Status(u16),
}

const REBUFFS: [Rebuff; 5] = [
    Rebuff::Redirect("/door"),
    Rebuff::Redirect("/goodbye"),
    Rebuff::Form,
    Rebuff::Status(401),
    Rebuff::Status(403),
];

/// Answers in the site's place, and is told whether a member asks.
type Special = fn(&str, &Request, bool) -> Option<Reply>;

/// Its form is at `/door`.
struct Club {
    rebuff: Rebuff,
    password: &'static str,
    /// The cookie of the one session that lives, and how many more requests it is good for.
    session: Option<(String, usize)>,
    session_length: usize,
    /// Each response to a member replaces the cookie.
    rotates: bool,
    issued: usize,
    special: Special,
}

impl Club {
    fn new(rebuff: Rebuff) -> Self {
        Self {
            rebuff,
            password: "right",
            session: None,
            session_length: usize::MAX,
            rotates: false,
            issued: 0,
            special: |_, _, _| None,
        }
    }

    async fn open(self) -> (Audit, Arc<Mutex<Self>>) {
        let club = Arc::new(Mutex::new(self));
        let site = club.clone();
        let answer = move |url: &str, request: &Request| {
            Some(site.lock().answer(url, request).after(SECOND / 50))
        };
        (Audit::with("", answer).await, club)
    }

    fn issue(&mut self, requests: usize) -> String {
        self.issued += 1;
        let cookie = format!("id=secret{}", self.issued);
        self.session = Some((cookie.clone(), requests));
        cookie
    }

    fn answer(&mut self, url: &str, request: &Request) -> Reply {
        let cookies = header(request, "cookie");
        let sent = |cookie: &str| cookies.split("; ").any(|sent| sent == cookie);
        let session = self.session.as_mut().filter(|(cookie, left)| sent(cookie) && *left > 0);
        let left = session.map(|(_, left)| {
            *left -= 1;
            *left
        });
        if let Some(reply) = (self.special)(url, request, left.is_some()) {
            return reply;
        }
        let reply = match (url, left) {
            ("/door", _) => return html(FORM).header("set-cookie", "csrf=t"),
            ("/enter", _) => return self.enter(request),
            ("/robots.txt" | "/sitemap.xml", _) => return Reply::status(404),
            ("/goodbye", _) => return html("Goodbye"),
            (_, None) if self.rotates => return self.rebuff(),
            (_, None) => return self.rebuff().header("set-cookie", "id=; Path=/; Max-Age=0"),
            ("/leave", _) => {
                self.session = None;
                return redirect("/door");
            }
            ("/", _) => index(PAGES),
            _ if number(url).is_some() => links(["/"]),
            _ => Reply::status(404),
        };
        match left.filter(|_| self.rotates) {
            Some(left) => reply.header("set-cookie", &format!("{}; Path=/", self.issue(left))),
            None => reply,
        }
    }

    fn enter(&mut self, request: &Request) -> Reply {
        let headers = ["origin", "referer"].map(|name| header(request, name));
        assert_eq!(headers, [HOME, &format!("{HOME}/door")]);
        assert!(header(request, "cookie").contains("csrf=t"));
        let right = format!("token=t&user=me&pw={}&go=1", self.password);
        if request.body.as_deref() != Some(right.as_bytes()) {
            return html(FORM);
        }
        redirect("/").header("set-cookie", &self.issue(self.session_length))
    }

    fn rebuff(&self) -> Reply {
        match self.rebuff {
            Rebuff::Redirect(to) => redirect(to),
            Rebuff::Form => html(FORM),
            Rebuff::Status(status) => Reply::status(status),
        }
    }
}

fn header<'a>(request: &'a Request, name: &str) -> &'a str {
    request.headers.get(name).map_or("", |value| value.to_str().unwrap())
}

fn login() -> Value {
    json!({"login": "/door", "login_field": ["user=me", "pw=right"]})
}

fn failure(crawl: &Crawl) -> String {
    assert_eq!(crawl.state, CrawlState::Failed, "{crawl:?}");
    let error = crawl.error.as_ref().unwrap();
    format!("{}: {error}", error.code)
}

/// Every page is `ok`, and none is the form.
async fn assert_whole(audit: &Audit, crawl: &Crawl) {
    assert_eq!(
        (crawl.state, crawl.pages.ok),
        (CrawlState::Finished, PAGES as u64 + 1),
        "{crawl:?}"
    );
    assert_eq!(crawl.pages.total(), crawl.pages.ok);
    assert!(audit.pages(crawl).await.values().all(|page| page.bytes != Some(FORM.len() as u64)));
}

fn export(file: &NamedTempFile, cookie: &str) {
    let line = format!("example.org\tFALSE\t/\tTRUE\t0\t{}\n", cookie.replace('=', "\t"));
    std::fs::write(file, line + "other.example\tFALSE\t/\tFALSE\t0\ttheirs\t1\n").unwrap();
}

async fn crawl_with_cookies(audit: &Audit, file: &NamedTempFile, mut options: Value) -> Crawl {
    options["url"] = HOME.into();
    let local = LocalOptions { cookies: Some(file.path().into()), ..LocalOptions::default() };
    let crawler = audit.engine.crawls.start(serde_json::from_value(options).unwrap(), local).await;
    audit.finish(crawler.unwrap()).await
}

#[tokio::test(start_paused = true)]
async fn a_crawl_signs_in_first_and_spends_nothing_on_a_session_that_lasts() {
    let (audit, _) = Club::new(Rebuff::Form).open().await;
    let crawl = audit.crawl_with(login()).await;
    assert_whole(&audit, &crawl).await;
    assert_eq!(audit.requested()[..5], ["/door", "/enter", "/", "/robots.txt", "/"]);
    assert_eq!((audit.requested().len(), crawl.requests as usize), (PAGES + 6, PAGES + 6));
}

#[tokio::test(start_paused = true)]
async fn a_session_that_keeps_ending_still_gives_a_whole_crawl() {
    for rebuff in REBUFFS {
        for session_length in [3, 5, 17] {
            let (audit, _) = Club { session_length, ..Club::new(rebuff) }.open().await;
            let crawl = audit.crawl_with(login()).await;
            assert_whole(&audit, &crawl).await;
            assert_eq!((crawl.refusals, advice(&crawl)), (0, String::new()), "{rebuff:?}");
            assert_eq!(crawl.requests as usize, audit.requested().len(), "{rebuff:?}");
            let most = PAGES / (session_length - 1) + 2;
            assert!(audit.hits("/enter") <= most, "{rebuff:?} {}", audit.hits("/enter"));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_wrong_password_is_tried_once_however_the_site_refuses_it() {
    let refusals: [Special; 6] = [
        |_, _, _| None,
        |url, _, _| (url == "/enter").then(|| Reply::status(403)),
        |url, _, _| (url == "/enter").then(|| redirect("/door")),
        |url, _, _| (url == "/enter").then(|| html("No.")),
        |url, _, _| (url == "/enter").then(|| html("No.").header("set-cookie", "flash=no")),
        |url, _, _| match url {
            "/enter" => Some(redirect("/goodbye")),
            "/" => Some(index(PAGES)),
            _ => None,
        },
    ];
    for special in refusals {
        let club = Club { password: "other", special, ..Club::new(Rebuff::Redirect("/door")) };
        let (audit, _) = club.open().await;
        let crawl = audit.crawl_with(login()).await;
        let error = failure(&crawl);
        assert!(error.starts_with("sign_in_failed") && error.contains("did not accept"), "{error}");
        assert_eq!((audit.hits("/enter"), crawl.pages.redirect), (1, 0), "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_password_goes_only_by_post_and_only_to_its_origin() {
    fn form(url: &str, start_tag: &str) -> Option<Reply> {
        (url == "/door").then(|| html(FORM.replace("method=post action=/enter", start_tag)))
    }
    let sites: [(Special, &str); 5] = [
        (|url, _, _| form(url, "action=/enter"), "not sent by POST"),
        (|url, _, _| form(url, "method=post action=http://example.org/"), "to http://example.org,"),
        (|url, _, _| form(url, "method=post action=//id.example.org/"), "to https://id.example"),
        (|url, _, _| form(url, "method=post><base href=//other.net><button formaction=a"), "other"),
        (
            |url, _, _| {
                (url == "/enter").then(|| Reply::status(307).header("location", "//other.net/"))
            },
            "to https://other.net,",
        ),
    ];
    for (special, cause) in sites {
        let (audit, _) = Club { special, ..Club::new(Rebuff::Form) }.open().await;
        let error = failure(&audit.crawl_with(login()).await);
        assert!(error.contains(cause) && !error.contains("right"), "{error}");
        assert!(audit.requested().iter().all(|url| url == "/door" || url == "/enter"), "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_field_that_the_form_lacks_is_named_with_those_that_it_has() {
    let (audit, _) = Club::new(Rebuff::Form).open().await;
    let options = json!({"login": "/door", "login_field": ["user=me", "password=right"]});
    let error = failure(&audit.crawl_with(options).await);
    assert!(error.contains(r#"no field "password""#), "{error}");
    assert!(error.contains(r#"["user", "pw", "go", "token"]"#), "{error}");
    assert_eq!(audit.requested(), ["/door"]);
}

#[tokio::test(start_paused = true)]
async fn a_refused_form_is_waited_for_and_never_serves_as_a_control() {
    let mut club = Club::new(Rebuff::Form);
    let mut refusals = vec![Reply::status(503), Reply::status(429).header("retry-after", "30")];
    let audit = Audit::with("", move |url, request| match url {
        "/enter" if !refusals.is_empty() => refusals.pop(),
        _ if number(url).is_some() => Some(Reply::status(500)),
        _ => Some(club.answer(url, request)),
    })
    .await;
    let crawl = audit.crawl_with(login()).await;
    assert_eq!((crawl.pages.failed as usize, crawl.refusals), (PAGES, 1));
    let times = audit.times("/enter");
    assert!(times.len() == 3 && times[1] >= 30 * SECOND, "{times:?}");
    assert!(audit.hits("/") > 2, "the governor has sent controls");
}

#[tokio::test(start_paused = true)]
async fn pages_that_are_closed_anyhow_cause_no_second_sign_in() {
    for rebuff in REBUFFS {
        let special: Special = |url, _, is_member| match url {
            _ if !is_member => None,
            "/p1" => Some(links(["/door", "/password", "/confirm", "/logout", "/moved"])),
            "/password" => Some(html("<form><input type=password><input type=password>")),
            "/confirm" => Some(html(FORM)),
            "/moved" => Some(redirect("/p0")),
            "/p2" => Some(redirect("/door")),
            "/p3" => Some(Reply::status(401)),
            _ => number(url).filter(|&page| page >= 30).map(|_| Reply::status(403)),
        };
        let (audit, _) = Club { special, ..Club::new(rebuff) }.open().await;
        let crawl = audit.crawl_with(login()).await;
        let Counts { ok, redirect, failed, skipped, .. } = crawl.pages;
        assert_eq!((crawl.state, crawl.refusals), (CrawlState::Finished, 0), "{rebuff:?}");
        assert_eq!((ok, redirect, failed, skipped), (32, 2, 11, 1), "{rebuff:?}");
        assert_eq!((audit.hits("/enter"), audit.hits("/logout")), (1, 0), "{rebuff:?}");

        let (audit, _) = Club { special, session_length: 15, ..Club::new(rebuff) }.open().await;
        let again = audit.crawl_with(login()).await;
        assert_eq!((again.state, again.pages), (crawl.state, crawl.pages), "{rebuff:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_sign_out_link_by_another_name_does_not_end_the_crawl() {
    let special: Special =
        |url, _, is_member| (is_member && url == "/p1").then(|| links(["/leave"]));
    let (audit, _) = Club { special, ..Club::new(Rebuff::Redirect("/door")) }.open().await;
    let crawl = audit.crawl_with(login()).await;
    // The form is a page too, since the link redirects there.
    assert_eq!((crawl.state, crawl.pages.ok as usize), (CrawlState::Finished, PAGES + 2));
    assert_eq!((crawl.pages.redirect, audit.hits("/enter")), (1, 4));
}

#[tokio::test(start_paused = true)]
async fn a_sign_out_is_noticed_where_only_one_page_needs_the_session() {
    let special: Special = |url, _, _| match url {
        "/" => Some(index(PAGES)),
        _ => number(url).filter(|&page| page < PAGES - 1).map(|_| links(["/"])),
    };
    let club = Club { special, session_length: 10, ..Club::new(Rebuff::Redirect("/door")) };
    let (audit, _) = club.open().await;
    assert_whole(&audit, &audit.crawl_with(login()).await).await;
    assert_eq!(audit.hits("/enter"), 2);
}

#[tokio::test(start_paused = true)]
async fn a_limiter_that_answers_403_is_no_sign_out() {
    for by_form in [true, false] {
        let (mut club, file) =
            (Club::new(Rebuff::Redirect("/door")), NamedTempFile::new().unwrap());
        export(&file, &club.issue(usize::MAX));
        let (mut requests, mut blocked_until) = (0, Instant::now());
        let audit = Audit::with("", move |url, request| {
            requests += 1;
            if requests == 20 {
                blocked_until = Instant::now() + 5 * SECOND;
            }
            let is_blocked = Instant::now() < blocked_until;
            Some(if is_blocked { Reply::status(403) } else { club.answer(url, request) })
        })
        .await;
        let crawl = if by_form {
            audit.crawl_with(login()).await
        } else {
            crawl_with_cookies(&audit, &file, json!({})).await
        };
        assert_whole(&audit, &crawl).await;
        assert_eq!(audit.hits("/enter"), usize::from(by_form));
    }
}

#[tokio::test(start_paused = true)]
async fn a_steady_limit_that_answers_403_costs_no_page() {
    for gap in [30, 50, 100, 300].map(Duration::from_millis) {
        let (mut club, mut next) = (Club::new(Rebuff::Redirect("/door")), Instant::now());
        let audit = Audit::with("", move |url, request| {
            if club.session.is_some() && Instant::now() < next {
                return Some(Reply::status(403).after(SECOND / 50));
            }
            next = Instant::now() + gap;
            Some(club.answer(url, request).after(SECOND / 50))
        })
        .await;
        assert_whole(&audit, &audit.crawl_with(login()).await).await;
        assert_eq!(audit.hits("/enter"), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_cookie_that_changes_with_each_response_is_followed() {
    let (mut club, file) = (Club::new(Rebuff::Redirect("/door")), NamedTempFile::new().unwrap());
    export(&file, &club.issue(usize::MAX));
    let (audit, _) = Club { rotates: true, ..club }.open().await;
    assert_whole(&audit, &crawl_with_cookies(&audit, &file, json!({})).await).await;
}

#[tokio::test(start_paused = true)]
async fn with_only_a_cookie_file_a_sign_out_stops_the_crawl_until_the_file_is_renewed() {
    for rebuff in REBUFFS {
        let special: Special = |url, _, _| (url == "/").then(|| index(PAGES));
        let (mut club, file) =
            (Club { special, ..Club::new(rebuff) }, NamedTempFile::new().unwrap());
        export(&file, &club.issue(20));
        let (audit, club) = club.open().await;
        let crawl = crawl_with_cookies(&audit, &file, json!({})).await;
        assert!(failure(&crawl).starts_with("signed_out"), "{rebuff:?}");
        assert_eq!(crawl.pages.ok + crawl.pages.pending, PAGES as u64 + 1, "{rebuff:?}");

        let unchanged = audit.resume(&crawl).await;
        assert!(failure(&unchanged).starts_with("signed_out"), "{rebuff:?}");
        assert_eq!(unchanged.pages, crawl.pages);
        assert!(audit.engine.crawls.resume(crawl.id).await.is_err(), "a service reads no file");

        export(&file, &club.lock().issue(usize::MAX));
        assert_whole(&audit, &audit.resume(&crawl).await).await;
    }
}

#[tokio::test(start_paused = true)]
async fn cookies_that_open_nothing_are_told_of() {
    let file = NamedTempFile::new().unwrap();
    export(&file, "id=stale");
    let (audit, club) = Club::new(Rebuff::Status(401)).open().await;
    assert!(failure(&crawl_with_cookies(&audit, &file, json!({})).await).starts_with("signed_out"));

    club.lock().special = |url, _, _| (url == "/").then(|| index(PAGES));
    let crawl = crawl_with_cookies(&audit, &file, json!({})).await;
    assert!(advice(&crawl).contains("40 URLs asked for a sign-in"), "{crawl:?}");
}

#[tokio::test(start_paused = true)]
async fn a_crawl_that_cannot_sign_in_again_stops_and_can_be_resumed() {
    let club = Club { session_length: 20, ..Club::new(Rebuff::Redirect("/door")) };
    let (audit, club) = club.open().await;
    let crawler = audit.start(login()).await;
    let mut snapshots = crawler.watch();
    let (crawl, ()) = tokio::join!(audit.finish(crawler), async {
        snapshots.wait_for(|snapshot| snapshot.pages.ok > 0).await.unwrap();
        club.lock().password = "changed";
    });
    let error = failure(&crawl);
    assert!(error.starts_with("signed_out") && error.contains("did not accept"), "{error}");
    assert_eq!((audit.hits("/enter"), crawl.pages.redirect), (2, 0));

    club.lock().password = "right";
    assert_whole(&audit, &audit.resume(&crawl).await).await;
}

#[tokio::test(start_paused = true)]
async fn the_session_opens_assets_and_sitemaps_and_reaches_no_other_site() {
    let special: Special = |url, request, is_member| match url {
        _ if url.starts_with("https://other.example") => {
            assert_eq!(header(request, "cookie"), "");
            Some(html("").header("set-cookie", "tracking=1"))
        }
        _ if !is_member => (url == "/sitemap.xml").then(|| redirect("/door")),
        "/" => Some(html("<img src=/a.png><a href=//other.example/><a href=/end>Sign out</a>")),
        "/a.png" => Some(Reply::ok("image/png", "")),
        "/sitemap.xml" => Some(text("https://example.org/p1")),
        _ => None,
    };
    for session_length in [3, 4, 5, usize::MAX] {
        let club = Club { special, session_length, ..Club::new(Rebuff::Status(401)) };
        let (audit, _) = club.open().await;
        let crawl = audit.crawl_with(login()).await;
        audit.assert_inventory(&crawl, &[("/", Ok), ("/p1", Ok), ("/end", Skipped)]).await;
        assert_eq!((crawl.findings.error, audit.hits("https://other.example/")), (0, 1));
    }
}

#[tokio::test(start_paused = true)]
async fn a_service_signs_in_but_reads_nothing_from_its_environment() {
    let (audit, _) = Club::new(Rebuff::Form).open().await;
    let crawls = &audit.engine.crawls;
    let mut options = json!({"url": HOME, "login": "/door", "login_field": "pw=env:PATH"});
    let error = crawls.queue(serde_json::from_value(options.clone()).unwrap()).await.unwrap_err();
    assert!(error.to_string().contains("env:NAME"), "{error}");
    options["every"] = "24h".into();
    let error = crawls.add_schedule(serde_json::from_value(options).unwrap()).await.unwrap_err();
    assert!(error.to_string().contains("env:NAME"), "{error}");

    let mut options = login();
    options["url"] = HOME.into();
    let id = crawls.queue(serde_json::from_value(options).unwrap()).await.unwrap().id;
    assert_whole(&audit, &audit.finish(crawls.claim(id).await.unwrap().unwrap()).await).await;
}
