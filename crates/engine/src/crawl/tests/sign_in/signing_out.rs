//! Telling the end of a session from what only looks like it.

use super::*;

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
async fn a_limiter_that_answers_403_is_no_sign_out() {
    for (by_form, block) in [(true, 5), (false, 5), (true, 45), (false, 45)] {
        let (mut club, file) =
            (Club::new(Rebuff::Redirect("/door")), NamedTempFile::new().unwrap());
        export(&file, &club.issue(usize::MAX));
        let (mut requests, mut blocked_until) = (0, Instant::now());
        let audit = Audit::with("", move |url, request| {
            requests += 1;
            if requests == 20 {
                blocked_until = Instant::now() + block * SECOND;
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
async fn a_resumption_that_begins_with_a_sign_out_link_does_not_blame_the_password() {
    let special: Special = |url, _, _| match url {
        "/p1" => Some(links(["/leave"])),
        _ => (url == "/leave").then(|| Reply::status(500)),
    };
    let (audit, club) = Club { special, ..Club::new(Rebuff::Redirect("/door")) }.open().await;
    let crawl = audit.crawl_with(login()).await;
    assert_eq!(crawl.pages.failed, 1);

    club.lock().special = |_, _, _| None;
    let resumed = audit.resume(&crawl).await;
    assert_eq!((resumed.state, resumed.pages.redirect), (CrawlState::Finished, 1), "{resumed:?}");
}
