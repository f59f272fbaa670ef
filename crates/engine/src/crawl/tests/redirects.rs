use super::*;

#[tokio::test(start_paused = true)]
async fn a_target_is_a_row_of_its_own_and_is_requested_once() {
    let audit = Audit::of(|url| match url {
        "/" => Some(links(["/old", "/older", "/away"])),
        "/old" | "/older" => Some(redirect("/new#top")),
        "/away" => Some(redirect("https://example.net/")),
        "/new" => Some(html("")),
        _ => None,
    })
    .await;
    let crawl = audit.crawl().await;

    let expected =
        [("/", Ok), ("/old", Redirect), ("/older", Redirect), ("/away", Redirect), ("/new", Ok)];
    audit.assert_inventory(&crawl, &expected).await;
    let pages = audit.pages(&crawl).await;
    assert_eq!(pages["/away"].redirects_to.as_deref(), Some("https://example.net/"));
    assert_eq!(
        (pages["/new"].depth, audit.hits("/new"), audit.hits("https://example.net/")),
        (1, 1, 1)
    );
}

#[tokio::test(start_paused = true)]
async fn the_scope_is_where_the_start_url_leads() {
    let audit = Audit::of(|url| match url.strip_prefix("https://www.example.net") {
        None if url == "/" => Some(redirect("https://www.example.net/")),
        Some("/") => Some(links(["/a", "https://example.org/b"])),
        Some("/sitemap.xml") => Some(text("https://www.example.net/listed")),
        Some("/a" | "/listed") => Some(html("")),
        _ => None,
    })
    .await;
    let crawl = audit.crawl_with(json!({"header": "X-Token: secret"})).await;

    assert_eq!((crawl.pages.redirect, crawl.pages.ok, crawl.pages.total()), (1, 3, 4));
    assert!(advice(&crawl).contains("redirects to https://www.example.net"));
}

async fn cookie_check(start: &'static [&str], accepts_cookie: bool) -> (Audit, Crawl) {
    let audit = Audit::with("", move |url, request| {
        let has_cookie = request.headers.contains_key("cookie");
        match url {
            "/" => Some(links(start)),
            "/a" if has_cookie && accepts_cookie => Some(links(["/next"])),
            "/a" => Some(redirect("/a?seen=1").header("set-cookie", "seen=1")),
            "/a?seen=1" => Some(redirect("/a").after(SECOND)),
            "/next" if !has_cookie => Some(html("")),
            _ => None,
        }
    })
    .await;
    let crawl = audit.crawl().await;
    (audit, crawl)
}

#[tokio::test(start_paused = true)]
async fn coming_back_with_a_new_cookie_is_no_loop_and_the_cookie_ends_with_its_chain() {
    for start in [&["/a"][..], &["/a", "/a?seen=1"], &["/a?seen=1"]] {
        let (audit, crawl) = cookie_check(start, true).await;
        let expected = [("/", Ok), ("/a", Ok), ("/a?seen=1", Redirect), ("/next", Ok)];
        audit.assert_inventory(&crawl, &expected).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_loop_that_the_cookie_does_not_end_fails_in_each_url() {
    let (audit, crawl) = cookie_check(&["/a"], false).await;
    audit.assert_inventory(&crawl, &[("/", Ok), ("/a", Failed), ("/a?seen=1", Failed)]).await;
    let pages = audit.pages(&crawl).await;
    assert!(
        pages
            .values()
            .filter_map(|page| page.error.as_ref())
            .all(|why| why.message.contains("loop"))
    );
}

#[tokio::test(start_paused = true)]
async fn a_plain_loop_costs_one_request_for_each_url() {
    let audit = Audit::of(|url| match url {
        "/" => Some(links(["/self", "/p0", "/p1"])),
        "/self" => Some(redirect("/self")),
        _ => number(url).map(|page| redirect(&format!("/p{}", (page + 1) % 3))),
    })
    .await;
    let crawl = audit.crawl().await;
    assert_eq!((crawl.pages.failed, crawl.pages.total(), crawl.requests), (4, 5, 7));
}

#[tokio::test(start_paused = true)]
async fn ten_redirects_are_followed_and_eleven_fail() {
    for (redirects, status) in [(10, Redirect), (11, Failed), (usize::MAX, Failed)] {
        let audit = Audit::of(move |url| match number(url) {
            None => (url == "/").then(|| index(1)),
            Some(page) if page < redirects => Some(redirect(&format!("/p{}", page + 1))),
            Some(_) => Some(html("")),
        })
        .await;
        let crawl = audit.crawl().await;
        assert_eq!((audit.pages(&crawl).await["/p0"].status, crawl.pages.total()), (status, 12));
    }
}

#[tokio::test(start_paused = true)]
async fn a_server_may_insist_on_its_own_spelling() {
    let audit = Audit::of(|url| match url {
        "/" => Some(links(["/%C3%A9", "/a"])),
        "/%C3%A9" => Some(redirect("/%c3%a9")),
        "/a" => Some(redirect("/a?sid=1")),
        "/%c3%a9" | "/a?sid=1" => Some(html("")),
        _ => None,
    })
    .await;
    let crawl = audit.crawl_with(json!({"ignore_param": "sid"})).await;
    audit.assert_inventory(&crawl, &[("/", Ok), ("/%C3%A9", Ok), ("/a", Ok)]).await;
}

#[tokio::test(start_paused = true)]
async fn the_redirect_that_closes_a_loop_still_sets_its_targets_depth() {
    let audit = Audit::of(|url| match url {
        "/" => Some(links(["/slow", "/list"])),
        "/list" => Some(links(["/back"])),
        "/back" => Some(redirect("/slow")),
        "/slow" => Some(redirect("/back").after(SECOND)),
        _ => None,
    })
    .await;
    let crawl = audit.crawl().await;
    assert_eq!(audit.pages(&crawl).await["/back"].depth, 1);
}
