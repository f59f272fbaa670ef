//! <https://html.spec.whatwg.org/multipage/images.html#parsing-a-srcset-attribute>

/// The URL of each candidate that a browser could choose. A URL may hold commas.
pub(super) fn candidates(mut srcset: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        loop {
            srcset = srcset.trim_start_matches(|c: char| c.is_ascii_whitespace() || c == ',');
            if srcset.is_empty() {
                return None;
            }
            let end = srcset.bytes().position(|byte| byte.is_ascii_whitespace());
            let url;
            (url, srcset) = srcset.split_at(end.unwrap_or(srcset.len()));
            if url.ends_with(',') {
                return Some(url.trim_end_matches(','));
            }
            let descriptors;
            (descriptors, srcset) = srcset.split_at(descriptors_length(srcset));
            if descriptors.split_ascii_whitespace().all(is_descriptor) {
                return Some(url);
            }
        }
    })
}

/// Up to the first comma outside parentheses.
fn descriptors_length(text: &str) -> usize {
    let mut in_parentheses = false;
    let end = text.bytes().position(|byte| {
        in_parentheses = byte == b'(' || (in_parentheses && byte != b')');
        byte == b',' && !in_parentheses
    });
    end.unwrap_or(text.len())
}

/// Such as `480w` or `1.5x`.
fn is_descriptor(word: &str) -> bool {
    word.strip_suffix(['w', 'x', 'h']).is_some_and(|number| number.parse::<f64>().is_ok())
}
