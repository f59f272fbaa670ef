//! Links that are no reason to request their page.

use super::*;

#[tokio::test(start_paused = true)]
async fn a_page_is_requested_once_any_link_to_it_lacks_nofollow() {
    let audit = Audit::of(|url| match url {
        "/" => Some(html("<a rel=nofollow href=/cart><a rel=nofollow href=/late><a href=/a>")),
        "/a" => Some(links(["/b"])),
        "/b" => Some(links(["/late"])),
        "/late" | "/cart" => Some(html("")),
        _ => None,
    })
    .await;
    let crawl = audit.crawl().await;
    let expected = [("/", Ok), ("/a", Ok), ("/b", Ok), ("/late", Ok), ("/cart", Skipped)];
    audit.assert_inventory(&crawl, &expected).await;
    assert_eq!((audit.hits("/late"), audit.hits("/cart")), (1, 0));
    assert!(advice(&crawl).contains("--follow-nofollow"));

    assert_eq!(audit.crawl_with(json!({"follow_nofollow": true})).await.pages.ok, 5);
}

#[tokio::test(start_paused = true)]
async fn no_way_to_signing_out_is_taken_with_credentials() {
    let ways = ["/logout", "/session/end", "/users/sign_out", "/pixel?action=logout"];
    let audit = Audit::of(move |url| match url {
        "/" => Some(html(
            "<a href=/logout><a href=/session/end>Sign out</a><a href=/session/end><a href=/bye>
             <img src=/pixel?action=logout><a href=/later>",
        )),
        "/bye" => Some(redirect("/users/sign_out")),
        "/later" => Some(links(["session/end"])),
        url => ways.contains(&url).then(|| links(["/"])),
    })
    .await;
    let crawl = audit.crawl_with(json!({"header": "Cookie: session=1"})).await;
    assert_eq!(ways.map(|url| audit.hits(url)), [0; 4]);
    assert_eq!((crawl.pages.skipped, audit.findings(&crawl).await), (3, vec![]));

    audit.crawl().await;
    assert_eq!(ways.map(|url| audit.hits(url)), [1; 4]);
}
