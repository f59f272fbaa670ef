//! Reading the `[crawl]` section of the configuration.

use std::fmt;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use mannerly_policy::audit::{FailOn, plain_name};
use mannerly_policy::crawl::Bounds;
use serde::de::{self, DeserializeOwned, DeserializeSeed, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::{Table, Value};

use super::{CrawlOptions, LocalOptions};

/// Those that are no fields of [`CrawlOptions`].
const OTHER_KEYS: [&str; 6] = ["base_url", "cookies", "warc", "baseline", "report", "limits"];

/// The flags of `crawl` in snake case, and the limits of every crawl.
#[derive(Clone, Default)]
pub struct CrawlConfig {
    /// Its `url` is empty unless the section names one.
    pub options: CrawlOptions,
    pub limits: Bounds,
    pub(super) local: LocalOptions,
    pub baseline: Option<PathBuf>,
    pub reports: Vec<PathBuf>,
    /// Where a `url` that names a folder starts.
    pub folder: PathBuf,
}

impl CrawlConfig {
    pub(crate) fn start_paths_at(&mut self, folder: &Path) {
        // Findings name their files by this path, so the shorter is the better.
        let here = std::env::current_dir().unwrap_or_default();
        self.folder = folder.strip_prefix(here).unwrap_or(folder).to_owned();
        let single = [&mut self.local.cookies, &mut self.local.warc, &mut self.baseline];
        for path in single.into_iter().flatten().chain(&mut self.reports) {
            *path = self.folder.join(&*path);
        }
    }

    /// Unlike a crawl's own number, this one gives way to a site's setting.
    pub fn connections(&self) -> Option<NonZeroU32> {
        self.options.connections
    }

    /// The first key that is set and holds credentials.
    pub(super) fn credentials_key(&self) -> Option<&'static str> {
        let keys = [
            ("header", !self.options.header.is_empty()),
            ("cookies", self.local.cookies.is_some()),
            ("login", self.options.login.is_some()),
            ("login_field", !self.options.login_field.is_empty()),
        ];
        keys.into_iter().find(|&(_, is_set)| is_set).map(|(key, _)| key)
    }
}

/// It may hold credentials.
impl fmt::Debug for CrawlConfig {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("CrawlConfig").finish_non_exhaustive()
    }
}

impl<'de> Deserialize<'de> for CrawlConfig {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(Section::default())
    }
}

/// Reads one key at a time, so that an error has its key and its line.
#[derive(Default)]
struct Section {
    config: CrawlConfig,
    /// The keys so far that are fields of [`CrawlOptions`].
    options: Table,
}

impl<'de> Visitor<'de> for Section {
    type Value = CrawlConfig;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a table of a crawl's options")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> Result<CrawlConfig, M::Error> {
        while let Some(key) = map.next_key::<String>()? {
            if key == "limits" {
                self.config.limits = map.next_value()?;
            } else {
                map.next_value_seed(ValueOf { key, section: &mut self })?;
            }
        }
        if let Some(key) = self.config.credentials_key()
            && self.config.options.url.is_empty()
        {
            return Err(de::Error::custom(format!(
                "`{key}` needs a `url` beside it in [crawl], so that it goes to no other site"
            )));
        }
        Ok(self.config)
    }
}

struct ValueOf<'a> {
    key: String,
    section: &'a mut Section,
}

impl<'de> DeserializeSeed<'de> for ValueOf<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        let Self { key, section } = self;
        let keys = known_keys();
        if !keys.contains(&key) {
            let keys = keys.iter().map(|key| format!("`{key}`")).join(", ");
            return Err(de::Error::custom(format!(
                "unknown field `{key}`, expected one of {keys}"
            )));
        }
        let set = section.set(&key, Value::deserialize(from)?);
        set.map_err(|cause| de::Error::custom(format!("`{key}` is wrong: {cause}")))
    }
}

impl Section {
    fn set(&mut self, key: &str, value: Value) -> Result<(), String> {
        let CrawlConfig { local, baseline, reports, .. } = &mut self.config;
        match key {
            "base_url" => local.base_url = Some(url(value)?),
            "cookies" => local.cookies = Some(read(value)?),
            "warc" => local.warc = Some(read(value)?),
            "baseline" => *baseline = Some(read(value)?),
            "report" => *reports = read(as_list(value))?,
            "skip" => self.set_option(key, names(value)?.into())?,
            "fail_on" => {
                let names = names(value)?;
                for name in &names {
                    name.parse::<FailOn>()?;
                }
                self.set_option(key, names.into())?;
            }
            _ => self.set_option(key, value)?,
        }
        Ok(())
    }

    /// The keys before it were sound, so any error is this one's.
    fn set_option(&mut self, key: &str, value: Value) -> Result<(), String> {
        self.options.entry("url").or_insert("".into());
        self.options.insert(key.to_owned(), value);
        self.config.options = read(self.options.clone().into())?;
        // The start and the sign-in can be judged only with the command's own flags.
        let alone = CrawlOptions {
            url: "https://example.org/".to_owned(),
            login: None,
            login_field: Vec::new(),
            ..self.config.options.clone()
        };
        alone.check().map(drop).map_err(|error| error.to_string())
    }
}

fn known_keys() -> Vec<String> {
    let options = serde_json::to_value(CrawlOptions::default()).unwrap_or_default();
    let fields = options.as_object().into_iter().flat_map(|fields| fields.keys().cloned());
    fields.chain(OTHER_KEYS.map(str::to_owned)).collect()
}

fn read<T: DeserializeOwned>(value: Value) -> Result<T, String> {
    value.try_into().map_err(|error: toml::de::Error| error.message().to_owned())
}

fn url(value: Value) -> Result<String, String> {
    let text: String = read(value)?;
    mannerly_formats::urls::parse_typed_whole(&text).map_err(|error| error.to_string())?;
    Ok(text)
}

fn as_list(value: Value) -> Value {
    if value.is_array() { value } else { Value::Array(vec![value]) }
}

/// As the flags take them: in any case, and also with commas between them.
fn names(value: Value) -> Result<Vec<String>, String> {
    let lists: Vec<String> = read(as_list(value))?;
    Ok(lists.iter().flat_map(|list| list.split(',')).map(plain_name).collect())
}
