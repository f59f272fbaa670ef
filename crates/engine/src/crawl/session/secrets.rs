//! What a crawl signs in with, from its options, a cookie file and the environment.
//!
//! No error quotes a value.

use std::env::{self, VarError};
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use mannerly_formats::cookie_file::{self, FileCookie};
use mannerly_formats::form::Field;
use mannerly_formats::urls;
use mannerly_policy::{Note, Site, Time};
use url::Url;

use super::login::Login;
use crate::{Error, Result};

const FROM_ENVIRONMENT: &str = "env:";
/// A file with more hosts is a whole browser's, and they are nobody's business.
const MOST_HOSTS_NAMED: usize = 3;

/// As a crawl stores them: they name variables and a file, and hold nothing of those.
pub(in crate::crawl) struct SignInOptions<'a> {
    pub start_url: Url,
    pub login: Option<&'a str>,
    pub fields: &'a [String],
    pub cookie_file: Option<&'a Path>,
}

/// Read anew for each run of a crawl, and never stored.
pub(in crate::crawl) struct Secrets {
    pub(super) site: Site,
    pub(super) login: Option<Login>,
    pub(super) cookie_file: Option<PathBuf>,
    /// The file's live ones for the site.
    pub(super) cookies: Vec<FileCookie>,
}

impl SignInOptions<'_> {
    /// A service must not hand its own environment or files to whoever can ask for a crawl.
    pub fn check_for_service(&self) -> Result<()> {
        let fields = self.login()?.map(|login| login.fields).unwrap_or_default();
        if fields.iter().any(|field| field.value.starts_with(FROM_ENVIRONMENT)) {
            return Err(invalid_login(
                "only `mannerly crawl` and `mannerly crawls resume` read a login field from the \
                 environment; use those commands, or give the value itself in place of env:NAME",
            ));
        }
        if self.cookie_file.is_some() {
            return Err(invalid_login(
                "this crawl signs in by a cookie file, which only commands read; go on with \
                 `mannerly crawls resume`",
            ));
        }
        Ok(())
    }

    pub fn read_for_service(&self, now: Time) -> Result<Option<Secrets>> {
        self.check_for_service()?;
        self.read(now)
    }

    /// `None` for a crawl that does not sign in.
    pub fn read(&self, now: Time) -> Result<Option<Secrets>> {
        let mut login = self.login()?;
        let wants_session = login.is_some() || self.cookie_file.is_some();
        let Some(site) = Site::of(&self.start_url).filter(|_| wants_session) else {
            return Ok(None);
        };
        for field in login.iter_mut().flat_map(|login| &mut login.fields) {
            if let Some(variable) = field.value.strip_prefix(FROM_ENVIRONMENT) {
                field.value = from_environment(variable, &field.name)?;
            }
        }
        let cookies = match self.cookie_file {
            Some(path) => live_cookies(path, &site, now)?,
            None => Vec::new(),
        };
        Ok(Some(Secrets {
            site,
            login,
            cookie_file: self.cookie_file.map(Path::to_owned),
            cookies,
        }))
    }

    /// With each `env:NAME` as it was given.
    fn login(&self) -> Result<Option<Login>> {
        let typed = match (self.login, self.fields) {
            (None, []) => return Ok(None),
            (None, _) => {
                return Err(invalid_login("--login-field needs --login, with the form's URL"));
            }
            (Some(_), []) => {
                return Err(invalid_login(
                    "--login needs a --login-field NAME=VALUE for each field to fill in",
                ));
            }
            (Some(typed), _) => typed.trim(),
        };
        let mut url = match self.start_url.join(typed) {
            Ok(on_site) if typed.starts_with('/') => urls::without_credentials(on_site),
            _ => urls::parse_typed_whole(typed)
                .map_err(|error| invalid_login(format!("--login is no URL: {error}")))?,
        };
        url.set_fragment(None);
        let field = |(number, text): (u32, &String)| match text.split_once('=') {
            Some((name, value)) if !name.trim().is_empty() => {
                Ok(Field { name: name.trim().to_owned(), value: value.to_owned() })
            }
            _ => Err(invalid_login(format!(
                "login field number {number} is not of the form NAME=VALUE"
            ))),
        };
        let fields = (1..).zip(self.fields).map(field).collect::<Result<_>>()?;
        Ok(Some(Login { url, fields }))
    }
}

impl Secrets {
    pub fn values(&self) -> impl Iterator<Item = &str> {
        let fields = self.login.iter().flat_map(|login| &login.fields);
        let of_fields = fields.map(|field| field.value.as_str());
        of_fields.chain(self.cookies.iter().map(|cookie| cookie.value.as_str()))
    }
}

/// CI servers give an empty value for a secret that they lack, and it would cost a wrong password.
fn from_environment(variable: &str, field: &str) -> Result<String> {
    let fault = match env::var(variable) {
        // Nobody can type a line break into a form, but files of secrets end with one.
        Ok(value) if !value.trim().is_empty() => {
            return Ok(value.trim_end_matches(['\r', '\n']).to_owned());
        }
        Ok(_) => "is empty",
        Err(VarError::NotPresent) => "is not set",
        Err(VarError::NotUnicode(_)) => "is not UTF-8",
    };
    Err(invalid_login(format!(
        "the environment variable {variable} {fault}; export it with the value of the login field \
         {field}"
    )))
}

fn live_cookies(path: &Path, site: &Site, now: Time) -> Result<Vec<FileCookie>> {
    let name = path.display();
    let invalid = |message| Error::Invalid(Note::new("bad_cookie_file", message));
    let unreadable =
        |cause: String| invalid(format!("cannot read the cookie file {name}: {cause}"));
    let bytes = fs::read(path).map_err(|cause| unreadable(cause.to_string()))?;
    let all = cookie_file::parse(&bytes).map_err(|cause| unreadable(cause.to_string()))?;

    let is_of_site =
        |cookie: &FileCookie| cookie.host.to_string().parse().ok().as_ref() == Some(site);
    let (mut cookies, others): (Vec<_>, Vec<_>) = all.into_iter().partition(is_of_site);
    if cookies.is_empty() {
        let hosts: Vec<_> = others.iter().map(|cookie| &cookie.host).unique().collect();
        let instead = match hosts.len() {
            1..=MOST_HOSTS_NAMED => format!(", only for {}", hosts.iter().join(", ")),
            _ => String::new(),
        };
        return Err(invalid(format!(
            "the cookie file {name} has no cookie for {site}{instead}; sign in there, and export \
             it again"
        )));
    }
    cookies.retain(|cookie| cookie.expires.is_none_or(|time| time > now.unix_seconds()));
    if cookies.is_empty() {
        return Err(invalid(format!(
            "every cookie for {site} in the cookie file {name} has expired; sign in there, and \
             export it again"
        )));
    }
    Ok(cookies)
}

fn invalid_login(message: impl Into<String>) -> Error {
    Error::Invalid(Note::new("bad_login", message))
}
