//! The thin layer that lets a query be written once for every backend.

mod backend;
mod row;
mod rows;
mod sets;
#[cfg(test)]
mod tests;
mod tx;
mod value;

pub(crate) use backend::{Backend, Dialect, TxMode, Visitor, is_ours};
pub(crate) use row::{FromRow, RawRow, SqlRow, from_row};
pub(crate) use rows::Rows;
pub use tx::Tx;
pub(crate) use tx::transaction;
pub(crate) use value::{
    AsJson, FromValue, Packed, Param, ToValue, Value, ValueKind, id_type, json, json_column,
    packed, text_column, value_column,
};

/// The values of `?1`, `?2` and so on.
pub(crate) type Params<'a> = &'a [&'a dyn Param];

/// The values as every backend stores them. PostgreSQL's text cannot hold NUL, so none does.
pub(crate) fn to_values(params: Params<'_>) -> impl ExactSizeIterator<Item = Value<'_>> {
    params.iter().map(|param| match param.value() {
        Value::Text(text) if memchr::memchr(0, text.as_bytes()).is_some() => {
            Value::Text(text.replace('\0', "\u{fffd}").into())
        }
        value => value,
    })
}

macro_rules! params {
    ($($value:expr),* $(,)?) => { &[$(&$value as &dyn $crate::sql::Param),*] };
}
pub(crate) use params;
