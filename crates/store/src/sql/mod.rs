//! The thin layer that lets a query be written once for every backend.

mod row;
#[cfg(test)]
mod tests;
mod value;

pub(crate) use row::{Columns, FromRow, Row};
pub(crate) use value::{
    FromValue, Json, Kind, OfKind, ToValue, Value, id_type, text_column, value_column,
};

use crate::backend::Connection;
use crate::{Error, Result};

/// The values of `?1`, `?2` and so on.
pub(crate) type Params<'a> = &'a [&'a dyn ToValue];

/// The values as every backend stores them. PostgreSQL's text cannot hold NUL, so none does.
pub(crate) fn bound(params: Params<'_>) -> impl ExactSizeIterator<Item = Value<'_>> {
    params.iter().map(|param| match param.to_value() {
        Value::Text(text) if text.contains('\0') => {
            Value::Text(text.replace('\0', "\u{fffd}").into())
        }
        value => value,
    })
}

macro_rules! params {
    ($($value:expr),* $(,)?) => { &[$(&$value as &dyn $crate::sql::ToValue),*] };
}
pub(crate) use params;

/// An open transaction. Only this crate can run SQL on it.
pub struct Tx<'a>(pub(crate) &'a dyn Connection);

impl Tx<'_> {
    /// Returns how many rows it changed.
    pub(crate) fn execute(&self, sql: &str, params: Params) -> Result<u64> {
        self.0.execute(sql, params)
    }

    pub(crate) fn each<T: FromRow>(
        &self,
        sql: &str,
        params: Params,
        mut visit: impl FnMut(T),
    ) -> Result<()> {
        self.0
            .query(sql, params, &mut |columns| T::from_row(&mut Row::new(columns)).map(&mut visit))
    }

    pub(crate) fn all<T: FromRow>(&self, sql: &str, params: Params) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.each(sql, params, |row| rows.push(row))?;
        Ok(rows)
    }

    pub(crate) fn optional<T: FromRow>(&self, sql: &str, params: Params) -> Result<Option<T>> {
        let mut found = None;
        self.each(sql, params, |row| found = Some(row))?;
        Ok(found)
    }

    pub(crate) fn one<T: FromRow>(&self, sql: &str, params: Params) -> Result<T> {
        self.optional(sql, params)?.ok_or_else(|| Error::Other(format!("no row from: {sql}")))
    }
}
