use super::*;

fn titles(text: impl AsRef<[u8]>) -> Vec<String> {
    document(text).entries.into_iter().filter_map(|entry| entry.title).collect()
}

quirks! { item;
    title_loses_its_html: "<title>A &lt;b&gt;bold&lt;/b&gt; &amp;amp;\n plan</title>" => title Some("A bold & plan");
    title_loses_its_script: "<title><![CDATA[A<script>x()</script>]]></title>" => title Some("A");
    title_keeps_brackets_that_are_no_html: "<title>Vec&lt;T&gt; &lt; 2</title>" => title Some("Vec<T> < 2");
    title_escaped_twice: "<title><![CDATA[It&#8217;s &#27;new]]></title>" => title Some("It’s new");
    title_of_an_extension_is_not_the_items: "<media:title>B</media:title><image><title>C</title></image><title>A</title>" => title Some("A");
    empty_title_gives_way: "<title/><dc:title>A</dc:title>" => title Some("A");
    emoji_as_two_references: "<title>&#55357;&#xDE00;&#65;&#66; &#55357;a&#56832;</title>" => title Some("😀AB \u{fffd}a\u{fffd}");
    link_escaped_within_cdata: "<link><![CDATA[/?a=1&amp;b=2]]></link>" => url Some("https://example.org/?a=1&b=2");
    relative_link: "<link> ../p/1 </link>" => url Some("https://example.org/p/1");
    link_within_the_feed_has_no_token: "<link>#1</link>" => url Some("https://example.org/feeds/main#1");
    script_as_a_link: "<link>java\nscript:x()</link>" => url None;
    link_in_atoms_manner: "<atom:link rel='self' href='/a'/><atom:link href='/b'/>" => url Some("https://example.org/b");
    guid_stands_in_for_a_link: "<guid>http://a.example/1</guid>" => url Some("http://a.example/1");
    guid_that_denies_being_a_link: "<guid isPermalink='False'>http://a.example/1</guid>" => url None;
    guid_that_is_no_url: "<guid>17</guid>" => url None;
    guid_is_not_normalised: "<guid> HTTP://A.example/%7e </guid>" => guid Some("HTTP://A.example/%7e");
    author_beside_an_address: "<author>editor@example.org (The Editor)</author>" => author Some("The Editor");
    author_before_an_address: "<author>Editor <editor@example.org></author>" => author Some("Editor");
    several_creators: "<dc:creator>A</dc:creator><dc:creator>B (ed.)</dc:creator>" => author Some("A, B (ed.)");
    second_date_stands_in: "<pubdate>soon</pubdate><dc:date>2026-03-03</dc:date>" => published Some("2026-03-03T00:00:00Z");
    podcast_image: "<itunes:image href='/a.png'/>" => image Some("https://example.org/a.png");
    media_content_as_the_image: "<media:content url='/a.JPG?w=1'/>" => image Some("https://example.org/a.JPG?w=1");
    script_as_an_image: "<media:thumbnail url='javascript:x()'/>" => image None;
}

#[test]
fn items_within_a_wrapper_are_found_but_not_those_of_an_extension() {
    let feed = "<rss xmlns:x='urn:x'><channel><posts><item><title>A</title></item></posts>\
        <x:related><item><title>B</title></item></x:related></channel></rss>";
    assert_eq!(titles(feed), ["A"]);
}

#[test]
fn a_description_is_the_content_unless_there_is_more() {
    let alone = item("<description>&lt;p&gt;A</description>");
    assert_eq!((content(&alone), alone.summary), ("<p>A</p>".into(), None));
    let both = item("<description>&lt;p&gt;A</description><content:encoded>B</content:encoded>");
    assert_eq!((content(&both), both.summary.unwrap().to_text()), ("B".into(), "A".into()));
}

#[test]
fn unescaped_html_stays_in_its_description() {
    let entry = item("<description><p>A<br>B &amp; C</description><title>T</title>");
    assert_eq!(
        (content(&entry), entry.title.unwrap()),
        ("<p>A<br>B &amp; C</p>".into(), "T".into())
    );
}

#[test]
fn content_is_relative_to_its_page() {
    let entry = item("<link>https://a.example/p/</link><description>&lt;img src=i></description>");
    assert_eq!(content(&entry), r#"<img src="https://a.example/p/i">"#);
}

#[test]
fn enclosures_and_media_are_one_list() {
    let entry = item(
        "<enclosure url='/1.mp3' type='audio/mpeg' length='1,024'><enclosure url='javascript:x()'/>
         <media:group><media:content url='/1.mp3'/><media:description/>
         <media:content url='/1.mp4' fileSize='0'><media:thumbnail url='/1.png'/></media:content>
         </media:group>",
    );
    let audio = enclosure("https://example.org/1.mp3", Some("audio/mpeg"), Some(1024));
    assert_eq!(entry.enclosures, [audio, enclosure("https://example.org/1.mp4", None, None)]);
    assert_eq!(entry.image.unwrap(), "https://example.org/1.png");
}

#[test]
fn categories_come_once_each() {
    let entry =
        item("<category>A</category><category/><dc:subject>B</dc:subject><category>A</category>");
    assert_eq!(entry.categories, ["A", "B"]);
}

#[test]
fn an_unclosed_item_ends_at_the_next() {
    assert_eq!(
        titles("<rss><channel><item><title>A</title><item><title>B</title></channel></rss>"),
        ["A", "B"]
    );
}

#[test]
fn a_bad_byte_costs_no_entry() {
    let feed = b"<rss><item><title>\xc3\xa9</title></item><item><title>a\x92s</title></item></rss>";
    assert_eq!(titles(feed), ["é", "a\u{fffd}s"]);
}

#[test]
fn rss_1_has_its_items_beside_the_channel() {
    let feed = document(
        "<rdf:RDF xmlns:rdf='urn:rdf' xmlns='http://purl.org/rss/1.0/' xmlns:d='http://purl.org/dc/elements/1.1/'>
         <channel><title>T</title><d:creator>Editor</d:creator></channel><item rdf:about='urn:1'/></rdf:RDF>",
    );
    let expected = ParsedEntry {
        guid: Some("urn:1".into()),
        author: Some("Editor".into()),
        ..ParsedEntry::default()
    };
    assert_eq!((feed.title.unwrap(), feed.entries), ("T".into(), vec![expected]));
}

#[test]
fn hub_and_self_are_not_the_site() {
    let feed = document(
        "<rss xmlns:a='http://www.w3.org/2005/Atom'><channel><a:link rel='hub' href='//hub.example'/>
         <a:link rel='self' href='main'/><link>/</link></channel></rss>",
    );
    assert_eq!(feed.hubs[0].as_str(), "https://hub.example/");
    assert_eq!(feed.self_url.unwrap().as_str(), "https://example.org/feeds/main");
    assert_eq!(feed.site_url.unwrap().as_str(), "https://example.org/");
}
