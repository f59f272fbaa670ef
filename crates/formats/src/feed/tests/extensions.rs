use super::*;

fn names(extensions: &[Extension]) -> Vec<&str> {
    extensions.iter().map(|extension| &*extension.name).collect()
}

#[test]
fn an_element_of_another_namespace_is_data() {
    let entry = item(
        "<title>T</title><dc:creator>A</dc:creator><own>no</own><geo:lat> 1.5 </geo:lat>
         <o:offer xmlns:o='urn:o?a&amp;b' xml:lang='en' href='/buy' url='javascript:x()'>
         <price xmlns='urn:p'><![CDATA[<9>]]>&#27;</price></o:offer>
         <o:note>a <b>b</b></o:note>",
    );
    let expected = json!([
        {"namespace": "geo", "name": "lat", "text": "1.5"},
        {"namespace": "urn:o?a&b", "name": "offer",
            "attributes": {"href": "https://example.org/buy", "xml:lang": "en"},
            "children": [{"namespace": "urn:p", "name": "price", "text": "<9>"}]},
        {"namespace": "o", "name": "note", "text": "a b", "children": [{"name": "b", "text": "b"}]},
    ]);
    assert_eq!(stated(entry.extensions), expected);
}

#[test]
fn a_medium_is_passed_on_for_what_else_it_holds() {
    let entry = item(
        "<media:group><media:title>A</media:title><media:content url='/1'/>
         <media:community><media:statistics views='5'/></media:community></media:group>",
    );
    let [group] = entry.extensions.try_into().unwrap();
    assert_eq!(names(&group.children), ["community"]);
    assert_eq!(group.children[0].children[0].attributes.0["views"], "5");
}

#[test]
fn a_value_that_its_field_has_no_room_for_is_passed_on() {
    let spare = "<itunes:summary>A  b</itunes:summary><itunes:image href='/cover'/>";
    for same in ["", "<description>A b</description>"] {
        assert_eq!(item(&format!("{same}{spare}")).extensions, []);
    }
    let entry = item(&format!("<description>C</description><media:thumbnail url='/t'/>{spare}"));
    assert_eq!(names(&entry.extensions), ["thumbnail", "summary", "image"]);
}

#[test]
fn json_feeds_own_keys_have_the_same_shape() {
    let feed = document(
        r#"{"_a": true, "b": 1,
            "items": [{"content_text": "A", "_c": {"d": [1, "x", [2]], "e": null}}]}"#,
    );
    assert_eq!(stated(&feed.details.extensions), json!([{"name": "_a", "text": "true"}]));
    let expected = json!([{"name": "_c", "children": [
        {"name": "d", "text": "1"},
        {"name": "d", "text": "x"},
        {"name": "d", "children": [{"name": "d", "text": "2"}]},
        {"name": "e"},
    ]}]);
    assert_eq!(stated(&feed.entries[0].extensions), expected);
}

#[test]
fn one_that_is_too_large_is_left_out_whole() {
    let attributes: String = (0..5000).map(|n| format!(" a{n}='1'")).collect();
    for large in [
        format!("<x:b>{}</x:b>", "x".repeat(70_000)),
        format!("<x:b>{}</x:b>", "<x:d/>".repeat(5000)),
        format!("<x:b{attributes}/>"),
        "<x:b>".repeat(9) + &"</x:b>".repeat(9),
    ] {
        assert_eq!(names(&item(&format!("<x:a/>{large}<x:c/>")).extensions), ["a", "c"]);
    }
    let deep =
        format!(r#"{{"version": "jsonfeed", "_a": {}{}}}"#, "[".repeat(9999), "]".repeat(9999));
    assert_eq!(document(deep).details.extensions, []);
}

#[test]
fn a_feed_is_not_refused_for_its_extensions() {
    let item = format!("<item>{}</item>", "<x:a b='1'/>".repeat(50));
    let limits = FeedLimits { memory: 32 << 20, ..FeedLimits::default() };
    let feed = format!("<rss>{}</rss>", item.repeat(1000));
    let entries = parse(feed.as_bytes(), None, None, limits).unwrap().entries;
    assert_eq!([&entries[0], &entries[999]].map(|entry| entry.extensions.len()), [50, 0]);
}
