use super::*;

fn item(fields: &str) -> ParsedEntry {
    let head = r#""version": "https://jsonfeed.org/version/1.1", "author": {"name": "Editor"}"#;
    only_entry(&format!(r#"{{{head}, "items": [null, {{{fields}}}]}} <!-- cached -->"#))
}

quirks! { item;
    number_as_an_id: r#""id": 17"# => guid Some("17");
    escaped_controls: r#""title": "A\u0000\u001b B""# => title Some("A B");
    value_of_the_wrong_type: r#""title": [], "tags": 1"# => title None;
    authors_of_version_1_1: r#""authors": [{"name": "A"}, {"name": "B"}]"# => author Some("A, B");
    author_of_the_feed: "" => author Some("Editor");
    external_url_stands_in: r#""url": "javascript:x()", "external_url": "/p""# => url Some("https://example.org/p");
}

#[test]
fn text_tags_and_attachments() {
    let entry = item(
        r#""content_text": "a < b\u0000", "tags": ["x"],
           "attachments": [{"url": "/a", "mime_type": "audio/mpeg", "size_in_bytes": 7}]"#,
    );
    assert_eq!(content(&entry), "a &lt; b");
    assert_eq!(entry.categories, ["x"]);
    assert_eq!(entry.enclosures, [enclosure("https://example.org/a", Some("audio/mpeg"), Some(7))]);
}

#[test]
fn markup_within_a_string_does_not_choose_the_encoding() {
    for markup in [r#"<meta charset=\"windows-1252\">"#, "<?xml version='1.0' encoding='latin1'?>"]
    {
        let entry = item(&format!(r#""title": "Café", "content_html": "{markup}""#));
        assert_eq!(entry.title.unwrap(), "Café");
    }
}

#[test]
fn nesting_of_any_depth_is_passed_over() {
    let nested = "[".repeat(100_000) + &"]".repeat(100_000);
    assert_eq!(item(&format!(r#""tags": {nested}, "id": "a""#)).guid.unwrap(), "a");
}

#[test]
fn half_a_surrogate_pair_costs_no_text() {
    let title = item(r#""title": "a\ud83d b""#).title.unwrap();
    assert_eq!(title.replace(char::REPLACEMENT_CHARACTER, ""), "a b");
}
