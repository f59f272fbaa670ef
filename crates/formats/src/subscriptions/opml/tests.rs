use std::time::{Duration, Instant};

use itertools::Itertools;

use crate::subscriptions::{ExportedFeed, SubscriptionList, UnreadableList, read, write_opml};
use crate::xml;

const B: &str = r#"<outline text="B" type="rss" xmlUrl="https://b.example/feed" htmlUrl="https://b.example/"/>"#;

fn outline(name: char) -> String {
    format!(r#"<outline text="{name}" type="rss" xmlUrl="https://{name}.example/feed"/>"#)
}

/// A folder with the feeds a, c and d, and `second` on line 4.
fn file_with(second: &str) -> String {
    let [a, c, d] = ['a', 'c', 'd'].map(outline);
    format!(
        "<opml version=\"2.0\"><head><title>Mine</title></head><body>\n<outline text=\"All\">\n  \
         {a}\n  {second}\n  {c}\n  {d}\n</outline>\n<!-- end --></body></opml>\n"
    )
}

fn list(text: &str) -> SubscriptionList {
    read(text.as_bytes(), xml::MAX_DEPTH).unwrap_or_else(|error| panic!("{error}: {text}"))
}

/// A letter for each feed at `https://LETTER.example/feed`, and any other URL in full.
fn feeds(list: &SubscriptionList) -> String {
    let urls = list.feeds.iter().map(|feed| feed.url.as_str());
    urls.map(|url| url.replace("https://", "").replace(".example/feed", "")).collect()
}

fn rejections(list: &SubscriptionList) -> Vec<(usize, &str)> {
    list.rejected.iter().map(|one| (one.line, &*one.reason.code)).collect()
}

#[track_caller]
fn assert_reads(text: &str, expected: &str, rejected: &[(usize, &str)]) {
    let list = list(text);
    assert_eq!((&*feeds(&list), &*rejections(&list)), (expected, rejected), "{text}");
}

#[test]
fn a_damaged_outline_is_repaired_where_its_url_is_clear() {
    for second in [
        r#"<outline text="B" xmlUrl="$/>"#,
        r#"<outline text="B" xmlUrl="$ />"#,
        r#"<outline xmlUrl="$ text="B"/>"#,
        r#"<outline xmlUrl=$" text="B"/>"#,
        r#"<outline xmlUrl=$/>"#,
        r#"<outline text='B' xmlUrl='$/>"#,
        r#"<outline text='B's' xmlUrl='$'/>"#,
        r#"<outline xmlUrl='$" text="B"/>"#,
        r#"<outline text=“B” xmlUrl=“$”/>"#,
        r#"<outline text="B" xmlUrl="$""#,
        r#"<outline text="B" xmlUrl="$">"#,
        r#"<outline text="B xmlUrl="$"/>"#,
        r#"<outline text="5" disks & <b>more</b> <3" xmlUrl="$"/>"#,
        r#"<outline type="rss" text="a">b" xmlUrl="$"/>"#,
        r#"<outline type="rss" text="the <outline> tag" xmlUrl="$"/>"#,
        r#"<outline type="rss" text="a <!-- b" xmlUrl="$"/>"#,
        r#"<outline type="rss" text="<img src="x"/>" xmlUrl="$"/>"#,
        r#"<outline text='say xmlUrl="https://x.example/"' xmlUrl="$"/>"#,
        r#"outline text="B" xmlUrl="$"/>"#,
        r#"<outlin text="B" xmlUrl="$"/>"#,
    ] {
        let file = file_with(&second.replace('$', "https://b.example/feed"));
        assert_reads(&file, "abcd", &[]);
        assert_reads(&file.replace('\n', ""), "abcd", &[]);
    }
}

#[test]
fn an_outline_that_gives_no_feed_is_rejected_by_its_line() {
    for (second, code) in [
        (r#"<outline text="B" type="rss"/>"#, "bad_outline"),
        (r#"<outline text="B" type="rss">"#, "bad_outline"),
        (r#"<outline text="B" type="rss"></outline>"#, "bad_outline"),
        (r#"<outline text="B" htmlUrl="https://b.example/"/>"#, "bad_outline"),
        (r#"<outline text="B" type="link" url="https://b.example/"/>"#, "bad_outline"),
        (r#"<outline text="B" xmlUrl="https://b.exa"#, "bad_outline"),
        (r#"<outline text="B" xmlUrl="https://name:secret"#, "bad_outline"),
        (r#"<outline text="B" xml"#, "bad_outline"),
        (r#"<outline xmlUrl="https://b.example/?q="pears""/>"#, "bad_outline"),
        (r#"<outline xmlUrl="https://b.example/" xmlUrl="https://x.example/"/>"#, "bad_outline"),
        (r#"<!-- <outline xmlUrl="https://b.example/"/>"#, "bad_outline"),
        ("https://b.example/feed", "bad_outline"),
        (r#"<outline type="include" url="https://b.example/more.opml"/>"#, "included_list"),
        (r#"<outline xmlUrl="null"/>"#, "bad_url"),
        (r#"<outline xmlUrl="feed.xml"/>"#, "bad_url"),
        (r#"<outline xmlUrl="http://name:12#secret@b.example/"/>"#, "bad_url"),
    ] {
        let file = file_with(second);
        assert_reads(&file, "acd", &[(4, code)]);
        assert_reads(&file.replace('\n', "\r"), "acd", &[(4, code)]);
        assert!(!format!("{:?}", list(&file)).contains("secret"), "{second}");
    }
}

#[test]
fn no_lost_character_stray_mark_or_cut_harms_another_line_or_passes_in_silence() {
    let url_at = B.find("https").unwrap();
    let url = url_at..=url_at + "https://b.example/feed".len();
    for at in 0..B.len() {
        let (before, after) = B.split_at(at);
        let mut damaged = vec![before.to_owned(), after.to_owned()];
        // A typo within the URL makes another URL, which no reader could tell.
        if !url.contains(&at) {
            damaged.extend(["\"", "'", "<", ">", "&"].map(|mark| format!("{before}{mark}{after}")));
        }
        if !url.contains(&at) || at == *url.end() {
            damaged.push(format!("{before}{}", &after[1..]));
        }
        for second in damaged.iter().filter(|second| second.len() >= "<outline".len()) {
            let list = list(&file_with(second));
            let lines: Vec<_> = list.rejected.iter().map(|one| one.line).collect();
            let result = (&*feeds(&list), &*lines);
            assert!(matches!(result, ("abcd", [] | [4]) | ("acd", [4])), "{second}: {result:?}");
        }
    }
}

#[test]
fn text_before_the_root_is_passed_over() {
    for line in ["My feeds", "feeds.opml", "Warning: see https://x.example/ for more", "```xml"] {
        assert_reads(&format!("{line}\n{}", file_with(B)), "abcd", &[]);
    }
}

#[test]
fn a_file_without_its_head_gives_the_outlines_that_are_left() {
    let file = file_with(B);
    let from = |mark: &str| &file[file.find(mark).unwrap()..];
    for mark in ["version", "<head>", "Mine", "<body>", "<outline", "xmlUrl"] {
        assert_reads(from(mark), "abcd", &[]);
    }
    assert_reads(from("a.example"), "bcd", &[(1, "bad_outline")]);
    assert_reads(B, "b", &[]);
}

#[test]
fn a_file_without_its_tail_says_so_wherever_it_ends() {
    let file = file_with(B);
    for length in file.find("<body>").unwrap()..file.find("</opml>").unwrap() {
        let list = list(&file[..length]);
        assert!("abcd".starts_with(&feeds(&list)), "{}", &file[..length]);
        assert!(list.feeds.len() >= file[..length].matches("/feed\"").count());
        assert_eq!(rejections(&list).last().unwrap().1, "cut_short");
    }
    assert_reads("<opml version='2.0'/>", "", &[]);
}

#[test]
fn a_commented_outline_is_skipped_with_all_within_it() {
    for second in [
        r#"<outline isComment="true" xmlUrl="https://b.example/feed"/>"#,
        r#"<outline isComment="TRUE" type="include" url="https://b.example/more.opml"/>"#,
        r#"<outline isComment="true"><outline text="Old">$</outline>$</outline>"#,
        r#"<outline isComment="true" xmlUrl="https://b.example/feed">$</outline>"#,
        "<!--\n$\n-->",
    ] {
        assert_reads(&file_with(&second.replace('$', B)), "acd", &[]);
    }
    assert_reads(&file_with(&B.replace("text", "isComment='false' text")), "abcd", &[]);
}

#[test]
fn a_commented_outline_that_is_left_open_does_not_swallow_its_neighbours() {
    for second in [
        r#"<outline isComment="true" xmlUrl="https://b.example/feed">"#,
        r#"<outline isComment="true" xmlUrl="https://b.example/feed""#,
        "\n<outline isComment='true' xmlUrl='https://b.example/feed'>",
        r#"<outline isComment="true"><outline xmlUrl="https://b.example/feed"></outline>"#,
    ] {
        assert_reads(&file_with(&second.replace('$', B)), "acd", &[]);
    }
    let note = r#"<outline isComment="true" text="A note">"#;
    for second in [note.to_owned(), format!("{note}\n    {B}")] {
        assert_reads(&file_with(&second), "acd", &[(4, "bad_outline")]);
    }
}

#[test]
fn folders_and_the_head_are_no_faults() {
    let folders =
        format!(r#"<outline text="Empty"/><outline type="rss" text="News">{B}</outline>"#);
    let head = "<docs>\nhttps://x.example/\n</docs><link href='https://x.example/'/></head>";
    assert_reads(&file_with(&folders).replace("</head>", head), "abcd", &[]);
}

#[test]
fn only_true_nesting_counts_toward_the_limit() {
    let nested = |tag: &str, end: &str| format!("<opml>{}{}</opml>", tag.repeat(4), end.repeat(4));
    let folders = nested("<outline text='A'>", "</outline>");
    assert!(read(folders.as_bytes(), 4).is_ok());
    assert_eq!(read(folders.as_bytes(), 3), Err(UnreadableList::Xml(xml::XmlError::TooDeep(3))));
    let left_open = nested("<outline xmlUrl='https://a.example/'>", "");
    assert_eq!(read(left_open.as_bytes(), 3).unwrap().feeds.len(), 4);
}

#[test]
fn a_web_page_or_a_feed_that_holds_an_outline_is_no_list() {
    let feed = "<?xml version='1.0'?><rss><channel><item><source:outline text='A'/></item>";
    assert!(read(feed.as_bytes(), 9).unwrap_err().to_string().contains("<rss>"));
    let page = format!("<!DOCTYPE html><html><textarea>{B}</textarea>");
    assert!(read(page.as_bytes(), 9).unwrap_err().to_string().contains("web page"));
}

#[test]
fn an_exported_url_keeps_its_last_character() {
    for url in ["https://a.example/Inc.", "https://a.example/?ids=1,", "https://a.example/a)"] {
        assert_eq!(list(&written(&[untitled(url, &[])])).feeds[0].url.as_str(), url);
    }
}

fn untitled(url: &str, folders: &[&str]) -> ExportedFeed {
    ExportedFeed {
        url: url.parse().unwrap(),
        site_url: None,
        feed_title: None,
        title: None,
        folders: folders.iter().map(|path| path.parse().unwrap()).collect(),
        full_text: false,
        private: false,
    }
}

fn written(feeds: &[ExportedFeed]) -> String {
    let mut file = Vec::new();
    write_opml(&mut file, "Mine", feeds).unwrap();
    String::from_utf8(file).unwrap()
}

/// For each line, its folders with `+` between them.
fn folders(text: &str) -> Vec<String> {
    list(text).feeds.iter().map(|feed| feed.folders.iter().join("+")).collect()
}

fn titles(text: &str) -> Vec<Option<String>> {
    list(text).feeds.into_iter().map(|feed| feed.title).collect()
}

#[test]
fn a_feed_is_in_the_folder_around_it_and_in_its_categories() {
    let file = r#"<opml><body>$
        <outline text="Tech">$<outline title="R &amp; D">$</outline><outline text="Empty"/>
          <outline text=" ">$</outline>
          <outline xmlUrl="https://a.example/" category="/News/World, daily,">$</outline>
        </outline>
        <outline text="AC/DC">$</outline>$</body></opml>"#;
    assert_eq!(
        folders(&file.replace('$', B)),
        ["", "Tech", "Tech/R & D", "Tech", "Tech+News/World+daily", "Tech", r"AC\/DC", ""]
    );
}

#[test]
fn folders_hold_in_a_file_that_is_cut_short_or_has_lost_a_slash() {
    let (open, ended) = (B.replace("/>", ">"), B.replace("/>", "></outline>"));
    for (feed, last) in [(B, B), (B, &*open), (&*ended, &*ended)] {
        let file = format!(
            "<opml><outline text='A'>{feed}{last}</outline>{feed}<outline text='C'>{feed}{feed}"
        );
        assert_eq!(folders(&file), ["A", "A", "", "C", "C"], "{file}");
    }
}

#[test]
fn a_title_is_the_text_unless_that_only_stands_in_for_one() {
    for (attributes, title) in [
        (r#"text="A &amp; B" title="Other""#, Some("A & B")),
        (r#"text="The "Daily" news" title="Other""#, Some(r#"The "Daily" news"#)),
        (r#"text="Say "when"""#, Some(r#"Say "when""#)),
        (r#"text="No closing quote"#, Some("No closing quote")),
        (r#"text="" title="Other""#, Some("Other")),
        (r#"text="Mine" title="Own" mannerly:feedTitle="Own""#, Some("Mine")),
        (r#"text="Own" title="Own" mannerly:feedTitle="Own""#, None),
        (r#"text="https://n:word@a.example?key=1""#, None),
        (r#"text="https://a.example/?key=***""#, None),
    ] {
        let file = format!("<outline {attributes} xmlUrl='https://n:word@a.example?key=1'/>");
        assert_eq!(titles(&file), [title.map(str::to_owned)], "{attributes}");
    }
}

#[test]
fn a_title_or_a_folder_past_its_limit_is_reported_and_costs_no_feed() {
    let long = "x".repeat(501);
    for (second, code) in [
        (B.replace("\"B\"", &format!("'{long}'")), "bad_title"),
        (B.replace("text", &format!("category='{long}' text")), "bad_folder"),
        (format!("<outline text='{long}'>{B}</outline>"), "bad_folder"),
    ] {
        assert_reads(&file_with(&second), "abcd", &[(4, code)]);
        assert_eq!(folders(&file_with(&second)), ["All"; 4]);
    }
}

#[test]
fn an_export_opens_each_folder_once_and_reads_back_the_same() {
    let feed_title = Some("Its own".to_owned());
    let file = written(&[
        ExportedFeed {
            feed_title: feed_title.clone(),
            ..untitled("https://a.example/feed", &["Tech/Rust", "Tech News"])
        },
        ExportedFeed {
            feed_title,
            title: Some("<Mine> & \"mine\"".to_owned()),
            full_text: true,
            ..untitled("https://b.example/feed", &["Tech", r"AC\/DC"])
        },
        untitled("https://c.example/feed", &[]),
    ]);
    assert_eq!(file.matches(r#"text="Tech""#).count(), 1);
    assert_reads(&file, "cbbaa", &[]);
    assert_eq!(folders(&file), ["", r"AC\/DC", "Tech", "Tech/Rust", "Tech News"]);
    let mine = Some("<Mine> & \"mine\"".to_owned());
    assert_eq!(titles(&file), [None, mine.clone(), mine, None, None]);
    let full_texts: Vec<_> = list(&file).feeds.iter().map(|feed| feed.full_text).collect();
    assert_eq!(full_texts, [false, true, true, false, false]);
}

/// Going back over the text at each repeat would take many minutes.
#[test]
fn no_repeated_fault_makes_reading_slow() {
    for fault in [
        "<",
        "<!--",
        "<!--\n",
        "<![CDATA[\n",
        "\" ",
        " a=",
        "  ",
        "&amp;",
        " xmlUrl=",
        "xmlUrl=\"a\n",
        "<outline ",
        "</outline",
        "\n  <outline isComment='true'>",
    ] {
        let file = file_with(&format!("<outline xmlUrl=\"{}", fault.repeat(50_000)));
        let started = Instant::now();
        let found = feeds(&read(file.as_bytes(), usize::MAX).unwrap());
        assert!(found.starts_with('a') && found.ends_with("cd"), "{fault}");
        assert!(started.elapsed() < Duration::from_secs(30), "{fault}");
    }
}
