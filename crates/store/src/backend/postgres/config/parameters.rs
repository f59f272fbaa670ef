//! The parameters in force: the connection string's, then its service's, then the variables'.

use std::collections::BTreeMap;

use super::environment::ClientEnvironment;
use super::keywords::WITH_A_VARIABLE;
use super::service;
use super::syntax::Pairs;
use crate::connection_string::{has_password_keyword, may_hold_password};

pub(super) struct ConnectionParameters(BTreeMap<String, String>);

impl ConnectionParameters {
    pub(super) fn gather(written: Pairs, environment: &ClientEnvironment) -> Result<Self, String> {
        let written = Self::checked(written)?;
        let variables = Self::checked(WITH_A_VARIABLE.iter().filter_map(|&(keyword, name)| {
            Some((keyword.to_owned(), environment.variables.get(name)?.clone()))
        }))?;
        let either = |keyword| written.get(keyword).or_else(|| variables.get(keyword));
        let service = Self::checked(match either("service") {
            Some(name) => service::find(name, either("servicefile"), environment)?,
            None => Pairs::new(),
        })?;
        Ok(Self([variables, service, written].into_iter().flat_map(|source| source.0).collect()))
    }

    /// Messages quote values, so a password that has strayed into one must get no further.
    fn checked(pairs: impl IntoIterator<Item = (String, String)>) -> Result<Self, String> {
        let mut values = BTreeMap::from_iter(pairs);
        for (keyword, value) in &values {
            let has_strayed = match keyword.as_str() {
                "password" | "sslpassword" => false,
                "dbname" | "host" | "service" | "user" => may_hold_password(value),
                _ => has_password_keyword(value),
            };
            if has_strayed {
                return Err(format!(
                    "its {keyword} seems to hold a password; \
                     parameters are joined with `&` in a URL, and else with spaces"
                ));
            }
        }
        // The old spelling of `sslmode=require`.
        if values.remove("requiressl").is_some_and(|value| value.starts_with('1')) {
            values.entry("sslmode".to_owned()).or_insert_with(|| "require".to_owned());
        }
        Ok(Self(values))
    }

    /// An empty value stands for the default, and hides the sources below it.
    pub(super) fn get(&self, keyword: &str) -> Option<&str> {
        self.as_written(keyword).filter(|value| !value.is_empty())
    }

    pub(super) fn as_written(&self, keyword: &str) -> Option<&str> {
        self.0.get(keyword).map(String::as_str)
    }

    pub(super) fn list(&self, keyword: &str) -> Vec<&str> {
        self.get(keyword).map_or_else(Vec::new, |list| list.split(',').collect())
    }

    /// Refuses what asks for a protection that the driver cannot give.
    pub(super) fn check_demands(&self) -> Result<(), &'static str> {
        let is_one_of = |keyword, harmless: &[&str]| {
            self.get(keyword).is_none_or(|value| harmless.contains(&value))
        };
        // Channel binding exists only in SCRAM, so to require it rules out every other method.
        let methods = self.list("require_auth");
        let is_login_as_required = methods.is_empty()
            || (self.get("channel_binding") == Some("require")
                && methods.contains(&"scram-sha-256"));

        if !is_one_of("gssencmode", &["disable", "prefer"]) {
            Err("GSSAPI encryption is not supported, so gssencmode is disable or prefer; \
                 encrypt with sslmode=verify-full")
        } else if !is_login_as_required {
            Err("require_auth is supported only as scram-sha-256, with channel_binding=require")
        } else if !is_one_of("sslcertmode", &["disable", "allow"]) {
            Err("sslcertmode is disable or allow; require is not supported")
        } else if !is_one_of("min_protocol_version", &["3.0"]) {
            Err("min_protocol_version can only be 3.0")
        } else if !is_one_of("replication", &["0", "false", "no", "off"]) {
            Err("a replication connection cannot be used; leave replication out")
        } else {
            Ok(())
        }
    }
}
