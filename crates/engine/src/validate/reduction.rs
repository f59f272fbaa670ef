//! Takes from a document what its report will not show, so that reports hold little memory.

use mannerly_formats::feed::{Document, ParsedEntry};

/// How many entries a public report shows.
pub(super) const PUBLIC_ENTRIES: usize = 20;
/// For each field of an entry in a public report.
const MAX_FIELD_BYTES: usize = 2048;
const MAX_LISTED: usize = 20;
const MAX_LISTED_BYTES: usize = 4096;

pub(super) fn drop_html(document: &mut Document) {
    (document.details, document.tombstones) = Default::default();
    for entry in &mut document.entries {
        (entry.summary, entry.content) = (None, None);
        (entry.comments_url, entry.original_url, entry.podcast) = (None, None, None);
        (entry.pictures, entry.extensions) = (Vec::new(), Vec::new());
    }
}

/// Of later entries only the dates are left, which the schedule goes by.
pub(super) fn keep_first_entries(document: &mut Document) {
    drop_html(document);
    let mut entries = document.entries.iter_mut();
    entries.by_ref().take(PUBLIC_ENTRIES).for_each(drop_long_fields);
    for entry in entries {
        *entry = ParsedEntry { published: entry.date(), ..ParsedEntry::default() };
    }
}

fn drop_long_fields(entry: &mut ParsedEntry) {
    let ParsedEntry { guid, url, title, author, image, categories, enclosures, .. } = entry;
    for field in [guid, url, title, author, image] {
        // A copy has no spare capacity.
        *field = field.as_ref().filter(|text| text.len() <= MAX_FIELD_BYTES).cloned();
    }
    *categories = first_few(categories, String::len);
    *enclosures = first_few(enclosures, |file| {
        let texts = [&file.media_type, &file.medium, &file.title, &file.description];
        file.url.len() + texts.into_iter().flatten().map(String::len).sum::<usize>()
    });
}

fn first_few<T: Clone>(list: &[T], length: impl Fn(&T) -> usize) -> Vec<T> {
    let mut bytes = 0;
    let fits = |one: &&T| {
        bytes += length(one);
        bytes <= MAX_LISTED_BYTES
    };
    list.iter().take(MAX_LISTED).take_while(fits).cloned().collect()
}
