//! Noting a document's faults that show without any request, within bounds.

use mannerly_formats::html::CutShort;
use mannerly_formats::{Base, NO_LINE, Reference, urls};
use mannerly_policy::audit::{Flaw, FlawKind};

/// Of one document.
const MOST_FLAWS: usize = 10_000;
/// The most of a faulty URL that a finding quotes.
const QUOTED_BYTES: usize = 2048;

pub(super) fn add(
    flaws: &mut Vec<Flaw>,
    kind: FlawKind,
    reference: &Reference,
    url: impl FnOnce() -> String,
) {
    let &Reference { line, text, .. } = reference;
    add_with(flaws, || Flaw {
        kind,
        line: known_line(line),
        text: text.to_owned(),
        url: Some(url()),
    });
}

/// For an entry of a sitemap.
pub(super) fn add_invalid(flaws: &mut Vec<Flaw>, base: &Base, written: &str, cause: String) {
    let kind = FlawKind::InvalidUrl(cause);
    let url = || Some(quoted(base, written));
    add_with(flaws, || Flaw { kind, line: None, text: String::new(), url: url() });
}

pub(super) fn add_with(flaws: &mut Vec<Flaw>, flaw: impl FnOnce() -> Flaw) {
    if flaws.len() < MOST_FLAWS {
        flaws.push(flaw());
    } else if flaws.len() == MOST_FLAWS {
        let why = format!("Only the first {MOST_FLAWS} faults of its own markup are listed.");
        flaws.push(cut_short(flaw().line, why));
    }
}

pub(super) fn limit_met(CutShort { line, why }: CutShort) -> Flaw {
    cut_short(known_line(line), why)
}

pub(super) fn known_line(line: u32) -> Option<u32> {
    (line != NO_LINE).then_some(line)
}

fn cut_short(line: Option<u32>, why: String) -> Flaw {
    Flaw { kind: FlawKind::CutShort(why), line, text: String::new(), url: None }
}

/// A URL as a finding names it: whole, or else as it was written, and never with a password.
pub(super) fn quoted(base: &Base, written: &str) -> String {
    match base.join(written) {
        Ok(url) => shortened(urls::without_credentials(url).as_str()),
        Err(_) => shortened(&String::from_utf8_lossy(&urls::without_logins(written.as_bytes()))),
    }
}

pub(super) fn shortened(url: &str) -> String {
    url[..url.floor_char_boundary(QUOTED_BYTES)].to_owned()
}
