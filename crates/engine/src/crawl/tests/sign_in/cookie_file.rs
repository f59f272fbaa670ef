//! Signing in with the cookies of a file.

use super::*;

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
async fn a_site_that_forbids_strangers_everything_is_not_taken_for_a_limiter() {
    let (mut club, file) = (Club::new(Rebuff::Status(403)), NamedTempFile::new().unwrap());
    club.special = |url, _, is_member| match url.strip_prefix("http://example.org") {
        Some(path) => Some(redirect(&format!("{HOME}{path}"))),
        None => (!is_member).then(|| Reply::status(403)),
    };
    let (audit, club) = club.open().await;
    for start in [HOME, "http://example.org"] {
        export(&file, &club.lock().issue(20));
        let crawl = crawl_with_cookies(&audit, &file, json!({"url": start})).await;
        assert!(failure(&crawl).starts_with("signed_out") && crawl.pages.ok > 5, "{crawl:?}");
    }
}
