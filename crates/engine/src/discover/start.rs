use mannerly_formats::urls::{self, UrlError};
use url::Url;

/// Where a search starts.
pub(crate) struct Start {
    pub url: Url,
    /// It was not typed as `https`, and has no login that `http` would give away.
    pub may_use_http: bool,
}

impl Start {
    pub fn of(typed: &str) -> Result<Self, UrlError> {
        let url = urls::parse_typed(typed)?;
        let before_query = typed.split(['?', '#']).next().unwrap_or_default();
        let may_use_http = url.scheme() == "https"
            && !before_query.to_ascii_lowercase().contains("https:")
            && !urls::has_login(&url);
        Ok(Self { url, may_use_http })
    }

    pub fn over_http(&self) -> Option<Url> {
        if !self.may_use_http {
            return None;
        }
        let mut url = self.url.clone();
        url.set_scheme("http").ok()?;
        Some(url)
    }
}
