//! What tells a person where to look: titles, lines, texts and anchors.

use super::*;

fn first_text(html: &str) -> String {
    page(html).references.iter().next().unwrap().text.to_owned()
}

#[test]
fn the_title_is_one_line_of_text_and_not_that_of_an_svg() {
    let html = "<svg><title>Icon</title></svg><title>\n Q &amp; <b>A\x1b</title><title>2</title>";
    assert_eq!(page(html).title.as_deref(), Some("Q & <b>A"));
    assert_eq!(page("<title> </title>").title, None);
}

#[test]
fn a_line_is_that_of_the_attribute_whatever_ends_the_lines() {
    let html = "<a href=1>\n<!--\n--><a\nhref=4\n><style>\na {\nb: url(7) }</style>\n\
        <img style='a: b;\nc: url(9)'\n\nsrc=11 srcset=11>\n<p\nrole=img>";
    for line_end in ["\n", "\r\n", "\r"] {
        let page = page(&html.replace('\n', line_end));
        assert_eq!(page.references.len(), 6);
        for reference in page.references.iter() {
            assert_eq!(reference.line.to_string(), reference.url, "{line_end:?}");
        }
        assert_eq!(Vec::from_iter(page.unnamed_images.iter().map(|image| image.line)), [11, 12]);
    }
}

#[test]
fn a_link_is_known_by_its_text_or_by_what_stands_in_for_it() {
    for (html, text) in [
        ("<a href=a>\n Q<b>&amp;</b>A \x1b <!-- c -->&nbsp;1 < 2 </a> after", "Q&A 1 < 2"),
        ("<a href=a><h2>Head</h2>line<br>end<script>code</script></a>", "Head line end"),
        ("<a href=a title=T><img src=b alt=Logo>Home</a>", "Home"),
        ("<a href=a aria-label=L> <img alt=''><img src=b alt='A &lt; B'></a>", "A < B"),
        ("<a href=a title=T aria-label=L></a><img alt=Outside>", "L"),
        ("<a href=a title=T aria-label=' '></a>", "T"),
        ("<a href=a>one<a name=b>two", "one"),
        ("<a href=a>to the end", "to the end"),
        ("<a href='a'/>after", ""),
        ("<area href=a alt=North>after", "North"),
        ("<img src=a alt=' A\ncat '>", "A cat"),
        ("<img srcset='a 2x' alt=Dog>", "Dog"),
    ] {
        assert_eq!(first_text(html), text, "{html}");
    }
}

#[test]
fn a_link_and_the_image_in_it_each_keep_their_text() {
    let page = page("<a href=a>See <img src=b alt=more> more</a><a href=c>more</a>");
    let texts = page.references.iter().map(|reference| reference.text);
    assert_eq!(Vec::from_iter(texts), ["See more", "more", "more"]);
}

#[test]
fn a_text_has_80_characters_at_most() {
    for letter in ["a", "é"] {
        let link = |text: String| first_text(&format!("<a href=a>{text}"));
        assert_eq!(link(letter.repeat(81)), letter.repeat(80));
        assert_eq!(link(format!("{letter}<b>").repeat(100_000)), letter.repeat(80));
        assert_eq!(link(letter.repeat(79) + " b"), letter.repeat(79));
    }
}

#[test]
fn anchors_are_ids_and_the_names_of_links() {
    let anchors =
        page("<h2 ID=a&amp;b><a name=old id=new><p id=' wide '><input name=field>").anchors;
    for (fragment, is_there) in [
        ("a&b", true),
        ("old", true),
        ("new", true),
        ("%20wide%20", true),
        ("wide", false),
        ("field", false),
    ] {
        assert_eq!(anchors.has(fragment), is_there, "{fragment}");
    }
}

#[test]
fn a_page_may_have_100_000_ids() {
    let page = page(&String::from_iter((0..100_000).map(|number| format!("<p id=p{number}>"))));
    assert!((0..100_000).all(|number| page.anchors.has(&format!("p{number}"))));
    assert!(!page.anchors.has("p100000"));
}
