use encoding_rs::WINDOWS_1251;

use super::*;

fn first_target(page: &ParsedPage) -> String {
    page.base.join(page.references.iter().next().unwrap().url).unwrap().into()
}

#[test]
fn a_link_is_read_by_the_meta_element_that_is_not_commented_out() {
    let page =
        page(r#"<!-- <meta charset="windows-1251"> --><meta charset="utf-8"><a href="café">"#);
    assert_eq!(first_target(&page), "https://example.org/dir/caf%C3%A9");
}

#[test]
fn a_query_is_in_the_encoding_of_the_page_and_a_path_in_utf_8() {
    let (body, ..) = WINDOWS_1251.encode("<a href='/я?q=чай&r=&eacute;'>");
    let page = response(body, &["Content-Type: text/html; charset=windows-1251"]);
    assert!(!page.base.is_utf8());
    assert_eq!(first_target(&page), "https://example.org/%D1%8F?q=%F7%E0%E9&r=%26%23233%3B");
    let long = page.base.join(&format!("?{}", "я".repeat(1000))).unwrap();
    assert_eq!(long.query().unwrap(), "%FF".repeat(1000));
}

#[test]
fn a_page_in_utf_16_has_its_queries_in_utf_8() {
    let body = Vec::from_iter("\u{feff}<a href=/?é>".encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!(first_target(&response(body, &[HTML])), "https://example.org/?%C3%A9");
}
