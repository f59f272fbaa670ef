use std::time::Duration;

use mannerly_formats::urls;
use mannerly_policy::SECOND;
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

    pub(super) fn patience(self) -> Duration {
        match self {
            Self::Operator => Duration::MAX,
            Self::Public => 10 * SECOND,
        }
    }
}
