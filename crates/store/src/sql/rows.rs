//! The parameters of a statement [for many rows](super::sets).

use itertools::Itertools;

use super::{Params, ToValue, Value, ValueKind, to_values};

/// Rows of parameters, all with the same columns.
#[derive(Default)]
pub(crate) struct Rows {
    kinds: Vec<ValueKind>,
    /// Row after row.
    values: Vec<Value<'static>>,
}

impl Rows {
    pub(crate) fn push(&mut self, row: Params) {
        if self.kinds.is_empty() {
            self.kinds = row.iter().map(|param| param.kind()).collect();
        }
        self.values.extend(to_values(row).map(Value::into_owned));
    }

    /// A row of one column for each value.
    pub(crate) fn of<T: ToValue>(values: impl IntoIterator<Item = T>) -> Self {
        let mut rows = Self::default();
        for value in values {
            rows.push(&[&value]);
        }
        rows
    }

    /// A row of two columns for each value, of which the first is always the same.
    pub(crate) fn each_after<T: ToValue>(
        first: impl ToValue,
        values: impl IntoIterator<Item = T>,
    ) -> Self {
        let mut rows = Self::default();
        for value in values {
            rows.push(&[&first, &value]);
        }
        rows
    }

    pub(crate) fn len(&self) -> usize {
        self.values.len() / self.kinds.len().max(1)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub(crate) fn kinds(&self) -> &[ValueKind] {
        &self.kinds
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &[Value<'static>]> {
        self.values.chunks(self.kinds.len().max(1))
    }

    pub(crate) fn into_columns(self) -> Vec<Vec<Value<'static>>> {
        let mut columns: Vec<_> = self.kinds.iter().map(|_| Vec::new()).collect();
        for (column, value) in (0..columns.len()).cycle().zip(self.values) {
            columns[column].push(value);
        }
        columns
    }

    pub(super) fn placeholders(&self) -> String {
        (1..=self.kinds.len()).map(|number| format!("?{number}")).join(", ")
    }
}
