//! Findings from one crawl to the next.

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
