<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd"
    xmlns:p="https://podcastindex.org/namespace/1.0" xmlns:psc="http://podlove.org/simple-chapters"
    xmlns:media="http://search.yahoo.com/mrss/" xmlns:slash="http://purl.org/rss/1.0/modules/slash/"
    xmlns:feedburner="http://rssnamespace.org/feedburner/ext/1.0">
  <channel>
    <title>Orchard Hour</title>
    <link>https://example.org/</link>
    <description>Pears &amp; apples</description>
    <language>en-GB</language>
    <copyright>CC BY 4.0</copyright>
    <itunes:author>The Orchard</itunes:author>
    <itunes:image href="https://example.org/cover.jpg"/>
    <itunes:type>serial</itunes:type>
    <itunes:explicit>yes</itunes:explicit>
    <itunes:complete>Yes</itunes:complete>
    <itunes:category text="Leisure"><itunes:category text="Home &amp; Garden"/></itunes:category>
    <p:funding url="https://example.org/give">Give</p:funding>
    <item>
      <guid isPermaLink="false">7</guid>
      <title>Grafting</title>
      <link>https://proxy.example/7</link>
      <feedburner:origLink>https://example.org/7</feedburner:origLink>
      <comments>https://example.org/7#comments</comments>
      <slash:comments>3</slash:comments>
      <pubDate>Tue, 03 Mar 2026 08:15:00 GMT</pubDate>
      <description>&lt;p>Notes&lt;/p></description>
      <enclosure url="https://example.org/7.mp3" type="audio/mpeg" length="9000"/>
      <itunes:image href="https://example.org/7.jpg"/>
      <itunes:duration>1:02:03</itunes:duration>
      <itunes:season>2</itunes:season>
      <itunes:episode>7</itunes:episode>
      <itunes:episodeType>bonus</itunes:episodeType>
      <itunes:explicit>clean</itunes:explicit>
      <p:person role="host" href="https://example.org/host">Host</p:person>
      <p:chapters url="https://example.org/7.json" type="application/json+chapters"/>
      <psc:chapters>
        <psc:chapter start="0" title="Tools"/>
        <psc:chapter start="1:01:01.5" title="Wax" href="https://example.org/wax"
            image="https://example.org/wax.jpg"/>
      </psc:chapters>
      <p:transcript url="https://example.org/7.vtt" type="text/vtt" language="en" rel="captions"/>
      <p:alternateEnclosure type="audio/opus" length="3000" bitrate="32000.5" title="Small">
        <p:source uri="https://example.org/7.opus"/>
        <p:source uri="https://example.org/7.torrent" contentType="application/x-bittorrent"/>
      </p:alternateEnclosure>
      <media:content url="https://example.org/graft.jpg" medium="image" width="640" height="480">
        <media:description>A bound graft</media:description>
      </media:content>
    </item>
  </channel>
</rss>
