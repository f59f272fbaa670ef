use super::*;

const PARAGRAPH: &str = "<p>Feed the starter twice a day, with flour and water in equal parts, \
    and keep it somewhere warm, until it doubles within a few hours.</p>";

fn read(page: &str) -> Result<String, ArticleError> {
    let url = "https://me:secret@example.org/posts/bread".parse().unwrap();
    extract(page.as_bytes(), Some("text/html"), &url)
}

fn page(head: &str, middle: &str) -> String {
    let text = PARAGRAPH.repeat(3);
    format!(
        "<html><head><title>Bread</title>{head}</head><body><nav><a href=/>Home</a></nav>
         <article>{text}{middle}{text}</article><footer>All rights reserved</footer>"
    )
}

fn article(middle: &str) -> String {
    read(&page("", middle)).unwrap()
}

#[test]
fn an_article_keeps_its_markup_and_loses_its_surroundings() {
    let html = article(
        "<h2>Baking</h2><ul><li>Flour</li><li>Salt</li></ul><pre><code>let a = 1;\n  b()</code></pre>
         <p onclick=a()>See <a href=../rye>rye</a>, and <em>wait</em>.</p><img src=loaf.jpg>
         <script>steal()</script>",
    );
    for kept in [
        "<h2>Baking</h2>",
        "<ul><li>Flour</li>",
        "<pre><code>let a = 1;\n  b()</code></pre>",
        "href=\"https://example.org/rye\"",
        "<em>wait</em>",
        "src=\"https://example.org/posts/loaf.jpg\"",
    ] {
        assert!(html.contains(kept), "{kept} is not in {html}");
    }
    for lost in ["Home", "rights", "steal", "onclick", "secret"] {
        assert!(!html.contains(lost), "{lost} is in {html}");
    }
}

#[test]
fn links_follow_the_base_if_that_is_a_web_url() {
    let with_base =
        |base| read(&page(&format!("<base href='{base}'>"), "<img src=a.png>")).unwrap();
    assert!(with_base("/media/").contains("https://example.org/media/a.png"));
    assert!(with_base("javascript:a()").contains("https://example.org/posts/a.png"));
}

#[test]
fn a_page_is_read_in_the_encoding_that_it_declares() {
    let page = page("<meta charset=windows-1251>", "<p>Это хлеб, и он готов.</p>");
    let (bytes, ..) = encoding_rs::WINDOWS_1251.encode(&page);
    let html = extract(&bytes, None, &"https://example.org/".parse().unwrap()).unwrap();
    assert!(html.contains("Это хлеб"), "{html}");
}

#[test]
fn the_caption_of_a_picture_becomes_its_title_and_any_other_stays() {
    let html = article(
        "<figure><img src=a.png><figcaption>A \"loaf\"</figcaption></figure>
         <figure><pre>bake()</pre><figcaption>Listing 1</figcaption></figure>
         <p><img src=b.png></p><div><div class=code-block-caption>oven.py</div><pre>heat()</pre></div>",
    );
    assert!(html.contains("title=\"A &quot;loaf&quot;\""), "{html}");
    assert!(html.contains("<figcaption>Listing 1</figcaption>"), "{html}");
    assert!(html.contains(">oven.py<"), "{html}");
}

#[test]
fn clutter_goes_but_not_the_text_that_has_such_a_class() {
    let html = article(
        "<p class=newsletter-box>Get our letters, every week.</p>
         <p>It was thought up by <span class=promoter>a baker</span>, long ago.</p>",
    );
    assert!(!html.contains("letters") && html.contains("a baker"), "{html}");
    for page in [
        format!("<div class='post promoted'>{}</div>", PARAGRAPH.repeat(9)),
        PARAGRAPH.replace("<p>", "<p class=author-42>").repeat(9),
    ] {
        assert_eq!(read(&page).unwrap().matches("starter").count(), 9);
    }
}

#[test]
fn comments_in_code_and_headings_with_an_unlucky_id_stay() {
    let html = article("<h2 id=social-bread>Sharing</h2><pre><i class=comment># Knead</i></pre>");
    assert!(html.contains("Sharing</h2>") && html.contains("# Knead"), "{html}");
}

#[test]
fn code_keeps_its_language() {
    assert!(article("<pre><code class=language-rust>a()</code></pre>").contains("language-rust"));
}

#[test]
fn shells_forms_and_lists_of_links_are_no_articles() {
    for page in [
        String::new(),
        "<div id=app></div><script src=app.js></script><noscript>Turn scripts on</noscript>".into(),
        "<h1>Sign in</h1><form><input name=user><input type=password></form>".into(),
        "<li><a href=/post>One of the many posts on this blog</a> May 1".repeat(80),
    ] {
        assert_eq!(read(&page), Err(ArticleError::NoArticle), "{page}");
    }
}

#[test]
fn costly_pages_are_refused() {
    for page in [
        "<div>".repeat(100_000),
        "<div>".repeat(600) + PARAGRAPH,
        "<div>".repeat(200) + &"<br>a".repeat(10_000),
        "<p>a".repeat(200_000),
        format!("<title>{}</title>{}", "a ".repeat(20_000), "<h2>a</h2>".repeat(1000)),
    ] {
        assert!(matches!(read(&page), Err(ArticleError::TooCostly(_))), "{}", &page[..20]);
    }
}

#[test]
fn the_deepest_page_that_is_allowed_fits_the_stack() {
    for tag in ["<div>", "<span>", "<blockquote>"] {
        assert!(read(&(tag.repeat(500) + &PARAGRAPH.repeat(5))).is_ok(), "{tag}");
    }
}
