//! CSV for spreadsheets (RFC 4180), made from the same objects as the JSON output.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;

/// Put before a file's first row, it makes Excel read the file as UTF-8.
pub const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Writes the heading row.
pub fn write_heading(out: impl Write, columns: &[impl AsRef<str>]) -> io::Result<()> {
    let mut writer = writer(out);
    writer.write_record(columns.iter().map(AsRef::as_ref))?;
    writer.flush()
}

/// Writes a row for each object. A column is a field's path, such as `schedule.in_words`.
pub fn write_rows(
    out: impl Write,
    columns: &[impl AsRef<str>],
    objects: &[impl Serialize],
) -> io::Result<()> {
    let mut writer = writer(out);
    for object in objects {
        let object = serde_json::to_value(object)?;
        for column in columns {
            let value = column.as_ref().split('.').fold(&object, |value, name| &value[name]);
            writer.write_field(cell(value).as_bytes())?;
        }
        writer.write_record(None::<&[u8]>)?;
    }
    writer.flush()
}

/// The path of every field of an object.
pub fn columns_of(object: &Value) -> Vec<String> {
    let mut columns = Vec::new();
    for (name, value) in object.as_object().into_iter().flatten() {
        if value.is_object() && message(value).is_none() {
            columns.extend(columns_of(value).iter().map(|inner| format!("{name}.{inner}")));
        } else {
            columns.push(name.clone());
        }
    }
    columns
}

fn writer<W: Write>(out: W) -> csv::Writer<W> {
    csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(out)
}

fn cell(value: &Value) -> String {
    let text = text(value).replace(|c: char| c.is_control() && c != '\n', " ");
    // A spreadsheet would run these as a formula; the apostrophe keeps them text.
    let is_formula = !value.is_number() && text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{text}") } else { text }
}

fn text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join("\n").into(),
        other => message(other).map_or_else(|| other.to_string().into(), Cow::from),
    }
}

/// A note is shown as its message.
fn message(value: &Value) -> Option<&str> {
    value.get("code").and(value.get("message"))?.as_str()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn csv(object: Value) -> String {
        let mut out = Vec::new();
        let columns = columns_of(&object);
        write_heading(&mut out, &columns).unwrap();
        write_rows(&mut out, &columns, &[object]).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn a_formula_stays_text_and_a_number_stays_a_number() {
        let object = json!({"a": "=1+1", "b": "\t@x", "c": ["-2"], "d": -2, "e": "\u{1b}[2J"});
        assert_eq!(csv(object), "a,b,c,d,e\r\n'=1+1,' @x,'-2,-2, [2J\r\n");
    }

    #[test]
    fn nested_fields_get_columns_and_notes_give_their_words() {
        let object =
            json!({"pages": {"ok": 2}, "error": {"code": "x", "message": "a, b"}, "n": null});
        assert_eq!(csv(object), "pages.ok,error,n\r\n2,\"a, b\",\r\n");
    }
}
