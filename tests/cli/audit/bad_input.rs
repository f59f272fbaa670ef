//! Broken or huge input gives a finding or a stated limit, and never a crash or a silent gap.

use super::lines;
use super::site::Site;

#[track_caller]
fn assert_findings(plan: &str) {
    let site = Site::new(plan);
    site.crawl(&[]).exits(0);
    site.assert_findings();
}

/// A fault may be missed only if the advice, or an `unknown` finding, says that there is a gap.
#[track_caller]
fn assert_findings_or_a_stated_limit(plan: &str) {
    let site = Site::new(plan);
    let crawl = site.crawl(&[]).exits(0).json();
    let mistakes = site.mistakes();
    assert!(mistakes.extra.iter().all(|finding| finding["severity"] == "unknown"), "{mistakes:#?}");
    let is_stated = !mistakes.extra.is_empty() || !lines(&crawl["advice"], &["code"]).is_empty();
    assert!(mistakes.missed.is_empty() || is_stated, "{mistakes:#?}");
}

#[test]
fn broken_html_is_read_as_a_browser_reads_it() {
    assert_findings(
        r#"
        @ /
        <p><b><i>Never closed</b></table></div> 1 < 2 <<>> &nonsense; &#x110000;
        <A HREF=/unquoted>1                          => broken_link /unquoted
        <a href="/first" href="/second">2</a>        => broken_link /first
        <a class="x"href='/cramped'/>3</a>           => broken_link /cramped
        <img alt="a > b" src="/gone.png" srcset=",, ,"> => broken_asset /gone.png
        <!--> <a href="/after-a-comment">4</a>       => broken_link /after-a-comment
        <a href="http://[::1">5</a>                  => invalid_url http://[::1
        <a href="/cut-off
        "#,
    );
}

#[test]
fn broken_css_is_read_as_a_browser_reads_it() {
    assert_findings(
        r#"
        @ /
        <link rel="stylesheet" href="/broken.css"><p>Words</p>
        @ /broken.css
        a { color: ; ;; background: url(two words.png) }
        b { background: url(/first.png) }            => broken_asset /first.png
        i { content: "never closed
        ; }
        p { background: url(/sec\6f nd.png) }        => broken_asset /second.png
        @media screen { q { background: url(/third.png) => broken_asset /third.png
        /* never closed url(/in-a-comment.png)
        "#,
    );
}

#[test]
fn css_and_html_nested_100_000_deep() {
    let (blocks, elements) = ("a{b:(".repeat(100_000), "<div>".repeat(100_000));
    assert_findings_or_a_stated_limit(&format!(
        "@ /
         <link rel=stylesheet href=/deep.css>{elements}<a href=/gone>1</a> => broken_link /gone
         @ /deep.css
         p {{ background: url(/gone.png) }} => broken_asset /gone.png
         {blocks}"
    ));
}

#[test]
fn a_srcset_of_100_000_candidates() {
    let candidates: String = (1..100_000).map(|width| format!("/a.png {width}w, ")).collect();
    assert_findings_or_a_stated_limit(&format!(
        "@ /
         <img alt='' src=/a.png srcset='{candidates}/gone.png 100000w'> => broken_asset /gone.png
         @ /a.png"
    ));
}

#[test]
fn a_data_url_of_megabytes_is_no_fault_and_hides_none() {
    let data = format!("data:image/png;base64,{}", "A".repeat(4 << 20));
    assert_findings(&format!(
        "@ /
         <link rel=stylesheet href=/site.css><img alt='' src='{data}'><a href='{data}'>Save</a>
         <a href=/gone>1</a> => broken_link /gone
         @ /site.css
         a {{ background: url({data}) }}
         b {{ background: url(/gone.png) }} => broken_asset /gone.png"
    ));
}

#[test]
fn a_page_of_100_000_ids() {
    let parts: String = (0..100_000).map(|part| format!("<p id=part-{part}>Words")).collect();
    assert_findings_or_a_stated_limit(&format!(
        "@ /
         <a href=/long#part-0>First</a> <a href=/long#part-99999>Last</a>
         <a href=/long#part-100000>Beyond</a> => broken_fragment /long#part-100000
         @ /long
         {parts}"
    ));
}
