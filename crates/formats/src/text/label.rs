use encoding_rs::Encoding;

/// The encoding that a header or a declaration names by `key=label`. People get the quotes and the
/// separators around it wrong, so those do not matter.
pub(crate) fn encoding_named(key: &str, declaration: &str) -> Option<&'static Encoding> {
    let declaration = declaration.to_ascii_lowercase();
    let mut after_key = declaration.split(key).skip(1);
    after_key.find_map(|rest| encoding_of_label(rest.trim_start().strip_prefix('=')?))
}

pub(crate) fn encoding_of_label(value: &str) -> Option<&'static Encoding> {
    let mut words = value.split(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c));
    Encoding::for_label_no_replacement(words.find(|word| !word.is_empty())?.as_bytes())
}
