//! JSON as agents really write it.

use serde::de::DeserializeOwned;
use serde_json::Value;

/// Parses JSON that may hold half a surrogate pair (JavaScript cuts strings anywhere), bytes that
/// are not UTF-8, or raw control characters in a string.
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    serde_json::from_slice(bytes).or_else(|error| {
        if error.is_eof() {
            return Err(error);
        }
        serde_json::from_slice(&mend(String::from_utf8_lossy(bytes).as_bytes()))
    })
}

/// Every string in a value, at any depth. Keys are left out.
pub fn strings_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings_in).collect(),
        Value::Object(members) => members.values().flat_map(strings_in).collect(),
        _ => Vec::new(),
    }
}

fn mend(text: &[u8]) -> Vec<u8> {
    let mut mended = Vec::with_capacity(text.len());
    let mut in_string = false;
    let mut rest = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    while let Some(&byte) = rest.first() {
        let (length, replacement) = match (byte, escaped_unit(rest)) {
            (_, Some(0xD800..=0xDBFF))
                if matches!(escaped_unit(&rest[6..]), Some(0xDC00..=0xDFFF)) =>
            {
                (12, None)
            }
            (_, Some(0xD800..=0xDFFF)) => (6, Some(0xFFFD)),
            (b'\\', _) => (rest.len().min(2), None),
            (..0x20, _) if in_string => (1, Some(u16::from(byte))),
            _ => (1, None),
        };
        match replacement {
            Some(unit) => mended.extend(format!("\\u{unit:04x}").bytes()),
            None => mended.extend_from_slice(&rest[..length]),
        }
        in_string ^= byte == b'"';
        rest = &rest[length..];
    }
    mended
}

/// The UTF-16 unit of a `\uXXXX` at the start of a text.
fn escaped_unit(text: &[u8]) -> Option<u16> {
    let digits = text.strip_prefix(b"\\u")?.get(..4)?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damage_inside_a_string_costs_one_character() {
        let text = |bytes: &[u8]| parse::<String>(bytes).unwrap();
        assert_eq!(
            text(br#""a\ud83d b\ude00 \ud83d\ude00 \\ud83d""#),
            "a\u{fffd} b\u{fffd} 😀 \\ud83d"
        );
        assert_eq!(text(b"\"a\\\"\nb\xff\""), "a\"\nb\u{fffd}");
        assert_eq!(text(br#""end\ud83d""#), "end\u{fffd}");
        assert!(parse::<String>(br#""torn\ud8"#).is_err());
    }
}
