//! A `[[routes]]` section of the configuration.

use std::net::{IpAddr, UdpSocket};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use http::HeaderValue;
use mannerly_policy::routes::DIRECT;
use serde::Deserialize;
use url::Url;

use crate::request::basic_authentication;
use crate::{Error, SetupError};

#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "RouteSection")]
pub struct Route {
    pub(crate) name: Arc<str>,
    pub(crate) kind: RouteKind,
}

#[derive(Debug, Clone)]
pub(crate) enum RouteKind {
    Bind(IpAddr),
    Proxy(Proxy),
    Browser(PathBuf),
}

#[derive(Debug, Clone)]
pub(crate) struct Proxy {
    /// Without its credentials.
    pub(crate) url: Url,
    pub(crate) login: Option<HeaderValue>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RouteSection {
    name: String,
    bind: Option<IpAddr>,
    /// Not a `Url`, whose errors would quote the password.
    proxy: Option<String>,
    browser: Option<PathBuf>,
}

impl TryFrom<RouteSection> for Route {
    type Error = String;

    fn try_from(RouteSection { name, bind, proxy, browser }: RouteSection) -> Result<Self, String> {
        let kind = match (bind, proxy, browser) {
            _ if name.is_empty() || name == DIRECT => Err("needs another name"),
            (Some(address), None, None) => Ok(RouteKind::Bind(address.to_canonical())),
            (None, Some(url), None) => Proxy::at(&url)
                .map(RouteKind::Proxy)
                .ok_or("needs a proxy like http://relay.example.org:3128"),
            (None, None, Some(program)) => Ok(RouteKind::Browser(program)),
            _ => Err("needs exactly one of bind, proxy and browser"),
        };
        let kind = kind.map_err(|fault| format!("the route {name:?} {fault}"))?;
        Ok(Self { name: name.into(), kind })
    }
}

impl Proxy {
    fn at(text: &str) -> Option<Self> {
        let scheme = if text.contains("://") { "" } else { "http://" };
        let url =
            Url::parse(&format!("{scheme}{text}")).ok().filter(|url| url.scheme() == "http")?;
        let login = basic_authentication(&url);
        Some(Self { url: mannerly_formats::urls::without_credentials(url), login })
    }
}

impl Route {
    pub(crate) fn bound_address(&self) -> Option<IpAddr> {
        if let RouteKind::Bind(address) = self.kind { Some(address) } else { None }
    }

    pub(crate) fn failure(&self, cause: impl ToString) -> Error {
        Error::Route { route: self.name.to_string(), cause: cause.to_string() }
    }

    /// Makes sure that this machine has what the route needs. A proxy may come and go, so it is
    /// not asked. A browser's relative path starts at `folder`.
    pub(crate) fn checked(mut self, folder: &Path) -> Result<Arc<Self>, SetupError> {
        let route = self.name.to_string();
        match &mut self.kind {
            &mut RouteKind::Bind(address) => {
                UdpSocket::bind((address, 0)).map_err(|cause| SetupError::CannotBind {
                    route,
                    address,
                    cause,
                })?;
            }
            RouteKind::Browser(program) => {
                let folder = std::path::absolute(folder.join(".")).unwrap_or_default();
                *program = which::which_in(&*program, std::env::var_os("PATH"), folder)
                    .map_err(|_| SetupError::NoBrowser { route, program: program.clone() })?;
            }
            RouteKind::Proxy(_) => {}
        }
        Ok(Arc::new(self))
    }
}
