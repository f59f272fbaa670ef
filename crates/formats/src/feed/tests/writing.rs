use mannerly_policy::Time;
use mannerly_testkit::PODCAST;

use super::*;
use crate::xml::Tree;

const FORMATS: [WrittenFormat; 2] = [WrittenFormat::Atom, WrittenFormat::Rss];

/// The document's only entry, and a withdrawn one, written and read again.
fn round_trip(format: WrittenFormat, feed: &Document) -> Document {
    let [entry] = &*feed.entries else { panic!() };
    let (html, summary) = (content(entry), entry.summary.as_ref().map(Html::to_text));
    let enclosures = [&*entry.enclosures, &entry.pictures].concat();
    let written = |id: &str, withdrawn| WrittenEntry {
        id: id.to_owned(),
        withdrawn,
        url: entry.url.as_deref(),
        title: entry.title.as_deref(),
        author: entry.author.as_deref(),
        published: entry.published,
        updated: Time::UNIX_EPOCH,
        summary: summary.as_deref(),
        content_html: Some(&html),
        image: entry.image.as_deref(),
        categories: &entry.categories,
        enclosures: &enclosures,
        comments_url: entry.comments_url.as_deref(),
        original_url: entry.original_url.as_deref(),
        podcast: entry.podcast.as_deref(),
        extensions: &entry.extensions,
    };
    let heading = WrittenFeed {
        id: "urn:f",
        title: feed.title.as_deref().unwrap(),
        updated: Time::UNIX_EPOCH,
        site_url: None,
        details: &feed.details,
    };
    let entries = [written("urn:1", None), written("urn:2", Some(Time::UNIX_EPOCH))];
    let xml = String::from_utf8(format.write(&heading, &entries)).unwrap();
    assert_eq!(Tree::parse(&xml, &["feed", "rss"], 9).unwrap().repairs(), [], "{xml}");
    document(xml)
}

#[test]
fn a_podcast_reads_back_as_it_was_written() {
    let feed = document(PODCAST);
    let of_podcasts = |entry: &ParsedEntry| {
        let ParsedEntry { enclosures, pictures, comments_url, original_url, podcast, .. } = entry;
        let person = entry.extensions.iter().find(|extension| extension.name == "person");
        let general = (&entry.url, &entry.image, entry.published, content(entry));
        stated((
            general,
            enclosures,
            pictures,
            comments_url,
            original_url,
            podcast,
            person.unwrap(),
        ))
    };
    for format in FORMATS {
        let read = round_trip(format, &feed);
        let [entry] = read.entries.try_into().unwrap();
        assert_eq!(of_podcasts(&entry), of_podcasts(&feed.entries[0]));
        assert_eq!(FeedDetails { icon: None, ..read.details }, feed.details);
        let withdrawn = Tombstone { guid: "urn:2".into(), when: Some(Time::UNIX_EPOCH) };
        assert_eq!(read.tombstones, [withdrawn]);
    }
}

#[test]
fn text_stays_text() {
    let text = "<a> & \"b\" </a> ]]>";
    let odd = format!("{text}\u{ffff}");
    let item = json!({"title": odd, "summary": odd, "content_html": "<pre>a\n&lt;</pre>",
        "tags": [odd], "attachments": [{"url": "/?a&b", "title": odd}]});
    let feed = document(json!({"title": odd, "description": odd, "items": [item]}).to_string());
    for format in FORMATS {
        let Document { title, details, entries, .. } = round_trip(format, &feed);
        let [entry] = entries.try_into().unwrap();
        assert_eq!(content(&entry), "<pre>a\n&lt;</pre>");
        let summary = entry.summary.as_ref().map(Html::to_text);
        let of_file = entry.enclosures[0].title.clone();
        for read in [title, details.description, entry.title, summary, of_file] {
            assert_eq!(read.unwrap(), text, "{format:?}");
        }
    }
}

#[test]
fn an_episodes_own_cover_is_written_in_place_of_its_thumbnail() {
    let feed = document(
        "<rss><title>T</title><item><description>A</description><itunes:season>1</itunes:season>
         <media:thumbnail url='/small'/><itunes:image href='/cover'/></item></rss>",
    );
    for format in FORMATS {
        let entry = round_trip(format, &feed).entries.remove(0);
        let passed_on = entry.extensions.iter().filter(|extension| extension.name == "image");
        let covers = Vec::from_iter(passed_on.map(|cover| &cover.attributes.0["href"]));
        assert_eq!(covers, ["https://example.org/cover"]);
    }
}

#[test]
fn only_the_plain_extensions_of_podcasts_are_written() {
    let feed = document(
        "<rss><title>T</title><source:self>/feed?key=1</source:self><podcast:a:b/><podcast:1/>
         <itunes:subtitle>&lt;script></itunes:subtitle><podcast:locked a:b='1' 2='2'>no</podcast:locked>
         <item><description>A</description><itunes:season>1</itunes:season></item></rss>",
    );
    let expected = json!([
        {"namespace": "https://podcastindex.org/namespace/1.0", "name": "locked", "text": "no"}
    ]);
    for format in FORMATS {
        assert_eq!(stated(round_trip(format, &feed).details.extensions), expected);
    }
}
