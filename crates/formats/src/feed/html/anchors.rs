//! The places in a post that its own links lead to, such as footnotes.

use std::collections::HashSet;

use percent_encoding::percent_decode_str;

use super::allowed::ID_PREFIX;
use super::tags::{HtmlToken, StartTag, for_each_token};
use crate::feed::links::Base;

const MAX_ANCHORS: usize = 10_000;

pub(super) struct Anchors<'a> {
    base: &'a Base,
    /// Without the prefix.
    linked: HashSet<String>,
}

impl<'a> Anchors<'a> {
    pub fn of(html: &str, base: &'a Base) -> Self {
        let (mut names, mut linked) = (HashSet::new(), HashSet::new());
        if may_have_any(html) {
            for_each_token(html, |token| {
                let HtmlToken::Start(tag) = token else { return };
                if names.len() < MAX_ANCHORS {
                    names.extend(names_of(tag).map(str::to_owned));
                }
                if linked.len() < MAX_ANCHORS {
                    linked.extend(own_fragment(tag, base));
                }
            });
        }
        linked.retain(|name| names.contains(name));
        Self { base, linked }
    }

    pub fn is_empty(&self) -> bool {
        self.linked.is_empty()
    }

    /// The id that the element keeps, if a link leads to it.
    pub fn id(&self, tag: &StartTag) -> Option<String> {
        let name = names_of(tag).find(|&name| self.linked.contains(name))?;
        Some(format!("{ID_PREFIX}{name}"))
    }

    /// Where the link now leads, if that is within the post.
    pub fn href(&self, tag: &StartTag) -> Option<String> {
        let name = own_fragment(tag, self.base).filter(|name| self.linked.contains(name))?;
        Some(format!("#{ID_PREFIX}{name}"))
    }
}

/// Far quicker than the tokenizer, and false for most posts.
fn may_have_any(html: &str) -> bool {
    let has_fragment = html.match_indices('#').any(|(at, _)| !html[..at].ends_with('&'));
    has_fragment && ["id=", "name=", "ID=", "NAME="].iter().any(|start| html.contains(start))
}

fn names_of(tag: &StartTag) -> impl Iterator<Item = &str> {
    let name = if tag.name == "a" { tag.attribute("name") } else { None };
    tag.attribute("id").into_iter().chain(name).map(without_prefix).filter(|one| !one.is_empty())
}

/// The fragment of a link to the post's own page.
fn own_fragment(tag: &StartTag, base: &Base) -> Option<String> {
    if tag.name != "a" {
        return None;
    }
    let (page, fragment) = tag.attribute("href")?.split_once('#')?;
    let is_own = page.is_empty() || base.web_url(page).is_some_and(|url| Some(&url) == base.url());
    is_own.then(|| without_prefix(&percent_decode_str(fragment).decode_utf8_lossy()).to_owned())
}

/// The post may have been sanitised before.
fn without_prefix(name: &str) -> &str {
    name.strip_prefix(ID_PREFIX).unwrap_or(name)
}
