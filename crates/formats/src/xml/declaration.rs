use encoding_rs::Encoding;

use super::{Attributes, Lexer, XmlToken, is_among, split_prefix};

/// The encoding in the `<?xml …?>` before the root. A server's warnings may stand before that too.
pub(crate) fn declared_encoding(text: &str, roots: &[&str]) -> Option<&'static Encoding> {
    for (token, _) in Lexer::new(text) {
        match token {
            XmlToken::Start { name, .. } if is_among(roots, split_prefix(name).1) => break,
            XmlToken::CommentOrDeclaration(markup) => {
                let mut attributes = Attributes::new(markup.trim_matches(['<', '?', '>']));
                if markup.starts_with("<?") && attributes.next()?.0.eq_ignore_ascii_case("xml") {
                    let (_, label) =
                        attributes.find(|(name, _)| name.eq_ignore_ascii_case("encoding"))?;
                    return Encoding::for_label_no_replacement(label.as_bytes());
                }
            }
            _ => {}
        }
    }
    None
}
