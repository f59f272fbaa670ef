//! Crawls that the service repeats.

use std::borrow::Cow;
use std::num::NonZeroU32;
use std::time::Duration;

use mannerly_formats::urls;
use mannerly_policy::crawl::recurrence::Turn;
use mannerly_policy::{Note, SECOND, Time};
use mannerly_store::crawls::schedules::{self, ScheduleId};
use mannerly_store::crawls::{self, CrawlId, removal, retention};
use mannerly_store::{self as store, Tx};
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::openapi::schema::SchemaType;
use utoipa::openapi::{Object, RefOr, Schema, Type};
use utoipa::{PartialSchema, ToSchema};

use super::enqueue::{queue_again, queue_new};
use super::{CrawlOptions, Crawls};
use crate::{Error, Result};

type ScheduleRow = schedules::StoredSchedule<CrawlOptions>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NewSchedule {
    #[serde(with = "humantime_serde")]
    pub every: Duration,
    /// How many of its crawls are kept; `None` for all.
    #[serde(default = "NewSchedule::usual_keep")]
    pub keep: Option<NonZeroU32>,
    #[serde(flatten)]
    pub options: CrawlOptions,
}

impl NewSchedule {
    pub fn usual_keep() -> Option<NonZeroU32> {
        NonZeroU32::new(30)
    }

    fn check(&self) -> Result<()> {
        self.options.check_for_service()?;
        if self.every < SECOND {
            let message = "`every` is shorter than a second; write one like 24h";
            return Err(Error::Invalid(Note::new("bad_interval", message)));
        }
        Ok(())
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = CrawlScheduleChange)]
pub struct KeepChange {
    /// How many of its last crawls are kept; null for all.
    // Left out, it is an error and not null.
    #[serde(deserialize_with = "Option::deserialize")]
    #[schema(value_type = Option<u32>, minimum = 1, required)]
    pub keep: Option<NonZeroU32>,
}

/// The derived schema would join the options with `allOf`, and they allow no further field.
impl PartialSchema for NewSchedule {
    fn schema() -> RefOr<Schema> {
        let mut schema = CrawlOptions::schema();
        if let RefOr::T(Schema::Object(object)) = &mut schema {
            let every = Object::builder().schema_type(Type::String).examples(["24h"]);
            object.description = Some("A crawl's options, and how often it starts.".to_owned());
            object.properties.insert("every".to_owned(), every.into());
            let keep = Object::builder()
                .schema_type(SchemaType::from_iter([Type::Integer, Type::Null]))
                .minimum(Some(1))
                .default(Self::usual_keep().map(|keep| keep.get().into()))
                .description(Some("How many of its last crawls are kept; null for all."));
            object.properties.insert("keep".to_owned(), keep.into());
            object.required.push("every".to_owned());
        }
        schema
    }
}

impl ToSchema for NewSchedule {
    fn name() -> Cow<'static, str> {
        "NewCrawlSchedule".into()
    }

    fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
        CrawlOptions::schemas(schemas);
    }
}

/// Its other options are not shown, since they may hold credentials.
#[derive(Serialize, ToSchema)]
pub struct CrawlSchedule {
    pub id: ScheduleId,
    /// Without its credentials.
    pub url: String,
    #[serde(with = "humantime_serde")]
    #[schema(value_type = String, example = "1day")]
    pub every: Duration,
    pub every_seconds: u64,
    pub next_crawl: Time,
    pub last_crawl: Option<CrawlId>,
    /// How often the last crawl was resumed after it gave up or found the site down.
    pub resumes: u32,
    /// How many of its last crawls are kept, while older ones are removed; null for all.
    pub keep: Option<u32>,
    #[serde(skip)]
    pub options: CrawlOptions,
}

impl From<ScheduleRow> for CrawlSchedule {
    fn from(ScheduleRow { id, options, recurrence, crawl, keep, .. }: ScheduleRow) -> Self {
        let url = options.typed_url().map(urls::without_credentials);
        Self {
            id,
            url: url.as_ref().map_or("", Url::as_str).to_owned(),
            every: recurrence.every,
            every_seconds: recurrence.every.as_secs(),
            next_crawl: recurrence.next,
            last_crawl: crawl,
            resumes: recurrence.resumes,
            keep,
            options,
        }
    }
}

impl Crawls {
    /// Its first crawl is queued at once.
    pub async fn add_schedule(&self, new: NewSchedule) -> Result<CrawlSchedule> {
        new.check()?;
        let crawls = self.clone();
        let id = self.store.write(move |tx| crawls.insert_schedule(tx, &new)).await?;
        self.schedule(id).await
    }

    /// As [`Crawls::add_schedule`], unless one repeats the same crawl as often. Also says whether
    /// it is new.
    pub async fn ensure_schedule(&self, new: NewSchedule) -> Result<(CrawlSchedule, bool)> {
        new.check()?;
        let crawls = self.clone();
        let ensure = self.store.write(move |tx| {
            let alike: Vec<ScheduleRow> = schedules::with_period(tx, new.every)?;
            let wanted = crawls.comparable(new.options.clone());
            match alike.into_iter().find(|row| crawls.comparable(row.options.clone()) == wanted) {
                Some(row) => Ok((row.id, false)),
                None => Ok((crawls.insert_schedule(tx, &new)?, true)),
            }
        });
        let (id, is_new) = ensure.await?;
        Ok((self.schedule(id).await?, is_new))
    }

    fn insert_schedule(&self, tx: &Tx, new: &NewSchedule) -> store::Result<ScheduleId> {
        let keep = new.keep.map(NonZeroU32::get);
        let id = schedules::insert(tx, &new.options, new.every, self.clock.now(), keep)?;
        self.queue_if_due(tx, id)?;
        Ok(id)
    }

    /// Equal for options that give the same crawl, at whatever pace and however the URL was typed.
    fn comparable(&self, options: CrawlOptions) -> CrawlOptions {
        let url = options.typed_url().map_or_else(|_| options.url.clone(), String::from);
        CrawlOptions {
            url,
            connections: None,
            max_rate: None,
            ..self.config.complete(options, false)
        }
    }

    pub async fn schedule(&self, id: ScheduleId) -> Result<CrawlSchedule> {
        let found: Option<ScheduleRow> = self.store.read(move |tx| schedules::get(tx, id)).await?;
        found.map(Into::into).ok_or_else(|| unknown(id))
    }

    pub async fn schedules(&self, after: ScheduleId, limit: usize) -> Result<Vec<CrawlSchedule>> {
        let page: Vec<ScheduleRow> =
            self.store.read(move |tx| schedules::page(tx, after, limit)).await?;
        Ok(page.into_iter().map(Into::into).collect())
    }

    /// The crawls past the new number are removed at once.
    pub async fn change_schedule(
        &self,
        id: ScheduleId,
        change: KeepChange,
    ) -> Result<CrawlSchedule> {
        let change = self.store.write(move |tx| {
            schedules::set_keep(tx, id, change.keep.map(NonZeroU32::get))?;
            removal::begin(tx, &retention::past_keeping(tx, id)?)
        });
        change.await?;
        self.schedule(id).await
    }

    /// Its crawls stay, and one that is under way continues.
    pub async fn remove_schedule(&self, id: ScheduleId) -> Result<()> {
        let removed = self.store.write(move |tx| schedules::remove(tx, id)).await?;
        if removed { Ok(()) } else { Err(unknown(id)) }
    }

    /// Queues the crawls that are due.
    pub(crate) async fn queue_due_schedules(&self) -> Result<()> {
        let now = self.clock.now();
        let resuming = self.resuming;
        let candidates: Vec<ScheduleRow> =
            self.store.read(move |tx| schedules::candidates(tx, now, resuming.at_most)).await?;
        for ScheduleRow { id, recurrence, latest, .. } in candidates {
            if recurrence.turn(latest, resuming, now).is_some() {
                let crawls = self.clone();
                self.store.write(move |tx| crawls.queue_if_due(tx, id)).await?;
            }
        }
        Ok(())
    }

    /// The crawl and the schedule change in one write, so that no kill doubles or skips a crawl.
    fn queue_if_due(&self, tx: &Tx, id: ScheduleId) -> store::Result<()> {
        let Some(ScheduleRow { options, recurrence, mut crawl, latest, .. }) =
            schedules::get(tx, id)?
        else {
            return Ok(());
        };
        let Some((action, after)) = recurrence.turn(latest, self.resuming, self.clock.now()) else {
            return Ok(());
        };
        if matches!(action, Turn::Resume)
            && let Some(last) = crawl
            && let Some(last) = crawls::get(tx, last)?
        {
            queue_again(tx, &last)?;
        } else {
            match self.new_crawl(options) {
                Ok(new) => {
                    let queued = queue_new(tx, &new)?;
                    schedules::adopt(tx, id, queued)?;
                    crawl = Some(queued);
                }
                Err(error) => tracing::warn!(schedule = id.0, %error, "scheduled crawl skipped"),
            }
        }
        schedules::advance(tx, id, after, crawl)
    }
}

fn unknown(id: ScheduleId) -> Error {
    Error::NotFound(Note::new("no_such_schedule", format!("there is no crawl schedule {id}")))
}
