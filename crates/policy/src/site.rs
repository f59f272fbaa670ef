use std::net::{IpAddr, Ipv6Addr};
use std::str::FromStr;
use std::sync::Arc;

use url::{Host, Url};
use utoipa::ToSchema;
use xxhash_rust::xxh3::xxh3_64;

use crate::text_serde::text_serde;

/// What one governor watches over: a registrable domain, or one IP address.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, ToSchema, derive_more::Display)]
#[schema(value_type = String, as = SiteName)]
pub struct Site(Arc<str>);

impl Site {
    /// How many parts the sites are divided into, for nodes to share. Databases depend on it.
    pub const PARTITIONS: u16 = 256;

    /// `None` for a URL without a host. Scheme and port make no difference.
    pub fn of(url: &Url) -> Option<Self> {
        url.host().map(|host| Self::of_host(&host))
    }

    fn of_host(host: &Host<impl AsRef<str>>) -> Self {
        let address = match host {
            Host::Domain(name) => {
                let name = name.as_ref().trim_end_matches('.');
                return Self(psl::domain_str(name).unwrap_or(name).into());
            }
            Host::Ipv4(address) => IpAddr::V4(*address),
            Host::Ipv6(address) => address.to_canonical(),
        };
        Self(address.to_string().into())
    }

    /// A name that was stored, taken as it is: the Public Suffix List may have changed since.
    pub fn from_stored(name: &str) -> Self {
        Self(name.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether a company hands out the names below it, as with `github.io`. The private part of the
    /// Public Suffix List says so, and each of those names is then a site of its own.
    pub fn is_platform_suffix(&self) -> bool {
        // A name below it also matches the rules that start with a wildcard.
        let below = format!("_.{self}");
        psl::suffix(below.as_bytes()).is_some_and(|suffix| {
            suffix.typ() == Some(psl::Type::Private) && suffix.as_bytes().len() >= self.0.len()
        })
    }

    /// The platform suffixes that it lies below, the nearest first.
    pub fn platforms(&self) -> impl Iterator<Item = Self> {
        let parents = self.0.match_indices('.').map(|(dot, _)| Self(self.0[dot + 1..].into()));
        parents.filter(Self::is_platform_suffix)
    }

    /// A registry's suffix, such as `co.uk`, takes no setting: its domains share no limiter, and
    /// one refusal would pause them all.
    pub fn check_takes_settings(&self) -> Result<(), RegistrySuffixError> {
        match psl::suffix(self.0.as_bytes()) {
            Some(suffix) if suffix.typ() == Some(psl::Type::Icann) && suffix == self.as_str() => {
                Err(RegistrySuffixError(self.clone()))
            }
            _ => Ok(()),
        }
    }

    pub fn partition(&self) -> u16 {
        (xxh3_64(self.0.as_bytes()) % u64::from(Self::PARTITIONS)) as u16
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a site; write a domain like example.com, or an IP address")]
pub struct SiteError(String);

#[derive(Debug, thiserror::Error)]
#[error(
    "{0} is a registry's suffix, and the domains under it are unrelated sites; name one, like \
     example.{0}, group several with `domains` under [sites], or set `connections` for all sites \
     under [feeds] and [crawl]"
)]
pub struct RegistrySuffixError(Site);

/// Takes a domain, any host within it, an address or a whole URL.
impl FromStr for Site {
    type Err = SiteError;

    fn from_str(text: &str) -> Result<Self, SiteError> {
        let text = text.trim();
        if let Ok(address) = text.parse::<Ipv6Addr>() {
            return Ok(Self::of_host(&Host::<&str>::Ipv6(address)));
        }
        let rest = text.split_once("://").map_or(text, |(_, rest)| rest);
        Url::parse(&format!("https://{rest}"))
            .ok()
            .and_then(|url| Self::of(&url))
            .filter(|site| !site.0.is_empty())
            .ok_or_else(|| SiteError(text.to_owned()))
    }
}

text_serde!(Site);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_is_a_registrable_domain_or_one_address() {
        for (written, site) in [
            ("http://Blog.Example.co.uk:8080/a", "example.co.uk"),
            ("www.example.com.", "example.com"),
            ("blog.github.io", "blog.github.io"),
            ("localhost", "localhost"),
            ("127.0.0.1:80", "127.0.0.1"),
            ("http://0x7f.1/", "127.0.0.1"),
            ("http://[::ffff:127.0.0.1]/", "127.0.0.1"),
            ("::1", "::1"),
        ] {
            assert_eq!(written.parse::<Site>().unwrap().as_str(), site);
        }
    }

    #[test]
    fn a_suffix_is_a_platforms_or_a_registrys() {
        let kind = |name: &str| {
            let site: Site = name.parse().unwrap();
            (site.is_platform_suffix(), site.check_takes_settings().is_err())
        };
        for platform in ["blogspot.com", "github.io", "s3.amazonaws.com", "run.app"] {
            assert_eq!(kind(platform), (true, false), "{platform}");
        }
        for registry in ["com", "co.uk", "io"] {
            assert_eq!(kind(registry), (false, true), "{registry}");
        }
        for other in ["example.com", "ann.github.io", "substack.com", "localhost", "10.0.0.1"] {
            assert_eq!(kind(other), (false, false), "{other}");
        }
    }

    #[test]
    fn text_that_names_no_host_is_rejected() {
        for written in ["", ".", "two words"] {
            assert!(written.parse::<Site>().is_err(), "{written}");
        }
    }
}
