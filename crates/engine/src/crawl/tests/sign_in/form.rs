//! Signing in by the form.

use super::*;

#[tokio::test(start_paused = true)]
async fn a_crawl_signs_in_first_and_spends_nothing_on_a_session_that_lasts() {
    let (audit, _) = Club::new(Rebuff::Form).open().await;
    let crawl = audit.crawl_with(login()).await;
    assert_whole(&audit, &crawl).await;
    assert_eq!(audit.requested()[..5], ["/door", "/enter", "/", "/robots.txt", "/"]);
    assert_eq!((audit.requested().len(), crawl.requests as usize), (PAGES + 6, PAGES + 6));
}

#[tokio::test(start_paused = true)]
async fn a_wrong_password_is_tried_once_however_the_site_refuses_it() {
    let refusals: [Special; 5] = [
        |_, _, _| None,
        |url, _, _| (url == "/enter").then(|| Reply::status(403)),
        |url, _, _| (url == "/enter").then(|| redirect("/door")),
        |url, _, _| (url == "/enter").then(|| html("No.")),
        |url, _, _| (url == "/enter").then(|| html("No.").header("set-cookie", "flash=no")),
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
    let error = crawls.add_schedule(serde_json::from_value(options).unwrap()).await.err().unwrap();
    assert!(error.to_string().contains("env:NAME"), "{error}");

    let mut options = login();
    options["url"] = HOME.into();
    let id = crawls.queue(serde_json::from_value(options).unwrap()).await.unwrap().id;
    assert_whole(&audit, &audit.finish(crawls.claim(id).await.unwrap().unwrap()).await).await;
}
