//! Lists, a page at a time.

use std::fmt::Display;
use std::num::NonZeroU32;
use std::str::FromStr;

use mannerly_engine::crawl::Part;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::extract::{Json, invalid_query};
use crate::problem::Result;

const DEFAULT_LIMIT: usize = 100;
const MAX_LIMIT: usize = 1000;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// The `next` of the page before.
    after: Option<String>,
    /// The most items to give: 100 by default. A number above 1000 counts as 1000.
    #[param(value_type = Option<i64>, minimum = 1, maximum = 4294967295u32)]
    limit: Option<NonZeroU32>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = List)]
pub struct Paged<T> {
    items: Vec<T>,
    /// Where to resume, also after the last page and after an empty one.
    next: String,
    has_more: bool,
}

impl Paging {
    /// `read` gives at most so many items after a cursor, and `cursor` gives an item's own.
    pub async fn list<C, T, F>(
        self,
        read: impl FnOnce(C, usize) -> F,
        cursor: impl FnOnce(&T) -> C,
    ) -> Result<Json<Paged<T>>>
    where
        C: Default + FromStr + Display,
        F: Future<Output = mannerly_engine::Result<Vec<T>>>,
    {
        let (after, limit) = self.bounds()?;
        let mut items = read(after, limit + 1).await?;
        let has_more = items.len() > limit;
        items.truncate(limit);
        let next = items.last().map(|last| cursor(last).to_string()).or(self.after);
        Ok(Json(Paged { items, next: next.unwrap_or_else(|| C::default().to_string()), has_more }))
    }

    /// For lists whose items do not show their cursors.
    pub async fn part<T, F>(self, read: impl FnOnce(i64, usize) -> F) -> Result<Json<Paged<T>>>
    where
        F: Future<Output = mannerly_engine::Result<Part<T>>>,
    {
        let (after, limit) = self.bounds()?;
        let Part { items, next, has_more } = read(after, limit).await?;
        Ok(Json(Paged { items, next: next.to_string(), has_more }))
    }

    fn bounds<C: Default + FromStr>(&self) -> Result<(C, usize)> {
        let after = self.after.as_deref().map_or(Ok(C::default()), str::parse);
        let after = after.map_err(|_| invalid_query("after: give the `next` of a page"))?;
        Ok((after, self.limit.map_or(DEFAULT_LIMIT, |limit| limit.get() as usize).min(MAX_LIMIT)))
    }
}
