//! Sites that give strangers pages too, where a failed sign-in is easily overlooked.

use super::*;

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
async fn cookies_that_open_nothing_are_told_of() {
    let file = NamedTempFile::new().unwrap();
    export(&file, "id=stale");
    let (audit, club) = Club::new(Rebuff::Status(401)).open().await;
    assert!(failure(&crawl_with_cookies(&audit, &file, json!({})).await).starts_with("signed_out"));

    club.lock().special = |url, _, _| (url == "/").then(|| index(PAGES));
    let crawl = crawl_with_cookies(&audit, &file, json!({})).await;
    assert!(advice(&crawl).contains("40 URLs asked for a sign-in"), "{crawl:?}");
    assert!(crawl.incomplete);
}

#[tokio::test(start_paused = true)]
async fn a_start_page_that_links_to_the_form_only_for_strangers_shows_that_the_login_worked() {
    let special: Special = |url, _, is_member| match url {
        "/door" => Some(html(FORM).header("set-cookie", "csrf=t").header("set-cookie", "id=new")),
        "/" => Some(if is_member { links(["/p0"]) } else { links(["/door"]) }),
        _ => None,
    };
    let mut club = Club { special, session_length: 3, ..Club::new(Rebuff::Redirect("/door")) };
    let audit = Audit::with("", move |url, request| {
        let reply = club.answer(url, request);
        if url == "/enter" {
            club.session_length = usize::MAX;
        }
        Some(reply)
    })
    .await;
    let crawl = audit.crawl_with(login()).await;
    assert_eq!((crawl.state, crawl.pages.ok), (CrawlState::Finished, 2), "{crawl:?}");
    assert_eq!(audit.hits("/enter"), 2);
}

/// Its start page links to the form and to `/p0`, whoever asks. A wrong password leads there too.
fn open_house(url: &str, request: &Request, _: bool) -> Option<Reply> {
    let is_wrong = request.body.as_ref().is_some_and(|body| !body.ends_with(b"right&go=1"));
    match url {
        "/enter" if is_wrong => Some(redirect("/").header("set-cookie", "flash=no")),
        "/" => Some(links(["/door", "/p0"])),
        _ => None,
    }
}

fn excluding(mut options: Value, pattern: &str) -> Value {
    options["exclude"] = json!([pattern]);
    options
}

#[tokio::test(start_paused = true)]
async fn a_wrong_password_that_leads_to_a_public_page_fails_after_one_post() {
    let wrong = json!({"login": "/door", "login_field": ["user=me", "pw=wrong"]});
    for rebuff in
        [Rebuff::Redirect("/door"), Rebuff::Form, Rebuff::Status(401), Rebuff::Status(403)]
    {
        for unseen in ["/p0", "/door"] {
            let (audit, _) = Club { special: open_house, ..Club::new(rebuff) }.open().await;
            let crawl = audit.crawl_with(excluding(wrong.clone(), unseen)).await;
            assert!(failure(&crawl).contains("did not accept"), "{rebuff:?} {unseen}");
            assert_eq!(audit.hits("/enter"), 1, "{rebuff:?} {unseen}");
            let resumed = audit.resume(&crawl).await;
            assert!(resumed.incomplete || resumed.error.is_some(), "{rebuff:?} {unseen}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_right_password_holds_where_the_form_is_always_shown_and_one_page_needs_it() {
    let special: Special = |url, _, _| match url {
        "/" => Some(links(["/door", "/closed", "/p0", "/p1"])),
        "/closed" => Some(redirect("/door")),
        "/p1" => Some(index(PAGES)),
        _ => number(url).filter(|&page| page != 20).map(|_| links(["/"])),
    };
    let (audit, _) = Club { special, ..Club::new(Rebuff::Redirect("/door")) }.open().await;
    let crawl = audit.crawl_with(login()).await;
    assert_eq!((crawl.state, crawl.incomplete), (CrawlState::Finished, false), "{crawl:?}");
}

#[tokio::test(start_paused = true)]
async fn stale_cookies_leave_a_crawl_incomplete_that_only_met_the_form() {
    let special: Special = |url, _, is_member| match url {
        "/" if is_member => Some(links(["/login", "/logout"])),
        "/" => Some(links(["/login"])),
        _ => (url == "/login").then(|| html(FORM)),
    };
    let (audit, club) = Club { special, ..Club::new(Rebuff::Form) }.open().await;
    let (file, fresh) = (NamedTempFile::new().unwrap(), club.lock().issue(usize::MAX));
    for (cookie, incomplete) in [("id=stale", true), (&fresh, false)] {
        export(&file, cookie);
        assert_eq!(crawl_with_cookies(&audit, &file, json!({})).await.incomplete, incomplete);
    }
}
