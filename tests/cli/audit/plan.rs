//! A site written as text, with each finding that it must give beside its cause.
//!
//! ```text
//! // A comment.
//! @ /prices                            a URL; the lines up to the next one are its body
//! <a href="/old">Sale</a> => broken_link /old "Sale"     a finding on this line, with its text
//! => orphan                            a finding on any line; its target is the page, unless named
//! @ /old 301 | location: /gone         a status and headers
//! @ {other}/busy 429 200               another host; each request takes the next status
//! @ {other}/slow hangs
//! ```
//!
//! A URL's ending gives its type. A page without a doctype gets a first line with a language and
//! a title of its own. Every other URL answers 404.

use std::collections::BTreeMap;
use std::time::Duration;

use mannerly_testkit::Reply;
use serde_json::Value;

const HTML: &str = "text/html; charset=utf-8";

/// By URL, as it is written.
pub type Plan = BTreeMap<String, Resource>;

pub fn parse(text: &str) -> Plan {
    let lines = text.lines().map(str::trim).filter(|l| !l.is_empty() && !l.starts_with("// "));
    let lines: Vec<_> = lines.collect();
    let sections = lines.chunk_by(|_, next| !next.starts_with("@ "));
    let resources = sections.map(|section| Resource::parse(section[0], &section[1..]));
    resources.map(|resource| (resource.url.clone(), resource)).collect()
}

#[derive(Default)]
pub struct Resource {
    url: String,
    statuses: Vec<u16>,
    hangs: bool,
    headers: Vec<(String, String)>,
    body: Vec<String>,
    pub expected: Vec<Expected>,
}

impl Resource {
    fn parse(head: &str, body: &[&str]) -> Self {
        let mut resource = Self::from_head(head.strip_prefix("@ ").unwrap());
        let has_doctype = body.iter().any(|line| line.starts_with("<!doctype"));
        if resource.content_type() == HTML && !has_doctype {
            let title = format!("About {}", resource.url);
            resource.body.push(format!("<!doctype html><html lang=en><title>{title}</title>"));
        }
        for line in body {
            resource.add_line(line);
        }
        resource
    }

    fn from_head(head: &str) -> Self {
        let mut parts = head.split(" | ");
        let mut words = parts.next().unwrap().split(' ');
        let mut resource = Self { url: words.next().unwrap().to_owned(), ..Self::default() };
        for word in words {
            match word {
                "hangs" => resource.hangs = true,
                status => resource.statuses.push(status.parse().unwrap()),
            }
        }
        for header in parts {
            let (name, value) = header.split_once(": ").unwrap();
            resource.headers.push((name.to_owned(), value.to_owned()));
        }
        resource
    }

    fn add_line(&mut self, line: &str) {
        if let Some(finding) = line.strip_prefix("=> ") {
            self.expected.push(Expected::parse(finding, &self.url, None));
            return;
        }
        let mut parts = line.split(" => ");
        self.body.push(parts.next().unwrap().trim_end().to_owned());
        for finding in parts {
            self.expected.push(Expected::parse(finding, &self.url, Some(self.body.len())));
        }
    }

    fn content_type(&self) -> &'static str {
        match self.url.rsplit_once('.').map(|(_, ending)| ending) {
            None => HTML,
            Some("css") => "text/css",
            Some("js") => "text/javascript",
            Some("pdf") => "application/pdf",
            Some("png") => "image/png",
            Some("svg") => "image/svg+xml",
            Some("txt") => "text/plain",
            Some("xml") => "application/xml",
            Some(_) => "application/octet-stream",
        }
    }

    /// `with_origins` puts real origins in the place of the hosts' names.
    pub fn reply(&mut self, with_origins: impl Fn(&str) -> String) -> Reply {
        let status = match self.statuses[..] {
            [] => 200,
            [last] => last,
            _ => self.statuses.remove(0),
        };
        let mut reply = Reply::status(status).header("content-type", self.content_type());
        for (name, value) in &self.headers {
            reply = reply.header(name, with_origins(value));
        }
        if self.hangs {
            reply = reply.after(Duration::from_secs(3600));
        }
        reply.body(with_origins(&self.body.join("\n")) + "\n")
    }
}

#[derive(Debug, Clone)]
pub struct Expected {
    code: String,
    page: String,
    url: String,
    line: Option<usize>,
    text: Option<String>,
}

impl Expected {
    fn parse(words: &str, page: &str, line: Option<usize>) -> Self {
        let (words, text) = match words.split_once(" \"") {
            Some((words, text)) => (words, Some(text.trim_end_matches('"').to_owned())),
            None => (words, None),
        };
        let (code, url) = words.split_once(' ').unwrap_or((words, page));
        Self { code: code.to_owned(), page: page.to_owned(), url: url.to_owned(), line, text }
    }

    pub fn is(&self, finding: &Value) -> bool {
        finding["code"] == self.code
            && finding["page"] == self.page
            && finding["url"] == self.url
            && self.line.is_none_or(|line| finding["line"] == line)
            && self.text.as_ref().is_none_or(|text| finding["text"] == *text)
    }
}
