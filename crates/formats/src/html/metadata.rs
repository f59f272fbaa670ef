//! What a page declares about itself.

use std::borrow::Cow;

use http::HeaderMap;

use super::directives::{says_noindex, upgrades_requests};
use super::names::{Attribute, Element};
use super::nesting::Nesting;
use super::tag::Tag;
use crate::headers;

#[derive(Default)]
pub(super) struct Metadata<'a> {
    /// As it is written, even in a `<template>`. Stored crawls are compared by it.
    pub first_title: Option<&'a str>,
    /// The one that a browser shows.
    document_title: Option<&'a str>,
    lang: Option<Cow<'a, str>>,
    pub base: Option<Cow<'a, str>>,
    pub is_noindex: bool,
    pub upgrades_requests: bool,
    pub has_scripts: bool,
}

impl<'a> Metadata<'a> {
    pub fn read_headers(&mut self, headers: &HeaderMap) {
        self.is_noindex |= headers::values(headers, "x-robots-tag").any(|one| says_noindex(&one));
        self.upgrades_requests |=
            headers::values(headers, "content-security-policy").any(|one| upgrades_requests(&one));
    }

    pub fn start_tag(&mut self, tag: &Tag<'a>, nesting: &Nesting) {
        match tag.element {
            // An `<svg>` has titles of its own.
            Element::Title if !tag.closes_itself && !nesting.in_svg() => {
                self.first_title.get_or_insert(tag.content.raw);
                if !nesting.in_template() {
                    self.document_title.get_or_insert(tag.content.raw);
                }
            }
            _ if nesting.in_template() => {}
            // A second `<html>` adds the attributes that the first lacks.
            Element::Html if self.lang.is_none() => self.lang = tag.get(Attribute::Lang),
            Element::Base if self.base.is_none() => self.base = tag.get(Attribute::Href),
            Element::Script => self.has_scripts |= tag.is_script(),
            Element::Meta => self.read_meta(tag),
            _ => {}
        }
    }

    pub fn has_title(&self) -> bool {
        self.document_title.is_some_and(|title| !htmlize::unescape(title).trim().is_empty())
    }

    pub fn has_lang(&self) -> bool {
        self.lang.as_ref().is_some_and(|lang| !lang.is_empty())
    }

    fn read_meta(&mut self, tag: &Tag) {
        let content = || tag.get(Attribute::Content).unwrap_or_default();
        if tag.is(Attribute::Name, "robots") {
            self.is_noindex |= says_noindex(&content());
        } else if tag.is(Attribute::HttpEquiv, "content-security-policy") {
            self.upgrades_requests |= upgrades_requests(&content());
        }
    }
}
