use super::*;

#[test]
fn finds_links_however_they_are_written() {
    let html = r#"<A class=x HREF=one>1</A><area href = ' two#top '>
        <a download href="three?a=1&amp;b=2&copy=3" href="second">
        <noscript><a href="four"></a></noscript><script/><a name="x"><a href=five>
        <svg><a xlink:href=six></a><a xlink:href=older href=seven></a></svg>"#;
    assert_eq!(urls(html, Role::Link), "one two three?a=1&b=2&copy=3 four five six seven");
}

#[test]
fn what_only_looks_like_a_reference_is_none() {
    for html in [
        "<!-- <a href=a><img src=a> -->",
        r#"<script>"</b><a href=b> url(b)"</script>"#,
        "<pre>&lt;img src=c&gt; url(c)</pre><xmp><img src=c></xmp>",
        "<textarea><a href=d></textarea>",
        r#"<p title="<a href=e>" src=e href=e data=e poster=e background=e srcset=e></a href=e>"#,
        "<link href=f><link rel=preconnect href=f><link rel=dns-prefetch href=f>",
        "<link rel=pingback href=g><link rel=profile href=g><link rel=search href=g>",
        "<link rel=alternate type=application/json href=/wp-json/pages/2>",
        "<link rel=alternate type=text/xml+oembed href=/oembed>",
        "<form action=h><input src=h><button formaction=h>",
        "<script type=text/template src=i></script><script type=application/json src=i></script>",
        "<img src=''><img src=' '><img src=#><iframe src></iframe><link rel=icon href=''>",
        "<svg><use href=#icon /><path style='fill: url(#shade)'/></svg>",
        "<iframe srcdoc=text src=j></iframe><iframe><a href=j></iframe>",
        "<style type=text/less>a { background: url('@{path}/k') }</style>",
        "<meta property=og:image:width content=600><meta http-equiv=refresh content=30>",
        "<a href=' MAILTO:a@b'><a href=tel:1><a href='javascript:go()'><a href=&#100;ata:,a>",
        "<img src=data:,a srcset='data:,a,b 2x'><iframe src=about:blank></iframe><video src=blob:a>",
    ] {
        assert_eq!(Vec::from_iter(page(html).references.iter()), [], "{html}");
    }
}

#[test]
fn nothing_in_a_template_counts() {
    let html = r#"<template id=row><a id=cell href="/user/{{id}}"><template><img src=a></template>
        <base href=/other/><style>a { b: url(c) }</style><script>"</template>"</script><img src=d>
        </template></template><template/><a href=after>"#;
    assert_eq!(urls(html, Role::Link), "after");
    let page = page(html);
    assert!(page.anchors.has("row") && !page.anchors.has("cell"));
    assert_eq!(page.base.url().path(), "/dir/page");
    assert_eq!(page.unnamed_images, []);
}

#[test]
fn the_frames_of_a_frameset_are_links() {
    let html = "<frameset><frame src=menu><frame src='text#start'></frameset><iframe src=inline>";
    assert_eq!(urls(html, Role::Frame), "menu text inline");
    assert!(page(html).references.has_links());
    assert!(!page("<img src=a><link rel=canonical href=b>").references.has_links());
}

#[test]
fn finds_what_a_browser_loads_in_document_order() {
    let html = r#"<link rel="Shortcut Icon" href=a><link rel="alternate stylesheet" href=b>
        <link rel=apple-touch-icon href=c><link rel=mask-icon href=d><link rel=manifest href=e>
        <link rel=preload imagesrcset="f 1x" href=g><link rel=modulepreload href=h>
        <script src=i></script><script type=Module src=j></script>
        <script type=" text/javascript" src=k></script><style>@import "l";</style>
        <body background=m><img srcset="n 2x" src=o><picture><source srcset=p></picture>
        <video src=q poster=r><source src=s><track src=t></video><audio src=u></audio>
        <embed src=v><object data=w></object><input type=IMAGE src=x>
        <svg><image href=y /><use xlink:href=z#icon /></svg>
        <p style="background: URL(&quot;0&quot;)"><noscript><img src=1></noscript>"#;
    assert_eq!(urls(html, Role::Asset), "a b c d e f g h i j k l m n o p q r s t u v w x y z 0 1");
}

#[test]
fn finds_what_others_load() {
    let html = "<meta property=og:image content=a><meta property=og:image:url content=b>
        <meta content=c property=og:image:secure_url><meta name=twitter:image content=d>
        <link rel=alternate type=application/rss+xml href=e><link rel=prefetch href=f>
        <link rel=alternate hreflang=en type=application/atom+xml href=i>";
    assert_eq!(urls(html, Role::Preview), "a b c d e f i");
    assert_eq!(urls("<link rel=prev href=g><link rel=next href=h>", Role::Neighbour), "g h");
    assert_eq!(urls("<link rel=canonical href=a>", Role::Canonical), "a");
    assert_eq!(urls("<link rel=alternate hreflang=de href=a>", Role::Hreflang), "a");
}

#[test]
fn headers_name_urls_that_no_base_applies_to() {
    let link = "Link: <own>; rel=canonical, <de>; rel=alternate; hreflang=de, <x>; rel=alternate";
    let page = response("\n<base href=/other/>", &["Refresh: 0; url=next", link]);
    let found = page.references.iter().map(|one| (one.role, one.url, one.line));
    assert_eq!(
        Vec::from_iter(found),
        [
            (Role::Link, "https://example.org/dir/next", 1),
            (Role::Canonical, "https://example.org/dir/own", 1),
            (Role::Hreflang, "https://example.org/dir/de", 1),
        ]
    );
}

#[test]
fn reads_each_form_of_meta_refresh() {
    for content in ["0;url=/a?b=c", "5; URL = '/a?b=c'", "0.5, /a?b=c", " 1 ;\n url=/a?b=c "] {
        let html = format!(r#"<meta content="{content}" http-equiv="Refresh">"#);
        assert_eq!(urls(&html, Role::Link), "/a?b=c", "{content}");
    }
}

#[test]
fn only_links_and_frames_keep_a_fragment() {
    let page =
        page("<a href=#x><a href=a#><a href='b#c%20#d'><frame src=e#f><img src=g#h><a href>");
    let parts =
        |first| Vec::from_iter(page.references.iter_from(first).map(|one| (one.url, one.fragment)));
    let all = [
        ("", Some("x")),
        ("a", None),
        ("b", Some("c%20#d")),
        ("e", Some("f")),
        ("g", None),
        ("", None),
    ];
    assert_eq!(parts(0), all);
    assert_eq!(parts(3), all[3..]);
}

#[test]
fn nofollow_is_one_of_the_relations() {
    let page = page("<a href=a rel='ugc NoFollow'><a href=b rel=nofollowing><a href=c>");
    assert_eq!(
        Vec::from_iter(page.references.iter().map(|one| one.nofollow)),
        [true, false, false]
    );
}

#[test]
fn a_srcset_is_split_as_a_browser_splits_it() {
    for (srcset, expected) in [
        ("a 1x,b 1.5x , c 300w", "a b c"),
        ("/w_1,h_2/a 1x, /w_2,h_4/a 2x", "/w_1,h_2/a /w_2,h_4/a"),
        ("a,b", "a,b"),
        (",a,, b,\n\tc", "a b c"),
        ("data:image/png;base64,AAAA 1x, a?b&amp;c 2x", "a?b&c"),
        ("a (b, c), my photo.jpg 2x, d", "d"),
    ] {
        assert_eq!(urls(&format!("<img srcset='{srcset}'>"), Role::Asset), expected, "{srcset}");
    }
}

#[test]
fn a_huge_srcset_is_cut_short_and_says_so() {
    let with = |candidates| page(&format!("\n<img srcset='{}'>", "a 1x, ".repeat(candidates)));
    assert_eq!((with(100).references.len(), with(100).cut_short), (100, vec![]));
    let page = with(101);
    let [cut] = page.cut_short.try_into().unwrap();
    assert_eq!((page.references.len(), cut.line), (100, 2));
    assert!(cut.why.contains("first 100"), "{}", cut.why);
}

#[test]
fn a_data_url_of_megabytes_is_not_kept() {
    let data = format!("data:image/png;base64,{}", "AAAA".repeat(500_000));
    let page = page(&format!("<img src={data} srcset='{data} 2x, a' style='b: url({data})'>"));
    assert_eq!(page.references.len(), 1);
    assert!(page.references.size() < 100);
    assert_eq!(page.unnamed_images[0].source, None);
}

#[test]
fn the_first_base_holds_for_all_links() {
    let page = page("<a href=x><base target=_top><base href=/docs/><base href=/other/>");
    assert_eq!(page.base.url().as_str(), "https://example.org/docs/");
}
