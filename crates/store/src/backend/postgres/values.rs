//! [`Value`]s on the wire.

use std::error::Error;

use bytes::BytesMut;
use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};

use crate::sql::{RawRow, Value, ValueKind};

type Converted<T> = Result<T, Box<dyn Error + Send + Sync>>;

pub(super) fn parameter_type(kind: ValueKind) -> Type {
    match kind {
        ValueKind::Integer => Type::INT8,
        ValueKind::Real => Type::FLOAT8,
        ValueKind::Text => Type::TEXT,
        ValueKind::Blob => Type::BYTEA,
    }
}

pub(super) fn array_type(kind: ValueKind) -> Type {
    match kind {
        ValueKind::Integer => Type::INT8_ARRAY,
        ValueKind::Real => Type::FLOAT8_ARRAY,
        ValueKind::Text => Type::TEXT_ARRAY,
        ValueKind::Blob => Type::BYTEA_ARRAY,
    }
}

impl ToSql for Value<'_> {
    fn to_sql(&self, wanted: &Type, out: &mut BytesMut) -> Converted<IsNull> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            Self::Integer(number) => number.to_sql_checked(wanted, out),
            Self::Real(number) => number.to_sql_checked(wanted, out),
            Self::Text(text) => text.to_sql_checked(wanted, out),
            Self::Blob(bytes) => bytes.to_sql_checked(wanted, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl<'a> FromSql<'a> for Value<'a> {
    fn from_sql(found: &Type, raw: &'a [u8]) -> Converted<Self> {
        Ok(match *found {
            Type::INT8 => Self::Integer(i64::from_sql(found, raw)?),
            Type::INT4 => Self::Integer(i32::from_sql(found, raw)?.into()),
            Type::BOOL => Self::Integer(bool::from_sql(found, raw)?.into()),
            Type::FLOAT8 => Self::Real(f64::from_sql(found, raw)?),
            Type::TEXT | Type::NAME => Self::Text(<&str>::from_sql(found, raw)?.into()),
            Type::BYTEA => Self::Blob(raw.into()),
            _ => return Err(format!("{found} needs a cast").into()),
        })
    }

    fn from_sql_null(_: &Type) -> Converted<Self> {
        Ok(Self::Null)
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

impl RawRow for tokio_postgres::Row {
    fn column(&self, index: usize) -> crate::Result<Value<'_>> {
        Ok(self.try_get(index)?)
    }
}
