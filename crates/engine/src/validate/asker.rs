use mannerly_formats::urls;
use url::Url;

/// Who wants the report.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Asker {
    /// They typed the URL, so its host passes the address guard.
    Operator,
    /// Anyone on the web. The values in queries are masked, and no long pause is waited out.
    Public,
}

impl Asker {
    pub(super) fn show(self, url: &Url) -> String {
        match self {
            Self::Operator => urls::without_credentials(url.clone()).into(),
            Self::Public => urls::masked(url),
        }
    }
}
