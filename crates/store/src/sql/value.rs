use std::borrow::Cow;
use std::time::Duration;

use mannerly_policy::{Note, Rate, Site, Time};
use serde::Serialize;
use serde::de::DeserializeOwned;
use url::Url;

/// The kinds of value that every backend stores alike.
#[derive(Debug)]
pub(crate) enum Value<'a> {
    Null,
    Integer(i64),
    Real(f64),
    Text(Cow<'a, str>),
    Blob(Cow<'a, [u8]>),
}

impl Value<'_> {
    pub(crate) fn into_owned(self) -> Value<'static> {
        match self {
            Self::Null => Value::Null,
            Self::Integer(number) => Value::Integer(number),
            Self::Real(number) => Value::Real(number),
            Self::Text(text) => Value::Text(text.into_owned().into()),
            Self::Blob(bytes) => Value::Blob(bytes.into_owned().into()),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum ValueKind {
    Integer,
    Real,
    Text,
    Blob,
}

pub(crate) trait ToValue {
    /// PostgreSQL must know it even of a null.
    const KIND: ValueKind;

    fn to_value(&self) -> Value<'_>;
}

/// [`ToValue`] as a trait object, so that one list can hold parameters of several types.
pub(crate) trait Param {
    fn kind(&self) -> ValueKind;
    fn value(&self) -> Value<'_>;
}

impl<T: ToValue> Param for T {
    fn kind(&self) -> ValueKind {
        T::KIND
    }

    fn value(&self) -> Value<'_> {
        self.to_value()
    }
}

pub(crate) trait FromValue: Sized {
    fn from_value(value: Value) -> Option<Self>;
}

/// Maps a type to one kind of [`Value`], and back.
macro_rules! value_column {
    ($type:ty: $kind:ident, |$this:ident| $to:expr, |$stored:ident| $from:expr) => {
        impl $crate::sql::ToValue for $type {
            const KIND: $crate::sql::ValueKind = $crate::sql::ValueKind::$kind;

            fn to_value(&self) -> $crate::sql::Value<'_> {
                let $this = self;
                $crate::sql::Value::$kind($to)
            }
        }

        impl $crate::sql::FromValue for $type {
            fn from_value(value: $crate::sql::Value) -> Option<Self> {
                let $crate::sql::Value::$kind($stored) = value else { return None };
                $from
            }
        }
    };
}
pub(crate) use value_column;

/// Stores a type as its `AsRef<str>` text, and reads it with `FromStr`.
macro_rules! text_column {
    ($type:ty) => {
        $crate::sql::value_column!($type: Text,
            |this| AsRef::<str>::as_ref(this).into(), |text| text.parse().ok());
    };
}
pub(crate) use text_column;

/// Stores a type as JSON text, as [`AsJson`] does.
macro_rules! json_column {
    ($type:ty) => {
        $crate::sql::value_column!($type: Text,
            |this| $crate::sql::json(this).into(), |text| serde_json::from_str(&text).ok());
    };
}
pub(crate) use json_column;

/// Declares the id of a table's rows.
macro_rules! id_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        pub struct $name(pub i64);

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }

        impl std::str::FromStr for $name {
            type Err = std::num::ParseIntError;

            fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
                text.parse().map(Self)
            }
        }

        $crate::sql::value_column!($name: Integer, |id| id.0, |id| Some(Self(id)));
    };
}
pub(crate) use id_type;

fn saturated(count: impl TryInto<i64>) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}

value_column!(i64: Integer, |n| *n, |n| Some(n));
value_column!(u16: Integer, |n| saturated(*n), |n| n.try_into().ok());
value_column!(u32: Integer, |n| saturated(*n), |n| n.try_into().ok());
// Counts only: a hash goes in as `i64`, through `cast_signed`.
value_column!(u64: Integer, |n| saturated(*n), |n| n.try_into().ok());
value_column!(usize: Integer, |n| saturated(*n), |n| n.try_into().ok());
value_column!(bool: Integer, |flag| i64::from(*flag), |n| Some(n != 0));
value_column!(f64: Real, |x| *x, |x| Some(x));
value_column!(String: Text, |text| text.into(), |text| Some(text.into_owned()));
value_column!(Vec<u8>: Blob, |bytes| bytes.into(), |bytes| Some(bytes.into_owned()));
value_column!(Time: Integer, |time| time.unix_micros(), |n| Some(Time::from_unix_micros(n)));
value_column!(Duration: Integer, |span| saturated(span.as_micros()),
    |n| n.try_into().ok().map(Duration::from_micros));
value_column!(Rate: Real, |rate| rate.as_per_second(), |x| Rate::per_second(x));
value_column!(Site: Text, |site| site.as_str().into(), |name| Some(Site::from_stored(&name)));
json_column!(Note);
text_column!(Url);

impl ToValue for str {
    const KIND: ValueKind = ValueKind::Text;

    fn to_value(&self) -> Value<'_> {
        Value::Text(self.into())
    }
}

impl ToValue for [u8] {
    const KIND: ValueKind = ValueKind::Blob;

    fn to_value(&self) -> Value<'_> {
        Value::Blob(self.into())
    }
}

impl<T: ToValue + ?Sized> ToValue for &T {
    const KIND: ValueKind = T::KIND;

    fn to_value(&self) -> Value<'_> {
        T::to_value(self)
    }
}

impl<T: ToValue> ToValue for Option<T> {
    const KIND: ValueKind = T::KIND;

    fn to_value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Null, T::to_value)
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: Value) -> Option<Self> {
        match value {
            Value::Null => Some(None),
            value => T::from_value(value).map(Some),
        }
    }
}

/// A value that no query looks into and many rows have, stored in as few bytes as may be. Its
/// fields have no names there, so its type must never change.
pub(crate) struct Packed<T>(pub T);

pub(crate) fn packed(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("stored lists know their lengths")
}

impl<T: Serialize> ToValue for Packed<T> {
    const KIND: ValueKind = ValueKind::Blob;

    fn to_value(&self) -> Value<'_> {
        Value::Blob(packed(&self.0).into())
    }
}

impl<T: DeserializeOwned> FromValue for Packed<T> {
    fn from_value(value: Value) -> Option<Self> {
        let Value::Blob(bytes) = value else { return None };
        postcard::from_bytes(&bytes).ok().map(Self)
    }
}

/// A value that no query looks into, stored as JSON text.
pub(crate) struct AsJson<T>(pub T);

pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("stored types have only text as map keys")
}

impl<T: Serialize> ToValue for AsJson<T> {
    const KIND: ValueKind = ValueKind::Text;

    fn to_value(&self) -> Value<'_> {
        Value::Text(json(&self.0).into())
    }
}

impl<T: DeserializeOwned> FromValue for AsJson<T> {
    fn from_value(value: Value) -> Option<Self> {
        let Value::Text(text) = value else { return None };
        serde_json::from_str(&text).ok().map(Self)
    }
}
