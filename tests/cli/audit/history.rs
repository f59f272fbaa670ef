//! Findings from one crawl to the next.

use serde_json::json;

use super::lines;
use super::site::Site;

fn changes(site: &Site) -> Vec<String> {
    lines(&site.list(&["diff", "last", "--findings"]), &["change", "code", "url"])
}

fn since(site: &Site) -> Vec<String> {
    lines(&site.list(&["findings", "last", "--severity", "error"]), &["url", "since"])
}

#[test]
fn a_comparison_lists_what_is_new_and_what_was_mended() {
    let site = Site::new(
        r#"
        @ /
        <a href="/stays">1</a> <a href="/restored">2</a> <img src="/dropped.png" alt="">
        "#,
    );
    site.crawl(&[]).exits(0);
    site.change(
        r#"
        @ /
        <p>A finding that moves to another line, or gets another text, is not new.</p>
        <a href="/stays">One</a> <a href="/restored">2</a> <a href="/added">3</a>
        @ /restored
        "#,
    );
    site.crawl(&[]).exits(0);
    assert_eq!(
        changes(&site),
        [
            "mended broken_asset /dropped.png",
            "mended broken_link /restored",
            "new broken_link /added"
        ]
    );

    site.crawl(&[]).exits(0);
    assert_eq!(changes(&site), [""; 0]);
    assert_eq!(since(&site), ["/added 2", "/stays 1"]);
    assert_eq!(lines(&site.list(&["diff", "1", "3", "--findings"]), &["change"]).len(), 3);
}

#[test]
fn what_could_not_be_tested_again_is_neither_mended_nor_new_afterwards() {
    let open = r#"
        @ /
        <a href="/shop">1</a> <a href="{other}/gone">2</a>
        @ /shop
        <a href="/gone">3</a>
        @ {other}/gone 404
    "#;
    let site = Site::new(open);
    site.crawl(&[]).exits(0);

    site.change("@ /shop 403 | cf-mitigated: challenge\n@ {other}/gone 999");
    site.crawl(&[]).exits(3);
    assert_eq!(changes(&site), [""; 0]);

    site.change(open);
    site.crawl(&[]).exits(0);
    assert_eq!(changes(&site), [""; 0]);
    assert_eq!(since(&site), ["/gone 1", "{other}/gone 1"]);
}

#[test]
fn leaving_a_check_out_mends_nothing() {
    let site = Site::new("@ /\n<img src=/gone.png alt=''> <a href=#lost>1</a>");
    site.crawl(&[]).exits(0);
    assert_eq!(since(&site), ["/#lost 1", "/gone.png 1"]);

    for flags in [["--skip", "assets,fragments"], ["--ignore", "broken_asset"]] {
        site.crawl(&flags).exits(0);
        assert_eq!(lines(&site.list(&["diff", "1", "last", "--findings"]), &["url"]), [""; 0]);
    }
}

#[test]
fn the_last_crawl_is_compared_with_the_one_before_of_the_same_start_url() {
    let site = Site::new("@ /\n<a href=/gone>1</a>\n@ {other}/\n<a href=/lost>1</a>");
    site.crawl(&[]).exits(0);
    site.mannerly.json(&["crawl", &site.server("{other}").url("/")]);
    site.mannerly.run(&["crawls", "diff", "last", "--findings"]).fails(1, "crawl");

    site.change("@ /gone");
    site.crawl(&[]).exits(0);
    assert_eq!(changes(&site), ["mended broken_link /gone"]);
}

#[test]
fn findings_are_not_compared_with_a_crawl_that_failed() {
    let site = Site::new("@ /\n<a href=/gone>1</a>");
    site.crawl(&[]).exits(0);
    site.change("@ / 404");
    site.crawl(&[]).exits(1);

    site.change("@ /\n<a href=/gone>1</a> <a href=/added>2</a>");
    assert_eq!(site.crawl(&[]).exits(0).json()["new_findings"], 1);
    assert_eq!(changes(&site), ["new broken_link /added"]);
}

#[test]
fn scores_are_compared_over_the_pages_that_both_crawls_tested() {
    let site = Site::new(
        "@ /
         <a href=/a>A</a> <a href=/b>B</a> <a href=/c>C</a>
         @ /a
         <a href=/restored>1</a>
         @ /b
         <a href=/gone>1</a>
         @ /c
         <a href=/gone>1</a>",
    );
    assert_eq!(site.crawl(&[]).exits(0).json()["score"], 25.0);
    site.change("@ /restored\n@ /c 403 | cf-mitigated: challenge");
    assert_eq!(site.crawl(&[]).exits(3).json()["score"], 75.0);

    let scores = json!({"old": 33.3, "new": 66.7, "pages": 3});
    assert_eq!(site.list(&["diff", "last", "--scores"]), scores);
    let table = site.print(&["diff", "last", "--findings"]).stdout;
    assert!(table.contains("mended") && table.contains("33.3 in crawl 1, 66.7 in"), "{table}");
    let summary = site.print(&["show", "last"]).stdout;
    assert!(summary.contains("0 new, 1 mended: mannerly crawls diff 1 2 --findings"), "{summary}");
}

#[test]
fn a_resumed_crawl_has_the_findings_of_all_its_pages_once() {
    let site = Site::new("@ /\n<a href=/shop>1</a> <a href=/gone>2</a>\n@ /shop 429");
    site.crawl(&["--max-attempts", "1"]).exits(3);

    site.change(
        "@ /
         <a href=/shop>1</a> <a href=/gone>2</a> => broken_link /gone
         @ /shop
         <img src=/gone.png alt=''> => broken_asset /gone.png",
    );
    site.resume(&["--fail-on", "error"]).exits(4);
    site.assert_findings();
}
