use std::collections::HashMap;
use std::net::Ipv6Addr;
use std::sync::Arc;

use mannerly_policy::{Note, Site};
use mannerly_store::optouts;
use url::Url;

use super::{OptOut, OptOutExtent, SiteSync, optout_extent};
use crate::feeds::{FeedContext, replan};
use crate::{Error, Result, websub};

#[derive(Clone)]
pub struct OptOuts {
    pub(crate) context: FeedContext,
    pub(crate) sync: Arc<SiteSync>,
}

impl OptOuts {
    /// Stops all requests to a domain and its subdomains: at once in this process, and within a
    /// second in the others. Also says whether the opt-out is new.
    pub async fn add(&self, domain: &str) -> Result<(OptOut, bool)> {
        let (domain, now) = (host_in(domain)?, self.context.clock.now());
        let add = self.context.write(move |tx| {
            let is_new = !optouts::contains(tx, &domain)?;
            Ok((optouts::add(tx, &domain, now)?, is_new))
        });
        let added = add.await?;
        self.sync.catch_up().await?;
        websub::unsubscribe_opted_out(&self.context).await?;
        Ok(added)
    }

    pub async fn remove(&self, domain: &str) -> Result<OptOut> {
        let domain = host_in(domain)?;
        let message = format!("{domain} is not opted out; `mannerly optout list` shows what is");
        let removed = self.context.write(move |tx| optouts::remove(tx, &domain)).await?;
        self.sync.catch_up().await?;
        replan::opted_out(&self.context).await?;
        removed.ok_or(Error::NotFound(Note::new("no_such_optout", message)))
    }

    /// The domain, if it is a suffix such as `com` or `github.io`, beneath which are the sites of
    /// many owners.
    pub fn shared_suffix(&self, domain: &str) -> Result<Option<String>> {
        let domain = host_in(domain)?;
        let site = Site::from_stored(&domain);
        let is_top_level = !domain.contains(['.', ':']);
        let is_shared =
            site.is_platform_suffix() || site.check_takes_settings().is_err() || is_top_level;
        Ok(is_shared.then_some(domain))
    }

    /// Sites that no opt-out touches are left out.
    pub async fn extents(&self, sites: Vec<Site>) -> Result<HashMap<Site, OptOutExtent>> {
        Ok(self.context.read(move |tx| optout_extent::read(tx, sites)).await?)
    }

    /// In the order of their domains, which is also the cursor.
    pub async fn list(&self, after: Option<&str>, limit: usize) -> Result<Vec<OptOut>> {
        let after = after.unwrap_or_default().to_owned();
        Ok(self.context.read(move |tx| optouts::list(tx, &after, limit)).await?)
    }
}

/// A domain, an address or a whole URL, as the host of a parsed URL would spell it.
fn host_in(written: &str) -> Result<String> {
    let text = written.trim();
    let text = text.split_once("://").map_or(text, |(_, rest)| rest).trim_start_matches(['*', '.']);
    let url = match text.parse::<Ipv6Addr>() {
        Ok(address) => Url::parse(&format!("https://[{address}]")),
        Err(_) => Url::parse(&format!("https://{text}")),
    };
    let host = url.ok().and_then(|url| Some(url.host_str()?.trim_end_matches('.').to_owned()));
    let fits = |c: char| c.is_ascii_alphanumeric() || "-_.[:]".contains(c);
    host.filter(|host| (1..=253).contains(&host.len()) && host.chars().all(fits)).ok_or_else(|| {
        let message = format!("{written:?} is not a domain; write one like example.com");
        Error::Invalid(Note::new("bad_domain", message))
    })
}

#[cfg(test)]
mod tests {
    use super::host_in;

    #[test]
    fn a_domain_is_read_as_people_write_it() {
        for (written, domain) in [
            (" Example.COM. ", "example.com"),
            ("*.blog.example.com", "blog.example.com"),
            ("https://bücher.example:8443/feed", "xn--bcher-kva.example"),
            ("2001:DB8::1", "[2001:db8::1]"),
        ] {
            assert_eq!(host_in(written).unwrap(), domain);
        }
        for written in ["", "*", "two words", "a.example,b.example"] {
            assert!(host_in(written).is_err(), "{written}");
        }
    }
}
