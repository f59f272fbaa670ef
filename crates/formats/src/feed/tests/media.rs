use super::*;

#[test]
fn a_post_keeps_each_picture_with_its_text() {
    let picture = |n| {
        format!(
            "<media:content url='/{n}.png' type='image/png' fileSize='9' medium='image' width='4'
             height='3'><media:description type='plain'>&lt;b>{n}</media:description></media:content>"
        )
    };
    let entry = item(&[1, 2, 3, 4].map(picture).concat());
    let expected = [1, 2, 3, 4].map(|n| {
        json!({"url": format!("https://example.org/{n}.png"), "type": "image/png", "length": 9,
            "medium": "image", "description": format!("<b>{n}"), "width": 4, "height": 3})
    });
    assert_eq!(stated(entry.pictures), json!(expected));
    assert!(entry.enclosures.is_empty() && entry.podcast.is_none() && entry.extensions.is_empty());
}

#[test]
fn the_nearest_text_describes_a_medium() {
    let entry = item(
        "<media:description>Item</media:description><media:title>Item</media:title>
         <media:group><media:title>Group</media:title><media:content url='/1.mp4' duration='61'/>
         <media:content url='/2.mp4'><media:title>Own</media:title></media:content></media:group>",
    );
    let expected = json!([
        {"url": "https://example.org/1.mp4", "title": "Group", "description": "Item",
            "duration_seconds": 61},
        {"url": "https://example.org/2.mp4", "title": "Own", "description": "Item"},
    ]);
    assert_eq!(stated(entry.enclosures), expected);
}

#[test]
fn an_enclosure_that_is_named_again_gains_a_text_and_keeps_its_type_and_length() {
    let entry = item(
        "<enclosure url='/1.jpg' length='0'/><media:content url='/1.jpg' type='image/jpeg'
         fileSize='9' width='4'><media:title>A</media:title></media:content>",
    );
    let expected = json!([{"url": "https://example.org/1.jpg", "title": "A", "width": 4}]);
    assert_eq!((stated(entry.enclosures), entry.pictures), (expected, vec![]));
}

#[test]
fn an_enclosure_that_was_stored_without_the_later_fields_loads() {
    let stored = r#"{"url": "https://example.org/1", "type": null, "length": 1}"#;
    let loaded: Enclosure = serde_json::from_str(stored).unwrap();
    assert_eq!(loaded, enclosure("https://example.org/1", None, Some(1)));
}
