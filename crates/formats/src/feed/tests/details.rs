use super::*;

fn channel(fields: &str) -> FeedDetails {
    document(format!("<rss><channel>{fields}</channel></rss>")).details
}

quirks! { channel;
    description_loses_its_html: "<description>&lt;p>A&lt;/p>&lt;p>B&lt;/p></description>" => description Some("A B");
    summary_stands_in: "<description/><itunes:summary>A</itunes:summary>" => description Some("A");
    text_of_the_image_is_not_the_feeds: "<image><description>A</description></image>" => description None;
    language: "<dc:language> de-AT </dc:language>" => language Some("de-AT");
    image: "<image><title>T</title><url>/a.png</url></image>" => image Some("https://example.org/a.png");
    cover_before_the_image: "<image><url>/a</url></image><itunes:image href='/b'/>" => image Some("https://example.org/b");
    cover_that_is_no_link: "<image><url>/a</url></image><itunes:image>href=/b</itunes:image>" => image Some("https://example.org/a");
    cover_as_text: "<itunes:image>https://a.example/b</itunes:image>" => image Some("https://a.example/b");
    script_as_the_image: "<image><url>javascript:x()</url></image>" => image None;
    editor_stands_in: "<managingEditor>editor@example.org (Editor)</managingEditor>" => author Some("Editor");
}

quirks! { item;
    comments: "<slash:comments>3</slash:comments><comments>/1#comments</comments>" => comments_url Some("https://example.org/1#comments");
    comments_on_the_page: "<link>/1</link><comments>#c</comments>" => comments_url Some("https://example.org/1#c");
    count_of_comments_is_no_link: "<comments>3</comments>" => comments_url None;
    script_as_comments: "<comments>javascript:x()//</comments>" => comments_url None;
    page_of_replies: "<atom:link rel='replies' href='/f'/><atom:link rel='replies' type='text/html' href='/p'/>" => comments_url Some("https://example.org/p");
    link_behind_a_proxy: "<link>/proxy</link><pheedo:origLink>//a.example/1</pheedo:origLink>" => original_url Some("https://a.example/1");
}

#[test]
fn atom_and_json_feed_say_the_same() {
    let atom = "<feed xml:lang='en'><subtitle>A &lt;b></subtitle><logo>/l</logo><icon>/i</icon>\
        <author><name>Editor</name></author><link rel='next' href='?page=2'/></feed>";
    let json = r#"{"version": "jsonfeed", "description": "A <b>", "language": "en", "icon": "/l",
        "favicon": "/i", "authors": [{"name": "Editor"}], "next_url": "?page=2"}"#;
    let expected = json!({"description": "A <b>", "language": "en", "author": "Editor",
        "image": "https://example.org/l", "icon": "https://example.org/i"});
    for feed in [atom, json].map(document) {
        assert_eq!(stated(feed.details), expected);
        assert_eq!(feed.older_page.unwrap().as_str(), "https://example.org/feeds/main?page=2");
    }
}

#[test]
fn rss_1_has_its_image_beside_the_channel() {
    let feed = document("<rdf:RDF><channel/><image><url>/a.png</url></image></rdf:RDF>");
    assert_eq!(feed.details.image.unwrap(), "https://example.org/a.png");
}

#[test]
fn an_archive_is_the_older_page_if_there_is_no_next() {
    let older = |links: &str| document(format!("<rss>{links}</rss>")).older_page.map(String::from);
    let archive = "<atom:link rel='prev-archive' href='/a'/>";
    assert_eq!(older(archive).unwrap(), "https://example.org/a");
    let both = format!("{archive}<atom:link rel='next' href='/n'/>");
    assert_eq!(older(&both).unwrap(), "https://example.org/n");
    assert_eq!(older("<atom:link rel='next' href='file:///etc/hosts'/>"), None);
}

#[test]
fn tombstones_name_their_entries() {
    let feed = document(
        "<feed xmlns:t='http://purl.org/atompub/tombstones/1.0'><t:deleted-entry when='2026-03-03'/>
         <t:deleted-entry ref=' urn:1 ' when='2026-03-03'/><t:deleted-entry ref='urn:2'/></feed>",
    );
    let expected = [("urn:1", "2026-03-03T00:00:00Z".parse().ok()), ("urn:2", None)];
    assert_eq!(feed.tombstones, expected.map(|(guid, when)| Tombstone { guid: guid.into(), when }));
    assert_eq!(feed.details, FeedDetails::default());
}

#[test]
fn details_are_bounded() {
    let long = "x".repeat(100_000);
    let names = ["description", "language", "logo", "author", "copyright", "category", "x:y"];
    let details = channel(&names.map(|name| format!("<{name}>{long}</{name}>")).concat());
    assert!(details.description.is_some() && stated(details).to_string().len() < 30_000);
}
