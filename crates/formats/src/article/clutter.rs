//! Removes what pages put among an article's paragraphs, and the extractor leaves there.

use std::iter::once;

use dom_query::{Document, NodeRef};

use super::words;
use crate::text::one_line;

/// How the words in a `class` start that mark a block as no part of the text.
const CLUTTER: [&str; 16] = [
    "advert",
    "author",
    "breadcrumb",
    "byline",
    "dateline",
    "newsletter",
    "promo",
    "recommend",
    "related",
    "share",
    "sharing",
    "signup",
    "subscribe",
    "tags",
    "timestamp",
    "trending",
];
const CAPTION: [&str; 2] = ["caption", "credit"];
/// How many levels above a caption its picture is looked for.
const PICTURE_LEVELS: usize = 3;
/// A title that is longer takes no further caption.
const LONGEST_TITLE: usize = 1000;

pub(super) fn remove(article: &Document) {
    let all_bytes = words::bytes_in(&article.root());
    let (mut clutter, mut captions) = (Vec::new(), Vec::new());
    let mut unvisited = vec![article.root()];
    while let Some(node) = unvisited.pop() {
        // A larger block is the article itself, in a wrapper such as `author-jane has-share-bar`.
        let is_small = || words::bytes_in(&node) <= all_bytes / 5;
        if is_clutter(&node) && is_small() {
            clutter.push(node);
        } else if is_caption(&node) && is_small() && !holds(&node, &["img"]) {
            captions.push(node);
        } else if !node.has_name("table") {
            unvisited.extend(node.children_it(true).filter(NodeRef::is_element));
        }
    }
    // Some editors give each paragraph such a class, and the text of a photo story is its captions.
    let is_lesser_part =
        |blocks: &[NodeRef]| blocks.iter().map(words::bytes_in).sum::<usize>() <= all_bytes / 2;
    if is_lesser_part(&clutter) {
        clutter.iter().for_each(NodeRef::remove_from_parent);
    }
    if is_lesser_part(&captions) {
        captions.iter().for_each(move_to_picture);
    }
}

fn is_clutter(node: &NodeRef) -> bool {
    node.has_name("nav") || (has_class_word(node, &CLUTTER) && !is_in_sentence(node))
}

fn is_caption(node: &NodeRef) -> bool {
    node.has_name("figcaption") || (has_class_word(node, &CAPTION) && !is_in_sentence(node))
}

fn has_class_word(node: &NodeRef, starts: &[&str]) -> bool {
    let class = node.class().unwrap_or_default().to_ascii_lowercase();
    let mut words = class.split(|c: char| !c.is_ascii_alphabetic());
    words.any(|word| starts.iter().any(|start| word.starts_with(start)))
}

fn is_in_sentence(node: &NodeRef) -> bool {
    [node.prev_sibling(), node.next_sibling()].iter().flatten().any(NodeRef::is_nonempty_text)
}

fn holds(node: &NodeRef, names: &[&str]) -> bool {
    node.descendants_it().any(|inner| names.iter().any(|name| inner.has_name(name)))
}

/// A caption would interrupt the text, so it becomes its picture's title. One of anything else stays.
fn move_to_picture(caption: &NodeRef) {
    let Some(picture) = picture_of(caption) else { return };
    let title = picture.attr_or("title", "");
    if title.len() > LONGEST_TITLE {
        return;
    }
    let text = one_line(&caption.text());
    if !title.contains(&text) {
        picture.set_attr("title", format!("{title} {text}").trim());
    }
    caption.remove_from_parent();
}

/// It comes just before the caption, or before what wraps that within their figure.
fn picture_of<'a>(caption: &NodeRef<'a>) -> Option<NodeRef<'a>> {
    let levels = once(*caption).chain(caption.ancestors_it(Some(PICTURE_LEVELS)));
    let has_own_subject =
        |level: &NodeRef| level.has_name("figure") || holds(level, &["pre", "table"]);
    levels.take_while(|level| !has_own_subject(level)).find_map(|level| {
        let before = level.prev_element_sibling()?;
        let picture = once(before).chain(before.descendants_it()).find(|node| node.has_name("img"));
        // Paragraphs that have a picture among them are not what the caption is about.
        if words::bytes_in(&before) > words::bytes_in(caption) { None } else { picture }
    })
}
