/// What came in place of the document. Each message completes "it is …".
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum XmlError {
    #[error("empty")]
    Empty,
    #[error("plain text, which begins {0:?}")]
    NoMarkup(String),
    #[error("a web page{}", .title.as_ref().map(|title| format!(" titled {title:?}")).unwrap_or_default())]
    WebPage { title: Option<String> },
    #[error("another kind of document, which begins with <{0}>")]
    OtherRoot(String),
    #[error("XML nested more than {0} levels deep, which is the limit")]
    TooDeep(usize),
    #[error("XML that is too long to read")]
    TooLong,
    #[error("XML with more than {0} entries")]
    TooManyEntries(usize),
    #[error("XML whose entities expand past the limit; write their text out instead")]
    EntityExpansion,
    #[error("XML that uses the external entity &{0}; which is never fetched")]
    ExternalEntity(String),
}
