use super::*;
use crate::headers::tests::headers;

fn read(css: impl AsRef<[u8]>, header_lines: &[&str]) -> ParsedStylesheet {
    let url = "https://example.org/css/site.css".parse().unwrap();
    ParsedStylesheet::read(css.as_ref(), &headers(header_lines), &url)
}

fn urls(stylesheet: &ParsedStylesheet) -> String {
    Vec::from_iter(stylesheet.references.iter().map(|reference| reference.url)).join(" ")
}

#[test]
fn finds_what_a_browser_loads() {
    for (css, expected) in [
        (r#"@import "a"; @IMPORT url(b) print; @import url( 'c' ) layer(x);"#, "a b c"),
        ("@IMPORT'a'", "a"),
        (r#"a { b: URL( a ), url("b)"), url(c\ d) }"#, "a b) c d"),
        (r"a { b: \75rl(a) }", "a"),
        (r#"a { b: image-set("a" 1x, url(b) 2x, "c" type("image/avif")) }"#, "a b c"),
        ("a { b: -webkit-image-set('a' 1x) }", "a"),
        ("@font-face { src: local('No'), url(a?#iefix) format('no') }", "a?"),
        ("@media print { a { &:hover { b: var(--c, url(a)) } } }", "a"),
        ("@supports (b: url(no)) { a { b: url(a) } }", "a"),
    ] {
        assert_eq!(urls(&read(css, &[])), expected, "{css}");
        assert!(may_hold_urls(css), "{css}");
    }
}

#[test]
fn what_only_looks_like_a_url_is_none() {
    let css = r#"@namespace svg url(http://www.w3.org/2000/svg); @namespace url("a");
        /* url(b) @import "c"; */ @-moz-document url(d) {}
        a[href="url(e)"] { content: "url(f)"; fill: url(#g); b: url(), url(''), myurl(h);
        c: url(data:,i), url("data:image/svg+xml,<a fill='url(j)'/>") }"#;
    assert!(read(css, &[]).references.is_empty());
}

#[test]
fn broken_css_is_read_on() {
    let css = "@import; @import {} } ) a { b: url(not one); c: 'open\n; d: url(a) } e { f: url(b";
    assert_eq!(urls(&read(css, &[])), "a b");
}

#[test]
fn lines_end_as_in_an_editor() {
    let stylesheet = read("@import\n'2';\r\n/*\r*/ a {\x0c b: url(4),\n\n url('6') }", &[]);
    assert_eq!(Vec::from_iter(stylesheet.references.iter().map(|one| one.line)), [2, 4, 6]);
}

#[test]
fn what_is_nested_too_deep_is_left_out_and_said_to_be() {
    let nested = |depth| {
        let (open, close) = ("a{".repeat(depth), "}".repeat(depth));
        read(format!("\n{open}b: url(deep){close} c {{ d: url(after) }}"), &[])
    };
    assert_eq!((urls(&nested(64)), nested(64).cut_short), ("deep after".into(), vec![]));
    for stylesheet in [nested(65), nested(100_000)] {
        assert_eq!(urls(&stylesheet), "after");
        let [cut] = stylesheet.cut_short.try_into().unwrap();
        assert!(cut.line == 2 && cut.why.contains("64"), "{cut:?}");
    }
}

#[test]
fn the_byte_order_mark_wins_over_the_header_and_the_header_over_the_charset_rule() {
    let latin = b"@charset \"latin1\"; a { b: url(\xe9) }";
    let cyrillic = ["Content-Type: text/css; charset=koi8-r"];
    assert_eq!(urls(&read(latin, &[])), "é");
    assert_eq!(urls(&read(latin, &cyrillic)), "И");
    assert_eq!(urls(&read("\u{feff}a { b: url(é) }", &cyrillic)), "é");
    assert_eq!(urls(&read("/* @charset \"latin1\"; */ a { b: url(é) }", &[])), "é");
}
