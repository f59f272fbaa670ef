use super::{FromValue, Value};
use crate::{Error, Result};

/// One row of a result, as a backend holds it.
pub(crate) trait RawRow {
    fn column(&self, index: usize) -> Result<Value<'_>>;
}

/// Hands out a row's columns from left to right.
pub(crate) struct SqlRow<'a> {
    columns: &'a dyn RawRow,
    next: usize,
}

impl<'a> SqlRow<'a> {
    pub(super) fn new(columns: &'a dyn RawRow) -> Self {
        Self { columns, next: 0 }
    }

    /// Takes one column for a value, or several for a struct or tuple.
    pub(crate) fn take<T: FromRow>(&mut self) -> Result<T> {
        T::from_row(self)
    }
}

pub(crate) trait FromRow: Sized {
    fn from_row(row: &mut SqlRow) -> Result<Self>;
}

impl<T: FromValue> FromRow for T {
    fn from_row(row: &mut SqlRow) -> Result<Self> {
        let index = row.next;
        row.next += 1;
        T::from_value(row.columns.column(index)?).ok_or_else(|| {
            Error::Damaged(format!("column {index} holds no {}", std::any::type_name::<T>()))
        })
    }
}

/// Reads these fields of a struct from a row's columns, in this order.
macro_rules! from_row {
    ($type:ty: $($field:ident),+) => {
        impl $crate::sql::FromRow for $type {
            fn from_row(row: &mut $crate::sql::SqlRow) -> $crate::Result<Self> {
                Ok(Self { $($field: row.take()?),+ })
            }
        }
    };
}
pub(crate) use from_row;

macro_rules! tuple_from_row {
    ($($name:ident),+) => {
        impl<$($name: FromRow),+> FromRow for ($($name,)+) {
            fn from_row(row: &mut SqlRow) -> Result<Self> {
                Ok(($(row.take::<$name>()?,)+))
            }
        }
    };
}

tuple_from_row!(A, B);
tuple_from_row!(A, B, C);
tuple_from_row!(A, B, C, D);
