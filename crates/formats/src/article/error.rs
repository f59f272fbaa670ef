use mannerly_policy::Note;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ArticleError {
    #[error("the page has no article: too little text, or mostly links")]
    NoArticle,
    #[error("the page would cost too much to read: it has {0}")]
    TooCostly(&'static str),
}

impl ArticleError {
    pub fn note(self) -> Note {
        Note::new(self.into(), self.to_string())
    }
}
