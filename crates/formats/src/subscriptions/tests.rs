use super::*;

const BOTH: [&str; 2] = ["https://a.example/feed", "https://b.example/rss?ids=1,2;3"];

fn list(bytes: impl AsRef<[u8]>) -> SubscriptionList {
    read(bytes.as_ref(), xml::MAX_DEPTH).unwrap()
}

fn urls(list: &SubscriptionList) -> Vec<&str> {
    list.feeds.iter().map(|feed| feed.url.as_str()).collect()
}

fn filled(template: &str) -> String {
    template.replace("$A", BOTH[0]).replace("$B", BOTH[1])
}

fn exported(url: &str, feed_title: Option<&str>) -> String {
    let feed = ExportedFeed {
        url: url.parse().unwrap(),
        site_url: None,
        feed_title: feed_title.map(str::to_owned),
        title: None,
        folders: Default::default(),
        full_text: false,
        private: false,
    };
    let mut file = Vec::new();
    write_opml(&mut file, "<mine>", &[feed]).unwrap();
    String::from_utf8(file).unwrap()
}

macro_rules! same_as_a_clean_list {
    ($($name:ident: $($template:literal),+;)*) => {$(
        #[test]
        fn $name() {
            for template in [$($template),+] {
                let list = list(filled(template));
                assert_eq!((urls(&list), &*list.rejected), (BOTH.to_vec(), &[][..]), "{template}");
            }
        }
    )*};
}

same_as_a_clean_list! {
    line_ends_and_byte_order_marks: "$A\n$B", "\u{feff}$A\r\n\r\n$B\r\n", "$A\r$B\r", "$A\n\u{feff}$B\n\x1a";
    comments: "# mine\n$A # daily\n#https://c.example/\n\t$B ";
    title_line: "My feeds, 2026\n=====\n$A\n$B", "url\n$A\n$B", "Feeds:\n$A\n$B";
    loose_urls: "a.example/feed\nfeed://b.example/rss?ids=1,2;3", "<$A>\n\"$B\"";
    bullets_and_titles: "- $A\n2. News: $B", "$A \"tag\"\n* [News]($B)";
    one_column: "\"Feed URL\"\n\"$A\"\n\"\"\n\"$B\"", "url,\n$A,\n,\n\"$B\",";
    comma_separated: "Name,URL\n\"A, \"\"the\"\"\nfirst\",$A\n#1,\"$B\"", "$A,Tech\n\"$B\",News";
    semicolons_and_tabs: "sep=;\nName;URL\nA, B;$A\nC;\"$B\"", "A\t$A\nB\t$B", "$A\t\n$B\t";
    column_of_sites_too:
        "Export\nSite,Feed\nhttps://a.example/,$A\nhttps://b.example/,\"$B\"",
        "a.example\t$A\nb.example\t$B";
    quote_never_closed: "\"A\t$A\nB\t$B";
    opml_in_folders:
        "<opml><body><outline text='x' xmlUrl=''><outline XMLURL=' $A '/></outline>\
         <!-- <outline xmlUrl='c.example'/> --><outline type='rss' url='$B'/></body></opml>";
    opml_with_unescaped_text:
        r#"<opml><outline text="The "A" & co" xmlUrl="$A"/>
           <outline description="<a href="x">B</a> <3" xmlUrl="$B"/></opml>"#,
        r#"<opml><outline text="a "b="c xmlUrl="$A"><outline text="5" x=" xmlUrl="$B"></opml>"#;
}

#[test]
fn utf_16_from_a_spreadsheet() {
    let text = filled("\u{feff}Name\tURL\r\nÄ\t$A\r\nB\t$B\r\n");
    let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(urls(&list(bytes)), BOTH);
}

#[test]
fn utf_16_without_a_byte_order_mark_is_named() {
    for text in ["$A\r\n$B", "<opml><outline xmlUrl='$A'/></opml>"] {
        for unit in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<u8> = filled(text).encode_utf16().flat_map(unit).collect();
            let message = read(&bytes, xml::MAX_DEPTH).unwrap_err().to_string();
            assert!(message.contains("UTF-16") && message.contains("saved as UTF-8"), "{message}");
        }
    }
}

#[test]
fn opml_is_read_in_the_encoding_that_it_declares() {
    let file = b"<?xml version='1.0' encoding='latin1'?><outline xmlUrl='https://a.example/\xe9'/>";
    assert_eq!(urls(&list(file)), ["https://a.example/%C3%A9"]);
}

#[test]
fn commas_and_spaces_within_urls_stay() {
    for url in [
        "https://a.example/rss/0,1.xml",
        "https://a.example/?tags=a,b",
        "https://a.example/my feed.xml",
    ] {
        assert_eq!(urls(&list(url)), [url.replace(' ', "%20")]);
    }
}

#[test]
fn each_bad_line_has_its_number_and_the_rest_is_read() {
    for text in [
        "$A\r\n\r\nhello\r\nftp://user:secret@c.example/\r\n$A $A\r\n$B",
        "A;$A\n\nx;hello\nx;ftp://user:secret@c.example/\nx;\nB;\"$B\"",
        "<opml><o xmlUrl='$A'/>\n\n<o type='rss' xmlUrl=''/>\n<o xmlUrl='ftp://user:secret@c'/>\n<o xmlUrl='/x'/><o xmlUrl='$B'/></opml>",
    ] {
        let list = list(filled(text));
        assert_eq!(urls(&list), BOTH);
        assert_eq!(list.rejected.iter().map(|one| one.line).collect::<Vec<_>>(), [3, 4, 5]);
        assert!(!format!("{:?}", list.rejected).contains("secret"));
    }
}

#[test]
fn a_bad_row_under_the_header_is_not_taken_for_a_title() {
    let list = list(filled("Export,\nName,URL\nX,to do\nA,$A"));
    assert_eq!((urls(&list), list.rejected[0].line), (vec![BOTH[0]], 3));
}

#[test]
fn a_title_with_nothing_under_it_is_a_bad_line() {
    assert_eq!(list("not a URL\n").rejected.len(), 1);
}

#[test]
fn a_url_in_another_encoding_is_not_garbled() {
    assert_eq!(list(b"https://a.example/caf\xe9").rejected[0].reason.code, "bad_encoding");
}

#[test]
fn opml_that_is_cut_short_says_so() {
    let list = list(filled("<opml><outline xmlUrl='$A'/>\n<outline xmlUrl='https://b.exa"));
    assert_eq!(urls(&list), [BOTH[0]]);
    assert_eq!((list.rejected[0].line, &*list.rejected[0].reason.code), (2, "cut_short"));
}

#[test]
fn other_files_are_named() {
    let files = [
        ("PK\x03\x04\0", "not text"),
        ("<html>", "web page"),
        ("<rss/>", "<rss>"),
        ("[1]", "JSON"),
    ];
    for (text, name) in files {
        let message = read(text.as_bytes(), xml::MAX_DEPTH).unwrap_err().to_string();
        assert!(message.contains(name), "{message}");
    }
}

#[test]
fn a_bare_ampersand_survives_import_and_export() {
    let url = "https://example.org/f?tag=a&copy=1&n=5";
    let first =
        list(r#"<opml><outline xmlUrl="https://example.org/f?tag=a&copy=1&amp;n=5"/></opml>"#);
    assert_eq!(urls(&first), [url]);

    let written = exported(url, Some("\"A\" & \x1b<b>"));
    assert_eq!(urls(&list(&written)), [url]);
    assert_eq!(xml::Tree::parse(&written, &["opml"], 9).unwrap().repairs(), []);
}

#[test]
fn an_exported_feed_is_not_named_after_its_login() {
    let written = exported("https://user:secret@example.org/", None);
    assert_eq!(written.matches("secret").count(), 1, "{written}");
}

#[test]
fn what_is_typed_wrongly_in_a_list_is_mended_or_named() {
    let list = list(filled(
        "<http://name:12#secret@example.org/f>\n(a.example/feed),\n@name@social.example\n\
         <outline xmlUrl=\"https://c.example/\"/>\n$B",
    ));
    assert_eq!(urls(&list), BOTH);
    assert_eq!(list.rejected.iter().map(|one| one.line).collect::<Vec<_>>(), [1, 3, 4]);
    assert!(!format!("{:?}", list.rejected).contains("secret"));
}

#[test]
fn an_escaped_ampersand_does_not_separate_cells() {
    let list = list("https://a.example/f?a=1&amp;b=2 My feed");
    assert_eq!(urls(&list), ["https://a.example/f?a=1&b=2"]);
}
