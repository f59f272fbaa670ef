use super::*;

fn entry(fields: &str) -> ParsedEntry {
    only_entry(&format!("<feed xmlns='http://www.w3.org/2005/Atom'><entry>{fields}</entry></feed>"))
}

quirks! { entry;
    text_title_is_literal: "<title>&lt;b&gt;A&lt;/b&gt; &amp;amp;</title>" => title Some("<b>A</b> &amp;");
    html_title: "<title type='html'>&lt;b&gt;A&lt;/b&gt; &amp;amp;</title>" => title Some("A &");
    xhtml_title: "<title type='xhtml'><div><b>A</b> &lt;i&gt;</div></title>" => title Some("A <i>");
    base64_title: "<title type='text/html' mode='base64'>PGI+QTwv\n Yj4=</title>" => title Some("A");
    base64_by_its_type: "<title type='application/octet-stream'>PGI+QTwvYj4=</title>" => title Some("A");
    title_of_the_source_is_not_the_entrys: "<source><title>S</title></source>" => title None;
    web_page_among_links: "<link rel='edit' href='/e'/><link type='application/pdf' href='/f'/><link href='/p?a&amp;b'/>" => url Some("https://example.org/p?a&b");
    link_as_text: "<link>/p</link>" => url Some("https://example.org/p");
    id_stands_in_for_a_link: "<id>https://a.example/1</id>" => url Some("https://a.example/1");
    author_of_the_source: "<source><author><name>Editor</name><uri>/editor</uri></author></source>" => author Some("Editor");
    dates_of_atom_0_3: "<modified>2026-03-04</modified><issued>2026-03-03</issued>" => published Some("2026-03-03T00:00:00Z");
    update_is_no_publication: "<updated>2026-03-04</updated>" => published None;
}

#[test]
fn prefixed_atom_with_nested_bases() {
    let entry = only_entry(
        "<a:feed xmlns:a='http://www.w3.org/2005/Atom' xml:base='https://a.example/x/'>
         <a:entry xml:base='y/'><a:link href='/1'/><a:content type='xhtml'>
         <h:div xmlns:h='http://www.w3.org/1999/xhtml'><h:script/><h:img src='i'/>&lt;</h:div>
         </a:content></a:entry></a:feed>",
    );
    assert_eq!(content(&entry), r#"<img src="https://a.example/x/y/i">&lt;"#);
    assert_eq!(entry.url.unwrap(), "https://a.example/1");
}

#[test]
fn a_long_base_is_not_copied_into_every_link() {
    let link = format!("<link xml:base='/{}/' href='p'/>", "x".repeat(2000));
    assert_eq!(entry(&link).url.unwrap(), "https://example.org/p");
}

#[test]
fn text_content_is_escaped() {
    assert_eq!(content(&entry("<content type='text'>&lt;b&gt;\nA</content>")), "&lt;b&gt;<br>A");
}

#[test]
fn a_video_has_its_description_in_a_media_group() {
    let entry = entry("<media:group><media:description>A\nB</media:description></media:group>");
    assert_eq!(content(&entry), "A<br>B");
}

#[test]
fn a_lone_entry_is_a_document() {
    assert_eq!(only_entry("<entry><id>1</id></entry>").guid.unwrap(), "1");
}
