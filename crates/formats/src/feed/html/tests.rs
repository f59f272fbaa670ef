use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;

fn html(source: &str) -> Html {
    let base = "https://user:secret@example.org/posts/1".parse().unwrap();
    Html::new(source.to_owned(), Some(&base))
}

#[test]
fn nothing_that_runs_survives() {
    let source = "<script>a()</script><p onclick='a()' style='x'>Hi<iframe src=/x>no</iframe>\
            <img src='javascript:a()' srcset='javascript:a() 2x' onerror=a()><svg onload=a()></svg>\
            <video poster=' JaVa&#9;Script:a()' src='data:text/html,x'></video></p>";
    assert_eq!(html(source).sanitize(), "<p>Hi<img><video></video></p>");
}

#[test]
fn a_player_leaves_a_link_in_its_place_and_another_frame_leaves_nothing() {
    let source = "é<iframe width=9 src='//www.youtube.com/embed/a?b&amp;c'>no</iframe>b\
            <iframe src=https://notyoutube.com/></iframe>";
    let url = "https://www.youtube.com/embed/a?b&amp;c";
    let link = format!(r#"<a href="{url}" rel="noopener noreferrer">{url}</a>"#);
    assert_eq!(html(source).sanitize(), format!("é{link}b"));
}

#[test]
fn relative_links_are_resolved_without_credentials() {
    let clean = html("<img src=a.png srcset='/b.png 2x'>").sanitize();
    assert!(clean.contains("src=\"https://example.org/posts/a.png\""), "{clean}");
    assert!(clean.contains("srcset=\"https://example.org/b.png 2x\""), "{clean}");
}

#[test]
fn references_yield_no_control_characters() {
    assert_eq!(html("a&#27;b").sanitize(), "a\u{fffd}b");
    assert_eq!(html("a&#27;b").to_text(), "ab");
}

#[test]
fn text_keeps_words_apart_and_leaves_out_scripts() {
    assert_eq!(html("<p>a<b>b</b></p><p>c&amp;d<script>1<2</script>e").to_text(), "ab c&de");
}

#[test]
fn html_that_is_too_complex_keeps_only_its_words() {
    assert_eq!(html(&("<div>".repeat(5000) + "a &lt; b")).sanitize(), "a &lt; b");
    let reopened = format!("<p><b title={}>{}", "x".repeat(999), "<p>a".repeat(999));
    assert_eq!(html(&reopened).sanitize(), ["a"; 999].join(" "));
    let attributes: String = (0..5000).map(|n| format!(" a{n}")).collect();
    assert_eq!(html(&format!("<b{attributes}>a</b>")).sanitize(), "a");
    assert!(html(&"<p>a<ul><li>b<li>c</ul>".repeat(1000)).sanitize().starts_with("<p>a</p>"));
}

#[test]
fn the_words_after_a_self_closed_tag_are_kept_too() {
    let source = "<div>".repeat(5000) + "<svg><style/><title/></svg>a <script src='b'/>c";
    assert_eq!(html(&source).sanitize(), "a c");
}

#[test]
fn an_icon_costs_a_gallery_no_picture() {
    let pictures = "<a href=/large.jpg><img src=/small.jpg></a>".repeat(60);
    let clean = html(&format!("<svg><defs/><path/></svg>{pictures}")).sanitize();
    assert_eq!(clean.matches("<img").count(), 60);
}

#[test]
fn html_that_grows_past_its_limit_keeps_the_words_that_fit() {
    let within = |max_bytes| {
        let mut html = html("<a href=x>a&b</a>");
        html.limit_sanitized(max_bytes);
        html.sanitize()
    };
    assert!(within(100).starts_with("<a href"));
    assert_eq!([within(20), within(4)], ["a&amp;b", "a…"]);
}

/// Without the `rel` that every link gets.
fn clean(source: &str) -> String {
    html(source).sanitize().replace(r#" rel="noopener noreferrer""#, "").replace('"', "'")
}

#[track_caller]
fn assert_clean(source: &str, expected: &str) {
    assert_eq!(clean(source), expected, "{source}");
    assert_eq!(clean(expected), expected, "a second time");
}

const PEAR: &str = "<img src='https://example.org/pear.jpg'>";
const PLACEHOLDER: &str = "src='data:image/gif;base64,R0lGODlhAQABAAAAACw='";

#[test]
fn the_text_after_a_self_closed_or_unclosed_tag_stays() {
    let names = "iframe script style textarea title noscript noembed noframes xmp template object \
        select plaintext IFRAME";
    for name in names.split(' ') {
        for end in [" src='/x'/>", " src=/x/>", " src='/x'>"] {
            let source = format!("<p>Before</p><{name}{end}<p>After</p>");
            assert_clean(&source, "<p>Before</p><p>After</p>");
        }
    }
    assert_clean("<iframe/>a<iframe>no</iframe>b<script/>c<script>no()</script>d", "abcd");
    assert_clean(
        "<video/>a<audio src=//a.example>b",
        "<video></video>a<audio src='https://a.example/'></audio>b",
    );
    assert_clean("a<script>cut_short(", "a");
}

#[test]
fn the_text_in_an_unknown_tag_stays() {
    assert_clean("#include <vector> and List<int> a", "#include  and List a");
    assert_clean("<main>a</main><form><label>b</label></form>", "<div>a</div><div>b</div>");
    assert_clean("<<x>b>a", "&lt;b&gt;a");
    assert_clean("<input type=checkbox checked> a <input type=checkbox> b", "☑ a ☐ b");
    assert_clean(
        "<svg><title>no</title><g><text>a<tspan>&lt;</tspan></text></g></svg>b",
        "a&lt; b",
    );
}

#[test]
fn a_lazy_picture_is_the_picture() {
    for name in ["data-src", "data-lazy-src", "data-original"] {
        assert_clean(&format!("<img {PLACEHOLDER} {name}='/pear.jpg'>"), PEAR);
        assert_clean(&format!("<IMG src=/blank.gif {name}=/pear.jpg>"), PEAR);
    }
    assert_clean("<img src=/pear.jpg data-lazy=true>", PEAR);
    assert_clean("<amp-img src=/pear.jpg></amp-img>", PEAR);
    assert_clean(
        &format!("<img {PLACEHOLDER} data-srcset='/a.jpg 1x, /b.jpg 2x'>"),
        "<img src='https://example.org/a.jpg' \
         srcset='https://example.org/a.jpg 1x, https://example.org/b.jpg 2x'>",
    );
    assert_clean("<img data-src='javascript:a.b()' data-srcset='javascript:a.b() 2x'>", "<img>");
    assert!(clean("<iframe data-src='//vimeo.com/1'></iframe>").starts_with("<a href"));
}

#[test]
fn a_picture_and_its_twin_in_noscript_are_one() {
    let twin = "<noscript><img src=/pear.jpg></noscript>";
    let lazy = format!("<img {PLACEHOLDER} data-src=/pear.jpg>");
    let unknown = format!("<img {PLACEHOLDER} data-whatever=1>");
    for pair in [[twin, ""], [&lazy, twin], [twin, &lazy], [&unknown, twin], [twin, &unknown]] {
        assert_clean(&pair.concat(), PEAR);
    }
    assert_clean(&[&lazy, twin].concat().repeat(2), &PEAR.repeat(2));
    assert_eq!(clean(&format!("<img src=/other.jpg>{twin}")).matches("<img").count(), 2);
}

#[test]
fn formulas_stay() {
    let math = "<math display='block'><mi>m</mi><msup><mi>c</mi><mn>2</mn></msup></math>";
    assert_clean(&format!("E={math}."), &format!("E={math}."));
    let katex = format!(
        "<span>{math}</span><span class=katex-html><span>mc</span><svg></svg><span>2</span></span>."
    );
    assert_clean(&katex, &format!("<span>{math}</span>."));
    assert_clean("<span class=katex-html>mc</span><wbr/><x>", "<span>mc</span><wbr>");
    assert_clean("<script type='math/tex; mode=display'>a<b</script>", r"\(a&lt;b\)");
}

#[test]
fn a_formula_runs_nothing() {
    for source in [
        "<math href='javascript:a()' onclick='a()'><mi xlink:href='javascript:a()'>x</mi></math>",
        "<math><mtext><table><mglyph><style><img src=x onerror=a()></style></mglyph></table>",
        "<math><annotation-xml encoding=text/html><style><img src=x onerror=a()></style>",
        "<form><math><mtext></form><form><mglyph><style></math><img src onerror=a()>",
        "<noscript><p title='</noscript><script>b()</script>'><img src=x onerror=a()>",
    ] {
        let clean = clean(source);
        assert!(!clean.contains("a()") && !clean.contains("<script"), "{clean}");
    }
}

#[test]
fn a_footnote_keeps_its_id_and_its_links_under_a_prefix() {
    assert_clean(
        "<a id=back href='#fn:%C3%A9'>1</a><p id=app>a</p>\
         <p id='fn:é'><a href='https://example.org/posts/1#back'>↩</a></p>",
        "<a id='user-content-back' href='#user-content-fn:é'>1</a><p>a</p>\
         <p id='user-content-fn:é'><a href='#user-content-back'>↩</a></p>",
    );
    assert_clean(
        "<a href=#n>1</a><a name=n>2</a><a href=/other#n>3</a><a href=#away>4</a>",
        "<a href='#user-content-n'>1</a><a id='user-content-n'>2</a>\
         <a href='https://example.org/other#n'>3</a><a href='https://example.org/posts/1#away'>4</a>",
    );
}

#[test]
fn code_keeps_its_language_and_no_other_class() {
    assert_clean(
        "<pre class='modal'><code class='hljs language-rust'>a</code></pre><b class=language-c></b>",
        "<pre><code class='language-rust'>a</code></pre><b></b>",
    );
}

#[test]
fn structure_stays() {
    let source = "<details open=''><summary>a</summary><figure><figcaption>b</figcaption></figure>\
        </details><ruby>漢<rp>(</rp><rt>kan</rt></ruby><ol reversed=''><li value='3'>c</li></ol>\
        <table><caption>d</caption><tfoot><tr><td colspan='2'>e</td></tr></tfoot></table>";
    assert_clean(source, source);
    assert_clean("<video autoplay loop></video>", "<video controls=''></video>");
}

const TAGLESS_PIECES: &str = "a| |\n|\t|\0|>|\"|é|\u{a0}|;|=|#|x|1|&|&amp|&amp;|&lt;|&nbsp;|&notit|&#\
    |&#0;|&#13;|&#27;|&#128;|&#160|&#x3c;|&#xd800;|&#xfeff;|&#99999999999;";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn text_without_tags_comes_out_as_from_the_parser(
        pieces in vec(select(Vec::from_iter(TAGLESS_PIECES.split('|'))), 0..8),
    ) {
        let html = html(&pieces.concat());
        prop_assert_eq!(Some(html.sanitize()), html.with_markup());
    }

    #[test]
    fn no_row_of_tags_yields_one_that_runs(pieces in vec(select(&PIECES[..]), 0..24)) {
        let clean = html(&pieces.concat()).sanitize();
        let mut tags = clean.split('<').skip(1).filter_map(|rest| rest.split('>').next());
        let runs = |tag: &str| {
            let outside_values: String = tag.split('"').step_by(2).collect();
            tag.starts_with("script") || outside_values.contains(" on")
        };
        prop_assert!(!tags.any(runs), "{clean}");
    }
}

#[rustfmt::skip]
const PIECES: [&str; 28] = [
    "<", ">", "</", "/>", "'", "é", "\r\n", "&lt;", "<!--", "-->", "<svg>", "</svg>", "<text>",
    "<math>", "</math></span>", "<mtext>", "<span class=katex-html>", "</span>", "<noscript>",
    "</noscript>", "<script type=math/tex>", "</script>", "<iframe", "<img>", "<style>",
    "<img data-src=a.b onerror=a()>", "<a href=#é id=é ", "<é",
];
