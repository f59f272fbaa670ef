use super::*;

fn size(html: &str) -> TreeSize {
    TreeSize::of(&format!("{html}{}", " ".repeat(4096)), 1000)
}

/// `pattern` so many times, with a new number for each `#`.
fn numbered(pattern: &str, count: usize) -> String {
    (0..count).map(|number| pattern.replace('#', &number.to_string())).collect()
}

#[test]
fn long_posts_are_large_and_dense_ones_excessive() {
    assert_eq!(size(&"<p>a</p>".repeat(50_000)), TreeSize::Large);
    for dense in ["<p>a", "</p>", "<!---->", "<img src=a>"] {
        assert_eq!(size(&dense.repeat(300_000)), TreeSize::Excessive, "{dense}");
    }
}

#[test]
fn each_relative_link_counts_with_its_base() {
    assert_eq!(size(&format!("<img srcset='{}'>", "a, ".repeat(60_000))), TreeSize::Excessive);
}

#[test]
fn no_tag_hides_from_the_count() {
    let deep = "<span>".repeat(3000);
    let wide = ["<b # ", "</b # "].map(|start| start.to_owned() + &numbered("a#='>' b#/", 2000));
    for start in ["", "<svg><style>", "<math><![CDATA[><!--]]>", "<noframes><!--</noframes>"] {
        for rest in wide.iter().chain([&deep]) {
            assert_eq!(size(&format!("{start}{rest}")), TreeSize::Excessive, "{start}{rest:.20}");
        }
    }
    assert_eq!(size(&format!("<svg>{}", "<td>".repeat(3000))), TreeSize::Excessive);
}

#[test]
fn what_makes_the_parser_search_or_compare_at_length_is_excessive() {
    for html in [
        "<span>".repeat(2000) + &"</x>".repeat(10_000),
        numbered(&format!("<b id=#{}>", numbered(" a#", 20)), 100) + &"<b></b>".repeat(5000),
        numbered("<html a#>", 5000),
    ] {
        assert_eq!(size(&html), TreeSize::Excessive, "{html:.40}");
    }
}

#[test]
fn what_real_posts_hold_is_never_excessive() {
    let pictures = "<a href=/large.jpg><img src=/small.jpg></a>".repeat(60);
    let lazy = "<noscript><img src=a></noscript>";
    let word = "<p class=MsoNormal><b><span lang=EN>a<o:p></o:p></b></span><o:p/></p>";
    for html in [
        format!("<svg><defs/><path/></svg>{pictures}{lazy}"),
        "<svg><title>a</title><style><![CDATA[a>b{}]]></style><g/><path/></svg>".repeat(1000),
        format!("<svg><path d='{}'/></svg>", numbered("L# 1 ", 20_000)),
        "<math><mi>x</mi><mspace/><none/><mprescripts/></math>".repeat(1000),
        "<noframes><p>a</p></noframes><select><option>a<option>b</select>".repeat(1000),
        "<html><body><p>a</p></body></html>".repeat(100),
        "<dl><dt>a<dd>b</dl><ul><li><p>c<li><span>d</ul>".repeat(1000),
        numbered("<p><font face=Arial size=2 color=#>Some words of a paragraph.", 60),
        "<p><font face=Arial size=2>Some words.".repeat(2000),
        word.repeat(2000),
        format!("<table>{}", "<tr><td class=n><b>1</b><td><font size=1>2".repeat(10_000)),
        format!("<img src='data:image/png;base64,{}'>", "ab/+".repeat(50_000)),
        format!("<!--{0}--><script>if (a<b) {0}</script>", numbered("word# ", 5000)),
    ] {
        assert_ne!(size(&html), TreeSize::Excessive, "{html:.60}");
    }
}
