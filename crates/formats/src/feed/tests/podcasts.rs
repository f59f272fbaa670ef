use mannerly_testkit::PODCAST;

use super::*;

#[test]
fn a_show_has_its_facts_and_its_categories() {
    let details = document(PODCAST).details;
    assert_eq!(
        stated(details.podcast),
        json!({"type": "serial", "explicit": true, "complete": true})
    );
    assert_eq!(details.categories, ["Leisure", "Home & Garden"]);
}

#[test]
fn an_episode_has_its_facts_and_its_files() {
    let alternate = |ending: &str, media_type: &str| {
        json!({"url": format!("https://example.org/7.{ending}"), "type": media_type,
            "length": 3000, "bitrate": 32000, "title": "Small"})
    };
    let expected = json!({
        "duration_seconds": 3723, "season": 2, "episode": 7, "type": "bonus", "explicit": false,
        "chapters": {"url": "https://example.org/7.json", "type": "application/json+chapters",
            "items": [
                {"start_seconds": 0.0, "title": "Tools"},
                {"start_seconds": 3661.5, "title": "Wax", "url": "https://example.org/wax",
                    "image": {"url": "https://example.org/wax.jpg"}},
            ]},
        "transcripts": [{"url": "https://example.org/7.vtt", "type": "text/vtt", "language": "en",
            "captions": true}],
        "alternates": [alternate("opus", "audio/opus"),
            alternate("torrent", "application/x-bittorrent")],
    });
    assert_eq!(stated(only_entry(PODCAST).podcast), expected);
}

#[test]
fn audio_makes_an_episode_and_a_show() {
    let rss = "<rss><item><media:content url='/1' type='audio/ogg' duration='90'/></item></rss>";
    let json = r#"{"items": [{"content_text": "A",
        "attachments": [{"url": "/1", "duration_in_seconds": 90.2}]}]}"#;
    for feed in [rss, json].map(document) {
        assert_eq!(stated(&feed.entries[0].podcast), json!({"duration_seconds": 90}));
        assert_eq!(feed.details.podcast, Some(Show::default()));
    }
    let blog = document(
        "<rss><itunes:author>A</itunes:author><item><itunes:author>A</itunes:author>
         <enclosure url='/1' type='image/png'/></item></rss>",
    );
    assert!(blog.details.podcast.is_none() && blog.entries[0].podcast.is_none());
}

#[test]
fn what_cannot_be_read_or_could_run_is_left_out() {
    let entry = item(
        "<itunes:season>first</itunes:season><podcast:season>1</podcast:season>
         <itunes:episodeType>Trailer</itunes:episodeType><itunes:episode>-1</itunes:episode>
         <itunes:explicit>maybe</itunes:explicit>
         <podcast:chapters url='javascript:x()'/><podcast:transcript url='data:text/html,x'/>
         <podcast:alternateEnclosure><podcast:source uri='javascript:x()'/></podcast:alternateEnclosure>
         <psc:chapters><psc:chapter start='soon'/><psc:chapter start='1' href='javascript:x()'
         image='/i'/></psc:chapters>",
    );
    let chapter = json!({"start_seconds": 1.0, "image": {"url": "https://example.org/i"}});
    assert_eq!(
        stated(entry.podcast),
        json!({"season": 1, "type": "trailer", "chapters": {"items": [chapter]}})
    );
}
