//! JSON that is read only as far as it is asked for. A tree of it would take 40 times its length.

use std::fmt;

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

/// Any value. One that is missing, or of another type than is asked for, gives nothing.
#[derive(Clone, Copy, Default)]
pub(super) struct JsonValue<'a>(&'a str);

impl<'a> JsonValue<'a> {
    /// Checks the syntax of the first value. Whatever a server appends to it is left unread.
    pub fn parse(text: &'a str) -> serde_json::Result<Self> {
        Self::deserialize(&mut serde_json::Deserializer::from_str(text))
    }

    pub fn is_present(self) -> bool {
        !self.0.is_empty()
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub fn is_list(self) -> bool {
        self.0.starts_with('[')
    }

    /// `None` if it is longer than `max_bytes`.
    pub fn within(self, max_bytes: usize) -> Option<Self> {
        (self.0.len() <= max_bytes).then_some(self)
    }

    /// The values of these keys.
    pub fn members<const N: usize>(self, keys: [&str; N]) -> [Self; N] {
        let found = self.is_object().then(|| self.reader().deserialize_map(Members(keys)).ok());
        found.flatten().unwrap_or([Self::default(); N])
    }

    /// The first `count` keys that start with `prefix`, with their values.
    pub fn members_starting_with(self, prefix: &str, count: usize) -> Vec<(String, Self)> {
        if !self.is_object() {
            return Vec::new();
        }
        self.reader().deserialize_map(PrefixedMembers { prefix, count }).unwrap_or_default()
    }

    /// The first `count` values of a list. A lone value counts as a list of one.
    pub fn list(self, count: usize) -> Vec<Self> {
        if self.is_list() {
            self.reader().deserialize_seq(FirstValues(count)).unwrap_or_default()
        } else {
            vec![self]
        }
    }

    /// A string, or a number written out.
    pub fn text(self) -> Option<String> {
        match self.0.bytes().next()? {
            b'"' => LossyString::deserialize(&mut self.reader()).ok().map(|text| text.0),
            b'-' | b'0'..=b'9' => Some(self.0.parse::<serde_json::Number>().ok()?.to_string()),
            _ => None,
        }
    }

    /// As [`JsonValue::text`], or else `true` or `false`.
    pub fn scalar(self) -> Option<String> {
        self.text().or_else(|| matches!(self.0, "true" | "false").then(|| self.0.to_owned()))
    }

    fn reader(self) -> serde_json::Deserializer<serde_json::de::StrRead<'a>> {
        serde_json::Deserializer::from_str(self.0)
    }
}

impl<'a> Deserialize<'a> for JsonValue<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(|raw| Self(raw.get()))
    }
}

struct Members<'k, const N: usize>([&'k str; N]);

impl<'a, const N: usize> Visitor<'a> for Members<'_, N> {
    type Value = [JsonValue<'a>; N];

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let mut values = [JsonValue::default(); N];
        while let Some((LossyString(key), value)) = map.next_entry()? {
            if let Some(index) = self.0.iter().position(|wanted| *wanted == key) {
                values[index] = value;
            }
        }
        Ok(values)
    }
}

struct PrefixedMembers<'k> {
    prefix: &'k str,
    count: usize,
}

impl<'a> Visitor<'a> for PrefixedMembers<'_> {
    type Value = Vec<(String, JsonValue<'a>)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let mut members = Vec::new();
        while let Some((LossyString(key), value)) = map.next_entry()? {
            if key.starts_with(self.prefix) && members.len() < self.count {
                members.push((key, value));
            }
        }
        Ok(members)
    }
}

struct FirstValues(usize);

impl<'a> Visitor<'a> for FirstValues {
    type Value = Vec<JsonValue<'a>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<S: SeqAccess<'a>>(self, mut list: S) -> Result<Self::Value, S::Error> {
        let mut values = Vec::new();
        while values.len() < self.0 {
            let Some(value) = list.next_element()? else { return Ok(values) };
            values.push(value);
        }
        IgnoredAny.visit_seq(list)?;
        Ok(values)
    }
}

/// A string in which half of a surrogate pair has become U+FFFD.
#[derive(Default)]
struct LossyString(String);

impl<'a> Deserialize<'a> for LossyString {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(Self::default())
    }
}

impl Visitor<'_> for LossyString {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self, E> {
        Ok(Self(String::from_utf8_lossy(bytes).into_owned()))
    }
}
