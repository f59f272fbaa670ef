use super::*;

#[test]
fn the_error_says_what_came_instead() {
    for (body, code, words) in [
        (" \n", "empty_body", "empty"),
        ("<!doctype html><html><title>Sign in</title><rss>", "web_page", "titled \"Sign in\""),
        ("<form><input name=user></form>", "web_page", "a web page"),
        ("Too many users", "not_a_feed", "Too many users"),
        ("<Error><Code>Denied</Code></Error>", "not_a_feed", "<Error>"),
        ("<rdf:RDF><foaf:Person/></rdf:RDF>", "not_a_feed", "<RDF>"),
        (r#"{"items": [{"id": 1}]}"#, "not_a_feed", "not a JSON Feed"),
        (r#"{"items": oops}"#, "not_a_feed", "line 1"),
        ("GIF89a\0\0", "not_a_feed", "binary"),
    ] {
        let note = attempt(body).unwrap_err().note();
        assert!(note.code == code && note.message.contains(words), "{body}: {note:?}");
    }
}

/// A feed is whole once the part of its end before `$` has come.
#[test]
fn a_feed_that_is_cut_anywhere_is_refused() {
    for feed in [
        "<?xml version='1.0'?><rss><channel><item><title><![CDATA[A]]></title></item></channel$></rss>",
        "<feed><entry><link href='a'/></entry><!-- b --><entry/></feed$>",
        "<rdf:RDF><channel></channel><item></item></rdf:RDF$>",
        r#"{"version": "https://jsonfeed.org/version/1", "items": [{"id": 1}]}$"#,
    ] {
        let whole = feed.find('$').unwrap();
        for length in 1..whole {
            assert_eq!(attempt(&feed[..length]), Err(NotAFeed::CutShort), "{}", &feed[..length]);
        }
        assert!(attempt(&feed[..whole]).is_ok(), "{feed}");
    }
}

#[test]
fn deep_nesting_is_refused() {
    let xml = format!("<rss>{}", "<a>".repeat(MAX_DEPTH));
    assert_eq!(attempt(xml).unwrap_err().note().code, "too_deep");
}

#[test]
fn an_encoding_that_only_guessing_could_read_is_named() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let utf32 = |text: &str| text.chars().flat_map(|c| u32::from(c).to_be_bytes()).collect();
    let utf32_with_bom = |text: &str| {
        format!("\u{feff}{text}").chars().flat_map(|c| u32::from(c).to_le_bytes()).collect()
    };
    for encode in [utf16, utf32, utf32_with_bom] {
        for feed in ["<feed/>", "\r\n<feed><title>é中</title></feed>", r#"{"items": []}"#] {
            let note = attempt(encode(feed)).unwrap_err().note();
            assert_eq!(note.code, "bad_encoding", "{feed}");
            assert!(note.message.contains("UTF-16") && note.message.contains("saved as UTF-8"));
        }
    }
}
