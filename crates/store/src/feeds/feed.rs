use std::time::Duration;

use mannerly_formats::urls;
use mannerly_policy::connectivity::NetworkWait;
use mannerly_policy::failure_causes::KnownCauses;
use mannerly_policy::identity::StableHash;
use mannerly_policy::presence::Presence;
use mannerly_policy::refresh::ExtraChecks;
use mannerly_policy::routes::Preference;
use mannerly_policy::schedule::{Audience, Posts, ScheduleFacts};
use mannerly_policy::websub::HubOffer;
use mannerly_policy::{Note, Site, Time};
use serde::{Deserialize, Serialize};
use url::Url;

use super::FeedId;
use crate::Result;
use crate::entries::LogPosition;
use crate::readers::ReaderId;
use crate::sql::{AsJson, FromRow, SqlRow, from_row, json_column};

/// A feed's row. It has no `Debug`, since its URL may hold credentials.
#[derive(Clone, PartialEq)]
pub struct Feed {
    pub id: FeedId,
    pub url: Url,
    pub access: FeedAccess,
    pub site: Site,
    pub mirror_secret: String,
    pub last_document: LastDocument,
    /// Grows with each change to the title or the entries.
    pub version: u64,
    pub presence: Presence,
    /// Of its failures since the last good check.
    pub known_causes: KnownCauses,
    /// Why its last check brought no feed. It may quote the URL, key included.
    pub last_error: Option<Note>,
    /// A merged feed is not fetched. It keeps its entries for those who followed it.
    pub merged: Option<MergedInto>,
    pub predecessors: Vec<Predecessor>,
    /// Since when a private feed has had no subscriber.
    pub abandoned: Option<Time>,
    /// Its last subscriber then.
    pub abandoned_by: Option<ReaderId>,
    pub preferred_route: Preference,
    pub facts: ScheduleFacts,
    pub extra_checks: ExtraChecks,
    /// The time between its checks. Overdue feeds are ranked by it, and `None` goes first.
    pub interval: Option<Duration>,
    pub due: Option<Time>,
}

/// What, besides its URL, sets a private feed apart. Two feeds are one only if they agree in this
/// as well as in their URL, login included.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct FeedAccess {
    pub headers: Headers,
    /// The reader who asked for a feed of their own.
    pub owner: Option<ReaderId>,
}

/// Names in lower case and in order, so that equal sets are equal. They are credentials, and so
/// have no `Debug`.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Headers(Vec<(String, String)>);

/// Posts that are still missing, since an older page of the feed failed for now.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct OpenGap {
    /// The entries from before the gap have ids up to here.
    pub after: LogPosition,
    pub failures: u32,
}

/// What the last good check saw.
#[derive(Clone, Default, PartialEq)]
pub struct LastDocument {
    pub title: Option<String>,
    pub site_url: Option<String>,
    /// Its WebSub hubs and topic.
    pub offer: Option<HubOffer>,
    /// The URL that gave the document and its validators, if that was not the feed's own.
    pub source: Option<Url>,
    /// Where the document says that the feed has moved.
    pub new_url: Option<Url>,
    pub validators: Validators,
    /// `None` until the feed's URL has given a feed. Till then it may be a page that links to one.
    pub body_hash: Option<StableHash>,
    pub body_bytes: u64,
    pub open_gap: Option<OpenGap>,
}

/// For conditional requests, exactly as the server sent them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Validators {
    pub etag: Option<Vec<u8>>,
    pub last_modified: Option<Vec<u8>>,
}

/// Which feed a merged one became, and when.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MergedInto {
    pub into: FeedId,
    pub at: LogPosition,
}

/// A feed whose readers from before a position may have had the posts of another feed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Predecessor {
    pub feed: FeedId,
    pub until: LogPosition,
}

impl Feed {
    /// A feed that is not stored yet.
    pub fn new(url: Url, access: FeedAccess, site: Site, mirror_secret: String, now: Time) -> Self {
        Self {
            id: FeedId::default(),
            url,
            access,
            site,
            mirror_secret,
            last_document: LastDocument::default(),
            version: 0,
            presence: Presence::Present,
            known_causes: KnownCauses::default(),
            last_error: None,
            merged: None,
            predecessors: Vec::new(),
            abandoned: None,
            abandoned_by: None,
            preferred_route: None,
            facts: ScheduleFacts::new(now),
            extra_checks: ExtraChecks::default(),
            interval: None,
            due: None,
        }
    }

    pub fn is_private(&self) -> bool {
        urls::has_login(&self.url) || !self.access.is_open()
    }

    /// Whether it has neither moved nor merged since it was fetched from `url`.
    pub fn is_still_at(&self, url: &Url) -> bool {
        self.merged.is_none() && self.url == *url
    }

    /// A long document's first entries are stored before the feed counts as fetched.
    pub fn may_have_entries(&self) -> bool {
        self.facts.fetched || self.version > 0
    }

    /// The URL that its validators belong to.
    pub fn source(&self) -> &Url {
        self.last_document.source.as_ref().unwrap_or(&self.url)
    }

    /// By its id, and so without its credentials. A private feed is only for the reader who left it.
    pub fn may_be_followed_by(&self, reader: Option<ReaderId>) -> bool {
        !self.is_private() || (reader.is_some() && self.abandoned_by == reader)
    }

    pub fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default()
    }
}

impl FeedAccess {
    pub fn is_open(&self) -> bool {
        *self == Self::default()
    }
}

impl Headers {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub(super) fn stored(&self) -> Option<AsJson<&Self>> {
        if self.is_empty() { None } else { Some(AsJson(self)) }
    }
}

impl FromIterator<(String, String)> for Headers {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(headers: I) -> Self {
        let lower = |(name, value): (String, String)| (name.to_ascii_lowercase(), value);
        let mut headers: Vec<_> = headers.into_iter().map(lower).collect();
        headers.sort();
        Self(headers)
    }
}

pub(super) const SELECT: &str = "
    SELECT id, url, headers, owner_id, site, mirror_secret, feeds.title, site_url, offer, source_url,
        new_url, etag, last_modified, body_hash, body_bytes, open_gap, version, missing_since, gone,
        merged_into, merged_at, predecessors, abandoned_at, abandoned_by, subscribers,
        active_readers, plan_interval, boosted, readers_stale_at, recent_posts, last_post_at,
        posts_stale_at, added_at, fetched, checked_at, failures, pushed_until, opted_out,
        outage_since, put_off_at, asked_at, extra_check_at, check_interval, due_at, preferred_route,
        known_causes, last_error
    FROM feeds";

json_column!(HubOffer);
json_column!(OpenGap);
from_row!(Validators: etag, last_modified);
from_row!(LastDocument: title, site_url, offer, source, new_url, validators, body_hash, body_bytes, open_gap);
from_row!(Audience: subscribers, active, max_interval, boosted, stale_at);
from_row!(ExtraChecks: due, last_start);
from_row!(Posts: recent, last, stale_at);

impl FromRow for ScheduleFacts {
    fn from_row(row: &mut SqlRow) -> Result<Self> {
        Ok(Self {
            audience: row.take()?,
            posts: row.take()?,
            added: row.take()?,
            fetched: row.take()?,
            last_check: row.take()?,
            failures: row.take()?,
            pushed_until: row.take()?,
            opted_out: row.take()?,
            network_wait: match row.take()? {
                (Some(outage_since), Some(put_off_at)) => {
                    Some(NetworkWait { outage_since, put_off_at })
                }
                _ => None,
            },
        })
    }
}

impl FromRow for FeedAccess {
    fn from_row(row: &mut SqlRow) -> Result<Self> {
        let headers = row.take::<Option<AsJson<_>>>()?.map(|json| json.0);
        Ok(Self { headers: headers.unwrap_or_default(), owner: row.take()? })
    }
}

impl FromRow for Feed {
    fn from_row(row: &mut SqlRow) -> Result<Self> {
        Ok(Self {
            id: row.take()?,
            url: row.take()?,
            access: row.take()?,
            site: row.take()?,
            mirror_secret: row.take()?,
            last_document: row.take()?,
            version: row.take()?,
            presence: match row.take()? {
                (None, _) => Presence::Present,
                (Some(since), false) => Presence::Missing { since },
                (Some(since), true) => Presence::Gone { since },
            },
            merged: match row.take()? {
                (Some(into), Some(at)) => Some(MergedInto { into, at }),
                _ => None,
            },
            predecessors: row.take::<Option<AsJson<_>>>()?.map_or_else(Vec::new, |json| json.0),
            abandoned: row.take()?,
            abandoned_by: row.take()?,
            facts: row.take()?,
            extra_checks: row.take()?,
            interval: row.take()?,
            due: row.take()?,
            preferred_route: row.take::<Option<AsJson<_>>>()?.map(|json| json.0),
            known_causes: row.take::<Option<AsJson<_>>>()?.map(|json| json.0).unwrap_or_default(),
            last_error: row.take()?,
        })
    }
}
