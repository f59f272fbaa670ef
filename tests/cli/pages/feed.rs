//! A feed's page.

use mannerly_testkit::{Reply, Server};

use super::{assert_in_order, visible_text};
use crate::service::Service;
use crate::support::Mannerly;

const PODCAST: &str = r#"<rss version="2.0" xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd"
    xmlns:media="http://search.yahoo.com/mrss/" xmlns:podcast="https://podcastindex.org/namespace/1.0">
  <channel>
    <title>Tide Talk</title><link>/</link><language>en-GB</language>
    <description>Half an hour on harbours, every week.</description>
    <itunes:author>Harbour Radio</itunes:author><itunes:type>serial</itunes:type>
    <itunes:image href="/cover.jpg"/>
    <item>
      <title>Neap tides</title><link>/neap</link><comments>/neap#comments</comments>
      <itunes:season>2</itunes:season><itunes:episode>7</itunes:episode>
      <itunes:duration>30:00</itunes:duration>
      <enclosure url="/neap.mp3" type="audio/mpeg" length="2000000"/>
      <media:content url="/chart.png" medium="image" width="800" height="600">
        <media:description>A tide chart</media:description>
      </media:content>
      <podcast:transcript url="/neap.vtt" type="text/vtt"/>
    </item>
  </channel>
</rss>"#;

/// An installation whose feed 1 is a podcast, and whose feed 2 fails.
pub(super) fn with_podcast() -> (Mannerly, Server) {
    let site = Server::start(|request| match request.target.as_str() {
        "/feed" => Reply::xml(PODCAST),
        _ => Reply::status(404),
    });
    let (mannerly, feed) = (Mannerly::new(), site.url("/feed"));
    let choices = ["--title", "Tides", "--folder", "Audio/Sea", "--folder", "Weekly"];
    mannerly.json(&[&["feeds", "add", &feed][..], &choices].concat());
    mannerly.json(&["feeds", "add", &feed, &site.url("/missing"), "--reader", "reader-2"]);
    mannerly.json(&["poll"]);
    mannerly.json(&["feeds", "edit", "1", "--full-text"]);
    mannerly.json(&["poll"]);
    (mannerly, site)
}

#[test]
fn it_shows_what_the_feed_says_and_who_follows_it_and_embeds_nothing() {
    let (mannerly, site) = with_podcast();
    let service = Service::start(&mannerly);
    let page = service.get("/feeds/1").is(200).body;
    let text = visible_text(&page);
    assert_in_order(&text, &["About", "Half an hour", "Harbour Radio", "en-GB", "serial"]);
    assert_in_order(&text, &["Neap tides", "season 2 · episode 7 · 30 minutes", "Comments"]);
    assert_in_order(&text, &["Transcript", "audio/mpeg", "800 × 600 · A tide chart"]);
    assert_in_order(&text, &["No full text", "404", "Outcomes"]);
    assert_in_order(&text, &["Subscribers", "full text", "Tides", "Audio/Sea, Weekly", "reader-2"]);
    assert!(page.contains(&format!("href=\"{}\"", site.url("/cover.jpg"))));
    assert!(!page.contains(&format!("src=\"{}", site.url(""))));

    assert_in_order(&visible_text(&service.get("/feeds/2").body), &["Last error", "404", "Posts"]);
    assert_in_order(&visible_text(&service.get("/feeds").body), &["/missing", "404", "Tide Talk"]);
}
