use super::*;
use crate::html::UnnamedImage;

#[test]
fn the_first_title_of_the_document_must_have_text() {
    for (html, lacks_title) in [
        ("<title>Tea</title><title></title>", false),
        ("<body><p>Text</p><title>Tea</title>", false),
        ("<template><title></title></template><title>Tea</title>", false),
        ("<h1>Tea</h1>", true),
        ("<title></title><title>Tea</title>", true),
        ("<title> &nbsp;\n</title>", true),
        ("<svg><title>Icon</title></svg>", true),
        ("<template><title>Tea</title></template>", true),
        ("<iframe><title>Tea</title></iframe>", true),
    ] {
        assert_eq!(traits(html).lacks_title, lacks_title, "{html}");
    }
}

#[test]
fn the_root_must_have_a_language() {
    for (html, lacks_lang) in [
        ("<HTML LANG=en>", false),
        ("<html><body><html lang=en>", false),
        ("<html lang=en><html lang=''>", false),
        ("<p lang=en>", true),
        ("<html lang=' '><html lang=en>", true),
        ("<html xml:lang=en>", true),
        ("<html><template><html lang=en></template>", true),
    ] {
        assert_eq!(traits(html).lacks_lang, lacks_lang, "{html}");
    }
}

#[test]
fn only_what_is_served_as_html_needs_a_title_and_a_language() {
    let lacks = |header_lines: &[&str]| {
        let traits = response("<html>", header_lines).traits;
        (traits.lacks_title, traits.lacks_lang)
    };
    assert_eq!(lacks(&["Content-Type: Text/HTML; charset=utf-8"]), (true, true));
    assert_eq!(lacks(&["Content-Type: application/xhtml+xml"]), (true, false));
    assert_eq!(lacks(&["Content-Type: image/svg+xml"]), (false, false));
    assert_eq!(lacks(&[]), (false, false));
}

#[test]
fn an_image_that_is_named_decorative_or_hidden_is_no_fault() {
    for html in [
        "<img alt=Cat><img title=Cat alt=' '><img aria-label=Cat><p role=img aria-label=Cat>",
        "<img aria-labelledby='gone caption'><p id=caption hidden>Cat</p>",
        "<img alt=''><img alt><img role=none><img role='Presentation img'>",
        "<img hidden><img aria-hidden=true><p role=img aria-hidden=TRUE></p>",
        "<img style='width: 1px; DISPLAY : none !important'>",
        "<div style='visibility:hidden'><div></div><img></div>",
        "<section hidden><p><img></p></section><dialog><img></dialog>",
        "<svg role=img><title>Cat</title></svg><svg><g role=img></g></svg>",
        "<div role=img aria-label='Four stars'><img><img></div>",
        "<noscript><img src=counter></noscript>",
    ] {
        assert_eq!(page(html).unnamed_images, [], "{html}");
    }
}

#[test]
fn any_other_image_is() {
    for html in [
        "<img>",
        "<img alt=' ' title='' aria-label=' '>",
        "<img aria-labelledby=gone>",
        "<img role=none tabindex=0>",
        "<img role=img alt=''>",
        "<div role=img alt=Cat></div>",
        "<img aria-hidden=false style='display: block; overflow: hidden'>",
        "<div style='margin-left: -9999px'><img></div>",
        "<DIV hidden><div></div></div><img>",
        "<input hidden><svg aria-hidden='true'/><img>",
        "<dialog open><img></dialog>",
    ] {
        assert_eq!(page(html).unnamed_images, [UnnamedImage { line: 1, source: None }], "{html}");
    }
    let [image] = page("\n<img src=' a?b&amp;c '>").unnamed_images.try_into().unwrap();
    assert_eq!(image, UnnamedImage { line: 2, source: Some("a?b&c".into()) });
}
