//! The short pages that some limiters send, with a 200, in place of what was asked for.

use mannerly_policy::governor::{Fingerprint, Symptom};

/// In bytes.
pub const MAX_BYTES: usize = 4096;

const PHRASES: [&str; 6] =
    ["too many requests", "rate limit", "rate-limit", "throttled", "slow down", "too fast"];

/// Whether the body is short and has no links.
pub fn could_be(body: &[u8]) -> bool {
    let opens_link =
        |three: &[u8]| matches!(three, [b'<', b'a' | b'A', space] if space.is_ascii_whitespace());
    body.len() <= MAX_BYTES && !body.windows(3).any(opens_link)
}

/// The symptom that the body would be, if it was a refusal.
pub fn symptom(body: &[u8]) -> Option<Symptom> {
    if !could_be(body) {
        None
    } else if tells_of_limit(body) {
        Some(Symptom::Notice)
    } else {
        Some(Symptom::IdenticalPage(Fingerprint::of(body)))
    }
}

fn tells_of_limit(body: &[u8]) -> bool {
    let lowercase = body.to_ascii_lowercase();
    PHRASES.iter().any(|phrase| memchr::memmem::find(&lowercase, phrase.as_bytes()).is_some())
}

/// Ignores ASCII case.
pub fn contains(body: &[u8], word: &str) -> bool {
    body.windows(word.len()).any(|window| window.eq_ignore_ascii_case(word.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_notice_is_short_and_has_no_links() {
        assert!(could_be(b"<link href=style.css><article>Too Many Requests</article>"));
        assert!(!could_be(b"<A\nhref=/>Rate limits, explained</a>"));
        assert!(could_be(&[b' '; MAX_BYTES]) && !could_be(&[b' '; MAX_BYTES + 1]));
    }

    #[test]
    fn its_words_may_be_in_any_case() {
        assert!(tells_of_limit(b"<h1>Too Many Requests</h1>"));
        assert!(tells_of_limit(br#"{"error": "RATE LIMIT exceeded"}"#));
        assert!(!tells_of_limit(b"<h1>Coming soon</h1>"));
    }
}
